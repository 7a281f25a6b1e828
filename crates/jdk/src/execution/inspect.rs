//! Looking at one Java thread, which alone is stopped meanwhile.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, fence};

use ijen_runtime::{Context, Handle, Obj, Thread, ThreadRoot};
use parking_lot::Mutex;

use super::thread_fields::is_virtual;
use super::virtual_threads::{CARRIER, CONTINUATION};
use super::{Stack, peer_of};

/// Held while the frames of an unmounted virtual thread are read. Its holder does not stop.
static READER: Mutex<()> = Mutex::new(());
/// Whether [`READER`] is held, which is cheaper to ask here at each mount.
static HAS_READER: AtomicBool = AtomicBool::new(false);

/// Shows `work` the stack of a platform or virtual thread, which does not change meanwhile. `None` for a platform
/// thread that is not alive.
pub(super) fn inspect<T>(t: &mut Thread, thread: Handle, work: impl Fn(&Context, Stack<'_>) -> T) -> Option<T> {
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

/// Without continuations, the library binds each virtual thread to a platform thread.
fn has_continuation(context: &Context, thread: Obj<'_>) -> bool {
    context.class_of(thread).name() == super::virtual_threads::VIRTUAL_THREAD.class
}

/// The library sets a thread's carrier before it reaches [`await_reader`]. So either `work` sees the carrier, or the
/// carrier waits for `work`.
fn while_no_thread_mounts<T>(work: impl FnOnce() -> T) -> T {
    let _reading = READER.lock();
    HAS_READER.store(true, SeqCst);
    fence(SeqCst);
    let result = work();
    HAS_READER.store(false, SeqCst);
    result
}

/// Comes before a carrier touches the parked frames of a virtual thread.
#[inline]
pub(super) fn await_reader() {
    if HAS_READER.load(SeqCst) {
        drop(READER.lock());
    }
}
