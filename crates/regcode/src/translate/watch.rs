//! The form of a method whose every instruction is shown to a [`ijen_runtime::Witness`].
//!
//! The type of a variable depends on the path, so each has a second register, which says what was last stored in it.

use ijen_classfile::{Instruction, Kind};
use ijen_runtime::{Method, Slot};

use super::stack::{Entry, Type};
use super::{Op, Operand, Register, Translated, Translator, UNUSED};

const KINDS: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];

/// The number that stands for a kind, or for what is not a value.
fn tag(kind: Option<Kind>) -> u16 {
    KINDS.iter().position(|&it| Some(it) == kind).unwrap_or(KINDS.len()) as u16
}

/// The kind of value that a variable's tag register stands for; `None` if the variable is unusable.
pub fn kind_of_tag(tag: u16) -> Option<Kind> {
    KINDS.get(usize::from(tag)).copied()
}

/// Where a frame has a value that is shown.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum ValueLocation {
    /// With no kind, it is a return address or unusable.
    Operand { value: Register, kind: Option<Kind> },
    /// If the collector does not follow it, a reference that it once held is stale.
    Variable { index: u16, value: Register, tag: Register, is_followed: bool },
}

impl ValueLocation {
    pub(crate) fn value(self) -> Register {
        let (Self::Operand { value, .. } | Self::Variable { value, .. }) = self;
        value
    }

    /// Packs it into the four fields of an instruction word.
    pub fn to_fields(self) -> [u16; 4] {
        match self {
            Self::Operand { value, kind } => [0, value.0, tag(kind), 0],
            Self::Variable { index, value, tag, is_followed } => [1 + u16::from(is_followed), value.0, tag.0, index],
        }
    }

    /// The reverse of [`ValueLocation::to_fields`].
    pub fn from_fields([sort, value, tag, index]: [u16; 4]) -> Self {
        match sort {
            0 => Self::Operand { value: Register(value), kind: kind_of_tag(tag) },
            _ => Self::Variable { index, value: Register(value), tag: Register(tag), is_followed: sort == 2 },
        }
    }
}

impl Translator<'_> {
    /// Doubles the registers of the variables, which must all have been declared.
    pub(super) fn declare_tags(&mut self) -> Translated {
        (0..self.registers.len()).try_for_each(|_| self.add_register().map(drop))
    }

    fn tag_of(&self, variable: Register) -> Register {
        Register(variable.0 + self.form.first_temporary.0 / 2)
    }

    fn set_tag(&mut self, index: usize, kind: Option<Kind>) {
        if let Some(&variable) = self.variables.get(index).filter(|&&it| it != UNUSED) {
            let at = Operand::Constant(Slot(tag(kind).into()));
            self.emit_move(self.tag_of(variable), Entry { kind: Type::Value(Kind::Int), at });
        }
    }

    pub(super) fn tag_arguments(&mut self, method: &Method) {
        (0..self.variables.len()).for_each(|index| self.set_tag(index, None));
        let mut index = 0;
        for argument in method.argument_types() {
            self.set_tag(index, argument.kind());
            index += argument.slots();
        }
    }

    /// Shows the frame as it is before `instruction`.
    pub(super) fn report(&mut self, instruction: &Instruction<'_>) -> Translated {
        self.settle()?;
        let kind = |entry: &Entry| if let Type::Value(kind) = entry.kind { Some(kind) } else { None };
        let homes = (self.form.first_temporary.0..).map(Register);
        let stack =
            self.stack.iter().zip(homes).map(|(entry, value)| ValueLocation::Operand { value, kind: kind(entry) });
        let variables = (0..=u16::MAX).zip(&self.variables).filter(|it| *it.1 != UNUSED).map(|(index, &value)| {
            let is_followed = self.registers[value.index()].holds_reference;
            ValueLocation::Variable { index, value, tag: self.tag_of(value), is_followed }
        });
        let locations = variables.chain(stack).collect();
        self.emit(Op::Report(locations), None)?;
        if let (&Instruction::Store(stored, index), Some(top)) = (instruction, self.stack.last().map(kind)) {
            self.set_tag(index.into(), top);
            if stored.slots() == 2 {
                self.set_tag(usize::from(index) + 1, None);
            }
        }
        Ok(())
    }
}
