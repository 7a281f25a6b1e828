//! The frames on a thread's Java stack.
//! [`ijen_regcode::frame`] gives their layout. Below a frame that Rust has called lies an *entry frame*, which
//! saves the thread's previous anchor.

use std::ops::ControlFlow;

use ijen_runtime::{Anchor, Args, Context, Frame, LockOwner, Slot};

use crate::code::Code;
use crate::execute::compiled::Activation;
use crate::execute::{Ip, exit_instruction, exit_to_compiled};
use ijen_regcode::Register;
use ijen_regcode::frame::{ENTRY_WORD, HEADER_WORDS, LINK_WORD, RETURN_WORD};

/// The size of an entry frame: the saved anchor, and a register for the result.
pub(crate) const ENTRY_FRAME_SLOTS: usize = 3;
/// The distance from an entry frame to the frame that Rust has called, and the link word of that.
const ENTRY_DISTANCE: u16 = (ENTRY_FRAME_SLOTS + HEADER_WORDS) as u16;
const LINK_TO_RUST: u64 = ENTRY_DISTANCE as u64 | (ENTRY_FRAME_SLOTS as u64 - 1) << 16;
/// Marks that link word in the base of a [partial](Activation::is_partial) activation.
const PARTIAL: u64 = 1 << 32;

/// A frame pointer: the address of the first register of a frame.
///
/// One exists only for a frame of a running method, or for one that a call is filling below the stack's slack. The
/// translator keeps each [`Register`] of a method within that slack, which is why access needs no check.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Fp(*mut Slot);

/// A frame, and where it is in its code.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    /// The start of an instruction, the last word of a call that has begun, or the mark of an [`Activation`].
    pub ip: Ip,
    pub fp: Fp,
}

/// What a frame returns to.
pub(crate) enum Caller {
    /// Interpreted code, which is at this position.
    Java(Position),
    /// The compiled code of the activation at this position.
    Compiled(Position),
    /// Rust, which was itself called from this position, if from Java at all.
    Rust(Option<Position>),
}

impl Fp {
    /// # Safety
    /// The address is that of a frame, as described on the type.
    #[inline(always)]
    pub unsafe fn new(address: *mut Slot) -> Self {
        Self(address)
    }

    #[inline(always)]
    pub fn address(self) -> *mut Slot {
        self.0
    }

    #[inline(always)]
    pub fn get(self, register: Register) -> Slot {
        // SAFETY: see the type.
        unsafe { self.0.add(register.index()).read() }
    }

    #[inline(always)]
    pub fn set(self, register: Register, value: Slot) {
        // SAFETY: see the type.
        unsafe { self.0.add(register.index()).write(value) }
    }

    #[inline(always)]
    pub fn args(self) -> Args {
        // SAFETY: a frame starts with its arguments.
        unsafe { Args::new(self.0) }
    }

    #[inline(always)]
    pub fn lock_owner(self) -> LockOwner {
        LockOwner(self.0 as usize)
    }

    /// The frame that starts `distance` slots higher.
    #[inline(always)]
    pub fn above(self, distance: u16) -> Self {
        Self(self.0.wrapping_add(distance.into()))
    }

    #[inline(always)]
    fn header<T>(self, word: usize) -> *mut T {
        self.0.wrapping_sub(word).cast()
    }

    /// Writes the header of a frame that a call is filling.
    #[inline(always)]
    pub fn open(self, entry: Ip, return_to: Ip, link: u64) {
        // SAFETY: a call leaves room for the header below the frame.
        unsafe {
            self.header::<Ip>(ENTRY_WORD).write(entry);
            self.header::<Ip>(RETURN_WORD).write(return_to);
            self.header::<u64>(LINK_WORD).write(link);
        }
    }

    /// Reads the header for a return: the instruction and the frame to resume, and the register that takes the result.
    #[inline(always)]
    pub fn close(self) -> (Ip, Self, Register) {
        // SAFETY: `open` wrote the header.
        let ip = unsafe { self.header::<Ip>(RETURN_WORD).read() };
        let link = self.link();
        (ip, Self(self.0.wrapping_sub(usize::from(link as u16))), Register((link >> 16) as u16))
    }

    /// The part of the header's link word that [`Fp::close`] reads.
    #[inline(always)]
    pub fn link(self) -> u32 {
        // SAFETY: `open` wrote the header.
        unsafe { self.header::<u32>(LINK_WORD).read() }
    }

    /// The code that runs in this frame, which the frame keeps alive.
    #[inline(always)]
    pub fn code<'a>(self) -> &'a Code {
        // SAFETY: `open` wrote an entry.
        unsafe { self.header::<Ip>(ENTRY_WORD).read() }.code()
    }

    #[inline]
    pub fn caller(self) -> Caller {
        let (ip, fp, _) = self.close();
        if ip == exit_to_compiled() {
            return Caller::Compiled(Position { ip: Activation::mark(), fp });
        }
        if ip != exit_instruction() {
            return Caller::Java(Position { ip: ip.back(), fp });
        }
        Caller::Rust(Position::from_anchor(self.saved_anchor()))
    }

    /// The position of the caller, unless that is Rust.
    #[inline]
    pub fn java_caller(self) -> Option<Position> {
        match self.caller() {
            Caller::Java(caller) | Caller::Compiled(caller) => Some(caller),
            Caller::Rust(_) => None,
        }
    }

    /// Makes the header that of a frame which Rust has called. It then needs [`Fp::save_anchor`].
    pub fn link_to_rust(self, is_partial: bool) {
        // SAFETY: `open` wrote an entry.
        let entry = unsafe { self.header::<Ip>(ENTRY_WORD).read() };
        self.open(entry, exit_instruction(), if is_partial { LINK_TO_RUST | PARTIAL } else { LINK_TO_RUST });
    }

    /// What was passed to [`Fp::link_to_rust`], and false for any other frame.
    #[inline]
    pub fn is_partial(self) -> bool {
        // SAFETY: `open` wrote the header.
        self.close().0 == exit_instruction() && unsafe { self.header::<u64>(LINK_WORD).read() } & PARTIAL != 0
    }

    /// Writes the entry frame of a frame that Rust calls.
    #[inline]
    pub fn save_anchor(self, anchor: Anchor) {
        // SAFETY: such a frame has room for an entry frame below it.
        unsafe { self.0.sub(ENTRY_DISTANCE.into()).cast::<Anchor>().write(anchor) };
    }

    /// The instruction that has called this frame, unless Rust or compiled code has.
    #[cold]
    #[inline(never)]
    pub fn interpreted_call(self) -> Option<Ip> {
        match self.caller() {
            Caller::Java(call) => Some(call.ip),
            Caller::Compiled(_) | Caller::Rust(_) => None,
        }
    }

    /// For a frame that Rust has called, the thread's anchor before that.
    pub fn saved_anchor(self) -> Anchor {
        // SAFETY: `save_anchor` wrote an anchor at the start of the entry frame.
        unsafe { self.close().1.0.cast::<Anchor>().read() }
    }
}

impl Position {
    #[inline(always)]
    pub fn from_anchor(anchor: Anchor) -> Option<Self> {
        Some(Self { ip: Ip::new(anchor.instruction)?, fp: Fp(anchor.frame) })
    }

    /// The innermost frame of a thread that is not inside a handler.
    #[inline(always)]
    pub fn innermost(context: &Context) -> Option<Self> {
        Self::from_anchor(context.stack().top())
    }

    /// Makes this what [`Position::innermost`] returns.
    #[inline(always)]
    pub fn publish(self, context: &Context) {
        // SAFETY: a position is that of a whole frame.
        unsafe { context.stack().set_top(Anchor { instruction: self.ip.address(), frame: self.fp.0 }) };
    }

    /// Visits the Java frames that it stands for, innermost first.
    #[inline]
    pub fn walk(self, mut visit: impl FnMut(Frame) -> ControlFlow<()>) -> ControlFlow<()> {
        if let Some(activation) = Activation::at(self) {
            return activation.java_frames().try_for_each(|(frame, ..)| visit(frame));
        }
        let Self { ip, fp } = self;
        let code = fp.code();
        visit(Frame {
            method: code.method,
            bci: code.site(ip).bci,
            args: Some(fp.args()),
            lock_owner: fp.lock_owner(),
            shared_locks: (fp.lock_owner(), 0),
            anchor: Anchor { instruction: ip.address(), frame: fp.0 },
        })
    }

    /// All frames of a thread that is not inside a handler, innermost first.
    pub fn all(context: &Context) -> impl Iterator<Item = Self> {
        std::iter::successors(Self::innermost(context), |position| match position.fp.caller() {
            Caller::Java(caller) | Caller::Compiled(caller) => Some(caller),
            Caller::Rust(caller) => caller,
        })
    }

    /// Opens a frame above all others for a call from Rust; `None` if the stack is full.
    pub fn open_from_rust(context: &Context, entry: Ip) -> Option<Self> {
        let stack = context.stack();
        let above = |top: Self| top.fp.above(top.fp.code().registers.max(Activation::SLOTS));
        let entry_frame = Self::innermost(context).map_or(Fp(stack.base()), above);
        let fp = entry_frame.above(ENTRY_DISTANCE);
        if fp.0 as usize >= stack.limit() {
            return None;
        }
        fp.save_anchor(stack.top());
        fp.open(entry, exit_instruction(), LINK_TO_RUST);
        Some(Self { ip: entry, fp })
    }
}
