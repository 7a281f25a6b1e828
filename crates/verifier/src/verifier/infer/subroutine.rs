//! `jsr` and `ret` (JVMS §4.10.2.5).

use std::mem;

use ijen_classfile::{Bci, Instruction};

use crate::budget::Budget;
use crate::fault::{Checked, Expected, FrameSlot};
use crate::types::Type;
use crate::verifier::Verifier;
use crate::{Hierarchy, Problem};

/// A `jsr` instruction.
#[derive(Copy, Clone)]
pub(super) struct Call {
    pub bci: Bci,
    pub next: Bci,
    pub subroutine: Bci,
    /// The `ret` that comes back from it.
    pub returned_by: Option<Bci>,
}

/// The subroutines that every path to an instruction is in, from the outermost.
#[derive(Default)]
pub(super) struct Subroutines {
    /// For each subroutine, its entry point and then a bit for each local that has been used since.
    words: Vec<u32>,
    /// How many words one subroutine takes.
    stride: usize,
}

impl Subroutines {
    pub fn reset(&mut self, max_locals: usize) {
        self.words.clear();
        self.stride = 1 + max_locals.div_ceil(32);
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.words.clone_from(&other.words);
        self.stride = other.stride;
    }

    /// The memory that they take, in slots.
    pub fn size(&self) -> usize {
        self.words.len()
    }

    /// The offset of the subroutine that starts at `entry`.
    fn find(&self, entry: Bci) -> Option<usize> {
        Some(self.words.chunks(self.stride).position(|words| words[0] == entry.0.into())? * self.stride)
    }

    fn enter(&mut self, entry: Bci) {
        let start = self.words.len();
        self.words.resize(start + self.stride, 0);
        self.words[start] = entry.0.into();
    }

    /// Keeps the subroutines that `other` is in too, with the locals that either has used. Returns whether anything
    /// changed.
    pub fn merge(&mut self, other: &Self, budget: &mut Budget) -> Checked<bool> {
        let mut kept = 0;
        let mut unmatched = other.words.chunks(self.stride);
        let mut has_changed = false;
        for start in (0..self.words.len()).step_by(self.stride) {
            let mut rest = unmatched.clone();
            let candidates = unmatched.len();
            let found = rest.find(|words| words[0] == self.words[start]);
            budget.spend(candidates - rest.len())?;
            let Some(words) = found else { continue };
            for (offset, &word) in words.iter().enumerate() {
                let old = self.words[start + offset];
                has_changed |= word & !old != 0;
                self.words[kept + offset] = old | word;
            }
            kept += self.stride;
            unmatched = rest;
        }
        has_changed |= kept < self.words.len();
        self.words.truncate(kept);
        Ok(has_changed)
    }
}

/// The first local that an instruction uses, and how many.
pub(super) fn local_of(instruction: &Instruction<'_>) -> Option<(u16, usize)> {
    match *instruction {
        Instruction::Load(kind, index) | Instruction::Store(kind, index) => Some((index, kind.slots())),
        Instruction::Increment(index, _) | Instruction::Ret(index) => Some((index, 1)),
        _ => None,
    }
}

impl<H: Hierarchy> Verifier<'_, H> {
    /// Records that the current subroutines use `slots` locals from `start` on.
    pub(super) fn mark_used(&mut self, start: usize, slots: usize) -> Checked {
        let Subroutines { words, stride } = &mut self.flow.subroutines;
        for words in words.chunks_mut(*stride) {
            self.budget.spend(1)?;
            self.layout.locals_changed();
            for index in start..start + slots {
                words[1 + index / 32] |= 1 << (index % 32);
            }
        }
        Ok(())
    }

    /// Records that the current subroutines, if any, change every local that holds `object`.
    pub fn mark_copies_used(&mut self, object: Type) -> Checked {
        if self.flow.subroutines.size() == 0 {
            return Ok(());
        }
        for index in 0..self.frame.locals.len() {
            if self.frame.locals[index] == object {
                self.mark_used(index, 1)?;
            }
        }
        Ok(())
    }

    /// Invalidates uninitialized objects, which may not enter or leave a subroutine.
    fn cross_boundary(&mut self) -> Checked {
        self.frame.map(|slot| if slot.allocation_site().is_some() { Type::TOP } else { slot });
        self.reach_handlers()
    }

    /// Runs the `jsr` at `bci`.
    pub(super) fn call(&mut self, bci: Bci, subroutine: Bci) -> Checked {
        if self.flow.subroutines.find(subroutine).is_some() {
            return Err(Problem::RecursiveSubroutine.into());
        }
        self.frame.push(Type::return_address(subroutine))?;
        if let Ok(number) = self.flow.calls.binary_search_by_key(&bci, |call| call.bci)
            && let Some(exit) = self.flow.calls[number].returned_by
        {
            self.flow.schedule(exit);
        }
        self.cross_boundary()?;
        self.flow.subroutines.enter(subroutine);
        self.flow_to(subroutine, None)
    }

    /// Runs the `ret` at `bci`. Each caller gets back the locals that the subroutine has not used.
    pub(super) fn return_to_callers(&mut self, bci: Bci, index: u16) -> Checked {
        let address = self.frame.local(index.into());
        let Some(subroutine) = address.subroutine() else {
            let is_unset = usize::from(index) >= self.frame.locals.len();
            let problem = if is_unset { Problem::UnsetLocal { index } } else { Problem::BadLocal { index } };
            return Err(problem.mismatch(address, FrameSlot::Local(index.into()), Expected::Group("return address")));
        };
        self.cross_boundary()?;
        self.mark_used(index.into(), 1)?;
        let start = self.flow.subroutines.find(subroutine).ok_or(Problem::ReturnOutsideSubroutine)?;
        let Subroutines { words, stride } = &mut self.flow.subroutines;
        self.flow.used_at_return.clear();
        self.flow.used_at_return.extend(words.drain(start..).take(*stride).skip(1));
        mem::swap(&mut self.frame.locals, &mut self.flow.locals_at_return);

        self.budget.spend(self.flow.calls.len())?;
        for number in (0..self.flow.calls.len()).rev() {
            let call = self.flow.calls[number];
            if call.subroutine != subroutine {
                continue;
            }
            // JVMS §4.9.2: there must be an instruction to return to.
            if call.next.index() == self.bytecode.len() {
                return Err(Problem::FallsOffEnd.into());
            }
            if self.flow.calls[number].returned_by.replace(bci).is_some_and(|other| other != bci) {
                return Err(Problem::SeveralReturns.into());
            }
            let caller = &self.flow.states[self.state_number(call.bci)];
            let own = &self.flow.locals_at_return;
            if caller.is_reached {
                let used = &self.flow.used_at_return;
                self.frame.locals.clear();
                self.frame.locals.extend((0..caller.locals.len().max(own.len())).map(|index| {
                    let source = if used[index / 32] >> (index % 32) & 1 == 1 { own } else { &caller.locals };
                    source.get(index).copied().unwrap_or(Type::TOP)
                }));
                self.flow_to(call.next, None)?;
            }
        }
        Ok(())
    }
}
