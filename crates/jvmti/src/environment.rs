//! A `jvmtiEnv`, its capabilities, and the checks that precede each of its functions.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, AtomicUsize};

use ijen_binding::jdk;
use ijen_interpreter::debugging;
use ijen_jni::tools;
use ijen_runtime::Thread;
use parking_lot::{Mutex, RwLock};

use crate::error::{Error, Result, require};
use crate::events::{self, Event};
use crate::listener;
use crate::pointers::Locals;
use crate::table::{FUNCTIONS, Table};
use crate::tags::Tags;

bitflags::bitflags! {
    /// The capabilities, at their places in a `jvmtiCapabilities`.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(crate) struct Can: u64 {
        const TAG_OBJECTS = 1;
        const WATCH_WRITES = 1 << 1;
        const WATCH_READS = 1 << 2;
        const GET_BYTECODES = 1 << 3;
        const GET_SYNTHETIC = 1 << 4;
        const GET_OWNED_MONITORS = 1 << 5;
        const GET_CONTENDED_MONITOR = 1 << 6;
        const GET_MONITOR_USAGE = 1 << 7;
        const POP_FRAME = 1 << 8;
        const REDEFINE = 1 << 9;
        const SIGNAL_THREAD = 1 << 10;
        const GET_SOURCE_FILE = 1 << 11;
        const GET_LINE_NUMBERS = 1 << 12;
        const GET_DEBUG_EXTENSION = 1 << 13;
        const ACCESS_VARIABLES = 1 << 14;
        const KEEP_METHOD_ORDER = 1 << 15;
        const STEP = 1 << 16;
        const SEE_EXCEPTIONS = 1 << 17;
        const SEE_FRAME_POPS = 1 << 18;
        const SET_BREAKPOINTS = 1 << 19;
        const SUSPEND = 1 << 20;
        const REDEFINE_ANY = 1 << 21;
        const GET_OWN_CPU_TIME = 1 << 22;
        const GET_CPU_TIME = 1 << 23;
        const SEE_ENTRIES = 1 << 24;
        const SEE_EXITS = 1 << 25;
        const HOOK_ALL_CLASSES = 1 << 26;
        const SEE_CODE = 1 << 27;
        const SEE_MONITORS = 1 << 28;
        const SEE_MADE_OBJECTS = 1 << 29;
        const SEE_BINDINGS = 1 << 30;
        const SEE_COLLECTIONS = 1 << 31;
        const SEE_FREED_OBJECTS = 1 << 32;
        const RETURN_EARLY = 1 << 33;
        const GET_MONITOR_DEPTHS = 1 << 34;
        const GET_CONSTANT_POOL = 1 << 35;
        const SET_PREFIX = 1 << 36;
        const RETRANSFORM = 1 << 37;
        const RETRANSFORM_ANY = 1 << 38;
        const SEE_FULL_HEAP = 1 << 39;
        const SEE_THREAD_SHORTAGE = 1 << 40;
        const START_EARLY = 1 << 41;
        const HOOK_EARLY_CLASSES = 1 << 42;
        const SAMPLE_ALLOCATIONS = 1 << 43;
        const SUPPORT_VIRTUAL_THREADS = 1 << 44;
    }
}

impl Can {
    /// Those that need probes in all code, so that an agent must ask for one of them as it is loaded before boot.
    pub const DEBUG: Self = Self::WATCH_WRITES
        .union(Self::WATCH_READS)
        .union(Self::POP_FRAME)
        .union(Self::ACCESS_VARIABLES)
        .union(Self::STEP)
        .union(Self::SEE_EXCEPTIONS)
        .union(Self::SEE_FRAME_POPS)
        .union(Self::SET_BREAKPOINTS)
        .union(Self::SEE_ENTRIES)
        .union(Self::SEE_EXITS)
        .union(Self::RETURN_EARLY);
    /// Those that concern the boot, and so can be added only before it.
    const EARLY: Self = Self::START_EARLY.union(Self::HOOK_EARLY_CLASSES);
    /// Those that only one environment can have, as on HotSpot.
    const EXCLUSIVE: Self = Self::SUSPEND.union(Self::SAMPLE_ALLOCATIONS);
}

/// A `jvmtiPhase`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    OnLoad,
    Primordial,
    Start,
    Live,
    Dead,
}

static PHASE: AtomicU8 = AtomicU8::new(Phase::Primordial as u8);

impl Phase {
    pub fn now() -> Self {
        [Self::OnLoad, Self::Primordial, Self::Start, Self::Live, Self::Dead][usize::from(PHASE.load(SeqCst))]
    }

    pub fn begin(self) {
        PHASE.store(self as u8, SeqCst);
    }

    pub fn code(self) -> i32 {
        [1, 2, 6, 4, 8][self as usize]
    }
}

/// The phases in which a function may be called, and the capabilities that it takes.
#[derive(Clone, Copy)]
pub(crate) struct Needs(&'static [Phase], Can);

pub(crate) const ANY: Needs =
    Needs(&[Phase::OnLoad, Phase::Primordial, Phase::Start, Phase::Live, Phase::Dead], Can::empty());
pub(crate) const ON_LOAD: Needs = Needs(&[Phase::OnLoad], Can::empty());
pub(crate) const ON_LOAD_OR_LIVE: Needs = Needs(&[Phase::OnLoad, Phase::Live], Can::empty());
pub(crate) const STARTED: Needs = Needs(&[Phase::Start, Phase::Live], Can::empty());
pub(crate) const LIVE: Needs = Needs(&[Phase::Live], Can::empty());

impl Needs {
    pub fn and(self, capabilities: Can) -> Self {
        Self(self.0, capabilities)
    }
}

/// A `jvmtiEnv`. It is never freed, so that a disposed one can be recognized.
#[repr(C)]
pub(crate) struct Environment {
    /// All that an agent knows of the structure.
    functions: &'static Table,
    /// Its position among all environments.
    pub index: usize,
    pub is_disposed: AtomicBool,
    pub capabilities: AtomicU64,
    pub storage: AtomicUsize,
    /// Whether it has been told that the VM has started.
    pub has_started: AtomicBool,
    /// Those of native methods.
    pub prefixes: Mutex<Vec<Vec<u8>>>,
    /// The events that are enabled for all threads, by [`Event::bit`].
    pub enabled: AtomicU64,
    /// By [`Event::index`]; 0 for none.
    pub callbacks: [AtomicUsize; Event::COUNT],
    /// Only a thread that is running in the VM locks it.
    pub tags: Mutex<Tags>,
}

static ENVIRONMENTS: RwLock<Vec<&'static Environment>> = RwLock::new(Vec::new());

/// The environments that have not been disposed of, oldest first.
pub(crate) fn environments() -> Vec<&'static Environment> {
    ENVIRONMENTS.read().iter().copied().filter(|it| !it.is_disposed.load(Relaxed)).collect()
}

/// Whether some environment has one of these capabilities.
pub(crate) fn any_can(capabilities: Can) -> bool {
    environments().iter().any(|environment| environment.capabilities().intersects(capabilities))
}

impl Environment {
    /// Answers `GetEnv`.
    pub fn create(version: i32) -> std::result::Result<usize, i32> {
        const WRONG_VERSION: i32 = -3;
        let is_supported = match ((version >> 16) & 0xfff, (version >> 8) & 0xff) {
            (1, minor) => minor <= 2,
            (9 | 11, minor) => minor == 0,
            (major, _) => (13..=jdk().release.into()).contains(&major),
        };
        if !is_supported {
            return Err(WRONG_VERSION);
        }
        let mut all = ENVIRONMENTS.write();
        let environment = &*Box::leak(Box::new(Self {
            functions: &FUNCTIONS,
            index: all.len(),
            is_disposed: false.into(),
            capabilities: 0.into(),
            storage: 0.into(),
            has_started: false.into(),
            prefixes: Mutex::default(),
            enabled: 0.into(),
            callbacks: std::array::from_fn(|_| 0.into()),
            tags: Mutex::default(),
        }));
        all.push(environment);
        Ok(environment.address())
    }

    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).expose_provenance()
    }

    pub fn capabilities(&self) -> Can {
        Can::from_bits_truncate(self.capabilities.load(SeqCst))
    }

    /// The phase as it sees it, since it may have asked for an early start.
    pub fn phase(&self) -> Phase {
        match Phase::now() {
            Phase::Primordial if self.has_started.load(SeqCst) => Phase::Start,
            phase => phase,
        }
    }

    pub fn can_retransform(&self) -> bool {
        self.capabilities().contains(Can::RETRANSFORM)
    }

    /// The capabilities that it has or could add now.
    pub fn potential_capabilities(&self) -> Can {
        let mut potential = Can::all();
        if Phase::now() != Phase::OnLoad && debugging::debugger().is_none() {
            potential -= Can::DEBUG;
        }
        if jdk().release < 21 {
            potential -= Can::SUPPORT_VIRTUAL_THREADS;
        }
        if Phase::now() != Phase::OnLoad {
            potential -= Can::EARLY;
        }
        for other in environments() {
            potential -= other.capabilities() & Can::EXCLUSIVE;
        }
        potential | self.capabilities()
    }
}

thread_local! {
    static IS_IN_PAUSE: Cell<bool> = const { Cell::new(false) };
    static IS_IN_FUNCTION: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, which calls agents while this thread keeps the world stopped. They can then not enter the VM.
pub(crate) fn in_pause<T>(work: impl FnOnce() -> T) -> T {
    let outer = IS_IN_PAUSE.replace(true);
    let result = work();
    IS_IN_PAUSE.set(outer);
    result
}

pub(crate) fn is_in_pause() -> bool {
    IS_IN_PAUSE.get()
}

/// Whether the Java code that this thread runs is part of a function of the interface, and so is hidden from debuggers.
pub(crate) fn is_in_function() -> bool {
    IS_IN_FUNCTION.get()
}

/// Brings the thread of an agent's code into the VM. Any pending exception stays, and no new one does.
pub(crate) fn enter<T>(work: impl FnOnce(&mut Thread) -> Result<T>) -> Result<T> {
    require(!is_in_pause(), Error::UNATTACHED_THREAD)?;
    let outer = IS_IN_FUNCTION.replace(true);
    // SAFETY: agents run with their thread stopped, except in a pause.
    let result = unsafe { tools::enter(work) };
    IS_IN_FUNCTION.set(outer);
    result.unwrap_or(Err(Error::UNATTACHED_THREAD))
}

/// A `jvmtiEnv *` that an agent has passed.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Env(Option<&'static Environment>);

impl Env {
    /// Runs a function that needs neither the heap nor an attached thread.
    pub fn plain(self, Needs(phases, needed): Needs, work: impl FnOnce(&'static Environment) -> Result) -> Error {
        Error::of((|| {
            require(phases.contains(&self.0.map_or_else(Phase::now, Environment::phase)), Error::WRONG_PHASE)?;
            let environment = self.0.filter(|it| !it.is_disposed.load(Relaxed)).ok_or(Error::INVALID_ENVIRONMENT)?;
            require(environment.capabilities().contains(needed), Error::MUST_POSSESS_CAPABILITY)?;
            work(environment)
        })())
    }

    /// Runs a function in the VM.
    pub fn run(self, needs: Needs, work: impl FnOnce(&mut Thread) -> Result) -> Error {
        self.run_with(needs, |t, _| work(t))
    }

    /// Runs a function that returns references.
    pub fn run_with(self, needs: Needs, work: impl FnOnce(&mut Thread, &mut Locals) -> Result) -> Error {
        let mut work = Some(work);
        self.run_dynamic(needs, &mut |t, locals| work.take().expect("it is called once")(t, locals))
    }

    fn run_dynamic(self, needs: Needs, work: &mut dyn FnMut(&mut Thread, &mut Locals) -> Result) -> Error {
        self.plain(needs, |_| {
            enter(|t| {
                listener::listen(t);
                Locals::with(t, |t, locals| events::keeping_exception(t, |t| work(t, locals)))
            })
        })
    }

    /// The environment, within a function that has been let run.
    pub fn get(self) -> &'static Environment {
        self.0.expect("it has been checked")
    }
}
