//! Moving values between registers and slots. A move copies all 64 bits, or a whole vector.

use ijen_ir::{BlockId, Op, Symbol, Value};

use super::Emitter;
use super::assembler::{Alu, RAX, RSP, Rm, Width, XMM_SCRATCH};
use crate::Target;
use crate::machine::{Register, VECTOR_SLOTS};
use crate::regalloc::Location;

/// A [`Location`], once the frame has been laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Register(Register),
    Slot(u32),
    /// The first of the slots of a vector.
    VectorSlot(u32),
    Constant(Value),
}

/// The destination, and the source.
pub(super) type PlacedMove = (Place, Place);

fn slot(number: u32) -> Rm {
    Rm::at(RSP, 8 * number as usize)
}

impl Emitter<'_> {
    pub(super) fn place(&self, location: Location) -> Place {
        match location {
            Location::Register(register) => Place::Register(register),
            Location::Slot(value) if self.graph[value].is_vector => Place::VectorSlot(self.slot_number(value)),
            Location::Slot(value) => Place::Slot(self.slot_number(value)),
            Location::Constant(value) => Place::Constant(value),
        }
    }

    pub(super) fn place_edge_moves(&self, block: BlockId) -> Vec<PlacedMove> {
        let is_done = |to: Location| matches!(to, Location::Slot(value) if self.allocation.is_spilled_at_definition.contains(value.index()));
        let moves = self.allocation.edge_moves[block.index()].iter().filter(|it| !is_done(it.to));
        moves.map(|it| (self.place(it.to), self.place(it.from))).filter(|(to, from)| to != from).collect()
    }

    pub(super) fn copy_to_scratch(&mut self, from: Location) {
        self.copy(Place::Register(RAX), self.place(from));
    }

    pub(super) fn copy_register(&mut self, to: Register, from: Register) {
        match (to.is_xmm(), from.is_xmm()) {
            _ if to == from => {}
            (false, false) => self.asm.load(Width::Quad, to, from),
            (true, true) => self.asm.op(Width::Double, &[0x0f, 0x28], to.0, from),
            (true, false) => self.asm.op(Width::Quad, &[0x66, 0x0f, 0x6e], to.0, from),
            (false, true) => self.asm.op(Width::Quad, &[0x66, 0x0f, 0x7e], from.0, to),
        }
    }

    /// It may overwrite the flags, and `rax` if the destination is a slot.
    pub(super) fn copy(&mut self, to: Place, from: Place) {
        match (to, from) {
            (Place::Register(to), Place::Register(from)) => self.copy_register(to, from),
            (Place::Register(to), Place::VectorSlot(from)) => self.load_vector_slot(to, from),
            (Place::VectorSlot(to), Place::Register(from)) => self.store_vector_slot(to, from),
            (Place::VectorSlot(to), Place::VectorSlot(from)) => {
                for word in 0..VECTOR_SLOTS {
                    self.copy(Place::Slot(to + word), Place::Slot(from + word));
                }
            }
            (Place::VectorSlot(_), _) | (_, Place::VectorSlot(_)) => unreachable!("a vector has only vectors' slots"),
            (Place::Register(to), Place::Slot(from)) if to.is_xmm() => {
                self.asm.op(Width::Double, &[0xf2, 0x0f, 0x10], to.0, slot(from))
            }
            (Place::Register(to), Place::Slot(from)) => self.asm.load(Width::Quad, to, slot(from)),
            (Place::Register(to), Place::Constant(value)) => self.load_constant(to, value),
            (Place::Slot(to), Place::Register(from)) if from.is_xmm() => {
                self.asm.op(Width::Double, &[0xf2, 0x0f, 0x11], from.0, slot(to))
            }
            (Place::Slot(to), Place::Register(from)) => self.asm.store(Width::Quad, slot(to), from),
            (Place::Slot(to), Place::Constant(value))
                if let Op::Constant(bits @ ..0x8000_0000) = self.graph[value].op =>
            {
                self.asm.store_immediate(Width::Quad, slot(to), bits as i32);
            }
            (Place::Slot(_), _) => {
                self.copy(Place::Register(RAX), from);
                self.copy(to, Place::Register(RAX));
            }
            (Place::Constant(_), _) => unreachable!("nothing moves to a constant"),
        }
    }

    fn load_constant(&mut self, to: Register, value: Value) {
        match self.graph[value].op {
            Op::Constant(0) if to.is_xmm() => self.asm.op(Width::Double, &[0x0f, 0x57], to.0, to),
            Op::Constant(0) => self.asm.alu(Width::Double, Alu::Xor, to, to),
            Op::Constant(bits) if to.is_xmm() => {
                let pooled = self.pooled(bits);
                self.asm.op(Width::Double, &[0xf2, 0x0f, 0x10], to.0, pooled);
            }
            Op::Constant(bits) => self.asm.load_immediate(to, bits),
            Op::Object(index) => self.asm.load_relocated(to, Target::Object(index)),
            Op::Address(Symbol::Entry(method)) => self.asm.load_relocated(to, Target::Entry(method)),
            Op::Address(Symbol::Helper(number)) => self.asm.load_relocated(to, Target::Helper(number)),
            op => unreachable!("{op:?} is no constant"),
        }
    }

    /// Makes moves as if all at once. If one is to `rax`, none may be to a slot.
    pub(super) fn move_in_parallel(&mut self, mut moves: Vec<PlacedMove>) {
        moves.retain(|(to, from)| to != from);
        while !moves.is_empty() {
            if let Some(index) = moves.iter().position(|&(to, _)| moves.iter().all(|&(_, from)| from != to)) {
                let (to, from) = moves.remove(index);
                self.copy(to, from);
                continue;
            }
            // Only cycles are left, and one is opened by saving a value.
            let saved = moves[0].0;
            self.copy(Place::Register(XMM_SCRATCH), saved);
            for (_, from) in moves.iter_mut().filter(|(_, from)| *from == saved) {
                *from = Place::Register(XMM_SCRATCH);
            }
        }
    }
}
