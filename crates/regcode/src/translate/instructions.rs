//! The translation of each bytecode instruction.

use ijen_classfile::{
    BasicType, Bci, BinaryOp, Cond, Constant, Instruction, JavaStr, Kind, MemberRef, MethodDescriptor, NanResult,
};
use ijen_runtime::{CallKind, Slot, SlotValue};

use super::TranslateError::Invalid;
use super::flow::Flow;
use super::stack::{StackEntry, StackType};
use super::{Live, Op, Operand, Outcomes, Probe, Register, Step, Style, TranslateError, Translated, Translator};
use crate::{ArrayElement, CallRef, PoolIndex};

const WRONG_CONSTANT: TranslateError = Invalid("an instruction refers to the wrong kind of constant");

fn kind_of(descriptor: JavaStr<'_>) -> Option<Kind> {
    descriptor.first().and_then(|&first| BasicType::of(first).kind())
}

/// Whether the library may link this call to a method with an extra argument (JVMS §2.9.3). Whether the method is
/// signature polymorphic shows only on resolution; one that is not ignores the argument.
fn may_have_appendix(method: &MemberRef<'_>) -> bool {
    match method.class_name.as_bytes() {
        b"java/lang/invoke/MethodHandle" => method.name == "invoke" || method.name == "invokeExact",
        b"java/lang/invoke/VarHandle" => true,
        _ => false,
    }
}

impl<'a> Translator<'a> {
    pub(super) fn translate_instruction(&mut self, bci: Bci) -> Translated<Flow> {
        use Instruction as I;
        let (instruction, next) = Instruction::decode(self.bytecode, bci)?;
        self.bci = bci.0;
        match self.form.style {
            Style::Plain => {}
            Style::Watched => self.report(&instruction)?,
            Style::Probed => self.probe_before(&instruction)?,
        }
        match instruction {
            I::Nop => {}
            I::NullConst => self.push_constant(Kind::Reference, Slot(0)),
            I::IntConst(value) => self.push_constant(Kind::Int, value.to_slot()),
            I::LongConst(value) => self.push_constant(Kind::Long, value.to_slot()),
            I::FloatConst(value) => self.push_constant(Kind::Float, value.to_slot()),
            I::DoubleConst(value) => self.push_constant(Kind::Double, value.to_slot()),
            I::Ldc(index) | I::Ldc2(index) => self.load_constant(index)?,
            I::Load(kind, index) => {
                self.push(StackEntry { kind: StackType::Value(kind), at: Operand::Register(self.variable(index)?) })
            }
            I::Store(_, index) => self.store(index)?,
            I::Increment(index, amount) => self.increment(index, amount)?,

            I::Pop => self.discard(1)?,
            I::Pop2 => self.discard(2)?,
            I::Dup => self.duplicate(1, 0)?,
            I::DupX1 => self.duplicate(1, 1)?,
            I::DupX2 => self.duplicate(1, 2)?,
            I::Dup2 => self.duplicate(2, 0)?,
            I::Dup2X1 => self.duplicate(2, 1)?,
            I::Dup2X2 => self.duplicate(2, 2)?,
            I::Swap => {
                self.duplicate(1, 1)?;
                self.discard(1)?;
            }

            I::Binary(kind, op) => self.binary(kind, op)?,
            I::Shift(kind, op) => {
                let distance = self.pop()?.at;
                let value = self.pop_register()?;
                self.emit_simple(Op::Shift(kind, op, value, distance), Some(kind))?;
            }
            I::Negate(kind) => {
                let value = self.pop_register()?;
                self.emit_simple(Op::Negate(kind, value), Some(kind))?;
            }
            I::Convert(from, to) => {
                let value = self.pop_register()?;
                self.emit_simple(Op::Convert(from, to, value), to.kind())?;
            }
            I::LongCompare => return self.compare(Kind::Long, NanResult::Less, next),
            I::FloatCompare(kind, nan) => return self.compare(kind, nan, next),

            I::If(condition, target) => return self.branch_on_zero(Kind::Int, condition, target, next),
            I::IfNull(target) => return self.branch_on_zero(Kind::Reference, Cond::Eq, target, next),
            I::IfNonNull(target) => return self.branch_on_zero(Kind::Reference, Cond::Ne, target, next),
            I::IfIntCompare(condition, target) => {
                return self.branch(Kind::Int, Outcomes::of(condition, NanResult::Less), target, next);
            }
            I::IfRefCompare(condition, target) => {
                return self.branch(Kind::Reference, Outcomes::of(condition, NanResult::Less), target, next);
            }
            I::Goto(target) => return self.goto(target),
            I::Jsr(target) => return self.call_subroutine(target, next),
            I::Ret(variable) => return self.leave_subroutine(variable),
            I::TableSwitch(table) => return self.switch(table.cases(), table.default),
            I::LookupSwitch(table) => return self.switch(table.cases(), table.default),
            I::Return(kind) => return self.translate_return(kind),
            I::Throw => {
                self.consume(Op::Throw, None)?;
                return Ok(Flow::Ended);
            }

            I::ArrayLength => self.consume(Op::ArrayLength, Some(Kind::Int))?,
            I::ArrayLoad(element) => {
                let index = self.pop()?.at;
                let array = self.pop_register()?;
                self.emit(Op::ArrayLoad { element, array, index }, element.kind())?;
            }
            I::ArrayStore(element) => {
                let value = self.pop_small()?;
                let index = self.pop()?.at;
                let array = self.pop_register()?;
                self.emit(Op::ArrayStore { element, array, index, value }, None)?;
            }
            I::GetStatic(index) => {
                let result = kind_of(self.member(index)?.descriptor);
                self.emit(Op::GetField { field: PoolIndex(index), object: None }, result)?;
            }
            I::GetField(index) => {
                let result = kind_of(self.member(index)?.descriptor);
                self.consume(|object| Op::GetField { field: PoolIndex(index), object: Some(object) }, result)?;
            }
            I::PutStatic(index) => {
                let value = self.pop_small()?;
                self.emit(Op::PutField { field: PoolIndex(index), object: None, value }, None)?;
            }
            I::PutField(index) => {
                let value = self.pop_small()?;
                self.consume(|object| Op::PutField { field: PoolIndex(index), object: Some(object), value }, None)?;
            }

            I::InvokeStatic(index) | I::InvokeInterface(index, _) => {
                self.call(self.member(index)?.descriptor, false)?
            }
            I::InvokeVirtual(index) => {
                let method = self.member(index)?;
                self.call(method.descriptor, may_have_appendix(&method))?;
            }
            I::InvokeSpecial(index) => self.invoke_special(&self.member(index)?)?,
            I::InvokeDynamic(index) => match self.file.pool.constant(index) {
                Some(Constant::InvokeDynamic(site)) => self.call(site.descriptor, true)?,
                _ => return Err(WRONG_CONSTANT),
            },

            I::New(index) => self.emit(Op::New(PoolIndex(index)), Some(Kind::Reference))?,
            I::NewArray(element) => self.new_array(ArrayElement::Primitive(element))?,
            I::NewRefArray(index) => self.new_array(ArrayElement::Class(PoolIndex(index)))?,
            I::NewMultiArray(_, 0) => return Err(Invalid("multianewarray has no dimensions")),
            I::NewMultiArray(index, dimensions) => {
                let lengths = self.pop_registers(dimensions.into())?;
                self.emit(Op::NewMultiArray(PoolIndex(index), lengths), Some(Kind::Reference))?;
            }
            I::CheckCast(index) => {
                self.consume(|object| Op::CheckCast(PoolIndex(index), object), Some(Kind::Reference))?
            }
            I::InstanceOf(index) => self.consume(|object| Op::InstanceOf(PoolIndex(index), object), Some(Kind::Int))?,
            I::MonitorEnter => self.consume(Op::MonitorEnter, None)?,
            I::MonitorExit => self.consume(Op::MonitorExit, None)?,
        }
        Ok(Flow::At(next))
    }

    fn member(&self, index: u16) -> Translated<MemberRef<'a>> {
        self.file.pool.member(index).ok_or(WRONG_CONSTANT)
    }

    /// Emits a step that takes the top of the stack and may throw.
    fn consume(&mut self, op: impl FnOnce(Register) -> Op, result: Option<Kind>) -> Translated {
        let operand = self.pop_register()?;
        self.emit(op(operand), result)
    }

    fn load_constant(&mut self, index: u16) -> Translated {
        match self.file.pool.constant(index).ok_or(WRONG_CONSTANT)? {
            Constant::Integer(value) => self.push_constant(Kind::Int, value.to_slot()),
            Constant::Long(value) => self.push_constant(Kind::Long, value.to_slot()),
            Constant::Float(value) => self.push_constant(Kind::Float, value.to_slot()),
            Constant::Double(value) => self.push_constant(Kind::Double, value.to_slot()),
            Constant::Dynamic(constant) => {
                self.emit(Op::LoadConstant(PoolIndex(index)), kind_of(constant.descriptor))?
            }
            _ => self.emit(Op::LoadConstant(PoolIndex(index)), Some(Kind::Reference))?,
        }
        Ok(())
    }

    fn increment(&mut self, index: u16, amount: i16) -> Translated {
        let variable = self.variable(index)?;
        self.free_variable(variable)?;
        let op = Op::Binary(Kind::Int, BinaryOp::Add, variable, Operand::Constant(amount.to_slot()));
        self.form.steps.push(Step { op, result: Some((variable, Kind::Int)), bci: self.bci, live: Live::default() });
        Ok(())
    }

    fn binary(&mut self, kind: Kind, mut op: BinaryOp) -> Translated {
        let mut right = self.pop()?;
        let mut left = self.pop()?;
        if matches!(left.at, Operand::Constant(_)) && !matches!(op, BinaryOp::Sub | BinaryOp::Div | BinaryOp::Rem) {
            std::mem::swap(&mut left, &mut right);
        }
        if let (Kind::Int, BinaryOp::Sub, Operand::Constant(amount)) = (kind, op, right.at) {
            op = BinaryOp::Add;
            right.at = Operand::Constant(amount.get::<i32>().wrapping_neg().to_slot());
        }
        let may_divide_by_zero = matches!((kind, op), (Kind::Int | Kind::Long, BinaryOp::Div | BinaryOp::Rem));
        let op = Op::Binary(kind, op, self.in_register(left)?, right.at);
        if may_divide_by_zero { self.emit(op, Some(kind)) } else { self.emit_simple(op, Some(kind)) }
    }

    /// Translates `lcmp`, `fcmp` or `dcmp`, which fuses with a branch that follows it.
    fn compare(&mut self, kind: Kind, nan: NanResult, next: Bci) -> Translated<Flow> {
        if let Ok((Instruction::If(condition, target), after)) = Instruction::decode(self.bytecode, next)
            && !self.is_target(next)
            && self.form.style != Style::Watched
        {
            if self.form.style == Style::Probed {
                self.bci = next.0;
                self.probe(Probe::Before(Default::default()))?;
            }
            return self.branch(kind, Outcomes::of(condition, nan), target, after);
        }
        let right = self.pop_register()?;
        let left = self.pop_register()?;
        self.emit_simple(Op::Compare(kind, nan, left, right), Some(Kind::Int))?;
        Ok(Flow::At(next))
    }

    fn branch_on_zero(&mut self, kind: Kind, condition: Cond, target: Bci, next: Bci) -> Translated<Flow> {
        self.push_constant(kind, Slot(0));
        self.branch(kind, Outcomes::of(condition, NanResult::Less), target, next)
    }

    fn new_array(&mut self, element: ArrayElement) -> Translated {
        self.consume(|length| Op::NewArray(element, length), Some(Kind::Reference))
    }

    fn invoke_special(&mut self, method: &MemberRef<'_>) -> Translated {
        let is_constructor = method.name == "<init>";
        if is_constructor && method.class_name == "java/lang/Object" && method.descriptor == "()V" {
            return self.consume(Op::Constructed, None);
        }
        if !is_constructor && self.file.is_interface() {
            self.check_receiver(method.descriptor)?;
        }
        self.call(method.descriptor, false)
    }

    /// Casts the receiver of an `invokespecial` to the current interface, for which the verifier takes any object.
    fn check_receiver(&mut self, descriptor: JavaStr<'_>) -> Translated {
        let parameters = MethodDescriptor::parse(descriptor).ok_or(WRONG_CONSTANT)?.parameters().count();
        self.push(*self.stack.iter().nth_back(parameters).ok_or(Invalid("the operand stack underflows"))?);
        self.consume(Op::CheckReceiver, Some(Kind::Reference))?;
        self.discard(1)
    }

    fn call(&mut self, descriptor: JavaStr<'_>, has_appendix: bool) -> Translated {
        let callee = CallRef::decode(&self.bytecode[self.bci.into()..]).expect("it was decoded as a call");
        let has_receiver = callee.kind() != CallKind::Static;
        let descriptor = MethodDescriptor::parse(descriptor).ok_or(WRONG_CONSTANT)?;
        let count = descriptor.parameters().count() + usize::from(has_receiver);
        if has_appendix {
            self.emit(Op::LoadAppendix(callee), Some(Kind::Reference))?;
        }
        let arguments = self.pop_registers(count + usize::from(has_appendix))?;
        let first = Register(self.form.first_temporary.0.wrapping_add(self.stack.len() as u16));
        self.emit(Op::Call { callee, arguments, free: self.first_free() }, descriptor.result_type().kind())?;
        self.probe(Probe::Returned { first, count: count as u16 })
    }

    pub(super) fn translate_return(&mut self, kind: Option<Kind>) -> Translated<Flow> {
        if kind != self.result_type.kind() {
            return Err(Invalid("a return instruction does not fit the method's descriptor"));
        }
        if self.form.uses_monitors {
            self.emit(Op::LeaveMonitors, None)?;
        }
        let value = if kind.is_some() { self.pop_small()? } else { Operand::Constant(Slot(0)) };
        self.emit_simple(Op::Return(self.result_type, value), None)?;
        Ok(Flow::Ended)
    }
}
