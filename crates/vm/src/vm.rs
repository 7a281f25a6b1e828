//! A booted VM, as the thread that embeds it sees it.

use std::ffi::OsStr;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};

use ijen_archive::{CacheFile, Recording, Snapshot};
use ijen_interpreter::Interpreter;
use ijen_jdk::{BootError, Entry, FindError, Installation, OpenJdk, Program, Query, RecordError, Settings};
use ijen_loader::{Fault, Jar, SourceError};
use ijen_log::Topic;
use ijen_os::allocator::StartupAllocator;
use ijen_runtime::{Config, Runtime, StartError, Thread, Verification};

use crate::{Java, Options, TrustedListener, Variant};

/// The smallest limit of the heap. Below it boot can run out of memory where the library retries for ever.
const MIN_HEAP: usize = 2 << 20;

/// Why a VM did not boot.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is no usable JDK.
    #[error(transparent)]
    Jdk(#[from] FindError),
    /// The program's jar cannot be opened.
    #[error("Unable to access jarfile {}", .0.path.display())]
    MissingJar(#[source] SourceError),
    /// The program's jar is not one.
    #[error("Invalid or corrupt jarfile {}", .0.path.display())]
    InvalidJar(#[source] SourceError),
    /// The heap's limit, in bytes, leaves the class library no room to boot.
    #[error("a heap limit of {0} bytes is too small: the least is {least} MB", least = MIN_HEAP >> 20)]
    SmallHeap(usize),
    /// The heap or the first thread could not be made.
    #[error(transparent)]
    Start(#[from] StartError),
    /// The class library did not start.
    #[error(transparent)]
    Boot(#[from] BootError),
    /// Java code, or a signal, ended the VM with this status.
    #[error("the VM exited with status {0}")]
    Exited(i32),
}

/// What the thread "main" is asked to do.
enum Request {
    Answer(Query),
    Work(Box<dyn FnOnce(&mut Java<'_>) + Send>),
    Run(Option<Program>),
}

/// The outcome of boot or of a request. The end of the VM arrives as [`Error::Exited`].
pub(crate) type Report = Result<bool, Error>;

/// A Java virtual machine whose class library has booted.
pub struct Vm {
    program: Option<Program>,
    requests: Sender<Request>,
    reports: Receiver<Report>,
    exit_status: Option<i32>,
}

impl Vm {
    /// Finds the JDK and boots its class library. A process can do so once.
    pub fn boot(options: Options) -> Result<Self, Error> {
        Self::boot_on(&Installation::find(options.jdk.as_deref())?, options)
    }

    /// Like [`Vm::boot`], on a JDK that has been found already.
    pub fn boot_on(installation: &Installation, mut options: Options) -> Result<Self, Error> {
        let (requests, inbox) = mpsc::channel();
        let (outbox, reports) = mpsc::channel();
        let (runtime, snapshot) = prepare(installation, &mut options, outbox.clone())?;
        spawn_main(runtime, move |runtime, t| serve(runtime, t, snapshot, &inbox, &outbox))?;
        StartupAllocator::prepare();
        OpenJdk::load_ahead();
        let mut vm = Self { program: options.program, requests, reports, exit_status: None };
        vm.next_report()?;
        Ok(vm)
    }

    /// Boots only to make a snapshot.
    pub(crate) fn record(
        installation: &Installation,
        options: Options,
        warms: bool,
    ) -> Result<Result<Recording, RecordError>, Error> {
        let config = options.runtime_config(installation.release());
        let settings = settings(&options, &config, mpsc::channel().0);
        let runtime = new_runtime(installation, settings, config, Interpreter::default())?;
        let (sender, recording) = mpsc::channel();
        spawn_main(runtime, move |runtime, t| _ = sender.send(ijen_jdk::record(runtime, t, warms)))?;
        Ok(recording.recv().expect("the thread answers or aborts"))
    }

    /// Makes the class library print the answer to a query, and returns whether that succeeded.
    pub fn print(&mut self, query: Query) -> bool {
        _ = self.requests.send(Request::Answer(query));
        self.next_report().unwrap_or(false)
    }

    /// Runs `work` on the thread "main". The error says that Java code has ended the VM instead.
    pub fn with<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&mut Java<'_>) -> T + Send + 'static,
    ) -> Result<T, Error> {
        let (sender, result) = mpsc::channel();
        _ = self.requests.send(Request::Work(Box::new(move |java| _ = sender.send(work(java)))));
        self.next_report()?;
        Ok(result.recv().expect("the work has ended"))
    }

    /// Runs the program, if there is one, until the VM exits (JVMS §5.7), and returns the exit status.
    pub fn run(mut self) -> i32 {
        _ = self.requests.send(Request::Run(self.program.take()));
        loop {
            if let Err(Error::Exited(status)) = self.next_report() {
                return status;
            }
        }
    }

    /// Ends the VM without running the program, and returns the exit status.
    pub fn shut_down(mut self) -> i32 {
        self.program = None;
        self.run()
    }

    /// Like [`Vm::run`], but only loads the main class, without initializing it.
    pub fn dry_run(mut self) -> i32 {
        let is_loaded = self.program.take().is_none_or(|program| self.print(Query::MainClass(program.entry)));
        if is_loaded { self.run() } else { self.exit_status.unwrap_or(1) }
    }

    fn next_report(&mut self) -> Report {
        let report = match self.exit_status {
            Some(status) => Err(Error::Exited(status)),
            None => await_report(&self.reports).expect("the library keeps a sender for the exit status"),
        };
        if let Err(Error::Exited(status)) = report {
            self.exit_status = Some(status);
        }
        report
    }
}

/// Makes the runtime, and finds the snapshot to boot it from. `outbox` will get the exit status.
pub(crate) fn prepare(
    installation: &Installation,
    options: &mut Options,
    outbox: Sender<Report>,
) -> Result<(Arc<Runtime>, Option<Snapshot>), Error> {
    let config = options.runtime_config(installation.release());
    if config.heap.limit < MIN_HEAP {
        return Err(Error::SmallHeap(config.heap.limit));
    }
    if let Some(Program { entry: Entry::Jar(path), .. }) = &options.program {
        Jar::open(path, installation.release()).map_err(|error| match error.fault {
            Fault::Io(_) => Error::MissingJar(error),
            _ => Error::InvalidJar(error),
        })?;
    }
    let settings = settings(options, &config, outbox);
    if !config.heap.huge_pages {
        StartupAllocator::avoid_huge_pages();
    }
    let uses_caches = allows_caches(options, &config);
    let variant = settings.snapshot_variant().filter(|_| uses_caches);
    let snapshot = variant.and_then(|variant| find_snapshot(options, installation, &Variant(variant)));
    let runtime = new_runtime(installation, settings, config, engine(options))?;
    if uses_caches && let Some((classes, code)) = open_program_cache(options, installation) {
        runtime.use_cache(classes, code);
    }
    for listener in options.observers.drain(..).map(TrustedListener::from).chain(options.listener.take()) {
        runtime.add_listener(listener.0);
    }
    Ok((runtime, snapshot))
}

/// The waiting thread has nothing else to do, so it keeps the performance counters current.
pub(crate) fn await_report(reports: &Receiver<Report>) -> Option<Report> {
    let Some(interval) = ijen_jdk::counters::sampling_interval() else { return reports.recv().ok() };
    loop {
        match reports.recv_timeout(interval) {
            Err(RecvTimeoutError::Timeout) => ijen_jdk::counters::sample(),
            report => return report.ok(),
        }
    }
}

/// Whether the options allow a snapshot and the program's cache. No listener sees a snapshot's classes being loaded,
/// they are not verified, and its objects never move under stress. It has compact strings, the default padding for
/// `@Contended`, and a library that expects finalizers to run.
fn allows_caches(options: &Options, config: &Config) -> bool {
    let is_observed = !options.observers.is_empty()
        || options.logs.iter().any(|log| log.turns_on(Topic::CLASS_LOAD) || log.turns_on(Topic::CLASS_INIT))
        || options.listener.as_ref().is_some_and(|it| it.0.needs_whole_history());
    let has_default_layouts = config.contention.padding == Config::default().contention.padding;
    let has_default_library = config.compact_strings && !options.skips_finalizers;
    has_default_library
        && !is_observed
        && has_default_layouts
        && config.verification != Verification::All
        && config.heap.stress.is_none()
}

fn find_snapshot(options: &Options, jdk: &Installation, variant: &Variant) -> Option<Snapshot> {
    let source = options.snapshots?;
    source(jdk, variant)?.file_for(jdk, variant)
}

fn open_program_cache(options: &Options, jdk: &Installation) -> Option<(CacheFile, Option<CacheFile>)> {
    // Cached code has no probes for a debugger, and knows a class's members from its first class file.
    let program =
        options.program.as_ref().filter(|_| options.agents.native.is_empty() && !options.changes_members())?;
    let source = options.program_cache?;
    // Cached code may have inlined a method that the filter names.
    let caches_code = options.compiles() && options.compiler.filter.is_empty();
    // Without a cache the run is only slower.
    source()?.open_program(jdk, &program.entry, caches_code).ok()
}

fn new_runtime(
    installation: &Installation,
    settings: Settings,
    config: Config,
    engine: Interpreter,
) -> Result<Arc<Runtime>, Error> {
    let library = OpenJdk::open(installation, settings)?.into_library();
    // SAFETY: `open` has claimed the process, so safe code has no runtime, and this crate gives out no pointer into
    // this one. The boot loader's classes, which are not verified, are trusted as the README says.
    Ok(unsafe { Runtime::with_library(config, Box::new(engine), library) }?)
}

pub(crate) fn spawn_main(
    runtime: Arc<Runtime>,
    work: impl FnOnce(&Arc<Runtime>, &mut Thread) + Send + 'static,
) -> Result<(), StartError> {
    Ok(runtime.attach(None)?.spawn("main", move |t| work(&runtime, t))?)
}

fn settings(options: &Options, config: &Config, outbox: Sender<Report>) -> Settings {
    Settings {
        properties: options.all_properties(),
        boot_path: (!options.boot_path.is_empty()).then(|| options.boot_path.join(OsStr::new(":"))),
        patches: options.patches(),
        assertions: options.assertions.clone(),
        agents: options.agents.clone(),
        logs: options.logs.clone(),
        arguments: options.arguments.clone(),
        processors: options.processors.map(Into::into),
        handles_signals: !options.leaves_signals,
        trace_depth: options.trace_depth,
        records_traces: !options.flags.is_off("StackTraceInThrowable"),
        runs_finalizers: !options.skips_finalizers,
        flags: options.flags_with(&config.heap),
        prints_touched_methods: options.prints_touched_methods,
        on_exit: Box::new(move |status| _ = outbox.send(Err(Error::Exited(status)))),
    }
}

/// The body of the thread "main": it boots the library and serves requests.
/// If the [`Vm`] is dropped unrun, it shuts down as after an empty program.
fn serve(
    runtime: &Arc<Runtime>,
    t: &mut Thread,
    snapshot: Option<Snapshot>,
    inbox: &Receiver<Request>,
    outbox: &Sender<Report>,
) {
    if let Err(error) = ijen_jdk::boot(runtime, t, snapshot) {
        _ = outbox.send(Err(error.into()));
        return;
    }
    _ = outbox.send(Ok(true));
    let status = loop {
        match t.blocking(|| inbox.recv()) {
            Ok(Request::Answer(query)) => _ = outbox.send(Ok(ijen_jdk::answer(t, &query))),
            Ok(Request::Work(work)) => {
                work(&mut Java(t));
                _ = outbox.send(Ok(true));
            }
            Ok(Request::Run(Some(program))) => break ijen_jdk::run_program(t, &program),
            Ok(Request::Run(None)) | Err(_) => break 0,
        }
    };
    ijen_jdk::shut_down(t, status)
}

fn engine(options: &Options) -> Interpreter {
    if !options.compiles() {
        return Interpreter::default();
    }
    Interpreter::with_compiler(Arc::new(ijen_jit::Jit::new(options.compiler.clone())))
}
