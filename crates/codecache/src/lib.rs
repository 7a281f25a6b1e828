//! Executable memory for compiled methods, and the tables that describe their frames.
//!
//! Compiled code has its frames on the native stack. Each place where it calls other Java code or the runtime is a
//! [`Site`], which its return address leads to. A site says where the frame has references, and how to rebuild the
//! interpreter's frames from it. [`convention`] has the rules for calls.

#![warn(missing_docs)]

mod code;
mod compilations;
pub mod convention;
mod frame;
pub mod inventory;
mod shapes;
mod space;
mod tables;
mod writer;

pub use code::{CompiledCode, Metadata};
pub use compilations::{CODE_LISTER, CodeLister, Compilation, Compilations, Outcome, perf_map_path};
pub use frame::{CompiledFrame, SavedRegisters};
pub use shapes::{FrameShape, FrameShapes};
pub use space::{CodeBlock, CodeSpace, DataBlock, Lifetime};
pub use tables::{FrameRecord, Location, ObjectRecord, ObjectShape, Site, SiteKind, Tables};
pub use writer::{Overflow, TableWriter};
