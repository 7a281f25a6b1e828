//! Signals, which a thread of the VM passes to the library.

use ijen_binding::{Bindings, KnownMethod, natives};
use ijen_natives::threads::{self, THREADS, adopt_thread};
use ijen_os::signal::{self, Disposition, Signal};
use ijen_runtime::{Handle, Thread, ThreadRoot, Thrown, Value};

use super::crash;
use crate::settings::settings;

pub(super) const SIGNAL: Bindings = Bindings {
    class: "jdk/internal/misc/Signal",
    natives: natives!["findSignal0" => find_signal, "handle0" => handle, "raise0" => raise],
    intrinsics: &[],
};

/// How the library names a handler that is written in Java.
const JAVA_HANDLER: i64 = 2;
/// The answer for a signal that a program may not handle.
const REFUSED: i64 = -1;

/// Makes a write to a closed pipe or a full file fail, instead of ending the process.
pub(crate) fn survive_failed_writes() {
    for signal in [Signal::SIGPIPE, Signal::SIGXFSZ] {
        signal.set(Disposition::Discarded);
    }
}

/// Installs the VM's own handlers, and starts the thread that dispatches signals. That thread is idle at first, so it
/// runs `first_task`.
pub(crate) fn start(t: &mut Thread, first_task: impl FnOnce(&mut Thread) + Send + 'static) -> Result<(), Thrown> {
    crash::survive_missing_pages();
    if settings().handles_signals {
        Signal::SIGQUIT.set(Disposition::Queued);
        // The parent may have left them blocked. Java threads and their child processes inherit this thread's mask.
        let handled = Signal::TERMINATION.into_iter().filter(|&signal| !is_ignored(signal));
        signal::unblock(handled.chain([Signal::SIGQUIT, Signal::SIGUSR2]));
    }
    let attachment = threads::attach(t, None)?;
    threads::spawn(t, attachment, "Signal Dispatcher", |t| {
        first_task(t);
        // With `-Xrs` a program may still set handlers, but none runs.
        while settings().handles_signals {
            let signal = t.blocking(signal::next);
            _ = t.scope(|t| dispatch(t, signal).map_err(|thrown| threads::report_uncaught(t, thrown)));
        }
    })
}

fn dispatch(t: &mut Thread, signal: Signal) -> Result<(), Thrown> {
    static DISPATCH: KnownMethod = KnownMethod::new(SIGNAL.class, "dispatch", "(I)V");
    if signal == Signal::SIGQUIT {
        if !ijen_service::attach::listen_if_asked(t)? {
            ijen_service::print_threads(t);
            ijen_jvmti::request_dump(t);
        }
        return Ok(());
    }
    // Most runs see no signal, so the `Thread` object waits for the first.
    if t.own(ThreadRoot::Carrier).is_none() {
        let group = THREADS.system_group(t);
        adopt_thread(t, Some("Signal Dispatcher"), group, true)?;
    }
    DISPATCH.call(t, &[Value::Int(signal.0)]).map(drop)
}

/// Lets the signals that the VM has taken for its shutdown end the process again, once it has halted.
pub(super) fn release_termination() {
    for signal in Signal::TERMINATION {
        if signal.disposition() == Some(Disposition::Queued) {
            signal.set(Disposition::Default);
        }
    }
}

/// Whether a signal is ignored. `nohup`, and a shell that starts a background job, mean it to stay so.
fn is_ignored(signal: Signal) -> bool {
    signal.disposition() == Some(Disposition::Ignored)
}

fn find_signal(t: &mut Thread, name: Handle) -> Result<i32, Thrown> {
    Ok(Signal::named(&format!("SIG{}", t.text(t.obj(name)))).map_or(-1, |signal| signal.0))
}

/// Sets a signal's handler, and returns the one before.
fn handle(_: &mut Thread, number: i32, handler: i64) -> Result<i64, Thrown> {
    let signal = Signal(number);
    if matches!(signal, Signal::SIGFPE | Signal::SIGILL | Signal::SIGSEGV | Signal::SIGQUIT) {
        return Ok(REFUSED);
    }
    if Signal::TERMINATION.contains(&signal) {
        if !settings().handles_signals {
            return Ok(REFUSED);
        }
        if is_ignored(signal) {
            return Ok(Disposition::Ignored.to_raw() as i64);
        }
    }
    let new = match handler {
        JAVA_HANDLER => Disposition::Queued,
        // SAFETY: the library passes its constants for the default and for ignoring, or what this function has
        // returned.
        raw => unsafe { Disposition::from_raw(raw as usize) },
    };
    Ok(match signal.set(new) {
        None => REFUSED,
        Some(Disposition::Queued) => JAVA_HANDLER,
        Some(old) => old.to_raw() as i64,
    })
}

fn raise(_: &mut Thread, number: i32) -> Result<(), Thrown> {
    Signal(number).raise();
    Ok(())
}
