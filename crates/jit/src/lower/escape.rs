//! Escape analysis. A new object is at first only a list of its fields' values. It is made on the paths where it
//! escapes: where its reference is stored or passed on, and where the code calls out or gives up while it is live.
//!
//! The thread's buffer always has room for all objects that are unmade, so making one cannot fail.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use ijen_classfile::{BasicType, FieldFlags, Kind};
use ijen_heap::layout::{ARRAY_DATA, ARRAY_LENGTH, UNIT, array_size};
use ijen_regcode::library::BoxCache;
use ijen_runtime::{ClassRef, FieldRef, Slot};

use super::emit::Region;
use super::exits::Reason;
use super::state::{Cell, Facts, State};
use super::{Lowering, Site};

/// Larger objects and longer arrays are made at once.
const MAX_FIELDS: usize = 16;
const MAX_ELEMENTS: u32 = 8;
/// The most objects that are unmade at once, which bounds the code of an exit.
const MAX_UNMADE: usize = 24;

/// A position in [`State::objects`].
pub(super) type ObjectId = u16;

/// Names an allocation, with the calls that it is inlined through.
pub(super) type Origin = u64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Instance,
    Array,
    /// The result of a `valueOf`, which is the element of this static array if there is one; the first is for `least`.
    Box {
        cache: FieldRef,
        least: i32,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Field {
    offset: usize,
    kind: BasicType,
    pub is_final: bool,
    pub cell: Cell,
}

#[derive(Clone)]
pub(super) struct Unmade {
    class: ClassRef,
    shape: Shape,
    units: u32,
    pub origin: Origin,
    pub fields: Vec<Field>,
    /// What it has become, for a copy of its cell from earlier in the same step.
    made: Option<Cell>,
}

impl Unmade {
    pub fn is_like(&self, other: &Self) -> bool {
        self.class == other.class && self.shape == other.shape && self.fields.len() == other.fields.len()
    }
}

impl Field {
    fn new(offset: usize, kind: BasicType, is_final: bool) -> Self {
        Self { offset, kind, is_final, cell: Cell::constant(kind.kind().unwrap_or(Kind::Int), Slot(0)) }
    }
}

impl State {
    pub fn object(&self, id: ObjectId) -> &Unmade {
        &self.objects[usize::from(id)]
    }

    /// The unmade objects that these cells lead to, breadth first.
    pub fn reachable<'a>(&self, cells: impl Iterator<Item = &'a Cell>) -> Vec<ObjectId> {
        let (mut found, mut next) = (Vec::new(), 0);
        if self.objects.is_empty() {
            return found;
        }
        let add = |found: &mut Vec<_>, cell: &Cell| found.extend(cell.unmade.filter(|id| !found.contains(id)));
        cells.for_each(|cell| add(&mut found, cell));
        while let Some(&id) = found.get(next) {
            self.object(id).fields.iter().for_each(|field| add(&mut found, &field.cell));
            next += 1;
        }
        found
    }

    /// The room that the live unmade objects will take.
    pub fn unmade_units(&self) -> u32 {
        self.reachable(self.cells.iter()).into_iter().map(|id| self.object(id).units).sum()
    }

    /// Drops the dead objects, and numbers the others in an order that depends only on how they are linked.
    pub fn renumber(&mut self) {
        if self.objects.is_empty() {
            return;
        }
        let order = self.reachable(self.cells.iter());
        self.objects = order.iter().map(|&id| self.object(id).clone()).collect();
        for cell in self.all_cells_mut() {
            cell.unmade = cell.unmade.and_then(|id| order.iter().position(|&it| it == id)).map(|id| id as ObjectId);
        }
    }

    /// The cell as it is by now.
    pub fn current(&self, cell: Cell) -> Cell {
        cell.unmade.and_then(|id| self.object(id).made).unwrap_or(cell)
    }

    /// Whether the cell is an unmade object that differs from all others.
    pub fn is_unique(&self, cell: Cell) -> bool {
        cell.unmade.is_some_and(|id| !matches!(self.object(id).shape, Shape::Box { .. }))
    }

    pub fn unmade_length(&self, array: Cell) -> Option<usize> {
        array.unmade.map(|id| self.object(id).fields.len())
    }

    pub fn unmade_field(&mut self, holder: Cell, offset: usize) -> Option<&mut Field> {
        let id = self.current(holder).unmade?;
        self.objects[usize::from(id)].fields.iter_mut().find(|field| field.offset == offset)
    }
}

fn fields_of(class: ClassRef) -> Vec<Field> {
    let fields =
        class.superclasses().flat_map(|class| class.fields().collect::<Vec<_>>()).filter(|field| !field.is_static());
    fields.map(|it| Field::new(it.offset(), it.kind(), it.flags().contains(FieldFlags::FINAL))).collect()
}

impl Lowering<'_> {
    fn postpone(&mut self, site: Site<'_>, class: ClassRef, shape: Shape, bytes: usize, fields: Vec<Field>) -> Cell {
        let (units, origin) = ((bytes / UNIT) as u32, site.origin());
        self.reserve(site, units);
        let is_eager = self.escaping.contains(&origin)
            || fields.len() > MAX_FIELDS
            || class.is_finalizable()
            || self.state.reachable(self.state.cells.iter()).len() >= MAX_UNMADE;
        let unmade = Some(self.state.objects.len() as ObjectId);
        self.state.objects.push(Unmade { class, shape, units, origin, fields, made: None });
        let facts = Facts { is_not_null: true, class: Some(class), ..Facts::default() };
        let cell = Cell { kind: Some(Kind::Reference), unmade, facts, ..Cell::default() };
        if is_eager { self.made(cell) } else { cell }
    }

    pub(super) fn new_instance(&mut self, site: Site<'_>, class: ClassRef) -> Cell {
        self.postpone(site, class, Shape::Instance, class.instance_size() as usize, fields_of(class))
    }

    /// `None` unless the array is known to be short.
    pub(super) fn new_short_array(&mut self, site: Site<'_>, class: ClassRef, length: Cell) -> Option<Cell> {
        let length = Some(length.constant?.get::<i32>().cast_unsigned()).filter(|&length| length <= MAX_ELEMENTS)?;
        let (kind, bytes) = (class.component()?.basic_type(), array_size(length, class.element_shift()?));
        let elements = (0..length as usize).map(|index| Field::new(ARRAY_DATA + index * kind.size(), kind, false));
        Some(self.postpone(site, class, Shape::Array, bytes, elements.collect()))
    }

    /// The `valueOf` of a class that keeps boxes for the numbers from `least` on, in the class `cache`.
    pub(super) fn new_box(
        &mut self,
        site: Site<'_>,
        class: ClassRef,
        BoxCache { array, least }: BoxCache,
        value: Cell,
    ) -> Option<Cell> {
        let (shape, mut fields) = (Shape::Box { cache: array, least }, fields_of(class));
        let [field] = &mut fields[..] else { return None };
        field.cell = value.copied();
        Some(self.postpone(site, class, shape, class.instance_size() as usize, fields))
    }

    /// Stores in an object if it is unmade; false if it is not.
    pub(super) fn set_unmade_field(&mut self, holder: Cell, offset: usize, value: Cell) -> bool {
        let Some(kind) = self.state.unmade_field(holder, offset).map(|field| field.kind) else { return false };
        let value = Cell { kind: kind.kind(), ..self.narrowed(kind, self.state.current(value)).copied() };
        self.state.unmade_field(holder, offset).map(|field| field.cell = value).is_some()
    }

    /// An element of an array if that is unmade, after giving up if there is no such element.
    pub(super) fn unmade_element(&mut self, site: Site<'_>, array: Cell, index: Cell) -> Option<Cell> {
        let elements = self.state.object(array.unmade?).fields.clone();
        if let Some(index) = index.constant {
            return elements.get(index.get::<i32>() as usize).map(|element| element.cell);
        }
        let (last, others) = elements.split_last()?;
        let index = self.value_of(index);
        let is_inside = self.ins().icmp_imm_u(IntCC::UnsignedLessThan, index, elements.len() as i64);
        self.guard(site, is_inside, Reason::Event);
        let mut value = self.value_of(last.cell);
        for (position, element) in (0..).zip(others) {
            let (element, is_wanted) = (self.value_of(element.cell), self.equals(index, position));
            value = self.ins().select(is_wanted, element, value);
        }
        Some(Cell::of(Kind::Int, value))
    }

    /// Makes every live object, for code that will use up the thread's buffer.
    pub(super) fn make_all(&mut self) {
        for slot in 0..self.state.cells.len() {
            self.made(self.state.cells[slot]);
        }
        self.use_room(self.state.room);
    }

    /// The cell of an object that is in the heap by now.
    pub(super) fn made(&mut self, cell: Cell) -> Cell {
        let cell = self.state.current(cell);
        let Some(id) = cell.unmade else { return cell };
        let object = self.state.object(id).clone();
        self.use_room(object.units);
        let mut facts = Facts { is_not_null: true, class: Some(object.class), ..Facts::default() };
        if let Shape::Box { cache, least } = object.shape {
            let reference = self.make_box(&object, cache, least);
            return self.replace_unmade(id, Cell::of(Kind::Reference, reference).with(facts));
        }
        let units = self.long(object.units.into());
        let reference = self.take_from_buffer(object.class, units);
        facts.fresh_since = Some(self.state.checkpoint.unwrap_or(usize::MAX));
        // Its fields may lead back to it.
        let made = self.replace_unmade(id, Cell::of(Kind::Reference, reference).with(facts));
        self.fill(&object, reference);
        made
    }

    fn replace_unmade(&mut self, id: ObjectId, made: Cell) -> Cell {
        self.state.all_cells_mut().filter(|cell| cell.unmade == Some(id)).for_each(|cell| *cell = made);
        *self.state.objects[usize::from(id)].made.insert(made)
    }

    fn fill(&mut self, object: &Unmade, reference: Value) {
        let address = self.address(reference);
        if object.shape == Shape::Array {
            let length = self.int(object.fields.len() as i32);
            self.store(Region::Header, length, address, ARRAY_LENGTH);
        }
        for field in object.fields.iter().filter(|field| field.cell.constant != Some(Slot(0))) {
            let region =
                if object.shape == Shape::Array { Region::Elements(field.kind) } else { Region::Field(field.offset) };
            let value = self.value_of(field.cell);
            self.store_as(region, field.kind, value, (address, field.offset));
        }
    }

    fn make_box(&mut self, object: &Unmade, cache: FieldRef, least: i32) -> Value {
        let (cache, number) = (self.static_field(cache), self.value_of(object.fields[0].cell));
        let (count, cache) = (self.known(cache).map_or(0, |cache| cache.len()), self.value_of(cache));
        let index = self.ins().iadd_imm_s(number, -i64::from(least));
        let is_cached = self.ins().icmp_imm_u(IntCC::UnsignedLessThan, index, count as i64);
        let [cached, new, done] = [(); 3].map(|()| self.new_block());
        self.ins().brif(is_cached, cached, &[], new, &[]);

        self.block = cached;
        let index = if self.function.dfg.value_type(index) == I64 { self.ins().ireduce(I32, index) } else { index };
        let cache = self.address(cache);
        let element = self.indexed(cache, index, 2);
        let found = self.load_reference(Region::Elements(BasicType::Reference), element, ARRAY_DATA);
        self.ins().jump(done, &[found.into()]);

        self.block = new;
        let units = self.long(object.units.into());
        let reference = self.take_from_buffer(object.class, units);
        self.fill(object, reference);
        self.ins().jump(done, &[reference.into()]);
        self.block = done;
        self.function.dfg.append_block_param(done, I64)
    }
}
