//! Sleeping, parking and waking.

use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

pub use ijen_tables::ThreadStatus;

use super::{Context, Peer, Thread};
use crate::{Exception, Thrown, Wait};

impl Peer {
    /// Gives the thread its permit, and makes it look again at why it waits. Call it after marking an interrupt too.
    pub fn unpark(&self) {
        self.0.permit.store(true, SeqCst);
        self.0.wake();
    }
}

impl Context {
    pub(super) fn wake(&self) {
        if let Some(thread) = self.os_thread.get() {
            thread.unpark();
        }
    }

    pub(super) fn is_interrupted(&self, clear: bool) -> bool {
        self.runtime.library.threads.is_interrupted(self, clear)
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
        self.start_wait_timer(status);
        self.runtime.library.threads.set_thread_status(self, status);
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
        self.stop_wait_timer();
        self.runtime.library.threads.set_thread_status(self, ThreadStatus::Runnable);
    }

    /// Waits for the permit, an interrupt or the timeout, and uses the permit up.
    pub fn park(&mut self, timeout: Option<Duration>) {
        let status = ThreadStatus::Parked { timed: timeout.is_some() };
        let is_woken = |context: &Context| context.permit.swap(false, SeqCst) || context.is_interrupted(false);
        if !is_woken(self) {
            self.count_wait(status);
            let start = self.start_of_wait();
            self.block_until(status, timeout, is_woken);
            self.report_wait(start, Wait::Permit { timeout });
        }
    }

    /// Sleeps, or throws `InterruptedException`.
    pub fn sleep(&mut self, time: Duration) -> Result<(), Thrown> {
        self.count_wait(ThreadStatus::Sleeping);
        let start = self.start_of_wait();
        self.block_until(ThreadStatus::Sleeping, Some(time), |context| context.is_interrupted(false));
        self.report_wait(start, Wait::Sleep(time));
        if self.is_interrupted(true) {
            return Err(self.throw(Exception::InterruptedException, "sleep interrupted"));
        }
        Ok(())
    }
}
