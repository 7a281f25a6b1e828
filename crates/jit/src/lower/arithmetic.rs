//! Arithmetic and conversions (JVMS §2.11.3, §2.11.4).

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I8, I16, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use ijen_classfile::{BasicType, BinaryOp, Kind, NanResult, ShiftOp};
use ijen_regcode::{Operand, Register};
use ijen_runtime::SlotValue;

use super::emit::machine_type;
use super::exits::Reason;
use super::state::Cell;
use super::{Lowered, Lowering, Site};
use crate::support;

/// The value of an integer constant.
pub(super) fn integer(kind: Kind, cell: Cell) -> Option<i64> {
    match kind {
        Kind::Int => cell.constant.map(|it| it.get::<i32>().into()),
        Kind::Long => cell.constant.map(|it| it.get()),
        _ => None,
    }
}

/// The result for two integers, whose low half is that for two `int`s; `None` if it throws.
fn fold(op: BinaryOp, a: i64, b: i64) -> Option<i64> {
    Some(match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div => a.checked_div(b)?,
        BinaryOp::Rem => a.checked_rem(b)?,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
    })
}

impl Lowering<'_> {
    fn define_integer(&mut self, site: Site<'_>, value: i64) -> Lowered {
        let is_long = site.form().result.is_some_and(|(_, kind)| kind == Kind::Long);
        self.define(site, Cell::constant(Kind::Int, if is_long { value.to_slot() } else { (value as i32).to_slot() }))
    }

    /// The quotient or the remainder, after giving up if the divisor is 0.
    pub(super) fn divide(&mut self, site: Site<'_>, op: BinaryOp, a: Value, divisor: Cell) -> Value {
        let b = self.value_of(divisor);
        let by = |this: &mut Self, b| if op == BinaryOp::Div { this.ins().sdiv(a, b) } else { this.ins().srem(a, b) };
        if divisor.kind.and_then(|kind| integer(kind, divisor)).is_some_and(|known| known != 0 && known != -1) {
            return by(self, b);
        }
        // The processor traps on 0, and on -1 for the least dividend (JVMS §6.5 idiv).
        self.checkpoint(site);
        let (next, special, done) = (self.ins().iadd_imm_s(b, 1), self.new_cold_block(), self.new_block());
        let is_safe = self.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, next, 1);
        self.continue_if(is_safe, special);
        let result = by(self, b);
        self.ins().jump(done, &[result.into()]);
        self.block = special;
        self.guard(site, b, Reason::Event);
        let result = if op == BinaryOp::Div { self.ins().ineg(a) } else { next };
        self.ins().jump(done, &[result.into()]);
        self.block = done;
        let kind = self.function.dfg.value_type(a);
        self.function.dfg.append_block_param(done, kind)
    }

    pub(super) fn binary(
        &mut self,
        site: Site<'_>,
        kind: Kind,
        op: BinaryOp,
        left: Register,
        right: Operand,
    ) -> Lowered {
        let (left, right) = (self.cell(site, left), self.operand(site, kind, right));
        if let Some(known) = integer(kind, left).zip(integer(kind, right)).and_then(|(a, b)| fold(op, a, b)) {
            return self.define_integer(site, known);
        }
        let (a, b, is_float) = (self.value_of(left), self.value_of(right), machine_type(kind).is_float());
        let result = match (op, is_float) {
            (BinaryOp::Add, false) => self.ins().iadd(a, b),
            (BinaryOp::Sub, false) => self.ins().isub(a, b),
            (BinaryOp::Mul, false) => self.ins().imul(a, b),
            (BinaryOp::Div | BinaryOp::Rem, false) => self.divide(site, op, a, right),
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
        let (value, distance) = (self.cell(site, value), self.operand(site, Kind::Int, distance));
        let kind = value.kind.unwrap_or(Kind::Int);
        if let Some((value, distance)) = integer(kind, value).zip(integer(Kind::Int, distance)) {
            let unused = 64 - machine_type(kind).bits();
            let distance = distance & i64::from(63 - unused);
            return self.define_integer(
                site,
                match op {
                    ShiftOp::Shl => value << distance,
                    ShiftOp::Shr => value >> distance,
                    ShiftOp::Ushr => ((value.cast_unsigned() & u64::MAX >> unused) >> distance).cast_signed(),
                },
            );
        }
        let (value, distance) = (self.value_of(value), self.value_of(distance));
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

    /// A value as a field or a result of this type holds it.
    pub(super) fn narrowed(&mut self, to: BasicType, cell: Cell) -> Cell {
        let (BasicType::Boolean | BasicType::Byte | BasicType::Char | BasicType::Short) = to else { return cell };
        match cell.constant.and_then(|constant| ijen_runtime::Value::primitive(to, constant).int()) {
            Some(constant) => Cell::constant(Kind::Int, constant.to_slot()),
            None => {
                let value = self.value_of(cell);
                Cell::of(Kind::Int, self.narrow(to, value))
            }
        }
    }

    pub(super) fn convert(&mut self, site: Site<'_>, from: Kind, to: BasicType, value: Register) -> Lowered {
        if let (Some(known), BasicType::Int | BasicType::Long) = (integer(from, self.cell(site, value)), to) {
            return self.define_integer(site, known);
        }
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
