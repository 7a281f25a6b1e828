//! A VM that C code has asked for with `JNI_CreateJavaVM`, and whose thread "main" is the caller's.

use std::sync::mpsc;

use ijen_jdk::Installation;
use ijen_jdk::invocation::{self, Destroy};
use ijen_os::signal::SavedActions;
use ijen_runtime::StartError;

use crate::vm::{await_report, prepare, spawn_main};
use crate::{Error, Options};

const WATCHER_STACK: usize = 1 << 20;

/// Boots a VM on the current thread, and leaves that attached. If the VM halts, `exit` gets the status on another thread,
/// and should end the process.
pub fn boot_hosted(
    installation: &Installation,
    mut options: Options,
    exit: impl FnOnce(i32) + Send + 'static,
) -> Result<Destroy, Error> {
    let (outbox, reports) = mpsc::channel();
    let (runtime, snapshot) = prepare(installation, &mut options, outbox)?;
    let (on_destroyed, destroyed) = mpsc::channel();
    let watch = move || match await_report(&reports) {
        Some(Err(Error::Exited(status))) if !invocation::is_destroyed() => exit(status),
        _ => _ = on_destroyed.send(()),
    };
    ijen_os::thread::spawn(WATCHER_STACK, watch).map_err(StartError::from)?;
    let signals = SavedActions::of_now();
    invocation::attach_first(&runtime, |t| ijen_jdk::boot(&runtime, t, snapshot))?
        .inspect_err(|_| signals.restore())?;
    Ok(Box::new(move || {
        // The thread that halts a VM never returns, so it cannot be the caller's.
        let has_ended = spawn_main(runtime, |_, t| ijen_jdk::shut_down(t, 0)).is_ok() && destroyed.recv().is_ok();
        if has_ended {
            signals.restore();
        }
        has_ended
    }))
}
