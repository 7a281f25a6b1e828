//! A loader's search path, reopened to see what else its entries hold.

use std::cell::OnceCell;
use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use ijen_loader::{ClassPath, ClassSource, Fault, Jar, SkippedEntry, Subfolder, expand_wildcards};
use ijen_tools::jars::Libraries;
use indexmap::IndexSet;

use super::descriptions::{display_path, path_in};
use super::launch::quoted;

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
    /// The archive whose nested jars were opened last.
    outer: Option<Arc<Jar>>,
    names: OnceCell<Vec<(String, String)>>,
    libraries: OnceCell<Libraries>,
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

    /// Adds the jars and folders of a module path.
    pub fn add_module_path(&mut self, module_path: &OsStr) {
        for entry in env::split_paths(module_path) {
            let children = entry.read_dir().into_iter().flatten().flatten().map(|child| child.path());
            let is_module =
                |it: &PathBuf| it.extension() == Some("jar".as_ref()) || it.join("module-info.class").exists();
            for module in [entry.clone()].into_iter().chain(children).filter(is_module) {
                self.add_class_path(module.as_os_str());
            }
        }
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
        let Some(outer) = self.open_outer(outer) else { return };
        let mut part = ClassPath::new();
        match outer.resource(inner.as_bytes()).ok().flatten().map(|it| Jar::from_bytes(&path, it, self.release)) {
            Some(Ok(nested)) => part.push(nested),
            _ => part.push(Subfolder::new(outer, inner.as_bytes())),
        }
        self.entries.push(path.into());
        self.parts.push(part);
    }

    fn open_outer(&mut self, path: &str) -> Option<Arc<Jar>> {
        if self.outer.as_ref().is_none_or(|jar| jar.path() != Path::new(path)) {
            self.outer = Jar::open(path, self.release).ok().map(Into::into);
        }
        self.outer.clone()
    }

    /// Adds the sources of a loader's classes. One in a web application stands for all of that application's.
    pub fn add_inferred(&mut self, sources: IndexSet<String>) {
        let mut all = IndexSet::new();
        for path in sources.iter().map(|source| path_in(source)) {
            if let Some((root, _)) = path.rsplit_once("/WEB-INF/") {
                let jars: Vec<_> = match root.strip_suffix('!').and_then(|archive| self.open_outer(archive)) {
                    Some(war) => war.resource_names("WEB-INF/lib").iter().map(|it| format!("{root}/{it}")).collect(),
                    None => {
                        let listed = expand_wildcards(format!("{root}/WEB-INF/lib/*"));
                        env::split_paths(&listed).map(|jar| jar.display().to_string()).collect()
                    }
                };
                all.insert(format!("{root}/WEB-INF/classes"));
                all.extend(jars.into_iter().filter(|jar| jar.ends_with(".jar")));
            }
            all.insert(path);
        }
        for path in all.iter().filter(|path| path.contains("!/") || Path::new(path).exists()) {
            self.add_url(path);
        }
    }

    /// The jars and folders, in search order.
    pub fn sources(&self) -> impl Iterator<Item = &dyn ClassSource> {
        self.parts.iter().flat_map(ClassPath::sources)
    }

    pub fn libraries(&self) -> &Libraries {
        self.libraries.get_or_init(|| Libraries::read(self.sources(), display_path))
    }

    /// Every copy of a class, in search order.
    pub fn copies(&self, name: &[u8]) -> impl Iterator<Item = ClassCopy> {
        let found = self.sources().filter_map(move |source| source.find(name).ok()?);
        found.map(|found| ClassCopy { location: display_path(&found.origin), bytes: found.bytes })
    }

    /// A sentence for each skipped entry that says why it is skipped. Libraries often name jars in their manifests
    /// that are not needed, so of those only the ones that `asker` or the first entry names count.
    pub fn skipped(&self, asker: Option<&str>) -> Vec<String> {
        let first = self.sources().next().and_then(|source| source.origin()).map(|it| display_path(&it));
        let sentence = |entry: &SkippedEntry| {
            let path = display_path(&entry.error.path.to_string_lossy());
            let fault = why_skipped(entry, &path);
            let Some(jar) = &entry.named_by else { return Some(format!("`{path}` {fault}")) };
            let jar = display_path(&jar.to_string_lossy());
            let is_elsewhere = self.entries.iter().any(|it| it.file_name() == entry.error.path.file_name());
            let counts = (Some(&*jar) == asker || Some(&jar) == first.as_ref()) && !is_elsewhere;
            counts.then(|| format!("the Class-Path of {jar} names `{path}`, which {fault}"))
        };
        self.parts.iter().flat_map(ClassPath::skipped).filter_map(sentence).collect()
    }

    /// The internal names of all classes, each with its location.
    pub fn names(&self) -> &[(String, String)] {
        self.names.get_or_init(|| {
            let mut all = Vec::new();
            for source in self.sources() {
                let location = source.origin().map(|origin| display_path(&origin)).unwrap_or_default();
                let names = source.class_names().unwrap_or_default();
                all.extend(names.iter().map(|name| (String::from_utf8_lossy(name).into_owned(), location.clone())));
            }
            all
        })
    }
}

/// Completes a sentence about a skipped entry. A manifest has another syntax than a command line.
fn why_skipped(SkippedEntry { error, named_by }: &SkippedEntry, path: &str) -> String {
    let file = path.rsplit('/').next().unwrap_or(path);
    let in_manifest = named_by.is_some();
    let separator = [';', ',', ':'].into_iter().find(|&it| path.contains(it));
    // In a manifest, `a.jar:b.jar` reads as a URL whose scheme is `a.jar`.
    let is_false_url = matches!(error.fault, Fault::NotALocalUrl) && path.contains(".jar:");
    match separator {
        _ if in_manifest && error.path.is_dir() => "is a folder, and so needs a `/` at its end".to_owned(),
        _ if !error.is_absent() && !is_false_url => format!("is skipped: {}", error.fault),
        Some(wrong) if in_manifest => format!("is one entry: a space separates them in a manifest, not `{wrong}`"),
        Some(wrong) => format!("is one entry: `:` separates them here, not `{wrong}`"),
        _ if in_manifest && file.contains('*') => "is no wildcard in a manifest".to_owned(),
        _ if in_manifest && path.trim_end_matches(".jar").contains(".jar") => {
            "is two entries run together: a continued line needs a second space to separate them".to_owned()
        }
        _ if path.contains('\\') => "has a `\\`, but `/` separates folders here".to_owned(),
        _ if path.starts_with(['"', '\'']) || path.ends_with(['"', '\'']) => {
            "has a quote in its name, which no shell has removed".to_owned()
        }
        _ if path.starts_with('~') => "starts with a `~`, which no shell has expanded; write $HOME".to_owned(),
        _ if file == "*" => "matches no jar".to_owned(),
        _ if file.contains('*') => {
            format!("is no wildcard (write `{}`)", quoted(&format!("{}*", &path[..path.len() - file.len()])))
        }
        _ => "does not exist".to_owned(),
    }
}
