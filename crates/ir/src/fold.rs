//! Constant folding and algebraic simplification, and the ranges of integers.

use ijen_classfile::{BasicType, Kind};

use crate::{Alias, Binary, BlockId, Cond, Graph, Op, Test, Unary, Value, ValueTable};

/// How far [`Graph::range`] follows inputs.
const RANGE_DEPTH: u32 = 4;

/// The least and the greatest value that an integer may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range(pub i64, pub i64);

impl Range {
    /// All values of an `int` or a `long`.
    pub fn of(kind: Kind) -> Self {
        if kind == Kind::Long { Self(i64::MIN, i64::MAX) } else { Self(i32::MIN.into(), i32::MAX.into()) }
    }

    /// All values of a type that is narrower than `int`.
    pub fn of_narrow(memory: BasicType) -> Option<Self> {
        match memory {
            BasicType::Boolean | BasicType::Byte => Some(Self(-128, 127)),
            BasicType::Short => Some(Self(-32768, 32767)),
            BasicType::Char => Some(Self(0, 65535)),
            _ => None,
        }
    }

    /// Whether `other` has all its values.
    pub fn is_within(self, other: Self) -> bool {
        other.0 <= self.0 && self.1 <= other.1
    }
}

impl Unary {
    fn narrows_to(self) -> Option<Range> {
        match self {
            Self::ToByte => Range::of_narrow(BasicType::Byte),
            Self::ToShort => Range::of_narrow(BasicType::Short),
            Self::ToChar => Range::of_narrow(BasicType::Char),
            _ => None,
        }
    }
}

pub(crate) fn bit_width(kind: Kind) -> u32 {
    32 * kind.slots() as u32
}

fn unsigned(kind: Kind, number: i64) -> u64 {
    if kind == Kind::Long { number.cast_unsigned() } else { (number as u32).into() }
}

fn evaluate(op: Binary, kind: Kind, x: i64, y: i64) -> Option<i64> {
    let distance = y as u32 % bit_width(kind);
    Some(match op {
        Binary::Add => x.wrapping_add(y),
        Binary::Sub => x.wrapping_sub(y),
        Binary::Mul => x.wrapping_mul(y),
        Binary::Div if y != 0 => x.wrapping_div(y),
        Binary::Rem if y != 0 => x.wrapping_rem(y),
        Binary::And => x & y,
        Binary::Or => x | y,
        Binary::Xor => x ^ y,
        Binary::Shl => x << distance,
        Binary::Shr => x >> distance,
        Binary::Ushr => (unsigned(kind, x) >> distance).cast_signed(),
        _ => return None,
    })
}

impl Graph {
    /// What an integer's own definition says of its values.
    pub fn range(&self, value: Value) -> Range {
        self.range_within(value, RANGE_DEPTH)
    }

    fn range_within(&self, value: Value, depth: u32) -> Range {
        if let Some(number) = self.number(value) {
            return Range(number, number);
        }
        let all = Range::of(self.kind(value));
        depth
            .checked_sub(1)
            .and_then(|depth| self.derive_range(value, depth))
            .filter(|it| it.is_within(all))
            .unwrap_or(all)
    }

    fn derive_range(&self, value: Value, depth: u32) -> Option<Range> {
        let node = &self[value];
        let input = |index: usize| self.range_within(node.inputs[index], depth);
        let union = |a: Range, b: Range| Range(a.0.min(b.0), a.1.max(b.1));
        let width = bit_width(node.kind?);
        let distance = || self.number(node.inputs[1]).map(|it| it as u32 % width);
        match node.op {
            // The only immutable `int` that an object has is the length of an array.
            Op::Load(access) if access.alias == Alias::Immutable && access.memory == BasicType::Int => {
                (self.kind(node.inputs[0]) == Kind::Reference).then_some(Range(0, i32::MAX.into()))
            }
            Op::Load(access) => Range::of_narrow(access.memory),
            Op::IsSubtype => Some(Range(0, 1)),
            Op::Select(_) => Some(union(input(2), input(3))),
            // The phi of a loop has one input until the loop is closed.
            Op::Phi if (2..=4).contains(&node.inputs.len()) && self.is_complete(value) => {
                (0..node.inputs.len()).map(input).reduce(union)
            }
            Op::Unary(Unary::LeadingZeros | Unary::TrailingZeros | Unary::BitCount) => Some(Range(0, 64)),
            Op::Unary(Unary::Convert) if !self.is_floating_point(node.inputs[0]) => Some(input(0)),
            Op::Unary(Unary::ZeroExtend) => {
                Some(Some(input(0)).filter(|it| it.0 >= 0).unwrap_or(Range(0, u32::MAX.into())))
            }
            Op::Unary(op) => op.narrows_to(),
            Op::Binary(Binary::Add) => {
                let [x, y] = [input(0), input(1)];
                Some(Range(x.0.checked_add(y.0)?, x.1.checked_add(y.1)?))
            }
            Op::Binary(Binary::Sub) => {
                let [x, y] = [input(0), input(1)];
                Some(Range(x.0.checked_sub(y.1)?, x.1.checked_sub(y.0)?))
            }
            Op::Binary(Binary::Shl) => {
                let (Range(low, high), factor) = (input(0), 2i64.checked_pow(distance()?)?);
                Some(Range(low.checked_mul(factor)?, high.checked_mul(factor)?))
            }
            Op::Binary(Binary::And) => {
                [input(0), input(1)].into_iter().filter(|it| it.0 >= 0).map(|it| it.1).min().map(|high| Range(0, high))
            }
            Op::Binary(Binary::Shr | Binary::Ushr) => match (input(0), distance()) {
                (Range(low @ 0.., high), Some(distance)) => Some(Range(low >> distance, high >> distance)),
                (Range(0.., high), None) => Some(Range(0, high)),
                (Range(low, high), Some(distance)) if node.op == Op::Binary(Binary::Shr) => {
                    Some(Range(low >> distance, high >> distance))
                }
                (_, Some(distance @ 1..)) => Some(Range(0, (u64::MAX >> (64 - width) >> distance).cast_signed())),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether a phi is that of a plain merge, which has all its inputs from the start.
    fn is_complete(&self, phi: Value) -> bool {
        let first = self[self[phi].block].predecessors.first();
        first.is_some_and(|&first| self[first].nodes.last().is_some_and(|&last| self[last].op == Op::Goto))
    }

    /// Whether a test always holds or never does, by its operands alone.
    pub fn decide(&self, Test(cond, x, y): Test) -> Option<bool> {
        use Cond::*;
        if self.is_floating_point(x) || matches!(cond, Answered | Declined) {
            return None;
        }
        if matches!(cond, Ne | Ge | Le | AboveOrEqual | BelowOrEqual | Overlapping)
            || matches!(cond, SumOverflows | DifferenceOverflows | ProductOverflows)
        {
            return self.decide(Test(cond.negated(false), x, y)).map(|holds| !holds);
        }
        if x == y && matches!(cond, Eq | Lt | Gt | Below | Above) {
            return Some(cond == Eq);
        }
        if self.kind(x) == Kind::Reference {
            let is_known = |value: Value| matches!(self[value].op, Op::Constant(_) | Op::Object(_));
            return (is_known(x) && is_known(y)).then_some(false);
        }
        let [a, b] = [x, y].map(|value| self.range(value));
        let is_less = |a: Range, b: Range| if a.1 < b.0 { Some(true) } else { (a.0 >= b.1).then_some(false) };
        let is_below = |a: Range, b: Range| match (a, b) {
            (Range(0.., _), Range(0.., _)) => is_less(a, b),
            (Range(_, ..0), Range(0.., _)) | (_, Range(0, 0)) => Some(false),
            _ => None,
        };
        let fits = |combine: fn(i128, i128) -> i128| {
            let all = Range::of(self.kind(x));
            let corners = [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)];
            let is_inside = |(p, q): (i64, i64)| (all.0.into()..=all.1.into()).contains(&combine(p.into(), q.into()));
            corners.into_iter().all(is_inside).then_some(true)
        };
        match cond {
            Eq if a.1 < b.0 || b.1 < a.0 => Some(false),
            Eq => (a.0 == a.1 && a == b).then_some(true),
            Lt => is_less(a, b),
            Gt => is_less(b, a),
            Below => is_below(a, b),
            Above => is_below(b, a),
            Disjoint => Some(self.number(x)? & self.number(y)? == 0),
            SumFits => fits(|p, q| p + q),
            DifferenceFits => fits(|p, q| p - q),
            ProductFits => fits(|p, q| p * q),
            _ => None,
        }
    }

    /// The same test in its usual form: with a constant on the right, and on the operands of a value that it decodes.
    pub fn canonical(&mut self, test @ Test(cond, x, y): Test) -> Test {
        if self[x].op.floats()
            && !self[y].op.floats()
            && let Some(swapped) = cond.swapped()
        {
            return self.canonical(Test(swapped, y, x));
        }
        let (Cond::Eq | Cond::Ne, Some(number)) = (cond, self.number(y)) else { return test };
        let inputs = self[x].inputs.clone();
        let equal = match self[x].op {
            Op::Binary(Binary::And) if number == 0 => Test(Cond::Disjoint, inputs[0], inputs[1]),
            Op::Select(inner) => {
                let inner = Test(inner, inputs[0], inputs[1]);
                match [2, 3].map(|index| self.number(inputs[index]).map(|it| it == number)) {
                    [Some(true), Some(false)] => inner,
                    [Some(false), Some(true)] => self.negated(inner),
                    _ => return test,
                }
            }
            _ => return test,
        };
        if cond == Cond::Eq { equal } else { self.negated(equal) }
    }
}

impl ValueTable {
    /// A simpler value for a pure operation, whose nodes it adds to the block.
    pub(crate) fn simplify(
        &mut self,
        graph: &mut Graph,
        block: BlockId,
        op: Op,
        kind: Kind,
        inputs: &[Value],
    ) -> Option<Value> {
        match op {
            Op::Unary(op) => self.simplify_unary(graph, block, op, kind, inputs[0]),
            Op::Binary(op) if matches!(kind, Kind::Int | Kind::Long) => {
                self.simplify_binary(graph, block, op, kind, [inputs[0], inputs[1]])
            }
            Op::Select(_) if inputs[2] == inputs[3] => Some(inputs[2]),
            Op::Select(cond) => match self.decide(graph, block, Test(cond, inputs[0], inputs[1])) {
                Some(holds) => Some(inputs[if holds { 2 } else { 3 }]),
                None => self.select_addend(graph, block, cond, inputs),
            },
            Op::IsSubtype if inputs[0] == inputs[1] => Some(graph.int(1)),
            _ => None,
        }
    }

    /// `c ? x + y : x` as `x + (c ? y : 0)`, whose selection does not depend on `x`.
    fn select_addend(&mut self, graph: &mut Graph, block: BlockId, cond: Cond, inputs: &[Value]) -> Option<Value> {
        let (side, op, x, y) = [(2, 3), (3, 2)].into_iter().find_map(|(side, other)| {
            let sum = &graph[inputs[side]];
            let Op::Binary(op @ (Binary::Add | Binary::Sub)) = sum.op else { return None };
            (sum.inputs[0] == inputs[other]).then_some((side, op, sum.inputs[0], sum.inputs[1]))
        })?;
        let kind = graph.kind(x);
        let zero = graph.integer(kind, 0);
        let mut operands = [inputs[0], inputs[1], zero, zero];
        operands[side] = y;
        let addend = self.pure(graph, block, Op::Select(cond), kind, &operands);
        Some(self.binary(graph, block, op, x, addend))
    }

    fn simplify_unary(&mut self, graph: &mut Graph, block: BlockId, op: Unary, kind: Kind, x: Value) -> Option<Value> {
        let from = graph.kind(x);
        if op == Unary::Bits {
            return match graph[x].op {
                Op::Constant(bits) => Some(graph.constant(kind, bits)),
                Op::Unary(Unary::Bits) => Some(graph[x].inputs[0]),
                _ => None,
            };
        }
        if graph.is_floating_point(x) {
            return None;
        }
        if let Some(number) = graph.number(x) {
            let result = match (op, kind) {
                (Unary::Convert, Kind::Float) => (number as f32).to_bits().into(),
                (Unary::Convert, Kind::Double) => (number as f64).to_bits().cast_signed(),
                (Unary::Convert, _) => number,
                (Unary::ZeroExtend, _) => (number as u32).into(),
                (Unary::Negate, _) => number.wrapping_neg(),
                (Unary::ToByte, _) => (number as i8).into(),
                (Unary::ToShort, _) => (number as i16).into(),
                (Unary::ToChar, _) => (number as u16).into(),
                (Unary::LeadingZeros, _) => (unsigned(from, number).leading_zeros() + bit_width(from) - 64).into(),
                (Unary::TrailingZeros, _) => number.trailing_zeros().min(bit_width(from)).into(),
                _ => return None,
            };
            return Some(graph.integer(kind, result));
        }
        match (op, kind, graph[x].op) {
            (Unary::Convert, Kind::Int, Op::Unary(Unary::Convert | Unary::ZeroExtend)) => {
                Some(graph[x].inputs[0]).filter(|&original| graph.kind(original) == Kind::Int)
            }
            (Unary::Convert, Kind::Long, _) if graph.range(x).0 >= 0 => {
                Some(self.pure(graph, block, Op::Unary(Unary::ZeroExtend), kind, &[x]))
            }
            _ => graph.range(x).is_within(op.narrows_to()?).then_some(x),
        }
    }

    fn simplify_binary(
        &mut self,
        graph: &mut Graph,
        block: BlockId,
        op: Binary,
        kind: Kind,
        [x, y]: [Value; 2],
    ) -> Option<Value> {
        use Binary::*;
        let constant = match (graph.number(x), graph.number(y)) {
            (Some(a), Some(b)) => return evaluate(op, kind, a, b).map(|result| graph.integer(kind, result)),
            (Some(_), None) if op.is_commutative() => return Some(self.binary(graph, block, op, y, x)),
            (_, Some(constant)) => constant,
            (Some(0), None) if matches!(op, Shl | Shr | Ushr) => return Some(x),
            _ if x == y && matches!(op, Sub | Xor) => return Some(graph.integer(kind, 0)),
            _ if x == y && matches!(op, And | Or) => return Some(x),
            _ if op == Or => {
                return self.find_rotation(graph, block, x, y).or_else(|| self.find_rotation(graph, block, y, x));
            }
            _ => return None,
        };
        let inner = if graph[x].op == Op::Binary(op) { graph.number(graph[x].inputs[1]) } else { None };
        match (op, constant) {
            (Add | Sub | Or | Xor, 0) | (Mul | Div, 1) | (And, -1) => Some(x),
            (Shl | Shr | Ushr | RotateRight, _) if (constant as u32).is_multiple_of(bit_width(kind)) => Some(x),
            (Mul | And, 0) | (Or, -1) => Some(y),
            (Sub, _) => Some(self.with_constant(graph, block, Add, x, constant.wrapping_neg())),
            (Add | And | Or | Xor | Mul, _) if inner.is_some() => {
                Some(self.with_constant(graph, block, op, graph[x].inputs[0], evaluate(op, kind, inner?, constant)?))
            }
            (Mul, 2..) if constant.count_ones() == 1 => {
                Some(self.with_constant(graph, block, Shl, x, constant.trailing_zeros().into()))
            }
            (And, 1..) if constant & constant.wrapping_add(1) == 0 && graph.range(x).is_within(Range(0, constant)) => {
                Some(x)
            }
            (Div | Rem, _) if constant != 0 => self.divide_by_constant(graph, block, op, x, constant),
            _ => None,
        }
    }

    /// `x >>> n | x << (width - n)`, for a constant `n`.
    fn find_rotation(&mut self, graph: &mut Graph, block: BlockId, right: Value, left: Value) -> Option<Value> {
        let (Op::Binary(Binary::Ushr), Op::Binary(Binary::Shl)) = (graph[right].op, graph[left].op) else {
            return None;
        };
        let [x, distance] = graph[right].inputs[..] else { return None };
        let total = graph.number(distance)? + graph.number(graph[left].inputs[1])?;
        let is_rotation = graph[left].inputs[0] == x && total % i64::from(bit_width(graph.kind(x))) == 0;
        is_rotation.then(|| self.binary(graph, block, Binary::RotateRight, x, distance))
    }
}
