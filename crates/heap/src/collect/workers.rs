//! The worker threads of a parallel collection, and the queue from which they take jobs.
//!
//! Workers are started for one phase and end with it. That costs about 50 µs each, which only large collections can
//! afford, and spares every other program a pool of idle threads.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::*};
use std::thread;
use std::time::Duration;

use crossbeam_deque::{Injector, Steal};
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::layout::RawRef;

/// The stack size of a worker, which is small because nothing that it runs recurses.
const STACK_SIZE: usize = 256 << 10;
/// How often a thread yields before it sleeps. Most waits are shorter than being woken takes.
const YIELDS: u32 = 200;
/// How long a worker that has long found no job sleeps before it looks again.
const IDLE_SLEEP: Duration = Duration::from_micros(50);
/// A thread scans this many objects between looks at whether others need work.
pub(super) const SHARING_PERIOD: u64 = 1024;
/// The elements of a longer array are scanned in jobs of this many, which also keeps the stacks short.
pub(super) const ARRAY_SLICE: u32 = 2048;
/// A mark stack up to this deep is assumed to be the path through a tree, whose oldest entry is half of the work.
const SHALLOW_STACK: usize = 64;

/// Runs `main` on this thread and `work` on `threads - 1` new ones, or on as many as the system grants. Returns the
/// results of `work`.
pub(super) fn run_in_parallel<T: Send>(threads: usize, main: impl FnOnce(), work: impl Fn() -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let start =
            |_| thread::Builder::new().name("collector".into()).stack_size(STACK_SIZE).spawn_scoped(scope, &work);
        let workers: Vec<_> = (1..threads).map(start).map_while(Result::ok).collect();
        main();
        workers.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}

/// A mutex with a condition variable, for waits that are mostly short.
#[derive(Default)]
pub(super) struct Monitor<T> {
    state: Mutex<T>,
    changed: Condvar,
}

impl<T> Monitor<T> {
    pub fn change<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let result = change(&mut self.state.lock());
        self.changed.notify_all();
        result
    }

    pub fn wait_until(&self, ready: impl Fn(&T) -> bool) -> MutexGuard<'_, T> {
        for _ in 0..YIELDS {
            if let Some(state) = self.state.try_lock().filter(|state| ready(state)) {
                return state;
            }
            thread::yield_now();
        }
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| !ready(state));
        state
    }
}

/// A part of tracing that any thread may do.
pub(super) enum Job {
    /// Objects that have been reached but not scanned.
    Objects(Vec<RawRef>),
    /// Some elements of an array of references.
    Elements { array: RawRef, indices: Range<u32> },
    /// A range of the old generation, for its remembered slots.
    Remembered(Range<u32>),
}

/// The jobs of one phase, which all its workers share.
#[derive(Default)]
pub(super) struct JobQueue {
    queue: Injector<Job>,
    /// The jobs that are queued or running. Only a running job adds more, so the phase ends when this reaches zero.
    unfinished: AtomicUsize,
}

impl JobQueue {
    pub fn add(&self, jobs: impl IntoIterator<Item = Job>) {
        for job in jobs {
            self.unfinished.fetch_add(1, Relaxed);
            self.queue.push(job);
        }
    }

    /// Splits the `len` elements of a large reference array into jobs.
    #[cold]
    pub fn add_elements(&self, array: RawRef, len: u32) {
        let slice = |index| Job::Elements { array, indices: index * ARRAY_SLICE..len.min((index + 1) * ARRAY_SLICE) };
        self.add((0..len.div_ceil(ARRAY_SLICE)).map(slice));
    }

    /// Makes a job of the oldest part of `stack`, unless there is one for the next idle thread already.
    #[cold]
    pub fn share(&self, stack: &mut Vec<RawRef>) {
        if stack.len() > 1 && self.queue.is_empty() {
            let count = if stack.len() > SHALLOW_STACK { stack.len() / 2 } else { 1 };
            self.add([Job::Objects(stack.drain(..count).collect())]);
        }
    }

    /// Runs jobs until none is left and no thread can add more.
    pub fn work(&self, mut run: impl FnMut(Job)) {
        let mut idle_polls = 0;
        while self.unfinished.load(Acquire) != 0 {
            match self.queue.steal() {
                Steal::Success(job) => {
                    run(job);
                    self.unfinished.fetch_sub(1, Release);
                    idle_polls = 0;
                }
                Steal::Retry => {}
                Steal::Empty if idle_polls < YIELDS => {
                    idle_polls += 1;
                    thread::yield_now();
                }
                Steal::Empty => thread::sleep(IDLE_SLEEP),
            }
        }
    }
}
