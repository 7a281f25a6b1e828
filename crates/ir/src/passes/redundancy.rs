//! Value numbering over a whole graph, for what only shows once its loops are complete.

use super::Replacements;
use crate::{Graph, Op, Schedule, ValueTable};

/// Drops the pure nodes, guards and branches that are known. Returns whether control flow has changed.
pub(super) fn eliminate(graph: &mut Graph, schedule: &Schedule) -> bool {
    let mut table = ValueTable::default();
    let mut replacements = Replacements::default();
    let mut has_cut_edges = false;
    for &block in &schedule.order {
        if let [from] = graph[block].predecessors[..]
            && let Some(test) = graph.test_of(graph.last(from))
        {
            let test = if graph[from].successors[0] == block { test } else { graph.negated(test) };
            table.assume(graph, block, test);
        }
        for value in std::mem::take(&mut graph[block].nodes) {
            for input in &mut graph[value].inputs {
                *input = replacements.resolve(*input);
            }
            let op = graph[value].op;
            if op.is_pure() {
                let inputs = graph[value].inputs.clone();
                if let Some(known) = table.find(graph, block, op, graph.kind(value), &inputs) {
                    replacements.insert(value, known);
                    continue;
                }
                table.insert(graph, value);
            } else if let Some(test) = graph.test_of(value) {
                match (op, table.decide(graph, block, test)) {
                    (Op::Guard(..), Some(true)) => continue,
                    (Op::Guard(..), _) => table.assume(graph, block, test),
                    (_, Some(holds)) => {
                        graph[value].op = Op::Goto;
                        graph[value].inputs.clear();
                        graph[block].successors.remove(usize::from(holds));
                        has_cut_edges = true;
                    }
                    (_, None) => {}
                }
            }
            graph[block].nodes.push(value);
        }
    }
    replacements.apply(graph);
    has_cut_edges
}
