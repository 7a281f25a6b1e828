//! The three phases of boot, `System.initPhase1` to `initPhase3`, and what the VM does before each.

use std::sync::Arc;

use ijen_binding::{KnownClass, KnownField, KnownMethod};
use ijen_loader::SourceError;
use ijen_natives::exceptions::{self, PREALLOCATED_ERRORS};
use ijen_natives::loaders::BUILT_IN_LOADERS;
use ijen_natives::threads;
use ijen_runtime::{Runtime, Thread, Thrown, Trigger};
use ijen_service::{agents, jmx_agent};

use crate::{home, process};

/// Why the library did not start.
#[derive(Debug, thiserror::Error)]
pub enum BootError {
    /// The JDK's native libraries cannot serve a second VM.
    #[error("this process has booted a VM already")]
    AlreadyBooted,
    /// The JDK's classes cannot be read.
    #[error(transparent)]
    Image(#[from] SourceError),
    /// A log cannot be opened.
    #[error(transparent)]
    Log(#[from] ijen_log::LogError),
    /// `libjava` cannot be opened.
    #[error("{0}")]
    NativeLibrary(String),
    /// The library's own code threw; this is the exception with its trace.
    #[error("Error occurred during initialization of VM\n{0}")]
    Exception(String),
    /// An agent or a recording did not start, for this reason.
    #[error("Error occurred during initialization of VM\n{0}")]
    Agent(String),
    /// The module options are wrong, and the library has printed why.
    #[error("the boot layer of modules could not be made")]
    BootLayer,
}

/// Runs the steps of a boot, then starts the agents. `steps` returns false if the boot layer could not be made.
pub(crate) fn run_steps(
    runtime: &Arc<Runtime>,
    t: &mut Thread,
    steps: impl FnOnce(&mut Thread) -> Result<bool, Thrown>,
) -> Result<(), BootError> {
    ijen_jni::start(runtime, agents::wrapped_native);
    ijen_service::start(runtime);
    let native_agents = &crate::settings::settings().agents.native;
    ijen_jvmti::load(t, native_agents, super::properties::all).map_err(BootError::Agent)?;
    t.scope(|t| match steps(t) {
        Ok(true) => {
            ijen_jni::record_boot().map_err(BootError::Agent)?;
            ijen_jvmti::go_live(t);
            agents::start(t)
                .and_then(|()| ijen_service::start_recordings(t))
                .and_then(|()| jmx_agent::start(t))
                .map_err(BootError::Agent)
        }
        Ok(false) => Err(BootError::BootLayer),
        Err(thrown) => Err(match ijen_jni::libjava() {
            Ok(_) => BootError::Exception(exceptions::describe_failure(t, thrown)),
            Err(cause) => BootError::NativeLibrary(cause.to_owned()),
        }),
    })
}

pub(crate) static FIRST_PHASE: KnownMethod = KnownMethod::new("java/lang/System", "initPhase1", "()V");

/// Boots up to the end of the first phase. The signal thread is started if `dispatches_signals` is set.
pub(crate) fn start_core(t: &mut Thread, dispatches_signals: bool) -> Result<(), Thrown> {
    t.bootstrap()?;
    check_object_class(t)?;
    t.string_class()?;
    initialize(t, &["java/lang/String"])?;
    let string = t.string_class()?;
    let is_compact = t.runtime().config().compact_strings;
    KnownField::<bool>::new("java/lang/String", "COMPACT_STRINGS").set(t, t.mirror(string), is_compact);
    initialize(t, &["java/lang/System", "java/lang/Class"])?;
    PREALLOCATED_ERRORS.allow();
    threads::adopt_first_thread(t)?;
    ijen_jvmti::start_early(t);
    initialize(t, &["java/lang/Module"])?;
    describe_machine(t)?;
    initialize(t, &["java/lang/reflect/Method", "java/lang/ref/Finalizer"])?;
    PREALLOCATED_ERRORS.fill(t)?;
    if dispatches_signals {
        process::start(t, |_| {})?;
    }
    FIRST_PHASE.call(t, &[]).map(drop)
}

/// Checks that `Object`, which a patch of `java.base` can replace, has the methods without which a later step would
/// fail obscurely.
fn check_object_class(t: &mut Thread) -> Result<(), Thrown> {
    let object = t.core().object;
    for name in ["hashCode", "equals", "toString", "clone"] {
        if !object.methods().any(|method| method.name() == name) {
            let message = format!("Incompatible definition of java.lang.Object: it has no method {name}");
            return Err(t.throw(ijen_runtime::Exception::LinkageError, message));
        }
    }
    Ok(())
}

/// Runs the second phase; false if the library has refused the module options.
pub(crate) fn make_boot_layer(t: &mut Thread) -> Result<bool, Thrown> {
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
    let to_stderr = false;
    let with_trace = false;
    Ok(MODULES.call(t, &[to_stderr.into(), with_trace.into()])?.int() == Some(0))
}

fn initialize(t: &mut Thread, classes: &[&str]) -> Result<(), Thrown> {
    for name in classes {
        let class = t.load_boot_class(name)?;
        t.initialize(class, Trigger::Vm)?;
    }
    Ok(())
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

/// Runs the third phase, which makes the system class loader and any security manager.
pub(crate) fn finish(t: &mut Thread) -> Result<(), Thrown> {
    static THIRD_PHASE: KnownMethod = KnownMethod::new("java/lang/System", "initPhase3", "()V");
    home::publish(t)?;
    BUILT_IN_LOADERS.find(t)?;
    ijen_jvmti::start(t);
    THIRD_PHASE.call(t, &[]).map(drop)
}
