//! The checker, which tells whether a graph keeps the rules that passes and the back end rely on.

use ijen_classfile::Kind;

use crate::{Binary, BlockId, Graph, Op, Schedule, Value};

macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}

/// Describes the first broken rule, if there is one.
pub fn check(graph: &Graph, schedule: &Schedule) -> Result<(), String> {
    let mut places = vec![None; graph.nodes.len()];
    for &block in &schedule.order {
        check_edges(graph, schedule, block).map_err(|problem| format!("b{}: {problem}", schedule.position(block)))?;
        for (place, &value) in graph[block].phis.iter().chain(&graph[block].nodes).enumerate() {
            require!(graph[value].block == block, "{:?} is listed by another block than its own", graph[value]);
            require!(places[value.index()].replace(place).is_none(), "{:?} is listed twice", graph[value]);
        }
    }
    let checker = Checker { graph, places };
    for &block in &schedule.order {
        for &value in graph[block].phis.iter().chain(&graph[block].nodes) {
            checker
                .node(value)
                .map_err(|problem| format!("b{}: {:?}: {problem}", schedule.position(block), graph[value]))?;
        }
    }
    Ok(())
}

fn check_edges(graph: &Graph, schedule: &Schedule, id: BlockId) -> Result<(), String> {
    let block = &graph[id];
    let Some((&last, others)) = block.nodes.split_last() else { return Err("it is empty".into()) };
    require!(graph[last].op.ends_block(), "it does not end");
    require!(others.iter().all(|&value| !graph[value].op.ends_block()), "it ends twice");
    let expected = match graph[last].op {
        Op::Goto | Op::EnterLoop(_) => 1,
        Op::Branch(_) | Op::MayThrow => 2,
        Op::Switch(table) => graph.tables[table as usize].iter().max().map_or(0, |&last| usize::from(last) + 1),
        _ => 0,
    };
    require!(block.successors.len() == expected, "it has {} successors", block.successors.len());
    if graph[last].op == Op::MayThrow {
        require!(others.last().is_some_and(|&call| matches!(graph[call].op, Op::Call(_))), "no call may throw");
    }
    for &next in &block.successors {
        require!(graph[next].predecessors.contains(&id), "a successor does not list it");
        require!(expected == 1 || graph[next].predecessors.len() == 1, "it has a critical edge");
        require!(!schedule.is_back_edge(id, next) || graph.dominates(next, id), "it closes an irreducible loop");
    }
    if schedule.loop_at(id).is_some() {
        require!(block.predecessors[1..].iter().all(|&it| schedule.is_back_edge(it, id)), "the loop has two entries");
    }
    Ok(())
}

struct Checker<'a> {
    graph: &'a Graph,
    /// The position of each live node in its block.
    places: Vec<Option<usize>>,
}

impl Checker<'_> {
    fn is_available(&self, value: Value, block: BlockId, place: usize) -> bool {
        let node = &self.graph[value];
        let precedes =
            |own: usize| if node.block == block { own < place } else { self.graph.dominates(node.block, block) };
        node.kind.is_some() && (node.op.floats() || self.places[value.index()].is_some_and(precedes))
    }

    fn node(&self, value: Value) -> Result<(), String> {
        let graph = self.graph;
        let node = &graph[value];
        let place = self.places[value.index()].unwrap_or(0);
        let predecessors = &graph[node.block].predecessors;
        require!(node.op != Op::Phi || node.inputs.len() == predecessors.len(), "it lacks inputs");
        for (index, &input) in node.inputs.iter().enumerate() {
            let (block, place) =
                if node.op == Op::Phi { (predecessors[index], usize::MAX) } else { (node.block, place) };
            require!(self.is_available(input, block, place), "input {:?} is not available", graph[input]);
            require!(!matches!(graph[input].op, Op::Virtual(_)), "it uses a virtual object");
        }
        let needs_state =
            node.op.is_safepoint() || matches!(node.op, Op::Guard(..) | Op::Throw { .. } | Op::Deoptimize(_));
        require!(node.state.is_some() || !needs_state, "it has no frame state");
        for &input in graph.frames(node.state).flat_map(|frame| &graph[frame].values) {
            require!(self.is_available(input, node.block, place), "{:?} of its state is not available", graph[input]);
            let is_described =
                node.state.is_some_and(|it| graph[it].objects.iter().any(|object| object.identity == input));
            require!(is_described || !matches!(graph[input].op, Op::Virtual(_)), "its state lacks a virtual object");
        }
        let kind_of = |index: usize| graph[node.inputs[index]].kind;
        let fits = match node.op {
            Op::Phi => {
                node.inputs.iter().all(|&it| graph[it].kind == node.kind && graph[it].is_vector == node.is_vector)
            }
            Op::StoreVector(..) => graph[node.inputs[0]].is_vector,
            Op::Binary(Binary::Shl | Binary::Shr | Binary::Ushr | Binary::RotateRight) => {
                kind_of(0) == node.kind && kind_of(1) == Some(Kind::Int)
            }
            Op::Binary(_) => kind_of(0) == node.kind && kind_of(1) == node.kind,
            Op::Guard(..) | Op::Branch(_) => kind_of(0) == kind_of(1),
            Op::Select(_) => kind_of(0) == kind_of(1) && kind_of(2) == node.kind && kind_of(3) == node.kind,
            Op::Load(access) => access.memory.kind() == node.kind,
            Op::Store(access) | Op::Barrier(access) => access.memory.kind() == kind_of(0),
            Op::Call(_) | Op::Return => node.inputs.iter().all(|&input| !graph.is_floating_point(input)),
            _ => true,
        };
        require!(fits, "the kinds of its inputs are wrong");
        Ok(())
    }
}
