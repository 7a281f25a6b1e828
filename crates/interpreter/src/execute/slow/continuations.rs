//! Copying the frames of a continuation off the stack, and back.
//!
//! The copy starts with the height of the innermost frame above the origin, which is the start of the outermost frame's
//! header. Then each frame, innermost first, has its instruction, a word with the instruction's distance from the entry
//! and the header's link, and those of its registers that hold no reference. Every frame of the copy returns straight
//! to its caller's instruction, so a caller that was compiled resumes in the interpreter.

use std::ops::ControlFlow;

use ijen_runtime::{Anchor, Context, Frame, Frozen, LockOwner, RawRef, Slot, SlotValue, Thread, Thrown};
use smallvec::SmallVec;

use crate::execute::{self, Ip, exit_instruction};
use crate::frames::{Caller, Fp, Position};
use ijen_regcode::Register;
use ijen_regcode::frame::HEADER_WORDS;

/// How far past the stack's limit, in bytes and well within its slack, frames may be thawed. A thread that parked near
/// the limit may be resumed from a little higher up.
const TOLERANCE: usize = 64 << 10;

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

/// The registers below `count` that are not among `references`.
fn primitives(count: u16, references: impl Iterator<Item = Register>) -> impl Iterator<Item = Register> {
    // They are in order, but for the few operands of the innermost instruction.
    let mut sorted = SmallVec::<[Register; 16]>::from_iter(references);
    sorted.sort_unstable();
    let mut next = 0;
    (0..count).map(Register).filter(move |register| {
        let is_reference = sorted.get(next) == Some(register);
        next += usize::from(is_reference);
        !is_reference
    })
}

/// The number of the caller's registers that lie below the header of a frame with this link.
fn registers_below(link: u32) -> u16 {
    link as u16 - HEADER_WORDS as u16
}

pub(crate) fn freeze(context: &Context, frozen: &mut Frozen) -> usize {
    let top = Position::innermost(context).expect("a continuation has frames");
    let height_index = frozen.words.len();
    let mut count = top.fp.code().registers;
    let mut outermost = top.fp;
    let mut mirrors = SmallVec::<[RawRef; 8]>::new();
    frozen.words.push(0);
    for Position { ip, fp } in top.down_to_rust() {
        let code = fp.code();
        let link = fp.link();
        let references = code.references_at(ip);
        let class = code.method.version();
        let progress = code.offset_of(ip) - code.offset_of(code.entry());
        frozen.words.extend([ip.address() as u64, u64::from(progress) << 32 | u64::from(link)]);
        frozen.words.extend(primitives(count, references.clone()).map(|register| fp.get(register).0));
        frozen.references.extend(references.map(|register| fp.get(register).get::<RawRef>()));
        if !class.is_permanent() {
            mirrors.push(class.mirror_root().raw());
        }
        count = registers_below(link);
        outermost = fp;
    }
    mirrors.sort_unstable_by_key(|mirror| mirror.0);
    mirrors.dedup();
    frozen.references.extend(mirrors);
    let origin = outermost.address().wrapping_sub(HEADER_WORDS) as usize;
    frozen.words[height_index] = ((top.fp.address() as usize - origin) / size_of::<Slot>()) as u64;
    origin
}

/// The instruction of a frame of the copy, its method's entry, and its link.
fn read_frame(words: &[u64]) -> (Ip, Ip, u32) {
    let at = |address: *const u64| Ip::new(address).expect("it was a frame's");
    let address = words[0] as *const u64;
    (at(address), at(address.wrapping_sub((words[1] >> 32) as usize)), words[1] as u32)
}

/// Writes the frames above `origin`, and returns the innermost.
///
/// # Safety
/// [`freeze`] made the copy, its classes are still loaded, and there is room for the frames.
unsafe fn rebuild(origin: *mut Slot, words: &[u64], references: &[RawRef]) -> Position {
    let mut height = words[0] as usize;
    let mut words = &words[1..];
    let mut references = references.iter();
    let (ip, entry, _) = read_frame(words);
    // SAFETY: the caller has made room.
    let frame_at = |height| unsafe { Fp::new(origin.add(height)) };
    let top = Position { ip, fp: frame_at(height) };
    let mut count = entry.code().registers;
    loop {
        let fp = frame_at(height);
        let (ip, entry, link) = read_frame(words);
        let registers = entry.code().references_at(ip);
        let mut rest = words[2..].iter();
        for (register, &word) in primitives(count, registers.clone()).zip(&mut rest) {
            fp.set(register, Slot(word));
        }
        for (register, reference) in registers.zip(&mut references) {
            fp.set(register, reference.to_slot());
        }
        if height == HEADER_WORDS {
            fp.open(entry, exit_instruction(), link.into());
            return top;
        }
        words = rest.as_slice();
        fp.open(entry, read_frame(words).0.forward(1), link.into());
        count = registers_below(link);
        height -= usize::from(link as u16);
    }
}

/// # Safety
/// [`freeze`] made the copy, and its classes are still loaded.
pub(crate) unsafe fn thaw(context: &Context, words: &[u64], references: &[RawRef]) -> Option<usize> {
    // The outermost frame overwrites the frame that this opens, above the same entry frame.
    let origin = Position::open_from_rust(context, exit_instruction())?.fp.address().wrapping_sub(HEADER_WORDS);
    if origin.wrapping_add(words[0] as usize) as usize >= context.stack().limit() + TOLERANCE {
        return None;
    }
    // SAFETY: the frames fit, and the rest is the caller's promise.
    unsafe { rebuild(origin, words, references) }.publish(context);
    Some(origin as usize)
}

/// # Safety
/// As for [`thaw`].
pub(crate) unsafe fn walk(words: &[u64], references: &[RawRef], visit: &mut dyn FnMut(Frame) -> ControlFlow<()>) {
    /// Zeroed slots that serve as the entry frame.
    const BELOW: usize = 8;
    let height = words[0] as usize + usize::from(read_frame(&words[1..]).1.code().registers);
    let mut stack = vec![Slot(0); BELOW + height];
    let origin = stack.as_mut_ptr().wrapping_add(BELOW);
    // SAFETY: the frames fit, and the rest is the caller's promise.
    let top = unsafe { rebuild(origin, words, references) };
    for position in top.down_to_rust() {
        let frame = position.frame();
        if visit(Frame { lock_owner: LockOwner(frame.lock_owner.0 - origin as usize), ..frame }).is_break() {
            break;
        }
    }
}

/// Ends the instruction at which the thawed frames were frozen, and runs them until the outermost ends.
pub(crate) fn resume(t: &mut Thread, arrival: Result<(), Thrown>) -> Result<(), Thrown> {
    let at = Position::innermost(t).expect("the frames have been thawed");
    let resume = match arrival {
        Ok(()) if at.fp.code().method.is_native() => at.end_native(t, Slot(0)),
        Ok(()) => at.done(t),
        Err(thrown) => t.scope(|t| super::unwind(t, at, thrown)),
    };
    execute::run_from(t, Position::innermost(t).unwrap_or(at), resume).map(drop)
}
