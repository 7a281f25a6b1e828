//! Monitors (JVMS §2.11.10, JLS §17.1, §17.2).
//!
//! A header bit says that a monitor is held, and the holder is the thread that has the object on its lock stack. The
//! threads that wait for or on it are in a side table, for only as long as they wait; two more bits say when to look.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::time::Duration;

use ijen_heap::{Obj, SideTable};

use super::lock_stack::{HeldLock, LockOwner};
use super::{Context, Handle, Peer, Thread, ThreadRoot, ThreadStatus};
use crate::{Exception, Global, Notice, ThreadId, Thrown, Wait};

pub(super) const HELD: u32 = 1;
pub(super) const HAS_ENTRANTS: u32 = 2;
const HAS_WAITERS: u32 = 4;
const _: () = assert!(HELD | HAS_ENTRANTS | HAS_WAITERS == ijen_heap::layout::LOCK_BITS);

/// The header word with the three lock bits.
#[inline(always)]
fn lock_word(object: Obj<'_>) -> &std::sync::atomic::AtomicU32 {
    // SAFETY: this module changes only the lock bits.
    unsafe { object.header() }
}

/// How often to retry before parking. The pause doubles, as each look takes the header's cache line from the holder.
const SPINS: u32 = 8;

/// A position in a monitor's queues. A later one is greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(pub u64);

impl Ticket {
    fn next() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

#[derive(Default)]
pub(crate) struct Queues {
    entrants: VecDeque<Peer>,
    waiters: VecDeque<(Ticket, Peer)>,
    /// The objects of virtual threads that have left their carriers.
    unmounted_entrants: BTreeMap<Ticket, Global>,
    unmounted_waiters: BTreeMap<Ticket, Global>,
    /// Whether the present change takes off an entrant to wake it. Then the header does not show the others, so that no
    /// more are woken in vain, until that successor has had its turn and updates the queues again.
    has_successor: bool,
}

/// Only running threads lock it, and they do not stop meanwhile. Each object is kept alive by the threads that wait.
pub(crate) type Monitors = SideTable<Queues>;

#[inline(always)]
pub(super) fn try_acquire(object: Obj<'_>) -> bool {
    let header = lock_word(object);
    let old = header.load(Relaxed);
    old & HELD == 0 && header.compare_exchange(old, old | HELD, Acquire, Relaxed).is_ok()
}

fn spin_to_acquire(object: Obj<'_>) -> bool {
    (0..SPINS).any(|attempt| {
        for _ in 0..1 << attempt {
            std::hint::spin_loop();
        }
        try_acquire(object)
    })
}

fn thread_in(cell: &AtomicU64) -> Option<ThreadId> {
    Some(ThreadId(cell.load(Relaxed))).filter(|id| id.0 != 0)
}

/// Marks a monitor as wanted, and tells whether it is held. If so its holder sees the mark when it leaves.
fn announce_entrant(object: Obj<'_>) -> bool {
    lock_word(object).fetch_or(HAS_ENTRANTS, SeqCst) & HELD != 0
}

impl Context {
    /// Changes an object's queues, and keeps its header true to them.
    fn update_queues<T>(&self, object: Obj<'_>, change: impl FnOnce(&mut Queues) -> T) -> T {
        let mut table = self.runtime.monitors.lock(object.raw());
        let queues = table.entry(object.raw()).or_default();
        let result = change(queues);
        let bits = if queues.entrants.is_empty() && queues.unmounted_entrants.is_empty() { 0 } else { HAS_ENTRANTS }
            | if queues.waiters.is_empty() && queues.unmounted_waiters.is_empty() { 0 } else { HAS_WAITERS };
        let shown = if std::mem::take(&mut queues.has_successor) { bits & !HAS_ENTRANTS } else { bits };
        _ = lock_word(object).fetch_update(SeqCst, Relaxed, |old| Some(old & !(HAS_ENTRANTS | HAS_WAITERS) | shown));
        if bits == 0 {
            table.remove(&object.raw());
        }
        result
    }

    #[inline]
    pub(super) fn release_monitor(&self, object: Obj<'_>) {
        if lock_word(object).fetch_sub(HELD, Release) & HAS_ENTRANTS != 0 {
            self.wake_entrant(object);
        }
    }

    /// Wakes a thread that waits to enter a monitor, which this one has just released.
    #[cold]
    pub fn wake_entrant(&self, object: Obj<'_>) {
        // One of each kind, as the unmounted one may find no carrier while those are all blocked here.
        let (mut mounted, unmounted) = self.update_queues(object, |queues| {
            queues.has_successor = true;
            (queues.entrants.pop_front(), queues.unmounted_entrants.pop_first())
        });
        if let Some((_, thread)) = unmounted {
            self.runtime.library.threads.unblock(self, thread);
        }
        while let Some(Peer(next)) = mounted {
            next.signaller.store(self.id.0, Relaxed);
            next.signalled.store(true, SeqCst);
            next.wake();
            if !next.is_suspended() {
                break;
            }
            // That one tries when it is resumed, and the others must not wait for that.
            mounted = self.update_queues(object, |queues| queues.entrants.pop_front());
        }
    }

    /// Whether any thread holds the object's monitor.
    pub fn is_locked(&self, object: Obj<'_>) -> bool {
        lock_word(object).load(Relaxed) & HELD != 0
    }

    /// Takes the monitor for a virtual thread that has a lock entry for it, or else queues that thread for
    /// [`crate::JavaThreads::unblock`].
    pub fn acquire_or_queue(&self, object: Obj<'_>, thread: Obj<'_>) -> Option<Ticket> {
        while !try_acquire(object) {
            let ticket = Ticket::next();
            let enqueue = |queues: &mut Queues| {
                let is_held = announce_entrant(object);
                if is_held {
                    queues.unmounted_entrants.insert(ticket, Global::strong(self, thread));
                }
                is_held
            };
            if self.update_queues(object, enqueue) {
                return Some(ticket);
            }
        }
        None
    }

    /// Gives up a monitor for a virtual thread that waits on it unmounted, and keeps its lock entries.
    ///
    /// # Safety
    /// The thread holds the monitor, and leaves none of those entries before it has acquired the monitor again.
    pub unsafe fn queue_and_release(&self, object: Obj<'_>, thread: Obj<'_>) -> Ticket {
        let ticket = Ticket::next();
        let thread = Global::strong(self, thread);
        self.update_queues(object, |queues| queues.unmounted_waiters.insert(ticket, thread));
        self.release_monitor(object);
        ticket
    }

    /// Takes a virtual thread that runs again off a monitor's queues; true if it was still waiting to be notified.
    pub fn leave_queues(&self, object: Obj<'_>, ticket: Ticket) -> bool {
        let (waiter, entrant) = self.update_queues(object, |queues| {
            (queues.unmounted_waiters.remove(&ticket), queues.unmounted_entrants.remove(&ticket))
        });
        let was_waiting = waiter.is_some();
        for thread in waiter.into_iter().chain(entrant) {
            thread.release(self);
        }
        was_waiting
    }

    /// [`Thread::notify`]; `None` unless this thread holds the monitor.
    pub fn try_notify(&self, object: Obj<'_>, all: bool) -> Option<()> {
        let is_owner = self.holds_lock(object);
        if is_owner && lock_word(object).load(Relaxed) & HAS_WAITERS != 0 {
            self.update_queues(object, |queues| while self.notify_one(queues) && all {});
        }
        is_owner.then_some(())
    }

    /// Makes the longest waiter an entrant; false if there is none.
    fn notify_one(&self, queues: &mut Queues) -> bool {
        let mounted = queues.waiters.front().map_or(Ticket(u64::MAX), |&(ticket, _)| ticket);
        if let Some(first) = queues.unmounted_waiters.first_entry().filter(|first| *first.key() < mounted) {
            let (ticket, thread) = first.remove_entry();
            if let Some(thread) = thread.get(self) {
                self.runtime.library.threads.notify_unmounted(self, thread);
            }
            queues.unmounted_entrants.insert(ticket, thread);
            return true;
        }
        let Some((_, waiter)) = queues.waiters.pop_front() else { return false };
        // Only a field of its `Thread` object is written, as the collector would reach it.
        self.runtime.library.threads.set_thread_status(&waiter.0, ThreadStatus::Blocked);
        waiter.0.notifier.store(self.id.0, Relaxed);
        queues.entrants.push_back(waiter);
        true
    }

    fn peer(&self) -> Peer {
        self.runtime.thread(self.id).expect("a running thread is registered")
    }
}

impl Thread {
    /// Enters a monitor.
    pub fn lock(&mut self, object: Handle, owner: LockOwner) {
        if !self.try_lock(self.obj(object), owner) {
            self.announce(Notice::Contending(object));
            self.acquire(object, false);
            self.with_locks(|locks| locks.push(HeldLock { object: self.obj(object).raw(), recursive: false, owner }));
            self.announce(Notice::Entered(object));
        }
    }

    /// Enters a monitor for the innermost frame. A virtual thread may leave its carrier instead of blocking it, and
    /// then the result is that of [`Context::leave_continuation`].
    pub fn lock_or_unmount(&mut self, object: Handle, owner: LockOwner) -> Result<(), Thrown> {
        if !self.carries_virtual_thread() || self.holds_lock(self.obj(object)) {
            self.lock(object, owner);
            return Ok(());
        }
        let is_contended = !spin_to_acquire(self.obj(object));
        if is_contended {
            self.announce(Notice::Contending(object));
        }
        self.with_locks(|locks| locks.push(HeldLock { object: self.obj(object).raw(), recursive: false, owner }));
        if !is_contended {
            return Ok(());
        }
        self.set_own(ThreadRoot::Blocker, Some(self.obj(object)));
        let acquired = self.runtime().library.threads.unmount_to_enter(self, object);
        self.set_own(ThreadRoot::Blocker, None);
        if !acquired? {
            self.acquire(object, false);
        }
        self.announce(Notice::Entered(object));
        Ok(())
    }

    /// Runs `work` inside an object's monitor.
    pub fn synchronized<T>(&mut self, object: Handle, work: impl FnOnce(&mut Self) -> T) -> T {
        self.lock(object, LockOwner::NATIVE);
        let result = work(self);
        self.unlock(self.obj(object), LockOwner::NATIVE);
        result
    }

    /// Blocks until the monitor is acquired. A thread that `was_queued` is a successor, and has had its wait counted.
    fn acquire(&mut self, handle: Handle, mut was_queued: bool) {
        let mut start = None;
        loop {
            let object = self.obj(handle);
            if spin_to_acquire(object) {
                if was_queued {
                    self.update_queues(object, |_| ());
                }
                self.set_own(ThreadRoot::Blocker, None);
                self.report_wait(start, Wait::Monitor { monitor: object, previous_owner: thread_in(&self.signaller) });
                return;
            }
            self.set_own(ThreadRoot::Blocker, Some(object));
            let peer = self.peer();
            let queued = self.update_queues(object, |queues| {
                let held = announce_entrant(object);
                if held {
                    queues.entrants.push_back(peer);
                }
                held
            });
            if queued {
                if !std::mem::replace(&mut was_queued, true) {
                    self.count_wait(ThreadStatus::Blocked);
                    start = self.start_of_wait();
                }
                self.await_signal();
            }
        }
    }

    fn await_signal(&mut self) {
        self.block_until(ThreadStatus::Blocked, None, |context| context.signalled.swap(false, SeqCst));
    }

    fn throw_not_owner(&mut self) -> Thrown {
        self.throw(Exception::IllegalMonitorStateException, "current thread is not owner")
    }

    /// `Object.wait` (JLS §17.2.1).
    pub fn wait(&mut self, handle: Handle, timeout: Option<Duration>) -> Result<(), Thrown> {
        if !self.holds_lock(self.obj(handle)) {
            return Err(self.throw_not_owner());
        }
        if self.is_interrupted(true) {
            return Err(self.raise(Exception::InterruptedException));
        }
        let object = self.obj(handle);
        let peer = self.peer();
        self.set_own(ThreadRoot::Blocker, Some(object));
        self.update_queues(object, |queues| queues.waiters.push_back((Ticket::next(), peer)));
        // Another thread can reach the lock entries in a handshake. Leaving one must not release the monitor twice.
        self.set_holding_entry(object, false);
        self.release_monitor(object);
        let status = ThreadStatus::Waiting { timed: timeout.is_some() };
        self.count_wait(status);
        let start = self.start_of_wait();
        self.block_until(status, timeout, |context| context.signalled.load(SeqCst) || context.is_interrupted(false));
        let notified = self.signalled.load(SeqCst)
            || self.update_queues(self.obj(handle), |queues| {
                let position = queues.waiters.iter().position(|(_, waiter)| waiter.id() == self.id);
                position.and_then(|position| queues.waiters.remove(position)).is_none()
            });
        if notified {
            self.count_wait(ThreadStatus::Blocked);
            self.await_signal();
        }
        self.acquire(handle, notified);
        if !self.set_holding_entry(self.obj(handle), true) {
            self.release_monitor(self.obj(handle));
        }
        self.runtime.library.threads.set_thread_status(self, ThreadStatus::Runnable);
        let notifier = thread_in(&self.notifier).filter(|_| notified);
        self.report_wait(start, Wait::Notification { monitor: self.obj(handle), timeout, notifier });
        // JLS §17.2.4: a notification is never lost to an interrupt.
        if !notified && self.is_interrupted(true) {
            return Err(self.raise(Exception::InterruptedException));
        }
        Ok(())
    }

    /// `Object.notify`, or `notifyAll` (JLS §17.2.2).
    pub fn notify(&mut self, handle: Handle, all: bool) -> Result<(), Thrown> {
        self.try_notify(self.obj(handle), all).ok_or_else(|| self.throw_not_owner())
    }
}
