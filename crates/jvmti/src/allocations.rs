//! The events of new objects, and of running out of memory.
//!
//! A thread takes a sample by having its buffer end at a random distance. The instruction that then finds no room runs in
//! the interpreter, which announces its object.

use std::cell::Cell;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use ijen_jni::tools::Argument;
use ijen_runtime::{Context, Handle, Thread};

use crate::environment::{Can, environments, is_in_function};
use crate::events::{Event, address, post, send};
use crate::ids::mirror;

/// The mean number of bytes between two samples of a thread.
pub(crate) static SAMPLING_INTERVAL: AtomicU32 = AtomicU32::new(512 << 10);

thread_local! {
    /// Whether the thread is in a callback for one of these events, during which it has no others.
    static IS_REPORTING: Cell<bool> = const { Cell::new(false) };
}

fn unless_nested(report: impl FnOnce()) {
    if !IS_REPORTING.replace(true) {
        report();
        IS_REPORTING.set(false);
    }
}

/// Picks the next sample of the current or a stopped thread. The distance is exponential, so that each byte has the same
/// chance.
pub(crate) fn plan_sample(thread: &Context) {
    let distance = || -(1.0 - fastrand::f64()).ln() * f64::from(SAMPLING_INTERVAL.load(Relaxed));
    let is_sampling = Event::SAMPLED_OBJECT_ALLOC.is_enabled_anywhere();
    thread.limit_allocation(if is_sampling { distance() as u64 } else { u64::MAX });
}

pub(crate) fn plan_all_samples(t: &mut Thread) {
    t.handshake_each(&Vec::from_iter(t.runtime().all_threads()), |_, thread| plan_sample(thread));
}

fn post_object(t: &mut Thread, event: Event, object: Handle) {
    if event.is_wanted() && !is_in_function() {
        let class = mirror(t, t.class_of(t.obj(object)));
        let size = Argument::Bits(t.obj(object).size() as u64);
        // SAFETY: both events for a new object have these arguments.
        unless_nested(|| unsafe {
            post(t, event, &[Argument::Object(Some(object)), Argument::Object(Some(class)), size])
        });
    }
}

/// The thread has made an object, by an instruction unless `is_by_vm`.
pub(crate) fn allocated(t: &mut Thread, object: Handle, is_by_vm: bool) {
    if is_by_vm {
        post_object(t, Event::VM_OBJECT_ALLOC, object);
    }
    if t.exceeds_allocation_limit(0) {
        post_object(t, Event::SAMPLED_OBJECT_ALLOC, object);
        plan_sample(t);
    }
}

/// An `OutOfMemoryError` with this message is about to be thrown.
pub(crate) fn exhausted(t: &mut Thread, message: &str) {
    const THROWS: u64 = 1;
    const OF_HEAP: u64 = 2;
    const OF_THREADS: u64 = 4;
    if !Event::RESOURCE_EXHAUSTED.is_wanted() {
        return;
    }
    let (resource, needed) = match message {
        "Java heap space" => (OF_HEAP, Can::SEE_FULL_HEAP),
        _ if message.contains("native thread") => (OF_THREADS, Can::SEE_THREAD_SHORTAGE),
        _ => (0, Can::empty()),
    };
    let description = [message.as_bytes(), &[0]].concat();
    let arguments =
        [Argument::Env, Argument::Bits(THROWS | resource), Argument::Bits(0), address(description.as_ptr())];
    for environment in environments().into_iter().filter(|it| it.capabilities().contains(needed)) {
        // SAFETY: these are the event's arguments.
        unless_nested(|| unsafe { send(t, environment, Event::RESOURCE_EXHAUSTED, &arguments) });
    }
}
