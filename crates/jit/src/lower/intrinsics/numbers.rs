//! The static methods of `Math` and of the classes of numbers.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value};
use ijen_classfile::{BinaryOp, Kind};
use ijen_runtime::ClassRef;

use crate::lower::exits::Reason;
use crate::lower::state::Cell;
use crate::lower::{Lowering, Site};

impl Lowering<'_> {
    pub(super) fn math(&mut self, site: Site<'_>, class: ClassRef, name: &[u8], arguments: &[Cell]) -> Option<Value> {
        let kind = arguments.first()?.kind.filter(|&kind| arguments.iter().all(|it| it.kind == Some(kind)))?;
        let (values, is_float) = (self.values(arguments), matches!(kind, Kind::Float | Kind::Double));
        let rounds = self.settings.has_float_instructions;
        Some(match (name, &values[..], is_float) {
            (b"sqrt", &[x], true) => self.ins().sqrt(x),
            (b"abs", &[x], true) => self.ins().fabs(x),
            (b"abs", &[x], false) => self.ins().iabs(x),
            (b"min", &[x, y], true) => self.ins().fmin(x, y),
            (b"max", &[x, y], true) => self.ins().fmax(x, y),
            (b"min", &[x, y], false) => self.ins().smin(x, y),
            (b"max", &[x, y], false) => self.ins().smax(x, y),
            (b"floor", &[x], true) if rounds => self.ins().floor(x),
            (b"ceil", &[x], true) if rounds => self.ins().ceil(x),
            (b"rint", &[x], true) if rounds => self.ins().nearest(x),
            (b"round", &[x], true) if rounds => self.round(x),
            (b"fma", &[x, y, z], true) if rounds => self.ins().fma(x, y, z),
            (b"pow", &[x, _], true)
                if class.name() == "java/lang/Math"
                    && arguments[1].constant.is_some_and(|it| it.get::<f64>() == 2.0) =>
            {
                self.ins().fmul(x, x)
            }
            (b"multiplyHigh", &[x, y], false) => self.ins().smulhi(x, y),
            (b"unsignedMultiplyHigh", &[x, y], false) => self.ins().umulhi(x, y),
            (b"addExact" | b"subtractExact" | b"multiplyExact", &[x, y], false) => {
                let (result, overflows) = match name {
                    b"addExact" => self.ins().sadd_overflow(x, y),
                    b"subtractExact" => self.ins().ssub_overflow(x, y),
                    _ => self.ins().smul_overflow(x, y),
                };
                let fits = self.is_zero(overflows);
                self.guard(site, fits, Reason::Event);
                result
            }
            (b"floorMod" | b"floorDiv", &[x, y], false) => {
                let remainder = self.divide(site, BinaryOp::Rem, x, arguments[1]);
                // All ones if the remainder is not 0 and differs in sign from the divisor.
                let signs = self.ins().bxor(remainder, y);
                let differs = self.ins().sshr_imm_u(signs, 63);
                let is_rounded = self.ins().select(remainder, differs, remainder);
                let (truncated, correction) = match name {
                    b"floorMod" => (remainder, self.ins().band(y, is_rounded)),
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

    pub(super) fn bits(&mut self, site: Site<'_>, name: &[u8], arguments: &[Cell]) -> Option<Value> {
        let count = match (name, &self.values(arguments)[..]) {
            (b"bitCount", &[x]) => self.ins().popcnt(x),
            (b"numberOfLeadingZeros", &[x]) => self.ins().clz(x),
            (b"numberOfTrailingZeros", &[x]) => self.ins().ctz(x),
            (b"reverseBytes", &[x]) => return Some(self.ins().bswap(x)),
            (b"rotateLeft", &[x, distance]) => return Some(self.ins().rotl(x, distance)),
            (b"rotateRight", &[x, distance]) => return Some(self.ins().rotr(x, distance)),
            (b"compare", &[x, y]) => self.order([IntCC::SignedGreaterThan, IntCC::SignedLessThan], x, y),
            (b"compareUnsigned", &[x, y]) => self.order([IntCC::UnsignedGreaterThan, IntCC::UnsignedLessThan], x, y),
            (b"divideUnsigned" | b"remainderUnsigned", &[x, y]) => {
                self.guard(site, y, Reason::Event);
                return Some(if name == b"divideUnsigned" { self.ins().udiv(x, y) } else { self.ins().urem(x, y) });
            }
            _ => return None,
        };
        Some(if self.function.dfg.value_type(count) == I64 { self.ins().ireduce(I32, count) } else { count })
    }

    pub(super) fn floating(&mut self, name: &[u8], arguments: &[Cell]) -> Option<Value> {
        Some(match (name, &self.values(arguments)[..]) {
            (b"floatToRawIntBits", &[x]) => self.ins().bitcast(I32, MemFlagsData::new(), x),
            (b"intBitsToFloat", &[x]) => self.ins().bitcast(F32, MemFlagsData::new(), x),
            (b"doubleToRawLongBits", &[x]) => self.ins().bitcast(I64, MemFlagsData::new(), x),
            (b"longBitsToDouble", &[x]) => self.ins().bitcast(F64, MemFlagsData::new(), x),
            (b"floatToIntBits" | b"doubleToLongBits", &[x]) => self.canonical_bits(x),
            (b"compare", &[x, y]) => {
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
