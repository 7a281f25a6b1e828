//! Single objects: their size, hash, monitor and tag.

use ijen_binding::jdk;
use ijen_jni::tools::Ref;
use ijen_natives::stack_walk::Stack;
use ijen_natives::threads::{STATUS, status};
use ijen_runtime::ThreadRoot;

use crate::environment::{Can, Env, LIVE, STARTED};
use crate::error::{Error, require};
use crate::ids::object_of;
use crate::pointers::{self, In, Out, hold};

pub extern "C" fn size(env: Env, object: Ref, result: Out<i64>) -> Error {
    env.run(STARTED, |t| result.set(t.obj(object_of(t, object)?).size() as i64))
}

pub extern "C" fn hash(env: Env, object: Ref, result: Out<i32>) -> Error {
    env.run(STARTED, |t| result.set(t.identity_hash(t.obj(object_of(t, object)?))))
}

/// A `jvmtiMonitorUsage`.
#[repr(C)]
pub struct MonitorUsage {
    owner: Ref,
    entries: i32,
    entrant_count: i32,
    entrants: *mut Ref,
    waiter_count: i32,
    waiters: *mut Ref,
}

/// As the specification says, it leaves out virtual threads.
pub extern "C" fn monitor_usage(env: Env, object: Ref, result: Out<MonitorUsage>) -> Error {
    env.run_with(LIVE.and(Can::GET_MONITOR_USAGE), |t, locals| {
        let monitor = object_of(t, object)?;
        let mut owner = None;
        let mut entries = 0;
        let mut entrants = Vec::new();
        let mut waiters = Vec::new();
        t.stop_the_world("GetObjectMonitorUsage", |own, world| {
            let monitor = own.obj(monitor);
            for other in world.threads().filter(|other| !other.carries_virtual_thread()) {
                let Some(thread) = hold(own, other.own(ThreadRoot::Carrier)) else { continue };
                let stack = Stack::Platform(other);
                let count = stack.monitors().iter().filter(|(held, _)| *held == monitor).count();
                if count > 0 {
                    owner = Some(thread);
                    entries = count as i32;
                } else if stack.awaited_monitor() == Some(monitor) {
                    let is_waiting = STATUS.get(own, own.obj(thread)) & status::IN_OBJECT_WAIT != 0;
                    if is_waiting { &mut waiters } else { &mut entrants }.push(thread);
                }
            }
        });
        // Before release 23, HotSpot lists those that wait to be notified twice, and the JDK's debugger relies on it.
        if jdk().release < 23 {
            entrants.extend(&waiters);
        }
        let usage = result.put(MonitorUsage {
            owner: Ref::default(),
            entries,
            entrant_count: entrants.len() as i32,
            entrants: locals.array(entrants)?,
            waiter_count: waiters.len() as i32,
            waiters: locals.array(waiters)?,
        })?;
        // SAFETY: the structure has just been written.
        unsafe { locals.fill(&raw mut (*usage).owner, owner) };
        Ok(())
    })
}

pub extern "C" fn tag(env: Env, object: Ref, result: Out<i64>) -> Error {
    env.run(STARTED.and(Can::TAG_OBJECTS), |t| result.set(env.get().tags.lock().get(t, t.obj(object_of(t, object)?))))
}

pub extern "C" fn set_tag(env: Env, object: Ref, tag: i64) -> Error {
    env.run(STARTED.and(Can::TAG_OBJECTS), |t| {
        object_of(t, object).map(|it| env.get().tags.lock().set(t, t.obj(it), tag))
    })
}

pub extern "C" fn with_tags(
    env: Env,
    wanted_count: i32,
    wanted: In<i64>,
    count: Out<i32>,
    objects: Out<*mut Ref>,
    tags: Out<*mut i64>,
) -> Error {
    env.run_with(LIVE.and(Can::TAG_OBJECTS), |t, locals| {
        // SAFETY: the agent has passed the length of the array.
        let wanted = unsafe { wanted.read(wanted_count) }?;
        require(!wanted.contains(&0), Error::ILLEGAL_ARGUMENT)?;
        let table = env.get().tags.lock();
        let found = table.all(t).filter(|(_, tag)| wanted.contains(tag)).map(|(object, tag)| (t.root(object), tag));
        let (found_objects, found_tags): (Vec<_>, Vec<_>) = found.unzip();
        count.set(found_tags.len() as i32)?;
        if objects.check().is_ok() {
            objects.set(locals.array(found_objects)?)?;
        }
        if tags.check().is_ok() {
            tags.set(pointers::allocate_array(found_tags)?)?;
        }
        Ok(())
    })
}

pub extern "C" fn collect(env: Env) -> Error {
    env.run(LIVE, |t| {
        t.collect_garbage_for(ijen_runtime::Cause::DiagnosticCommand);
        Ok(())
    })
}
