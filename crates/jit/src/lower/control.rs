//! The blocks of a frame, and the jumps and returns that end them.

use std::ops::Range;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{Block, InstBuilder, JumpTableData, Value};
use ijen_classfile::{BasicType, Kind};
use ijen_regcode::frame::EntryPoint;
use ijen_regcode::{BlockId, Op, Operand, Outcomes, Register};
use ijen_runtime::Slot;

use super::exits::Reason;
use super::joins::Junction;
use super::short_loops::outcome;
use super::state::{Cell, Edge, State};
use super::{Frame, Lowered, Lowering, Path, Site};

/// A switch with at least this many cases, at most four places apart on average, becomes a table.
const MIN_TABLE_CASES: usize = 5;

/// The paths of one frame that wait for their block.
struct Paths<'a> {
    frame: &'a Frame<'a>,
    incoming: Vec<Vec<Edge>>,
    /// By block, the start of each of its loops.
    loops: Vec<Vec<Junction>>,
    /// The block that is being lowered.
    current: Option<BlockId>,
    /// The starts of the loops that it is in, and that are lowered round by round.
    unrolled: Vec<BlockId>,
    returns: Vec<Edge>,
}

impl Lowering<'_> {
    /// Lowers a frame whose arguments are set. If it is inlined, the result is the paths that return from it.
    pub(super) fn lower_frame(&mut self, frame: &Frame<'_>) -> Lowered<Vec<Edge>> {
        let analysis = &frame.analysis;
        let (incoming, loops) = analysis.loops.iter().map(|_| (Vec::new(), Vec::new())).unzip();
        let mut paths = Paths { frame, incoming, loops, current: None, unrolled: Vec::new(), returns: Vec::new() };
        let is_loop_entry = frame.caller.is_none() && self.request.entry_point != EntryPoint::Method;
        self.lower_steps(&mut paths, analysis.first_steps.clone(), !is_loop_entry)?;
        self.lower_blocks(&mut paths, &analysis.order)?;
        // Only a side entry can reach a block after its turn.
        if paths.incoming.iter().any(|edges| !edges.is_empty()) {
            return Err(crate::backend::Bailout::TooLarge);
        }
        Ok(paths.returns)
    }

    /// Lowers those of these blocks that some path has reached.
    fn lower_blocks(&mut self, paths: &mut Paths<'_>, blocks: &[BlockId]) -> Lowered<()> {
        let (frame, analysis) = (paths.frame, &paths.frame.analysis);
        for &block in blocks {
            let index = block.0 as usize;
            let mut is_reached = self.merge(std::mem::take(&mut paths.incoming[index]));
            if let ([found], true) = (&analysis.loops[index][..], is_reached) {
                for _ in 0..self.few_rounds(frame, found) {
                    is_reached = is_reached && self.lower_round(paths, &found.blocks)?;
                }
            }
            if is_reached {
                self.check_budget()?;
                let live = &analysis.live_at_block[index];
                paths.loops[index] =
                    analysis.loops[index].iter().map(|found| self.open_loop(frame, found, live)).collect();
                self.lower_block(paths, block)?;
            }
        }
        Ok(())
    }

    fn lower_block(&mut self, paths: &mut Paths<'_>, block: BlockId) -> Lowered<()> {
        paths.current = Some(block);
        self.lower_steps(paths, paths.frame.analysis.form.block(block).steps.clone(), true)
    }

    /// Lowers one round of a loop as if it were no loop, and goes on at the start of the next; false if there is none.
    fn lower_round(&mut self, paths: &mut Paths<'_>, blocks: &[BlockId]) -> Lowered<bool> {
        paths.unrolled.push(blocks[0]);
        self.lower_block(paths, blocks[0])?;
        self.lower_blocks(paths, &blocks[1..])?;
        paths.unrolled.pop();
        blocks.iter().for_each(|block| paths.loops[block.0 as usize].clear());
        Ok(self.merge(std::mem::take(&mut paths.incoming[blocks[0].0 as usize])))
    }

    fn lower_steps(&mut self, paths: &mut Paths<'_>, steps: Range<usize>, may_poll: bool) -> Lowered<()> {
        let (frame, block) = (paths.frame, paths.current);
        for step in steps {
            self.check_budget()?;
            let site = Site { frame, step };
            let op = &site.form().op;
            let repeats =
                |from, to: BlockId| frame.analysis.form.is_backward(from, to) && !paths.unrolled.contains(&to);
            if may_poll && block.is_some_and(|from| op.targets().iter().any(|&to| repeats(from, to))) {
                self.poll(site);
            }
            match *op {
                Op::Goto(target) => self.follow(paths, target),
                Op::Branch { kind, outcomes, left, right, taken, otherwise } => {
                    self.branch(paths, site, (kind, outcomes, left, right), [taken, otherwise])
                }
                Op::Switch { key, ref cases, default } => self.switch(paths, site, key, cases, default),
                Op::Return(kind, value) => self.return_from(paths, site, kind, value),
                _ => {
                    let path = self.lower_step(site)?;
                    self.enter_handlers(paths);
                    if path == Path::Ends {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    fn enter_handlers(&mut self, paths: &mut Paths<'_>) {
        while let Some(index) = self.caught.iter().position(|caught| caught.depth == paths.frame.chain.len()) {
            let (caught, present) = (self.caught.remove(index), self.suspend());
            self.resume(caught.edge);
            self.follow(paths, caught.handler);
            self.resume(present);
        }
    }

    /// Ends the present path, and has the interpreter go on at a block of the outermost frame.
    fn leave_at(&mut self, frame: &Frame<'_>, block: BlockId) {
        // The step may not list the references, so no dead register may keep what it had.
        for cell in self.state.cells.iter_mut().filter(|cell| !cell.is_stored && !cell.is_dirty()) {
            *cell = Cell::constant(Kind::Reference, Slot(0));
        }
        let state = State { checkpoint: None, room: self.state.unmade_units(), ..std::mem::take(&mut self.state) };
        let checkpoint = self.add_checkpoint(state, frame.analysis.first_instruction(block), 0);
        let exit = self.exit_block(checkpoint, Reason::Event);
        self.ins().jump(exit, &[]);
        self.mark_cold();
    }

    /// Its checkpoint is its own: one from before would repeat the round, and the jump may lead into compiled code.
    fn poll(&mut self, site: Site<'_>) {
        self.state.checkpoint = None;
        let may_go_on = self.need_not_poll();
        self.guard(site, may_go_on, Reason::Event);
        self.state.checkpoint = None;
    }

    /// Ends the present path at the start of a block.
    fn follow(&mut self, paths: &mut Paths<'_>, target: BlockId) {
        let index = target.0 as usize;
        let analysis = &paths.frame.analysis;
        let is_loop_entry =
            paths.current.is_none() && paths.frame.caller.is_none() && self.request.entry_point != EntryPoint::Method;
        self.state.keep_live(paths.frame, &analysis.live_at_block[index]);
        if !analysis.is_compiled(target) || is_loop_entry && !analysis.first_blocks().contains(&target) {
            return self.leave_at(paths.frame, target);
        }
        if is_loop_entry {
            // Giving up before the jump would only come back.
            self.leave_unless(self.function.dfg.block_params(self.body)[0], analysis.first_instruction(target));
        }
        let is_inner = paths.current.is_some_and(|from| paths.frame.analysis.form.is_backward(from, target));
        match if is_inner { paths.loops[index].last() } else { paths.loops[index].first() } {
            Some(junction) => self.close_loop(junction),
            None => paths.incoming[index].push(self.suspend()),
        }
    }

    /// The outcome of a comparison, if it is known now.
    fn known_outcome(&self, kind: Kind, left: Cell, right: Cell) -> Option<u8> {
        let order = match (kind, left.constant, right.constant) {
            (Kind::Int | Kind::Reference, Some(left), Some(right)) => left.get::<i32>().cmp(&right.get()),
            (Kind::Long, Some(left), Some(right)) => left.get::<i64>().cmp(&right.get()),
            (Kind::Reference, None, Some(_)) if left.facts.is_not_null => return Some(Outcomes::GREATER),
            (Kind::Reference, ..) if [left, right].into_iter().any(|cell| self.state.is_unique(cell)) => {
                left.unmade.cmp(&right.unmade)
            }
            (Kind::Reference, ..) => left.facts.object?.0.cmp(&right.facts.object?.0),
            _ => return None,
        };
        Some(outcome(order))
    }

    fn branch(
        &mut self,
        paths: &mut Paths<'_>,
        site: Site<'_>,
        (kind, outcomes, left, right): (Kind, Outcomes, Register, Operand),
        targets: [BlockId; 2],
    ) {
        let (left, right) = (self.cell(site, left), self.operand(site, kind, right));
        if let Some(outcome) = self.known_outcome(kind, left, right) {
            return self.follow(paths, targets[usize::from(outcomes.0 & outcome == 0)]);
        }
        let (a, b) = (self.value_of(left), self.value_of(right));
        let condition = if let Kind::Float | Kind::Double = kind {
            // The backend has single instructions for the ordered tests.
            let is_negated = outcomes.0 & Outcomes::UNORDERED != 0;
            let test = match if is_negated { outcomes.negated().0 } else { outcomes.0 } {
                1 => FloatCC::LessThan,
                2 => FloatCC::Equal,
                3 => FloatCC::LessThanOrEqual,
                4 => FloatCC::GreaterThan,
                _ => FloatCC::GreaterThanOrEqual,
            };
            (self.ins().fcmp(test, a, b), is_negated)
        } else {
            let test = match outcomes.0 & !Outcomes::UNORDERED {
                1 => IntCC::SignedLessThan,
                2 => IntCC::Equal,
                3 => IntCC::SignedLessThanOrEqual,
                4 => IntCC::SignedGreaterThan,
                6 => IntCC::SignedGreaterThanOrEqual,
                _ => IntCC::NotEqual,
            };
            (self.ins().icmp(test, a, b), false)
        };
        let blocks = [self.new_block(), self.new_block()];
        let (condition, is_negated) = condition;
        self.ins().brif(condition, blocks[usize::from(is_negated)], &[], blocks[usize::from(!is_negated)], &[]);
        let state = std::mem::take(&mut self.state);
        for (index, (block, target)) in blocks.into_iter().zip(targets).enumerate() {
            self.resume(Edge { block, state: state.clone() });
            let are_equal = (outcomes.0 & Outcomes::EQUAL != 0) == (index == 0);
            if kind == Kind::Reference && right.constant.is_some() && !are_equal {
                self.learn(a, |facts| facts.is_not_null = true);
            }
            self.follow(paths, target);
        }
    }

    fn switch(
        &mut self,
        paths: &mut Paths<'_>,
        site: Site<'_>,
        key: Register,
        cases: &[(i32, BlockId)],
        default: BlockId,
    ) {
        let key = self.cell(site, key);
        if let Some(key) = key.constant {
            return self.follow(paths, cases.iter().find(|case| case.0 == key.get()).map_or(default, |case| case.1));
        }
        let mut blocks = std::collections::BTreeMap::new();
        let mut block_of = |target: BlockId| *blocks.entry(target.0).or_insert_with(|| self.new_block());
        let (cases, default): (Vec<_>, _) =
            (cases.iter().map(|&(key, target)| (key, block_of(target))).collect(), block_of(default));
        let key = self.value_of(key);
        self.search(key, &cases, default);
        let state = std::mem::take(&mut self.state);
        for (target, block) in blocks {
            self.resume(Edge { block, state: state.clone() });
            self.follow(paths, BlockId(target));
        }
    }

    fn search(&mut self, key: Value, cases: &[(i32, Block)], default: Block) {
        let (low, high) = (cases.first().map_or(0, |case| case.0), cases.last().map_or(0, |case| case.0));
        if cases.len() < MIN_TABLE_CASES {
            for &(case, block) in cases {
                let differs = self.ins().icmp_imm_s(IntCC::NotEqual, key, i64::from(case));
                self.continue_if(differs, block);
            }
            self.ins().jump(default, &[]);
        } else if high.abs_diff(low) as usize <= 4 * cases.len() {
            let block = |key| cases.binary_search_by_key(&key, |case| case.0).map_or(default, |found| cases[found].1);
            let calls: Vec<_> = [default]
                .into_iter()
                .chain((low..=high).map(block))
                .map(|it| self.function.dfg.block_call(it, &[]))
                .collect();
            let (table, low) =
                (self.function.create_jump_table(JumpTableData::new(calls[0], &calls[1..])), self.int(low));
            let index = self.ins().isub(key, low);
            self.ins().br_table(index, table);
        } else {
            let ((lower, upper), other) = (cases.split_at(cases.len() / 2), self.new_block());
            let is_lower = self.ins().icmp_imm_s(IntCC::SignedLessThan, key, i64::from(upper[0].0));
            self.continue_if(is_lower, other);
            self.search(key, lower, default);
            self.block = other;
            self.search(key, upper, default);
        }
    }

    fn return_from(&mut self, paths: &mut Paths<'_>, site: Site<'_>, result: BasicType, value: Operand) {
        let cell = self.operand(site, result.kind().unwrap_or(Kind::Int), value);
        // JVMS §6.5 ireturn.
        let cell = self.narrowed(result, cell);
        match paths.frame.caller {
            Some(caller) => {
                self.leave_inlined(caller, cell);
                paths.returns.push(self.suspend());
            }
            None => {
                let value = self.value_of(cell);
                let outcome = [self.encode(value), self.long(0)];
                self.ins().return_(&outcome);
            }
        }
    }
}
