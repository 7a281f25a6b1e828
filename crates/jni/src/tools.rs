//! What the tool interface needs of JNI: its references, and the ways between an agent's C code and the VM.

use std::num::NonZeroUsize;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use ijen_runtime::{Context, Handle, Obj, Thread};
use parking_lot::Mutex;

use crate::NativeLibrary;
use crate::abi::Call;
use crate::env::Env;
pub use crate::locals::Ref;
pub use crate::pointers::CText;
use crate::table::{REPLACEMENT, Table};

/// Makes an environment of the tool interface for a version, and returns its address or the status of `GetEnv`.
pub type NewEnvironment = fn(i32) -> Result<usize, i32>;

/// Whether each access of C code to a field is announced.
pub static ANNOUNCES_FIELDS: AtomicBool = AtomicBool::new(false);
/// The bit that marks the id of a method's replaced body.
pub const OBSOLETE: usize = 1;

static NEW_ENVIRONMENT: OnceLock<NewEnvironment> = OnceLock::new();
static AGENTS: Mutex<Vec<NativeLibrary>> = Mutex::new(Vec::new());

/// Has `GetEnv` pass on the requests for the tool interface.
pub fn provide(new_environment: NewEnvironment) {
    NEW_ENVIRONMENT.get_or_init(|| new_environment);
}

/// The answer of the tool interface, if the version is one of that.
pub(crate) fn environment_for(version: i32) -> Option<Result<usize, i32>> {
    NEW_ENVIRONMENT.get().filter(|_| version & 0x7000_0000 == 0x3000_0000).map(|new| new(version))
}

/// Has native methods looked for in an agent's library too.
pub fn add_agent(library: NativeLibrary) {
    AGENTS.lock().push(library);
}

/// The libraries of the agents, in the order of their loading.
pub fn agents() -> Vec<NativeLibrary> {
    AGENTS.lock().clone()
}

/// The address of the `JavaVM`.
pub fn java_vm() -> usize {
    ptr::from_ref(&crate::vm::VM).expose_provenance()
}

/// The function table of every `JNIEnv`.
pub fn function_table() -> &'static [*const ()] {
    &Table::current().0
}

/// Gives every `JNIEnv` a table that starts with these functions.
///
/// # Safety
/// Each has the type of the function that it replaces.
pub unsafe fn set_function_table(t: &mut Thread, functions: &[*const ()]) {
    // C code may go on reading a table that has been replaced.
    let table = Box::leak(Box::new(Table(Table::current().0)));
    table.0[..functions.len()].copy_from_slice(functions);
    let table = &*table;
    t.stop_the_world("JNIFunctionTableCopier", |_, world| {
        *REPLACEMENT.write() = Some(table);
        world.threads().filter_map(Env::existing).for_each(|env| env.functions.set(table));
    });
}

/// Brings the current thread from C into the VM for the time of `work`; `None` if it is not attached.
///
/// # Safety
/// The thread is running C code, which the VM has not called with the thread still running in it.
pub unsafe fn enter<T>(work: impl FnOnce(&mut Thread) -> T) -> Option<T> {
    Env::current().map(|env| env.enter(work))
}

/// Whether the current thread, which is running C code, would wait if it entered the VM now.
pub fn is_suspended() -> bool {
    // SAFETY: only the thread's atomic state is read.
    Env::current().is_some() && unsafe { Context::with_interrupted(Context::is_suspended) } == Some(true)
}

/// Whether the current thread, which is running C code, does so for a virtual thread.
pub fn is_virtual() -> bool {
    // SAFETY: only the thread itself writes what is read.
    Env::current().is_some() && unsafe { Context::with_interrupted(Context::carries_virtual_thread) } == Some(true)
}

/// Makes a local reference. It must come after the handles that the current function releases.
pub fn new_local(context: &Context, object: Option<Obj<'_>>) -> Ref {
    Env::of(context).local(context, object)
}

/// An argument of an agent's function.
#[derive(Clone, Copy)]
pub enum Argument {
    /// An integer, a pointer or a `jvalue` of a primitive type.
    Bits(u64),
    /// The thread's `JNIEnv`.
    Env,
    /// A `jobject`.
    Object(Option<Handle>),
}

/// Calls an agent's function in a new frame of local references, and returns the bits of its result.
///
/// # Safety
/// The function takes these arguments.
pub unsafe fn call(t: &mut Thread, function: NonZeroUsize, arguments: &[Argument]) -> u64 {
    let env = Env::of(t);
    env.locals().open(t, false);
    let mut call = Call::default();
    for &argument in arguments {
        call.push_integer(match argument {
            Argument::Bits(bits) => bits,
            Argument::Env => env.to_bits(),
            Argument::Object(object) => env.local(t, object.map(|it| t.obj(it))).to_bits(),
        });
    }
    // SAFETY: the caller's promise.
    let result = env.leave(t, || unsafe { call.run(function.get()) }).integer;
    env.locals().close_call(t);
    result
}
