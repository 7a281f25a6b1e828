//! The static methods of `Math` and of the classes of numbers.

use ijen_ir::{Binary, Cond, Kind, Op, Range, Test, Unary, Value};
use ijen_regcode::intrinsics::IntrinsicId as Id;

use crate::build::{Builder, Built, passed_as};
use crate::speculation::Check;

/// How likely two floating-point numbers are to be equal or unordered.
const TIE: f32 = 0.05;

impl Builder<'_, '_> {
    pub(super) fn numeric(&mut self, id: Id, arguments: &[Value]) -> Built<Option<Value>> {
        match *arguments {
            [x] => Ok(self.of_one_number(id, x)),
            [x, y] => self.of_two_numbers(id, x, y),
            [x, ..] if matches!(id, Id::FmaFloat | Id::FmaDouble) && self.settings.features.fma => {
                Ok(Some(self.pure(Op::FusedMultiplyAdd, self.graph.kind(x), arguments)))
            }
            _ => Ok(None),
        }
    }

    fn of_one_number(&mut self, id: Id, x: Value) -> Option<Value> {
        let features = self.settings.features;
        let own = self.graph.kind(x);
        let (op, kind) = match id {
            Id::Sqrt => (Unary::Sqrt, own),
            Id::AbsInt | Id::AbsLong | Id::AbsFloat | Id::AbsDouble => (Unary::Abs, own),
            Id::Floor if features.rounding => (Unary::Floor, own),
            Id::Ceil if features.rounding => (Unary::Ceil, own),
            Id::Rint if features.rounding => (Unary::Rint, own),
            Id::RoundFloat | Id::RoundDouble if features.rounding => return Some(self.round(x)),
            Id::IntBitCount | Id::LongBitCount if features.bit_counts => (Unary::BitCount, Kind::Int),
            Id::IntLeadingZeros | Id::LongLeadingZeros if features.bit_counts => (Unary::LeadingZeros, Kind::Int),
            Id::IntTrailingZeros | Id::LongTrailingZeros if features.bit_counts => (Unary::TrailingZeros, Kind::Int),
            Id::IntReverseBytes | Id::LongReverseBytes => (Unary::ReverseBytes, own),
            Id::IntReverse | Id::LongReverse => return Some(self.reverse_bits(x)),
            Id::IntHighestOneBit | Id::LongHighestOneBit if features.bit_counts => {
                let sign = self.graph.integer(own, Range::of(own).0);
                let zeros = self.unary(Unary::LeadingZeros, Kind::Int, x);
                let bit = self.binary(Binary::Ushr, sign, zeros);
                return Some(self.binary(Binary::And, x, bit));
            }
            Id::FloatToRawBits | Id::DoubleToRawBits => (Unary::Bits, passed_as(own)),
            Id::FloatFromHalf if features.halves => (Unary::FromHalf, Kind::Float),
            Id::FloatToHalf if features.halves => (Unary::ToHalf, Kind::Int),
            Id::FloatFromBits => (Unary::Bits, Kind::Float),
            Id::DoubleFromBits => (Unary::Bits, Kind::Double),
            Id::FloatToBits | Id::DoubleToBits => return Some(self.canonical_bits(x)),
            _ => return None,
        };
        Some(self.unary(op, kind, x))
    }

    fn of_two_numbers(&mut self, id: Id, x: Value, y: Value) -> Built<Option<Value>> {
        let mut exactly = |fits, op| self.check(fits, x, y).map(|()| self.binary(op, x, y));
        Ok(Some(match id {
            Id::AddExactInt | Id::AddExactLong => exactly(Cond::SumFits, Binary::Add)?,
            Id::SubtractExactInt | Id::SubtractExactLong => exactly(Cond::DifferenceFits, Binary::Sub)?,
            Id::MultiplyExactInt | Id::MultiplyExactLong => exactly(Cond::ProductFits, Binary::Mul)?,
            Id::MinInt | Id::MinLong => self.select(Test(Cond::Lt, x, y), x, y),
            Id::MaxInt | Id::MaxLong => self.select(Test(Cond::Gt, x, y), x, y),
            Id::MinFloat | Id::MinDouble => self.extreme(false, x, y)?,
            Id::MaxFloat | Id::MaxDouble => self.extreme(true, x, y)?,
            Id::Pow if self.graph[y].op == Op::Constant(2f64.to_bits()) => self.binary(Binary::Mul, x, x),
            Id::IntCompress | Id::LongCompress if self.settings.features.bmi2 => self.binary(Binary::Compress, x, y),
            Id::IntExpand | Id::LongExpand if self.settings.features.bmi2 => self.binary(Binary::Expand, x, y),
            Id::MultiplyHigh => self.binary(Binary::MulHigh, x, y),
            Id::UnsignedMultiplyHigh => self.binary(Binary::UnsignedMulHigh, x, y),
            Id::FloorModInt | Id::FloorModLong => self.floor_division(Binary::Rem, x, y)?,
            Id::FloorDivInt | Id::FloorDivLong => self.floor_division(Binary::Div, x, y)?,
            Id::IntRotateRight | Id::LongRotateRight => self.binary(Binary::RotateRight, x, y),
            Id::IntRotateLeft | Id::LongRotateLeft => {
                let distance = self.unary(Unary::Negate, Kind::Int, y);
                self.binary(Binary::RotateRight, x, distance)
            }
            Id::IntCompare | Id::LongCompare => self.sign([Cond::Gt, Cond::Lt], x, y),
            Id::IntCompareUnsigned | Id::LongCompareUnsigned => self.sign([Cond::Above, Cond::Below], x, y),
            Id::IntDivideUnsigned | Id::LongDivideUnsigned => self.divide(Binary::UnsignedDiv, x, y)?,
            Id::IntRemainderUnsigned | Id::LongRemainderUnsigned => self.divide(Binary::UnsignedRem, x, y)?,
            Id::FloatCompare | Id::DoubleCompare => {
                let [sign, zero] = [self.sign([Cond::Gt, Cond::Lt], x, y), self.int(0)];
                let [differ, tie] = self.branch(Test(Cond::Ne, sign, zero), 1.0 - TIE)?;
                let mut paths = Vec::new();
                self.compute(differ, &mut paths, |_| Ok(sign))?;
                // The bits tell the zeros apart, and put NaN last.
                self.compute(tie, &mut paths, |this| {
                    let [x, y] = [x, y].map(|value| this.canonical_bits(value));
                    Ok(this.sign([Cond::Gt, Cond::Lt], x, y))
                })?;
                self.join(paths)?
            }
            _ => return Ok(None),
        }))
    }

    fn reverse_bits(&mut self, x: Value) -> Value {
        let mut x = self.unary(Unary::ReverseBytes, self.graph.kind(x), x);
        for (distance, mask) in [(4, 0x0f), (2, 0x33), (1, 0x55)] {
            let mask = i64::from_le_bytes([mask; 8]);
            let low = self.with_constant(Binary::And, x, mask);
            let high = self.binary(Binary::Xor, x, low);
            let [up, down] =
                [(Binary::Shl, low), (Binary::Ushr, high)].map(|(op, it)| self.with_constant(op, it, distance));
            x = self.binary(Binary::Or, up, down);
        }
        x
    }

    /// `min` or `max` of floating-point numbers.
    fn extreme(&mut self, is_max: bool, x: Value, y: Value) -> Built<Value> {
        let kind = self.graph.kind(x);
        let mirror = |this: &mut Self, value| if is_max { this.unary(Unary::Negate, kind, value) } else { value };
        let [a, b] = [x, y].map(|value| mirror(self, value));
        let least = self.binary(Binary::Min, a, b);
        let result = mirror(self, least);
        let [number, nan] = self.split(Test(Cond::Ge, least, least), Check::Case(0), 1.0 - TIE)?;
        let mut paths = Vec::new();
        self.compute(number, &mut paths, |_| Ok(result))?;
        // A sum keeps the bits of its NaN.
        self.compute(nan, &mut paths, |this| Ok(this.binary(Binary::Add, x, y)))?;
        self.join(paths)
    }

    fn floor_division(&mut self, op: Binary, x: Value, y: Value) -> Built<Value> {
        let truncated = self.divide(op, x, y)?;
        let remainder = if op == Binary::Rem { truncated } else { self.divide(Binary::Rem, x, y)? };
        // All ones if the remainder is not 0 and differs in sign from the divisor.
        let signs = self.binary(Binary::Xor, remainder, y);
        let differs = self.with_constant(Binary::Shr, signs, 63);
        let zero = self.graph.integer(self.graph.kind(x), 0);
        let is_rounded = self.select(Test(Cond::Ne, remainder, zero), differs, zero);
        let correction = if op == Binary::Rem { self.binary(Binary::And, y, is_rounded) } else { is_rounded };
        Ok(self.binary(Binary::Add, truncated, correction))
    }

    /// Adding a half first would round twice, but what `floor` takes off is exact.
    fn round(&mut self, x: Value) -> Value {
        let kind = self.graph.kind(x);
        let half =
            self.graph.constant(kind, if kind == Kind::Float { 0.5f32.to_bits().into() } else { 0.5f64.to_bits() });
        let floor = self.unary(Unary::Floor, kind, x);
        let fraction = self.binary(Binary::Sub, x, floor);
        let goes_up = self.truth(Test(Cond::Ge, fraction, half));
        let [whole, up] = [floor, goes_up].map(|value| self.convert(value, passed_as(kind).basic_type()));
        self.binary(Binary::Add, whole, up)
    }

    /// The same bits for every NaN.
    fn canonical_bits(&mut self, x: Value) -> Value {
        let kind = passed_as(self.graph.kind(x));
        let nan = self.graph.constant(kind, if kind == Kind::Int { 0x7fc0_0000 } else { 0x7ff8_0000_0000_0000 });
        let bits = self.reinterpret(x, kind);
        self.select(Test(Cond::Ge, x, x), bits, nan)
    }
}
