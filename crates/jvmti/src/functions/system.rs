//! System properties, class paths and clocks.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use ijen_binding::jdk;
use ijen_jni::tools::{self, CText, Ref};
use ijen_loader::{ClassPath, Jar};
use ijen_natives::{loaders, system, threads};
use ijen_os::clock::Clock;
use ijen_service::agents::extend_class_path;

use crate::agents::{SET_PROPERTIES, properties};
use crate::environment::{ANY, Can, Env, LIVE, ON_LOAD, ON_LOAD_OR_LIVE, Phase, STARTED};
use crate::error::{Error, Result, require};
use crate::pointers::{self, Out};
use crate::threads::JavaThread;

const CLASS_PATH: &str = "java.class.path";

fn os_text(text: &CText) -> Result<&OsStr> {
    Ok(OsStr::from_bytes(text.get().ok_or(Error::NULL_POINTER)?.0))
}

fn find_property(key: &OsStr) -> Option<OsString> {
    properties().into_iter().rfind(|(own, _)| own == key).map(|(_, value)| value)
}

pub extern "C" fn property_names(env: Env, count: Out<i32>, names: Out<*mut *mut u8>) -> Error {
    env.plain(ON_LOAD_OR_LIVE, |_| {
        let keys = BTreeSet::from_iter(properties().into_iter().map(|(key, _)| key));
        names
            .set_all(count, keys.iter().map(|key| pointers::text(key.as_bytes())).collect::<Result<Vec<_>>>()?)
            .map(drop)
    })
}

pub extern "C" fn property(env: Env, key: CText, value: Out<*mut u8>) -> Error {
    env.plain(ON_LOAD_OR_LIVE, |_| {
        value.check()?;
        value.set(pointers::text(find_property(os_text(&key)?).ok_or(Error::NOT_AVAILABLE)?.as_bytes())?)
    })
}

/// As on HotSpot, only a property that the VM has can be set. Without a value it tells whether that is so.
pub extern "C" fn set_property(env: Env, key: CText, value: CText) -> Error {
    env.plain(ON_LOAD, |_| {
        let key = os_text(&key)?;
        let is_fixed = key.as_bytes().starts_with(b"java.vm.") || key == "jdk.debug";
        require(find_property(key).is_some() && !is_fixed, Error::NOT_AVAILABLE)?;
        SET_PROPERTIES.lock().extend(os_text(&value).ok().map(|value| (key.to_owned(), value.to_owned())));
        Ok(())
    })
}

/// A part of a class path, which must be a jar once the VM runs.
fn segment(text: &CText) -> Result<&OsStr> {
    let path = os_text(text)?;
    require(Phase::now() == Phase::OnLoad || Jar::open(path, jdk().release).is_ok(), Error::ILLEGAL_ARGUMENT)
        .map(|()| path)
}

pub extern "C" fn add_to_boot_search(env: Env, path: CText) -> Error {
    env.plain(ON_LOAD_OR_LIVE, |_| segment(&path).map(|path| loaders::append_to_boot_path(ClassPath::parse_boot(path))))
}

pub extern "C" fn add_to_system_search(env: Env, path: CText) -> Error {
    if Phase::now() == Phase::Live {
        return env.run(LIVE, |t| {
            extend_class_path(t, &segment(&path)?.to_string_lossy()).map_err(|_| Error::CLASS_LOADER_UNSUPPORTED)
        });
    }
    env.plain(ON_LOAD, |_| {
        let mut class_path = find_property(CLASS_PATH.as_ref()).unwrap_or_default();
        class_path.extend([":".as_ref(), segment(&path)?]);
        SET_PROPERTIES.lock().push((CLASS_PATH.into(), class_path));
        Ok(())
    })
}

pub extern "C" fn processors(env: Env, count: Out<i32>) -> Error {
    env.plain(ANY, |_| count.set(system::processor_count()))
}

/// A `jvmtiTimerInfo`.
#[repr(C)]
pub struct TimerInfo {
    max_value: i64,
    may_skip: [bool; 2],
    kind: u32,
    reserved: [i64; 2],
}

const CPU_TIMER: TimerInfo = TimerInfo { max_value: -1, may_skip: [false; 2], kind: 31, reserved: [0; 2] };

pub extern "C" fn timer_info(env: Env, info: Out<TimerInfo>) -> Error {
    const ELAPSED: u32 = 32;
    env.plain(ANY, |_| info.set(TimerInfo { kind: ELAPSED, ..CPU_TIMER }))
}

pub extern "C" fn time(env: Env, nanos: Out<i64>) -> Error {
    env.plain(ANY, |_| nanos.set(Clock::MONOTONIC.read().ok_or(Error::INTERNAL)?))
}

pub extern "C" fn own_cpu_timer_info(env: Env, info: Out<TimerInfo>) -> Error {
    env.plain(STARTED.and(Can::GET_OWN_CPU_TIME), |_| info.set(CPU_TIMER))
}

pub extern "C" fn own_cpu_time(env: Env, nanos: Out<i64>) -> Error {
    env.plain(STARTED.and(Can::GET_OWN_CPU_TIME), |_| {
        require(!tools::is_virtual(), Error::UNSUPPORTED_OPERATION)?;
        nanos.set(threads::cpu_time(ijen_os::thread::current_id(), true).ok_or(Error::INTERNAL)?)
    })
}

pub extern "C" fn cpu_timer_info(env: Env, info: Out<TimerInfo>) -> Error {
    env.plain(LIVE.and(Can::GET_CPU_TIME), |_| info.set(CPU_TIMER))
}

pub extern "C" fn cpu_time(env: Env, thread: Ref, nanos: Out<i64>) -> Error {
    env.run(LIVE.and(Can::GET_CPU_TIME), |t| {
        let thread = JavaThread::of(t, thread)?;
        require(!thread.is_virtual, Error::UNSUPPORTED_OPERATION)?;
        let peer = thread.peer(t).ok_or(Error::THREAD_NOT_ALIVE)?;
        // One that has no id yet has not run.
        nanos.set(peer.system_id().map_or(Some(0), |id| threads::cpu_time(id, true)).ok_or(Error::THREAD_NOT_ALIVE)?)
    })
}
