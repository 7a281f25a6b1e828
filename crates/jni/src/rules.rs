//! What each JNI function demands of its caller.

use std::mem::offset_of;
use std::ptr;

use ijen_classfile::BasicType::{self, Boolean, Byte, Char, Double, Float, Int, Long, Reference, Short};
use ijen_runtime::{ClassRef, Context, Field, Meta, Method, Obj};
use jni_sys::JNINativeInterface__24 as Layout;

use crate::env::Env;
use crate::functions::exceptions::print_with_stack;
use crate::locals::Ref;

macro_rules! slot {
    ($name:ident) => {
        offset_of!(Layout, $name) / size_of::<usize>()
    };
}

pub(crate) const FIRST: usize = slot!(GetVersion);
pub(crate) const CONSTRUCTS: usize = slot!(NewObject);
pub(crate) const CALLS: usize = slot!(CallObjectMethod);
pub(crate) const CALLS_EXACT: usize = slot!(CallNonvirtualObjectMethod);
pub(crate) const CALLS_STATIC: usize = slot!(CallStaticObjectMethod);

/// The order of the functions in a family. Those for arrays start with the second.
const TYPES: [BasicType; 9] = [Reference, Boolean, Byte, Char, Short, Int, Long, Float, Double];

pub(crate) const fn returns_float(slot: usize) -> bool {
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
    /// An object or a class, and a method in the parameter of this number.
    Call {
        is_static: bool,
        method: usize,
    },
}

fn rule_of(slot: usize) -> Rule {
    let offset = |first: usize, count: usize| slot.checked_sub(first).filter(|&offset| offset < count);
    for (first, is_static) in [(slot!(GetObjectField), false), (slot!(GetStaticObjectField), true)] {
        if let Some(offset) = offset(first, 18) {
            return Rule::Field { is_static, kind: TYPES[offset % 9], writes: offset >= 9 };
        }
    }
    for (first, is_static, method) in [(CALLS, false, 1), (CALLS_EXACT, false, 2), (CALLS_STATIC, true, 1)] {
        if offset(first, 30).is_some() {
            return Rule::Call { is_static, method };
        }
    }
    if let Some(offset) = offset(slot!(GetBooleanArrayElements), 32) {
        return Rule::Array(Some(TYPES[1 + offset % 8]));
    }
    let takers: [(Rule, &[usize]); _] = [
        (Rule::Object, &[slot!(GetObjectClass), slot!(Throw), slot!(MonitorEnter), slot!(MonitorExit)]),
        (
            Rule::Class,
            &[
                slot!(GetSuperclass),
                slot!(IsAssignableFrom),
                slot!(ThrowNew),
                slot!(AllocObject),
                slot!(NewObjectV),
                slot!(NewObjectA),
            ],
        ),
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
        (Rule::Array(None), &[slot!(GetArrayLength), slot!(GetPrimitiveArrayCritical)]),
        (Rule::Array(Some(Reference)), &[slot!(GetObjectArrayElement), slot!(SetObjectArrayElement)]),
    ];
    takers.iter().find(|(_, slots)| slots.contains(&slot)).map_or(Rule::Unchecked, |&(rule, _)| rule)
}

/// Whether the specification lets C code call the function while an exception is pending.
fn is_for_cleanup(slot: usize) -> bool {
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
    ];
    (slot!(ExceptionOccurred)..=slot!(PopLocalFrame)).contains(&slot)
        || (slot!(ReleaseBooleanArrayElements)..=slot!(ReleaseDoubleArrayElements)).contains(&slot)
        || OTHERS.contains(&slot)
}

/// Warns of a call that is wrong but harmless, and ends the process for one that would corrupt it. The words are HotSpot's.
pub(crate) fn check(slot: usize, env: u64, arguments: [u64; 3]) {
    let Some(env) = Env::current().filter(|own| own.to_bits() == env) else {
        println!("FATAL ERROR in native method: Using JNIEnv in the wrong thread");
        std::process::abort()
    };
    env.enter(|t| {
        if t.pending_exception().is_some() && !is_for_cleanup(slot) {
            print_with_stack(t, format_args!("WARNING in native method: JNI call made with exception pending"));
        }
        if let Err(fault) = check_arguments(t, rule_of(slot), arguments) {
            print_with_stack(t, format_args!("FATAL ERROR in native method: {fault}"));
            std::process::abort()
        }
    });
}

type Checked<T = ()> = Result<T, &'static str>;

fn require(holds: bool, fault: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(fault) }
}

/// Tells a null, a deleted local reference or a cleared weak one from a good one. Any other bits are taken on trust.
fn object(context: &Context, bits: u64) -> Checked<Obj<'_>> {
    // SAFETY: C code has given these bits as a `jobject`.
    let reference = unsafe { Ref::from_bits(bits) };
    reference.get(context).ok_or(if bits == 0 {
        "Null object passed to JNI"
    } else {
        "Bad global or local ref passed to JNI"
    })
}

fn class(context: &Context, bits: u64) -> Checked<ClassRef> {
    require(bits != 0, "JNI received a null class")?;
    context.mirrored(object(context, bits)?).ok_or("JNI received a class argument that is not a class")
}

fn member<T>(bits: u64) -> Option<Meta<T>> {
    // SAFETY: C code has given these bits as the id of such a member.
    unsafe { Meta::from_ptr(ptr::with_exposed_provenance(bits as usize)) }
}

fn check_arguments(context: &Context, rule: Rule, arguments: [u64; 3]) -> Checked {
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
        Rule::Field { is_static, kind, writes } => {
            let field = member::<Field>(arguments[1]).ok_or("Wrong field ID passed to JNI")?;
            require(field.is_static() || !is_static, "Non-static field ID passed to JNI")?;
            require(is_static || !field.is_static(), "Static field ID passed to JNI")?;
            require(owner(is_static)?.is_subtype_of(field.class()), "Wrong field ID passed to JNI")?;
            if writes && kind == Reference && arguments[2] != 0 && field.kind() == kind {
                // SAFETY: C code has given these bits as a `jobject`.
                let is_local = unsafe { Ref::from_bits(arguments[2]) }.is_local();
                require(!is_local || object(context, arguments[2]).is_ok(), "Bad global or local ref passed to JNI")?;
            }
            require(
                field.kind() == kind,
                if is_static {
                    "Field type (static) mismatch in JNI get/set field operations"
                } else {
                    "Field type (instance) mismatch in JNI get/set field operations"
                },
            )
        }
        Rule::Call { is_static, method } => {
            let owner = owner(is_static)?;
            let method = member::<Method>(arguments[method]).filter(|method| owner.is_subtype_of(method.class()));
            require(
                method.is_some_and(|it| it.is_static() == is_static),
                "Wrong object class or methodID passed to JNI call",
            )
        }
    }
}
