//! Closing memory that several threads share.

use std::ops::ControlFlow;

use hashbrown::HashSet;
use ijen_binding::{Bindings, natives, nothing_to_do};
use ijen_runtime::{Context, Thread, Thrown};

const CLASS: &str = "jdk/internal/misc/ScopedMemoryAccess";

pub(crate) const SCOPED_MEMORY_ACCESS: Bindings = Bindings {
    class: CLASS,
    natives: natives![
        "registerNatives" => nothing_to_do,
        "closeScope0" => close_scope,
        "closeScope0" => |t: &mut Thread| close_scope(t).map(|()| true),
    ],
    intrinsics: &[],
};

/// The library has marked the scope closed, so no access to it can begin. Each access checks the mark and touches the
/// memory within one method of the class, so the memory is free once every thread has been seen outside those.
fn close_scope(t: &mut Thread) -> Result<(), Thrown> {
    let mut remaining = t.runtime().all_threads();
    loop {
        let mut inside = HashSet::new();
        t.handshake_each(&remaining, |own, other| {
            // A loop may have checked the mark once, before its first iteration.
            other.must_deoptimize.set(true);
            if other.id() != own.id() && is_in_access(other) {
                inside.insert(other.id());
            }
        });
        if inside.is_empty() {
            return Ok(());
        }
        remaining.retain(|thread| inside.contains(&thread.id()));
        t.blocking(|| std::thread::sleep(std::time::Duration::from_micros(50)));
    }
}

/// Whether a stopped thread is inside an access method of `ScopedMemoryAccess`.
fn is_in_access(thread: &Context) -> bool {
    let access = thread.walk(|frame| {
        let is_access = frame.method.class().name() == CLASS && !frame.method.name().starts_with(b"closeScope");
        if is_access { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    access.is_some()
}
