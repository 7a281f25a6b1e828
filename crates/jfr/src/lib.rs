//! The file format of Flight Recorder, version 2.1.
//!
//! A [`Schema`] has the types of a JDK's events. A [`Buffer`] encodes events and the constants that they refer to, and
//! a [`Chunk`] appends them to a file that a stream may be reading. A tick is a nanosecond.
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod buffer;
mod chunk;
mod encode;
mod schema;

pub use buffer::{Batch, Buffer};
pub use chunk::{Chunk, Metadata, Moment, TICKS_PER_SECOND};
pub use encode::{Fields, Value};
pub use schema::{Schema, Type};
