//! Finds the loops of a few rounds, which are lowered round by round so that their counters fold.

use ijen_classfile::{BinaryOp, Kind};
use ijen_regcode::{Op, Operand, Outcomes, Register};

use super::arithmetic::integer;
use super::{Frame, Lowering};
use crate::analysis::Loop;

const MAX_ROUNDS: usize = 8;
/// The most steps in all rounds together, and the size of the function at which loops stay loops.
const MAX_STEPS: usize = 160;
const BUDGET: usize = 1_500;

impl Lowering<'_> {
    /// How many rounds a hot loop that starts now is likely to run, if they are few, and else 0.
    pub(super) fn few_rounds(&self, frame: &Frame<'_>, found: &Loop) -> usize {
        let is_wanted = self.is_hot_loop(found) && !found.has_side_entry && self.function.dfg.num_insts() < BUDGET;
        is_wanted.then(|| self.count_rounds(frame, found)).flatten().unwrap_or(0)
    }

    fn count_rounds(&self, frame: &Frame<'_>, found: &Loop) -> Option<usize> {
        let analysis = &frame.analysis;
        let steps = || found.blocks.iter().flat_map(|&block| analysis.steps(block));
        let cell = |register: Register| self.state.cells[frame.slot(register)];
        let test = analysis.steps(*found.blocks.last()?);
        let [earlier @ .., last] = test else { return None };
        let Op::Branch { kind: Kind::Int, outcomes, left: counter, right, taken, .. } = last.op else { return None };
        let bound = match (right, earlier.last().map(|step| &step.op)) {
            (Operand::Constant(bound), _) => bound.get::<i32>().into(),
            (Operand::Register(bound), _) if !found.assigned.contains(bound) => integer(Kind::Int, cell(bound))?,
            (_, Some(&Op::ArrayLength(array))) if !found.assigned.contains(array) => {
                self.known_length(cell(array))? as i64
            }
            _ => return None,
        };
        let mut changes = steps().filter(|step| step.result.is_some_and(|(register, _)| register == counter));
        let (Op::Binary(_, BinaryOp::Add, from, Operand::Constant(step)), None) = (&changes.next()?.op, changes.next())
        else {
            return None;
        };
        let start = integer(Kind::Int, cell(counter)).filter(|_| *from == counter)?;
        let goes_on = if taken == found.blocks[0] { outcomes } else { outcomes.negated() };
        let is_last = |&rounds: &usize| {
            goes_on.0 & outcome((start + rounds as i64 * i64::from(step.get::<i32>())).cmp(&bound)) == 0
        };
        (1..=MAX_ROUNDS).find(is_last).filter(|rounds| rounds * steps().count() <= MAX_STEPS)
    }
}

/// The bit of [`Outcomes`] for an order.
pub(super) fn outcome(order: std::cmp::Ordering) -> u8 {
    [Outcomes::LESS, Outcomes::EQUAL, Outcomes::GREATER][(order as i8 + 1) as usize]
}
