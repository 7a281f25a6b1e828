//! The instructions that compute with numbers.

use ijen_classfile::{BinaryOp, NanResult, ShiftOp};
use ijen_ir::{BasicType, Binary, Cond, Kind, Op, Test, Unary, Value};
use ijen_regcode::{Operand, Register};

use super::{Builder, Built, Flow};
use crate::helpers;

impl Builder<'_, '_> {
    pub(super) fn arithmetic(&mut self, kind: Kind, op: BinaryOp, left: Register, right: Operand) -> Built<Flow> {
        let (x, y) = (self.get(left)?, self.operand(kind, right)?);
        let op = match op {
            BinaryOp::Add => Binary::Add,
            BinaryOp::Sub => Binary::Sub,
            BinaryOp::Mul => Binary::Mul,
            BinaryOp::Div => Binary::Div,
            BinaryOp::Rem => Binary::Rem,
            BinaryOp::And => Binary::And,
            BinaryOp::Or => Binary::Or,
            BinaryOp::Xor => Binary::Xor,
        };
        let result = match (op, kind) {
            (Binary::Div | Binary::Rem, Kind::Int | Kind::Long) => self.divide(op, x, y)?,
            (Binary::Rem, _) => {
                // The remainder of two `float`s is exact, so it is the same as `double`s.
                let bits = [x, y].map(|value| {
                    let wide = self.convert(value, BasicType::Double);
                    self.reinterpret(wide, Kind::Long)
                });
                let bits = self.pure(Op::CallHelper(helpers::REMAINDER), Kind::Long, &bits);
                let wide = self.reinterpret(bits, Kind::Double);
                self.convert(wide, kind.basic_type())
            }
            _ => self.binary(op, x, y),
        };
        self.define(result)
    }

    /// One of the divisions of integers, after deoptimizing if the divisor is zero.
    pub(super) fn divide(&mut self, op: Binary, x: Value, y: Value) -> Built<Value> {
        let zero = self.graph.integer(self.graph.kind(y), 0);
        self.check(Cond::Ne, y, zero)?;
        let division = match op {
            Binary::Rem => Binary::Div,
            Binary::UnsignedRem => Binary::UnsignedDiv,
            _ => return Ok(self.binary(op, x, y)),
        };
        // A remainder follows from a quotient with no second division.
        let kind = self.graph.kind(x);
        let is_variable = self.graph.number(y).is_none();
        let quotient =
            is_variable.then(|| self.table.find(&mut self.graph, self.block, Op::Binary(division), kind, &[x, y]));
        let Some(quotient) = quotient.flatten() else { return Ok(self.binary(op, x, y)) };
        let product = self.binary(Binary::Mul, quotient, y);
        Ok(self.binary(Binary::Sub, x, product))
    }

    pub(super) fn shift(&mut self, op: ShiftOp, value: Register, distance: Operand) -> Built<Flow> {
        let (x, y) = (self.get(value)?, self.operand(Kind::Int, distance)?);
        let op = match op {
            ShiftOp::Shl => Binary::Shl,
            ShiftOp::Shr => Binary::Shr,
            ShiftOp::Ushr => Binary::Ushr,
        };
        let result = self.binary(op, x, y);
        self.define(result)
    }

    pub(super) fn convert(&mut self, value: Value, to: BasicType) -> Value {
        match to.kind() {
            Some(kind) if kind != self.graph.kind(value) => self.unary(Unary::Convert, kind, value),
            _ => self.narrow(value, to),
        }
    }

    /// As much of a value as a variable of a type holds.
    pub(super) fn narrow(&mut self, value: Value, to: BasicType) -> Value {
        match to {
            // A `boolean` in memory is 0 or 1, unless `Unsafe` has written it.
            BasicType::Boolean if matches!(self.graph[value].op, Op::Load(it) if it.memory == BasicType::Boolean) => {
                value
            }
            BasicType::Boolean => self.with_constant(Binary::And, value, 1),
            BasicType::Byte => self.unary(Unary::ToByte, Kind::Int, value),
            BasicType::Short => self.unary(Unary::ToShort, Kind::Int, value),
            BasicType::Char => self.unary(Unary::ToChar, Kind::Int, value),
            _ => value,
        }
    }

    /// One of two values that are not floating-point.
    pub(super) fn select(&mut self, test: Test, if_true: Value, if_false: Value) -> Value {
        let Test(cond, x, y) = self.graph.canonical(test);
        self.pure(Op::Select(cond), self.graph.kind(if_true), &[x, y, if_true, if_false])
    }

    /// 1 if a test of real values holds, and else 0.
    pub(super) fn truth(&mut self, test: Test) -> Value {
        let [one, zero] = [1, 0].map(|number| self.int(number));
        self.select(test, one, zero)
    }

    /// 1 if the first of two tests holds, -1 if the second does, and else 0.
    pub(super) fn sign(&mut self, [greater, less]: [Cond; 2], x: Value, y: Value) -> Value {
        let [is_greater, is_less] = [greater, less].map(|cond| self.truth(Test(cond, x, y)));
        self.binary(Binary::Sub, is_greater, is_less)
    }

    pub(super) fn compare(&mut self, nan: NanResult, left: Register, right: Register) -> Built<Flow> {
        let (x, y) = (self.get(left)?, self.get(right)?);
        let tests = match (self.graph.is_floating_point(x), nan) {
            (false, _) => [Cond::Gt, Cond::Lt],
            (true, NanResult::Less) => [Cond::Gt, Cond::NotGe],
            (true, NanResult::Greater) => [Cond::NotLe, Cond::Lt],
        };
        let result = self.sign(tests, x, y);
        self.define(result)
    }
}
