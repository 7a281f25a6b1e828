//! What lowering needs to know of a method's register form: the order of its blocks, its loops, and what is live.

use std::ops::{Range, RangeInclusive};

use fixedbitset::FixedBitSet;
use ijen_classfile::{Handler, Kind};
use ijen_regcode::frame::EntryPoint;
use ijen_regcode::profile::Profile;
use ijen_regcode::{BlockId, Form, Op, Register, Step};
use ijen_runtime::MethodRef;
use smallvec::SmallVec;

use crate::backend::Bailout;
use crate::budget::{Budget, MAX_ANALYSIS_WORK};
use crate::support::code_of;

const MAX_STEPS: usize = 4_000;
const MAX_REGISTERS: u16 = 1_000;

/// A set of the registers of one method.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Registers(FixedBitSet);

impl Registers {
    fn new(count: u16) -> Self {
        Self(FixedBitSet::with_capacity(count.into()))
    }

    pub fn contains(&self, register: Register) -> bool {
        self.0.contains(register.index())
    }

    fn insert(&mut self, register: Register) {
        self.0.insert(register.index());
    }

    fn remove(&mut self, register: Register) {
        self.0.remove(register.index());
    }

    /// Unlike a derived `clone_from`, this does not allocate.
    fn copy_from(&mut self, other: &Self) {
        self.0.clone_from(&other.0);
    }

    fn add_all(&mut self, other: &Self) {
        self.0.union_with(&other.0);
    }
}

pub(crate) struct Loop {
    pub assigned: Registers,
    pub read: Registers,
    /// Whether a jump can enter it other than at this block.
    pub has_side_entry: bool,
    /// About how many rounds it has run.
    pub events: u32,
    /// In the order of [`Analysis::order`].
    pub blocks: Vec<BlockId>,
}

pub(crate) struct Analysis {
    pub method: MethodRef,
    pub form: Form,
    pub profile: Profile,
    /// The steps that run first: the entry block, or the jump that closes a loop.
    pub first_steps: Range<usize>,
    /// The offsets of the blocks that are compiled. Code that starts at a loop is for that loop alone.
    region: RangeInclusive<u16>,
    /// The blocks that those lead to, each before its successors, loops apart.
    pub order: Vec<BlockId>,
    /// By block, the loops that start there: one of the jumps that go forward in the bytecode, as when the test is at
    /// the bottom, and within it one of those that go back.
    pub loops: Vec<Vec<Loop>>,
    /// By block: the registers whose values may be read later.
    pub live_at_block: Vec<Registers>,
    /// By step, those from before it and from after it. Both count what its exception handlers read.
    pub live_at_step: Vec<[Registers; 2]>,
}

impl Analysis {
    /// `None` for a method that has never been called. `adjust` may change its profile.
    pub fn new(
        method: MethodRef,
        start: EntryPoint,
        adjust: impl FnOnce(&mut Profile),
    ) -> Result<Option<Self>, Bailout> {
        let Some(code) = code_of(&method) else { return Ok(None) };
        let (form, mut profile) = code.form_and_profile();
        if form.steps.len() > MAX_STEPS || form.registers > MAX_REGISTERS || form.shares_subroutines {
            return Err(Bailout::TooLarge);
        }
        adjust(&mut profile);
        let first_steps = match start {
            EntryPoint::Method => form.blocks[0].steps.clone(),
            EntryPoint::Loop(step) => step as usize..step as usize + 1,
        };
        let (order, loops, live_at_block, live_at_step) = Default::default();
        let mut analysis = Self {
            method,
            form,
            profile,
            first_steps,
            region: 0..=u16::MAX,
            order,
            loops,
            live_at_block,
            live_at_step,
        };
        if start != EntryPoint::Method {
            analysis.find_region();
        }
        let mut budget = Budget::new(MAX_ANALYSIS_WORK);
        let pass_cost = analysis.pass_cost(&mut budget)?;
        analysis.find_order();
        analysis.find_loops();
        analysis.find_live(&mut budget, pass_cost)?;
        Ok(Some(analysis))
    }

    /// The work of one pass over all steps and their handlers, each of which is looked for among the blocks.
    fn pass_cost(&self, budget: &mut Budget) -> Result<usize, Bailout> {
        let steps = self.form.steps.len();
        let search = steps * (1 + self.form.handlers.len());
        budget.spend(search)?;
        let covered: usize = (0..steps).map(|step| self.handlers_at(step).count()).sum();
        budget.spend(covered * self.form.blocks.len())?;
        Ok(search + covered * self.form.blocks.iter().filter(|block| block.is_handler).count())
    }

    pub fn steps(&self, block: BlockId) -> &[Step] {
        &self.form.steps[self.form.block(block).steps.clone()]
    }

    fn successors(&self, block: BlockId) -> SmallVec<[BlockId; 2]> {
        self.steps(block).last().map_or_else(SmallVec::new, |last| last.op.targets())
    }

    /// Those, and the handlers that its throws and inlined calls may jump to, as far as they are compiled.
    fn followers(&self, block: BlockId) -> SmallVec<[BlockId; 2]> {
        let mut blocks = self.successors(block);
        let may_jump = |&step: &usize| matches!(self.form.steps[step].op, Op::Throw(_) | Op::Call { .. });
        for step in self.form.block(block).steps.clone().filter(may_jump) {
            blocks.extend(self.handlers_at(step).filter_map(|handler| self.later_landing(step, handler)));
        }
        blocks.retain(|block| self.is_compiled(*block));
        blocks
    }

    /// Where the interpreter starts a block.
    pub fn first_instruction(&self, block: BlockId) -> u64 {
        let step = self.form.block(block).steps.start;
        let after_jump = || self.first_instruction(self.form.steps[step].op.targets()[0]);
        self.profile.steps[step].as_ref().map_or_else(after_jump, |profile| profile.address)
    }

    pub fn is_compiled(&self, block: BlockId) -> bool {
        self.region.contains(&self.form.block(block).bci)
    }

    /// The entries of the exception table that cover a step.
    pub fn handlers_at(&self, step: usize) -> impl Iterator<Item = &Handler> {
        let bci = self.form.steps[step].bci;
        self.form.handlers.iter().filter(move |handler| (handler.start.0..handler.end.0).contains(&bci))
    }

    /// Where a handler starts for a step, if that is after it, so that going there needs no poll.
    pub fn later_landing(&self, step: usize, handler: &Handler) -> Option<BlockId> {
        let mut landings =
            (0..).map(BlockId).zip(&self.form.blocks).filter(|(_, it)| it.is_handler && it.bci == handler.handler.0);
        // A subroutine has several copies.
        landings
            .next()
            .map(|(id, _)| id)
            .filter(|_| handler.handler.0 > self.form.block(self.block_of(step)).bci && landings.next().is_none())
    }

    fn block_of(&self, step: usize) -> BlockId {
        BlockId(self.form.blocks.iter().position(|block| block.steps.contains(&step)).expect("each step has a block")
            as u32)
    }

    /// Of a jump that closes a loop, only the way back counts.
    pub fn first_blocks(&self) -> SmallVec<[BlockId; 2]> {
        let from = self.block_of(self.first_steps.start);
        let mut blocks = self.successors(from);
        blocks.retain(|to| from == BlockId(0) || self.form.is_backward(from, *to));
        blocks
    }

    /// From the start of the loop to the last jump back into it.
    fn find_region(&mut self) {
        let start = self.first_blocks().iter().map(|&block| self.form.block(block).bci).min().unwrap_or(0);
        self.region = start..=start;
        for block in self.form.layout() {
            if self.form.block(block).bci > start
                && self.successors(block).iter().any(|&to| self.is_compiled(to) && self.form.is_backward(block, to))
            {
                self.region = start..=self.form.block(block).bci;
            }
        }
    }

    /// Reverse postorder, which keeps the order of the bytecode where it can.
    fn find_order(&mut self) {
        let sorted = |mut blocks: SmallVec<[BlockId; 2]>| {
            blocks.sort_by_key(|&block| self.form.block(block).bci);
            blocks
        };
        let (mut seen, mut order) = (vec![false; self.form.blocks.len()], Vec::new());
        let mut path = vec![(None, sorted(self.first_blocks()))];
        while let Some((block, successors)) = path.last_mut() {
            match successors.pop() {
                Some(next) if !std::mem::replace(&mut seen[next.0 as usize], true) => {
                    path.push((Some(next), sorted(self.followers(next))))
                }
                Some(_) => {}
                None => {
                    order.extend(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        self.order = order;
    }

    fn find_loops(&mut self) {
        let count = self.form.blocks.len();
        let (mut position, mut predecessors) = (vec![0; count], vec![SmallVec::<[BlockId; 2]>::new(); count]);
        for (index, &block) in self.order.iter().enumerate() {
            position[block.0 as usize] = index;
            self.followers(block).into_iter().for_each(|next| predecessors[next.0 as usize].push(block));
        }
        let (first_blocks, none) = (self.first_blocks(), Registers::new(self.form.registers));
        let find = |header: usize, is_inner: bool| {
            let mut pending: Vec<_> = predecessors[header]
                .iter()
                .copied()
                .filter(|from| position[from.0 as usize] >= position[header])
                .collect();
            let goes_back = |from: &BlockId| self.form.is_backward(*from, BlockId(header as u32));
            pending.iter().find(|from| goes_back(from) == is_inner)?;
            pending.retain(|from| !is_inner || goes_back(from));
            pending.push(BlockId(header as u32));
            let (mut found, mut seen) = (
                Loop {
                    assigned: none.clone(),
                    read: none.clone(),
                    has_side_entry: false,
                    events: 0,
                    blocks: Vec::new(),
                },
                vec![false; count],
            );
            while let Some(block) = pending.pop() {
                if std::mem::replace(&mut seen[block.0 as usize], true) {
                    continue;
                }
                for step in self.steps(block) {
                    step.op.for_each_input(|input| found.read.insert(input));
                    step.result.iter().for_each(|&(result, _)| found.assigned.insert(result));
                }
                let jump = &self.profile.steps[self.form.block(block).steps.end - 1];
                found.events = found.events.max(jump.as_ref().map_or(0, |jump| jump.events));
                if block.0 as usize != header {
                    found.has_side_entry |= first_blocks.contains(&block);
                    pending.extend(&predecessors[block.0 as usize]);
                }
            }
            found.blocks = self.order.iter().copied().filter(|block| seen[block.0 as usize]).collect();
            Some(found)
        };
        self.loops = (0..count)
            .map(|header| [false, true].into_iter().filter_map(|is_inner| find(header, is_inner)).collect())
            .collect();
    }

    fn find_live(&mut self, budget: &mut Budget, pass_cost: usize) -> Result<(), Bailout> {
        let form = &self.form;
        let landings: Vec<_> = form.blocks.iter().enumerate().filter(|(_, block)| block.is_handler).collect();
        let none = Registers::new(form.registers);
        let mut at_block = vec![none.clone(); form.blocks.len()];
        let mut at_step = vec![[none.clone(), none.clone()]; form.steps.len()];
        let (layout, mut changed) = (form.layout(), true);
        while std::mem::take(&mut changed) {
            budget.spend(pass_cost)?;
            for &id in layout.iter().rev() {
                let (block, mut live) = (form.block(id), none.clone());
                self.successors(id).into_iter().for_each(|next| live.add_all(&at_block[next.0 as usize]));
                for index in block.steps.clone().rev() {
                    let step = &form.steps[index];
                    step.result.iter().for_each(|&(result, _)| live.remove(result));
                    for handler in self.handlers_at(index).filter(|_| step.op.may_throw()) {
                        for (landing, _) in landings
                            .iter()
                            .filter(|(_, it)| it.bci == handler.handler.0 && it.subroutine == block.subroutine)
                        {
                            // The exception itself comes from the interpreter.
                            let mut read = at_block[*landing].clone();
                            read.remove(form.first_temporary);
                            live.add_all(&read);
                        }
                    }
                    at_step[index][1].copy_from(&live);
                    step.op.for_each_input(|input| live.insert(input));
                    let implied = match step.op {
                        Op::Native => form.first_temporary.0,
                        Op::EnterMethodMonitor => (!self.method.is_static()).into(),
                        _ => 0,
                    };
                    (0..implied).for_each(|argument| live.insert(Register(argument)));
                    at_step[index][0].copy_from(&live);
                }
                changed |= live != at_block[id.0 as usize];
                at_block[id.0 as usize] = live;
            }
        }
        (self.live_at_block, self.live_at_step) = (at_block, at_step);
        Ok(())
    }

    /// The types of the registers before the first steps. Every path gives a live register the same one.
    pub fn first_kinds(&self) -> Vec<Option<Kind>> {
        let mut kinds: Vec<_> = self.method.argument_types().map(|kind| kind.kind()).collect();
        kinds.resize(self.form.registers.into(), None);
        let (mut pending, mut seen) = (vec![(BlockId(0), kinds)], vec![false; self.form.blocks.len()]);
        while let Some((block, mut kinds)) = pending.pop() {
            if std::mem::replace(&mut seen[block.0 as usize], true) {
                continue;
            }
            for index in self.form.block(block).steps.clone() {
                if index == self.first_steps.start {
                    return kinds;
                }
                self.form.steps[index]
                    .result
                    .iter()
                    .for_each(|&(register, kind)| kinds[usize::from(register.0)] = Some(kind));
            }
            pending.extend(self.successors(block).into_iter().map(|next| (next, kinds.clone())));
        }
        // Only an exception leads there.
        Vec::new()
    }
}
