//! Java's arithmetic on each lane, and reductions.

use ijen_classfile::{BasicType, Kind};

use super::{Composer, Simd, Species, bit_width, bits_of, integral, is_floating};
use crate::vector::LaneOp;
use crate::{Binary, Cond, Op, Unary, Value};

/// An operation on the same lane of two vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Lanewise {
    /// The distance of a shift or a rotation is less than the lane's width. It is a vector, or one `int` for all lanes.
    Binary(Binary),
    RotateLeft,
    Min,
    Max,
    UnsignedMin,
    UnsignedMax,
    /// `Add` or `Sub` of integers, which gives the nearest limit in place of wrapping. So does the next.
    Saturating(Binary),
    UnsignedSaturating(Binary),
}

impl Composer<'_> {
    fn sign_bit(&mut self, lane: BasicType) -> Value {
        self.splat(lane, 1 << (bit_width(lane) - 1))
    }

    fn flip_sign(&mut self, lane: BasicType, x: Value) -> Value {
        let sign = self.sign_bit(lane);
        self.bitwise(Binary::Xor, x, sign)
    }

    /// An operation on each lane of one vector.
    pub fn unary(&mut self, op: Unary, lane: BasicType, x: Value) -> Option<Value> {
        Some(match (op, is_floating(lane)) {
            (Unary::Sqrt, true) => self.simd(Simd::Unary(op, lane, lane), &[x]),
            (Unary::Negate, true) => self.flip_sign(lane, x),
            (Unary::Abs, true) => {
                let magnitude = self.splat(lane, !(1 << (bit_width(lane) - 1)));
                self.and(x, magnitude)
            }
            (Unary::Negate, false) => {
                let zero = self.splat(lane, 0);
                self.plain(Binary::Sub, lane, zero, x)
            }
            (Unary::Abs, false) => {
                let negated = self.unary(Unary::Negate, lane, x)?;
                self.binary(Lanewise::Max, lane, x, negated)?
            }
            (Unary::BitCount, false) => self.count_bits(lane, x)?,
            (Unary::TrailingZeros, false) => {
                let negated = self.unary(Unary::Negate, lane, x)?;
                let from_lowest = self.bitwise(Binary::Or, x, negated);
                let zeros = self.not(from_lowest);
                self.count_bits(lane, zeros)?
            }
            (Unary::LeadingZeros, false) => {
                let mut from_highest = x;
                for step in 0..bit_width(lane).ilog2() {
                    let shifted = self.shift_by(Binary::Ushr, lane, from_highest, 1 << step)?;
                    from_highest = self.bitwise(Binary::Or, from_highest, shifted);
                }
                let zeros = self.not(from_highest);
                self.count_bits(lane, zeros)?
            }
            (Unary::ReverseBytes, false) => {
                let indexes = self.constant(BasicType::Byte, |index| (index ^ (lane.size() - 1)) as i64);
                self.simd(Simd::ShuffleBytes, &[x, indexes])
            }
            _ => return None,
        })
    }

    /// Looks up each half of a byte in a table, and then adds up the bytes of a lane.
    fn count_bits(&mut self, lane: BasicType, x: Value) -> Option<Value> {
        let table = self.constant(BasicType::Byte, |index| (index % 16).count_ones().into());
        let low_half = self.splat(BasicType::Byte, 15);
        let halves = [self.and(x, low_half), self.shift_by(Binary::Ushr, BasicType::Byte, x, 4)?];
        let [low, high] = halves.map(|half| self.simd(Simd::ShuffleBytes, &[table, half]));
        let counts = self.plain(Binary::Add, BasicType::Byte, low, high);
        match lane {
            BasicType::Byte => Some(counts),
            BasicType::Long => {
                let zero = self.splat(lane, 0);
                Some(self.simd(Simd::SumDistances, &[counts, zero]))
            }
            _ => {
                let ones = self.splat(BasicType::Byte, 1);
                let sums = self.plain(Binary::Mul, lane, counts, ones);
                self.shift_by(Binary::Ushr, lane, sums, bit_width(lane) - 8)
            }
        }
    }

    /// An operation on the same lanes of two vectors.
    pub fn binary(&mut self, op: Lanewise, lane: BasicType, x: Value, y: Value) -> Option<Value> {
        use Binary::{And, Mul, Or, RotateRight, Shl, Shr, Ushr, Xor};
        match op {
            Lanewise::Min | Lanewise::Max => Some(self.extreme(op == Lanewise::Min, lane, x, y)),
            Lanewise::UnsignedMin | Lanewise::UnsignedMax => {
                let [x, y] = [x, y].map(|it| self.flip_sign(lane, it));
                let extreme = self.extreme(op == Lanewise::UnsignedMin, lane, x, y);
                Some(self.flip_sign(lane, extreme))
            }
            Lanewise::Saturating(op) => self.saturating(op, lane, x, y),
            Lanewise::UnsignedSaturating(op) => {
                let room = if op == Binary::Add { self.not(x) } else { x };
                let limited = self.binary(Lanewise::UnsignedMin, lane, y, room)?;
                Some(self.plain(op, lane, x, limited))
            }
            Lanewise::Binary(op @ (And | Or | Xor)) => Some(self.bitwise(op, x, y)),
            Lanewise::Binary(op @ (Shl | Shr | Ushr)) => self.shift(op, lane, x, y),
            Lanewise::Binary(RotateRight) => self.rotate([Ushr, Shl], lane, x, y),
            Lanewise::RotateLeft => self.rotate([Shl, Ushr], lane, x, y),
            Lanewise::Binary(Mul) if lane == BasicType::Byte => self.multiply_bytes(x, y),
            Lanewise::Binary(Mul) if lane == BasicType::Long => self.multiply_longs(x, y),
            Lanewise::Binary(op) => LaneOp::Binary(op).exists_for(lane).then(|| self.plain(op, lane, x, y)),
        }
    }

    /// `x * y + z`, rounded once.
    pub fn fused_multiply_add(&mut self, lane: BasicType, operands: [Value; 3]) -> Option<Value> {
        is_floating(lane).then(|| self.simd(Simd::FusedMultiplyAdd(lane), &operands))
    }

    fn extreme(&mut self, is_min: bool, lane: BasicType, x: Value, y: Value) -> Value {
        if lane == BasicType::Long {
            let is_greater = self.simd(Simd::Binary(LaneOp::Greater, lane), &[x, y]);
            return if is_min { self.blend(x, y, is_greater) } else { self.blend(y, x, is_greater) };
        }
        let op = Simd::Binary(if is_min { LaneOp::Min } else { LaneOp::Max }, lane);
        let extreme = self.simd(op, &[x, y]);
        if !is_floating(lane) {
            return extreme;
        }
        // The two orders differ only for the two zeros, and for NaN.
        let other = self.simd(op, &[y, x]);
        let joined = self.bitwise(if is_min { Binary::Or } else { Binary::And }, extreme, other);
        [y, x].into_iter().fold(joined, |result, operand| {
            let is_number = self.simd(Simd::Compare(Cond::Eq, lane), &[operand, operand]);
            self.blend(operand, result, is_number)
        })
    }

    /// A sum wraps if it moves against the sign of the addend, and a difference if it moves with it.
    fn saturating(&mut self, op: Binary, lane: BasicType, x: Value, y: Value) -> Option<Value> {
        let [result, zero] = [self.plain(op, lane, x, y), self.splat(lane, 0)];
        let should_fall = self.compare(if op == Binary::Add { Cond::Lt } else { Cond::Gt }, lane, y, zero)?;
        let has_fallen = self.compare(Cond::Lt, lane, result, x)?;
        let has_wrapped = self.bitwise(Binary::Xor, should_fall, has_fallen);
        let greatest = self.splat(lane, !(1 << (bit_width(lane) - 1)));
        let limit = self.bitwise(Binary::Xor, greatest, should_fall);
        Some(self.blend(result, limit, has_wrapped))
    }

    /// Multiplies the even and the odd bytes apart, as `short`s.
    fn multiply_bytes(&mut self, x: Value, y: Value) -> Option<Value> {
        let [even_bytes, odd_bytes] = [0xff, 0xff00].map(|bits| self.splat(BasicType::Short, bits));
        let even = self.plain(Binary::Mul, BasicType::Short, x, y);
        let [x, y] = [self.shift_by(Binary::Ushr, BasicType::Short, x, 8)?, self.and(y, odd_bytes)];
        let [even, odd] = [self.and(even, even_bytes), self.plain(Binary::Mul, BasicType::Short, x, y)];
        Some(self.bitwise(Binary::Or, even, odd))
    }

    fn multiply_longs(&mut self, x: Value, y: Value) -> Option<Value> {
        let lane = BasicType::Long;
        let [x_high, y_high] = [self.shift_by(Binary::Ushr, lane, x, 32)?, self.shift_by(Binary::Ushr, lane, y, 32)?];
        let [low, first, second] = [[x, y], [x_high, y], [x, y_high]].map(|it| self.simd(Simd::MultiplyLowHalves, &it));
        let middle = self.plain(Binary::Add, lane, first, second);
        let middle = self.shift_by(Binary::Shl, lane, middle, 32)?;
        Some(self.plain(Binary::Add, lane, low, middle))
    }

    pub(super) fn shift_by(&mut self, op: Binary, lane: BasicType, x: Value, distance: i64) -> Option<Value> {
        let distance = self.graph.integer(Kind::Int, distance);
        self.shift(op, lane, x, distance)
    }

    fn shift(&mut self, op: Binary, lane: BasicType, x: Value, distance: Value) -> Option<Value> {
        match (op, lane) {
            (Binary::Shr, BasicType::Byte | BasicType::Long) => {
                let sign = self.sign_bit(lane);
                let sign = self.shift(Binary::Ushr, lane, sign, distance)?;
                let unsigned = self.shift(Binary::Ushr, lane, x, distance)?;
                let flipped = self.bitwise(Binary::Xor, unsigned, sign);
                Some(self.plain(Binary::Sub, lane, flipped, sign))
            }
            _ if self.graph[distance].is_vector => {
                LaneOp::Binary(op).exists_for(lane).then(|| self.plain(op, lane, x, distance))
            }
            (_, BasicType::Byte) => {
                let all = self.graph.int(0xff);
                let own_bits = self.table.binary(self.graph, self.block, op, all, distance);
                let own_bits = self.broadcast(lane, own_bits);
                let shifted = self.shift(op, BasicType::Short, x, distance)?;
                Some(self.and(shifted, own_bits))
            }
            _ => (!is_floating(lane)).then(|| self.simd(Simd::Shift(op, lane), &[x, distance])),
        }
    }

    fn rotate(&mut self, [forward, back]: [Binary; 2], lane: BasicType, x: Value, distance: Value) -> Option<Value> {
        let rest = if self.graph[distance].is_vector {
            let [negated, limit] = [self.unary(Unary::Negate, lane, distance)?, self.splat(lane, bit_width(lane) - 1)];
            self.and(negated, limit)
        } else {
            let negated = self.scalar(Op::Unary(Unary::Negate), Kind::Int, distance);
            self.with_constant(Binary::And, negated, bit_width(lane) - 1)
        };
        let [kept, wrapped] = [self.shift(forward, lane, x, distance)?, self.shift(back, lane, x, rest)?];
        Some(self.bitwise(Binary::Or, kept, wrapped))
    }

    /// The mask of the lanes for which a condition holds.
    pub fn compare(&mut self, cond: Cond, lane: BasicType, x: Value, y: Value) -> Option<Value> {
        Some(match (cond, is_floating(lane)) {
            (Cond::Lt | Cond::Le | Cond::Below | Cond::BelowOrEqual, _) => self.compare(cond.swapped()?, lane, y, x)?,
            (Cond::Eq | Cond::Gt | Cond::Ge, true) => self.simd(Simd::Compare(cond, lane), &[x, y]),
            (Cond::Eq, false) => self.simd(Simd::Binary(LaneOp::Equal, lane), &[x, y]),
            (Cond::Gt, false) => self.simd(Simd::Binary(LaneOp::Greater, lane), &[x, y]),
            (Cond::Above, false) => {
                let [x, y] = [x, y].map(|it| self.flip_sign(lane, it));
                self.compare(Cond::Gt, lane, x, y)?
            }
            (Cond::Ne, _) | (Cond::Ge | Cond::AboveOrEqual, false) => {
                let opposite = self.compare(cond.negated(false), lane, x, y)?;
                self.not(opposite)
            }
            _ => return None,
        })
    }

    /// Combines all lanes, or those of a mask, into the bits of one as a `long`.
    pub fn reduce(&mut self, op: Lanewise, species: Species, x: Value, mask: Option<Value>) -> Option<Value> {
        let lane = species.lane;
        let greatest = i64::MAX >> (64 - bit_width(lane));
        let neutral = match op {
            Lanewise::Binary(Binary::Add | Binary::Or | Binary::Xor) => 0,
            Lanewise::Binary(Binary::And) => -1,
            Lanewise::Binary(Binary::Mul) => bits_of(lane, 1.0),
            Lanewise::Min if is_floating(lane) => bits_of(lane, f64::INFINITY),
            Lanewise::Max if is_floating(lane) => bits_of(lane, f64::NEG_INFINITY),
            Lanewise::Min => greatest,
            Lanewise::Max => !greatest,
            _ => return None,
        };
        let neutral = self.splat(lane, neutral);
        let mut total = mask.map_or(x, |mask| self.blend(neutral, x, mask));
        if is_floating(lane) && matches!(op, Lanewise::Binary(_)) {
            // In the order of the lanes, so that it rounds as the interpreter does.
            let all = std::mem::replace(&mut total, neutral);
            for index in 0..species.length {
                let next = self.drop_bytes(all, index * lane.size());
                total = self.binary(op, lane, total, next)?;
            }
        } else {
            for step in (0..species.length.ilog2()).rev() {
                let upper = self.drop_bytes(total, lane.size() << step);
                total = self.binary(op, lane, total, upper)?;
            }
        }
        Some(self.extract(integral(lane), total, 0))
    }
}
