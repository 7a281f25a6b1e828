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

/// An entry of a lock stack.
#[derive(Clone, Copy)]
pub struct HeldLock {
    /// The object whose monitor has been entered.
    pub object: RawRef,
    /// Whether an earlier entry holds the monitor already.
    pub recursive: bool,
    /// Who has entered it.
    pub owner: LockOwner,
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

/// A sentinel below the first entry, so that there is always a last one to look at. No frame owns it.
const BOTTOM: HeldLock = HeldLock { object: RawRef(0), recursive: false, owner: LockOwner(usize::MAX) };

/// A vector of entries whose ends compiled code can find and move.
pub(super) struct LockStack {
    entries: Vec<HeldLock>,
    /// The address after the last entry in use.
    pub top: usize,
    /// The address after the allocated entries.
    pub end: usize,
}

impl Default for LockStack {
    fn default() -> Self {
        let mut stack = Self { entries: Vec::new(), top: 0, end: 0 };
        stack.resize(16, 0);
        stack
    }
}

impl LockStack {
    fn resize(&mut self, capacity: usize, length: usize) {
        self.entries.resize(capacity, BOTTOM);
        self.end = self.entries.as_mut_ptr_range().end.expose_provenance();
        self.top = self.end - (capacity - 1 - length) * size_of::<HeldLock>();
    }

    #[inline]
    fn used_entries(&self) -> usize {
        (self.top - self.entries.as_ptr().addr()) / size_of::<HeldLock>()
    }

    #[inline]
    pub fn push(&mut self, lock: HeldLock) {
        let used = self.used_entries();
        if self.top == self.end {
            self.resize(2 * used, used - 1);
        }
        self.entries[used] = lock;
        self.top += size_of::<HeldLock>();
    }

    #[inline]
    fn pop_if(&mut self, matches: impl FnOnce(&HeldLock) -> bool) -> Option<HeldLock> {
        let last = self.last().copied().filter(matches)?;
        self.top -= size_of::<HeldLock>();
        Some(last)
    }

    pub fn truncate(&mut self, length: usize) {
        self.top -= self.len().saturating_sub(length) * size_of::<HeldLock>();
    }
}

impl Deref for LockStack {
    type Target = [HeldLock];

    #[inline]
    fn deref(&self) -> &[HeldLock] {
        &self.entries[1..self.used_entries()]
    }
}

impl DerefMut for LockStack {
    #[inline]
    fn deref_mut(&mut self) -> &mut [HeldLock] {
        let used = self.used_entries();
        &mut self.entries[1..used]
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

    /// Sets whether leaving the oldest entry for `object` releases its monitor; false if there is no entry.
    pub(super) fn set_holding_entry(&self, object: Obj<'_>, is_holding: bool) -> bool {
        self.with_locks(|locks| {
            let Some(oldest) = locks.iter_mut().find(|lock| lock.object == object.raw()) else { return false };
            oldest.recursive = !is_holding;
            true
        })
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

    /// Gives the last entries of `from` to other owners, which `to` lists newest first.
    pub fn transfer_locks(&self, from: LockOwner, to: &[LockOwner]) {
        self.with_locks(|locks| {
            for (lock, &owner) in locks.iter_mut().rev().filter(|lock| lock.owner == from).zip(to) {
                lock.owner = owner;
            }
        });
    }

    /// Leaves a monitor; false if `owner` has not entered it.
    #[inline]
    pub fn unlock(&self, object: Obj<'_>, owner: LockOwner) -> bool {
        let matches = |lock: &HeldLock| lock.object == object.raw() && lock.owner == owner;
        let Some(lock) = self.with_locks(|locks| locks.pop_if(matches).or_else(|| remove_inner(locks, matches))) else {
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
fn remove_inner(locks: &mut LockStack, matches: impl Fn(&HeldLock) -> bool) -> Option<HeldLock> {
    let position = locks.iter().rposition(matches)?;
    locks[position..].rotate_left(1);
    let mut lock = locks.pop_if(|_| true)?;
    if let Some(later) = locks[position..].iter_mut().find(|later| later.object == lock.object) {
        std::mem::swap(&mut later.recursive, &mut lock.recursive);
    }
    Some(lock)
}
