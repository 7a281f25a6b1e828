//! Continuations: a run of frames that leaves a thread for the heap, and comes back to the same thread or another.
//!
//! A continuation runs in a call from Rust, and can leave while no other such call is above that one. It copies its
//! frames and its lock entries into two arrays, and then ends the call as an exception would, but past all handlers.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;

use ijen_classfile::BasicType;
use ijen_heap::{Obj, RawRef};

use super::lock_stack::HeldLock;
use super::{Anchor, Context, Handle, LockOwner, Thread};
use crate::{Frame, Thrown};

/// An array is used again unless it is over this many times too long.
const MAX_WASTE: usize = 4;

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

/// Frames that are on their way to or from the heap.
#[derive(Default)]
pub struct Frozen {
    /// All but the references, in the engine's own format.
    pub words: Vec<u64>,
    /// The references, and the mirrors that keep the frames' methods loaded.
    pub references: Vec<RawRef>,
}

/// The arrays that hold a continuation while it is off its thread. To the collector they are ordinary.
///
/// `words` starts with the number of lock entries and a word for each, and `references` with their objects.
#[derive(Clone, Copy)]
pub struct ParkedStack {
    /// A `long[]`.
    pub words: Handle,
    /// An `Object[]`.
    pub references: Handle,
}

/// A continuation that is running.
#[derive(Clone, Copy)]
struct Entry {
    continuation: Handle,
    /// The frame that has entered it.
    anchor: Anchor,
    /// The length of the lock stack at that moment.
    first_lock: usize,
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
    buffer: RefCell<Frozen>,
}

impl Context {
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

    /// Appends the innermost continuation to `frozen`.
    fn freeze(&self, frozen: &mut Frozen) {
        let locks = self.with_locks(|locks| locks.get(self.innermost_entry().first_lock..).map(<[_]>::to_vec));
        let locks = locks.unwrap_or_default();
        frozen.words.push(locks.len() as u64);
        frozen.words.resize(1 + locks.len(), 0);
        frozen.references.extend(locks.iter().map(|lock| lock.object));
        // SAFETY: a continuation's frames lie above the call that has entered it.
        let origin = unsafe { self.runtime.engine.freeze(self, frozen) };
        for (word, lock) in frozen.words[1..].iter_mut().zip(locks) {
            *word = (lock.owner.moved(origin.wrapping_neg()).0 as u64) << 1 | u64::from(lock.recursive);
        }
    }
}

impl LockOwner {
    fn moved(self, distance: usize) -> Self {
        if self == Self::NATIVE { self } else { Self(self.0.wrapping_add(distance)) }
    }
}

impl ParkedStack {
    /// The lock entries, whose owners count from the frames' origin, and then the engine's part of the arrays.
    fn parts(self, context: &Context) -> (impl Iterator<Item = HeldLock>, &[u64], &[RawRef]) {
        // SAFETY: `park_frames` has made these arrays, and nothing writes to them while the frames are parked.
        let words = unsafe { context.obj(self.words).elements::<u64>() };
        // SAFETY: `park_frames` has made these arrays, and nothing writes to them while the frames are parked.
        let references = unsafe { context.obj(self.references).raw_elements() };
        let count = words[0] as usize;
        let locks = words[1..=count].iter().zip(references).map(|(&word, &object)| HeldLock {
            object,
            recursive: word & 1 != 0,
            owner: LockOwner(word as usize >> 1),
        });
        (locks, &words[1 + count..], &references[count..])
    }

    /// Visits the frames, innermost first, until `visit` breaks with a result.
    ///
    /// # Safety
    /// [`Thread::park_frames`] has filled the arrays, and they have not been resumed or cleared since.
    pub unsafe fn walk<T>(self, context: &Context, mut visit: impl FnMut(Frame) -> ControlFlow<T>) -> Option<T> {
        let mut found = None;
        let (_, words, references) = self.parts(context);
        let visit = &mut |frame| visit(frame).map_break(|result| found = Some(result));
        // SAFETY: the caller's promise.
        unsafe { context.runtime.engine.walk_frozen(words, references, visit) };
        found
    }

    /// The monitors that the frames have entered, oldest first, with the owners that [`ParkedStack::walk`] shows.
    ///
    /// # Safety
    /// As for [`ParkedStack::walk`].
    pub unsafe fn held_locks(self, context: &Context) -> Vec<(Obj<'_>, LockOwner)> {
        // SAFETY: the collector updates the array.
        self.parts(context).0.filter_map(|lock| Some((unsafe { context.obj_at(lock.object) }?, lock.owner))).collect()
    }

    /// Clears the references, once the frames are back on a stack.
    ///
    /// # Safety
    /// Its arrays are those of [`Thread::park_frames`].
    pub unsafe fn clear(self, context: &Context) {
        let references = context.obj(self.references);
        // SAFETY: null passes every store check.
        unsafe { references.fill_ref_elements(0, references.len(), None) };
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
        let entry = Entry { continuation, anchor, first_lock, critical_sections: 0, is_virtual_thread };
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

    /// Copies the innermost continuation, which is not [`Context::pinned`], into cleared arrays or else into new ones.
    /// Its innermost frame is entering a monitor or is a native method's.
    ///
    /// # Safety
    /// The thread is leaving a continuation, and `stack` is from an earlier call of this.
    pub unsafe fn park_frames(&mut self, mut stack: Option<ParkedStack>) -> Result<ParkedStack, Thrown> {
        loop {
            let mut frozen = self.continuations.buffer.borrow_mut();
            frozen.words.clear();
            frozen.references.clear();
            self.freeze(&mut frozen);
            let lengths = [frozen.words.len(), frozen.references.len()];
            let fits = |array, length: usize| (length..=length * MAX_WASTE).contains(&self.obj(array).len());
            if let Some(stack) = stack.filter(|it| fits(it.words, lengths[0]) && fits(it.references, lengths[1])) {
                self.obj(stack.words).write_elements(0, &frozen.words);
                let references = self.obj(stack.references);
                for (index, &reference) in frozen.references.iter().enumerate() {
                    // SAFETY: nothing has collected since it was read from a frame, and the array is an `Object[]`.
                    unsafe { references.set_ref_element(index, self.obj_at(reference)) };
                }
                return Ok(stack);
            }
            // Allocation may move the objects, so the frames are read again after it.
            drop(frozen);
            let words = self.new_array(self.core().array_of(BasicType::Long), lengths[0] as i32)?;
            let references = self.new_array(self.core().array_of(BasicType::Reference), lengths[1] as i32)?;
            stack = Some(ParkedStack { words, references });
        }
    }

    /// As the body of [`Thread::enter_continuation`], puts parked frames back and runs them. Their innermost instruction
    /// ends as `arrive` does, with zero for a result.
    ///
    /// # Safety
    /// [`Thread::park_frames`] has filled the arrays, and they have not been resumed or cleared since.
    pub unsafe fn resume_frames(
        &mut self,
        stack: ParkedStack,
        arrive: impl FnOnce(&mut Self) -> Result<(), Thrown>,
    ) -> Result<(), Thrown> {
        self.check_native_stack()?;
        let runtime = self.runtime();
        let anchor = self.stack.top.get();
        let (locks, words, references) = stack.parts(self);
        // SAFETY: the caller's promise.
        let Some(origin) = (unsafe { runtime.engine.thaw(self, words, references) }) else {
            drop(locks);
            return Err(self.raise(crate::Exception::StackOverflowError));
        };
        for lock in locks {
            self.with_locks(|held| held.push(HeldLock { owner: lock.owner.moved(origin), ..lock }));
        }
        // SAFETY: the caller's promise.
        unsafe { stack.clear(self) };
        let arrival = self.scope(arrive);
        // SAFETY: the frames have just been thawed.
        let result = unsafe { runtime.engine.resume(self, arrival) };
        self.stack.top.set(anchor);
        result
    }
}
