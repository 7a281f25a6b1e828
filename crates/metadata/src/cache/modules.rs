//! The modules of a snapshot, which are saved as the arguments of the calls that define them again.

use ijen_archive::{Reader, Writer};
use ijen_loader::{ExportTarget, LoaderId, ModuleDefinition, ModuleId, Modules};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct SavedModule<'a> {
    loader: u32,
    /// `None` for the loader's unnamed module, whose further fields are not used.
    name: Option<&'a str>,
    version: Option<&'a str>,
    location: Option<&'a str>,
    open: bool,
    packages: Vec<&'a [u8]>,
    reads: Vec<SavedTarget>,
    exports: Vec<(&'a [u8], SavedTarget)>,
}

/// An [`ExportTarget`] that can be encoded.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum SavedTarget {
    Everyone,
    AllUnnamed,
    Module(u32),
}

impl From<ExportTarget> for SavedTarget {
    fn from(target: ExportTarget) -> Self {
        match target {
            ExportTarget::Everyone => Self::Everyone,
            ExportTarget::AllUnnamed => Self::AllUnnamed,
            ExportTarget::Module(id) => Self::Module(id.0),
        }
    }
}

impl From<SavedTarget> for ExportTarget {
    fn from(target: SavedTarget) -> Self {
        match target {
            SavedTarget::Everyone => Self::Everyone,
            SavedTarget::AllUnnamed => Self::AllUnnamed,
            SavedTarget::Module(id) => Self::Module(ModuleId(id)),
        }
    }
}

/// Writes the modules of a runtime that has unloaded no loader. Defining them in the order of their ids then gives each
/// its id again.
pub fn save_modules(out: &mut Writer, modules: &Modules) {
    let mut saved = Vec::new();
    for (id, module) in modules.iter() {
        saved.push(SavedModule {
            loader: module.loader().0,
            name: module.name(),
            version: module.version(),
            location: module.location(),
            open: module.is_open(),
            packages: modules.packages(id).collect(),
            reads: module.reads().map(Into::into).collect(),
            exports: module.exports().map(|(package, target)| (package, target.into())).collect(),
        });
    }
    out.value(&saved);
}

/// Reads what [`save_modules`] wrote.
pub fn restore_modules(input: &mut Reader<'_>) -> Modules {
    const SAME_CALLS: &str = "the same calls succeeded before";
    let saved: Vec<SavedModule<'_>> = input.value();
    let mut modules = Modules::new();
    let mut named = Vec::with_capacity(saved.len());
    for module in &saved {
        let loader = LoaderId(module.loader);
        let Some(name) = module.name else {
            modules.unnamed(loader);
            continue;
        };
        let definition = ModuleDefinition {
            loader,
            name: name.to_owned(),
            version: module.version.map(str::to_owned),
            location: module.location.map(str::to_owned),
            open: module.open,
            packages: module.packages.iter().map(|package| package.to_vec()).collect(),
        };
        named.push((modules.define(definition).expect(SAME_CALLS), module));
    }
    // A module may read, or export to, one that is defined after it.
    for (id, module) in named {
        for &target in &module.reads {
            match target.into() {
                ExportTarget::Module(other) => modules.add_reads(id, Some(other)),
                ExportTarget::AllUnnamed | ExportTarget::Everyone => modules.add_reads(id, None),
            }
        }
        for &(package, target) in &module.exports {
            modules.add_exports(id, package, target.into()).expect(SAME_CALLS);
        }
    }
    modules
}
