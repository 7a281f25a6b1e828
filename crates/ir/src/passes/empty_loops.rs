//! Starting a loop that only counts at its last iteration.

use super::induction::{Induction, has_effect};
use crate::{Binary, Graph, Loop, Op, Schedule};

pub(super) fn skip(graph: &mut Graph, schedule: &Schedule) {
    for found in &schedule.loops {
        skip_to_end(graph, schedule, found);
    }
}

fn skip_to_end(graph: &mut Graph, schedule: &Schedule, found: &Loop) -> Option<()> {
    let blocks = schedule.blocks_of(found);
    let mut others = blocks.iter().flat_map(|&block| &graph[block].nodes).filter(|&&it| has_effect(graph[it].op));
    let (Some(&branch), None) = (others.next(), others.next()) else { return None };
    let (block, phis) = (graph[branch].block, graph[found.header].phis.clone());
    let mut induction = Induction::new(graph, schedule, found);
    let exit = matches!(induction.graph[branch].op, Op::Branch(_)).then(|| induction.exit_at(block))??;
    let counters = phis.iter().map(|&phi| induction.linear(phi)).collect::<Option<Vec<_>>>()?;
    if !induction.require(&exit.conditions) {
        return None;
    }
    for (phi, counter) in phis.into_iter().zip(counters) {
        let change = induction.change(counter, exit.passes);
        induction.graph[phi].inputs[0] = induction.binary(Binary::Add, counter.start, change);
    }
    graph[found.header].frequency = graph[graph[found.header].predecessors[0]].frequency;
    Some(())
}
