//! The natives of `Thread`.

use std::ops::ControlFlow;

use ijen_binding::{Bindings, KnownField, Reference, Unused, intrinsics, natives, nothing_to_do};
use ijen_regcode::intrinsics::IntrinsicId as Id;
use ijen_runtime::{Context, Handle, Obj, Thread, ThreadRoot, Thrown};

use super::fields::{self, PEER, THREAD_CLASS};
use super::lifecycle::{self, THREADS, peer_of};
use super::{control, waiting};

pub(super) const THREAD: Bindings = Bindings {
    class: fields::THREAD,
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
        "getNextThreadIdOffset" => next_tid_address,
        "findScopedValueBindings" => find_scoped_value_bindings,
        "stop0" => control::stop,
        "suspend0" => control::suspend,
        "resume0" => control::resume,
    ],
    intrinsics: intrinsics![
        Id::CurrentThread.signature() => |context: &Context| context.own(ThreadRoot::Current),
        Id::CurrentCarrierThread.signature() => |context: &Context| context.own(ThreadRoot::Carrier),
        "setCurrentThread" => |context: &Context, _this: Unused, thread: Option<Obj>| {
            context.set_own(ThreadRoot::Current, thread)
        },
        Id::ScopedValueCache.signature() => |context: &Context| context.own(ThreadRoot::ScopedValueCache),
        "setScopedValueCache" => |context: &Context, cache: Option<Obj>| {
            context.set_own(ThreadRoot::ScopedValueCache, cache)
        },
        "holdsLock" => |context: &Context, object: Obj| context.holds_lock(object),
    ],
};

fn is_alive(t: &mut Thread, thread: Handle) -> Result<bool, Thrown> {
    Ok(PEER.get(t, t.obj(thread)) != 0)
}

fn yield_now(t: &mut Thread) -> Result<(), Thrown> {
    t.blocking(std::thread::yield_now);
    Ok(())
}

/// Wakes a thread whose interrupt status the library has set.
fn interrupt(t: &mut Thread, thread: Handle) -> Result<(), Thrown> {
    if let Some(peer) = peer_of(t, t.obj(thread)) {
        peer.unpark();
    }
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
pub fn platform_threads(context: &Context) -> impl Iterator<Item = Obj<'_>> {
    THREADS.all(context).into_iter()
}

/// Makes a `Thread[]` of the live platform threads.
pub fn all_threads(t: &mut Thread) -> Result<Handle, Thrown> {
    let class = THREAD_CLASS.load(t)?;
    let threads: Vec<_> = platform_threads(t).map(|thread| t.root(thread)).collect();
    t.new_object_array(class, threads, |_, thread| Ok(Some(thread)))
}

/// The processor time of the thread with this system id, in nanoseconds; `None` once it has ended.
pub fn cpu_time(system_id: i32, with_system_time: bool) -> Option<i64> {
    let read = |with_system_time| ijen_os::clock::Clock::of_thread(system_id, with_system_time).read();
    // The system counts user time in whole ticks, so it can exceed the exact total.
    if with_system_time { read(true) } else { Some(read(false)?.min(read(true)?)) }
}

fn next_tid_address(_: &mut Thread) -> Result<i64, Thrown> {
    Ok(THREADS.next_tid.as_ptr() as i64)
}

/// After a stack overflow the library recovers the bindings from the innermost `runWith`.
fn find_scoped_value_bindings(t: &mut Thread) -> Result<Option<Handle>, Thrown> {
    Ok(t.walk(|frame| {
        let class = frame.method.class();
        let binds = frame.method.name() == "runWith"
            && class.loader().is_boot()
            && (class.name() == fields::THREAD || class.name() == "java/lang/ScopedValue$Carrier");
        // SAFETY: the first parameter of `runWith` is a reference, which the method never assigns.
        let bindings = binds.then(|| unsafe { frame.args?.obj(t, 1) }).flatten();
        bindings.map_or(ControlFlow::Continue(()), |bindings| ControlFlow::Break(t.root(bindings)))
    }))
}

/// Makes the library look for its scoped-value bindings on the stack, since an error may strike while it changes them.
pub(crate) fn forget_scoped_value_bindings(context: &Context) {
    static BINDINGS: KnownField<Reference> = KnownField::new(fields::THREAD, "scopedValueBindings");
    context.set_own(ThreadRoot::ScopedValueCache, None);
    if let Some(thread) = context.own(ThreadRoot::Current)
        && BINDINGS.find(context).is_some()
    {
        BINDINGS.set(context, thread, None);
    }
}
