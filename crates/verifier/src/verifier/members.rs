//! Field access and invocation, with protected members and uninitialized objects (JVMS §4.10.1.8, §4.10.2.4).

use ijen_classfile::{Instruction, Opcode};

use crate::fault::{Checked, Expected};
use crate::types::Type;
use crate::verifier::Verifier;
use crate::verifier::constants::{Member, MemberName};
use crate::{Hierarchy, Problem};

impl<H: Hierarchy> Verifier<'_, H> {
    pub fn put_static(&mut self, index: u16) -> Checked {
        let value = self.field_operand(index)?.signature.result;
        self.pop_slots(value)?;
        self.check_deferred(0, value, Problem::BadFieldValue)
    }

    #[inline]
    fn instance_field(&mut self, index: u16) -> Checked<Member> {
        let field = self.field_operand(index)?;
        if field.class.is_class() || self.uses_inference() {
            Ok(field)
        } else {
            Err(Problem::FieldOfArray { index }.into())
        }
    }

    pub fn get_field(&mut self, index: u16) -> Checked {
        let field = self.instance_field(index)?;
        self.pop_slot(field.class)?;
        self.check_deferred(0, field.class, Problem::BadFieldOwner)?;
        self.check_protected(field, Opcode::Getfield)?;
        self.frame.push(field.signature.result)
    }

    pub fn put_field(&mut self, index: u16) -> Checked {
        let field = self.instance_field(index)?;
        // HotSpot's inference lets the value, too, be the object under construction.
        if self.uses_inference()
            && self.frame.stack().last() == Some(&Type::UNINITIALIZED_THIS)
            && self.is_own_field(field)?
        {
            self.frame.pop_slot()?;
            self.frame.push(self.this)?;
        }
        self.pop_slots(field.signature.result)?;
        let owner = self.frame.pop_slot()?;
        // A constructor may set the fields that its own class declares before it calls another.
        if !(owner == Type::UNINITIALIZED_THIS && self.is_own_field(field)?) {
            if self.uses_inference() && !owner.is_object() {
                return self
                    .bad_operand(Problem::BadOperand { wanted: field.class.noun() }, Expected::Type(field.class));
            }
            self.require(0, field.class, Problem::BadFieldOwner)?;
            self.check_protected(field, Opcode::Putfield)?;
        }
        self.check_deferred(1, field.signature.result, Problem::BadFieldValue)
    }

    fn is_own_field(&mut self, field: Member) -> Checked<bool> {
        let file = self.file;
        self.budget.spend(file.fields.len())?;
        let reference = file.pool.member(field.index).filter(|_| field.class == self.this);
        Ok(reference.is_some_and(|it| file.find_field(it.name, it.descriptor).is_some()))
    }

    /// A protected member of a superclass in another package may be used only on instances of the current class.
    /// The instance is the slot that was popped last.
    #[inline]
    fn check_protected(&mut self, member: Member, opcode: Opcode) -> Checked {
        let object = self.frame.slot(self.frame.depth());
        if object == self.this || !self.is_protected(member)? {
            return Ok(());
        }
        // Arrays have a public `clone`, which old compilers name as that of `Object`.
        let is_array_clone = opcode == Opcode::Invokevirtual
            && object.is_array()
            && member.class == Type::OBJECT
            && member.name == MemberName::Clone;
        // Any object is assignable to an interface, but that must not give an interface access to the protected methods
        // of `Object`.
        let is_plain_object = object == Type::OBJECT && !self.uses_inference();
        if is_array_clone || !is_plain_object && self.is_assignable(object, self.this)? {
            return Ok(());
        }
        self.bad_operand(Problem::ProtectedAccess { opcode }, Expected::Type(self.this))
    }

    #[inline]
    pub fn invoke_at(&mut self, opcode: Opcode, index: u16) -> Checked {
        let method = self.method_operand(opcode, index)?;
        self.invoke(opcode, method)
    }

    pub fn invoke(&mut self, opcode: Opcode, method: Member) -> Checked {
        let parameters = method.signature.parameters();
        for parameter in parameters.clone().rev() {
            self.pop_slot(self.constants.parameters[parameter])?;
        }
        let has_receiver = !matches!(opcode, Opcode::Invokestatic | Opcode::Invokedynamic);
        let mut initialized = None;
        if method.name == MemberName::Init {
            initialized = Some(self.pop_uninitialized(method)?);
        } else if has_receiver {
            self.pop_receiver(opcode, method)?;
        }
        if self.uses_inference() {
            self.check_deferred_arguments(method, has_receiver)?;
        }
        if let Some((object, class)) = initialized {
            self.initialize(object, class)?;
        }
        match method.signature.result {
            Type::TOP => Ok(()),
            _ if initialized.is_some() => Err(Problem::InitWithResult.into()),
            result => self.frame.push(result),
        }
    }

    fn check_deferred_arguments(&mut self, method: Member, has_receiver: bool) -> Checked {
        let mut count = usize::from(has_receiver);
        for (offset, parameter) in (count..).zip(method.signature.parameters()) {
            let wanted = self.constants.parameters[parameter];
            self.require(offset, wanted, Problem::BadArgument)?;
            count += usize::from(!wanted.is_high());
        }
        if count > u8::MAX.into() { Err(Problem::TooManyArguments.into()) } else { Ok(()) }
    }

    #[inline]
    fn pop_receiver(&mut self, opcode: Opcode, method: Member) -> Checked {
        let is_special = opcode == Opcode::Invokespecial;
        self.pop_slot(if is_special { self.this } else { method.class })?;
        self.check_deferred(0, method.class, Problem::BadReceiver)?;
        match opcode {
            Opcode::Invokespecial => self.check_deferred(0, self.this, Problem::BadSpecialReceiver),
            Opcode::Invokevirtual => self.check_protected(method, opcode),
            _ => Ok(()),
        }
    }

    /// Pops the receiver of a constructor, and gives it with the type that it is about to get.
    fn pop_uninitialized(&mut self, constructor: Member) -> Checked<(Type, Type)> {
        let object = if self.uses_inference() { self.frame.pop_slot() } else { self.pop_reference() }?;
        let class = constructor.class;
        if object == Type::UNINITIALIZED_THIS {
            if class != self.this && class != self.parent {
                return self.bad_operand(Problem::WrongInitOfThis, Expected::Type(class));
            }
            return Ok((object, self.this));
        }
        let Some(Ok((Instruction::New(index), _))) =
            object.allocation_site().map(|bci| Instruction::decode(self.bytecode, bci))
        else {
            return self.bad_operand(Problem::BadInitOperand, Expected::Group("uninitialized object"));
        };
        if self.class_at(index)? != class {
            return self.bad_operand(Problem::WrongInitOfNew, Expected::Type(class));
        }
        // The new object's class is a superclass of the current one, so it is no instance of the latter.
        if self.is_protected(constructor)? {
            return self.bad_operand(Problem::ProtectedInit, Expected::Type(self.this));
        }
        Ok((object, class))
    }

    /// Gives every copy of an uninitialized object its class. Handlers must cope with the locals before and after.
    fn initialize(&mut self, object: Type, class: Type) -> Checked {
        self.reach_handlers()?;
        self.budget.spend(self.frame.locals.len() + self.frame.depth())?;
        if self.frame.locals.contains(&object) {
            self.mark_copies_used(object)?;
            self.layout.locals_changed();
        }
        self.frame.map(|slot| if slot == object { class } else { slot });
        self.reach_handlers()?;
        self.frame.this_uninitialized &= object != Type::UNINITIALIZED_THIS;
        Ok(())
    }
}
