//! The settings of a VM, which are fixed before it boots.

mod final_flags;
mod heap;
mod modules;
mod properties;
mod verification;

use std::ffi::OsString;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;

use ijen_flags::Flags;
use ijen_jdk::{Agents, Assertions, Installation, Program};
use ijen_runtime::{Config, Contention};

pub use self::heap::HeapLimit;
pub use self::modules::ModuleOption;
pub use self::verification::{Unverified, Verification};
use crate::{Cache, Observer, Snapshot, TrustedListener, Variant};

/// The settings of a [`crate::Vm`]. The defaults are those of `java`.
#[derive(Default)]
pub struct Options {
    /// The JDK's folder; without one, `JAVA_HOME`, and then the `java` on `PATH`.
    pub jdk: Option<PathBuf>,
    /// What [`crate::Vm::run`] runs.
    pub program: Option<Program>,
    /// Folders, jars and `folder/*`, separated by colons; without one, the working folder. A jar that is the program's
    /// entry replaces it.
    pub class_path: Option<OsString>,
    /// Folders and jars that the boot loader searches after the JDK. Their classes are trusted as the JDK's are.
    pub boot_path: Vec<OsString>,
    /// The options of the module system, in order.
    pub modules: Vec<(ModuleOption, OsString)>,
    /// System properties; a later one replaces an earlier one.
    pub properties: Vec<(OsString, OsString)>,
    /// How large the heap may grow.
    pub heap_limit: HeapLimit,
    /// The bytes of memory that the heap's limit is derived from; without them, the machine's or container's.
    pub memory: Option<usize>,
    /// The size of a thread's stack in bytes; without one, 1 MB.
    pub stack_size: Option<usize>,
    /// The number of processors to report; without one, the machine's or container's.
    pub processors: Option<NonZeroU16>,
    /// The most threads that a collection uses; without a number, one for each processor.
    pub collector_threads: Option<NonZeroU16>,
    /// Whether classes may use preview features.
    pub preview: bool,
    /// Which classes check their assertions.
    pub assertions: Assertions,
    /// Which Java agents run, and whether tools may attach.
    pub agents: Agents,
    /// Which classes are verified.
    pub verification: Verification,
    /// Makes the VM compile nothing.
    pub only_interprets: bool,
    /// How hot code is compiled.
    pub compiler: ijen_jit::Options,
    /// Collects garbage at every Nth allocation, to test the VM.
    pub gc_stress: Option<NonZeroU32>,
    /// Leaves HUP, INT, TERM and QUIT to the embedder, so that they run no shutdown hooks.
    pub leaves_signals: bool,
    /// The most frames that an exception records; without one, 1,024.
    pub trace_depth: Option<usize>,
    /// Leaves out of a `NullPointerException` what was null.
    pub hides_null_details: bool,
    /// Makes running out of memory end the VM with status 3.
    pub exits_on_full_heap: bool,
    /// Lists the methods that have run on standard output, at the end.
    pub prints_touched_methods: bool,
    /// The logs to write, as `-Xlog` asks for them.
    pub logs: Vec<ijen_log::Command>,
    /// Makes [`Options::print_flags`] print the syntax of `-Xlog`, and start no VM.
    pub prints_log_help: bool,
    /// Makes the VM run no `finalize` method.
    pub skips_finalizers: bool,
    /// The `-XX:` flags. Where a field here stands for one, the field counts; [`crate::Arguments`] sets both.
    pub flags: Flags,
    /// The options as the user wrote them, for `RuntimeMXBean.getInputArguments`.
    pub arguments: Vec<OsString>,
    /// The callbacks for classes that are loaded, linked, initialized and unloaded.
    pub observers: Vec<Observer>,
    /// A listener to all of the runtime's events, such as the one that diagnoses failures.
    pub listener: Option<TrustedListener>,
    /// The most bytes that the class files of the program's live classes may take together.
    pub class_space: Option<usize>,
    /// What `@Contended` does. The padding is rounded down to a multiple of 8.
    pub contention: Contention,
    /// Supplies a snapshot to start from, such as from a [`crate::Cache`]. It is asked only if one can serve the other
    /// options; without one the library boots.
    pub snapshots: Option<SnapshotSource>,
    /// Supplies the cache for the program's parsed, verified and compiled classes. It is asked only if the other options
    /// allow caching.
    pub program_cache: Option<CacheSource>,
}

/// Opens the cache for the records of programs.
pub type CacheSource = fn() -> Option<Cache>;

/// Finds the snapshot for a JDK and a variant.
pub type SnapshotSource = fn(&Installation, &Variant) -> Option<Snapshot>;

impl Options {
    /// Whether the compiler runs. Its code relies on the order in which x86-64 makes stores visible.
    pub(crate) fn compiles(&self) -> bool {
        !self.only_interprets && cfg!(target_arch = "x86_64")
    }

    /// Whether a redefinition may add and remove fields and methods.
    pub(crate) fn changes_members(&self) -> bool {
        let has_debugger = || self.agents.native.iter().any(|agent| agent.is_debugger());
        self.flags.is_on("AllowRedefinitionToAddDeleteMethods")
            || self.flags.switch("AllowEnhancedClassRedefinition").unwrap_or_else(has_debugger)
    }

    pub(crate) fn runtime_config(&self, release: u16) -> Config {
        Config {
            heap: self.heap_config(),
            cycle_threads: self.flags.number("ConcGCThreads").and_then(std::num::NonZeroUsize::new),
            collector_threads: self.collector_threads.or(self.processors).map(Into::into),
            stack_size: self.stack_size.unwrap_or(Config::default().stack_size),
            release,
            preview: self.preview,
            verification: self.verification.to_runtime(),
            class_space: self.class_space,
            compact_strings: !self.flags.is_off("CompactStrings"),
            changes_members: self.changes_members(),
            // Other padding would misalign fields.
            contention: Contention { padding: self.contention.padding / 8 * 8, ..self.contention },
        }
    }
}
