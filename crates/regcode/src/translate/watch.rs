//! The form of a method whose every instruction is reported to a [`ijen_runtime::Listener`].
//!
//! The type of a variable depends on the path, so each has a tag register, which says what was last stored in it.

use ijen_classfile::{Instruction, Kind};
use ijen_runtime::{Method, Slot};

use super::stack::{StackEntry, StackType};
use super::{Op, Operand, Register, Translated, Translator, UNUSED};

const KINDS: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];

/// The tag for a kind of value, or with `None` for an unusable variable.
fn tag(kind: Option<Kind>) -> u16 {
    KINDS.iter().position(|&it| Some(it) == kind).unwrap_or(KINDS.len()) as u16
}

/// The kind of value that a variable's tag register stands for; `None` if the variable is unusable.
pub fn kind_of_tag(tag: u16) -> Option<Kind> {
    KINDS.get(usize::from(tag)).copied()
}

/// Where a frame has a value that [`Op::Report`] reports.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum ValueLocation {
    /// An entry of the operand stack. With no kind, it is a return address or unusable.
    Operand { value: Register, kind: Option<Kind> },
    /// A local variable. Unless it `is_followed` by the collector, a reference in it is stale.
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
    /// Adds a tag register for each variable. All variables must have been declared.
    pub(super) fn declare_tags(&mut self) -> Translated {
        for _ in 0..self.registers.len() {
            self.add_register()?;
        }
        Ok(())
    }

    fn tag_of(&self, variable: Register) -> Register {
        Register(variable.0 + self.form.first_temporary.0 / 2)
    }

    fn set_tag(&mut self, index: usize, kind: Option<Kind>) {
        if let Some(&variable) = self.variables.get(index).filter(|&&it| it != UNUSED) {
            let at = Operand::Constant(Slot(tag(kind).into()));
            self.emit_move(self.tag_of(variable), StackEntry { kind: StackType::Value(Kind::Int), at });
        }
    }

    pub(super) fn tag_arguments(&mut self, method: &Method) {
        for index in 0..self.variables.len() {
            self.set_tag(index, None);
        }
        let mut index = 0;
        for argument in method.argument_types() {
            self.set_tag(index, argument.kind());
            index += argument.slots();
        }
    }

    /// Reports the frame as it is before `instruction`, and updates the tag of a variable that this stores to.
    pub(super) fn report(&mut self, instruction: &Instruction<'_>) -> Translated {
        self.spill_stack()?;
        let kind = |entry: &StackEntry| if let StackType::Value(kind) = entry.kind { Some(kind) } else { None };
        let stack_registers = (self.form.first_temporary.0..).map(Register);
        let stack = self
            .stack
            .iter()
            .zip(stack_registers)
            .map(|(entry, value)| ValueLocation::Operand { value, kind: kind(entry) });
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
