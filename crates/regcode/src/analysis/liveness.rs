//! The registers that are live at each step, for the step itself, what follows it, or its exception handlers.

use fixedbitset::FixedBitSet;

use super::{Analysis, Budget, TooLarge};
use crate::{Op, Register};

/// The live registers of a method.
#[derive(Default)]
pub struct Liveness {
    registers: usize,
    /// For each step a row for before it, and one for while it runs.
    rows: FixedBitSet,
}

impl Liveness {
    pub(super) fn new(analysis: &Analysis, budget: &mut Budget) -> Result<Self, TooLarge> {
        let form = &analysis.form;
        let registers = usize::from(form.registers);
        budget.spend(form.steps.len() * registers / 4)?;
        let mut liveness = Self { registers, rows: FixedBitSet::with_capacity(2 * form.steps.len() * registers) };
        let mut at_block = vec![FixedBitSet::with_capacity(registers); form.blocks.len()];
        let mut live = FixedBitSet::with_capacity(registers);
        let layout = form.layout();
        let readable = super::variables::readable_variables(analysis, budget)?;
        // The rows are filled in one more pass, once nothing changes.
        let mut is_stable = false;
        loop {
            let mut has_changed = false;
            for &block in layout.iter().rev() {
                live.clear();
                for next in analysis.targets(block) {
                    live.union_with(&at_block[next.index()]);
                }
                for index in form.block(block).steps.clone().rev() {
                    let step = &form.steps[index];
                    budget.spend((1 + analysis.handlers(index).len()) * (1 + registers / 256))?;
                    if let Some((result, _)) = step.result {
                        live.remove(result.index());
                    }
                    let exception = form.first_temporary.index();
                    for handler in analysis.handlers(index) {
                        let was_live = live.contains(exception);
                        live.union_with(&at_block[handler.block.index()]);
                        live.set(exception, was_live);
                    }
                    if is_stable {
                        liveness.rows.extend(live.ones().map(|register| (2 * index + 1) * registers + register));
                    }
                    step.op.for_each_input(|input| live.insert(input.index()));
                    // These read the arguments without naming them.
                    match step.op {
                        Op::Native => live.insert_range(..exception),
                        Op::Probe(_) => live.extend(readable[index].ones()),
                        Op::EnterMethodMonitor if !analysis.method.is_static() => live.insert(0),
                        _ => {}
                    }
                    if is_stable {
                        liveness.rows.extend(live.ones().map(|register| 2 * index * registers + register));
                    }
                }
                has_changed |= live != at_block[block.index()];
                at_block[block.index()].clone_from(&live);
            }
            if is_stable {
                return Ok(liveness);
            }
            is_stable = !has_changed;
        }
    }

    /// Whether a step, or what follows it, needs a register.
    pub fn is_live_before(&self, step: usize, register: Register) -> bool {
        self.rows.contains(2 * step * self.registers + register.index())
    }

    /// Whether a register is still needed once the step has read its operands.
    pub fn is_live_during(&self, step: usize, register: Register) -> bool {
        self.rows.contains((2 * step + 1) * self.registers + register.index())
    }
}
