//! Range check elimination by loop predication: a guard on a linear value holds in all iterations if it does in the first
//! and the last, and the value does not wrap between them. That is checked before the loop.
//!
//! The check fails needlessly if the loop would have left early. Its trap then has the loop compiled without predicates.

use smallvec::{SmallVec, smallvec};

use super::induction::{CountedExit, Induction, Linear, usual_iterations};
use crate::{Binary, BlockId, Cond, Graph, Kind, Op, Range, Schedule, Test, Unary, Value};

/// With fewer iterations than this, finding the last one costs more than the guards do.
const MIN_ITERATIONS: f32 = 10.0;
/// The same, if that takes a division.
const MIN_ITERATIONS_FOR_DIVISION: f32 = 32.0;
/// The most counted exits of one loop that are looked at.
const MAX_EXITS: usize = 3;

/// Returns whether it has removed any guard.
pub(super) fn predicate(graph: &mut Graph, schedule: &Schedule) -> bool {
    let mut has_changed = false;
    for found in &schedule.loops {
        if graph[graph.last(graph[found.header].predecessors[0])].state.is_some() {
            has_changed |= predicate_loop(&mut Induction::new(graph, schedule, found));
        }
    }
    has_changed
}

fn predicate_loop(induction: &mut Induction<'_>) -> bool {
    let (schedule, found) = (induction.schedule, induction.found);
    let is_own = |block: &BlockId| schedule.loops_around(*block).next() == schedule.loop_at(found.header);
    let blocks = Vec::from_iter(schedule.blocks_of(found).iter().copied().filter(is_own));
    let exits = Vec::from_iter(blocks.iter().filter_map(|&block| induction.exit_at(block)).take(MAX_EXITS));
    if exits.is_empty() {
        return false;
    }
    let graph = &*induction.graph;
    let divides = exits.iter().any(|exit| graph.number(exit.counter.step).is_none());
    let always_calls = |&block: &BlockId| {
        graph[block].nodes.iter().any(|&it| matches!(graph[it].op, Op::Call(_))) && induction.always_runs(block)
    };
    let pays = usual_iterations(graph, found) >= if divides { MIN_ITERATIONS_FOR_DIVISION } else { MIN_ITERATIONS }
        && !blocks.iter().any(always_calls);

    let mut has_changed = false;
    for block in blocks {
        // A branch may be what keeps an index in bounds, as in `if (i > 0) a[i - 1]`.
        let always_runs = induction.always_runs(block);
        let mut nodes = induction.graph[block].nodes.clone();
        nodes.retain(|&value| {
            let Op::Guard(cond, _) = induction.graph[value].op else { return true };
            let inputs = &induction.graph[value].inputs;
            let test = Test(cond, inputs[0], inputs[1]);
            let mut predicates = None;
            if induction.graph.kind(test.1) == Kind::Long {
                predicates = (always_runs && pays).then(|| for_offset(induction, &exits, block, test)).flatten();
            } else if let Some((test, linear)) = induction.counter_test(test) {
                if always_runs || induction.graph.range(linear.start).0 >= 0 {
                    predicates = if_kept_by_exit(induction, &exits, test, linear);
                }
                if predicates.is_none() && always_runs && pays {
                    predicates = at_both_ends(induction, &exits, block, test, linear);
                }
            }
            let is_removed = predicates.is_some_and(|predicates| induction.require(&predicates));
            has_changed |= is_removed;
            !is_removed
        });
        induction.graph[block].nodes = nodes;
    }
    has_changed
}

type Predicates = SmallVec<[Test; 8]>;

/// The test of the first iteration, for a bounds check that the loop's own test makes for all others.
fn if_kept_by_exit(
    induction: &mut Induction<'_>,
    exits: &[CountedExit],
    Test(cond, _, length): Test,
    index: Linear,
) -> Option<Predicates> {
    if cond != Cond::Below || induction.graph.number(index.step) != Some(1) || induction.graph.range(length).0 < 0 {
        return None;
    }
    let next = Linear { start: induction.with_constant(Binary::Add, index.start, 1), ..index };
    exits.iter().find(|exit| exit.test.0 == Cond::Lt && exit.test.2 == length && exit.counter == next)?;
    // The signed test is the one that the branch around the loop has mostly made.
    let cond = if induction.graph.range(index.start).0 >= 0 { Cond::Lt } else { Cond::Below };
    Some(smallvec![Test(cond, index.start, length)])
}

/// The number of the last iteration that may run a block; -1 if none does.
fn last_iteration(induction: &mut Induction<'_>, exits: &[CountedExit], block: BlockId) -> Option<Value> {
    let mut least = None;
    for exit in exits {
        let is_after = induction.graph.dominates(exit.stay, block);
        let last = induction.with_constant(Binary::Add, exit.passes, -i64::from(is_after));
        least = Some(least.map_or(last, |it| induction.pure(Op::Select(Cond::Lt), Kind::Long, &[it, last, it, last])));
    }
    least
}

/// Like [`at_both_ends`], for `long`s.
fn for_offset(induction: &mut Induction<'_>, exits: &[CountedExit], block: BlockId, test: Test) -> Option<Predicates> {
    let iteration = last_iteration(induction, exits, block)?;
    let tests = induction.offset_predicates(test, iteration)?;
    Some(exits.iter().flat_map(|exit| exit.conditions.iter().copied()).chain(tests).collect())
}

/// The tests which show that a guard holds in all iterations.
fn at_both_ends(
    induction: &mut Induction<'_>,
    exits: &[CountedExit],
    block: BlockId,
    Test(cond, _, bound): Test,
    linear: Linear,
) -> Option<Predicates> {
    let Range(least, greatest) = Range::of(Kind::Int);
    let extension = if matches!(cond, Cond::Below | Cond::BelowOrEqual) { Unary::ZeroExtend } else { Unary::Convert };
    let bound = induction.widen(extension, bound);
    let mut constant = |number| induction.graph.integer(Kind::Long, number);
    let [lower, upper] = match cond {
        Cond::Below => [(Cond::Ge, constant(0)), (Cond::Lt, bound)],
        Cond::BelowOrEqual => [(Cond::Ge, constant(0)), (Cond::Le, bound)],
        Cond::Lt | Cond::Le => [(Cond::Ge, constant(least)), (cond, bound)],
        Cond::Gt | Cond::Ge => [(cond, bound), (Cond::Le, constant(greatest))],
        _ => return None,
    };
    // None of this overflows: the step is within ±2^31, and the iteration and the start are less than 2^32.
    let first = induction.widen(extension, linear.start);
    let step = induction.widen(Unary::Convert, linear.step);
    let iteration = last_iteration(induction, exits, block)?;
    let change = induction.binary(Binary::Mul, iteration, step);
    let last = induction.binary(Binary::Add, change, first);

    let mut predicates = Predicates::from_iter(exits.iter().flat_map(|exit| exit.conditions.iter().copied()));
    let Range(least_step, greatest_step) = induction.graph.range(linear.step);
    for (low, high, is_possible) in [(first, last, greatest_step >= 0), (last, first, least_step < 0)] {
        if is_possible {
            predicates.extend([Test(lower.0, low, lower.1), Test(upper.0, high, upper.1)]);
        }
    }
    Some(predicates)
}
