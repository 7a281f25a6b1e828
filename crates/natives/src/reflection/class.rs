//! `java.lang.Class`, and the questions that `jdk.internal.reflect.Reflection` asks about classes.

use ijen_binding::{Bindings, KnownField, Reference, intrinsics, natives, nothing_to_do};
use ijen_classfile::{AnnotationAttribute, BasicType, ClassFlags, JavaStr};
use ijen_regcode::intrinsics::IntrinsicId as Id;
use ijen_runtime::{ClassRef, Context, Exception, Handle, Obj, Thread, Thrown};

use super::{constant_pool, members, mirror, nesting};
use crate::loaders::{self, protection_domain};
use crate::objects::{self, binary_name, class_array, string_of};

static NAME: KnownField<Reference> = KnownField::new(objects::CLASS, "name");
static SIGNERS: KnownField<Reference> = KnownField::new(objects::CLASS, "signers");

pub(super) const CLASS: Bindings = Bindings {
    class: objects::CLASS,
    natives: natives![
        "registerNatives" => nothing_to_do,
        "forName0" => loaders::for_name,
        "getPrimitiveClass" => primitive_class,
        "isAssignableFrom" => is_assignable_from,
        "initClassName" => init_name,
        "getInterfaces0" => interfaces,
        "getSigners" => signers,
        "setSigners" => set_signers,
        "getProtectionDomain0" => |t: &mut Thread, class| Ok(protection_domain(t, class)),
        "getGenericSignature0" => generic_signature,
        "getRawAnnotations" => |t: &mut Thread, class| annotations(t, class, AnnotationAttribute::Declaration),
        "getRawTypeAnnotations" => |t: &mut Thread, class| annotations(t, class, AnnotationAttribute::Types),
        "getConstantPool" => constant_pool::of_class,
        "getDeclaredFields0" => members::declared_fields,
        "getDeclaredMethods0" => members::declared_methods,
        "getDeclaredConstructors0" => members::declared_constructors,
        "getRecordComponents0" => members::record_components,
        "isRecord0" => |_: &mut Thread, class| Ok(members::is_record(class)),
        "getEnclosingMethod0" => nesting::enclosing_method,
        "getDeclaringClass0" => nesting::declaring_class,
        "getDeclaredClasses0" => nesting::declared_classes,
        "getSimpleBinaryName0" => nesting::simple_name,
        "getNestHost0" => Thread::nest_host,
        "getNestMembers0" => nesting::nest_members,
        "getPermittedSubclasses0" => nesting::permitted_subclasses,
        "desiredAssertionStatus0" => loaders::desired_status,
        "getClassFileVersion0" => file_version,
        "getClassAccessFlagsRaw0" => access_flags,
    ],
    intrinsics: intrinsics![
        Id::ClassIsInstance.signature() => |context: &Context, this: ClassRef, object: Option<Obj>| {
            object.is_some_and(|object| context.is_instance(object, this))
        },
        Id::ClassIsAssignableFrom.signature() => |context: &Context, this: ClassRef, other: ClassRef| {
            // SAFETY: their mirrors keep both classes alive.
            unsafe { context.entries().is_subtype(other.id(), this.id()) }
        },
        Id::ClassIsArray.signature() => |this: ClassRef| this.is_array(),
        Id::ClassIsInterface.signature() => |this: ClassRef| this.is_interface(),
        Id::ClassIsPrimitive.signature() => |this: ClassRef| this.is_primitive(),
        "isHidden" => |this: ClassRef| this.is_hidden(),
        "getModifiers" => |context: &Context, this: Obj| i32::from(mirror::modifiers(context, this)),
        Id::ClassSuperclass.signature() => |this: ClassRef| this.superclass().filter(|_| !this.is_interface()),
    ],
};

pub(super) const REFLECTION: Bindings = Bindings {
    class: "jdk/internal/reflect/Reflection",
    natives: natives!["getClassAccessFlags" => access_flags, "areNestMates" => are_nest_mates],
    intrinsics: intrinsics![
        "getClassAccessFlags" => |context: &Context, object: Obj| {
            let class = context.mirrored(object)?;
            // Only a class that may be synthetic by an attribute needs a look at its file.
            let is_synthetic = mirror::modifiers(context, object) & ClassFlags::SYNTHETIC.bits() != 0;
            i32::from(if is_synthetic { mirror::access_flags(class) } else { class.flags() }.bits())
        },
    ],
};

fn primitive_class(t: &mut Thread, name: Handle) -> Result<ClassRef, Thrown> {
    let name = string_of(t, name);
    match b"ZBCSIJFDV".iter().map(|&letter| BasicType::of(letter)).find(|kind| kind.keyword() == name) {
        Some(kind) => Ok(t.core().primitive(kind)),
        None => Err(t.throw(Exception::ClassNotFoundException, name)),
    }
}

fn is_assignable_from(_: &mut Thread, class: ClassRef, other: ClassRef) -> Result<bool, Thrown> {
    Ok(other.is_subtype_of(class))
}

/// `Class.getName`.
pub(crate) fn name_of(t: &mut Thread, class: ClassRef) -> Result<Handle, Thrown> {
    match NAME.get(t, t.mirror(class)) {
        Some(name) => Ok(t.root(name)),
        None => init_name(t, class),
    }
}

fn init_name(t: &mut Thread, class: ClassRef) -> Result<Handle, Thrown> {
    let name = t.intern(JavaStr(&binary_name(class.name())))?;
    NAME.set(t, t.mirror(class), Some(t.obj(name)));
    Ok(name)
}

fn interfaces(t: &mut Thread, class: ClassRef) -> Result<Handle, Thrown> {
    class_array(t, class.interfaces(), |_, &interface| Ok(interface))
}

fn signers(t: &mut Thread, class: ClassRef) -> Result<Option<Handle>, Thrown> {
    let signers = SIGNERS.get(t, t.mirror(class)).map(|signers| t.root(signers));
    signers.map(|signers| t.copy_object(signers)).transpose()
}

fn set_signers(t: &mut Thread, class: ClassRef, signers: Option<Handle>) -> Result<(), Thrown> {
    if class.file().is_some() {
        SIGNERS.set(t, t.mirror(class), signers.map(|signers| t.obj(signers)));
    }
    Ok(())
}

fn generic_signature(t: &mut Thread, class: ClassRef) -> Result<Option<Handle>, Thrown> {
    let version = t.hold_newest_version(class);
    version.file().map_or(Ok(None), |file| members::signature(t, version, file))
}

fn annotations(t: &mut Thread, class: ClassRef, attribute: AnnotationAttribute) -> Result<Option<Handle>, Thrown> {
    let version = t.hold_newest_version(class);
    version.file().map_or(Ok(None), |file| members::annotation_bytes(t, version, file, attribute))
}

/// The class file's version, with the minor version in the high half. A primitive type has the release's newest.
fn file_version(t: &mut Thread, class: ClassRef) -> Result<i32, Thrown> {
    // JVMS §4.1, table 4.1-A.
    let newest = (t.runtime().config().release + 44, 0);
    let (major, minor) = class.newest_version().file().map_or(newest, |file| (file.version.major, file.version.minor));
    Ok(i32::from(minor) << 16 | i32::from(major))
}

fn access_flags(_: &mut Thread, class: ClassRef) -> Result<i32, Thrown> {
    Ok(mirror::access_flags(class).bits().into())
}

fn are_nest_mates(t: &mut Thread, first: ClassRef, second: ClassRef) -> Result<bool, Thrown> {
    Ok(t.nest_host(first)? == t.nest_host(second)?)
}
