//! The static methods of `Math` and of the classes of numbers.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value};
use ijen_classfile::BinaryOp;
use ijen_regcode::intrinsics::IntrinsicId as Id;

use crate::lower::exits::Reason;
use crate::lower::state::Cell;
use crate::lower::{Lowering, Site};

impl Lowering<'_> {
    pub(super) fn numeric(&mut self, site: Site<'_>, id: Id, arguments: &[Cell]) -> Option<Value> {
        let values = self.values(arguments);
        self.math(site, id, arguments, &values)
            .or_else(|| self.bits(site, id, &values))
            .or_else(|| self.floating(id, &values))
    }

    fn math(&mut self, site: Site<'_>, id: Id, arguments: &[Cell], values: &[Value]) -> Option<Value> {
        let rounds = self.settings.has_float_instructions;
        Some(match (id, values) {
            (Id::Sqrt, &[x]) => self.ins().sqrt(x),
            (Id::AbsFloat | Id::AbsDouble, &[x]) => self.ins().fabs(x),
            (Id::AbsInt | Id::AbsLong, &[x]) => self.ins().iabs(x),
            (Id::MinFloat | Id::MinDouble, &[x, y]) => self.ins().fmin(x, y),
            (Id::MaxFloat | Id::MaxDouble, &[x, y]) => self.ins().fmax(x, y),
            (Id::MinInt | Id::MinLong, &[x, y]) => self.ins().smin(x, y),
            (Id::MaxInt | Id::MaxLong, &[x, y]) => self.ins().smax(x, y),
            (Id::Floor, &[x]) if rounds => self.ins().floor(x),
            (Id::Ceil, &[x]) if rounds => self.ins().ceil(x),
            (Id::Rint, &[x]) if rounds => self.ins().nearest(x),
            (Id::RoundFloat | Id::RoundDouble, &[x]) if rounds => self.round(x),
            (Id::FmaFloat | Id::FmaDouble, &[x, y, z]) if rounds => self.ins().fma(x, y, z),
            (Id::Pow, &[x, _]) if arguments[1].constant.is_some_and(|it| it.get::<f64>() == 2.0) => {
                self.ins().fmul(x, x)
            }
            (Id::MultiplyHigh, &[x, y]) => self.ins().smulhi(x, y),
            (Id::UnsignedMultiplyHigh, &[x, y]) => self.ins().umulhi(x, y),
            (
                Id::AddExactInt
                | Id::AddExactLong
                | Id::SubtractExactInt
                | Id::SubtractExactLong
                | Id::MultiplyExactInt
                | Id::MultiplyExactLong,
                &[x, y],
            ) => {
                let (result, overflows) = match id {
                    Id::AddExactInt | Id::AddExactLong => self.ins().sadd_overflow(x, y),
                    Id::SubtractExactInt | Id::SubtractExactLong => self.ins().ssub_overflow(x, y),
                    _ => self.ins().smul_overflow(x, y),
                };
                let fits = self.is_zero(overflows);
                self.guard(site, fits, Reason::Event);
                result
            }
            (Id::FloorModInt | Id::FloorModLong | Id::FloorDivInt | Id::FloorDivLong, &[x, y]) => {
                let remainder = self.divide(site, BinaryOp::Rem, x, arguments[1]);
                // All ones if the remainder is not 0 and differs in sign from the divisor.
                let signs = self.ins().bxor(remainder, y);
                let differs = self.ins().sshr_imm_u(signs, 63);
                let is_rounded = self.ins().select(remainder, differs, remainder);
                let (truncated, correction) = match id {
                    Id::FloorModInt | Id::FloorModLong => (remainder, self.ins().band(y, is_rounded)),
                    _ => (self.divide(site, BinaryOp::Div, x, arguments[1]), is_rounded),
                };
                self.ins().iadd(truncated, correction)
            }
            _ => return None,
        })
    }

    /// Adding a half first would round twice, but what `floor` takes off is exact.
    fn round(&mut self, x: Value) -> Value {
        let kind = self.function.dfg.value_type(x);
        let (floor, half) =
            (self.ins().floor(x), if kind == F32 { self.ins().f32const(0.5) } else { self.ins().f64const(0.5) });
        let fraction = self.ins().fsub(x, floor);
        let goes_up = self.ins().fcmp(FloatCC::GreaterThanOrEqual, fraction, half);
        let (whole, up) =
            (self.ins().fcvt_to_sint_sat(kind.as_int(), floor), self.ins().uextend(kind.as_int(), goes_up));
        self.ins().iadd(whole, up)
    }

    fn order(&mut self, tests: [IntCC; 2], x: Value, y: Value) -> Value {
        let [is_greater, is_less] = tests.map(|test| self.ins().icmp(test, x, y));
        self.sign(is_greater, is_less)
    }

    fn bits(&mut self, site: Site<'_>, id: Id, values: &[Value]) -> Option<Value> {
        let count = match (id, values) {
            (Id::IntBitCount | Id::LongBitCount, &[x]) => self.ins().popcnt(x),
            (Id::IntLeadingZeros | Id::LongLeadingZeros, &[x]) => self.ins().clz(x),
            (Id::IntTrailingZeros | Id::LongTrailingZeros, &[x]) => self.ins().ctz(x),
            (Id::IntReverseBytes | Id::LongReverseBytes, &[x]) => return Some(self.ins().bswap(x)),
            (Id::IntRotateLeft | Id::LongRotateLeft, &[x, distance]) => return Some(self.ins().rotl(x, distance)),
            (Id::IntRotateRight | Id::LongRotateRight, &[x, distance]) => return Some(self.ins().rotr(x, distance)),
            (Id::IntCompare | Id::LongCompare, &[x, y]) => {
                self.order([IntCC::SignedGreaterThan, IntCC::SignedLessThan], x, y)
            }
            (Id::IntCompareUnsigned | Id::LongCompareUnsigned, &[x, y]) => {
                self.order([IntCC::UnsignedGreaterThan, IntCC::UnsignedLessThan], x, y)
            }
            (
                Id::IntDivideUnsigned | Id::LongDivideUnsigned | Id::IntRemainderUnsigned | Id::LongRemainderUnsigned,
                &[x, y],
            ) => {
                self.guard(site, y, Reason::Event);
                return Some(if matches!(id, Id::IntDivideUnsigned | Id::LongDivideUnsigned) {
                    self.ins().udiv(x, y)
                } else {
                    self.ins().urem(x, y)
                });
            }
            _ => return None,
        };
        Some(if self.function.dfg.value_type(count) == I64 { self.ins().ireduce(I32, count) } else { count })
    }

    fn floating(&mut self, id: Id, values: &[Value]) -> Option<Value> {
        Some(match (id, values) {
            (Id::FloatToRawBits, &[x]) => self.ins().bitcast(I32, MemFlagsData::new(), x),
            (Id::FloatFromBits, &[x]) => self.ins().bitcast(F32, MemFlagsData::new(), x),
            (Id::DoubleToRawBits, &[x]) => self.ins().bitcast(I64, MemFlagsData::new(), x),
            (Id::DoubleFromBits, &[x]) => self.ins().bitcast(F64, MemFlagsData::new(), x),
            (Id::FloatToBits | Id::DoubleToBits, &[x]) => self.canonical_bits(x),
            (Id::FloatCompare | Id::DoubleCompare, &[x, y]) => {
                let [is_greater, is_less] =
                    [FloatCC::GreaterThan, FloatCC::LessThan].map(|test| self.ins().fcmp(test, x, y));
                let sign = self.sign(is_greater, is_less);
                // The bits tell the zeros apart, and put NaN last.
                self.usually(sign, sign, |this| {
                    let [x, y] = [x, y].map(|value| this.canonical_bits(value));
                    this.order([IntCC::SignedGreaterThan, IntCC::SignedLessThan], x, y)
                })
            }
            _ => return None,
        })
    }

    /// The same bits for every NaN.
    fn canonical_bits(&mut self, x: Value) -> Value {
        let kind = self.function.dfg.value_type(x).as_int();
        let (bits, is_number) =
            (self.ins().bitcast(kind, MemFlagsData::new(), x), self.ins().fcmp(FloatCC::Ordered, x, x));
        let nan = self.ins().iconst(kind, if kind == I32 { 0x7fc0_0000 } else { 0x7ff8_0000_0000_0000_i64 });
        self.ins().select(is_number, bits, nan)
    }
}
