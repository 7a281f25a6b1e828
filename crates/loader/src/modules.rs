//! Run-time modules (JVMS §5.3.6) and access between them (JVMS §5.4.4).

use hashbrown::{HashMap, HashSet};

use crate::LoaderId;
use crate::source::text;

/// Identifies a module. The ids of a removed loader's modules are used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleId(pub u32);

/// The description from which a named module is defined.
#[derive(Clone, Debug)]
pub struct ModuleDefinition {
    /// The loader of its classes.
    pub loader: LoaderId,
    /// Its name, such as `java.base`.
    pub name: String,
    /// Its version, if it states one.
    pub version: Option<String>,
    /// Its URI, such as `jrt:/java.base`.
    pub location: Option<String>,
    /// Whether it is open or automatic, and so exports every package at run time.
    pub open: bool,
    /// Its packages, in internal form.
    pub packages: Vec<Vec<u8>>,
}

/// A named module, or the unnamed module of a loader.
#[derive(Debug)]
pub struct Module {
    name: Option<String>,
    version: Option<String>,
    location: Option<String>,
    loader: LoaderId,
    exports_everything: bool,
    reads: ModuleSet,
    exports: HashMap<Vec<u8>, ModuleSet>,
    /// Whether another module's reads or exports list this one, and must drop it when it is removed.
    is_listed: bool,
}

/// A set of modules.
#[derive(Debug, Default)]
struct ModuleSet {
    everyone: bool,
    all_unnamed: bool,
    listed: HashSet<ModuleId>,
}

/// To whom a package is exported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportTarget {
    /// Every module.
    Everyone,
    /// The unnamed module of every loader.
    AllUnnamed,
    /// One module.
    Module(ModuleId),
}

/// Why a public class of one module is not accessible to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AccessDenial {
    /// The accessing module does not read the class's module.
    #[error("the module is not read")]
    NotRead,
    /// The class's module does not export its package to the accessing module.
    #[error("the package is not exported")]
    NotExported,
}

/// A module cannot be defined or changed. The messages are HotSpot's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum ModuleError {
    /// The loader has a module of that name. Java sees an `IllegalStateException`.
    #[error("Module {module} is already defined")]
    DuplicateModule { module: String },
    /// The loader has the package in another module. Java sees an `IllegalStateException`.
    #[error("Package {package} for module {module} is already in another module, {owner}, defined to the class loader")]
    DuplicatePackage { package: String, module: String, owner: String },
    /// The module does not have the package to export. Java sees an `IllegalArgumentException`.
    #[error("Package {package} not found in from_module {module}")]
    UnknownPackage { package: String, module: String },
}

/// The modules of all loaders.
///
/// A method that takes a [`ModuleId`] panics if this table did not give it out, or its loader was removed.
#[derive(Debug, Default)]
pub struct Modules {
    slots: Vec<Option<Module>>,
    free: Vec<ModuleId>,
    loaders: HashMap<LoaderId, LoaderModules>,
    java_base: Option<ModuleId>,
}

#[derive(Debug, Default)]
struct LoaderModules {
    unnamed: Option<ModuleId>,
    by_name: HashMap<String, ModuleId>,
    by_package: HashMap<Vec<u8>, ModuleId>,
}

impl Module {
    fn unnamed(loader: LoaderId) -> Self {
        Self {
            name: None,
            version: None,
            location: None,
            loader,
            exports_everything: true,
            reads: ModuleSet { everyone: true, ..ModuleSet::default() },
            exports: HashMap::new(),
            is_listed: false,
        }
    }

    /// Its name, unless it is unnamed.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Its version, if it states one.
    pub fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    /// Its URI, if it has one.
    pub fn location(&self) -> Option<&str> {
        self.location.as_deref()
    }

    /// The loader of its classes.
    pub fn loader(&self) -> LoaderId {
        self.loader
    }

    /// Whether it exports every package.
    pub fn is_open(&self) -> bool {
        self.exports_everything
    }

    /// The modules that it reads, apart from `java.base`.
    pub fn reads(&self) -> impl Iterator<Item = ExportTarget> {
        self.reads.targets()
    }

    /// Each package that it exports, once for each target.
    pub fn exports(&self) -> impl Iterator<Item = (&[u8], ExportTarget)> {
        self.exports.iter().flat_map(|(package, targets)| targets.targets().map(|target| (&package[..], target)))
    }
}

impl ModuleSet {
    fn add(&mut self, target: ExportTarget) {
        match target {
            ExportTarget::Everyone => self.everyone = true,
            ExportTarget::AllUnnamed => self.all_unnamed = true,
            ExportTarget::Module(id) => _ = self.listed.insert(id),
        }
    }

    fn targets(&self) -> impl Iterator<Item = ExportTarget> {
        let groups = [(self.everyone, ExportTarget::Everyone), (self.all_unnamed, ExportTarget::AllUnnamed)];
        let groups = groups.into_iter().filter_map(|(is_included, group)| is_included.then_some(group));
        groups.chain(self.listed.iter().copied().map(ExportTarget::Module))
    }

    fn includes(&self, id: ModuleId, module: &Module) -> bool {
        self.everyone || (self.all_unnamed && module.name.is_none()) || self.listed.contains(&id)
    }
}

impl Modules {
    /// An empty table.
    pub fn new() -> Self {
        Self::default()
    }

    /// The unnamed module of `loader`, which is made at the first call.
    pub fn unnamed(&mut self, loader: LoaderId) -> ModuleId {
        if let Some(id) = self.loaders.get(&loader).and_then(|modules| modules.unnamed) {
            return id;
        }
        let id = self.allocate(Module::unnamed(loader));
        *self.loaders.entry(loader).or_default().unnamed.insert(id)
    }

    /// Defines a named module, which reads only `java.base` and, unless open, exports nothing.
    /// An error changes nothing.
    pub fn define(&mut self, definition: ModuleDefinition) -> Result<ModuleId, ModuleError> {
        let ModuleDefinition { loader, name, version, location, open, packages } = definition;
        if self.find(loader, &name).is_some() {
            return Err(ModuleError::DuplicateModule { module: name });
        }
        if let Some((package, owner)) = packages.iter().find_map(|it| Some((it, self.of_package(loader, it)?))) {
            let owner = self.get(owner).name.clone().unwrap_or_default();
            return Err(ModuleError::DuplicatePackage { package: text(package).into_owned(), module: name, owner });
        }
        let id = self.allocate(Module {
            name: Some(name.clone()),
            version,
            location,
            exports_everything: open,
            reads: ModuleSet::default(),
            ..Module::unnamed(loader)
        });
        if loader == LoaderId::BOOT && name == "java.base" {
            self.java_base = Some(id);
        }
        let modules = self.loaders.entry(loader).or_default();
        modules.by_name.insert(name, id);
        modules.by_package.extend(packages.into_iter().map(|package| (package, id)));
        Ok(id)
    }

    /// The module `id`.
    pub fn get(&self, id: ModuleId) -> &Module {
        self.slots[id.0 as usize].as_ref().expect("the module's loader was removed")
    }

    /// Every module, in the order of the ids.
    pub fn iter(&self) -> impl Iterator<Item = (ModuleId, &Module)> {
        (0..).zip(&self.slots).filter_map(|(id, slot)| Some((ModuleId(id), slot.as_ref()?)))
    }

    /// The packages of a named module, in no fixed order.
    pub fn packages(&self, id: ModuleId) -> impl Iterator<Item = &[u8]> {
        let of_loader = &self.loaders[&self.get(id).loader].by_package;
        of_loader.iter().filter(move |(_, owner)| **owner == id).map(|(package, _)| &package[..])
    }

    /// The module `name` of `loader`.
    pub fn find(&self, loader: LoaderId, name: &str) -> Option<ModuleId> {
        self.loaders.get(&loader)?.by_name.get(name).copied()
    }

    /// The named module of `loader` that has `package`. Other packages belong to the unnamed module.
    pub fn of_package(&self, loader: LoaderId, package: &[u8]) -> Option<ModuleId> {
        self.loaders.get(&loader)?.by_package.get(package).copied()
    }

    /// Lets `from` read `to`, or all unnamed modules if that is `None`.
    pub fn add_reads(&mut self, from: ModuleId, to: Option<ModuleId>) {
        let target = to.map_or(ExportTarget::AllUnnamed, ExportTarget::Module);
        self.mark_listed(target);
        self.get_mut(from).reads.add(target);
    }

    /// Exports a package of `from`. Unnamed and open modules export everything already.
    pub fn add_exports(&mut self, from: ModuleId, package: &[u8], to: ExportTarget) -> Result<(), ModuleError> {
        let module = self.get(from);
        if module.exports_everything {
            return Ok(());
        }
        if self.of_package(module.loader, package) != Some(from) {
            let module = module.name.clone().unwrap_or_default();
            return Err(ModuleError::UnknownPackage { package: text(package).into_owned(), module });
        }
        self.mark_listed(to);
        self.get_mut(from).exports.entry_ref(package).or_default().add(to);
        Ok(())
    }

    /// Checks that code in `from` may use the public classes in `package` of `to` (JVMS §5.4.4).
    pub fn check_access(&self, from: ModuleId, to: ModuleId, package: &[u8]) -> Result<(), AccessDenial> {
        if from == to {
            return Ok(());
        }
        let user = self.get(from);
        let owner = self.get(to);
        if self.java_base != Some(to) && !user.reads.includes(to, owner) {
            return Err(AccessDenial::NotRead);
        }
        if !owner.exports_everything && !owner.exports.get(package).is_some_and(|to| to.includes(from, user)) {
            return Err(AccessDenial::NotExported);
        }
        Ok(())
    }

    /// Forgets the modules of an unloaded loader, and every read of them and export to them.
    pub fn remove_loader(&mut self, loader: LoaderId) {
        let Some(removed) = self.loaders.remove(&loader) else { return };
        let mut was_listed = false;
        for id in removed.by_name.into_values().chain(removed.unnamed) {
            was_listed |= self.slots[id.0 as usize].take().is_some_and(|module| module.is_listed);
            self.java_base.take_if(|base| *base == id);
            self.free.push(id);
        }
        if !was_listed {
            return;
        }
        let is_live: Vec<bool> = self.slots.iter().map(Option::is_some).collect();
        for module in self.slots.iter_mut().flatten() {
            for targets in module.exports.values_mut().chain([&mut module.reads]) {
                targets.listed.retain(|id| is_live[id.0 as usize]);
            }
        }
    }

    fn get_mut(&mut self, id: ModuleId) -> &mut Module {
        self.slots[id.0 as usize].as_mut().expect("the module's loader was removed")
    }

    fn mark_listed(&mut self, target: ExportTarget) {
        if let ExportTarget::Module(id) = target {
            self.get_mut(id).is_listed = true;
        }
    }

    fn allocate(&mut self, module: Module) -> ModuleId {
        let id = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            ModuleId(self.slots.len() as u32 - 1)
        });
        self.slots[id.0 as usize] = Some(module);
        id
    }
}
