//! The operand stack during translation: where each value is, and which registers are in use.

use ijen_classfile::Kind;
use ijen_runtime::Slot;
use smallvec::SmallVec;

use super::TranslateError::{Invalid, TooManyRegisters};
use super::{Live, MAX_REGISTERS, Op, Operand, Register, Step, Translated, Translator, UNUSED};

/// The type of an entry of the operand stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum StackType {
    Value(Kind),
    /// The return address of the subroutine at this offset. It needs no register, as each copy knows where it returns to.
    ReturnAddress(u16),
    /// Its type depends on the path, so verified code never reads it.
    Unusable {
        is_wide: bool,
    },
}

impl StackType {
    pub(super) fn kind(self) -> Kind {
        match self {
            Self::Value(kind) => kind,
            Self::Unusable { is_wide: true } => Kind::Long,
            Self::Unusable { is_wide: false } | Self::ReturnAddress(_) => Kind::Int,
        }
    }
}

/// An entry of the operand stack, and where its value is.
#[derive(Clone, Copy, Debug)]
pub(super) struct StackEntry {
    pub kind: StackType,
    pub at: Operand,
}

#[derive(Clone, Copy, Default)]
pub(super) struct RegisterState {
    /// The number of stack entries and taken operands that are in the register.
    pub uses: u32,
    /// For a temporary, this is valid only while `uses` is not zero.
    pub holds_reference: bool,
}

impl Translator<'_> {
    pub(super) fn add_register(&mut self) -> Translated<Register> {
        if self.registers.len() >= MAX_REGISTERS {
            return Err(TooManyRegisters);
        }
        self.registers.push(RegisterState::default());
        Ok(Register(self.registers.len() as u16 - 1))
    }

    /// The register that holds the value at this depth of the stack when a block starts.
    pub(super) fn stack_register(&mut self, depth: usize) -> Translated<Register> {
        let index = self.form.first_temporary.index() + depth;
        while self.registers.len() <= index {
            self.add_register()?;
        }
        Ok(Register(index as u16))
    }

    /// An unused temporary at or above `depth`.
    fn temporary(&mut self, mut depth: usize, kind: Kind) -> Translated<Register> {
        loop {
            let register = self.stack_register(depth)?;
            let state = &mut self.registers[register.index()];
            if state.uses == 0 {
                state.holds_reference = kind == Kind::Reference;
                return Ok(register);
            }
            self.charge(1)?;
            depth += 1;
        }
    }

    /// The first register above all that are in use.
    pub(super) fn first_free(&self) -> Register {
        let used = self.registers.iter().rposition(|state| state.uses > 0).map_or(0, |last| last + 1);
        Register(used as u16).max(self.form.first_temporary)
    }

    pub(super) fn push(&mut self, entry: StackEntry) {
        if let Operand::Register(register) = entry.at {
            self.registers[register.index()].uses += 1;
        }
        self.stack.push(entry);
    }

    pub(super) fn push_constant(&mut self, kind: Kind, value: Slot) {
        self.push(StackEntry { kind: StackType::Value(kind), at: Operand::Constant(value) });
    }

    pub(super) fn push_result(&mut self, kind: Kind) -> Translated<Register> {
        let register = self.temporary(self.stack.len(), kind)?;
        self.push(StackEntry { kind: StackType::Value(kind), at: Operand::Register(register) });
        Ok(register)
    }

    /// Takes an operand, whose register stays reserved until the instruction is emitted.
    pub(super) fn pop(&mut self) -> Translated<StackEntry> {
        let entry = self.stack.pop().ok_or(Invalid("the operand stack underflows"))?;
        if let Operand::Register(register) = entry.at {
            self.taken_operands.push(register);
        }
        Ok(entry)
    }

    pub(super) fn pop_register(&mut self) -> Translated<Register> {
        let entry = self.pop()?;
        self.in_register(entry)
    }

    pub(super) fn pop_registers(&mut self, count: usize) -> Translated<SmallVec<[Register; 8]>> {
        let mut entries = (0..count).map(|_| self.pop()).collect::<Translated<SmallVec<[_; 8]>>>()?;
        entries.reverse();
        entries.into_iter().map(|entry| self.in_register(entry)).collect()
    }

    /// Takes an operand. A constant stays one only if it fits the 16 bits that a store has room for.
    pub(super) fn pop_small(&mut self) -> Translated<Operand> {
        let entry = self.pop()?;
        match entry.at {
            Operand::Constant(Slot(bits)) if entry.kind.kind().slots() == 2 && bits as i16 as u64 == bits => {
                Ok(entry.at)
            }
            Operand::Constant(Slot(bits)) if entry.kind.kind().slots() == 1 && bits as i16 as u32 == bits as u32 => {
                Ok(entry.at)
            }
            _ => self.in_register(entry).map(Operand::Register),
        }
    }

    /// The register of an operand that has been taken; a constant is put in one.
    pub(super) fn in_register(&mut self, entry: StackEntry) -> Translated<Register> {
        if let Operand::Register(register) = entry.at {
            return Ok(register);
        }
        let register = self.temporary(self.stack.len(), entry.kind.kind())?;
        self.registers[register.index()].uses += 1;
        self.taken_operands.push(register);
        self.emit_move(register, entry);
        Ok(register)
    }

    pub(super) fn release_operands(&mut self) {
        for register in self.taken_operands.drain(..) {
            self.registers[register.index()].uses -= 1;
        }
    }

    /// Releases the operands, and lists the references in the frame.
    pub(super) fn live(&mut self) -> Translated<Live> {
        self.charge(self.registers.len())?;
        let mut consumed = SmallVec::<[Register; 8]>::new();
        for register in self.taken_operands.drain(..) {
            let state = &mut self.registers[register.index()];
            state.uses -= 1;
            if state.uses == 0 && state.holds_reference && register >= self.form.first_temporary {
                consumed.push(register);
            }
        }
        let references = &mut self.form.references;
        let start = references.len();
        for (register, state) in (0..).map(Register).zip(&self.registers) {
            if state.holds_reference && (register < self.form.first_temporary || state.uses > 0) {
                references.push(register);
            }
        }
        let lasting = (references.len() - start) as u16;
        references.extend_from_slice(&consumed);
        let total = references.len() - start;
        // Neighbouring steps can mostly share a list, as one is a prefix of the other.
        let (earlier, list) = references.split_at(start);
        let shared = &earlier[self.shared_references..];
        if shared.starts_with(list) {
            references.truncate(start);
        } else if list.starts_with(shared) {
            references.drain(self.shared_references..start);
        } else {
            self.shared_references = start;
        }
        Ok(Live { start: self.shared_references as u32, lasting, total: total as u16 })
    }

    pub(super) fn emit_move(&mut self, to: Register, from: StackEntry) {
        let result = Some((to, from.kind.kind()));
        self.form.steps.push(Step { op: Op::Move(from.at), result, bci: self.bci, live: Live::default() });
    }

    /// Records that the stack entries in one register are now in another.
    fn rename(&mut self, from: Register, to: Register) -> Translated {
        self.charge(self.stack.len())?;
        for entry in self.stack.iter_mut().filter(|entry| entry.at == Operand::Register(from)) {
            entry.at = Operand::Register(to);
            self.registers[from.index()].uses -= 1;
            self.registers[to.index()].uses += 1;
        }
        Ok(())
    }

    /// Copies a register that is about to change to a temporary at or above `depth`, if the stack still needs it.
    fn save(&mut self, register: Register, depth: usize) -> Translated {
        if self.registers[register.index()].uses > 0
            && let Some(&entry) = self.stack.iter().find(|entry| entry.at == Operand::Register(register))
        {
            let copy = self.temporary(depth, entry.kind.kind())?;
            self.emit_move(copy, entry);
            self.rename(register, copy)?;
        }
        Ok(())
    }

    pub(super) fn variable(&self, index: u16) -> Translated<Register> {
        let register = self.variables.get(usize::from(index)).copied();
        register.filter(|&register| register != UNUSED).ok_or(Invalid("a local variable is read but never set"))
    }

    /// Saves a variable's old value if the stack still needs it, so that the variable can be written.
    pub(super) fn free_variable(&mut self, register: Register) -> Translated {
        self.save(register, self.stack.len().saturating_sub(1))
    }

    pub(super) fn store(&mut self, index: u16) -> Translated {
        let to = self.variable(index)?;
        let value = self.pop()?;
        if let StackType::ReturnAddress(start) = value.kind {
            self.charge(self.return_addresses.len())?;
            self.return_addresses.retain(|it| it.0 != index);
            self.return_addresses.push((index, start));
            self.free_variable(to)?;
        } else if value.at != Operand::Register(to) && !self.retarget_result(value, to)? {
            self.free_variable(to)?;
            self.emit_move(to, value);
        }
        self.release_operands();
        self.registers[to.index()].holds_reference = value.kind == StackType::Value(Kind::Reference);
        // JVMS §2.6.1: a `long` or a `double` takes the next variable too, whose old object is then unreachable.
        if value.kind.kind().slots() == 2
            && let Some(next) = index.checked_add(1).and_then(|next| self.variable(next).ok())
        {
            self.free_variable(next)?;
            self.registers[next.index()].holds_reference = false;
        }
        Ok(())
    }

    /// Makes the step that has just produced `value` write it straight to a variable, if nothing needs the old value.
    /// Returns whether it could.
    fn retarget_result(&mut self, value: StackEntry, to: Register) -> Translated<bool> {
        let last = self.form.steps[self.first_step..].last_mut().and_then(|step| step.result.as_mut());
        let Some((result, _)) = last.filter(|(result, _)| value.at == Operand::Register(*result)) else {
            return Ok(false);
        };
        if *result < self.form.first_temporary || self.registers[to.index()].uses > 0 {
            return Ok(false);
        }
        let temporary = std::mem::replace(result, to);
        if self.registers[temporary.index()].uses > 1 {
            self.rename(temporary, to)?;
        }
        Ok(true)
    }

    /// Moves each stack entry to its stack register, where the next block expects it.
    pub(super) fn spill_stack(&mut self) -> Translated {
        for depth in 0..self.stack.len() {
            let register = self.stack_register(depth)?;
            if self.stack[depth].at == Operand::Register(register) {
                continue;
            }
            self.save(register, self.stack.len())?;
            let entry = self.stack[depth];
            self.emit_move(register, entry);
            if let Operand::Register(old) = entry.at {
                self.registers[old.index()].uses -= 1;
            }
            self.stack[depth].at = Operand::Register(register);
            self.registers[register.index()] =
                RegisterState { uses: 1, holds_reference: entry.kind.kind() == Kind::Reference };
        }
        Ok(())
    }

    /// Takes the operands of a jump, after spilling what lies under them.
    pub(super) fn pop_for_jump<const N: usize>(&mut self) -> Translated<[StackEntry; N]> {
        let under = self.stack.len().checked_sub(N).ok_or(Invalid("the operand stack underflows"))?;
        let stack_registers = self.form.first_temporary..self.stack_register(under)?;
        if self.stack[under..]
            .iter()
            .any(|entry| matches!(entry.at, Operand::Register(at) if stack_registers.contains(&at)))
        {
            self.spill_stack()?;
        }
        let operands = std::array::from_fn(|index| self.stack[under + index]);
        for _ in 0..N {
            self.pop()?;
        }
        self.spill_stack()?;
        Ok(operands)
    }

    /// How many entries at the top of the stack, below the first `skip`, fill exactly `slots` of the JVM's slots.
    fn entries_in(&self, slots: usize, skip: usize) -> Translated<usize> {
        let mut filled = 0;
        let mut count = 0;
        for entry in self.stack.iter().rev().skip(skip) {
            if filled >= slots {
                break;
            }
            filled += entry.kind.kind().slots();
            count += 1;
        }
        if filled == slots { Ok(count) } else { Err(Invalid("the operand stack underflows, or a value is split")) }
    }

    pub(super) fn discard(&mut self, slots: usize) -> Translated {
        for _ in 0..self.entries_in(slots, 0)? {
            self.pop()?;
        }
        self.release_operands();
        Ok(())
    }

    /// Copies the top `slots` to below the `under` slots that follow them.
    pub(super) fn duplicate(&mut self, slots: usize, under: usize) -> Translated {
        let count = self.entries_in(slots, 0)?;
        let start = self.stack.len() - count - self.entries_in(under, count)?;
        for _ in 0..count {
            self.push(self.stack[self.stack.len() - count]);
        }
        self.stack[start..].rotate_right(count);
        if self.stack.len() > MAX_REGISTERS { Err(TooManyRegisters) } else { Ok(()) }
    }
}
