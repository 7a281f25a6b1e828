//! Reading the stack of one Java thread by a handshake, while the others run.

use ijen_runtime::{Context, Handle, Obj, Thread, ThreadRoot};

use super::stack::Stack;
use crate::threads::{self, CARRIER, CONTINUATION, is_virtual, peer_of, while_no_thread_mounts};

/// Calls `work` with the stack of a platform or virtual thread, which does not change meanwhile. `None` for a platform
/// thread that is not alive.
pub fn inspect<T>(t: &mut Thread, thread: Handle, work: impl Fn(&Context, Stack<'_>) -> T) -> Option<T> {
    if !is_virtual(t, t.obj(thread)) || !has_continuation(t, t.obj(thread)) {
        let peer = peer_of(t, t.obj(thread))?;
        return t.handshake(&peer, |own, other| work(own, Stack::Platform(other)));
    }
    let continuation = CONTINUATION.load(t, thread)?;
    let carrier_of = |context: &Context| peer_of(context, CARRIER.get(context, context.obj(thread))?);
    loop {
        let result = match carrier_of(t) {
            Some(carrier) => t
                .handshake(&carrier, |own, other| {
                    if other.carries_virtual_thread() && other.own(ThreadRoot::Current) == Some(own.obj(thread)) {
                        return Some(work(own, Stack::Running(other)));
                    }
                    // While it is half mounted, no other carrier can take it.
                    let is_half_mounted = carrier_of(own).is_some_and(|now| now.id() == other.id());
                    is_half_mounted.then(|| work(own, Stack::Parked(own, continuation)))
                })
                .flatten(),
            None => while_no_thread_mounts(|| {
                CARRIER.get(t, t.obj(thread)).is_none().then(|| work(t, Stack::Parked(t, continuation)))
            }),
        };
        if result.is_some() {
            return result;
        }
        t.poll();
    }
}

/// Whether a virtual thread runs on a continuation. Without continuations the library binds it to a platform thread.
fn has_continuation(context: &Context, thread: Obj<'_>) -> bool {
    context.class_of(thread).name() == threads::VIRTUAL_THREAD.class
}
