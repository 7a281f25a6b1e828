//! The code before a fast loop: it computes what the loop does not change, and tests what the loop then need not.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, BlockArg, Function, Inst, InstBuilder, InstructionData, Opcode, Type, Value};
use hashbrown::{HashMap, HashSet};

use super::constant;

/// Setting up a fast loop does not pay for fewer rounds.
const MIN_ROUNDS: i64 = 4;

/// A value that is `start + offset + round * step`. An `int` wraps around; a 64-bit one is an address or part of one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Linear {
    pub start: Value,
    pub offset: i64,
    pub step: Value,
}

pub(super) struct Preheader<'f> {
    pub function: &'f mut Function,
    /// Where code goes.
    pub block: Block,
    /// All new blocks.
    pub blocks: Vec<Block>,
    /// Leads to the loop as it was.
    pub slow: Block,
    /// A 64-bit number of rounds, in all of which the ranges hold.
    pub rounds: Option<Value>,
    shared: HashMap<(InstructionData, Type), Value>,
    required: HashSet<(Value, bool)>,
    /// Each value with its least and its greatest.
    ranges: HashSet<(Linear, Value, Value)>,
}

pub(super) fn arguments(values: &[Value]) -> Vec<BlockArg> {
    values.iter().map(|&value| value.into()).collect()
}

impl<'f> Preheader<'f> {
    /// Starts with a block that has parameters like those of `header`.
    pub fn new(function: &'f mut Function, header: Block) -> Self {
        let (blocks, shared, required, ranges) = Default::default();
        let mut this = Self { function, block: header, blocks, slow: header, rounds: None, shared, required, ranges };
        let [start, slow] = [(); 2].map(|()| this.new_block());
        let initial = this.copy_parameters(header, start);
        (this.block, this.slow) = (start, slow);
        this.at(slow).ins().jump(header, &arguments(&initial));
        this
    }

    pub fn new_block(&mut self) -> Block {
        let block = self.function.dfg.make_block();
        self.function.layout.append_block(block);
        self.blocks.push(block);
        block
    }

    /// Gives `to` parameters of the types that `from` has.
    pub fn copy_parameters(&mut self, from: Block, to: Block) -> Vec<Value> {
        let kinds: Vec<_> = self.function.dfg.block_param_types(from).collect();
        kinds.into_iter().map(|kind| self.function.dfg.append_block_param(to, kind)).collect()
    }

    pub fn at(&mut self, block: Block) -> FuncCursor<'_> {
        FuncCursor::new(self.function).at_bottom(block)
    }

    pub fn cursor(&mut self) -> FuncCursor<'_> {
        self.at(self.block)
    }

    /// Takes out all that has been added.
    pub fn discard(self) {
        self.blocks.into_iter().for_each(|block| self.function.layout.remove_block_and_insts(block));
    }

    pub fn constant(&self, value: Value) -> Option<i64> {
        constant(&self.function.dfg, value)
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.function.dfg.value_type(value)
    }

    /// The result of an instruction that is in no block yet, or of an earlier one like it. It is added only if `may_add`.
    pub fn share(&mut self, inst: Inst, may_add: bool) -> Option<Value> {
        let (dfg, result) = (&self.function.dfg, self.function.dfg.first_result(inst));
        let key = (dfg.insts[inst], dfg.value_type(result));
        if may_add && !self.shared.contains_key(&key) {
            self.function.layout.append_inst(inst, self.block);
            self.shared.insert(key, result);
        }
        self.shared.get(&key).copied()
    }

    fn compute(&mut self, data: InstructionData, kind: Type) -> Value {
        let inst = self.function.dfg.make_inst(data);
        self.function.dfg.make_inst_results(inst, kind);
        self.share(inst, true).expect("it has been added")
    }

    pub fn number(&mut self, kind: Type, value: i64) -> Value {
        let bits = value.cast_unsigned() & u64::MAX >> (64 - kind.bits());
        self.compute(InstructionData::UnaryImm { opcode: Opcode::Iconst, imm: bits.cast_signed().into() }, kind)
    }

    pub fn binary(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        let kind = self.type_of(a);
        match (opcode, self.constant(a), self.constant(b)) {
            (Opcode::Iadd, Some(a), Some(b)) => self.number(kind, a.wrapping_add(b)),
            (Opcode::Isub, Some(a), Some(b)) => self.number(kind, a.wrapping_sub(b)),
            (Opcode::Imul, Some(a), Some(b)) => self.number(kind, a.wrapping_mul(b)),
            (Opcode::Iadd | Opcode::Isub, _, Some(0)) => a,
            (Opcode::Iadd, Some(0), _) => b,
            _ => self.compute(InstructionData::Binary { opcode, args: [a, b] }, kind),
        }
    }

    pub fn with_number(&mut self, opcode: Opcode, a: Value, b: i64) -> Value {
        let b = self.number(self.type_of(a), b);
        self.binary(opcode, a, b)
    }

    /// An `int` as a 64-bit number.
    pub fn widen(&mut self, value: Value) -> Value {
        match self.constant(value) {
            Some(known) => self.number(I64, known),
            None => self.compute(InstructionData::Unary { opcode: Opcode::Sextend, arg: value }, I64),
        }
    }

    pub fn compare(&mut self, cond: IntCC, a: Value, b: Value) -> Value {
        let data = InstructionData::IntCompare { opcode: Opcode::Icmp, cond, args: [a, b] };
        self.compute(data, self.type_of(a))
    }

    pub fn has_required(&self, condition: Value, holds: bool) -> bool {
        self.required.contains(&(condition, holds)) || self.constant(condition).is_some_and(|it| (it != 0) == holds)
    }

    /// Leaves the work to the loop as it was, unless the condition `holds` or not as given.
    pub fn require(&mut self, condition: Value, holds: bool) {
        if !self.has_required(condition, holds) {
            self.required.insert((condition, holds));
            let (next, slow) = (self.new_block(), self.slow);
            let [taken, otherwise] = if holds { [next, slow] } else { [slow, next] };
            self.cursor().ins().brif(condition, taken, &[], otherwise, &[]);
            self.block = next;
        }
    }

    fn require_order(&mut self, less: Value, greater: Value) {
        if self.constant(less).zip(self.constant(greater)).is_none_or(|(less, greater)| less > greater) {
            let is_in_order = self.compare(IntCC::SignedLessThanOrEqual, less, greater);
            self.require(is_in_order, true);
        }
    }

    pub fn has_range(&self, value: Linear, [least, greatest]: [Value; 2]) -> bool {
        self.ranges.contains(&(value, least, greatest))
    }

    /// Limits the rounds to those in which an `int` is between two 64-bit numbers, which an `int` can hold.
    pub fn require_range(&mut self, value: Linear, [least, greatest]: [Value; 2]) {
        if !self.ranges.insert((value, least, greatest)) {
            return;
        }
        let (start, step) = (self.widen(value.start), self.widen(value.step));
        let first = self.with_number(Opcode::Iadd, start, value.offset);
        let known = self.constant(step);
        let is_falling = known.is_some_and(|step| step < 0);
        // The bound that it leaves behind may be that of any `int`.
        let (behind, limit) = if is_falling { (greatest, i32::MAX) } else { (least, i32::MIN) };
        if value.offset != 0 || self.constant(behind) != Some(limit.into()) {
            if is_falling { self.require_order(first, greatest) } else { self.require_order(least, first) }
        }
        let (one, speed) = (self.number(I64, 1), known.map_or(step, |step| self.number(I64, step.abs())));
        self.require_order(one, speed);
        let distance = if is_falling {
            self.binary(Opcode::Isub, first, least)
        } else {
            self.binary(Opcode::Isub, greatest, first)
        };
        let least_distance = self.with_number(Opcode::Imul, speed, MIN_ROUNDS - 1);
        self.require_order(least_distance, distance);
        let steps = if self.constant(speed) == Some(1) { distance } else { self.binary(Opcode::Udiv, distance, speed) };
        let rounds = self.binary(Opcode::Iadd, steps, one);
        self.rounds = Some(self.rounds.map_or(rounds, |earlier| self.binary(Opcode::Smin, earlier, rounds)));
    }

    /// An `int` as a 64-bit number, if a range keeps it from wrapping around, and from being negative if it `is_index`.
    pub fn widen_linear(&mut self, value: Linear, is_index: bool) -> Option<Linear> {
        let is_enough = |least| !is_index || self.constant(least).is_some_and(|least| least >= 0);
        self.ranges.iter().find(|&&(other, least, _)| other == value && is_enough(least))?;
        Some(Linear { start: self.widen(value.start), step: self.widen(value.step), ..value })
    }
}
