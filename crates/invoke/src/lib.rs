#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod concat;
mod fast_link;
mod lambda;
mod link;
mod member_name;
mod natives;
mod record;
mod resolve;
mod switch;
mod types;

use ijen_binding::Bindings;

pub use self::fast_link::define as define_generated;
pub use self::lambda::{restore, save};
pub use self::link::Linker;
pub use self::member_name::{HIDDEN_FIELDS, entry_of};
pub use self::types::descriptor_of;

const NATIVES: &str = "java/lang/invoke/MethodHandleNatives";

/// The natives of `java.lang.invoke`.
pub const BINDINGS: &[Bindings] =
    &[natives::METHOD_HANDLE_NATIVES, natives::METHOD_HANDLE, natives::VAR_HANDLE, natives::LAMBDA_ARCHIVE];
