//! Small pieces of Cranelift IR that all of lowering uses.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{AbiParam, AliasRegionData, Block, InstBuilder, MemFlagsData, Signature, Type, Value};
use cranelift_codegen::ir::{DataFlowGraph, Inst, InstBuilderBase, InstructionData};
use cranelift_codegen::isa::CallConv;
use ijen_classfile::{BasicType, Kind};
use ijen_regcode::Operand;
use ijen_runtime::Slot;

use super::state::Cell;
use super::{Lowering, Site};
use crate::support;

/// Memory in different regions never overlaps.
#[derive(Clone, Copy)]
pub(super) enum Region {
    Thread,
    JavaStack,
    Metadata,
    Header,
    Elements(BasicType),
    Field(usize),
}

pub(super) fn machine_type(kind: Kind) -> Type {
    match kind {
        Kind::Int => I32,
        // A reference is ready for use as an index.
        Kind::Long | Kind::Reference => I64,
        Kind::Float => F32,
        Kind::Double => F64,
    }
}

pub(super) fn signature(parameters: impl IntoIterator<Item = Type>, results: usize) -> Signature {
    let (params, returns) = (parameters.into_iter().map(AbiParam::new).collect(), vec![AbiParam::new(I64); results]);
    Signature { params, returns, call_conv: CallConv::SystemV }
}

/// Appends one instruction to a block.
pub(super) struct Append<'f>(FuncCursor<'f>);

impl<'f> InstBuilderBase<'f> for Append<'f> {
    fn data_flow_graph(&self) -> &DataFlowGraph {
        &self.0.func.dfg
    }

    fn data_flow_graph_mut(&mut self) -> &mut DataFlowGraph {
        &mut self.0.func.dfg
    }

    fn build(mut self, data: InstructionData, controlling_type: Type) -> (Inst, &'f mut DataFlowGraph) {
        let instruction = self.build_aux_inst(data, controlling_type);
        (instruction, &mut self.0.func.dfg)
    }

    fn build_aux_inst(&mut self, data: InstructionData, controlling_type: Type) -> Inst {
        let instruction = self.0.func.dfg.make_inst(data);
        self.0.func.dfg.make_inst_results(instruction, controlling_type);
        self.0.insert_inst(instruction);
        instruction
    }
}

impl Lowering<'_> {
    pub(super) fn ins(&mut self) -> Append<'_> {
        Append(FuncCursor::new(&mut self.function).at_bottom(self.block))
    }

    /// A block that is as cold as the present one.
    pub(super) fn new_block(&mut self) -> Block {
        if self.function.layout.is_cold(self.block) { self.new_cold_block() } else { self.new_hot_block() }
    }

    pub(super) fn new_hot_block(&mut self) -> Block {
        let block = self.function.dfg.make_block();
        self.function.layout.append_block(block);
        block
    }

    pub(super) fn new_cold_block(&mut self) -> Block {
        let block = self.new_hot_block();
        self.function.layout.set_cold(block);
        block
    }

    /// Goes to `otherwise` if the condition is zero.
    pub(super) fn continue_if(&mut self, condition: Value, otherwise: Block) {
        let next = self.new_block();
        self.ins().brif(condition, next, &[], otherwise, &[]);
        self.block = next;
    }

    /// The value `usual` if the condition holds, and otherwise what `rare` computes out of line.
    pub(super) fn usually(&mut self, condition: Value, usual: Value, rare: impl FnOnce(&mut Self) -> Value) -> Value {
        let (other, next) = (self.new_cold_block(), self.new_block());
        let kind = self.function.dfg.value_type(usual);
        let result = self.function.dfg.append_block_param(next, kind);
        self.ins().brif(condition, next, &[usual.into()], other, &[]);
        self.block = other;
        let value = rare(self);
        self.ins().jump(next, &[value.into()]);
        self.block = next;
        result
    }

    pub(super) fn int(&mut self, value: i32) -> Value {
        self.ins().iconst(I32, i64::from(value.cast_unsigned()))
    }

    pub(super) fn long(&mut self, value: u64) -> Value {
        self.ins().iconst(I64, value.cast_signed())
    }

    /// An address of this process, or zero. Code that has one as a plain number cannot be kept for the next.
    pub(super) fn pointer(&mut self, address: u64) -> Value {
        self.addresses.extend((address != 0).then_some(address));
        self.long(address)
    }

    pub(super) fn is_zero(&mut self, value: Value) -> Value {
        self.ins().icmp_imm_s(IntCC::Equal, value, 0)
    }

    pub(super) fn equals(&mut self, value: Value, constant: u32) -> Value {
        self.ins().icmp_imm_u(IntCC::Equal, value, i64::from(constant))
    }

    /// `base + (index << shift)`, for an unsigned index.
    pub(super) fn indexed(&mut self, base: Value, index: Value, shift: u32) -> Value {
        let index = self.encode(index);
        let offset = self.ins().ishl_imm_u(index, i64::from(shift));
        self.ins().iadd(base, offset)
    }

    pub(super) fn flags(&mut self, region: Region) -> MemFlagsData {
        let user_id = match region {
            Region::Thread => 0,
            Region::JavaStack => 1,
            Region::Metadata => 2,
            Region::Header => 3,
            Region::Elements(BasicType::Boolean) => 4 + BasicType::Byte as u32,
            Region::Elements(element) => 4 + element as u32,
            // Few regions keep the backend's analysis cheap.
            Region::Field(offset) => 16 + (offset / 4 % 16) as u32,
        };
        let region = self.function.dfg.alias_regions.insert(AliasRegionData { user_id, description: "".into() });
        MemFlagsData::trusted().with_alias_region(Some(region))
    }

    pub(super) fn load(&mut self, region: Region, kind: Type, address: Value, offset: usize) -> Value {
        let flags = self.flags(region);
        self.ins().load(kind, flags, address, offset as i32)
    }

    pub(super) fn load_reference(&mut self, region: Region, address: Value, offset: usize) -> Value {
        let flags = self.flags(region);
        self.ins().uload32(flags, address, offset as i32)
    }

    /// A load of what never changes, from an address that is readable whatever checks have passed.
    pub(super) fn load_constant(&mut self, kind: Type, address: Value, offset: usize) -> Value {
        self.ins().load(kind, MemFlagsData::trusted().with_readonly().with_can_move(), address, offset as i32)
    }

    pub(super) fn store(&mut self, region: Region, value: Value, address: Value, offset: usize) {
        let flags = self.flags(region);
        self.ins().store(flags, value, address, offset as i32);
    }

    fn constant(&mut self, kind: Kind, constant: Slot) -> Value {
        match kind {
            Kind::Int => self.int(constant.get()),
            Kind::Long | Kind::Reference => self.long(constant.0),
            Kind::Float => self.ins().f32const(constant.get::<f32>()),
            Kind::Double => self.ins().f64const(constant.get::<f64>()),
        }
    }

    /// The bits of a value as a slot holds them.
    pub(super) fn encode(&mut self, value: Value) -> Value {
        let kind = self.function.dfg.value_type(value);
        let bits = if kind.is_float() { self.ins().bitcast(kind.as_int(), MemFlagsData::new(), value) } else { value };
        if kind.bits() < 64 { self.ins().uextend(I64, bits) } else { bits }
    }

    pub(super) fn decode(&mut self, kind: Kind, bits: Value) -> Value {
        let kind = machine_type(kind);
        let bits = if kind.bits() < 64 { self.ins().ireduce(I32, bits) } else { bits };
        if kind.is_float() { self.ins().bitcast(kind, MemFlagsData::new(), bits) } else { bits }
    }

    /// Writes a value or a constant to a slot of the Java stack.
    pub(super) fn store_slot(&mut self, slot: usize, cell: Cell) {
        // Nothing reads the upper half of a slot that holds a narrow value.
        let value = self.value_of(cell);
        self.store(Region::JavaStack, value, self.frame_pointer, 8 * slot);
    }

    pub(super) fn slot_address(&mut self, slot: usize) -> Value {
        let frame = self.frame_pointer;
        self.ins().iadd_imm_u(frame, 8 * slot as i64)
    }

    /// A slot's cell, loaded if it was only in memory.
    pub(super) fn cell_of_slot(&mut self, slot: usize) -> Cell {
        let cell = self.state.cells[slot];
        if cell.value.is_none() && cell.constant.is_none() && cell.unmade.is_none() {
            let value = match cell.kind.expect("verification proves that a register is set before it is read") {
                Kind::Reference => self.load_reference(Region::JavaStack, self.frame_pointer, 8 * slot),
                kind => self.load(Region::JavaStack, machine_type(kind), self.frame_pointer, 8 * slot),
            };
            self.state.cells[slot].value = Some(value);
        }
        self.state.cells[slot]
    }

    /// This is where an object escapes, so the present block must be on every path that has the present state.
    pub(super) fn value_of(&mut self, cell: Cell) -> Value {
        let cell = self.made(cell);
        match (cell.kind.zip(cell.constant), cell.value) {
            (Some((kind, constant)), _) => self.constant(kind, constant),
            (None, value) => value.expect("the cell has been loaded"),
        }
    }

    pub(super) fn value_of_slot(&mut self, slot: usize) -> Value {
        let cell = self.cell_of_slot(slot);
        self.value_of(cell)
    }

    pub(super) fn operand(&mut self, site: Site<'_>, kind: Kind, operand: Operand) -> Cell {
        match operand {
            Operand::Register(register) => self.cell(site, register),
            Operand::Constant(constant) => Cell::constant(kind, constant),
        }
    }

    pub(super) fn call_address(&mut self, function: Value, arguments: &[Value], results: usize) -> Inst {
        let signature = signature(arguments.iter().map(|&argument| self.function.dfg.value_type(argument)), results);
        let signature = self.function.import_signature(signature);
        self.ins().call_indirect(signature, function, arguments)
    }

    /// Calls a function of [`crate::support`] on a cold path, without taking processor registers from the hot ones.
    pub(super) fn call_rarely(&mut self, function: support::Rare, argument: Value) {
        let [through, function] =
            [support::preserving as *const (), function as *const ()].map(|it| self.pointer(it as u64));
        let signature = Signature { call_conv: CallConv::PreserveAll, ..signature([I64; 3], 0) };
        let (signature, arguments) = (self.function.import_signature(signature), [self.context, argument, function]);
        self.ins().call_indirect(signature, through, &arguments);
    }

    /// Calls a function of [`crate::support`], whose first argument is the thread.
    pub(super) fn call_support(&mut self, function: *const (), arguments: &[Value]) -> Value {
        let (function, arguments) = (self.pointer(function as u64), [&[self.context], arguments].concat());
        let call = self.call_address(function, &arguments, 1);
        self.function.dfg.first_result(call)
    }
}
