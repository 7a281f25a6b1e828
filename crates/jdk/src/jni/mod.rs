//! The Java Native Interface, and the symbols that the JDK's libraries import.
//!
//! C code is trusted to keep the rules of the JNI specification. The types of the parameters that it passes
//! (`Env`, `Ref`, `CText`...) stand for that promise: Rust cannot make them from arbitrary bits, so their methods are safe.

mod env;
mod functions;
pub(crate) mod libraries;
mod locals;
mod native;
mod platform;
mod pointers;
pub(crate) mod processor;
mod symbols;
mod table;
mod types;
mod vm;

use std::sync::{Arc, OnceLock};

use ijen_runtime::Runtime;

pub(crate) use native::{bind, call};
pub(crate) use platform::platform_string;
pub(crate) use types::primitive_from_c;
pub(crate) use vm::{Ending, call_back, outside_vm, record_end};

use crate::state::jdk;

#[derive(Default)]
pub(crate) struct State {
    ending: OnceLock<Ending>,
    runtime: OnceLock<Arc<Runtime>>,
    libjava: OnceLock<Result<libraries::Library, String>>,
}

pub(crate) fn start(runtime: &Arc<Runtime>) {
    jdk().jni.runtime.get_or_init(|| Arc::clone(runtime));
}

/// Opens `libjava`, once. The error says what could not be opened, and why.
pub(crate) fn libjava() -> Result<libraries::Library, &'static str> {
    let open = || symbols::check_exported().and_then(|()| libraries::Library::of_jdk("libjava.so"));
    jdk().jni.libjava.get_or_init(open).as_ref().copied().map_err(String::as_str)
}

fn runtime() -> &'static Arc<Runtime> {
    jdk().jni.runtime.get().expect("native code runs only after `start`")
}
