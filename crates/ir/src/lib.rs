//! The compiler's intermediate representation: a control-flow graph in SSA form.
//!
//! Each [`Node`] has a fixed place in a [`Block`], so the order of a block is the order of memory accesses and checks.
//! Only constants float. A node that may deoptimize or collect has a [`FrameState`], from which the interpreter can go
//! on. Control flow is reducible, and no edge leads from a block with several successors to one with several
//! predecessors.
//!
//! An `int` or a reference is always zero-extended to 64 bits. Any value but an [`Op::ElementAddress`] may be live
//! across a collection.

#![warn(missing_docs)]
#![forbid(unsafe_code)]

mod check;
mod division;
mod fold;
mod graph;
mod numbering;
mod op;
pub mod passes;
mod schedule;
pub mod simd;
mod state;
mod text;
pub mod vector;

pub use check::check;
pub use fold::Range;
pub use graph::{Block, BlockId, Graph, Node, Value};
pub use ijen_classfile::{BasicType, Kind};
pub use numbering::ValueTable;
pub use op::{Access, Alias, Binary, Callee, Cond, Helper, Op, ShortRun, Symbol, Test, Trap, Unary};
pub use schedule::{Loop, LoopId, Schedule};
pub use state::{FrameState, Shape, StateId, VirtualObject};
