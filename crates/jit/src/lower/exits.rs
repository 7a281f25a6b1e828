//! Giving up: writing out the frames, and leaving the rest to the interpreter.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, Value};
use ijen_regcode::frame::Outcome;
use ijen_runtime::Context;

use super::emit::Region;
use super::state::State;
use super::{Lowered, Lowering, Site};
use crate::support;

/// Why code gives up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reason {
    /// An exception, a safepoint, a full allocation buffer: new code would do no better.
    Event,
    /// A guess was wrong. The interpreter learns the truth, and after enough of these the method is compiled again.
    Guess,
}

/// A state from which the interpreter can go on. All checks up to the next side effect share one, as it merely repeats
/// their work and meets the same condition.
pub(super) struct Checkpoint {
    /// Its room is what its unmade objects need.
    state: State,
    instruction: u64,
    frame: usize,
    /// By reason.
    blocks: [Option<Block>; 2],
}

impl Lowering<'_> {
    /// Makes sure that there is a checkpoint, at the latest before this step.
    pub(super) fn checkpoint(&mut self, site: Site<'_>) -> usize {
        if let Some(existing) = self.state.checkpoint {
            return existing;
        }
        let mut state = self.state.clone();
        state.keep_needed(site.frame, site.step, true);
        state.room = state.unmade_units();
        let checkpoint = self.add_checkpoint(state, site.profile().address, site.frame.base);
        *self.state.checkpoint.insert(checkpoint)
    }

    pub(super) fn add_checkpoint(&mut self, state: State, instruction: u64, frame: usize) -> usize {
        self.highest_frame = self.highest_frame.max((frame > 0).then_some(frame));
        self.copied_slots += state.cells.len();
        self.checkpoints.push(Checkpoint { state, instruction, frame, blocks: [None; 2] });
        self.checkpoints.len() - 1
    }

    pub(super) fn room_of_checkpoint(&self) -> u32 {
        self.state.checkpoint.map_or(0, |checkpoint| self.checkpoints[checkpoint].state.room)
    }

    pub(super) fn exit_block(&mut self, checkpoint: usize, reason: Reason) -> Block {
        let existing = self.checkpoints[checkpoint].blocks[reason as usize];
        let block = existing.unwrap_or_else(|| self.new_cold_block());
        *self.checkpoints[checkpoint].blocks[reason as usize].insert(block)
    }

    /// Gives up unless `condition` is other than zero.
    pub(super) fn guard(&mut self, site: Site<'_>, condition: Value, reason: Reason) {
        let checkpoint = self.checkpoint(site);
        let exit = self.exit_block(checkpoint, reason);
        self.continue_if(condition, exit);
        if let Some(period) = self.settings.stress {
            let period = self.int(period.get().cast_signed());
            let is_stress_due = self.call_support(support::is_stress_due as *const (), &[period]);
            let (is_lucky, exit) = (self.is_zero(is_stress_due), self.exit_block(checkpoint, Reason::Event));
            self.continue_if(is_lucky, exit);
        }
    }

    /// Ends the path by giving up.
    pub(super) fn give_up(&mut self, site: Site<'_>, reason: Reason) {
        let checkpoint = self.checkpoint(site);
        let exit = self.exit_block(checkpoint, reason);
        self.ins().jump(exit, &[]);
        self.mark_cold();
    }

    /// The backend moves only cold blocks out of the way.
    pub(super) fn mark_cold(&mut self) {
        if self.block != self.body {
            self.function.layout.set_cold(self.block);
        }
    }

    /// The block that returns a callee's outcome, which is not a result.
    pub(super) fn pass_on_block(&mut self) -> Block {
        if let Some(block) = self.pass_on {
            return block;
        }
        let (current, block) = (self.block, self.new_cold_block());
        let outcome = [I64; 2].map(|kind| self.function.dfg.append_block_param(block, kind));
        self.block = block;
        self.ins().return_(&outcome);
        self.block = current;
        *self.pass_on.insert(block)
    }

    pub(super) fn finish_exits(&mut self) -> Lowered<()> {
        let mut leave = [None; 2];
        for checkpoint in std::mem::take(&mut self.checkpoints) {
            for (reason, block) in checkpoint.blocks.into_iter().enumerate() {
                let Some(block) = block else { continue };
                let leave = *leave[reason].get_or_insert_with(|| self.leave_block(reason == Reason::Guess as usize));
                (self.block, self.state) = (block, checkpoint.state.clone());
                self.flush();
                let position =
                    [self.pointer(checkpoint.instruction), self.long(8 * checkpoint.frame as u64)].map(BlockArg::from);
                self.ins().jump(leave, &position);
                self.check_budget()?;
            }
        }
        Ok(())
    }

    fn leave_block(&mut self, is_failure: bool) -> Block {
        let block = self.new_cold_block();
        let [instruction, offset] = [I64; 2].map(|kind| self.function.dfg.append_block_param(block, kind));
        self.block = block;
        let (context, frame) = (self.context, self.frame_pointer);
        let frame = self.ins().iadd(frame, offset);
        self.store(Region::Thread, instruction, context, Context::ANCHOR_INSTRUCTION);
        self.store(Region::Thread, frame, context, Context::ANCHOR_FRAME);
        let Outcome { value, status } = if is_failure {
            Outcome::failed_speculation(self.request.method, self.request.entry_point)
        } else {
            Outcome::RESUME
        };
        let outcome = [self.pointer(value), self.long(status)];
        self.ins().return_(&outcome);
        block
    }
}
