//! The run-time constant pool (JVMS §5.1): each entry resolves once, and one that failed keeps failing.

use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use ijen_classfile::{Constant, ConstantPool, JavaStr, Tag};
use ijen_metadata::{Resolution, Resolvable};

use crate::{
    ClassRef, Context, DynamicCall, DynamicConstant, Event, Exception, Fault, FieldRef, Linked, Member, Meta,
    MethodRef, PoolValue, Root, Thread, Thrown, Value,
};

/// The name by which HotSpot reports that a constant has failed before.
fn subject(key: Resolvable, pool: &ConstantPool) -> Option<JavaStr<'_>> {
    let Resolvable::Constant(index) = key else { return None };
    match pool.constant(index)? {
        Constant::Class(name) | Constant::MethodType(name) => Some(name),
        Constant::MethodHandle { member, .. } => Some(pool.member(member)?.name),
        Constant::Dynamic(constant) => Some(constant.name),
        _ => None,
    }
}

impl Context {
    /// What a `CONSTANT_Class` of `from` has resolved to; `None` if it has not, or has failed to. It loads nothing.
    pub fn resolved_class(&self, from: ClassRef, index: u16) -> Option<ClassRef> {
        let file = from.file()?;
        file.pool.class_index(index)?;
        if index == file.this_class.get() {
            return Some(from.original());
        }
        from.resolved_class(index).or_else(|| Some(self.saved_resolution(from, index)?.0))
    }
}

impl Thread {
    /// Resolves an entry, and caches the result in the entry's cell. Every caller for one index must use the same `T`,
    /// by checking the entry's kind.
    fn resolve_cached<T>(
        &mut self,
        class: ClassRef,
        index: u16,
        resolve: impl FnOnce(&mut Self) -> Result<Meta<T>, Thrown>,
    ) -> Result<Meta<T>, Thrown> {
        let cell = class.linkage().resolved.cell(index, class.own_file().pool.len());
        let mut known = cell.load(Acquire);
        if known.is_null() {
            let found = self.scope(resolve)?.as_ptr().cast_mut().cast();
            known = cell.compare_exchange(ptr::null_mut(), found, AcqRel, Acquire).err().unwrap_or(found);
        }
        // SAFETY: it was stored as a `Meta<T>`, and a class keeps alive what it has resolved.
        Ok(unsafe { Meta::from_ptr(known.cast()) }.expect("it was stored above"))
    }

    /// Resolves `key` and records the outcome, success or failure. The first thread to finish decides for all (JVMS
    /// §5.4.3).
    fn resolve_once(
        &mut self,
        class: ClassRef,
        key: Resolvable,
        resolve: impl FnOnce(&mut Self) -> Result<Resolution, Thrown>,
    ) -> Result<Resolution, Thrown> {
        let known = class.linkage().resolved.outcomes.lock().get(&key).copied();
        let outcome = match known {
            Some(outcome) => outcome,
            None => match self.scope(resolve) {
                Ok(outcome) => *class.linkage().resolved.outcomes.lock().entry(key).or_insert(outcome),
                Err(thrown) => match self.record_failure(class, key) {
                    None => return Err(thrown),
                    Some(earlier) => self.catch(thrown).map(|_| earlier)?,
                },
            },
        };
        match outcome {
            Resolution::Failed(first) => Err(self.fail_again(first, subject(key, &class.own_file().pool))),
            _ => Ok(outcome),
        }
    }

    /// Records the pending exception if it is a `LinkageError`; the result is an outcome that was there first.
    fn record_failure(&self, class: ClassRef, key: Resolvable) -> Option<Resolution> {
        let mut outcomes = class.linkage().resolved.outcomes.lock();
        let earlier = outcomes.get(&key).copied();
        if earlier.is_none() && self.pending_is(Exception::LinkageError) {
            outcomes.insert(key, Resolution::Failed(self.pin(class, self.pending_exception())));
        }
        earlier
    }

    fn fail_again(&mut self, first: Meta<Root>, subject: Option<JavaStr<'_>>) -> Thrown {
        let first = self.root(first.get(self).expect("a failure has an exception"));
        let again = self.runtime().library.throwables.repeat_failure(self, first, subject);
        again.map_or_else(
            |thrown| thrown,
            |again| self.blame(self.throw_object(self.obj(again)), Fault::Repeated(first)),
        )
    }

    fn throw_wrong_kind(&mut self, class: ClassRef, index: u16) -> Thrown {
        self.throw(Exception::VerifyError, format_args!("Illegal type at constant pool entry {index} in class {class}"))
    }

    /// Resolves a `CONSTANT_Class` of `from` (JVMS §5.4.3.1).
    pub fn resolve_class(&mut self, from: ClassRef, index: u16) -> Result<ClassRef, Thrown> {
        let file = from.own_file();
        let Some(constant) = file.pool.class_index(index) else {
            return Err(self.throw_wrong_kind(from, index));
        };
        if index == file.this_class.get() {
            return Ok(from.original());
        }
        self.resolve_cached(from, index, |t| {
            if let Some((class, _)) = t.saved_resolution(from, index) {
                return Ok(class);
            }
            let outcome = t.resolve_once(from, Resolvable::Constant(index), |t| {
                let class = t.load_class_for(from, file.pool.class_name(constant))?;
                t.check_class_access(from, class)?;
                t.emit(Event::Resolved { from, class });
                Ok(Resolution::Class(class))
            })?;
            let Resolution::Class(class) = outcome else { unreachable!("a class constant resolves to a class") };
            Ok(class)
        })
    }

    fn member<'a>(&mut self, from: &'a ClassRef, index: u16) -> Result<Member<'a>, Thrown> {
        let reference = from.own_file().pool.member(index).expect("the caller has checked the entry's kind");
        let class = self.resolve_class(*from, reference.class.get())?;
        Ok(Member { class, name: reference.name, descriptor: reference.descriptor })
    }

    /// Resolves a `CONSTANT_Fieldref` of `from` (JVMS §5.4.3.2).
    pub fn resolve_field_at(&mut self, from: ClassRef, index: u16) -> Result<FieldRef, Thrown> {
        if from.own_file().pool.tag(index) != Some(Tag::Field) {
            return Err(self.throw_wrong_kind(from, index));
        }
        self.resolve_cached(from, index, |t| {
            if let Some(field) = t.saved_resolution(from, index).and_then(|(class, index)| class.field_at(index)) {
                return Ok(field);
            }
            let member = t.member(&from, index)?;
            t.resolve_field(Some(from.original()), member)
        })
    }

    /// Resolves a `CONSTANT_Methodref` or `CONSTANT_InterfaceMethodref` of `from` (JVMS §5.4.3.3, §5.4.3.4), and gives
    /// the class that it names too.
    pub fn resolve_method_at(&mut self, from: ClassRef, index: u16) -> Result<(ClassRef, MethodRef), Thrown> {
        let (class, in_interface) = self.class_of_method(from, index)?;
        let method = self.resolve_cached(from, index, |t| {
            if let Some(method) = t.saved_resolution(from, index).and_then(|(class, index)| class.method_at(index)) {
                return Ok(method);
            }
            let member = t.member(&from, index)?;
            t.resolve_method(Some(from.original()), member, in_interface)
        })?;
        Ok((class, method))
    }

    /// Resolves the class that a reference to a method names, and says whether that should be an interface.
    pub(super) fn class_of_method(&mut self, from: ClassRef, index: u16) -> Result<(ClassRef, bool), Thrown> {
        let pool = &from.own_file().pool;
        let Some((tag @ (Tag::Method | Tag::InterfaceMethod), class)) = pool.tag(index).zip(pool.member_class(index))
        else {
            return Err(self.throw_wrong_kind(from, index));
        };
        Ok((self.resolve_class(from, class.get())?, tag == Tag::InterfaceMethod))
    }

    /// Resolves a loadable constant of `from`, as `ldc` does.
    pub fn resolve_constant(&mut self, from: ClassRef, index: u16) -> Result<PoolValue, Thrown> {
        let dynamic = match from.own_file().pool.constant(index) {
            Some(Constant::Integer(value)) => return Ok(self.to_pool_value(from, value.into())),
            Some(Constant::Long(value)) => return Ok(self.to_pool_value(from, value.into())),
            Some(Constant::Float(value)) => return Ok(self.to_pool_value(from, value.into())),
            Some(Constant::Double(value)) => return Ok(self.to_pool_value(from, value.into())),
            Some(Constant::Class(_)) => {
                return Ok(PoolValue::Reference(self.resolve_class(from, index)?.mirror_root()));
            }
            Some(Constant::String(text)) => {
                let intern = |t: &mut Self| t.intern(text).map(|string| t.pin(from, Some(t.obj(string))));
                return self.resolve_cached(from, index, intern).map(PoolValue::Reference);
            }
            Some(Constant::MethodType(descriptor)) => DynamicConstant::MethodType(descriptor),
            Some(Constant::MethodHandle { kind, member }) => DynamicConstant::MethodHandle(kind, member),
            Some(Constant::Dynamic(_)) => DynamicConstant::Computed(index),
            _ => return Err(self.throw_wrong_kind(from, index)),
        };
        // A constant that needs itself ends here (JVMS §5.4.3.6).
        self.check_native_stack()?;
        let link = |t: &mut Self| {
            t.runtime()
                .library
                .linker
                .link_constant(t, from, dynamic)
                .map(|it| Resolution::Value(t.to_pool_value(from, it)))
        };
        match self.resolve_once(from, Resolvable::Constant(index), link)? {
            Resolution::Value(value) => Ok(value),
            _ => unreachable!("a loadable constant resolves to a value"),
        }
    }

    fn to_pool_value(&self, class: ClassRef, value: Value) -> PoolValue {
        match value {
            Value::Reference(handle) => PoolValue::Reference(self.pin(class, handle.map(|it| self.obj(it)))),
            _ => PoolValue::Primitive(value.to_slot(self)),
        }
    }

    /// Links the `invokedynamic` at `bci` of `method`, whose constant is at `index` (JVMS §5.4.3.6).
    pub fn link_call_site(&mut self, method: MethodRef, bci: u16, index: u16) -> Result<DynamicCall, Thrown> {
        if !matches!(method.version().own_file().pool.constant(index), Some(Constant::InvokeDynamic(_))) {
            return Err(self.throw_wrong_kind(method.version(), index));
        }
        self.link_dynamically(method.version(), Resolvable::CallSite { method: method.index(), bci }, index)
    }

    /// Links the calls of the signature polymorphic method at `index`, which has been resolved.
    pub(super) fn link_polymorphic(&mut self, class: ClassRef, index: u16) -> Result<DynamicCall, Thrown> {
        self.link_dynamically(class, Resolvable::Constant(index), index)
    }

    fn link_dynamically(&mut self, class: ClassRef, key: Resolvable, index: u16) -> Result<DynamicCall, Thrown> {
        let outcome = self.resolve_once(class, key, |t| {
            let linked = t.runtime().library.linker.link_call(t, class, index)?;
            t.pin(class, Some(t.mirror(linked.method.class())));
            let appendix = t.pin(class, linked.appendix.map(|it| t.obj(it)));
            Ok(Resolution::Call(DynamicCall { method: linked.method, appendix }))
        })?;
        match outcome {
            Resolution::Call(call) => Ok(call),
            _ => unreachable!("a call site resolves to a call"),
        }
    }
}
