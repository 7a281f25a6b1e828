//! The order of blocks in the code: the most frequent edges fall through (Pettis and Hansen, 1990), and rare blocks come last.

use ijen_ir::{BlockId, Graph, Schedule};

/// A block that runs less often than this, for each run of the entry, is rare.
const RARE: f32 = 0.01;

/// Orders the blocks that have code. `targets` has, for each block, the one with code that it leads straight to.
pub(crate) fn order(graph: &Graph, schedule: &Schedule, targets: &[BlockId]) -> Vec<BlockId> {
    let blocks = || schedule.order.iter().copied().filter(|&block| targets[block.index()] == block);
    let is_rare = |block: BlockId| graph[block].frequency < RARE;
    let mut edges = Vec::new();
    for from in blocks() {
        for &to in &graph[from].successors {
            edges.push((graph[from].frequency.min(graph[to].frequency), from, targets[to.index()]));
        }
    }
    edges.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut next = vec![None; graph.blocks.len()];
    let mut is_head = vec![true; graph.blocks.len()];
    // For the first and the last block of each chain, the other end.
    let mut other_end = Vec::from_iter((0..graph.blocks.len() as u32).map(BlockId));
    for (_, from, to) in edges {
        let can_join = next[from.index()].is_none() && is_head[to.index()] && other_end[from.index()] != to;
        if can_join && to != BlockId::ENTRY && is_rare(from) == is_rare(to) {
            next[from.index()] = Some(to);
            is_head[to.index()] = false;
            let (first, last) = (other_end[from.index()], other_end[to.index()]);
            other_end[first.index()] = last;
            other_end[last.index()] = first;
        }
    }
    let mut heads = Vec::from_iter(blocks().filter(|block| is_head[block.index()]));
    heads[1..].sort_by_key(|&head| is_rare(head));
    heads.into_iter().flat_map(|head| std::iter::successors(Some(head), |block| next[block.index()])).collect()
}
