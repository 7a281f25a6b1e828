//! Shared libraries.

use std::ffi::{CStr, CString, c_int, c_void};
use std::num::NonZeroUsize;
use std::os::unix::ffi::OsStringExt;
use std::ptr::NonNull;

use crate::state::jdk;

/// The name under which the JDK's libraries look for the VM, and which the executable therefore has.
const VM_NAME: &CStr = c"libjvm.so";

/// A handle of the dynamic linker, which C code holds too.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Library(NonNull<c_void>);

// SAFETY: the dynamic linker's functions may be called from any thread.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

impl Library {
    /// Opens a library and runs its initializers. Any path to a `libjvm.so` gives this VM.
    pub fn open(path: &CStr) -> Result<Self, String> {
        let is_vm = path.to_bytes().rsplit(|&byte| byte == b'/').next() == Some(VM_NAME.to_bytes());
        if is_vm { Self::vm() } else { Self::open_with(path, libc::RTLD_LAZY) }
    }

    /// Opens a library in the JDK's `lib` folder.
    pub fn of_jdk(name: &str) -> Result<Self, String> {
        let path = jdk().home.join("lib").join(name);
        let text = CString::new(path.clone().into_os_string().into_vec()).map_err(|error| error.to_string());
        text.and_then(|text| Self::open(&text)).map_err(|cause| format!("cannot open {}: {cause}", path.display()))
    }

    /// Whatever already answers to the VM's name in this process.
    pub fn vm() -> Result<Self, String> {
        Self::open_with(VM_NAME, libc::RTLD_LAZY | libc::RTLD_NOLOAD)
    }

    fn open_with(path: &CStr, flags: c_int) -> Result<Self, String> {
        // SAFETY: the path is a C string. A library's code is trusted, as all native code is.
        NonNull::new(unsafe { libc::dlopen(path.as_ptr(), flags) }).map(Self).ok_or_else(|| {
            // SAFETY: the message is null or a C string, which lasts until this thread next calls the linker.
            let message = unsafe { libc::dlerror().as_ref().map(|first| CStr::from_ptr(first)) };
            message.unwrap_or(c"not loaded").to_string_lossy().into_owned()
        })
    }

    /// The address of a symbol.
    pub fn find(self, name: &CStr) -> Option<NonZeroUsize> {
        // SAFETY: the handle is open, and the name is a C string.
        NonZeroUsize::new(unsafe { libc::dlsym(self.0.as_ptr(), name.as_ptr()) }.expose_provenance())
    }

    /// # Safety
    /// Neither the handle nor anything found through it is used again.
    pub unsafe fn close(self) {
        // SAFETY: the caller's promise.
        unsafe { libc::dlclose(self.0.as_ptr()) };
    }
}
