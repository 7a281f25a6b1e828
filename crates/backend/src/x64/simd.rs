//! Vectors that are values of the graph, in AVX2.
//!
//! Code that has any encodes its scalar instructions with VEX too, since older ones are slow beside the upper halves of
//! registers. It clears those halves whenever it leaves for other code.

use ijen_ir::simd::{Extent, Simd};
use ijen_ir::vector::VECTOR_BYTES;
use ijen_ir::{Access, BasicType, Binary, Cond};

use super::assembler::{RAX, RSP, Rm, Width, XMM_SCRATCH};
use super::vectors::{
    EQUAL, GREATER, GREATER_OR_EQUAL, Opcode, UNUSED, VMOVD_STORE, VMOVQ_FROM_GENERAL, VMOVQ_STORE, VMOVUPS_LOAD,
    VMOVUPS_STORE, VZEROUPPER, binary_opcode, broadcast_opcode, extended, floating, packed, unary_opcode,
};
use super::{Emitter, Operand};
use crate::machine::{Register, VECTOR_SLOTS};
use crate::regalloc::Assigned;

/// The length of an instruction on `xmm` registers.
const SHORT: usize = 16;
const VPXOR: Opcode = packed(0xef);
const VPEXTRB: Opcode = Opcode(Width::Double, [3, 1, 0x14]);
const VPEXTRW: Opcode = Opcode(Width::Double, [3, 1, 0x15]);

/// An opcode whose W bit tells lanes of 8 bytes from those of 4.
fn sized(lane: BasicType, opcode: u8) -> Opcode {
    Opcode(if lane.size() == 8 { Width::Quad } else { Width::Double }, [2, 1, opcode])
}

impl Emitter<'_> {
    pub(super) fn load_vector_slot(&mut self, register: Register, slot: u32) {
        self.avx(VMOVUPS_LOAD, VECTOR_BYTES, [register, UNUSED], Rm::at(RSP, 8 * slot as usize));
    }

    pub(super) fn store_vector_slot(&mut self, slot: u32, register: Register) {
        self.avx(VMOVUPS_STORE, VECTOR_BYTES, [register, UNUSED], Rm::at(RSP, 8 * slot as usize));
    }

    /// Where a vector in a register is during a call that preserves only the register's first 8 bytes.
    pub(super) fn save_slot(&self, register: Register) -> u32 {
        let index = self.allocation.vector_registers.iter().take_while(|&it| it != register).count();
        self.outgoing_slots + self.allocation.slot_count + VECTOR_SLOTS * index as u32
    }

    pub(super) fn clear_upper_halves(&mut self) {
        if self.graph.has_vectors {
            self.asm.bytes(&VZEROUPPER);
        }
    }

    /// Comes before a call of the runtime or of a stub.
    pub(super) fn save_vectors(&mut self) {
        for register in self.live_vectors.iter() {
            self.store_vector_slot(self.save_slot(register), register);
        }
        self.clear_upper_halves();
    }

    pub(super) fn restore_vectors(&mut self) {
        for register in self.live_vectors.iter() {
            self.load_vector_slot(register, self.save_slot(register));
        }
    }

    pub(super) fn load_lanes(&mut self, node: &Assigned, access: Access, extent: Extent) {
        let (opcode, bytes, mask) = match extent {
            Extent::Masked(lane) => (sized(lane, 0x8c), VECTOR_BYTES, Some(node.register(0))),
            Extent::Bytes(bytes @ ..16) => (broadcast_opcode(bytes.into()), SHORT, None),
            Extent::Bytes(bytes) => (VMOVUPS_LOAD, bytes.into(), None),
        };
        let address = self.address_from(node, access, mask.is_some().into(), RAX);
        self.avx(opcode, bytes, [node.output(), mask.unwrap_or(UNUSED)], address);
    }

    pub(super) fn store_lanes(&mut self, node: &Assigned, access: Access, extent: Extent) {
        let (opcode, bytes, mask) = match extent {
            Extent::Masked(lane) => (sized(lane, 0x8e), VECTOR_BYTES, Some(node.register(1))),
            Extent::Bytes(bytes @ ..16) => {
                ([VPEXTRB, VPEXTRW, VMOVD_STORE, VMOVQ_STORE][bytes.ilog2() as usize], SHORT, None)
            }
            Extent::Bytes(bytes) => (VMOVUPS_STORE, bytes.into(), None),
        };
        let address = self.address_from(node, access, 1 + usize::from(mask.is_some()), RAX);
        self.avx(opcode, bytes, [node.register(0), mask.unwrap_or(UNUSED)], address);
        if let Extent::Bytes(1 | 2) = extent {
            self.asm.bytes(&[0]);
        }
    }

    pub(super) fn simd(&mut self, node: &Assigned, op: Simd) {
        let result = node.output();
        let (opcode, immediate) = match op {
            Simd::Constant(index) => return self.vector_constant(result, self.graph.vector_constants[index as usize]),
            Simd::Broadcast(lane) => {
                self.avx(VMOVQ_FROM_GENERAL, SHORT, [result, UNUSED], node.register(0));
                return self.avx(broadcast_opcode(lane.size()), VECTOR_BYTES, [result, UNUSED], result);
            }
            Simd::Shift(op, lane) => return self.shift_lanes(node, op, lane),
            Simd::FusedMultiplyAdd(lane) => return self.multiply_add_lanes(node, lane),
            Simd::DropBytes(count) => {
                self.avx(packed(0x73), VECTOR_BYTES, [Register(3), result], node.register(0));
                return self.asm.bytes(&[count]);
            }
            Simd::FirstLong => {
                return self.avx(Opcode(Width::Quad, [1, 1, 0x7e]), SHORT, [node.register(0), UNUSED], result);
            }
            Simd::Binary(op, lane) => (binary_opcode(op, lane), None),
            Simd::Unary(op, from, to) => (unary_opcode(op, from, to), None),
            Simd::Compare(Cond::Eq, lane) => (floating(lane, 0xc2), Some(EQUAL)),
            Simd::Compare(cond, lane) => {
                (floating(lane, 0xc2), Some(if cond == Cond::Ge { GREATER_OR_EQUAL } else { GREATER }))
            }
            Simd::Blend => (Opcode(Width::Double, [3, 1, 0x4c]), Some(node.register(2).0 << 4)),
            Simd::MultiplyLowHalves => (packed(0xf4), None),
            Simd::SumDistances => (packed(0xf6), None),
            Simd::ShuffleBytes => (extended(0x00), None),
            Simd::PermuteInts => (extended(0x36), None),
            Simd::PermuteLongs(choices) => (Opcode(Width::Quad, [3, 1, 0x00]), Some(choices)),
            Simd::SignBits(BasicType::Byte) => (packed(0xd7), None),
            Simd::SignBits(lane) => (floating(lane, 0x50), None),
        };
        let [first, second] = match node.operands.len() {
            1 => [UNUSED, node.register(0)],
            _ => [node.register(0), node.register(1)],
        };
        self.avx(opcode, VECTOR_BYTES, [result, first], second);
        self.asm.bytes(immediate.as_slice());
    }

    fn vector_constant(&mut self, result: Register, bytes: [u8; VECTOR_BYTES]) {
        if bytes == [0; VECTOR_BYTES] {
            return self.avx(VPXOR, SHORT, [result; 2], result);
        }
        let label = self.asm.label();
        self.avx(VMOVUPS_LOAD, VECTOR_BYTES, [result, UNUSED], Rm::Label(label));
        self.deferred.push(Box::new(move |this| {
            this.asm.align(16);
            this.asm.bind(label);
            this.asm.bytes(&bytes);
        }));
    }

    fn shift_lanes(&mut self, node: &Assigned, op: Binary, lane: BasicType) {
        let (size, result, x) = (lane.size().ilog2() as u8, node.output(), node.register(0));
        let (extension, by_register) = match op {
            Binary::Ushr => (2, 0xd0),
            Binary::Shr => (4, 0xe0),
            _ => (6, 0xf0),
        };
        if let Operand::Immediate(distance) = self.operand(node, 1) {
            self.avx(packed(0x70 + size), VECTOR_BYTES, [Register(extension), result], x);
            self.asm.bytes(&[distance as u8]);
        } else {
            self.avx(VMOVQ_FROM_GENERAL, SHORT, [XMM_SCRATCH, UNUSED], node.register(1));
            self.avx(packed(by_register + size), VECTOR_BYTES, [result, x], XMM_SCRATCH);
        }
    }

    fn multiply_add_lanes(&mut self, node: &Assigned, lane: BasicType) {
        let [x, y, z] = [0, 1, 2].map(|index| node.register(index));
        let result = node.output();
        if result == x || result == y {
            self.avx(sized(lane, 0xa8), VECTOR_BYTES, [result, if result == x { y } else { x }], z);
        } else {
            self.copy_register(result, z);
            self.avx(sized(lane, 0xb8), VECTOR_BYTES, [result, x], y);
        }
    }
}
