//! The files below the working folder, among which a missing class or library may be.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use ijen_loader::{ClassSource, Folder, Jar};

use super::descriptions::parse;

/// How many directory entries one scan may read. The working directory can be the root of the disk.
const MAX_FILES: usize = 20_000;
/// How many jars that are not on the path are opened.
const MAX_JARS: usize = 200;

pub struct NearbyFiles {
    release: u16,
    files: Vec<PathBuf>,
    jars: OnceCell<Vec<Jar>>,
}

impl NearbyFiles {
    pub fn scan(root: &Path, release: u16) -> Self {
        Self { release, files: files_below(root), jars: OnceCell::new() }
    }

    /// The shallowest file with this name.
    pub fn file(&self, name: &str) -> Option<&Path> {
        self.files.iter().find(|path| path.ends_with(name)).map(PathBuf::as_path)
    }

    /// A folder or jar that has the class with this internal name.
    pub fn holder(&self, name: &str) -> Option<String> {
        let relative = PathBuf::from(format!("{name}.class"));
        let files = self.files.iter().filter(|file| file.ends_with(&relative));
        let mut folders = files.filter_map(|file| file.ancestors().nth(relative.components().count()));
        let folder = folders.find(|folder| {
            let found = Folder::new(folder).find(name.as_bytes()).ok().flatten();
            found.and_then(|it| parse(&it.bytes)).is_some_and(|file| file.name() == name)
        });
        let jar = || self.jars().iter().find(|jar| matches!(jar.find(name.as_bytes()), Ok(Some(_)))).map(Jar::path);
        Some(folder.or_else(jar)?.to_string_lossy().trim_start_matches("./").to_owned())
    }

    fn jars(&self) -> &[Jar] {
        self.jars.get_or_init(|| {
            let paths = self.files.iter().filter(|file| file.extension() == Some("jar".as_ref())).take(MAX_JARS);
            paths.filter_map(|path| Jar::open(path, self.release).ok()).collect()
        })
    }
}

/// The shallowest files below a folder. Links and hidden folders are not followed.
fn files_below(root: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut folders = VecDeque::from([root.to_owned()]);
    let mut budget = MAX_FILES;
    while let Some(folder) = folders.pop_front().filter(|_| budget > 0) {
        let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().take(budget).collect();
        budget -= entries.len();
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => folders.push_back(entry.path()),
                Ok(kind) if kind.is_file() => files.push(entry.path()),
                _ => {}
            }
        }
    }
    files
}
