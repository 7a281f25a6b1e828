//! What the VM is told before boot.

use std::ffi::OsString;
use std::sync::OnceLock;

use ijen_natives::loaders::Assertions;
use ijen_service::agents::Agents;

/// What the library's side of the VM is told before boot.
pub struct Settings {
    /// System properties; a later one replaces an earlier one, and all replace the VM's defaults.
    pub properties: Vec<(OsString, OsString)>,
    /// Where the boot loader looks after the JDK's image.
    pub boot_path: Option<OsString>,
    /// Modules, each with the path that is searched before it.
    pub patches: Vec<(String, OsString)>,
    /// Which classes check their assertions.
    pub assertions: Assertions,
    /// Which agents run.
    pub agents: Agents,
    /// The logs to write, in the order of their options.
    pub logs: Vec<ijen_log::Command>,
    /// The VM's options, for programs that ask for them.
    pub arguments: Vec<OsString>,
    /// The number of processors to report, instead of the machine's or container's.
    pub processors: Option<u16>,
    /// Whether HUP, INT and TERM shut the VM down, and QUIT prints the threads.
    pub handles_signals: bool,
    /// The most frames that an exception records, instead of 1,024.
    pub trace_depth: Option<usize>,
    /// Whether exceptions record their stack.
    pub records_traces: bool,
    /// Whether `finalize` methods are run.
    pub runs_finalizers: bool,
    /// The `-XX:` flags at the start.
    pub flags: ijen_flags::Flags,
    /// Whether the methods that have run are listed at the end.
    pub prints_touched_methods: bool,
    /// Receives the exit status, once all Java threads have stopped for good.
    pub on_exit: Box<dyn Fn(i32) + Send + Sync>,
}

static SETTINGS: OnceLock<Settings> = OnceLock::new();

impl Settings {
    /// Makes these the settings of the process.
    pub(crate) fn install(self) {
        SETTINGS.get_or_init(|| self);
    }
}

/// The settings of the process, once the library is open.
pub(crate) fn try_settings() -> Option<&'static Settings> {
    SETTINGS.get()
}

pub(crate) fn settings() -> &'static Settings {
    try_settings().expect("the library is open")
}
