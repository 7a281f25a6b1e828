//! Allocation, and partial escape analysis (Stadler, Würthinger and Mössenböck, 2014).
//!
//! A new object is at first *virtual*: only the values of its fields. It is allocated on the paths where it escapes,
//! at the point where it does.

use std::rc::Rc;

use ijen_classfile::FieldFlags;
use ijen_heap::layout::UNIT;
use ijen_ir::{Access, Alias, BasicType, Binary, Cond, Kind, Op, Shape, Test, Trap, Unary, Value};
use ijen_regcode::library::BoxCache;
use ijen_regcode::{ArrayElement, PoolIndex, Register};
use ijen_runtime::{ClassEntry, ClassRef, FieldRef};
use smallvec::SmallVec;

use super::fields::field_access;
use super::state::{Remembered, State};
use super::types::Type;
use super::{Builder, Built, Flow, element_access};
use crate::bailout::Bailout;
use crate::helpers;

/// Larger objects and longer arrays are allocated at once.
const MAX_FIELDS: usize = 32;
const MAX_ELEMENTS: i64 = 16;
/// The most objects that are virtual at once.
const MAX_VIRTUAL: usize = 32;

/// Names an allocation, with the calls that it is inlined through.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Origin(u64);

impl Origin {
    /// Another name, for something that belongs to this one.
    pub fn with(self, part: usize) -> Self {
        Self((self.0.rotate_left(32) ^ part as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }
}

pub(super) struct Field {
    pub access: Access,
    is_final: bool,
}

pub(super) struct Layout {
    pub class: ClassRef,
    pub shape: Shape,
    pub fields: Vec<Field>,
}

impl Layout {
    /// Its field has the vector, and is at no offset that an instruction could name.
    pub fn of_vector(class: ClassRef, shape: Shape) -> Self {
        let access = Access::new(BasicType::Double, 0, Alias::Immutable);
        Self { class, shape, fields: vec![Field { access, is_final: true }] }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.class == other.class && self.shape == other.shape && self.fields.len() == other.fields.len()
    }
}

#[derive(Clone)]
pub(super) struct Virtual {
    pub identity: Value,
    pub origin: Origin,
    pub layout: Rc<Layout>,
    pub fields: SmallVec<[Value; 6]>,
}

impl Virtual {
    /// The indexes of the fields that a loop is expected to write.
    pub fn changing_fields(&self) -> impl Iterator<Item = usize> {
        (0..self.fields.len()).filter(|&index| !self.layout.fields[index].is_final)
    }

    pub fn index_of(&self, offset: i32) -> Option<usize> {
        self.layout.fields.iter().position(|field| field.access.offset == offset)
    }
}

impl State {
    pub fn object(&self, identity: Value) -> Option<&Virtual> {
        self.objects.iter().find(|object| object.identity == identity)
    }

    pub fn object_mut(&mut self, identity: Value) -> Option<&mut Virtual> {
        self.objects.iter_mut().find(|object| object.identity == identity)
    }

    pub fn is_box(&self, identity: Value) -> bool {
        self.object(identity).is_some_and(|object| matches!(object.layout.shape, Shape::Box { .. }))
    }

    /// The indexes of the virtual objects that these values lead to, each after one that refers to it.
    pub fn reachable(&self, roots: impl Iterator<Item = Value>) -> SmallVec<[usize; 8]> {
        let mut found = SmallVec::new();
        if self.objects.is_empty() {
            return found;
        }
        let add = |found: &mut SmallVec<_>, value: Value| {
            let index = self.objects.iter().position(|object| object.identity == value);
            found.extend(index.filter(|index| !found.contains(index)));
        };
        for root in roots {
            add(&mut found, root);
        }
        let mut next = 0;
        while let Some(&index) = found.get(next) {
            for &field in &self.objects[index].fields {
                add(&mut found, field);
            }
            next += 1;
        }
        found
    }
}

pub(super) fn instance_fields(class: ClassRef) -> impl Iterator<Item = FieldRef> {
    class.superclasses().flat_map(|class| Vec::from_iter(class.fields())).filter(|field| !field.is_static())
}

fn layout_fields(class: ClassRef) -> Vec<Field> {
    let describe = |field| Field { access: field_access(field), is_final: field.flags().contains(FieldFlags::FINAL) };
    instance_fields(class).map(describe).collect()
}

impl Builder<'_, '_> {
    pub(super) fn origin(&self) -> Origin {
        let Origin(outer) = self.frame().origin;
        Origin(
            (outer ^ self.frame().analysis.method.id().0)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                .wrapping_add(self.frame().step as u64 + 1),
        )
    }

    pub(super) fn new_identity(&mut self, class: ClassRef) -> Value {
        self.virtual_objects += 1;
        let identity =
            self.graph.add_node(ijen_ir::BlockId::ENTRY, Op::Virtual(self.virtual_objects), Some(Kind::Reference), &[]);
        self.types.define(identity, Type::exactly(class).non_null());
        identity
    }

    /// Whether one more object may be virtual, after dropping those that nothing refers to.
    pub(super) fn has_room_for_virtual(&mut self) -> bool {
        if self.state.objects.len() >= MAX_VIRTUAL {
            let reachable = self.state.reachable(self.state.roots());
            self.state.objects = reachable.into_iter().map(|index| self.state.objects[index].clone()).collect();
        }
        self.state.objects.len() < MAX_VIRTUAL
    }

    fn new_virtual(&mut self, layout: Layout) -> Value {
        let identity = self.new_identity(layout.class);
        let fields = layout
            .fields
            .iter()
            .map(|field| self.graph.constant(field.access.memory.kind().unwrap_or(Kind::Int), 0))
            .collect();
        self.state.objects.push(Virtual { identity, origin: self.origin(), layout: Rc::new(layout), fields });
        identity
    }

    /// A zeroed object in the heap. `length` makes it an array.
    pub(super) fn allocate(&mut self, class: ClassRef, length: Option<Value>) -> Value {
        let id = self.broker.id_of(class);
        let op = match class.element_shift() {
            Some(shift) => Op::AllocateArray { class: id, shift },
            None => Op::Allocate { class: id, units: class.instance_size() / UNIT as u32 },
        };
        let object = self.emit_with_state(op, Some(Kind::Reference), length.as_slice());
        self.types.define(object, Type::exactly(class).non_null());
        self.state.newest = Some(object);
        object
    }

    /// An instance of an initialized class.
    pub(super) fn new_instance(&mut self, class: ClassRef) -> Value {
        self.broker.id_of(class);
        let fields = layout_fields(class);
        let is_small = fields.len() <= MAX_FIELDS && u16::try_from(class.instance_size()).is_ok();
        // Code may still use a field that has been removed.
        let has_all_fields = !class.superclasses().any(|class| class.has_changed_members());
        if is_small && has_all_fields && !class.is_finalizable() && self.has_room_for_virtual() {
            self.new_virtual(Layout { class, shape: Shape::Instance, fields })
        } else {
            self.allocate(class, None)
        }
    }

    pub(super) fn new_object(&mut self, index: PoolIndex) -> Built<Flow> {
        let class = self.linked(|broker, method, position| broker.linked_class(method, position, index.0))?;
        self.check_initialized(class)?;
        let object = self.new_instance(class);
        self.define(object)
    }

    /// An array of the array class `class`.
    pub(super) fn array_of(&mut self, class: ClassRef, length: Value) -> Built<Value> {
        self.broker.id_of(class);
        let element = element_access(class.component().ok_or(Bailout::Unlinkable)?.basic_type());
        if let Some(count @ 0..=MAX_ELEMENTS) = self.graph.number(length)
            && self.has_room_for_virtual()
        {
            let at = |index| Field {
                access: Access { offset: element.offset + ((index as i32) << element.shift), shift: 0, ..element },
                is_final: false,
            };
            return Ok(self.new_virtual(Layout { class, shape: Shape::Array, fields: (0..count).map(at).collect() }));
        }
        let array = self.allocate(class, Some(length));
        let zero = self.int(0);
        if self.decide(Test(Cond::Ge, length, zero)).is_none() {
            self.assume(Test(Cond::Ge, length, zero));
        }
        Ok(array)
    }

    pub(super) fn new_array(&mut self, element: ArrayElement, length: Value) -> Built<Flow> {
        let class = match element {
            ArrayElement::Primitive(element) => self.broker.t.core().array_of(element),
            ArrayElement::Class(index) => self.linked(|broker, method, position| {
                let component = broker.linked_class(method, position, index.0)?;
                broker.array_class(component)
            })?,
        };
        let array = self.array_of(class, length)?;
        self.define(array)
    }

    pub(super) fn new_arrays(&mut self, index: PoolIndex, lengths: &[Register]) -> Built<Flow> {
        let class = self.linked(|broker, method, position| broker.linked_class(method, position, index.0))?;
        if lengths.len() > helpers::MAX_DIMENSIONS {
            return self.deoptimize(Trap::EVENT);
        }
        let mut arguments = vec![self.int(class.id().0.cast_signed()), self.int(lengths.len() as i32)];
        for &length in lengths {
            arguments.push(self.get(length)?);
        }
        let array = self.emit(Op::CallHelper(helpers::NEW_ARRAYS), Some(Kind::Reference), &arguments);
        self.check_not_null(array)?;
        self.refine(array, Type::exactly(class).non_null());
        self.define(array)
    }

    /// The result of a `valueOf`; `None` if its boxes are not known.
    pub(super) fn new_box(
        &mut self,
        class: ClassRef,
        BoxCache { array, least }: BoxCache,
        number: Value,
    ) -> Option<Value> {
        let mirror = self.mirror(array.class())?;
        let cache = self.load_field(mirror, array);
        let Op::Object(cache) = self.graph[cache].op else { return None };
        let fields = layout_fields(class);
        if fields.len() != 1 || self.broker.length(cache).is_none() || !self.has_room_for_virtual() {
            return None;
        }
        let identity = self.new_virtual(Layout { class, shape: Shape::Box { cache, least: least as i16 }, fields });
        self.state.object_mut(identity)?.fields[0] = number;
        Some(identity)
    }

    /// Stands for `Object.<init>`, which registers an object that has a finalizer.
    pub(super) fn constructed(&mut self, object: Value) -> Built<Flow> {
        match self.type_of(object).exact_class() {
            Some(class) if !class.is_finalizable() => {}
            Some(_) => return self.deoptimize(Trap::EVENT),
            None => {
                let is_finalizable = self.class_property(object, BasicType::Byte, ClassEntry::FINALIZABLE);
                let zero = self.int(0);
                self.check(Cond::Eq, is_finalizable, zero)?;
            }
        }
        Ok(Flow::Next)
    }

    /// The value as a real one. If it is a virtual object, that is allocated with all that it refers to.
    pub(super) fn materialize(&mut self, value: Value) -> Built<Value> {
        let value = self.state.current(value);
        if !matches!(self.graph[value].op, Op::Virtual(_)) {
            return Ok(value);
        }
        let group = self.state.reachable([value].into_iter());
        let group = Vec::from_iter(group.into_iter().rev().map(|index| self.state.objects[index].clone()));
        if group.is_empty() {
            return Err(Bailout::Unbalanced.into());
        }
        // Until all are complete, a failure must go back to where none existed.
        self.checkpoint();
        let mut made = SmallVec::<[(Value, Value); 4]>::new();
        let mut cycles = Vec::new();
        for object in &group {
            let real = if let Shape::Box { cache, least } = object.layout.shape {
                self.allocate_box(object, cache, least)?
            } else if let Shape::Vector { .. } = object.layout.shape {
                self.allocate_vector(object)?
            } else {
                let length = (object.layout.shape == Shape::Array).then(|| self.int(object.fields.len() as i32));
                let real = self.allocate(object.layout.class, length);
                for (field, &value) in object.layout.fields.iter().zip(&object.fields) {
                    match made.iter().find(|it| it.0 == value) {
                        Some(&(_, value)) => self.initialize(real, field.access, value),
                        None if matches!(self.graph[value].op, Op::Virtual(_)) => {
                            cycles.push((real, field.access, value))
                        }
                        None => self.initialize(real, field.access, value),
                    }
                }
                real
            };
            made.push((object.identity, real));
        }
        let is_locked = self.state.locks.iter().any(|lock| made.iter().any(|it| it.0 == lock.object));
        for (identity, real) in made {
            self.state.objects.retain(|object| object.identity != identity);
            self.state.replace(identity, real);
            self.state.materialized.push((identity, real));
        }
        for (holder, access, identity) in cycles {
            self.initialize(holder, access, self.state.current(identity));
        }
        if is_locked {
            self.enter_elided_locks()?;
        }
        Ok(self.state.current(value))
    }

    /// Stores in a field of an object that nothing else refers to yet, which is no effect.
    pub(super) fn initialize(&mut self, holder: Value, access: Access, value: Value) {
        // A default is not remembered, since a constructor that is called later may set a final field.
        if self.graph[value].op != Op::Constant(0) {
            self.emit_store(access, value, holder, None);
            self.state.remember(Remembered { access, base: holder, index: None, value });
        }
    }

    fn allocate_box(&mut self, object: &Virtual, cache: u16, least: i16) -> Built<Value> {
        let (class, number) = (object.layout.class, object.fields[0]);
        let count = self.broker.length(cache).ok_or(Bailout::Unlinkable)?;
        let index = self.with_constant(Binary::Sub, number, least.into());
        let count = self.graph.integer(self.graph.kind(number), count.into());
        let [shared, new] = self.branch(Test(Cond::Below, index, count), 0.5)?;
        let mut paths = Vec::new();
        self.compute(shared, &mut paths, |this| {
            let index =
                if this.graph.kind(index) == Kind::Long { this.unary(Unary::Convert, Kind::Int, index) } else { index };
            let cache = this.graph.floating(Op::Object(cache), Kind::Reference);
            Ok(this.load_element(element_access(BasicType::Reference), cache, index))
        })?;
        self.compute(new, &mut paths, |this| {
            let real = this.allocate(class, None);
            this.initialize(real, object.layout.fields[0].access, number);
            Ok(real)
        })?;
        let real = self.join(paths)?;
        self.refine(real, Type::exactly(class).non_null());
        self.state.remember(Remembered {
            access: object.layout.fields[0].access,
            base: real,
            index: None,
            value: number,
        });
        Ok(real)
    }
}
