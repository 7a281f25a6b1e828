//! Sleeping, parking and waking.

use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use super::{Context, Peer, Thread};
use crate::{Exception, Thrown};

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

/// How often a thread has had to stop.
#[derive(Clone, Copy, Debug, Default)]
pub struct WaitCounts {
    /// To enter a monitor.
    pub blocked: u64,
    /// To wait, sleep or park.
    pub waited: u64,
}

impl Peer {
    /// Gives the thread its permit, and makes it look again at why it waits. Call it after marking an interrupt too.
    pub fn unpark(&self) {
        self.0.permit.store(true, SeqCst);
        self.0.wake();
    }
}

impl Context {
    /// How often the current or a stopped thread has had to stop.
    pub fn wait_counts(&self) -> WaitCounts {
        self.wait_counts.get()
    }

    pub(super) fn wake(&self) {
        if let Some(thread) = self.os_thread.get() {
            thread.unpark();
        }
    }

    pub(super) fn is_interrupted(&self, clear: bool) -> bool {
        self.runtime.library.is_interrupted(self, clear)
    }
}

impl Thread {
    /// Blocks until `done`, which is asked after each wake-up, or until the timeout.
    pub(super) fn block_until(
        &mut self,
        status: ThreadStatus,
        timeout: Option<Duration>,
        done: impl Fn(&Context) -> bool,
    ) {
        if done(self) {
            return;
        }
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let (counts, blocks) = (self.wait_counts(), u64::from(status == ThreadStatus::Blocked));
        self.wait_counts.set(WaitCounts { blocked: counts.blocked + blocks, waited: counts.waited + 1 - blocks });
        self.runtime.library.set_thread_status(self, status);
        loop {
            match deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())) {
                Some(Duration::ZERO) => break,
                Some(left) => self.blocking(|| std::thread::park_timeout(left)),
                None => self.blocking(std::thread::park),
            }
            if done(self) {
                break;
            }
        }
        self.runtime.library.set_thread_status(self, ThreadStatus::Runnable);
    }

    /// Waits for the permit, an interrupt or the timeout, and uses the permit up.
    pub fn park(&mut self, timeout: Option<Duration>) {
        let status = ThreadStatus::Parked { timed: timeout.is_some() };
        self.block_until(status, timeout, |context| {
            context.permit.swap(false, SeqCst) || context.is_interrupted(false)
        });
    }

    /// Sleeps, or throws `InterruptedException`.
    pub fn sleep(&mut self, time: Duration) -> Result<(), Thrown> {
        self.block_until(ThreadStatus::Sleeping, Some(time), |context| context.is_interrupted(false));
        if self.is_interrupted(true) {
            return Err(self.throw(Exception::InterruptedException, "sleep interrupted"));
        }
        Ok(())
    }
}
