//! Signals. A handler only counts the signal; a thread of the VM then passes it to the library.

use std::cell::UnsafeCell;
use std::io::{self, Write};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::{mem, ptr};

use ijen_runtime::{Handle, Thread, ThreadRoot, Thrown, Value};
use libc::{c_int, sighandler_t};

use super::thread_dump::thread_dump;
use super::{adopt_thread, lifecycle, state};
use crate::binding::{Bindings, natives};
use crate::known::KnownMethod;

pub(super) const SIGNAL: Bindings = Bindings {
    class: "jdk/internal/misc/Signal",
    natives: natives!["findSignal0" => find_signal, "handle0" => handle, "raise0" => raise],
    intrinsics: &[],
};

macro_rules! named {
    ($($name:ident)*) => { [$((stringify!($name), libc::$name)),*] };
}

const SIGNALS: [(&str, c_int); 33] = named![
    SIGABRT SIGALRM SIGBUS SIGCHLD SIGCONT SIGFPE SIGHUP SIGILL SIGINT SIGIO SIGIOT SIGKILL SIGPIPE SIGPOLL SIGPROF
    SIGPWR SIGQUIT SIGSEGV SIGSTKFLT SIGSTOP SIGSYS SIGTERM SIGTRAP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGUSR1 SIGUSR2
    SIGVTALRM SIGWINCH SIGXCPU SIGXFSZ
];

/// How the library names a handler that is written in Java.
const JAVA_HANDLER: i64 = 2;
/// The answer for a signal that a program may not handle.
const REFUSED: i64 = -1;

/// The signals that have arrived and not been dispatched.
pub(super) struct Pending {
    counts: [AtomicU32; 32],
    /// Posting to it is one of the few things that a handler may do.
    semaphore: UnsafeCell<libc::sem_t>,
}

// SAFETY: a semaphore is made for many threads.
unsafe impl Sync for Pending {}

impl Default for Pending {
    fn default() -> Self {
        // SAFETY: `sem_t` is plain bytes; `start` initializes it once it has its final address.
        Self { counts: Default::default(), semaphore: unsafe { mem::zeroed() } }
    }
}

impl Pending {
    fn next(&self) -> c_int {
        let take = |count: &AtomicU32| count.fetch_update(SeqCst, SeqCst, |count| count.checked_sub(1)).is_ok();
        loop {
            if let Some(signal) = self.counts.iter().position(take) {
                return signal as c_int;
            }
            // SAFETY: `start` has initialized the semaphore.
            unsafe { libc::sem_wait(self.semaphore.get()) };
        }
    }
}

extern "C" fn record(signal: c_int) {
    let pending = &state().signals;
    if let Some(count) = pending.counts.get(signal as usize) {
        count.fetch_add(1, SeqCst);
        // SAFETY: `start` has initialized the semaphore before any handler is installed.
        unsafe { libc::sem_post(pending.semaphore.get()) };
    }
}

/// Unlike `SIG_IGN`, this is not inherited by child processes.
extern "C" fn disregard(_: c_int) {}

fn address(handler: extern "C" fn(c_int)) -> sighandler_t {
    handler as sighandler_t
}

/// Returns a signal's handler, after replacing it if there is a `new` one.
fn exchange(signal: c_int, new: Option<sighandler_t>) -> Option<sighandler_t> {
    // SAFETY: zero is a valid `sigaction`. A handler is one of this module's, or one that the system reported before.
    unsafe {
        let mut old: libc::sigaction = mem::zeroed();
        let new = new.map(|sa_sigaction| libc::sigaction { sa_sigaction, sa_flags: libc::SA_RESTART, ..old });
        let new = new.as_ref().map_or(ptr::null(), ptr::from_ref);
        (libc::sigaction(signal, new, &raw mut old) == 0).then_some(old.sa_sigaction)
    }
}

/// Makes a write to a closed pipe or a full file fail, instead of ending the process.
pub(super) fn survive_failed_writes() {
    for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
        exchange(signal, Some(address(disregard)));
    }
}

/// Installs the VM's own handlers, and starts the thread that dispatches signals. That has nothing to do yet, so it
/// runs `errand` first.
pub(super) fn start(t: &mut Thread, errand: impl FnOnce(&mut Thread) + Send + 'static) -> Result<(), Thrown> {
    // SAFETY: nothing uses the semaphore yet, and it never moves again.
    unsafe { libc::sem_init(state().signals.semaphore.get(), 0, 0) };
    super::crash::survive_missing_pages();
    if state().settings.handles_signals {
        exchange(libc::SIGQUIT, Some(address(record)));
    }
    let attachment = lifecycle::attach(t, None)?;
    lifecycle::spawn(t, attachment, "Signal Dispatcher", |t| {
        errand(t);
        loop {
            let signal = t.blocking(|| state().signals.next());
            _ = t.scope(|t| dispatch(t, signal).map_err(|thrown| lifecycle::report_uncaught(t, thrown)));
        }
    })
}

fn dispatch(t: &mut Thread, signal: c_int) -> Result<(), Thrown> {
    static DISPATCH: KnownMethod = KnownMethod::new(SIGNAL.class, "dispatch", "(I)V");
    if signal == libc::SIGQUIT {
        if !crate::agents::listen_if_asked(t)? {
            let dump = thread_dump(t);
            _ = t.blocking(|| io::stdout().write_all(dump.as_bytes()));
        }
        return Ok(());
    }
    // Most runs see no signal, so the `Thread` object waits for the first.
    if t.own(ThreadRoot::Carrier).is_none() {
        let group = state().threads.system_group(t);
        adopt_thread(t, Some("Signal Dispatcher"), group, true)?;
    }
    DISPATCH.call(t, &[Value::Int(signal)]).map(drop)
}

pub(super) fn name(signal: c_int) -> &'static str {
    SIGNALS.iter().find(|&&(_, number)| number == signal).map_or("a signal", |(name, _)| name)
}

fn find_signal(t: &mut Thread, name: Handle) -> Result<i32, Thrown> {
    let name = format!("SIG{}", t.text(t.obj(name)));
    Ok(SIGNALS.iter().find(|(known, _)| *known == name).map_or(-1, |&(_, number)| number))
}

/// Sets a signal's handler, and returns the one before.
fn handle(_: &mut Thread, signal: i32, handler: i64) -> Result<i64, Thrown> {
    match signal {
        libc::SIGFPE | libc::SIGILL | libc::SIGSEGV | libc::SIGQUIT => return Ok(REFUSED),
        libc::SIGHUP | libc::SIGINT | libc::SIGTERM if !state().settings.handles_signals => return Ok(REFUSED),
        // `nohup`, and a shell that starts a job in the background, mean them to stay ignored.
        libc::SIGHUP | libc::SIGINT | libc::SIGTERM if exchange(signal, None) == Some(libc::SIG_IGN) => {
            return Ok(libc::SIG_IGN as i64);
        }
        _ => {}
    }
    let new = if handler == JAVA_HANDLER { address(record) } else { handler as sighandler_t };
    Ok(exchange(signal, Some(new))
        .map_or(REFUSED, |old| if old == address(record) { JAVA_HANDLER } else { old as i64 }))
}

fn raise(_: &mut Thread, signal: i32) -> Result<(), Thrown> {
    // SAFETY: `raise` has no preconditions.
    unsafe { libc::raise(signal) };
    Ok(())
}
