//! Virtual threads that leave their carriers to enter a monitor or to wait on one.
//!
//! Such a thread parks with the monitor already among its lock entries, and its frames come back only once it holds
//! the monitor. The VM puts it in the state `BLOCKING` or `WAITING`, from which the library takes over.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, fence};
use std::time::Duration;

use ijen_binding::{Bindings, Body, KnownField, Reference, intrinsic, jdk, natives, nothing_to_do};
use ijen_runtime::{
    Activity, Context, Exception, Global, Handle, Intrinsic, Notice, Obj, Thread, ThreadRoot, ThreadStatus, Thrown,
    Ticket, Wait,
};
use parking_lot::{Condvar, Mutex};

use super::continuations::{self, CHUNK, monitors_unmount};
use super::fields::{STATUS, is_interrupted, status_bits};

pub(crate) const VIRTUAL_THREAD: Bindings = Bindings {
    class: "java/lang/VirtualThread",
    natives: natives!["registerNatives" => nothing_to_do, "takeVirtualThreadListToUnblock" => take_unblocked],
    intrinsics: &[
        ("notifyJvmtiHideFrames", NO_LISTENER),
        ("notifyJvmtiDisableSuspend", NO_LISTENER),
        ("postPinnedEvent", NO_LISTENER),
    ],
};

pub(crate) static CONTINUATION: KnownField<Reference> = KnownField::new(VIRTUAL_THREAD.class, "cont");
/// Set from just before the thread is mounted until just after it has left.
pub(crate) static CARRIER: KnownField<Reference> = KnownField::new(VIRTUAL_THREAD.class, "carrierThread");
static STATE: KnownField<i32> = KnownField::new(VIRTUAL_THREAD.class, "state");
static NOTIFIED: KnownField<bool> = KnownField::new(VIRTUAL_THREAD.class, "notified");
static TIMEOUT: KnownField<i64> = KnownField::new(VIRTUAL_THREAD.class, "timeout");
/// The monitor that the parked thread needs. `TICKET` is its entry in that monitor's queues.
pub(crate) static MONITOR: KnownField<Reference> = KnownField::new(CHUNK, "monitor");
static TICKET: KnownField<i64> = KnownField::new(CHUNK, "ticket");
/// The VM's age in nanoseconds when the wait began; 0 if the wait is not to be reported.
static WAIT_START: KnownField<u64> = KnownField::new(CHUNK, "waitStart");
static MISSED_NOTIFICATION: KnownField<bool> = KnownField::new(CHUNK, "missedNotification");

/// The recorder sees for itself when a thread waits on its carrier, and the tool interface binds the notices that it needs.
const NO_LISTENER: Body<Intrinsic> = intrinsic!(|_context: &Context| ());

// The values of `state` since 24.
const NEW: i32 = 0;
const RUNNING: i32 = 2;
const PARKED: i32 = 4;
const PINNED: i32 = 5;
const TIMED_PARKED: i32 = 7;
const TIMED_PINNED: i32 = 8;
const BLOCKING: i32 = 12;
const BLOCKED: i32 = 13;
const WAITING: i32 = 15;
const WAIT: i32 = 16;
const TIMED_WAITING: i32 = 17;
const TIMED_WAIT: i32 = 18;
const TERMINATED: i32 = 99;
const SUSPENDED: i32 = 1 << 8;

/// The threads whose monitors have been released, for the library's unblocker to schedule.
struct Unblocked(Mutex<Vec<Global>>, Condvar);

static UNBLOCKED: Unblocked = Unblocked(Mutex::new(Vec::new()), Condvar::new());

fn state_of<'t>(context: &Context, thread: Obj<'t>) -> &'t AtomicI32 {
    // SAFETY: it is an aligned `volatile int` of an object that stays where it is for `'t`.
    unsafe { AtomicI32::from_ptr(thread.address().add(STATE.offset(context)).cast()) }
}

/// What `threadStatus` would be if a virtual thread had one; `None` if it is not alive.
pub fn status_of(context: &Context, thread: Obj<'_>, carrier: Option<Obj<'_>>) -> Option<i32> {
    Some(status_bits(match (STATE.get(context, thread) & !SUSPENDED, carrier) {
        (NEW | TERMINATED, _) => return None,
        (RUNNING, Some(carrier)) => return Some(STATUS.get(context, carrier)),
        (PARKED | PINNED, _) => ThreadStatus::Parked { timed: false },
        (TIMED_PARKED | TIMED_PINNED, _) => ThreadStatus::Parked { timed: true },
        (BLOCKING | BLOCKED, _) => ThreadStatus::Blocked,
        (state @ (WAIT | TIMED_WAIT), _) => ThreadStatus::Waiting { timed: state == TIMED_WAIT },
        _ => ThreadStatus::Runnable,
    }))
}

fn current(context: &Context) -> Obj<'_> {
    context.own(ThreadRoot::Current).expect("a virtual thread is mounted")
}

/// Parks the frames and returns their chunk, unless the thread must stay on its carrier.
fn try_park(t: &mut Thread) -> Option<Handle> {
    if !monitors_unmount() || !t.can_unmount() {
        return None;
    }
    let chunk = continuations::park(t).map_err(|out_of_memory| t.take_exception(out_of_memory)).ok()?;
    let start = t.start_of_wait().map_or(0, |start| (start - jdk().started).as_nanos() as u64);
    WAIT_START.set(t, t.obj(chunk), start);
    Some(chunk)
}

fn record_queued(context: &Context, chunk: Handle, monitor: Obj<'_>, ticket: Ticket, state: i32) {
    MONITOR.set(context, context.obj(chunk), Some(monitor));
    TICKET.set(context, context.obj(chunk), ticket.0.cast_signed());
    state_of(context, current(context)).store(state, SeqCst);
}

/// Takes the monitor, or else queues the parked thread for it and returns false.
fn acquire(context: &Context, chunk: Handle, monitor: Obj<'_>) -> bool {
    let ticket = context.acquire_or_queue(monitor, current(context));
    let Some(ticket) = ticket else { return true };
    record_queued(context, chunk, monitor, ticket, BLOCKING);
    false
}

/// See [`ijen_runtime::JavaThreads::unmount_to_enter`].
pub(super) fn unmount_to_enter(t: &mut Thread, monitor: Handle) -> Result<bool, Thrown> {
    let Some(chunk) = try_park(t) else { return Ok(false) };
    if !acquire(t, chunk, t.obj(monitor)) {
        // SAFETY: `try_park` has found the continuation unpinned, and has parked its frames.
        return Err(unsafe { t.leave_continuation() });
    }
    continuations::discard(t, chunk);
    Ok(true)
}

/// Unmounts the thread for `Object.wait`. `Ok` means that it has stayed, and the carrier itself has to wait or to
/// throw.
pub(super) fn unmount_to_wait(t: &mut Thread, monitor: Handle, millis: i64) -> Result<(), Thrown> {
    let may_wait = t.carries_virtual_thread() && t.holds_lock(t.obj(monitor)) && !is_interrupted(t, false);
    if !may_wait {
        return Ok(());
    }
    let Some(chunk) = try_park(t) else { return Ok(()) };
    TIMEOUT.set(t, current(t), millis);
    // SAFETY: the thread holds the monitor, and its frames run again only once it has acquired it anew.
    let ticket = unsafe { t.queue_and_release(t.obj(monitor), current(t)) };
    record_queued(t, chunk, t.obj(monitor), ticket, if millis > 0 { TIMED_WAITING } else { WAITING });
    // SAFETY: `try_park` has found the continuation unpinned, and has parked its frames.
    Err(unsafe { t.leave_continuation() })
}

/// Before parked frames come back, takes the monitor that they need; false if they must stay parked.
pub(super) fn take_awaited_monitor(context: &Context, chunk: Handle) -> bool {
    let holder = context.obj(chunk);
    let Some(monitor) = MONITOR.get(context, holder) else { return true };
    if context.leave_queues(monitor, Ticket(TICKET.get(context, holder).cast_unsigned())) {
        MISSED_NOTIFICATION.set(context, holder, true);
    }
    NOTIFIED.set(context, current(context), false);
    MONITOR.set(context, holder, None);
    acquire(context, chunk, monitor)
}

/// Ends an unmounted wait for a monitor. In `Object.wait` an interrupt counts only if there was no notification, which is
/// so never lost (JLS §17.2.4).
pub(super) fn end_wait(t: &mut Thread, chunk: Handle, monitor: Handle) -> Result<(), Thrown> {
    let is_unnotified = MISSED_NOTIFICATION.get(t, t.obj(chunk));
    MISSED_NOTIFICATION.set(t, t.obj(chunk), false);
    let throws = is_unnotified && is_interrupted(t, true);
    let is_in_wait =
        t.walk(|frame| std::ops::ControlFlow::Break(frame.method.name() == "wait0" && frame.method.is_native()));
    report_wait(t, chunk, t.obj(monitor), is_in_wait == Some(true));
    let waited = Notice::Waited { monitor, has_timed_out: is_unnotified && !throws };
    t.announce(if is_in_wait == Some(true) { waited } else { Notice::Entered(monitor) });
    if throws { Err(t.raise(Exception::InterruptedException)) } else { Ok(()) }
}

fn report_wait(context: &Context, chunk: Handle, monitor: Obj<'_>, is_in_wait: bool) {
    let start = WAIT_START.get(context, context.obj(chunk));
    if start == 0 {
        return;
    }
    let wait = if is_in_wait {
        let millis = TIMEOUT.get(context, current(context));
        let timeout = (millis > 0).then(|| Duration::from_millis(millis.cast_unsigned()));
        Wait::Notification { monitor, timeout, notifier: None }
    } else {
        Wait::Monitor { monitor, previous_owner: None }
    };
    context.report(Activity::Waited { wait, start: jdk().started + Duration::from_nanos(start) });
}

/// Notifies an unmounted thread. One that is still on its way to `WAIT` reads `notified` when it gets there.
pub(super) fn notify_unmounted(context: &Context, thread: Obj<'_>) {
    NOTIFIED.set(context, thread, true);
    fence(SeqCst);
    _ = state_of(context, thread).fetch_update(SeqCst, SeqCst, |it| matches!(it, WAIT | TIMED_WAIT).then_some(BLOCKED));
}

/// Queues a thread for the library's unblocker.
pub(super) fn unblock(thread: Global) {
    let Unblocked(threads, added) = &UNBLOCKED;
    threads.lock().push(thread);
    added.notify_one();
}

/// Waits for threads to unblock, and links them through `next`.
fn take_unblocked(t: &mut Thread) -> Result<Option<Handle>, Thrown> {
    static NEXT: KnownField<Reference> = KnownField::new(VIRTUAL_THREAD.class, "next");
    static IS_LISTED: KnownField<bool> = KnownField::new(VIRTUAL_THREAD.class, "onWaitingList");
    let Unblocked(threads, added) = &UNBLOCKED;
    let taken = t.blocking(|| {
        let mut threads = threads.lock();
        added.wait_while(&mut threads, |threads| threads.is_empty());
        std::mem::take(&mut *threads)
    });
    let mut first = None;
    for global in taken.into_iter().rev() {
        if let Some(thread) = global.get(t).filter(|&thread| !IS_LISTED.get(t, thread)) {
            IS_LISTED.set(t, thread, true);
            NEXT.set(t, thread, first.replace(thread));
        }
        global.release(t);
    }
    Ok(first.map(|first| t.root(first)))
}
