//! The limits on the compiler's time and memory for one request. Past them the method stays interpreted.
//!
//! They count work and not seconds, so a busy machine compiles the same methods as an idle one.

use crate::backend::Bailout;

/// The most backend instructions, exits included. The backend needs about a kilobyte for each.
pub(crate) const MAX_INSTRUCTIONS: usize = 60_000;
/// The most stack slots in all the frame states that one function copies, at about 64 bytes each.
pub(crate) const MAX_COPIED_SLOTS: usize = 1_000_000;
/// The most visits of steps, handlers and blocks in the analysis of one method.
pub(crate) const MAX_ANALYSIS_WORK: usize = 50_000_000;

/// What is left of a limit.
pub(crate) struct Budget(usize);

impl Budget {
    pub fn new(limit: usize) -> Self {
        Self(limit)
    }

    pub fn spend(&mut self, amount: usize) -> Result<(), Bailout> {
        self.0 = self.0.checked_sub(amount).ok_or(Bailout::TooLarge)?;
        Ok(())
    }
}
