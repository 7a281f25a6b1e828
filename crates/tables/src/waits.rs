//! What a thread waits for, and how long it has.

use std::time::Duration;

/// What a live thread is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadStatus {
    /// Running Java or native code.
    Runnable,
    /// Waiting to enter a monitor.
    Blocked,
    /// In `Thread.sleep`.
    Sleeping,
    /// In `Object.wait`.
    Waiting {
        /// Whether there is a timeout.
        timed: bool,
    },
    /// In `LockSupport.park`.
    Parked {
        /// Whether there is a timeout.
        timed: bool,
    },
}

/// How often and how long a thread has had to stop. Times count only under `Runtime::set_times_waits`.
#[derive(Clone, Copy, Debug, Default)]
pub struct WaitCounts {
    /// How often the thread has blocked to enter a monitor.
    pub blocked: u64,
    /// The total time that it has been blocked.
    pub blocked_time: Duration,
    /// How often the thread has waited, slept or parked.
    pub waited: u64,
    /// The total time that it has waited, slept or parked.
    pub waited_time: Duration,
}
