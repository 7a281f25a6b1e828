//! Notices that native code has replaced a signal handler of the VM's.

use std::io::{self, Write};
use std::thread;
use std::time::Duration;

use ijen_os::signal::{Disposition, Signal};

const INTERVAL: Duration = Duration::from_millis(50);
const STACK_SIZE: usize = 256 << 10;

/// Whether the VM handles the signal; `None` if the signal has no handler, as Java code may ask for.
fn is_own(signal: Signal) -> Option<bool> {
    match signal.disposition()? {
        Disposition::Default | Disposition::Ignored => None,
        Disposition::Discarded | Disposition::Queued => Some(true),
        Disposition::Handler(_) => Some(ijen_os::fault::is_handled(signal)),
    }
}

/// Starts a thread that warns once of each handler that is the VM's now and is replaced later.
pub(crate) fn watch_handlers() -> io::Result<()> {
    let others = [Signal::SIGPIPE, Signal::SIGXFSZ, Signal::SIGQUIT];
    let mut watched = [&Signal::FAULTS[..], &Signal::TERMINATION, &others].concat();
    watched.retain(|&signal| is_own(signal) == Some(true));
    ijen_os::thread::spawn(STACK_SIZE, move || {
        ijen_os::thread::set_name("signal checker");
        // Java code cannot change the handler of a fault.
        let is_replaced = |signal: &mut Signal| !is_own(*signal).unwrap_or(!Signal::FAULTS.contains(signal));
        while !watched.is_empty() {
            thread::sleep(INTERVAL);
            for signal in watched.extract_if(.., is_replaced) {
                _ = writeln!(io::stdout(), "Warning: {} handler modified!", signal.name().unwrap_or_default());
            }
        }
    })
}
