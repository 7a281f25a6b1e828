//! Runs many rounds of a fast loop at once, in a kernel of vector instructions that the function calls.
//!
//! A kernel keeps all registers. Its argument is a block on the native stack: two numbers of rounds, the bases of its
//! accesses, two vectors for each input, and room for the registers.

mod assembler;
mod plan;

use cranelift_codegen::FinalizedRelocTarget;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{
    AbiParam, Constant, ExtFuncData, ExternalName, Function, InstBuilder, MemFlagsData, Opcode, Signature,
    StackSlotData, StackSlotKind, UserExternalName, Value,
};
use cranelift_codegen::isa::CallConv;

use super::copy::value_in_round;
use super::preheader::{Linear, Preheader};
use assembler::{Assembler, BASE_REGISTERS, Operand, Operation, Register};
pub(super) use plan::Plan;
use plan::{Access, Id, Input, REGISTERS, Step, VECTOR_BYTES};

/// The names of kernels, whose code is the function's constant of the same index.
const NAMESPACE: u32 = u32::from_be_bytes(*b"AVX2");
/// The vectors in a round of a kernel's main loop.
const GROUP: u32 = 4;
/// A kernel is called for no fewer rounds than this, and its accesses are aligned only for that many vectors.
const MIN_ROUNDS: u32 = 16;
const MIN_ALIGNED_VECTORS: u32 = 64;

const BASES: i32 = 16;
const SAVED: i32 = BASES + 8 * BASE_REGISTERS.len() as i32;
const INPUTS: i32 = SAVED + 8 * (REGISTERS as i32 + 1);
const SCRATCH: Register = REGISTERS as Register;

/// The code of a kernel if that is what the function calls here.
pub(crate) fn kernel_of<'f>(function: &'f Function, target: &FinalizedRelocTarget) -> Option<&'f [u8]> {
    let FinalizedRelocTarget::ExternalName(ExternalName::User(name)) = target else { return None };
    let name = &function.params.user_named_funcs()[*name];
    (name.namespace == NAMESPACE).then(|| function.dfg.constants.get(Constant::from_u32(name.index)).as_slice())
}

fn input_offset(position: usize) -> i32 {
    INPUTS + 2 * VECTOR_BYTES as i32 * position as i32
}

impl Step {
    fn operands(self) -> Vec<Id> {
        match self {
            Self::Access(id, access) => Vec::from_iter(access.is_store.then_some(id)),
            Self::Unary(_, _, operand) => vec![operand],
            Self::Binary(_, _, operands) => operands.to_vec(),
        }
    }
}

impl Plan {
    fn inputs(&self) -> impl Iterator<Item = (Id, Input)> {
        self.vectors.iter().enumerate().filter_map(|(id, (_, input))| Some((id, (*input)?)))
    }

    /// The register of each vector; `None` if there are too few.
    fn registers(&self) -> Option<Vec<Register>> {
        let (mut registers, mut holders) = (vec![0; self.vectors.len()], [None; REGISTERS]);
        let results = self.steps.iter().enumerate().map(|(position, step)| {
            let (Step::Access(id, _) | Step::Unary(_, id, _) | Step::Binary(_, id, _)) = *step;
            (id, position)
        });
        for (id, position) in self.inputs().map(|(id, _)| (id, 0)).chain(results) {
            if holders.contains(&Some(id)) {
                continue;
            }
            let is_dead = |other: Id| {
                self.vectors[other].1.is_none()
                    && !self.steps[position + 1..].iter().any(|it| it.operands().contains(&other))
            };
            let free = holders.iter().position(|holder| holder.is_none_or(is_dead))?;
            (holders[free], registers[id]) = (Some(id), free as Register);
        }
        Some(registers)
    }

    fn is_wide(&self, id: Id) -> bool {
        self.vectors[id].0.bytes() * self.lanes == VECTOR_BYTES
    }

    fn first_address(code: &mut Preheader<'_>, access: Access) -> Value {
        code.with_number(Opcode::Iadd, access.address.start, access.address.offset)
    }

    /// The rounds to do first, if there are so many that it pays to start again with an access aligned.
    pub(super) fn until_aligned(&self, code: &mut Preheader<'_>, rounds: Value) -> Value {
        let Some(access) = self.accesses().max_by_key(|access| access.is_store) else { return rounds };
        let address = Self::first_address(code, access);
        let mut cursor = code.cursor();
        let bytes = cursor.ins().ineg(address);
        let elements = cursor.ins().ushr_imm_u(bytes, i64::from(access.kind.bytes().ilog2()));
        let ahead = cursor.ins().band_imm_u(elements, i64::from(self.lanes - 1));
        let pays =
            cursor.ins().icmp_imm_u(IntCC::SignedGreaterThan, rounds, i64::from(MIN_ALIGNED_VECTORS * self.lanes));
        let first = cursor.ins().select(ahead, ahead, rounds);
        cursor.ins().select(pays, first, rounds)
    }

    /// Whether there are enough rounds, and no access meets what an earlier one does in a later lane.
    pub(super) fn applies(&self, code: &mut Preheader<'_>, rounds: Value) -> Value {
        let least = code.number(I64, MIN_ROUNDS.max(self.lanes).into());
        let mut applies = code.compare(IntCC::SignedGreaterThanOrEqual, rounds, least);
        for (position, earlier) in self.accesses().enumerate() {
            let may_meet = |it: &Access| it.region == earlier.region && (it.is_store || earlier.is_store);
            for later in self.accesses().skip(position + 1).filter(may_meet).filter(|it| it.address != earlier.address)
            {
                let [from, to] = [earlier, later].map(|access| Self::first_address(code, access));
                let distance = code.binary(Opcode::Isub, to, from);
                // Accesses to the very same elements stay in order.
                let (gap, span) = (code.with_number(Opcode::Iadd, distance, -1), self.lanes * later.kind.bytes() - 1);
                let span = code.number(I64, span.into());
                let is_apart = code.compare(IntCC::UnsignedGreaterThanOrEqual, gap, span);
                applies = code.binary(Opcode::Band, applies, is_apart);
            }
        }
        applies
    }

    /// Calls the kernel for whole vectors of `rounds`. Gives the totals after that, and how many rounds it has done.
    pub(super) fn run(&self, code: &mut Preheader<'_>, totals: &[Value], rounds: Value) -> (Vec<Value>, Value) {
        let size = input_offset(self.inputs().count()) as u32;
        let slot = code.function.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, size, 3));
        let (block, flags) = (code.cursor().ins().stack_addr(I64, slot, 0), MemFlagsData::trusted());
        let store =
            |code: &mut Preheader<'_>, value, offset| _ = code.cursor().ins().store(flags, value, block, offset);
        let limits = [GROUP * self.lanes, self.lanes].map(|it| code.cursor().ins().band_imm_s(rounds, -i64::from(it)));
        (0..).zip(limits.iter().chain(&self.bases)).for_each(|(index, &value)| store(code, value, 8 * index));
        let zero = code.cursor().ins().iconst(I64, 0);
        for (position, (id, input)) in self.inputs().enumerate() {
            let (offset, lane) = (input_offset(position), self.vectors[id].0);
            match input {
                Input::Fixed(value) => store(code, value, offset),
                Input::Total(Opcode::Iadd | Opcode::Bxor, _) => store(code, zero, offset),
                Input::Total(_, index) => store(code, totals[index], offset),
                // Each store of an `int` in a narrow lane is partly covered by the next.
                Input::Counter(value) => {
                    let stride = Linear { start: value.step, offset: 0, step: value.step };
                    let stride = value_in_round(code, stride, zero, i64::from(self.lanes - 1));
                    for index in 0..self.lanes {
                        let value = value_in_round(code, value, zero, index.into());
                        store(code, value, offset + (index * lane.bytes()) as i32);
                    }
                    store(code, stride, offset + VECTOR_BYTES as i32);
                }
            }
        }
        self.call(code, block);

        let mut totals = totals.to_vec();
        for (position, (id, input)) in self.inputs().enumerate() {
            let (Input::Total(opcode, index), lane) = (input, self.vectors[id].0) else { continue };
            for offset in (0..self.lanes).map(|it| input_offset(position) + (it * lane.bytes()) as i32) {
                let part = code.cursor().ins().load(lane, flags, block, offset);
                totals[index] = code.binary(opcode, totals[index], part);
            }
        }
        (totals, limits[1])
    }

    fn call(&self, code: &mut Preheader<'_>, block: Value) {
        let function = &mut *code.function;
        let index = function.dfg.constants.insert(self.kernel().into()).as_u32();
        let name = ExternalName::User(function.declare_imported_user_function(UserExternalName::new(NAMESPACE, index)));
        let signature =
            Signature { params: vec![AbiParam::new(I64)], returns: Vec::new(), call_conv: CallConv::PreserveAll };
        let signature = function.import_signature(signature);
        let kernel = function.import_function(ExtFuncData { name, signature, colocated: true, patchable: false });
        code.cursor().ins().call(kernel, &[block]);
    }

    fn kernel(&self) -> Vec<u8> {
        let (mut code, registers) = (Assembler::default(), self.registers().expect("the plan fits"));
        let used = (0..=registers.iter().copied().max().unwrap_or(0)).chain([SCRATCH]);
        let saved = used.map(|register| ([register, 0], Operand::Argument(SAVED + 8 * i32::from(register))));
        let bases = (0..self.bases.len() as i32).zip(BASE_REGISTERS);
        code.begin();
        bases.clone().for_each(|(index, register)| code.push_and_load(register, BASES + 8 * index));
        saved.clone().for_each(|(register, place)| code.vector(Operation::STORE_LOW, false, register, place));
        let inputs = || self.inputs().enumerate().map(|(position, (id, input))| (id, input, input_offset(position)));
        for (id, input, offset) in inputs() {
            let operation =
                if let Input::Counter(_) = input { Operation::LOAD } else { Operation::broadcast(self.vectors[id].0) };
            code.vector(operation, true, [registers[id], 0], Operand::Argument(offset));
            if let Input::Counter(_) = input {
                let stride = Operand::Argument(offset + VECTOR_BYTES as i32);
                code.vector(Operation::broadcast(self.vectors[id].0), true, [SCRATCH, 0], stride);
                code.vector(Operation::STORE, true, [SCRATCH, 0], stride);
            }
        }
        for (limit, group) in [(0, GROUP), (8, 1)] {
            let mut body = Assembler::default();
            for earlier in 0..group {
                self.steps.iter().for_each(|&step| self.add_step(&mut body, &registers, step, earlier * self.lanes));
                for (id, _, offset) in inputs().filter(|(_, input, _)| matches!(input, Input::Counter(_))) {
                    let add = Operation::of(Opcode::Iadd, self.vectors[id].0).expect("lanes of any size add");
                    body.vector(add, true, [registers[id]; 2], Operand::Argument(offset + VECTOR_BYTES as i32));
                }
            }
            code.repeat(limit, (group * self.lanes) as i32, &body.0);
        }
        for (id, _, offset) in inputs().filter(|(_, input, _)| matches!(input, Input::Total(..))) {
            code.vector(Operation::STORE, true, [registers[id], 0], Operand::Argument(offset));
        }
        saved.for_each(|(register, place)| code.vector(Operation::LOAD_LOW, false, register, place));
        (0..self.bases.len()).rev().for_each(|index| code.pop(BASE_REGISTERS[index]));
        code.end();
        code.0
    }

    /// Adds a step for the vector that starts `later` rounds after the count.
    fn add_step(&self, code: &mut Assembler, registers: &[Register], step: Step, later: u32) {
        let register = |id: Id| Operand::Register(registers[id]);
        let (id, Access { address, kind, is_store, .. }) = match step {
            Step::Unary(operation, id, a) => {
                return code.vector(operation, self.is_wide(id), [registers[id], 0], register(a));
            }
            Step::Binary(operation, id, [a, b]) => {
                return code.vector(operation, self.is_wide(id), [registers[id], registers[a]], register(b));
            }
            Step::Access(id, access) => (id, access),
        };
        let base = BASE_REGISTERS[self.bases.iter().position(|&it| it == address.start).expect("each is listed")];
        let element = Operand::Element {
            base,
            size: kind.bytes(),
            offset: address.offset as i32 + (later * kind.bytes()) as i32,
        };
        let (own, scratch) = ([registers[id], 0], Operand::Register(SCRATCH));
        match (Operation::conversion(Opcode::Sextend, kind, self.vectors[id].0), is_store) {
            (widening, false) => code.vector(widening.unwrap_or(Operation::LOAD), self.is_wide(id), own, element),
            (None, true) => code.vector(Operation::STORE, self.is_wide(id), own, element),
            (Some(_), true) => {
                code.vector(Operation::EXTRACT_HALF, true, own, scratch);
                code.0.push(1);
                code.vector(Operation::PACK_INTS, false, [SCRATCH, registers[id]], scratch);
                if kind.bytes() == 1 {
                    code.vector(Operation::PACK_SHORTS, false, [SCRATCH; 2], scratch);
                }
                code.vector(
                    if kind.bytes() == 1 { Operation::STORE_LOW } else { Operation::STORE },
                    false,
                    [SCRATCH, 0],
                    element,
                );
            }
        }
    }
}
