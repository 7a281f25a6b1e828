//! Shared libraries.

use std::ffi::{CStr, c_int, c_void};
use std::num::NonZeroUsize;
use std::ptr::NonNull;

use crate::float;

/// A handle of the dynamic linker, which C code may hold too.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Library(NonNull<c_void>);

// SAFETY: the dynamic linker's functions may be called from any thread.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

impl Library {
    /// Opens a library and runs its initializers, which cannot change the floating-point modes for good. The error is
    /// the dynamic linker's message.
    ///
    /// # Safety
    /// The library's initializers and finalizers are sound.
    pub unsafe fn open(path: &CStr) -> Result<Self, String> {
        // SAFETY: the caller's promise.
        let library = unsafe { Self::open_with(path, libc::RTLD_LAZY) };
        float::reset();
        library
    }

    /// The library with this name or soname, if the process has already loaded it.
    pub fn loaded(name: &CStr) -> Result<Self, String> {
        // SAFETY: nothing is loaded, so no initializer runs.
        unsafe { Self::open_with(name, libc::RTLD_LAZY | libc::RTLD_NOLOAD) }
    }

    unsafe fn open_with(path: &CStr, flags: c_int) -> Result<Self, String> {
        // SAFETY: the path is a C string, and the caller vouches for the library.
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

    /// Closes the library, which may run its finalizers.
    ///
    /// # Safety
    /// Neither the handle nor anything found through it is used again.
    pub unsafe fn close(self) {
        // SAFETY: the caller's promise.
        unsafe { libc::dlclose(self.0.as_ptr()) };
        float::reset();
    }
}
