//! What each instruction does to the types in the frame (JVMS §4.10.1.9), for both algorithms.

use ijen_classfile::{BasicType, Bci, Instruction, Kind, Opcode};

use crate::fault::{Checked, Expected, FrameSlot};
use crate::types::Type;
use crate::verifier::Verifier;
use crate::{Hierarchy, Problem};

const REFERENCE: Expected = Expected::Group("reference type");

impl<H: Hierarchy> Verifier<'_, H> {
    /// Applies the instruction at `bci` to the frame. `jump` sees the frame that goes to each of its targets.
    ///
    /// `jsr` and `ret` are faults here: only inference knows them, and does not pass them on.
    #[inline(always)]
    pub fn execute(
        &mut self,
        instruction: &Instruction<'_>,
        bci: Bci,
        mut jump: impl FnMut(&mut Self, Bci) -> Checked,
    ) -> Checked {
        use Instruction::*;
        match *instruction {
            Nop => Ok(()),
            NullConst => self.frame.push(Type::NULL),
            IntConst(_) => self.frame.push(Type::INT),
            LongConst(_) => self.frame.push(Type::LONG),
            FloatConst(_) => self.frame.push(Type::FLOAT),
            DoubleConst(_) => self.frame.push(Type::DOUBLE),
            Ldc(index) => self.constant_operand(index, false).and_then(|constant| self.frame.push(constant)),
            Ldc2(index) => self.constant_operand(index, true).and_then(|constant| self.frame.push(constant)),
            Load(kind, index) => self.read_local(kind, index).and_then(|value| self.frame.push(value)),
            Store(kind, index) => self.store(kind, index),
            Increment(index, _) => self.read_local(Kind::Int, index).map(drop),
            ArrayLoad(element) => {
                self.pop(Type::INT)?;
                let component = self.pop_array(Some(element))?;
                self.frame.push(if element == BasicType::Reference { component } else { Type::on_stack(element) })
            }
            ArrayStore(element) => {
                self.pop(Type::on_stack(element))?;
                self.pop(Type::INT)?;
                self.pop_array(Some(element)).map(drop)
            }
            Pop => self.pop_whole(1),
            Pop2 => self.pop_whole(2),
            Dup => self.duplicate(1, 0),
            DupX1 => self.duplicate(1, 1),
            DupX2 => self.duplicate(1, 2),
            Dup2 => self.duplicate(2, 0),
            Dup2X1 => self.duplicate(2, 1),
            Dup2X2 => self.duplicate(2, 2),
            Swap => {
                self.pop_whole(1)?;
                self.pop_whole(1)?;
                let depth = self.frame.depth();
                let under = self.frame.slot(depth);
                self.frame.push(self.frame.slot(depth + 1))?;
                self.frame.push(under)
            }
            Binary(kind, _) => self.operate([Type::of(kind); 2], Type::of(kind)),
            Shift(kind, _) => self.operate([Type::INT, Type::of(kind)], Type::of(kind)),
            Negate(kind) => self.operate([Type::of(kind)], Type::of(kind)),
            Convert(from, to) => self.operate([Type::of(from)], Type::on_stack(to)),
            LongCompare => self.operate([Type::LONG; 2], Type::INT),
            FloatCompare(kind, _) => self.operate([Type::of(kind); 2], Type::INT),
            If(_, target) => self.pop(Type::INT).and_then(|()| jump(self, target)),
            IfIntCompare(_, target) => {
                self.pop(Type::INT)?;
                self.pop(Type::INT)?;
                jump(self, target)
            }
            IfRefCompare(_, target) => {
                self.pop_identity()?;
                self.pop_identity()?;
                jump(self, target)
            }
            IfNull(target) | IfNonNull(target) => self.pop_reference().and_then(|_| jump(self, target)),
            Goto(target) => jump(self, target),
            Jsr(_) | Ret(_) => Err(Problem::SubroutineInNewClass { opcode: self.opcode() as u8 }.into()),
            TableSwitch(switch) => {
                self.switch_operands(instruction)?;
                self.pop(Type::INT)?;
                [switch.default].into_iter().chain(switch.targets()).try_for_each(|target| jump(self, target))
            }
            LookupSwitch(switch) => {
                self.switch_operands(instruction)?;
                self.pop(Type::INT)?;
                let targets = switch.cases().map(|(_, target)| target);
                [switch.default].into_iter().chain(targets).try_for_each(|target| jump(self, target))
            }
            Return(kind) => self.check_return(kind),
            GetStatic(index) => self.field_operand(index).and_then(|field| self.frame.push(field.signature.result)),
            PutStatic(index) => self.put_static(index),
            GetField(index) => self.get_field(index),
            PutField(index) => self.put_field(index),
            InvokeVirtual(index) => self.invoke_at(Opcode::Invokevirtual, index),
            InvokeSpecial(index) => self.invoke_at(Opcode::Invokespecial, index),
            InvokeStatic(index) => self.invoke_at(Opcode::Invokestatic, index),
            InvokeDynamic(index) => self.invoke_at(Opcode::Invokedynamic, index),
            InvokeInterface(index, count) => {
                self.interface_operand(index, count).and_then(|method| self.invoke(Opcode::Invokeinterface, method))
            }
            New(index) => self.new_operand(index).and_then(|_| self.frame.push(Type::uninitialized(bci))),
            NewArray(element) => self.operate([Type::INT], Type::primitive(element).with_dimensions(1)),
            NewRefArray(index) => self.array_operand(index).and_then(|array| self.operate([Type::INT], array)),
            NewMultiArray(index, count) => {
                let array = self.multi_array_operand(index, count)?;
                for _ in 0..count {
                    self.pop(Type::INT)?;
                }
                self.frame.push(array)
            }
            ArrayLength => self.pop_array(None).and_then(|_| self.frame.push(Type::INT)),
            Throw => {
                self.pop(Type::THROWABLE).and_then(|()| self.check_deferred(0, Type::THROWABLE, Problem::BadThrow))
            }
            CheckCast(index) => self.class_at(index).and_then(|class| self.operate([Type::OBJECT], class)),
            InstanceOf(index) => self.class_at(index).and_then(|_| self.operate([Type::OBJECT], Type::INT)),
            MonitorEnter | MonitorExit => self.pop_identity(),
        }
    }

    /// Pops `operands`, from the top, and pushes `result`.
    #[inline]
    fn operate<const N: usize>(&mut self, operands: [Type; N], result: Type) -> Checked {
        for operand in operands {
            self.pop(operand)?;
        }
        self.frame.push(result)
    }

    /// Pops a value of type `wanted`. Under inference, its class is checked later, by [`Self::check_deferred`].
    #[inline]
    pub fn pop(&mut self, wanted: Type) -> Checked {
        if wanted.high().is_some() && self.frame.depth() < 2 && !self.uses_inference() {
            return Err(Problem::StackUnderflow.into());
        }
        self.pop_slots(wanted)
    }

    /// Like [`Self::pop`], but a wrong top slot is reported before a missing second one, as HotSpot does for the types
    /// in descriptors.
    #[inline]
    pub fn pop_slots(&mut self, wanted: Type) -> Checked {
        if let Some(high) = wanted.high() {
            self.pop_slot(high)?;
        }
        self.pop_slot(wanted)
    }

    /// Like [`Self::pop`], for one slot.
    #[inline]
    pub fn pop_slot(&mut self, wanted: Type) -> Checked {
        let found = self.frame.pop_slot()?;
        if found == wanted { Ok(()) } else { self.accept_other(found, wanted) }
    }

    fn accept_other(&mut self, found: Type, wanted: Type) -> Checked {
        if self.uses_inference() && found.is_object() && wanted.is_object() {
            return Ok(());
        }
        self.require(0, wanted, Problem::BadOperand { wanted: wanted.noun() })
    }

    /// Checks the class of an operand that has been popped, `offset` slots above the top of the stack.
    ///
    /// HotSpot's inference pops all operands and then compares classes from left to right, while its type checker
    /// compares as it pops. The order shows in which classes get loaded.
    #[inline]
    pub fn check_deferred(&mut self, offset: usize, wanted: Type, problem: Problem) -> Checked {
        if self.uses_inference() { self.require(offset, wanted, problem) } else { Ok(()) }
    }

    /// Checks that a popped slot, `offset` above the top of the stack, may be used as a `wanted`.
    pub fn require(&mut self, offset: usize, wanted: Type, problem: Problem) -> Checked {
        let index = self.frame.depth() + offset;
        let found = self.frame.slot(index);
        if self.is_assignable(found, wanted)? {
            return Ok(());
        }
        Err(problem.mismatch(found, FrameSlot::Stack(index), Expected::Type(wanted)))
    }

    /// The violation for the slot that was popped last.
    #[cold]
    pub fn bad_operand<T>(&self, problem: Problem, wanted: Expected) -> Checked<T> {
        let index = self.frame.depth();
        Err(problem.mismatch(self.frame.slot(index), FrameSlot::Stack(index), wanted))
    }

    /// Pops null or an object, initialized or not.
    #[inline]
    pub fn pop_reference(&mut self) -> Checked<Type> {
        match self.frame.pop_slot()? {
            found if found.is_reference() => Ok(found),
            _ => self.bad_operand(Problem::BadOperand { wanted: Type::OBJECT.noun() }, REFERENCE),
        }
    }

    /// Pops an object to compare or lock. Only the type checker lets it be uninitialized.
    fn pop_identity(&mut self) -> Checked {
        if self.uses_inference() { self.pop(Type::OBJECT) } else { self.pop_reference().map(drop) }
    }

    /// Pops an array of `element`s or of anything, and gives its component type, which is null for null.
    fn pop_array(&mut self, element: Option<BasicType>) -> Checked<Type> {
        let found = if self.uses_inference() { self.frame.pop_slot() } else { self.pop_reference() }?;
        let fits = |component: &Type| match element {
            None => true,
            Some(BasicType::Reference) => component.is_object(),
            Some(BasicType::Byte) if *component == Type::primitive(BasicType::Boolean) => true,
            Some(element) => *component == Type::primitive(element),
        };
        match found.component().filter(fits) {
            Some(component) => Ok(component),
            None if found == Type::NULL => Ok(found),
            None => {
                let wanted = array_noun(element);
                self.bad_operand(Problem::BadArray { opcode: self.opcode(), wanted }, Expected::Group(wanted))
            }
        }
    }

    /// Pops one slot or two of any type, but not half a long or double.
    #[inline]
    fn pop_whole(&mut self, slots: usize) -> Checked {
        for left in (0..slots).rev() {
            let found = self.frame.pop_slot()?;
            if found.is_high() && left == 1 {
                return self.frame.pop_slot().map(drop);
            }
            // To the type checker, top may be half of a long or double. Under inference it is an uninitialized object
            // that a `jsr` has invalidated.
            if found.is_high() || found.high().is_some() || found == Type::TOP && !self.uses_inference() {
                return self.bad_operand(Problem::SplitValue, Expected::Group("category1 type"));
            }
        }
        Ok(())
    }

    /// Copies the `top` slots to beneath the `under` slots below them.
    #[inline]
    fn duplicate(&mut self, top: usize, under: usize) -> Checked {
        self.pop_whole(top)?;
        self.pop_whole(under)?;
        self.frame.duplicate(top, under)
    }

    #[inline]
    fn read_local(&mut self, kind: Kind, index: u16) -> Checked<Type> {
        let found = self.frame.local(index.into());
        let fits = match kind {
            Kind::Reference => found.is_reference(),
            Kind::Int | Kind::Float => found == Type::of(kind),
            Kind::Long | Kind::Double => {
                found == Type::of(kind) && found.high() == Some(self.frame.local(usize::from(index) + 1))
            }
        };
        if fits { Ok(found) } else { self.bad_local(kind, index) }
    }

    #[cold]
    fn bad_local(&self, kind: Kind, index: u16) -> Checked<Type> {
        let is_pair = kind.slots() == 2;
        let high = index.saturating_add(1);
        let beyond = if is_pair { Problem::UnsetLocalPair { index, high } } else { Problem::BadLocalIndex };
        let slot = self.local_operand(index, kind.slots(), beyond)?;
        let found = self.frame.local(slot);
        let is_unset = slot + kind.slots() > self.frame.locals.len();
        let problem = match (is_pair, is_unset) {
            (true, true) => Problem::UnsetLocalPair { index, high },
            (true, false) => Problem::BadLocalPair { index, high },
            (false, true) => Problem::UnsetLocal { index },
            _ if kind == Kind::Reference && found.subroutine().is_some() => Problem::LoadOfReturnAddress { index },
            _ => Problem::BadLocal { index },
        };
        let (slot, wanted) = match found.high() {
            _ if kind == Kind::Reference => (slot, REFERENCE),
            Some(high) if found == Type::of(kind) => (slot + 1, Expected::Type(high)),
            _ => (slot, Expected::Type(Type::of(kind))),
        };
        Err(problem.mismatch(self.frame.local(slot), FrameSlot::Local(slot), wanted))
    }

    fn store(&mut self, kind: Kind, index: u16) -> Checked {
        // A handler sees the locals as they were before the instruction.
        self.reach_handlers()?;
        let value = match kind {
            Kind::Reference if self.frame.stack().last().is_some_and(|top| top.subroutine().is_some()) => {
                self.frame.pop_slot()?
            }
            Kind::Reference => self.pop_reference()?,
            _ => self.pop(Type::of(kind)).map(|()| Type::of(kind))?,
        };
        let start = self.local_operand(index, kind.slots(), Problem::BadLocalIndex)?;
        let end = start + kind.slots();
        let uses_inference = self.uses_inference();
        let locals = &mut self.frame.locals;
        if locals.len() < end {
            self.budget.spend(end - locals.len())?;
            locals.resize(end, Type::TOP);
        }
        // Inference leaves the other half of a long or double as it is; a load checks both.
        if !uses_inference {
            if locals[start].is_high() {
                locals[start - 1] = Type::TOP;
            }
            if locals[end - 1].high().is_some() {
                locals[end] = Type::TOP;
            }
        }
        locals[start] = value;
        if let Some(high) = value.high() {
            locals[start + 1] = high;
        }
        self.layout.locals_changed();
        Ok(())
    }

    /// Returns a value of `kind` from the method, or nothing.
    fn check_return(&mut self, kind: Option<Kind>) -> Checked {
        let is_void = self.result == Type::TOP;
        match kind {
            None if !is_void => return Err(Problem::MissingResult.into()),
            None if self.is_constructor && self.frame.this_uninitialized => {
                return Err(Problem::ReturnBeforeInit.into());
            }
            None => return Ok(()),
            Some(Kind::Reference) => self.pop_identity()?,
            Some(kind) => self.pop_slots(Type::of(kind))?,
        }
        if is_void {
            return self.bad_operand(Problem::UnexpectedResult, Expected::Group("void"));
        }
        self.require(0, self.result, Problem::BadReturnType)
    }
}

fn array_noun(element: Option<BasicType>) -> &'static str {
    match element {
        None | Some(BasicType::Void) => "array",
        Some(BasicType::Boolean | BasicType::Byte) => "array of bytes or Booleans",
        Some(BasicType::Char) => "array of chars",
        Some(BasicType::Short) => "array of shorts",
        Some(BasicType::Int) => "array of ints",
        Some(BasicType::Long) => "array of longs",
        Some(BasicType::Float) => "array of floats",
        Some(BasicType::Double) => "array of doubles",
        Some(BasicType::Reference) => "array of objects or arrays",
    }
}
