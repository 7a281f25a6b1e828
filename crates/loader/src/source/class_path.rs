//! An ordered list of sources, and the class path syntax of `java`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use hashbrown::HashSet;
use indexmap::IndexSet;
use percent_encoding::percent_decode_str;

use super::folder::Folder;
use super::jar::{BASE_RELEASE, Jar};
use super::{ClassSource, Fault, FoundClass, SourceError};

/// Sources that are searched in order. The first that has a class wins.
#[derive(Default)]
pub struct ClassPath {
    sources: Vec<Box<dyn ClassSource>>,
    skipped: Vec<SkippedEntry>,
}

/// An entry that `java` would skip silently.
#[derive(Debug)]
pub struct SkippedEntry {
    /// The entry and what is wrong with it. See [`SourceError::is_absent`].
    pub error: SourceError,
    /// The jar whose manifest names the entry, unless the class path itself does.
    pub named_by: Option<PathBuf>,
}

/// An entry that waits to be opened.
struct Pending {
    path: PathBuf,
    kind: Kind,
    named_by: Option<PathBuf>,
}

#[derive(Clone, Copy)]
enum Kind {
    /// Whatever the file system has there.
    Any,
    Folder,
    Jar,
    Remote,
}

impl ClassPath {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Opens a class path as the application loader of Java `release` (17, say) does.
    ///
    /// Wildcards are expanded, an empty entry is the current folder, and a jar is followed by the entries of its
    /// manifest's `Class-Path`. Each file counts once, where it first appears.
    pub fn parse(class_path: impl AsRef<OsStr>, release: u16) -> Self {
        let expanded = expand_wildcards(class_path.as_ref());
        let entry = |path: PathBuf| {
            let path = if path.as_os_str().is_empty() { ".".into() } else { path };
            Pending { path, kind: Kind::Any, named_by: None }
        };
        let mut stack: Vec<Pending> = env::split_paths(&expanded).map(entry).collect();
        stack.reverse();
        let mut list = Self::new();
        let mut seen = HashSet::new();
        while let Some(entry) = stack.pop() {
            match list.open_entry(&entry, release, &mut seen) {
                Ok(named) => stack.extend(named.into_iter().rev()),
                Err(error) => list.skipped.push(SkippedEntry { error, named_by: entry.named_by }),
            }
        }
        list
    }

    /// Opens the value of `-Xbootclasspath/a:`, where wildcards, manifests and versioned entries mean nothing.
    pub fn parse_boot(class_path: impl AsRef<OsStr>) -> Self {
        let mut list = Self::new();
        for path in env::split_paths(&class_path).filter(|path| !path.as_os_str().is_empty()) {
            if path.is_dir() {
                list.push(Folder::new(path));
                continue;
            }
            match Jar::open(path, BASE_RELEASE) {
                Ok(jar) => list.push(jar),
                Err(error) => list.skipped.push(SkippedEntry { error, named_by: None }),
            }
        }
        list
    }

    /// Adds a source at the end.
    pub fn push(&mut self, source: impl ClassSource + 'static) {
        self.sources.push(Box::new(source));
    }

    /// The sources, in search order.
    pub fn sources(&self) -> impl ExactSizeIterator<Item = &dyn ClassSource> {
        self.sources.iter().map(|source| &**source)
    }

    /// The entries that are absent or unreadable.
    pub fn skipped(&self) -> &[SkippedEntry] {
        &self.skipped
    }

    /// Adds one entry, and gives those that its manifest names.
    fn open_entry(
        &mut self,
        entry: &Pending,
        release: u16,
        seen: &mut HashSet<PathBuf>,
    ) -> Result<Vec<Pending>, SourceError> {
        let refuse = |fault: Fault| SourceError::new(&entry.path, fault);
        let is_folder = match entry.kind {
            Kind::Remote => return Err(refuse(Fault::NotALocalUrl)),
            Kind::Any => entry.path.is_dir(),
            Kind::Folder => true,
            Kind::Jar => false,
        };
        let real = fs::canonicalize(&entry.path).map_err(|error| refuse(error.into()))?;
        if seen.contains(&real) {
            return Ok(Vec::new());
        }
        let mut named = Vec::new();
        if is_folder {
            if !real.is_dir() {
                return Err(refuse(Fault::Io(io::ErrorKind::NotADirectory.into())));
            }
            self.push(Folder::new(&real));
        } else {
            let jar = Jar::open(&real, release)?;
            // The class library follows links in the class path's own entries, but not in a manifest's URLs.
            let base = if entry.named_by.is_some() { &entry.path } else { &real };
            named.extend(jar.manifest()?.unwrap_or_default().class_path().map(|url| resolve_url(base, url)));
            self.push(jar);
        }
        seen.insert(real);
        Ok(named)
    }
}

/// The entry that a `Class-Path` URL in `jar` stands for.
fn resolve_url(jar: &Path, url: &str) -> Pending {
    let named_by = Some(jar.to_owned());
    let Some(encoded) = local_path(url) else { return Pending { path: url.into(), kind: Kind::Remote, named_by } };
    let path = jar.parent().unwrap_or(jar).join(&*percent_decode_str(encoded).decode_utf8_lossy());
    let is_folder = matches!(encoded.rsplit('/').next(), Some("" | "." | ".."));
    Pending { path, kind: if is_folder { Kind::Folder } else { Kind::Jar }, named_by }
}

/// The file or folder that an entry of the `Class-Path` of `jar` names.
pub fn class_path_entry(jar: &Path, url: &str) -> PathBuf {
    resolve_url(jar, url).path
}

/// The path in a relative URL or a `file:` URL of this machine.
fn local_path(url: &str) -> Option<&str> {
    let url = url.split('#').next()?;
    let rest = match url.split_once(':') {
        Some((scheme, rest)) if !scheme.contains('/') => {
            if !scheme.eq_ignore_ascii_case("file") {
                return None;
            }
            rest
        }
        _ => url,
    };
    let Some(rest) = rest.strip_prefix("//") else { return Some(rest) };
    let (host, path) = rest.split_at(rest.find('/')?);
    (host.is_empty() || host.eq_ignore_ascii_case("localhost")).then_some(path)
}

/// Replaces each entry `folder/*` of a class path with the folder's jars, as the `java` launcher does.
///
/// The jars come in directory order. A wildcard that matches nothing stays as it is.
pub fn expand_wildcards(class_path: impl AsRef<OsStr>) -> OsString {
    let entries = env::split_paths(&class_path).flat_map(|entry| jars_of_wildcard(&entry).unwrap_or(vec![entry]));
    entries.map(PathBuf::into_os_string).collect::<Vec<_>>().join(OsStr::new(":"))
}

fn jars_of_wildcard(entry: &Path) -> Option<Vec<PathBuf>> {
    let is_wildcard = matches!(entry.as_os_str().as_encoded_bytes(), b"*" | [.., b'/', b'*']) && !entry.exists();
    let folder = entry.parent().filter(|_| is_wildcard)?;
    let is_jar = |name: &OsString| {
        let name = name.as_encoded_bytes();
        (name.ends_with(b".jar") || name.ends_with(b".JAR")) && !name.contains(&b':')
    };
    let names = fs::read_dir(folder.join(".")).ok()?.flatten().map(|file| file.file_name());
    Some(names.filter(is_jar).map(|name| folder.join(name)).collect()).filter(|jars: &Vec<_>| !jars.is_empty())
}

impl ClassSource for ClassPath {
    fn find(&self, name: &[u8]) -> Result<Option<FoundClass>, SourceError> {
        self.sources().find_map(|source| source.find(name).transpose()).transpose()
    }

    fn class_names(&self) -> Result<Vec<Vec<u8>>, SourceError> {
        let mut names = IndexSet::new();
        for source in self.sources() {
            names.extend(source.class_names()?);
        }
        Ok(names.into_iter().collect())
    }
}
