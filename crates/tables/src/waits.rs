//! What a thread waits for, and how long it has.

use std::cell::Cell;
use std::time::{Duration, Instant};

use ijen_heap::Obj;
use ijen_metadata::ThreadId;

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

/// What a thread has waited for.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum Wait<'a> {
    /// To enter a monitor, which `previous_owner` has left.
    Monitor { monitor: Obj<'a>, previous_owner: Option<ThreadId> },
    /// In `Object.wait`. There is no `notifier` after a timeout or an interrupt.
    Notification { monitor: Obj<'a>, timeout: Option<Duration>, notifier: Option<ThreadId> },
    /// In `LockSupport.park`.
    Permit { timeout: Option<Duration> },
    /// In `Thread.sleep`.
    Sleep(Duration),
}

/// One thread's count of its waits.
#[derive(Default)]
pub struct Waits {
    /// The counts so far, without the time of the present wait.
    counts: Cell<WaitCounts>,
    /// The present wait and its start, if it is timed.
    present: Cell<Option<(ThreadStatus, Instant)>>,
}

impl Waits {
    /// The counts up to now.
    pub fn counts(&self) -> WaitCounts {
        let mut counts = self.counts.get();
        match self.present.get() {
            Some((ThreadStatus::Blocked, start)) => counts.blocked_time += start.elapsed(),
            Some((_, start)) => counts.waited_time += start.elapsed(),
            None => {}
        }
        counts
    }

    /// Sets the times to zero.
    pub fn reset_times(&self) {
        self.counts.update(|counts| WaitCounts { blocked_time: Duration::ZERO, waited_time: Duration::ZERO, ..counts });
        self.present.update(|wait| wait.map(|(status, _)| (status, Instant::now())));
    }

    /// Counts a wait.
    pub fn count(&self, status: ThreadStatus) {
        let mut counts = self.counts.get();
        if status == ThreadStatus::Blocked {
            counts.blocked += 1;
        } else {
            counts.waited += 1;
        }
        self.counts.set(counts);
    }

    /// Starts to time a wait, if there is a status.
    pub fn start_timer(&self, status: Option<ThreadStatus>) {
        self.present.set(status.map(|status| (status, Instant::now())));
    }

    /// Adds the time of the present wait.
    pub fn stop_timer(&self) {
        self.counts.set(self.counts());
        self.present.set(None);
    }
}
