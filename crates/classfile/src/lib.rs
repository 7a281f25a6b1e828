#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod attribute;
mod build;
mod bytecode;
mod class;
mod cursor;
mod descriptor;
mod error;
mod flags;
mod index;
mod java_str;
pub mod mutf8;
mod parse;
mod pool;
mod swar;

pub use attribute::*;
pub use build::*;
pub use bytecode::*;
pub use class::{ClassFile, FieldInfo, MethodInfo, Version};
pub use cursor::Table;
pub use descriptor::{BasicType, FieldType, MethodDescriptor, Parameters};
pub use error::{ErrorKind, JavaError, ParseError};
pub use flags::{ClassFlags, FieldFlags, MethodFlags};
pub use java_str::JavaStr;
pub use parse::ParseOptions;
pub use pool::{Class, Constant, ConstantPool, CpIndex, DynamicRef, MemberRef, RefKind, Tag, Utf8};
