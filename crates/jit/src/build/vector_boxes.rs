//! The objects of the Vector API, each of which is a virtual object whose one field is a vector.
//!
//! They are value-based, so paths and iterations that have different ones can go on with a new one, whose field is a phi.

use ijen_heap::layout::ARRAY_DATA;
use ijen_ir::simd::{Composer, Extent, Species, VECTOR_KIND};
use ijen_ir::{Access, Alias, BasicType, Op, Shape, Value};
use ijen_regcode::vectors::{Role, VectorClass};
use smallvec::smallvec;

use super::escape::{Layout, Origin, Virtual};
use super::fields::field_access;
use super::state::{Path, State};
use super::{Builder, Built, element_access};
use crate::bailout::Bailout;

/// Paths on which a vector is in the heap load it, if those on which it is virtual have this share of a merge's runs.
const MIN_VIRTUAL_SHARE: f32 = 0.1;
/// Names, in place of a register, the lesson that a loop's first iteration must be peeled.
const PEELING: usize = usize::MAX;

pub(super) fn species_of(class: VectorClass) -> Species {
    Species { lane: class.lane, length: class.length }
}

/// The size of the array of an instance.
pub(super) fn payload_extent(class: VectorClass) -> Extent {
    Extent::Bytes((class.length * class.element.size()) as u8)
}

impl State {
    /// The object, if a value is a virtual vector.
    pub fn vector(&self, value: Value) -> Option<&Virtual> {
        self.object(value).filter(|object| matches!(object.layout.shape, Shape::Vector { .. }))
    }
}

impl Builder<'_, '_> {
    pub(super) fn composer(&mut self) -> Composer<'_> {
        Composer { graph: &mut self.graph, table: &mut self.table, block: self.block }
    }

    /// The vector for the elements of a class's array.
    pub(super) fn unpack(&mut self, class: VectorClass, elements: Value) -> Value {
        let species = species_of(class);
        match class.role {
            Role::Mask => self.composer().mask_of_booleans(species, elements),
            _ => self.composer().resize(Species { lane: class.element, ..species }, class.lane, elements),
        }
    }

    /// The opposite of [`Builder::unpack`].
    pub(super) fn pack(&mut self, class: VectorClass, lanes: Value) -> Value {
        match class.role {
            Role::Mask => self.composer().booleans_of_mask(species_of(class), lanes),
            _ => self.composer().resize(species_of(class), class.element, lanes),
        }
    }

    /// The vector of an object that is known to be an instance of a class.
    pub(super) fn unbox(&mut self, class: VectorClass, object: Value) -> Built<Value> {
        if let Some(object) = self.state.vector(self.state.current(object)) {
            return Ok(object.fields[0]);
        }
        let array = self.load_field(object, class.payload);
        let array = self.materialize(array)?;
        // The library fills the array before it makes the object, and never changes it.
        let access = Access::new(BasicType::Byte, ARRAY_DATA, Alias::FinalField(0));
        let elements = self.emit(Op::LoadVector(access, payload_extent(class)), Some(VECTOR_KIND), &[array]);
        Ok(self.unpack(class, elements))
    }

    /// A virtual instance of an initialized class.
    pub(super) fn new_vector(&mut self, class: VectorClass, lanes: Value) -> Value {
        self.has_room_for_virtual();
        let shape = Shape::Vector {
            payload: class.payload.offset() as u16,
            element: class.element,
            length: class.length as u8,
            stride: class.lane.size() as u8,
        };
        let identity = self.new_identity(class.class);
        let layout = Layout::of_vector(class.class, shape).into();
        self.state.objects.push(Virtual { identity, origin: self.origin(), layout, fields: smallvec![lanes] });
        identity
    }

    pub(super) fn allocate_vector(&mut self, object: &Virtual) -> Built<Value> {
        let class = VectorClass::of(object.layout.class).ok_or(Bailout::Unlinkable)?;
        let length = self.int(class.length as i32);
        let array = self.allocate(self.broker.t.core().array_of(class.element), Some(length));
        let elements = self.pack(class, object.fields[0]);
        self.emit(Op::StoreVector(element_access(class.element), payload_extent(class)), None, &[elements, array]);
        let real = self.allocate(class.class, None);
        self.initialize(real, field_access(class.payload), array);
        Ok(real)
    }

    /// The model for one virtual vector that can stand for a value of each path, if there is one.
    pub(super) fn common_vector(&self, paths: &[Path], column: &[Value]) -> Option<Virtual> {
        let pairs = || paths.iter().zip(column.iter().copied());
        let model = pairs().find_map(|(path, value)| path.state.vector(value))?;
        let is_alike = |(path, value): (&Path, Value)| {
            let known = self.type_in(value, path.block);
            let is_locked = path.state.locks.iter().any(|lock| lock.object == value);
            known.exact_class() == Some(model.layout.class) && known.is_non_null && !is_locked
        };
        let frequency = |(path, _): (&Path, Value)| self.graph[path.block].frequency;
        let as_virtual: f32 = pairs().filter(|(path, value)| path.state.vector(*value).is_some()).map(frequency).sum();
        let pays = as_virtual >= MIN_VIRTUAL_SHARE * pairs().map(frequency).sum::<f32>();
        (pays && pairs().all(is_alike)).then(|| model.clone())
    }

    /// Adds a virtual vector that is like `model`, but has the lanes of `object`.
    pub(super) fn rebox(&mut self, model: &Virtual, object: Value) -> Built {
        let class = VectorClass::of(model.layout.class).ok_or(Bailout::Unlinkable)?;
        let fields = smallvec![self.unbox(class, object)?];
        self.state.objects.push(Virtual { fields, ..model.clone() });
        Ok(())
    }

    /// What an attempt may learn about a register at the loop of the present step; `None` if that is known already, or
    /// there will be no further attempt.
    fn new_lesson(&self, register: usize) -> Option<Origin> {
        let lesson = self.origin().with(register);
        (!self.escaping?.contains(&lesson)).then_some(lesson)
    }

    /// Whether the loop at the present step gets a vector in the heap, and its first iteration leaves a virtual one.
    pub(super) fn must_peel(&self) -> bool {
        self.escaping.is_some() && self.new_lesson(PEELING).is_none()
    }

    /// Takes from the registers that a loop assigns those with virtual vectors, and gives each an object of its own.
    pub(super) fn take_loop_vectors(&mut self, registers: &mut Vec<usize>) -> Vec<usize> {
        let mut vectors = Vec::new();
        registers.retain(|&index| {
            let Some(object) = self.state.registers[index].and_then(|it| self.state.vector(it)) else { return true };
            let Some(origin) = self.new_lesson(index) else { return true };
            let object = object.clone();
            let identity = self.new_identity(object.layout.class);
            self.state.objects.push(Virtual { identity, origin, ..object });
            self.state.registers[index] = Some(identity);
            vectors.push(index);
            false
        });
        vectors
    }

    /// At the end of an iteration, the input for the phi of a register that has had a virtual vector in `start`.
    pub(super) fn next_lanes(&mut self, start: &State, register: usize) -> Built<Value> {
        let old = start.registers[register].and_then(|it| start.vector(it)).ok_or(Bailout::Unbalanced)?;
        match self.state.registers[register].and_then(|it| self.state.vector(it)) {
            Some(new) if new.layout.is_like(&old.layout) => Ok(new.fields[0]),
            _ => {
                self.lessons.push(old.origin);
                Ok(old.fields[0])
            }
        }
    }

    /// At the end of an iteration, notes if a vector is about to be allocated only for the phi of a register.
    pub(super) fn learn_peeling(&mut self, registers: &[usize]) {
        let is_needless = |&index: &usize| {
            self.state.registers[index].is_some_and(|it| self.state.vector(it).is_some())
                && self.new_lesson(index).is_some()
        };
        if registers.iter().any(is_needless) {
            self.lessons.extend(self.new_lesson(PEELING));
        }
    }
}
