//! Objects, their monitors, and direct buffers.

use ijen_binding::KnownClass;
use ijen_binding::direct_buffer::{self, ADDRESS, CAPACITY};
use ijen_natives::threads;
use ijen_runtime::{Context, Exception, Handle, LockOwner, Obj, Thread, Thrown};

use crate::env::Env;
use crate::locals::Ref;

pub(super) fn instantiate(t: &mut Thread, class: Ref) -> Result<Handle, Thrown> {
    let class = class.class(t)?;
    if class == t.core().class {
        return Err(t.throw(Exception::IllegalAccessException, class));
    }
    if !class.is_concrete() || class.file().is_none() {
        return Err(t.throw(Exception::InstantiationException, class));
    }
    t.new_object(class).inspect(|&made| t.announce(ijen_runtime::Notice::Made(made)))
}

pub extern "C" fn allocate(env: Env, class: Ref) -> Ref {
    env.run_for_value(|t| instantiate(t, class))
}

pub extern "C" fn class_of(env: Env, object: Ref) -> Ref {
    env.run_for_value(|t| object.require(t).map(|object| t.root(t.mirror(t.class_of(t.obj(object))))))
}

pub extern "C" fn is_instance(env: Env, object: Ref, class: Ref) -> bool {
    env.run(|t| class.class(t).map(|class| object.get(t).is_none_or(|object| t.is_instance(object, class))))
}

pub extern "C" fn is_virtual_thread(env: Env, object: Ref) -> bool {
    env.enter(|t| object.get(t).is_some_and(|object| threads::is_virtual(t, object)))
}

pub extern "C" fn enter_monitor(env: Env, object: Ref) -> i32 {
    env.run_for_status(|t| object.require(t).map(|object| t.lock(object, LockOwner::NATIVE)))
}

pub extern "C" fn exit_monitor(env: Env, object: Ref) -> i32 {
    env.run_for_status(|t| {
        let object = object.require(t)?;
        if t.unlock(t.obj(object), LockOwner::NATIVE) {
            return Ok(());
        }
        Err(t.throw(Exception::IllegalMonitorStateException, "current thread is not owner"))
    })
}

pub extern "C" fn new_direct_buffer(env: Env, address: i64, capacity: i64) -> Ref {
    // SAFETY: the JNI specification makes the C code answer for the memory.
    env.run_for_value(|t| unsafe { direct_buffer::wrap(t, address, capacity) })
}

fn direct_buffer(context: &Context, buffer: Ref) -> Option<Obj<'_>> {
    static DIRECT_BUFFER: KnownClass = KnownClass::new("sun/nio/ch/DirectBuffer");
    static BUFFER: KnownClass = KnownClass::new("java/nio/Buffer");
    buffer.get(context).filter(|&it| DIRECT_BUFFER.is_instance(context, it) && BUFFER.is_instance(context, it))
}

pub extern "C" fn buffer_address(env: Env, buffer: Ref) -> i64 {
    env.enter(|t| direct_buffer(t, buffer).map_or(0, |buffer| ADDRESS.get(t, buffer)))
}

pub extern "C" fn buffer_capacity(env: Env, buffer: Ref) -> i64 {
    env.enter(|t| direct_buffer(t, buffer).map_or(-1, |buffer| CAPACITY.get(t, buffer).into()))
}
