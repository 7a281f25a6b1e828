//! Copying the frames of a continuation off the stack, and back.
//!
//! The copy has a [`Preamble`], the part of the Java stack from the origin, which is the start of the outermost frame's
//! header, and the words of each [`Activation`] between its length and a 0. Then come the places of the references in all
//! that, two to a word. So thawing needs no tables.
//!
//! Thawed compiled frames wait in a buffer. Each activation moves to the native stack when its callee has ended.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;

use ijen_runtime::{Anchor, ClassRef, Context, Frame, Frozen, LockOwner, RawRef, Slot, SlotValue, Thread, Thrown};
use smallvec::SmallVec;

use crate::execute::compiled::{Activation, resume_activation};
use crate::execute::{self, Ip, exit_instruction};
use crate::frames::{Caller, Fp, Position};

use ijen_regcode::frame::HEADER_WORDS;

/// How far past the stack's limit, in bytes and well within its slack, frames may be thawed. A thread that parked near
/// the limit may be resumed from a little higher up.
const TOLERANCE: usize = 64 << 10;

/// The first words of a copy.
#[derive(Clone, Copy, Default)]
struct Preamble {
    /// The innermost frame's instruction, and the frame's height above the origin.
    instruction: usize,
    height: usize,
    /// The words of the Java stack, of all activations, and of the largest.
    java_words: usize,
    compiled_words: usize,
    largest: usize,
    references: usize,
}

impl Preamble {
    const WORDS: usize = 4;

    fn encode(self) -> [u64; Self::WORDS] {
        let pair = |low: usize, high: usize| low as u64 | (high as u64) << 32;
        [
            self.instruction as u64,
            pair(self.height, self.java_words),
            pair(self.compiled_words, self.largest),
            self.references as u64,
        ]
    }

    fn decode(words: &[u64]) -> Self {
        let pair = |index: usize| (words[index] as u32 as usize, (words[index] >> 32) as usize);
        let ((height, java_words), (compiled_words, largest)) = (pair(1), pair(2));
        Self {
            instruction: words[0] as usize,
            height,
            java_words,
            compiled_words,
            largest,
            references: words[3] as usize,
        }
    }
}

thread_local! {
    /// The buffers of the continuations that this thread has thawed and is running, outermost first.
    static BUFFERS: RefCell<Vec<Vec<u64>>> = const { RefCell::new(Vec::new()) };
/// An empty one, so that a thaw need not allocate.
static SPARE_BUFFER: Cell<Vec<u64>> = const { Cell::new(Vec::new()) };
}

impl Position {
    /// This frame and its callers, as far as one that Rust has called.
    fn down_to_rust(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |position| match position.fp.caller() {
            Caller::Java(caller) | Caller::Compiled(caller) => Some(caller),
            Caller::Rust(_) => None,
        })
    }
}

pub(crate) fn caller_of_rust(anchor: Anchor) -> Anchor {
    let outermost = Position::from_anchor(anchor).and_then(|top| top.down_to_rust().last());
    outermost.map_or(anchor, |position| position.fp.saved_anchor())
}

pub(crate) fn freeze(context: &Context, frozen: &mut Frozen) -> usize {
    let top = Position::innermost(context).expect("a continuation has frames");
    let positions = SmallVec::<[Position; 16]>::from_iter(top.down_to_rust());
    let origin = positions[positions.len() - 1].fp.address().wrapping_sub(HEADER_WORDS);
    let height_of = |fp: Fp| (fp.address().addr() - origin.addr()) / size_of::<Slot>();
    let height = height_of(top.fp);
    let java_words = height + usize::from(top.fp.code().registers);
    let mut preamble =
        Preamble { instruction: top.ip.address().expose_provenance(), height, java_words, ..Preamble::default() };
    let Frozen { words, references } = frozen;
    let start = words.len() + Preamble::WORDS;
    words.resize(start, 0);
    // SAFETY: these are the frames that have just been walked.
    words.extend_from_slice(unsafe { std::slice::from_raw_parts(origin.cast(), java_words) });

    let mut places = SmallVec::<[u32; 64]>::new();
    let mut mirrors = SmallVec::<[RawRef; 8]>::new();
    let mut keep = |class: ClassRef| {
        let mirror = class.mirror_root().raw();
        if !mirrors.iter().rev().take(4).any(|&recent| recent == mirror) {
            mirrors.push(mirror);
        }
    };
    for &position @ Position { ip, fp } in &positions {
        let Some(activation) = Activation::at(position) else {
            for register in fp.code().references_at(ip) {
                places.push((height_of(fp) + register.index()) as u32);
                references.push(fp.get(register).get());
            }
            let class = fp.code().method.version();
            if !class.is_permanent() {
                keep(class);
            }
            continue;
        };
        let first = words.len() + 1 - start;
        let mut bottom = activation.top();
        for frame in activation.frames() {
            frame.code.pin();
            let visit = |reference: &mut RawRef| {
                places.push(
                    (first + (std::ptr::from_mut(reference).addr() - activation.top().addr()) / size_of::<u64>())
                        as u32,
                );
                references.push(*reference);
            };
            // SAFETY: the references are only read.
            unsafe { frame.visit_references(visit) };
            frame.code.metadata.keepers.iter().copied().for_each(&mut keep);
            bottom = frame.bottom();
        }
        // SAFETY: these are the frames that have just been walked.
        let own =
            unsafe { std::slice::from_raw_parts(activation.top(), bottom.offset_from_unsigned(activation.top())) };
        words.push(own.len() as u64);
        words.extend_from_slice(own);
        words.push(0);
        preamble.largest = preamble.largest.max(own.len());
    }
    preamble.compiled_words = words.len() - start - java_words;
    preamble.references = places.len();
    words.extend(places.chunks(2).map(|pair| u64::from(pair[0]) | u64::from(pair[pair.len() - 1]) << 32));
    words[start - Preamble::WORDS..start].copy_from_slice(&preamble.encode());
    mirrors.sort_unstable_by_key(|mirror| mirror.0);
    mirrors.dedup();
    references.extend_from_slice(&mirrors);
    origin.addr()
}

/// Writes the frames above `origin`, and the compiled ones into an empty buffer. Returns the innermost.
///
/// # Safety
/// [`freeze`] made the copy, its classes are still loaded, and there is room for the frames.
unsafe fn rebuild(origin: *mut Slot, words: &[u64], references: &[RawRef], buffer: &mut Vec<u64>) -> Position {
    let preamble = Preamble::decode(words);
    let (java, rest) = words[Preamble::WORDS..].split_at(preamble.java_words);
    let (compiled, places) = rest.split_at(preamble.compiled_words);
    // SAFETY: the caller has made room.
    let stack = unsafe { std::slice::from_raw_parts_mut(origin.cast::<u64>(), java.len()) };
    stack.copy_from_slice(java);
    buffer.extend_from_slice(compiled);
    for (index, reference) in references[..preamble.references].iter().enumerate() {
        let place = (places[index / 2] >> (32 * (index % 2))) as u32 as usize;
        let word = place.checked_sub(java.len()).map_or_else(|| &mut stack[place], |place| &mut buffer[place]);
        *word = reference.to_slot().0;
    }
    let ip = Ip::new(std::ptr::with_exposed_provenance(preamble.instruction)).expect("it was a frame's");
    // SAFETY: the frame has just been written.
    let top = Position { ip, fp: unsafe { Fp::new(origin.add(preamble.height)) } };
    let mut next = 0;
    for activation in top.down_to_rust().filter_map(Activation::at) {
        let length = buffer[next] as usize;
        // SAFETY: the words are whole frames, which end at an address that is no code's.
        unsafe { activation.set_top(buffer.as_mut_ptr().add(next + 1), std::ptr::null_mut()) };
        next += length + 2;
    }
    top
}

/// # Safety
/// [`freeze`] made the copy, and its classes are still loaded.
pub(crate) unsafe fn thaw(context: &Context, words: &[u64], references: &[RawRef]) -> Option<usize> {
    // The outermost frame overwrites the frame that this opens, above the same entry frame.
    let origin = Position::open_from_rust(context, exit_instruction())?.fp.address().wrapping_sub(HEADER_WORDS);
    let Preamble { height, largest, .. } = Preamble::decode(words);
    let native_top = std::ptr::from_ref(&origin).addr().saturating_sub(largest * size_of::<u64>());
    if origin.wrapping_add(height) as usize >= context.stack().limit() + TOLERANCE
        || largest > 0 && native_top + TOLERANCE < context.compiled_stack_limit()
    {
        return None;
    }
    let mut buffer = SPARE_BUFFER.take();
    // SAFETY: the frames fit, and the rest is the caller's promise.
    unsafe { rebuild(origin, words, references, &mut buffer) }.publish(context);
    BUFFERS.with_borrow_mut(|buffers| buffers.push(buffer));
    Some(origin as usize)
}

/// # Safety
/// As for [`thaw`].
pub(crate) unsafe fn walk(words: &[u64], references: &[RawRef], visit: &mut dyn FnMut(Frame) -> ControlFlow<()>) {
    /// Zeroed slots that serve as the entry frame.
    const BELOW: usize = 8;
    let mut stack = vec![Slot(0); BELOW + Preamble::decode(words).java_words];
    let mut buffer = Vec::new();
    let origin = stack.as_mut_ptr().wrapping_add(BELOW);
    let relative = |owner: LockOwner| LockOwner(owner.0 - origin as usize);
    // SAFETY: the frames fit, and the rest is the caller's promise.
    let top = unsafe { rebuild(origin, words, references, &mut buffer) };
    _ = top.down_to_rust().try_for_each(|position| {
        position.walk(|frame| {
            let shared_locks = (relative(frame.shared_locks.0), frame.shared_locks.1);
            visit(Frame { lock_owner: relative(frame.lock_owner), shared_locks, ..frame })
        })
    });
}

/// Ends the instruction at which the thawed frames were frozen, and runs them until the outermost ends.
pub(crate) fn resume(t: &mut Thread, arrival: Result<(), Thrown>) -> Result<(), Thrown> {
    let mut buffer = BUFFERS.with_borrow_mut(Vec::pop).unwrap_or_default();
    let at = Position::innermost(t).expect("the frames have been thawed");
    let activations = SmallVec::<[Activation; 4]>::from_iter(at.down_to_rust().filter_map(Activation::at));
    let resume = match arrival {
        Ok(()) if at.fp.code().method.is_native() => at.end_native(t, Slot(0)),
        Ok(()) => at.done(t),
        Err(thrown) => t.scope(|t| super::unwind(t, at, thrown)),
    };
    let mut result = execute::run_from(t, Position::innermost(t).unwrap_or(at), resume);
    for activation in activations {
        if t.is_leaving_continuation() {
            break;
        }
        // SAFETY: all that it has called has ended, and `thaw` has made its copy and checked the room.
        result = unsafe { resume_activation(t, activation, result) };
    }
    buffer.clear();
    SPARE_BUFFER.set(buffer);
    result.map(drop)
}
