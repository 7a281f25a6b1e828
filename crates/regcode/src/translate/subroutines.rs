//! `jsr` and `ret` (JVMS §4.10.2.5).
//!
//! Each `jsr` gets a copy of its subroutine, which keeps the types of the caller's variables exact. Once the copies grow
//! too large, callers whose variables hold references in the same registers share one, and its `ret` is a switch.

use std::collections::BTreeMap;

use ijen_classfile::{Bci, Kind};
use ijen_runtime::Slot;

use super::TranslateError::{Invalid, TooComplex};
use super::flow::{Flow, ReturnAddresses};
use super::stack::{StackEntry, StackType};
use super::{BlockId, Op, Operand, Register, Translated, Translator};

/// Copies are shared once their number, times the length of the method's bytecode, is more than this.
const MAX_COPIED_BYTES: usize = 1 << 18;

/// One copy of a subroutine.
#[derive(Clone, Copy, PartialEq)]
struct SubroutineCopy {
    caller: u16,
    start: u16,
    returns: Returns,
}

#[derive(Clone, Copy, PartialEq)]
enum Returns {
    /// To the instruction after its only `jsr`.
    To(Bci),
    /// To any of the callers at this index of [`Subroutines::shared`].
    Shared(u32),
}

/// All that the callers of a shared copy must agree on.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CallerState {
    caller: u16,
    start: u16,
    references: Vec<bool>,
    return_addresses: ReturnAddresses,
}

/// A copy of a subroutine that several `jsr`s call.
#[derive(Default)]
struct SharedCopy {
    /// The offsets after the callers' `jsr`s, in order.
    return_points: Vec<u16>,
    /// The blocks that end in a `ret`.
    exits: Vec<BlockId>,
}

#[derive(Default)]
pub(super) struct Subroutines {
    /// Copy `n` is at `n - 1`, as 0 stands for the code outside any subroutine.
    copies: Vec<SubroutineCopy>,
    shared: Vec<SharedCopy>,
    shared_by_state: BTreeMap<CallerState, u32>,
    /// For each subroutine's start, the register with the offset that a shared copy returns to. No subroutine can recurse.
    return_registers: BTreeMap<u16, Register>,
}

impl Subroutines {
    /// The copy with this number, and then its callers, innermost first.
    fn callers_from(&self, number: u16) -> impl Iterator<Item = SubroutineCopy> {
        let copy = |number: u16| number.checked_sub(1).map(|index| self.copies[usize::from(index)]);
        std::iter::successors(copy(number), move |it| copy(it.caller))
    }
}

impl Translator<'_> {
    pub(super) fn declare_subroutine(&mut self, start: Bci) -> Translated {
        if !self.subroutines.return_registers.contains_key(&start.0) {
            let register = self.add_register()?;
            self.subroutines.return_registers.insert(start.0, register);
        }
        Ok(())
    }

    /// The number of a copy, which is added if it is new.
    fn number(&mut self, copy: SubroutineCopy) -> Translated<u16> {
        self.charge(self.subroutines.copies.len())?;
        let copies = &mut self.subroutines.copies;
        let index = copies.iter().position(|known| *known == copy).unwrap_or_else(|| {
            copies.push(copy);
            copies.len() - 1
        });
        u16::try_from(index + 1).map_err(|_| TooComplex)
    }

    /// The current copy without the subroutines that another path to `target` is not in, since no `ret` can leave
    /// those. Otherwise a loop would be copied for each order in which exceptions can end its `finally` blocks.
    pub(super) fn still_active_at(&mut self, target: Bci) -> Translated<u16> {
        let earlier =
            self.targets.get(target.index()).and_then(|it| it.newest_block).map(|it| self.form.block(it).subroutine);
        let Some(earlier) = earlier.filter(|&it| it != self.subroutine) else { return Ok(self.subroutine) };
        let mut active: Vec<_> = self.subroutines.callers_from(self.subroutine).collect();
        self.charge(active.len() * self.subroutines.callers_from(earlier).count())?;
        active.retain(|own| self.subroutines.callers_from(earlier).any(|other| other.start == own.start));
        active.into_iter().rev().try_fold(0, |caller, copy| self.number(SubroutineCopy { caller, ..copy }))
    }

    pub(super) fn call_subroutine(&mut self, start: Bci, returns_to: Bci) -> Translated<Flow> {
        // Subroutines cannot recurse, so one that seems active was left by a jump or an exception.
        let left = self.subroutines.callers_from(self.subroutine).find(|it| it.start == start.0);
        let caller = left.map_or(self.subroutine, |left| left.caller);
        let returns = if self.subroutines.copies.len() * self.bytecode.len() > MAX_COPIED_BYTES {
            Returns::Shared(self.join_shared_copy(caller, start, returns_to)?)
        } else {
            Returns::To(returns_to)
        };
        self.subroutine = self.number(SubroutineCopy { caller, start: start.0, returns })?;
        self.push(StackEntry { kind: StackType::ReturnAddress(start.0), at: Operand::Constant(Slot(0)) });
        self.jump(start.0)
    }

    /// Makes the current `jsr` a caller of the shared copy for its state, and returns the index of that copy.
    fn join_shared_copy(&mut self, caller: u16, start: Bci, returns_to: Bci) -> Translated<u32> {
        let depth = self.subroutines.callers_from(caller).count();
        self.charge(self.registers.len() + self.return_addresses.len() * depth)?;
        let mut return_addresses = self.return_addresses.clone();
        return_addresses.retain(|&(_, start)| self.subroutines.callers_from(caller).any(|it| it.start == start));
        return_addresses.sort_unstable();
        let variables = &self.registers[..self.form.first_temporary.index()];
        let references = variables.iter().map(|state| state.holds_reference).collect();
        let state = CallerState { caller, start: start.0, references, return_addresses };

        let Subroutines { shared, shared_by_state, .. } = &mut self.subroutines;
        let index = *shared_by_state.entry(state).or_insert_with(|| {
            shared.push(SharedCopy::default());
            shared.len() as u32 - 1
        });
        let copy = &mut shared[index as usize];
        if let Err(position) = copy.return_points.binary_search(&returns_to.0) {
            copy.return_points.insert(position, returns_to.0);
            for exit in std::mem::take(&mut copy.exits) {
                self.schedule(exit);
            }
        }
        self.form.shares_subroutines = true;
        let address =
            StackEntry { kind: StackType::Value(Kind::Int), at: Operand::Constant(Slot(returns_to.0.into())) };
        self.emit_move(self.subroutines.return_registers[&start.0], address);
        Ok(index)
    }

    pub(super) fn leave_subroutine(&mut self, variable: u16) -> Translated<Flow> {
        let start = self.return_addresses.iter().find(|it| it.0 == variable).map(|it| it.1);
        let left = self.subroutines.callers_from(self.subroutine).find(|it| Some(it.start) == start);
        let left = left.ok_or(Invalid("ret has no return address"))?;
        self.subroutine = left.caller;
        match left.returns {
            Returns::To(bci) => self.jump(bci.0),
            Returns::Shared(index) => self.leave_shared_copy(left.start, index),
        }
    }

    fn leave_shared_copy(&mut self, start: u16, index: u32) -> Translated<Flow> {
        // The block is translated again for each new caller, and the earlier tables would add up.
        let earlier_steps = self.form.block(self.block).steps.clone();
        if let Some(Op::Switch { cases, .. }) = self.form.steps[earlier_steps].last_mut().map(|step| &mut step.op) {
            *cases = Vec::new();
        }
        let copy = &mut self.subroutines.shared[index as usize];
        copy.exits.push(self.block);
        let return_points = copy.return_points.clone();
        let default = Bci(return_points[0]);
        let key = Operand::Register(self.subroutines.return_registers[&start]);
        self.push(StackEntry { kind: StackType::Value(Kind::Int), at: key });
        self.switch(return_points.into_iter().map(|bci| (bci.into(), Bci(bci))), default)
    }
}
