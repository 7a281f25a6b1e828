//! Induction analysis of the `long`s with which buffers and segments are accessed. Most are computed from `int` counters,
//! and so are linear only while those do not wrap.

use smallvec::SmallVec;

use super::induction::{Induction, Linear};
use crate::{Access, Alias, Binary, Cond, Graph, Kind, Op, Range, Test, Unary, Value};

/// How many operations may lie between a counter and an offset.
const MAX_DEPTH: u32 = 10;
/// An offset changes by no more than this in an iteration, so its change in 2^32 of them cannot overflow.
const MAX_STEP: u64 = 1 << 20;

/// The `int`s that offsets are computed from, each with how it is extended.
pub(super) type Extended = SmallVec<[(Unary, Linear); 2]>;

/// A `long` that is `start + step * n` in iteration `n`. The arithmetic wraps.
#[derive(Clone, Copy)]
pub(super) struct Offset {
    pub start: Value,
    pub step: i64,
}

/// The access of a plain load or store by a byte offset, and the inputs that make its address.
pub(super) fn raw_access(graph: &Graph, value: Value) -> Option<(Access, &[Value])> {
    match graph[value].op {
        Op::Load(access @ Access { alias: Alias::Raw(_), .. }) => Some((access, &graph[value].inputs)),
        Op::Store(access @ Access { alias: Alias::Raw(_), .. }) => Some((access, &graph[value].inputs[1..])),
        _ => None,
    }
}

impl Induction<'_> {
    /// How a `long` changes, as long as none of the `int`s that this adds to `extended` wraps.
    pub fn offset(&mut self, value: Value, extended: &mut Extended) -> Option<Offset> {
        self.offset_within(value, extended, MAX_DEPTH)
    }

    fn offset_within(&mut self, value: Value, extended: &mut Extended, depth: u32) -> Option<Offset> {
        if self.graph[value].kind != Some(Kind::Long) {
            return None;
        }
        let depth = depth.checked_sub(1)?;
        let inputs = self.graph[value].inputs.clone();
        let offset = match self.graph[value].op {
            op if op == Op::Phi || self.is_invariant(value) => {
                let Linear { start, step } = self.linear(value)?;
                Offset { start, step: self.graph.number(step)? }
            }
            Op::Unary(op @ (Unary::Convert | Unary::ZeroExtend)) => {
                let linear = self.linear(inputs[0])?;
                if !extended.contains(&(op, linear)) {
                    extended.push((op, linear));
                }
                Offset { start: self.widen(op, linear.start), step: self.graph.number(linear.step)? }
            }
            Op::Binary(op @ (Binary::Add | Binary::Sub)) => {
                let x = self.offset_within(inputs[0], extended, depth)?;
                let y = self.offset_within(inputs[1], extended, depth)?;
                let step = if op == Binary::Add { x.step + y.step } else { x.step - y.step };
                Offset { start: self.binary(op, x.start, y.start), step }
            }
            Op::Binary(op @ (Binary::Mul | Binary::Shl)) => {
                let number = self.graph.number(inputs[1])?;
                let factor = if op == Binary::Mul { number } else { 1i64.wrapping_shl(number as u32) };
                let x = self.offset_within(inputs[0], extended, depth)?;
                Offset { start: self.binary(op, x.start, inputs[1]), step: x.step.checked_mul(factor)? }
            }
            _ => return None,
        };
        (offset.step.unsigned_abs() <= MAX_STEP).then_some(offset)
    }

    /// The tests which show that none of the `int`s wraps up to an iteration, which is a `long` below 2^32.
    pub fn stay_in_range(&mut self, extended: &Extended, last_iteration: Value) -> Vec<Test> {
        let mut tests = Vec::new();
        for &(op, Linear { start, step }) in extended {
            let Range(least, greatest) =
                if op == Unary::Convert { Range::of(Kind::Int) } else { Range(0, u32::MAX.into()) };
            let (cond, bound) = if self.graph.range(step).0 < 0 { (Cond::Ge, least) } else { (Cond::Le, greatest) };
            let [first, step] = [self.widen(op, start), self.widen(Unary::Convert, step)];
            let change = self.binary(Binary::Mul, last_iteration, step);
            let last = self.binary(Binary::Add, first, change);
            tests.push(Test(cond, last, self.graph.integer(Kind::Long, bound)));
        }
        tests
    }

    /// The tests which show that a guard on `long`s holds up to an iteration.
    pub fn offset_predicates(&mut self, test @ Test(cond, x, y): Test, last_iteration: Value) -> Option<Vec<Test>> {
        let Test(cond, x, bound) = match [x, y].map(|it| self.is_invariant(it)) {
            [false, true] => test,
            [true, false] => Test(cond.swapped()?, y, x),
            _ => return None,
        };
        if cond == Cond::Disjoint {
            return self.alignment_predicates(x, bound);
        }
        // Each of these holds for one interval of numbers, if an unsigned bound is not negative.
        let is_unsigned = matches!(cond, Cond::Below | Cond::BelowOrEqual);
        if !is_unsigned
            && !matches!(cond, Cond::Lt | Cond::Le | Cond::Gt | Cond::Ge | Cond::SumFits | Cond::ProductFits)
        {
            return None;
        }
        let mut extended = Extended::new();
        let Offset { start, step } = self.offset(x, &mut extended)?;
        let change = self.with_constant(Binary::Mul, last_iteration, step);
        let last = self.binary(Binary::Add, start, change);
        let mut tests = self.stay_in_range(&extended, last_iteration);
        let zero = self.graph.integer(Kind::Long, 0);
        tests.push(if is_unsigned { Test(Cond::Ge, bound, zero) } else { Test(Cond::SumFits, start, change) });
        tests.extend([Test(cond, start, bound), Test(cond, last, bound)]);
        Some(tests)
    }

    /// Low bits that the step lacks never change, even if an `int` wraps.
    fn alignment_predicates(&mut self, x: Value, mask: Value) -> Option<Vec<Test>> {
        let bits =
            self.graph.number(mask).filter(|&bits| (0..MAX_STEP as i64).contains(&bits) && bits & (bits + 1) == 0)?;
        let parts = if self.graph[x].op == Op::Binary(Binary::Or) { self.graph[x].inputs.to_vec() } else { vec![x] };
        let test_of = |part| {
            let offset = self.offset(part, &mut Extended::new()).filter(|offset| offset.step & bits == 0)?;
            Some(Test(Cond::Disjoint, offset.start, mask))
        };
        parts.into_iter().map(test_of).collect()
    }
}
