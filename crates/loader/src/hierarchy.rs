//! Delegating loaders for programs that have no VM (JVMS §5.3.2).

use std::sync::Arc;

use hashbrown::HashMap;
use parking_lot::Mutex;

use crate::{ClassSource, FoundClass, LoaderId, SourceError};

/// When a loader asks its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delegation {
    /// Before its own source, like the JDK's loaders.
    ParentFirst,
    /// After its own source, like a web container's. Classes under `java/` still come from the parent.
    ChildFirst,
}

/// A class file with its defining loader. Loaders that agree on a class get the same `Arc`.
#[derive(Debug, PartialEq, Eq)]
pub struct LoadedClass {
    /// The loader whose source supplied the class.
    pub defining_loader: LoaderId,
    /// What that source supplied.
    pub file: FoundClass,
}

/// A tree of loaders, each over a source, with [`LoaderId::BOOT`] as its root.
///
/// A method that takes a [`LoaderId`] panics if this hierarchy did not give it out.
pub struct Hierarchy {
    loaders: Vec<Loader>,
}

struct Loader {
    name: String,
    parent: Option<LoaderId>,
    delegation: Delegation,
    source: Box<dyn ClassSource>,
    /// The classes that it has defined or initiated.
    classes: Mutex<HashMap<Vec<u8>, Arc<LoadedClass>>>,
}

impl Hierarchy {
    /// A hierarchy of only the bootstrap loader.
    pub fn new(boot: impl ClassSource + 'static) -> Self {
        let mut hierarchy = Self { loaders: Vec::new() };
        hierarchy.push("bootstrap", None, Delegation::ParentFirst, Box::new(boot));
        hierarchy
    }

    /// Adds a loader below `parent`.
    pub fn add(
        &mut self,
        name: &str,
        parent: LoaderId,
        delegation: Delegation,
        source: impl ClassSource + 'static,
    ) -> LoaderId {
        assert!((parent.0 as usize) < self.loaders.len(), "{parent:?} is not of this hierarchy");
        self.push(name, Some(parent), delegation, Box::new(source))
    }

    /// The name that `loader` was given.
    pub fn name(&self, loader: LoaderId) -> &str {
        &self.loader(loader).name
    }

    /// The parent of `loader`, unless it is the bootstrap loader.
    pub fn parent(&self, loader: LoaderId) -> Option<LoaderId> {
        self.loader(loader).parent
    }

    /// The class that `loader` means by `name`. Once found, the answer never changes.
    pub fn load(&self, loader: LoaderId, name: &[u8]) -> Result<Option<Arc<LoadedClass>>, SourceError> {
        if let Some(class) = self.loader(loader).classes.lock().get(name) {
            return Ok(Some(class.clone()));
        }
        let is_protected = name.starts_with(b"java/");
        let ancestry = std::iter::successors(Some(loader), |&id| self.parent(id));
        let (before_parents, after_parents): (Vec<_>, Vec<_>) =
            ancestry.partition(|&id| !is_protected && self.loader(id).delegation == Delegation::ChildFirst);
        for id in before_parents.into_iter().chain(after_parents.into_iter().rev()) {
            if let Some(class) = self.define(id, name)? {
                return Ok(Some(self.record(loader, name, class)));
            }
        }
        Ok(None)
    }

    /// What `loader` has for `name` without asking its parent.
    fn define(&self, loader: LoaderId, name: &[u8]) -> Result<Option<Arc<LoadedClass>>, SourceError> {
        let Loader { classes, source, .. } = self.loader(loader);
        if let Some(class) = classes.lock().get(name) {
            return Ok(Some(class.clone()));
        }
        Ok(source
            .find(name)?
            .map(|file| self.record(loader, name, Arc::new(LoadedClass { defining_loader: loader, file }))))
    }

    /// Records `class`, unless another thread has recorded one first, and returns the recorded class.
    fn record(&self, loader: LoaderId, name: &[u8], class: Arc<LoadedClass>) -> Arc<LoadedClass> {
        self.loader(loader).classes.lock().entry_ref(name).or_insert(class).clone()
    }

    fn loader(&self, id: LoaderId) -> &Loader {
        &self.loaders[id.0 as usize]
    }

    fn push(
        &mut self,
        name: &str,
        parent: Option<LoaderId>,
        delegation: Delegation,
        source: Box<dyn ClassSource>,
    ) -> LoaderId {
        self.loaders.push(Loader { name: name.to_owned(), parent, delegation, source, classes: Mutex::default() });
        LoaderId(self.loaders.len() as u32 - 1)
    }
}
