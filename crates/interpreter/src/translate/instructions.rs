//! The translation of each bytecode instruction.

use ijen_classfile::{
    BasicType, Bci, BinaryOp, Cond, Constant, Instruction, JavaStr, Kind, MemberRef, MethodDescriptor, NanResult,
};
use ijen_runtime::{Slot, SlotValue};

use super::TranslateError::Invalid;
use super::flow::Flow;
use super::stack::{Entry, Type};
use super::{Live, Op, Operand, Outcomes, Step, TranslateError, Translated, Translator};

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
        if self.form.is_watched {
            self.show(&instruction)?;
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
                self.push(Entry { kind: Type::Value(kind), at: Operand::Register(self.variable(index)?) })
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
            I::Swap => self.duplicate(1, 1).and_then(|()| self.discard(1))?,

            I::Binary(kind, op) => self.binary(kind, op)?,
            I::Shift(kind, op) => {
                let distance = self.pop()?.at;
                let value = self.pop_register()?;
                self.emit_simple(Op::Shift(kind, op, value, distance), Some(kind))?;
            }
            I::Negate(kind) => self.pop_register().and_then(|it| self.emit_simple(Op::Negate(kind, it), Some(kind)))?,
            I::Convert(from, to) => {
                self.pop_register().and_then(|it| self.emit_simple(Op::Convert(from, to, it), to.kind()))?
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
            I::Throw => return self.consume(Op::Throw, None).map(|()| Flow::Ended),

            I::ArrayLength => self.consume(Op::ArrayLength, Some(Kind::Int))?,
            I::ArrayLoad(element) => {
                let (index, array) = (self.pop()?.at, self.pop_register()?);
                self.emit(Op::ArrayLoad { element, array, index }, element.kind())?;
            }
            I::ArrayStore(element) => {
                let (value, index, array) = (self.pop_small()?, self.pop()?.at, self.pop_register()?);
                self.emit(Op::ArrayStore { element, array, index, value }, None)?;
            }
            I::GetStatic(index) => self.emit(Op::GetField { object: None }, kind_of(self.member(index)?.descriptor))?,
            I::GetField(index) => {
                self.consume(|it| Op::GetField { object: Some(it) }, kind_of(self.member(index)?.descriptor))?
            }
            I::PutStatic(_) => {
                self.pop_small().and_then(|value| self.emit(Op::PutField { object: None, value }, None))?
            }
            I::PutField(_) => {
                self.pop_small().and_then(|value| self.consume(|it| Op::PutField { object: Some(it), value }, None))?
            }

            I::InvokeStatic(index) => self.call(self.member(index)?.descriptor, false, false)?,
            I::InvokeInterface(index, _) => self.call(self.member(index)?.descriptor, true, false)?,
            I::InvokeVirtual(index) => {
                self.member(index).and_then(|it| self.call(it.descriptor, true, may_have_appendix(&it)))?
            }
            I::InvokeSpecial(index) => match self.member(index)? {
                it if it.class_name == "java/lang/Object" && it.name == "<init>" && it.descriptor == "()V" => {
                    self.consume(Op::Constructed, None)?
                }
                it if self.file.is_interface() && it.name != "<init>" => {
                    self.check_receiver(it.descriptor).and_then(|()| self.call(it.descriptor, true, false))?
                }
                it => self.call(it.descriptor, true, false)?,
            },
            I::InvokeDynamic(index) => match self.file.pool.constant(index) {
                Some(Constant::InvokeDynamic(site)) => self.call(site.descriptor, false, true)?,
                _ => return Err(WRONG_CONSTANT),
            },

            I::New(_) => self.emit(Op::New, Some(Kind::Reference))?,
            I::NewArray(_) | I::NewRefArray(_) => self.consume(Op::NewArray, Some(Kind::Reference))?,
            I::NewMultiArray(_, 0) => return Err(Invalid("multianewarray has no dimensions")),
            I::NewMultiArray(_, dimensions) => {
                let lengths = self.pop_registers(dimensions.into())?;
                self.emit(Op::NewMultiArray(lengths), Some(Kind::Reference))?;
            }
            I::CheckCast(_) => self.consume(Op::CheckCast, Some(Kind::Reference))?,
            I::InstanceOf(_) => self.consume(Op::InstanceOf, Some(Kind::Int))?,
            I::MonitorEnter => self.consume(Op::MonitorEnter, None)?,
            I::MonitorExit => self.consume(Op::MonitorExit, None)?,
        }
        Ok(Flow::At(next))
    }

    fn member(&self, index: u16) -> Translated<MemberRef<'a>> {
        self.file.pool.member(index).ok_or(WRONG_CONSTANT)
    }

    /// Emits a step that takes the top of the stack and may throw.
    fn consume(&mut self, op: impl FnOnce(super::Register) -> Op, result: Option<Kind>) -> Translated {
        let operand = self.pop_register()?;
        self.emit(op(operand), result)
    }

    fn load_constant(&mut self, index: u16) -> Translated {
        match self.file.pool.constant(index).ok_or(WRONG_CONSTANT)? {
            Constant::Integer(value) => self.push_constant(Kind::Int, value.to_slot()),
            Constant::Long(value) => self.push_constant(Kind::Long, value.to_slot()),
            Constant::Float(value) => self.push_constant(Kind::Float, value.to_slot()),
            Constant::Double(value) => self.push_constant(Kind::Double, value.to_slot()),
            Constant::Dynamic(constant) => self.emit(Op::LoadConstant, kind_of(constant.descriptor))?,
            _ => self.emit(Op::LoadConstant, Some(Kind::Reference))?,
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
        let (mut right, mut left) = (self.pop()?, self.pop()?);
        if matches!(left.at, Operand::Constant(_)) && !matches!(op, BinaryOp::Sub | BinaryOp::Div | BinaryOp::Rem) {
            (left, right) = (right, left);
        }
        if let (Kind::Int, BinaryOp::Sub, Operand::Constant(amount)) = (kind, op, right.at) {
            (op, right.at) = (BinaryOp::Add, Operand::Constant(amount.get::<i32>().wrapping_neg().to_slot()));
        }
        let may_divide_by_zero = matches!((kind, op), (Kind::Int | Kind::Long, BinaryOp::Div | BinaryOp::Rem));
        let op = Op::Binary(kind, op, self.in_register(left)?, right.at);
        if may_divide_by_zero { self.emit(op, Some(kind)) } else { self.emit_simple(op, Some(kind)) }
    }

    fn compare(&mut self, kind: Kind, nan: NanResult, next: Bci) -> Translated<Flow> {
        if let Ok((Instruction::If(condition, target), after)) = Instruction::decode(self.bytecode, next)
            && !self.is_target(next)
            && !self.form.is_watched
        {
            return self.branch(kind, Outcomes::of(condition, nan), target, after);
        }
        let (right, left) = (self.pop_register()?, self.pop_register()?);
        self.emit_simple(Op::Compare(kind, nan, left, right), Some(Kind::Int)).map(|()| Flow::At(next))
    }

    fn branch_on_zero(&mut self, kind: Kind, condition: Cond, target: Bci, next: Bci) -> Translated<Flow> {
        self.push_constant(kind, Slot(0));
        self.branch(kind, Outcomes::of(condition, NanResult::Less), target, next)
    }

    /// Casts the receiver of an `invokespecial` to the current interface, for which the verifier takes any object.
    fn check_receiver(&mut self, descriptor: JavaStr<'_>) -> Translated {
        let parameters = MethodDescriptor::parse(descriptor).ok_or(WRONG_CONSTANT)?.parameters().count();
        self.push(*self.stack.iter().nth_back(parameters).ok_or(Invalid("the operand stack underflows"))?);
        self.consume(Op::CheckCast, Some(Kind::Reference))?;
        self.discard(1)
    }

    fn call(&mut self, descriptor: JavaStr<'_>, has_receiver: bool, has_appendix: bool) -> Translated {
        let descriptor = MethodDescriptor::parse(descriptor).ok_or(WRONG_CONSTANT)?;
        if has_appendix {
            self.emit(Op::LoadAppendix, Some(Kind::Reference))?;
        }
        let arguments = self
            .pop_registers(descriptor.parameters().count() + usize::from(has_receiver) + usize::from(has_appendix))?;
        self.emit(Op::Call { arguments, free: self.first_free() }, descriptor.result_type().kind())
    }

    pub(super) fn translate_return(&mut self, kind: Option<Kind>) -> Translated<Flow> {
        if kind != self.result_type.kind() {
            return Err(Invalid("a return instruction does not fit the method's descriptor"));
        }
        if self.form.uses_monitors {
            self.emit(Op::LeaveMonitors, None)?;
        }
        let value = if kind.is_some() { self.pop_small()? } else { Operand::Constant(Slot(0)) };
        self.emit_simple(Op::Return(self.result_type, value), None).map(|()| Flow::Ended)
    }
}
