//! Java agents: `java.lang.instrument`, bound by name without JVMTI, and the attach protocol.

mod attach;
mod instrumentation;
mod native_prefixes;
mod start;
mod transform;

use std::ffi::OsString;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use ijen_runtime::{Global, ThreadId};
use parking_lot::{Mutex, RwLock};

pub(crate) use attach::{listen_if_asked, remove_socket};
pub(crate) use native_prefixes::{wrapped_native, wrapper_of};
pub(crate) use start::{boot_path_of, start};
pub(crate) use transform::transform;

use crate::binding::Bindings;

const INSTRUMENTATION: &str = "sun/instrument/InstrumentationImpl";

/// Which agents a VM runs.
#[derive(Clone, Debug, Default)]
pub struct Agents {
    /// Those that start before the program, each as `JAR` or `JAR=OPTIONS`.
    pub at_start: Vec<OsString>,
    /// Whether another process of the same user may load one.
    pub dynamic: DynamicAgents,
    /// Keeps other processes from attaching for any purpose.
    pub refuses_attach: bool,
}

/// What happens when a process that has attached asks for an agent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DynamicAgents {
    /// It is loaded, and since release 21 the library prints a warning.
    #[default]
    Tolerated,
    /// It is loaded.
    Allowed,
    /// It is not loaded.
    Refused,
}

pub(crate) struct State {
    settings: Agents,
    /// An `InstrumentationImpl` knows its agent by the position here.
    agents: RwLock<Vec<Arc<Agent>>>,
    is_listening: AtomicBool,
}

impl State {
    pub fn new(settings: Agents) -> Self {
        Self { settings, agents: RwLock::default(), is_listening: AtomicBool::new(false) }
    }
}

struct Agent {
    jar: Arc<str>,
    instrumentation: Global,
    can_retransform: bool,
    /// For the transformers that run only when a class is defined, and for those that run again to retransform it.
    has_transformers: [AtomicBool; 2],
    /// Those of the same two sorts of transformers.
    native_prefixes: Mutex<[Vec<Vec<u8>>; 2]>,
    /// The threads that are in its transformers, and so load classes without it.
    transforming: Mutex<Vec<ThreadId>>,
}

fn state() -> &'static State {
    &crate::state::jdk().agents
}

pub(crate) const BINDINGS: &[Bindings] = &[instrumentation::NATIVES];
