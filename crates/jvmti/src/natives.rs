//! The library's native methods that work differently for agents, and the binding of others to C functions.

use ijen_binding::{Bindings, intrinsics, natives};
use ijen_jni::tools::Argument;
use ijen_runtime::{Context, MethodRef, Thread, Thrown};

use crate::environment::{Phase, environments};
use crate::events::{self, Event, address, post, send};
use crate::ids::MethodId;
use crate::listener::end_thread;
use crate::state::knows_virtual_threads;
use crate::suspension;
use crate::threads::{JavaThread, VIRTUAL_THREAD};

/// The natives through which the library tells of virtual threads.
pub const BINDINGS: &[Bindings] = &[Bindings {
    class: VIRTUAL_THREAD,
    natives: natives![
        "notifyJvmtiStart" => started,
        "notifyJvmtiEnd" => ending,
        "notifyJvmtiMount" => |t: &mut Thread| switching(t, Event::VIRTUAL_THREAD_MOUNT),
        "notifyJvmtiUnmount" => |t: &mut Thread| switching(t, Event::VIRTUAL_THREAD_UNMOUNT),
    ],
    intrinsics: intrinsics![
        "notifyJvmtiStart" => |_context: &Context| if are_lives_watched() { return None },
        "notifyJvmtiEnd" => |_context: &Context| if are_lives_watched() || knows_virtual_threads() { return None },
        "notifyJvmtiMount" => |_context: &Context| if are_switches_watched() { return None },
        "notifyJvmtiUnmount" => |_context: &Context| if are_switches_watched() { return None },
    ],
}];

/// Whether it may matter to an agent which Java thread a carrier runs.
fn are_switches_watched() -> bool {
    let of_carriers = Event::VIRTUAL_THREAD_MOUNT.bit() | Event::VIRTUAL_THREAD_UNMOUNT.bit();
    events::is_any_enabled(Event::OF_ALL_CODE | of_carriers) || suspension::is_any_suspended()
}

fn are_lives_watched() -> bool {
    events::is_any_enabled(Event::VIRTUAL_THREAD_START.bit() | Event::VIRTUAL_THREAD_END.bit())
        || are_switches_watched()
}

/// Takes up what agents have asked of the current Java thread while it had no carrier, or carried another.
pub(crate) fn switched(t: &mut Thread) {
    if are_switches_watched() {
        t.probes_all.set(true);
        suspension::stop_if_suspended(t);
    }
}

/// The library tells twice of each mounting and unmounting, and only once on the virtual thread.
fn post_plain(t: &mut Thread, event: Event) {
    if t.carries_virtual_thread() {
        // SAFETY: the events of virtual threads have no further arguments.
        unsafe { post(t, event, &[]) };
    }
}

fn switching(t: &mut Thread, event: Event) -> Result<(), Thrown> {
    post_plain(t, event);
    switched(t);
    Ok(())
}

fn started(t: &mut Thread) -> Result<(), Thrown> {
    post_plain(t, Event::VIRTUAL_THREAD_START);
    switching(t, Event::VIRTUAL_THREAD_MOUNT)
}

fn ending(t: &mut Thread) -> Result<(), Thrown> {
    post_plain(t, Event::VIRTUAL_THREAD_UNMOUNT);
    end_thread(t, Event::VIRTUAL_THREAD_END);
    Ok(())
}

/// Lets agents see, and replace, the C function of a native method.
pub(crate) fn bound(t: &mut Thread, method: MethodRef) {
    for environment in environments().into_iter().filter(|_| Event::NATIVE_METHOD_BIND.is_wanted()) {
        let has_started = environment.phase() != Phase::Primordial;
        let mut function = method.foreign_function();
        let arguments = [
            if has_started { Argument::Env } else { Argument::Bits(0) },
            Argument::Object(JavaThread::current(t).filter(|_| has_started).map(|thread| thread.object)),
            MethodId::of(method).argument(),
            Argument::Bits(function as u64),
            address(&raw mut function),
        ];
        // SAFETY: these are the event's arguments, and the agent answers for a function that it leaves.
        unsafe {
            send(t, environment, Event::NATIVE_METHOD_BIND, &arguments);
            if function != 0 {
                method.set_foreign_function(function);
            }
        }
    }
}
