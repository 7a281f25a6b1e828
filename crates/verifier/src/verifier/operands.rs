//! The static constraints on operands (JVMS §4.9.1).

use ijen_classfile::{Instruction, Opcode, Tag};

use crate::fault::{Checked, Expected, Reason};
use crate::types::Type;
use crate::verifier::Verifier;
use crate::verifier::constants::{Member, MemberName};
use crate::{Hierarchy, Problem};

/// The first version in which `ldc` takes a class.
const CLASS_CONSTANT_MAJOR: u16 = 49;
/// The first version in which the padding of a switch may be anything.
const FREE_PADDING_MAJOR: u16 = 51;
/// The first version in which `invokespecial` and `invokestatic` take an interface's method.
const INTERFACE_CODE_MAJOR: u16 = 52;

impl<H: Hierarchy> Verifier<'_, H> {
    /// The type that `ldc` or, if `is_wide`, `ldc2_w` pushes.
    pub fn constant_operand(&mut self, index: u16, is_wide: bool) -> Checked<Type> {
        let constant = match self.file.pool.tag(index) {
            Some(Tag::Integer) => Type::INT,
            Some(Tag::Float) => Type::FLOAT,
            Some(Tag::Long) => Type::LONG,
            Some(Tag::Double) => Type::DOUBLE,
            Some(Tag::String) => Type::STRING,
            Some(Tag::Class) if self.file.version.major >= CLASS_CONSTANT_MAJOR => Type::CLASS,
            Some(Tag::MethodHandle) => Type::METHOD_HANDLE,
            Some(Tag::MethodType) => Type::METHOD_TYPE,
            _ => self.member_at(index, |tag| tag == Tag::Dynamic)?.signature.result,
        };
        if constant.high().is_some() == is_wide { Ok(constant) } else { self.bad_constant(index) }
    }

    #[inline]
    pub fn field_operand(&mut self, index: u16) -> Checked<Member> {
        self.member_at(index, |tag| tag == Tag::Field)
    }

    /// The method or call site of an invocation.
    #[inline]
    pub fn method_operand(&mut self, opcode: Opcode, index: u16) -> Checked<Member> {
        let has_interface_code = self.file.version.major >= INTERFACE_CODE_MAJOR;
        let method = self.member_at(index, |tag| match opcode {
            Opcode::Invokedynamic => tag == Tag::InvokeDynamic,
            Opcode::Invokeinterface => tag == Tag::InterfaceMethod,
            Opcode::Invokevirtual => tag == Tag::Method,
            _ => tag == Tag::Method || tag == Tag::InterfaceMethod && has_interface_code,
        })?;
        match method.name {
            MemberName::Init if opcode != Opcode::Invokespecial => Err(Problem::InitWithoutInvokeSpecial.into()),
            MemberName::Internal => Err(Problem::CallToInternalMethod.into()),
            MemberName::Clone | MemberName::Other if opcode == Opcode::Invokespecial => {
                self.check_special_class(method).map(|()| method)
            }
            _ => Ok(method),
        }
    }

    /// The method of `invokeinterface`, which claims that its arguments take `count` slots.
    #[inline]
    pub fn interface_operand(&mut self, index: u16, count: u8) -> Checked<Member> {
        let method = self.method_operand(Opcode::Invokeinterface, index)?;
        if method.signature.slots + 1 == count.into() { Ok(method) } else { Err(Problem::BadArgumentCount.into()) }
    }

    /// `invokespecial` names the current class, a superclass or a direct superinterface (JVMS §4.9.2).
    fn check_special_class(&mut self, method: Member) -> Checked {
        let file = self.file;
        let class = method.class;
        if class == self.this || class == self.parent {
            return Ok(());
        }
        if self.uses_inference() {
            let is_superclass = self.names_superclass(class)? && self.extends(self.this, class)?;
            return if is_superclass { Ok(()) } else { Err(Problem::SpecialCallOfStranger.into()) };
        }
        self.budget.spend(file.interfaces.len())?;
        if class.is_class() && file.interface_names().any(|name| name == self.names.name(class)) {
            Ok(())
        } else if !self.is_assignable(self.this, class)? {
            let reason = Reason::Mismatch { found: self.this, slot: None, wanted: Expected::Type(class) };
            Err(Problem::SpecialCallOfStranger.because(reason))
        } else if self.release() >= 25 {
            let is_interface = class.is_class() && class != Type::OBJECT && self.is_interface(class)?;
            if is_interface { Err(Problem::SpecialCallOutsideDirectInterfaces.into()) } else { Ok(()) }
        } else if file.pool.tag(method.index) == Some(Tag::InterfaceMethod) {
            Err(Problem::SpecialCallOfIndirectInterface.into())
        } else {
            Ok(())
        }
    }

    /// The class that `new` makes.
    #[inline]
    pub fn new_operand(&mut self, index: u16) -> Checked<Type> {
        let class = self.class_at(index)?;
        if class.is_class() { Ok(class) } else { Err(Problem::NewOfArray.into()) }
    }

    /// The array that `anewarray` makes.
    pub fn array_operand(&mut self, index: u16) -> Checked<Type> {
        let component = self.class_at(index)?;
        match component.dimensions() {
            Type::MAX_DIMENSIONS => Err(Problem::TooManyDimensions.into()),
            dimensions => Ok(component.with_dimensions(dimensions + 1)),
        }
    }

    /// The array that `multianewarray` makes.
    pub fn multi_array_operand(&mut self, index: u16, count: u8) -> Checked<Type> {
        let array = self.class_at(index)?;
        match array.dimensions() {
            0 => Err(Problem::MultiArrayOfClass.into()),
            dimensions if (1..=dimensions).contains(&count.into()) => Ok(array),
            _ => Err(Problem::BadDimensions { count }.into()),
        }
    }

    /// Checks that the `slots` locals from `index` on exist.
    #[inline]
    pub fn local_operand(&self, index: u16, slots: usize, problem: Problem) -> Checked<usize> {
        let index = usize::from(index);
        if index + slots > self.frame.max_locals {
            return Err(problem.because(Reason::BadIndex("Local", index)));
        }
        Ok(index)
    }

    /// Checks the padding and the keys of a switch.
    pub fn switch_operands(&self, switch: &Instruction<'_>) -> Checked {
        let start = self.bci.unwrap_or_default().index();
        let padding = &self.bytecode[start + 1..(start + 4) & !3];
        if self.file.version.major < FREE_PADDING_MAJOR && padding.iter().any(|&byte| byte != 0) {
            return Err(Problem::NonZeroPadding.into());
        }
        match switch {
            Instruction::LookupSwitch(switch) if !switch.cases().is_sorted_by(|a, b| a.0 < b.0) => {
                Err(Problem::UnsortedSwitch.into())
            }
            _ => Ok(()),
        }
    }
}
