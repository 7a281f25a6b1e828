//! The natives of `Thread`.

use std::ops::ControlFlow;

use ijen_runtime::{Args, Context, Exception, Handle, Obj, Slot, SlotValue, Thread, ThreadRoot, Thrown, World};

use super::backtrace::{Trace, max_frames};
use super::thread_fields::{self, PEER, THREAD_CLASS};
use super::{Stack, lifecycle, nothing_to_do, peer_of, state, trace_element, waiting};
use crate::binding::{Bindings, natives};

pub(super) const THREAD: Bindings = Bindings {
    class: thread_fields::THREAD,
    natives: natives![
        // Linux ignores the priorities of ordinary threads, and only Windows has an interrupt event.
        "registerNatives" | "setPriority0" | "clearInterruptEvent" => nothing_to_do,
        "ensureMaterializedForStackWalk" => nothing_to_do,
        "start0" => lifecycle::start,
        "isAlive" => is_alive,
        "yield" | "yield0" => yield_now,
        "sleep" => waiting::sleep_millis,
        "sleep0" | "sleepNanos0" => waiting::sleep_nanos,
        "interrupt0" => interrupt,
        "holdsLock" => holds_lock,
        "setNativeName" => set_native_name,
        "getThreads" | "getAllThreads" => all_threads,
        "dumpThreads" => dump_threads,
        "getStackTrace0" => stack_trace,
        "getNextThreadIdOffset" => next_tid_address,
        "findScopedValueBindings" => find_scoped_value_bindings,
        "stop0" | "suspend0" | "resume0" => control_another,
    ],
    intrinsics: &[
        ("currentThread", |context, _| Some(Slot::of(context.own(ThreadRoot::Current)))),
        ("currentCarrierThread", |context, _| Some(Slot::of(context.own(ThreadRoot::Carrier)))),
        ("setCurrentThread", set_current_thread),
        ("scopedValueCache", |context, _| Some(Slot::of(context.own(ThreadRoot::ScopedValueCache)))),
        ("setScopedValueCache", set_scoped_value_cache),
        ("holdsLock", |context, args| Some(context.holds_lock(args.obj(context, 0)?).to_slot())),
    ],
};

fn is_alive(t: &mut Thread, thread: Handle) -> Result<bool, Thrown> {
    Ok(PEER.get(t, t.obj(thread)) != 0)
}

fn yield_now(t: &mut Thread) -> Result<(), Thrown> {
    t.blocking(std::thread::yield_now);
    Ok(())
}

/// The library has set the mark.
fn interrupt(t: &mut Thread, thread: Handle) -> Result<(), Thrown> {
    peer_of(t, t.obj(thread)).inspect(|peer| peer.unpark());
    Ok(())
}

fn holds_lock(t: &mut Thread, object: Handle) -> Result<bool, Thrown> {
    Ok(t.holds_lock(t.obj(object)))
}

fn set_native_name(t: &mut Thread, thread: Handle, name: Handle) -> Result<(), Thrown> {
    if t.own(ThreadRoot::Carrier) == Some(t.obj(thread)) {
        ijen_runtime::name_os_thread(&t.text(t.obj(name)).to_string());
    }
    Ok(())
}

/// The live threads that are not virtual, oldest first.
pub(crate) fn platform_threads(context: &Context) -> impl Iterator<Item = Obj<'_>> {
    state().threads.all(context).into_iter()
}

pub(crate) fn all_threads(t: &mut Thread) -> Result<Handle, Thrown> {
    let class = THREAD_CLASS.load(t)?;
    let threads: Vec<_> = platform_threads(t).map(|thread| t.root(thread)).collect();
    t.new_object_array(class, threads, |_, thread| Ok(Some(thread)))
}

/// The thread on whose stack the frames of a virtual thread are.
pub(super) fn carrier_of<'w>(world: &'w World, thread: Obj<'_>) -> Option<&'w Context> {
    world.threads().find(|other| other.carries_virtual_thread() && other.own(ThreadRoot::Current) == Some(thread))
}

/// The traces of some threads at one moment; `None` for one that is not alive, or is virtual and not mounted.
fn traces_of(t: &mut Thread, threads: &[Option<Handle>], limit: usize) -> Vec<Option<Trace>> {
    t.stop_the_world(|context, world| {
        let by_id: hashbrown::HashMap<_, _> = world.threads().map(|other| (other.id().0 as i64, other)).collect();
        let trace_of = |thread: Handle| {
            let stack = match by_id.get(&PEER.get(context, context.obj(thread))) {
                Some(other) => Stack::Platform(other),
                None => Stack::Running(carrier_of(world, context.obj(thread))?),
            };
            Some(Trace::of(context, stack, limit))
        };
        threads.iter().map(|thread| thread.and_then(trace_of)).collect()
    })
}

fn dump_threads(t: &mut Thread, threads: Handle) -> Result<Handle, Thrown> {
    let array = t.obj(threads);
    let threads: Vec<_> = (0..array.len()).map(|index| array.ref_element(index).map(|it| t.root(it))).collect();
    let traces = traces_of(t, &threads, usize::MAX);
    let element = trace_element::CLASS.load(t)?;
    let component = t.array_class(element)?;
    t.new_object_array(component, traces, |t, trace| trace.map(|trace| trace_element::new_array(t, &trace)).transpose())
}

fn stack_trace(t: &mut Thread, thread: Handle) -> Result<Option<Handle>, Thrown> {
    let trace = traces_of(t, &[Some(thread)], max_frames()).pop().flatten();
    trace.map(|trace| trace_element::new_array(t, &trace)).transpose()
}

fn next_tid_address(_: &mut Thread) -> Result<i64, Thrown> {
    Ok(state().threads.next_tid.as_ptr() as i64)
}

fn set_current_thread(context: &Context, args: Args) -> Option<Slot> {
    context.set_own(ThreadRoot::Current, args.obj(context, 1));
    Some(Slot::default())
}

fn set_scoped_value_cache(context: &Context, args: Args) -> Option<Slot> {
    context.set_own(ThreadRoot::ScopedValueCache, args.obj(context, 0));
    Some(Slot::default())
}

/// After a stack overflow the library recovers the bindings from the innermost `runWith`.
fn find_scoped_value_bindings(t: &mut Thread) -> Result<Option<Handle>, Thrown> {
    Ok(t.walk(|frame| {
        let class = frame.method.class();
        let binds = frame.method.name() == "runWith"
            && class.loader().is_boot()
            && (class.name() == thread_fields::THREAD || class.name() == "java/lang/ScopedValue$Carrier");
        let bindings = binds.then(|| frame.args.obj(t, 1)).flatten();
        bindings.map_or(ControlFlow::Continue(()), |bindings| ControlFlow::Break(t.root(bindings)))
    }))
}

/// What the library itself does from 20 on.
fn control_another(t: &mut Thread) -> Result<(), Thrown> {
    Err(t.throw(Exception::UnsupportedOperationException, "ijen does not support Thread.stop, suspend and resume"))
}
