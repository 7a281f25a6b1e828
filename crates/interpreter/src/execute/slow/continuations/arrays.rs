//! The two arrays that hold a parked continuation.
//!
//! Both are stacks that fill from the end, so a park writes only in front of the segments that were not thawed. The first
//! word says how much of each is in use. That part starts with the number of lock entries and a word for each, and with
//! their objects. The segments follow, innermost first. Unused references are null.

use std::cell::Cell;

use ijen_classfile::BasicType;
use ijen_runtime::{Context, Exception, HeldLock, LockOwner, ParkedFrames, ParkedStack, RawRef, Slot, Thread, Thrown};

use super::segment::{Frozen, Segment, halves, pair};
use crate::frames::Position;

/// An array is used again unless it is over this many times too long, and not short anyway.
const MAX_WASTE: usize = 4;
const SHORT: usize = 32;

/// Frames that are not thawed take no native stack, so a recursion that keeps parking must be stopped here: at this many
/// times the size of the Java stack, taken as at least [`MIN_STACK_SIZE`]. The two stacks together hold less.
const MAX_STACKS: usize = 4;
const MIN_STACK_SIZE: usize = 1 << 20;

thread_local! {
    /// Kept so that a park need not allocate.
    static SPARE: Cell<Option<Box<Frozen>>> = const { Cell::new(None) };
}

/// The words and the references of the frames.
#[inline(always)]
pub(super) fn slices(context: &Context, frames: ParkedFrames) -> (&[u64], &[RawRef]) {
    // SAFETY: `park` has made these arrays, and only the thread that runs their continuation writes to them.
    let (words, references) = unsafe {
        (context.obj(frames.stack.words).elements::<u64>(), context.obj(frames.stack.references).raw_elements())
    };
    (&words[words.len() - frames.words..], &references[references.len() - frames.references..])
}

/// All that the last park has left in the arrays, with the lock entries.
#[inline(always)]
fn in_use(context: &Context, stack: ParkedStack) -> ParkedFrames {
    // SAFETY: as in `slices`.
    let (words, references) = halves(unsafe { context.obj(stack.words).elements::<u64>() }[0]);
    ParkedFrames { stack, words: words as usize, references: references as usize }
}

/// The lock entries, whose owners count from the origin, and the frames.
#[inline(always)]
pub(crate) fn contents(context: &Context, stack: ParkedStack) -> (impl Iterator<Item = HeldLock>, ParkedFrames) {
    let (words, references) = slices(context, in_use(context, stack));
    let count = words[0] as usize;
    let locks = words[1..=count].iter().zip(references).map(|(&word, &object)| HeldLock {
        object,
        recursive: word & 1 != 0,
        owner: LockOwner(word as usize >> 1),
    });
    (locks, ParkedFrames { stack, words: words.len() - 1 - count, references: references.len() - count })
}

pub(super) fn segments(context: &Context, frames: ParkedFrames) -> impl Iterator<Item = Segment<'_>> {
    let (mut words, mut references) = slices(context, frames);
    std::iter::from_fn(move || Segment::take(&mut words, &mut references))
}

/// Clears the last `used` references, but for the last `kept`.
#[inline(always)]
pub(super) fn clear(context: &Context, stack: ParkedStack, used: usize, kept: usize) {
    let references = context.obj(stack.references);
    // SAFETY: null passes every store check.
    unsafe { references.fill_ref_elements(references.len() - used, used - kept, None) };
}

pub(crate) fn discard(context: &Context, stack: ParkedStack) {
    let kept = context.unthawed_frames().map_or(0, |frames| frames.references);
    clear(context, stack, in_use(context, stack).references, kept);
}

/// Copies the lock entries and the thawed frames of the innermost continuation.
fn freeze(context: &Context, frozen: &mut Frozen) {
    let origin = context.continuation_origin();
    frozen.words.clear();
    frozen.references.clear();
    frozen.words.push(0);
    context.visit_continuation_locks(|lock| {
        frozen.words[0] += 1;
        frozen.words.push((lock.owner.moved(origin.addr().wrapping_neg()).0 as u64) << 1 | u64::from(lock.recursive));
        frozen.references.push(lock.object);
    });
    frozen.add_frames(Position::innermost(context).expect("a continuation has frames"), origin);
}

/// Puts words and references in front of those that the arrays have, and returns all.
///
/// # Safety
/// Nothing has collected since the references were read.
#[inline(always)]
unsafe fn prepend(context: &Context, frames: ParkedFrames, words: &[u64], references: &[RawRef]) -> ParkedFrames {
    let all =
        ParkedFrames { words: frames.words + words.len(), references: frames.references + references.len(), ..frames };
    let array = context.obj(all.stack.words);
    array.write_elements(array.len() - all.words, words);
    array.set_element(0, pair(all.words as u32, all.references as u32));
    let array = context.obj(all.stack.references);
    // SAFETY: the caller's promise, and the array is an `Object[]`.
    unsafe { array.write_ref_elements(array.len() - all.references, references) };
    all
}

/// Makes arrays for so many words and references, and copies the frames that are not thawed into them.
#[cold]
fn allocate(t: &mut Thread, words: usize, references: usize) -> Result<ParkedFrames, Thrown> {
    let unthawed = t.unthawed_frames();
    let stack_size = (t.stack().limit() - t.stack().base().addr()).max(MIN_STACK_SIZE);
    if words * size_of::<Slot>() > MAX_STACKS * stack_size {
        return Err(t.raise(Exception::StackOverflowError));
    }
    // A stack that has changed its size may go on growing.
    let length = |used: usize| if unthawed.is_some() { used + used / 2 } else { used } as i32;
    let stack = ParkedStack {
        words: t.new_array(t.core().array_of(BasicType::Long), length(words))?,
        references: t.new_array(t.core().array_of(BasicType::Reference), length(references))?,
    };
    let empty = ParkedFrames { stack, words: 0, references: 0 };
    let Some((words, references)) = unthawed.map(|frames| slices(t, frames)) else { return Ok(empty) };
    // SAFETY: the references are in an array of the heap.
    Ok(unsafe { prepend(t, empty, words, references) })
}

pub(crate) fn park(t: &mut Thread) -> Result<ParkedStack, Thrown> {
    let mut frozen = SPARE.take().unwrap_or_default();
    freeze(t, &mut frozen);
    let unthawed = t.unthawed_frames();
    let words = 1 + frozen.words.len() + unthawed.map_or(0, |frames| frames.words);
    let references = frozen.references.len() + unthawed.map_or(0, |frames| frames.references);
    let fits = |array, used: usize| (used..=used * MAX_WASTE + SHORT).contains(&t.obj(array).len());
    let frames = match unthawed {
        Some(frames) if fits(frames.stack.words, words) && fits(frames.stack.references, references) => frames,
        _ => {
            let collections = t.collections();
            let frames = allocate(t, words, references)?;
            if t.collections() != collections {
                freeze(t, &mut frozen);
            }
            frames
        }
    };
    // SAFETY: nothing has collected since the frames were read.
    let ParkedFrames { stack, .. } = unsafe { prepend(t, frames, &frozen.words, &frozen.references) };
    SPARE.set(Some(frozen));
    Ok(stack)
}
