//! The invocation interface, through which C code creates and destroys the VM.

use std::ffi::{OsStr, OsString};
use std::mem::transmute;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, OnceLock};

use ijen_runtime::{Config, Runtime, StartError, Thread};
use jni_sys::{JNI_EEXIST, JNI_EINVAL, JNI_ERR, JNI_EVERSION, JNI_OK, JNI_VERSION_1_1, JNI_VERSION_1_2};
use parking_lot::Mutex;

use crate::env::Env;
use crate::libraries::NativeLibrary;
use crate::pointers::{CText, Elements, Out};
pub use crate::vm::is_destroyed;
use crate::vm::{self, Ending, VM, Vm};

/// What a caller of `JNI_CreateJavaVM` asks for.
#[derive(Default)]
pub struct Request {
    /// The VM's options.
    pub options: Vec<OsString>,
    /// Whether an unknown option that starts with `-X` or `_` is to be skipped.
    pub ignores_unrecognized: bool,
    /// Gets the exit status before the process ends.
    pub exit_hook: Option<extern "C" fn(i32)>,
}

/// Why no VM was created. The reason has been printed.
pub enum Refusal {
    /// An option is wrong.
    Options,
    /// The VM did not boot.
    Boot,
}

/// Waits for the VM's threads and shuts it down. It returns whether that has happened.
pub type Destroy = Box<dyn FnOnce() -> bool + Send>;

/// Boots a VM by way of [`attach_first`].
pub type Create = fn(Request) -> Result<Destroy, Refusal>;

static CREATE: OnceLock<Create> = OnceLock::new();
static IS_CREATING: AtomicBool = AtomicBool::new(false);
static DESTROY: Mutex<Option<Destroy>> = Mutex::new(None);

/// Lets C code create the VM. Without this, it can only find one that Rust has made.
pub fn provide(create: Create) {
    CREATE.get_or_init(|| create);
}

/// Attaches the current thread to a new runtime, and runs `boot` on it.
pub fn attach_first<E>(
    runtime: &Arc<Runtime>,
    boot: impl FnOnce(&mut Thread) -> Result<(), E>,
) -> Result<Result<(), E>, StartError> {
    Ok(vm::attach_by(runtime, boot)?.map(drop).inspect_err(|_| vm::record_end(Ending::Destroyed)))
}

/// A `JavaVMInitArgs`.
#[repr(C)]
struct InitArgs {
    version: i32,
    count: i32,
    options: Elements<VmOption>,
    ignores_unrecognized: u8,
}

/// A `JavaVMOption`.
#[derive(Clone, Copy)]
#[repr(C)]
struct VmOption {
    text: CText,
    /// The field `extraInfo`, which has this type for the option `exit`.
    exit_hook: Option<extern "C" fn(i32)>,
}

impl InitArgs {
    fn read(&self) -> Option<Request> {
        let mut request = Request { ignores_unrecognized: self.ignores_unrecognized != 0, ..Request::default() };
        // SAFETY: the C code passes that many options.
        for option in unsafe { self.options.read(self.count.try_into().ok()?) } {
            match option.text.get()?.0 {
                b"exit" => request.exit_hook = option.exit_hook,
                text => request.options.push(OsStr::from_bytes(text).to_owned()),
            }
        }
        Some(request)
    }
}

#[unsafe(no_mangle)]
extern "C" fn JNI_CreateJavaVM(vm: Out<Vm>, env: Out<Option<Env>>, args: Option<&InitArgs>) -> i32 {
    if is_destroyed() {
        return JNI_ERR;
    }
    let is_first = || !vm::has_started() && foreign_vm().is_none();
    let Some(&create) = CREATE.get().filter(|_| is_first() && !IS_CREATING.swap(true, SeqCst)) else {
        return JNI_EEXIST;
    };
    let created = (|| {
        let args = args.ok_or(JNI_EINVAL)?;
        if !is_supported(args.version) {
            return Err(JNI_EVERSION);
        }
        create(args.read().ok_or(JNI_EINVAL)?).map_err(|refusal| match refusal {
            Refusal::Options => JNI_EINVAL,
            Refusal::Boot => JNI_ERR,
        })
    })();
    let status = created.map(|destroy| *DESTROY.lock() = Some(destroy)).err().unwrap_or(JNI_OK);
    IS_CREATING.store(false, SeqCst);
    if status == JNI_OK {
        vm.set(&VM);
        env.set(Env::current());
    }
    status
}

/// The VM of a `libjvm.so` that the process had before this one. A native library under the command `ijen` loads such
/// a second one if it looks for the file in `java.home`.
fn foreign_vm() -> Option<Vm> {
    let function = NativeLibrary::vm().ok()?.find(c"JNI_GetCreatedJavaVMs")?.get();
    let (mut vm, mut count) = (None, 0);
    if !ijen_os::library::is_in_own_file(function) {
        // SAFETY: the specification gives the function this signature. Only C code uses the VM that it returns.
        unsafe {
            transmute::<usize, extern "C" fn(&mut Option<Vm>, i32, &mut i32) -> i32>(function)(&mut vm, 1, &mut count)
        };
    }
    vm.filter(|_| count > 0)
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn JNI_GetCreatedJavaVMs(vms: Out<Vm>, room: i32, count: Out<i32>) -> i32 {
    let found = match vm::has_started() {
        true => (!IS_CREATING.load(SeqCst) && !is_destroyed()).then_some(&VM),
        false => foreign_vm(),
    };
    if let Some(vm) = found.filter(|_| room > 0) {
        vms.set(vm);
    }
    count.set(found.is_some().into());
    JNI_OK
}

fn is_supported(version: i32) -> bool {
    version != JNI_VERSION_1_1 && vm::is_supported(version)
}

/// The start of a `JDK1_1InitArgs`. Only the version is there if that is another.
#[repr(C)]
struct FirstInitArgs {
    version: i32,
    properties: usize,
    checks_source: i32,
    native_stack_size: i32,
    java_stack_size: i32,
}

/// Version 1.1 is refused, but launchers ask with it for the size of the stack that they should give the main thread.
#[unsafe(no_mangle)]
unsafe extern "C" fn JNI_GetDefaultJavaVMInitArgs(args: *mut FirstInitArgs) -> i32 {
    // SAFETY: C code passes the structure of the version that it starts with.
    unsafe {
        let version = (*args).version;
        if version == JNI_VERSION_1_1 {
            (*args).version = JNI_VERSION_1_2;
            (*args).java_stack_size = Config::default().stack_size as i32;
        }
        if is_supported(version) { JNI_OK } else { JNI_ERR }
    }
}

/// C code may end only a VM that C code has created, and not from within a native method.
pub(crate) extern "C" fn destroy(vm: Vm) -> i32 {
    if DESTROY.lock().is_none() || vm::detach(vm) != JNI_OK {
        return JNI_ERR;
    }
    let destroy = DESTROY.lock().take();
    if destroy.is_some_and(|destroy| destroy()) { JNI_OK } else { JNI_ERR }
}
