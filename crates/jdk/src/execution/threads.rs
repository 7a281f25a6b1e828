//! The natives of `Thread`.

use std::ops::ControlFlow;

use ijen_runtime::{Args, Context, Handle, Obj, Slot, SlotValue, Thread, ThreadRoot, Thrown};

use super::backtrace::{Trace, max_frames};
use super::inspect::inspect;
use super::thread_fields::{self, PEER, THREAD_CLASS};
use super::{Stack, lifecycle, nothing_to_do, peer_of, state, thread_control, trace_element, waiting};
use crate::binding::{Bindings, natives};
use crate::known::{KnownField, Reference};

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
        "stop0" => thread_control::stop,
        "suspend0" => thread_control::suspend,
        "resume0" => thread_control::resume,
    ],
    intrinsics: &[
        ("currentThread", |context, _| Some(Slot::of(context.own(ThreadRoot::Current)))),
        ("currentCarrierThread", |context, _| Some(Slot::of(context.own(ThreadRoot::Carrier)))),
        ("setCurrentThread", set_current_thread),
        ("scopedValueCache", |context, _| Some(Slot::of(context.own(ThreadRoot::ScopedValueCache)))),
        ("setScopedValueCache", set_scoped_value_cache),
        // SAFETY: the frame or call is of the library's method that has this reference argument, and never assigns it.
        ("holdsLock", |context, args| Some(context.holds_lock(unsafe { args.obj(context, 0) }?).to_slot())),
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
    t.stop_the_world(|context, world| {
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
    t.new_object_array(component, traces, |t, trace| trace.map(|trace| trace_element::new_array(t, &trace)).transpose())
}

fn stack_trace(t: &mut Thread, thread: Handle) -> Result<Option<Handle>, Thrown> {
    let trace = trace_of(t, thread, max_frames());
    trace.map(|trace| trace_element::new_array(t, &trace)).transpose()
}

/// The processor time of the thread with this system id, in nanoseconds; `None` once it has ended.
pub(crate) fn cpu_time(system_id: i32, with_system_time: bool) -> Option<i64> {
    ijen_os::clock::Clock::of_thread(system_id, with_system_time).read()
}

fn next_tid_address(_: &mut Thread) -> Result<i64, Thrown> {
    Ok(state().threads.next_tid.as_ptr() as i64)
}

fn set_current_thread(context: &Context, args: Args) -> Option<Slot> {
    // SAFETY: the frame or call is of the library's method that has this reference argument, and never assigns it.
    context.set_own(ThreadRoot::Current, unsafe { args.obj(context, 1) });
    Some(Slot::default())
}

fn set_scoped_value_cache(context: &Context, args: Args) -> Option<Slot> {
    // SAFETY: the frame or call is of the library's method that has this reference argument, and never assigns it.
    context.set_own(ThreadRoot::ScopedValueCache, unsafe { args.obj(context, 0) });
    Some(Slot::default())
}

/// After a stack overflow the library recovers the bindings from the innermost `runWith`.
fn find_scoped_value_bindings(t: &mut Thread) -> Result<Option<Handle>, Thrown> {
    Ok(t.walk(|frame| {
        let class = frame.method.class();
        let binds = frame.method.name() == "runWith"
            && class.loader().is_boot()
            && (class.name() == thread_fields::THREAD || class.name() == "java/lang/ScopedValue$Carrier");
        // SAFETY: the frame or call is of the library's method that has this reference argument, and never assigns it.
        let bindings = binds.then(|| unsafe { frame.args.obj(t, 1) }).flatten();
        bindings.map_or(ControlFlow::Continue(()), |bindings| ControlFlow::Break(t.root(bindings)))
    }))
}

/// Makes the library look for the bindings on the stack, since an error may strike while it is changing them.
pub(super) fn forget_scoped_value_bindings(context: &Context) {
    static BINDINGS: KnownField<Reference> = KnownField::new(thread_fields::THREAD, "scopedValueBindings");
    context.set_own(ThreadRoot::ScopedValueCache, None);
    if let Some(thread) = context.own(ThreadRoot::Current)
        && let Some(offset) = BINDINGS.find(context)
    {
        // SAFETY: the holder is of the field's class, and the value of its type.
        unsafe { thread.set_ref(offset, None) };
    }
}
