//! The sizing policy. All sizes are in 8-byte units.
//!
//! More memory means fewer collections. If each costs `work`, then the time that they take falls with `work / size`
//! while the memory rises with `size`, and the sum of the two is least at `size = √(price × work)`. Both generations
//! follow that rule, each with its price. The pause goal then caps the nursery.

mod nursery;
mod old;

pub(super) use self::nursery::NurseryPolicy;
pub(super) use self::old::{OldPolicy, Schedule};

const MB: u32 = (1 << 20) / 8;

/// The size at which memory and collections together cost least.
fn balanced_size(price: u32, work: u32) -> u32 {
    (u64::from(price) * u64::from(work)).isqrt() as u32
}
