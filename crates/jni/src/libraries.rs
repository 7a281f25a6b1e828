//! Shared libraries.

use std::ffi::{CStr, CString};
use std::num::NonZeroUsize;
use std::os::unix::ffi::OsStringExt;

use ijen_binding::jdk;

/// The name under which the JDK's libraries look for the VM, and which the executable therefore has.
const VM_NAME: &CStr = c"libjvm.so";

/// A handle of the dynamic linker, which C code holds too.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct NativeLibrary(ijen_os::library::Library);

impl NativeLibrary {
    /// Opens a library and runs its initializers. Any path to a `libjvm.so` gives this VM.
    pub(crate) fn open(path: &CStr) -> Result<Self, String> {
        let is_vm = path.to_bytes().rsplit(|&byte| byte == b'/').next() == Some(VM_NAME.to_bytes());
        if is_vm {
            return Self::vm();
        }
        // SAFETY: a library's code is trusted, as all native code is.
        unsafe { ijen_os::library::Library::open(path) }.map(Self)
    }

    /// Opens a library in the JDK's `lib` folder. Only those are trusted, so the name cannot be a path.
    ///
    /// ```
    /// assert!(ijen_jni::NativeLibrary::of_jdk("../libother.so").is_err());
    /// ```
    pub fn of_jdk(name: &str) -> Result<Self, String> {
        if name.contains('/') {
            return Err(format!("{name} is not the name of a library of the JDK"));
        }
        let path = jdk().home.join("lib").join(name);
        let text = CString::new(path.clone().into_os_string().into_vec()).map_err(|error| error.to_string());
        text.and_then(|text| Self::open(&text)).map_err(|cause| format!("cannot open {}: {cause}", path.display()))
    }

    /// Opens a library that the user has named as an agent.
    ///
    /// # Safety
    /// Its initializers are sound.
    pub unsafe fn of_agent(path: &CStr) -> Result<Self, String> {
        Self::open(path)
    }

    /// The object that is loaded under the name `libjvm.so` in this process.
    pub(crate) fn vm() -> Result<Self, String> {
        ijen_os::library::Library::loaded(VM_NAME).map(Self)
    }

    /// The address of a symbol.
    pub fn find(self, name: &CStr) -> Option<NonZeroUsize> {
        self.0.find(name)
    }

    /// Lets the library be unloaded.
    ///
    /// # Safety
    /// Neither the handle nor anything found through it is used again.
    pub unsafe fn close(self) {
        // SAFETY: the caller's promise.
        unsafe { self.0.close() };
    }
}
