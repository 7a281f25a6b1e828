//! The natives behind `java.lang.management` and `com.sun.management`.
//!
//! `libmanagement_ext` answers for the operating system by itself. What is not bound here, such as HotSpot's internal
//! counters and heap dumps, throws an error that names it.

mod flags;
mod memory;
mod thread_info;
mod thread_usage;
mod threads;
mod vm;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};

use ijen_runtime::{ClassRef, Context, Event, Listener, Runtime};
use parking_lot::Mutex;

pub(crate) use self::flags::with_current_flags;
use crate::binding::Bindings;
use crate::state::jdk;

#[derive(Default)]
pub(crate) struct State {
    unloaded_classes: AtomicI64,
    hides_cpu_time: AtomicBool,
    allocation: thread_usage::Allocation,
    /// All flags, once a bean has changed one.
    changed_flags: Mutex<Option<ijen_flags::Flags>>,
    beans: memory::Beans,
    /// For each memory pool.
    peaks: Mutex<[ijen_heap::Usage; 2]>,
}

fn state() -> &'static State {
    &jdk().management
}

pub(crate) const BINDINGS: &[Bindings] = &[
    flags::FLAG,
    memory::COLLECTOR,
    memory::MANAGER,
    memory::MEMORY,
    memory::POOL,
    threads::THREADS,
    vm::CLASS_LOADING,
    vm::VM,
];

/// Starts to count what cannot be found out afterwards.
pub(crate) fn start(runtime: &Runtime) {
    runtime.add_listener(Box::new(UnloadCounter));
}

struct UnloadCounter;

impl Listener for UnloadCounter {
    fn on_event(&self, _: &Context, _: Event<'_>) {}

    fn on_unload(&self, class: ClassRef) {
        if class.file().is_some() {
            state().unloaded_classes.fetch_add(1, Relaxed);
        }
    }
}
