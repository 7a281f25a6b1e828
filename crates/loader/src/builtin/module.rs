//! What a module declares, or what is derived for a plain jar.

use std::collections::BTreeSet;
use std::sync::Arc;

use bytes::Bytes;
use ijen_classfile::{ClassFile, JavaStr, PackageGrant, ParseOptions};

use super::{Builtin, LayerError};
use crate::{ClassPath, ClassSource, Jar, SourceError, package_of};

/// A flag of the `ModuleResolution` attribute, which the JDK sets for its incubator modules.
const NOT_RESOLVED_BY_DEFAULT: u8 = 1;

/// A module of the JDK or of the module path.
pub struct LayerModule {
    /// Its name.
    pub name: String,
    /// `jrt:/NAME`, or a path.
    pub location: String,
    /// The loader of its classes.
    pub loader: Builtin,
    /// Its classes.
    pub source: Arc<dyn ClassSource>,
    /// What `--patch-module` has put before its own classes in `source`.
    pub patch: Option<Arc<ClassPath>>,
    /// The class that `-m` runs, in internal form.
    pub main_class: Option<Vec<u8>>,
    /// Pairs of a service and its provider, in internal form.
    pub providers: Vec<(Vec<u8>, Vec<u8>)>,
    /// Its packages, in internal form.
    pub packages: BTreeSet<Vec<u8>>,
    pub(super) version: Option<String>,
    pub(super) is_open: bool,
    pub(super) is_automatic: bool,
    /// Whether it is a root module by default, when the main class is on the class path.
    pub(super) is_default_root: bool,
    pub(super) requires: Vec<Dependence>,
    /// The packages that it exports or opens, which are the same to the VM, each with its target modules. An empty list
    /// means all modules.
    pub(super) grants: Vec<(Vec<u8>, Vec<String>)>,
    pub(super) uses: Vec<Vec<u8>>,
}

pub(super) struct Dependence {
    pub module: String,
    pub is_transitive: bool,
    pub is_static: bool,
}

impl LayerModule {
    /// Whether it is in the JDK's image.
    pub fn is_system(&self) -> bool {
        self.location.starts_with("jrt:/")
    }

    fn new(name: String, location: String, source: Arc<dyn ClassSource>) -> Self {
        Self {
            name,
            location,
            source,
            loader: Builtin::App,
            patch: None,
            main_class: None,
            providers: Vec::new(),
            version: None,
            is_open: false,
            is_automatic: false,
            is_default_root: false,
            packages: BTreeSet::new(),
            requires: Vec::new(),
            grants: Vec::new(),
            uses: Vec::new(),
        }
    }

    /// The module that `descriptor`, a `module-info.class`, declares.
    pub(super) fn explicit(
        descriptor: Bytes,
        location: String,
        source: Arc<dyn ClassSource>,
        release: u16,
    ) -> Result<Self, LayerError> {
        let options = ParseOptions { max_major: release + 44, preview: true, ..ParseOptions::default() };
        let file = ClassFile::parse_module(descriptor, &options).map_err(|error| LayerError::Descriptor {
            location: location.clone(),
            reason: error.message("module-info"),
        })?;
        let declared = file.module().expect("`parse_module` has checked it");
        let grant = |it: PackageGrant<'_>| (it.package.to_vec(), it.to.map(|name| name.to_string()).collect());
        let mut packages = match file.module_packages() {
            Some(listed) => listed.map(|package| package.to_vec()).collect(),
            None => packages_of(&*source)?,
        };
        let grants: Vec<(Vec<u8>, Vec<String>)> =
            declared.exports.clone().chain(declared.opens.clone()).map(grant).collect();
        // An opened package may hold nothing but resources.
        packages.extend(grants.iter().map(|(package, _)| package.clone()));
        let is_opt_in = matches!(file.attribute(&file, "ModuleResolution"), Some([_, flags]) if flags & NOT_RESOLVED_BY_DEFAULT != 0);
        let requires = declared.requires.clone().map(|it| Dependence {
            module: it.module.to_string(),
            is_transitive: it.is_transitive(),
            is_static: it.is_static(),
        });
        let providers =
            declared.provides.clone().flat_map(|it| it.with.map(move |with| (it.service.to_vec(), with.to_vec())));
        Ok(Self {
            main_class: file.module_main_class().map(|name| name.to_vec()),
            providers: providers.collect(),
            version: declared.version.map(|version| version.to_string()),
            is_open: declared.is_open(),
            is_default_root: !is_opt_in && declared.exports.clone().any(|mut it| it.to.next().is_none()),
            packages,
            requires: requires.collect(),
            grants,
            uses: declared.uses.clone().map(|name: JavaStr<'_>| name.to_vec()).collect(),
            ..Self::new(declared.name.to_string(), location, source)
        })
    }

    /// The automatic module of a jar that has no descriptor, by the rules of `ModuleFinder.of`.
    pub(super) fn automatic(jar: Jar) -> Result<Self, LayerError> {
        let location = jar.path().display().to_string();
        let manifest = jar.manifest()?.unwrap_or_default();
        let stem = jar.path().file_stem().unwrap_or_default().to_string_lossy();
        let name = manifest.main().get("Automatic-Module-Name").map_or_else(|| derived_name(&stem), str::to_owned);
        let packages = packages_of(&jar)?;
        let refuse = |reason| Err(LayerError::Descriptor { location: location.clone(), reason });
        if name.split('.').any(|part| part.chars().next().is_none_or(|first| first.is_ascii_digit())) {
            return refuse(format!("`{name}` is no module name"));
        }
        if packages.contains(&Vec::new()) {
            return refuse("it has a class in the unnamed package".to_owned());
        }
        let mut providers = Vec::new();
        for entry in jar.entry_names() {
            if let Some(service) = entry.strip_prefix(b"META-INF/services/") {
                let service = String::from_utf8_lossy(service).replace('.', "/").into_bytes();
                providers.extend(jar.providers(&service)?.into_iter().map(|provider| (service.clone(), provider)));
            }
        }
        Ok(Self {
            main_class: manifest.main_class().map(|name| name.replace('.', "/").into_bytes()),
            providers,
            is_open: true,
            is_automatic: true,
            packages,
            ..Self::new(name, location, Arc::new(jar))
        })
    }

    /// Applies `--patch-module`.
    pub(super) fn patch(&mut self, patch: ClassPath) -> Result<(), SourceError> {
        self.packages.extend(packages_of(&patch)?.into_iter().filter(|package| !package.is_empty()));
        let mut both = ClassPath::new();
        both.push(self.patch.insert(Arc::new(patch)).clone());
        both.push(self.source.clone());
        self.source = Arc::new(both);
        Ok(())
    }
}

fn packages_of(source: &dyn ClassSource) -> Result<BTreeSet<Vec<u8>>, SourceError> {
    Ok(source.class_names()?.iter().map(|name| package_of(name).to_vec()).collect())
}

/// The name of an automatic module: `foo-bar-1.2` gives `foo.bar`.
fn derived_name(file_stem: &str) -> String {
    let starts_version = |&(at, _): &(usize, &str)| {
        let number = file_stem[at + 1..].split('.').next().unwrap_or_default();
        !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())
    };
    let name = &file_stem[..file_stem.match_indices('-').find(starts_version).map_or(file_stem.len(), |(at, _)| at)];
    let words: Vec<_> = name.split(|char: char| !char.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).collect();
    words.join(".")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_module_is_named_after_its_jar() {
        for (stem, name) in [("foo-bar-1.2.3-SNAPSHOT", "foo.bar"), ("a__b-2x", "a.b.2x"), ("log4j-7", "log4j")] {
            assert_eq!(super::derived_name(stem), name);
        }
    }
}
