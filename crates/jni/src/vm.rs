//! The `JavaVM`, through which C code attaches its own threads.

use std::io;
use std::ops::ControlFlow;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, OnceLock};

use ijen_binding::Jdk;
use ijen_classfile::JavaStr;
use ijen_natives::threads;
use ijen_runtime::{ClassRef, MethodRef, Runtime, StartError, Thread};
use jni_sys::{JNI_EDETACHED, JNI_ENOMEM, JNI_ERR, JNI_EVERSION, JNI_OK};

use super::env::Env;
use super::locals::Ref;
use super::pointers::{CText, Out};

/// Given a class and a method's name and descriptor, finds the native method that an agent has renamed and wrapped.
pub type FindWrappedNative = fn(ClassRef, JavaStr<'_>, JavaStr<'_>) -> Option<MethodRef>;

struct Started {
    runtime: Arc<Runtime>,
    find_wrapped_native: FindWrappedNative,
    checks_calls: bool,
}

static STARTED: OnceLock<Started> = OnceLock::new();
static HAS_BOOTED: AtomicBool = AtomicBool::new(false);
static ENDING: OnceLock<Ending> = OnceLock::new();

/// Makes `runtime` the VM that C code sees. Call it before any native method runs.
pub fn start(runtime: &Arc<Runtime>, find_wrapped_native: FindWrappedNative) {
    let checks_calls = ijen_binding::vm_options().flags.is_on("CheckJNICalls");
    STARTED.get_or_init(|| Started { runtime: Arc::clone(runtime), find_wrapped_native, checks_calls });
}

/// Records that the class library has booted, so that other threads may attach. The error says what did not start.
pub fn record_boot() -> Result<(), String> {
    HAS_BOOTED.store(true, Release);
    if checks_calls() {
        crate::functions::check::watch_handlers()
            .map_err(|error| format!("Cannot start the thread of -Xcheck:jni: {error}"))?;
    }
    Ok(())
}

pub(crate) fn has_started() -> bool {
    STARTED.get().is_some()
}

fn started() -> &'static Started {
    STARTED.get().expect("native code runs only after `start`")
}

pub(crate) fn checks_calls() -> bool {
    STARTED.get().is_some_and(|started| started.checks_calls)
}

pub(crate) fn runtime() -> &'static Arc<Runtime> {
    &started().runtime
}

pub(crate) fn wrapped_native(class: ClassRef, name: JavaStr<'_>, descriptor: JavaStr<'_>) -> Option<MethodRef> {
    (started().find_wrapped_native)(class, name, descriptor)
}

/// How the VM has ended. A thread that enters it afterwards waits for ever.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// The last thread that is not a daemon has ended. For C code there is no VM any more.
    Destroyed,
    /// By `Runtime.exit`, `Runtime.halt` or a signal.
    Halted,
}

/// Records how the VM has ended. Only the first call counts.
pub fn record_end(ending: Ending) {
    _ = ENDING.set(ending);
}

/// Whether the VM has ended as [`Ending::Destroyed`].
pub fn is_destroyed() -> bool {
    ENDING.get() == Some(&Ending::Destroyed)
}

/// Whether the current thread may not attach. After a halt, as on HotSpot, only the thread that runs the exit handlers
/// is refused: others may not expect an error.
fn refuses_threads() -> bool {
    is_destroyed() || ijen_os::process::is_in_exit()
}

/// Each version of JNI, with the first release that has it.
const VERSIONS: [(i32, u16); 11] = [
    (jni_sys::JNI_VERSION_1_1, 1),
    (jni_sys::JNI_VERSION_1_2, 2),
    (jni_sys::JNI_VERSION_1_4, 4),
    (jni_sys::JNI_VERSION_1_6, 6),
    (jni_sys::JNI_VERSION_1_8, 8),
    (jni_sys::JNI_VERSION_9, 9),
    (jni_sys::JNI_VERSION_10, 10),
    (jni_sys::JNI_VERSION_19, 19),
    (jni_sys::JNI_VERSION_20, 20),
    (jni_sys::JNI_VERSION_21, 21),
    (jni_sys::JNI_VERSION_24, 24),
];

/// Before there is a JDK, that is each version of any release.
pub(crate) fn is_supported(version: i32) -> bool {
    VERSIONS.iter().any(|&(it, release)| it == version && Jdk::try_get().is_none_or(|jdk| release <= jdk.release))
}

pub(crate) extern "C" fn get_version(_: Env) -> i32 {
    VERSIONS.into_iter().map(|(version, _)| version).rfind(|&version| is_supported(version)).unwrap_or_default()
}

/// A `JavaVM*`.
pub(crate) type Vm = &'static &'static Invocation;

#[repr(C)]
pub(crate) struct Invocation {
    reserved: [usize; 3],
    destroy: extern "C" fn(Vm) -> i32,
    attach: extern "C" fn(Vm, Out<Option<Env>>, Option<&AttachArgs>) -> i32,
    detach: extern "C" fn(Vm) -> i32,
    get_env: extern "C" fn(Vm, Out<usize>, i32) -> i32,
    attach_as_daemon: extern "C" fn(Vm, Out<Option<Env>>, Option<&AttachArgs>) -> i32,
}

pub(crate) static VM: &Invocation = &Invocation {
    reserved: [0; 3],
    destroy: crate::invocation::destroy,
    attach: attach::<false>,
    detach,
    get_env,
    attach_as_daemon: attach::<true>,
};

#[repr(C)]
struct AttachArgs {
    version: i32,
    name: CText,
    group: Ref,
}

pub(crate) extern "C" fn get_java_vm(_: Env, vm: Out<Vm>) -> i32 {
    vm.set(&VM);
    JNI_OK
}

extern "C" fn get_env(_: Vm, result: Out<usize>, version: i32) -> i32 {
    if let Some(tool) = crate::tools::environment_for(version) {
        result.set(tool.unwrap_or(0));
        return tool.err().unwrap_or(JNI_OK);
    }
    // An agent's code may still be running as the VM ends, and the JDK's debugger ends the process on an error here.
    let is_gone = ijen_os::process::is_in_exit() || is_destroyed() && crate::tools::agents().is_empty();
    let (env, status) = match Env::current().filter(|_| !is_gone) {
        None => (None, JNI_EDETACHED),
        Some(_) if !is_supported(version) => (None, JNI_EVERSION),
        env => (env, JNI_OK),
    };
    result.set(env.map_or(0, |env| env.to_bits() as usize));
    status
}

extern "C" fn attach<const DAEMON: bool>(_: Vm, result: Out<Option<Env>>, args: Option<&AttachArgs>) -> i32 {
    if refuses_threads() {
        result.set(None);
        return JNI_ERR;
    }
    let env = Env::current().map_or_else(|| attach_new(args.filter(|args| is_supported(args.version)), DAEMON), Ok);
    result.set(env.ok());
    env.err().unwrap_or(JNI_OK)
}

fn attach_new(args: Option<&AttachArgs>, daemon: bool) -> Result<Env, i32> {
    if !HAS_BOOTED.load(Acquire) {
        return Err(JNI_ERR);
    }
    let adopt = |t: &mut Thread| {
        let name = args.and_then(|args| args.name.get()).map(|name| name.to_str_lossy());
        let group = args.and_then(|args| args.group.handle(t));
        threads::adopt_thread(t, name.as_deref(), group, daemon)
    };
    attach_by(runtime(), adopt).map_err(|_| JNI_ENOMEM)?.map_err(|_| JNI_ERR)
}

/// Attaches the current thread, which stays so if `adopt` succeeds in making it a Java thread.
pub(crate) fn attach_by<E>(
    runtime: &Arc<Runtime>,
    adopt: impl FnOnce(&mut Thread) -> Result<(), E>,
) -> Result<Result<Env, E>, StartError> {
    let stack_left = ijen_os::thread::stack_left().ok_or_else(|| io::Error::from(io::ErrorKind::OutOfMemory))?;
    let mut attachment = runtime.attach(None)?;
    let adopted = attachment.run(stack_left, |t| {
        t.scope(adopt)?;
        let env = Env::of(t);
        env.locals().open(t, false);
        Ok(env)
    });
    if let Ok(env) = adopted {
        env.attachment.replace(Some(attachment));
        Env::set_current(Some(env));
    }
    Ok(adopted)
}

/// Runs C code that may call back, while the thread counts as stopped.
#[inline]
pub(crate) fn outside_vm<T>(t: &mut Thread, code: impl FnOnce() -> T) -> T {
    Env::of(t).leave(t, code)
}

/// Brings a thread that is running C code into the VM. One that the VM does not know becomes a daemon until it ends;
/// `None` if that fails.
pub(crate) fn call_back<T>(work: impl FnOnce(&mut Thread) -> T) -> Option<T> {
    struct DetachAtEnd;
    impl Drop for DetachAtEnd {
        fn drop(&mut self) {
            detach(&VM);
        }
    }
    thread_local!(static DETACH_AT_END: DetachAtEnd = const { DetachAtEnd });
    let env = match Env::current() {
        Some(env) => env,
        None => {
            let env = attach_new(None, true).ok()?;
            // The first use registers the destructor.
            _ = DETACH_AT_END.try_with(|_| ());
            env
        }
    };
    Some(env.enter(|t| ijen_os::float::with_defaults(|| work(t))))
}

pub(crate) extern "C" fn detach(_: Vm) -> i32 {
    // An exit handler may be waiting for this thread to end.
    if ENDING.get().is_some() {
        return JNI_ERR;
    }
    let Some(env) = Env::current() else { return JNI_OK };
    // Only a thread that C code has attached may go, and not from within a call that the VM has made.
    let is_own = env.attachment.borrow().is_some() && env.locals().open_calls() == 1;
    if !is_own || env.enter(|t| t.walk(|_| ControlFlow::Break(())).is_some()) {
        return JNI_ERR;
    }
    env.enter(threads::end_thread);
    Env::set_current(None);
    drop(env.attachment.take());
    JNI_OK
}
