//! A folder inside another source, such as a WAR's `WEB-INF/classes`.

use std::sync::Arc;

use bytes::Bytes;

use super::{ClassSource, FoundClass, SourceError, text};

/// The classes below one folder of another source.
#[derive(Clone, Debug)]
pub struct Subfolder<S> {
    source: S,
    /// Ends in a slash.
    prefix: Vec<u8>,
}

impl<S> Subfolder<S> {
    /// `folder` is relative, with no slash at either end.
    pub fn new(source: S, folder: &[u8]) -> Self {
        Self { source, prefix: [folder, b"/"].concat() }
    }
}

impl<S: ClassSource> ClassSource for Subfolder<S> {
    fn find(&self, name: &[u8]) -> Result<Option<FoundClass>, SourceError> {
        let found = self.source.find(&[&self.prefix, name].concat())?;
        Ok(found.map(|it| FoundClass { origin: format!("{}!/{}", it.origin, text(&self.prefix)).into(), ..it }))
    }

    fn class_names(&self) -> Result<Vec<Vec<u8>>, SourceError> {
        let names = self.source.class_names()?;
        let below = names.iter().filter_map(|name| name.strip_prefix(&*self.prefix));
        Ok(below.filter(|name| *name != b"module-info").map(<[u8]>::to_vec).collect())
    }

    fn find_resource(&self, path: &str) -> Result<Option<Bytes>, SourceError> {
        self.source.find_resource(&[&text(&self.prefix), path].concat())
    }

    fn resource_names(&self, folder: &str) -> Vec<String> {
        let prefix = text(&self.prefix);
        let names = self.source.resource_names(&[&prefix, folder].concat());
        names.iter().filter_map(|name| Some(name.strip_prefix(&*prefix)?.to_owned())).collect()
    }

    fn origin(&self) -> Option<Arc<str>> {
        Some(format!("{}!/{}", self.source.origin()?, text(&self.prefix)).into())
    }
}
