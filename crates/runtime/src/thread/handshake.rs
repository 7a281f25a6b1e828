//! Handshakes: stopping one thread while the others run.
//!
//! The requester marks its target, waits until that is stopped, works on its context, and clears the mark. Three rules
//! keep this sound and free of deadlock:
//!
//! - The requester is running while it works, so no collection overlaps the work.
//! - It is stopped while it waits, so collections and other handshakes need not wait for it.
//! - If it is itself marked or suspended while it waits, it takes back its marks and starts again later. So of two
//!   threads that ask for each other, one gives way.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use super::safepoint::{HANDSHAKE, RECHECK, RESUMING, SUSPENDED, State};
use super::{Context, Peer, Thread, ThreadRoot};

struct Request<'a> {
    target: &'a Peer,
    /// Whether this request has set the target's [`HANDSHAKE`] bit, which one request owns at a time.
    has_marked: bool,
}

enum Step {
    Mark,
    Wait,
    Work,
    /// The target has ended. The collector no longer updates its context.
    Abandon,
}

impl Request<'_> {
    fn next_step(&self, registry: &State) -> Step {
        let state = self.target.0.state.load(Acquire);
        if !registry.threads.contains_key(&self.target.id()) {
            Step::Abandon
        } else if self.has_marked {
            if self.target.0.is_running.load(SeqCst) { Step::Wait } else { Step::Work }
        } else if state & HANDSHAKE != 0 || state & (RESUMING | SUSPENDED) == RESUMING {
            // A thread that has been released gets to run first. Otherwise repeated handshakes could starve it.
            Step::Wait
        } else {
            Step::Mark
        }
    }

    /// Asks the target to stop. The caller has locked the registry.
    fn mark(&mut self) {
        self.has_marked = true;
        self.target.0.mark(HANDSHAKE);
    }

    /// Lets the target go on, if this request has marked it. The caller has locked the registry.
    fn unmark(&mut self) {
        if std::mem::take(&mut self.has_marked) {
            self.target.0.state.fetch_and(!HANDSHAKE, Release);
            self.target.0.runtime.threads.notify_all();
        }
    }
}

impl Thread {
    /// Runs `work` with this thread's context and that of `target`, which is stopped meanwhile or is this thread. `None`
    /// if the target has ended.
    pub fn handshake<T>(&mut self, target: &Peer, work: impl FnOnce(&Context, &Context) -> T) -> Option<T> {
        let mut work = Some(work);
        let mut result = None;
        self.handshake_each([target], |own, other| result = work.take().map(|work| work(own, other)));
        result
    }

    /// Does a [`Thread::handshake`] with each target, in the order in which they stop. None of them waits for another
    /// to stop.
    pub fn handshake_each<'a>(
        &mut self,
        targets: impl IntoIterator<Item = &'a Peer>,
        mut work: impl FnMut(&Context, &Context),
    ) {
        let mut requests: Vec<_> = targets.into_iter().map(|target| Request { target, has_marked: false }).collect();
        loop {
            requests.retain_mut(|request| !self.try_complete(request, &mut work));
            if requests.is_empty() {
                return;
            }
            self.await_targets(&mut requests);
        }
    }

    /// Takes a request as far as it goes without waiting; true if it is over.
    fn try_complete(&self, request: &mut Request<'_>, work: &mut dyn FnMut(&Context, &Context)) -> bool {
        if request.target.id() == self.id {
            work(self, self);
            return true;
        }
        let mut registry = self.runtime.threads.state.lock();
        loop {
            match request.next_step(&registry) {
                Step::Mark => request.mark(),
                Step::Wait => return false,
                Step::Work => {
                    parking_lot::MutexGuard::unlocked(&mut registry, || work(self, &request.target.0));
                    break;
                }
                Step::Abandon => break,
            }
        }
        request.unmark();
        true
    }

    /// Stops this thread until a request can go on, or until all have had to start again.
    fn await_targets(&mut self, requests: &mut [Request<'_>]) {
        let runtime = self.runtime();
        // SAFETY: the thread is running, and only its atomic state is used until it runs again.
        unsafe { self.leave_vm() };
        let mut registry = runtime.threads.state.lock();
        while self.state.load(Relaxed) & (HANDSHAKE | SUSPENDED) == 0 {
            let can_go_on = requests.iter().any(|request| !matches!(request.next_step(&registry), Step::Wait));
            if can_go_on && self.state.load(Acquire) == 0 {
                return self.is_running.store(true, Relaxed);
            }
            runtime.threads.changed.wait_for(&mut registry, RECHECK);
        }
        for request in requests {
            request.unmark();
        }
        drop(registry);
        // SAFETY: it left above.
        unsafe { self.enter_vm() };
    }

    /// Keeps a thread, which may be this one, from running until [`Peer::resume`]. Native code that it is in goes on
    /// until it returns or calls the VM. Suspensions do not nest.
    pub fn suspend(&mut self, target: &Peer) {
        self.handshake(target, |own, other| own.mark_suspended(other));
        if target.id() == self.id {
            self.blocking(|| ());
        }
    }
}

impl Context {
    /// Does [`Thread::suspend`] within a handshake. If `other` is this thread, it stops when it next blocks.
    pub fn mark_suspended(&self, other: &Self) {
        other.state.fetch_or(SUSPENDED, SeqCst);
        // It may just have been chosen as the next to enter a monitor, which another must now do instead.
        if let Some(monitor) = other.own(ThreadRoot::Blocker) {
            self.wake_entrant(monitor);
        }
    }

    /// Whether [`Thread::suspend`] is in force for this thread.
    pub fn is_suspended(&self) -> bool {
        self.state.load(SeqCst) & SUSPENDED != 0
    }
}

impl Peer {
    /// Ends a [`Thread::suspend`], if one is in force.
    pub fn resume(&self) {
        let registry = &self.0.runtime.threads;
        let _locked = registry.state.lock();
        self.0.state.fetch_and(!SUSPENDED, SeqCst);
        registry.notify_all();
    }
}
