//! The form of a method under a debugger, which has a probe before each bytecode instruction.

use ijen_classfile::Instruction;

use super::{Op, Operand, Probe, Register, Style, Translated, Translator};

impl Translator<'_> {
    /// Emits a probe, if the form has those.
    pub(super) fn probe(&mut self, probe: Probe) -> Translated {
        if self.form.style == Style::Probed { self.emit(Op::Probe(probe), None) } else { Ok(()) }
    }

    /// Emits the probe of an instruction, with those operands in registers that a debugger reads or replaces.
    pub(super) fn probe_before(&mut self, instruction: &Instruction<'_>) -> Translated {
        use Instruction as I;
        let must_spill = match instruction {
            I::InvokeStatic(_) | I::InvokeVirtual(_) | I::InvokeSpecial(_) | I::InvokeInterface(..) => true,
            I::InvokeDynamic(_) => true,
            I::GetField(_) | I::PutField(_) | I::PutStatic(_) | I::Return(Some(_)) => {
                self.stack.iter().rev().take(2).any(|entry| matches!(entry.at, Operand::Constant(_)))
            }
            _ => false,
        };
        if must_spill {
            self.spill_stack()?;
        }
        let operands = [0, 1].map(|depth| match self.stack.iter().nth_back(depth).map(|entry| entry.at) {
            Some(Operand::Register(register)) => register,
            _ => Register(0),
        });
        self.probe(Probe::Before(operands))
    }
}
