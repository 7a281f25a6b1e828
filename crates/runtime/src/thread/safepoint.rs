//! Stopping all threads.
//!
//! A thread is either running, and may touch the heap, or stopped: blocked, in native code, or waiting at a poll. The
//! thread that stops the world marks every other one and waits for those that it found running.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use parking_lot::{Condvar, Mutex};

use super::{Context, Peer, Thread, ThreadId};
use crate::{Runtime, Slot};

const RUNNING: u8 = 1;
const STOP_REQUESTED: u8 = 2;

#[derive(Default)]
pub(crate) struct Registry {
    state: Mutex<State>,
    all_stopped: Condvar,
    resumed: Condvar,
}

#[derive(Default)]
struct State {
    threads: BTreeMap<ThreadId, Peer>,
    last_id: u64,
    stopping: bool,
    still_running: usize,
}

impl Registry {
    pub(super) fn register(&self, make: impl FnOnce(ThreadId) -> Context) -> Peer {
        let mut state = self.state.lock();
        state.last_id += 1;
        #[allow(clippy::arc_with_non_send_sync, reason = "`Peer` limits what other threads reach")]
        let peer = Peer(Arc::new(make(ThreadId(state.last_id))));
        peer.0.state.store(if state.stopping { STOP_REQUESTED } else { 0 }, Relaxed);
        state.threads.insert(peer.id(), peer.clone());
        peer
    }

    pub(super) fn unregister(&self, id: ThreadId) {
        self.state.lock().threads.remove(&id);
    }
}

impl Runtime {
    /// The thread with this id, unless it has ended.
    pub fn thread(&self, id: ThreadId) -> Option<Peer> {
        self.threads.state.lock().threads.get(&id).cloned()
    }
}

/// All threads, stopped.
pub struct World(Vec<Peer>);

impl World {
    /// Every thread in order of creation, the one that stopped the others included.
    pub fn threads(&self) -> impl Iterator<Item = &Context> {
        self.0.iter().map(|peer| &*peer.0)
    }
}

impl Context {
    /// Whether the engine must call [`Thread::poll`], and check for stack overflow, before it goes on in `frame`.
    #[inline(always)]
    pub fn must_poll(&self, frame: *const Slot) -> bool {
        frame as usize >= self.poll.load(Relaxed)
    }
}

impl Thread {
    /// Lets a pending collection happen.
    pub fn poll(&mut self) {
        self.poll.store(if self.has_fault() { 0 } else { self.stack.limit() }, SeqCst);
        if self.state.load(SeqCst) & STOP_REQUESTED != 0 {
            self.blocking(|| ());
        }
    }

    /// Runs `work`, which may block and cannot touch the heap, while the thread counts as stopped.
    #[inline]
    pub fn blocking<T>(&mut self, work: impl FnOnce() -> T) -> T {
        // SAFETY: `work` cannot reach the thread, which is borrowed here.
        unsafe { self.leave_vm() };
        let result = work();
        // SAFETY: it left above.
        unsafe { self.enter_vm() };
        result
    }

    /// Makes the thread count as stopped.
    ///
    /// # Safety
    /// It is running, and nothing but [`Thread::enter_vm`] uses it next.
    #[inline]
    pub unsafe fn leave_vm(&mut self) {
        if self.state.fetch_sub(RUNNING, Release) & STOP_REQUESTED != 0 {
            self.report_stopped();
        }
    }

    /// Makes the thread run again, once the world does.
    ///
    /// # Safety
    /// It is stopped.
    #[inline]
    pub unsafe fn enter_vm(&mut self) {
        if self.state.compare_exchange(0, RUNNING, Acquire, Relaxed).is_err() {
            self.await_resumption();
        }
    }

    #[cold]
    fn report_stopped(&self) {
        let registry = &self.runtime.threads;
        let mut state = registry.state.lock();
        state.still_running -= 1;
        if state.still_running == 0 {
            registry.all_stopped.notify_one();
        }
    }

    #[cold]
    fn await_resumption(&self) {
        let registry = &self.runtime.threads;
        let mut state = registry.state.lock();
        while self.state.compare_exchange(0, RUNNING, Acquire, Relaxed).is_err() {
            registry.resumed.wait(&mut state);
        }
    }

    /// Runs `work` while every other thread is stopped.
    pub fn stop_the_world<T>(&mut self, work: impl FnOnce(&Context, &World) -> T) -> T {
        while !self.try_stop_others() {}
        self.while_stopped(work)
    }

    /// Like [`Thread::stop_the_world`], but `None` after waiting for another thread that got there first.
    pub(crate) fn try_stop_the_world<T>(&mut self, work: impl FnOnce(&Context, &World) -> T) -> Option<T> {
        self.try_stop_others().then(|| self.while_stopped(work))
    }

    fn try_stop_others(&mut self) -> bool {
        let runtime = self.runtime();
        let mut state = runtime.threads.state.lock();
        if state.stopping {
            drop(state);
            self.poll();
            return false;
        }
        state.stopping = true;
        let others = state.threads.values().filter(|peer| peer.id() != self.id);
        let running = others.filter(|peer| peer.0.state.fetch_or(STOP_REQUESTED, SeqCst) & RUNNING != 0);
        state.still_running = running.map(|peer| peer.0.poll.store(0, SeqCst)).count();
        while state.still_running > 0 {
            runtime.threads.all_stopped.wait(&mut state);
        }
        true
    }

    fn while_stopped<T>(&mut self, work: impl FnOnce(&Context, &World) -> T) -> T {
        let registry = &self.runtime.threads;
        let world = World(registry.state.lock().threads.values().cloned().collect());
        super::fault::restore_pages();
        let result = work(self, &world);
        let mut state = registry.state.lock();
        state.stopping = false;
        for peer in state.threads.values() {
            peer.0.state.fetch_and(!STOP_REQUESTED, Release);
        }
        registry.resumed.notify_all();
        result
    }
}
