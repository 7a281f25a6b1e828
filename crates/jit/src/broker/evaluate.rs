//! Finding the answer to each query.

use std::hash::{DefaultHasher, Hash, Hasher};

use ijen_classfile::{BasicType, JavaStr};
use ijen_regcode::CallRef;
use ijen_regcode::library::BoxCache;
use ijen_regcode::vectors::is_vector_code;
use ijen_runtime::{
    Assumption, CallTarget, ClassId, ClassRef, ClassState, HandleLayout, Meta, MethodId, MethodRef, Obj, PoolValue,
    Root, Thrown, Value,
};

use super::{Answer, Broker, Declaration, FieldValue, HANDLE_INTRINSICS, KnownObject, PoolOperand, Query, code_of};
use crate::speculation::MAX_METHODS;

/// Sizes, offsets and switches are no larger. Any other value of a field may be the user's data, and must not be stored.
const MAX_FOLDED: u64 = 1 << 16;
/// The most objects that one compilation may name.
const MAX_OBJECTS: usize = 4_000;

impl Broker<'_> {
    pub(super) fn evaluate(&mut self, query: Query) -> Option<Answer> {
        match query {
            Query::Class(id) => self.describe_class(self.t.class(ClassId(id))?),
            Query::Method(id) => self.list_method(self.t.find_method(MethodId(id))?),
            Query::IsInitialized(id) => self.t.class(ClassId(id))?.is_initialized().then_some(Answer::Number(1)),
            Query::Link { method, position, operand } => {
                let method = self.methods[usize::from(method)];
                code_of(&method)?.is_linked(position).then(|| self.link(method, operand))?
            }
            Query::Resolved { method, index } => {
                let class = self.t.resolved_class(self.methods[usize::from(method)].version(), index)?;
                Some(self.answer_class(class))
            }
            Query::ArrayClass(id) => Some(self.answer_class(self.t.class(ClassId(id))?.existing_array_class()?)),
            Query::Declared(declaration) => self.find_declared(declaration).map(|class| self.answer_class(class)),
            Query::Mirror(id) => {
                self.t.class(ClassId(id)).and_then(|class| self.answer_root(class.mirror_root(), class))
            }
            Query::Mirrored(object) => Some(self.answer_class(self.t.mirrored(self.object(object)?)?)),
            Query::Length(array) => {
                let is_array = self.objects[usize::from(array)].class.is_array();
                is_array.then(|| self.object(array).map(|array| Answer::Number(array.len() as u64)))?
            }
            Query::Read { object, offset, letter, is_final } => {
                let answer = self.read_field(object, offset as usize, BasicType::of(letter), is_final)?;
                if !is_final && let Answer::Object { number, .. } = answer {
                    self.held.mutable_fields.push(FieldValue { holder: object, offset, value: number });
                }
                Some(answer)
            }
            Query::HandleTarget { object, is_handle } => {
                self.find_handle_target(object, is_handle).map(|it| self.answer_method(it))
            }
            Query::HandleLayout => {
                let HandleLayout { form, entry, target } = self.find_handle_layout()?;
                Some(Answer::Number(u64::from(form) | u64::from(entry) << 16 | u64::from(target) << 32))
            }
            Query::DirectDowncall(object) => {
                let call = self.t.runtime().library().linker.direct_downcall(self.t, self.object(object)?)?;
                Some(Answer::Number(u16::from_le_bytes([call.arguments, call.result.letter()]).into()))
            }
            Query::BoxCache(method) => {
                Some(self.answer_class(BoxCache::of(&self.methods[usize::from(method)])?.array.class()))
            }
            Query::UniqueTarget { receiver, method } => {
                let (receiver, method) = (ClassId(receiver), MethodId(method));
                let target = self.t.unique_target(self.t.class(receiver)?, self.t.find_method(method)?)?;
                self.assumptions.push(Assumption::UniqueTarget { receiver, method, target: target.id() });
                Some(self.answer_method(target))
            }
            Query::OnlySubtype(id) => {
                let subtype = self.t.only_subtype(self.t.class(ClassId(id))?)?;
                self.assumptions.push(Assumption::OnlySubtype { class: ClassId(id), subtype: subtype.id() });
                Some(self.answer_class(subtype))
            }
        }
    }

    fn describe_class(&mut self, class: ClassRef) -> Option<Answer> {
        self.classes.push(class);
        if !class.is_permanent() {
            self.assumptions.push(Assumption::StaysLoaded(class.id()));
        }
        let mut hasher = DefaultHasher::new();
        let element = std::iter::successors(Some(class), |class| class.component()).last()?;
        (class.name().as_bytes().len(), element.basic_type(), class.instance_size(), class.is_finalizable())
            .hash(&mut hasher);
        for part in element.superclasses().chain(element.all_interfaces().iter().copied()) {
            self.is_cacheable &= part.is_cacheable();
            (part.digest().map(|digest| digest.0), part.is_privileged(), part.loader() == class.loader())
                .hash(&mut hasher);
        }
        Some(Answer::Number(hasher.finish()))
    }

    fn list_method(&mut self, method: MethodRef) -> Option<Answer> {
        // The thread that has run an initializer frees its code without a lock.
        if method != self.root && method.name() == "<clinit>"
            || method.newest_version() != method
            || self.methods.len() == MAX_METHODS
        {
            return None;
        }
        self.id_of(method.class());
        self.id_of(method.version());
        if code_of(&method)?.has_probes() {
            self.assumptions.extend([Assumption::NotProbed(method.id()), Assumption::NotAllProbed]);
        }
        self.assumptions.push(Assumption::NotRedefined(method.class().id()));
        self.methods.push(method);
        Some(Answer::Number(self.methods.len() as u64 - 1))
    }

    fn answer_class(&mut self, class: ClassRef) -> Answer {
        Answer::Class(self.id_of(class))
    }

    fn answer_method(&mut self, method: MethodRef) -> Answer {
        self.id_of(method.version());
        Answer::Method(method.id().0)
    }

    fn object(&self, number: u16) -> Option<Obj<'_>> {
        self.objects[usize::from(number)].root.get(&*self.t)
    }

    fn number_of(&self, object: Obj<'_>) -> Option<Answer> {
        let number = self.objects.iter().position(|known| known.root.raw() == object.raw())?;
        Some(Answer::Object { number: number as u16, class: object.class_id().0 })
    }

    /// The object in a root that never changes, and that lasts as long as `keeper`.
    fn answer_root(&mut self, root: Meta<Root>, keeper: ClassRef) -> Option<Answer> {
        let Some(object) = root.get(&*self.t) else { return Some(Answer::Number(0)) };
        if let Some(known) = self.number_of(object) {
            return Some(known);
        }
        let class = self.t.class_of(object);
        let number = Some(self.objects.len()).filter(|&count| count < MAX_OBJECTS)? as u16;
        self.id_of(keeper);
        self.objects.push(KnownObject { root, class, keeper });
        Some(Answer::Object { number, class: self.id_of(class) })
    }

    /// The result of linking an instruction again, which repeats what has succeeded.
    fn linked<T>(&mut self, result: Result<T, Thrown>) -> Option<T> {
        result.map_err(|thrown| _ = self.t.take_exception(thrown)).ok()
    }

    fn link(&mut self, method: MethodRef, operand: PoolOperand) -> Option<Answer> {
        let from = method.version();
        match operand {
            PoolOperand::Constant(index) => {
                let resolved = self.t.resolve_constant(from, index);
                match self.linked(resolved)? {
                    PoolValue::Primitive(slot) => {
                        self.is_cacheable &= slot.0 <= MAX_FOLDED;
                        Some(Answer::Number(slot.0))
                    }
                    PoolValue::Reference(root) => self.answer_root(root, from),
                }
            }
            PoolOperand::Class(index) => {
                let resolved = self.t.resolve_class(from, index);
                self.linked(resolved).map(|class| self.answer_class(class))
            }
            PoolOperand::Field(index) => {
                let resolved = self.t.resolve_field_at(from, index);
                let field = self.linked(resolved)?;
                Some(Answer::Field {
                    class: self.id_of(field.class()),
                    index: field.index(),
                    offset: field.offset() as u32,
                })
            }
            PoolOperand::Call(bci) | PoolOperand::Appendix(bci) => {
                let callee = CallRef::decode(method.bytecode()?.bytecode.get(bci.into()..)?)?;
                let linked = callee.link(self.t, method, bci);
                match (operand, self.linked(linked)?, callee) {
                    (PoolOperand::Appendix(_), CallTarget::Dynamic(call), _) => self.answer_root(call.appendix, from),
                    (PoolOperand::Appendix(_), ..) => Some(Answer::Number(0)),
                    (_, CallTarget::Direct(method), _) => Some(self.answer_method(method)),
                    (_, CallTarget::Dynamic(call), _) => Some(self.answer_method(call.method)),
                    (_, CallTarget::Selected { method, .. }, CallRef::Method(_, index)) => {
                        let resolved = self.t.resolve_method_at(from, index.0);
                        let (named, _) = self.linked(resolved)?;
                        self.id_of(method.class());
                        Some(Answer::Selected { method: method.id().0, named: self.id_of(named) })
                    }
                    (_, CallTarget::Handle(intrinsic), _) => HANDLE_INTRINSICS
                        .iter()
                        .position(|&it| it == intrinsic)
                        .map(|number| Answer::Handle(number as u8)),
                    (_, CallTarget::Selected { .. }, CallRef::Dynamic(_)) => None,
                }
            }
        }
    }

    fn find_declared(&self, declaration: Declaration) -> Option<ClassRef> {
        let (field, method);
        let (holder, descriptor) = match declaration {
            Declaration::Field { class, index } => {
                field = self.t.class(ClassId(class))?.field_at(index.into())?;
                (field.class(), field.descriptor().as_bytes())
            }
            Declaration::Result(id) => {
                method = self.t.find_method(MethodId(id))?;
                (method.class(), method.signature().result()?.descriptor().as_bytes())
            }
            Declaration::Parameter(id, index) => {
                method = self.t.find_method(MethodId(id))?;
                (method.class(), method.signature().parameters().nth(index.into())?.descriptor().as_bytes())
            }
        };
        let element = &descriptor[descriptor.iter().take_while(|&&byte| byte == b'[').count()..];
        let class = match element {
            [b'L', name @ .., b';'] => {
                // Only the boot and platform loaders may define a class in `java`.
                let in_boot_loader =
                    || self.t.core().object.loader().find_loaded(JavaStr(name)).filter(|_| name.starts_with(b"java/"));
                // JVMS §4.10.1.2: the verifier takes any object for an interface.
                holder
                    .loader()
                    .find_loaded(JavaStr(name))
                    .or_else(in_boot_loader)
                    .filter(|class| !class.is_interface())?
            }
            _ => self.t.core().array_of(BasicType::of(*element.first()?)).component()?,
        };
        (element.len()..descriptor.len()).try_fold(class, |class, _| class.existing_array_class())
    }

    fn read_field(&mut self, number: u16, offset: usize, kind: BasicType, is_final: bool) -> Option<Answer> {
        let holder = self.object(number)?;
        if kind != BasicType::Reference {
            let slot = Value::load(self.t, holder, offset, kind).to_slot(self.t);
            let magnitude = if kind.size() == 8 { slot.get::<i64>() } else { slot.get::<i32>().into() }.unsigned_abs();
            let class = self.objects[usize::from(number)].class;
            let may_be_stored = magnitude <= MAX_FOLDED || !class.is_array() && is_vector_code(class);
            return (may_be_stored && (is_final || slot.0 != 0)).then_some(Answer::Number(slot.0));
        }
        let Some(object) = holder.get_ref(offset) else { return is_final.then_some(Answer::Number(0)) };
        if let Some(known) = self.number_of(object) {
            return Some(known);
        }
        let keeper = self.objects[usize::from(number)].keeper;
        let held = self.t.pin_while_held(keeper, object);
        // SAFETY: the root lasts as long as the broker, and then as the code.
        let root = unsafe { Meta::from_ref(&*held) };
        self.held.roots.push(held);
        self.answer_root(root, keeper)
    }

    pub(super) fn find_handle_layout(&mut self) -> Option<HandleLayout> {
        let layout = self.t.runtime().library().linker.handle_layout(self.t);
        self.linked(layout)
    }

    fn find_handle_target(&mut self, number: u16, is_handle: bool) -> Option<MethodRef> {
        let layout = self.find_handle_layout()?;
        // A handle may get another form, but its old one still does the same.
        let path = if is_handle { &[layout.form, layout.entry][..] } else { &[] };
        let member = path.iter().try_fold(self.object(number)?, |object, &field| object.get_ref(field as usize))?;
        let id = Some(member.get::<u64>(layout.target as usize)).filter(|&id| id != 0)?;
        // SAFETY: the id is from a live member, which keeps its class alive.
        let method = unsafe { self.t.method(MethodId(id)) };
        (method.class().state() >= ClassState::Initializing || !method.is_static()).then_some(method)
    }
}
