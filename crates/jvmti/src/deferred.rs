//! The events that arise where no agent can run, as in a pause, and the thread that sends them later.

use std::collections::VecDeque;
use std::sync::Once;

use ijen_codecache::inventory::{self, Change, Piece};
use ijen_jni::tools::Argument;
use ijen_runtime::{Context, Thread};
use parking_lot::{Condvar, Mutex};

use crate::environment::{Environment, environments};
use crate::events::{Event, address, send, send_all};
use crate::ids::{MethodId, mirror};
use crate::tags;

pub(crate) enum Deferred {
    /// Tagged objects may have died.
    Collection,
    Code(Change),
    /// The name of an unloaded class, as a C string.
    Unloaded(Vec<u8>),
}

static QUEUE: Mutex<VecDeque<Deferred>> = Mutex::new(VecDeque::new());
static ADDED: Condvar = Condvar::new();

/// Queues something if its event is wanted.
pub(crate) fn defer(event: Event, make: impl FnOnce() -> Deferred) {
    if event.is_wanted() {
        QUEUE.lock().push_back(make());
        ADDED.notify_one();
    }
}

fn code_changed(change: Change) {
    let Change::Removed(removed) = change else { return defer(Event::COMPILED_METHOD_LOAD, || Deferred::Code(change)) };
    // Agents never hear of code that is freed before its turn, since its method may be gone.
    let mut queue = QUEUE.lock();
    let length = queue.len();
    queue.retain(|it| !matches!(it, Deferred::Code(Change::Added(piece)) if piece.address == removed.address));
    let is_known = queue.len() == length;
    drop(queue);
    if is_known {
        defer(Event::COMPILED_METHOD_UNLOAD, || Deferred::Code(change));
    }
}

/// Tells an environment of code, whose class the caller keeps loaded.
fn describe_code(t: &mut Thread, environment: &Environment, piece: Piece) {
    // There is neither a map to the bytecode nor a record of what is inlined.
    let [length, start, absent] = [piece.length, piece.address, 0].map(|it| Argument::Bits(it as u64));
    let arguments = [MethodId::of(piece.method).argument(), length, start, absent, absent, absent];
    // SAFETY: these are the event's arguments.
    unsafe { send(t, environment, Event::COMPILED_METHOD_LOAD, &arguments) };
}

/// Tells an environment of all compiled code.
pub(crate) fn describe_all_code(t: &mut Thread, environment: &Environment) {
    let pieces = inventory::pieces();
    pieces.iter().for_each(|piece| _ = mirror(t, piece.method.class()));
    pieces.into_iter().for_each(|piece| describe_code(t, environment, piece));
}

/// Sends all that is in the queue.
pub(crate) fn deliver(t: &mut Thread) {
    let take = || QUEUE.lock().pop_front();
    while let Some(deferred) = take() {
        t.scope(|t| match deferred {
            Deferred::Collection => environments().into_iter().for_each(|it| tags::report_freed(t, it)),
            Deferred::Code(Change::Added(piece)) => {
                mirror(t, piece.method.class());
                environments().into_iter().for_each(|environment| describe_code(t, environment, piece));
            }
            Deferred::Code(Change::Removed(piece)) => {
                let arguments = [address(piece.method.as_ptr()), Argument::Bits(piece.address as u64)];
                // SAFETY: these are the event's arguments.
                unsafe { send_all(t, Event::COMPILED_METHOD_UNLOAD, &arguments) }
            }
            // SAFETY: these are the event's arguments.
            Deferred::Unloaded(name) => unsafe {
                send_all(t, Event::CLASS_UNLOAD, &[Argument::Env, address(name.as_ptr())])
            },
        });
    }
}

/// Starts the thread, if any of its events is enabled and it does not run yet.
pub(crate) fn start_if_needed(context: &Context) {
    static ONCE: Once = Once::new();
    let events = [Event::OBJECT_FREE, Event::COMPILED_METHOD_LOAD, Event::COMPILED_METHOD_UNLOAD, Event::CLASS_UNLOAD];
    let serve = |t: &mut Thread| {
        loop {
            t.blocking(|| ADDED.wait_while(&mut QUEUE.lock(), |queue| queue.is_empty()));
            deliver(t);
        }
    };
    if events.into_iter().any(Event::is_enabled_anywhere) {
        ONCE.call_once(|| {
            inventory::observe(code_changed);
            // Without the thread, the events come as the VM ends.
            _ = context.attach_another(None).map(|attachment| attachment.spawn("Agent Events", serve));
        });
    }
}
