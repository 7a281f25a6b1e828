#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod abi;
mod call;
mod env;
mod foreign;
mod functions;
pub mod invocation;
mod libraries;
mod locals;
mod lookup;
mod platform;
mod pointers;
mod symbols;
mod table;
pub mod tools;
mod types;
mod vm;

pub use self::call::call;
pub use self::foreign::{BINDINGS, direct_downcall, link_to_native};
pub use self::libraries::NativeLibrary;
pub use self::lookup::{bind, symbol_names};
pub use self::platform::{platform_string, platform_strings};
pub use self::symbols::libjava;
pub use self::vm::{Ending, record_boot, record_end, start};
