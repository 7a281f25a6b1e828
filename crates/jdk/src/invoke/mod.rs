//! The VM's part of `java.lang.invoke`.

mod link;
mod member_name;
mod natives;
mod resolve;
mod types;

pub(crate) use link::{link_call, link_constant};
pub(crate) use member_name::{HIDDEN_FIELDS, handle_layout};

use crate::binding::Bindings;

const NATIVES: &str = "java/lang/invoke/MethodHandleNatives";

pub(crate) const BINDINGS: &[Bindings] =
    &[natives::METHOD_HANDLE_NATIVES, natives::METHOD_HANDLE, natives::LAMBDA_ARCHIVE];
