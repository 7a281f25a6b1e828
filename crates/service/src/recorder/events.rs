//! The listener that turns what the runtime reports into events.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use ijen_binding::jdk;
use ijen_heap::{Pause, Usage};
use ijen_jfr::Value;
use ijen_loader::LoaderId;
use ijen_natives::threads::{PARK_BLOCKER, THREADS, TID};
use ijen_runtime::{Activity, Cause, ClassRef, Context, Event, Listener, Obj, Pinned, Safepoint, ThreadRoot, Wait};

use super::settings as types;
use super::stacks::Stack;
use super::state::{is_recording, state};
use super::{event_classes, sampler, writers};
use crate::figures::{Collector, figures};

/// How many unanswered requests for classes a thread remembers.
const MAX_REQUESTS: usize = 32;

thread_local! {
    /// The classes that this thread has asked loaders for, oldest first.
    static REQUESTS: RefCell<Vec<(Vec<u8>, LoaderId, Instant)>> = const { RefCell::new(Vec::new()) };
    /// The stack from just before the sampled object was made.
    static ALLOCATING: Cell<Option<Stack>> = const { Cell::new(None) };
    /// What the thread had allocated at its last sample, and when that was.
    static LAST_SAMPLE: Cell<Option<(u64, Instant)>> = const { Cell::new(None) };
}

pub(super) struct Recorder;

impl Listener for Recorder {
    fn on_event(&self, context: &Context, event: Event<'_>) {
        match event {
            Event::Asked { loader, name } if types::CLASS_LOAD.is_enabled() => REQUESTS.with_borrow_mut(|requests| {
                requests.drain(..requests.len().saturating_sub(MAX_REQUESTS));
                requests.push((name.to_vec(), loader.id(), Instant::now()));
            }),
            Event::Loaded(class) if is_recording() && class.file().is_some() => loaded(context, class),
            _ => {}
        }
    }

    fn on_activity(&self, context: &Context, activity: Activity<'_>) {
        match activity {
            Activity::ThreadEnding => {
                thread_ending(context);
                writers::remove(context);
                if let Some(thread) = context.own(ThreadRoot::Carrier) {
                    state().excluded.remove(&TID.get(context, thread));
                }
            }
            _ if !is_recording() => {}
            Activity::Starting(thread) => starting(context, thread),
            Activity::ThreadStarted => thread_started(context),
            Activity::Paused(pause, cause) => paused(context, pause, cause),
            Activity::Safepoint(safepoint) => stopped_world(context, safepoint),
            Activity::Waited { wait, start } => waited(context, wait, [start, Instant::now()]),
            Activity::Sampled => sampler::sample_own_stack(context),
            Activity::Allocating => ALLOCATING.set(Some(Stack::of(context))),
            Activity::Allocated { class, was_announced } => {
                allocated(context, class, ALLOCATING.take().filter(|_| was_announced));
            }
            _ => {}
        }
    }

    fn on_unload(&self, class: ClassRef) {
        state().forget_class(class.id());
        event_classes::count_unloaded(class);
    }
}

fn instant() -> [Instant; 2] {
    [Instant::now(); 2]
}

fn starting(context: &Context, thread: Obj<'_>) {
    let Some(parent) = context.own(ThreadRoot::Current).filter(|_| types::THREAD_START.is_enabled()) else { return };
    let stack = types::THREAD_START.stack(context);
    let mut state = state();
    let constants = [state.thread(context, parent), state.stack(context, &stack)];
    state.known.starters.insert(TID.get(context, thread), constants);
}

fn thread_started(context: &Context) {
    let Some(thread) = context.own(ThreadRoot::Carrier) else { return };
    types::THREAD_START.add_with_stack(context, instant(), Stack::default, |state| {
        let [parent, stack] = state.known.starters.remove(&TID.get(context, thread)).unwrap_or_default();
        [
            ("thread", state.thread(context, thread).into()),
            ("parentThread", parent.into()),
            ("stackTrace", stack.into()),
        ]
    });
}

fn thread_ending(context: &Context) {
    let thread = context.own(ThreadRoot::Carrier);
    types::THREAD_END.add(context, instant(), |state| [("thread", thread.map(|it| state.thread(context, it)).into())]);
    if let Some((bytes, _)) = take_unsampled(context) {
        sampler::add_unsampled(bytes);
    }
}

fn loaded(context: &Context, class: ClassRef) {
    types::CLASS_DEFINE.add(context, instant(), |state| {
        [
            ("definedClass", state.class(context, class).into()),
            ("definingClassLoader", state.loader(context, class.loader()).into()),
        ]
    });
    let request = REQUESTS.with_borrow_mut(|requests| {
        // Other loaders ask the boot loader first, in vain.
        let is_answered = |loader| loader != LoaderId::BOOT || class.loader().is_boot();
        let position =
            requests.iter().rposition(|(name, loader, _)| **name == *class.name() && is_answered(*loader))?;
        requests.drain(position..).next()
    });
    let Some((_, asked, start)) = request else { return };
    let asked = context.loader(asked);
    types::CLASS_LOAD.add(context, [start, Instant::now()], |state| {
        [
            ("loadedClass", state.class(context, class).into()),
            ("definingClassLoader", state.loader(context, class.loader()).into()),
            ("initiatingClassLoader", asked.map(|it| state.loader(context, it)).into()),
        ]
    });
}

/// What the thread has allocated since its last sample, and whether it has had none. `None` if that is not known.
fn take_unsampled(context: &Context) -> Option<(u64, bool)> {
    let since = sampler::allocations_sampled_since()?;
    let total = context.allocated_bytes();
    // A native thread may have had its last sample under an earlier attachment.
    match LAST_SAMPLE.replace(Some((total, Instant::now()))) {
        Some((bytes, time)) if time >= since && time.elapsed() <= context.age() => {
            Some((total.saturating_sub(bytes), false))
        }
        _ => (context.age() <= since.elapsed()).then_some((total, true)),
    }
}

/// A sample stands for all that its thread has allocated since the one before. A new thread's first one also stands for
/// what other threads allocated between their last samples and their ends.
fn allocated(context: &Context, class: ClassRef, stack: Option<Stack>) {
    let Some((bytes, is_first)) = take_unsampled(context) else { return };
    let weight = if is_first { bytes + sampler::take_unsampled() } else { bytes };
    let stack = || stack.unwrap_or_else(|| Stack::of(context));
    types::ALLOCATION_SAMPLE.add_with_stack(context, instant(), stack, |state| {
        [("objectClass", state.class(context, class).into()), ("weight", weight.into())]
    });
}

fn paused(context: &Context, pause: &Pause, cause: Cause) {
    let times = [pause.start, pause.start + pause.duration];
    let id = ("gcId", pause.id.into());
    let collector = Collector::of(pause);
    let length = Value::from(pause.duration.as_nanos() as i64);
    types::COLLECTION.add(context, times, |_| {
        let cause = ("cause", cause.name().into());
        [id, ("name", collector.name().into()), cause, ("sumOfPauses", length), ("longestPause", length)]
    });
    types::PAUSE.add(context, times, |_| [id, ("name", "GC Pause".into())]);
    let generation = if pause.collects_old { &types::OLD_COLLECTION } else { &types::YOUNG_COLLECTION };
    generation.add(context, times, |_| [id]);
    if cause == Cause::Explicit && collector == Collector::Full {
        types::EXPLICIT_COLLECTION.add(context, times, |_| [("invokedConcurrent", false.into())]);
    }
    for (when, time, heap) in [("Before GC", times[0], pause.before), ("After GC", times[1], pause.after)] {
        let Usage { used, committed } = heap.total();
        let start = context.heap().base().addr();
        let reserved = context.heap().limit();
        let space = [
            ("start", start.into()),
            ("committedEnd", (start + committed).into()),
            ("committedSize", committed.into()),
            ("reservedEnd", (start + reserved).into()),
            ("reservedSize", reserved.into()),
        ];
        types::HEAP_SUMMARY.add(context, [time; 2], |_| {
            [id, ("when", when.into()), ("heapSpace", Value::Record(&space)), ("heapUsed", used.into())]
        });
    }
}

fn stopped_world(context: &Context, safepoint: &Safepoint) {
    let id = ("safepointId", figures().safepoints.count.into());
    types::SAFEPOINT.add(context, [safepoint.requested, safepoint.reached], |_| {
        [id, ("totalThreadCount", THREADS.counts().live.into())]
    });
    types::OPERATION.add(context, [safepoint.reached, safepoint.ended], |state| {
        let caller = ("caller", context.own(ThreadRoot::Current).map(|it| state.thread(context, it)).into());
        [id, caller, ("operation", safepoint.operation.into()), ("safepoint", true.into()), ("blocking", true.into())]
    });
}

/// Whether the recorder's own threads wait on a monitor.
fn is_own_monitor(context: &Context, monitor: Obj<'_>) -> bool {
    let class = context.class_of(monitor);
    class.name() == "jdk/jfr/internal/JVM$ChunkRotationMonitor"
        || class.name() == "jdk/jfr/internal/management/HiddenWait"
}

fn waited(context: &Context, wait: Wait<'_>, times: [Instant; 2]) {
    let live_thread = |id| THREADS.object(context, id);
    let address = |object: Obj<'_>| object.address().addr();
    let millis = |time: Duration| i64::try_from(time.as_millis()).unwrap_or(i64::MAX);
    match wait {
        Wait::Monitor { monitor, previous_owner } => {
            types::MONITOR_ENTER.add(context, times, |state| {
                [
                    ("monitorClass", state.class(context, context.class_of(monitor)).into()),
                    ("previousOwner", previous_owner.and_then(live_thread).map(|it| state.thread(context, it)).into()),
                    ("address", address(monitor).into()),
                ]
            });
            held_carrier(context, times, "Contended monitor enter");
        }
        Wait::Notification { monitor, .. } if is_own_monitor(context, monitor) => {}
        Wait::Notification { monitor, timeout, notifier } => {
            let has_timed_out = notifier.is_none() && timeout.is_some_and(|limit| times[1] - times[0] >= limit);
            types::MONITOR_WAIT.add(context, times, |state| {
                [
                    ("monitorClass", state.class(context, context.class_of(monitor)).into()),
                    ("notifier", notifier.and_then(live_thread).map(|it| state.thread(context, it)).into()),
                    ("timeout", timeout.map_or(0, millis).into()),
                    ("timedOut", has_timed_out.into()),
                    ("address", address(monitor).into()),
                ]
            });
            held_carrier(context, times, "Object.wait");
        }
        Wait::Permit { timeout } => {
            types::PARK.add(context, times, |state| {
                let blocker = context.own(ThreadRoot::Current).and_then(|thread| PARK_BLOCKER.get(context, thread));
                [
                    ("parkedClass", blocker.map(|it| state.class(context, context.class_of(it))).into()),
                    ("timeout", timeout.map(|time| i64::try_from(time.as_nanos()).unwrap_or(i64::MAX)).into()),
                    ("address", blocker.map_or(0, address).into()),
                ]
            });
            held_carrier(context, times, "LockSupport.park");
        }
        // From 21 on, the library has this event.
        Wait::Sleep(time) => types::SLEEP.add(context, times, |_| [("time", millis(time).into())]),
    }
}

/// Reports that a virtual thread has waited on its carrier. Before 24, the library does.
fn held_carrier(context: &Context, times: [Instant; 2], operation: &str) {
    if jdk().release < 24 || !context.carries_virtual_thread() {
        return;
    }
    let reason = match context.pinned(false, |_| true) {
        Some(Pinned::CriticalSection) => "In critical section",
        Some(_) => "Native or VM frame on stack",
        None => return,
    };
    types::PINNED.add(context, times, |state| {
        let carrier = context.own(ThreadRoot::Carrier).map(|it| state.thread(context, it));
        [("blockingOperation", operation.into()), ("pinnedReason", reason.into()), ("carrierThread", carrier.into())]
    });
}
