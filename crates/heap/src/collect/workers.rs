//! The worker threads of a parallel collection, and the queue from which they take jobs.
//!
//! The workers start at the first collection that is large enough for them, and sleep between collections.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::*};
use std::thread;
use std::time::Duration;

use crossbeam_deque::{Injector, Steal};
use parking_lot::{Condvar, Mutex, MutexGuard};
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::layout::{ClassId, RawRef};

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

#[derive(Default)]
pub(super) struct Workers(Option<ThreadPool>);

impl Workers {
    /// Runs `main` on this thread and `work` on `threads - 1` others, or on as many as the system grants. Returns the
    /// results of `work`.
    pub fn run<T: Send>(&mut self, threads: usize, main: impl FnOnce(), work: impl Fn() -> T + Sync) -> Vec<T> {
        let size = |pool: &Option<ThreadPool>| pool.as_ref().map_or(0, ThreadPool::current_num_threads);
        if size(&self.0) < threads - 1 {
            let builder = ThreadPoolBuilder::new()
                .thread_name(|_| "gc-worker".into())
                .stack_size(STACK_SIZE + ijen_os::thread::stack_overhead());
            self.0 = builder.num_threads(threads - 1).build().ok().or(self.0.take());
        }
        let results = Mutex::new(Vec::new());
        match self.0.as_ref().filter(|_| threads > 1) {
            Some(pool) => pool.in_place_scope(|scope| {
                for _ in 0..size(&self.0).min(threads - 1) {
                    scope.spawn(|_| {
                        let result = work();
                        results.lock().push(result);
                    });
                }
                main();
            }),
            None => main(),
        }
        results.into_inner()
    }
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
    /// Some of the roots' stacks.
    Stacks(Range<usize>),
    /// What a class keeps alive.
    Class(ClassId),
    /// What the classes that are never unloaded keep alive.
    PermanentClasses,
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

    /// Takes a job, which the caller runs before it calls [`JobQueue::finish_one`].
    pub fn take(&self) -> Option<Job> {
        std::iter::repeat_with(|| self.queue.steal()).find(|steal| !steal.is_retry()).and_then(Steal::success)
    }

    pub fn finish_one(&self) {
        self.unfinished.fetch_sub(1, Release);
    }

    pub fn is_finished(&self) -> bool {
        self.unfinished.load(Acquire) == 0
    }

    /// Runs jobs until none is left and no thread can add more.
    pub fn work(&self, mut run: impl FnMut(Job)) {
        let mut idle_polls = 0;
        while !self.is_finished() {
            if let Some(job) = self.take() {
                run(job);
                self.finish_one();
                idle_polls = 0;
            } else if idle_polls < YIELDS {
                idle_polls += 1;
                thread::yield_now();
            } else {
                thread::sleep(IDLE_SLEEP);
            }
        }
    }
}
