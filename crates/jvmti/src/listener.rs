//! The events that the runtime and the class library announce: of classes, threads, monitors and collections.

use std::sync::Once;

use bytes::Bytes;
use ijen_jni::tools::Argument;
use ijen_runtime::{Activity, ClassRef, Context, Listener, Notice, Thread, Transformation};
use ijen_service::agents::TargetClass;

use crate::deferred::{Deferred, defer};
use crate::environment::{environments, in_pause};
use crate::events::{Event, address, post, send};
use crate::ids::{self, mirror};
use crate::pointers::hold;
use crate::state::state;
use crate::threads::JavaThread;
use crate::{allocations, debugger, natives, suspension};

pub(crate) fn end_thread(t: &mut Thread, event: Event) {
    // SAFETY: both events for the end of a thread have no further arguments.
    unsafe { post(t, event, &[]) };
    suspension::stop_if_suspended(t);
    let Some(thread) = JavaThread::current(t) else { return };
    let mut state = state();
    // One that has just been suspended is about to be stopped, and so must stay known.
    let ended = if state.is_suspended(thread) { None } else { state.threads.remove(&thread.id) };
    ended.and_then(|ended| ended.order).map(|(_, order)| order.release(t));
}

/// Starts to listen to the runtime, once there is an agent.
pub(crate) fn listen(context: &Context) {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| context.runtime().add_listener(Box::new(Announcements)));
}

struct Announcements;

impl Listener for Announcements {
    fn on_event(&self, _: &Context, _: ijen_runtime::Event<'_>) {}

    fn on_notice(&self, t: &mut Thread, notice: Notice) {
        t.scope(|t| {
            let object = |handle| Argument::Object(Some(handle));
            let (event, arguments) = match notice {
                Notice::Loaded(class) => {
                    ids::forget_unknown();
                    (Event::CLASS_LOAD, vec![object(mirror(t, class))])
                }
                Notice::Prepared(class) => (Event::CLASS_PREPARE, vec![object(mirror(t, class))]),
                Notice::Redefined(class) => return redefined(t, class),
                Notice::Allocated(made) => return allocations::allocated(t, made, false),
                Notice::Made(made) => return allocations::allocated(t, made, true),
                Notice::Accessing { field, holder, value } => {
                    return debugger::accessed_by_jni(t, field, holder, value);
                }
                Notice::Bound(method) => return natives::bound(t, method),
                Notice::ThreadStarted => {
                    allocations::plan_sample(t);
                    t.probes_all.set(true);
                    suspension::stop_if_suspended(t);
                    (Event::THREAD_START, Vec::new())
                }
                Notice::ThreadEnding => return end_thread(t, Event::THREAD_END),
                Notice::Contending(monitor) => (Event::MONITOR_CONTENDED_ENTER, vec![object(monitor)]),
                Notice::Entered(monitor) => (Event::MONITOR_CONTENDED_ENTERED, vec![object(monitor)]),
                Notice::Waiting { monitor, millis } => {
                    (Event::MONITOR_WAIT, vec![object(monitor), Argument::Bits(millis.cast_unsigned())])
                }
                Notice::Waited { monitor, has_timed_out } => {
                    (Event::MONITOR_WAITED, vec![object(monitor), Argument::Bits(has_timed_out.into())])
                }
            };
            // SAFETY: each event above has its arguments.
            unsafe { post(t, event, &arguments) };
            if matches!(notice, Notice::Entered(_) | Notice::Waited { .. }) {
                natives::switched(t);
            }
        });
    }

    fn on_activity(&self, _: &Context, activity: Activity<'_>) {
        let Activity::Paused(..) = activity else { return };
        for event in [Event::COLLECTION_START, Event::COLLECTION_FINISH].into_iter().filter(|it| it.is_wanted()) {
            for environment in environments() {
                if let Some(callback) = event.callback(environment, None) {
                    // SAFETY: these events take only the environment.
                    let callback = unsafe { std::mem::transmute::<usize, extern "C" fn(usize)>(callback.get()) };
                    in_pause(|| callback(environment.address()));
                }
            }
        }
        defer(Event::OBJECT_FREE, || Deferred::Collection);
    }

    fn on_unload(&self, class: ClassRef) {
        state().record_unload(class);
        ids::retire_methods(class);
        if !class.is_array() {
            defer(Event::CLASS_UNLOAD, || Deferred::Unloaded([class.name().0, &[0]].concat()));
        }
    }

    fn on_out_of_memory(&self, t: &mut Thread, message: &str) {
        allocations::exhausted(t, message);
    }
}

/// The specification has a redefinition clear the breakpoints of its class.
fn redefined(t: &mut Thread, class: ClassRef) {
    let mut state = state();
    state.breakpoints.retain(|breakpoint| breakpoint.method.class() != class);
    let versions = state.versions.entry(class).or_default();
    let newest = class.replacement().map(|version| version.id());
    versions.retain(|&id| Some(id) != newest && t.class(id).is_some());
    versions.extend(newest);
    drop(state);
    debugger::rearm(t, [class]);
}

/// Passes a class file through the hooks of the environments that can retransform, or else of those that cannot.
pub(crate) fn transform(t: &mut Thread, target: &TargetClass<'_>, retransformers: bool, result: &mut Transformation) {
    if !Event::CLASS_FILE_LOAD_HOOK.is_wanted() {
        return;
    }
    let name = target.name.map(|name| [name.0, &[0]].concat());
    for environment in environments().into_iter().filter(|it| it.can_retransform() == retransformers) {
        let mut length = 0i32;
        let mut changed = std::ptr::null_mut::<u8>();
        let arguments = [
            Argument::Env,
            Argument::Object(target.redefined.map(|class| mirror(t, class))),
            Argument::Object(hold(t, target.loader.object(t))),
            address(name.as_ref().map_or(std::ptr::null(), |name| name.as_ptr())),
            Argument::Object(target.protection_domain),
            Argument::Bits(result.bytes.len() as u64),
            address(result.bytes.as_ptr()),
            address(&raw mut length),
            address(&raw mut changed),
        ];
        // SAFETY: these are the event's arguments. The agent leaves null, or that many bytes from `Allocate`.
        unsafe {
            send(t, environment, Event::CLASS_FILE_LOAD_HOOK, &arguments);
            if !changed.is_null() {
                result.bytes = Bytes::copy_from_slice(std::slice::from_raw_parts(changed, length.max(0) as usize));
                result.agents.push("a native agent".into());
                ijen_os::memory::free(changed.cast());
            }
        }
    }
}
