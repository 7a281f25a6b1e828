//! Class files held in memory.

use std::sync::Arc;

use bytes::Bytes;
use indexmap::IndexMap;

use super::{ClassSource, FoundClass, SourceError};

/// Class files held in memory.
#[derive(Clone, Debug)]
pub struct Memory {
    origin: Arc<str>,
    classes: IndexMap<Vec<u8>, Bytes>,
}

impl Memory {
    /// An empty source whose classes report `origin`.
    pub fn new(origin: &str) -> Self {
        Self { origin: origin.into(), classes: IndexMap::new() }
    }

    /// Adds a class file, replacing any of the same name.
    pub fn insert(&mut self, name: &[u8], bytes: impl Into<Bytes>) {
        self.classes.insert(name.to_vec(), bytes.into());
    }

    /// Like [`insert`](Self::insert), for chaining.
    pub fn with(mut self, name: &[u8], bytes: impl Into<Bytes>) -> Self {
        self.insert(name, bytes);
        self
    }
}

impl ClassSource for Memory {
    fn find(&self, name: &[u8]) -> Result<Option<FoundClass>, SourceError> {
        let found = |bytes: &Bytes| FoundClass { bytes: bytes.clone(), origin: self.origin.clone(), module: None };
        Ok(self.classes.get(name).map(found))
    }

    fn class_names(&self) -> Result<Vec<Vec<u8>>, SourceError> {
        Ok(self.classes.keys().cloned().collect())
    }
}
