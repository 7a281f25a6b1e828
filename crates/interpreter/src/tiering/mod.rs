//! Handing hot code to a compiler, and running what it makes.
//!
//! Compiled code keeps the interpreter's frames. Before it calls anything that may collect, it writes every live value,
//! and the header of every inlined frame, to the Java stack, so its native frames hold nothing that is needed. The
//! collector and stack traces therefore never meet compiled code, and that code has few slow paths: for a rare event
//! it writes out its state, returns through all its callers' native frames, and the interpreter goes on.

mod native;
mod profile;
mod retired;
mod units;

use ijen_runtime::{Context, MethodRef, Thread};

pub(crate) use native::call_interpreted;
pub use native::{CALL_NATIVE, COMPILED_ENTRY, CompiledFn, HEADER_WORDS, Outcome};
pub(crate) use native::{EnterLoop, EnterMethod};
pub use profile::{CallProfile, Profile, StepProfile, entry_of, has_linked};
pub(crate) use profile::{Samples, sample_call, sample_loop};
pub(crate) use retired::Retired;
pub use units::Unit;
pub(crate) use units::Units;

use crate::Interpreter;

/// Where a piece of compiled code starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Start {
    /// At the method's entry.
    Entry,
    /// At the jump that closes a loop, which is this step of the register form.
    Loop(u32),
}

impl Start {
    /// A number that [`Start::from_number`] turns back into it.
    pub fn number(self) -> u32 {
        match self {
            Self::Entry => 0,
            Self::Loop(step) => step + 1,
        }
    }

    /// The reverse of [`Start::number`].
    pub fn from_number(number: u32) -> Self {
        number.checked_sub(1).map_or(Self::Entry, Self::Loop)
    }
}

/// Something to compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    /// The method, which is freed if its class is unloaded.
    pub method: MethodRef,
    /// Where in it.
    pub start: Start,
}

/// Makes machine code, and gives it to [`Request::install`].
pub trait Compiler: Send + Sync {
    /// How many calls of a method, or rounds of a loop, make it hot.
    fn threshold(&self) -> u32;

    /// Asks for code. The request is repeated for as long as the code stays hot and is not compiled.
    fn request(&self, context: &Context, request: Request);

    /// Says that code is getting warm, which is enough if an earlier run has compiled it.
    fn remind(&self, _context: &Context, _request: Request) {}

    /// Called after a request wherever the thread may block, for a compiler that makes threads wait for their code.
    fn wait(&self, t: &mut Thread);
}

fn compiler(context: &Context) -> Option<std::sync::Arc<dyn Compiler>> {
    let is_watched = context.runtime().listeners().any(|it| it.watches_bytecode());
    context.runtime().engine::<Interpreter>().filter(|_| !is_watched)?.compiler.clone()
}
