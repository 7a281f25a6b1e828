//! The AVX2 instructions of a kernel. Cranelift's own vectors have half the width.

use cranelift_codegen::ir::types::{F32, F64, I8, I16, I32, I64};
use cranelift_codegen::ir::{Opcode, Type};

/// One of the 16 vector registers.
pub(super) type Register = u8;

/// The numbers of the general registers.
const RAX: u8 = 0;
const RDI: u8 = 7;
pub(super) const BASE_REGISTERS: [u8; 10] = [1, 2, 6, 8, 9, 10, 11, 3, 14, 15];

/// An instruction in the VEX encoding: its opcode map, its implied prefix, its W bit and its opcode.
#[derive(Clone, Copy)]
pub(super) struct Operation(u8, u8, bool, u8);

const fn plain(opcode: u8) -> Operation {
    Operation(1, 0, false, opcode)
}

const fn packed(opcode: u8) -> Operation {
    Operation(1, 1, false, opcode)
}

const fn extended(opcode: u8) -> Operation {
    Operation(2, 1, false, opcode)
}

impl Operation {
    pub const LOAD: Self = plain(0x10);
    pub const STORE: Self = plain(0x11);
    pub const LOAD_LOW: Self = Self(1, 2, false, 0x7e);
    pub const STORE_LOW: Self = packed(0xd6);
    /// Its operands are the other way round, and a byte follows it.
    pub const EXTRACT_HALF: Self = Self(3, 1, false, 0x39);
    pub const PACK_INTS: Self = packed(0x6b);
    pub const PACK_SHORTS: Self = packed(0x63);

    pub fn broadcast(lane: Type) -> Self {
        extended([0x78, 0x79, 0x58, 0x59][lane.bytes().ilog2() as usize])
    }

    /// What a scalar instruction is for lanes of this type. A shift takes a distance in each lane.
    pub fn of(opcode: Opcode, lane: Type) -> Option<Self> {
        let float = |opcode| if lane == F32 { plain(opcode) } else { packed(opcode) };
        Some(match (opcode, lane) {
            (Opcode::Iadd, _) => packed([0xfc, 0xfd, 0xfe, 0xd4][lane.bytes().ilog2() as usize]),
            (Opcode::Isub, _) => packed(0xf8 + lane.bytes().ilog2() as u8),
            (Opcode::Imul, I16) => packed(0xd5),
            (Opcode::Imul, I32) => extended(0x40),
            (Opcode::Band, _) => packed(0xdb),
            (Opcode::Bor, _) => packed(0xeb),
            (Opcode::Bxor, _) => packed(0xef),
            (Opcode::Smin, I32) => extended(0x39),
            (Opcode::Smax, I32) => extended(0x3d),
            (Opcode::Iabs, I32) => extended(0x1e),
            (Opcode::Ishl, I32 | I64) => Self(2, 1, lane == I64, 0x47),
            (Opcode::Ushr, I32 | I64) => Self(2, 1, lane == I64, 0x45),
            (Opcode::Sshr, I32) => extended(0x46),
            (Opcode::Fadd, _) => float(0x58),
            (Opcode::Fmul, _) => float(0x59),
            (Opcode::Fsub, _) => float(0x5c),
            (Opcode::Fdiv, _) => float(0x5e),
            (Opcode::Sqrt, _) => float(0x51),
            _ => return None,
        })
    }

    pub fn conversion(opcode: Opcode, from: Type, to: Type) -> Option<Self> {
        Some(match (opcode, from, to) {
            (Opcode::Sextend, I8, I32) => extended(0x21),
            (Opcode::Sextend, I16, I32) => extended(0x23),
            (Opcode::Sextend, I32, I64) => extended(0x25),
            (Opcode::FcvtFromSint, I32, F32) => plain(0x5b),
            (Opcode::FcvtFromSint, I32, F64) => Self(1, 2, false, 0xe6),
            (Opcode::Fpromote, F32, F64) => plain(0x5a),
            _ => return None,
        })
    }
}

#[derive(Clone, Copy)]
pub(super) enum Operand {
    Register(Register),
    /// At this offset in the kernel's argument.
    Argument(i32),
    /// At `base + offset`, and an element of `size` bytes further for each round.
    Element {
        base: u8,
        size: u32,
        offset: i32,
    },
}

/// Code whose argument is in `rdi`, and that counts its rounds in `rax`.
#[derive(Default)]
pub(super) struct Assembler(pub Vec<u8>);

impl Assembler {
    fn operand(&mut self, register: u8, operand: Operand) {
        let register = (register & 7) << 3;
        match operand {
            Operand::Register(other) => self.0.push(0xc0 | register | other & 7),
            Operand::Argument(offset) => {
                self.0.push(0x80 | register | RDI);
                self.0.extend(offset.to_le_bytes());
            }
            Operand::Element { base, size, offset } => {
                self.0.extend([0x84 | register, (size.ilog2() as u8) << 6 | RAX << 3 | base & 7]);
                self.0.extend(offset.to_le_bytes());
            }
        }
    }

    /// `first` is 0 for an operation that has only two operands. It works on 32 bytes if `is_wide`, and else on 16.
    pub fn vector(&mut self, operation: Operation, is_wide: bool, [result, first]: [Register; 2], operand: Operand) {
        let Operation(map, prefix, w, opcode) = operation;
        let other = match operand {
            Operand::Register(other) | Operand::Element { base: other, .. } => other,
            Operand::Argument(_) => RDI,
        };
        let high_bits = (result >> 3) << 7 | (other >> 3) << 5;
        let shape = u8::from(w) << 7 | (!first & 15) << 3 | u8::from(is_wide) << 2 | prefix;
        self.0.extend([0xc4, (high_bits ^ 0xe0) | map, shape, opcode]);
        self.operand(result, operand);
    }

    fn general(&mut self, opcode: u8, register: u8, offset: i32) {
        self.0.extend([0x48 | (register >> 3) << 2, opcode]);
        self.operand(register, Operand::Argument(offset));
    }

    /// Pushes a general register, and loads it from the argument.
    pub fn push_and_load(&mut self, register: u8, offset: i32) {
        self.0.extend([0x40 | register >> 3, 0x50 | register & 7]);
        self.general(0x8b, register, offset);
    }

    pub fn pop(&mut self, register: u8) {
        self.0.extend([0x40 | register >> 3, 0x58 | register & 7]);
    }

    /// Pushes `rax` and clears it.
    pub fn begin(&mut self) {
        self.0.extend([0x50, 0x31, 0xc0]);
    }

    /// Repeats `body`, which does `rounds`, until the count has reached the number at `limit` in the argument.
    pub fn repeat(&mut self, limit: i32, rounds: i32, body: &[u8]) {
        let mut round = Self(body.to_vec());
        round.0.extend([0x48, 0x05].into_iter().chain(rounds.to_le_bytes()));
        let length = round.0.len() as i32;
        self.0.extend([0xe9].into_iter().chain(length.to_le_bytes()));
        round.general(0x3b, RAX, limit);
        let back = -(round.0.len() as i32 + 6);
        self.0.extend(round.0.into_iter().chain([0x0f, 0x82]).chain(back.to_le_bytes()));
    }

    /// Pops `rax`, clears the upper halves, which slow other code down, and returns.
    pub fn end(&mut self) {
        self.0.extend([0x58, 0xc5, 0xf8, 0x77, 0xc3]);
    }
}
