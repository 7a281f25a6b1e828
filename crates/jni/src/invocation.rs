//! The invocation interface, through which C code creates and destroys the VM.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, OnceLock};

use ijen_runtime::{Runtime, StartError, Thread};
use jni_sys::{JNI_EEXIST, JNI_EINVAL, JNI_ERR, JNI_EVERSION, JNI_OK, JNI_VERSION_1_1};
use parking_lot::Mutex;

use crate::env::Env;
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
    let Some(&create) = CREATE.get().filter(|_| !vm::has_started() && !IS_CREATING.swap(true, SeqCst)) else {
        return JNI_EEXIST;
    };
    let created = (|| {
        let args = args.ok_or(JNI_EINVAL)?;
        if JNI_GetDefaultJavaVMInitArgs(&args.version) != JNI_OK {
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

#[unsafe(no_mangle)]
pub(crate) extern "C" fn JNI_GetCreatedJavaVMs(vms: Out<Vm>, room: i32, count: Out<i32>) -> i32 {
    let exists = vm::has_started() && !IS_CREATING.load(SeqCst) && !is_destroyed();
    if exists && room > 0 {
        vms.set(&VM);
    }
    count.set(exists.into());
    JNI_OK
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetDefaultJavaVMInitArgs(version: &i32) -> i32 {
    if *version != JNI_VERSION_1_1 && vm::is_supported(*version) { JNI_OK } else { JNI_ERR }
}

/// C code may end only a VM that C code has created, and not from within a native method.
pub(crate) extern "C" fn destroy(vm: Vm) -> i32 {
    if DESTROY.lock().is_none() || vm::detach(vm) != JNI_OK {
        return JNI_ERR;
    }
    let destroy = DESTROY.lock().take();
    if destroy.is_some_and(|destroy| destroy()) { JNI_OK } else { JNI_ERR }
}
