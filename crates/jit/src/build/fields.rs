//! Fields, array elements and constants. A load whose value is known from an earlier access is left out.
//!
//! Null reads as an array of length 0 whose class has id 0, so a bounds check or a class check is a null check too.

use ijen_classfile::FieldFlags;
use ijen_heap::layout::ARRAY_LENGTH;
use ijen_ir::{Access, Alias, BasicType, Binary, Cond, Kind, Op, Range, Test, Value};
use ijen_regcode::{Operand, PoolIndex, Register, library};
use ijen_runtime::{BOOLEAN_ARRAY_ID, ClassRef, FieldRef};
use smallvec::SmallVec;

use super::state::Remembered;
use super::types::Type;
use super::{Builder, Built, Flow, element_access};
use crate::bailout::Bailout;
use crate::broker::{Constant, Declaration, PoolOperand};
use crate::helpers;
use crate::speculation::Check;

/// A constant index up to this becomes part of the offset.
const MAX_FOLDED_INDEX: i64 = 1 << 24;

/// The access of a load. Only [`Builder::put_field`] writes a final field of an object that exists already.
pub(super) fn field_access(field: FieldRef) -> Access {
    let class = field.class().id().0;
    let is_final = !field.is_static() && library::is_trusted_final(field);
    Access::new(field.kind(), field.offset(), if is_final { Alias::FinalField(class) } else { Alias::Field(class) })
}

/// The access of a store to what a load reads.
fn for_store(access: Access) -> Access {
    Access {
        alias: if let Alias::FinalField(class) = access.alias { Alias::Field(class) } else { access.alias },
        ..access
    }
}

impl Builder<'_, '_> {
    pub(super) fn known(&mut self, constant: Constant, kind: Kind) -> Value {
        match constant {
            Constant::Bits(bits) => self.graph.constant(kind, bits),
            Constant::Object(number) => {
                let value = self.graph.floating(Op::Object(number), Kind::Reference);
                self.types.define(value, Type::exactly(self.broker.objects[usize::from(number)].class).non_null());
                value
            }
        }
    }

    /// The number of the object that a value is known to be.
    pub(super) fn known_object(&self, value: Value) -> Option<u16> {
        if let Op::Object(number) = self.graph[value].op { Some(number) } else { None }
    }

    pub(super) fn mirror(&mut self, class: ClassRef) -> Option<Value> {
        self.broker.mirror(class).map(|mirror| self.known(mirror, Kind::Reference))
    }

    pub(super) fn load_pool_constant(&mut self, operand: PoolOperand) -> Built<Flow> {
        let constant = self.linked(|broker, method, position| broker.linked_constant(method, position, operand))?;
        let value = self.known(constant, self.step().result.map_or(Kind::Reference, |(_, kind)| kind));
        self.define(value)
    }

    /// Deoptimizes unless this thread may use the class's statics (JVMS §5.5).
    pub(super) fn check_initialized(&mut self, class: ClassRef) -> Built {
        let root = self.request.method;
        if self.broker.is_initialized(class) || root.class() == class && root.name() == "<clinit>" {
            return Ok(());
        }
        let [id, zero] = [self.id_constant(class), self.int(0)];
        let may_use = self.pure(Op::CallHelper(helpers::MAY_USE), Kind::Int, &[id]);
        self.check(Cond::Ne, may_use, zero)
    }

    /// The field of an instruction, and the object that has it.
    fn field_and_holder(&mut self, index: PoolIndex, object: Option<Register>) -> Built<(FieldRef, Value)> {
        let field = self.linked(|broker, method, position| broker.linked_field(method, position, index.0))?;
        let Some(object) = object else {
            self.check_initialized(field.class())?;
            return Ok((field, self.mirror(field.holder()).ok_or(Bailout::TooLarge)?));
        };
        let object = self.get(object)?;
        self.check_not_null(object)?;
        // The verifier takes some objects on trust, and a check that fails may guard code for which it is no instance.
        if self.type_of(object).exact_class().is_some_and(|class| !class.is_subtype_of(field.class())) {
            return self.deoptimize(ijen_ir::Trap::EVENT);
        }
        let object = if self.state.vector(object).is_some() { self.materialize(object)? } else { object };
        Ok((field, object))
    }

    /// Loads from a real object, or from memory outside the heap.
    pub(super) fn load(&mut self, access: Access, base: Value, index: Option<Value>) -> Value {
        let (access, index) = self.fold_index(access, index);
        if let Some(value) = self.state.recall(access, base, index).filter(|_| !access.is_opaque()) {
            return value;
        }
        let inputs = SmallVec::<[Value; 2]>::from_iter([base].into_iter().chain(index));
        let value = self.emit(Op::Load(access), access.memory.kind(), &inputs);
        if !access.is_opaque() {
            self.state.remember(Remembered { access, base, index, value });
        }
        value
    }

    fn fold_index(&self, access: Access, index: Option<Value>) -> (Access, Option<Value>) {
        match index.and_then(|index| self.graph.number(index)) {
            Some(number @ 0..MAX_FOLDED_INDEX) => {
                (Access { offset: access.offset + ((number as i32) << access.shift), shift: 0, ..access }, None)
            }
            _ => (access, index),
        }
    }

    /// Emits a store of a real value, with the collector's barrier.
    pub(super) fn emit_store(&mut self, access: Access, value: Value, base: Value, index: Option<Value>) {
        let inputs = SmallVec::<[Value; 3]>::from_iter([value, base].into_iter().chain(index));
        self.emit(Op::Store(for_store(access)), None, &inputs);
        self.emit_barrier(access, &inputs);
    }

    /// The inputs are the value, the holder and any index.
    pub(super) fn emit_barrier(&mut self, access: Access, inputs: &[Value]) {
        let (value, holder) = (inputs[0], inputs[1]);
        if access.memory == BasicType::Reference
            && self.graph.number(value).is_none()
            && value != holder
            && Some(holder) != self.state.newest
        {
            self.emit(Op::Barrier(access), None, inputs);
        }
    }

    /// Stores in a real object, or in memory outside the heap.
    pub(super) fn store(&mut self, access: Access, value: Value, base: Value, index: Option<Value>) -> Built {
        let (access, index) = self.fold_index(access, index);
        let value = self.materialize(value)?;
        self.emit_store(access, value, base, index);
        // Two constant indexes into arrays are different places, whatever the arrays.
        let is_apart = |it: &Remembered| {
            let is_element = matches!(access.alias, Alias::Elements(_)) && access.memory == it.access.memory;
            is_element && index.is_none() && it.index.is_none() && it.access.offset != access.offset
        };
        self.state.memory.retain(|it| !for_store(access).overwrites(it.access) || is_apart(it));
        let is_whole = Range::of_narrow(access.memory).is_none_or(|range| self.graph.range(value).is_within(range));
        if !access.is_opaque() && is_whole {
            self.state.remember(Remembered { access, base, index, value });
        }
        self.state.checkpoint = None;
        Ok(())
    }

    /// Keeps accesses from moving across, and with `is_full` makes the processor finish its stores (JLS §17.4).
    pub(super) fn fence(&mut self, is_full: bool) {
        self.emit(Op::Fence { is_full }, None, &[]);
        self.state.memory.retain(|it| it.access.survives_calls());
    }

    pub(super) fn get_field(&mut self, index: PoolIndex, object: Option<Register>) -> Built<Flow> {
        let (field, holder) = self.field_and_holder(index, object)?;
        let mut value = self.load_field(holder, field);
        if let Some(site) = self.known_object(holder)
            && library::is_call_site_target(field)
            && self.may_guess(Check::Target)
            && let Some(target) = self.broker.read(site, field.offset(), field.kind(), false)
        {
            let target = self.known(target, Kind::Reference);
            self.guard(Test(Cond::Eq, value, target), self.trap(Check::Target))?;
            value = target;
        }
        self.define(value)
    }

    /// What a known object has in a field, if that cannot change.
    pub(super) fn fold_field(&mut self, holder: Value, field: FieldRef) -> Option<Value> {
        let object = self.known_object(holder)?;
        let is_final =
            library::is_trusted_final(field) && (!field.is_static() || self.broker.is_initialized(field.class()));
        let stability = library::stable_dimensions(field);
        let constant = (is_final || stability.is_some())
            .then(|| self.broker.read(object, field.offset(), field.kind(), is_final))??;
        let value = self.known(constant, field.kind().kind()?);
        if let (Constant::Object(_), Some(stable_dimensions)) = (constant, stability) {
            self.types.define(value, Type::default().stable(stable_dimensions));
        }
        Some(value)
    }

    /// A field of an object that is not null.
    pub(super) fn load_field(&mut self, holder: Value, field: FieldRef) -> Value {
        let holder = self.state.current(holder);
        if let Some(object) = self.state.object(holder)
            && let Some(index) = object.index_of(field.offset() as i32)
        {
            return object.fields[index];
        }
        if let Some(folded) = self.fold_field(holder, field) {
            return folded;
        }
        let class = self.broker.id_of(field.class());
        let mut access = field_access(field);
        let is_volatile = field.flags().contains(FieldFlags::VOLATILE);
        // A loop must see the target that `MutableCallSite.syncAll` has published.
        if is_volatile || library::is_call_site_target(field) {
            access.alias = Alias::Unknown;
        } else if field.is_static() && library::is_trusted_final(field) && self.broker.is_initialized(field.class()) {
            access.alias = Alias::FinalField(class);
        } else if self
            .frames
            .iter()
            .any(|frame| frame.analysis.method.is_constructor() && frame.analysis.method.class() == field.class())
        {
            access = for_store(access);
        }
        let first_new = self.graph.nodes.len();
        let value = self.load(access, holder, None);
        if is_volatile {
            self.fence(false);
        }
        match *field.descriptor().as_bytes() {
            // A value that was stored here has the field's type only on this path.
            _ if value.index() < first_new => {}
            [b'[', element] => {
                self.types.define(value, Type::exactly(self.broker.t.core().array_of(BasicType::of(element))))
            }
            [b'[' | b'L', ..] => self.types.declare(value, Declaration::Field { class, index: field.index() }),
            _ => {}
        }
        value
    }

    /// Stores in a field of an object that is not null.
    pub(super) fn store_field(&mut self, holder: Value, field: FieldRef, value: Value) -> Built {
        let is_virtual = self.store_virtual(holder, field.offset() as i32, field.kind(), value);
        if !is_virtual {
            // JVMS §6.5 putfield: a `boolean` keeps only the lowest bit.
            let value = if field.kind() == BasicType::Boolean { self.narrow(value, BasicType::Boolean) } else { value };
            let holder = self.materialize(holder)?;
            self.store(field_access(field), value, holder, None)?;
            if field.flags().contains(FieldFlags::VOLATILE) {
                self.fence(true);
            }
        }
        Ok(())
    }

    /// Stores in an object if it is virtual, and returns whether it is.
    fn store_virtual(&mut self, holder: Value, offset: i32, memory: BasicType, value: Value) -> bool {
        let holder = self.state.current(holder);
        let Some(index) = self.state.object(holder).and_then(|object| object.index_of(offset)) else { return false };
        let value = self.narrow(self.state.current(value), memory);
        self.state.object_mut(holder).map(|object| object.fields[index] = value).is_some()
    }

    pub(super) fn put_field(&mut self, index: PoolIndex, object: Option<Register>, value: Operand) -> Built<Flow> {
        let (field, holder) = self.field_and_holder(index, object)?;
        let value = self.operand(field.kind().kind().unwrap_or(Kind::Int), value)?;
        self.store_field(holder, field, value).map(|()| Flow::Next)
    }

    pub(super) fn known_length(&mut self, array: Value) -> Option<i32> {
        match self.state.object(array) {
            Some(object) => Some(object.fields.len() as i32),
            None => self.broker.length(self.known_object(array)?),
        }
    }

    /// The length of an array, which is 0 for null.
    pub(super) fn length_of(&mut self, array: Value) -> Value {
        let array = self.state.current(array);
        match (self.known_length(array), self.graph[array].op) {
            (Some(length), _) => self.int(length),
            (_, Op::AllocateArray { .. }) => self.graph[array].inputs[0],
            (_, Op::Constant(_)) => self.int(0),
            _ => self.load_immutable(array, BasicType::Int, ARRAY_LENGTH),
        }
    }

    /// Deoptimizes unless an array has an element at an index.
    pub(super) fn check_index(&mut self, array: Value, index: Value) -> Built {
        let length = self.length_of(array);
        self.check(Cond::Below, index, length)?;
        self.refine(array, Type::default().non_null());
        Ok(())
    }

    /// An element of a real array, which has one at the index.
    pub(super) fn load_element(&mut self, access: Access, array: Value, index: Value) -> Value {
        let known = self.type_of(array);
        // Bytes and characters are those of strings, which cached code must not hold.
        if let (Some(object), Some(position @ 0..), 1..) =
            (self.known_object(array), self.graph.number(index), known.stable_dimensions)
            && !matches!(access.memory, BasicType::Byte | BasicType::Char)
            && self.broker.length(object).is_some_and(|length| position < length.into())
            && let Some(constant) = self.broker.read(
                object,
                access.offset as usize + ((position as usize) << access.shift),
                access.memory,
                false,
            )
        {
            let value = self.known(constant, access.memory.kind().unwrap_or(Kind::Int));
            if let Constant::Object(_) = constant {
                self.types.define(value, Type::default().stable(known.stable_dimensions - 1));
            }
            return value;
        }
        let value = self.load(access, array, Some(index));
        if access.memory == BasicType::Reference {
            let component = self.declared_type_of(array).class.and_then(|class| class.component());
            self.refine(value, Type::below(component.filter(|class| !class.is_primitive())));
        }
        value
    }

    pub(super) fn array_load(&mut self, element: BasicType, array: Register, index: Operand) -> Built<Flow> {
        let (array, index) = (self.get(array)?, self.operand(Kind::Int, index)?);
        self.check_index(array, index)?;
        let position = self.graph.number(index).map(|position| position as usize);
        let value = match self.state.object(array).and_then(|object| object.fields.get(position?)) {
            Some(&value) => value,
            None => {
                let array = self.materialize(array)?;
                self.load_element(element_access(element), array, index)
            }
        };
        self.define(value)
    }

    pub(super) fn array_store(
        &mut self,
        element: BasicType,
        array: Register,
        index: Operand,
        value: Operand,
    ) -> Built<Flow> {
        let (array, index) = (self.get(array)?, self.operand(Kind::Int, index)?);
        let mut value = self.operand(element.kind().unwrap_or(Kind::Int), value)?;
        let access = element_access(element);
        self.check_index(array, index)?;
        match access.memory {
            BasicType::Reference => self.check_store(array, value)?,
            // JVMS §6.5 bastore: a `boolean[]` keeps only the lowest bit.
            BasicType::Byte if !self.graph.range(value).is_within(Range(0, 1)) => {
                self.declared_type_of(array);
                let inputs =
                    [self.class_id(array), self.int(BOOLEAN_ARRAY_ID.0.cast_signed()), self.int(1), self.int(-1)];
                let mask = self.pure(Op::Select(Cond::Eq), Kind::Int, &inputs);
                value = self.binary(Binary::And, value, mask);
            }
            _ => {}
        }
        let offset =
            self.graph.number(index).map(|position| access.offset.wrapping_add((position as i32) << access.shift));
        if !offset.is_some_and(|offset| self.store_virtual(array, offset, access.memory, value)) {
            let array = self.materialize(array)?;
            self.store(access, value, array, Some(index))?;
        }
        Ok(Flow::Next)
    }
}
