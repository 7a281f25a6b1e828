//! Loaders' identities and their tables of classes (JVMS §5.3).

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use parking_lot::RwLock;

/// Identifies a class loader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LoaderId(pub u32);

impl LoaderId {
    /// The bootstrap loader.
    pub const BOOT: Self = Self(0);
}

/// The classes that one loader has defined or initiated, by name. Threads can share it.
#[derive(Debug)]
pub struct Namespace<C> {
    classes: RwLock<HashMap<Box<[u8]>, C>>,
}

impl<C> Default for Namespace<C> {
    fn default() -> Self {
        Self { classes: RwLock::default() }
    }
}

impl<C: Copy> Namespace<C> {
    /// An empty table.
    pub fn new() -> Self {
        Self::default()
    }

    /// The class recorded under `name`.
    pub fn get(&self, name: &[u8]) -> Option<C> {
        self.classes.read().get(name).copied()
    }

    /// Records `class`. If the name is taken, nothing changes and the error is the class that has it.
    pub fn insert(&self, name: &[u8], class: C) -> Result<(), C> {
        match self.classes.write().entry(name.into()) {
            Entry::Occupied(taken) => Err(*taken.get()),
            Entry::Vacant(free) => {
                free.insert(class);
                Ok(())
            }
        }
    }

    /// Forgets the classes that `keep` refuses. The table is locked meanwhile, so `keep` must not use it.
    pub fn retain(&self, mut keep: impl FnMut(&[u8], C) -> bool) {
        self.classes.write().retain(|name, class| keep(name, *class));
    }

    /// Visits each name and class, in no fixed order. The table is locked meanwhile, so `visit` must not use it.
    pub fn for_each(&self, mut visit: impl FnMut(&[u8], C)) {
        for (name, class) in self.classes.read().iter() {
            visit(name, *class);
        }
    }
}
