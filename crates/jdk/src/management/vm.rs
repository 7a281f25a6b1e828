//! The VM as a whole: what it supports, its age, its options, and its counts of classes and threads.

use std::sync::atomic::Ordering::Relaxed;

use ijen_runtime::{Exception, Thread, Thrown};

use super::state;
use crate::binding::{Bindings, natives};
use crate::execution;
use crate::known::{KnownClass, KnownField};

pub(super) const VM: Bindings = Bindings {
    class: "sun/management/VMManagementImpl",
    natives: natives![
        "initOptionalSupportFields" => announce_support,
        "getVmArguments0" => execution::runtime_arguments,
        "getAvailableProcessors" => execution::available_processors,
        "getProcessId" => |_: &mut Thread| Ok(std::process::id() as i32),
        "getStartupTime" => |_: &mut Thread| Ok(execution::start_millis()),
        "getUptime0" => |_: &mut Thread| Ok(execution::uptime().as_millis() as i64),
        "getTotalClassCount" => total_classes,
        "getUnloadedClassCount" => |_: &mut Thread| Ok(state().unloaded_classes.load(Relaxed)),
        "getVerboseClass" => |_: &mut Thread| Ok(logs_classes()),
        "getLiveThreadCount" => |_: &mut Thread| Ok(execution::threads().counts().live as i32),
        "getDaemonThreadCount" => |_: &mut Thread| Ok(execution::threads().counts().daemons as i32),
        "getPeakThreadCount" => |_: &mut Thread| Ok(execution::threads().counts().peak as i32),
        "getTotalThreadCount" => |_: &mut Thread| Ok(execution::threads().counts().started as i64),
        "isThreadCpuTimeEnabled" => |_: &mut Thread| Ok(!state().hides_cpu_time.load(Relaxed)),
        "isThreadContentionMonitoringEnabled" => |t: &mut Thread| Ok(t.runtime().times_waits()),
        "isThreadAllocatedMemoryEnabled" => super::thread_usage::shows_allocation,
        "getVerboseGC" => execution::absent,
    ],
    intrinsics: &[],
};

pub(super) const CLASS_LOADING: Bindings = Bindings {
    class: "sun/management/ClassLoadingImpl",
    natives: natives!["setVerboseClass" => |t: &mut Thread, wanted: bool| keep_logging(t, logs_classes(), wanted)],
    intrinsics: &[],
};

/// For each feature that is not listed, the library throws `UnsupportedOperationException`.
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
    supported.into_iter().for_each(|name| KnownField::<bool>::new(VM.class, name).set(t, t.mirror(class), true));
    Ok(())
}

fn total_classes(t: &mut Thread) -> Result<i64, Thrown> {
    let loaded = t.loaded_classes().into_iter().filter(|class| class.file().is_some()).count();
    Ok(loaded as i64 + state().unloaded_classes.load(Relaxed))
}

fn logs_classes() -> bool {
    execution::settings().arguments.iter().any(|argument| argument == "-verbose:class" || argument == "-verbose")
}

pub(super) fn keep_logging(t: &mut Thread, is_on: bool, wanted: bool) -> Result<(), Thrown> {
    if is_on != wanted {
        return Err(t.throw(Exception::UnsupportedOperationException, "ijen cannot change its logging while it runs"));
    }
    Ok(())
}
