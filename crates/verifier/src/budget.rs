//! Limits on the work and memory that a class file can demand.

use crate::Problem;
use crate::fault::Checked;

/// The most steps for one method. A step copies or compares one slot, or looks at one handler or superclass.
pub const MAX_METHOD_STEPS: usize = 1 << 27;

/// The most steps for all the methods of a class together.
pub const MAX_CLASS_STEPS: usize = 1 << 29;

/// The most slots, of four bytes each, in the stored frames of one method.
pub const MAX_METHOD_SLOTS: usize = 1 << 24;

/// What is left of the limits.
pub(crate) struct Budget {
    method_steps: usize,
    /// The steps left for the class, not counting those granted to the current method.
    class_steps: usize,
    slots: usize,
}

impl Budget {
    pub fn new() -> Self {
        Self { method_steps: 0, class_steps: MAX_CLASS_STEPS, slots: 0 }
    }

    pub fn start_method(&mut self) {
        let left = self.class_steps + self.method_steps;
        self.method_steps = left.min(MAX_METHOD_STEPS);
        self.class_steps = left - self.method_steps;
        self.slots = MAX_METHOD_SLOTS;
    }

    #[inline]
    pub fn spend(&mut self, steps: usize) -> Checked {
        self.method_steps = self.method_steps.checked_sub(steps).ok_or(Problem::TooComplex)?;
        Ok(())
    }

    /// Accounts for slots that stay until the method is done.
    #[inline]
    pub fn store(&mut self, slots: usize) -> Checked {
        self.slots = self.slots.checked_sub(slots).ok_or(Problem::TooComplex)?;
        self.spend(slots)
    }
}
