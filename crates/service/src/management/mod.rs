//! The natives behind `java.lang.management` and `com.sun.management`.
//!
//! `libmanagement_ext` answers for the operating system by itself. What is not bound here, such as the times of
//! HotSpot's internal threads, throws an error that names it.

mod diagnostic;
mod flags;
mod gc_info;
mod memory;
mod notifications;
mod thread_bean;
mod thread_info;
mod thread_usage;
mod vm;

use ijen_binding::Bindings;

use crate::figures::Collection;

/// The natives of the management beans and of the performance counters.
pub const BINDINGS: &[Bindings] = &[
    crate::counters::PERF,
    crate::jmx_agent::VM_SUPPORT,
    diagnostic::COMMANDS,
    diagnostic::HOTSPOT,
    flags::FLAG,
    gc_info::BUILDER,
    memory::COLLECTOR,
    memory::MANAGER,
    memory::MEMORY,
    memory::POOL,
    notifications::COLLECTOR,
    notifications::POOL,
    thread_bean::THREAD_IMPL,
    vm::CLASS_LOADING,
    vm::INTERNAL_VM,
    vm::VM,
];

/// Called after each pause, while the world is stopped.
pub(crate) fn collected(collection: &Collection) {
    memory::record(collection);
    notifications::collected(collection);
}
