//! The three loaders that `java` starts with, for programs that have no VM.

mod finder;
mod module;
mod resolve;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hashbrown::HashMap;
use indexmap::IndexMap;

pub use module::LayerModule;

use crate::source::text;
use crate::{
    ClassPath, ClassSource, ExportTarget, FoundClass, Image, LoaderId, ModuleDefinition, ModuleError, ModuleId,
    Modules, SourceError, package_of,
};

/// One of the JDK's own loaders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    /// The core modules, and `-Xbootclasspath/a`.
    Boot,
    /// Most other modules of the JDK.
    Platform,
    /// The JDK's tools, the module path and the class path.
    App,
}

/// The options of `java` that decide where classes come from.
#[derive(Default)]
pub struct Paths {
    /// The class path.
    pub class_path: ClassPath,
    /// `-Xbootclasspath/a`.
    pub boot_path: ClassPath,
    /// `--module-path`.
    pub module_path: Option<OsString>,
    /// `--upgrade-module-path`.
    pub upgrade_module_path: Option<OsString>,
    /// The module of `-m`.
    pub main_module: Option<String>,
    /// The names of `--add-modules`, which may be `ALL-DEFAULT`, `ALL-SYSTEM` and `ALL-MODULE-PATH`.
    pub add_modules: Vec<String>,
    /// The names of `--limit-modules`.
    pub limit_modules: Vec<String>,
    /// `--patch-module`, by module.
    pub patches: Vec<(String, ClassPath)>,
}

/// Why `java` could not make its boot layer.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum LayerError {
    /// The image, or an entry of the module path, cannot be read.
    #[error(transparent)]
    Source(#[from] SourceError),
    /// A module's descriptor cannot be read or derived.
    #[error("{location} is no valid module: {reason}")]
    Descriptor { location: String, reason: String },
    /// One folder has a module twice.
    #[error("Two versions of module {module} found in {}", folder.display())]
    TwoVersions { module: String, folder: PathBuf },
    /// A required module cannot be found.
    #[error("Module {module} not found{}", required_by.as_ref().map(|it| format!(", required by {it}")).unwrap_or_default())]
    NotFound { module: String, required_by: Option<String> },
    /// Two modules share a package.
    #[error("Package {package} in both module {first} and module {second}")]
    SplitPackage { package: String, first: String, second: String },
}

/// The boot, platform and application loaders of a JDK, with the modules of its boot layer.
pub struct BuiltinLoaders {
    image: Arc<Image>,
    modules: IndexMap<String, LayerModule>,
    /// For each package, the index of its module in `modules`.
    owners: HashMap<Vec<u8>, usize>,
    class_path: ClassPath,
    boot_path: ClassPath,
}

impl BuiltinLoaders {
    /// Resolves the boot layer of the JDK in `home`, which is of Java `release`.
    pub fn open(home: &Path, release: u16, mut paths: Paths) -> Result<Self, LayerError> {
        let image = Arc::new(Image::open(home.join("lib/modules"))?);
        let mut observable = finder::observable(&image, release, &paths)?;
        for (name, patch) in std::mem::take(&mut paths.patches) {
            if let Some(module) = observable.get_mut(&name) {
                module.patch(patch)?;
            }
        }
        let modules = resolve::boot_layer(observable, &paths)?;
        let mut owners = HashMap::new();
        for (position, module) in modules.values().enumerate() {
            for package in &module.packages {
                if let Some(first) = owners.insert(package.clone(), position) {
                    let first = modules[first].name.clone();
                    let second = module.name.clone();
                    return Err(LayerError::SplitPackage { package: text(package).replace('/', "."), first, second });
                }
            }
        }
        Ok(Self { image, modules, owners, class_path: paths.class_path, boot_path: paths.boot_path })
    }

    /// The class file that `loader` means by `name`, with the loader that defines it.
    pub fn find(&self, loader: Builtin, name: &[u8]) -> Result<Option<(Builtin, FoundClass)>, SourceError> {
        // A package of a module is looked for only in that module. The platform loader sees the application's modules
        // too.
        let module = self.module_of(package_of(name)).filter(|it| loader != Builtin::Boot || it.loader == loader);
        if let Some(module) = module {
            return Ok(module.source.find(name)?.map(|found| (module.loader, found)));
        }
        Ok(match self.boot_path.find(name)? {
            Some(found) => Some((Builtin::Boot, found)),
            None if loader == Builtin::App => self.class_path.find(name)?.map(|found| (loader, found)),
            None => None,
        })
    }

    /// The JDK's image.
    pub fn image(&self) -> &Image {
        &self.image
    }

    /// The class path.
    pub fn class_path(&self) -> &ClassPath {
        &self.class_path
    }

    /// The path of `-Xbootclasspath/a`.
    pub fn boot_path(&self) -> &ClassPath {
        &self.boot_path
    }

    /// The modules of the boot layer.
    pub fn modules(&self) -> impl Iterator<Item = &LayerModule> {
        self.modules.values()
    }

    /// The module `name`, if it is in the boot layer.
    pub fn module(&self, name: &str) -> Option<&LayerModule> {
        self.modules.get(name)
    }

    /// The module of the boot layer that has `package`.
    pub fn module_of(&self, package: &[u8]) -> Option<&LayerModule> {
        self.owners.get(package).map(|&position| &self.modules[position])
    }

    /// Enters the boot layer in `table`, with its reads and exports.
    pub fn define_modules(&self, table: &mut Modules, id_of: impl Fn(Builtin) -> LoaderId) -> Result<(), ModuleError> {
        let define = |module: &LayerModule| {
            table.define(ModuleDefinition {
                loader: id_of(module.loader),
                name: module.name.clone(),
                version: module.version.clone(),
                location: Some(module.location.clone()),
                open: module.is_open,
                packages: module.packages.iter().cloned().collect(),
            })
        };
        let ids: Vec<ModuleId> = self.modules().map(define).collect::<Result<_, _>>()?;
        for (module, &id) in self.modules().zip(&ids) {
            for read in resolve::reads(&self.modules, module) {
                table.add_reads(id, Some(ids[read]));
            }
            if module.is_automatic {
                table.add_reads(id, None);
            }
            for (package, targets) in &module.grants {
                let listed = targets.iter().filter_map(|name| self.modules.get_index_of(name));
                let everyone = targets.is_empty().then_some(ExportTarget::Everyone);
                for target in listed.map(|position| ExportTarget::Module(ids[position])).chain(everyone) {
                    table.add_exports(id, package, target)?;
                }
            }
        }
        Ok(())
    }
}
