//! Jars, seen as the class library sees them.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use hashbrown::{DefaultHashBuilder, HashMap};
use indexmap::IndexMap;
use rawzip::{CompressionMethod, ZipArchive, ZipArchiveEntryWayfinder, ZipSliceArchive};

use super::inflate::{Framing, inflate};
use super::manifest::Manifest;
use super::mapping::map_file;
use super::{ClassSource, Fault, FoundClass, SourceError, class_of_file, file_of_class, text};

const MANIFEST: &[u8] = b"META-INF/MANIFEST.MF";

/// The release that a jar's unversioned entries are for.
pub(super) const BASE_RELEASE: u16 = 8;

/// A jar or zip file. As on HotSpot, the last entry of a name wins and checksums are not compared.
///
/// [`Jar::open`] maps the file, and entries are copied out of it, so bytes that were returned never change. Reading an
/// entry of a file that has since been truncated raises `SIGBUS`, and one that has been rewritten gives an error or
/// wrong contents. For a file that may change, read it and use [`Jar::from_bytes`].
pub struct Jar {
    path: PathBuf,
    origin: Arc<str>,
    archive: ZipSliceArchive<Bytes>,
    entries: IndexMap<Box<[u8]>, Entry, DefaultHashBuilder>,
    /// Whether `archive` is a mapping of a file, which another writer could change.
    is_mapped: bool,
}

#[derive(Clone, Copy)]
struct Entry {
    location: ZipArchiveEntryWayfinder,
    method: CompressionMethod,
}

impl Jar {
    /// Opens a jar as Java `release` (17, say) sees it, which matters only to multi-release jars.
    pub fn open(path: impl AsRef<Path>, release: u16) -> Result<Self, SourceError> {
        let path = path.as_ref();
        let bytes = map_file(path).map_err(|fault| SourceError::new(path, fault))?;
        Ok(Self { is_mapped: true, ..Self::from_bytes(path, bytes, release)? })
    }

    /// Like [`open`](Self::open), for a jar in memory. `path` names it in origins and errors.
    pub fn from_bytes(path: impl AsRef<Path>, bytes: Bytes, release: u16) -> Result<Self, SourceError> {
        let path = path.as_ref();
        let mut jar = Self::read_directory(path, bytes).map_err(|error| SourceError::new(path, zip_fault(error)))?;
        jar.select_versions(release);
        Ok(jar)
    }

    fn read_directory(path: &Path, bytes: Bytes) -> Result<Self, rawzip::Error> {
        let archive = ZipArchive::from_slice(bytes)?;
        let mut entries = IndexMap::default();
        for record in archive.entries() {
            let record = record?;
            let entry = Entry { location: record.wayfinder(), method: record.compression_method() };
            entries.insert(record.file_path().as_bytes().into(), entry);
        }
        Ok(Self { path: path.to_owned(), origin: path.to_string_lossy().into(), archive, entries, is_mapped: false })
    }

    /// Lets the newest versioned entry that `release` can use stand in for each unversioned one.
    fn select_versions(&mut self, release: u16) {
        if release <= BASE_RELEASE {
            return;
        }
        let mut newest: HashMap<&[u8], (u16, usize)> = HashMap::new();
        for (index, name) in self.entries.keys().enumerate() {
            if let Some((version, name)) = split_version(name).filter(|(version, _)| *version <= release) {
                let best = newest.entry(name).or_default();
                *best = (version, index).max(*best);
            }
        }
        // A malformed manifest is ignored here; `manifest` reports it.
        if newest.is_empty() || !matches!(self.manifest(), Ok(Some(manifest)) if manifest.is_multi_release()) {
            return;
        }
        let mut chosen: Vec<(usize, Box<[u8]>)> = newest.into_iter().map(|(name, (_, at))| (at, name.into())).collect();
        chosen.sort_unstable();
        for (index, name) in chosen {
            self.entries.insert(name, self.entries[index]);
        }
    }

    /// The path that the jar was opened by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The names of all entries, folders too, in directory order.
    pub fn entry_names(&self) -> impl Iterator<Item = &[u8]> {
        self.entries.keys().map(|name| &**name)
    }

    /// The content of the entry `name`. A stored entry of a jar in memory is not copied.
    pub fn resource(&self, name: &[u8]) -> Result<Option<Bytes>, SourceError> {
        let content = self.entries.get(name).map(|entry| self.read(name, entry));
        content.transpose().map_err(|fault| SourceError::new(&self.path, fault))
    }

    /// Parses the manifest, whose entry name may have any case.
    pub fn manifest(&self) -> Result<Option<Manifest>, SourceError> {
        let entry = self.entries.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(MANIFEST));
        let manifest = entry.map(|(name, entry)| Ok(Manifest::parse(&self.read(name, entry)?)?));
        manifest.transpose().map_err(|fault: Fault| SourceError::new(&self.path, fault))
    }

    fn read(&self, name: &[u8], entry: &Entry) -> Result<Bytes, Fault> {
        let data = self.archive.get_entry(entry.location).map_err(zip_fault)?.data();
        match entry.method {
            CompressionMethod::STORE if self.is_mapped => Ok(Bytes::copy_from_slice(data)),
            CompressionMethod::STORE => Ok(self.archive.get_ref().slice_ref(data)),
            CompressionMethod::DEFLATE => inflate(name, data, entry.location.uncompressed_size_hint(), Framing::Raw),
            other => Err(Fault::UnsupportedCompression { entry: text(name).into_owned(), method: other.to_string() }),
        }
    }
}

fn zip_fault(error: rawzip::Error) -> Fault {
    Fault::Zip(error.to_string())
}

/// Splits `META-INF/versions/N/name`, if it is an entry that can stand in for `name`.
fn split_version(entry: &[u8]) -> Option<(u16, &[u8])> {
    let (digits, name) = str::from_utf8(entry.strip_prefix(b"META-INF/versions/")?).ok()?.split_once('/')?;
    let version = digits.parse().ok().filter(|_| !digits.starts_with(['0', '+']))?;
    (version >= BASE_RELEASE && !name.is_empty() && !name.starts_with("META-INF/"))
        .then_some((version, name.as_bytes()))
}

impl ClassSource for Jar {
    fn find(&self, name: &[u8]) -> Result<Option<FoundClass>, SourceError> {
        let Some(file) = file_of_class(name) else { return Ok(None) };
        let bytes = self.resource(file.as_bytes())?;
        Ok(bytes.map(|bytes| FoundClass { bytes, origin: self.origin.clone(), module: None }))
    }

    fn class_names(&self) -> Result<Vec<Vec<u8>>, SourceError> {
        Ok(self.entry_names().filter_map(|name| class_of_file(str::from_utf8(name).ok()?)).collect())
    }

    fn find_resource(&self, path: &str) -> Result<Option<Bytes>, SourceError> {
        self.resource(path.as_bytes())
    }

    fn resource_names(&self, folder: &str) -> Vec<String> {
        let prefix = format!("{folder}/");
        let below = self.entry_names().filter(|name| name.starts_with(prefix.as_bytes()) && !name.ends_with(b"/"));
        below.filter_map(|name| Some(str::from_utf8(name).ok()?.to_owned())).collect()
    }

    fn origin(&self) -> Option<Arc<str>> {
        Some(self.origin.clone())
    }
}

impl fmt::Debug for Jar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Jar").field(&self.path).finish()
    }
}
