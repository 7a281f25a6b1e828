//! How compiled code for x86-64 uses registers and the stack. Registers have the numbers of their encoding.
//!
//! A call of Java code preserves only `rsp`, [`THREAD`] and [`HEAP`]. Every argument and result is in a general
//! register, a floating-point one as its bits. A frame has a fixed size, holds no address of the stack, and keeps `rsp`
//! a multiple of 16, so it can be moved.
//!
//! The runtime is called with every register preserved, and takes its one operand in [`SCRATCH`].

/// `rax`: never holds a value for long. It has the callee's entry at a call, and the result after it.
pub const SCRATCH: u8 = 0;
/// `r14`: the heap's base.
pub const HEAP: u8 = 14;
/// `r15`: the thread's context.
pub const THREAD: u8 = 15;
/// The first arguments: `rsi`, `rdx`, `rcx`, `rdi`, `r8`, `r9`, `r10`, `rbx`.
pub const ARGUMENTS: [u8; 8] = [6, 2, 1, 7, 8, 9, 10, 3];
/// `r11`: the address of a slot for each argument, of which those that no register has are filled. The callee reads
/// them before it does anything else. Code for a loop finds the interpreter's frame there.
pub const ARGUMENT_SLOTS: u8 = 11;

/// The byte offset from a method's entry to the address that compiled code calls to run it.
pub const CODE_ADDRESS: i32 = -24;

/// The most slots of the Java stack that the frames of one compiled frame may take, before the innermost starts.
pub const MAX_INLINED_SLOTS: usize = 1000;

/// The classes that one type profile counts, each in a pair of 32-bit words: its id, and its count. A word that counts
/// all other classes follows.
pub const PROFILED_CLASSES: usize = 4;
