//! Copying the frames of a continuation off the stack, and back.
//!
//! The copy starts with the height of the innermost frame above the origin, which is the start of the outermost frame's
//! header, and with the number of words that its compiled frames take, in all and in the largest activation. Then each frame, innermost first, has its
//! instruction, a word with the instruction's distance from the entry and the header's link, and its registers.
//! An [`Activation`] has its mark, a word with its length and its base's link, the base's entry,
//! and its words.
//!
//! Thawed compiled frames wait in a buffer, in which each activation has its length, its words and a 0. Each activation moves to the native stack when its callee has ended.

use std::cell::RefCell;
use std::ops::ControlFlow;

use ijen_runtime::{Anchor, ClassRef, Context, Frame, Frozen, LockOwner, RawRef, Slot, SlotValue, Thread, Thrown};
use smallvec::SmallVec;

use crate::execute::compiled::{Activation, resume_activation};
use crate::execute::{self, Ip, exit_instruction, exit_to_compiled};
use crate::frames::{Caller, Fp, Position};
use ijen_regcode::Register;
use ijen_regcode::frame::HEADER_WORDS;

/// How far past the stack's limit, in bytes and well within its slack, frames may be thawed. A thread that parked near
/// the limit may be resumed from a little higher up.
const TOLERANCE: usize = 64 << 10;

/// The words of a copy before its first frame.
const PREAMBLE: usize = 3;

thread_local! {
    /// The buffers of the continuations that this thread has thawed and is running, outermost first.
    static BUFFERS: RefCell<Vec<Vec<u64>>> = const { RefCell::new(Vec::new()) };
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

/// The number of the caller's registers that lie below the header of a frame with this link.
fn registers_below(link: u32) -> u16 {
    link as u16 - HEADER_WORDS as u16
}

pub(crate) fn freeze(context: &Context, frozen: &mut Frozen) -> usize {
    let top = Position::innermost(context).expect("a continuation has frames");
    let start = frozen.words.len();
    let mut count = top.fp.code().registers;
    let mut outermost = top.fp;
    let mut mirrors = SmallVec::<[RawRef; 8]>::new();
    let mut keep = |class: ClassRef| {
        let mirror = class.mirror_root().raw();
        if !mirrors.iter().rev().take(4).any(|&recent| recent == mirror) {
            mirrors.push(mirror);
        }
    };
    frozen.words.extend([0; PREAMBLE]);
    for position @ Position { ip, fp } in top.down_to_rust() {
        let code = fp.code();
        let link = fp.link();
        if let Some(activation) = Activation::at(position) {
            let mut bottom = activation.top();
            for frame in activation.frames() {
                frame.code.pin();
                // SAFETY: the references are only read.
                unsafe { frame.visit_references(|reference| frozen.references.push(*reference)) };
                frame.code.metadata.keepers.iter().copied().for_each(&mut keep);
                bottom = frame.bottom();
            }
            // SAFETY: these are the frames that have just been walked.
            let words =
                unsafe { std::slice::from_raw_parts(activation.top(), bottom.offset_from_unsigned(activation.top())) };
            frozen.words[start + 1] += words.len() as u64 + 2;
            frozen.words[start + 2] = frozen.words[start + 2].max(words.len() as u64);
            frozen.words.extend([ip.address() as u64, (words.len() as u64) << 32 | u64::from(link)]);
            frozen.words.push(code.entry().address() as u64);
            frozen.words.extend_from_slice(words);
        } else {
            let references = code.references_at(ip);
            let class = code.method.version();
            let progress = code.offset_of(ip) - code.offset_of(code.entry());
            frozen.words.extend([ip.address() as u64, u64::from(progress) << 32 | u64::from(link)]);
            frozen.words.extend((0..count).map(|register| fp.get(Register(register)).0));
            frozen.references.extend(references.map(|register| fp.get(register).get::<RawRef>()));
            if !class.is_permanent() {
                keep(class);
            }
        }
        count = registers_below(link);
        outermost = fp;
    }
    mirrors.sort_unstable_by_key(|mirror| mirror.0);
    mirrors.dedup();
    frozen.references.extend(mirrors);
    let origin = outermost.address().wrapping_sub(HEADER_WORDS) as usize;
    frozen.words[start] = ((top.fp.address() as usize - origin) / size_of::<Slot>()) as u64;
    origin
}

/// The instruction of a frame of the copy, its method's entry, and its link.
fn read_frame(words: &[u64]) -> (Ip, Ip, u32) {
    let at = |address: *const u64| Ip::new(address).expect("it was a frame's");
    let ip = at(words[0] as *const u64);
    let entry = if ip == Activation::mark() {
        words[2] as *const u64
    } else {
        ip.address().wrapping_sub((words[1] >> 32) as usize)
    };
    (ip, at(entry), words[1] as u32)
}

/// Writes the frames above `origin`. Returns the innermost, and the buffer with the compiled ones.
///
/// # Safety
/// [`freeze`] made the copy, its classes are still loaded, and there is room for the frames.
unsafe fn rebuild(origin: *mut Slot, words: &[u64], references: &[RawRef]) -> (Position, Vec<u64>) {
    let mut height = words[0] as usize;
    let mut buffer = Vec::<u64>::with_capacity(words[1] as usize);
    let mut words = &words[PREAMBLE..];
    let mut references = references.iter().copied();
    let (ip, entry, _) = read_frame(words);
    // SAFETY: the caller has made room.
    let frame_at = |height| unsafe { Fp::new(origin.add(height)) };
    let top = Position { ip, fp: frame_at(height) };
    let mut count = entry.code().registers;
    loop {
        let fp = frame_at(height);
        let (ip, entry, link) = read_frame(words);
        if let Some(activation) = Activation::at(Position { ip, fp }) {
            let own;
            (own, words) = words[3..].split_at((words[1] >> 32) as usize);
            buffer.push(own.len() as u64);
            let start = buffer.len();
            buffer.extend_from_slice(own);
            buffer.push(0);
            // SAFETY: the words are whole frames, which end at an address that is no code's. The buffer has its final
            // capacity, and each reference goes back where it came from.
            unsafe {
                activation.set_top(buffer.as_mut_ptr().add(start), std::ptr::null_mut());
                for frame in activation.frames() {
                    frame.visit_references(|reference| *reference = references.next().unwrap_or_default());
                }
            }
        } else {
            let own;
            (own, words) = words[2..].split_at(count.into());
            for (register, &word) in (0..).map(Register).zip(own) {
                fp.set(register, Slot(word));
            }
            for (register, reference) in entry.code().references_at(ip).zip(&mut references) {
                fp.set(register, reference.to_slot());
            }
        }
        if height == HEADER_WORDS {
            fp.open(entry, exit_instruction(), link.into());
            return (top, buffer);
        }
        let caller = read_frame(words).0;
        fp.open(entry, if caller == Activation::mark() { exit_to_compiled() } else { caller.forward(1) }, link.into());
        count = registers_below(link);
        height -= usize::from(link as u16);
    }
}

/// # Safety
/// [`freeze`] made the copy, and its classes are still loaded.
pub(crate) unsafe fn thaw(context: &Context, words: &[u64], references: &[RawRef]) -> Option<usize> {
    // The outermost frame overwrites the frame that this opens, above the same entry frame.
    let origin = Position::open_from_rust(context, exit_instruction())?.fp.address().wrapping_sub(HEADER_WORDS);
    let native_top = std::ptr::from_ref(&origin).addr().saturating_sub(words[2] as usize * size_of::<u64>());
    if origin.wrapping_add(words[0] as usize) as usize >= context.stack().limit() + TOLERANCE
        || words[1] > 0 && native_top + TOLERANCE < context.compiled_stack_limit()
    {
        return None;
    }
    // SAFETY: the frames fit, and the rest is the caller's promise.
    let (top, buffer) = unsafe { rebuild(origin, words, references) };
    top.publish(context);
    BUFFERS.with_borrow_mut(|buffers| buffers.push(buffer));
    Some(origin as usize)
}

/// # Safety
/// As for [`thaw`].
pub(crate) unsafe fn walk(words: &[u64], references: &[RawRef], visit: &mut dyn FnMut(Frame) -> ControlFlow<()>) {
    /// Zeroed slots that serve as the entry frame.
    const BELOW: usize = 8;
    let height = words[0] as usize + usize::from(read_frame(&words[PREAMBLE..]).1.code().registers);
    let mut stack = vec![Slot(0); BELOW + height];
    let origin = stack.as_mut_ptr().wrapping_add(BELOW);
    let relative = |owner: LockOwner| LockOwner(owner.0 - origin as usize);
    // SAFETY: the frames fit, and the rest is the caller's promise.
    let (top, _buffer) = unsafe { rebuild(origin, words, references) };
    _ = top.down_to_rust().try_for_each(|position| {
        position.walk(|frame| {
            let shared_locks = (relative(frame.shared_locks.0), frame.shared_locks.1);
            visit(Frame { lock_owner: relative(frame.lock_owner), shared_locks, ..frame })
        })
    });
}

/// Ends the instruction at which the thawed frames were frozen, and runs them until the outermost ends.
pub(crate) fn resume(t: &mut Thread, arrival: Result<(), Thrown>) -> Result<(), Thrown> {
    let _buffer = BUFFERS.with_borrow_mut(Vec::pop);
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
    result.map(drop)
}
