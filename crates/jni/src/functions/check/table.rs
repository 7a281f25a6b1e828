//! A function table whose entries check a call before they pass it on, so that the usual table has no cost.
//!
//! No function has more than six integer parameters, or more than one of floating point. So one wrapper can pass on the
//! registers of any, and need only know which register has the result.

use std::mem::transmute;

use super::rules::{self, CALLS, CALLS_EXACT, CALLS_STATIC, CONSTRUCTS};
use crate::abi::forward_variadic;
use crate::table::{FUNCTIONS, LENGTH, Table};

/// The register of a result.
trait Register {
    fn map(self, change: impl FnOnce(u64) -> u64) -> Self;
}

impl Register for u64 {
    fn map(self, change: impl FnOnce(u64) -> u64) -> Self {
        change(self)
    }
}

impl Register for f64 {
    fn map(self, change: impl FnOnce(u64) -> u64) -> Self {
        Self::from_bits(change(self.to_bits()))
    }
}

/// `IS_VARIADIC` says that C code has called the function before `SLOT`.
#[allow(unconditional_panic, reason = "as for `fill`")]
extern "C" fn wrapper<const SLOT: usize, const IS_VARIADIC: bool, R: Register>(
    env: u64,
    a: u64,
    b: u64,
    c: u64,
    d: u64,
    e: u64,
    float: f64,
) -> R {
    let mut arguments = [a, b, c, d];
    let own = super::before(SLOT, env, &mut arguments);
    let [a, b, c, d] = arguments;
    // SAFETY: the function ignores the registers that it has no parameters for, and `R` is in that of its result.
    let function =
        unsafe { transmute::<*const (), extern "C" fn(u64, u64, u64, u64, u64, u64, f64) -> R>(FUNCTIONS.0[SLOT]) };
    let called = SLOT.saturating_sub(IS_VARIADIC.into());
    function(env, a, b, c, d, e, float).map(|result| super::after(called, own, arguments, result))
}

/// A variadic function, which calls the one in `SLOT` with a `va_list`.
#[unsafe(naked)]
unsafe extern "C" fn after_three<const SLOT: usize, R: Register>() {
    forward_variadic!(3, wrapper::<SLOT, true, R>)
}

#[unsafe(naked)]
unsafe extern "C" fn after_four<const SLOT: usize, R: Register>() {
    forward_variadic!(4, wrapper::<SLOT, true, R>)
}

/// Fills in the entry that leads to the function in `SLOT`, and that of its variadic form.
#[allow(
    unconditional_panic,
    arithmetic_overflow,
    reason = "it is named, but not called, for the numbers around the table"
)]
const fn fill<const SLOT: usize, R: Register>(table: &mut [*const (); LENGTH]) {
    const fn takes_list(slot: usize, first: usize, count: usize) -> bool {
        slot >= first && slot < first + 3 * count && (slot - first) % 3 == 1
    }
    table[SLOT] = wrapper::<SLOT, false, R> as *const ();
    if takes_list(SLOT, CALLS_EXACT, 10) {
        table[SLOT - 1] = after_four::<SLOT, R> as *const ();
    } else if takes_list(SLOT, CONSTRUCTS, 1) || takes_list(SLOT, CALLS, 10) || takes_list(SLOT, CALLS_STATIC, 10) {
        table[SLOT - 1] = after_three::<SLOT, R> as *const ();
    }
}

macro_rules! fill_all {
    ($table:ident [$($high:literal)*] $lows:tt) => { $(fill_all!($table $high $lows);)* };
    ($table:ident $high:literal [$($low:literal)*]) => {$({
        const SLOT: usize = 16 * $high + $low;
        if SLOT >= rules::FIRST && SLOT < LENGTH {
            if rules::returns_float(SLOT) { fill::<SLOT, f64>(&mut $table) } else { fill::<SLOT, u64>(&mut $table) }
        }
    })*};
}

#[allow(clippy::identity_op, clippy::erasing_op, reason = "the macro counts from 0")]
pub(crate) static CHECKED: Table = {
    assert!(LENGTH <= 16 * 15);
    let mut table = [std::ptr::null(); LENGTH];
    fill_all!(table [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14] [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15]);
    Table(table)
};
