//! Resolution of symbolic references (JVMS §5.4.3), access control (§5.4.4) and method selection (§5.4.6).

mod access;
mod constraints;
mod instruction;
mod lookup;
mod nest;
mod pool;
mod select;

pub use instruction::{CallKind, CallTarget, FieldAccess, HandleIntrinsic};
