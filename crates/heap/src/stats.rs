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
    pub(crate) fn record(&mut self, start: Instant, duration: Duration) {
        *self = Self {
            count: self.count + 1,
            time: self.time + duration,
            longest: self.longest.max(duration),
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
    /// The cycles that have ended. Their times are not pauses: they reach from a cycle's start to its end.
    pub cycles: CollectionStats,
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

/// How much memory each space has at one moment. Together they are the whole heap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Generations {
    /// Where new objects start.
    pub eden: Usage,
    /// Both survivor spaces.
    pub survivor: Usage,
    /// The old generation.
    pub old: Usage,
}

impl Generations {
    /// The usage of the whole heap.
    pub fn total(&self) -> Usage {
        Usage {
            used: self.eden.used + self.survivor.used + self.old.used,
            committed: self.eden.committed + self.survivor.committed + self.old.committed,
        }
    }
}

/// When minor collections promote objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tenuring {
    /// How many collections an object survives in the nursery, as of now.
    pub age: u32,
    /// The most that this ever is.
    pub max_age: u32,
    /// The age is lowered if more bytes than this stay in the nursery.
    pub desired_survivors: usize,
}

/// What the collector does in a pause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PauseKind {
    /// It collects the nursery, and may do a little for a cycle.
    Minor,
    /// It collects the whole heap.
    Full,
}

impl PauseKind {
    /// The word that logs have after "Pause".
    pub fn name(self) -> &'static str {
        match self {
            Self::Minor => "Young",
            Self::Full => "Full",
        }
    }
}

/// The record of one pause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pause {
    /// How many pauses came before it.
    pub id: u64,
    /// What the collector did.
    pub kind: PauseKind,
    /// Whether `after` is without the old objects that have been found dead, as at the end of a cycle's marking.
    pub collects_old: bool,
    /// When it began.
    pub start: Instant,
    /// How long it took.
    pub duration: Duration,
    /// The spaces at its start.
    pub before: Generations,
    /// The spaces at its end, without the object that it has made room for.
    pub after: Generations,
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
        self.generations().total()
    }

    /// The usage of each space. Waits for a running collection.
    pub fn generations(&self) -> Generations {
        self.collector.lock().nursery.generations(self)
    }

    /// When objects are promoted. Waits for a running collection.
    pub fn tenuring(&self) -> Tenuring {
        self.collector.lock().tenuring()
    }

    /// The pauses of the latest call of [`Heap::collect`], in order.
    pub fn latest_pauses(&self) -> Vec<Pause> {
        self.collector.lock().pauses.clone()
    }

    /// How often and for how long the collector has run. Waits for a running collection.
    pub fn stats(&self) -> Stats {
        self.collector.lock().stats
    }
}
