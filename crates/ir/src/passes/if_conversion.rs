//! Replacing a branch that only chooses between cheap values with selections, which cannot be mispredicted.

use super::Replacements;
use crate::{BlockId, Cond, Graph, Op, Schedule, ValueTable};

/// A branch with a side that is taken less often than this is predicted well.
const MIN_PROBABILITY: f32 = 0.12;
/// The most nodes and selections that take the place of one branch.
const MAX_COST: usize = 4;
/// Both limits for a branch that is about as often taken as not.
const EVEN_PROBABILITY: f32 = 0.35;
const MAX_EVEN_COST: usize = 9;
/// The least probability for a branch that only chooses between two constants.
const MIN_CONSTANT_PROBABILITY: f32 = 0.03;

/// Returns whether it has changed anything.
pub(super) fn convert(graph: &mut Graph, schedule: &Schedule) -> bool {
    let mut replacements = Replacements::default();
    for &merge in &schedule.order {
        if let Some(fork) = fork_of(graph, schedule, merge) {
            flatten(graph, fork, merge, &mut replacements);
        }
    }
    replacements.apply(graph)
}

/// The block whose branch leads to `merge` on both sides, if that is worth converting.
fn fork_of(graph: &Graph, schedule: &Schedule, merge: BlockId) -> Option<BlockId> {
    let [left, right] = graph[merge].predecessors[..] else { return None };
    let [fork] = graph[left].predecessors[..] else { return None };
    let Op::Branch(cond) = graph[graph.last(fork)].op else { return None };
    let phis = &graph[merge].phis;
    let is_cheap = |op| match op {
        Op::Binary(op) => !op.divides(),
        op => matches!(op, Op::Unary(_) | Op::Select(_) | Op::Goto),
    };
    let nodes = || graph[left].nodes.iter().chain(&graph[right].nodes);
    let rarer = graph[left].frequency.min(graph[right].frequency);
    let cost = nodes().count() - 2 + phis.len();
    let chooses_constant =
        cost == 1 && phis.iter().flat_map(|&phi| &graph[phi].inputs).all(|&it| graph[it].op.floats());
    // A running minimum or maximum may be vectorized.
    let tested = &graph[graph.last(fork)].inputs;
    let is_extreme = cost == 1
        && schedule.loops_around(merge).next().is_some()
        && phis.iter().flat_map(|&phi| &graph[phi].inputs).all(|input| tested.contains(input));
    let least_probability = match cost {
        _ if is_extreme => 0.0,
        _ if chooses_constant => MIN_CONSTANT_PROBABILITY,
        ..=MAX_COST => MIN_PROBABILITY,
        _ => EVEN_PROBABILITY,
    };
    let fits = graph[right].predecessors[..] == [fork]
        && !matches!(cond, Cond::Answered | Cond::Declined)
        && !phis.is_empty()
        && rarer >= least_probability * graph[fork].frequency
        && cost <= MAX_EVEN_COST
        && nodes().all(|&value| is_cheap(graph[value].op))
        && nodes().chain(phis).all(|&value| !graph.is_floating_point(value));
    fits.then_some(fork)
}

fn flatten(graph: &mut Graph, fork: BlockId, merge: BlockId, replacements: &mut Replacements) {
    let branch = graph.last(fork);
    let test = graph.test_of(branch).expect("it is a branch");
    let sides = graph[fork].successors.clone();
    for &side in &sides {
        let mut nodes = std::mem::take(&mut graph[side].nodes);
        nodes.pop();
        for value in nodes {
            graph.place(fork, value);
        }
    }
    let taken = usize::from(graph[merge].predecessors[0] != sides[0]);
    for phi in std::mem::take(&mut graph[merge].phis) {
        let inputs = [test.1, test.2, graph[phi].inputs[taken], graph[phi].inputs[1 - taken]];
        replacements.insert(phi, ValueTable::default().pure(graph, fork, Op::Select(test.0), graph.kind(phi), &inputs));
    }
    // The merge joins the fork, which may then be a side of another branch.
    graph[fork].nodes.pop();
    for value in std::mem::take(&mut graph[merge].nodes) {
        graph.place(fork, value);
    }
    graph[merge].predecessors.clear();
    graph[fork].successors = std::mem::take(&mut graph[merge].successors);
    for next in graph[fork].successors.clone() {
        for from in graph[next].predecessors.iter_mut().filter(|from| **from == merge) {
            *from = fork;
        }
    }
}
