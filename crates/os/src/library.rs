//! Shared libraries.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::mem::MaybeUninit;
use std::num::NonZeroUsize;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::Command;
use std::ptr::{self, NonNull};
use std::slice;
use std::sync::OnceLock;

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

/// A loaded shared library, as the dynamic linker describes it.
pub struct SharedObject {
    /// The path that it was loaded by, made absolute.
    pub path: PathBuf,
    /// Its GNU build id, which unlike a file's name and times cannot come to mean other code.
    pub build_id: Option<Vec<u8>>,
}

static OWN: OnceLock<Option<SharedObject>> = OnceLock::new();

impl SharedObject {
    /// Records that this code is in a shared library whose entry point runs it as a program. Call it as that is loaded.
    pub fn declare_own() {
        let address = Self::declare_own as *const ();
        let path = || std::path::absolute(file_of(address.cast())?).ok();
        OWN.get_or_init(|| Some(Self { path: path()?, build_id: build_id_at(address.addr()) }));
    }

    /// The library that [`SharedObject::declare_own`] has recorded.
    pub fn own() -> Option<&'static Self> {
        OWN.get()?.as_ref()
    }

    /// A command that has the dynamic linker run the library.
    pub fn command(&self) -> Option<Command> {
        // SAFETY: the name is a C string. The dynamic linker itself defines the symbol.
        let mut command =
            Command::new(file_of(unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"__tls_get_addr".as_ptr()) })?);
        command.arg(&self.path);
        Some(command)
    }
}

/// Whether an address is in the same program or library as this code.
pub fn is_in_own_file(address: usize) -> bool {
    file_of(ptr::without_provenance(address)) == file_of((file_of as *const ()).cast())
}

fn file_of(address: *const c_void) -> Option<PathBuf> {
    let mut info = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: a call that succeeds fills the structure, whose name is a C string.
    unsafe {
        let name =
            (libc::dladdr(address, info.as_mut_ptr()) != 0).then(|| CStr::from_ptr(info.assume_init().dli_fname));
        Some(OsStr::from_bytes(name?.to_bytes()).into())
    }
}

/// The build id of the object that has an address.
fn build_id_at(address: usize) -> Option<Vec<u8>> {
    type Search = (usize, Option<Vec<u8>>);
    unsafe extern "C" fn visit(object: *mut libc::dl_phdr_info, _: usize, search: *mut c_void) -> c_int {
        // SAFETY: the dynamic linker describes an object whose segments are mapped, and passes the search on.
        unsafe {
            let (address, found) = &mut *search.cast::<Search>();
            let headers = slice::from_raw_parts((*object).dlpi_phdr, (*object).dlpi_phnum.into());
            let segments = |kind| {
                let of_kind = headers.iter().filter(move |it| it.p_type == kind);
                of_kind.map(|it| ((*object).dlpi_addr.wrapping_add(it.p_vaddr) as usize, it.p_memsz as usize))
            };
            let has_address = segments(libc::PT_LOAD).any(|(start, size)| address.wrapping_sub(start) < size);
            if has_address {
                let bytes = |(start, size)| slice::from_raw_parts(ptr::with_exposed_provenance(start), size);
                *found = segments(libc::PT_NOTE).map(bytes).find_map(build_id_among).map(<[u8]>::to_vec);
            }
            has_address.into()
        }
    }
    let mut search: Search = (address, None);
    // SAFETY: `visit` takes this type of search.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
    search.1
}

/// Each ELF note has the sizes of its name and its content, its type, and then those two, padded to four bytes.
fn build_id_among(mut notes: &[u8]) -> Option<&[u8]> {
    const GNU_BUILD_ID: usize = 3;
    loop {
        let ([name_size, size, kind, ..], _) = notes.as_chunks() else { return None };
        let [name_size, size, kind] = [name_size, size, kind].map(|bytes| u32::from_ne_bytes(*bytes) as usize);
        let (name, rest) = notes[12..].split_at_checked(name_size.next_multiple_of(4))?;
        if kind == GNU_BUILD_ID && name == b"GNU\0" {
            return rest.get(..size);
        }
        notes = rest.get(size.next_multiple_of(4)..)?;
    }
}
