//! The thread that has stacks and allocations sampled at intervals.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use ijen_natives::threads::{self, STATUS, status};
use ijen_runtime::{Context, Peer, Thread, ThreadId, ThreadRoot, Thrown};
use parking_lot::{Condvar, Mutex};

use super::stacks::Stack;
use super::state::{now, state};

const SHORTEST_PERIOD: Duration = Duration::from_micros(500);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sample {
    /// Of each thread that is running Java code.
    Execution,
    /// Of one of the threads that are in native methods, in turn.
    Native,
    Allocation,
}

#[derive(Clone, Copy)]
struct Timer {
    period: Duration,
    started: Instant,
    due: Instant,
    /// The bytes that ended threads have allocated, and that no sample stands for yet.
    unsampled: u64,
}

/// By [`Sample`], for those that are on.
static TIMERS: Mutex<[Option<Timer>; 3]> = Mutex::new([None; 3]);
static CHANGED: Condvar = Condvar::new();
static HAS_THREAD: AtomicBool = AtomicBool::new(false);

/// Turns one kind of sample on or off.
pub(super) fn set_period(t: &mut Thread, sample: Sample, period: Option<Duration>) -> Result<(), Thrown> {
    let now = Instant::now();
    let mut timers = TIMERS.lock();
    let timer = &mut timers[sample as usize];
    let (started, unsampled) = timer.map_or((now, 0), |it| (it.started, it.unsampled));
    *timer =
        period.map(|it| it.max(SHORTEST_PERIOD)).map(|period| Timer { period, started, due: now + period, unsampled });
    drop(timers);
    CHANGED.notify_one();
    if period.is_none() || HAS_THREAD.swap(true, Relaxed) {
        return Ok(());
    }
    threads::spawn_daemon(t, "JFR Sampler", serve).inspect_err(|_| HAS_THREAD.store(false, Relaxed))
}

pub(super) fn allocations_sampled_since() -> Option<Instant> {
    TIMERS.lock()[Sample::Allocation as usize].map(|timer| timer.started)
}

pub(super) fn add_unsampled(bytes: u64) {
    if let Some(timer) = &mut TIMERS.lock()[Sample::Allocation as usize] {
        timer.unsampled += bytes;
    }
}

pub(super) fn take_unsampled() -> u64 {
    TIMERS.lock()[Sample::Allocation as usize].as_mut().map_or(0, |timer| std::mem::take(&mut timer.unsampled))
}

fn await_next() -> Sample {
    let mut timers = TIMERS.lock();
    loop {
        let all = timers.iter_mut().zip([Sample::Execution, Sample::Native, Sample::Allocation]);
        let next = all.filter_map(|(timer, sample)| Some((timer.as_mut()?, sample))).min_by_key(|(it, _)| it.due);
        match next {
            Some((timer, sample)) if timer.due <= Instant::now() => {
                timer.due = Instant::now() + timer.period;
                return sample;
            }
            Some((&mut Timer { due, .. }, _)) => _ = CHANGED.wait_until(&mut timers, due),
            None => CHANGED.wait(&mut timers),
        }
    }
}

fn serve(t: &mut Thread) {
    let runtime = t.runtime();
    let mut last_in_native = t.id();
    loop {
        // Only a handshake needs this thread to run, so the other samples do not wait for a safepoint's end.
        t.blocking(|| {
            loop {
                match await_next() {
                    Sample::Execution => {
                        for peer in runtime.all_threads() {
                            peer.request_sample();
                        }
                    }
                    Sample::Allocation => runtime.request_allocation_sample(),
                    Sample::Native => break,
                }
            }
        });
        if let Some(peer) = next_in_native(t, last_in_native) {
            last_in_native = peer.id();
            t.handshake(&peer, |own, other| {
                let stack = Stack::of(other);
                if stack.top().is_some_and(|method| method.is_native()) {
                    add_sample(own, other, "jdk.NativeMethodSample", &stack);
                }
            });
        }
    }
}

/// The first thread after `last` that is runnable to Java, but is not running in the VM.
fn next_in_native(context: &Context, last: ThreadId) -> Option<Peer> {
    let runnable = threads::platform_threads(context).filter(|&it| STATUS.get(context, it) & status::RUNNABLE != 0);
    let peers = runnable.filter_map(|thread| threads::peer_of(context, thread)).filter(|peer| !peer.is_running());
    peers.min_by_key(|peer| (peer.id() <= last, peer.id()))
}

/// Called at the poll after a request.
pub(super) fn sample_own_stack(context: &Context) {
    if TIMERS.lock()[Sample::Execution as usize].is_some() {
        add_sample(context, context, "jdk.ExecutionSample", &Stack::of(context));
    }
}

fn add_sample(context: &Context, sampled: &Context, event: &str, stack: &Stack) {
    let Some(thread) = sampled.own(ThreadRoot::Current).filter(|_| stack.top().is_some()) else { return };
    let mut state = state();
    if state.records(sampled) {
        let fields = [
            ("sampledThread", state.thread(context, thread).into()),
            ("stackTrace", state.stack(context, stack).into()),
            ("state", "STATE_RUNNABLE".into()),
        ];
        state.buffer.add_event(event, &[("startTime", now().ticks.into())], &fields);
    }
}
