//! Class hierarchy analysis for the compiler, and breaking its assumptions before a class gets instances.
//!
//! A class is counted while the hierarchy is locked, after a look at the registry. So a compiler that calls
//! [`crate::Runtime::assume_pending`] and then [`Context::holds`] either sees the class, or has its assumption broken.

use ijen_metadata::Hierarchy;

use crate::{Assumption, ClassRef, Context, Linked, MethodRef, Thread};

impl Context {
    fn query_hierarchy<T>(&self, query: impl FnOnce(&mut Hierarchy) -> T) -> T {
        let runtime = self.runtime();
        let mut hierarchy = runtime.hierarchy.lock();
        query(hierarchy.get_or_insert_with(|| {
            let mut hierarchy = Hierarchy::default();
            runtime.list_archived(&mut hierarchy);
            runtime.classes.for_each(|class| hierarchy.insert_loaded(class));
            hierarchy
        }))
    }

    /// The method that every instance of `receiver` selects without an error for the resolved `method` (JVMS §5.4.6).
    /// `None` also if no subtype may have instances, if a great many may, or if arrays are among them.
    pub fn unique_target(&self, receiver: ClassRef, method: MethodRef) -> Option<MethodRef> {
        // SAFETY: the hierarchy lists only live classes.
        self.query_hierarchy(|it| it.unique_target(receiver, method, |id| unsafe { self.class_with_id(id) }))
    }

    /// The only subtype of `class` that may have instances. `None` for an array class and for its supertypes.
    pub fn only_subtype(&self, class: ClassRef) -> Option<ClassRef> {
        self.runtime().find_class(self.query_hierarchy(|hierarchy| hierarchy.only_subtype(class))?)
    }

    /// Whether an assumption about the class hierarchy is true now. The other kinds change only at safepoints, and
    /// count as true.
    pub fn holds(&self, assumption: Assumption) -> bool {
        let runtime = self.runtime();
        match assumption {
            Assumption::UniqueTarget { receiver, method, target } => {
                let (holder, index) = method.parts();
                let method = runtime.find_class(holder).and_then(|holder| holder.method_at(index));
                let call = runtime.find_class(receiver).zip(method);
                call.and_then(|(receiver, method)| self.unique_target(receiver, method))
                    .is_some_and(|found| found.id() == target)
            }
            Assumption::OnlySubtype { class, subtype } => {
                runtime.find_class(class).and_then(|it| self.only_subtype(it)).is_some_and(|it| it.id() == subtype)
            }
            _ => true,
        }
    }
}

impl Thread {
    /// Makes the analysis count a concrete class. It stops the world only if that breaks what some code assumes.
    #[inline]
    pub(crate) fn allow_instances(&mut self, class: ClassRef) {
        if !class.may_have_instances() && class.is_concrete() {
            self.add_to_hierarchy(class);
        }
    }

    #[cold]
    fn add_to_hierarchy(&mut self, class: ClassRef) {
        let runtime = self.runtime();
        let add = |hierarchy: &mut Option<Hierarchy>| {
            if let Some(hierarchy) = hierarchy {
                hierarchy.add(class);
            }
            class.linkage().allow_instances();
        };
        let mut hierarchy = runtime.hierarchy.lock();
        if !hierarchy.as_ref().is_some_and(|it| runtime.dependencies.is_any_assumed(&it.falsified_by(class))) {
            return add(&mut hierarchy);
        }
        drop(hierarchy);
        self.stop_the_world("Deoptimize", |_, _| {
            let mut hierarchy = runtime.hierarchy.lock();
            let broken = hierarchy.iter().flat_map(|it| it.falsified_by(class)).collect();
            add(&mut hierarchy);
            drop(hierarchy);
            // SAFETY: the world is stopped.
            unsafe { runtime.break_assumptions(&broken) };
        });
    }
}
