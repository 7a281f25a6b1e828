//! Verification by type inference (JVMS §4.10.2): data flow over basic blocks until no frame changes.

mod merge;
mod subroutine;

use std::mem;

use ijen_classfile::{Bci, Code, Instruction, Opcode};
use subroutine::{Call, Subroutines};

use crate::fault::Checked;
use crate::types::Type;
use crate::verifier::Verifier;
use crate::verifier::layout::{Handler, Mark};
use crate::{Hierarchy, Problem};

/// The frame at the start of a basic block.
#[derive(Default)]
struct State {
    is_reached: bool,
    locals: Vec<Type>,
    stack: Vec<Type>,
    this_uninitialized: bool,
    subroutines: Subroutines,
}

/// The progress of the analysis of one method.
#[derive(Default)]
pub(crate) struct Flow {
    /// The state of each block, by frame number.
    states: Vec<State>,
    /// A bit for each position whose state has changed since its block was last run.
    pending: Vec<u64>,
    /// Every `jsr`.
    calls: Vec<Call>,
    /// The subroutines that the current instruction is in.
    subroutines: Subroutines,
    /// The targets of the current instruction.
    targets: Vec<Bci>,
    /// The locals at a `ret`, saved while the frame holds those for one caller.
    locals_at_return: Vec<Type>,
    /// A bit for each local that the returning subroutine has used.
    used_at_return: Vec<u32>,
}

impl Flow {
    fn schedule(&mut self, bci: Bci) {
        self.pending[bci.index() / 64] |= 1 << (bci.index() % 64);
    }

    /// Takes the first pending position from `start` on.
    fn take_pending(&mut self, start: usize) -> Option<Bci> {
        let mut mask = u64::MAX << (start % 64);
        for (number, word) in self.pending.iter_mut().enumerate().skip(start / 64) {
            if *word & mask != 0 {
                let bit = (*word & mask).trailing_zeros();
                *word &= !(1 << bit);
                return Some(Bci(number as u16 * 64 + bit as u16));
            }
            mask = u64::MAX;
        }
        None
    }
}

impl<'a, H: Hierarchy> Verifier<'a, H> {
    /// Verifies a method whose instructions have been found.
    pub fn infer(&mut self, code: &Code<'a>) -> Checked {
        self.check_static_constraints()?;
        self.bci = None;
        if self.frame.max_stack == 0 && !code.handlers().is_empty() {
            return Err(Problem::StackOverflow.into());
        }
        self.read_handlers(code)?;
        self.start_flow()?;

        // Sweeps in the order of the code, as HotSpot makes them, so that classes are loaded in its order.
        let mut position = 0;
        while let Some(bci) = self.flow.take_pending(position).or_else(|| self.flow.take_pending(0)) {
            self.budget.spend(self.flow.pending.len() / 8)?;
            position = self.run_block(bci)?.index();
        }
        Ok(())
    }

    /// Checks the operands of every instruction, reachable or not, and marks where blocks start.
    fn check_static_constraints(&mut self) -> Checked {
        use Instruction::*;
        self.flow.calls.clear();
        let mut bci = Bci(0);
        while bci.index() < self.bytecode.len() {
            let (instruction, next) = self.decode(bci)?;
            let mut misaligned = None;
            instruction.for_each_target(|target| match &mut self.layout.marks[target.index()] {
                mark if mark.contains(Mark::INSTRUCTION) => *mark |= Mark::JOIN,
                _ => misaligned = Some(target),
            });
            if let Some(target) = misaligned {
                return Err(Problem::BadTarget { target: target.0.into() }.into());
            }
            match instruction {
                Ldc(index) => _ = self.constant_operand(index, false)?,
                Ldc2(index) => _ = self.constant_operand(index, true)?,
                Load(..) | Store(..) | Increment(..) | Ret(_) => {
                    let (index, slots) = subroutine::local_of(&instruction).unwrap_or_default();
                    self.local_operand(index, slots, Problem::BadLocalIndex)?;
                }
                TableSwitch(_) | LookupSwitch(_) => self.switch_operands(&instruction)?,
                GetStatic(index) | PutStatic(index) => _ = self.field_operand(index)?,
                GetField(index) | PutField(index) => {
                    let field = self.field_operand(index)?;
                    self.is_protected(field)?;
                }
                InvokeVirtual(index) | InvokeSpecial(index) => {
                    let method = self.method_operand(self.opcode(), index)?;
                    self.is_protected(method)?;
                }
                InvokeStatic(index) => _ = self.method_operand(Opcode::Invokestatic, index)?,
                InvokeInterface(index, count) => _ = self.interface_operand(index, count)?,
                InvokeDynamic(_) => return Err(Problem::InvokeDynamicInOldClass.into()),
                New(index) => _ = self.new_operand(index)?,
                NewRefArray(index) => _ = self.array_operand(index)?,
                NewMultiArray(index, count) => _ = self.multi_array_operand(index, count)?,
                CheckCast(index) | InstanceOf(index) => _ = self.class_at(index)?,
                Jsr(subroutine) => self.flow.calls.push(Call { bci, next, subroutine, returned_by: None }),
                _ => {}
            }
            // A `ret` is run again for each new caller, and needs the frame of each.
            if matches!(instruction, Jsr(_) | Ret(_)) {
                for mark in self.layout.marks[bci.index()..].iter_mut().take(next.index() - bci.index() + 1) {
                    if mark.contains(Mark::INSTRUCTION) {
                        *mark |= Mark::JOIN;
                    }
                }
            }
            bci = next;
        }
        Ok(())
    }

    /// Numbers the blocks, and enters the first with the current frame.
    fn start_flow(&mut self) -> Checked {
        let layout = &mut self.layout;
        let flow = &mut self.flow;
        *layout.marks.first_mut().ok_or(Problem::FallsOffEnd)? |= Mark::JOIN;
        for handler in &layout.handlers {
            layout.marks[handler.target.index()] |= Mark::JOIN;
        }
        let mut count = 0;
        for (_, number) in layout.marks.iter().zip(&mut layout.frame_numbers).filter(|it| it.0.contains(Mark::JOIN)) {
            *number = count;
            count += 1;
        }
        // Small buffers are used again. Large ones would add up over the methods of a class.
        flow.states.resize_with(count.into(), State::default);
        for state in &mut flow.states {
            state.is_reached = false;
            if state.locals.capacity() + state.stack.capacity() + state.subroutines.size() > 256 {
                *state = State::default();
            }
        }
        flow.pending.clear();
        flow.pending.resize(layout.marks.len().div_ceil(64), 0);
        flow.subroutines.reset(self.frame.max_locals);
        self.flow_to(Bci(0), None)
    }

    fn state_number(&self, bci: Bci) -> usize {
        self.layout.frame_numbers[bci.index()].into()
    }

    /// Runs the instructions from `start` to the end of their block, and gives the position after them.
    fn run_block(&mut self, start: Bci) -> Checked<Bci> {
        let state = &self.flow.states[self.state_number(start)];
        self.budget.spend(state.locals.len() + state.stack.len() + state.subroutines.size())?;
        self.frame.set(&state.locals, &state.stack, state.this_uninitialized);
        self.flow.subroutines.copy_from(&state.subroutines);
        self.layout.locals_changed();

        let mut bci = start;
        loop {
            self.budget.spend(4)?;
            if self.layout.has(bci.index(), Mark::PROTECTED) {
                self.layout.locals_changed();
            }
            self.entry_depth = Some(self.frame.depth());
            let (instruction, next) = self.decode(bci)?;
            match instruction {
                Instruction::Jsr(subroutine) => return self.call(bci, subroutine).map(|()| next),
                Instruction::Ret(index) => return self.return_to_callers(bci, index).map(|()| next),
                Instruction::New(_) => self.invalidate_allocation(Type::uninitialized(bci))?,
                _ => {}
            }
            self.flow.targets.clear();
            self.execute(&instruction, bci, |verifier, target| {
                verifier.flow.targets.push(target);
                Ok(())
            })?;
            if !matches!(instruction, Instruction::Store(..)) {
                self.reach_handlers()?;
            }
            if let Some((index, slots)) = subroutine::local_of(&instruction) {
                self.mark_used(index.into(), slots)?;
            }

            let stays_in_block = instruction.falls_through() && self.step_to(next)?;
            let targets = mem::take(&mut self.flow.targets);
            for &target in &targets {
                self.flow_to(target, None)?;
            }
            self.flow.targets = targets;
            if !stays_in_block {
                return Ok(next);
            }
            bci = next;
        }
    }

    /// Passes control to the next instruction, and tells whether that is in the same block.
    fn step_to(&mut self, next: Bci) -> Checked<bool> {
        match self.layout.marks.get(next.index()) {
            None => Err(Problem::FallsOffEnd.into()),
            Some(mark) if mark.contains(Mark::JOIN) => self.flow_to(next, None).map(|()| false),
            Some(_) => Ok(true),
        }
    }

    /// Invalidates the object from an earlier run of the same `new`, so that the two cannot be confused (JVMS
    /// §4.10.2.4).
    fn invalidate_allocation(&mut self, object: Type) -> Checked {
        self.budget.spend(self.frame.locals.len() + self.frame.depth())?;
        if self.frame.stack().contains(&object) {
            return Err(Problem::NewAlreadyOnStack.into());
        }
        if self.frame.locals.contains(&object) {
            self.mark_copies_used(object)?;
            self.frame.map(|slot| if slot == object { Type::TOP } else { slot });
            self.layout.locals_changed();
        }
        Ok(())
    }

    pub fn flow_to_handler(&mut self, handler: Handler) -> Checked {
        self.flow_to(handler.target, Some(handler.caught))
    }
}
