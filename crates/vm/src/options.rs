//! What a VM is told before it boots.

use std::ffi::{OsStr, OsString};
use std::num::{NonZeroU16, NonZeroU32};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use ijen_flags::Flags;
use ijen_heap::Heap;
use ijen_jdk::{Agents, Assertions, Entry, Installation, Program};
use ijen_runtime::{Config, Snapshot, Verification, address_limit};

use crate::{Observer, TrustedListener};

use crate::{Cache, Variant};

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
    /// Folders and jars that the boot loader searches after the JDK.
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
    /// Makes the VM run no `finalize` method.
    pub skips_finalizers: bool,
    /// The `-XX:` flags. Where a field here stands for one, the field counts; [`crate::Arguments`] sets both.
    pub flags: Flags,
    /// The options as the user wrote them, for programs that ask.
    pub arguments: Vec<OsString>,
    /// Who is told as classes are loaded, linked, initialized and unloaded.
    pub observers: Vec<Observer>,
    /// Is told of all that happens, as the diagnoses need.
    pub listener: Option<TrustedListener>,
    /// The most bytes that the class files of the program's live classes may take together.
    pub class_space: Option<usize>,
    /// What `@Contended` does.
    pub contention: ijen_runtime::Contention,
    /// Supplies a snapshot to start from, such as from a [`crate::Cache`]. It is asked only if one can serve the other
    /// options; without one the library boots.
    pub snapshots: Option<SnapshotSource>,
    /// Supplies the folder in which the program's runs keep their notes. It is asked only if the other options allow any.
    pub notes: Option<NoteSource>,
}

/// Gives the folder for notes.
pub type NoteSource = fn() -> Option<Cache>;

/// Gives the snapshot for a JDK and a variant.
pub type SnapshotSource = fn(&Installation, &Variant) -> Option<Snapshot>;

/// How large the heap may grow.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum HeapLimit {
    /// As on HotSpot: to a quarter of the memory, but in a small one to half of it or 126 MB, whichever is less.
    /// `MaxRAMPercentage` and `MinRAMPercentage` in [`Options::flags`] replace those shares.
    #[default]
    Automatic,
    /// To this many bytes.
    Bytes(usize),
    /// To this percentage of the memory.
    Percent(f64),
}

impl Options {
    /// The heap's limit in bytes. One that is derived from the memory stays within 32 GB, and leaves room in `ulimit -v`.
    pub fn max_heap(&self) -> usize {
        /// About what the JDK's image and the VM's own tables and threads take.
        const OTHER_ADDRESSES: usize = 256 << 20;
        let wanted = match self.heap_limit {
            HeapLimit::Bytes(bytes) => return bytes,
            HeapLimit::Percent(percent) => (self.memory() as f64 * percent / 100.0) as usize,
            HeapLimit::Automatic => {
                const SMALL_HEAP: usize = 126 << 20;
                let memory = self.memory() as f64;
                let if_small = memory * self.share_of_memory("MinRAMPercentage", "MinRAMFraction").unwrap_or(0.5);
                let usual = memory * self.share_of_memory("MaxRAMPercentage", "MaxRAMFraction").unwrap_or(0.25);
                if (if_small as usize) < SMALL_HEAP { if_small as usize } else { SMALL_HEAP.max(usual as usize) }
            }
        };
        let most = address_limit().map_or(usize::MAX, |limit| limit.saturating_sub(OTHER_ADDRESSES) / 2);
        (wanted.min(most) >> 20 << 20).clamp(8 << 20, Heap::MAX_LIMIT)
    }

    pub(crate) fn memory(&self) -> usize {
        self.memory.unwrap_or_else(|| ijen_jdk::available_memory() as usize)
    }
}

/// An option of the module system, named as on `java`'s command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ModuleOption {
    ModulePath,
    UpgradeModulePath,
    LimitModules,
    IllegalNativeAccess,
    AddModules,
    AddReads,
    AddExports,
    AddOpens,
    PatchModule,
    EnableNativeAccess,
}

impl ModuleOption {
    /// The option that `java` spells like this.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "--module-path" => Self::ModulePath,
            "--upgrade-module-path" => Self::UpgradeModulePath,
            "--limit-modules" => Self::LimitModules,
            "--illegal-native-access" => Self::IllegalNativeAccess,
            "--add-modules" => Self::AddModules,
            "--add-reads" => Self::AddReads,
            "--add-exports" => Self::AddExports,
            "--add-opens" => Self::AddOpens,
            "--patch-module" => Self::PatchModule,
            "--enable-native-access" => Self::EnableNativeAccess,
            _ => return None,
        })
    }

    /// The property through which the library reads it. One that ends in a dot is numbered from 0.
    fn property(self) -> &'static str {
        match self {
            Self::ModulePath => "jdk.module.path",
            Self::UpgradeModulePath => "jdk.module.upgrade.path",
            Self::LimitModules => "jdk.module.limitmods",
            Self::IllegalNativeAccess => "jdk.module.illegal.native.access",
            Self::AddModules => "jdk.module.addmods.",
            Self::AddReads => "jdk.module.addreads.",
            Self::AddExports => "jdk.module.addexports.",
            Self::AddOpens => "jdk.module.addopens.",
            Self::PatchModule => "jdk.module.patch.",
            Self::EnableNativeAccess => "jdk.module.enable.native.access.",
        }
    }
}

impl Options {
    /// Compiled code relies on the order in which x86-64 makes stores visible.
    pub(crate) fn compiles(&self) -> bool {
        !self.only_interprets && cfg!(target_arch = "x86_64")
    }

    pub(crate) fn runtime_config(&self, release: u16) -> Config {
        Config {
            heap: self.heap_config(),
            collector_threads: self.collector_threads.or(self.processors).map(Into::into),
            stack_size: self.stack_size.unwrap_or(Config::default().stack_size),
            release,
            preview: self.preview,
            verification: self.verification,
            class_space: self.class_space,
            compact_strings: !self.flags.is_off("CompactStrings"),
            contention: self.contention,
        }
    }

    /// The `module=path` of each [`ModuleOption::PatchModule`]. The library reports those of another form.
    pub(crate) fn patches(&self) -> Vec<(String, OsString)> {
        let split = |patch: &OsString| {
            let mut parts = patch.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
            Some((parts.next()?.to_str()?.to_owned(), parts.next()?.to_owned()))
        };
        let patches = self.modules.iter().filter(|(option, _)| *option == ModuleOption::PatchModule);
        patches.filter_map(|(_, patch)| split(patch)).collect()
    }

    /// The given properties, and those through which the library learns the other options.
    pub(crate) fn all_properties(&self) -> Vec<(OsString, OsString)> {
        let mut all = self.properties.clone();
        let mut set = |key: &str, value: &OsStr| all.push((key.into(), value.to_owned()));
        if self.compiles() {
            set("java.vm.info", "mixed mode".as_ref());
        }
        if let Some(path) = &self.class_path {
            set("java.class.path", &ijen_loader::expand_wildcards(path));
        }
        let mut modules = self.modules.clone();
        if !self.agents.at_start.is_empty() {
            modules.push((ModuleOption::AddModules, "java.instrument".into()));
        }
        if let Some(Program { entry, arguments }) = &self.program {
            let words: Vec<_> = [entry.name()].into_iter().chain(arguments.iter().map(OsString::as_os_str)).collect();
            set("sun.java.command", &words.join(OsStr::new(" ")));
            match entry {
                Entry::Class(_) => {}
                Entry::Jar(path) => set("java.class.path", path),
                Entry::Module(name) => {
                    let module = name.as_bytes().split(|&byte| byte == b'/').next().unwrap_or_default();
                    set("jdk.module.main", OsStr::from_bytes(module));
                }
                Entry::Source(_) => modules.push((ModuleOption::AddModules, "ALL-DEFAULT".into())),
            }
        }
        let mut counts = std::collections::HashMap::new();
        for (option, value) in &modules {
            let (key, count) = (option.property(), counts.entry(option.property()).or_insert(0));
            set(&if key.ends_with('.') { format!("{key}{count}") } else { key.to_owned() }, value);
            *count += 1;
        }
        all
    }
}
