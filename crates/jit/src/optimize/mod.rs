//! What Cranelift leaves undone in its own IR: unused loads go, small branches become selections, and counted loops get
//! a fast copy.

mod body;
mod copy;
mod fast_loop;
mod preheader;
mod selections;
mod survey;
mod unused;
mod vector;

use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{AliasRegion, Block, DataFlowGraph, Function, Inst, InstructionData, Opcode, Value};
use smallvec::SmallVec;

pub(crate) use vector::kernel_of;

/// What the front end knows of its function.
pub(crate) struct Hints {
    /// The first blocks of the loops that are worth a second copy.
    pub hot_loops: Vec<Block>,
    /// An atomic load from here is a poll.
    pub thread: Option<AliasRegion>,
    /// This includes memory outside the heap, which no load may touch ahead of its turn.
    pub bytes: Option<AliasRegion>,
    pub has_vectors: bool,
}

pub(crate) fn optimize(function: &mut Function, hints: &Hints) {
    let mut graph = ControlFlowGraph::with_function(function);
    function.dfg.resolve_all_aliases();
    unused::remove(function, &graph);
    selections::convert(function, &graph);
    if hints.hot_loops.is_empty() {
        return;
    }
    function.dfg.resolve_all_aliases();
    graph.compute(function);
    let tree = DominatorTree::with_function(function, &graph);
    for &header in tree.cfg_rpo().filter(|block| hints.hot_loops.contains(block)) {
        if let Some(body) = body::Body::of(function, &graph, &tree, header) {
            fast_loop::add(function, &tree, hints, &body);
        }
    }
}

/// Whether an instruction only computes its one result, wherever its operands are at hand.
fn is_pure(dfg: &DataFlowGraph, inst: Inst) -> bool {
    let (data, opcode) = (&dfg.insts[inst], dfg.insts[inst].opcode());
    let is_fixed = || data.memflags_data(dfg).is_some_and(|flags| flags.readonly() && flags.can_move());
    dfg.inst_results(inst).len() == 1
        && !(opcode.is_call() || opcode.can_store() || opcode.can_trap() || opcode.other_side_effects())
        && (!opcode.can_load() || is_fixed())
}

fn definition(dfg: &DataFlowGraph, value: Value) -> Option<&InstructionData> {
    dfg.value_def(value).inst().map(|inst| &dfg.insts[inst])
}

/// The value of an integer constant, with its sign.
fn constant(dfg: &DataFlowGraph, value: Value) -> Option<i64> {
    let &InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } = definition(dfg, value)? else { return None };
    let unused = 64 - dfg.value_type(value).bits();
    Some(imm.bits() << unused >> unused)
}

/// Where a jump may lead, with the arguments for that block.
type Target = (Block, SmallVec<[Value; 4]>);

fn targets(dfg: &DataFlowGraph, jump: Inst) -> SmallVec<[Target; 2]> {
    let (calls, pool) = (dfg.insts[jump].branch_destination(&dfg.jump_tables, &dfg.exception_tables), &dfg.value_lists);
    calls.iter().map(|call| (call.block(pool), call.args(pool).filter_map(|it| it.as_value()).collect())).collect()
}

fn last(function: &Function, block: Block) -> Inst {
    function.layout.last_inst(block).expect("every block ends in a jump or a return")
}
