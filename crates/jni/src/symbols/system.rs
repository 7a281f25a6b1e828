//! Libraries, locks, clocks and facts about the machine.

use std::ffi::c_char;
use std::num::NonZeroUsize;

use ijen_binding::uptime;
use ijen_os::clock::Clock;
use ijen_runtime::Exception;
use parking_lot::ReentrantMutex;

use crate::env::Env;
use crate::libraries::NativeLibrary;
use crate::locals::Ref;
use crate::pointers::CText;
use crate::vm;

#[unsafe(no_mangle)]
extern "C" fn JVM_LoadLibrary(path: CText, throws: u8) -> Option<NativeLibrary> {
    let path = path.as_c_str()?;
    let report = |cause: &String| {
        if let Some(env) = Env::current().filter(|_| throws != 0) {
            let message = format!("{}: {cause}", path.to_string_lossy());
            env.run::<()>(|t| Err(t.throw(Exception::UnsatisfiedLinkError, message)));
        }
    };
    NativeLibrary::open(path).inspect_err(report).ok()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_LoadZipLibrary() -> Option<NativeLibrary> {
    NativeLibrary::of_jdk("libzip.so").ok()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_UnloadLibrary(library: NativeLibrary) {
    // SAFETY: the JDK unloads a library only once the classes that could use it are gone.
    unsafe { library.close() };
}

/// A null handle stands for the whole process.
#[unsafe(no_mangle)]
extern "C" fn JVM_FindLibraryEntry(library: Option<NativeLibrary>, name: CText) -> Option<NonZeroUsize> {
    library.or_else(|| NativeLibrary::vm().ok())?.find(name.as_c_str()?)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSupportedJNIVersion(version: i32) -> bool {
    vm::is_supported(version)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsStaticallyLinked() -> bool {
    false
}

/// Paths need no conversion on Unix.
#[unsafe(no_mangle)]
extern "C" fn JVM_NativePath(path: *mut c_char) -> *mut c_char {
    path
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorCreate() -> Box<ReentrantMutex<()>> {
    Box::default()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorDestroy(_monitor: Box<ReentrantMutex<()>>) {}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorEnter(monitor: &ReentrantMutex<()>) -> i32 {
    std::mem::forget(monitor.lock());
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_RawMonitorExit(monitor: &ReentrantMutex<()>) {
    // SAFETY: the caller has entered it, which forgot a guard.
    unsafe { monitor.force_unlock() };
}

#[unsafe(no_mangle)]
pub extern "C" fn JVM_NanoTime() -> i64 {
    Clock::MONOTONIC.read().unwrap_or_default()
}

/// The milliseconds since the whole heap was last collected, or since the start.
#[unsafe(no_mangle)]
extern "C" fn JVM_MaxObjectInspectionAge() -> i64 {
    let stats = vm::runtime().heap().stats();
    stats.full.latest.max(stats.cycles.latest).map_or_else(uptime, |start| start.elapsed()).as_millis() as i64
}

/// Where tools look for a VM's files, whatever `java.io.tmpdir` says.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetTemporaryDirectory(env: Env) -> Ref {
    env.run_for_value(|t| t.new_string("/tmp"))
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsUseContainerSupport() -> bool {
    ijen_os::limits::heeds_control_groups()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsContainerized() -> bool {
    ijen_os::limits::is_containerized()
}

/// The JDK's launcher finds its helpers with this. A class that is absent gives null, and no exception.
#[unsafe(no_mangle)]
extern "C" fn JVM_FindClassFromBootLoader(env: Env, name: CText) -> Ref {
    env.run_for_value(|t| match t.load_boot_class(&name.or_empty().to_str_lossy()) {
        Ok(class) => Ok(Some(t.root(t.mirror(class)))),
        Err(thrown) if t.pending_is(ijen_runtime::Exception::NoClassDefFoundError) => t.catch(thrown).map(|_| None),
        Err(thrown) => Err(thrown),
    })
}
