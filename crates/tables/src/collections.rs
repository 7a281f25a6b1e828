//! The count of collections, their causes and safepoints, and waiting for the next.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

/// A time for which the world was stopped.
#[derive(Clone, Copy, Debug)]
pub struct Safepoint {
    /// What it was stopped for.
    pub operation: &'static str,
    /// When the threads were asked to stop.
    pub requested: Instant,
    /// When the last of them had stopped.
    pub reached: Instant,
    /// When they were let go.
    pub ended: Instant,
}

/// Why the collector has run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// An object did not fit.
    Allocation,
    /// The concurrent collection of the old generation needs a pause.
    Cycle,
    /// The program has stopped allocating, so memory can go back to the system.
    Idle,
    /// The program has asked.
    Explicit,
    /// Classes take so much memory that it is time to unload some.
    ClassSpace,
    /// A tool has asked.
    DiagnosticCommand,
    /// The live objects are about to be examined.
    HeapInspection,
    /// The live objects are about to be written to a file.
    HeapDump,
}

impl Cause {
    /// HotSpot's name for it, which tools parse.
    pub fn name(self) -> &'static str {
        match self {
            Self::Allocation => "Allocation Failure",
            Self::Cycle => "Concurrent GC",
            Self::Idle => "Timer",
            Self::Explicit => "System.gc()",
            Self::ClassSpace => "Metadata GC Threshold",
            Self::DiagnosticCommand => "Diagnostic Command",
            Self::HeapInspection => "Heap Inspection Initiated GC",
            Self::HeapDump => "Heap Dump Initiated GC",
        }
    }
}

#[derive(Default)]
pub struct Collections {
    count: AtomicUsize,
    has_threads: AtomicBool,
    lock: Mutex<()>,
    changed: Condvar,
}

impl Collections {
    /// A thread that has waited compares this to see whether another has collected.
    pub fn count(&self) -> usize {
        self.count.load(SeqCst)
    }

    pub fn add(&self) {
        self.count.fetch_add(1, SeqCst);
    }

    /// Ends the waits of [`Collections::await_another`].
    pub fn notify(&self) {
        let _guard = self.lock.lock();
        self.changed.notify_all();
    }

    /// Waits until it is notified of more than `seen` collections, or for `timeout`. Returns whether there are more.
    pub fn await_another(&self, seen: usize, timeout: Duration) -> bool {
        self.changed.wait_while_for(&mut self.lock.lock(), |()| self.count() == seen, timeout);
        self.count() != seen
    }

    pub fn has_threads(&self) -> bool {
        self.has_threads.load(Relaxed)
    }

    /// Returns whether the caller is the one to start the collector's threads.
    pub fn claim_threads(&self) -> bool {
        !self.has_threads.swap(true, Relaxed)
    }
}
