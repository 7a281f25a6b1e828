//! Operations on a short run of array elements, each a few masked AVX-512 instructions with no branch on the length.
//!
//! They use `zmm16`, `zmm17` and `k1` to `k3`, which no value is allocated to and which need no `vzeroupper`.

use ijen_heap::layout::ARRAY_DATA;
use ijen_ir::{BasicType, ShortRun};

use super::assembler::{RAX, Rm, Width};
use super::{Emitter, Operand};
use crate::machine::Register;
use crate::regalloc::Assigned;

/// The length of the longest run.
pub(super) const MAX_BYTES: usize = 64;

const ELEMENTS: u8 = 16;
const WANTED: u8 = 17;
const MASK: u8 = 1;
const FOUND: u8 = 2;
const BEFORE_FOUND: u8 = 3;
/// The predicates of `vpcmpu`.
const EQUAL: u8 = 0;
const BELOW: u8 = 1;
const NOT_EQUAL: u8 = 4;

/// The fields of an EVEX instruction on 512 bits.
#[derive(Clone, Copy)]
struct Evex {
    /// The opcode map, the implied prefix and the opcode.
    code: [u8; 3],
    is_wide: bool,
    is_masked: bool,
    /// Whether the elements that the mask leaves out become 0.
    zeroes: bool,
    /// Whether the last operand is a register from 16 on.
    is_high: bool,
}

impl Evex {
    fn masked(code: [u8; 3], is_wide: bool) -> Self {
        Self { code, is_wide, is_masked: true, zeroes: false, is_high: false }
    }

    /// `vmovdqu` for elements of a type, from memory or else to it.
    fn moving(element: BasicType, loads: bool) -> Self {
        let code = [1, if element.size() < 4 { 3 } else { 2 }, if loads { 0x6f } else { 0x7f }];
        Self { zeroes: loads, ..Self::masked(code, matches!(element.size(), 2 | 8)) }
    }

    /// `vpcmpu` for elements of a type.
    fn comparing(element: BasicType) -> Self {
        Self::masked([3, 1, if element.size() < 4 { 0x3e } else { 0x1e }], matches!(element.size(), 2 | 8))
    }
}

impl Emitter<'_> {
    /// A memory operand must have no displacement, since EVEX scales a short one.
    fn evex(&mut self, evex: Evex, register: u8, second: Option<u8>, rm: Rm) {
        let Evex { code: [map, prefix, opcode], is_wide, is_masked, zeroes, is_high } = evex;
        let second = second.unwrap_or(0);
        let extension = super::assembler::Assembler::extension(register, rm) | u8::from(is_high) << 1;
        self.asm.bytes(&[
            0x62,
            !extension << 5 | !register & 16 | map,
            u8::from(is_wide) << 7 | (!second & 15) << 3 | 4 | prefix,
            u8::from(zeroes) << 7 | 0x40 | (!second & 16) >> 1 | if is_masked { MASK } else { 0 },
            opcode,
        ]);
        self.asm.operands(register, rm);
    }

    /// The elements from an index on. The array is the input at `first`, and the index the next.
    fn run_at(&mut self, node: &Assigned, first: usize, element: BasicType) -> Rm {
        let shift = element.size().ilog2() as u8;
        self.asm.lea(Width::Quad, RAX, Rm::field(node.register(first), ARRAY_DATA as i32));
        match self.operand(node, first + 1) {
            Operand::Immediate(0) => Rm::Memory(RAX, None, 0),
            _ => Rm::Memory(RAX, Some((node.register(first + 1), shift)), 0),
        }
    }

    fn load_run(&mut self, node: &Assigned, first: usize, element: BasicType) {
        let run = self.run_at(node, first, element);
        self.evex(Evex::moving(element, true), ELEMENTS, None, run);
    }

    fn store_run(&mut self, node: &Assigned, element: BasicType) {
        let run = self.run_at(node, 1, element);
        self.evex(Evex::moving(element, false), ELEMENTS, None, run);
    }

    /// Gives the index of the lowest bit of a mask, or 64.
    fn first_of_mask(&mut self, node: &Assigned, mask: u8) {
        self.asm.vex(Width::Quad, [1, 3, 0x93], RAX, Register(0), Register(mask));
        self.asm.op(Width::Quad, &[0xf3, 0x0f, 0xbc], node.output().0, RAX);
    }

    fn broadcast_wanted(&mut self, element: BasicType, source: Register) {
        let code = [2, 1, if element.size() == 1 { 0x7a } else { 0x7b }];
        self.evex(Evex { is_masked: false, ..Evex::masked(code, false) }, WANTED, None, source.into());
    }

    fn narrow_run(&mut self, node: &Assigned, greatest: u8) {
        self.load_run(node, 3, BasicType::Char);
        self.asm.load_immediate(RAX, greatest.into());
        self.broadcast_wanted(BasicType::Char, RAX);
        let compare = Evex { is_high: true, ..Evex::comparing(BasicType::Char) };
        self.evex(compare, FOUND, Some(WANTED), Register(ELEMENTS % 16).into());
        self.asm.bytes(&[BELOW]);
        // The bits below the lowest of `x` are `(x - 1) & !x`: `kmovq`, `dec`, `kmovq`, `kandnq`. Then `kandq`.
        self.asm.vex(Width::Quad, [1, 3, 0x93], RAX, Register(0), Register(FOUND));
        self.asm.op(Width::Quad, &[0xff], 1, RAX);
        self.asm.vex(Width::Quad, [1, 3, 0x92], Register(BEFORE_FOUND), Register(0), RAX);
        for (opcode, target, first) in [(0x42, BEFORE_FOUND, FOUND), (0x41, MASK, MASK)] {
            self.asm.bytes(&[0xc4, 0xe1, 0x84 | (!first & 15) << 3, opcode, 0xc0 | target << 3 | BEFORE_FOUND]);
        }
        let run = self.run_at(node, 1, BasicType::Byte);
        self.evex(Evex::masked([2, 2, 0x30], false), ELEMENTS, None, run);
        self.first_of_mask(node, FOUND);
    }

    pub(super) fn short_run(&mut self, node: &Assigned, op: ShortRun) {
        // `bzhi` and `kmovq` leave a bit for each element.
        self.asm.op(Width::Quad, &[0xc7], 0, RAX);
        self.asm.bytes(&[0xff; 4]);
        self.asm.vex(Width::Quad, [2, 0, 0xf5], RAX, node.register(0), RAX);
        self.asm.vex(Width::Quad, [1, 3, 0x92], Register(MASK), Register(0), RAX);
        match op {
            ShortRun::Copy(element) => {
                self.load_run(node, 3, element);
                self.store_run(node, element);
            }
            ShortRun::Widen => {
                let run = self.run_at(node, 3, BasicType::Byte);
                self.evex(Evex { zeroes: true, ..Evex::masked([2, 1, 0x30], false) }, ELEMENTS, None, run);
                self.store_run(node, BasicType::Char);
            }
            ShortRun::Narrow(greatest) => self.narrow_run(node, greatest),
            ShortRun::Mismatch(element) => {
                self.load_run(node, 3, element);
                let run = self.run_at(node, 1, element);
                self.evex(Evex::comparing(element), MASK, Some(ELEMENTS), run);
                self.asm.bytes(&[NOT_EQUAL]);
                self.first_of_mask(node, MASK);
            }
            ShortRun::Find(element) | ShortRun::FindAbove(element) => {
                self.broadcast_wanted(element, node.register(3));
                let run = self.run_at(node, 1, element);
                self.evex(Evex::comparing(element), MASK, Some(WANTED), run);
                // The operands are the other way round, so "above" is "below".
                self.asm.bytes(&[if op == ShortRun::Find(element) { EQUAL } else { BELOW }]);
                self.first_of_mask(node, MASK);
            }
        }
    }
}
