//! Loading constraints (JVMS §5.3.4).

use std::mem;

use hashbrown::HashMap;

use crate::LoaderId;

/// The loading constraints of a runtime: each requires some loaders to load the same class for a name.
#[derive(Debug)]
pub struct Constraints<C> {
    by_name: HashMap<Vec<u8>, Partition<C>>,
}

/// Two loaders that must agree on a name would not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("loader constraint violation")]
pub struct Violation<C> {
    /// The class that the name is already bound to. For [`Constraints::add`], the first loader's if it has one.
    pub existing: C,
}

/// The loaders that are constrained on one name, divided into groups that must agree.
#[derive(Debug)]
struct Partition<C> {
    group_of: HashMap<LoaderId, usize>,
    groups: Vec<Group<C>>,
}

#[derive(Debug)]
struct Group<C> {
    loaders: Vec<LoaderId>,
    class: Option<C>,
}

impl<C> Default for Constraints<C> {
    fn default() -> Self {
        Self { by_name: HashMap::new() }
    }
}

impl<C: Copy + Eq> Constraints<C> {
    /// No constraints.
    pub fn new() -> Self {
        Self::default()
    }

    /// Requires two loaders, each given with the class that it has for `name` now, to agree on that name.
    /// A violation changes nothing.
    pub fn add(
        &mut self,
        name: &[u8],
        (first, first_class): (LoaderId, Option<C>),
        (second, second_class): (LoaderId, Option<C>),
    ) -> Result<(), Violation<C>> {
        // A loader's class for a name never changes, so two that already agree need no record.
        if first == second || (first_class.is_some() && first_class == second_class) {
            return Ok(());
        }
        let bound = |loader| self.by_name.get(name)?.class_of(loader);
        let mut classes = [first_class, bound(first), second_class, bound(second)].into_iter().flatten();
        let class = classes.next();
        if let Some(existing) = class
            && classes.any(|other| other != existing)
        {
            return Err(Violation { existing });
        }
        let empty = || Partition { group_of: HashMap::new(), groups: Vec::new() };
        self.by_name.entry_ref(name).or_insert_with(empty).join(first, second).class = class;
        Ok(())
    }

    /// Checks that `loader` may record `class` under `name`, and binds the loaders that must agree with it.
    pub fn record(&mut self, name: &[u8], loader: LoaderId, class: C) -> Result<(), Violation<C>> {
        let Some(partition) = self.by_name.get_mut(name) else { return Ok(()) };
        let Some(&group) = partition.group_of.get(&loader) else { return Ok(()) };
        let existing = *partition.groups[group].class.get_or_insert(class);
        if existing == class { Ok(()) } else { Err(Violation { existing }) }
    }

    /// Forgets unloaded loaders and classes. Loaders that were constrained through a dead one stay constrained.
    pub fn retain(
        &mut self,
        mut loader_is_live: impl FnMut(LoaderId) -> bool,
        mut class_is_live: impl FnMut(C) -> bool,
    ) {
        self.by_name.retain(|_, Partition { group_of, groups }| {
            groups.retain_mut(|group| {
                group.loaders.retain(|&loader| loader_is_live(loader));
                group.class = group.class.filter(|&class| class_is_live(class));
                // A lone loader stays bound to a class that outlives the loader which brought it.
                group.loaders.len() + usize::from(group.class.is_some()) > 1
            });
            group_of.clear();
            for (index, group) in groups.iter().enumerate() {
                group_of.extend(group.loaders.iter().map(|&loader| (loader, index)));
            }
            !groups.is_empty()
        });
    }
}

impl<C: Copy> Partition<C> {
    fn class_of(&self, loader: LoaderId) -> Option<C> {
        self.groups[*self.group_of.get(&loader)?].class
    }

    fn group_index(&mut self, loader: LoaderId) -> usize {
        *self.group_of.entry(loader).or_insert_with(|| {
            self.groups.push(Group { loaders: vec![loader], class: None });
            self.groups.len() - 1
        })
    }

    /// Merges the groups of two loaders. Moving the smaller keeps the total work at n log n.
    fn join(&mut self, first: LoaderId, second: LoaderId) -> &mut Group<C> {
        let mut pair = [self.group_index(first), self.group_index(second)];
        pair.sort_by_key(|&index| self.groups[index].loaders.len());
        let [smaller, larger] = pair;
        if smaller != larger {
            let moved = mem::take(&mut self.groups[smaller].loaders);
            self.group_of.extend(moved.iter().map(|&loader| (loader, larger)));
            self.groups[larger].loaders.extend(moved);
        }
        &mut self.groups[larger]
    }
}
