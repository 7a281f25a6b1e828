//! What code may assume about classes, and the index that leads from an assumption to that code.

use hashbrown::{HashMap, HashSet};
use ijen_heap::ClassId;

use crate::MethodId;

/// A fact about classes that code relies on, and that may stop being true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Assumption {
    /// The class is not unloaded.
    StaysLoaded(ClassId),
    /// The methods of the class keep their present bodies.
    NotRedefined(ClassId),
    /// A debugger wants to see nothing of what this method does.
    NotProbed(MethodId),
    /// A debugger does not want to see all that every thread does.
    NotAllProbed,
    /// A debugger wants to see no exception.
    ExceptionsUnreported,
    /// Every instance of a type selects the same method for a call (JVMS §5.4.6).
    UniqueTarget {
        /// The class or interface.
        receiver: ClassId,
        /// The resolved method.
        method: MethodId,
        /// The selected method.
        target: MethodId,
    },
    /// Every instance of a type has the same class.
    OnlySubtype {
        /// The class or interface.
        class: ClassId,
        /// The class of the instances.
        subtype: ClassId,
    },
}

/// A many-to-many relation between assumptions and their dependents.
pub struct DependencyIndex<D> {
    dependents: HashMap<Assumption, HashSet<D>>,
    /// The reverse, grouped by the class version that owns the dependent.
    assumptions: HashMap<ClassId, HashMap<D, Vec<Assumption>>>,
}

impl<D> Default for DependencyIndex<D> {
    fn default() -> Self {
        Self { dependents: HashMap::new(), assumptions: HashMap::new() }
    }
}

impl<D: Copy + Eq + std::hash::Hash> DependencyIndex<D> {
    /// Records an assumption of a dependent whose code belongs to the class version `owner`.
    pub fn insert(&mut self, owner: ClassId, dependent: D, assumption: Assumption) {
        if self.dependents.entry(assumption).or_default().insert(dependent) {
            self.assumptions.entry(owner).or_default().entry(dependent).or_default().push(assumption);
        }
    }

    /// Removes those assumptions of one dependent that `is_removed` selects.
    pub fn remove(&mut self, owner: ClassId, dependent: D, is_removed: impl Fn(Assumption) -> bool) {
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

    /// Removes all the dependents whose code belongs to a class version.
    pub fn remove_owner(&mut self, owner: ClassId) {
        let owned: Vec<D> = self.assumptions.get(&owner).into_iter().flat_map(HashMap::keys).copied().collect();
        for dependent in owned {
            self.remove(owner, dependent, |_| true);
        }
    }

    /// Whether anything depends on an assumption.
    pub fn contains(&self, assumption: Assumption) -> bool {
        self.dependents.contains_key(&assumption)
    }

    /// All that depends on an assumption.
    pub fn dependents_of(&self, assumption: Assumption) -> Vec<D> {
        self.dependents.get(&assumption).into_iter().flatten().copied().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Assumption::{NotRedefined, StaysLoaded};
    use super::*;

    #[test]
    fn an_assumption_leads_to_its_own_dependents_and_nothing_is_left_behind() {
        let [first, second, assumed] = [1, 2, 3].map(ClassId);
        let mut index = DependencyIndex::default();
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
