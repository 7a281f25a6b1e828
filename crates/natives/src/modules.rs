//! `Module` objects, and the natives through which the library defines modules (JVMS §5.3.6).
//!
//! A loader keeps its named modules alive in a list that runs through hidden fields, so that both can be unloaded.

use std::sync::LazyLock;

use hashbrown::HashSet;
use ijen_binding::{Bindings, KnownField, Reference, natives};
use ijen_classfile::{BasicType, JavaStr};
use ijen_loader::{ExportTarget, ModuleDefinition, ModuleError, ModuleId};
use ijen_runtime::{
    ClassRef, Context, Exception, Global, Handle, HiddenField, LoaderRef, Obj, Reader, Thread, Thrown, Writer,
};
use parking_lot::Mutex;

use crate::loaders::{JAVA_BASE, LOADER, loader_of, may_define};
use crate::objects::{self, internal_name, string_of};

pub(crate) const MODULE_CLASS: &str = "java/lang/Module";

/// One more than the id of a named module; 0 before it is defined.
static ID: KnownField<u32> = KnownField::new(MODULE_CLASS, "vmModule");
static NEXT_MODULE: KnownField<Reference> = KnownField::new(MODULE_CLASS, "vmNextModule");
pub(crate) static NAME: KnownField<Reference> = KnownField::new(MODULE_CLASS, "name");
static MODULE_LOADER: KnownField<Reference> = KnownField::new(MODULE_CLASS, "loader");
static FIRST_MODULE: KnownField<Reference> = KnownField::new(LOADER, "vmFirstModule");
static UNNAMED_MODULE: KnownField<Reference> = KnownField::new(LOADER, "unnamedModule");
pub(crate) static MODULE_OF_CLASS: KnownField<Reference> = KnownField::new(objects::CLASS, "module");

pub(crate) const MODULE: Bindings = Bindings {
    class: MODULE_CLASS,
    natives: natives![
        "defineModule0" => define_module,
        "addReads0" => add_reads,
        "addExports0" => add_exports,
        "addExportsToAll0" => |t: &mut Thread, from, package| export(t, from, package, ExportTarget::Everyone),
        "addExportsToAllUnnamed0" => |t: &mut Thread, from, package| export(t, from, package, ExportTarget::AllUnnamed),
    ],
    intrinsics: &[],
};

const BOOT_LOADER: Bindings = Bindings {
    class: "jdk/internal/loader/BootLoader",
    natives: natives!["setBootLoaderUnnamedModule0" => set_boot_unnamed_module],
    intrinsics: &[],
};

pub(crate) const BINDINGS: &[Bindings] = &[MODULE, BOOT_LOADER];

pub(crate) const HIDDEN_FIELDS: &[(&str, &[HiddenField])] = &[(
    MODULE_CLASS,
    &[
        HiddenField { name: "vmModule", kind: BasicType::Int },
        HiddenField { name: "vmNextModule", kind: BasicType::Reference },
    ],
)];

static MODULE_OBJECTS: LazyLock<Mutex<ModuleObjects>> = LazyLock::new(Mutex::default);

/// The `Module` object of each module. Its lock is taken before that of the runtime's module graph.
#[derive(Default)]
pub(crate) struct ModuleObjects {
    /// The named modules by id. Only those of the boot loader are held strongly.
    named: Vec<Option<Global>>,
    boot_unnamed: Option<Global>,
    has_java_base: bool,
    /// The mirrors that were made before `java.base` was defined, and still lack their module.
    early_mirrors: Vec<Global>,
}

impl ModuleObjects {
    fn unnamed<'t>(&self, context: &'t Context, loader: LoaderRef) -> Option<Obj<'t>> {
        match loader.object(context) {
            Some(object) => UNNAMED_MODULE.get(context, object),
            None => self.boot_unnamed.as_ref()?.get(context),
        }
    }

    fn named<'t>(&self, context: &'t Context, loader: LoaderRef, package: &[u8]) -> Option<Obj<'t>> {
        let id = context.runtime().modules().read().of_package(loader.id(), package)?;
        self.named[id.0 as usize].as_ref()?.get(context)
    }

    fn insert(&mut self, context: &Context, id: ModuleId, module: Obj<'_>) {
        ID.set(context, module, id.0 + 1);
        if let Some(loader) = MODULE_LOADER.get(context, module) {
            NEXT_MODULE.set(context, module, FIRST_MODULE.get(context, loader));
            FIRST_MODULE.set(context, loader, Some(module));
        }
        let index = id.0 as usize;
        self.named.resize_with(self.named.len().max(index + 1), || None);
        if let Some(unloaded) = self.named[index].replace(global_for(context, module)) {
            unloaded.release(context);
        }
    }

    fn fix_up_early_mirrors(&mut self, context: &Context, java_base: Obj<'_>) {
        self.has_java_base = true;
        for mirror in std::mem::take(&mut self.early_mirrors) {
            MODULE_OF_CLASS.set(context, mirror.get(context).expect("the global is strong"), Some(java_base));
            mirror.release(context);
        }
    }
}

/// Saves the objects of the modules, once `java.base` is among them.
pub fn save_modules(context: &Context, out: &mut Writer) {
    let objects = MODULE_OBJECTS.lock();
    let all = objects.named.iter().chain([&objects.boot_unnamed]);
    out.list(all, |out, module| {
        ijen_runtime::write_object(out, module.as_ref().and_then(|module| module.get(context)))
    });
}

/// Restores the objects of the modules from a snapshot.
///
/// # Safety
/// `input` is at what [`save_modules`] wrote, in the snapshot that the heap has just been restored from.
pub unsafe fn restore_modules(context: &Context, input: &mut Reader<'_>) {
    let mut named = input.list(|input| {
        // SAFETY: the caller's promise.
        let module = unsafe { ijen_runtime::read_object(input, context) };
        module.map(|module| global_for(context, module))
    });
    *MODULE_OBJECTS.lock() =
        ModuleObjects { boot_unnamed: named.pop().flatten(), named, has_java_base: true, early_mirrors: Vec::new() };
}

/// A root that keeps only the boot loader's modules alive; each other loader holds its own.
fn global_for(context: &Context, module: Obj<'_>) -> Global {
    if MODULE_LOADER.get(context, module).is_some() {
        Global::weak(context, module)
    } else {
        Global::strong(context, module)
    }
}

/// Sets `Class.module`, now or as soon as `java.base` is defined.
pub(crate) fn assign_module(context: &Context, class: ClassRef) {
    let mirror = context.mirror(class);
    let loader = class.loader();
    let mut objects = MODULE_OBJECTS.lock();
    if !objects.has_java_base && loader.is_boot() {
        return objects.early_mirrors.push(Global::strong(context, mirror));
    }
    let module = objects.named(context, loader, class.package()).or_else(|| objects.unnamed(context, loader));
    MODULE_OF_CLASS.set(context, mirror, module);
}

/// The named module that has a loader's package, if one does.
pub fn named_module(context: &Context, loader: LoaderRef, package: &[u8]) -> Option<Handle> {
    MODULE_OBJECTS.lock().named(context, loader, package).map(|module| context.root(module))
}

pub(crate) fn set_boot_unnamed_module(t: &mut Thread, module: Handle) -> Result<(), Thrown> {
    MODULE_OBJECTS.lock().boot_unnamed.get_or_insert_with(|| Global::strong(t, t.obj(module)));
    Ok(())
}

/// How messages name a loader's unnamed module.
pub(crate) fn unnamed_module_name(context: &Context, loader: LoaderRef) -> String {
    let module = MODULE_OBJECTS.lock().unnamed(context, loader);
    format!("unnamed module @{:#x}", module.map_or(0, |module| context.identity_hash(module)))
}

fn define_module(
    t: &mut Thread,
    module: Handle,
    open: bool,
    version: Option<Handle>,
    location: Option<Handle>,
    packages: Option<Handle>,
) -> Result<(), Thrown> {
    let Some(name) = NAME.load(t, module).map(|name| string_of(t, name)) else {
        return Err(t.throw(Exception::IllegalArgumentException, "Module name cannot be null"));
    };
    let loader = loader_of(t, MODULE_LOADER.get(t, t.obj(module)));
    let packages = packages.map_or(Ok(Vec::new()), |packages| package_names(t, packages))?;
    check_packages(t, loader, &name, &packages)?;
    let is_java_base = name == JAVA_BASE;
    if is_java_base && !loader.is_boot() {
        return Err(t.throw(Exception::IllegalArgumentException, "Class loader must be the boot class loader"));
    }
    let [version, location] = [version, location].map(|text| text.map(|text| string_of(t, text)));
    let definition = ModuleDefinition { loader: loader.id(), name, version, location, open, packages };

    let mut objects = MODULE_OBJECTS.lock();
    let defined = t.runtime().modules().write().define(definition).map(|id| objects.insert(t, id, t.obj(module)));
    if is_java_base && defined.is_ok() {
        objects.fix_up_early_mirrors(t, t.obj(module));
    }
    drop(objects);
    defined.map_err(|error| throw_module_error(t, &error))
}

fn package_names(t: &mut Thread, array: Handle) -> Result<Vec<Vec<u8>>, Thrown> {
    let string = t.string_class()?;
    let name_at = |index| {
        let name = t.obj(array).ref_element(index).filter(|&name| t.is_instance(name, string))?;
        Some(internal_name(t, t.root(name)))
    };
    let names: Option<_> = (0..t.obj(array).len()).map(name_at).collect();
    names.ok_or_else(|| t.throw(Exception::IllegalArgumentException, "Bad package name"))
}

fn check_packages(t: &mut Thread, loader: LoaderRef, module: &str, packages: &[Vec<u8>]) -> Result<(), Thrown> {
    if loader.is_boot() {
        return Ok(());
    }
    if let Some(package) = packages.iter().find(|package| !may_define(t, loader, package)) {
        let package = JavaStr(package).dotted();
        let message =
            format!("Class loader (instance of): {loader} tried to define prohibited package name: {package}");
        return Err(t.throw(Exception::IllegalArgumentException, message));
    }
    // A class never changes its module.
    let wanted: HashSet<&[u8]> = packages.iter().map(Vec::as_slice).collect();
    let mut conflict = None;
    loader.for_each_class(|class| {
        if class.loader() == loader && wanted.contains(class.package()) {
            conflict = Some(class);
        }
    });
    let is_unnamed = |class: &ClassRef| t.runtime().modules().read().of_package(loader.id(), class.package()).is_none();
    let Some(class) = conflict.filter(is_unnamed) else { return Ok(()) };
    let package = JavaStr(class.package());
    let message =
        format!("Package {package} for module {module} is already in the unnamed module defined to the class loader");
    Err(t.throw(Exception::IllegalStateException, message))
}

fn throw_module_error(t: &mut Thread, error: &ModuleError) -> Thrown {
    let kind = match error {
        ModuleError::DuplicateModule { .. } | ModuleError::DuplicatePackage { .. } => Exception::IllegalStateException,
        ModuleError::UnknownPackage { .. } => Exception::IllegalArgumentException,
    };
    t.throw(kind, error)
}

fn module_id(t: &mut Thread, module: Handle) -> Result<ModuleId, Thrown> {
    let module = t.obj(module);
    match ID.get(t, module).checked_sub(1) {
        Some(id) => Ok(ModuleId(id)),
        None if NAME.get(t, module).is_none() => {
            let loader = loader_of(t, MODULE_LOADER.get(t, module));
            Ok(t.runtime().modules().write().unnamed(loader.id()))
        }
        None => Err(t.throw(Exception::IllegalArgumentException, "module is not defined")),
    }
}

/// `Module.addReads0`, where a null `to` stands for all unnamed modules.
fn add_reads(t: &mut Thread, from: Handle, to: Option<Handle>) -> Result<(), Thrown> {
    let from = module_id(t, from)?;
    let to = to.map(|to| module_id(t, to)).transpose()?;
    t.runtime().modules().write().add_reads(from, to);
    Ok(())
}

fn add_exports(t: &mut Thread, from: Handle, package: Handle, to: Handle) -> Result<(), Thrown> {
    let to = module_id(t, to)?;
    export(t, from, package, ExportTarget::Module(to))
}

fn export(t: &mut Thread, from: Handle, package: Handle, to: ExportTarget) -> Result<(), Thrown> {
    let from = module_id(t, from)?;
    let package = internal_name(t, package);
    let exported = t.runtime().modules().write().add_exports(from, &package, to);
    exported.map_err(|error| throw_module_error(t, &error))
}

/// All named modules, and the unnamed module of each of these loaders.
pub fn all_modules(context: &Context, loaders: impl IntoIterator<Item = LoaderRef>) -> Vec<Handle> {
    let objects = MODULE_OBJECTS.lock();
    let named = objects.named.iter().flatten().filter_map(|module| module.get(context));
    let unnamed = loaders.into_iter().filter_map(|loader| objects.unnamed(context, loader));
    named.chain(unnamed).map(|module| context.root(module)).collect()
}
