//! The processors and memory that the machine, or the container, gives the VM.

use ijen_binding::{Bindings, natives, vm_options};
use ijen_runtime::{Thread, Thrown};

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

/// The number of processors that the VM reports.
pub fn available_processors(_: &mut Thread) -> Result<i32, Thrown> {
    Ok(processor_count())
}

/// The number of processors to report.
pub fn processor_count() -> i32 {
    vm_options().processors.map_or_else(|| ijen_os::limits::processors().get() as i32, i32::from)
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
    let flags = &vm_options().flags;
    if flags.is_on("DisableExplicitGC") {
        return Ok(());
    }
    if flags.is_on("ExplicitGCInvokesConcurrent") {
        t.collect_garbage_concurrently();
    } else {
        t.collect_garbage();
    }
    Ok(())
}
