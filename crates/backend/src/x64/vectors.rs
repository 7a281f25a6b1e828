//! Vector loops, in AVX2. `rax` counts their iterations, and each stream has a register with its first address.

use ijen_ir::vector::{Element, LaneOp, MAX_STREAMS, Step, VECTOR_BYTES, Vector, VectorLoop};
use ijen_ir::{BasicType, Binary, Kind, Unary, Value};

use super::arithmetic::rounding_mode;
use super::assembler::{Alu, Flag, LONG_VECTOR, RAX, Rm, Width, XMM_SCRATCH};
use super::moves::Place;
use super::{Emitter, width_of};
use crate::machine::{Constraints, Need, Register};
use crate::regalloc::Assigned;

/// The registers for the streams, from the end of the order in which the allocator uses them.
const STREAMS: [u8; MAX_STREAMS] = [2, 1, 7, 8, 9, 10, 11, 13];
/// Has the count at which the present loop ends.
const LIMIT: Register = Register(6);
/// A body of up to this many steps is repeated, so that an iteration of the main loop does several vectors.
const MAX_UNROLLED_STEPS: usize = 12;
const UNROLLED_VECTORS: usize = 4;
/// For the operand of the VEX prefix, in an instruction that has none.
pub(super) const UNUSED: Register = Register(0);

/// An instruction in the VEX encoding: its W bit, and its opcode map, implied prefix and opcode.
#[derive(Clone, Copy)]
pub(super) struct Opcode(pub Width, pub [u8; 3]);

const fn plain(opcode: u8) -> Opcode {
    Opcode(Width::Double, [1, 0, opcode])
}

pub(super) const fn packed(opcode: u8) -> Opcode {
    Opcode(Width::Double, [1, 1, opcode])
}

pub(super) const fn extended(opcode: u8) -> Opcode {
    Opcode(Width::Double, [2, 1, opcode])
}

pub(super) fn floating(lane: BasicType, opcode: u8) -> Opcode {
    if lane.size() == 4 { plain(opcode) } else { packed(opcode) }
}

/// `vpbroadcast` for lanes of this size.
pub(super) fn broadcast_opcode(bytes: usize) -> Opcode {
    extended([0x78, 0x79, 0x58, 0x59][bytes.ilog2() as usize])
}

pub(super) const VMOVUPS_LOAD: Opcode = plain(0x10);
pub(super) const VMOVUPS_STORE: Opcode = plain(0x11);
pub(super) const VMOVD_STORE: Opcode = packed(0x7e);
pub(super) const VMOVQ_STORE: Opcode = packed(0xd6);
pub(super) const VMOVQ_FROM_GENERAL: Opcode = Opcode(Width::Quad, [1, 1, 0x6e]);
const VEXTRACTI128: Opcode = Opcode(Width::Double, [3, 1, 0x39]);
pub(super) const VCVTPH2PS: Opcode = extended(0x13);
const VCVTPS2PH: Opcode = Opcode(Width::Double, [3, 1, 0x1d]);
const VPSHUFD: Opcode = packed(0x70);
const VPACKUSDW: Opcode = extended(0x2b);
const VPACKUSWB: Opcode = packed(0x67);
const VPMOVSXWD: Opcode = extended(0x23);
const VPMOVZXBW: Opcode = extended(0x30);
const VPMOVZXBD: Opcode = extended(0x31);
/// The predicates for floating-point lanes, which fail for NaN.
pub(super) const EQUAL: u8 = 0;
pub(super) const GREATER_OR_EQUAL: u8 = 0x1d;
pub(super) const GREATER: u8 = 0x1e;
pub(super) const VZEROUPPER: [u8; 3] = [0xc5, 0xf8, 0x77];

pub(super) fn binary_opcode(op: LaneOp, lane: BasicType) -> Opcode {
    use BasicType::{Double, Float, Long, Short};
    let size = lane.size().ilog2() as usize;
    let floating = |opcode| floating(lane, opcode);
    let shift = |opcode| Opcode(if lane == Long { Width::Quad } else { Width::Double }, [2, 1, opcode]);
    match (op, lane) {
        (LaneOp::Binary(op), _) => match (op, lane) {
            (Binary::Add, Float | Double) => floating(0x58),
            (Binary::Mul, Float | Double) => floating(0x59),
            (Binary::Sub, Float | Double) => floating(0x5c),
            (Binary::Div, Float | Double) => floating(0x5e),
            (Binary::Add, _) => packed([0xfc, 0xfd, 0xfe, 0xd4][size]),
            (Binary::Sub, _) => packed(0xf8 + size as u8),
            (Binary::Mul, Short) => packed(0xd5),
            (Binary::Mul, _) => extended(0x40),
            (Binary::And, _) => packed(0xdb),
            (Binary::Or, _) => packed(0xeb),
            (Binary::Xor, _) => packed(0xef),
            (Binary::Ushr, _) => shift(0x45),
            (Binary::Shr, _) => shift(0x46),
            (Binary::Shl, _) => shift(0x47),
            _ => unreachable!("{op:?} does not exist for {lane:?}"),
        },
        (LaneOp::Min, Float | Double) => floating(0x5d),
        (LaneOp::Max, Float | Double) => floating(0x5f),
        (LaneOp::Min, _) => [extended(0x38), packed(0xea), extended(0x39)][size],
        (LaneOp::Max, _) => [extended(0x3c), packed(0xee), extended(0x3d)][size],
        (LaneOp::Equal | LaneOp::Greater, Float | Double) => floating(0xc2),
        (LaneOp::Equal, Long) => extended(0x29),
        (LaneOp::Equal, _) => packed(0x74 + size as u8),
        (LaneOp::Greater, Long) => extended(0x37),
        (LaneOp::Greater, _) => packed(0x64 + size as u8),
    }
}

pub(super) fn unary_opcode(op: Unary, from: BasicType, to: BasicType) -> Opcode {
    use BasicType::{Byte, Double, Float, Int, Long, Short};
    // The opcodes that widen are in the order of the narrow type, and then of the wide one.
    let widening = |first: u8| extended(first + [0, 2, 3][from.size().ilog2() as usize] + to.size().ilog2() as u8 - 1);
    match (op, from, to) {
        (Unary::Sqrt, Float, _) => plain(0x51),
        (Unary::Sqrt, Double, _) => packed(0x51),
        (Unary::Abs, Int, _) => extended(0x1e),
        (Unary::ZeroExtend, ..) => widening(0x30),
        (Unary::Convert, Byte | Short | Int, Short | Int | Long) => widening(0x20),
        (Unary::Convert, Float, Int) => Opcode(Width::Double, [1, 2, 0x5b]),
        (Unary::Convert, Double, Int) => packed(0xe6),
        (Unary::Convert, Int, Float) => plain(0x5b),
        (Unary::Convert, Int, Double) => Opcode(Width::Double, [1, 2, 0xe6]),
        (Unary::Convert, Float, Double) => plain(0x5a),
        (Unary::Convert, Double, Float) => packed(0x5a),
        _ => unreachable!("{op:?} does not exist for {from:?}"),
    }
}

fn xmm(number: u8) -> Register {
    Register(16 + number)
}

/// A vector loop takes its operands from anywhere but the registers that it works in.
pub(super) fn constraints(code: &VectorLoop, inputs: &[Value]) -> Constraints {
    let mut constraints = Constraints::default();
    constraints.operands.extend(inputs.iter().map(|&input| (input, Need::Anywhere(None))));
    let general = STREAMS[..code.streams.len()].iter().map(|&number| Register(number)).chain([LIMIT]);
    for register in general.chain((0..code.registers as u8).map(xmm)) {
        constraints.reserved.insert(register);
    }
    constraints
}

impl Emitter<'_> {
    pub(super) fn avx(
        &mut self,
        Opcode(width, code): Opcode,
        bytes: usize,
        registers: [Register; 2],
        rm: impl Into<Rm>,
    ) {
        let [map, prefix, opcode] = code;
        let prefix = if bytes == VECTOR_BYTES { prefix | LONG_VECTOR } else { prefix };
        self.asm.vex(width, [map, prefix, opcode], registers[0], registers[1], rm);
    }

    pub(super) fn vector_loop(&mut self, node: &Assigned, code: &VectorLoop) {
        for (stream, &shift) in code.streams.iter().enumerate() {
            let address = Register(STREAMS[stream]);
            self.copy_to_scratch(node.operands[1 + 2 * stream]);
            let [array, index] = [1, 2].map(|it| self.graph.kind(self.graph[node.value].inputs[it + 2 * stream]));
            let start = if array == Kind::Reference { Rm::field(RAX, 0) } else { Rm::Memory(RAX, None, 0) };
            let shift = if index == Kind::Long { 0 } else { shift };
            self.asm.lea(Width::Quad, address, start);
            self.copy_to_scratch(node.operands[2 + 2 * stream]);
            self.asm.lea(Width::Quad, address, Rm::Memory(address, Some((RAX, shift)), 0));
        }
        for &step in &code.setup {
            self.vector_step(node, code, step, 0);
        }
        let end = self.asm.label();
        for [earlier, later] in &code.dependences {
            let ahead = Rm::Memory(Register(STREAMS[later.stream]), None, later.offset - earlier.offset - 1);
            self.asm.lea(Width::Quad, RAX, ahead);
            self.asm.alu(Width::Quad, Alu::Sub, RAX, Register(STREAMS[earlier.stream]));
            self.asm.alu_immediate(Width::Quad, Alu::Cmp, RAX, (code.lanes * later.memory.size() - 1) as i32);
            self.rarely(Flag::BELOW, move |this| {
                this.asm.load_immediate(RAX, 0);
                this.asm.jump(end);
            });
        }
        self.asm.load_immediate(RAX, 0);
        if code.body.len() <= MAX_UNROLLED_STEPS {
            self.repeat_vectors(node, code, UNROLLED_VECTORS);
        }
        self.repeat_vectors(node, code, 1);
        self.asm.bind(end);
        for &(op, total) in &code.totals {
            self.combine_lanes(op, total, code.lanes);
        }
        // Otherwise SSE instructions would be slow. Code with vectors of its own has none, and needs the upper halves.
        if !self.graph.has_vectors {
            self.asm.bytes(&VZEROUPPER);
        }
        self.copy_register(node.output(), RAX);
    }

    /// Only integers are allocated between a vector loop and its totals, so the register still has the result.
    pub(super) fn vector_total(&mut self, node: &Assigned, register: u8) {
        self.asm.op(width_of(self.graph.kind(node.value)), &[0x66, 0x0f, 0x7e], xmm(register).0, node.output());
    }

    /// A loop that does this many vectors at a time, while as many iterations are left.
    fn repeat_vectors(&mut self, node: &Assigned, code: &VectorLoop, vectors: usize) {
        let iterations = (vectors * code.lanes) as i32;
        let end = self.asm.label();
        self.copy(Place::Register(LIMIT), self.place(node.operands[0]));
        self.asm.alu_immediate(Width::Quad, Alu::And, LIMIT, -iterations);
        self.asm.alu(Width::Quad, Alu::Cmp, RAX, LIMIT);
        self.asm.jump_if(Flag::EQUAL, end);
        self.asm.align(16);
        let start = self.asm.here();
        for vector in 0..vectors {
            for &step in &code.body {
                self.vector_step(node, code, step, vector * code.lanes);
            }
        }
        self.asm.alu_immediate(Width::Quad, Alu::Add, RAX, iterations);
        self.asm.alu(Width::Quad, Alu::Cmp, RAX, LIMIT);
        self.asm.jump_if(Flag::BELOW, start);
        self.asm.bind(end);
    }

    /// A step for the vector that starts `later` iterations after the count.
    fn vector_step(&mut self, node: &Assigned, code: &VectorLoop, step: Step, later: usize) {
        let bytes = |vector: Vector| vector.lane.size() * code.lanes;
        let address = |Element { stream, offset, .. }| {
            let shift = code.streams[stream];
            Rm::Memory(Register(STREAMS[stream]), Some((RAX, shift)), offset + (later << shift) as i32)
        };
        match step {
            Step::Broadcast(vector, position) => {
                let result = xmm(vector.register);
                self.copy_to_scratch(node.operands[1 + 2 * code.streams.len() + position]);
                self.avx(VMOVQ_FROM_GENERAL, 16, [result, UNUSED], RAX);
                self.avx(broadcast_opcode(vector.lane.size()), bytes(vector), [result, UNUSED], result);
            }
            Step::LaneNumbers(vector) => {
                let numbers = self.asm.label();
                let opcode = [VMOVUPS_LOAD, VPMOVZXBW, VPMOVZXBD][vector.lane.size().ilog2() as usize];
                self.avx(opcode, bytes(vector), [xmm(vector.register), UNUSED], Rm::Label(numbers));
                let lanes = Vec::from_iter(0..code.lanes as u8);
                self.deferred.push(Box::new(move |this| {
                    this.asm.bind(numbers);
                    this.asm.bytes(&lanes);
                }));
            }
            Step::Load(vector, element) => {
                let opcode = match element.memory {
                    memory if memory.size() == vector.lane.size() => VMOVUPS_LOAD,
                    BasicType::Char => extended(0x33),
                    BasicType::Short => VPMOVSXWD,
                    _ => extended(0x21),
                };
                self.avx(opcode, bytes(vector), [xmm(vector.register), UNUSED], address(element));
            }
            Step::Store(vector, element) => self.store_vector(vector, code.lanes, element.memory, address(element)),
            Step::Unary(op @ (Unary::Rint | Unary::Floor | Unary::Ceil), result, x) => {
                let vround = Opcode(Width::Double, [3, 1, if x.lane == BasicType::Float { 8 } else { 9 }]);
                self.avx(vround, bytes(x), [xmm(result.register), UNUSED], xmm(x.register));
                self.asm.bytes(&[rounding_mode(op)]);
            }
            Step::Unary(Unary::FromHalf, result, x) => {
                self.shorts_to_scratch(xmm(x.register), bytes(x));
                self.avx(VCVTPH2PS, bytes(x), [xmm(result.register), UNUSED], XMM_SCRATCH);
            }
            Step::Unary(Unary::ToHalf, result, x) => {
                self.halves_to_scratch(xmm(x.register), bytes(x));
                self.avx(VPMOVSXWD, bytes(x), [xmm(result.register), UNUSED], XMM_SCRATCH);
            }
            Step::Unary(op, result, x) => {
                let opcode = unary_opcode(op, x.lane, result.lane);
                self.avx(opcode, bytes(result).max(bytes(x)), [xmm(result.register), UNUSED], xmm(x.register));
            }
            Step::Binary(op, result, [x, y]) => {
                let registers = [xmm(result.register), xmm(x.register)];
                self.avx(binary_opcode(op, result.lane), bytes(result), registers, xmm(y.register));
                match (op, result.lane) {
                    (LaneOp::Equal, BasicType::Float | BasicType::Double) => self.asm.bytes(&[EQUAL]),
                    (LaneOp::Greater, BasicType::Float | BasicType::Double) => self.asm.bytes(&[GREATER]),
                    _ => {}
                }
            }
        }
    }

    fn upper_half_to_scratch(&mut self, register: Register) {
        self.avx(VEXTRACTI128, VECTOR_BYTES, [register, UNUSED], XMM_SCRATCH);
        self.asm.bytes(&[1]);
    }

    /// Packs `int`s that have no bit above the 16th.
    fn shorts_to_scratch(&mut self, register: Register, bytes: usize) {
        if bytes == VECTOR_BYTES {
            self.upper_half_to_scratch(register);
        }
        self.avx(VPACKUSDW, 16, [XMM_SCRATCH, register], XMM_SCRATCH);
    }

    /// Converts `float`s to binary16.
    pub(super) fn halves_to_scratch(&mut self, register: Register, bytes: usize) {
        const TO_NEAREST: u8 = 0;
        self.avx(VCVTPS2PH, bytes, [register, UNUSED], XMM_SCRATCH);
        self.asm.bytes(&[TO_NEAREST]);
    }

    fn store_vector(&mut self, vector: Vector, lanes: usize, memory: BasicType, address: Rm) {
        let mut register = xmm(vector.register);
        if memory.size() < vector.lane.size() {
            self.shorts_to_scratch(register, vector.lane.size() * lanes);
            if memory.size() == 1 {
                self.avx(VPACKUSWB, 16, [XMM_SCRATCH; 2], XMM_SCRATCH);
            }
            register = XMM_SCRATCH;
        }
        let bytes = memory.size() * lanes;
        let opcode = match bytes {
            4 => VMOVD_STORE,
            8 => VMOVQ_STORE,
            _ => VMOVUPS_STORE,
        };
        self.avx(opcode, bytes, [register, UNUSED], address);
    }

    /// Leaves the result in the first lane.
    fn combine_lanes(&mut self, op: LaneOp, total: Vector, lanes: usize) {
        let register = xmm(total.register);
        let mut bytes = total.lane.size() * lanes;
        while bytes > total.lane.size() {
            if bytes == VECTOR_BYTES {
                self.upper_half_to_scratch(register);
            } else {
                self.avx(VPSHUFD, 16, [XMM_SCRATCH, UNUSED], register);
                self.asm.bytes(&[if bytes == 16 { 0b1110 } else { 0b01 }]);
            }
            self.avx(binary_opcode(op, total.lane), 16, [register; 2], XMM_SCRATCH);
            bytes /= 2;
        }
    }
}
