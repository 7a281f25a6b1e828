//! Taking memory from the thread's buffer.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{InstBuilder, Value};
use ijen_classfile::Kind;
use ijen_heap::layout::{ARRAY_DATA, ARRAY_LENGTH, UNIT};
use ijen_regcode::{ArrayElement, PoolIndex, Register};
use ijen_runtime::{ClassRef, Context};

use super::emit::Region;
use super::exits::Reason;
use super::state::{Cell, Facts};
use super::{Lowered, Lowering, Site};
use crate::support;

/// One test for room covers at least this many units, and so the next few objects too.
const MIN_RESERVED: u32 = 32;

impl Lowering<'_> {
    /// The room that must stay free, for the objects that are unmade now or were at the checkpoint.
    pub(super) fn promised_room(&self) -> u32 {
        self.state.unmade_units().max(self.room_of_checkpoint())
    }

    /// Notes that the buffer has lost this much room.
    pub(super) fn use_room(&mut self, units: u32) {
        self.state.room -= units;
        if self.state.room < self.room_of_checkpoint() {
            self.state.checkpoint = None;
        }
    }

    /// Makes sure of room for one more object.
    pub(super) fn reserve(&mut self, site: Site<'_>, units: u32) {
        if self.state.room < self.promised_room() + units {
            let room = (self.promised_room() + units).max(MIN_RESERVED);
            let units = self.long(room.into());
            self.check_buffer(site, units);
            self.state.room = room;
        }
    }

    fn buffer_holds(&mut self, units: Value) -> Value {
        let context = self.context;
        let [top, end] =
            [Context::TLAB_TOP, Context::TLAB_END].map(|offset| self.load_reference(Region::Thread, context, offset));
        let next = self.ins().iadd(top, units);
        self.ins().icmp(IntCC::UnsignedLessThanOrEqual, next, end)
    }

    /// Gives up unless the buffer has `units`, a 64-bit number, or can get them without a collection.
    fn check_buffer(&mut self, site: Site<'_>, units: Value) {
        let (fits, refill) = (self.buffer_holds(units), self.new_cold_block());
        self.continue_if(fits, refill);
        let next = std::mem::replace(&mut self.block, refill);
        self.call_rarely(support::make_room, units);
        let fits = self.buffer_holds(units);
        self.guard(site, fits, Reason::Event);
        self.ins().jump(next, &[]);
        self.block = next;
    }

    /// A new object of `units`, for which there is room.
    pub(super) fn take_from_buffer(&mut self, class: ClassRef, units: Value) -> Value {
        let top = self.load_reference(Region::Thread, self.context, Context::TLAB_TOP);
        let next = self.ins().iadd(top, units);
        let next = self.ins().ireduce(I32, next);
        self.store(Region::Thread, next, self.context, Context::TLAB_TOP);
        let (address, header) = (self.address(top), self.int(class.id().header().cast_signed()));
        self.store(Region::Header, header, address, 0);
        top
    }

    pub(super) fn new_object(&mut self, site: Site<'_>, index: PoolIndex) -> Lowered {
        let class = self.resolved_class(site, index)?;
        let object = self.new_instance(site, class);
        self.define(site, object)
    }

    pub(super) fn new_array(&mut self, site: Site<'_>, element: ArrayElement, length: Register) -> Lowered {
        let class = match element {
            ArrayElement::Primitive(element) => Some(self.t.core().array_of(element)),
            ArrayElement::Class(index) => self.resolved_class(site, index)?.existing_array_class(),
        };
        let Some(class) = class else { return self.abandon(site, Reason::Guess) };
        let length = self.cell(site, length);
        let array = self.array_of(site, class, length);
        self.define(site, array)
    }

    /// A new array of the array class `class`.
    pub(super) fn array_of(&mut self, site: Site<'_>, class: ClassRef, length: Cell) -> Cell {
        if let Some(array) = self.new_short_array(site, class, length) {
            return array;
        }
        // A negative length counts as one too large for any buffer.
        let (length, rest) = (self.value_of(length), self.long((ARRAY_DATA + UNIT - 1) as u64));
        let bytes = self.indexed(rest, length, class.element_shift().expect("an array class").into());
        let (units, promised) = (self.ins().ushr_imm_u(bytes, i64::from(UNIT.ilog2())), self.promised_room());
        let needed = self.ins().iadd_imm_u(units, i64::from(promised));
        self.check_buffer(site, needed);
        self.state.room = promised;
        let array = self.take_from_buffer(class, units);
        let address = self.address(array);
        self.store(Region::Header, length, address, ARRAY_LENGTH);
        let facts =
            Facts { is_not_null: true, class: Some(class), fresh_since: self.state.checkpoint, ..Facts::default() };
        Cell::of(Kind::Reference, array).with(facts)
    }

    pub(super) fn new_matrix(&mut self, site: Site<'_>, index: PoolIndex, lengths: [Register; 2]) -> Lowered {
        let class = self.resolved_class(site, index)?;
        self.make_all();
        let arguments =
            [self.pointer(class.as_ptr() as u64), self.value(site, lengths[0]), self.value(site, lengths[1])];
        let matrix = self.call_support(support::new_matrix as *const (), &arguments);
        self.guard(site, matrix, Reason::Event);
        self.define(
            site,
            Cell::of(Kind::Reference, matrix).with(Facts { is_not_null: true, class: Some(class), ..Facts::default() }),
        )
    }

    /// Moves the end of the buffer, to hide the promised room from an intrinsic or to bring it back.
    pub(super) fn move_buffer_end(&mut self, units: i64) {
        if units != 0 {
            let end = self.load(Region::Thread, I32, self.context, Context::TLAB_END);
            let end = self.ins().iadd_imm_s(end, units);
            self.store(Region::Thread, end, self.context, Context::TLAB_END);
        }
    }
}
