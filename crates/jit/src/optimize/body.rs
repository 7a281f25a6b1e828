//! The blocks of an innermost loop whose usual paths make no call.

use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{AliasRegion, Block, Function, Inst, Opcode, Value};
use cranelift_codegen::isa::CallConv;
use hashbrown::{HashMap, HashSet};

use super::{last, targets};

/// A longer loop gains too little from a second copy to pay for compiling it.
const MAX_INSTRUCTIONS: usize = 700;

pub(super) struct Body {
    /// From the header to the one that jumps back, each after its predecessors. Cold blocks with calls are left out.
    pub blocks: Vec<Block>,
    /// Those, and all others from which the loop goes on.
    pub whole: HashSet<Block>,
    /// The jump into the loop.
    pub entry: Inst,
    pub written: HashSet<AliasRegion>,
    /// The arguments for the parameters of blocks that only one jump within `blocks` leads to.
    passed: HashMap<Value, Value>,
}

/// Whether the instruction may change or order any memory. A poll does not count, nor does a call for the collector.
fn is_barrier(function: &Function, inst: Inst) -> bool {
    let dfg = &function.dfg;
    match dfg.insts[inst].opcode() {
        Opcode::AtomicCas | Opcode::AtomicRmw | Opcode::SequencePoint | Opcode::BrTable => true,
        _ => dfg.call_signature(inst).is_some_and(|it| dfg.signatures[it].call_conv != CallConv::PreserveAll),
    }
}

impl Body {
    pub fn of(function: &Function, graph: &ControlFlowGraph, tree: &DominatorTree, header: Block) -> Option<Self> {
        let jumps = graph.pred_iter(header).filter(|from| tree.is_reachable(from.block));
        let (back, entries): (Vec<_>, Vec<_>) = jumps.partition(|from| tree.block_dominates(header, from.block));
        let ([back], [entry]) = (&back[..], &entries[..]) else { return None };
        let (mut whole, mut pending, mut size) = (HashSet::from([header]), vec![back.block], 0);
        while let Some(block) = pending.pop() {
            if tree.is_reachable(block) && whole.insert(block) {
                size += function.layout.block_insts(block).count();
                (size <= MAX_INSTRUCTIONS).then_some(())?;
                pending.extend(graph.pred_iter(block).map(|from| from.block));
            }
        }

        let (written, passed) = Default::default();
        let mut body = Self { blocks: Vec::new(), whole, entry: entry.inst, written, passed };
        let (mut arrivals, mut seen) = (HashMap::<_, Vec<_>>::from([(header, Vec::new())]), HashSet::new());
        for &block in tree.cfg_rpo().filter(|&block| body.whole.contains(block)) {
            seen.insert(block);
            let Some(arrived) = arrivals.remove(&block) else { continue };
            if function.layout.block_insts(block).any(|inst| is_barrier(function, inst)) {
                function.layout.is_cold(block).then_some(())?;
                continue;
            }
            body.blocks.push(block);
            if let [arguments] = &arrived[..] {
                body.passed.extend(function.dfg.block_params(block).iter().copied().zip(Vec::clone(arguments)));
            }
            let stores = function.layout.block_insts(block).map(|inst| &function.dfg.insts[inst]);
            body.written
                .extend(stores.filter(|it| it.opcode().can_store()).filter_map(|it| it.alias_region(&function.dfg)));
            for (target, arguments) in targets(&function.dfg, last(function, block)) {
                (target == header || !seen.contains(&target)).then_some(())?;
                arrivals.entry(target).or_default().push(arguments.to_vec());
            }
        }
        (body.blocks.last() == Some(&back.block) && function.dfg.insts[back.inst].opcode() == Opcode::Jump)
            .then_some(body)
    }

    pub fn header(&self) -> Block {
        self.blocks[0]
    }

    /// The value that a parameter merely passes on, or else the value itself.
    pub fn source(&self, value: Value) -> Value {
        self.passed.get(&value).map_or(value, |&argument| self.source(argument))
    }

    /// What the header's parameters become for the next round.
    pub fn next_values(&self, function: &Function) -> Vec<Value> {
        let jump = last(function, self.blocks[self.blocks.len() - 1]);
        targets(&function.dfg, jump)[0].1.iter().map(|&value| self.source(value)).collect()
    }

    pub fn defines(&self, function: &Function, value: Value) -> bool {
        let definition = function.dfg.value_def(value);
        let block =
            definition.inst().map_or_else(|| Some(definition.unwrap_block()), |it| function.layout.inst_block(it));
        block.is_some_and(|block| self.whole.contains(&block))
    }
}
