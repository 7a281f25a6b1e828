//! Starting the OS thread of an attachment.
//!
//! `std::thread` maps a signal stack from within the new thread, and aborts the process if there is no room for it.
//! Here all that can fail does so in the thread that asks.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::{io, ptr};

use super::{Attachment, Thread};

type Body = Box<dyn FnOnce() + Send>;

impl Attachment {
    /// Runs `work` in the VM, on a new OS thread that nobody joins. A panic there aborts the process.
    pub fn spawn(self, name: &str, work: impl FnOnce(&mut Thread) + Send + 'static) -> io::Result<()> {
        let stack_size = self.0.0.native_stack_size;
        self.spawn_with_stack(name, stack_size, work)
    }

    /// Like [`Attachment::spawn`], with a native stack whose size does not follow from that of the Java stack.
    pub fn spawn_with_stack(
        mut self,
        name: &str,
        stack_size: usize,
        work: impl FnOnce(&mut Thread) + Send + 'static,
    ) -> io::Result<()> {
        if !crate::addresses::can_spare(stack_size) {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        let name = name.to_owned();
        note_start();
        let body = move || {
            let (ss_sp, ss_size) = self.0.0.stack.signal_stack();
            name_os_thread(&name);
            // SAFETY: the signal stack is given up below, before the attachment frees it.
            unsafe { libc::sigaltstack(&libc::stack_t { ss_sp, ss_flags: 0, ss_size }, ptr::null_mut()) };
            self.run(stack_size, work);
            // SAFETY: no handler is running on it.
            unsafe {
                libc::sigaltstack(&libc::stack_t { ss_sp, ss_flags: libc::SS_DISABLE, ss_size }, ptr::null_mut())
            };
        };
        start_detached(stack_size, Box::new(body))
    }
}

/// From 6.17 on, Linux sizes a process's table of waiting threads by its processors, so with thousands of threads each
/// waking searches a long chain. This asks for a larger table, once many threads have been started.
fn note_start() {
    const MANY: usize = 512;
    // `PR_FUTEX_HASH` and `PR_FUTEX_HASH_SET_SLOTS`.
    const REQUEST: (libc::c_int, libc::c_ulong) = (78, 1);
    const SLOTS: libc::c_ulong = 8192;
    static STARTED: AtomicUsize = AtomicUsize::new(0);
    if STARTED.fetch_add(1, Relaxed) == MANY {
        // SAFETY: it takes only numbers, and an older system refuses it.
        let enlarge = || _ = unsafe { libc::prctl(REQUEST.0, REQUEST.1, SLOTS, 0 as libc::c_ulong) };
        // The call waits for tens of milliseconds.
        _ = start_detached(256 << 10, Box::new(enlarge));
    }
}

/// Gives the current thread the name that tools such as `top` show.
pub fn name_os_thread(name: &str) {
    // SAFETY: the name ends with NUL, and the system cuts it to the length that it allows.
    unsafe { libc::prctl(libc::PR_SET_NAME, format!("{name}\0").as_ptr()) };
}

fn start_detached(stack_size: usize, body: Body) -> io::Result<()> {
    extern "C" fn start(body: *mut c_void) -> *mut c_void {
        // SAFETY: `start_detached` has given up the box.
        let body = unsafe { Box::from_raw(body.cast::<Body>()) };
        body();
        ptr::null_mut()
    }

    let (body, mut attributes, mut thread) = (Box::into_raw(Box::new(body)), MaybeUninit::uninit(), 0);
    // SAFETY: the attributes are initialized first, and the box goes either to the new thread or back.
    unsafe {
        libc::pthread_attr_init(attributes.as_mut_ptr());
        libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), stack_size);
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
