//! The order of the live blocks, their dominators, and their loops.

use std::ops::Range;

use crate::{BlockId, Graph};

/// An index into [`Schedule::loops`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoopId(pub u32);

/// A natural loop.
#[derive(Clone, Debug)]
pub struct Loop {
    /// The block that every path into it leads through.
    pub header: BlockId,
    /// The positions of its blocks in [`Schedule::order`], those of inner loops included.
    pub blocks: Range<usize>,
    /// The loop around it.
    pub parent: Option<LoopId>,
}

/// The shape of a graph's control flow, until that changes.
pub struct Schedule {
    /// The live blocks. Each comes after its predecessors, but for back edges, and a loop's blocks lie together.
    pub order: Vec<BlockId>,
    /// An inner loop comes before those around it.
    pub loops: Vec<Loop>,
    positions: Vec<u32>,
    innermost: Vec<Option<LoopId>>,
}

const DEAD: u32 = u32::MAX;

fn reverse_postorder(graph: &Graph) -> Vec<BlockId> {
    let mut is_seen = vec![false; graph.blocks.len()];
    let mut order = Vec::with_capacity(graph.blocks.len());
    let mut path = vec![(BlockId::ENTRY, graph[BlockId::ENTRY].successors.len())];
    while let Some((block, left)) = path.last_mut() {
        if *left == 0 {
            order.push(*block);
            path.pop();
            continue;
        }
        *left -= 1;
        let next = graph[*block].successors[*left];
        if !std::mem::replace(&mut is_seen[next.index()], true) {
            path.push((next, graph[next].successors.len()));
        }
    }
    order.reverse();
    order
}

impl Schedule {
    /// Orders the blocks. It also drops the edges and phi inputs that come from dead blocks, and updates the dominators.
    pub fn new(graph: &mut Graph) -> Self {
        let count = graph.blocks.len();
        let order = reverse_postorder(graph);
        let mut schedule =
            Self { order, loops: Vec::new(), positions: vec![DEAD; count], innermost: vec![None; count] };
        schedule.number_blocks();
        for &block in &schedule.order[1..] {
            schedule.drop_dead_edges(graph, block);
            let forward = graph[block].predecessors.iter().copied().filter(|&it| !schedule.is_back_edge(it, block));
            let dominator = forward.reduce(|a, b| graph.common_dominator(a, b)).expect("the block is live");
            graph.set_dominator(block, dominator);
        }
        schedule.find_loops(graph);
        if !schedule.loops.is_empty() {
            schedule.group_loops();
        }
        schedule
    }

    fn number_blocks(&mut self) {
        for (position, block) in (0..).zip(&self.order) {
            self.positions[block.index()] = position;
        }
    }

    fn drop_dead_edges(&self, graph: &mut Graph, block: BlockId) {
        for index in (0..graph[block].predecessors.len()).rev() {
            let from = graph[block].predecessors[index];
            if self.positions[from.index()] == DEAD || !graph[from].successors.contains(&block) {
                graph[block].predecessors.remove(index);
                for position in 0..graph[block].phis.len() {
                    let phi = graph[block].phis[position];
                    graph[phi].inputs.remove(index);
                }
            }
        }
    }

    fn find_loops(&mut self, graph: &Graph) {
        for &header in self.order.iter().rev() {
            let predecessors = graph[header].predecessors.iter().copied();
            let mut pending: Vec<_> = predecessors.filter(|&it| self.is_back_edge(it, header)).collect();
            if pending.is_empty() {
                continue;
            }
            let id = LoopId(self.loops.len() as u32);
            self.loops.push(Loop { header, blocks: 0..0, parent: None });
            self.innermost[header.index()] = Some(id);
            while let Some(block) = pending.pop() {
                match self.loops_around(block).last() {
                    Some(outermost) if outermost == id => {}
                    Some(inner) => {
                        let inner = &mut self.loops[inner.0 as usize];
                        inner.parent = Some(id);
                        pending.push(graph[inner.header].predecessors[0]);
                    }
                    None => {
                        self.innermost[block.index()] = Some(id);
                        pending.extend(&graph[block].predecessors);
                    }
                }
            }
        }
    }

    /// Moves the blocks of each loop together.
    fn group_loops(&mut self) {
        let mut members = vec![Vec::new(); self.loops.len() + 1];
        let list_of = |id: Option<LoopId>| id.map_or(0, |id| id.0 as usize + 1);
        for &block in &self.order {
            let outside = self.loop_at(block).map_or(self.innermost[block.index()], |id| self[id].parent);
            members[list_of(outside)].push(block);
        }
        self.order.clear();
        let mut open = vec![(None, members[0].iter())];
        while let Some((id, rest)) = open.last_mut() {
            let Some(&block) = rest.next() else {
                if let Some(LoopId(id)) = *id {
                    self.loops[id as usize].blocks.end = self.order.len();
                }
                open.pop();
                continue;
            };
            if let Some(id) = self.loop_at(block) {
                self.loops[id.0 as usize].blocks.start = self.order.len();
                open.push((Some(id), members[list_of(Some(id))].iter()));
            }
            self.order.push(block);
        }
        self.number_blocks();
    }

    /// The position of a live block in [`Schedule::order`].
    #[inline]
    pub fn position(&self, block: BlockId) -> usize {
        self.positions[block.index()] as usize
    }

    /// Whether an edge closes a loop.
    #[inline]
    pub fn is_back_edge(&self, from: BlockId, to: BlockId) -> bool {
        self.position(to) <= self.position(from)
    }

    /// The loop whose header a block is.
    pub fn loop_at(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block.index()].filter(|&id| self[id].header == block)
    }

    /// The loops that a block is in, innermost first.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = LoopId> + use<'_> {
        std::iter::successors(self.innermost[block.index()], |&id| self[id].parent)
    }

    /// Whether a block is in a loop, or in one inside it.
    pub fn contains(&self, found: &Loop, block: BlockId) -> bool {
        found.blocks.contains(&self.position(block))
    }

    /// The blocks of a loop, its header first.
    pub fn blocks_of(&self, found: &Loop) -> &[BlockId] {
        &self.order[found.blocks.clone()]
    }
}

impl std::ops::Index<LoopId> for Schedule {
    type Output = Loop;

    fn index(&self, id: LoopId) -> &Loop {
        &self.loops[id.0 as usize]
    }
}
