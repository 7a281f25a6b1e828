//! `MemberName`: the library's name for a field or a method, which the VM resolves and fills in.

use ijen_binding::{KnownClass, KnownField, Reference, Unused};
use ijen_classfile::{BasicType, FieldFlags, MethodFlags, RefKind};
use ijen_natives::{method_traits, reflection};
use ijen_runtime::{
    ClassRef, Context, Exception, FieldRef, Handle, HandleLayout, HiddenField, Member, MethodId, MethodRef, Obj,
    Thread, Thrown, Value,
};

use super::resolve::{Resolved, dispatch_kind, resolve_member};
use super::types;

const HANDLE: &str = "java/lang/invoke/MethodHandle";
const FORM: &str = "java/lang/invoke/LambdaForm";
const MEMBER_NAME: &str = "java/lang/invoke/MemberName";

/// The classes to which this crate adds fields, with those fields.
pub const HIDDEN_FIELDS: &[(&str, &[HiddenField])] =
    &[(MEMBER_NAME, &[HiddenField { name: "target", kind: BasicType::Long }])];

static FORM_OF_HANDLE: KnownField<Reference> = KnownField::new(HANDLE, "form");
static ENTRY: KnownField<Reference> = KnownField::new(FORM, "vmentry");
static CLASS: KnownField<Reference> = KnownField::new(MEMBER_NAME, "clazz");
static NAME: KnownField<Reference> = KnownField::new(MEMBER_NAME, "name");
static TYPE: KnownField<Reference> = KnownField::new(MEMBER_NAME, "type");
static FLAGS: KnownField<i32> = KnownField::new(MEMBER_NAME, "flags");
/// A method's id, or a field's index in `clazz`. `clazz` is the declaring class or a subtype, and so keeps it alive.
static TARGET: KnownField<u64> = KnownField::new(MEMBER_NAME, "target");

const IS_METHOD: i32 = 0x1_0000;
const IS_CONSTRUCTOR: i32 = 0x2_0000;
const IS_FIELD: i32 = 0x4_0000;
const CALLER_SENSITIVE: i32 = 0x10_0000;
const TRUSTED_FINAL: i32 = 0x20_0000;
const KIND_SHIFT: u32 = 24;
/// The mode of `MethodHandles.publicLookup()`.
const UNCONDITIONAL: i32 = 0x20;

pub(crate) fn handle_layout(t: &mut Thread) -> Result<HandleLayout, Thrown> {
    for class in [HANDLE, FORM, MEMBER_NAME] {
        KnownClass::new(class).load(t)?;
    }
    let [form, entry, target] = [FORM_OF_HANDLE.offset(t), ENTRY.offset(t), TARGET.offset(t)].map(|it| it as u32);
    Ok(HandleLayout { form, entry, target })
}

/// The static method that runs a method handle, which it takes before the handle's own arguments.
pub fn entry_of(context: &Context, handle: Obj<'_>) -> Option<MethodRef> {
    method_of(context, ENTRY.get(context, FORM_OF_HANDLE.get(context, handle)?)?)
}

fn class_of(context: &Context, member: Obj<'_>) -> Option<ClassRef> {
    context.mirrored(CLASS.get(context, member)?)
}

fn kind_of(context: &Context, member: Obj<'_>) -> Option<RefKind> {
    RefKind::of((FLAGS.get(context, member) >> KIND_SHIFT & 0xf) as u8)
}

/// The method or constructor that a `MemberName` has been resolved to.
pub(crate) fn method_of(context: &Context, member: Obj<'_>) -> Option<MethodRef> {
    let id = TARGET.get(context, member);
    let is_resolved = FLAGS.get(context, member) & (IS_METHOD | IS_CONSTRUCTOR) != 0 && id != 0;
    // SAFETY: `fill` stored the id, together with a class that keeps the method alive.
    is_resolved.then(|| unsafe { context.method(MethodId(id)) })
}

fn field_of(t: &mut Thread, member: Handle) -> Result<FieldRef, Thrown> {
    let member = t.obj(member);
    let class = class_of(t, member).filter(|_| FLAGS.get(t, member) & IS_FIELD != 0);
    let field = class.and_then(|class| class.field_at(TARGET.get(t, member) as usize));
    field.ok_or_else(|| t.throw(Exception::InternalError, "not a resolved field"))
}

/// Makes a `MemberName` stand for a method, as it does for the method's `Method` or `Constructor`.
pub(crate) fn set_method(context: &Context, member: Obj<'_>, method: MethodRef) {
    fill(context, member, Resolved::Method { method, class: method.class(), kind: dispatch_kind(method) });
}

fn fill(context: &Context, member: Obj<'_>, resolved: Resolved) {
    let flag = |flag, is_set| if is_set { flag } else { 0 };
    let (class, kind, flags, target) = match resolved {
        Resolved::Field { field, kind } => {
            let modifiers = i32::from((field.flags() & FieldFlags::all()).bits());
            let flags = modifiers | IS_FIELD | flag(TRUSTED_FINAL, reflection::is_trusted_final(field));
            (field.class(), kind, flags, field.index().into())
        }
        Resolved::Method { method, class, kind } => {
            let mut modifiers = method.flags() & MethodFlags::all();
            // The member has the exact type that it was asked for with.
            if method.is_signature_polymorphic() {
                modifiers.remove(MethodFlags::VARARGS);
            }
            let category = if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD };
            let flags = category | flag(CALLER_SENSITIVE, method_traits::is_caller_sensitive(method));
            (class, kind, i32::from(modifiers.bits()) | flags, method.id().0)
        }
    };
    CLASS.set(context, member, Some(context.mirror(class)));
    FLAGS.set(context, member, flags | (kind as i32) << KIND_SHIFT);
    TARGET.set(context, member, target);
}

/// Fills a member from a `Method`, a `Constructor` or a `Field`. The library makes its own for a polymorphic method.
pub(crate) fn init(t: &mut Thread, member: Handle, reflected: Handle) -> Result<(), Thrown> {
    let member = t.obj(member);
    let reflected = t.obj(reflected);
    if let Some(field) = reflection::reflected_field(t, reflected) {
        let kind = if field.is_static() { RefKind::GetStatic } else { RefKind::GetField };
        fill(t, member, Resolved::Field { field, kind });
    } else if let Some(method) = reflection::reflected_method(t, reflected).filter(|it| !it.is_signature_polymorphic())
    {
        set_method(t, member, method);
    }
    Ok(())
}

/// Gives a method that `set_method` named its name and descriptor.
pub(crate) fn expand(t: &mut Thread, member: Handle) -> Result<(), Thrown> {
    let Some(method) = method_of(t, t.obj(member)) else {
        return Err(t.throw(Exception::InternalError, "nothing to expand"));
    };
    for (field, text) in [(&NAME, method.name()), (&TYPE, method.descriptor())] {
        if field.load(t, member).is_none() {
            let string = t.intern(text)?;
            field.store(t, member, string);
        }
    }
    Ok(())
}

/// `MethodHandleNatives.resolve`. A speculative resolution returns null instead of throwing a `LinkageError`.
pub(crate) fn resolve(
    t: &mut Thread,
    member: Handle,
    caller: Option<ClassRef>,
    mode: i32,
    is_speculative: bool,
) -> Result<Option<Handle>, Thrown> {
    let object = t.obj(member);
    if method_of(t, object).is_some() {
        return Ok(Some(member));
    }
    let name = NAME.get(t, object).map(|name| t.text(name).to_mutf8());
    let descriptor = TYPE.get(t, object).and_then(|it| types::descriptor_of(t, it));
    let (Some(class), Some(kind), Some(name), Some(descriptor)) =
        (class_of(t, object), kind_of(t, object), name, descriptor)
    else {
        return Err(t.throw(Exception::IllegalArgumentException, "nothing to resolve"));
    };
    let wanted = Member { class, name: name[..].into(), descriptor: descriptor[..].into() };
    // The library looks for ready-made forms this way, and making an error for each that is absent is slow.
    if is_speculative && !kind.is_field() && class.find_method(wanted.name, wanted.descriptor).is_none() {
        return Ok(None);
    }
    // The public lookup acts for no loader, so it must impose no constraints; the library checks its access.
    match resolve_member(t, caller.filter(|_| mode != UNCONDITIONAL), kind, wanted) {
        Ok(resolved) => fill(t, t.obj(member), resolved),
        Err(thrown) if is_speculative => return t.catch_kind(thrown, Exception::LinkageError).map(|_| None),
        Err(thrown) => return Err(thrown),
    }
    Ok(Some(member))
}

pub(crate) fn field_offset(t: &mut Thread, member: Handle) -> Result<i64, Thrown> {
    Ok(field_of(t, member)?.offset() as i64)
}

pub(crate) fn static_field_base(t: &mut Thread, member: Handle) -> Result<ClassRef, Thrown> {
    Ok(field_of(t, member)?.holder())
}

/// For the library's assertions: a field's offset and class, or a method's table slot (-1 for none) and the member.
pub(crate) fn vm_info(t: &mut Thread, member: Handle) -> Result<Handle, Thrown> {
    let object = t.obj(member);
    let (index, holder) = match method_of(t, object) {
        Some(method) => {
            let is_selected = matches!(kind_of(t, object), Some(RefKind::InvokeVirtual | RefKind::InvokeInterface));
            (method.table_slot().filter(|_| is_selected).map_or(-1, i64::from), Some(member))
        }
        None => (field_offset(t, member)?, CLASS.load(t, member)),
    };
    let index = reflection::boxed(t, BasicType::Long, Value::Long(index))?;
    t.new_object_array(t.core().object, [index, holder], |_, element| Ok(element))
}

/// With assertions on, the library compares its constants with those that the VM lists. Like HotSpot's, the list is
/// empty.
pub(crate) fn named_constant(_: &mut Thread, _index: i32, _name: Unused) -> Result<i32, Thrown> {
    Ok(0)
}
