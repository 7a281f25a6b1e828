//! A branch whose two sides only compute a few integers becomes selections, which the processor cannot mispredict.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, BlockArg, Function, InstBuilder, InstructionData, Opcode, Value};

use super::{Target, constant, definition, is_pure, last, targets};

/// The most instructions, with the selections, that take the place of a branch.
const MAX_COST: usize = 7;

pub(super) fn convert(function: &mut Function, graph: &ControlFlowGraph) {
    // The inner of two nested branches comes later, and is to go first.
    for block in function.layout.blocks().collect::<Vec<_>>().into_iter().rev() {
        if function.layout.is_block_inserted(block) && !function.layout.is_cold(block) {
            convert_branch(function, graph, block);
        }
    }
}

/// What a side of a branch costs if it always runs, and where it leads.
fn side(function: &Function, graph: &ControlFlowGraph, (block, arguments): &Target) -> Option<(usize, Target)> {
    let (dfg, jump) = (&function.dfg, last(function, *block));
    let is_plain = arguments.is_empty() && dfg.insts[jump].opcode() == Opcode::Jump;
    (is_plain && !function.layout.is_cold(*block) && graph.pred_iter(*block).count() == 1).then_some(())?;
    let cost = |inst| match dfg.insts[inst] {
        InstructionData::UnaryImm { .. } | InstructionData::Jump { .. } => Some(0),
        InstructionData::Binary { opcode: Opcode::Sdiv | Opcode::Srem, args } => {
            constant(dfg, args[1]).filter(|&divisor| divisor > 0).map(|_| 3)
        }
        data => (is_pure(dfg, inst) && !data.opcode().can_load() && dfg.ctrl_typevar(inst).is_int()).then_some(1),
    };
    Some((function.layout.block_insts(*block).map(cost).sum::<Option<_>>()?, targets(dfg, jump).pop()?))
}

fn convert_branch(function: &mut Function, graph: &ControlFlowGraph, block: Block) -> Option<()> {
    let branch = last(function, block);
    let InstructionData::Brif { arg: condition, .. } = function.dfg.insts[branch] else { return None };
    let sides = targets(&function.dfg, branch);
    let (first_cost, (join, first)) = side(function, graph, &sides[0])?;
    let (second_cost, (_, second)) = side(function, graph, &sides[1]).filter(|(_, target)| target.0 == join)?;
    let resolve = |&value| function.dfg.resolve_aliases(value);
    let pairs: Vec<_> = first.iter().map(resolve).zip(second.iter().map(resolve)).collect();
    let differing = || pairs.iter().filter(|(a, b)| a != b);
    let are_integers = differing().all(|&(value, _)| function.dfg.value_type(value).is_int());
    (are_integers && first_cost + second_cost + differing().count() <= MAX_COST).then_some(())?;

    function.layout.remove_inst(branch);
    for (side, _) in sides {
        let jump = last(function, side);
        function.layout.remove_inst(jump);
        absorb(function, block, side);
    }
    let mut cursor = FuncCursor::new(function).at_bottom(block);
    let chosen: Vec<_> = pairs.into_iter().map(|(a, b)| select(&mut cursor, condition, a, b)).collect();
    if graph.pred_iter(join).count() == 2 {
        let parameters = function.dfg.detach_block_params(join);
        for (index, value) in chosen.into_iter().enumerate() {
            let parameter = parameters.as_slice(&function.dfg.value_lists)[index];
            function.dfg.change_to_alias(parameter, value);
        }
        absorb(function, block, join);
    } else {
        cursor.ins().jump(join, &chosen.into_iter().map(BlockArg::from).collect::<Vec<_>>());
    }
    Some(())
}

/// Moves all of `other` to the end of `block`.
fn absorb(function: &mut Function, block: Block, other: Block) {
    while let Some(inst) = function.layout.first_inst(other) {
        function.layout.remove_inst(inst);
        function.layout.append_inst(inst, block);
    }
    function.layout.remove_block(other);
}

fn select(cursor: &mut FuncCursor<'_>, condition: Value, a: Value, b: Value) -> Value {
    let dfg = &cursor.func.dfg;
    // Whether it chooses the greater of the two values that it compares.
    let is_greater = match definition(dfg, condition) {
        Some(&InstructionData::IntCompare { cond, args, .. }) => {
            let compared = args.map(|value| dfg.resolve_aliases(value));
            let is_first = (compared == [a, b] || compared == [b, a]).then_some(compared[0] == a);
            match cond {
                IntCC::SignedGreaterThan | IntCC::SignedGreaterThanOrEqual => is_first,
                IntCC::SignedLessThan | IntCC::SignedLessThanOrEqual => is_first.map(|is_first| !is_first),
                _ => None,
            }
        }
        _ => None,
    };
    match is_greater {
        _ if a == b => a,
        Some(true) => cursor.ins().smax(a, b),
        Some(false) => cursor.ins().smin(a, b),
        None => cursor.ins().select(condition, a, b),
    }
}
