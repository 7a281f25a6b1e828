//! Removing the nodes that have no effect and whose results nothing uses.

use crate::{Graph, Schedule};

pub(super) fn remove(graph: &mut Graph, schedule: &Schedule) {
    let mut is_live = vec![false; graph.nodes.len()];
    let mut is_state_seen = vec![false; graph.states.len()];
    let nodes = schedule.order.iter().flat_map(|&block| &graph[block].nodes).copied();
    let mut pending: Vec<_> = nodes.filter(|&value| !graph[value].op.is_removable()).collect();
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut is_live[value.index()], true) {
            continue;
        }
        pending.extend(graph[value].inputs.iter().filter(|input| !is_live[input.index()]));
        for state in graph.frames(graph[value].state) {
            if std::mem::replace(&mut is_state_seen[state.0 as usize], true) {
                break;
            }
            pending.extend(graph[state].values.iter().filter(|input| !is_live[input.index()]));
        }
    }
    for &block in &schedule.order {
        graph[block].phis.retain(|value| is_live[value.index()]);
        graph[block].nodes.retain(|value| is_live[value.index()]);
    }
}
