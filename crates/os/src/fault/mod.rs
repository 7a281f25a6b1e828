//! Faults: reporting the fatal ones, and surviving an access to a page that a mapped file does not have.
//!
//! Such an access is stepped over: a write does not happen, and a read gives zero or any other value. The mapping stays
//! as it is, so every access of every thread faults for itself.

#[cfg(any(target_arch = "aarch64", test))]
mod aarch64;
#[cfg(target_arch = "x86_64")]
mod x86_64;

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, compiler_fence};
use std::{mem, ptr};

#[cfg(target_arch = "aarch64")]
use self::aarch64::step_over;
#[cfg(target_arch = "x86_64")]
use self::x86_64::step_over;
use crate::library::SharedObject;
use crate::signal::{Disposition, Signal};

/// A signal stack below this size is the standard library's, in which symbols cannot be looked up.
const REPORT_STACK: usize = 128 << 10;
/// The length of the longest instruction, in bytes.
const MAX_INSTRUCTION: usize = 15;

type Handler = extern "C" fn(c_int, &libc::siginfo_t, &mut libc::ucontext_t);
/// Reports a fatal signal. It gets the address of the faulting access, unless a process sent the signal.
pub type Reporter = fn(Signal, Option<usize>) -> !;

static REPORTER: OnceLock<Reporter> = OnceLock::new();
static RECOVERY: OnceLock<Recovery> = OnceLock::new();

struct Recovery {
    accepts: fn(usize) -> bool,
    /// The action for SIGBUS that was installed before.
    previous: libc::sigaction,
}

thread_local! {
    static SKIPPED: AtomicU32 = const { AtomicU32::new(0) };
}

/// Installs `reporter` as the handler of each of [`Signal::FAULTS`]. Only the first call counts. A program that has
/// loaded this code as a library keeps the handlers that it has, since it may cause faults on purpose.
///
/// # Safety
/// `reporter` is sound wherever it interrupts a thread.
pub unsafe fn report_with(reporter: Reporter) {
    if REPORTER.set(reporter).is_ok() {
        let is_hosts = |signal: &Signal| {
            SharedObject::own().is_some() && matches!(signal.disposition(), Some(Disposition::Handler(_)))
        };
        for signal in Signal::FAULTS.into_iter().filter(|signal| !is_hosts(signal)) {
            install(signal, on_fatal_signal, libc::SA_ONSTACK);
        }
    }
}

/// Steps over an access to a missing page of a file, if `accepts` says so for its address. Only the first call counts.
///
/// # Safety
/// `accepts` is sound in a signal handler, and accepts only accesses whose code can cope with any value that it reads.
pub unsafe fn survive_missing_pages(accepts: fn(usize) -> bool) {
    // A host may have threads whose own stacks are too small for a handler, as Go does.
    let flags = if SharedObject::own().is_some() { libc::SA_ONSTACK } else { 0 };
    RECOVERY.get_or_init(|| Recovery { accepts, previous: install(Signal::SIGBUS, on_bus_error, flags) });
}

/// Whether the signal has a handler that this module has installed.
pub fn is_handled(signal: Signal) -> bool {
    let own: [Handler; 2] = [on_fatal_signal, on_bus_error];
    signal.disposition().is_some_and(|found| own.iter().any(|&it| it as usize == found.to_raw()))
}

/// A number that changes whenever the current thread has stepped over an access.
#[inline]
pub fn skipped_accesses() -> u32 {
    // The accesses before and after must stay on their sides.
    compiler_fence(SeqCst);
    let count = SKIPPED.with(|count| count.load(Relaxed));
    compiler_fence(SeqCst);
    count
}

fn install(signal: Signal, handler: Handler, flags: c_int) -> libc::sigaction {
    // SAFETY: zero is a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let mut old: libc::sigaction = mem::zeroed();
        let new = libc::sigaction { sa_sigaction: handler as usize, sa_flags: flags | libc::SA_SIGINFO, ..old };
        libc::sigaction(signal.0, &new, &mut old);
        old
    }
}

/// The address of the access; `None` for a signal that was sent.
fn address(info: &libc::siginfo_t) -> Option<usize> {
    // SAFETY: the kernel gives an address with each of these signals that it raises itself.
    (info.si_code > 0).then(|| unsafe { info.si_addr() }).map(<*mut c_void>::addr)
}

/// Makes the signal arrive again when its handler returns. A fault repeats by itself.
fn redeliver(signal: c_int, info: &libc::siginfo_t) {
    if address(info).is_none() {
        Signal(signal).raise();
    }
}

extern "C" fn on_bus_error(signal: c_int, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    let recovery = RECOVERY.wait();
    if info.si_code == libc::BUS_ADRERR
        && let Some(address) = address(info)
        && (recovery.accepts)(address)
        // SAFETY: the context is that of the thread at this fault.
        && unsafe { step_over(&mut context.uc_mcontext, address) }
    {
        SKIPPED.with(|count| count.fetch_add(1, Relaxed));
        return;
    }
    let previous = recovery.previous.sa_sigaction;
    if ![libc::SIG_DFL, libc::SIG_IGN, on_fatal_signal as Handler as usize].contains(&previous) {
        // SAFETY: it was installed for this signal. A handler without `SA_SIGINFO` ignores the further arguments.
        return unsafe { mem::transmute::<usize, Handler>(previous)(signal, info, context) };
    }
    // SAFETY: the system gave this action.
    unsafe { libc::sigaction(signal, &recovery.previous, ptr::null_mut()) };
    redeliver(signal, info);
}

extern "C" fn on_fatal_signal(signal: c_int, info: &libc::siginfo_t, _: &mut libc::ucontext_t) {
    let mut stack = libc::stack_t { ss_sp: ptr::null_mut(), ss_flags: 0, ss_size: 0 };
    // SAFETY: it only fills in the local.
    unsafe { libc::sigaltstack(ptr::null(), &mut stack) };
    if stack.ss_flags & libc::SS_ONSTACK != 0 && stack.ss_size < REPORT_STACK {
        install(Signal(signal), on_fatal_signal, 0);
        return redeliver(signal, info);
    }
    REPORTER.wait()(Signal(signal), address(info))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU64;

    use super::*;

    #[test]
    fn each_access_to_a_missing_page_is_stepped_over() {
        const SIZE: usize = 64 << 10;
        let file = tempfile::tempfile().unwrap();
        file.set_len(SIZE as u64).unwrap();
        let map = memmap2::MmapRaw::map_raw(&file).unwrap();
        file.set_len(0).unwrap();
        let faults = |access: &dyn Fn(*mut u8)| {
            let before = skipped_accesses();
            access(std::hint::black_box(map.as_mut_ptr()));
            skipped_accesses() != before
        };
        // SAFETY: the accesses are within the mapping, and use no value as an address.
        unsafe {
            survive_missing_pages(|_| true);
            assert!(faults(&|page| page.write_volatile(7)));
            assert!(faults(&|page| assert_eq!(page.read_volatile(), 0)));
            assert!(faults(&|page| _ = AtomicU64::from_ptr(page.cast()).fetch_add(1, SeqCst)));
            assert!(faults(&|page| _ = std::hint::black_box(AtomicU64::from_ptr(page.cast()).fetch_or(6, SeqCst))));
            assert!(faults(&|page| page.write_bytes(1, SIZE)));
            assert!(faults(&|page| page.copy_from(vec![1; SIZE].as_ptr(), SIZE)));
            file.set_len(SIZE as u64).unwrap();
            assert!(!faults(&|page| assert_eq!(page.read_volatile(), 0)));
        }
    }
}
