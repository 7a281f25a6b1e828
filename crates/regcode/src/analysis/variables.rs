//! The variables that a debugger can read at each probe, which compiled code therefore keeps.

use fixedbitset::FixedBitSet;
use ijen_classfile::Kind;

use super::{Analysis, Budget, TooLarge};
use crate::{BlockId, Op, Style};

/// By register, the kind of a variable's value, if every path has given it the same one.
type Kinds = Vec<Option<Kind>>;

/// For each step a row of the variables that have a value. Only the rows of probes are filled.
pub(super) fn readable_variables(analysis: &Analysis, budget: &mut Budget) -> Result<Vec<FixedBitSet>, TooLarge> {
    let form = &analysis.form;
    if form.style != Style::Probed {
        return Ok(Vec::new());
    }
    let count = form.first_temporary.index();
    let mut arguments = Kinds::from_iter(analysis.method.argument_types().map(|it| it.kind()));
    arguments.resize(count, None);
    let mut entries: Vec<Option<Kinds>> = vec![None; form.blocks.len()];
    entries[0] = Some(arguments);
    let mut pending = vec![BlockId(0)];
    let mut rows = vec![FixedBitSet::new(); form.steps.len()];
    while let Some(block) = pending.pop() {
        let mut kinds = entries[block.index()].clone().expect("a path has reached it");
        let mut reach = |target: BlockId, kinds: &Kinds| {
            if merge(&mut entries[target.index()], kinds) && !pending.contains(&target) {
                pending.push(target);
            }
        };
        for index in form.block(block).steps.clone() {
            let step = &form.steps[index];
            budget.spend((1 + analysis.handlers(index).len()) * (1 + count / 8))?;
            if let Op::Probe(_) = step.op {
                // A reference that the collector has stopped following is stale.
                let followed = &form.references[step.live.start as usize..][..step.live.total.into()];
                for (register, kind) in kinds.iter_mut().enumerate() {
                    kind.take_if(|kind| *kind == Kind::Reference && followed.iter().all(|it| it.index() != register));
                }
                rows[index] = (0..count).filter(|&register| kinds[register].is_some()).collect();
            }
            for handler in analysis.handlers(index) {
                reach(handler.block, &kinds);
            }
            if let Some((register, kind)) = step.result.filter(|(register, _)| register.index() < count) {
                kinds[register.index()] = Some(kind);
            }
        }
        for target in analysis.targets(block) {
            reach(target, &kinds);
        }
    }
    Ok(rows)
}

/// Adds a path to the state at the start of a block, and returns whether that has changed.
fn merge(entry: &mut Option<Kinds>, arriving: &Kinds) -> bool {
    let Some(known) = entry else {
        *entry = Some(arriving.clone());
        return true;
    };
    let conflicts = known.iter_mut().zip(arriving).filter_map(|(own, other)| own.take_if(|it| Some(*it) != *other));
    conflicts.count() > 0
}
