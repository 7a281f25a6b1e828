//! What code assumes about classes.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use std::sync::{Arc, Weak};

use hashbrown::HashSet;
use ijen_metadata::{Assumption, DependencyIndex, MethodRef};
use parking_lot::Mutex;

/// The part of a method's code that makes an assumption. The numbers are the engine's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CodePart {
    /// The machine code with this number.
    Compiled(u32),
    /// The call instruction at this offset, which has cached its callee or its receiver's class.
    CallSite(u32),
    /// The classes of receivers in the method's profile.
    Profile,
}

/// Code that makes assumptions. Its entries are removed when its method is unloaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dependent {
    /// The method that has the code.
    pub method: MethodRef,
    /// The part of that code.
    pub part: CodePart,
}

/// The assumptions of code that is not in use yet, such as a compilation in flight.
pub struct PendingAssumptions(Arc<Pending>);

struct Pending {
    assumptions: Vec<Assumption>,
    is_broken: AtomicBool,
}

impl PendingAssumptions {
    /// Whether none has broken so far. For a running thread the answer lasts until its next safepoint.
    pub fn hold(&self) -> bool {
        !self.0.is_broken.load(Relaxed)
    }

    /// The assumptions, for `Runtime::assume` once the code is put to use.
    pub fn iter(&self) -> impl Iterator<Item = Assumption> {
        self.0.assumptions.iter().copied()
    }
}

#[derive(Default)]
pub struct Dependencies {
    pub index: Mutex<DependencyIndex<Dependent>>,
    pending: Mutex<Vec<Weak<Pending>>>,
    /// The kinds of assumption of which one has broken, and which `Runtime::assume_lazily` therefore records.
    pub tracked_kinds: AtomicU8,
    pub changes: AtomicU64,
}

impl Dependencies {
    pub fn watch(&self, assumptions: Vec<Assumption>) -> PendingAssumptions {
        let watched = Arc::new(Pending { assumptions, is_broken: AtomicBool::new(false) });
        let mut pending = self.pending.lock();
        pending.retain(|other| other.strong_count() > 0);
        pending.push(Arc::downgrade(&watched));
        PendingAssumptions(watched)
    }

    /// Whether any code, installed or pending, depends on one of these assumptions.
    pub fn is_any_assumed(&self, assumptions: &[Assumption]) -> bool {
        // Code is registered before its pending set is dropped, so looking in this order cannot miss it.
        let is_pending = self.pending.lock().iter().filter_map(Weak::upgrade).any(|watched| {
            !watched.is_broken.load(Relaxed) && watched.assumptions.iter().any(|it| assumptions.contains(it))
        });
        is_pending || assumptions.iter().any(|&it| self.index.lock().contains(it))
    }

    pub fn break_pending(&self, broken: &HashSet<Assumption>) {
        for watched in self.pending.lock().iter().filter_map(Weak::upgrade) {
            if watched.assumptions.iter().any(|assumption| broken.contains(assumption)) {
                watched.is_broken.store(true, Relaxed);
            }
        }
    }
}
