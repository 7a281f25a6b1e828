//! The natives behind `java.lang.management` and `com.sun.management`.
//!
//! `libmanagement_ext` answers for the operating system by itself. What is not bound here, such as HotSpot's internal
//! counters and heap dumps, throws an error that names it.

mod flags;
mod memory;
mod thread_bean;
mod thread_info;
mod thread_usage;
mod vm;

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use ijen_binding::Bindings;
use ijen_runtime::{Activity, ClassRef, Context, Event, Listener, Runtime};

/// The natives of the management beans.
pub const BINDINGS: &[Bindings] = &[
    flags::FLAG,
    memory::COLLECTOR,
    memory::MANAGER,
    memory::MEMORY,
    memory::POOL,
    thread_bean::THREAD_IMPL,
    vm::CLASS_LOADING,
    vm::INTERNAL_VM,
    vm::VM,
];

/// Starts to count what cannot be found out afterwards.
pub fn start(runtime: &Runtime) {
    runtime.add_listener(Box::new(Counter));
}

static UNLOADED_CLASSES: AtomicI64 = AtomicI64::new(0);

struct Counter;

impl Listener for Counter {
    fn on_event(&self, _: &Context, _: Event<'_>) {}

    fn on_activity(&self, _: &Context, activity: Activity<'_>) {
        if let Activity::Paused(pause, _) = activity {
            memory::record_pause(pause);
        }
    }

    fn on_unload(&self, class: ClassRef) {
        if class.file().is_some() {
            UNLOADED_CLASSES.fetch_add(1, Relaxed);
        }
    }
}
