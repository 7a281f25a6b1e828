//! The registry of what code assumes about classes. It leads from a change to just the code that the change breaks.
//!
//! Compiled code registers its assumptions when it is installed. Call sites and profiles are far more numerous, and
//! most programs never unload or redefine a class, so those register lazily: the first change of each kind asks the
//! engine for all of theirs, and only from then on are they recorded as they are made.
//!
//! Assumptions break only while the world is stopped. One that a running thread has checked therefore holds until that
//! thread's next safepoint. The registry's lock is taken last, and is never held while the engine is called.

use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashSet;
use ijen_metadata::Assumption;
pub(crate) use ijen_tables::Dependencies;
pub use ijen_tables::{CodePart, Dependent, PendingAssumptions};

use crate::Runtime;

/// The kind of an assumption, as a bit of [`Dependencies::tracked_kinds`]; 0 for a kind that is never made lazily.
#[inline]
fn lazy_kind(assumption: Assumption) -> u8 {
    match assumption {
        Assumption::StaysLoaded(_) => 1,
        Assumption::NotRedefined(_) => 2,
        Assumption::NotProbed(_) | Assumption::NotAllProbed | Assumption::ExceptionsUnreported => 4,
        Assumption::UniqueTarget { .. } | Assumption::OnlySubtype { .. } => 0,
    }
}

impl Runtime {
    /// Has [`crate::Engine::invalidate`] called if the assumption breaks. One that cannot break takes no entry.
    /// One about the class hierarchy must be among [`PendingAssumptions`] that still hold.
    pub fn assume(&self, dependent: Dependent, assumption: Assumption) {
        let cannot_break = match assumption {
            Assumption::StaysLoaded(id) => self.classes.get(id).is_some_and(|class| class.is_permanent()),
            // A hidden class's code, too, relies on the members of other classes.
            Assumption::NotRedefined(_) if self.config.changes_members => false,
            Assumption::NotRedefined(id) => self.classes.get(id).is_some_and(|class| !class.is_redefinable()),
            _ => false,
        };
        if !cannot_break {
            self.dependencies.index.lock().insert(dependent.method.version().id(), dependent, assumption);
        }
    }

    /// Like [`Runtime::assume`], but free until the first assumption of this kind breaks. The engine must be able to
    /// repeat the call then, in [`crate::Engine::restate_assumptions`].
    #[inline]
    pub fn assume_lazily(&self, dependent: Dependent, assumption: Assumption) {
        if self.dependencies.tracked_kinds.load(Relaxed) & lazy_kind(assumption) != 0 {
            self.assume(dependent, assumption);
        }
    }

    /// Starts watching assumptions that hold now, for code that is still being made. The class hierarchy changes
    /// without a safepoint while nothing watches, so [`crate::Context::holds`] must confirm each one afterwards.
    pub fn assume_pending(&self, assumptions: Vec<Assumption>) -> PendingAssumptions {
        self.dependencies.watch(assumptions)
    }

    /// Removes all the assumptions of a dependent.
    ///
    /// # Safety
    /// The code no longer relies on them, or can no longer be entered.
    pub unsafe fn release_assumptions(&self, dependent: Dependent) {
        self.dependencies.index.lock().remove(dependent.method.version().id(), dependent, |_| true);
    }

    /// Whether [`Runtime::assume_lazily`] has begun to record anything.
    #[inline]
    pub fn tracks_lazy_assumptions(&self) -> bool {
        self.dependencies.tracked_kinds.load(Relaxed) != 0
    }

    /// How often classes have been unloaded or redefined. Code that waits in a call may have been invalidated, or have
    /// left the registry, so it compares this number before and after.
    #[inline]
    pub fn class_changes(&self) -> u64 {
        self.dependencies.changes.load(Relaxed)
    }

    /// Invalidates whatever depends on these assumptions.
    ///
    /// # Safety
    /// The world is stopped, and no class that is being unloaded has been freed yet.
    pub unsafe fn break_assumptions(&self, broken: &HashSet<Assumption>) {
        let Dependencies { index, tracked_kinds, changes, .. } = &self.dependencies;
        let kinds = broken.iter().fold(0, |kinds, &assumption| kinds | lazy_kind(assumption));
        if kinds != 0 {
            changes.fetch_add(1, Relaxed);
        }
        if kinds & !tracked_kinds.fetch_or(kinds, Relaxed) != 0 {
            self.collect_lazy_assumptions();
        }
        self.dependencies.break_pending(broken);
        for assumption in broken {
            if let Assumption::StaysLoaded(unloaded) = assumption {
                index.lock().remove_owner(*unloaded);
            }
        }
        for &assumption in broken {
            let dependents = index.lock().dependents_of(assumption);
            for dependent in dependents {
                index.lock().remove(dependent.method.version().id(), dependent, |other| other == assumption);
                // SAFETY: the world is stopped.
                unsafe { self.engine.invalidate(self, dependent, assumption) };
            }
        }
    }

    fn collect_lazy_assumptions(&self) {
        for class in self.classes.all() {
            for method in class.bodies() {
                // SAFETY: assumptions break only while the world is stopped.
                unsafe { self.engine.restate_assumptions(self, method) };
            }
        }
    }
}
