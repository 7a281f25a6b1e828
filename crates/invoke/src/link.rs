//! Linking through the library: method handle constants, dynamic constants, call sites and polymorphic calls.

use ijen_binding::KnownMethod;
use ijen_classfile::{BasicType, Constant, ConstantPool, DynamicRef, JavaStr, RefKind};
use ijen_natives::reflection;
use ijen_runtime::{
    ClassRef, Context, DirectDowncall, DynamicConstant, DynamicLinker, Exception, Handle, HandleLayout, LinkedCall,
    Member, Obj, PoolValue, Signature, Thread, Thrown, Value,
};
use smallvec::{SmallVec, smallvec};

use super::resolve::resolve_member;
use super::types::{field_type, method_type, mirror};
use super::{NATIVES, fast_link, member_name};

static LINK_HANDLE: KnownMethod = KnownMethod::new(
    NATIVES,
    "linkMethodHandleConstant",
    "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)Ljava/lang/invoke/MethodHandle;",
);
static LINK_METHOD: KnownMethod = KnownMethod::new(
    NATIVES,
    "linkMethod",
    "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;[Ljava/lang/Object;)\
     Ljava/lang/invoke/MemberName;",
);

/// An upcall that runs a bootstrap method. Before release 21 it also takes the constant's index.
struct BootstrapUpcall {
    plain: KnownMethod,
    indexed: KnownMethod,
}

macro_rules! bootstrap_upcall {
    ($name:literal, $end:literal) => {
        BootstrapUpcall { plain: bootstrap_upcall!($name, "", $end), indexed: bootstrap_upcall!($name, "I", $end) }
    };
    ($name:literal, $index:literal, $end:literal) => {
        KnownMethod::new(
            NATIVES,
            $name,
            concat!(
                "(Ljava/lang/Object;",
                $index,
                "Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;",
                $end
            ),
        )
    };
}

static LINK_SITE: BootstrapUpcall =
    bootstrap_upcall!("linkCallSite", "[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;");
static LINK_CONSTANT: BootstrapUpcall = bootstrap_upcall!("linkDynamicConstant", ")Ljava/lang/Object;");

pub(crate) fn pool_of(class: &ClassRef) -> &ConstantPool {
    &class.file().expect("only a class with a class file has constants").pool
}

/// The part of the library that links dynamic constants, call sites and signature polymorphic calls.
pub struct Linker {
    /// Links a call of `MethodHandle.linkToNative` that has this descriptor.
    pub link_to_native: fn(&mut Thread, JavaStr<'_>) -> Result<LinkedCall, Thrown>,
    /// See [`DynamicLinker::direct_downcall`].
    pub direct_downcall: fn(&Context, Obj<'_>) -> Option<DirectDowncall>,
}

impl DynamicLinker for Linker {
    fn link_constant(&self, t: &mut Thread, class: ClassRef, constant: DynamicConstant<'_>) -> Result<Value, Thrown> {
        match constant {
            DynamicConstant::MethodType(descriptor) => method_type(t, class, descriptor).map(Value::from),
            DynamicConstant::MethodHandle(kind, index) => method_handle(t, class, kind, index),
            DynamicConstant::Computed(index) => computed(t, class, index).map_err(|thrown| as_error(t, thrown)),
        }
    }

    fn link_call(&self, t: &mut Thread, class: ClassRef, index: u16) -> Result<LinkedCall, Thrown> {
        match pool_of(&class).constant(index) {
            Some(Constant::InvokeDynamic(site)) => {
                call_site(t, class, index, site).map_err(|thrown| as_error(t, thrown))
            }
            _ => polymorphic_call(self, t, class, index),
        }
    }

    fn handle_layout(&self, t: &mut Thread) -> Result<HandleLayout, Thrown> {
        member_name::handle_layout(t)
    }

    fn direct_downcall(&self, context: &Context, entry_point: Obj<'_>) -> Option<DirectDowncall> {
        (self.direct_downcall)(context, entry_point)
    }
}

/// Wraps a pending exception that is not an `Error` in a `BootstrapMethodError` (JVMS §5.4.3.6).
fn as_error(t: &mut Thread, thrown: Thrown) -> Thrown {
    static WRAP: KnownMethod = KnownMethod::new("java/lang/BootstrapMethodError", "<init>", "(Ljava/lang/Throwable;)V");
    if t.pending_is(Exception::Error) {
        return thrown;
    }
    let wrapped = t.catch(thrown).and_then(|cause| WRAP.construct(t, &[cause.into()]));
    wrapped.map_or_else(|thrown| thrown, |error| t.throw_object(t.obj(error)))
}

/// The field or method that a method handle constant of `from` names, and the class that it is named through.
pub(crate) fn handle_member<'a>(t: &mut Thread, from: &'a ClassRef, index: u16) -> Result<Member<'a>, Thrown> {
    let pool = pool_of(from);
    let reference = pool.member(index).expect("format checking has read the constant");
    let name = reference.name;
    let descriptor = reference.descriptor;
    let class = t.resolve_class(*from, reference.class.get())?;
    let (is, should_be) = match pool.constant(index) {
        Some(Constant::Method(_)) if class.is_interface() => ("", "Interface"),
        Some(Constant::InterfaceMethod(_)) if !class.is_interface() => ("Interface", ""),
        _ => return Ok(Member { class, name, descriptor }),
    };
    let method = Signature { class: None, name, descriptor };
    let message = format!(
        "Inconsistent constant pool data in classfile for class {}. Method '{method}' at index {index} is \
         CONSTANT_{is}MethodRef and should be CONSTANT_{should_be}MethodRef",
        class.name()
    );
    Err(t.throw(Exception::IncompatibleClassChangeError, message))
}

fn method_handle(t: &mut Thread, from: ClassRef, kind: RefKind, index: u16) -> Result<Value, Thrown> {
    let member = handle_member(t, &from, index)?;
    // The library resolves the member again, but would report a failure with other errors than the JVMS's.
    if !member.class.find_method(member.name, member.descriptor).is_some_and(|it| it.is_signature_polymorphic()) {
        resolve_member(t, Some(from.original()), kind, member)?;
    }
    // JVMS §5.4.3.5: the type comes after the member.
    let resolve_type = if kind.is_field() { field_type } else { method_type };
    let member_type = resolve_type(t, from, member.descriptor)?;
    upcall_on_member(t, &LINK_HANDLE, from, kind, member, &[member_type])
}

fn upcall_on_member(
    t: &mut Thread,
    upcall: &KnownMethod,
    from: ClassRef,
    kind: RefKind,
    member: Member<'_>,
    rest: &[Handle],
) -> Result<Value, Thrown> {
    let name = t.intern(member.name)?;
    let mut args: SmallVec<[Value; 6]> =
        smallvec![mirror(t, from).into(), (kind as i32).into(), mirror(t, member.class).into(), name.into()];
    args.extend(rest.iter().copied().map(Value::from));
    upcall.call(t, &args)
}

fn polymorphic_call(linker: &Linker, t: &mut Thread, from: ClassRef, index: u16) -> Result<LinkedCall, Thrown> {
    let (_, method) = t.resolve_method_at(from, index)?;
    let member = Member { class: method.class(), ..handle_member(t, &from, index)? };
    if member.name == "linkToNative" {
        return (linker.link_to_native)(t, member.descriptor);
    }
    let call_type = method_type(t, from, member.descriptor)?;
    linked_call(t, |t, appendix| {
        upcall_on_member(t, &LINK_METHOD, from, RefKind::InvokeVirtual, member, &[call_type, appendix])
    })
}

fn call_site(t: &mut Thread, from: ClassRef, index: u16, site: DynamicRef<'_>) -> Result<LinkedCall, Thrown> {
    match fast_link::link(t, from, site)? {
        Some(linked) => Ok(linked),
        None => linked_call(t, |t, appendix| bootstrap(t, from, index, site, Some(appendix))),
    }
}

/// Runs an upcall that returns a `MemberName`, and leaves the appendix in the array that it is given.
fn linked_call(
    t: &mut Thread,
    upcall: impl FnOnce(&mut Thread, Handle) -> Result<Value, Thrown>,
) -> Result<LinkedCall, Thrown> {
    let appendix = t.new_object_array(t.core().object, [None], |_, element| Ok(element))?;
    let member = upcall(t, appendix)?.handle();
    let Some(method) = member.and_then(|member| member_name::method_of(t, t.obj(member))) else {
        return Err(t.throw(Exception::LinkageError, "bad value from MethodHandleNatives"));
    };
    Ok(LinkedCall { method, appendix: t.obj(appendix).ref_element(0).map(|it| t.root(it)) })
}

fn computed(t: &mut Thread, from: ClassRef, index: u16) -> Result<Value, Thrown> {
    let Some(Constant::Dynamic(constant)) = pool_of(&from).constant(index) else {
        unreachable!("the runtime has checked the constant's kind")
    };
    let value = bootstrap(t, from, index, constant, None)?;
    if BasicType::of(constant.descriptor[0]) == BasicType::Reference {
        return Ok(value);
    }
    let primitive = value.handle().and_then(|boxed| reflection::unboxed(t, t.obj(boxed)));
    primitive
        .map(|(_, value)| value)
        .ok_or_else(|| t.throw(Exception::InternalError, "primitive is not properly boxed"))
}

/// Resolves the parts of a call site, which has an `appendix`, or of a dynamic constant, in the order of JVMS §5.4.3.6,
/// and has the library run its bootstrap method.
fn bootstrap(
    t: &mut Thread,
    from: ClassRef,
    index: u16,
    dynamic: DynamicRef<'_>,
    appendix: Option<Handle>,
) -> Result<Value, Thrown> {
    let specifier = from.file().and_then(|file| file.bootstrap_method(dynamic.bootstrap));
    let specifier = specifier.expect("format checking has read the constant");
    let method = boxed_constant(t, from, specifier.handle)?;
    let name = t.intern(dynamic.name)?;
    let (upcall, own_type) = match appendix {
        Some(_) => (&LINK_SITE, method_type(t, from, dynamic.descriptor)?),
        None => (&LINK_CONSTANT, field_type(t, from, dynamic.descriptor)?),
    };
    let indices: SmallVec<[u16; 8]> = specifier.arguments.collect();
    let arguments = t.new_object_array(t.core().object, indices, |t, it| boxed_constant(t, from, it))?;
    // The library takes null for no argument, and a lone one as it is, unless that would be ambiguous.
    let arguments = match t.obj(arguments) {
        array if array.is_empty() => None,
        array if array.len() > 1 => Some(arguments),
        array => Some(array.ref_element(0).filter(|&it| !t.class_of(it).is_array()).map_or(arguments, |it| t.root(it))),
    };

    let mut args: SmallVec<[Value; 7]> =
        smallvec![mirror(t, from).into(), method.into(), name.into(), own_type.into(), arguments.into()];
    args.extend(appendix.map(Value::from));
    if upcall.indexed.find(t)?.is_none() {
        return upcall.plain.call(t, &args);
    }
    args.insert(1, Value::Int(index.into()));
    upcall.indexed.call(t, &args)
}

fn boxed_constant(t: &mut Thread, from: ClassRef, index: u16) -> Result<Option<Handle>, Thrown> {
    let slot = match t.resolve_constant(from, index)? {
        PoolValue::Reference(root) => return Ok(root.get(t).map(|it| t.root(it))),
        PoolValue::Primitive(slot) => slot,
    };
    let kind = match pool_of(&from).constant(index) {
        Some(Constant::Dynamic(constant)) => BasicType::of(constant.descriptor[0]),
        Some(Constant::Long(_)) => BasicType::Long,
        Some(Constant::Float(_)) => BasicType::Float,
        Some(Constant::Double(_)) => BasicType::Double,
        _ => BasicType::Int,
    };
    reflection::boxed(t, kind, Value::primitive(kind, slot))
}
