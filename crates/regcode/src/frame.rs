//! The layout of frames on a Java stack, and the calling convention of compiled code.
//!
//! A frame is a header and then one 8-byte slot for each [`crate::Register`]. The frame pointer is the address of the
//! first register, and each word of the header is named by its distance below that.
//!
//! Compiled code keeps the interpreter's frames. Before it calls anything that may collect, it writes every live value,
//! and the header of every inlined frame, to the Java stack, so its native frames hold nothing that is needed. The
//! collector and stack traces therefore never meet compiled code, and that code has few slow paths. For a rare event
//! it deoptimizes: it writes out its state and returns through all its callers' native frames to the interpreter.

use ijen_runtime::{Context, MethodRef, Slot};

/// The size of the header, in words. A call fills all but [`SAVED_RETURN_WORD`].
pub const HEADER_WORDS: usize = 4;
/// Holds the instruction to return to while the interpreter runs a callee for compiled code.
pub const SAVED_RETURN_WORD: usize = 4;
/// Holds the entry of the frame's method, which is the address of its first instruction.
pub const ENTRY_WORD: usize = 3;
/// Holds the instruction to return to.
pub const RETURN_WORD: usize = 2;
/// Holds the distance in slots to the caller's frame, and in the next 16 bits the register that takes the result.
pub const LINK_WORD: usize = 1;

/// The byte offset from a method's entry to the [`CompiledFn`] that runs it, compiled or not.
pub const COMPILED_ENTRY: i32 = -24;

/// Runs the method of a frame. Its arguments are the frame pointer and the current thread.
///
/// The frame's header and live registers must be in place, so safe code cannot call one:
///
/// ```compile_fail,E0133
/// fn run(function: ijen_regcode::frame::CompiledFn, context: &ijen_runtime::Context) {
///     function(std::ptr::null_mut(), context);
/// }
/// ```
pub type CompiledFn = unsafe extern "C" fn(*mut Slot, &Context) -> Outcome;

/// Where compiled code enters its method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum EntryPoint {
    /// At the start.
    Method,
    /// By on-stack replacement, at the backward jump that is this step of the register form.
    Loop(u32),
}

impl EntryPoint {
    /// A number that [`EntryPoint::from_number`] turns back into the entry point.
    pub fn number(self) -> u32 {
        match self {
            Self::Method => 0,
            Self::Loop(step) => step + 1,
        }
    }

    /// The reverse of [`EntryPoint::number`].
    pub fn from_number(number: u32) -> Self {
        number.checked_sub(1).map_or(Self::Method, Self::Loop)
    }
}

/// How a [`CompiledFn`] ended. Unless it returned, it has published a position, and its caller passes the outcome on.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Outcome {
    /// The result if it returned, or the address of the method whose speculation failed.
    pub value: u64,
    /// Zero if it returned.
    pub status: u64,
}

impl Outcome {
    /// The interpreter is to run the published instruction.
    pub const RESUME: Self = Self { value: 0, status: 1 };
    /// The published call has thrown.
    pub const UNWIND: Self = Self { value: 0, status: 2 };
    const FIRST_FAILURE: u64 = 3;

    /// Like [`Outcome::RESUME`], after a speculation has failed in the code for this entry point.
    pub fn failed_speculation(method: MethodRef, entry_point: EntryPoint) -> Self {
        Self { value: method.as_ptr() as u64, status: Self::FIRST_FAILURE + u64::from(entry_point.number()) }
    }

    /// The entry point of the code whose speculation has failed, if that is the outcome.
    #[inline]
    pub fn failed_entry_point(self) -> Option<EntryPoint> {
        self.status.checked_sub(Self::FIRST_FAILURE).map(|number| EntryPoint::from_number(number as u32))
    }
}
