//! Accesses to objects and classes, allocation, and the write barrier.

use ijen_codecache::SiteKind;
use ijen_heap::layout::{ARRAY_DATA, ARRAY_LENGTH, CLASS_SHIFT, UNIT, array_size};
use ijen_heap::{BarrierSteps, ClassId};
use ijen_ir::{Access, BasicType, Kind, Value};
use ijen_runtime::{ClassEntry, Context};

use super::assembler::{Alu, Flag, Label, RAX, RSP, Rm, THREAD, Width};
use super::moves::Place;
use super::{Emitter, Operand, Stub, width_of};
use crate::Target;
use crate::machine::Register;
use crate::regalloc::{Assigned, Location};

const SHIFT_LEFT: u8 = 4;
const SHIFT_RIGHT: u8 = 5;
/// No buffer ends this near to the highest reference, so adding a smaller size to its top cannot wrap.
const MAX_SMALL_UNITS: usize = 1 << 17;

fn memory_width(memory: BasicType) -> Width {
    match memory {
        BasicType::Boolean | BasicType::Byte => Width::Byte,
        BasicType::Char | BasicType::Short => Width::Word,
        BasicType::Long | BasicType::Double => Width::Quad,
        _ => Width::Double,
    }
}

impl<'a> Emitter<'a> {
    /// The operand for a base and perhaps an index, which are in registers. It may use `scratch`.
    pub(super) fn address(
        &mut self,
        access: Access,
        inputs: &[Value],
        locations: &[Location],
        scratch: Register,
    ) -> Rm {
        let mut registers = locations
            .iter()
            .map(|&it| if let Location::Register(it) = it { it } else { unreachable!("it needs a register") });
        let base = registers.next().expect("an access has a base");
        let index = registers.next().map(|index| (index, access.shift));
        match (self.graph.kind(inputs[0]), index) {
            (Kind::Reference, None) => Rm::field(base, access.offset),
            (Kind::Reference, Some(_)) => {
                self.asm.lea(Width::Quad, scratch, Rm::field(base, 0));
                Rm::Memory(scratch, index, access.offset)
            }
            _ => Rm::Memory(base, index, access.offset),
        }
    }

    /// The address of a node whose base is the input at `first`.
    pub(super) fn address_from(&mut self, node: &Assigned, access: Access, first: usize, scratch: Register) -> Rm {
        self.address(access, &self.graph[node.value].inputs[first..], &node.operands[first..], scratch)
    }

    pub(super) fn load(&mut self, node: &Assigned, access: Access) {
        let address = self.address_from(node, access, 0, RAX);
        let result = node.output();
        match access.memory {
            BasicType::Boolean | BasicType::Byte => self.asm.op(Width::Double, &[0x0f, 0xbe], result.0, address),
            BasicType::Short => self.asm.op(Width::Double, &[0x0f, 0xbf], result.0, address),
            BasicType::Char => self.asm.op(Width::Double, &[0x0f, 0xb7], result.0, address),
            BasicType::Float | BasicType::Double => self.load_floating(self.graph.kind(node.value), result, address),
            memory => self.asm.load(memory_width(memory), result, address),
        }
    }

    pub(super) fn element_address(&mut self, node: &Assigned, access: Access) {
        let address = self.address_from(node, access, 0, RAX);
        self.asm.lea(Width::Quad, node.output(), address);
    }

    pub(super) fn store(&mut self, node: &Assigned, access: Access) {
        let address = self.address_from(node, access, 1, RAX);
        let width = memory_width(access.memory);
        match self.operand(node, 0) {
            Operand::Rm(Rm::Register(value)) if value.is_xmm() => {
                self.scalar(self.graph.kind(self.graph[node.value].inputs[0]), 0x11, value, address);
            }
            Operand::Rm(_) => self.asm.store(width, address, node.register(0)),
            Operand::Immediate(number) => self.asm.store_immediate(width, address, number),
            Operand::Object(index) => {
                self.asm.op(width, &[0xc7], 0, address);
                self.asm.relocated(Target::Object(index), 4);
            }
        }
    }

    pub(super) fn barrier(&mut self, node: &'a Assigned, access: Access) {
        let done = self.asm.label();
        ijen_heap::write_barrier(&mut Barrier { emitter: self, node, access, done });
        self.asm.bind(done);
    }

    pub(super) fn compare_exchange(&mut self, node: &Assigned, access: Access) {
        let result = node.output();
        let address = self.address_from(node, access, 2, result);
        self.copy_to_scratch(node.operands[1]);
        let width = memory_width(access.memory);
        self.asm.op(width, &[0xf0, 0x0f, if width == Width::Byte { 0xb0 } else { 0xb1 }], node.register(0).0, address);
        self.asm.load(width_of(self.graph.kind(node.value)), result, RAX);
    }

    /// An atomic instruction that leaves the old value in its register.
    pub(super) fn exchange(&mut self, node: &Assigned, access: Access, byte_opcode: &[u8], opcode: &[u8]) {
        self.copy(Place::Register(node.output()), self.place(node.operands[0]));
        let address = self.address_from(node, access, 1, RAX);
        let width = memory_width(access.memory);
        self.asm.op(width, if width == Width::Byte { byte_opcode } else { opcode }, node.output().0, address);
    }

    /// A locked update of unused stack orders as `mfence` does, in a quarter of the time.
    pub(super) fn full_fence(&mut self) {
        self.asm.bytes(&[0xf0]);
        self.asm.alu_immediate(Width::Double, Alu::Add, Rm::Memory(RSP, None, -64), 0);
    }

    pub(super) fn class_id(&mut self, node: &Assigned) {
        self.asm.load(Width::Double, node.output(), Rm::field(node.register(0), 0));
        self.asm.shift(Width::Double, SHIFT_RIGHT, node.output(), CLASS_SHIFT as u8);
    }

    pub(super) fn class_entry(&mut self, node: &Assigned) {
        let result = node.output();
        self.copy_register(result, node.register(0));
        self.asm.shift(Width::Double, SHIFT_LEFT, result, size_of::<ClassEntry>().ilog2() as u8);
        self.asm.alu(Width::Quad, Alu::Add, result, Rm::at(THREAD, Context::CLASS_ENTRIES));
    }

    /// Probes the class's hash table of interfaces, in which an empty slot has 0 for both words.
    pub(super) fn itable(&mut self, node: &Assigned, interface: u32) {
        let (entry, result) = (node.register(0), node.output());
        let mask = Rm::at(entry, ClassEntry::INTERFACE_MASK);
        let slot = move |offset| Rm::Memory(result, Some((RAX, 3)), offset);
        self.asm.load(Width::Quad, result, Rm::at(entry, ClassEntry::INTERFACE_SLOTS));
        self.asm.load_immediate(RAX, interface.into());
        let probe = self.asm.here();
        self.asm.alu(Width::Double, Alu::And, RAX, mask);
        self.asm.alu_immediate(Width::Double, Alu::Cmp, slot(0), interface.cast_signed());
        let found = self.asm.label();
        self.rarely(!Flag::EQUAL, move |this| {
            this.asm.alu_immediate(Width::Double, Alu::Cmp, slot(0), 0);
            this.asm.jump_if(Flag::EQUAL, found);
            this.asm.alu_immediate(Width::Double, Alu::Add, RAX, 1);
            this.asm.jump(probe);
        });
        self.asm.bind(found);
        self.asm.load(Width::Double, result, slot(4));
    }

    pub(super) fn is_subtype(&mut self, node: &Assigned) {
        let (class, other) = (node.register(0), node.register(1));
        self.asm.load_immediate(RAX, 1);
        self.asm.alu(Width::Double, Alu::Cmp, class, other);
        self.detour(!Flag::EQUAL, move |this| {
            this.copy_register(RAX, other);
            this.asm.shift(Width::Quad, SHIFT_LEFT, RAX, 32);
            this.asm.alu(Width::Quad, Alu::Or, RAX, class);
            this.call_stub(Stub::IsSubtype);
        });
        self.asm.load(Width::Double, node.output(), RAX);
    }

    /// Ends an allocation whose end is in `rax`. If that lies past the buffer, `size` must put the units there.
    fn take_from_buffer(&mut self, node: &'a Assigned, class: u32, retry: Label, size: impl FnOnce(&mut Self) + 'a) {
        self.rarely(Flag::ABOVE, move |this| {
            size(this);
            this.call_runtime(node, SiteKind::Allocate);
            this.asm.jump(retry);
        });
        self.asm.store(Width::Double, Rm::at(THREAD, Context::TLAB_TOP), RAX);
        self.asm.store_immediate(Width::Double, Rm::field(node.output(), 0), ClassId(class).header().cast_signed());
    }

    pub(super) fn allocate(&mut self, node: &'a Assigned, class: u32, units: u32, length: Option<i32>) {
        let result = node.output();
        let retry = self.asm.here();
        self.asm.load(Width::Double, result, Rm::at(THREAD, Context::TLAB_TOP));
        self.asm.lea(Width::Double, RAX, Rm::at(result, units as usize));
        self.asm.alu(Width::Double, Alu::Cmp, RAX, Rm::at(THREAD, Context::TLAB_END));
        self.take_from_buffer(node, class, retry, move |this| this.asm.load_immediate(RAX, units.into()));
        if let Some(length) = length {
            self.asm.store_immediate(Width::Double, Rm::field(result, ARRAY_LENGTH as i32), length);
        }
    }

    pub(super) fn allocate_array(&mut self, node: &'a Assigned, class: u32, shift: u8) {
        let result = node.output();
        let length = self.operand(node, 0);
        if let Operand::Immediate(length) = length
            && let units @ ..MAX_SMALL_UNITS = array_size(length.cast_unsigned(), shift) / UNIT
        {
            return self.allocate(node, class, units as u32, Some(length));
        }
        // A negative length counts as one too large for any buffer.
        let units = move |this: &mut Self| {
            this.load_operand(Width::Double, RAX, length);
            if shift > 0 {
                this.asm.shift(Width::Quad, SHIFT_LEFT, RAX, shift);
            }
            this.asm.alu_immediate(Width::Quad, Alu::Add, RAX, (ARRAY_DATA + UNIT - 1) as i32);
            this.asm.shift(Width::Quad, SHIFT_RIGHT, RAX, UNIT.ilog2() as u8);
        };
        let top = Rm::at(THREAD, Context::TLAB_TOP);
        let retry = self.asm.here();
        units(self);
        self.asm.load(Width::Double, result, Rm::at(THREAD, Context::TLAB_END));
        self.asm.alu(Width::Double, Alu::Sub, result, top);
        self.asm.alu(Width::Quad, Alu::Cmp, RAX, result);
        self.asm.load(Width::Double, result, top);
        self.asm.lea(Width::Double, RAX, Rm::Memory(RAX, Some((result, 0)), 0));
        self.take_from_buffer(node, class, retry, units);
        self.load_operand(Width::Double, RAX, length);
        self.asm.store(Width::Double, Rm::field(result, ARRAY_LENGTH as i32), RAX);
    }
}

/// Emits the write barrier of one store.
struct Barrier<'e, 'a> {
    emitter: &'e mut Emitter<'a>,
    node: &'a Assigned,
    access: Access,
    done: Label,
}

impl Barrier<'_, '_> {
    fn compare_with(&mut self, operand: usize, boundary: usize) {
        self.emitter.asm.alu(Width::Double, Alu::Cmp, self.node.register(operand), Rm::at(THREAD, boundary));
    }
}

impl BarrierSteps for Barrier<'_, '_> {
    fn holder_is_old(&mut self) -> bool {
        self.compare_with(1, Context::YOUNG_START);
        self.emitter.asm.jump_if(!Flag::BELOW, self.done);
        true
    }

    /// The next step makes the jump.
    fn value_is_watched(&mut self) -> bool {
        self.compare_with(0, Context::REMEMBER_FROM);
        true
    }

    fn remember_slot(&mut self) {
        let Self { node, access, .. } = *self;
        self.emitter.detour(!Flag::BELOW, move |this| {
            let slot = this.address_from(node, access, 1, RAX);
            this.asm.lea(Width::Quad, RAX, slot);
            this.call_stub(Stub::Remember);
        });
    }
}
