//! `ThreadSnapshot`: one platform or virtual thread at one moment, for the library's thread dumps since 25.

use ijen_binding::{Bindings, KnownClass, KnownField, KnownMethod, Reference, natives};
use ijen_runtime::{Context, Handle, Obj, Thread, ThreadRoot, Thrown};

use super::inspect::inspect;
use super::stack::Stack;
use super::trace::Trace;
use super::trace_element;
use crate::threads::{self, NAME, PARK_BLOCKER, STATUS, status};

pub(super) const SNAPSHOT: Bindings =
    Bindings { class: "jdk/internal/vm/ThreadSnapshot", natives: natives!["create" => create], intrinsics: &[] };

const LOCK: &str = "jdk/internal/vm/ThreadSnapshot$ThreadLock";

/// The library's `BlockerLockType`.
#[derive(Clone, Copy)]
enum Blocker {
    Parked,
    Entering,
    Waiting,
}

struct Snapshot {
    status: i32,
    carrier: Option<Handle>,
    trace: Trace,
    monitors: Vec<(Handle, i32)>,
    blocker: Option<(Blocker, Handle)>,
}

/// Takes the snapshot of a stopped thread; `None` if it is not alive.
fn take(context: &Context, thread: Obj<'_>, stack: Stack<'_>) -> Option<Snapshot> {
    let carrier = match stack {
        Stack::Running(carrier) => carrier.own(ThreadRoot::Carrier),
        _ => None,
    };
    let status = match stack {
        Stack::Platform(_) => Some(STATUS.get(context, thread)).filter(|status| status & status::ALIVE != 0)?,
        _ => threads::status_of(context, thread, carrier)?,
    };
    let blocker = match status {
        _ if status & status::BLOCKED != 0 => stack.awaited_monitor().map(|it| (Blocker::Entering, it)),
        _ if status & status::IN_OBJECT_WAIT != 0 => stack.awaited_monitor().map(|it| (Blocker::Waiting, it)),
        _ => PARK_BLOCKER.get(context, thread).map(|it| (Blocker::Parked, it)),
    };
    // As on HotSpot, a frame that waits on a monitor still shows it as locked.
    let locks = if status & status::IN_OBJECT_WAIT != 0 { stack.lock_entries() } else { stack.monitors() };
    Some(Snapshot {
        status,
        carrier: carrier.map(|carrier| context.root(carrier)),
        trace: Trace::of(context, stack, usize::MAX),
        monitors: stack.lock_depths(context, &locks, usize::MAX),
        blocker: blocker.map(|(kind, object)| (kind, context.root(object))),
    })
}

fn new_lock(t: &mut Thread, (object, depth): (Handle, i32)) -> Result<Option<Handle>, Thrown> {
    static NEW: KnownMethod = KnownMethod::new(LOCK, "<init>", "()V");
    static DEPTH: KnownField<i32> = KnownField::new(LOCK, "depth");
    static OBJECT: KnownField<Reference> = KnownField::new(LOCK, "obj");
    let lock = NEW.construct(t, &[])?;
    DEPTH.set(t, t.obj(lock), depth);
    OBJECT.store(t, lock, object);
    Ok(Some(lock))
}

fn create(t: &mut Thread, thread: Handle) -> Result<Option<Handle>, Thrown> {
    static CLASS: KnownClass = KnownClass::new(SNAPSHOT.class);
    static LOCK_CLASS: KnownClass = KnownClass::new(LOCK);
    static FINISH_TRACE: KnownMethod = KnownMethod::new(
        "java/lang/StackTraceElement",
        "of",
        "([Ljava/lang/StackTraceElement;)[Ljava/lang/StackTraceElement;",
    );
    static THREAD_NAME: KnownField<Reference> = KnownField::new(SNAPSHOT.class, "name");
    static THREAD_STATUS: KnownField<i32> = KnownField::new(SNAPSHOT.class, "threadStatus");
    static CARRIER: KnownField<Reference> = KnownField::new(SNAPSHOT.class, "carrierThread");
    static TRACE: KnownField<Reference> = KnownField::new(SNAPSHOT.class, "stackTrace");
    static LOCKS: KnownField<Reference> = KnownField::new(SNAPSHOT.class, "locks");
    static BLOCKER_KIND: KnownField<i32> = KnownField::new(SNAPSHOT.class, "blockerTypeOrdinal");
    static BLOCKER: KnownField<Reference> = KnownField::new(SNAPSHOT.class, "blockerObject");

    let Some(taken) = inspect(t, thread, |context, stack| take(context, context.obj(thread), stack)).flatten() else {
        return Ok(None);
    };
    let snapshot = CLASS.allocate(t)?;
    THREAD_NAME.store(t, snapshot, NAME.load(t, thread));
    THREAD_STATUS.set(t, t.obj(snapshot), taken.status);
    CARRIER.store(t, snapshot, taken.carrier);
    let trace = trace_element::new_trace_elements(t, &taken.trace)?;
    FINISH_TRACE.call(t, &[trace.into()])?;
    TRACE.store(t, snapshot, trace);
    let lock_class = LOCK_CLASS.load(t)?;
    let locks = t.new_object_array(lock_class, taken.monitors, new_lock)?;
    LOCKS.store(t, snapshot, locks);
    if let Some((kind, object)) = taken.blocker {
        BLOCKER_KIND.set(t, t.obj(snapshot), kind as i32);
        BLOCKER.store(t, snapshot, object);
    }
    Ok(Some(snapshot))
}
