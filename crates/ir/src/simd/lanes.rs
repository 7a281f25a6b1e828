//! Moving lanes, and converting them between types.

use ijen_classfile::{BasicType, Kind};

use super::{Composer, HALF, Lanewise, Simd, Species, bits_of, integral, is_floating};
use crate::vector::{LaneOp, VECTOR_BYTES};
use crate::{Binary, Cond, Op, Unary, Value};

const LOWER_HALF_TWICE: Simd = Simd::PermuteLongs(0b01_00_01_00);
const UPPER_HALF_TWICE: Simd = Simd::PermuteLongs(0b11_10_11_10);

impl Composer<'_> {
    /// A vector that starts with the bytes from an offset to the end of their half.
    pub(super) fn drop_bytes(&mut self, x: Value, offset: usize) -> Value {
        let half = if offset < HALF { x } else { self.simd(UPPER_HALF_TWICE, &[x]) };
        if offset.is_multiple_of(HALF) { half } else { self.simd(Simd::DropBytes((offset % HALF) as u8), &[half]) }
    }

    /// The bits of a lane, extended to a `long` with their sign.
    pub fn extract(&mut self, lane: BasicType, x: Value, index: usize) -> Value {
        let moved = self.drop_bytes(x, index * lane.size());
        let first = self.scalar(Op::Simd(Simd::FirstLong), Kind::Long, moved);
        if lane.size() == 8 {
            return first;
        }
        let int = self.scalar(Op::Unary(Unary::Convert), Kind::Int, first);
        let narrow = match lane {
            BasicType::Byte => self.scalar(Op::Unary(Unary::ToByte), Kind::Int, int),
            BasicType::Short => self.scalar(Op::Unary(Unary::ToShort), Kind::Int, int),
            _ => int,
        };
        self.scalar(Op::Unary(Unary::Convert), Kind::Long, narrow)
    }

    /// A vector with the low bits of an integer in one lane.
    pub fn insert(&mut self, lane: BasicType, x: Value, index: usize, bits: Value) -> Value {
        let [new, mask] = [self.broadcast(lane, bits), self.constant(lane, |it| -i64::from(it == index))];
        self.blend(x, new, mask)
    }

    /// A vector with 0 after its first bytes.
    pub fn truncate(&mut self, x: Value, bytes: usize) -> Value {
        if bytes >= VECTOR_BYTES {
            return x;
        }
        let mask = self.constant(BasicType::Byte, |index| -i64::from(index < bytes));
        self.and(x, mask)
    }

    /// Adds to each lane its number times an `int`.
    pub fn add_index(&mut self, lane: BasicType, x: Value, scale: Value) -> Option<Value> {
        let scale = self.scalar(Op::Unary(Unary::Convert), Kind::Long, scale);
        let scale = if is_floating(lane) {
            let number = self.scalar(Op::Unary(Unary::Convert), lane.kind()?, scale);
            self.scalar(Op::Unary(Unary::Bits), integral(lane).kind()?, number)
        } else {
            scale
        };
        let [numbers, scale] = [self.constant(lane, |index| bits_of(lane, index as f64)), self.broadcast(lane, scale)];
        let scaled = self.binary(Lanewise::Binary(Binary::Mul), lane, numbers, scale)?;
        Some(self.plain(Binary::Add, lane, x, scaled))
    }

    /// The mask of the first lanes. Their count is an integer that fits a byte.
    pub fn first_lanes(&mut self, lane: BasicType, count: Value) -> Value {
        let numbers = self.constant(BasicType::Byte, |index| (index / lane.size()) as i64);
        let count = self.broadcast(BasicType::Byte, count);
        self.simd(Simd::Binary(LaneOp::Greater, BasicType::Byte), &[count, numbers])
    }

    /// The mask with a lane for each bit of an integer.
    pub fn mask_of_bits(&mut self, lane: BasicType, bits: Value) -> Value {
        let all = self.broadcast(BasicType::Int, bits);
        let own_byte = self.constant(lane, |index| i64::from_le_bytes([index as u8 / 8; 8]));
        let own_bit = self.constant(lane, |index| i64::from_le_bytes([1 << (index % 8); 8]));
        let bytes = self.simd(Simd::ShuffleBytes, &[all, own_byte]);
        let set = self.and(bytes, own_bit);
        self.simd(Simd::Binary(LaneOp::Equal, BasicType::Byte), &[set, own_bit])
    }

    /// A `long` with a bit for each lane of a mask.
    pub fn bits_of_mask(&mut self, species: Species, mask: Value) -> Value {
        let (lane, mask) = match integral(species.lane) {
            BasicType::Short => (BasicType::Byte, self.resize(species, BasicType::Byte, mask)),
            lane => (lane, mask),
        };
        let signs = self.scalar(Op::Simd(Simd::SignBits(lane)), Kind::Int, mask);
        let signs = self.scalar(Op::Unary(Unary::ZeroExtend), Kind::Long, signs);
        self.with_constant(Binary::And, signs, (1 << species.length) - 1)
    }

    /// The mask for `boolean`s.
    pub fn mask_of_booleans(&mut self, species: Species, booleans: Value) -> Value {
        let zero = self.splat(BasicType::Byte, 0);
        let bytes = self.simd(Simd::Binary(LaneOp::Greater, BasicType::Byte), &[booleans, zero]);
        self.resize(Species { lane: BasicType::Byte, ..species }, species.lane, bytes)
    }

    /// The `boolean`s for a mask.
    pub fn booleans_of_mask(&mut self, species: Species, mask: Value) -> Value {
        let [bytes, one] = [self.resize(species, BasicType::Byte, mask), self.splat(BasicType::Byte, 1)];
        self.and(bytes, one)
    }

    /// Gives each lane the size of another type, as for signed integers.
    pub fn resize(&mut self, from: Species, to: BasicType, x: Value) -> Value {
        let (old, new) = (from.lane.size(), to.size());
        if new >= old {
            let op = Simd::Unary(Unary::Convert, integral(from.lane), integral(to));
            return if new == old { x } else { self.simd(op, &[x]) };
        }
        let mut pick = |half: usize| {
            let source = self.drop_bytes(x, half * HALF);
            let indexes = self.constant(BasicType::Byte, |index| {
                let offset = index / new * old + index % new;
                if offset / HALF == half { (offset % HALF) as i64 } else { -1 }
            });
            self.simd(Simd::ShuffleBytes, &[source, indexes])
        };
        let lower = pick(0);
        if from.bytes() <= HALF {
            return lower;
        }
        let upper = pick(1);
        self.bitwise(Binary::Or, lower, upper)
    }

    /// Widens integers without a sign.
    pub fn zero_extend(&mut self, from: BasicType, to: BasicType, x: Value) -> Option<Value> {
        let widens = from.size() < to.size() && !is_floating(from) && !is_floating(to);
        widens.then(|| self.simd(Simd::Unary(Unary::ZeroExtend, from, to), &[x]))
    }

    /// Converts each lane as a cast does (JLS §5.1.2, §5.1.3). The results must fit a vector.
    pub fn convert(&mut self, from: Species, to: BasicType, x: Value) -> Option<Value> {
        use BasicType::{Int, Long};
        Some(match (is_floating(from.lane), is_floating(to)) {
            _ if from.lane == to => x,
            (false, false) => self.resize(from, to, x),
            (true, true) => self.simd(Simd::Unary(Unary::Convert, from.lane, to), &[x]),
            _ if from.lane == Long || to == Long => return None,
            (false, true) => {
                let ints = self.resize(from, Int, x);
                self.simd(Simd::Unary(Unary::Convert, Int, to), &[ints])
            }
            (true, false) => {
                let ints = self.saturate_to_ints(from.lane, x);
                self.resize(Species { lane: Int, ..from }, to, ints)
            }
        })
    }

    fn saturate_to_ints(&mut self, lane: BasicType, x: Value) -> Value {
        let convert = Simd::Unary(Unary::Convert, lane, BasicType::Int);
        let is_number = self.simd(Simd::Compare(Cond::Eq, lane), &[x, x]);
        let [number, limit] = [self.and(x, is_number), self.splat(lane, bits_of(lane, i32::MAX.into()))];
        if lane == BasicType::Double {
            let limited = self.simd(Simd::Binary(LaneOp::Min, lane), &[number, limit]);
            return self.simd(convert, &[limited]);
        }
        // As a `float` the limit is rounded up, and the complement of the least `int` is the greatest.
        let [ints, overflows] =
            [self.simd(convert, &[number]), self.simd(Simd::Compare(Cond::Ge, lane), &[number, limit])];
        self.bitwise(Binary::Xor, ints, overflows)
    }

    /// The indexes from an `int` on, in steps of another, modulo the number of lanes.
    pub fn wrapping_indexes(&mut self, species: Species, start: Value, step: Value) -> Option<Value> {
        let lane = integral(species.lane);
        let start = self.broadcast(lane, start);
        let indexes = self.add_index(lane, start, step)?;
        Some(self.wrap(species, indexes))
    }

    fn wrap(&mut self, species: Species, indexes: Value) -> Value {
        let last = self.splat(species.lane, species.length as i64 - 1);
        self.and(indexes, last)
    }

    /// Chooses lanes by indexes of the same size, which wrap.
    pub fn rearrange(&mut self, species: Species, x: Value, indexes: Value) -> Option<Value> {
        let lane = integral(species.lane);
        let mut indexes = self.wrap(species, indexes);
        if let BasicType::Short | BasicType::Long = lane {
            // Each half of a lane gets an index of its own.
            let half = 4 * lane.size() as i64;
            let lower = self.plain(Binary::Add, lane, indexes, indexes);
            let [upper, next] = [self.shift_by(Binary::Shl, lane, lower, half)?, self.splat(lane, 1 << half)];
            let both = self.bitwise(Binary::Or, lower, upper);
            indexes = self.bitwise(Binary::Or, both, next);
        }
        if lane.size() >= 4 {
            return Some(self.simd(Simd::PermuteInts, &[indexes, x]));
        }
        if species.bytes() <= HALF {
            return Some(self.simd(Simd::ShuffleBytes, &[x, indexes]));
        }
        let [lower, upper] = [LOWER_HALF_TWICE, UPPER_HALF_TWICE].map(|op| {
            let half = self.simd(op, &[x]);
            self.simd(Simd::ShuffleBytes, &[half, indexes])
        });
        let last_of_lower = self.splat(BasicType::Byte, HALF as i64 - 1);
        let is_upper = self.compare(Cond::Gt, BasicType::Byte, indexes, last_of_lower)?;
        Some(self.blend(lower, upper, is_upper))
    }
}
