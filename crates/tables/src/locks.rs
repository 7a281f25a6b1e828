//! The monitors that one thread holds.

use std::ops::{Deref, DerefMut};

use ijen_heap::RawRef;

/// Who within a thread entered a monitor, and so must leave it: a frame, in the engine's terms, or native code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LockOwner(pub usize);

impl LockOwner {
    /// Rust or C, whose entries belong to no frame.
    pub const NATIVE: Self = Self(0);

    /// The owner once its frame has moved by `distance`, which wraps around.
    pub fn moved(self, distance: usize) -> Self {
        if self == Self::NATIVE { self } else { Self(self.0.wrapping_add(distance)) }
    }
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

/// A sentinel below the first entry, so that there is always a last one to look at. No frame owns it.
const BOTTOM: HeldLock = HeldLock { object: RawRef(0), recursive: false, owner: LockOwner(usize::MAX) };

/// A vector of entries whose ends compiled code can find and move.
pub struct LockStack {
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

    /// Adds the newest entry.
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

    /// Takes out the last entry that matches.
    #[inline]
    pub fn remove_last(&mut self, matches: impl Fn(&HeldLock) -> bool + Copy) -> Option<HeldLock> {
        self.pop_if(matches).or_else(|| remove_inner(self, matches))
    }

    /// Keeps the oldest `length` entries.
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
