//! The write barrier. It is stated once, for code that runs it and for compilers that emit it.

use crate::layout::RawRef;

/// The steps of the write barrier, for one store of a reference.
///
/// An implementation that executes the barrier returns the result of each test. One that compiles the barrier emits a
/// branch past it for the case that the test fails, and returns true.
pub trait BarrierSteps {
    /// Tests that the object that was stored into is old.
    fn holder_is_old(&mut self) -> bool;

    /// Tests that the stored reference is young.
    fn value_is_young(&mut self) -> bool;

    /// Passes the slot to [`Heap::remember`](crate::Heap::remember).
    fn remember_slot(&mut self);
}

/// Follows each store of a reference, so that the remembered set has every slot that leads from old to young.
#[inline(always)]
pub fn write_barrier(steps: &mut impl BarrierSteps) {
    if steps.holder_is_old() && steps.value_is_young() {
        steps.remember_slot();
    }
}

/// Runs the barrier's tests on a store of `value` into `holder`, and says whether the slot must be remembered.
#[inline(always)]
pub fn must_remember(young_start: u32, holder: RawRef, value: RawRef) -> bool {
    let mut store = Store { young_start, holder, value, is_remembered: false };
    write_barrier(&mut store);
    store.is_remembered
}

struct Store {
    young_start: u32,
    holder: RawRef,
    value: RawRef,
    is_remembered: bool,
}

impl BarrierSteps for Store {
    #[inline(always)]
    fn holder_is_old(&mut self) -> bool {
        self.holder.0 < self.young_start
    }

    #[inline(always)]
    fn value_is_young(&mut self) -> bool {
        self.value.0 >= self.young_start
    }

    #[inline(always)]
    fn remember_slot(&mut self) {
        self.is_remembered = true;
    }
}
