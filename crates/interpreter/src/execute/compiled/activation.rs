//! A run of compiled frames on the native stack.
//!
//! The interpreter enters compiled code with a frame open, the *base*. The outermost compiled frame takes its place, and
//! only its header stays in use. While the compiled code calls out, the base's first registers say where its frames
//! are, and a [`Position`] with [`Activation::mark`] stands for them all.

use std::ptr;

use ijen_codecache::{CompiledFrame, FrameRecord, SavedRegisters};
use ijen_regcode::Register;
use ijen_regcode::frame::HEADER_WORDS;
use ijen_runtime::{Anchor, Context, Frame, LockOwner, Method, Slot};

use crate::code::Code;
use crate::execute::{Ip, exit_to_compiled};
use crate::frames::{Fp, Position};

/// Holds the address of the innermost frame's return address.
const TOP: Register = Register(0);
/// Holds the address of that frame's saved registers, or 0.
const REGISTERS: Register = Register(1);
/// Takes the result of an interpreted callee. Until then it may hold the [end](Activation::end).
const RESULT: Register = Register(2);

/// Where a lock owner has the ordinal of a frame: above all addresses.
const ORDINAL_SHIFT: u32 = 48;

/// The compiled frames above one base.
#[derive(Clone, Copy)]
pub(crate) struct Activation(Fp);

impl Activation {
    /// The registers of the base that it uses.
    pub const SLOTS: u16 = 3;
    /// The distance from the base to the frame of an interpreted callee.
    pub const CALLEE_DISTANCE: u16 = Self::SLOTS + HEADER_WORDS as u16;

    /// The instruction of its position.
    #[inline(always)]
    pub fn mark() -> Ip {
        exit_to_compiled()
    }

    /// The activation that a position stands for, if it is not an interpreted frame's.
    #[inline(always)]
    pub fn at(position: Position) -> Option<Self> {
        (position.ip == Self::mark()).then_some(Self(position.fp))
    }

    /// The activation of the compiled code that has just called out.
    ///
    /// # Safety
    /// Compiled code has done so, and no Java code has run since.
    #[inline(always)]
    pub(super) unsafe fn current(context: &Context) -> Self {
        // SAFETY: the stub that entered the code has set the owner from the base.
        Self(unsafe { Fp::new(ptr::with_exposed_provenance_mut(context.compiled_owner.get().0 - 1)) })
    }

    /// Lets the compiled code run again, after other Java code has.
    #[inline(always)]
    pub(super) fn make_current(self, context: &Context) {
        context.compiled_owner.set(self.lock_owner());
    }

    #[inline(always)]
    pub fn base(self) -> Fp {
        self.0
    }

    /// Whether its outer frames are still parked with their continuation, and so missing here.
    #[inline]
    pub fn is_partial(self) -> bool {
        self.0.is_partial()
    }

    /// Whether this is the frame that has taken the base's place.
    #[inline]
    pub(super) fn is_base(self, frame: CompiledFrame<'_>) -> bool {
        frame.caller().is_none() && !self.is_partial()
    }

    /// The owner that stands for a Java frame in a walk, by its ordinal from 1 among those that share `address`.
    #[inline]
    pub fn numbered_owner(address: usize, ordinal: usize) -> LockOwner {
        LockOwner(address | ordinal << ORDINAL_SHIFT)
    }

    /// The ordinal in such an owner, and 0 for any other.
    pub fn ordinal(owner: LockOwner) -> usize {
        owner.0 >> ORDINAL_SHIFT
    }

    /// The owner of all monitors that its frames enter. It moves with the base, and is no frame's address.
    #[inline(always)]
    pub fn lock_owner(self) -> LockOwner {
        LockOwner(self.0.lock_owner().0 + 1)
    }

    #[inline(always)]
    pub(super) fn publish(self, context: &Context) {
        Position { ip: Self::mark(), fp: self.0 }.publish(context);
    }

    #[inline(always)]
    pub fn top(self) -> *mut u64 {
        ptr::with_exposed_provenance_mut(self.0.get(TOP).0 as usize)
    }

    /// # Safety
    /// The two are as [`CompiledFrame::at`] requires, for as long as the activation has them.
    #[inline(always)]
    pub unsafe fn set_top(self, top: *mut u64, registers: *mut SavedRegisters) {
        self.0.set(TOP, Slot(top.expose_provenance() as u64));
        self.0.set(REGISTERS, Slot(registers.expose_provenance() as u64));
    }

    /// Records the word with the outermost frame's return address, for a continuation that is about to leave.
    #[inline]
    pub fn set_end(self, end: *mut u64) {
        self.0.set(RESULT, Slot(end.expose_provenance() as u64));
    }

    /// What [`Activation::set_end`] has recorded, while the continuation leaves.
    #[inline]
    pub(super) fn end(self) -> *mut u64 {
        ptr::with_exposed_provenance_mut(self.0.get(RESULT).0 as usize)
    }

    /// Drops the innermost frame.
    #[inline]
    pub(super) fn pop(self, innermost: CompiledFrame<'_>) {
        // SAFETY: the frame's caller is in a call of Java code.
        unsafe { self.set_top(innermost.bottom(), ptr::null_mut()) };
    }

    /// `None` once all its frames have been popped.
    #[inline]
    pub fn innermost<'a>(self) -> Option<CompiledFrame<'a>> {
        // SAFETY: the promise of `set_top`.
        unsafe { CompiledFrame::at(self.top(), ptr::with_exposed_provenance_mut(self.0.get(REGISTERS).0 as usize)) }
    }

    /// Its frames, innermost first.
    #[inline]
    pub fn frames<'a>(self) -> impl Iterator<Item = CompiledFrame<'a>> {
        std::iter::successors(self.innermost(), |frame| frame.caller())
    }

    /// Opens the frame of an interpreted callee, whose arguments may be there already.
    #[inline(always)]
    pub(super) fn open_callee(self, entry: Ip) -> Fp {
        let fp = self.0.above(Self::CALLEE_DISTANCE);
        fp.open(entry, exit_to_compiled(), u64::from(Self::CALLEE_DISTANCE) | u64::from(RESULT.0) << 16);
        fp
    }

    /// The Java frames that it stands for, innermost first, each with where its values are.
    #[inline]
    pub fn java_frames<'a>(self) -> impl Iterator<Item = (Frame, CompiledFrame<'a>, FrameRecord<'a>)> {
        let inlined =
            self.frames().flat_map(|frame| frame.inlined().map(move |(method, record)| (frame, method, record)));
        inlined.enumerate().map(move |(index, (compiled, method, record))| {
            let code = code_of(&method);
            let ip = code.at(record.position());
            // The interpreter may have entered monitors in the base, before it went on in the code for a loop.
            let is_base = code.uses_monitors && record.is_outermost() && self.is_base(compiled);
            let frame = Frame {
                method,
                bci: code.site(ip).bci,
                args: None,
                lock_owner: if is_base {
                    self.0.lock_owner()
                } else {
                    Self::numbered_owner(self.0.lock_owner().0, index + 1)
                },
                shared_locks: (self.lock_owner(), record.locks()),
                anchor: Anchor { instruction: ip.address(), frame: self.0.address() },
            };
            (frame, compiled, record)
        })
    }
}

/// The interpreter's code for a method that has been compiled or inlined.
#[inline]
pub(super) fn code_of(method: &Method) -> &Code {
    Code::existing(method).expect("it was compiled from its code")
}
