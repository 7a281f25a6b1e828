//! The layout of the interpreter's frames on a Java stack.
//!
//! A frame is a header and then one 8-byte slot for each [`crate::Register`]. The frame pointer is the address of the
//! first register, and each word of the header is named by its distance below that.

/// The size of the header, in words.
pub const HEADER_WORDS: usize = 3;
/// Holds the entry of the frame's method, which is the address of its first instruction.
pub const ENTRY_WORD: usize = 3;
/// Holds the instruction to return to.
pub const RETURN_WORD: usize = 2;
/// Holds the distance in slots to the caller's frame, and in the next 16 bits the register that takes the result.
pub const LINK_WORD: usize = 1;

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
