//! Operations on numbers. A result's register may be that of any operand.

use ijen_ir::{Binary, Kind, Unary};

use super::assembler::{Alu, Flag, RAX, RCX, RDX, Rm, Width, XMM_SCRATCH};
use super::vectors::{UNUSED, VCVTPH2PS};
use super::{Emitter, Operand, width_of};
use crate::Target;
use crate::machine::Register;
use crate::regalloc::Assigned;

/// The extensions of the opcode `0xf7`.
const NEGATE: u8 = 3;
const UNSIGNED_MULTIPLY: u8 = 4;
const MULTIPLY: u8 = 5;
const UNSIGNED_DIVIDE: u8 = 6;
const DIVIDE: u8 = 7;

/// The immediate that makes an instruction round as `Rint`, `Floor` or `Ceil` does.
pub(super) fn rounding_mode(op: Unary) -> u8 {
    const QUIET: u8 = 8;
    QUIET | [Unary::Rint, Unary::Floor, Unary::Ceil].iter().position(|&it| it == op).unwrap_or(0) as u8
}

impl Emitter<'_> {
    pub(super) fn load_operand(&mut self, width: Width, to: Register, from: Operand) {
        match from {
            Operand::Rm(rm) if rm == to.into() => {}
            Operand::Rm(rm) => self.asm.load(width, to, rm),
            Operand::Immediate(number) if width == Width::Quad => {
                self.asm.load_immediate(to, i64::from(number).cast_unsigned())
            }
            Operand::Immediate(number) => self.asm.load_immediate(to, number.cast_unsigned().into()),
            Operand::Object(index) => self.asm.load_relocated(to, Target::Object(index)),
        }
    }

    pub(super) fn alu_operand(&mut self, width: Width, op: Alu, to: Register, operand: Operand) {
        match operand {
            Operand::Rm(rm) => self.asm.alu(width, op, to, rm),
            Operand::Immediate(number) => self.asm.alu_immediate(width, op, to, number),
            Operand::Object(_) => unreachable!("it is a number"),
        }
    }

    /// Sets the overflow flag.
    pub(super) fn multiply(&mut self, width: Width, to: Register, factor: Operand) {
        match factor {
            Operand::Rm(rm) => self.asm.op(width, &[0x0f, 0xaf], to.0, rm),
            Operand::Immediate(number) => self.multiply_immediate(width, to, to.into(), number),
            Operand::Object(_) => unreachable!("it is a number"),
        }
    }

    fn multiply_by(&mut self, width: Width, to: Register, x: Rm, factor: i32) {
        match (x, factor) {
            (Rm::Register(x), 3 | 5 | 9) => self.asm.lea(width, to, Rm::Memory(x, Some((x, factor.ilog2() as u8)), 0)),
            _ => self.multiply_immediate(width, to, x, factor),
        }
    }

    fn multiply_immediate(&mut self, width: Width, to: Register, x: Rm, factor: i32) {
        self.asm.op(width, &[0x69], to.0, x);
        self.asm.bytes(&factor.to_le_bytes());
    }

    pub(super) fn binary(&mut self, node: &Assigned, op: Binary) {
        let width = width_of(self.graph.kind(node.value));
        let result = node.output();
        let alu = match op {
            Binary::Add => Some(Alu::Add),
            Binary::Sub => Some(Alu::Sub),
            Binary::And => Some(Alu::And),
            Binary::Or => Some(Alu::Or),
            Binary::Xor => Some(Alu::Xor),
            Binary::Mul => None,
            Binary::Shl | Binary::Shr | Binary::Ushr | Binary::RotateRight => return self.shift(node, op, width),
            Binary::Compress | Binary::Expand => {
                let pext_or_pdep = [2, if op == Binary::Compress { 2 } else { 3 }, 0xf5];
                return self.asm.vex(width, pext_or_pdep, result, node.register(0), node.register(1));
            }
            _ => return self.with_two_registers(node, op, width),
        };
        let [mut x, mut y] = [0, 1].map(|index| self.operand(node, index));
        let mentions_result = |operand| matches!(operand, Operand::Rm(rm) if rm.mentions(result));
        if op.is_commutative() && mentions_result(y) && !mentions_result(x) {
            std::mem::swap(&mut x, &mut y);
        }
        match (op, x, y) {
            (Binary::Add, Operand::Rm(Rm::Register(x)), Operand::Immediate(y)) if x != result => {
                self.asm.lea(width, result, Rm::Memory(x, None, y));
            }
            (Binary::Add, Operand::Rm(Rm::Register(x)), Operand::Rm(Rm::Register(y))) if x != result => {
                self.asm.lea(width, result, Rm::Memory(x, Some((y, 0)), 0));
            }
            (Binary::And, Operand::Rm(x), Operand::Immediate(0xff)) => {
                self.asm.op(Width::Byte, &[0x0f, 0xb6], result.0, x)
            }
            (Binary::Mul, Operand::Rm(x), Operand::Immediate(y)) => self.multiply_by(width, result, x, y),
            _ => {
                let work = if mentions_result(y) && x != Operand::Rm(result.into()) { RAX } else { result };
                self.load_operand(width, work, x);
                match alu {
                    Some(alu) => self.alu_operand(width, alu, work, y),
                    None => self.multiply(width, work, y),
                }
                self.copy_register(result, work);
            }
        }
    }

    fn shift(&mut self, node: &Assigned, op: Binary, width: Width) {
        let (x, result) = (node.register(0), node.output());
        let (extension, prefix) = match op {
            Binary::Shl => (4, 1),
            Binary::Shr => (7, 2),
            Binary::Ushr => (5, 3),
            _ => (1, 0),
        };
        if let Some(distance) = self.graph.number(self.graph[node.value].inputs[1]) {
            self.copy_register(result, x);
            self.asm.shift(width, extension, result, distance as u8);
        } else if self.selection.features.bmi2 && op != Binary::RotateRight {
            self.asm.vex(width, [2, prefix, 0xf7], result, node.register(1), x);
        } else {
            self.copy_register(RAX, x);
            self.copy_register(RCX, node.register(1));
            self.asm.op(width, &[0xd3], extension, RAX);
            self.copy_register(result, RAX);
        }
    }

    /// The operations on `rdx` and `rax`.
    fn with_two_registers(&mut self, node: &Assigned, op: Binary, width: Width) {
        let y = node.register(1);
        self.copy_to_scratch(node.operands[0]);
        match op {
            Binary::MulHigh => self.asm.op(width, &[0xf7], MULTIPLY, y),
            Binary::UnsignedMulHigh => self.asm.op(width, &[0xf7], UNSIGNED_MULTIPLY, y),
            Binary::UnsignedDiv | Binary::UnsignedRem => {
                self.asm.alu(Width::Double, Alu::Xor, RDX, RDX);
                self.asm.op(width, &[0xf7], UNSIGNED_DIVIDE, y);
            }
            _ => {
                let done = self.asm.label();
                // JVMS §6.5 idiv: the least integer divided by -1 overflows, and the processor would trap.
                if self.graph.range(self.graph[node.value].inputs[1]).0 < 0 {
                    self.asm.alu_immediate(width, Alu::Cmp, y, -1);
                    self.rarely(Flag::EQUAL, move |this| {
                        this.asm.op(width, &[0xf7], NEGATE, RAX);
                        this.asm.alu(Width::Double, Alu::Xor, RDX, RDX);
                        this.asm.jump(done);
                    });
                }
                self.asm.bytes(if width == Width::Quad { &[0x48, 0x99] } else { &[0x99] });
                self.asm.op(width, &[0xf7], DIVIDE, y);
                self.asm.bind(done);
            }
        }
        self.copy_register(node.output(), if matches!(op, Binary::Div | Binary::UnsignedDiv) { RAX } else { RDX });
    }

    /// An SSE instruction on one `float` or `double`.
    pub(super) fn scalar(&mut self, kind: Kind, opcode: u8, register: Register, rm: Rm) {
        self.asm.op(Width::Double, &[if kind == Kind::Double { 0xf2 } else { 0xf3 }, 0x0f, opcode], register.0, rm);
    }

    pub(super) fn floating_operand(&mut self, node: &Assigned, index: usize) -> Rm {
        let Operand::Rm(rm) = self.operand(node, index) else { unreachable!("it is no integer") };
        rm
    }

    pub(super) fn load_floating(&mut self, kind: Kind, to: Register, from: Rm) {
        match from {
            Rm::Register(from) => self.copy_register(to, from),
            _ => self.scalar(kind, 0x10, to, from),
        }
    }

    pub(super) fn floating_binary(&mut self, node: &Assigned, op: Binary) {
        let (kind, result) = (self.graph.kind(node.value), node.output());
        let [mut x, mut y] = [0, 1].map(|index| self.floating_operand(node, index));
        if op.is_commutative() && y == result.into() {
            std::mem::swap(&mut x, &mut y);
        }
        let opcode = match op {
            Binary::Add => 0x58,
            Binary::Mul => 0x59,
            Binary::Sub => 0x5c,
            _ => 0x5e,
        };
        let work = if y == result.into() && x != y { XMM_SCRATCH } else { result };
        self.load_floating(kind, work, x);
        self.scalar(kind, opcode, work, y);
        self.copy_register(result, work);
    }

    /// `minsd` gives its second operand for two zeros or a NaN, so this joins the bits of both orders.
    pub(super) fn minimum(&mut self, node: &Assigned) {
        let (kind, result) = (self.graph.kind(node.value), node.output());
        let [x, y] = if node.register(1) == result { [1, 0] } else { [0, 1] }.map(|index| node.register(index));
        self.copy_register(XMM_SCRATCH, y);
        self.scalar(kind, 0x5d, XMM_SCRATCH, x.into());
        self.copy_register(result, x);
        self.scalar(kind, 0x5d, result, y.into());
        self.asm.op(Width::Double, &[0x0f, 0x56], result.0, XMM_SCRATCH);
    }

    pub(super) fn fused_multiply_add(&mut self, node: &Assigned) {
        self.copy_register(XMM_SCRATCH, node.register(2));
        self.asm.vex(
            width_of(self.graph.kind(node.value)),
            [2, 1, 0xb9],
            XMM_SCRATCH,
            node.register(0),
            node.register(1),
        );
        self.copy_register(node.output(), XMM_SCRATCH);
    }

    pub(super) fn unary(&mut self, node: &Assigned, op: Unary) {
        let (x, result) = (node.register(0), node.output());
        let (from, kind) = (self.graph.kind(self.graph[node.value].inputs[0]), self.graph.kind(node.value));
        let width = width_of(from);
        let sign = if from == Kind::Double { 1 << 63 } else { 1 << 31 };
        match op {
            Unary::Negate | Unary::Abs if x.is_xmm() => {
                let (mask, opcode) = if op == Unary::Negate { (sign, 0x57) } else { (sign - 1, 0x54) };
                let mask = self.pooled(mask);
                self.load_floating(kind, XMM_SCRATCH, mask);
                self.copy_register(result, x);
                self.asm.op(Width::Double, &[0x0f, opcode], result.0, XMM_SCRATCH);
            }
            Unary::Negate => {
                self.copy_register(result, x);
                self.asm.op(width, &[0xf7], NEGATE, result);
            }
            Unary::Abs => {
                self.copy_register(RAX, x);
                self.asm.op(width, &[0xf7], NEGATE, RAX);
                self.asm.op(width, &[0x0f, 0x40 | Flag::SIGN.0], RAX.0, x);
                self.copy_register(result, RAX);
            }
            Unary::Sqrt => {
                // The instruction keeps the rest of its destination, and so would wait for that.
                self.copy_register(result, x);
                self.scalar(kind, 0x51, result, result.into());
            }
            Unary::Floor | Unary::Ceil | Unary::Rint => {
                self.copy_register(result, x);
                self.asm.op(
                    Width::Double,
                    &[0x66, 0x0f, 0x3a, if kind == Kind::Double { 0x0b } else { 0x0a }],
                    result.0,
                    result,
                );
                self.asm.bytes(&[rounding_mode(op)]);
            }
            Unary::LeadingZeros => self.asm.op(width, &[0xf3, 0x0f, 0xbd], result.0, x),
            Unary::TrailingZeros => self.asm.op(width, &[0xf3, 0x0f, 0xbc], result.0, x),
            Unary::BitCount => self.asm.op(width, &[0xf3, 0x0f, 0xb8], result.0, x),
            Unary::ReverseBytes => {
                self.copy_register(result, x);
                self.asm.with_register(width, &[0x0f, 0xc8], result);
            }
            Unary::ToByte => self.asm.op(Width::Byte, &[0x0f, 0xbe], result.0, x),
            Unary::ToShort => self.asm.op(Width::Double, &[0x0f, 0xbf], result.0, x),
            Unary::ToChar => self.asm.op(Width::Double, &[0x0f, 0xb7], result.0, x),
            Unary::ZeroExtend => self.copy_register(result, x),
            Unary::Bits if x.is_xmm() => self.asm.op(width, &[0x66, 0x0f, 0x7e], x.0, result),
            Unary::Bits => self.asm.op(width, &[0x66, 0x0f, 0x6e], result.0, x),
            Unary::FromHalf => {
                self.asm.op(Width::Double, &[0x66, 0x0f, 0x6e], result.0, x);
                self.avx(VCVTPH2PS, 16, [result, UNUSED], result);
            }
            Unary::ToHalf => {
                self.halves_to_scratch(x, 16);
                self.asm.op(Width::Double, &[0x66, 0x0f, 0x7e], XMM_SCRATCH.0, result);
                self.asm.op(Width::Double, &[0x0f, 0xbf], result.0, result);
            }
            Unary::Convert => self.convert(from, x, kind, result),
        }
    }

    fn convert(&mut self, from: Kind, x: Register, to: Kind, result: Register) {
        let prefix = |kind| if kind == Kind::Double { 0xf2 } else { 0xf3 };
        match (x.is_xmm(), result.is_xmm()) {
            (false, false) if to == Kind::Long => self.asm.op(Width::Quad, &[0x63], result.0, x),
            (false, false) => self.asm.load(Width::Double, result, x),
            (false, true) => {
                self.asm.op(Width::Double, &[0x0f, 0x57], result.0, result);
                self.asm.op(width_of(from), &[prefix(to), 0x0f, 0x2a], result.0, x);
            }
            (true, true) => {
                self.copy_register(result, x);
                self.scalar(from, 0x5a, result, result.into());
            }
            (true, false) => {
                let width = width_of(to);
                self.asm.op(width, &[prefix(from), 0x0f, 0x2c], result.0, x);
                // The processor gives the least integer for what does not fit, and JVMS §6.5 d2i saturates.
                self.asm.alu_immediate(width, Alu::Cmp, result, 1);
                self.detour(Flag::OVERFLOW, move |this| {
                    let done = this.asm.label();
                    this.asm.op(Width::Double, &[0x0f, 0x57], XMM_SCRATCH.0, XMM_SCRATCH);
                    this.asm.op(
                        Width::Double,
                        &[0x66, 0x0f, 0x2e][usize::from(from == Kind::Float)..],
                        x.0,
                        XMM_SCRATCH,
                    );
                    this.asm.load_immediate(RAX, 0);
                    this.asm.op(width, &[0x0f, 0x40 | Flag::PARITY.0], result.0, RAX);
                    this.asm.jump_if(!Flag::ABOVE, done);
                    this.asm.alu_immediate(width, Alu::Sub, result, 1);
                    this.asm.bind(done);
                });
            }
        }
    }
}
