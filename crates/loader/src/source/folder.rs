//! Class files below a folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use walkdir::WalkDir;

use super::{ClassSource, Fault, FoundClass, SourceError, checked_size, class_of_file, file_of_class, is_absence};

/// A folder with a subfolder for each package. No name leads out of it; symbolic links in it are followed.
#[derive(Clone, Debug)]
pub struct Folder {
    root: PathBuf,
    origin: Arc<str>,
}

impl Folder {
    /// The classes below `root`, which is not read until a class is asked for.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        let root = root.into();
        Self { origin: root.to_string_lossy().into(), root }
    }
}

fn read_file(name: &[u8], path: &Path) -> Result<Option<Vec<u8>>, Fault> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => {
            checked_size(name, metadata.len())?;
            Ok(Some(fs::read(path)?))
        }
        Err(error) if !is_absence(&error) => Err(error.into()),
        _ => Ok(None),
    }
}

impl ClassSource for Folder {
    fn find(&self, name: &[u8]) -> Result<Option<FoundClass>, SourceError> {
        let Some(file) = file_of_class(name) else { return Ok(None) };
        let path = self.root.join(file);
        let bytes = read_file(name, &path).map_err(|fault| SourceError::new(&path, fault))?;
        Ok(bytes.map(|bytes| FoundClass { bytes: bytes.into(), origin: self.origin.clone(), module: None }))
    }

    fn class_names(&self) -> Result<Vec<Vec<u8>>, SourceError> {
        let mut names = Vec::new();
        for entry in WalkDir::new(&self.root).follow_links(true).sort_by_file_name() {
            match entry {
                Ok(entry) if entry.file_type().is_file() => {
                    let relative = entry.path().strip_prefix(&self.root).ok().and_then(Path::to_str);
                    names.extend(relative.and_then(class_of_file));
                }
                Ok(_) => {}
                Err(error) => {
                    let path = error.path().unwrap_or(&self.root).to_owned();
                    // A link that dangles or leads back to an ancestor holds no further class.
                    if let Some(error) = error.into_io_error().filter(|error| !is_absence(error)) {
                        return Err(SourceError::new(&path, error));
                    }
                }
            }
        }
        Ok(names)
    }

    fn find_resource(&self, path: &str) -> Result<Option<Bytes>, SourceError> {
        if path.split('/').any(|part| matches!(part, "" | "..")) || path.contains('\0') {
            return Ok(None);
        }
        let file = self.root.join(path);
        Ok(read_file(path.as_bytes(), &file).map_err(|fault| SourceError::new(&file, fault))?.map(Bytes::from))
    }

    fn resource_names(&self, folder: &str) -> Vec<String> {
        if folder.split('/').any(|part| matches!(part, "" | "..")) {
            return Vec::new();
        }
        let entries = WalkDir::new(self.root.join(folder)).follow_links(true).sort_by_file_name().into_iter().flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        files.filter_map(|file| Some(file.path().strip_prefix(&self.root).ok()?.to_str()?.to_owned())).collect()
    }

    fn origin(&self) -> Option<Arc<str>> {
        Some(self.origin.clone())
    }
}
