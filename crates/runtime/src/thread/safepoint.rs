//! Safepoints: stopping all threads.
//!
//! A thread is either running, and may touch the heap, or stopped: blocked, in native code, or waiting at a poll. The
//! thread that stops the world marks every other one and waits for those that it found running.
//!
//! A thread starts to run with a fence, so it sees a mark or its requester sees it running. It stops without one, and may
//! then miss a mark while it still seems to run. So a requester that waits looks again after [`RECHECK`].

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::{Context, Peer, Thread, ThreadRoot};
use crate::{Activity, Runtime, Safepoint, Slot, ThreadId};

pub(super) const RECHECK: Duration = Duration::from_millis(1);

// The bits of a thread's state. It can start to run only while all are clear.
/// Another thread is stopping the world.
const STOP_REQUESTED: u8 = 2;
/// Another thread wants or has a handshake with it.
pub(super) const HANDSHAKE: u8 = 4;
pub(super) const SUSPENDED: u8 = 8;
/// It is waiting to run again.
pub(super) const RESUMING: u8 = 16;

#[derive(Default)]
pub(crate) struct Registry {
    pub(super) state: Mutex<State>,
    all_stopped: Condvar,
    resumed: Condvar,
    /// Wakes the threads that wait for a handshake.
    pub(super) changed: Condvar,
    pub(super) times_waits: AtomicBool,
}

#[derive(Default)]
pub(super) struct State {
    pub threads: BTreeMap<ThreadId, Peer>,
    last_id: u64,
    stopping: bool,
    /// The threads that a safepoint may have to wait for.
    awaited: Vec<Peer>,
}

impl State {
    fn have_all_stopped(&mut self) -> bool {
        while self.awaited.pop_if(|peer| !peer.0.is_running.load(SeqCst)).is_some() {}
        self.awaited.is_empty()
    }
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
        self.changed.notify_all();
    }

    /// Wakes the waiting threads, after a change that may let one run again.
    pub(super) fn notify_all(&self) {
        self.resumed.notify_all();
        self.changed.notify_all();
    }
}

impl Runtime {
    /// The thread with this id, unless it has ended.
    pub fn thread(&self, id: ThreadId) -> Option<Peer> {
        self.threads.state.lock().threads.get(&id).cloned()
    }

    /// Every thread that has not ended, in order of creation.
    pub fn all_threads(&self) -> Vec<Peer> {
        self.threads.state.lock().threads.values().cloned().collect()
    }
}

/// All threads, stopped. Only the thread that has stopped them may use their contexts, so this cannot be shared:
///
/// ```compile_fail,E0277
/// # fn race(world: &ijen_runtime::World) {
/// std::thread::scope(|scope| _ = scope.spawn(|| world.threads().count()));
/// # }
/// ```
pub struct World(Vec<Peer>, PhantomData<*const Context>);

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

    /// Makes the thread's next poll take its slow path.
    pub(super) fn request_poll(&self) {
        self.poll.store(0, SeqCst);
        self.compiled_poll.store(usize::MAX, SeqCst);
    }

    /// Asks the thread to stop, and returns whether it was running. The caller has locked the registry.
    pub(super) fn mark(&self, request: u8) -> bool {
        self.state.fetch_or(request, SeqCst);
        self.is_running.load(SeqCst).then(|| self.request_poll()).is_some()
    }

    /// Whether a fault or another thread has left an exception for the next poll.
    pub fn must_throw(&self) -> bool {
        self.has_fault() || self.own(ThreadRoot::AsyncException).is_some()
    }
}

/// Makes a stopped thread run again, even on a panic: whoever catches that has the thread back, and may use the heap.
struct ResumeOnDrop<'t>(&'t mut Thread);

impl Drop for ResumeOnDrop<'_> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `blocking` has stopped the thread.
        unsafe { self.0.enter_vm() };
    }
}

impl Thread {
    /// Lets a pending collection or handshake happen.
    pub fn poll(&mut self) {
        self.poll.store(self.stack.limit(), SeqCst);
        self.compiled_poll.store(self.compiled_stack_limit(), SeqCst);
        if self.must_throw() {
            self.request_poll();
        }
        self.take_samples();
        if self.state.load(SeqCst) & (STOP_REQUESTED | HANDSHAKE) != 0 {
            self.is_at_poll.set(true);
            self.blocking(|| ());
            self.is_at_poll.set(false);
        }
    }

    /// Runs `work`, which may block and cannot touch the heap, while the thread counts as stopped.
    #[inline]
    pub fn blocking<T>(&mut self, work: impl FnOnce() -> T) -> T {
        // SAFETY: `work` cannot reach the thread, which is borrowed here.
        unsafe { self.leave_vm() };
        let _resume = ResumeOnDrop(self);
        work()
    }

    /// Makes the thread count as stopped.
    ///
    /// # Safety
    /// It is running, and nothing but [`Thread::enter_vm`] uses it next.
    #[inline]
    pub unsafe fn leave_vm(&mut self) {
        self.is_running.store(false, Release);
        if self.state.load(Relaxed) & (STOP_REQUESTED | HANDSHAKE) != 0 {
            self.report_stopped();
        }
    }

    /// Makes the thread run again, once nothing holds it back.
    ///
    /// # Safety
    /// It is stopped.
    #[inline]
    pub unsafe fn enter_vm(&mut self) {
        self.is_running.store(true, SeqCst);
        if self.state.load(SeqCst) != 0 {
            self.await_resumption();
        }
    }

    #[cold]
    fn report_stopped(&self) {
        let registry = &self.runtime.threads;
        if registry.state.lock().have_all_stopped() {
            registry.all_stopped.notify_one();
        }
        registry.changed.notify_all();
    }

    #[cold]
    fn await_resumption(&self) {
        self.is_running.store(false, Release);
        self.report_stopped();
        let registry = &self.runtime.threads;
        let mut state = registry.state.lock();
        self.state.fetch_or(RESUMING, Relaxed);
        while self.state.compare_exchange(RESUMING, 0, Acquire, Relaxed).is_err() {
            registry.resumed.wait(&mut state);
        }
        // Marks are set under the lock.
        self.is_running.store(true, Relaxed);
        registry.changed.notify_all();
    }

    /// Runs `work` while every other thread is stopped. Logs call that safepoint `operation`.
    pub fn stop_the_world<T>(&mut self, operation: &'static str, work: impl FnOnce(&Context, &World) -> T) -> T {
        loop {
            let requested = Instant::now();
            if self.try_stop_others() {
                return self.while_stopped(operation, requested, work);
            }
        }
    }

    /// Like [`Thread::stop_the_world`], but `None` after waiting for another thread that got there first.
    pub(crate) fn try_stop_the_world<T>(
        &mut self,
        operation: &'static str,
        work: impl FnOnce(&Context, &World) -> T,
    ) -> Option<T> {
        let requested = Instant::now();
        self.try_stop_others().then(|| self.while_stopped(operation, requested, work))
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
        let State { threads, awaited, .. } = &mut *state;
        for peer in threads.values().filter(|peer| peer.id() != self.id) {
            if peer.0.mark(STOP_REQUESTED) {
                awaited.push(peer.clone());
            }
        }
        while !state.have_all_stopped() {
            runtime.threads.all_stopped.wait_for(&mut state, RECHECK);
        }
        true
    }

    fn while_stopped<T>(
        &mut self,
        operation: &'static str,
        requested: Instant,
        work: impl FnOnce(&Context, &World) -> T,
    ) -> T {
        let reached = Instant::now();
        let registry = &self.runtime.threads;
        let world = World(self.runtime.all_threads(), PhantomData);
        self.report(Activity::Stopped);
        let result = work(self, &world);
        let mut state = registry.state.lock();
        state.stopping = false;
        for peer in state.threads.values() {
            peer.0.state.fetch_and(!STOP_REQUESTED, Release);
        }
        let ended = Instant::now();
        registry.notify_all();
        drop(state);
        self.report(Activity::Safepoint(&Safepoint { operation, requested, reached, ended }));
        result
    }
}
