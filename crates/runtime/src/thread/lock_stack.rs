//! The monitors that a thread holds, in the order in which it entered them. Nothing here waits.

use std::mem::offset_of;

use ijen_heap::Obj;
pub(super) use ijen_tables::LockStack;
pub use ijen_tables::{HeldLock, LockOwner};

use super::Context;
use super::monitor::{self, try_acquire};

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
        let Some(lock) = self.with_locks(|locks| locks.remove_last(matches)) else {
            return false;
        };
        if !lock.recursive {
            self.release_monitor(object);
        }
        true
    }
}
