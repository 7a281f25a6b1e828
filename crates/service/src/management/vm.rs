//! The VM as a whole: what it supports, its age, its options, and its counts of classes and threads.

use std::sync::atomic::Ordering::Relaxed;

use ijen_binding::{Bindings, KnownClass, KnownField, absent, natives, start_millis, uptime, vm_options};
use ijen_natives::system;
use ijen_natives::threads::THREADS;
use ijen_runtime::{Exception, Handle, Thread, Thrown};

use super::UNLOADED_CLASSES;
use super::thread_bean::HIDES_CPU_TIME;

pub(super) const VM: Bindings = Bindings {
    class: "sun/management/VMManagementImpl",
    natives: natives![
        "initOptionalSupportFields" => announce_support,
        "getVmArguments0" => runtime_arguments,
        "getAvailableProcessors" => system::available_processors,
        "getProcessId" => |_: &mut Thread| Ok(std::process::id() as i32),
        "getStartupTime" => |_: &mut Thread| Ok(start_millis()),
        "getUptime0" => |_: &mut Thread| Ok(uptime().as_millis() as i64),
        "getTotalClassCount" => total_classes,
        "getUnloadedClassCount" => |_: &mut Thread| Ok(UNLOADED_CLASSES.load(Relaxed)),
        "getVerboseClass" => |_: &mut Thread| Ok(logs_classes()),
        "getLiveThreadCount" => |_: &mut Thread| Ok(THREADS.counts().live as i32),
        "getDaemonThreadCount" => |_: &mut Thread| Ok(THREADS.counts().daemons as i32),
        "getPeakThreadCount" => |_: &mut Thread| Ok(THREADS.counts().peak as i32),
        "getTotalThreadCount" => |_: &mut Thread| Ok(THREADS.counts().started as i64),
        "isThreadCpuTimeEnabled" => |_: &mut Thread| Ok(!HIDES_CPU_TIME.load(Relaxed)),
        "isThreadContentionMonitoringEnabled" => |t: &mut Thread| Ok(t.runtime().times_waits()),
        "isThreadAllocatedMemoryEnabled" => super::thread_usage::shows_allocation,
        "getVerboseGC" => absent,
    ],
    intrinsics: &[],
};

pub(super) const INTERNAL_VM: Bindings = Bindings {
    class: "jdk/internal/misc/VM",
    natives: natives!["getRuntimeArguments" => runtime_arguments],
    intrinsics: &[],
};

pub(super) const CLASS_LOADING: Bindings = Bindings {
    class: "sun/management/ClassLoadingImpl",
    natives: natives!["setVerboseClass" => |t: &mut Thread, wanted: bool| keep_logging(t, logs_classes(), wanted)],
    intrinsics: &[],
};

/// Tells the library which optional features this VM has. For any other it throws `UnsupportedOperationException`.
fn announce_support(t: &mut Thread) -> Result<(), Thrown> {
    let class = KnownClass::new(VM.class).load(t)?;
    let supported = [
        "currentThreadCpuTimeSupport",
        "otherThreadCpuTimeSupport",
        "objectMonitorUsageSupport",
        "synchronizerUsageSupport",
        "threadAllocatedMemorySupport",
        "threadContentionMonitoringSupport",
    ];
    for name in supported {
        KnownField::<bool>::new(VM.class, name).set(t, t.mirror(class), true);
    }
    Ok(())
}

fn total_classes(t: &mut Thread) -> Result<i64, Thrown> {
    let loaded = t.loaded_classes().into_iter().filter(|class| class.file().is_some()).count();
    Ok(loaded as i64 + UNLOADED_CLASSES.load(Relaxed))
}

fn logs_classes() -> bool {
    vm_options().arguments.iter().any(|argument| argument == "-verbose:class" || argument == "-verbose")
}

/// Accepts a request to turn a log on or off only if that changes nothing.
pub(super) fn keep_logging(t: &mut Thread, is_on: bool, wanted: bool) -> Result<(), Thrown> {
    if is_on != wanted {
        return Err(t.throw(Exception::UnsupportedOperationException, "ijen cannot change its logging while it runs"));
    }
    Ok(())
}

fn runtime_arguments(t: &mut Thread) -> Result<Handle, Thrown> {
    ijen_jni::platform_strings(t, vm_options().arguments.iter().map(|argument| argument.as_os_str()).collect())
}
