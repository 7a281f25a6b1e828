//! Arithmetic and conversions (JVMS §2.11.3, §2.11.4).

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I8, I16, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use ijen_classfile::{BasicType, BinaryOp, Kind, NanResult, ShiftOp};
use ijen_interpreter::translate::{Operand, Register};

use super::emit::machine_type;
use super::exits::Reason;
use super::{Lowered, Lowering, Site};
use crate::support;

impl Lowering<'_> {
    pub(super) fn binary(
        &mut self,
        site: Site<'_>,
        kind: Kind,
        op: BinaryOp,
        left: Register,
        right: Operand,
    ) -> Lowered {
        let (a, divisor) = (self.value(site, left), self.operand(site, kind, right));
        let (b, is_float) = (self.value_of(divisor), matches!(kind, Kind::Float | Kind::Double));
        if !is_float && matches!(op, BinaryOp::Div | BinaryOp::Rem) {
            // The processor traps on 0, and on -1 for the least dividend.
            let known =
                divisor.constant.map(|it| if kind == Kind::Int { it.get::<i32>().into() } else { it.get::<i64>() });
            match known {
                Some(0 | -1) => return self.abandon(site, Reason::Event),
                Some(_) => {}
                None => {
                    let next = self.ins().iadd_imm_s(b, 1);
                    let is_safe = self.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, next, 1);
                    self.guard(site, is_safe, Reason::Event);
                }
            }
        }
        let result = match (op, is_float) {
            (BinaryOp::Add, false) => self.ins().iadd(a, b),
            (BinaryOp::Sub, false) => self.ins().isub(a, b),
            (BinaryOp::Mul, false) => self.ins().imul(a, b),
            (BinaryOp::Div, false) => self.ins().sdiv(a, b),
            (BinaryOp::Rem, false) => self.ins().srem(a, b),
            (BinaryOp::Add, true) => self.ins().fadd(a, b),
            (BinaryOp::Sub, true) => self.ins().fsub(a, b),
            (BinaryOp::Mul, true) => self.ins().fmul(a, b),
            (BinaryOp::Div, true) => self.ins().fdiv(a, b),
            (BinaryOp::Rem, true) => self.float_remainder(kind, [a, b]),
            (BinaryOp::And, _) => self.ins().band(a, b),
            (BinaryOp::Or, _) => self.ins().bor(a, b),
            (BinaryOp::Xor, _) => self.ins().bxor(a, b),
        };
        self.define_value(site, result)
    }

    /// A remainder is exact, so that of two floats is the same in double precision.
    fn float_remainder(&mut self, kind: Kind, operands: [Value; 2]) -> Value {
        let operands = operands.map(|value| {
            let wide = if kind == Kind::Float { self.ins().fpromote(F64, value) } else { value };
            self.encode(wide)
        });
        let bits = self.call_support(support::remainder as *const (), &operands);
        let result = self.decode(Kind::Double, bits);
        if kind == Kind::Float { self.ins().fdemote(F32, result) } else { result }
    }

    /// The backend masks the distance as Java does.
    pub(super) fn shift(&mut self, site: Site<'_>, op: ShiftOp, value: Register, distance: Operand) -> Lowered {
        let (value, distance) = (self.value(site, value), self.operand_value(site, Kind::Int, distance));
        let result = match op {
            ShiftOp::Shl => self.ins().ishl(value, distance),
            ShiftOp::Shr => self.ins().sshr(value, distance),
            ShiftOp::Ushr => self.ins().ushr(value, distance),
        };
        self.define_value(site, result)
    }

    pub(super) fn negate(&mut self, site: Site<'_>, kind: Kind, value: Register) -> Lowered {
        let value = self.value(site, value);
        let result = if machine_type(kind).is_float() { self.ins().fneg(value) } else { self.ins().ineg(value) };
        self.define_value(site, result)
    }

    /// An `int` as a narrower type holds it.
    pub(super) fn narrow(&mut self, to: BasicType, value: Value) -> Value {
        match to {
            BasicType::Boolean => self.ins().band_imm_u(value, 1),
            BasicType::Char => self.ins().band_imm_u(value, 0xffff),
            BasicType::Byte | BasicType::Short => {
                let low = self.ins().ireduce(if to == BasicType::Byte { I8 } else { I16 }, value);
                self.ins().sextend(I32, low)
            }
            _ => value,
        }
    }

    pub(super) fn convert(&mut self, site: Site<'_>, from: Kind, to: BasicType, value: Register) -> Lowered {
        let (value, target) = (self.value(site, value), machine_type(to.kind().unwrap_or(Kind::Int)));
        let result = match (from, to) {
            (Kind::Int, BasicType::Long) => self.ins().sextend(I64, value),
            (Kind::Long, BasicType::Int) => self.ins().ireduce(I32, value),
            (Kind::Int | Kind::Long, BasicType::Float | BasicType::Double) => self.ins().fcvt_from_sint(target, value),
            (Kind::Float, BasicType::Double) => self.ins().fpromote(F64, value),
            (Kind::Double, BasicType::Float) => self.ins().fdemote(F32, value),
            (Kind::Float | Kind::Double, _) => self.ins().fcvt_to_sint_sat(target, value),
            _ => self.narrow(to, value),
        };
        self.define_value(site, result)
    }

    /// 1, -1 or 0, from two truth values.
    pub(super) fn sign(&mut self, is_greater: Value, is_less: Value) -> Value {
        let [greater, less] = [is_greater, is_less].map(|truth| self.ins().uextend(I32, truth));
        self.ins().isub(greater, less)
    }

    pub(super) fn compare(
        &mut self,
        site: Site<'_>,
        kind: Kind,
        nan: NanResult,
        left: Register,
        right: Register,
    ) -> Lowered {
        let (a, b) = (self.value(site, left), self.value(site, right));
        let [is_greater, is_less] = match (kind, nan) {
            (Kind::Long, _) => {
                [IntCC::SignedGreaterThan, IntCC::SignedLessThan].map(|test| self.ins().icmp(test, a, b))
            }
            (_, NanResult::Less) => {
                [FloatCC::GreaterThan, FloatCC::UnorderedOrLessThan].map(|test| self.ins().fcmp(test, a, b))
            }
            (_, NanResult::Greater) => {
                [FloatCC::UnorderedOrGreaterThan, FloatCC::LessThan].map(|test| self.ins().fcmp(test, a, b))
            }
        };
        let result = self.sign(is_greater, is_less);
        self.define_value(site, result)
    }
}
