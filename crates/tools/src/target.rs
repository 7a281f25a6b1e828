//! The targets of `verify` and `inspect`, and the class path that goes with them.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use ijen_classfile::{ClassFile, ParseOptions};
use ijen_loader::{ClassPath, ClassSource, Fault, Folder, FoundClass, MAX_ENTRY_SIZE, Memory, SourceError};

use crate::Error;

/// Where the classes that a target needs come from.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The JDK's folder; without one, `JAVA_HOME`, and then the `java` on `PATH`.
    pub jdk: Option<PathBuf>,
    /// A class path as `java` takes it.
    pub class_path: Option<OsString>,
}

/// A class file that is named by its path.
pub(crate) struct LooseFile {
    /// The name that it declares, or else its path.
    pub name: Vec<u8>,
    pub found: FoundClass,
    /// The class path root that contains the file, if its path matches its name.
    root: Option<PathBuf>,
}

impl LooseFile {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let refuse = |fault: Fault| SourceError { path: path.to_owned(), fault };
        let metadata = fs::metadata(path).map_err(|error| refuse(error.into()))?;
        if !metadata.is_file() {
            return Err(refuse(Fault::NotAFile).into());
        }
        if metadata.len() > MAX_ENTRY_SIZE {
            return Err(refuse(Fault::TooLarge { entry: "the file".to_owned(), size: metadata.len() }).into());
        }
        let bytes = Bytes::from(fs::read(path).map_err(|error| refuse(error.into()))?);
        let origin = path.to_string_lossy();
        let name = declared_name(&bytes).unwrap_or_else(|| origin.trim_end_matches(".class").into());
        let relative = PathBuf::from(format!("{}.class", String::from_utf8_lossy(&name)));
        let whole = std::path::absolute(path).ok().filter(|whole| whole.ends_with(&relative));
        let root = whole.and_then(|whole| Some(whole.ancestors().nth(relative.components().count())?.to_owned()));
        Ok(Self { name, found: FoundClass { bytes, origin: origin.into(), module: None }, root })
    }

    /// A source that holds only this class.
    pub fn source(&self) -> Arc<dyn ClassSource> {
        Arc::new(Memory::new(&self.found.origin).with(&self.name, self.found.bytes.clone()))
    }

    /// Adds the file's class path root, if it has one.
    pub fn add_root(&self, class_path: &mut ClassPath) {
        if let Some(root) = &self.root {
            class_path.push(Folder::new(root));
        }
    }
}

/// The name in a class file of any version.
fn declared_name(bytes: &Bytes) -> Option<Vec<u8>> {
    let max_major = u16::from_be_bytes(*bytes.get(6..)?.first_chunk()?);
    let file = ClassFile::parse(
        bytes.clone(),
        &ParseOptions { trusted: true, max_major, preview: true, ..ParseOptions::default() },
    );
    Some(file.ok()?.name().to_vec())
}
