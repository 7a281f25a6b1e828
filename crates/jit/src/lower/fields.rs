//! Fields, array elements and constants.
//!
//! Null reads as an array of length 0 whose class has id 0, so a bounds check or a class check is a null check too.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I16, I32, I64};
use cranelift_codegen::ir::{AtomicRmwOp, Block, InstBuilder, Type, Value};
use ijen_classfile::{BasicType, FieldFlags, Kind};
use ijen_heap::BarrierSteps;
use ijen_heap::layout::{ARRAY_DATA, ARRAY_LENGTH};
use ijen_regcode::{Operand, PoolIndex, Register, library};
use ijen_runtime::{BOOLEAN_ARRAY_ID, ClassRef, Context, FieldRef, Meta, Obj, PoolValue, Root, Slot, SlotValue};

use super::emit::{Region, machine_type};
use super::exits::Reason;
use super::state::{Cell, Facts};
use super::{Lowered, Lowering, Path, Site};
use crate::support;

pub(super) fn memory_type(kind: BasicType) -> Type {
    match kind.size() {
        1 => I8,
        2 => I16,
        _ if kind == BasicType::Reference => I32,
        _ => machine_type(kind.kind().unwrap_or(Kind::Int)),
    }
}

/// Sizes, offsets and switches are no larger. Any other value of a field may be the user's data, and must not be stored.
const MAX_KEPT_VALUE: u64 = 1 << 16;

impl Lowering<'_> {
    pub(super) fn address(&mut self, reference: Value) -> Value {
        let base = self.long(self.t.heap().base() as u64);
        self.indexed(base, reference, 3)
    }

    pub(super) fn known(&self, cell: Cell) -> Option<Obj<'_>> {
        support::known_object(self.t, cell.facts.object?)
    }

    /// Gives up if the cell is null.
    pub(super) fn check_not_null(&mut self, site: Site<'_>, cell: Cell) {
        if !cell.facts.is_not_null {
            let value = self.value_of(cell);
            self.guard(site, value, Reason::Event);
            self.learn(value, |facts| facts.is_not_null = true);
        }
    }

    /// The reference in a cell, after giving up if it is null.
    pub(super) fn non_null(&mut self, site: Site<'_>, cell: Cell) -> Value {
        self.check_not_null(site, cell);
        self.value_of(cell)
    }

    /// The object in a root that never changes, and that lasts as long as `keeper`.
    pub(super) fn load_root(&mut self, keeper: ClassRef, root: Meta<Root>) -> Cell {
        let Some(class) = root.get(self.t).map(|object| self.t.class_of(object)) else {
            return Cell::constant(Kind::Reference, Slot(0));
        };
        let facts = Facts {
            is_not_null: true,
            class: Some(self.refer_to(class)),
            object: Some(root.raw()),
            keeper: Some(self.refer_to(keeper)),
            ..Facts::default()
        };
        let address = self.pointer(root.as_ptr() as u64);
        Cell::of(Kind::Reference, self.load_reference(Region::Metadata, address, 0)).with(facts)
    }

    pub(super) fn load_mirror(&mut self, class: ClassRef) -> Cell {
        self.load_root(class, class.mirror_root())
    }

    pub(super) fn load_pool_constant(&mut self, site: Site<'_>, index: PoolIndex) -> Lowered {
        let resolved = self.t.resolve_constant(site.method().version(), index.0);
        let cell = match self.linked(resolved)? {
            PoolValue::Primitive(constant) => Cell::constant(Kind::Int, constant),
            PoolValue::Reference(root) => self.load_root(site.method().class(), root),
        };
        self.define(site, cell)
    }

    /// Gives up unless this thread may use the class's statics (JVMS §5.5).
    pub(super) fn check_initialized(&mut self, site: Site<'_>, class: ClassRef) {
        if !self.refer_to(class).is_initialized() {
            let class = self.pointer(class.as_ptr() as u64);
            let may_use = self.call_support(support::may_use as *const (), &[class]);
            self.guard(site, may_use, Reason::Event);
        }
    }

    /// The field of an instruction, and the object that has it.
    fn field_and_holder(
        &mut self,
        site: Site<'_>,
        index: PoolIndex,
        object: Option<Register>,
    ) -> Lowered<(FieldRef, Cell)> {
        let resolved = self.t.resolve_field_at(site.method().version(), index.0);
        let field = self.linked(resolved)?;
        let holder = match object {
            Some(object) => self.cell(site, object),
            None => {
                self.check_initialized(site, field.class());
                self.load_mirror(field.class())
            }
        };
        self.check_not_null(site, holder);
        Ok((field, holder))
    }

    pub(super) fn read(
        &mut self,
        region: Region,
        kind: BasicType,
        address: Value,
        offset: usize,
        is_volatile: bool,
    ) -> Value {
        if kind == BasicType::Reference && !is_volatile {
            return self.load_reference(region, address, offset);
        }
        let memory = memory_type(kind);
        let value = if is_volatile {
            let (flags, address) = (self.flags(region), self.ins().iadd_imm_u(address, offset as i64));
            let bits = self.ins().atomic_load(memory.as_int(), flags, address);
            if memory.is_float() {
                self.ins().bitcast(memory, cranelift_codegen::ir::MemFlagsData::new(), bits)
            } else {
                bits
            }
        } else {
            self.load(region, memory, address, offset)
        };
        match kind {
            BasicType::Char => self.ins().uextend(I32, value),
            BasicType::Reference => self.ins().uextend(I64, value),
            BasicType::Boolean | BasicType::Byte | BasicType::Short => self.ins().sextend(I32, value),
            _ => value,
        }
    }

    /// What a known object has at `offset` now, as a constant; `None` if that may change, or is a stable default.
    ///
    /// Reflection, `Unsafe` or a race in the library can still replace it. So an object gets a root of its own, and the
    /// code goes on with the one that it was compiled for.
    fn fold(
        &mut self,
        holder: Cell,
        offset: usize,
        kind: BasicType,
        is_final: bool,
        stability: Option<u8>,
    ) -> Option<Cell> {
        let slot = ijen_runtime::Value::load(self.t, self.known(holder)?, offset, kind).to_slot(self.t);
        if !is_final && (stability.is_none() || slot.0 == 0) {
            return None;
        }
        if kind != BasicType::Reference {
            let number = if kind.size() == 8 { slot.get::<i64>() } else { slot.get::<i32>().into() };
            self.holds_data |= number.unsigned_abs() > MAX_KEPT_VALUE;
            return Some(Cell::constant(Kind::Int, slot));
        }
        let Some(object) = support::known_object(self.t, slot.get()) else {
            return Some(Cell::constant(Kind::Reference, Slot(0)));
        };
        let keeper = holder.facts.keeper?;
        let cell = self.load_root(keeper, self.t.pin_once(keeper, object));
        Some(cell.with(Facts { stable_dimensions: stability.unwrap_or(0), ..cell.facts }))
    }

    pub(super) fn get_field(&mut self, site: Site<'_>, index: PoolIndex, object: Option<Register>) -> Lowered {
        let (field, holder) = self.field_and_holder(site, index, object)?;
        let value = self.field_of(holder, field);
        self.define(site, value)
    }

    /// A static field of an initialized class.
    pub(super) fn static_field(&mut self, field: FieldRef) -> Cell {
        let holder = self.load_mirror(field.class());
        self.field_of(holder, field)
    }

    /// A field of an object that is not null.
    pub(super) fn field_of(&mut self, holder: Cell, field: FieldRef) -> Cell {
        if let Some(field) = self.state.unmade_field(holder, field.offset()) {
            return field.cell;
        }
        let offset = field.offset();
        if holder.facts.object.is_some()
            && let Some(folded) = self.fold(
                holder,
                offset,
                field.kind(),
                library::is_trusted_final(field),
                library::stable_dimensions(field),
            )
        {
            return Cell { kind: field.kind().kind(), ..folded };
        }
        let reference = self.value_of(holder);
        let address = self.address(reference);
        let value = self.read(
            Region::Field(offset),
            field.kind(),
            address,
            offset,
            field.flags().contains(FieldFlags::VOLATILE),
        );
        let class = match *field.descriptor().as_bytes() {
            [b'[', element] => Some(self.t.core().array_of(BasicType::of(element))),
            _ => None,
        };
        let cell = Cell::of(Kind::Int, value).with(Facts { class, ..Facts::default() });
        Cell { kind: field.kind().kind(), ..cell }
    }

    /// As much of a value as memory of this type holds.
    pub(super) fn as_stored(&mut self, kind: BasicType, value: Value) -> Value {
        let memory = memory_type(kind);
        if memory != self.function.dfg.value_type(value) { self.ins().ireduce(memory, value) } else { value }
    }

    pub(super) fn store_as(
        &mut self,
        region: Region,
        kind: BasicType,
        value: Value,
        (address, offset): (Value, usize),
    ) {
        let stored = self.as_stored(kind, value);
        self.store(region, stored, address, offset);
    }

    /// Stores in an object that has been made, with the collector's barrier.
    pub(super) fn write(
        &mut self,
        region: Region,
        kind: BasicType,
        holder: Cell,
        (address, offset): (Value, usize),
        cell: Cell,
    ) {
        let (mut value, holder) = (self.value_of(cell), self.state.current(holder));
        if kind == BasicType::Boolean {
            value = self.narrow(kind, value);
        }
        self.store_as(region, kind, value, (address, offset));
        if kind == BasicType::Reference && cell.constant.is_none() {
            self.barrier(holder, (address, offset), value);
        }
        // Going back to a checkpoint from before the object was made undoes a store in it.
        if holder.facts.fresh_since != self.state.checkpoint {
            self.state.checkpoint = None;
        }
    }

    /// Tells the collector if a young reference has been stored in an old object.
    pub(super) fn barrier(&mut self, holder: Cell, (address, offset): (Value, usize), value: Value) {
        let holder = self.made(holder);
        if holder.facts.fresh_since.is_some() {
            return;
        }
        let young_start = self.load_reference(Region::Thread, self.context, Context::YOUNG_START);
        let holder = self.value_of(holder);
        let done = self.new_block();
        ijen_heap::write_barrier(&mut Barrier { lowering: self, young_start, holder, value, address, offset, done });
        self.ins().jump(done, &[]);
        self.block = done;
    }

    /// A locked update of the thread's own stack orders as `mfence` does, in a quarter of the time.
    pub(super) fn store_load_fence(&mut self) {
        let (flags, frame, zero) = (self.flags(Region::JavaStack), self.frame_pointer, self.int(0));
        let header = self.ins().iadd_imm_s(frame, -8);
        self.ins().atomic_rmw(I32, flags, AtomicRmwOp::Add, header, zero);
    }

    pub(super) fn put_field(
        &mut self,
        site: Site<'_>,
        index: PoolIndex,
        object: Option<Register>,
        value: Operand,
    ) -> Lowered {
        let (field, holder) = self.field_and_holder(site, index, object)?;
        let value = self.operand(site, field.kind().kind().unwrap_or(Kind::Int), value);
        if self.set_unmade_field(holder, field.offset(), value) {
            return Ok(Path::Continues);
        }
        let reference = self.value_of(holder);
        let address = self.address(reference);
        self.write(Region::Field(field.offset()), field.kind(), holder, (address, field.offset()), value);
        // JLS §17.4: on x86-64 a volatile store is a plain one and a fence. A checkpoint outlasts the store only if
        // nothing has had an effect since the object was made, so no other thread can have it.
        if field.flags().contains(FieldFlags::VOLATILE) && self.state.checkpoint.is_none() {
            self.store_load_fence();
        }
        Ok(Path::Continues)
    }

    pub(super) fn length_of(&mut self, array: Value) -> Value {
        let address = self.address(array);
        self.load_constant(I32, address, ARRAY_LENGTH)
    }

    pub(super) fn array_length(&mut self, site: Site<'_>, array: Register) -> Lowered {
        let array = self.cell(site, array);
        let length = self.length_of_cell(site, array);
        self.define(site, length)
    }

    pub(super) fn known_length(&self, array: Cell) -> Option<usize> {
        self.known(array).map(|array| array.len()).or(self.state.unmade_length(array))
    }

    /// The length of an array, after giving up if it is null.
    pub(super) fn length_of_cell(&mut self, site: Site<'_>, array: Cell) -> Cell {
        if let Some(length) = self.known_length(array) {
            return Cell::constant(Kind::Int, (length as i32).to_slot());
        }
        let array = self.non_null(site, array);
        Cell::of(Kind::Int, self.length_of(array))
    }

    /// The address of an element, less the offset of the first, after giving up if there is no such element.
    pub(super) fn element(&mut self, site: Site<'_>, kind: BasicType, array: Cell, index: Value) -> Value {
        let (known_length, array) = (self.known(array).map(|array| array.len() as i32), self.value_of(array));
        let length = match known_length {
            Some(length) => self.int(length),
            None => self.length_of(array),
        };
        let is_inside = self.ins().icmp(IntCC::UnsignedLessThan, index, length);
        self.guard(site, is_inside, Reason::Event);
        self.learn(array, |facts| facts.is_not_null = true);
        let address = self.address(array);
        self.indexed(address, index, kind.size().ilog2())
    }

    pub(super) fn array_load(
        &mut self,
        site: Site<'_>,
        element: BasicType,
        array: Register,
        index: Operand,
    ) -> Lowered {
        let (array, index) = (self.cell(site, array), self.operand(site, Kind::Int, index));
        if let Some(element) = self.unmade_element(site, array, index) {
            return self.define(site, element);
        }
        let position = self.value_of(index);
        let address = self.element(site, element, array, position);
        let value = self.read(Region::Elements(element), element, address, ARRAY_DATA, false);
        let position = index
            .constant
            .map(|index| index.get::<i32>() as usize)
            .filter(|&at| self.known(array).is_some_and(|it| at < it.len()));
        // These are the characters of strings, which kept code must not hold.
        let folded = position.filter(|_| !matches!(element, BasicType::Byte | BasicType::Char)).and_then(|at| {
            let stability = array.facts.stable_dimensions.checked_sub(1);
            self.fold(array, ARRAY_DATA + at * element.size(), element, false, stability)
        });
        self.define(site, folded.unwrap_or(Cell::of(Kind::Int, value)))
    }

    pub(super) fn array_store(
        &mut self,
        site: Site<'_>,
        element: BasicType,
        array: Register,
        index: Operand,
        value: Operand,
    ) -> Lowered {
        let (array, index) = (self.cell(site, array), self.operand(site, Kind::Int, index));
        let mut value = self.operand(site, element.kind().unwrap_or(Kind::Int), value);
        let position = index.constant.map(|index| index.get::<i32>() as usize);
        if let Some(position) = position.filter(|&at| self.state.unmade_length(array).is_some_and(|length| at < length))
        {
            if element == BasicType::Reference {
                self.check_store(site, array, value);
            }
            if self.set_unmade_field(array, ARRAY_DATA + position * element.size(), value) {
                return Ok(Path::Continues);
            }
        }
        let index = self.value_of(index);
        let address = self.element(site, element, array, index);
        match element {
            BasicType::Reference => self.check_store(site, array, value),
            // JVMS §6.5 bastore: a `boolean[]` keeps only the lowest bit.
            BasicType::Byte | BasicType::Boolean if value.constant.is_none_or(|constant| constant.0 > 1) => {
                let (class, bits) = (self.class_id(array), self.value_of(value));
                let (is_boolean, masks) = (self.equals(class, BOOLEAN_ARRAY_ID.0), [self.int(1), self.int(-1)]);
                let mask = self.ins().select(is_boolean, masks[0], masks[1]);
                value = Cell::of(Kind::Int, self.ins().band(bits, mask));
            }
            _ => {}
        }
        let stored = if element == BasicType::Boolean { BasicType::Byte } else { element };
        self.write(Region::Elements(element), stored, array, (address, ARRAY_DATA), value);
        Ok(Path::Continues)
    }
}

/// Emits the write barrier of one store.
struct Barrier<'l, 't> {
    lowering: &'l mut Lowering<'t>,
    young_start: Value,
    holder: Value,
    value: Value,
    address: Value,
    offset: usize,
    /// The block after the barrier.
    done: Block,
}

impl Barrier<'_, '_> {
    fn skip_if(&mut self, test: IntCC, reference: Value, next: Block) -> bool {
        let skips = self.lowering.ins().icmp(test, reference, self.young_start);
        self.lowering.ins().brif(skips, self.done, &[], next, &[]);
        self.lowering.block = next;
        true
    }
}

impl BarrierSteps for Barrier<'_, '_> {
    fn holder_is_old(&mut self) -> bool {
        let next = self.lowering.new_block();
        self.skip_if(IntCC::UnsignedGreaterThanOrEqual, self.holder, next)
    }

    fn value_is_young(&mut self) -> bool {
        let next = self.lowering.new_cold_block();
        self.skip_if(IntCC::UnsignedLessThan, self.value, next)
    }

    fn remember_slot(&mut self) {
        let slot = self.lowering.ins().iadd_imm_u(self.address, self.offset as i64);
        self.lowering.call_rarely(support::remember, slot);
    }
}
