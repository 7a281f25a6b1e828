//! `Class`, and the other methods whose work follows from a class.

use ijen_heap::layout::{ARRAY_LENGTH, MIRROR_CLASS};
use ijen_ir::{Access, Alias, BasicType, Cond, Kind, Op, Test, Value};
use ijen_regcode::intrinsics::IntrinsicId as Id;
use ijen_regcode::library;
use ijen_runtime::{ClassEntry, ClassRef};

use super::{Call, Replaced};
use crate::build::types::Type;
use crate::build::{Builder, Built, Flow};
use crate::speculation::Check;

impl Builder<'_, '_> {
    /// The class that a constant `Class` stands for.
    pub(super) fn mirrored(&mut self, mirror: Value) -> Option<ClassRef> {
        self.broker.mirrored(self.known_object(mirror)?)
    }

    /// The methods of `Class`, which fold for a constant one.
    pub(super) fn reflective(&mut self, call @ Call { id, arguments, .. }: Call<'_>) -> Replaced {
        let Some(class) = self.mirrored(arguments[0]) else { return self.read_class_table(call) };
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
        match truth {
            Some(truth) => self.define_truth(truth).map(Some),
            None => self.read_class_table(call),
        }
    }

    /// The id of the class that a `Class` stands for, and its entry. An archived class has none until it is materialized.
    fn mirrored_entry(&mut self, mirror: Value) -> Built<[Value; 2]> {
        self.check_not_null(mirror)?;
        let known = self.mirrored(mirror);
        let id = match known {
            Some(class) => self.id_constant(class),
            None => self.load_immutable(mirror, BasicType::Int, MIRROR_CLASS),
        };
        let entry = self.pure(Op::ClassEntry, Kind::Long, &[id]);
        if known.is_none() {
            let [class, none] =
                [self.load_immutable(entry, BasicType::Long, ClassEntry::CLASS), self.graph.integer(Kind::Long, 0)];
            self.check(Cond::Ne, class, none)?;
        }
        Ok([id, entry])
    }

    /// The methods of any `Class`.
    fn read_class_table(&mut self, Call { id, arguments, .. }: Call<'_>) -> Replaced {
        let [own, entry] = self.mirrored_entry(arguments[0])?;
        let [zero, null] = [self.int(0), self.null()];
        let test = match id {
            Id::ClassIsArray => Test(Cond::Ne, self.load_immutable(entry, BasicType::Int, ClassEntry::COMPONENT), zero),
            Id::ClassIsPrimitive => {
                Test(Cond::Ne, self.load_immutable(entry, BasicType::Byte, ClassEntry::IS_PRIMITIVE), zero)
            }
            Id::ClassIsInterface => {
                let depth = self.load_immutable(entry, BasicType::Byte, ClassEntry::DEPTH);
                Test(Cond::Eq, depth, self.int(ClassEntry::INTERFACE_DEPTH.cast_signed().into()))
            }
            Id::ClassIsAssignableFrom => {
                let [other, _] = self.mirrored_entry(arguments[1])?;
                Test(Cond::Ne, self.pure(Op::IsSubtype, Kind::Int, &[other, own]), zero)
            }
            _ => {
                let object = arguments[1];
                let [is_null, is_object] = self.split(Test(Cond::Eq, object, null), Check::Null, 0.1)?;
                let mut paths = Vec::new();
                self.follow(is_null, &mut paths, |this| this.define(if id == Id::ClassCast { null } else { zero }))?;
                self.follow(is_object, &mut paths, |this| {
                    let class = this.class_id(object);
                    let is_instance = this.pure(Op::IsSubtype, Kind::Int, &[class, own]);
                    if id == Id::ClassCast {
                        this.check(Cond::Ne, is_instance, zero)?;
                    }
                    this.define(if id == Id::ClassCast { object } else { is_instance })
                })?;
                return Ok(Some(Flow::Fork(paths)));
            }
        };
        let truth = self.truth(test);
        self.answer(Some(truth))
    }

    /// `Class.getSuperclass`, for a constant class.
    pub(super) fn superclass_of(&mut self, mirror: Value) -> Option<Value> {
        let class = self.mirrored(mirror)?;
        match class.superclass().filter(|_| !class.is_interface()) {
            Some(superclass) => self.mirror(superclass),
            None => Some(self.null()),
        }
    }

    /// `Array.getLength`.
    pub(super) fn length_of_any(&mut self, object: Value) -> Built<Value> {
        let [component, none] = [self.class_property(object, BasicType::Int, ClassEntry::COMPONENT), self.int(0)];
        if !self.type_of(object).exact_class().is_some_and(|class| class.is_array()) {
            self.check(Cond::Ne, component, none)?;
            let array = self.materialize(object)?;
            return Ok(self.load(Access::new(BasicType::Int, ARRAY_LENGTH, Alias::Unknown), array, None));
        }
        self.check_not_null(object)?;
        Ok(self.length_of(object))
    }

    /// `Array.newInstance`, for a constant class.
    pub(super) fn new_array_of(&mut self, arguments: &[Value]) -> Built<Option<Value>> {
        let class = self.mirrored(arguments[0]).and_then(|component| self.broker.array_class(component));
        class.map(|class| self.array_of(class, arguments[1])).transpose()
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

    /// `Reflection.getCallerClass`, if the caller is among the inlined frames.
    pub(super) fn caller_class(&mut self) -> Option<Value> {
        let mut methods = self.frames.iter().rev().map(|frame| frame.analysis.method);
        methods.next().filter(|own| own.class().is_trusted())?;
        let caller = methods.find(|method| !library::is_trampoline(method))?;
        self.mirror(caller.class())
    }

    pub(super) fn allocate_instance(&mut self, mirror: Value) -> Option<Value> {
        let class = self
            .mirrored(mirror)
            .filter(|&class| library::is_plainly_allocated(class) && self.broker.is_initialized(class))?;
        Some(self.new_instance(class))
    }
}
