//! Class hierarchy analysis: which classes the instances of a type can have, and which methods they select.
//!
//! Only classes that [may have instances](Class::may_have_instances) count. They are listed by id, so a class of a
//! snapshot stays archived until a query has to look at its methods.

use hashbrown::{HashMap, HashSet};
use ijen_heap::ClassId;
use smallvec::SmallVec;

use crate::{Assumption, Class, ClassRef, MIRROR_CLASS_ID, MethodRef};

/// The most classes that a query examines. For a type with more, it finds no target that was not known before.
const MAX_EXAMINED: usize = 1024;

/// For each class and interface, its subtypes that may have instances.
#[derive(Default)]
pub struct Hierarchy {
    subtypes: HashMap<ClassId, SmallVec<[ClassId; 4]>>,
    /// By receiver and resolved method, each unique target that a query has found and that is still unique. They spare
    /// repeating the query, and are the only ones that code can have assumed.
    targets: HashMap<ClassId, HashMap<MethodRef, MethodRef>>,
}

/// Array classes are not listed, so nothing is known about their supertypes (JLS §4.10.3).
fn is_supertype_of_arrays(class: &Class) -> bool {
    let names = ["java/lang/Object", "java/lang/Cloneable", "java/io/Serializable"];
    class.loader().is_boot() && names.iter().any(|&name| class.name() == name)
}

/// The method that a call runs on an instance of `class`; `None` if it may throw instead.
fn target_in(class: ClassRef, method: MethodRef) -> Option<MethodRef> {
    if !class.is_subtype_of(method.class()) {
        return None;
    }
    match class.selection(method)[..] {
        [target] if !target.is_abstract() && target.can_answer_interface_call(method) => Some(target),
        _ => None,
    }
}

fn unique_target(receiver: ClassId, method: MethodRef, target: MethodRef) -> Assumption {
    Assumption::UniqueTarget { receiver, method: method.id(), target: target.id() }
}

impl Hierarchy {
    /// Lists a class by the ids of [`Class::all_supertypes`], before any query has been made.
    pub fn insert(&mut self, class: ClassId, supertypes: impl IntoIterator<Item = ClassId>) {
        for supertype in supertypes {
            self.subtypes.entry(supertype).or_default().push(class);
        }
    }

    /// Whether a class is listed.
    fn contains(&self, class: ClassId) -> bool {
        self.subtypes.get(&class).is_some_and(|subtypes| subtypes.contains(&class))
    }

    /// Lists a class that exists before any query has been made, if it may have instances and is not listed yet.
    pub fn insert_loaded(&mut self, class: ClassRef) {
        // Mirrors are made without regard to the state of their class.
        if (class.may_have_instances() || class.id() == MIRROR_CLASS_ID) && !self.contains(class.id()) {
            self.add(class);
        }
    }

    /// The assumptions that hold now, and that an instance of `class` would make false.
    pub fn falsified_by(&self, class: ClassRef) -> Vec<Assumption> {
        let mut falsified = Vec::new();
        for supertype in class.all_supertypes().map(|supertype| supertype.id()) {
            if let Some(&[subtype]) = self.subtypes.get(&supertype).map(SmallVec::as_slice)
                && subtype != class.id()
            {
                falsified.push(Assumption::OnlySubtype { class: supertype, subtype });
            }
            for (&method, &target) in self.targets.get(&supertype).into_iter().flatten() {
                if target_in(class, method) != Some(target) {
                    falsified.push(unique_target(supertype, method, target));
                }
            }
        }
        falsified
    }

    /// Lists a class that is about to have instances.
    pub fn add(&mut self, class: ClassRef) {
        if self.contains(class.id()) {
            return;
        }
        for supertype in class.all_supertypes() {
            if let Some(targets) = self.targets.get_mut(&supertype.id()) {
                targets.retain(|&method, &mut target| target_in(class, method) == Some(target));
            }
        }
        self.insert(class.id(), class.all_supertypes().map(|supertype| supertype.id()));
    }

    /// Removes classes that are about to be freed, and returns the assumptions that name one of them.
    pub fn remove(&mut self, dead: &HashSet<ClassId>) -> Vec<Assumption> {
        let mut stale = Vec::new();
        self.subtypes.retain(|&class, subtypes| {
            if let [subtype] = subtypes[..]
                && dead.contains(&subtype)
            {
                stale.push(Assumption::OnlySubtype { class, subtype });
            }
            subtypes.retain(|subtype| !dead.contains(subtype));
            !subtypes.is_empty()
        });
        self.targets.retain(|&receiver, targets| {
            let is_stale = |method: &MethodRef, target: &mut MethodRef| {
                [receiver, method.class().id(), target.class().id()].iter().any(|class| dead.contains(class))
            };
            stale.extend(targets.extract_if(is_stale).map(|(method, target)| unique_target(receiver, method, target)));
            !targets.is_empty()
        });
        stale
    }

    fn subtypes_of(&self, class: ClassRef) -> &[ClassId] {
        self.subtypes.get(&class.id()).filter(|_| !is_supertype_of_arrays(&class)).map_or(&[], SmallVec::as_slice)
    }

    /// The one class that the instances of a type can have.
    pub fn only_subtype(&self, class: ClassRef) -> Option<ClassId> {
        if let [only] = *self.subtypes_of(class) { Some(only) } else { None }
    }

    /// The one method that the instances of `receiver` select for `method`. `find` gives a listed class.
    pub fn unique_target(
        &mut self,
        receiver: ClassRef,
        method: MethodRef,
        find: impl Fn(ClassId) -> ClassRef,
    ) -> Option<MethodRef> {
        let (&first, others) = self.subtypes_of(receiver).split_first()?;
        if let Some(&known) = self.targets.get(&receiver.id()).and_then(|targets| targets.get(&method)) {
            return Some(known);
        }
        if others.len() >= MAX_EXAMINED {
            return None;
        }
        let target = target_in(find(first), method)?;
        if others.iter().any(|&other| target_in(find(other), method) != Some(target)) {
            return None;
        }
        self.targets.entry(receiver.id()).or_default().insert(method, target);
        Some(target)
    }
}

#[cfg(test)]
mod tests {
    use ijen_classfile::{ClassBuilder, ClassFile, MethodFlags, Opcode, ParseOptions};

    use super::*;
    use crate::StandaloneClasses;

    #[test]
    fn unloading_breaks_what_names_a_class_and_leaves_nothing_for_its_id() {
        let mut classes = StandaloneClasses::new().unwrap();
        let mut define = |class: &mut ClassBuilder| {
            class.method(MethodFlags::PUBLIC, "run", "()V").code(|code| _ = code.op(Opcode::Return));
            classes.define(ClassFile::parse(class.finish().unwrap().into(), &ParseOptions::default()).unwrap()).unwrap()
        };
        let face = define(&mut ClassBuilder::interface("Face"));
        let [first, second] = ["First", "Second"].map(|name| define(ClassBuilder::new(name).implements("Face")));
        let run = |class: ClassRef| class.method_at(0).unwrap();
        let find = |id| if id == first.id() { first } else { second };
        let assumptions = |class: ClassRef| {
            let only_subtype = Assumption::OnlySubtype { class: face.id(), subtype: class.id() };
            [only_subtype, unique_target(face.id(), run(face), run(class))]
        };

        let mut hierarchy = Hierarchy::default();
        hierarchy.add(first);
        assert_eq!(hierarchy.unique_target(face, run(face), find), Some(run(first)));
        assert_eq!(hierarchy.falsified_by(second), assumptions(first));
        let stale = hierarchy.remove(&[first.id()].into());
        assert!(assumptions(first).iter().all(|assumption| stale.contains(assumption)));
        assert!(hierarchy.subtypes.is_empty() && hierarchy.targets.is_empty());

        hierarchy.add(second);
        hierarchy.add(first);
        assert_eq!((hierarchy.unique_target(face, run(face), find), hierarchy.only_subtype(face)), (None, None));
        hierarchy.remove(&[first.id()].into());
        assert_eq!(hierarchy.unique_target(face, run(face), find), Some(run(second)));
        assert_eq!(hierarchy.only_subtype(face), Some(second.id()));
    }
}
