//! Java agents: `java.lang.instrument`, bound by name without JVMTI.

mod instrumentation;
mod native_prefixes;
mod start;
mod transform;

use std::ffi::OsString;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use ijen_binding::Bindings;
use ijen_runtime::{Global, Thread, ThreadId, Transformation};
use parking_lot::{Mutex, RwLock};

pub use instrumentation::change_classes;
pub use native_prefixes::{wrapped_native, wrapper_of};
pub(crate) use start::{Failure, StartMode, load_with_options};
pub use start::{boot_path_of, extend_class_path, start};
pub use transform::{TargetClass, transform};
pub(crate) use transform::{base_of, rebased_version};

const INSTRUMENTATION: &str = "sun/instrument/InstrumentationImpl";

/// Which agents a VM runs.
#[derive(Clone, Debug, Default)]
pub struct Agents {
    /// The agents that start before the program, each as `JAR` or `JAR=OPTIONS`.
    pub at_start: Vec<OsString>,
    /// The native agents that are loaded before boot.
    pub native: Vec<NativeAgent>,
    /// Whether another process of the same user may load an agent.
    pub dynamic: DynamicAgents,
    /// Keeps other processes from attaching for any purpose.
    pub refuses_attach: bool,
}

/// A library with an agent for the tool interface.
#[derive(Clone, Debug)]
pub struct NativeAgent {
    /// The library's path, or else its name without `lib` and `.so`.
    pub library: OsString,
    /// Whether that is a path.
    pub is_path: bool,
    /// What the agent is told.
    pub options: Option<OsString>,
}

impl NativeAgent {
    /// Whether it is the JDK's back end for debuggers.
    pub fn is_debugger(&self) -> bool {
        self.library == "jdwp" || std::path::Path::new(&self.library).ends_with("libjdwp.so")
    }
}

/// What the tool interface, which is built on this module, does for it.
pub struct NativeAgents {
    /// Passes a class file through the hooks of those agents that can retransform, or else of those that cannot.
    pub transform: fn(&mut Thread, &TargetClass<'_>, bool, &mut Transformation),
    /// The native method prefixes of either kind of agents.
    pub prefixes: fn(bool) -> Vec<Vec<u8>>,
    /// Loads an agent into the running VM. The result is that of its `Agent_OnAttach`.
    pub attach: fn(&mut Thread, &NativeAgent) -> Result<i32, String>,
    /// Asks the agents to write their data.
    pub request_dump: fn(&mut Thread),
}

/// Set before boot.
pub static NATIVE_AGENTS: OnceLock<NativeAgents> = OnceLock::new();

/// What happens when a process that has attached asks for an agent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DynamicAgents {
    /// The agent is loaded, and since release 21 the library prints a warning.
    #[default]
    Tolerated,
    /// The agent is loaded.
    Allowed,
    /// The agent is not loaded.
    Refused,
}

static SETTINGS: OnceLock<Agents> = OnceLock::new();
/// The agents that have started. An `InstrumentationImpl` knows its agent by the index here.
static AGENTS: RwLock<Vec<Arc<Agent>>> = RwLock::new(Vec::new());

/// Sets which agents this process runs, before boot.
pub fn configure(settings: Agents) {
    SETTINGS.get_or_init(|| settings);
}

pub(crate) fn settings() -> &'static Agents {
    SETTINGS.get().expect("agents are configured before boot")
}

/// An agent that has started.
struct Agent {
    jar: Arc<str>,
    instrumentation: Global,
    can_retransform: bool,
    /// Whether the agent has transformers of each kind: first those that cannot retransform, then those that can.
    has_transformers: [AtomicBool; 2],
    /// The native method prefixes of each kind of transformer.
    native_prefixes: Mutex<[Vec<Vec<u8>>; 2]>,
    /// The threads that are inside the agent's transformers. The classes that they load are not passed to it.
    transforming: Mutex<Vec<ThreadId>>,
}

/// The natives of `java.lang.instrument`.
pub const BINDINGS: &[Bindings] = &[instrumentation::NATIVES];
