//! The natives of `ThreadMXBean`: processor time, and deadlocks.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashMap;
use ijen_runtime::{Context, Handle, Obj, Peer, Thread, ThreadId, Thrown};

use super::state;
use super::thread_info::{self, Stopped, Wait};
use crate::binding::{Bindings, natives};
use crate::execution::{self, THREAD_CLASS, TID};

pub(super) const THREADS: Bindings = Bindings {
    class: "sun/management/ThreadImpl",
    natives: natives![
        "getThreads" => execution::all_threads,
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
    ],
    intrinsics: &[],
};

fn reset_peak(_: &mut Thread) -> Result<(), Thrown> {
    execution::threads().reset_peak();
    Ok(())
}

fn enable_cpu_time(_: &mut Thread, enabled: bool) -> Result<(), Thrown> {
    state().hides_cpu_time.store(!enabled, Relaxed);
    Ok(())
}

/// The live platform threads, by the numbers that Java knows them by.
pub(super) fn by_number(context: &Context) -> HashMap<i64, Obj<'_>> {
    execution::platform_threads(context).map(|thread| (TID.get(context, thread), thread)).collect()
}

/// Nanoseconds, or -1 for a thread that is not running.
fn read_cpu_clock(thread: Option<Peer>, with_system_time: bool) -> i64 {
    // Linux numbers a thread's clocks by its id, a bit that says "thread", and the kind of time.
    const OF_THREAD: i32 = 4;
    let kind = if with_system_time { 2 } else { 1 };
    let clock = thread.and_then(|thread| thread.system_id()).map(|id| !id << 3 | OF_THREAD | kind);
    clock.and_then(crate::primitives::read_clock).unwrap_or(-1)
}

/// Thread 0 is the current one.
fn cpu_time<const TOTAL: bool>(t: &mut Thread, number: i64) -> Result<i64, Thrown> {
    let thread = match number {
        0 => t.runtime().thread(t.id()),
        _ => by_number(t).get(&number).and_then(|&thread| execution::peer_of(t, thread)),
    };
    Ok(read_cpu_clock(thread, TOTAL))
}

fn cpu_times<const TOTAL: bool>(t: &mut Thread, numbers: Handle, times: Handle) -> Result<(), Thrown> {
    let (threads, times) = (by_number(t), t.obj(times));
    for (index, number) in t.obj(numbers).elements::<i64>().iter().enumerate().take(times.len()) {
        let thread = threads.get(number).and_then(|&thread| execution::peer_of(t, thread));
        times.set_element(index, read_cpu_clock(thread, TOTAL));
    }
    Ok(())
}

/// The threads that wait for each other in a circle, for monitors and, if `ANY_LOCK`, for ownable synchronizers.
fn deadlocked<const ANY_LOCK: bool>(t: &mut Thread) -> Result<Option<Handle>, Thrown> {
    let threads = t.stop_the_world(|context, world| {
        let stopped = Stopped::new(context, world);
        let awaited = |thread: &Context| {
            let lock = stopped.awaited_lock(thread)?;
            let counts = lock.wait == Wait::Entry || ANY_LOCK && lock.wait == Wait::Park;
            Some((thread.id(), execution::peer_of(context, lock.owner.filter(|_| counts)?)?.id()))
        };
        let circles = in_circles(world.threads().filter_map(awaited).collect());
        circles.into_iter().filter_map(|id| stopped.object_of(id)).map(|it| context.root(it)).collect::<Vec<_>>()
    });
    let class = THREAD_CLASS.load(t)?;
    (!threads.is_empty()).then(|| t.new_object_array(class, threads, |_, thread| Ok(Some(thread)))).transpose()
}

fn in_circles(mut awaits: BTreeMap<ThreadId, ThreadId>) -> Vec<ThreadId> {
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
