//! The time that loading classes takes.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

static NANOS: AtomicU64 = AtomicU64::new(0);

thread_local!(static IS_TIMING: Cell<bool> = const { Cell::new(false) });

/// Adds the time until it is dropped to the process's total.
pub struct LoadTimer(Instant);

impl LoadTimer {
    /// `None` if the thread has one already, as when it loads a supertype.
    pub fn start() -> Option<Self> {
        (!IS_TIMING.replace(true)).then(|| Self(Instant::now()))
    }

    /// The sum over all threads.
    pub fn total() -> Duration {
        Duration::from_nanos(NANOS.load(Relaxed))
    }
}

impl Drop for LoadTimer {
    fn drop(&mut self) {
        NANOS.fetch_add(self.0.elapsed().as_nanos() as u64, Relaxed);
        IS_TIMING.set(false);
    }
}
