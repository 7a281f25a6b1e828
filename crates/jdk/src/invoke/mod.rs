//! The VM's part of `java.lang.invoke`.

mod concat;
mod lambda;
mod link;
mod member_name;
mod natives;
mod record;
mod resolve;
mod shortcut;
mod switch;
mod types;

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashMap;
use ijen_runtime::{MethodRef, Reader, Writer};
pub(crate) use link::{link_call, link_constant};
pub(crate) use member_name::{HIDDEN_FIELDS, entry_of, handle_layout};
use parking_lot::Mutex;
pub(crate) use shortcut::define as define_generated;
pub(crate) use types::descriptor_of;

use crate::binding::Bindings;

const NATIVES: &str = "java/lang/invoke/MethodHandleNatives";

#[derive(Default)]
pub(crate) struct State {
    /// Numbers the lambda classes, as release 17 does in their names.
    lambda_count: AtomicU32,
    /// The generated methods, whose classes are never unloaded.
    concatenations: Mutex<HashMap<Vec<concat::Parameter>, MethodRef>>,
}

impl State {
    pub fn save(&self, out: &mut Writer) {
        out.u32(self.lambda_count.load(Relaxed));
    }

    pub fn restore(&self, input: &mut Reader<'_>) {
        self.lambda_count.store(input.u32(), Relaxed);
    }
}

pub(crate) const BINDINGS: &[Bindings] = &[
    natives::METHOD_HANDLE_NATIVES,
    natives::METHOD_HANDLE,
    natives::VAR_HANDLE,
    natives::LAMBDA_ARCHIVE,
    concat::JOIN,
];
