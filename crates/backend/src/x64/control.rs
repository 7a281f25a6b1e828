//! Tests, and what depends on them: branches, selections and switches.

use ijen_ir::{BlockId, Cond, Kind, Op};

use super::assembler::{Alu, Flag, RAX, Rm, Width, XMM_SCRATCH};
use super::{Emitter, Operand, width_of};
use crate::Target;
use crate::regalloc::Assigned;

impl Emitter<'_> {
    /// Tests the first two operands, and returns the flag that is set if the condition holds.
    pub(super) fn test(&mut self, node: &Assigned, cond: Cond) -> Flag {
        use Cond::*;
        let first = self.graph[node.value].inputs[0];
        let width = width_of(self.graph.kind(first));
        let unless_negated = |flag: Flag, is_plain: bool| if is_plain { flag } else { !flag };
        match cond {
            Answered | Declined => {
                self.asm.bytes(&[0x84, 0xc0]);
                unless_negated(Flag::EQUAL, cond == Declined)
            }
            _ if self.graph.is_floating_point(first) => self.test_floating(node, cond),
            SumFits | SumOverflows | DifferenceFits | DifferenceOverflows | ProductFits | ProductOverflows => {
                let [x, y] = [0, 1].map(|index| self.operand(node, index));
                self.load_operand(width, RAX, x);
                match cond {
                    SumFits | SumOverflows => self.alu_operand(width, Alu::Add, RAX, y),
                    DifferenceFits | DifferenceOverflows => self.alu_operand(width, Alu::Sub, RAX, y),
                    _ => self.multiply(width, RAX, y),
                }
                unless_negated(Flag::OVERFLOW, matches!(cond, SumOverflows | DifferenceOverflows | ProductOverflows))
            }
            Disjoint | Overlapping => {
                match [0, 1].map(|index| self.operand(node, index)) {
                    [Operand::Rm(x), Operand::Immediate(mask)] => {
                        self.asm.op(width, &[0xf7], 0, x);
                        self.asm.bytes(&mask.to_le_bytes());
                    }
                    [Operand::Rm(Rm::Register(x)), Operand::Rm(y)] | [Operand::Rm(y), Operand::Rm(Rm::Register(x))] => {
                        self.asm.op(width, &[0x85], x.0, y);
                    }
                    _ => unreachable!("one is a register or an immediate"),
                }
                unless_negated(Flag::EQUAL, cond == Disjoint)
            }
            _ => {
                let is_byte = self.selection.is_fused(first)
                    && matches!(self.graph[first].op, Op::Load(it) if it.memory.size() == 1);
                self.compare(node, if is_byte { Width::Byte } else { width });
                match cond {
                    Eq | Ne => unless_negated(Flag::EQUAL, cond == Eq),
                    Lt | Ge => unless_negated(Flag::LESS, cond == Lt),
                    Gt | Le => unless_negated(Flag::GREATER, cond == Gt),
                    Below | AboveOrEqual => unless_negated(Flag::BELOW, cond == Below),
                    _ => unless_negated(Flag::ABOVE, cond == Above),
                }
            }
        }
    }

    fn compare(&mut self, node: &Assigned, width: Width) {
        match [0, 1].map(|index| self.operand(node, index)) {
            [Operand::Rm(Rm::Register(x)), Operand::Immediate(0)] => self.asm.op(width, &[0x85], x.0, x),
            [Operand::Rm(x), Operand::Immediate(y)] => self.asm.alu_immediate(width, Alu::Cmp, x, y),
            [Operand::Rm(x), Operand::Object(y)] => {
                self.asm.op(width, &[0x81], Alu::Cmp as u8, x);
                self.asm.relocated(Target::Object(y), 4);
            }
            [Operand::Rm(Rm::Register(x)), Operand::Rm(y)] => self.asm.alu(width, Alu::Cmp, x, y),
            [Operand::Rm(x), Operand::Rm(Rm::Register(y))] => self.asm.op(width, &[0x39], y.0, x),
            _ => unreachable!("at most one is in memory, and the first is no immediate"),
        }
    }

    fn test_floating(&mut self, node: &Assigned, cond: Cond) -> Flag {
        use Cond::*;
        let kind = self.graph.kind(self.graph[node.value].inputs[0]);
        let [x, y] = [0, 1].map(|index| self.floating_operand(node, index));
        if let Eq | Ne = cond {
            // Unlike the flags of a comparison, its mask takes one test.
            self.load_floating(kind, XMM_SCRATCH, x);
            let y = if let Rm::Label(_) = y {
                // The distance to a label counts from the end of the instruction, and this one has an immediate.
                self.asm.lea(Width::Quad, RAX, y);
                Rm::at(RAX, 0)
            } else {
                y
            };
            self.scalar(kind, 0xc2, XMM_SCRATCH, y);
            self.asm.bytes(&[0]);
            self.asm.op(Width::Double, &[0x66, 0x0f, 0x7e], XMM_SCRATCH.0, RAX);
            self.asm.op(Width::Double, &[0x85], RAX.0, RAX);
            return if cond == Eq { !Flag::EQUAL } else { Flag::EQUAL };
        }
        let (larger, smaller) = if matches!(cond, Lt | Le | NotLt | NotLe) { (1, x) } else { (0, y) };
        let opcode: &[u8] = if kind == Kind::Double { &[0x66, 0x0f, 0x2e] } else { &[0x0f, 0x2e] };
        self.asm.op(Width::Double, opcode, node.register(larger).0, smaller);
        // NaN sets the flags for "below" and "equal".
        match cond {
            Lt | Gt => Flag::ABOVE,
            Le | Ge => !Flag::BELOW,
            NotLt | NotGt => !Flag::ABOVE,
            _ => Flag::BELOW,
        }
    }

    pub(super) fn select(&mut self, node: &Assigned, cond: Cond) {
        let holds = self.test(node, cond);
        let result = node.output();
        if self.selection.is_truth(node.value) {
            let is_one = if self.graph.number(self.graph[node.value].inputs[2]) == Some(1) { holds } else { !holds };
            self.asm.op(Width::Double, &[0x0f, 0x90 | is_one.0], 0, RAX);
            return self.asm.op(Width::Double, &[0x0f, 0xb6], result.0, RAX);
        }
        let [if_true, if_false] = [2, 3].map(|index| node.register(index));
        let (start, other, flag) =
            if result == if_true { (if_true, if_false, !holds) } else { (if_false, if_true, holds) };
        self.copy_register(result, start);
        self.asm.op(width_of(self.graph.kind(node.value)), &[0x0f, 0x40 | flag.0], result.0, other);
    }

    fn is_next(&self, block: BlockId) -> bool {
        self.next_block == Some(self.targets[block.index()])
    }

    pub(super) fn go_to(&mut self, block: BlockId) {
        if !self.is_next(block) {
            self.asm.jump(self.label_of(block));
        }
    }

    pub(super) fn branch(&mut self, block: BlockId, node: &Assigned, cond: Cond) {
        let holds = self.test(node, cond);
        let [taken, other] = self.graph[block].successors[..] else { unreachable!("a branch has two successors") };
        let is_other_hotter = self.graph[other].frequency > self.graph[taken].frequency;
        let is_turned = self.is_next(taken) || is_other_hotter && !self.is_next(other);
        let (flag, first, second) = if is_turned { (!holds, other, taken) } else { (holds, taken, other) };
        self.asm.jump_if(flag, self.label_of(first));
        self.go_to(second);
    }

    pub(super) fn switch(&mut self, block: BlockId, node: &Assigned, table: u32) {
        let distance = node.temporary.expect("a switch has a temporary");
        let start = self.asm.label();
        self.asm.lea(Width::Quad, RAX, Rm::Label(start));
        self.asm.op(Width::Quad, &[0x63], distance.0, Rm::Memory(RAX, Some((node.register(0), 2)), 0));
        self.asm.alu(Width::Quad, Alu::Add, RAX, distance);
        self.asm.op(Width::Double, &[0xff], 4, RAX);
        self.deferred.push(Box::new(move |this| {
            this.asm.align(4);
            this.asm.bind(start);
            for &successor in &this.graph.tables[table as usize] {
                let target = this.label_of(this.graph[block].successors[usize::from(successor)]);
                this.asm.distance(target, Some(start));
            }
        }));
    }
}
