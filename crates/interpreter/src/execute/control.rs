//! Jumps and returns.

use ijen_runtime::Slot;

use super::operands::{Location, Word, operation};
use super::{Continuation, Dispatch, Exit, Machine};
use crate::execute::slow;

operation!(
    /// An unconditional jump, whose operand word is the target.
    Goto<; const POLLS: bool>,
    |m, K| if POLLS && (m.must_poll() || m.is_sample_due()) { m.slow(slow::poll) } else { Dispatch::run(m.at(m.ip.target(1))) }
);

/// Whether comparing two values has one of the [`ijen_regcode::Outcomes`].
#[inline(always)]
#[allow(clippy::neg_cmp_op_on_partial_ord, reason = "NaN is what the negations are for")]
fn holds<T: PartialOrd, const OUTCOMES: u8>(left: T, right: T) -> bool {
    match OUTCOMES {
        1 => left < right,
        2 => left == right,
        3 => left <= right,
        4 => left > right,
        6 => left >= right,
        9 => !(left >= right),
        11 => !(left > right),
        12 => !(left <= right),
        14 => !(left < right),
        _ => left != right,
    }
}

pub(crate) trait Comparable: Word + PartialOrd {}
impl<T: Word + PartialOrd> Comparable for T {}

operation!(Branch<T: Comparable, A: Location, B: Location; const OUTCOMES: u8, const POLLS: bool>, |m, K| {
    if POLLS && (m.must_poll() || m.is_sample_due()) {
        return m.slow(slow::poll);
    }
    if holds::<T, OUTCOMES>(A::read(m, 1, 3), B::read(m, 2, 3)) {
        // Keeps this a branch. A conditional move would make the next instruction wait for the comparison.
        std::hint::black_box(());
        return Dispatch::run(m.at(m.ip.target(2)));
    }
    K::run(m.advance(3 + B::words::<T>()))
});

// The words of a switch.
const COUNT: usize = 2;
const DEFAULT: usize = 3;
const CASES: usize = 4;

operation!(
    /// A dense switch. The 32-bit operand is the first key, and each key from there has a target.
    TableSwitch<A: Location>,
    |m, K| {
        if m.must_poll() {
            return m.slow(slow::poll);
        }
        let index = A::read::<i32>(m, 1, 2).cast_unsigned().wrapping_sub(m.ip.operand()) as usize;
        Dispatch::run(m.at(m.ip.target(if index < m.ip.word(COUNT) as usize { CASES + index } else { DEFAULT })))
    }
);

operation!(
    /// A sparse switch. Each case is a key and a target, sorted by key.
    LookupSwitch<A: Location>,
    |m, K| {
        if m.must_poll() {
            return m.slow(slow::poll);
        }
        let key = A::read::<i32>(m, 1, 2);
        let mut low = 0;
        let mut high = m.ip.word(COUNT) as usize;
        while low < high {
            let middle = (low + high) / 2;
            match (m.ip.word(CASES + 2 * middle) as i32).cmp(&key) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Greater => high = middle,
                std::cmp::Ordering::Equal => return Dispatch::run(m.at(m.ip.target(CASES + 2 * middle + 1))),
            }
        }
        Dispatch::run(m.at(m.ip.target(DEFAULT)))
    }
);

#[inline(always)]
pub(crate) fn return_slot(m: Machine, value: Slot) -> Exit {
    let (ip, fp, result) = m.fp.close();
    Dispatch::run(Machine { ip, fp, ..m }.produce_any(result, value))
}

/// Returns from a method that ran as compiled code or as an intrinsic. If that has faulted on a mapped file, the
/// call throws instead.
#[inline(always)]
pub(crate) fn return_unless_faulted(m: Machine, value: Slot) -> Exit {
    if m.context().has_fault()
        && let Some(call) = m.fp.interpreted_call()
    {
        return Machine { ip: call, fp: m.fp.close().1, ..m }.slow(slow::page_fault);
    }
    return_slot(m, value)
}

operation!(
    /// Returns a value. Reading it as a `T` narrows it as JVMS §6.5 ireturn asks.
    Return<T: Word, A: Location>,
    |m, K| return_slot(m, A::read::<T>(m, 0, 2).to_slot())
);

operation!(ReturnVoid, |m, K| {
    let (ip, fp, _) = m.fp.close();
    Dispatch::run(Machine { ip, fp, ..m })
});
