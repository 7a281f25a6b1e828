//! What each JNI function demands of its caller.

use std::ptr;

use ijen_classfile::BasicType::{self, Boolean, Byte, Char, Double, Float, Int, Long, Reference, Short};
use ijen_runtime::{ClassRef, Context, Field, Meta, Method, MethodRef, Obj};

use super::{Checked, Registers, globals, require, slot};
use crate::functions::calls::{Arguments, Array, List};
use crate::locals::Ref;

const BAD_REFERENCE: &str = "Bad global or local ref passed to JNI";

pub(super) const FIRST: usize = slot!(GetVersion);
pub(super) const CONSTRUCTS: usize = slot!(NewObject);
pub(super) const CALLS: usize = slot!(CallObjectMethod);
pub(super) const CALLS_EXACT: usize = slot!(CallNonvirtualObjectMethod);
pub(super) const CALLS_STATIC: usize = slot!(CallStaticObjectMethod);

/// The order of the functions in a family. Those for arrays start with the second.
const TYPES: [BasicType; 9] = [Reference, Boolean, Byte, Char, Short, Int, Long, Float, Double];

pub(super) const fn returns_float(slot: usize) -> bool {
    const fn is_among(slot: usize, first: usize, forms: usize) -> bool {
        slot >= first + 7 * forms && slot < first + 9 * forms
    }
    is_among(slot, CALLS, 3)
        || is_among(slot, CALLS_EXACT, 3)
        || is_among(slot, CALLS_STATIC, 3)
        || is_among(slot, slot!(GetObjectField), 1)
        || is_among(slot, slot!(GetStaticObjectField), 1)
}

/// What the first parameters of a function are.
#[derive(Clone, Copy)]
enum Rule {
    Unchecked,
    Object,
    Class,
    String,
    /// An array with such elements, or any.
    Array(Option<BasicType>),
    Field {
        is_static: bool,
        kind: BasicType,
        writes: bool,
    },
    /// An object or a class, a method in the parameter of this number, and its arguments in an array or a `va_list`.
    Call {
        is_static: bool,
        has_class: bool,
        method: usize,
        takes_array: bool,
    },
}

const TAKE_ANY_REFERENCE: [usize; 9] = [
    slot!(NewGlobalRef),
    slot!(NewWeakGlobalRef),
    slot!(NewLocalRef),
    slot!(DeleteGlobalRef),
    slot!(DeleteWeakGlobalRef),
    slot!(PopLocalFrame),
    slot!(GetDirectBufferAddress),
    slot!(GetDirectBufferCapacity),
    slot!(IsVirtualThread),
];

/// For a function that calls a Java method: the first slot of its family, and its place in that.
pub(super) fn call_in(slot: usize) -> Option<(usize, usize)> {
    let first = [CALLS, CALLS_EXACT, CALLS_STATIC].into_iter().find(|&first| (first..first + 30).contains(&slot))?;
    Some((first, slot - first))
}

pub(super) fn name_of_call(slot: usize) -> Option<String> {
    let (first, offset) = call_in(slot)?;
    let family = match first {
        CALLS_EXACT => "Nonvirtual",
        CALLS_STATIC => "Static",
        _ => "",
    };
    let result = ["Object", "Boolean", "Byte", "Char", "Short", "Int", "Long", "Float", "Double", "Void"][offset / 3];
    Some(format!("Call{family}{result}Method{}", ["", "V", "A"][offset % 3]))
}

fn rule_of(slot: usize) -> Rule {
    let offset = |first: usize, count: usize| slot.checked_sub(first).filter(|&offset| offset < count);
    for (first, is_static) in [(slot!(GetObjectField), false), (slot!(GetStaticObjectField), true)] {
        if let Some(offset) = offset(first, 18) {
            return Rule::Field { is_static, kind: TYPES[offset % 9], writes: offset >= 9 };
        }
    }
    if let Some((first, offset)) = call_in(slot).or_else(|| Some((CONSTRUCTS, offset(CONSTRUCTS, 3)?))) {
        return Rule::Call {
            is_static: first == CALLS_STATIC,
            has_class: first == CALLS_STATIC || first == CONSTRUCTS,
            method: if first == CALLS_EXACT { 2 } else { 1 },
            takes_array: offset % 3 == 2,
        };
    }
    if let Some(offset) = offset(slot!(GetBooleanArrayElements), 32) {
        return Rule::Array(Some(TYPES[1 + offset % 8]));
    }
    let takers: [(Rule, &[usize]); _] = [
        (Rule::Object, &[slot!(GetObjectClass), slot!(Throw), slot!(MonitorEnter), slot!(MonitorExit)]),
        (Rule::Class, &[slot!(GetSuperclass), slot!(IsAssignableFrom), slot!(ThrowNew), slot!(AllocObject)]),
        (
            Rule::Class,
            &[
                slot!(GetMethodID),
                slot!(GetStaticMethodID),
                slot!(GetFieldID),
                slot!(GetStaticFieldID),
                slot!(RegisterNatives),
            ],
        ),
        (
            Rule::String,
            &[slot!(GetStringLength), slot!(GetStringChars), slot!(GetStringRegion), slot!(GetStringCritical)],
        ),
        (Rule::String, &[slot!(GetStringUTFLength), slot!(GetStringUTFChars), slot!(GetStringUTFRegion)]),
        (
            Rule::Array(None),
            &[slot!(GetArrayLength), slot!(GetPrimitiveArrayCritical), slot!(ReleasePrimitiveArrayCritical)],
        ),
        (Rule::Array(Some(Reference)), &[slot!(GetObjectArrayElement), slot!(SetObjectArrayElement)]),
    ];
    takers.iter().find(|(_, slots)| slots.contains(&slot)).map_or(Rule::Unchecked, |&(rule, _)| rule)
}

/// Whether the specification, or HotSpot, lets C code call the function while an exception is pending.
pub(super) fn is_for_cleanup(slot: usize) -> bool {
    const OTHERS: &[usize] = &[
        slot!(ExceptionCheck),
        slot!(ReleaseStringChars),
        slot!(ReleaseStringUTFChars),
        slot!(ReleaseStringCritical),
        slot!(ReleasePrimitiveArrayCritical),
        slot!(DeleteGlobalRef),
        slot!(DeleteLocalRef),
        slot!(DeleteWeakGlobalRef),
        slot!(MonitorExit),
        slot!(IsSameObject),
    ];
    (slot!(ExceptionOccurred)..=slot!(PopLocalFrame)).contains(&slot)
        || (slot!(ReleaseBooleanArrayElements)..=slot!(ReleaseDoubleArrayElements)).contains(&slot)
        || OTHERS.contains(&slot)
}

/// Checks the arguments of the function in `slot`.
pub(super) fn check(context: &Context, slot: usize, arguments: Registers) -> Checked {
    let rule = rule_of(slot);
    check_first(context, rule, arguments)?;
    let nullable: &[usize] = match rule {
        Rule::Field { kind: Reference, writes: true, .. } => &[2],
        _ if [slot!(SetObjectArrayElement), slot!(NewObjectArray)].contains(&slot) => &[2],
        _ if [slot!(IsSameObject), slot!(IsInstanceOf), slot!(IsAssignableFrom)].contains(&slot) => &[0, 1],
        _ if TAKE_ANY_REFERENCE.contains(&slot) => &[0],
        _ => &[],
    };
    nullable.iter().try_for_each(|&index| reference(context, arguments[index]).map(drop))
}

/// The object of a reference that is null, weak, or has one. A deleted one is told from a good one until its bits are reused.
fn reference(context: &Context, bits: u64) -> Checked<Option<Obj<'_>>> {
    // SAFETY: only a local reference or a live global one is followed.
    let reference = unsafe { Ref::from_bits(bits) };
    if reference.is_local() {
        return reference.get(context).ok_or(BAD_REFERENCE).map(Some);
    }
    require(bits == 0 || globals::is_live(bits), BAD_REFERENCE)?;
    Ok(reference.get(context))
}

fn object(context: &Context, bits: u64) -> Checked<Obj<'_>> {
    require(bits != 0, "Null object passed to JNI")?;
    reference(context, bits)?.ok_or(BAD_REFERENCE)
}

/// Checks the references among the arguments that C code passes to a Java method.
fn check_passed(context: &Context, method: MethodRef, arguments: impl Arguments) -> Checked {
    // SAFETY: it is called once for each parameter.
    let mut next = unsafe { arguments.reader() };
    for &kind in method.basic_types().0 {
        let bits = next(kind);
        if kind == Reference {
            reference(context, bits)?;
        }
    }
    Ok(())
}

fn class(context: &Context, bits: u64) -> Checked<ClassRef> {
    require(bits != 0, "JNI received a null class")?;
    context.mirrored(object(context, bits)?).ok_or("JNI received a class argument that is not a class")
}

fn member<T>(bits: u64) -> Option<Meta<T>> {
    // SAFETY: C code has given these bits as the id of such a member.
    unsafe { Meta::from_ptr(ptr::with_exposed_provenance(bits as usize)) }
}

fn check_first(context: &Context, rule: Rule, arguments: Registers) -> Checked {
    let class_of_first = || Ok(context.class_of(object(context, arguments[0])?));
    let owner = |is_static| if is_static { class(context, arguments[0]) } else { class_of_first() };
    match rule {
        Rule::Unchecked => Ok(()),
        Rule::Object => class_of_first().map(drop),
        Rule::Class => class(context, arguments[0]).map(drop),
        Rule::String => require(
            class_of_first()?.extends_boot_class("java/lang/String"),
            "JNI string operation received a non-string",
        ),
        Rule::Array(kind) => {
            let element = class_of_first()?.component().ok_or("Non-array passed to JNI array operations")?;
            require(kind.is_none_or(|kind| kind == element.basic_type()), "Array element type mismatch in JNI")
        }
        Rule::Field { is_static, kind, .. } => {
            let field = member::<Field>(arguments[1]).ok_or("Wrong field ID passed to JNI")?;
            require(field.is_static() || !is_static, "Non-static field ID passed to JNI")?;
            require(is_static || !field.is_static(), "Static field ID passed to JNI")?;
            require(owner(is_static)?.is_subtype_of(field.class()), "Wrong field ID passed to JNI")?;
            require(
                field.kind() == kind,
                if is_static {
                    "Field type (static) mismatch in JNI get/set field operations"
                } else {
                    "Field type (instance) mismatch in JNI get/set field operations"
                },
            )
        }
        Rule::Call { is_static, has_class, method: index, takes_array } => {
            let owner = owner(has_class)?;
            let fits = |method: &MethodRef| owner.is_subtype_of(method.class()) && method.is_static() == is_static;
            let method = member::<Method>(arguments[index]).filter(fits);
            let method = method.ok_or("Wrong object class or methodID passed to JNI call")?;
            let passed = ptr::with_exposed_provenance::<u64>(arguments[index + 1] as usize);
            match takes_array {
                true => check_passed(context, method, Array(passed)),
                false => check_passed(context, method, List(passed.cast())),
            }
        }
    }
}
