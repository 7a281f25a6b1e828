//! Local, global and weak references.

use std::mem::ManuallyDrop;

use ijen_runtime::Global;
use jni_sys::{JNI_ERR, JNI_OK, jobjectRefType};

use crate::env::Env;
use crate::locals::Ref;

/// The most local references that may be reserved at once, as on HotSpot. Frames grow past it as needed.
const MAX_CAPACITY: i32 = 1 << 16;

pub extern "C" fn ensure_capacity(_: Env, capacity: i32) -> i32 {
    if (0..=MAX_CAPACITY).contains(&capacity) { JNI_OK } else { JNI_ERR }
}

pub extern "C" fn push_frame(env: Env, capacity: i32) -> i32 {
    let status = ensure_capacity(env, capacity);
    if status == JNI_OK {
        env.enter(|t| env.locals().open(t, true));
    }
    status
}

pub extern "C" fn pop_frame(env: Env, result: Ref) -> Ref {
    env.enter(|t| {
        let result = result.get(t);
        env.locals().close_pushed(t);
        env.local(t, result)
    })
}

pub extern "C" fn new_local(env: Env, object: Ref) -> Ref {
    env.enter(|t| env.local(t, object.get(t)))
}

pub extern "C" fn delete_local(env: Env, object: Ref) {
    if object.is_local() {
        env.enter(|t| {
            if let Some(handle) = object.as_local(t) {
                env.locals().delete(t, handle);
            }
        });
    }
}

pub extern "C" fn new_global(env: Env, object: Ref) -> Ref {
    env.enter(|t| object.get(t).map(|object| Ref::global(Global::strong(t, object))).unwrap_or_default())
}

pub extern "C" fn new_weak(env: Env, object: Ref) -> Ref {
    env.enter(|t| object.get(t).map(|object| Ref::global(Global::weak(t, object))).unwrap_or_default())
}

pub extern "C" fn delete_global(env: Env, object: Ref) {
    if let Some(global) = object.as_global() {
        env.enter(|t| ManuallyDrop::into_inner(global).release(t));
    }
}

pub extern "C" fn is_same(env: Env, first: Ref, second: Ref) -> bool {
    env.enter(|t| first.get(t) == second.get(t))
}

pub extern "C" fn kind(_: Env, object: Ref) -> jobjectRefType {
    match object.as_global() {
        Some(global) if global.is_weak() => jobjectRefType::JNIWeakGlobalRefType,
        Some(_) => jobjectRefType::JNIGlobalRefType,
        None if object.is_local() => jobjectRefType::JNILocalRefType,
        None => jobjectRefType::JNIInvalidRefType,
    }
}
