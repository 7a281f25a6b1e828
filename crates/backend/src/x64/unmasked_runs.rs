//! Searches in a run of up to 32 bytes, and copies of a constant count, in AVX2 and with no branch on the length.
//!
//! AVX2 cannot mask bytes, and a load must not pass the end of its array. So each of a search's two loads ends within
//! the run, and may start in the array's header, which is as long as a load. The bits for what lies before the run are
//! shifted out.

use ijen_heap::layout::ARRAY_DATA;
use ijen_ir::{BasicType, ShortRun};

use super::assembler::{Alu, RAX, RCX, RDX, Rm, Width, XMM_SCRATCH};
use super::vectors::{Opcode, UNUSED, VMOVQ_FROM_GENERAL, VMOVUPS_LOAD, VMOVUPS_STORE, broadcast_opcode, packed};
use super::{Emitter, Operand};
use crate::machine::{Register, RegisterSet};
use crate::regalloc::Assigned;

/// The bytes of a load.
const LOAD: usize = 16;
const _: () = assert!(LOAD == ARRAY_DATA);
/// The length of the longest run.
pub(super) const MAX_BYTES: usize = 2 * LOAD;

const VPCMPEQB: Opcode = packed(0x74);
const VPMINUB: Opcode = packed(0xda);
const VPMOVMSKB: Opcode = packed(0xd7);
const SHLX: [u8; 3] = [2, 1, 0xf7];
const CMOVB: [u8; 2] = [0x0f, 0x42];
const TZCNT: [u8; 3] = [0xf3, 0x0f, 0xbc];
const SHIFT_RIGHT: u8 = 5;

/// The registers that an operation overwrites, besides its result and the scratch ones.
pub(super) fn reserved(op: ShortRun, count: Option<i64>) -> RegisterSet {
    let mut registers = RegisterSet::default();
    if !fits_one_load(count) || op.written().is_some() {
        registers.insert(RCX);
    }
    if let ShortRun::Mismatch(_) | ShortRun::Copy(_) = op {
        registers.insert(RDX);
    }
    registers
}

fn fits_one_load(count: Option<i64>) -> bool {
    count.is_some_and(|count| count <= LOAD as i64)
}

impl Emitter<'_> {
    /// Moves a vector if the run is longer than one, and two words that may overlap. All loads precede all stores.
    pub(super) fn constant_copy(&mut self, node: &Assigned, element: BasicType) {
        let count = self.graph.number(self.graph[node.value].inputs[0]).expect("the count is a constant");
        let bytes = count as usize * element.size();
        let Some(magnitude) = bytes.min(8).checked_ilog2() else { return };
        let width = [Width::Byte, Width::Word, Width::Double, Width::Quad][magnitude as usize];
        let words = [(RCX, bytes.saturating_sub(LOAD)), (RAX, bytes - (1 << magnitude))];
        let words = &words[usize::from(bytes.is_power_of_two() && bytes < LOAD)..];
        self.point_before_run(node, 1, element.size().ilog2() as u8, RDX);
        self.point_before_run(node, 3, element.size().ilog2() as u8, RAX);
        if bytes > LOAD {
            self.avx(VMOVUPS_LOAD, LOAD, [XMM_SCRATCH, UNUSED], Rm::at(RAX, ARRAY_DATA));
        }
        for &(word, offset) in words {
            let source = Rm::at(RAX, ARRAY_DATA + offset);
            match width {
                Width::Byte | Width::Word => self.asm.op(Width::Double, &[0x0f, 0xb6 + width as u8], word.0, source),
                _ => self.asm.load(width, word, source),
            }
        }
        if bytes > LOAD {
            self.avx(VMOVUPS_STORE, LOAD, [XMM_SCRATCH, UNUSED], Rm::at(RDX, ARRAY_DATA));
        }
        for &(word, offset) in words {
            self.asm.store(width, Rm::at(RDX, ARRAY_DATA + offset), word);
        }
    }

    pub(super) fn short_search(&mut self, node: &Assigned, op: ShortRun) {
        let (count, result) = (node.register(0), node.output());
        self.point_before_run(node, 1, 0, RAX);
        if let ShortRun::Mismatch(_) = op {
            self.point_before_run(node, 3, 0, RDX);
        }
        if fits_one_load(self.graph.number(self.graph[node.value].inputs[0])) {
            self.mark_bytes(node, op, count, result);
        } else {
            self.asm.load_immediate(RCX, LOAD as u64);
            self.asm.alu(Width::Double, Alu::Cmp, count, RCX);
            self.asm.op(Width::Double, &CMOVB, RCX.0, count);
            self.mark_bytes(node, op, RCX, result);
            self.mark_bytes(node, op, count, RAX);
            self.asm.alu(Width::Quad, Alu::Or, result, RAX);
        }
        self.asm.shift(Width::Quad, SHIFT_RIGHT, result, LOAD as u8);
        self.asm.op(Width::Quad, &TZCNT, result.0, result);
    }

    /// Sets a register to the address that is a load before the run whose array is the input at `first`.
    fn point_before_run(&mut self, node: &Assigned, first: usize, shift: u8, address: Register) {
        self.asm.lea(Width::Quad, address, Rm::field(node.register(first), 0));
        if self.operand(node, first + 1) != Operand::Immediate(0) {
            self.asm.lea(Width::Quad, address, Rm::Memory(address, Some((node.register(first + 1), shift)), 0));
        }
    }

    /// Looks at the load that ends at the index `end`, and sets the bit `LOAD + index` for each byte that is sought.
    fn mark_bytes(&mut self, node: &Assigned, op: ShortRun, end: Register, bits: Register) {
        let [own, other] = [RAX, RDX].map(|start| Rm::Memory(start, Some((end, 0)), 0));
        match op {
            ShortRun::Mismatch(BasicType::Byte) => self.avx(VMOVUPS_LOAD, LOAD, [XMM_SCRATCH, UNUSED], other),
            ShortRun::Find(BasicType::Byte) | ShortRun::FindAbove(BasicType::Byte) => {
                self.avx(VMOVQ_FROM_GENERAL, LOAD, [XMM_SCRATCH, UNUSED], node.register(3));
                self.avx(broadcast_opcode(1), LOAD, [XMM_SCRATCH, UNUSED], XMM_SCRATCH);
            }
            _ => unreachable!("{op:?} needs masks"),
        }
        if let ShortRun::FindAbove(_) = op {
            self.avx(VPMINUB, LOAD, [XMM_SCRATCH; 2], own);
        }
        self.avx(VPCMPEQB, LOAD, [XMM_SCRATCH; 2], own);
        self.avx(VPMOVMSKB, LOAD, [bits, UNUSED], XMM_SCRATCH);
        if !matches!(op, ShortRun::Find(_)) {
            self.asm.alu_immediate(Width::Double, Alu::Xor, bits, (1 << LOAD) - 1);
        }
        self.asm.vex(Width::Quad, SHLX, bits, end, bits);
    }
}
