//! Blocks, the jumps between them, and what is known where each starts.

use std::cmp::{Ordering, Reverse};

use ijen_classfile::{Bci, Instruction, Kind};
use ijen_runtime::Slot;
use smallvec::SmallVec;

use super::TranslateError::Invalid;
use super::stack::{RegisterState, StackEntry, StackType};
use super::{Block, BlockId, Op, Operand, Outcomes, Translated, Translator};

type StackTypes = SmallVec<[StackType; 4]>;
/// Variables, each with the start of the subroutine whose return address was last stored in it.
pub(super) type ReturnAddresses = Vec<(u16, u16)>;

/// A loop's test of up to this many instructions is repeated at the loop's end, which saves a jump in each iteration.
const MAX_REPEATED: usize = 8;
/// The work that one block counts as, for the memory that it takes.
const BLOCK_WORK: usize = 100;
/// The work that one case of a switch counts as, which may take several entries of a jump table.
const CASE_WORK: usize = 4 * BLOCK_WORK;

/// The state at the start of a block, merged over all paths that lead there.
pub(super) struct BlockEntry {
    /// For each variable's register, whether every path here leaves a reference in it.
    references: SmallVec<[bool; 24]>,
    stack: StackTypes,
    /// Those of the first path here. Verified code uses only those on which all paths agree.
    return_addresses: ReturnAddresses,
    /// The block at the same offset in another copy of a subroutine, or with a stack of another shape.
    sibling: Option<BlockId>,
    is_pending: bool,
}

/// Where translation goes on after an instruction.
pub(super) enum Flow {
    /// At this offset, which may start a new block.
    At(Bci),
    /// At the start of another block, whose instructions are duplicated into this one.
    Repeating(Bci),
    /// Nowhere: the block is complete.
    Ended,
}

fn widths(stack: &[StackType]) -> impl Iterator<Item = usize> {
    stack.iter().map(|value| value.kind().slots())
}

fn height(stack: &[StackType]) -> usize {
    widths(stack).sum()
}

impl Translator<'_> {
    pub(super) fn add_block(&mut self, bci: u16, subroutine: u16, stack: StackTypes) -> BlockId {
        let variables = &self.registers[..self.form.first_temporary.index()];
        let references = variables.iter().map(|state| state.holds_reference).collect();
        let return_addresses = self.return_addresses.clone();
        self.entries.push(BlockEntry { references, stack, return_addresses, sibling: None, is_pending: false });
        self.form.blocks.push(Block { bci, subroutine, is_handler: false, steps: 0..0 });
        BlockId(self.entries.len() as u32 - 1)
    }

    /// Records a path to an offset, with the present variables and the given stack, and returns the block there.
    fn reach(&mut self, bci: u16, subroutine: u16, stack: StackTypes) -> Translated<BlockId> {
        self.charge(self.registers.len())?;
        let newest =
            self.targets.get(usize::from(bci)).ok_or(Invalid("control falls off the end of the code"))?.newest_block;
        let mut siblings =
            std::iter::successors(newest, |block| self.entries[block.index()].sibling).inspect(|_| self.work += 1);
        // A stack map can join stacks that divide the same slots into different values, by calling the slots `top`.
        let fits = |block: &BlockId| widths(&self.entries[block.index()].stack).eq(widths(&stack));
        let (block, changed) =
            match siblings.find(|block| self.form.block(*block).subroutine == subroutine && fits(block)) {
                Some(block) => (block, self.merge(block, &stack)),
                None if newest.is_some_and(|it| height(&self.entries[it.0 as usize].stack) != height(&stack)) => {
                    return Err(Invalid("two paths meet with operand stacks of different heights"));
                }
                None => {
                    self.charge(BLOCK_WORK)?;
                    let block = self.add_block(bci, subroutine, stack);
                    self.entries[block.index()].sibling = self.targets[usize::from(bci)].newest_block.replace(block);
                    (block, true)
                }
            };
        if changed {
            self.schedule(block);
        }
        Ok(block)
    }

    /// Queues a block for translation, which may not be its first.
    pub(super) fn schedule(&mut self, block: BlockId) {
        if !std::mem::replace(&mut self.entries[block.index()].is_pending, true) {
            self.pending.push(Reverse((self.form.block(block).bci, block.0)));
        }
    }

    /// Merges the present state into a block's entry state, and returns whether that has changed.
    fn merge(&mut self, block: BlockId, stack: &[StackType]) -> bool {
        let entry = &mut self.entries[block.index()];
        let mut changed = false;
        for (known, state) in entry.references.iter_mut().zip(&self.registers) {
            changed |= *known && !state.holds_reference;
            *known &= state.holds_reference;
        }
        for (known, _) in entry.stack.iter_mut().zip(stack).filter(|(known, arriving)| known != arriving) {
            let unusable = StackType::Unusable { is_wide: known.kind().slots() == 2 };
            changed |= std::mem::replace(known, unusable) != unusable;
        }
        changed
    }

    /// Records a jump, for which the stack has been spilled.
    fn edge(&mut self, target: Bci) -> Translated<BlockId> {
        let subroutine = self.still_active_at(target)?;
        self.reach(target.0, subroutine, self.stack.iter().map(|entry| entry.kind).collect())
    }

    /// Records a path to each exception handler that covers the current instruction.
    pub(super) fn reach_handlers(&mut self) -> Translated {
        // A `jsr` or `ret` has moved `self.subroutine` on by the time that it polls.
        let subroutine = self.form.block(self.block).subroutine;
        let mut next = 0;
        let mut work = 0;
        while let Some(index) = self.coverage.find(next, Bci(self.bci), &mut work) {
            let start = self.form.handlers[index].handler;
            let block = self.reach(start.0, subroutine, [StackType::Value(Kind::Reference)][..].into())?;
            self.form.blocks[block.index()].is_handler = true;
            next = index + 1;
        }
        self.charge(work)
    }

    pub(super) fn translate_pending(&mut self) -> Translated {
        while let Some(Reverse((bci, block))) = self.pending.pop() {
            self.begin(BlockId(block))?;
            let mut flow = Flow::At(Bci(bci));
            let mut is_first = true;
            let mut is_repeating = false;
            loop {
                flow = match flow {
                    Flow::At(bci) if !is_first && self.is_target(bci) => self.fall_into(bci, !is_repeating)?,
                    Flow::At(bci) => self.translate_instruction(bci)?,
                    Flow::Repeating(bci) => {
                        is_repeating = true;
                        self.translate_instruction(bci)?
                    }
                    Flow::Ended => break,
                };
                is_first = false;
                self.work += 1;
            }
            self.charge((self.form.steps.len() - self.first_step) * BLOCK_WORK / 2)?;
            self.form.blocks[block as usize].steps = self.first_step..self.form.steps.len();
        }
        Ok(())
    }

    /// Makes the entry state of a block the present state.
    fn begin(&mut self, block: BlockId) -> Translated {
        self.block = block;
        self.subroutine = self.form.block(block).subroutine;
        self.first_step = self.form.steps.len();
        let entry = &mut self.entries[block.index()];
        entry.is_pending = false;
        self.return_addresses.clone_from(&entry.return_addresses);
        let references = entry.references.iter().copied().chain(std::iter::repeat(false));
        for (state, holds_reference) in self.registers.iter_mut().zip(references) {
            *state = RegisterState { uses: 0, holds_reference };
        }
        self.stack.clear();
        self.taken_operands.clear();
        for (depth, kind) in entry.stack.clone().into_iter().enumerate() {
            let register = self.stack_register(depth)?;
            self.registers[register.index()].holds_reference = kind == StackType::Value(Kind::Reference);
            let at =
                if let StackType::Value(_) = kind { Operand::Register(register) } else { Operand::Constant(Slot(0)) };
            self.push(StackEntry { kind, at });
        }
        Ok(())
    }

    pub(super) fn is_target(&self, bci: Bci) -> bool {
        self.targets.get(bci.index()).is_some_and(|target| target.is_target)
    }

    fn fall_into(&mut self, bci: Bci, may_repeat: bool) -> Translated<Flow> {
        let returns = matches!(Instruction::decode(self.bytecode, bci), Ok((Instruction::Return(_), _)));
        if returns && may_repeat { Ok(Flow::Repeating(bci)) } else { self.jump(bci.0) }
    }

    /// Translates a `goto`. A return or a short loop test at its target is duplicated here in place of a jump.
    pub(super) fn goto(&mut self, target: Bci) -> Translated<Flow> {
        let mut bci = target;
        for _ in 0..MAX_REPEATED {
            let (instruction, next) = Instruction::decode(self.bytecode, bci)?;
            match instruction {
                Instruction::Return(_) if bci == target => return Ok(Flow::Repeating(target)),
                Instruction::If(..)
                | Instruction::IfIntCompare(..)
                | Instruction::IfRefCompare(..)
                | Instruction::IfNull(_)
                | Instruction::IfNonNull(_)
                    if target.0 <= self.bci || bci == target =>
                {
                    return Ok(Flow::Repeating(target));
                }
                _ if instruction.falls_through()
                    && !matches!(instruction, Instruction::Jsr(_))
                    && !self.is_target(next) =>
                {
                    bci = next
                }
                _ => break,
            }
        }
        self.jump(target.0)
    }

    pub(super) fn jump(&mut self, target: u16) -> Translated<Flow> {
        self.spill_stack()?;
        let block = self.edge(Bci(target))?;
        self.end_with(Op::Goto(block), self.form.is_backward(self.block, block))
    }

    fn end_with(&mut self, op: Op, polls: bool) -> Translated<Flow> {
        // A poll may collect, and may throw StackOverflowError.
        if polls {
            self.emit(op, None)?;
        } else {
            self.push_step(op, None, Default::default())?;
        }
        Ok(Flow::Ended)
    }

    /// Ends the block with a comparison of the top two values.
    pub(super) fn branch(
        &mut self,
        kind: Kind,
        mut outcomes: Outcomes,
        taken: Bci,
        otherwise: Bci,
    ) -> Translated<Flow> {
        let [mut left, mut right] = self.pop_for_jump()?;
        if let (Operand::Constant(left), Operand::Constant(right), Kind::Int) = (left.at, right.at, kind) {
            let outcome = match left.get::<i32>().cmp(&right.get()) {
                Ordering::Less => Outcomes::LESS,
                Ordering::Equal => Outcomes::EQUAL,
                Ordering::Greater => Outcomes::GREATER,
            };
            return self.jump(if outcomes.0 & outcome != 0 { taken.0 } else { otherwise.0 });
        }
        if let Operand::Constant(_) = left.at {
            std::mem::swap(&mut left, &mut right);
            outcomes = outcomes.swapped();
        }
        let left = self.in_register(left)?;
        let taken = self.edge(taken)?;
        let otherwise = self.edge(otherwise)?;
        let polls = matches!(kind, Kind::Float | Kind::Double)
            || [taken, otherwise].iter().any(|&to| self.form.is_backward(self.block, to));
        self.end_with(Op::Branch { kind, outcomes, left, right: right.at, taken, otherwise }, polls)
    }

    pub(super) fn switch(&mut self, cases: impl Iterator<Item = (i32, Bci)>, default: Bci) -> Translated<Flow> {
        let [key] = self.pop_for_jump()?;
        let key = self.in_register(key)?;
        let cases = cases.filter(|&(_, target)| target != default).map(|(key, target)| Ok((key, self.edge(target)?)));
        let mut cases = cases.collect::<Translated<Vec<_>>>()?;
        // Each copy of the block gets a table of its own, however often it is translated.
        self.charge(if self.form.block(self.block).steps.is_empty() { cases.len() * CASE_WORK } else { 0 })?;
        cases.sort_by_key(|&(key, _)| key);
        let default = self.edge(default)?;
        self.end_with(Op::Switch { key, cases, default }, true)
    }
}
