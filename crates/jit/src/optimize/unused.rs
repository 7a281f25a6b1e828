//! Removes what nothing needs. Cranelift keeps every load, and folding a constant leaves the loads that led to it.

use cranelift_codegen::entity::EntitySet;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{Function, Inst, Opcode, Value, ValueDef};

use super::is_pure;

fn is_optional(function: &Function, inst: Inst) -> bool {
    matches!(function.dfg.insts[inst].opcode(), Opcode::Load | Opcode::Uload32) || is_pure(&function.dfg, inst)
}

fn needed_values(function: &Function, graph: &ControlFlowGraph) -> EntitySet<Value> {
    let (dfg, mut needed, mut pending) =
        (&function.dfg, EntitySet::with_capacity(function.dfg.num_values()), Vec::new());
    for inst in function.layout.blocks().flat_map(|block| function.layout.block_insts(block)) {
        if !is_optional(function, inst) {
            pending.extend(dfg.inst_args(inst));
        }
    }
    while let Some(value) = pending.pop() {
        match dfg.value_def(value) {
            _ if !needed.insert(value) => {}
            ValueDef::Param(block, index) => {
                for from in graph.pred_iter(block) {
                    let calls = dfg.insts[from.inst].branch_destination(&dfg.jump_tables, &dfg.exception_tables);
                    let calls = calls.iter().filter(|call| call.block(&dfg.value_lists) == block);
                    pending.extend(calls.filter_map(|call| call.args(&dfg.value_lists).nth(index)?.as_value()));
                }
            }
            definition => pending.extend(dfg.inst_args(definition.unwrap_inst())),
        }
    }
    needed
}

/// The function has no aliases.
pub(super) fn remove(function: &mut Function, graph: &ControlFlowGraph) {
    let (needed, mut next_block) = (needed_values(function, graph), function.layout.entry_block());
    while let Some(block) = next_block {
        let mut next = function.layout.first_inst(block);
        while let Some(inst) = next {
            next = function.layout.next_inst(inst);
            if is_optional(function, inst) && !needed.contains(function.dfg.first_result(inst)) {
                function.layout.remove_inst(inst);
            }
        }
        let (is_entry, dfg) = (next_block == function.layout.entry_block(), &mut function.dfg);
        for index in (0..dfg.num_block_params(block)).rev() {
            let parameter = dfg.block_params(block)[index];
            if needed.contains(parameter) || is_entry {
                continue;
            }
            dfg.remove_block_param(parameter);
            for from in graph.pred_iter(block) {
                for call in dfg.insts[from.inst].branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables)
                {
                    if call.block(&dfg.value_lists) == block {
                        call.remove(index, &mut dfg.value_lists);
                    }
                }
            }
        }
        next_block = function.layout.next_block(block);
    }
}
