//! Modules are saved as the calls that make them again.

use ijen_loader::{ExportTarget, LoaderId, ModuleDefinition, ModuleId, Modules};

use crate::{Reader, Writer};

const EVERYONE: u32 = u32::MAX;
const ALL_UNNAMED: u32 = u32::MAX - 1;

fn write_target(out: &mut Writer, target: ExportTarget) {
    out.u32(match target {
        ExportTarget::Everyone => EVERYONE,
        ExportTarget::AllUnnamed => ALL_UNNAMED,
        ExportTarget::Module(id) => id.0,
    });
}

fn read_target(input: &mut Reader<'_>) -> ExportTarget {
    match input.u32() {
        EVERYONE => ExportTarget::Everyone,
        ALL_UNNAMED => ExportTarget::AllUnnamed,
        id => ExportTarget::Module(ModuleId(id)),
    }
}

/// No loader has been unloaded, so defining the modules in the order of their ids gives each its id again.
pub(super) fn save(out: &mut Writer, modules: &Modules) {
    out.list(modules.iter(), |out, (id, module)| {
        out.u32(module.loader().0);
        out.optional_text(module.name());
        if module.name().is_some() {
            out.optional_text(module.version());
            out.optional_text(module.location());
            out.bool(module.is_open());
            out.list(modules.packages(id), Writer::bytes);
        }
    });
    out.list(modules.iter().filter(|(_, module)| module.name().is_some()), |out, (id, module)| {
        out.u32(id.0);
        out.list(module.reads(), write_target);
        out.list(module.exports(), |out, (package, target)| {
            out.bytes(package);
            write_target(out, target);
        });
    });
}

pub(super) fn restore(input: &mut Reader<'_>) -> Modules {
    const SAME_CALLS: &str = "the same calls succeeded before";
    let mut modules = Modules::new();
    input.list(|input| {
        let loader = LoaderId(input.u32());
        let Some(name) = input.optional_text().map(str::to_owned) else { return modules.unnamed(loader) };
        let [version, location] = [(); 2].map(|()| input.optional_text().map(str::to_owned));
        let open = input.bool();
        let packages = input.list(|input| input.bytes().to_vec());
        modules.define(ModuleDefinition { loader, name, version, location, open, packages }).expect(SAME_CALLS)
    });
    input.list(|input| {
        let from = ModuleId(input.u32());
        input.list(|input| match read_target(input) {
            ExportTarget::Module(to) => modules.add_reads(from, Some(to)),
            ExportTarget::AllUnnamed | ExportTarget::Everyone => modules.add_reads(from, None),
        });
        input.list(|input| modules.add_exports(from, input.bytes(), read_target(input)).expect(SAME_CALLS));
    });
    modules
}
