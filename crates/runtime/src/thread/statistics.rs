//! What a thread has allocated, and how often and how long it has waited. Another thread reads these in a handshake.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use ijen_heap::Tlab;
pub use ijen_tables::WaitCounts;
use ijen_tables::Waits;

use super::{Context, ThreadStatus};
use crate::Runtime;

pub(crate) struct Statistics {
    attached: Instant,
    /// The bytes that the thread has allocated, plus those that are free in its buffer.
    granted_bytes: Cell<u64>,
    /// See [`Context::limit_allocation`].
    allocation_limit: Cell<u64>,
    waits: Waits,
}

impl Statistics {
    pub(super) fn new() -> Self {
        let waits = Waits::default();
        Self { attached: Instant::now(), granted_bytes: 0.into(), allocation_limit: u64::MAX.into(), waits }
    }
}

impl Runtime {
    /// Whether threads measure how long they wait.
    pub fn times_waits(&self) -> bool {
        self.threads.times_waits.load(Relaxed)
    }

    /// Sets [`Runtime::times_waits`] for the waits that start from now on.
    pub fn set_times_waits(&self, enabled: bool) {
        self.threads.times_waits.store(enabled, Relaxed);
    }
}

impl Context {
    /// The time since the thread was attached.
    pub fn age(&self) -> Duration {
        self.statistics.attached.elapsed()
    }

    /// The total size of the objects that the thread has made.
    pub fn allocated_bytes(&self) -> u64 {
        self.statistics.granted_bytes.get() - self.free_buffer_bytes()
    }

    /// Makes the objects after this many more bytes miss the buffer, and so leave compiled code and be announced.
    pub fn limit_allocation(&self, bytes: u64) {
        self.statistics.allocation_limit.set(self.allocated_bytes().saturating_add(bytes));
        self.change_buffer(|_| ());
    }

    /// Whether this many more bytes would exceed the [limit](Context::limit_allocation).
    pub fn exceeds_allocation_limit(&self, bytes: u64) -> bool {
        self.allocated_bytes() + bytes > self.statistics.allocation_limit.get()
    }

    fn free_buffer_bytes(&self) -> u64 {
        u64::from(self.tlab.end.get() - self.tlab.top.get()) * 8
    }

    /// Lets `change` refill or empty the allocation buffer, and leaves [`Context::allocated_bytes`] as it is.
    pub(crate) fn change_buffer<T>(&self, change: impl FnOnce(&Tlab) -> T) -> T {
        let allocated = self.allocated_bytes();
        self.sampling.object.set(None);
        self.tlab.limit(u64::MAX);
        let result = change(&self.tlab);
        self.tlab.limit(self.statistics.allocation_limit.get().saturating_sub(allocated));
        self.statistics.granted_bytes.set(allocated + self.free_buffer_bytes());
        result
    }

    /// Counts an object that did not come from advancing the buffer's top.
    pub(crate) fn count_allocation(&self, bytes: usize) {
        self.statistics.granted_bytes.update(|granted| granted + bytes as u64);
    }

    /// How often and how long the thread has had to stop, up to now.
    pub fn wait_counts(&self) -> WaitCounts {
        self.statistics.waits.counts()
    }

    /// Sets the times of [`Context::wait_counts`] to zero.
    pub fn reset_wait_times(&self) {
        self.statistics.waits.reset_times();
    }

    pub(super) fn count_wait(&self, status: ThreadStatus) {
        self.statistics.waits.count(status);
    }

    pub(super) fn start_wait_timer(&self, status: ThreadStatus) {
        self.statistics.waits.start_timer(self.runtime.times_waits().then_some(status));
    }

    pub(super) fn stop_wait_timer(&self) {
        self.statistics.waits.stop_timer();
    }
}
