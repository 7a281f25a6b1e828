//! Environments, their capabilities and events, and memory.

use std::ptr;
use std::sync::atomic::Ordering::SeqCst;

use ijen_binding::jdk;
use ijen_interpreter::debugging;
use ijen_jni::tools::Ref;
use ijen_runtime::{Assumption, Thread};

use super::frames;
use crate::environment::{ANY, Can, Env, LIVE, ON_LOAD_OR_LIVE, Phase, enter, environments};
use crate::error::{Error, Result, require};
use crate::events::{self, Event};
use crate::pointers::{self, In, Out};
use crate::state::state;
use crate::threads::JavaThread;
use crate::{allocations, debugger, deferred, suspension, tags};

/// A `jvmtiCapabilities`, which is aligned only for an `int`.
#[repr(C)]
pub struct Capabilities([u32; 4]);

impl Capabilities {
    fn new(capabilities: Can) -> Self {
        Self([capabilities.bits() as u32, (capabilities.bits() >> 32) as u32, 0, 0])
    }

    fn read(given: Option<&Self>) -> Result<Can> {
        let Self([low, high, ..]) = *given.ok_or(Error::NULL_POINTER)?;
        Ok(Can::from_bits_retain(u64::from(high) << 32 | u64::from(low)))
    }
}

pub extern "C" fn allocate(env: Env, size: i64, memory: Out<*mut u8>) -> Error {
    env.plain(ANY, |_| {
        memory.check()?;
        let size = usize::try_from(size).map_err(|_| Error::ILLEGAL_ARGUMENT)?;
        memory.set(if size == 0 { ptr::null_mut() } else { pointers::allocate(size)? })
    })
}

/// # Safety
/// The memory is null, or from a function of the interface and not used again.
pub unsafe extern "C" fn deallocate(env: Env, memory: *mut u8) -> Error {
    env.plain(ANY, |_| {
        // SAFETY: the caller's promise.
        unsafe { ijen_os::memory::free(memory.cast()) };
        Ok(())
    })
}

pub extern "C" fn phase(env: Env, phase: Out<i32>) -> Error {
    env.plain(ANY, |environment| phase.set(environment.phase().code()))
}

pub extern "C" fn version(env: Env, version: Out<i32>) -> Error {
    env.plain(ANY, |_| version.set(0x3000_0000 | i32::from(jdk().release) << 16))
}

pub extern "C" fn error_name(env: Env, error: Error, name: Out<*mut u8>) -> Error {
    env.plain(ANY, |_| name.set(pointers::text(error.name().ok_or(Error::ILLEGAL_ARGUMENT)?.as_bytes())?))
}

pub extern "C" fn location_format(env: Env, format: Out<i32>) -> Error {
    const BYTECODE_OFFSET: i32 = 1;
    env.plain(ANY, |_| format.set(BYTECODE_OFFSET))
}

pub extern "C" fn storage(env: Env, data: Out<usize>) -> Error {
    env.plain(ANY, |environment| data.set(environment.storage.load(SeqCst)))
}

pub extern "C" fn set_storage(env: Env, data: usize) -> Error {
    env.plain(ANY, |environment| {
        environment.storage.store(data, SeqCst);
        Ok(())
    })
}

pub extern "C" fn dispose(env: Env) -> Error {
    env.plain(ANY, |environment| {
        environment.is_disposed.store(true, SeqCst);
        let index = environment.index;
        let mut state = state();
        let was_debugging = environment.capabilities().intersects(Can::DEBUG);
        state.breakpoints.retain(|it| it.environment != index);
        state.watches.retain(|it| it.environment != index);
        state.frame_pops.retain(|it| it.environment != index);
        for slot in state.threads.values_mut().filter_map(|thread| thread.slots.get_mut(index)) {
            slot.enabled = 0;
        }
        events::recount(&state);
        drop(state);
        // Before the VM has started there is nothing to undo.
        _ = enter(|t| {
            environment.tags.lock().clear(t);
            if was_debugging {
                debugger::rearm(t, t.loaded_classes());
            }
            Ok(())
        });
        Ok(())
    })
}

pub extern "C" fn potential_capabilities(env: Env, result: Out<Capabilities>) -> Error {
    env.plain(ON_LOAD_OR_LIVE, |environment| result.set(Capabilities::new(environment.potential_capabilities())))
}

pub extern "C" fn capabilities(env: Env, result: Out<Capabilities>) -> Error {
    env.plain(ANY, |environment| result.set(Capabilities::new(environment.capabilities())))
}

pub extern "C" fn add_capabilities(env: Env, wanted: Option<&Capabilities>) -> Error {
    env.plain(ON_LOAD_OR_LIVE, |environment| {
        let wanted = Capabilities::read(wanted)?;
        require(environment.potential_capabilities().contains(wanted), Error::NOT_AVAILABLE)?;
        environment.capabilities.fetch_or(wanted.bits(), SeqCst);
        Ok(())
    })
}

pub extern "C" fn relinquish_capabilities(env: Env, unwanted: Option<&Capabilities>) -> Error {
    env.plain(ON_LOAD_OR_LIVE, |environment| {
        environment.capabilities.fetch_and(!Capabilities::read(unwanted)?.bits(), SeqCst);
        Ok(())
    })
}

pub extern "C" fn set_callbacks(env: Env, callbacks: In<usize>, size: i32) -> Error {
    env.plain(ON_LOAD_OR_LIVE, |environment| {
        require(size >= 0, Error::ILLEGAL_ARGUMENT)?;
        // SAFETY: the agent has passed the size of the structure. Null removes all callbacks.
        let given = unsafe { callbacks.read(size / size_of::<usize>() as i32) }.unwrap_or_default();
        for (index, callback) in environment.callbacks[Event::VM_INIT.index()..].iter().enumerate() {
            callback.store(given.get(index).copied().unwrap_or(0), SeqCst);
        }
        Ok(())
    })
}

pub extern "C" fn set_event_mode(env: Env, mode: u32, event: Event, thread: Ref) -> Error {
    env.plain(ON_LOAD_OR_LIVE, |environment| {
        require(event.is_valid(), Error::INVALID_EVENT_TYPE)?;
        require(mode <= 1, Error::ILLEGAL_ARGUMENT)?;
        let is_capable = environment.capabilities().contains(event.capabilities());
        require(mode == 0 || is_capable, Error::MUST_POSSESS_CAPABILITY)?;
        let change = |enabled: u64| if mode == 1 { enabled | event.bit() } else { enabled & !event.bit() };
        let record = |thread: Option<JavaThread>| {
            let mut state = state();
            match thread.map(|thread| state.slot_mut(thread, environment)) {
                Some(slot) => slot.enabled = change(slot.enabled),
                None => environment.enabled.store(change(environment.enabled.load(SeqCst)), SeqCst),
            }
            events::recount(&state);
        };
        if Phase::now() == Phase::OnLoad {
            record(None);
            return Ok(());
        }
        Result::from(env.run(LIVE, |t| {
            let thread = thread.get(t).map(|_| JavaThread::of(t, thread)?.alive(t)).transpose()?;
            require(thread.is_none() || !event.is_global(), Error::ILLEGAL_ARGUMENT)?;
            if event == Event::OBJECT_FREE {
                tags::report_freed(t, environment);
            }
            record(thread);
            let is_for_all_code = mode == 1 && event.bit() & Event::OF_ALL_CODE != 0;
            match thread.filter(|_| is_for_all_code) {
                Some(thread) => frames::interpret(t, thread)?,
                None => apply_event_modes(t, Some(event)),
            }
            Ok(())
        }))
    })
}

/// Makes the VM do what the enabled events need, after a change of one of them or at the start.
pub(crate) fn apply_event_modes(t: &mut Thread, changed: Option<Event>) {
    let wants_exceptions = || Event::EXCEPTION.is_enabled_anywhere() || Event::EXCEPTION_CATCH.is_enabled_anywhere();
    // Another thread may change the modes meanwhile.
    while debugging::reports_exceptions() != wants_exceptions() {
        debugging::report_exceptions(t, wants_exceptions());
    }
    deferred::start_if_needed(t);
    if changed.map_or(Event::SAMPLED_OBJECT_ALLOC.is_enabled_anywhere(), |it| it == Event::SAMPLED_OBJECT_ALLOC) {
        allocations::plan_all_samples(t);
    }
    let of_all_code = Event::OF_ALL_CODE & changed.map_or(u64::MAX, Event::bit);
    if environments().iter().any(|environment| environment.enabled.load(SeqCst) & of_all_code != 0) {
        suspension::poke_all(t, t.runtime().all_threads());
        debugging::invalidate(t, vec![Assumption::NotAllProbed]);
    }
}

pub extern "C" fn generate_events(env: Env, event: Event) -> Error {
    match event {
        // The VM generates no code but that of compiled methods.
        Event::DYNAMIC_CODE_GENERATED => env.plain(LIVE, |_| Ok(())),
        Event::COMPILED_METHOD_LOAD => env.run(LIVE.and(Can::SEE_CODE), |t| {
            deferred::describe_all_code(t, env.get());
            Ok(())
        }),
        _ => env.plain(LIVE, |_| Err(Error::ILLEGAL_ARGUMENT)),
    }
}

pub extern "C" fn set_sampling_interval(env: Env, bytes: i32) -> Error {
    env.plain(ON_LOAD_OR_LIVE.and(Can::SAMPLE_ALLOCATIONS), |_| {
        allocations::SAMPLING_INTERVAL.store(bytes.try_into().map_err(|_| Error::ILLEGAL_ARGUMENT)?, SeqCst);
        // Before the VM has started there are no threads.
        _ = enter(|t| {
            allocations::plan_all_samples(t);
            Ok(())
        });
        Ok(())
    })
}

pub extern "C" fn set_verbose(env: Env, flag: i32, is_on: u8) -> Error {
    env.plain(ANY, |_| {
        let topics: &[&str] = match flag {
            1 => &["gc"],
            2 => &["class+load", "class+unload"],
            // The VM has nothing to say about JNI, or about any other topic.
            0 | 4 => &[],
            _ => return Err(Error::ILLEGAL_ARGUMENT),
        };
        ijen_service::set_verbose(topics, is_on != 0);
        Ok(())
    })
}
