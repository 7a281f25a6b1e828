//! Signals. A handler only counts the signal, and a thread then takes it from a queue.

use std::cell::UnsafeCell;
use std::ffi::c_int;
use std::sync::Once;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::{mem, ptr};

/// The number of a signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signal(pub c_int);

macro_rules! signals {
    ($($name:ident)*) => {
        #[allow(missing_docs)]
        impl Signal {
            $(pub const $name: Self = Self(libc::$name);)*
        }

        const NAMES: &[(&str, Signal)] = &[$((stringify!($name), Signal::$name)),*];
    };
}

signals! {
    SIGABRT SIGALRM SIGBUS SIGCHLD SIGCONT SIGFPE SIGHUP SIGILL SIGINT SIGIO SIGIOT SIGKILL SIGPIPE SIGPOLL SIGPROF
    SIGPWR SIGQUIT SIGSEGV SIGSTKFLT SIGSTOP SIGSYS SIGTERM SIGTRAP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGUSR1 SIGUSR2
    SIGVTALRM SIGWINCH SIGXCPU SIGXFSZ
}

/// What happens when a signal arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disposition {
    /// The system's default action.
    Default,
    /// The signal is ignored, and child processes inherit that.
    Ignored,
    /// The signal is ignored, but child processes get the default action.
    Discarded,
    /// The signal is queued until [`next`] takes it.
    Queued,
    /// A handler that other code has installed runs.
    Handler(Handler),
}

/// A signal handler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    address: libc::sighandler_t,
    /// The signal that it was found installed for. Nothing says that it is sound for another.
    only_for: Option<Signal>,
}

impl Disposition {
    /// The `sighandler_t` that stands for this disposition in C.
    pub fn to_raw(self) -> usize {
        match self {
            Self::Default => libc::SIG_DFL,
            Self::Ignored => libc::SIG_IGN,
            Self::Discarded => discard as *const () as usize,
            Self::Queued => enqueue as *const () as usize,
            Self::Handler(handler) => handler.address,
        }
    }

    /// The reverse of [`Disposition::to_raw`].
    ///
    /// # Safety
    /// `raw` is `SIG_DFL`, `SIG_IGN`, or the address of a handler that is sound for each signal that it is set for.
    pub unsafe fn from_raw(raw: usize) -> Self {
        Self::decode(raw, None)
    }

    fn decode(raw: usize, only_for: Option<Signal>) -> Self {
        let known = [Self::Default, Self::Ignored, Self::Discarded, Self::Queued];
        known.into_iter().find(|it| it.to_raw() == raw).unwrap_or(Self::Handler(Handler { address: raw, only_for }))
    }
}

impl Signal {
    /// The signals of a bad instruction or access. The system kills a process whose thread has one of them blocked.
    pub const FAULTS: [Self; 4] = [Self::SIGSEGV, Self::SIGBUS, Self::SIGILL, Self::SIGFPE];
    /// The signals that ask a process to end.
    pub const TERMINATION: [Self; 3] = [Self::SIGHUP, Self::SIGINT, Self::SIGTERM];

    /// The signal with a name such as "SIGTERM".
    pub fn named(name: &str) -> Option<Self> {
        NAMES.iter().find(|(known, _)| *known == name).map(|&(_, signal)| signal)
    }

    /// The name of the signal, such as "SIGTERM".
    pub fn name(self) -> Option<&'static str> {
        NAMES.iter().find(|&&(_, signal)| signal == self).map(|&(name, _)| name)
    }

    /// Sends the signal to the current thread.
    pub fn raise(self) {
        // SAFETY: `raise` has no preconditions.
        unsafe { libc::raise(self.0) };
    }

    /// The current disposition; `None` if there is no such signal.
    pub fn disposition(self) -> Option<Disposition> {
        self.exchange(None)
    }

    /// Sets the disposition, and returns the previous one; `None` if it cannot be changed, or if the new one is the
    /// handler of another signal.
    pub fn set(self, disposition: Disposition) -> Option<Disposition> {
        if let Disposition::Handler(Handler { only_for: Some(signal), .. }) = disposition
            && signal != self
        {
            return None;
        }
        if disposition == Disposition::Queued {
            semaphore();
        }
        self.exchange(Some(disposition))
    }

    fn exchange(self, new: Option<Disposition>) -> Option<Disposition> {
        // SAFETY: zero is a valid `sigaction`, and `set` passes only a handler that suits this signal.
        unsafe {
            let mut old: libc::sigaction = mem::zeroed();
            // A handler that is put back may need the further arguments, and any other ignores them.
            let sa_flags = libc::SA_RESTART | libc::SA_SIGINFO;
            let new = new.map(|new| libc::sigaction { sa_sigaction: new.to_raw(), sa_flags, ..old });
            let new = new.as_ref().map_or(ptr::null(), ptr::from_ref);
            (libc::sigaction(self.0, new, &raw mut old) == 0).then(|| Disposition::decode(old.sa_sigaction, Some(self)))
        }
    }
}

/// The actions that the signals had, for a VM to give back to the program that hosts it.
pub struct SavedActions(Vec<(Signal, libc::sigaction)>);

impl SavedActions {
    /// Saves the actions of all signals.
    pub fn of_now() -> Self {
        let save = |&(_, signal): &(&str, Signal)| {
            // SAFETY: zero is a valid `sigaction`, and the call only fills it in.
            unsafe {
                let mut action = mem::zeroed();
                (libc::sigaction(signal.0, ptr::null(), &raw mut action) == 0).then_some((signal, action))
            }
        };
        Self(NAMES.iter().filter_map(save).collect())
    }

    /// Puts back the actions of the signals that are [`Disposition::Queued`] now.
    pub fn restore(&self) {
        for (signal, action) in self.0.iter().filter(|(signal, _)| signal.disposition() == Some(Disposition::Queued)) {
            // SAFETY: the system gave this action for this signal.
            unsafe { libc::sigaction(signal.0, action, ptr::null_mut()) };
        }
    }
}

/// Lets these signals reach the current thread, and the threads and processes that it starts.
pub fn unblock(signals: impl IntoIterator<Item = Signal>) {
    // SAFETY: the set is initialized first, and a number that is no signal is refused.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&mut set);
        for signal in signals {
            libc::sigaddset(&mut set, signal.0);
        }
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, ptr::null_mut());
    }
}

/// Waits for a signal that is [`Disposition::Queued`].
pub fn next() -> Signal {
    let take = |count: &AtomicU32| count.fetch_update(SeqCst, SeqCst, |count| count.checked_sub(1)).is_ok();
    loop {
        if let Some(number) = PENDING.iter().position(take) {
            return Signal(number as c_int);
        }
        // SAFETY: the semaphore is initialized.
        unsafe { libc::sem_wait(semaphore()) };
    }
}

/// For each signal number, how many signals have arrived and not been taken.
static PENDING: [AtomicU32; 65] = [const { AtomicU32::new(0) }; _];

/// The semaphore that wakes [`next`]. Posting to it is among the few things that a handler may do.
fn semaphore() -> *mut libc::sem_t {
    struct Semaphore(UnsafeCell<libc::sem_t>);
    // SAFETY: a semaphore is made for many threads.
    unsafe impl Sync for Semaphore {}

    // SAFETY: `sem_t` is plain bytes.
    static SEMAPHORE: Semaphore = Semaphore(unsafe { mem::zeroed() });
    static INITIALIZED: Once = Once::new();
    // SAFETY: nothing uses it yet, and it never moves.
    INITIALIZED.call_once(|| _ = unsafe { libc::sem_init(SEMAPHORE.0.get(), 0, 0) });
    SEMAPHORE.0.get()
}

extern "C" fn enqueue(signal: c_int) {
    if let Some(count) = PENDING.get(signal as usize) {
        count.fetch_add(1, SeqCst);
        // SAFETY: `Signal::set` has initialized the semaphore before it installed this handler.
        unsafe { libc::sem_post(semaphore()) };
    }
}

extern "C" fn discard(_: c_int) {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_handler_cannot_move_to_another_signal() {
        extern "C" fn handler(_: c_int) {}
        // SAFETY: the handler does nothing.
        Signal::SIGUSR2.set(unsafe { Disposition::from_raw(handler as *const () as usize) });
        let found = Signal::SIGUSR2.set(Disposition::Default).unwrap();
        assert_eq!(Signal::SIGURG.set(found), None);
        assert_eq!(Signal::SIGUSR2.set(found), Some(Disposition::Default));
    }

    #[test]
    fn a_queued_signal_is_taken_as_often_as_it_came() {
        let signal = Signal::named("SIGUSR1").unwrap();
        assert_eq!(signal.set(Disposition::Queued), Some(Disposition::Default));
        unblock([signal]);
        signal.raise();
        signal.raise();
        assert_eq!([next(), next()], [signal; 2]);
        assert_eq!(signal.set(Disposition::Default), Some(Disposition::Queued));
        assert_eq!(Signal::SIGKILL.set(Disposition::Queued), None);
    }
}
