//! Sources of class files, and what they share.

pub mod class_path;
pub mod folder;
pub mod image;
mod inflate;
pub mod jar;
pub mod manifest;
mod mapping;
pub mod memory;
pub mod provenance;
pub mod subfolder;

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use manifest::ManifestError;

/// The most bytes that one file, jar entry or image resource may take once it is read into memory.
pub const MAX_ENTRY_SIZE: u64 = 256 << 20;

const CLASS_SUFFIX: &str = ".class";

/// A source of class files, such as a jar or a folder.
pub trait ClassSource: Send + Sync {
    /// The class file stored under `name`, or `None` if there is none. Its content is not checked.
    fn find(&self, name: &[u8]) -> Result<Option<FoundClass>, SourceError>;

    /// Every name that `find` answers, once each. Module descriptors are not classes and are left out.
    fn class_names(&self) -> Result<Vec<Vec<u8>>, SourceError>;

    /// The file at a relative path such as `META-INF/services/p.Service`, if the source holds more than classes.
    fn find_resource(&self, _path: &str) -> Result<Option<Bytes>, SourceError> {
        Ok(None)
    }

    /// The relative paths of the files at any depth below `folder`, such as `META-INF`.
    fn resource_names(&self, _folder: &str) -> Vec<String> {
        Vec::new()
    }

    /// The [`FoundClass::origin`] of its classes, if they all have the same.
    fn origin(&self) -> Option<Arc<str>> {
        None
    }

    /// The classes that its `META-INF/services` lists for `service`. All names are in internal form.
    fn providers(&self, service: &[u8]) -> Result<Vec<Vec<u8>>, SourceError> {
        let list = self.find_resource(&format!("META-INF/services/{}", text(service).replace('/', ".")))?;
        let list = String::from_utf8_lossy(list.as_deref().unwrap_or_default());
        let names = list.lines().filter_map(|line| line.split('#').next()).map(str::trim);
        Ok(names.filter(|name| !name.is_empty()).map(|name| name.replace('.', "/").into_bytes()).collect())
    }
}

impl<S: ClassSource + ?Sized> ClassSource for Arc<S> {
    fn find(&self, name: &[u8]) -> Result<Option<FoundClass>, SourceError> {
        S::find(self, name)
    }

    fn class_names(&self) -> Result<Vec<Vec<u8>>, SourceError> {
        S::class_names(self)
    }

    fn find_resource(&self, path: &str) -> Result<Option<Bytes>, SourceError> {
        S::find_resource(self, path)
    }

    fn resource_names(&self, folder: &str) -> Vec<String> {
        S::resource_names(self, folder)
    }

    fn origin(&self) -> Option<Arc<str>> {
        S::origin(self)
    }
}

/// A class file and where it came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FoundClass {
    /// The class file.
    pub bytes: Bytes,
    /// The source as `-verbose:class` prints it: `jrt:/java.base`, or a path.
    pub origin: Arc<str>,
    /// The module that holds the class, if the source knows modules.
    pub module: Option<Arc<str>>,
}

/// A source could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {fault}", path.display())]
pub struct SourceError {
    /// The file or folder at fault.
    pub path: PathBuf,
    /// What is wrong with it.
    pub fault: Fault,
}

impl SourceError {
    fn new(path: &Path, fault: impl Into<Fault>) -> Self {
        Self { path: path.to_owned(), fault: fault.into() }
    }

    /// Whether the file does not exist, as opposed to being unreadable or damaged.
    pub fn is_absent(&self) -> bool {
        matches!(&self.fault, Fault::Io(error) if is_absence(error))
    }
}

/// What is wrong with a source.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Fault {
    /// The system refused to open or read it.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A folder, pipe or device stands where a file is needed.
    #[error("not a regular file")]
    NotAFile,
    /// The zip structure is broken.
    #[error("not a zip file, or a damaged one ({0})")]
    Zip(String),
    /// The jar's manifest is malformed.
    #[error("invalid manifest: {0}")]
    Manifest(#[from] ManifestError),
    /// The image's structure is broken.
    #[error("not a JDK image, or a damaged one ({0})")]
    Image(&'static str),
    /// An entry is compressed with a method other than deflate.
    #[error("{entry} is compressed with `{method}`; only zip's deflate is supported")]
    UnsupportedCompression { entry: String, method: String },
    /// An entry's data does not inflate to its stated size.
    #[error("{entry} is damaged: it does not inflate to its stated size")]
    DamagedEntry { entry: String },
    /// An entry is larger than [`MAX_ENTRY_SIZE`].
    #[error("{entry} takes {size} bytes, over the limit of {} MiB", MAX_ENTRY_SIZE >> 20)]
    TooLarge { entry: String, size: u64 },
    /// A manifest's `Class-Path` holds a URL of something other than a local file.
    #[error("not the URL of a local file")]
    NotALocalUrl,
}

/// The package of a class, which is empty for the unnamed package.
pub fn package_of(class_name: &[u8]) -> &[u8] {
    &class_name[..class_name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}

fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory | io::ErrorKind::InvalidFilename)
}

/// Whether `name` is a valid class name (JVMS §4.2.1). No part of one is empty or has a dot, so as a path it stays
/// below its root.
fn is_class_name(name: &str) -> bool {
    name.split('/').all(|part| !part.is_empty() && !part.contains(['.', ';', '[']))
}

/// The relative path of a class's file. Folders and jars spell it in standard UTF-8.
fn file_of_class(name: &[u8]) -> Option<String> {
    let name = simd_cesu8::mutf8::decode_strict(name).ok()?;
    (is_class_name(&name) && !name.contains('\0')).then(|| [&name, CLASS_SUFFIX].concat())
}

/// The class that a relative path stands for, if any.
fn class_of_file(path: &str) -> Option<Vec<u8>> {
    let name = path.strip_suffix(CLASS_SUFFIX)?;
    let is_class = is_class_name(name) && !name.contains('\0') && name != "module-info";
    (is_class && !name.starts_with("META-INF/")).then(|| simd_cesu8::mutf8::encode(name).into_owned())
}

pub(crate) fn text(name: &[u8]) -> Cow<'_, str> {
    simd_cesu8::mutf8::decode_lossy(name)
}

fn checked_size(entry: &[u8], size: u64) -> Result<usize, Fault> {
    if size > MAX_ENTRY_SIZE {
        return Err(Fault::TooLarge { entry: text(entry).into_owned(), size });
    }
    Ok(size as usize)
}
