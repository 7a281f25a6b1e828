//! Holding off collections while native code has the address of an object, since the collector cannot pin one.
//!
//! Such a thread counts as stopped, so nothing but a collection waits for it. A collection waits only for a moment:
//! after that, threads allocate in the old generation for as long as the heap has room.

use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use crate::{Context, Thread};

/// Too few bytes to start a thread and have it do something.
const LITTLE_ROOM: usize = 1 << 20;

thread_local! {
    /// The sections that this thread has begun and not ended.
    static OWN_SECTIONS: Cell<usize> = const { Cell::new(0) };
}

impl Context {
    /// Whether the heap is all but full while open sections keep it from being collected.
    pub fn is_allocation_stalled(&self) -> bool {
        self.runtime().gc_locker.is_locked() && self.heap().overdue_room() < LITTLE_ROOM
    }

    /// Ends a section of [`Thread::lock_objects_in_place`], which another thread may have begun.
    ///
    /// # Safety
    /// Nothing uses an address that it has taken in that section any more.
    pub unsafe fn unlock_objects(&self) {
        let locker = &self.runtime().gc_locker;
        OWN_SECTIONS.set(OWN_SECTIONS.get().saturating_sub(1));
        let before = locker.sections.fetch_update(SeqCst, SeqCst, |count| count.checked_sub(1));
        if before == Ok(1) && locker.collectors.load(SeqCst) > 0 {
            locker.notify();
        }
    }
}

impl Thread {
    /// Begins a section in which no object moves, even while the thread is stopped. A collection may come first.
    pub fn lock_objects_in_place(&mut self) {
        let locker = &self.runtime().gc_locker;
        if locker.collectors.load(SeqCst) > 0 && OWN_SECTIONS.get() == 0 {
            self.blocking(|| locker.await_collectors());
        }
        OWN_SECTIONS.set(OWN_SECTIONS.get() + 1);
        locker.sections.fetch_add(1, SeqCst);
    }

    /// Runs `collect` once the open sections have ended; `None` if they have not in time.
    pub(super) fn after_locked_sections<T>(&mut self, collect: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let locker = &self.runtime().gc_locker;
        if !locker.is_locked() {
            return Some(collect(self));
        }
        if OWN_SECTIONS.get() > 0 || locker.has_just_timed_out() {
            return None;
        }
        locker.collectors.fetch_add(1, SeqCst);
        let result = self.blocking(|| locker.await_unlocked()).then(|| collect(self));
        locker.collectors.fetch_sub(1, SeqCst);
        locker.notify();
        result
    }

    /// Pauses before another attempt to collect. False if that is pointless, as the thread has a section open itself.
    pub(super) fn pause_for_locked_sections(&mut self) -> bool {
        if OWN_SECTIONS.get() > 0 {
            return false;
        }
        self.blocking(|| std::thread::sleep(Duration::from_millis(10)));
        true
    }
}
