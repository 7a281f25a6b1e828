//! The VM's own events that are not periodic: their settings, and adding one.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::time::Instant;

use ijen_jfr::Value;
use ijen_runtime::{Context, ThreadRoot};

use super::stacks::Stack;
use super::state::{State, schema, state, ticks_at};

/// A type of event, with what the running recordings ask of it.
pub(super) struct EventType {
    pub name: &'static str,
    is_enabled: AtomicBool,
    has_stack: AtomicBool,
    /// The least duration, in ticks.
    threshold: AtomicI64,
}

macro_rules! event_types {
    ($($constant:ident $name:literal $($stack:ident)?,)*) => {
        $(pub(super) static $constant: EventType = EventType {
            name: $name,
            is_enabled: AtomicBool::new(false),
            has_stack: AtomicBool::new(!stringify!($($stack)?).is_empty()),
            threshold: AtomicI64::new(0),
        };)*
        static ALL: &[&EventType] = &[$(&$constant),*];
    };
}

event_types! {
    ALLOCATION_SAMPLE "jdk.ObjectAllocationSample" stack,
    CLASS_DEFINE "jdk.ClassDefine" stack,
    CLASS_LOAD "jdk.ClassLoad" stack,
    COLLECTION "jdk.GarbageCollection",
    EXPLICIT_COLLECTION "jdk.SystemGC" stack,
    HEAP_SUMMARY "jdk.GCHeapSummary",
    MONITOR_ENTER "jdk.JavaMonitorEnter" stack,
    MONITOR_WAIT "jdk.JavaMonitorWait" stack,
    OLD_COLLECTION "jdk.OldGarbageCollection",
    OPERATION "jdk.ExecuteVMOperation",
    PARK "jdk.ThreadPark" stack,
    PAUSE "jdk.GCPhasePause",
    PINNED "jdk.VirtualThreadPinned" stack,
    SAFEPOINT "jdk.SafepointBegin",
    SLEEP "jdk.ThreadSleep" stack,
    THREAD_END "jdk.ThreadEnd",
    THREAD_START "jdk.ThreadStart" stack,
    YOUNG_COLLECTION "jdk.YoungGarbageCollection",
}

/// The name of the type with this id, if it is one of the JDK's list.
pub(super) fn name_of(id: i64) -> Option<&'static str> {
    Some(&schema().with_id(id.cast_unsigned())?.name)
}

/// Whether any type that is made of a wait is enabled.
pub(super) fn wants_waits() -> bool {
    [&MONITOR_ENTER, &MONITOR_WAIT, &PARK, &PINNED, &SLEEP].iter().any(|it| it.is_enabled())
}

impl EventType {
    /// The type with this id, if the VM records it.
    pub fn with_id(id: i64) -> Option<&'static Self> {
        let name = name_of(id)?;
        ALL.iter().copied().find(|it| it.name == name)
    }

    pub fn is_enabled(&self) -> bool {
        self.is_enabled.load(Relaxed)
    }

    pub fn set_enabled(&self, is_enabled: bool) {
        self.is_enabled.store(is_enabled, Relaxed);
    }

    /// The thread's stack, if the settings want it.
    pub fn stack(&self, context: &Context) -> Stack {
        if self.has_stack.load(Relaxed) { Stack::of(context) } else { Stack::default() }
    }

    pub fn set_has_stack(&self, has_stack: bool) {
        self.has_stack.store(has_stack, Relaxed);
    }

    pub fn set_threshold(&self, ticks: i64) {
        self.threshold.store(ticks, Relaxed);
    }

    /// Adds an event of the current thread, if the settings want it. Its `fields` may replace the usual ones.
    pub fn add<'a, const N: usize>(
        &self,
        context: &Context,
        times: [Instant; 2],
        fields: impl FnOnce(&mut State) -> [(&'a str, Value<'a>); N],
    ) {
        self.add_with_stack(context, times, || Stack::of(context), fields);
    }

    pub fn add_with_stack<'a, const N: usize>(
        &self,
        context: &Context,
        times: [Instant; 2],
        stack: impl FnOnce() -> Stack,
        fields: impl FnOnce(&mut State) -> [(&'a str, Value<'a>); N],
    ) {
        if !self.is_enabled() {
            return;
        }
        let [start, end] = times.map(ticks_at);
        if end - start < self.threshold.load(Relaxed) {
            return;
        }
        let stack = if self.has_stack.load(Relaxed) { stack() } else { Stack::default() };
        let mut state = state();
        if state.records(context) {
            let common = [
                ("startTime", start.into()),
                ("duration", (end - start).into()),
                ("eventThread", context.own(ThreadRoot::Current).map(|it| state.thread(context, it)).into()),
                ("stackTrace", state.stack(context, &stack).into()),
            ];
            let own = fields(&mut state);
            state.buffer.add_event(self.name, &own, &common);
        }
    }
}
