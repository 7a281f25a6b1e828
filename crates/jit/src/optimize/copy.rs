//! Writes one round of a fast loop.

use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, Inst, InstBuilder, Opcode, Value};
use hashbrown::HashMap;

use super::preheader::{Linear, Preheader, arguments};
use super::survey::{Change, End, Survey};
use super::{Target, last, targets};

/// The most instructions outside the loop that are copied for the exits of a round.
const MAX_EXIT_INSTRUCTIONS: usize = 250;

/// A linear value in a round, whose number has 64 bits.
pub(super) fn value_in_round(code: &mut Preheader<'_>, value: Linear, round: Value, later: i64) -> Value {
    let (kind, known_step) = (code.type_of(value.start), code.constant(value.step));
    let mut cursor = code.cursor();
    // A constant step makes the later rounds of a group differ only in the offset, which is free in an address.
    let (round, offset) = match known_step {
        Some(step) => (round, value.offset.wrapping_add(step.wrapping_mul(later))),
        None => (cursor.ins().iadd_imm_s(round, later), value.offset),
    };
    let (round, offset) =
        if kind == I32 { (cursor.ins().ireduce(I32, round), (offset as i32).into()) } else { (round, offset) };
    let distance = cursor.ins().imul(round, value.step);
    let sum = cursor.ins().iadd(value.start, distance);
    if offset == 0 { sum } else { cursor.ins().iadd_imm_s(sum, offset) }
}

pub(super) struct Round<'a, 'f> {
    code: &'a mut Preheader<'f>,
    survey: &'a Survey<'a>,
    tree: &'a DominatorTree,
    values: HashMap<Value, Value>,
    blocks: HashMap<Block, Block>,
    /// What the header's parameters are in this round.
    start: Vec<Value>,
    copied_for_exits: usize,
}

impl<'a, 'f> Round<'a, 'f> {
    /// Adds the round that is `later` than `round`, and gives what the header's parameters become. `None` if it cannot.
    pub fn add(
        code: &'a mut Preheader<'f>,
        (survey, tree): (&'a Survey<'a>, &'a DominatorTree),
        start: Vec<Value>,
        (round, later): (Value, i64),
    ) -> Option<Vec<Value>> {
        let parameters = code.function.dfg.block_params(survey.body.header()).iter().copied();
        let (values, blocks) = (parameters.zip(start.iter().copied()).collect(), HashMap::new());
        let mut this = Self { code, survey, tree, values, blocks, start, copied_for_exits: 0 };
        for piece in &survey.pieces {
            if let Some(&block) = this.blocks.get(&piece.block) {
                this.code.block = block;
            }
            for &inst in &piece.instructions {
                let result = this.code.function.dfg.inst_results(inst).first().copied();
                match result.map(|result| (result, survey.change(result))) {
                    Some((result, Change::Linear(value))) if this.code.type_of(result) == I64 => {
                        this.values.insert(result, value_in_round(this.code, value, round, later));
                    }
                    _ => _ = this.copy(inst, this.code.block),
                }
            }
            match &piece.end {
                End::Jump((block, passed)) if *block == survey.body.header() => return Some(this.all(passed)),
                End::Jump(target) => {
                    let (block, passed) = this.target(target, piece.has_effect)?;
                    this.code.cursor().ins().jump(block, &arguments(&passed));
                }
                End::Branch(condition, [taken, otherwise]) => {
                    let (a, b) = (this.target(taken, piece.has_effect)?, this.target(otherwise, piece.has_effect)?);
                    let condition = this.value(*condition);
                    this.code.cursor().ins().brif(condition, a.0, &arguments(&a.1), b.0, &arguments(&b.1));
                }
            }
        }
        None
    }

    fn value(&self, value: Value) -> Value {
        let value = self.survey.source(value);
        match (self.values.get(&value), self.survey.change(value)) {
            (Some(&copy), _) | (None, Change::Never(copy)) => copy,
            _ => unreachable!("a value is copied before its uses"),
        }
    }

    fn all(&self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn copy(&mut self, inst: Inst, block: Block) -> Inst {
        let operands: Vec<_> = self.code.function.dfg.inst_values(inst).map(|value| self.value(value)).collect();
        let function = &mut *self.code.function;
        let copy = function.dfg.clone_inst(inst);
        function.dfg.overwrite_inst_values(copy, operands.into_iter());
        function.layout.append_inst(copy, block);
        self.values.extend(
            function.dfg.inst_results(inst).iter().copied().zip(function.dfg.inst_results(copy).iter().copied()),
        );
        copy
    }

    fn new_block_for(&mut self, block: Block, has_parameters: bool) -> Block {
        let copy = self.code.new_block();
        if self.code.function.layout.is_cold(block) {
            self.code.function.layout.set_cold(copy);
        }
        if has_parameters {
            let parameters = self.code.copy_parameters(block, copy);
            self.values.extend(self.code.function.dfg.block_params(block).iter().copied().zip(parameters));
        }
        self.blocks.insert(block, copy);
        copy
    }

    fn target(&mut self, (block, passed): &Target, has_effect: bool) -> Option<(Block, Vec<Value>)> {
        match self.survey.pieces.iter().find(|piece| piece.block == *block) {
            Some(piece) => {
                let copy = self.blocks.get(block).copied().unwrap_or_else(|| self.new_block_for(*block, piece.is_join));
                Some((copy, if piece.is_join { self.all(passed) } else { Vec::new() }))
            }
            None if has_effect => Some((self.exit(*block)?, self.all(passed))),
            // The loop as it was does this round again, and finds its way out.
            None => {
                let (again, header, start) = (self.code.new_block(), self.survey.body.header(), arguments(&self.start));
                self.code.function.layout.set_cold(again);
                self.code.at(again).ins().jump(header, &start);
                Some((again, Vec::new()))
            }
        }
    }

    /// Copies all that follows a block outside the loop, for as far as it can use the loop's values.
    fn exit(&mut self, block: Block) -> Option<Block> {
        let body = self.survey.body;
        (!body.whole.contains(&block)).then_some(())?;
        if let Some(&copy) = self.blocks.get(&block) {
            return Some(copy);
        }
        if !self.tree.block_dominates(body.header(), block) {
            return Some(block);
        }
        let (copy, end) = (self.new_block_for(block, true), last(self.code.function, block));
        let instructions: Vec<_> = self.code.function.layout.block_insts(block).filter(|&inst| inst != end).collect();
        self.copied_for_exits += instructions.len() + 1;
        let has_table = self.code.function.dfg.insts[end].opcode() == Opcode::BrTable;
        (self.copied_for_exits <= MAX_EXIT_INSTRUCTIONS && !has_table).then_some(())?;
        instructions.into_iter().for_each(|inst| _ = self.copy(inst, copy));
        let end = self.copy(end, copy);
        for (index, (next, _)) in targets(&self.code.function.dfg, end).into_iter().enumerate() {
            let (next, dfg) = (self.exit(next)?, &mut self.code.function.dfg);
            let calls = dfg.insts[end].branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables);
            calls[index].set_block(next, &mut dfg.value_lists);
        }
        Some(copy)
    }
}
