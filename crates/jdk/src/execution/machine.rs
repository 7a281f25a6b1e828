//! The processors and memory that the machine, or the container, gives the VM.

pub use ijen_os::limits::memory as available_memory;
use ijen_runtime::{Thread, Thrown};

use super::state;
use crate::binding::{Bindings, natives};

pub(super) const RUNTIME: Bindings = Bindings {
    class: "java/lang/Runtime",
    natives: natives![
        "availableProcessors" => available_processors,
        "freeMemory" => free_memory,
        "totalMemory" => total_memory,
        "maxMemory" => max_memory,
        "gc" => gc,
    ],
    intrinsics: &[],
};

pub(crate) fn available_processors(_: &mut Thread) -> Result<i32, Thrown> {
    Ok(state().settings.processors.map_or_else(|| ijen_os::limits::processors().get() as i32, i32::from))
}

fn free_memory(t: &mut Thread) -> Result<i64, Thrown> {
    Ok(t.heap().committed().saturating_sub(t.heap().used()) as i64)
}

fn total_memory(t: &mut Thread) -> Result<i64, Thrown> {
    Ok(t.heap().committed() as i64)
}

fn max_memory(t: &mut Thread) -> Result<i64, Thrown> {
    Ok(t.heap().limit() as i64)
}

fn gc(t: &mut Thread) -> Result<(), Thrown> {
    if !state().settings.flags.is_on("DisableExplicitGC") {
        t.collect_garbage();
    }
    Ok(())
}

/// Sets the process up as programs expect of a JVM.
pub(super) fn prepare_process(flags: &ijen_flags::Flags) {
    ijen_os::memory::fit_allocator_to_limit();
    if !flags.is_off("MaxFDLimit") {
        ijen_os::limits::raise_open_files();
    }
}
