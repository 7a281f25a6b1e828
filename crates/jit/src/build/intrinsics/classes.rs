//! `Class`, and the other methods whose work follows from a class.

use ijen_ir::{BasicType, Value};
use ijen_regcode::intrinsics::IntrinsicId as Id;
use ijen_regcode::library;
use ijen_runtime::{ClassEntry, ClassRef};

use super::{Call, Replaced};
use crate::build::types::Type;
use crate::build::{Builder, Built, element_access};

/// An array of a known length up to this is cloned element by element.
const MAX_CLONED: i32 = 8;

impl Builder<'_, '_> {
    /// The class that a constant `Class` stands for.
    pub(super) fn mirrored(&mut self, mirror: Value) -> Option<ClassRef> {
        self.broker.mirrored(self.known_object(mirror)?)
    }

    /// The methods of a constant `Class`.
    pub(super) fn reflective(&mut self, Call { id, arguments, .. }: Call<'_>) -> Replaced {
        let Some(class) = self.mirrored(arguments[0]) else { return Ok(None) };
        let truth = match id {
            Id::ClassIsInstance => return self.instance_of(arguments[1], class).map(Some),
            Id::ClassCast => {
                let cast = self.cast(arguments[1], class, true)?;
                return self.answer(Some(cast));
            }
            Id::ClassIsArray => Some(class.is_array()),
            Id::ClassIsPrimitive => Some(class.is_primitive()),
            Id::ClassIsInterface => Some(class.is_interface()),
            _ => self
                .mirrored(arguments[1])
                .filter(|it| !it.is_primitive() && !class.is_primitive())
                .map(|it| it.is_subtype_of(class)),
        };
        truth.map(|truth| self.define_truth(truth)).transpose()
    }

    /// The `Class` of an object that is not null. Any class shows where in a class its mirror is.
    pub(super) fn mirror_of(&mut self, any: ClassRef, object: Value) -> Option<Value> {
        if let Some(class) = self.declared_type_of(object).exact_class() {
            return self.mirror(class);
        }
        let class = self.class_property(object, BasicType::Long, ClassEntry::CLASS);
        let offset = any.mirror_root().as_ptr().addr() - any.as_ptr().addr();
        let mirror = self.load_immutable(class, BasicType::Reference, offset);
        let class_class = any.mirror_root().get(&*self.broker.t).map(|mirror| self.broker.t.class_of(mirror));
        self.refine(mirror, Type::below(class_class).non_null());
        Some(mirror)
    }

    /// Only the library's own frames are ever skipped.
    pub(super) fn caller_class(&mut self) -> Option<Value> {
        let [.., caller, own] = &self.frames[..] else { return None };
        let caller = caller.analysis.method.class();
        let is_plain = !caller.loader().is_boot() && !caller.is_unchecked() && own.analysis.method.class().is_trusted();
        is_plain.then(|| self.mirror(caller))?
    }

    pub(super) fn allocate_instance(&mut self, mirror: Value) -> Option<Value> {
        let class = self
            .mirrored(mirror)
            .filter(|&class| library::is_plainly_allocated(class) && self.broker.is_initialized(class))?;
        Some(self.new_instance(class))
    }

    /// The copy of a short constant array, as in an enum's `values`, which may then stay virtual.
    pub(super) fn clone_array(&mut self, array: Value) -> Built<Option<Value>> {
        let class = self.type_of(array).exact_class().filter(|_| self.known_object(array).is_some());
        let (Some(class), Some(count @ ..=MAX_CLONED)) = (class, self.known_length(array)) else { return Ok(None) };
        let Some(component) = class.component() else { return Ok(None) };
        let length = self.int(count);
        let copy = self.array_of(class, length)?;
        let access = element_access(component.basic_type());
        for position in 0..count {
            let index = self.int(position);
            let element = self.load_element(access, array, index);
            match self.state.object_mut(copy) {
                Some(object) => object.fields[position as usize] = element,
                None => self.store(access, element, copy, Some(index))?,
            }
        }
        Ok(Some(copy))
    }
}
