//! The compiler's back end: register allocation, block layout, and machine code for x86-64.
//!
//! All that depends on the processor is in the module `x64`. The code keeps the rules of [`ijen_codecache`], and has no
//! address in it until its [`Relocation`]s are applied.

#![warn(missing_docs)]

mod layout;
mod machine;
mod regalloc;
mod x64;

use ijen_codecache::{Overflow, Tables};
use ijen_ir::{Graph, Schedule};
use serde::{Deserialize, Serialize};

pub use x64::{Features, Stub};

/// A method's code, before it has an address.
#[derive(Clone, Serialize, Deserialize)]
pub struct MachineCode {
    /// The code starts with its entry.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// The places that have yet to be filled.
    pub relocations: Vec<Relocation>,
    /// What the runtime needs to know of it.
    pub tables: Tables,
}

/// A place in the code that depends on the process.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Relocation {
    /// Where it starts.
    pub offset: u32,
    /// What belongs there.
    pub target: Target,
}

/// What a [`Relocation`] stands for. Methods and objects are those of the compilation's lists.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Target {
    /// Four bytes: the reference to an object, which changes when that moves.
    Object(u16),
    /// Eight bytes: the entry of a method.
    Entry(u16),
    /// Eight bytes: the Rust body of a method.
    Intrinsic(u16),
    /// Eight bytes: the function of an [`ijen_ir::Helper`].
    Helper(u8),
    /// Eight bytes: the address of a stub.
    Stub(Stub),
    /// Eight bytes: the address of the runtime's entry.
    Runtime,
    /// Four bytes: the distance from their end to this byte offset in the profile.
    Profile(i32),
    /// Four bytes that may be replaced while they run: the distance from their end to a method's code. They start as the
    /// distance to code that finds the method's present address, and so are right without any change.
    Call(u16),
}

/// Makes the machine code for a graph that has passed [`ijen_ir::passes::optimize`].
pub fn compile(graph: &Graph, schedule: &Schedule, features: Features) -> Result<MachineCode, Overflow> {
    let selection = x64::Selection::new(graph, schedule, features);
    let allocation = regalloc::allocate(graph, schedule, &selection);
    x64::emit(graph, schedule, &selection, &allocation)
}
