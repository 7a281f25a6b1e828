//! Sharing a collection between threads.
//!
//! Helpers are started for one phase and end with it. That costs about 50 µs each, which only large collections can
//! afford, and spares every other program a pool of idle threads.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use parking_lot::{Condvar, Mutex, MutexGuard};

/// Nothing that a helper runs recurses.
const STACK_SIZE: usize = 256 << 10;
/// How often a thread yields before it sleeps. Most waits are shorter than being woken takes.
const YIELDS: u32 = 200;
/// A thread scans this many objects between looks at whether others need work.
pub(super) const SHARING_PERIOD: u64 = 1024;
/// The elements of a longer array are scanned in jobs of this many, which also keeps the stacks short.
pub(super) const SLICE: u32 = 2048;
/// A stack up to this deep is taken for the path through a tree, whose oldest entry stands for half the work.
const PATH: usize = 64;

/// Runs `lead` on this thread, and `help` on as many of `threads - 1` others as the system grants.
pub(super) fn together<T: Send>(threads: usize, lead: impl FnOnce(), help: impl Fn() -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let start =
            |_| thread::Builder::new().name("collector".into()).stack_size(STACK_SIZE).spawn_scoped(scope, &help);
        let helpers: Vec<_> = (1..threads).map(start).map_while(Result::ok).collect();
        lead();
        helpers.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}

/// State that threads wait on, mostly for a short time.
#[derive(Default)]
pub(super) struct Watched<T> {
    state: Mutex<T>,
    changed: Condvar,
}

impl<T> Watched<T> {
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
    Objects(Vec<u32>),
    /// Some elements of an array of references.
    Elements { array: u32, indices: Range<u32> },
    /// A stretch of the old generation, for its remembered slots.
    Remembered(Range<u32>),
}

#[derive(Default)]
pub(super) struct Jobs {
    board: Watched<Board>,
    /// Spares busy threads the lock.
    has_waiting: AtomicBool,
}

#[derive(Default)]
struct Board {
    waiting: Vec<Job>,
    running: usize,
}

impl Jobs {
    pub fn add(&self, jobs: impl IntoIterator<Item = Job>) {
        self.board.change(|board| {
            board.waiting.extend(jobs);
            self.has_waiting.store(!board.waiting.is_empty(), Relaxed);
        });
    }

    #[cold]
    pub fn add_elements(&self, array: u32, len: u32) {
        let slice = |index| Job::Elements { array, indices: index * SLICE..len.min((index + 1) * SLICE) };
        self.add((0..len.div_ceil(SLICE)).rev().map(slice));
    }

    /// Makes a job of the oldest part of `stack`, unless there is one for the next idle thread already.
    #[cold]
    pub fn share(&self, stack: &mut Vec<u32>) {
        if stack.len() > 1 && !self.has_waiting.load(Relaxed) {
            let count = if stack.len() > PATH { stack.len() / 2 } else { 1 };
            self.add([Job::Objects(stack.drain(..count).collect())]);
        }
    }

    /// Runs jobs until none is left and no thread can add more.
    pub fn work(&self, mut run: impl FnMut(Job)) {
        loop {
            let mut board = self.board.wait_until(|board| !board.waiting.is_empty() || board.running == 0);
            let Some(job) = board.waiting.pop() else { return };
            board.running += 1;
            self.has_waiting.store(!board.waiting.is_empty(), Relaxed);
            drop(board);
            run(job);
            self.board.change(|board| board.running -= 1);
        }
    }
}
