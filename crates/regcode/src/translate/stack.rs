//! The operand stack during translation: where each value is, and which registers are in use.

use ijen_classfile::Kind;
use ijen_runtime::Slot;
use smallvec::SmallVec;

use super::TranslateError::{Invalid, TooManyRegisters};
use super::{Live, MAX_REGISTERS, Op, Operand, Register, Step, Translated, Translator, UNUSED};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    Value(Kind),
    /// Of the subroutine that starts here. It needs no register, as the copy knows where it returns to.
    ReturnAddress(u16),
    /// Its type depends on the path, so verified code never reads it.
    Unusable {
        is_wide: bool,
    },
}

impl Type {
    pub(super) fn kind(self) -> Kind {
        match self {
            Self::Value(kind) => kind,
            Self::Unusable { is_wide: true } => Kind::Long,
            Self::Unusable { is_wide: false } | Self::ReturnAddress(_) => Kind::Int,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub kind: Type,
    pub at: Operand,
}

#[derive(Clone, Copy, Default)]
pub(super) struct RegisterState {
    /// How many stack entries and held operands are here.
    pub uses: u32,
    /// For a temporary, it means something only while there are uses.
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

    /// Where the value at this depth of the stack is when a block starts.
    pub(super) fn home(&mut self, depth: usize) -> Translated<Register> {
        let index = self.form.first_temporary.index() + depth;
        while self.registers.len() <= index {
            self.add_register()?;
        }
        Ok(Register(index as u16))
    }

    /// An unused temporary at or above `depth`.
    fn temporary(&mut self, mut depth: usize, kind: Kind) -> Translated<Register> {
        loop {
            let register = self.home(depth)?;
            let state = &mut self.registers[register.index()];
            if state.uses == 0 {
                state.holds_reference = kind == Kind::Reference;
                return Ok(register);
            }
            self.spend(1)?;
            depth += 1;
        }
    }

    /// The first register above all that are in use.
    pub(super) fn first_free(&self) -> Register {
        let used = self.registers.iter().rposition(|state| state.uses > 0).map_or(0, |last| last + 1);
        Register(used as u16).max(self.form.first_temporary)
    }

    pub(super) fn push(&mut self, entry: Entry) {
        if let Operand::Register(register) = entry.at {
            self.registers[register.index()].uses += 1;
        }
        self.stack.push(entry);
    }

    pub(super) fn push_constant(&mut self, kind: Kind, value: Slot) {
        self.push(Entry { kind: Type::Value(kind), at: Operand::Constant(value) });
    }

    pub(super) fn push_result(&mut self, kind: Kind) -> Translated<Register> {
        let register = self.temporary(self.stack.len(), kind)?;
        self.push(Entry { kind: Type::Value(kind), at: Operand::Register(register) });
        Ok(register)
    }

    /// Takes an operand, whose register stays reserved until the instruction is emitted.
    pub(super) fn pop(&mut self) -> Translated<Entry> {
        let entry = self.stack.pop().ok_or(Invalid("the operand stack underflows"))?;
        if let Operand::Register(register) = entry.at {
            self.held.push(register);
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

    /// Takes an operand that is a constant only if its bits are those of an `i16`, which a store has room for.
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
    pub(super) fn in_register(&mut self, entry: Entry) -> Translated<Register> {
        if let Operand::Register(register) = entry.at {
            return Ok(register);
        }
        let register = self.temporary(self.stack.len(), entry.kind.kind())?;
        self.registers[register.index()].uses += 1;
        self.held.push(register);
        self.emit_move(register, entry);
        Ok(register)
    }

    pub(super) fn release_operands(&mut self) {
        for register in self.held.drain(..) {
            self.registers[register.index()].uses -= 1;
        }
    }

    /// Releases the operands, and lists the references in the frame.
    pub(super) fn live(&mut self) -> Translated<Live> {
        self.spend(self.registers.len())?;
        let mut used_up = SmallVec::<[Register; 8]>::new();
        for register in self.held.drain(..) {
            let state = &mut self.registers[register.index()];
            state.uses -= 1;
            if state.uses == 0 && state.holds_reference && register >= self.form.first_temporary {
                used_up.push(register);
            }
        }
        let (references, variables) = (&mut self.form.references, self.form.first_temporary);
        let start = references.len();
        for (register, state) in (0..).map(Register).zip(&self.registers) {
            if state.holds_reference && (register < variables || state.uses > 0) {
                references.push(register);
            }
        }
        let lasting = (references.len() - start) as u16;
        references.extend_from_slice(&used_up);
        let total = references.len() - start;
        // Neighbouring steps mostly agree, or one has a few temporaries more.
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

    pub(super) fn emit_move(&mut self, to: Register, from: Entry) {
        let result = Some((to, from.kind.kind()));
        self.form.steps.push(Step { op: Op::Move(from.at), result, bci: self.bci, live: Live::default() });
    }

    /// Notes that the stack entries in one register are now in another.
    fn rename(&mut self, from: Register, to: Register) -> Translated {
        self.spend(self.stack.len())?;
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

    /// Makes a variable ready to be written.
    pub(super) fn free_variable(&mut self, register: Register) -> Translated {
        self.save(register, self.stack.len().saturating_sub(1))
    }

    pub(super) fn store(&mut self, index: u16) -> Translated {
        let (to, value) = (self.variable(index)?, self.pop()?);
        if let Type::ReturnAddress(start) = value.kind {
            self.spend(self.return_addresses.len())?;
            self.return_addresses.retain(|it| it.0 != index);
            self.return_addresses.push((index, start));
            self.free_variable(to)?;
        } else if value.at != Operand::Register(to) && !self.redirect(value, to)? {
            self.free_variable(to)?;
            self.emit_move(to, value);
        }
        self.release_operands();
        self.registers[to.index()].holds_reference = value.kind == Type::Value(Kind::Reference);
        // JVMS §2.6.1: a `long` or a `double` takes the next variable too, whose old object is then unreachable.
        if value.kind.kind().slots() == 2
            && let Some(next) = index.checked_add(1).and_then(|next| self.variable(next).ok())
        {
            self.free_variable(next)?;
            self.registers[next.index()].holds_reference = false;
        }
        Ok(())
    }

    /// Has the step that has just made `value` write it straight to a variable, if nothing needs the old value.
    fn redirect(&mut self, value: Entry, to: Register) -> Translated<bool> {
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

    /// Moves the whole stack to where the next block expects it.
    pub(super) fn settle(&mut self) -> Translated {
        for depth in 0..self.stack.len() {
            let home = self.home(depth)?;
            if self.stack[depth].at == Operand::Register(home) {
                continue;
            }
            self.save(home, self.stack.len())?;
            let entry = self.stack[depth];
            self.emit_move(home, entry);
            if let Operand::Register(old) = entry.at {
                self.registers[old.index()].uses -= 1;
            }
            self.stack[depth].at = Operand::Register(home);
            self.registers[home.index()] =
                RegisterState { uses: 1, holds_reference: entry.kind.kind() == Kind::Reference };
        }
        Ok(())
    }

    /// Takes the operands of a jump, after settling what lies under them.
    pub(super) fn pop_for_jump<const N: usize>(&mut self) -> Translated<[Entry; N]> {
        let under = self.stack.len().checked_sub(N).ok_or(Invalid("the operand stack underflows"))?;
        let homes = self.form.first_temporary..self.home(under)?;
        if self.stack[under..].iter().any(|entry| matches!(entry.at, Operand::Register(at) if homes.contains(&at))) {
            self.settle()?;
        }
        let operands = std::array::from_fn(|index| self.stack[under + index]);
        (0..N).try_for_each(|_| self.pop().map(drop))?;
        self.settle().map(|()| operands)
    }

    /// How many entries at the top of the stack, below the first `skip`, fill exactly `slots` of the JVM's slots.
    fn entries_in(&self, slots: usize, skip: usize) -> Translated<usize> {
        let mut filled = 0;
        let count = self.stack.iter().rev().skip(skip).take_while(|entry| {
            let is_needed = filled < slots;
            filled += if is_needed { entry.kind.kind().slots() } else { 0 };
            is_needed
        });
        let count = count.count();
        if filled == slots { Ok(count) } else { Err(Invalid("the operand stack underflows, or a value is split")) }
    }

    pub(super) fn discard(&mut self, slots: usize) -> Translated {
        (0..self.entries_in(slots, 0)?).try_for_each(|_| self.pop().map(drop))?;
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
