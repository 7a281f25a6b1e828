//! The monitors that a thread holds, in the order in which it entered them. Nothing here waits.

use std::mem::offset_of;
use std::ops::{Deref, DerefMut};

use ijen_heap::{Obj, RawRef};

use super::Context;
use super::monitor::{self, try_acquire};

/// Who within a thread entered a monitor, and so must leave it: a frame, in the engine's terms, or native code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LockOwner(pub usize);

impl LockOwner {
    /// Rust or C, whose entries belong to no frame.
    pub const NATIVE: Self = Self(0);
}

#[derive(Clone, Copy)]
pub(super) struct HeldLock {
    pub(super) object: RawRef,
    /// Whether an earlier entry holds the monitor already.
    pub(super) recursive: bool,
    pub(super) owner: LockOwner,
}

/// What compiled code needs to enter and leave monitors by itself: the parts of an entry, and the bits of a header.
pub struct LockLayout;

#[allow(missing_docs, reason = "they are the names of fields and bits")]
impl LockLayout {
    pub const ENTRY_SIZE: usize = size_of::<HeldLock>();
    pub const OBJECT: usize = offset_of!(HeldLock, object);
    pub const RECURSIVE: usize = offset_of!(HeldLock, recursive);
    pub const OWNER: usize = offset_of!(HeldLock, owner);
    pub const HELD: u32 = monitor::HELD;
    pub const HAS_ENTRANTS: u32 = monitor::HAS_ENTRANTS;
}

/// It lies below the first entry, so that there is always a last one to look at. It is no frame's.
const BOTTOM: HeldLock = HeldLock { object: RawRef(0), recursive: false, owner: LockOwner(usize::MAX) };

/// A vector of entries whose ends compiled code can find and move.
pub(super) struct LockStack {
    places: Vec<HeldLock>,
    /// The addresses after the last entry, and after the last place.
    pub top: usize,
    pub end: usize,
}

impl Default for LockStack {
    fn default() -> Self {
        let mut stack = Self { places: Vec::new(), top: 0, end: 0 };
        stack.resize(16, 0);
        stack
    }
}

impl LockStack {
    fn resize(&mut self, places: usize, length: usize) {
        self.places.resize(places, BOTTOM);
        self.end = self.places.as_mut_ptr_range().end.expose_provenance();
        self.top = self.end - (places - 1 - length) * size_of::<HeldLock>();
    }

    #[inline]
    fn places_used(&self) -> usize {
        (self.top - self.places.as_ptr().addr()) / size_of::<HeldLock>()
    }

    #[inline]
    pub fn push(&mut self, lock: HeldLock) {
        let used = self.places_used();
        if self.top == self.end {
            self.resize(2 * used, used - 1);
        }
        (self.places[used], self.top) = (lock, self.top + size_of::<HeldLock>());
    }

    #[inline]
    fn pop_if(&mut self, is_it: impl FnOnce(&HeldLock) -> bool) -> Option<HeldLock> {
        self.last().copied().filter(is_it).inspect(|_| self.top -= size_of::<HeldLock>())
    }

    pub fn truncate(&mut self, length: usize) {
        self.top -= self.len().saturating_sub(length) * size_of::<HeldLock>();
    }
}

impl Deref for LockStack {
    type Target = [HeldLock];

    #[inline]
    fn deref(&self) -> &[HeldLock] {
        &self.places[1..self.places_used()]
    }
}

impl DerefMut for LockStack {
    #[inline]
    fn deref_mut(&mut self) -> &mut [HeldLock] {
        let used = self.places_used();
        &mut self.places[1..used]
    }
}

impl Context {
    #[inline(always)]
    pub(super) fn with_locks<T>(&self, work: impl FnOnce(&mut LockStack) -> T) -> T {
        // SAFETY: one thread at a time reaches the cell (see `Context`), and no `work` comes back here.
        work(unsafe { &mut *self.locks.get() })
    }

    /// Enters a monitor if that needs no waiting.
    #[inline]
    pub fn try_lock(&self, object: Obj<'_>, owner: LockOwner) -> bool {
        let recursive = !try_acquire(object);
        if recursive && !self.holds_lock(object) {
            return false;
        }
        self.with_locks(|locks| locks.push(HeldLock { object: object.raw(), recursive, owner }));
        true
    }

    /// Whether this thread holds the object's monitor.
    #[inline]
    pub fn holds_lock(&self, object: Obj<'_>) -> bool {
        self.with_locks(|locks| locks.iter().rev().any(|lock| lock.object == object.raw()))
    }

    /// The monitors that this thread holds, oldest first.
    pub fn held_locks(&self) -> Vec<(Obj<'_>, LockOwner)> {
        let locks = self.with_locks(|locks| locks.to_vec());
        // SAFETY: the collector updates the lock stack.
        locks.iter().filter_map(|lock| Some((unsafe { self.obj_at(lock.object) }?, lock.owner))).collect()
    }

    /// The monitor that `owner` entered last, of those that it still holds.
    #[inline]
    pub fn last_lock_of(&self, owner: LockOwner) -> Option<Obj<'_>> {
        let of_frames = |lock: &&HeldLock| lock.owner == owner || lock.owner != LockOwner::NATIVE;
        let last =
            self.with_locks(|locks| locks.iter().rfind(of_frames).copied()).filter(|lock| lock.owner == owner)?;
        // SAFETY: the collector updates the lock stack.
        unsafe { self.obj_at(last.object) }
    }

    /// How many monitor entries `owner`, the innermost frame, has made and not left.
    #[inline]
    pub fn lock_count(&self, owner: LockOwner) -> usize {
        let is_recent = |lock: &&HeldLock| lock.owner == owner || lock.owner == LockOwner::NATIVE;
        self.with_locks(|locks| locks.iter().rev().take_while(is_recent).filter(|lock| lock.owner == owner).count())
    }

    /// Leaves a monitor; false if `owner` has not entered it.
    #[inline]
    pub fn unlock(&self, object: Obj<'_>, owner: LockOwner) -> bool {
        let is_it = |lock: &HeldLock| lock.object == object.raw() && lock.owner == owner;
        let Some(lock) = self.with_locks(|locks| locks.pop_if(is_it).or_else(|| remove_inner(locks, is_it))) else {
            return false;
        };
        if !lock.recursive {
            self.release_monitor(object);
        }
        true
    }
}

/// Takes out an entry that is not the last, handing the monitor to a later entry for the same object.
#[cold]
fn remove_inner(locks: &mut LockStack, is_it: impl Fn(&HeldLock) -> bool) -> Option<HeldLock> {
    let position = locks.iter().rposition(is_it)?;
    locks[position..].rotate_left(1);
    let mut lock = locks.pop_if(|_| true)?;
    if let Some(later) = locks[position..].iter_mut().find(|later| later.object == lock.object) {
        std::mem::swap(&mut later.recursive, &mut lock.recursive);
    }
    Some(lock)
}
