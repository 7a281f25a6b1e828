//! `Thread.stop`, `suspend` and `resume`. From 20 on the library refuses them itself.

use ijen_binding::KnownField;
use ijen_runtime::{Context, Handle, Obj, Thread, ThreadRoot, Thrown};

use super::fields::{INTERRUPTED, THREAD};
use super::lifecycle::peer_of;

static STILLBORN: KnownField<bool> = KnownField::new(THREAD, "stillborn");

/// Whether the thread was stopped before it started, and so must not run.
pub(super) fn is_stillborn(context: &Context, thread: Obj<'_>) -> bool {
    STILLBORN.find(context).is_some() && STILLBORN.get(context, thread)
}

/// Throws an asynchronous exception in a thread, or keeps one that has not started from running.
pub fn stop(t: &mut Thread, thread: Handle, throwable: Handle) -> Result<(), Thrown> {
    // Only JDK 17 has the field. On later ones an agent gets here, for a thread that has been started.
    let can_be_stillborn = STILLBORN.find(t).is_some();
    let Some(target) = peer_of(t, t.obj(thread)) else {
        if can_be_stillborn {
            STILLBORN.set(t, t.obj(thread), true);
        }
        return Ok(());
    };
    if target.id() == t.id() {
        return Err(t.throw_object(t.obj(throwable)));
    }
    t.handshake(&target, |own, other| {
        if can_be_stillborn && other.own(ThreadRoot::Carrier).is_none() {
            // It has been started, but has not yet got as far as `run`.
            STILLBORN.set(own, own.obj(thread), true);
        } else if other.post_async_exception(own.obj(throwable)) {
            // As on HotSpot, an interrupt ends any sleep, wait or park.
            INTERRUPTED.set(own, own.obj(thread), true);
            target.unpark();
        }
    });
    Ok(())
}

pub(super) fn suspend(t: &mut Thread, thread: Handle) -> Result<(), Thrown> {
    if let Some(target) = peer_of(t, t.obj(thread)) {
        t.suspend(&target);
    }
    Ok(())
}

pub(super) fn resume(t: &mut Thread, thread: Handle) -> Result<(), Thrown> {
    if let Some(target) = peer_of(t, t.obj(thread)) {
        target.resume();
    }
    Ok(())
}
