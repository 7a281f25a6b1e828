//! The write barrier. It is stated once, for code that runs it and for compilers that emit it.

use crate::layout::RawRef;

/// What the write barrier compares with. Only a collection changes these, so a thread may keep a copy between two.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Boundaries {
    /// The lowest young reference.
    pub young_start: u32,
    /// The lowest reference whose store into an old object is remembered. That covers the young objects and the fresh large
    /// ones, and all objects while a cycle is marking.
    pub remember_from: u32,
}

/// The steps of the write barrier, for one store of a reference.
///
/// An implementation that executes the barrier returns the result of each test. One that compiles the barrier emits a
/// branch past it for the case that the test fails, and returns true.
pub trait BarrierSteps {
    /// Tests that the object that was stored into is old.
    fn holder_is_old(&mut self) -> bool;

    /// Tests that the stored reference is at least [`Boundaries::remember_from`].
    fn value_is_watched(&mut self) -> bool;

    /// Passes the slot to [`Heap::remember`](crate::Heap::remember).
    fn remember_slot(&mut self);
}

/// Follows each store of a reference, so that the remembered set has every slot of an old object that the next
/// minor collection must visit.
#[inline(always)]
pub fn write_barrier(steps: &mut impl BarrierSteps) {
    if steps.holder_is_old() && steps.value_is_watched() {
        steps.remember_slot();
    }
}

impl Boundaries {
    /// Runs the barrier's tests on a store of `value` into `holder`, and says whether the slot must be remembered.
    #[inline(always)]
    pub fn must_remember(&self, holder: RawRef, value: RawRef) -> bool {
        let mut store = Store { boundaries: self, holder, value, is_remembered: false };
        write_barrier(&mut store);
        store.is_remembered
    }
}

struct Store<'b> {
    boundaries: &'b Boundaries,
    holder: RawRef,
    value: RawRef,
    is_remembered: bool,
}

impl BarrierSteps for Store<'_> {
    #[inline(always)]
    fn holder_is_old(&mut self) -> bool {
        self.holder.0 < self.boundaries.young_start
    }

    #[inline(always)]
    fn value_is_watched(&mut self) -> bool {
        self.value.0 >= self.boundaries.remember_from
    }

    #[inline(always)]
    fn remember_slot(&mut self) {
        self.is_remembered = true;
    }
}
