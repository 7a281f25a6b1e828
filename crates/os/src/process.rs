//! The process's executable, user, locale and exit.

use std::cell::Cell;
use std::ffi::{CStr, OsStr, OsString, c_int, c_void};
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;
use std::{fs, ptr};

use crate::clock::Clock;

/// A path to the running executable, which holds even if that file has been renamed or deleted.
pub fn executable() -> &'static Path {
    Path::new("/proc/self/exe")
}

/// Whether the code at `address` belongs to [`executable`]. It does not if it is in a shared library, or if the dynamic
/// linker was run as the command. Emulators give no range for the executable's code, and there the answer is yes.
pub fn is_in_executable(address: usize) -> bool {
    let stat = fs::read("/proc/self/stat").unwrap_or_default();
    // The fields after the name start at the third; `startcode` and `endcode` are the 26th and 27th.
    let fields = String::from_utf8_lossy(stat.rsplit(|&byte| byte == b')').next().unwrap_or_default());
    let mut bounds = fields.split_whitespace().skip(23).map_while(|field| field.parse().ok());
    let code = bounds.next().unwrap_or(0)..bounds.next().unwrap_or(0);
    code.is_empty() || code.contains(&address)
}

/// The effective user.
pub fn user() -> u32 {
    // SAFETY: it has no preconditions.
    unsafe { libc::geteuid() }
}

/// The effective user and group.
pub fn user_and_group() -> (u32, u32) {
    // SAFETY: it has no preconditions.
    (user(), unsafe { libc::getegid() })
}

/// The name of the effective user, if it has one.
pub fn user_name() -> Option<OsString> {
    let mut entry = MaybeUninit::<libc::passwd>::uninit();
    let mut strings = vec![0; 16 << 10];
    let mut found = ptr::null_mut();
    // SAFETY: the buffer has that length. An entry that has been found has a name, which lies in the buffer.
    unsafe {
        libc::getpwuid_r(user(), entry.as_mut_ptr(), strings.as_mut_ptr(), strings.len(), &raw mut found);
        Some(OsStr::from_bytes(CStr::from_ptr(found.as_ref()?.pw_name).to_bytes()).to_owned())
    }
}

/// The user at the other end of a socket.
pub fn peer_user(stream: &UnixStream) -> Option<u32> {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let mut size = size_of_val(&peer) as libc::socklen_t;
    // SAFETY: the descriptor is open, and `size` is that of `peer`.
    let status = unsafe {
        libc::getsockopt(stream.as_raw_fd(), libc::SOL_SOCKET, libc::SO_PEERCRED, (&raw mut peer).cast(), &raw mut size)
    };
    (status == 0).then_some(peer.uid)
}

/// Makes the C library read the files of the user's locale, which it then keeps, without switching to it.
pub fn load_locale() {
    // SAFETY: the name is a C string. Freeing the result would unload the files.
    unsafe { libc::newlocale(libc::LC_ALL_MASK, c"".as_ptr(), ptr::null_mut()) };
}

/// Ends the process at once, without its exit handlers.
pub fn end_now(status: i32) -> ! {
    // SAFETY: it has no preconditions.
    unsafe { libc::_exit(status) }
}

static EXIT_STATUS: OnceLock<i32> = OnceLock::new();

thread_local! {
    static IS_IN_EXIT: Cell<bool> = const { Cell::new(false) };
}

/// Whether the current thread is running exit handlers that an [`ExitWatch`] covers.
pub fn is_in_exit() -> bool {
    IS_IN_EXIT.get()
}

/// Detects a call of `exit` that hangs in an exit handler or a destructor.
pub struct ExitWatch(());

impl ExitWatch {
    /// Starts to watch. It covers the exit handlers that have been registered so far.
    pub fn start() -> Self {
        unsafe extern "C" {
            fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
        }
        extern "C" fn record(status: c_int, _: *mut c_void) {
            IS_IN_EXIT.set(true);
            _ = EXIT_STATUS.set(status);
        }
        // SAFETY: the handler is sound at any time. Handlers run in reverse order, so it comes before the others.
        unsafe { on_exit(record, ptr::null_mut()) };
        Self(())
    }

    /// Waits until `exit` has been called, and the process has then been idle for `idle_time`. Returns the exit status.
    pub fn await_stall(self, idle_time: Duration) -> i32 {
        let status = *EXIT_STATUS.wait();
        let processor_time = || Duration::from_nanos(Clock::PROCESS.read().unwrap_or(0) as u64);
        loop {
            let before = processor_time();
            std::thread::sleep(idle_time);
            // A handler that polls still uses a little processor time.
            if processor_time() - before < idle_time / 20 {
                return status;
            }
        }
    }
}
