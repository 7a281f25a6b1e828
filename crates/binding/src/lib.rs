#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

pub mod allocate;
mod clock;
pub mod direct_buffer;
mod intrinsic;
mod jdk;
mod known;
mod native;
mod table;
mod types;

pub use clock::{nanos_since_epoch, start_millis, uptime};
#[doc(hidden)]
pub use ijen_runtime::{Args, Context, Intrinsic, IntrinsicResult, NativeFn};
pub use intrinsic::{Argument, Arguments, intrinsic_fits, run_intrinsic};
pub use jdk::{Jdk, VmOptions, change_flag, jdk, vm_options, with_current_flags};
pub use known::{FieldKind, KnownClass, KnownField, KnownMethod, Reference};
pub use native::{NativeFunction, Parameter, absent, nothing_to_do};
pub use table::{Bindings, Body, matches_name};
pub use types::{JavaType, MethodType, Returned, Type, Unused};
