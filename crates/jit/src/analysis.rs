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

/// A loop, which is listed under its header block.
pub(crate) struct Loop {
    /// The registers that it writes.
    pub assigned: Registers,
    /// The registers that it reads.
    pub read: Registers,
    /// Whether a jump can enter it other than at its header.
    pub has_side_entry: bool,
    /// An estimate of how many iterations it has run.
    pub events: u32,
    /// Its blocks, in the order of [`Analysis::order`].
    pub blocks: Vec<BlockId>,
}

pub(crate) struct Analysis {
    pub method: MethodRef,
    pub form: Form,
    pub profile: Profile,
    /// The steps that run first: the entry block, or the jump that closes a loop.
    pub first_steps: Range<usize>,
    /// The bytecode offsets of the blocks that are compiled. Code that is entered at a loop covers that loop alone.
    region: RangeInclusive<u16>,
    /// The compiled blocks that the first steps lead to, in reverse postorder.
    pub order: Vec<BlockId>,
    /// For each block, the loops that it heads: an outer one whose back edges go forward in the bytecode, as when the
    /// test is at the bottom, and an inner one whose back edges go backward.
    pub loops: Vec<Vec<Loop>>,
    /// The registers that are live at the start of each block.
    pub live_at_block: Vec<Registers>,
    /// The registers that are live before and after each step. Both sets include what its exception handlers read.
    pub live_at_step: Vec<[Registers; 2]>,
}

impl Analysis {
    /// Analyzes a method; `None` if it has never been called. `adjust` may change the profile first.
    pub fn new(
        method: MethodRef,
        entry_point: EntryPoint,
        adjust: impl FnOnce(&mut Profile),
    ) -> Result<Option<Self>, Bailout> {
        let Some(code) = code_of(&method) else { return Ok(None) };
        let (form, mut profile) = code.form_and_profile();
        if form.steps.len() > MAX_STEPS || form.registers > MAX_REGISTERS || form.shares_subroutines {
            return Err(Bailout::TooLarge);
        }
        adjust(&mut profile);
        let first_steps = match entry_point {
            EntryPoint::Method => form.blocks[0].steps.clone(),
            EntryPoint::Loop(step) => step as usize..step as usize + 1,
        };
        let mut analysis = Self {
            method,
            form,
            profile,
            first_steps,
            region: 0..=u16::MAX,
            order: Vec::new(),
            loops: Vec::new(),
            live_at_block: Vec::new(),
            live_at_step: Vec::new(),
        };
        if entry_point != EntryPoint::Method {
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

    /// The compiled blocks among a block's successors, and among the handlers that its throws and calls may jump to.
    fn compiled_successors(&self, block: BlockId) -> SmallVec<[BlockId; 2]> {
        let mut blocks = self.successors(block);
        let may_jump = |&step: &usize| matches!(self.form.steps[step].op, Op::Throw(_) | Op::Call { .. });
        for step in self.form.block(block).steps.clone().filter(may_jump) {
            blocks.extend(self.handlers_at(step).filter_map(|handler| self.forward_handler(step, handler)));
        }
        blocks.retain(|block| self.is_compiled(*block));
        blocks
    }

    /// The address at which the interpreter resumes to run a block.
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

    /// The block of a step's exception handler, if it is unique and comes after the step, so that a jump needs no poll.
    pub fn forward_handler(&self, step: usize, handler: &Handler) -> Option<BlockId> {
        let mut handler_blocks =
            (0..).map(BlockId).zip(&self.form.blocks).filter(|(_, it)| it.is_handler && it.bci == handler.handler.0);
        let (block, _) = handler_blocks.next()?;
        // A handler within a subroutine has several copies.
        let is_unique = handler_blocks.next().is_none();
        (is_unique && handler.handler.0 > self.form.block(self.block_of(step)).bci).then_some(block)
    }

    fn block_of(&self, step: usize) -> BlockId {
        BlockId(self.form.blocks.iter().position(|block| block.steps.contains(&step)).expect("each step has a block")
            as u32)
    }

    /// The blocks that the first steps lead to. For a loop entry, only the targets of backward jumps count.
    pub fn first_blocks(&self) -> SmallVec<[BlockId; 2]> {
        let from = self.block_of(self.first_steps.start);
        let mut blocks = self.successors(from);
        blocks.retain(|to| from == BlockId(0) || self.form.is_backward(from, *to));
        blocks
    }

    /// Limits the region to the blocks from the loop's header to the last jump back into it.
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

    /// Sorts the blocks in reverse postorder, and keeps the order of the bytecode where it can.
    fn find_order(&mut self) {
        let sorted = |mut blocks: SmallVec<[BlockId; 2]>| {
            blocks.sort_by_key(|&block| self.form.block(block).bci);
            blocks
        };
        let mut seen = vec![false; self.form.blocks.len()];
        let mut order = Vec::new();
        let mut path = vec![(None, sorted(self.first_blocks()))];
        while let Some((block, successors)) = path.last_mut() {
            match successors.pop() {
                Some(next) if !std::mem::replace(&mut seen[next.index()], true) => {
                    path.push((Some(next), sorted(self.compiled_successors(next))))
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
        let mut position = vec![0; count];
        let mut predecessors = vec![SmallVec::<[BlockId; 2]>::new(); count];
        for (index, &block) in self.order.iter().enumerate() {
            position[block.index()] = index;
            for next in self.compiled_successors(block) {
                predecessors[next.index()].push(block);
            }
        }
        let first_blocks = self.first_blocks();
        let none = Registers::new(self.form.registers);
        let find = |header: usize, is_inner: bool| {
            let mut pending: Vec<_> = predecessors[header]
                .iter()
                .copied()
                .filter(|from| position[from.index()] >= position[header])
                .collect();
            let goes_back = |from: &BlockId| self.form.is_backward(*from, BlockId(header as u32));
            if !pending.iter().any(|from| goes_back(from) == is_inner) {
                return None;
            }
            pending.retain(|from| !is_inner || goes_back(from));
            pending.push(BlockId(header as u32));
            let mut found = Loop {
                assigned: none.clone(),
                read: none.clone(),
                has_side_entry: false,
                events: 0,
                blocks: Vec::new(),
            };
            let mut seen = vec![false; count];
            while let Some(block) = pending.pop() {
                if std::mem::replace(&mut seen[block.index()], true) {
                    continue;
                }
                for step in self.steps(block) {
                    step.op.for_each_input(|input| found.read.insert(input));
                    if let Some((result, _)) = step.result {
                        found.assigned.insert(result);
                    }
                }
                let jump = &self.profile.steps[self.form.block(block).steps.end - 1];
                found.events = found.events.max(jump.as_ref().map_or(0, |jump| jump.events));
                if block.index() != header {
                    found.has_side_entry |= first_blocks.contains(&block);
                    pending.extend(&predecessors[block.index()]);
                }
            }
            found.blocks = self.order.iter().copied().filter(|block| seen[block.index()]).collect();
            Some(found)
        };
        self.loops = (0..count)
            .map(|header| [false, true].into_iter().filter_map(|is_inner| find(header, is_inner)).collect())
            .collect();
    }

    fn find_live(&mut self, budget: &mut Budget, pass_cost: usize) -> Result<(), Bailout> {
        let form = &self.form;
        let handler_blocks: Vec<_> = form.blocks.iter().enumerate().filter(|(_, block)| block.is_handler).collect();
        let none = Registers::new(form.registers);
        let mut at_block = vec![none.clone(); form.blocks.len()];
        let mut at_step = vec![[none.clone(), none.clone()]; form.steps.len()];
        let layout = form.layout();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            budget.spend(pass_cost)?;
            for &id in layout.iter().rev() {
                let block = form.block(id);
                let mut live = none.clone();
                for next in self.successors(id) {
                    live.add_all(&at_block[next.index()]);
                }
                for index in block.steps.clone().rev() {
                    let step = &form.steps[index];
                    if let Some((result, _)) = step.result {
                        live.remove(result);
                    }
                    for handler in self.handlers_at(index).filter(|_| step.op.may_throw()) {
                        for (handler_block, _) in handler_blocks
                            .iter()
                            .filter(|(_, it)| it.bci == handler.handler.0 && it.subroutine == block.subroutine)
                        {
                            // The exception itself comes from the interpreter.
                            let mut read = at_block[*handler_block].clone();
                            read.remove(form.first_temporary);
                            live.add_all(&read);
                        }
                    }
                    at_step[index][1].copy_from(&live);
                    step.op.for_each_input(|input| live.insert(input));
                    // These read the arguments without naming them.
                    let implied = match step.op {
                        Op::Native => form.first_temporary.0,
                        Op::EnterMethodMonitor => (!self.method.is_static()).into(),
                        _ => 0,
                    };
                    for argument in 0..implied {
                        live.insert(Register(argument));
                    }
                    at_step[index][0].copy_from(&live);
                }
                changed |= live != at_block[id.index()];
                at_block[id.index()] = live;
            }
        }
        self.live_at_block = at_block;
        self.live_at_step = at_step;
        Ok(())
    }

    /// The types of the registers before the first steps. Every path gives a live register the same one.
    pub fn first_kinds(&self) -> Vec<Option<Kind>> {
        let mut kinds: Vec<_> = self.method.argument_types().map(|kind| kind.kind()).collect();
        kinds.resize(self.form.registers.into(), None);
        let mut pending = vec![(BlockId(0), kinds)];
        let mut seen = vec![false; self.form.blocks.len()];
        while let Some((block, mut kinds)) = pending.pop() {
            if std::mem::replace(&mut seen[block.index()], true) {
                continue;
            }
            for index in self.form.block(block).steps.clone() {
                if index == self.first_steps.start {
                    return kinds;
                }
                if let Some((register, kind)) = self.form.steps[index].result {
                    kinds[register.index()] = Some(kind);
                }
            }
            pending.extend(self.successors(block).into_iter().map(|next| (next, kinds.clone())));
        }
        // Only an exception leads to the first steps.
        Vec::new()
    }
}
