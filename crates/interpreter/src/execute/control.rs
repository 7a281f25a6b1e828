//! Jumps and returns.

use ijen_runtime::Slot;

use super::operands::{Place, Word, operation};
use super::{Continuation, Dispatch, Exit, Machine};
use crate::execute::slow;

operation!(
    /// Its operand word is the target.
    Goto<; const POLLS: bool>,
    |m, K| if POLLS && (m.must_poll() || m.burns_last_fuel()) { m.slow(slow::poll) } else { Dispatch::run(m.at(m.ip.target(1))) }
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

operation!(Branch<T: Comparable, A: Place, B: Place; const OUTCOMES: u8, const POLLS: bool>, |m, K| {
    if POLLS && (m.must_poll() || m.burns_last_fuel()) {
        return m.slow(slow::poll);
    }
    if holds::<T, OUTCOMES>(A::read(m, 1, 3), B::read(m, 2, 3)) {
        // Keeps this a branch. A conditional move would make the next instruction wait for the comparison.
        std::hint::black_box(());
        return Dispatch::run(m.at(m.ip.target(2)));
    }
    K::run(m.advance(3 + B::words::<T>()))
});

const COUNT: usize = 2;
const DEFAULT: usize = 3;
const CASES: usize = 4;

operation!(
    /// The 32-bit operand is the first key, and each key from there has a target.
    TableSwitch<A: Place>,
    |m, K| {
        if m.must_poll() {
            return m.slow(slow::poll);
        }
        let index = A::read::<i32>(m, 1, 2).cast_unsigned().wrapping_sub(m.ip.operand()) as usize;
        Dispatch::run(m.at(m.ip.target(if index < m.ip.word(COUNT) as usize { CASES + index } else { DEFAULT })))
    }
);

operation!(
    /// Each case is a key and a target, in order of the keys.
    LookupSwitch<A: Place>,
    |m, K| {
        if m.must_poll() {
            return m.slow(slow::poll);
        }
        let (key, mut low, mut high) = (A::read::<i32>(m, 1, 2), 0, m.ip.word(COUNT) as usize);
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

/// Returns from a method that ran as compiled code or as an intrinsic. If that has missed a page of a mapped file, the
/// call throws instead.
#[inline(always)]
pub(crate) fn return_unless_faulted(m: Machine, value: Slot) -> Exit {
    if m.context().has_fault()
        && let Some(call) = m.fp.interpreted_call()
    {
        return Machine { ip: call, fp: m.fp.close().1, ..m }.slow(slow::missing_page);
    }
    return_slot(m, value)
}

operation!(
    /// Reading the value as a `T` narrows it as JVMS §6.5 ireturn asks.
    Return<T: Word, A: Place>,
    |m, K| return_slot(m, A::read::<T>(m, 0, 2).to_slot())
);

operation!(ReturnVoid, |m, K| {
    let (ip, fp, _) = m.fp.close();
    Dispatch::run(Machine { ip, fp, ..m })
});
