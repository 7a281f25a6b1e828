//! The count of open critical sections, during which no object may move, and waiting for them to end.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

/// How long a collection waits for the sections to end, and a new section for that collection.
const MAX_WAIT: Duration = Duration::from_millis(200);

/// How long no collection waits again after one has waited in vain.
const RETRY_DELAY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct GcLocker {
    /// The number of open critical sections. Only running threads change it.
    pub sections: AtomicUsize,
    /// The threads that wait to collect. New sections let them go first.
    pub collectors: AtomicUsize,
    collections: AtomicUsize,
    /// When a collection last waited in vain.
    timed_out: Mutex<Option<Instant>>,
    changed: Condvar,
}

impl GcLocker {
    /// Whether a collection may run, while the world is stopped. If so it is counted.
    pub fn admit_collection(&self) -> bool {
        let may_run = !self.is_locked();
        self.collections.fetch_add(may_run.into(), SeqCst);
        may_run
    }

    /// The number of collections so far. A thread that has waited compares it to see whether another has collected.
    pub fn collections(&self) -> usize {
        self.collections.load(SeqCst)
    }

    pub fn is_locked(&self) -> bool {
        self.sections.load(SeqCst) > 0
    }

    pub fn notify(&self) {
        let _guard = self.timed_out.lock();
        self.changed.notify_all();
    }

    pub fn has_just_timed_out(&self) -> bool {
        self.timed_out.lock().is_some_and(|time| time.elapsed() < RETRY_DELAY)
    }

    /// Waits for all sections to end; false if some are still open after [`MAX_WAIT`].
    pub fn await_unlocked(&self) -> bool {
        let mut timed_out = self.timed_out.lock();
        let is_late = self.changed.wait_while_for(&mut timed_out, |_| self.is_locked(), MAX_WAIT).timed_out();
        *timed_out = is_late.then(Instant::now);
        !is_late
    }

    pub fn await_collectors(&self) {
        self.changed.wait_while_for(&mut self.timed_out.lock(), |_| self.collectors.load(SeqCst) > 0, MAX_WAIT);
    }
}
