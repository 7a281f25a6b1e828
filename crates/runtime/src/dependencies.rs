//! The registry of what code assumes about classes. It leads from a change to just the code that the change breaks.
//!
//! Compiled code registers its assumptions when it is installed. Call sites and profiles are far more numerous, and
//! most programs never unload or redefine a class, so those register lazily: the first change of each kind asks the
//! engine for all of theirs, and only from then on are they recorded as they are made.
//!
//! Assumptions break only while the world is stopped. One that a running thread has checked therefore holds until that
//! thread's next safepoint. The registry's lock is taken last, and is never held while the engine is called.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use std::sync::{Arc, Weak};

use hashbrown::{HashMap, HashSet};
use ijen_heap::ClassId;
use parking_lot::Mutex;

use crate::{MethodRef, Runtime};

/// A fact about a class that code relies on, and that may stop being true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Assumption {
    /// The class is not unloaded.
    StaysLoaded(ClassId),
    /// The methods of the class keep their present bodies.
    NotRedefined(ClassId),
}

impl Assumption {
    /// Its kind, as a bit of [`Dependencies::tracked_kinds`].
    #[inline]
    fn kind(self) -> u8 {
        match self {
            Self::StaysLoaded(_) => 1,
            Self::NotRedefined(_) => 2,
        }
    }
}

/// The part of a method's code that makes an assumption. The numbers are the engine's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CodePart {
    /// The machine code with this entry point.
    Compiled(u32),
    /// The call instruction at this offset, which has cached its callee or its receiver's class.
    CallSite(u32),
    /// The classes of receivers in the method's profile.
    Profile,
}

/// Code that makes assumptions. Its entries are removed when its method is unloaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dependent {
    /// The method that has the code.
    pub method: MethodRef,
    /// The part of that code.
    pub part: CodePart,
}

/// The assumptions of code that is not in use yet, such as a compilation in flight.
pub struct PendingAssumptions(Arc<Pending>);

struct Pending {
    assumptions: Vec<Assumption>,
    is_broken: AtomicBool,
}

impl PendingAssumptions {
    /// Whether none has broken so far. For a running thread the answer lasts until its next safepoint.
    pub fn hold(&self) -> bool {
        !self.0.is_broken.load(Relaxed)
    }

    /// The assumptions, for [`Runtime::assume`] once the code is put to use.
    pub fn iter(&self) -> impl Iterator<Item = Assumption> {
        self.0.assumptions.iter().copied()
    }
}

/// A many-to-many relation between assumptions and their dependents.
struct Index<D> {
    dependents: HashMap<Assumption, HashSet<D>>,
    /// The reverse, grouped by the class version that owns the dependent.
    assumptions: HashMap<ClassId, HashMap<D, Vec<Assumption>>>,
}

impl<D> Default for Index<D> {
    fn default() -> Self {
        Self { dependents: HashMap::new(), assumptions: HashMap::new() }
    }
}

impl<D: Copy + Eq + std::hash::Hash> Index<D> {
    fn insert(&mut self, owner: ClassId, dependent: D, assumption: Assumption) {
        if self.dependents.entry(assumption).or_default().insert(dependent) {
            self.assumptions.entry(owner).or_default().entry(dependent).or_default().push(assumption);
        }
    }

    /// Removes those assumptions of one dependent that `is_removed` selects.
    fn remove(&mut self, owner: ClassId, dependent: D, is_removed: impl Fn(Assumption) -> bool) {
        let Some(owned) = self.assumptions.get_mut(&owner) else { return };
        let Some(assumptions) = owned.get_mut(&dependent) else { return };
        for assumption in assumptions.extract_if(.., |assumption| is_removed(*assumption)) {
            let others = self.dependents.get_mut(&assumption).expect("both directions have each entry");
            others.remove(&dependent);
            if others.is_empty() {
                self.dependents.remove(&assumption);
            }
        }
        if assumptions.is_empty() {
            owned.remove(&dependent);
        }
        if owned.is_empty() {
            self.assumptions.remove(&owner);
        }
    }

    fn remove_owner(&mut self, owner: ClassId) {
        let owned: Vec<D> = self.assumptions.get(&owner).into_iter().flat_map(HashMap::keys).copied().collect();
        for dependent in owned {
            self.remove(owner, dependent, |_| true);
        }
    }

    fn dependents_of(&self, assumption: Assumption) -> Vec<D> {
        self.dependents.get(&assumption).into_iter().flatten().copied().collect()
    }
}

#[derive(Default)]
pub(crate) struct Dependencies {
    index: Mutex<Index<Dependent>>,
    pending: Mutex<Vec<Weak<Pending>>>,
    /// The kinds of assumption of which one has broken, and which [`Runtime::assume_lazily`] therefore records.
    tracked_kinds: AtomicU8,
    changes: AtomicU64,
}

impl Runtime {
    /// Has [`crate::Engine::invalidate`] called if the assumption breaks. One that cannot break takes no entry.
    pub fn assume(&self, dependent: Dependent, assumption: Assumption) {
        let cannot_break = match assumption {
            Assumption::StaysLoaded(id) => self.classes.get(id).is_some_and(|class| class.is_permanent()),
            Assumption::NotRedefined(id) => self.classes.get(id).is_some_and(|class| !class.is_redefinable()),
        };
        if !cannot_break {
            self.dependencies.index.lock().insert(dependent.method.version().id(), dependent, assumption);
        }
    }

    /// Like [`Runtime::assume`], but free until the first assumption of this kind breaks. The engine must be able to
    /// repeat the call then, in [`crate::Engine::restate_assumptions`].
    #[inline]
    pub fn assume_lazily(&self, dependent: Dependent, assumption: Assumption) {
        if self.dependencies.tracked_kinds.load(Relaxed) & assumption.kind() != 0 {
            self.assume(dependent, assumption);
        }
    }

    /// Starts watching assumptions that hold now, for code that is still being made.
    pub fn assume_pending(&self, assumptions: Vec<Assumption>) -> PendingAssumptions {
        let watched = Arc::new(Pending { assumptions, is_broken: AtomicBool::new(false) });
        let mut pending = self.dependencies.pending.lock();
        pending.retain(|other| other.strong_count() > 0);
        pending.push(Arc::downgrade(&watched));
        PendingAssumptions(watched)
    }

    /// Removes all the assumptions of a dependent.
    ///
    /// # Safety
    /// The code no longer relies on them, or can no longer be entered.
    pub unsafe fn release_assumptions(&self, dependent: Dependent) {
        self.dependencies.index.lock().remove(dependent.method.version().id(), dependent, |_| true);
    }

    /// Whether [`Runtime::assume_lazily`] has begun to record anything.
    #[inline]
    pub fn tracks_lazy_assumptions(&self) -> bool {
        self.dependencies.tracked_kinds.load(Relaxed) != 0
    }

    /// How often classes have been unloaded or redefined. Code that waits in a call may have been invalidated, or have
    /// left the registry, so it compares this number before and after.
    #[inline]
    pub fn class_changes(&self) -> u64 {
        self.dependencies.changes.load(Relaxed)
    }

    /// Invalidates whatever depends on these assumptions.
    ///
    /// # Safety
    /// The world is stopped, and no class that is being unloaded has been freed yet.
    pub(crate) unsafe fn break_assumptions(&self, broken: &HashSet<Assumption>) {
        let Dependencies { index, pending, tracked_kinds, changes } = &self.dependencies;
        changes.fetch_add(1, Relaxed);
        let kinds = broken.iter().fold(0, |kinds, assumption| kinds | assumption.kind());
        if kinds & !tracked_kinds.fetch_or(kinds, Relaxed) != 0 {
            self.collect_lazy_assumptions();
        }
        for watched in pending.lock().iter().filter_map(Weak::upgrade) {
            if watched.assumptions.iter().any(|assumption| broken.contains(assumption)) {
                watched.is_broken.store(true, Relaxed);
            }
        }
        for assumption in broken {
            if let Assumption::StaysLoaded(unloaded) = assumption {
                index.lock().remove_owner(*unloaded);
            }
        }
        for &assumption in broken {
            let dependents = index.lock().dependents_of(assumption);
            for dependent in dependents {
                index.lock().remove(dependent.method.version().id(), dependent, |other| other == assumption);
                // SAFETY: the world is stopped.
                unsafe { self.engine.invalidate(self, dependent, assumption) };
            }
        }
    }

    fn collect_lazy_assumptions(&self) {
        // The engine looks classes up, which it cannot while the table is being walked.
        let mut classes = Vec::new();
        self.classes.for_each(|class| classes.push(class));
        for class in classes {
            for method in class.methods() {
                // SAFETY: assumptions break only while the world is stopped.
                unsafe { self.engine.restate_assumptions(self, method) };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Assumption::{NotRedefined, StaysLoaded};
    use super::*;

    #[test]
    fn an_assumption_leads_to_its_own_dependents_and_nothing_is_left_behind() {
        let [first, second, assumed] = [1, 2, 3].map(ClassId);
        let mut index = Index::default();
        for _ in 0..2 {
            index.insert(first, 'a', StaysLoaded(assumed));
            index.insert(first, 'a', NotRedefined(assumed));
            index.insert(second, 'b', StaysLoaded(assumed));
        }
        assert_eq!(index.dependents_of(NotRedefined(assumed)), ['a']);
        assert_eq!(index.dependents_of(StaysLoaded(assumed)).len(), 2);

        index.remove_owner(first);
        assert!(index.dependents_of(NotRedefined(assumed)).is_empty());
        assert_eq!(index.dependents_of(StaysLoaded(assumed)), ['b']);

        index.remove(second, 'b', |assumption| assumption == StaysLoaded(assumed));
        assert!(index.dependents.is_empty() && index.assumptions.is_empty());
    }
}
