//! Keeps virtual threads from being mounted while another thread reads their parked frames.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, fence};

use parking_lot::Mutex;

/// Held while the frames of an unmounted virtual thread are read. Its holder does not reach a safepoint.
static READER: Mutex<()> = Mutex::new(());

/// Whether [`READER`] is held, which is cheaper to ask here at each mount.
static HAS_READER: AtomicBool = AtomicBool::new(false);

/// Runs `work` while no virtual thread can resume its frames. The library sets a thread's carrier before it reaches
/// [`await_reader`], so either `work` sees the carrier, or the carrier waits for `work`.
pub(crate) fn while_no_thread_mounts<T>(work: impl FnOnce() -> T) -> T {
    let _reading = READER.lock();
    HAS_READER.store(true, SeqCst);
    fence(SeqCst);
    let result = work();
    HAS_READER.store(false, SeqCst);
    result
}

/// Waits for any reader. A carrier calls it before it touches the parked frames of a virtual thread.
#[inline]
pub(super) fn await_reader() {
    if HAS_READER.load(SeqCst) {
        drop(READER.lock());
    }
}
