//! The static methods of `Math` and of the classes of numbers.

use ijen_ir::{Binary, Cond, Kind, Op, Test, Unary, Value};
use ijen_regcode::intrinsics::IntrinsicId as Id;

use crate::build::{Builder, Built, passed_as};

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
            Id::FloatToRawBits | Id::DoubleToRawBits => (Unary::Bits, passed_as(own)),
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
            Id::MinFloat | Id::MinDouble => self.extreme(Cond::Lt, Binary::Or, x, y)?,
            Id::MaxFloat | Id::MaxDouble => self.extreme(Cond::Gt, Binary::And, x, y)?,
            Id::Pow if self.graph[y].op == Op::Constant(2f64.to_bits()) => self.binary(Binary::Mul, x, x),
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

    /// `min` or `max`, by the test for a winner and the operation that joins the bits of two zeros.
    fn extreme(&mut self, wins: Cond, of_zeros: Binary, x: Value, y: Value) -> Built<Value> {
        let kind = self.graph.kind(x);
        let [a, b, nan] = [x, y, self.binary(Binary::Add, x, y)].map(|value| self.reinterpret(value, passed_as(kind)));
        let joined = self.binary(of_zeros, a, b);
        let tie = self.select(Test(Cond::Eq, x, y), joined, nan);
        let other = self.select(Test(wins, y, x), b, tie);
        let bits = self.select(Test(wins, x, y), a, other);
        Ok(self.reinterpret(bits, kind))
    }

    fn floor_division(&mut self, op: Binary, x: Value, y: Value) -> Built<Value> {
        let remainder = self.divide(Binary::Rem, x, y)?;
        // All ones if the remainder is not 0 and differs in sign from the divisor.
        let signs = self.binary(Binary::Xor, remainder, y);
        let differs = self.with_constant(Binary::Shr, signs, 63);
        let zero = self.graph.integer(self.graph.kind(x), 0);
        let is_rounded = self.select(Test(Cond::Ne, remainder, zero), differs, zero);
        let correction = if op == Binary::Rem { self.binary(Binary::And, y, is_rounded) } else { is_rounded };
        let truncated = self.binary(op, x, y);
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
