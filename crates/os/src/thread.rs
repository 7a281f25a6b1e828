//! Operating system threads and their stacks.

use std::ffi::c_void;
use std::mem::{self, MaybeUninit};
use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::{io, ptr};

use crate::library::{Library, SharedObject};

type Body = Box<dyn FnOnce() + Send>;

/// Starts a thread that nobody joins, in the default floating-point modes. A panic there aborts the process.
///
/// `std::thread` maps a signal stack from within the new thread, and aborts the process if there is no room for it.
/// Here all that can fail does so in the thread that asks.
pub fn spawn(stack_size: usize, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    grow_futex_table_if_needed();
    start_detached(stack_size, Box::new(body))
}

/// From 6.17 on, Linux sizes a process's futex hash table by its processors, so with thousands of threads each
/// waking searches a long chain. This asks for a larger table, once many threads have been started.
fn grow_futex_table_if_needed() {
    const MANY: usize = 512;
    const PR_FUTEX_HASH: libc::c_int = 78;
    const PR_FUTEX_HASH_SET_SLOTS: libc::c_ulong = 1;
    const SLOTS: libc::c_ulong = 8192;
    static STARTED: AtomicUsize = AtomicUsize::new(0);
    if STARTED.fetch_add(1, Relaxed) == MANY {
        // SAFETY: it takes only numbers, and an older system refuses it.
        let enlarge = || _ = unsafe { libc::prctl(PR_FUTEX_HASH, PR_FUTEX_HASH_SET_SLOTS, SLOTS, 0 as libc::c_ulong) };
        // The call waits for tens of milliseconds.
        _ = start_detached(256 << 10, Box::new(enlarge));
    }
}

/// The bytes to add to the size of a new thread's stack. glibc takes the thread-local data of the program from it, and a
/// program that has loaded this code as a library may have any amount of that.
pub fn stack_overhead() -> usize {
    static OVERHEAD: LazyLock<Option<usize>> = LazyLock::new(|| {
        let function = Library::loaded(c"libc.so.6").ok()?.find(c"__pthread_get_minstack")?;
        let mut attributes = MaybeUninit::uninit();
        // SAFETY: the function has this signature, and the attributes are initialized first.
        unsafe {
            let least = mem::transmute::<usize, extern "C" fn(*const libc::pthread_attr_t) -> usize>(function.get());
            libc::pthread_attr_init(attributes.as_mut_ptr());
            let size = least(attributes.as_ptr());
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
            Some(size)
        }
    });
    SharedObject::own().and_then(|_| *OVERHEAD).unwrap_or(0)
}

fn start_detached(stack_size: usize, body: Body) -> io::Result<()> {
    extern "C" fn start(body: *mut c_void) -> *mut c_void {
        crate::float::reset();
        // SAFETY: `start_detached` has passed on its ownership of the box.
        let body = unsafe { Box::from_raw(body.cast::<Body>()) };
        body();
        ptr::null_mut()
    }

    let body = Box::into_raw(Box::new(body));
    let mut attributes = MaybeUninit::uninit();
    let mut thread = 0;
    // SAFETY: the attributes are initialized first, and the box goes either to the new thread or back.
    unsafe {
        libc::pthread_attr_init(attributes.as_mut_ptr());
        libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), stack_size.saturating_add(stack_overhead()));
        libc::pthread_attr_setdetachstate(attributes.as_mut_ptr(), libc::PTHREAD_CREATE_DETACHED);
        let error = libc::pthread_create(&mut thread, attributes.as_ptr(), start, body.cast());
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        if error != 0 {
            drop(Box::from_raw(body));
            return Err(io::Error::from_raw_os_error(error));
        }
    }
    Ok(())
}

/// The system's number for the current thread.
pub fn current_id() -> i32 {
    // SAFETY: it has no preconditions.
    unsafe { libc::gettid() }
}

/// The address of the current thread's `errno`.
#[inline]
pub fn errno_address() -> *mut i32 {
    // SAFETY: it has no preconditions.
    unsafe { libc::__errno_location() }
}

/// Gives the current thread the name that tools such as `top` show.
pub fn set_name(name: &str) {
    // SAFETY: the name ends with NUL, and the system cuts it to the length that it allows.
    unsafe { libc::prctl(libc::PR_SET_NAME, format!("{name}\0").as_ptr()) };
}

/// The number of bytes between here and the end of the current thread's stack.
pub fn stack_left() -> Option<usize> {
    let mut attributes = MaybeUninit::uninit();
    let mut lowest = ptr::null_mut();
    let mut size = 0;
    // SAFETY: the attributes are read only once they have been filled.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return None;
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut lowest, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    (&raw const size).addr().checked_sub(lowest.addr())
}

/// Runs `work` with `size` bytes at `start` as the current thread's stack for signal handlers.
///
/// # Safety
/// The memory is writable, nothing else uses it meanwhile, and `work` does not unwind.
pub unsafe fn with_signal_stack(start: *mut c_void, size: usize, work: impl FnOnce()) {
    let set = |ss_flags| {
        // SAFETY: the caller's promise. No handler is running on the stack here.
        unsafe { libc::sigaltstack(&libc::stack_t { ss_sp: start, ss_flags, ss_size: size }, ptr::null_mut()) }
    };
    set(0);
    work();
    set(libc::SS_DISABLE);
}
