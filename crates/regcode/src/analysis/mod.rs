//! What a compiler needs to know of a method's register form: its handlers, its loops, and what is live.

mod liveness;
mod loops;
mod variables;

use hashbrown::HashMap;
use ijen_classfile::{CpIndex, Kind};
use ijen_runtime::MethodRef;
use smallvec::SmallVec;

use crate::{BlockId, Form, Op, Operand, Step, Style};
pub use liveness::Liveness;
pub use loops::{Loop, Region};

/// The most steps of a method.
const MAX_STEPS: usize = 40_000;
/// The most visits of steps, handlers and blocks, and words of register sets, in the analysis of one method.
const MAX_WORK: usize = 30_000_000;

/// A method is beyond the limits of the analysis.
#[derive(Clone, Copy, Debug)]
pub struct TooLarge;

/// What is left of a limit.
struct Budget(usize);

impl Budget {
    fn spend(&mut self, amount: usize) -> Result<(), TooLarge> {
        self.0 = self.0.checked_sub(amount).ok_or(TooLarge)?;
        Ok(())
    }
}

/// An exception handler that covers a step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Handler {
    /// The constant of the class that it catches; `None` for any.
    pub class: Option<u16>,
    /// Where its code starts.
    pub block: BlockId,
}

/// A method's form, with the facts about it.
#[allow(missing_docs)]
pub struct Analysis {
    pub method: MethodRef,
    pub form: Form,
    /// All blocks, each after its predecessors but for those in its own loop.
    pub regions: Vec<Region>,
    pub liveness: Liveness,
    handler_lists: Vec<Vec<Handler>>,
    /// By step, an index into `handler_lists`.
    handler_list_of: Vec<u32>,
}

impl Analysis {
    /// Analyzes the form of a method.
    pub fn new(method: MethodRef, form: Form) -> Result<Self, TooLarge> {
        if form.steps.len() > MAX_STEPS || form.shares_subroutines || form.style == Style::Watched {
            return Err(TooLarge);
        }
        let mut analysis = Self {
            method,
            handler_list_of: vec![0; form.steps.len()],
            form,
            regions: Vec::new(),
            liveness: Liveness::default(),
            handler_lists: vec![Vec::new()],
        };
        let mut budget = Budget(MAX_WORK);
        analysis.find_handlers(&mut budget)?;
        analysis.liveness = Liveness::new(&analysis, &mut budget)?;
        analysis.regions = loops::find_regions(&analysis, &mut budget)?;
        Ok(analysis)
    }

    fn find_handlers(&mut self, budget: &mut Budget) -> Result<(), TooLarge> {
        let form = &self.form;
        if form.handlers.is_empty() {
            return Ok(());
        }
        let starts = (0..).map(BlockId).zip(&form.blocks).filter(|(_, block)| block.is_handler);
        let starts: HashMap<_, _> = starts.map(|(id, block)| ((block.bci, block.subroutine), id)).collect();
        for block in &form.blocks {
            for step in block.steps.clone().filter(|&step| form.steps[step].op.may_throw()) {
                budget.spend(form.handlers.len())?;
                let covering = form.handlers.iter().filter(|it| (it.start.0..it.end.0).contains(&form.steps[step].bci));
                let list = Vec::from_iter(covering.filter_map(|it| {
                    let &block = starts.get(&(it.handler.0, block.subroutine))?;
                    Some(Handler { class: it.catch_type.map(CpIndex::get), block })
                }));
                if !list.is_empty() {
                    if self.handler_lists.last() != Some(&list) {
                        budget.spend(16 * list.len())?;
                        self.handler_lists.push(list);
                    }
                    self.handler_list_of[step] = self.handler_lists.len() as u32 - 1;
                }
            }
        }
        Ok(())
    }

    /// The steps of a block.
    pub fn steps(&self, block: BlockId) -> &[Step] {
        &self.form.steps[self.form.block(block).steps.clone()]
    }

    /// The handlers of a step that may throw, in the order in which they are tried.
    pub fn handlers(&self, step: usize) -> &[Handler] {
        &self.handler_lists[self.handler_list_of[step] as usize]
    }

    /// Whether a handler starts by dropping its exception, or by storing it in a variable that nothing reads.
    pub fn ignores_exception(&self, handler: BlockId) -> bool {
        let (first, exception) = (self.form.block(handler).steps.start, self.form.first_temporary);
        let is_dead = |step, register| !self.liveness.is_live_before(step, register);
        match (&self.form.steps[first].op, self.form.steps[first].result) {
            (&Op::Move(Operand::Register(from)), Some((to, _))) if from == exception => {
                is_dead(first + 1, to) && is_dead(first + 1, exception)
            }
            _ => is_dead(first, exception),
        }
    }

    /// The blocks that a block jumps to.
    fn targets(&self, block: BlockId) -> SmallVec<[BlockId; 2]> {
        self.steps(block).last().map_or_else(SmallVec::new, |last| last.op.targets())
    }

    /// Those, and the handlers that compiled code may go to from it. Other exceptions deoptimize.
    fn successors(&self, block: BlockId) -> SmallVec<[BlockId; 2]> {
        let mut blocks = self.targets(block);
        for step in self.form.block(block).steps.clone() {
            let has_object = may_jump_to_handler(&self.form.steps[step].op);
            let handlers = self.handlers(step).iter().map(|handler| handler.block);
            blocks.extend(handlers.filter(|&handler| has_object || self.ignores_exception(handler)));
        }
        blocks.sort_unstable_by_key(|&block| (std::cmp::Reverse(self.form.block(block).bci), block.0));
        blocks.dedup();
        blocks
    }

    /// The block that has a step.
    pub fn block_of(&self, step: usize) -> Option<BlockId> {
        self.form.blocks.iter().position(|block| block.steps.contains(&step)).map(|index| BlockId(index as u32))
    }

    /// The kinds of the registers before a step. Every path gives a live register the same one.
    pub fn kinds_before(&self, goal: usize) -> Option<Vec<Option<Kind>>> {
        let mut kinds = Vec::from_iter(self.method.argument_types().map(|it| it.kind()));
        kinds.resize(self.form.registers.into(), None);
        let mut pending = vec![(BlockId(0), kinds)];
        let mut is_seen = vec![false; self.form.blocks.len()];
        while let Some((block, mut kinds)) = pending.pop() {
            for step in self.form.block(block).steps.clone() {
                if step == goal {
                    return Some(kinds);
                }
                for handler in
                    self.handlers(step).iter().filter(|it| !std::mem::replace(&mut is_seen[it.block.index()], true))
                {
                    let mut kinds = kinds.clone();
                    kinds[self.form.first_temporary.index()] = Some(Kind::Reference);
                    pending.push((handler.block, kinds));
                }
                if let Some((register, kind)) = self.form.steps[step].result {
                    kinds[register.index()] = Some(kind);
                }
            }
            let unseen =
                self.targets(block).into_iter().filter(|next| !std::mem::replace(&mut is_seen[next.index()], true));
            pending.extend(unseen.map(|next| (next, kinds.clone())));
        }
        None
    }
}

/// Whether compiled code may go from a step straight to one of its handlers.
fn may_jump_to_handler(op: &Op) -> bool {
    matches!(op, Op::Throw(_) | Op::Call { .. })
}
