//! Verification by type checking (JVMS §4.10.1): one pass over the code, against the frames that it declares.

mod stack_map;

use ijen_classfile::{Bci, Code, Instruction};
pub(crate) use stack_map::StackMap;

use crate::fault::{Checked, Expected, FrameSlot, Reason};
use crate::types::Type;
use crate::verifier::Verifier;
use crate::verifier::layout::{Handler, Mark};
use crate::{Hierarchy, Problem};

impl<'a, H: Hierarchy> Verifier<'a, H> {
    /// Checks a method whose instructions have been found.
    pub fn check(&mut self, code: &Code<'a>) -> Checked {
        self.read_handlers(code)?;
        self.check_variable_ranges(code)?;
        self.read_stack_map(code)?;

        let mut bci = Bci(0);
        let mut is_reached = true;
        while let Some(&mark) = self.layout.marks.get(bci.index()) {
            if mark.intersects(Mark::JOIN | Mark::PROTECTED) || !is_reached {
                self.enter_declared_frame(bci, mark, is_reached)?;
            }
            self.entry_depth = Some(self.frame.depth());
            let (instruction, next) = self.decode(bci)?;
            self.execute(&instruction, bci, Self::check_branch)?;
            if self.layout.handlers_are_stale && !matches!(instruction, Instruction::Store(..)) {
                self.reach_handlers()?;
            }
            bci = next;
            is_reached = instruction.falls_through();
        }
        self.bci = Some(bci);
        self.entry_depth = None;
        if is_reached { Err(Problem::FallsOffEnd.into()) } else { Ok(()) }
    }

    /// HotSpot's type checker insists that each entry of `LocalVariableTable` covers whole instructions.
    fn check_variable_ranges(&self, code: &Code<'a>) -> Checked {
        for variable in code.local_variables() {
            if !self.layout.has(variable.start.index(), Mark::INSTRUCTION) {
                return Err(Problem::BadVariableStart { bci: variable.start }.into());
            }
            if !self.layout.is_boundary(variable.start.index() + usize::from(variable.length)) {
                return Err(Problem::BadVariableLength { length: variable.length }.into());
            }
        }
        Ok(())
    }

    /// Checks the current frame against the one declared at `bci`, if there is one, and then adopts that.
    fn enter_declared_frame(&mut self, bci: Bci, mark: Mark, is_reached: bool) -> Checked {
        self.bci = Some(bci);
        self.entry_depth = is_reached.then_some(self.frame.depth());
        self.layout.locals_changed();
        if !mark.contains(Mark::JOIN) {
            return if is_reached { Ok(()) } else { Err(Problem::MissingFrame.into()) };
        }
        if is_reached {
            self.match_frame(bci, None, Problem::FrameMismatch)?;
        }
        let frame = self.declared_frame(bci);
        let slots = &self.stack_map.slots;
        self.frame.set(&slots[frame.locals()], &slots[frame.stack()], frame.this_uninitialized);
        self.budget.spend(frame.locals().len() + frame.stack().len())
    }

    fn check_branch(&mut self, target: Bci) -> Checked {
        self.match_frame(target, None, Problem::BranchMismatch { target })
    }

    pub fn check_handler(&mut self, handler: Handler) -> Checked {
        self.match_frame(handler.target, Some(handler.caught), Problem::HandlerMismatch { handler: handler.target })
    }

    /// Checks that the current frame is assignable to the one declared at `target` (JVMS §4.10.1.4).
    /// An exception that is `caught` takes the place of the stack.
    fn match_frame(&mut self, target: Bci, caught: Option<Type>, problem: Problem) -> Checked {
        if !self.layout.has(target.index(), Mark::JOIN) {
            return Err(Problem::BadTarget { target: target.0.into() }.into());
        }
        let declared = self.declared_frame(target);
        if declared.stack().len() != caught.map_or(self.frame.depth(), |_| 1) {
            return Err(problem.because(Reason::Text("Current frame's stack size doesn't match stackmap.")).at(target));
        }
        self.budget.spend(declared.locals().len() + declared.stack().len())?;
        if !self.frame.locals.starts_with(&self.stack_map.slots[declared.locals()]) {
            for (index, slot) in declared.locals().enumerate() {
                let found = self.frame.local(index);
                let wanted = self.stack_map.slots[slot];
                if !self.is_assignable(found, wanted)? {
                    return Err(problem.mismatch(found, FrameSlot::Local(index), Expected::Mapped(wanted)).at(target));
                }
            }
        }
        for (index, slot) in declared.stack().enumerate() {
            let found = caught.unwrap_or_else(|| self.frame.slot(index));
            let wanted = self.stack_map.slots[slot];
            if !self.is_assignable(found, wanted)? {
                return Err(problem.mismatch(found, FrameSlot::Stack(index), Expected::Mapped(wanted)).at(target));
            }
        }
        if self.frame.this_uninitialized && !declared.this_uninitialized {
            let reason = Reason::Text("Current frame's flags are not assignable to stack map frame's.");
            return Err(problem.because(reason).at(target));
        }
        Ok(())
    }

    /// Whether `from` is assignable to another type (JVMS §4.10.1.2).
    ///
    /// The target is loaded first. If it is an interface, any class passes without being loaded.
    pub fn is_assignable_by_checking(&mut self, from: Type, to: Type) -> Checked<bool> {
        if !from.is_object() || !to.is_object() || to == Type::NULL {
            return Ok(false);
        }
        if from == Type::NULL {
            return Ok(true);
        }
        let Some(surplus) = from.dimensions().checked_sub(to.dimensions()) else { return Ok(false) };
        let from = from.with_dimensions(surplus);
        let to = to.element();
        Ok(if !from.is_object() || !to.is_class() {
            false
        } else if to == Type::OBJECT {
            true
        } else if self.is_interface(to)? {
            from.is_class() || to.is_array_interface()
        } else {
            from.is_class() && self.extends(from, to)?
        })
    }
}
