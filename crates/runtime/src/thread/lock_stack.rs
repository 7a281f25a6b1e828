//! The monitors that a thread holds, in the order in which it entered them. Nothing here waits.

use ijen_heap::{Obj, RawRef};

use super::Context;
use super::monitor::try_acquire;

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

impl Context {
    #[inline(always)]
    pub(super) fn with_locks<T>(&self, work: impl FnOnce(&mut Vec<HeldLock>) -> T) -> T {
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
        let locks = self.with_locks(|locks| locks.clone());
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
        let Some(lock) =
            self.with_locks(|locks| locks.pop_if(|last| is_it(last)).or_else(|| remove_inner(locks, is_it)))
        else {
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
fn remove_inner(locks: &mut Vec<HeldLock>, is_it: impl Fn(&HeldLock) -> bool) -> Option<HeldLock> {
    let position = locks.iter().rposition(is_it)?;
    let mut lock = locks.remove(position);
    if let Some(later) = locks[position..].iter_mut().find(|later| later.object == lock.object) {
        std::mem::swap(&mut later.recursive, &mut lock.recursive);
    }
    Some(lock)
}
