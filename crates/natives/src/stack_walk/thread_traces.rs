//! The natives of `Thread` that take the stack traces of other threads.

use ijen_binding::{Bindings, natives};
use ijen_runtime::{Handle, Thread, Thrown};

use super::inspect::inspect;
use super::stack::Stack;
use super::trace::{Trace, max_frames};
use super::trace_element;
use crate::threads::PEER;

pub(super) const THREAD: Bindings = Bindings {
    class: "java/lang/Thread",
    natives: natives!["dumpThreads" => dump_threads, "getStackTrace0" => stack_trace],
    intrinsics: &[],
};

/// The trace of one thread; `None` if it is not alive, or is virtual and not mounted.
fn trace_of(t: &mut Thread, thread: Handle, limit: usize) -> Option<Trace> {
    inspect(t, thread, |context, stack| match stack {
        Stack::Parked(..) => None,
        _ => Some(Trace::of(context, stack, limit)),
    })?
}

/// The traces of some platform threads at one moment.
fn traces_of(t: &mut Thread, threads: &[Option<Handle>]) -> Vec<Option<Trace>> {
    if let &[thread] = threads {
        return vec![thread.and_then(|thread| trace_of(t, thread, usize::MAX))];
    }
    t.stop_the_world("ThreadDump", |context, world| {
        let by_id: hashbrown::HashMap<_, _> = world.threads().map(|other| (other.id().0 as i64, other)).collect();
        let trace = |thread: Handle| {
            let other = by_id.get(&PEER.get(context, context.obj(thread)))?;
            Some(Trace::of(context, Stack::Platform(other), usize::MAX))
        };
        threads.iter().map(|thread| thread.and_then(trace)).collect()
    })
}

fn dump_threads(t: &mut Thread, threads: Handle) -> Result<Handle, Thrown> {
    let array = t.obj(threads);
    let threads: Vec<_> = (0..array.len()).map(|index| array.ref_element(index).map(|it| t.root(it))).collect();
    let traces = traces_of(t, &threads);
    let element = trace_element::CLASS.load(t)?;
    let component = t.array_class(element)?;
    t.new_object_array(component, traces, |t, trace| {
        trace.map(|trace| trace_element::new_trace_elements(t, &trace)).transpose()
    })
}

fn stack_trace(t: &mut Thread, thread: Handle) -> Result<Option<Handle>, Thrown> {
    let trace = trace_of(t, thread, max_frames());
    trace.map(|trace| trace_element::new_trace_elements(t, &trace)).transpose()
}
