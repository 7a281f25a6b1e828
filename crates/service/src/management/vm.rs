//! The VM as a whole: what it supports, its age, its options, and its counts of classes and threads.

use std::sync::atomic::Ordering::Relaxed;

use ijen_binding::{Bindings, KnownClass, KnownField, natives, start_millis, uptime, vm_options};
use ijen_codecache::Compilations;
use ijen_log::Topic;
use ijen_natives::system;
use ijen_natives::threads::THREADS;
use ijen_runtime::{Handle, Thread, Thrown};

use super::thread_bean::HIDES_CPU_TIME;
use crate::figures::{classes, figures};

pub(super) const VM: Bindings = Bindings {
    class: "sun/management/VMManagementImpl",
    natives: natives![
        "initOptionalSupportFields" => announce_support,
        "getVmArguments0" => runtime_arguments,
        "getAvailableProcessors" => system::available_processors,
        "getProcessId" => |_: &mut Thread| Ok(std::process::id() as i32),
        "getStartupTime" => |_: &mut Thread| Ok(start_millis()),
        "getUptime0" => |_: &mut Thread| Ok(uptime().as_millis() as i64),
        "getTotalClassCount" => |_: &mut Thread| Ok(classes().loaded),
        "getUnloadedClassCount" => |_: &mut Thread| Ok(classes().unloaded),
        "getLoadedClassSize" => |_: &mut Thread| Ok(classes().loaded_bytes),
        "getUnloadedClassSize" => |_: &mut Thread| Ok(classes().unloaded_bytes),
        "getClassLoadingTime" => |_: &mut Thread| Ok(ijen_loader::LoadTimer::total().as_millis() as i64),
        "getVerboseClass" => |_: &mut Thread| Ok(Topic::CLASS_LOAD.is_on_stdout()),
        "getTotalCompileTime" => |_: &mut Thread| Ok(Compilations::get().time.as_millis() as i64),
        "getSafepointCount" => |_: &mut Thread| Ok(figures().safepoints.count),
        "getTotalSafepointTime" => |_: &mut Thread| Ok(figures().safepoints.time.as_millis() as i64),
        "getSafepointSyncTime" => |_: &mut Thread| Ok(figures().safepoints.reaching_time.as_millis() as i64),
        "getLiveThreadCount" => |_: &mut Thread| Ok(THREADS.counts().live as i32),
        "getDaemonThreadCount" => |_: &mut Thread| Ok(THREADS.counts().daemons as i32),
        "getPeakThreadCount" => |_: &mut Thread| Ok(THREADS.counts().peak as i32),
        "getTotalThreadCount" => |_: &mut Thread| Ok(THREADS.counts().started as i64),
        "isThreadCpuTimeEnabled" => |_: &mut Thread| Ok(!HIDES_CPU_TIME.load(Relaxed)),
        "isThreadContentionMonitoringEnabled" => |t: &mut Thread| Ok(t.runtime().times_waits()),
        "isThreadAllocatedMemoryEnabled" => super::thread_usage::shows_allocation,
        "getVerboseGC" => |_: &mut Thread| Ok(Topic::GC.is_on_stdout()),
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
    natives: natives!["setVerboseClass" => |_: &mut Thread, is_on: bool| {
        crate::logs::set_verbose(&["class+load", "class+unload"], is_on);
        Ok(())
    }],
    intrinsics: &[],
};

/// Tells the library which optional features this VM has. For any other it throws `UnsupportedOperationException`.
fn announce_support(t: &mut Thread) -> Result<(), Thrown> {
    let class = KnownClass::new(VM.class).load(t)?;
    let supported = [
        "compTimeMonitoringSupport",
        "remoteDiagnosticCommandsSupport",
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

fn runtime_arguments(t: &mut Thread) -> Result<Handle, Thrown> {
    ijen_jni::platform_strings(t, vm_options().arguments.iter().map(|argument| argument.as_os_str()).collect())
}
