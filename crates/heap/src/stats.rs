//! Statistics about the heap's size and its collections.

use std::time::{Duration, Instant};

use crate::heap::Heap;

/// The totals for one kind of collection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CollectionStats {
    /// The number of collections.
    pub count: u64,
    /// The sum of their pauses.
    pub time: Duration,
    /// The longest pause.
    pub longest: Duration,
    /// When the latest collection began.
    pub latest: Option<Instant>,
}

impl CollectionStats {
    pub(crate) fn record(&mut self, start: Instant) {
        let pause = start.elapsed();
        *self = Self {
            count: self.count + 1,
            time: self.time + pause,
            longest: self.longest.max(pause),
            latest: Some(start),
        };
    }
}

/// The counts and times of the collections so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Collections of the nursery alone.
    pub minor: CollectionStats,
    /// Collections of the whole heap.
    pub full: CollectionStats,
}

/// How much memory the heap has at one moment, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// See [`Heap::used`].
    pub used: usize,
    /// See [`Heap::committed`].
    pub committed: usize,
}

impl Usage {
    /// The field-wise maximum of two usages.
    pub fn max(self, other: Self) -> Self {
        Self { used: self.used.max(other.used), committed: self.committed.max(other.committed) }
    }
}

impl Heap {
    /// Bytes that hold objects or are kept ready for them. Waits for a running collection.
    pub fn committed(&self) -> usize {
        self.usage().committed
    }

    /// Bytes that objects, live or dead, and allocation buffers take. Waits for a running collection.
    pub fn used(&self) -> usize {
        self.usage().used
    }

    /// The used and the committed bytes, read at the same moment.
    pub fn usage(&self) -> Usage {
        self.collector.lock().usage(self)
    }

    /// The usage at the end of the latest collection.
    pub fn usage_after_collection(&self) -> Usage {
        self.collector.lock().usage_after_collection
    }

    /// The highest usage at the start of any collection since the last call.
    pub fn take_peak_usage(&self) -> Usage {
        std::mem::take(&mut self.collector.lock().peak)
    }

    /// How often and for how long the collector has run. Waits for a running collection.
    pub fn stats(&self) -> Stats {
        self.collector.lock().stats
    }
}
