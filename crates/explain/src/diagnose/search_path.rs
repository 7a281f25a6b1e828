//! A loader's search path, reopened to see what else its entries hold.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs};

use bytes::Bytes;
use ijen_loader::{ClassPath, ClassSource, Jar, SkippedEntry, Subfolder, expand_wildcards};

use super::descriptions::{display_path, path_in};
use crate::target::LooseFile;

/// How many directory entries one scan may read. The working directory can be the root of the disk.
const MAX_FILES: usize = 20_000;
/// How many jars that are not on the path are opened.
const MAX_STRAY_JARS: usize = 200;

/// One copy of a class file on a search path.
pub struct ClassCopy {
    pub location: String,
    pub bytes: Bytes,
}

/// The jars and folders that a loader and its parents search, in order.
#[derive(Default)]
pub struct SearchPath {
    release: u16,
    parts: Vec<ClassPath>,
    /// The entries that were named, with wildcards expanded.
    pub entries: Vec<PathBuf>,
    pub has_wildcard: bool,
    names: OnceCell<Vec<(String, usize)>>,
    /// The files below the working folder, and the jars among them.
    nearby_files: OnceCell<(Vec<PathBuf>, Vec<Jar>)>,
}

impl SearchPath {
    pub fn new(release: u16) -> Self {
        Self { release, ..Self::default() }
    }

    pub fn add_class_path(&mut self, class_path: &OsStr) {
        let expanded = expand_wildcards(class_path);
        self.has_wildcard |= expanded != class_path;
        self.entries.extend(env::split_paths(&expanded).map(|it| if it == Path::new("") { ".".into() } else { it }));
        self.parts.push(ClassPath::parse(expanded, self.release));
    }

    /// Adds a local file or folder, or one inside a jar.
    pub fn add_url(&mut self, url: &str) {
        let path = path_in(url);
        let Some((outer, inner)) = path.split_once("!/") else {
            if path.starts_with('/') && !path.contains(':') {
                self.add_class_path(path.as_ref());
            }
            return;
        };
        let Ok(outer) = Jar::open(outer, self.release) else { return };
        let mut part = ClassPath::new();
        match outer.resource(inner.as_bytes()).ok().flatten().map(|it| Jar::from_bytes(&path, it, self.release)) {
            Some(Ok(nested)) => part.push(nested),
            _ => part.push(Subfolder::new(outer, inner.as_bytes())),
        }
        self.entries.push(path.into());
        self.parts.push(part);
    }

    /// Every copy of a class, in search order.
    pub fn copies(&self, name: &[u8]) -> impl Iterator<Item = ClassCopy> {
        let found = self.parts.iter().flat_map(ClassPath::sources).filter_map(move |source| source.find(name).ok()?);
        found.map(|found| ClassCopy { location: display_path(found.origin.trim_end_matches('/')), bytes: found.bytes })
    }

    /// A sentence for each skipped entry that says why it is skipped.
    pub fn skipped(&self) -> Vec<String> {
        let sentence = |SkippedEntry { error, named_by }: &SkippedEntry| {
            let path = display_path(&error.path.to_string_lossy());
            let fault =
                match path.rsplit_once('/').map_or(("", &*path), |(folder, file)| (&path[..=folder.len()], file)) {
                    _ if !error.is_absent() => format!("is skipped: {}", error.fault),
                    (_, file) if file.contains('*') && named_by.is_some() => "is no wildcard in a manifest".to_owned(),
                    (_, "*") => "matches no jar".to_owned(),
                    (folder, file) if file.contains('*') => format!("is no wildcard (write `{folder}*`)"),
                    _ if path.contains(';') => "is one entry: `:` separates them here, not `;`".to_owned(),
                    _ => "does not exist".to_owned(),
                };
            match named_by {
                Some(jar) => {
                    format!("the Class-Path of {} names `{path}`, which {fault}", display_path(&jar.to_string_lossy()))
                }
                None => format!("`{path}` {fault}"),
            }
        };
        self.parts.iter().flat_map(ClassPath::skipped).map(sentence).collect()
    }

    /// The internal names of the classes in the named entries, each with its entry's position.
    pub fn names(&self) -> &[(String, usize)] {
        let names_in = |entry: &Path| -> Vec<String> {
            if entry.is_dir() {
                let name =
                    |file: PathBuf| Some(file.strip_prefix(entry).ok()?.to_str()?.strip_suffix(".class")?.to_owned());
                return files_below(entry).into_iter().filter_map(name).collect();
            }
            let names = Jar::open(entry, self.release).and_then(|jar| jar.class_names()).unwrap_or_default();
            names.iter().map(|name| String::from_utf8_lossy(name).into_owned()).collect()
        };
        let listed =
            self.entries.iter().enumerate().flat_map(|(at, entry)| names_in(entry).into_iter().map(move |it| (it, at)));
        self.names.get_or_init(|| listed.collect())
    }

    /// A folder or jar below the working folder that has the class.
    pub fn nearby(&self, name: &str) -> Option<String> {
        let (files, jars) = self.nearby_files.get_or_init(|| {
            let files = files_below(Path::new("."));
            let jars = files.iter().filter(|file| file.extension() == Some("jar".as_ref())).take(MAX_STRAY_JARS);
            let jars = jars.filter_map(|jar| Jar::open(jar, self.release).ok()).collect();
            (files, jars)
        });
        let relative = PathBuf::from(format!("{name}.class"));
        let declares_class = |file| LooseFile::read(file).is_ok_and(|it| it.name == name.as_bytes());
        let folder = files.iter().find(|file| file.ends_with(&relative) && declares_class(file));
        let folder = folder.and_then(|file| file.ancestors().nth(relative.components().count()));
        let jar = || jars.iter().find(|jar| matches!(jar.find(name.as_bytes()), Ok(Some(_)))).map(Jar::path);
        Some(folder.or_else(jar)?.to_string_lossy().trim_start_matches("./").to_owned())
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
