//! Changes of control flow for the passes that put a faster loop before another. The schedule must be made anew after them.

use hashbrown::HashMap;

use crate::{BlockId, FrameState, Graph, Op, StateId, Test, Value};

/// What the iterations count as that a faster loop leaves to the original.
const REMAINING_ITERATIONS: f32 = 3.5;

/// Ends a block with a branch to two new ones.
pub(super) fn branch(graph: &mut Graph, block: BlockId, Test(cond, x, y): Test, frequencies: [f32; 2]) -> [BlockId; 2] {
    graph.append(block, Op::Branch(cond), None, &[x, y]);
    frequencies.map(|frequency| graph.add_block(&[block], frequency))
}

/// Ends a block with a jump.
pub(super) fn link(graph: &mut Graph, from: BlockId, to: BlockId) {
    graph.append(from, Op::Goto, None, &[]);
    graph[from].successors.push(to);
    graph[to].predecessors.push(from);
}

/// A frame state with some values replaced. It shares the outer frames that have none of them.
pub(super) fn copy_state(graph: &mut Graph, state: StateId, replacements: &HashMap<Value, Value>) -> StateId {
    let caller = graph[state].caller.map(|caller| copy_state(graph, caller, replacements));
    if caller == graph[state].caller && !graph[state].values.iter().any(|value| replacements.contains_key(value)) {
        return state;
    }
    let mut copy = FrameState { caller, ..graph[state].clone() };
    for value in &mut copy.values {
        *value = replacements.get(value).copied().unwrap_or(*value);
    }
    graph.add_state(copy)
}

/// Ends a block with `entry`, and makes it the preheader of the loop with these blocks, whose phis start from `starts`.
pub(super) fn enter_from(graph: &mut Graph, preheader: BlockId, entry: Op, blocks: &[BlockId], starts: &[Value]) {
    let header = blocks[0];
    graph.append(preheader, entry, None, &[]);
    graph[preheader].successors.push(header);
    graph[header].predecessors[0] = preheader;
    for (phi, &start) in graph[header].phis.clone().into_iter().zip(starts) {
        graph[phi].inputs[0] = start;
    }
    let scale = REMAINING_ITERATIONS * graph[preheader].frequency / graph[header].frequency;
    for &block in blocks {
        graph[block].frequency *= scale;
    }
}
