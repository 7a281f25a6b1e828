//! Starting the class library, in the order that it expects.

use std::ffi::OsString;
use std::sync::Arc;

use ijen_loader::{ClassPath, Image, SourceError};
use ijen_runtime::{Runtime, Snapshot, Thread, Thrown, Trigger};

use super::{Installation, State, backtrace, lifecycle, machine, signals, snapshot, state};
use crate::known::{KnownClass, KnownField, KnownMethod};
use crate::state::{JDK, Jdk};
use crate::{Agents, Assertions, OpenJdk, agents, classes, jni, management};

/// What the library's side of the VM is told before boot.
pub struct Settings {
    /// System properties; a later one replaces an earlier one, and all replace the VM's defaults.
    pub properties: Vec<(OsString, OsString)>,
    /// Where the boot loader looks after the JDK's image.
    pub boot_path: Option<OsString>,
    /// Modules, each with the path that is searched before it.
    pub patches: Vec<(String, OsString)>,
    /// Which classes check their assertions.
    pub assertions: Assertions,
    /// Which agents run.
    pub agents: Agents,
    /// The VM's options, for programs that ask for them.
    pub arguments: Vec<OsString>,
    /// The number of processors to report, instead of the machine's or container's.
    pub processors: Option<u16>,
    /// Whether HUP, INT and TERM shut the VM down, and QUIT prints the threads.
    pub handles_signals: bool,
    /// The most frames that an exception records, instead of 1,024.
    pub trace_depth: Option<usize>,
    /// Whether exceptions record their stack.
    pub records_traces: bool,
    /// Whether `finalize` methods are run.
    pub runs_finalizers: bool,
    /// The `-XX:` flags at the start.
    pub flags: ijen_flags::Flags,
    /// Whether the methods that have run are listed at the end.
    pub prints_touched_methods: bool,
    /// Receives the exit status, once all Java threads have stopped for good.
    pub on_exit: Box<dyn Fn(i32) + Send + Sync>,
}

/// Why the library did not start.
#[derive(Debug, thiserror::Error)]
pub enum BootError {
    /// The JDK's native libraries cannot serve a second VM.
    #[error("this process has booted a VM already")]
    AlreadyBooted,
    /// The JDK's classes cannot be read.
    #[error(transparent)]
    Image(#[from] SourceError),
    /// `libjava` cannot be opened.
    #[error("{0}")]
    NativeLibrary(String),
    /// The library's own code threw; this is the exception with its trace.
    #[error("Error occurred during initialization of VM\n{0}")]
    Exception(String),
    /// An agent did not start, for this reason.
    #[error("Error occurred during initialization of VM\n{0}")]
    Agent(String),
    /// The module options are wrong, and the library has printed why.
    #[error("the boot layer of modules could not be made")]
    BootLayer,
}

impl OpenJdk {
    /// Opens a JDK's class library, once in a process.
    pub fn open(installation: &Installation, mut settings: Settings) -> Result<Self, BootError> {
        let (home, release) = (installation.home.clone(), installation.release());
        machine::prepare_process(&settings.flags);
        for path in settings.agents.at_start.iter().flat_map(|agent| agents::boot_path_of(agent, release)) {
            match &mut settings.boot_path {
                Some(list) => list.extend([":".as_ref(), path.as_os_str()]),
                None => settings.boot_path = Some(path.into()),
            }
        }
        let image = Image::open(home.join("lib/modules"))?;
        let (classes, foreign, invoke, jni, management, primitives) = Default::default();
        let agents = agents::State::new(settings.agents.clone());
        let jdk = Jdk {
            home,
            linked_home: installation.linked_home.clone(),
            release,
            version: installation.version.clone(),
            image,
            agents,
            classes,
            execution: State::new(settings),
            foreign,
            invoke,
            jni,
            management,
            primitives,
        };
        JDK.set(jdk).map_err(|_| BootError::AlreadyBooted)?;
        let settings = &state().settings;
        classes::set_assertions(settings.assertions.clone());
        for (module, path) in &settings.patches {
            classes::patch_boot_module(module, ClassPath::parse_boot(path));
        }
        if let Some(path) = &settings.boot_path {
            classes::append_to_boot_path(ClassPath::parse_boot(path));
        }
        Ok(Self(()))
    }

    /// Loads what the first native methods of a boot need. It is work for another thread, once the library is open.
    pub fn load_ahead() {
        _ = jni::libjava();
        ijen_os::process::load_locale();
    }
}

/// Boots the library of `runtime`, an [`OpenJdk`], and makes `t` its thread "main". It starts from `snapshot`, one
/// for its [`Settings::snapshot_variant`], unless that assumes something that does not hold.
pub fn boot(runtime: &Arc<Runtime>, t: &mut Thread, snapshot: Option<Snapshot>) -> Result<(), BootError> {
    // Notes may be written from the first class on.
    signals::survive_failed_writes();
    run_steps(runtime, t, |t| run_phases(t, snapshot))
}

/// `steps` gives false if the boot layer could not be made.
pub(super) fn run_steps(
    runtime: &Arc<Runtime>,
    t: &mut Thread,
    steps: impl FnOnce(&mut Thread) -> Result<bool, Thrown>,
) -> Result<(), BootError> {
    jni::start(runtime);
    management::start(runtime);
    t.scope(|t| match steps(t) {
        Ok(true) => agents::start(t).map_err(BootError::Agent),
        Ok(false) => Err(BootError::BootLayer),
        Err(thrown) => Err(match jni::libjava() {
            Ok(_) => BootError::Exception(backtrace::describe_failure(t, thrown)),
            Err(cause) => BootError::NativeLibrary(cause.to_owned()),
        }),
    })
}

fn run_phases(t: &mut Thread, snapshot: Option<Snapshot>) -> Result<bool, Thrown> {
    static LOADERS: KnownMethod = KnownMethod::new("java/lang/System", "initPhase3", "()V");
    let resumed = snapshot.and_then(|snapshot| snapshot::resume(t, snapshot));
    if !resumed.unwrap_or_else(|| start_core(t).and_then(|()| make_boot_layer(t)))? {
        return Ok(false);
    }
    super::java_home::publish(t)?;
    state().loaders.find(t)?;
    LOADERS.call(t, &[])?;
    Ok(true)
}

pub(super) static FIRST_PHASE: KnownMethod = KnownMethod::new("java/lang/System", "initPhase1", "()V");

/// Runs up to the end of the first phase.
pub(super) fn start_core(t: &mut Thread) -> Result<(), Thrown> {
    t.bootstrap()?;
    check_object_class(t)?;
    t.string_class()?;
    initialize(t, &["java/lang/String"])?;
    let string = t.string_class()?;
    let is_compact = t.runtime().config().compact_strings;
    KnownField::<bool>::new("java/lang/String", "COMPACT_STRINGS").set(t, t.mirror(string), is_compact);
    initialize(t, &["java/lang/System", "java/lang/Class"])?;
    state().throwables.allow();
    lifecycle::adopt_first_thread(t)?;
    initialize(t, &["java/lang/Module"])?;
    describe_machine(t)?;
    initialize(t, &["java/lang/reflect/Method", "java/lang/ref/Finalizer"])?;
    state().throwables.fill(t)?;
    if state().watch.get().is_none() {
        signals::start(t, |_| {})?;
    }
    FIRST_PHASE.call(t, &[]).map(drop)
}

/// A patch of `java.base` can replace `Object`. Without one of these methods, some later step would fail obscurely.
fn check_object_class(t: &mut Thread) -> Result<(), Thrown> {
    let object = t.core().object;
    for name in ["hashCode", "equals", "toString", "clone", "finalize"] {
        if !object.methods().any(|method| method.name() == name) {
            let message = format!("Incompatible definition of java.lang.Object: it has no method {name}");
            return Err(t.throw(ijen_runtime::Exception::LinkageError, message));
        }
    }
    Ok(())
}

/// The second phase; false if the library has refused the module options.
pub(super) fn make_boot_layer(t: &mut Thread) -> Result<bool, Thrown> {
    static MODULES: KnownMethod = KnownMethod::new("java/lang/System", "initPhase2", "(ZZ)I");
    initialize(
        t,
        &[
            "java/lang/invoke/MethodHandle",
            "java/lang/invoke/ResolvedMethodName",
            "java/lang/invoke/MemberName",
            "java/lang/invoke/MethodHandleNatives",
        ],
    )?;
    let (to_stderr, with_trace) = (false, false);
    Ok(MODULES.call(t, &[to_stderr.into(), with_trace.into()])?.int() == Some(0))
}

fn initialize(t: &mut Thread, classes: &[&str]) -> Result<(), Thrown> {
    classes.iter().try_for_each(|name| t.load_boot_class(name).and_then(|class| t.initialize(class, Trigger::Vm)))
}

/// Overwrites the placeholders that the initializer of `UnsafeConstants` leaves, before `Unsafe` copies them.
fn describe_machine(t: &mut Thread) -> Result<(), Thrown> {
    const NAME: &str = "jdk/internal/misc/UnsafeConstants";
    static CONSTANTS: KnownClass = KnownClass::new(NAME);
    let class = CONSTANTS.initialize(t)?;
    let statics = t.mirror(class);
    KnownField::<i32>::new(NAME, "ADDRESS_SIZE0").set(t, statics, size_of::<usize>() as i32);
    KnownField::<i32>::new(NAME, "PAGE_SIZE").set(t, statics, ijen_os::memory::page_size() as i32);
    KnownField::<bool>::new(NAME, "BIG_ENDIAN").set(t, statics, cfg!(target_endian = "big"));
    KnownField::<bool>::new(NAME, "UNALIGNED_ACCESS").set(t, statics, true);
    Ok(())
}
