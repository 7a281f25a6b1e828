//! The natives of `java.lang.invoke`.

use ijen_binding::{Bindings, KnownField, Reference, intrinsics, natives, nothing_to_do};
use ijen_runtime::{Context, Exception, Handle, Obj, Thread, Thrown};

use super::{NATIVES, member_name};

static TARGET: KnownField<Reference> = KnownField::new("java/lang/invoke/CallSite", "target");

pub(crate) const METHOD_HANDLE_NATIVES: Bindings = Bindings {
    class: NATIVES,
    natives: natives![
        "registerNatives" => nothing_to_do,
        "init" => member_name::init,
        "expand" => member_name::expand,
        "resolve" => member_name::resolve,
        "objectFieldOffset" | "staticFieldOffset" => member_name::field_offset,
        "staticFieldBase" => member_name::static_field_base,
        "getMemberVMInfo" => member_name::vm_info,
        "getNamedCon" => member_name::named_constant,
        // Every call reads its site's target afresh, so nothing depends on one.
        "clearCallSiteContext" => nothing_to_do,
    ],
    intrinsics: intrinsics![
        "setCallSiteTargetNormal" => |context: &Context, site: Obj, target: Option<Obj>| {
            TARGET.set(context, site, target)
        },
        "setCallSiteTargetVolatile" => |context: &Context, site: Obj, target: Option<Obj>| {
            // SAFETY: the object is a `CallSite`, and the value a `MethodHandle`.
            unsafe { site.swap_ref(TARGET.offset(context), target) };
        },
    ],
};

/// Instructions link these calls to other code, so only reflection and JNI reach the methods themselves.
pub(crate) const METHOD_HANDLE: Bindings = Bindings {
    class: "java/lang/invoke/MethodHandle",
    natives: natives![
        "invoke" => |t: &mut Thread| refuse_reflection(t, "invoke"),
        "invokeExact" => |t: &mut Thread| refuse_reflection(t, "invokeExact"),
    ],
    intrinsics: &[],
};

fn refuse_reflection(t: &mut Thread, name: &str) -> Result<Handle, Thrown> {
    let message = format_args!("MethodHandle.{name} cannot be invoked reflectively");
    Err(t.throw(Exception::UnsupportedOperationException, message))
}

/// As for [`METHOD_HANDLE`]. The access modes are grouped by the type of their result.
pub(crate) const VAR_HANDLE: Bindings = Bindings {
    class: "java/lang/invoke/VarHandle",
    natives: natives![
        "set" | "setVolatile" | "setRelease" | "setOpaque" => refuse_access::<()>,
        "compareAndSet" | "weakCompareAndSet" | "weakCompareAndSetPlain" | "weakCompareAndSetAcquire"
        | "weakCompareAndSetRelease" => refuse_access::<bool>,
        "get" | "getVolatile" | "getAcquire" | "getOpaque"
        | "compareAndExchange" | "compareAndExchangeAcquire" | "compareAndExchangeRelease"
        | "getAndSet" | "getAndSetAcquire" | "getAndSetRelease"
        | "getAndAdd" | "getAndAddAcquire" | "getAndAddRelease"
        | "getAndBitwiseOr" | "getAndBitwiseOrAcquire" | "getAndBitwiseOrRelease"
        | "getAndBitwiseAnd" | "getAndBitwiseAndAcquire" | "getAndBitwiseAndRelease"
        | "getAndBitwiseXor" | "getAndBitwiseXorAcquire" | "getAndBitwiseXorRelease" => refuse_access::<Handle>,
    ],
    intrinsics: &[],
};

fn refuse_access<T>(t: &mut Thread) -> Result<T, Thrown> {
    let message = "VarHandle access mode methods cannot be invoked reflectively";
    Err(t.throw(Exception::UnsupportedOperationException, message))
}

/// There is no archive of lambda classes.
pub(crate) const LAMBDA_ARCHIVE: Bindings = Bindings {
    class: "java/lang/invoke/LambdaProxyClassArchive",
    natives: natives!["addToArchive" => nothing_to_do, "findFromArchive" => |_: &mut Thread| Ok(None::<Handle>)],
    intrinsics: &[],
};
