//! Driving the heap's cycles: on threads of their own, and on those that allocate too fast or ask for one.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use ijen_heap::{Heap, Progress, Request, Stage};

use super::roots::ClassSet;
use crate::{Cause, Context, Thread};

/// A smaller heap that has had no cycle is not worth a thread that watches for idleness.
const WATCHED_HEAP: usize = 64 << 20;
const STACK_SIZE: usize = 512 << 10;
/// A cycle gets a thread for this many processors.
const PROCESSORS_PER_THREAD: usize = 4;
/// How long a thread waits while others have the last of a stage's work.
const BUSY_WAIT: Duration = Duration::from_micros(100);
/// A cycle waits this many pause goals for a minor collection, before it asks for one.
const PAUSE_WAIT_GOALS: u32 = 3;
const MAX_PAUSE_WAIT: Duration = Duration::from_millis(200);
/// A program idles if it needs no collection and allocates at most [`IDLE_BYTES`] in this time.
const IDLE_TIME: Duration = Duration::from_secs(5);
const IDLE_BYTES: usize = 2 << 20;
/// It is then collected, but at most this often.
const IDLE_INTERVAL: Duration = Duration::from_secs(60);
/// Under stress a step has this few objects, and a sleep follows it.
const STRESS_STEP: u32 = 64;

impl Context {
    /// Wakes the collector's threads after a collection, or starts them once there is work for them.
    pub(super) fn wake_collector(&self) {
        let runtime = self.runtime();
        let has_cycle = self.heap().stage() != Stage::Idle;
        if runtime.collections.has_threads() {
            if has_cycle || self.heap().needs_prefault() {
                runtime.collections.notify();
            }
        } else if (has_cycle || self.heap().committed() >= WATCHED_HEAP) && runtime.collections.claim_threads() {
            let processors = || runtime.config.collector_threads.unwrap_or_else(ijen_os::limits::processors).get();
            let count =
                runtime.config.cycle_threads.map_or_else(|| processors() / PROCESSORS_PER_THREAD, NonZeroUsize::get);
            // If the system grants none, the threads that allocate do all the work.
            for index in 0..count.max(1) {
                let Ok(attachment) = self.attach_another(Some(0)) else { return };
                _ = attachment.spawn_with_stack("gc-cycle", STACK_SIZE, move |t| t.serve_cycles(index == 0));
            }
        }
    }

    fn step_cycle(&self) -> Progress {
        let runtime = self.runtime();
        // The shape of an archived class is defined only when the class is rebuilt.
        runtime.materialize_all();
        let budget = if runtime.config.heap.stress.is_some() { STRESS_STEP } else { Heap::STEP };
        // SAFETY: no collection runs while this thread does, and each gets the same roots.
        unsafe { self.heap().step(&ClassSet(&runtime), budget) }
    }
}

impl Thread {
    /// Only the thread that `leads` asks for collections.
    fn serve_cycles(&mut self, leads: bool) {
        let runtime = self.runtime();
        let collections = &runtime.collections;
        let pause_wait = runtime.config.heap.pause_goal.saturating_mul(PAUSE_WAIT_GOALS).min(MAX_PAUSE_WAIT);
        let mut last_idle: Option<Instant> = None;
        // The count of collections when the last one for idleness, and its cycles, had ended.
        let mut settled = None;
        let mut is_settling = false;
        loop {
            let seen = collections.count();
            if leads && runtime.heap.needs_prefault() {
                self.blocking(|| runtime.heap.prefault());
            }
            let progress = if self.heap().stage() == Stage::Idle { Progress::Idle } else { self.step_cycle() };
            match progress {
                Progress::Working if runtime.config.heap.stress.is_none() => self.poll(),
                Progress::Working | Progress::Busy => self.blocking(|| std::thread::sleep(BUSY_WAIT)),
                Progress::NeedsPause => {
                    if !self.blocking(|| collections.await_another(seen, pause_wait)) && leads {
                        self.try_collect(Request::Minor, Cause::Cycle);
                    }
                }
                Progress::Idle => {
                    if std::mem::take(&mut is_settling) {
                        settled = Some(seen);
                    }
                    let used = self.heap().used();
                    let is_idle = !self.blocking(|| collections.await_another(seen, IDLE_TIME))
                        && self.heap().used() <= used + IDLE_BYTES;
                    let is_due = settled != Some(seen) && last_idle.is_none_or(|time| time.elapsed() > IDLE_INTERVAL);
                    if leads && is_idle && is_due && self.try_collect(Request::Idle, Cause::Idle).is_some() {
                        last_idle = Some(Instant::now());
                        is_settling = true;
                    }
                }
            }
        }
    }

    /// Works for the cycle for as long as allocation is ahead of it.
    #[inline]
    pub(super) fn assist_cycle(&mut self) {
        while self.heap().needs_assistance() && self.step_cycle() == Progress::Working {
            self.poll();
        }
    }

    /// Frees what is dead now in a cycle, during which other threads go on.
    pub(super) fn run_cycle(&mut self, is_short_of_memory: bool, cause: Cause) {
        self.finish_cycle();
        while self.try_collect(Request::Cycle { is_short_of_memory }, cause).is_none() {}
        self.finish_cycle();
    }

    fn finish_cycle(&mut self) {
        let ended = |t: &Self| {
            let stats = t.heap().stats();
            stats.cycles.count + stats.full.count
        };
        let before = ended(self);
        while self.heap().stage() != Stage::Idle && ended(self) == before {
            match self.step_cycle() {
                Progress::Working | Progress::Idle => self.poll(),
                Progress::Busy => self.blocking(|| std::thread::sleep(BUSY_WAIT)),
                Progress::NeedsPause => {
                    if self.try_collect(Request::Minor, Cause::Cycle).is_some_and(|outcome| outcome.is_blocked) {
                        return;
                    }
                }
            }
        }
    }
}
