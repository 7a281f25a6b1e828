//! The totals of a compiler's work, for monitoring.

use std::time::Duration;

use parking_lot::Mutex;

/// What the compiler has done so far in this process.
#[derive(Clone, Copy, Debug)]
pub struct Compilations {
    /// How many have produced code.
    pub finished: u64,
    /// How many have been given up.
    pub failed: u64,
    /// The time of both kinds.
    pub time: Duration,
}

static TOTALS: Mutex<Compilations> = Mutex::new(Compilations { finished: 0, failed: 0, time: Duration::ZERO });

impl Compilations {
    /// The totals now.
    pub fn get() -> Self {
        *TOTALS.lock()
    }

    /// Counts one compilation.
    pub fn record(time: Duration, has_finished: bool) {
        let mut totals = TOTALS.lock();
        totals.finished += u64::from(has_finished);
        totals.failed += u64::from(!has_finished);
        totals.time += time;
    }
}
