//! The state that the library reads from its run during boot: resetting it for a snapshot, and setting it again.
//!
//! `System.initPhase1` runs again in full, as do the initializers of [`INITIALIZED_AGAIN`], and `initPhase3` has not
//! yet run. So properties, encodings, the standard streams and signal handlers are the work of the library's own code.

use std::hash::{BuildHasher, RandomState};

use ijen_binding::{KnownClass, KnownField, KnownMethod, Reference};
use ijen_natives::system::available_processors;
use ijen_runtime::{ClassRef, Handle, Thread, ThreadRoot, Thrown, Value};

use crate::boot;
use crate::settings::settings;

const SYSTEM: &str = "java/lang/System";
const VM: &str = "jdk/internal/misc/VM";
const LOADERS: &str = "jdk/internal/loader/ClassLoaders";
const BOOT_LOADER: &str = "jdk/internal/loader/BootLoader";
const PROPERTIES: &str = "jdk/internal/util/StaticProperty";
const CLASS_PATH: &str = "jdk/internal/loader/URLClassPath";
const MAP: &str = "java/util/concurrent/ConcurrentHashMap";
const COLLECTIONS: &str = "java/util/ImmutableCollections";

/// Classes that a snapshot holds as not initialized, with their subclasses. A release may lack some.
pub(super) const INITIALIZED_AGAIN: &[&str] = &[
    // They tell libjava their fields, and know of the working folder and the standard streams.
    "java/io/DefaultFileSystem",
    "java/io/File",
    "java/io/FileDescriptor",
    "java/io/FileInputStream",
    "java/io/FileOutputStream",
    "java/io/FileSystem",
    "java/io/UnixFileSystem",
    // They hold signal handlers.
    "java/lang/Terminator",
    "jdk/internal/misc/Signal",
    // It holds an address.
    "java/lang/Thread$ThreadIdentifiers",
    // They hold properties.
    CLASS_PATH,
    PROPERTIES,
];

/// Classes whose initializers read only the state that this module sets again.
pub(super) const PATCHED: &[&str] = &[BOOT_LOADER, LOADERS, MAP, COLLECTIONS];

/// The static fields that the first phase or this module sets again. A release may lack some.
const SET_AGAIN: [(&str, &[&str]); 4] = [
    (BOOT_LOADER, &["JAVA_HOME"]),
    (SYSTEM, &["props", "lineSeparator", "in", "out", "err", "initialIn", "initialErr", "initialErrStream"]),
    (VM, &["initLevel", "savedProps", "directMemory"]),
    ("java/nio/charset/Charset", &["defaultCharset"]),
];

static SET_CLASS_PATH: KnownMethod =
    KnownMethod::new("jdk/internal/loader/BuiltinClassLoader", "setClassPath", "(Ljdk/internal/loader/URLClassPath;)V");

fn loaded(t: &Thread, name: &str) -> Option<ClassRef> {
    t.runtime().boot_loader().find_loaded(name.into())
}

/// A static field of a class that boot has initialized.
fn static_value(t: &mut Thread, class: &'static str, name: &'static str) -> Result<Option<Handle>, Thrown> {
    let holder = KnownClass::new(class).load(t)?;
    Ok(KnownField::<Reference>::new(class, name).load(t, t.root(t.mirror(holder))))
}

/// Resets the run's state before the heap is saved. No Java code may run afterwards.
pub(super) fn reset(t: &mut Thread) -> Result<(), Thrown> {
    let loader = static_value(t, LOADERS, "APP_LOADER")?;
    SET_CLASS_PATH.call(t, &[loader.into(), Value::NULL])?;
    leave_group(t);
    for (class, fields) in SET_AGAIN.iter().filter_map(|&(class, fields)| Some((loaded(t, class)?, fields))) {
        for field in fields.iter().filter_map(|&name| class.field_named(name)) {
            // SAFETY: the mirror has the field, and zero is a value of every type.
            unsafe { Value::NULL.store(t, t.mirror(class), field.offset(), field.kind()) };
        }
    }
    for class in INITIALIZED_AGAIN.iter().filter_map(|name| loaded(t, name)) {
        // SAFETY: from here on the runtime is only saved.
        unsafe { t.undo_initialization(class) };
    }
    Ok(())
}

/// Takes the thread "main" out of its group, to which on 17 the first phase adds it again.
fn leave_group(t: &Thread) {
    const GROUP: &str = "java/lang/ThreadGroup";
    static STARTED: KnownField<i32> = KnownField::new(GROUP, "nthreads");
    static UNSTARTED: KnownField<i32> = KnownField::new(GROUP, "nUnstartedThreads");
    static OWN_GROUP: KnownField<Reference> = KnownField::new("java/lang/Thread", "group");
    if STARTED.find(t).is_some()
        && let Some(group) = t.own(ThreadRoot::Current).and_then(|thread| OWN_GROUP.get(t, thread))
    {
        STARTED.set(t, group, STARTED.get(t, group) - 1);
        UNSTARTED.set(t, group, UNSTARTED.get(t, group) + 1);
    }
}

/// Sets the number of processors, which it returns, and the salt that varies the iteration order of `Set.of` and
/// `Map.of`, on which their tables do not depend. No Java code has run yet.
pub(super) fn set_run_constants(t: &mut Thread) -> Result<i32, Thrown> {
    let processors = available_processors(t)?;
    let map = t.load_boot_class(MAP)?;
    let collections = t.load_boot_class(COLLECTIONS)?;
    KnownField::<i32>::new(MAP, "NCPU").set(t, t.mirror(map), processors);
    let salt = RandomState::new().hash_one(()) as u32;
    KnownField::<i64>::new(COLLECTIONS, "SALT32L").set(t, t.mirror(collections), salt.into());
    KnownField::<bool>::new(COLLECTIONS, "REVERSE").set(t, t.mirror(collections), salt.is_multiple_of(2));
    Ok(processors)
}

/// Whether a property only adds to what the modules of a boot layer read, export or open.
pub(super) fn adjusts_modules(key: &[u8]) -> bool {
    [&b"jdk.module.addreads."[..], b"jdk.module.addexports.", b"jdk.module.addopens."]
        .iter()
        .any(|it| key.starts_with(it))
}

/// Runs the first phase, and what the second does with the run's own options. `consumed` are the properties that the
/// rest of the second phase removes. False if the library has refused the options.
pub(super) fn first_phases(t: &mut Thread, consumed: &[String]) -> Result<bool, Thrown> {
    static REMOVE: KnownMethod =
        KnownMethod::new("java/util/Properties", "remove", "(Ljava/lang/Object;)Ljava/lang/Object;");
    static SET_LEVEL: KnownMethod = KnownMethod::new(VM, "initLevel", "(I)V");
    static REPORT: KnownMethod =
        KnownMethod::new(SYSTEM, "logInitException", "(ZZLjava/lang/String;Ljava/lang/Throwable;)V");
    boot::FIRST_PHASE.call(t, &[])?;
    let properties = static_value(t, SYSTEM, "props")?;
    let given = &settings().properties;
    for key in consumed.iter().filter(|&key| given.iter().any(|(own, _)| own == key.as_str())) {
        let key = t.new_string(key.as_str())?;
        REMOVE.call(t, &[properties.into(), key.into()])?;
    }
    set_home(t)?;
    set_class_path(t)?;
    if given.iter().any(|(key, _)| adjusts_modules(key.as_encoded_bytes()))
        && let Err(thrown) = adjust_modules(t)
    {
        let error = t.catch(thrown)?;
        let message = t.new_string("Error occurred during initialization of boot layer")?;
        REPORT.call(t, &[false.into(), false.into(), message.into(), error.into()])?;
        return Ok(false);
    }
    SET_LEVEL.call(t, &[Value::Int(2)]).map(|_| true)
}

fn set_home(t: &mut Thread) -> Result<(), Thrown> {
    let home = static_value(t, PROPERTIES, "JAVA_HOME")?;
    let class = t.load_boot_class(BOOT_LOADER)?;
    KnownField::<Reference>::new(BOOT_LOADER, "JAVA_HOME").store(t, t.root(t.mirror(class)), home);
    Ok(())
}

/// Gives the application loader this run's class path. An empty one is the working folder, unless the program is a
/// module.
fn set_class_path(t: &mut Thread) -> Result<(), Thrown> {
    static PROPERTY: KnownMethod = KnownMethod::new(SYSTEM, "getProperty", "(Ljava/lang/String;)Ljava/lang/String;");
    static NEW: KnownMethod = KnownMethod::new(CLASS_PATH, "<init>", "(Ljava/lang/String;Z)V");
    let key = t.new_string("java.class.path")?;
    let runs_module = settings().properties.iter().any(|(key, _)| key == "jdk.module.main");
    let path =
        PROPERTY.call(t, &[key.into()])?.handle().filter(|&path| !runs_module || !t.text(t.obj(path)).is_empty());
    let skips_empty = false;
    let path = NEW.construct(t, &[path.into(), skips_empty.into()])?;
    let loader = static_value(t, LOADERS, "APP_LOADER")?;
    SET_CLASS_PATH.call(t, &[loader.into(), path.into()]).map(drop)
}

fn adjust_modules(t: &mut Thread) -> Result<(), Thrown> {
    const BOOTSTRAP: &str = "jdk/internal/module/ModuleBootstrap";
    static READS: KnownMethod = KnownMethod::new(BOOTSTRAP, "addExtraReads", "(Ljava/lang/ModuleLayer;)V");
    static EXPORTS: KnownMethod = KnownMethod::new(BOOTSTRAP, "addExtraExportsAndOpens", "(Ljava/lang/ModuleLayer;)V");
    static EXPORTS_WITH_RESULT: KnownMethod =
        KnownMethod::new(BOOTSTRAP, "addExtraExportsAndOpens", "(Ljava/lang/ModuleLayer;)Z");
    let layer = static_value(t, SYSTEM, "bootLayer")?.into();
    READS.call(t, &[layer])?;
    let add_exports = if EXPORTS.find(t)?.is_some() { &EXPORTS } else { &EXPORTS_WITH_RESULT };
    add_exports.call(t, &[layer]).map(drop)
}
