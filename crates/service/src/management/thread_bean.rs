//! The natives of `ThreadMXBean`: processor time, and deadlocks.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use ijen_binding::{Bindings, natives};
use ijen_natives::threads::{self, THREAD_CLASS, THREADS};
use ijen_runtime::{Context, Handle, Peer, Thread, ThreadId, Thrown};

use super::thread_info::{self, AwaitedLock, Stopped, Wait};
use super::thread_usage;

pub(super) const THREAD_IMPL: Bindings = Bindings {
    class: "sun/management/ThreadImpl",
    natives: natives![
        "getThreads" => threads::all_threads,
        "getThreadInfo1" => thread_info::fill,
        "dumpThreads0" => thread_info::dump,
        "findMonitorDeadlockedThreads0" => deadlocked::<false>,
        "findDeadlockedThreads0" => deadlocked::<true>,
        "resetPeakThreadCount0" => reset_peak,
        "setThreadCpuTimeEnabled0" => enable_cpu_time,
        "getThreadTotalCpuTime0" => cpu_time::<true>,
        "getThreadUserCpuTime0" => cpu_time::<false>,
        "getThreadTotalCpuTime1" => cpu_times::<true>,
        "getThreadUserCpuTime1" => cpu_times::<false>,
        "setThreadAllocatedMemoryEnabled0" => thread_usage::show_allocation,
        "getThreadAllocatedMemory0" => thread_usage::allocated_by_one,
        "getThreadAllocatedMemory1" => thread_usage::allocated_by_each,
        "getTotalThreadAllocatedMemory" => thread_usage::allocated_in_total,
        "setThreadContentionMonitoringEnabled0" => thread_usage::time_waits,
        "resetContentionTimes0" => thread_usage::reset_wait_times,
    ],
    intrinsics: &[],
};

pub(super) static HIDES_CPU_TIME: AtomicBool = AtomicBool::new(false);

fn reset_peak(_: &mut Thread) -> Result<(), Thrown> {
    THREADS.reset_peak();
    Ok(())
}

fn enable_cpu_time(_: &mut Thread, enabled: bool) -> Result<(), Thrown> {
    HIDES_CPU_TIME.store(!enabled, Relaxed);
    Ok(())
}

/// The runtime's thread for each Java thread id; `None` where that is not a live platform thread's.
pub(super) fn peers_by_id(context: &Context, ids: &[i64]) -> Vec<Option<Peer>> {
    ids.iter().map(|&id| threads::peer_of(context, THREADS.with_java_id(context, id)?)).collect()
}

/// A thread's processor time in nanoseconds, or -1 if it is not running.
fn read_cpu_clock(thread: Option<Peer>, with_system_time: bool) -> i64 {
    thread.and_then(|thread| threads::cpu_time(thread.system_id()?, with_system_time)).unwrap_or(-1)
}

/// The processor time of one thread, where the id 0 is the current one.
fn cpu_time<const TOTAL: bool>(t: &mut Thread, id: i64) -> Result<i64, Thrown> {
    let thread = match id {
        0 => t.runtime().thread(t.id()),
        _ => peers_by_id(t, &[id]).pop().flatten(),
    };
    Ok(read_cpu_clock(thread, TOTAL))
}

fn cpu_times<const TOTAL: bool>(t: &mut Thread, ids: Handle, times: Handle) -> Result<(), Thrown> {
    let times = t.obj(times);
    for (index, thread) in peers_by_id(t, &t.obj(ids).to_vec()).into_iter().enumerate().take(times.len()) {
        times.set_element(index, read_cpu_clock(thread, TOTAL));
    }
    Ok(())
}

/// The threads that wait for each other in a cycle, for monitors and, if `ANY_LOCK`, for ownable synchronizers.
fn deadlocked<const ANY_LOCK: bool>(t: &mut Thread) -> Result<Option<Handle>, Thrown> {
    let threads = t.stop_the_world("FindDeadlocks", |context, world| {
        let stopped = Stopped::new(context, world);
        let awaited = |thread: &Context| {
            let AwaitedLock { wait, owner, .. } = stopped.awaited_lock(thread)?;
            let counts = wait == Wait::Entry || ANY_LOCK && wait == Wait::Park;
            Some((thread.id(), threads::peer_of(context, owner.filter(|_| counts)?)?.id()))
        };
        let cycles = in_cycles(world.threads().filter_map(awaited).collect());
        cycles.into_iter().filter_map(|id| stopped.object_of(id)).map(|it| context.root(it)).collect::<Vec<_>>()
    });
    let class = THREAD_CLASS.load(t)?;
    (!threads.is_empty()).then(|| t.new_object_array(class, threads, |_, thread| Ok(Some(thread)))).transpose()
}

/// The threads that lie on a cycle of a wait-for graph.
fn in_cycles(mut awaits: BTreeMap<ThreadId, ThreadId>) -> Vec<ThreadId> {
    let mut found = Vec::new();
    while let Some((first, mut next)) = awaits.pop_first() {
        let mut path = vec![first];
        while let Some(after) = awaits.remove(&next) {
            path.push(std::mem::replace(&mut next, after));
        }
        found.extend(path.into_iter().skip_while(|&thread| thread != next));
    }
    found
}
