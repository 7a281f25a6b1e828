//! Continuations: a run of frames that leaves a thread for the heap, and comes back to the same thread or another.
//!
//! A continuation runs in a call from Rust, and can leave while no other such call is above that one. The engine copies
//! its frames and its lock entries into two arrays, and it then ends the call as an exception would, but past all
//! handlers. When it is resumed, its outer frames stay in the arrays until they are returned to.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;

use ijen_heap::Obj;

use super::lock_stack::HeldLock;
use super::{Anchor, Context, Handle, LockOwner, Thread};
use crate::{Frame, Slot, Thrown};

/// Why a continuation cannot leave its thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pinned {
    /// It has asked not to, with [`Context::count_critical_section`].
    CriticalSection,
    /// Rust or C has called one of its frames.
    NativeFrame,
    /// It holds a monitor.
    Monitor,
}

/// The arrays that hold a continuation while it is off its thread, in the engine's format. To the collector they are
/// ordinary.
#[derive(Clone, Copy)]
pub struct ParkedStack {
    /// A `long[]`.
    pub words: Handle,
    /// An `Object[]`.
    pub references: Handle,
}

/// The outer frames of a [`ParkedStack`], or all of them.
#[derive(Clone, Copy)]
pub struct ParkedFrames {
    /// The arrays.
    pub stack: ParkedStack,
    /// How many words they take.
    pub words: usize,
    /// How many references they take.
    pub references: usize,
}

/// A continuation that is running.
#[derive(Clone, Copy)]
struct Entry {
    continuation: Handle,
    /// The frame that has entered it.
    anchor: Anchor,
    /// The length of the lock stack at that moment.
    first_lock: usize,
    unthawed: Option<ParkedFrames>,
    critical_sections: u64,
    is_virtual_thread: bool,
}

#[derive(Default)]
pub(super) struct Continuations {
    /// Outermost first.
    entries: RefCell<Vec<Entry>>,
    is_leaving: Cell<bool>,
    /// The frame that has entered a virtual thread, or 0.
    carrier_top: Cell<usize>,
}

impl Context {
    #[inline]
    fn innermost_entry(&self) -> Entry {
        *self.continuations.entries.borrow().last().expect("a continuation is running")
    }

    /// The innermost running continuation.
    pub fn continuation(&self) -> Option<Handle> {
        self.continuations.entries.borrow().last().map(|entry| entry.continuation)
    }

    /// Whether a virtual thread's frames are on this thread's stack.
    pub fn carries_virtual_thread(&self) -> bool {
        self.carrier_top() != 0
    }

    /// The address of the carrier's innermost frame while a virtual thread runs above it, and otherwise 0.
    #[inline]
    pub(crate) fn carrier_top(&self) -> usize {
        self.continuations.carrier_top.get()
    }

    /// Whether the innermost continuation is a virtual thread's, and nothing but monitors could pin it.
    pub fn can_unmount(&self) -> bool {
        self.continuations.entries.borrow().last().is_some_and(|entry| entry.is_virtual_thread)
            && self.pinned(false, |_| true).is_none()
    }

    /// Whether the pending exception only stands for a continuation that is leaving. No handler may see it.
    #[inline]
    pub fn is_leaving_continuation(&self) -> bool {
        self.continuations.is_leaving.get()
    }

    /// Adds to the critical sections of the innermost continuation, if any; false if they would be fewer than none.
    pub fn count_critical_section(&self, change: i64) -> bool {
        self.continuations.entries.borrow_mut().last_mut().is_none_or(|entry| {
            let Some(count) = entry.critical_sections.checked_add_signed(change) else { return false };
            entry.critical_sections = count;
            true
        })
    }

    /// What keeps the running continuations on this thread, from the innermost out to the first that `is_last`.
    pub fn pinned(&self, monitors_pin: bool, is_last: impl Fn(Handle) -> bool) -> Option<Pinned> {
        let mut top = self.stack.top.get();
        for entry in self.continuations.entries.borrow().iter().rev() {
            if entry.critical_sections > 0 {
                return Some(Pinned::CriticalSection);
            }
            if monitors_pin && self.with_locks(|locks| locks.len()) > entry.first_lock {
                return Some(Pinned::Monitor);
            }
            // SAFETY: the frames are on this thread's stack.
            top = unsafe { self.runtime.engine.caller_of_rust(top) };
            if top.frame != entry.anchor.frame {
                return Some(Pinned::NativeFrame);
            }
            if is_last(entry.continuation) {
                break;
            }
        }
        None
    }

    /// Starts to take the innermost continuation off the thread, once [`Thread::park_frames`] has saved it. The caller
    /// passes the result on without collecting.
    ///
    /// # Safety
    /// The thread is in a continuation, and nothing pins it.
    pub unsafe fn leave_continuation(&self) -> Thrown {
        let entry = self.innermost_entry();
        self.with_locks(|locks| locks.truncate(entry.first_lock));
        self.continuations.is_leaving.set(true);
        self.throw_object(self.obj(entry.continuation))
    }

    /// An address below the frames of the innermost continuation, from which they and their [`LockOwner`]s keep their
    /// distance wherever it runs.
    #[inline]
    pub fn continuation_origin(&self) -> *mut Slot {
        self.innermost_entry().anchor.frame
    }

    /// The frames of the innermost continuation that are still in the heap; `None` if it has never been resumed.
    #[inline]
    pub fn unthawed_frames(&self) -> Option<ParkedFrames> {
        self.innermost_entry().unthawed
    }

    /// # Safety
    /// These are the callers of the innermost continuation's frames on the stack, and the handles outlast its run.
    #[inline]
    pub unsafe fn set_unthawed_frames(&self, frames: ParkedFrames) {
        self.continuations.entries.borrow_mut().last_mut().expect("a continuation is running").unthawed = Some(frames);
    }

    /// Visits the lock entries of the innermost continuation, oldest first.
    #[inline]
    pub fn visit_continuation_locks(&self, visit: impl FnMut(HeldLock)) {
        let entries = self.innermost_entry().first_lock..;
        entries.map_while(|index| self.with_locks(|locks| locks.get(index).copied())).for_each(visit);
    }

    /// # Safety
    /// The entry is the next of the continuation that is being resumed.
    pub unsafe fn restore_lock(&self, lock: HeldLock) {
        self.with_locks(|locks| locks.push(lock));
    }

    /// Visits all frames of the thread, thawed or not, innermost first. Each comes with an address that orders it against
    /// the frames that have entered continuations.
    pub(crate) fn walk_all(&self, mut visit: impl FnMut(Frame, usize) -> ControlFlow<()>) {
        let engine = &self.runtime.engine;
        let entries = self.continuations.entries.borrow();
        let mut entries = &entries[..];
        engine.walk(self, &mut |frame| {
            let address = frame.anchor.frame.addr();
            if let Some((entry, outer)) = entries.split_last().filter(|(it, _)| it.anchor.frame.addr() == address) {
                entries = outer;
                if let Some(frames) = entry.unthawed {
                    // SAFETY: the promise of `set_unthawed_frames`.
                    unsafe { engine.walk_parked(self, frames, address, &mut |frame| visit(frame, address + 1)) }?;
                }
            }
            visit(frame, address)
        });
    }
}

impl ParkedStack {
    /// Visits the frames, innermost first, until `visit` breaks with a result.
    ///
    /// # Safety
    /// [`Thread::park_frames`] has filled the arrays, and they have not been resumed or discarded since.
    pub unsafe fn walk<T>(self, context: &Context, mut visit: impl FnMut(Frame) -> ControlFlow<T>) -> Option<T> {
        let mut found = None;
        let engine = &context.runtime.engine;
        let visit = &mut |frame| visit(frame).map_break(|result| found = Some(result));
        // SAFETY: the caller's promise.
        _ = unsafe { engine.walk_parked(context, engine.parked_contents(context, self).1, 0, visit) };
        found
    }

    /// The monitors that the frames have entered, oldest first, with the owners that [`ParkedStack::walk`] shows.
    ///
    /// # Safety
    /// As for [`ParkedStack::walk`].
    pub unsafe fn held_locks(self, context: &Context) -> Vec<(Obj<'_>, LockOwner)> {
        // SAFETY: the caller's promise.
        let (locks, _) = unsafe { context.runtime.engine.parked_contents(context, self) };
        // SAFETY: the collector updates the array.
        locks.iter().filter_map(|lock| Some((unsafe { context.obj_at(lock.object) }?, lock.owner))).collect()
    }

    /// Undoes [`Thread::park_frames`] for a continuation that stays on its thread after all.
    ///
    /// # Safety
    /// That has just returned the arrays, and the caller does not use them again.
    pub unsafe fn discard(self, context: &Context) {
        // SAFETY: the caller's promise.
        unsafe { context.runtime.engine.discard(context, self) };
    }
}

impl Thread {
    /// Runs `body`, which makes one call into Java, as a continuation. It ends well if the continuation leaves.
    ///
    /// # Safety
    /// The caller is the native behind `Continuation.enterSpecial`, and `body` starts or resumes this continuation.
    pub unsafe fn enter_continuation(
        &mut self,
        continuation: Handle,
        is_virtual_thread: bool,
        body: impl FnOnce(&mut Self) -> Result<(), Thrown>,
    ) -> Result<(), Thrown> {
        let anchor = self.stack.top.get();
        let first_lock = self.with_locks(|locks| locks.len());
        let entry = Entry { continuation, anchor, first_lock, unthawed: None, critical_sections: 0, is_virtual_thread };
        let carrier_top = self.carrier_top();
        if is_virtual_thread {
            self.continuations.carrier_top.set(anchor.frame as usize);
        }
        self.continuations.entries.borrow_mut().push(entry);
        let result = body(self);
        self.continuations.entries.borrow_mut().pop();
        self.continuations.carrier_top.set(carrier_top);
        match result {
            Err(thrown) if self.continuations.is_leaving.replace(false) => _ = self.take_exception(thrown),
            other => other?,
        }
        Ok(())
    }

    /// Saves the innermost continuation, in the arrays that it was resumed from or else in new ones.
    ///
    /// # Safety
    /// It is not [`Context::pinned`], and its innermost frame is entering a monitor or is a native method's.
    pub unsafe fn park_frames(&mut self) -> Result<ParkedStack, Thrown> {
        // SAFETY: the caller's promise.
        unsafe { self.runtime().engine.park(self) }
    }

    /// As the body of [`Thread::enter_continuation`], runs parked frames. Their innermost instruction ends as `arrive`
    /// does, with zero for a result.
    ///
    /// # Safety
    /// As for [`ParkedStack::walk`].
    pub unsafe fn resume_frames(
        &mut self,
        stack: ParkedStack,
        mut arrive: impl FnMut(&mut Self) -> Result<(), Thrown>,
    ) -> Result<(), Thrown> {
        // SAFETY: the caller's promise.
        unsafe { self.runtime().engine.resume(self, stack, &mut arrive) }
    }
}
