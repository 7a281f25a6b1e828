//! HotSpot's extension functions and events, which agents look up by name.
//!
//! The functions are declared as variadic. On Linux that makes no difference to arguments that are pointers.

use std::sync::atomic::Ordering::SeqCst;

use ijen_binding::jdk;
use ijen_jni::tools::Ref;

use super::general::set_event_mode;
use crate::environment::{ANY, Can, Env, LIVE, ON_LOAD_OR_LIVE};
use crate::error::{Error, Result, require};
use crate::events::Event;
use crate::pointers::{self, Out, hold};
use crate::threads::JavaThread;

/// A parameter's name, its `jvmtiParamKind` and its `jvmtiParamTypes`.
type Parameter = (&'static str, u32, u32);

const IN: u32 = 91;
const IN_POINTER: u32 = 92;
const OUT: u32 = 96;
const BOOLEAN: u32 = 108;
const THREAD: u32 = 110;
const CHARACTER: u32 = 115;
const JNI_ENV: u32 = 117;

struct Extension<T> {
    /// The function or the event.
    subject: T,
    /// The first release that has it.
    since: u16,
    id: &'static str,
    summary: &'static str,
    parameters: &'static [Parameter],
}

const FUNCTIONS: [Extension<*const ()>; 3] = [
    Extension {
        subject: unloads_classes as _,
        since: 0,
        id: "com.sun.hotspot.functions.IsClassUnloadingEnabled",
        summary: "Whether the collector unloads classes",
        parameters: &[("unloads", OUT, BOOLEAN)],
    },
    Extension {
        subject: mounted_on as _,
        since: 21,
        id: "com.sun.hotspot.functions.GetVirtualThread",
        summary: "The virtual thread that is mounted on a carrier",
        parameters: &[("carrier", IN, THREAD), ("mounted", OUT, THREAD)],
    },
    Extension {
        subject: carrier_of as _,
        since: 21,
        id: "com.sun.hotspot.functions.GetCarrierThread",
        summary: "The carrier on which a virtual thread is mounted",
        parameters: &[("mounted", IN, THREAD), ("carrier", OUT, THREAD)],
    },
];

const EVENTS: [Extension<Event>; 3] = [
    Extension {
        subject: Event::CLASS_UNLOAD,
        since: 0,
        id: "com.sun.hotspot.events.ClassUnload",
        summary: "A class has been unloaded",
        parameters: &[("env", IN_POINTER, JNI_ENV), ("name", IN_POINTER, CHARACTER)],
    },
    Extension {
        subject: Event::VIRTUAL_THREAD_MOUNT,
        since: 21,
        id: "com.sun.hotspot.events.VirtualThreadMount",
        summary: "A virtual thread has got a carrier",
        parameters: &[("env", IN_POINTER, JNI_ENV), ("thread", IN, THREAD)],
    },
    Extension {
        subject: Event::VIRTUAL_THREAD_UNMOUNT,
        since: 21,
        id: "com.sun.hotspot.events.VirtualThreadUnmount",
        summary: "A virtual thread is about to leave its carrier",
        parameters: &[("env", IN_POINTER, JNI_ENV), ("thread", IN, THREAD)],
    },
];

/// A `jvmtiParamInfo`.
#[repr(C)]
struct ParameterInfo {
    name: *mut u8,
    kind: u32,
    base_type: u32,
    may_be_null: bool,
}

/// A `jvmtiExtensionEventInfo`, or the start of a `jvmtiExtensionFunctionInfo`.
#[repr(C)]
pub struct Info<T> {
    subject: T,
    id: *mut u8,
    summary: *mut u8,
    parameter_count: i32,
    parameters: *mut ParameterInfo,
}

/// A `jvmtiExtensionFunctionInfo`, whose list of errors other than the universal ones is empty.
#[repr(C)]
pub struct FunctionInfo(Info<*const ()>, i32, Option<&'static Error>);

fn describe<T: Copy>(extensions: &[Extension<T>]) -> Result<Vec<Info<T>>> {
    let parameter = |&(name, kind, base_type): &Parameter| {
        Ok(ParameterInfo { name: pointers::text(name.as_bytes())?, kind, base_type, may_be_null: false })
    };
    let info = |it: &Extension<T>| {
        Ok(Info {
            subject: it.subject,
            id: pointers::text(it.id.as_bytes())?,
            summary: pointers::text(it.summary.as_bytes())?,
            parameter_count: it.parameters.len() as i32,
            parameters: pointers::allocate_array(it.parameters.iter().map(parameter).collect::<Result<_>>()?)?,
        })
    };
    extensions.iter().filter(|it| it.since <= jdk().release).map(info).collect()
}

pub extern "C" fn functions(env: Env, count: Out<i32>, list: Out<*mut FunctionInfo>) -> Error {
    env.plain(ON_LOAD_OR_LIVE, |_| {
        list.set_all(count, describe(&FUNCTIONS)?.into_iter().map(|info| FunctionInfo(info, 0, None))).map(drop)
    })
}

pub extern "C" fn events(env: Env, count: Out<i32>, list: Out<*mut Info<Event>>) -> Error {
    env.plain(ON_LOAD_OR_LIVE, |_| list.set_all(count, describe(&EVENTS)?).map(drop))
}

pub extern "C" fn set_callback(env: Env, event: Event, callback: usize) -> Error {
    env.plain(ON_LOAD_OR_LIVE, |environment| {
        require(EVENTS.iter().any(|it| it.subject == event && it.since <= jdk().release), Error::ILLEGAL_ARGUMENT)?;
        environment.callbacks[event.index()].store(callback, SeqCst);
        // On 17 a callback enables its event.
        if jdk().release < 21 {
            set_event_mode(env, (callback != 0).into(), event, Ref::default()).into()
        } else {
            Ok(())
        }
    })
}

extern "C" fn unloads_classes(env: Env, result: Out<bool>) -> Error {
    env.plain(ANY, |_| result.set(true))
}

extern "C" fn mounted_on(env: Env, carrier: Ref, result: Out<Ref>) -> Error {
    env.run_with(LIVE.and(Can::SUPPORT_VIRTUAL_THREADS), |t, locals| {
        let carrier = if carrier.get(t).is_some() { JavaThread::of(t, carrier)? } else { JavaThread::own_carrier(t)? };
        require(!carrier.is_virtual, Error::INVALID_THREAD)?;
        let mut mounted = None;
        t.handshake_each(&[carrier.peer(t).ok_or(Error::THREAD_NOT_ALIVE)?], |own, other| {
            mounted = JavaThread::running_on(own, other).filter(|it| it.is_virtual).map(|it| it.object);
        });
        locals.set(result, mounted)
    })
}

extern "C" fn carrier_of(env: Env, thread: Ref, result: Out<Ref>) -> Error {
    env.run_with(LIVE.and(Can::SUPPORT_VIRTUAL_THREADS), |t, locals| {
        result.check()?;
        let thread = JavaThread::of(t, thread)?;
        require(thread.is_virtual, Error::INVALID_THREAD)?;
        locals.set(result, hold(t, thread.carrier(t)))
    })
}
