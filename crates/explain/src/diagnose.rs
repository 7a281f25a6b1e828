//! Diagnoses: the explanation printed after a failure of loading, linking or initialization.
//!
//! A [`DiagnosticListener`] records a few facts as each failure happens. It opens files only when a failure goes
//! uncaught, or the program reports it.

mod access;
mod analysis;
mod class_files;
mod deadlock;
pub(crate) mod descriptions;
mod early_reads;
mod failure;
pub(crate) mod full_heap;
mod initializers;
mod launch;
pub(crate) mod leaks;
mod loaders;
mod members;
mod missing;
mod native;
mod nearby;
pub(crate) mod objects;
mod packaging;
mod printer;
mod probes;
mod requests;
mod search_path;
mod services;
mod swallowed;

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use hashbrown::HashSet;
use ijen_jdk::evidence;
use ijen_loader::LoaderId;
use ijen_runtime::{ClassRef, Context, Event, Handle, Listener, Obj, Thread, World};
use parking_lot::Mutex;
use serde::Serialize;

use self::analysis::Analysis;
use self::deadlock::WaitGraph;
use self::descriptions::{ClassInfo, Site};
pub(crate) use self::early_reads::EarlyRead;
use self::failure::{ExceptionKind, FailureLog};
pub(crate) use self::failure::{FailureRecord, summary, unwrapped};
use self::full_heap::HeapSurveys;
pub use self::launch::Launch;
use self::loaders::ConstraintOrigins;
use self::printer::Printer;
pub(crate) use self::printer::{Role, print};
use self::requests::RecentRequests;
use self::swallowed::Clues;
use crate::report::{ERROR, WARNING};
use crate::{Report, TextWriter};

/// How many of the logged failures are kept, and how many of those are explained at the exit. The last ones matter most.
const MAX_LOGGED: usize = 64;
const MAX_SHOWN: usize = 5;
/// How many of the innermost frames of an uncaught exception have their jars examined.
const SUSPECT_FRAMES: usize = 4;
/// The exit statuses of a VM that SIGHUP, SIGINT or SIGTERM has stopped, which is no failure of the program.
const STOPPED: [i32; 3] = [129, 130, 143];

/// Whether an exit status says that the program has failed.
pub(crate) fn is_failure(status: i32) -> bool {
    status != 0 && !STOPPED.contains(&status)
}

/// The cause of one failure.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Diagnosis {
    pub is_warning: bool,
    pub headline: String,
    pub notes: Vec<String>,
    pub help: Option<String>,
    /// The binary name of the class at fault.
    pub class: Option<String>,
}

impl Diagnosis {
    fn new(headline: String) -> Self {
        Self { is_warning: false, headline, notes: Vec::new(), help: None, class: None }
    }

    fn about(self, class: &ClassInfo) -> Self {
        Self { class: Some(class.to_string()), ..self }
    }

    fn note(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(notes);
        self
    }

    /// Sets the advice, unless there is some already.
    fn help(mut self, help: impl Into<Option<String>>) -> Self {
        self.help = self.help.or(help.into());
        self
    }

    pub fn write_annotations(&self, out: &mut TextWriter) {
        for note in &self.notes {
            out.annotation("note", note);
        }
        if let Some(help) = &self.help {
            out.annotation("help", help);
        }
    }
}

impl Report for Diagnosis {
    fn write(&self, out: &mut TextWriter) {
        let (style, label) = if self.is_warning { (WARNING, "warning") } else { (ERROR, "error") };
        out.blank_line();
        out.headline(style, label, &self.headline);
        self.write_annotations(out);
    }
}

/// The [`Listener`] that explains failures on standard error.
pub struct DiagnosticListener {
    launch: Launch,
    history: Mutex<History>,
    requests: RecentRequests,
    waits: WaitGraph,
    heap: HeapSurveys,
    printer: Printer,
}

/// What is recorded while the program runs. None of it keeps an object or a class alive.
#[derive(Default)]
struct History {
    failures: FailureLog,
    /// The failures whose traces the program has read.
    logged: Vec<Logged>,
    /// What the other exceptions that it has reported suggest.
    clues: Clues,
    /// The program's loaders, and where each was first used.
    loaders: BTreeMap<LoaderId, Option<Site>>,
    constraint_origins: ConstraintOrigins,
    early_reads: Vec<EarlyRead>,
    /// The sources that have been examined for a lost `Multi-Release`.
    examined_jars: HashSet<String>,
    /// Whether a warning about leaked loaders has been printed.
    has_reported_leaks: bool,
}

/// A failure whose trace the program has read.
struct Logged {
    /// The failure and its causes.
    chain: Vec<FailureRecord>,
    is_explained: bool,
}

/// A class whose loader's path also holds different bytes under the same name.
pub(crate) struct Shadowed {
    pub class: String,
    /// The jar or folder that comes first.
    pub winner: String,
    /// The jar or folder with the shadowed copy.
    pub loser: String,
}

impl DiagnosticListener {
    /// Creates the listener for a VM with this command line.
    pub fn new(launch: Launch) -> Self {
        Self {
            launch,
            history: Mutex::default(),
            requests: RecentRequests::default(),
            waits: WaitGraph::default(),
            heap: HeapSurveys::default(),
            printer: Printer::default(),
        }
    }

    /// The diagnoses that have been printed.
    pub(crate) fn printed(&self) -> Vec<(Diagnosis, Role)> {
        self.printer.all()
    }

    /// Explains a failure whose trace the program reads, unless it is a probe. That is only explained if the program
    /// then fails with no other diagnosis.
    fn on_trace_read(&self, context: &Context, throwable: Obj<'_>) {
        let mut history = self.history.lock();
        let mut chain = history.chain(context, throwable);
        let Some(outermost) = chain.first().map(FailureRecord::identity) else {
            return history.clues.add(context, throwable, &self.requests);
        };
        // The traces of an exception's causes are read after its own.
        let is_cause = |it: &Logged| it.chain[1..].iter().any(|cause| cause.identity() == outermost);
        let is_same =
            |it: &Logged| it.chain.iter().map(FailureRecord::identity).eq(chain.iter().map(FailureRecord::identity));
        if history.logged.last().is_some_and(is_cause) || history.logged.iter().any(|it| it.is_explained && is_same(it))
        {
            return;
        }
        history.logged.retain(|it| !is_same(it));
        if history.logged.len() == MAX_LOGGED {
            history.logged.remove(0);
        }
        for failure in &mut chain {
            failure.asked = failure.asked_loader(&self.requests);
        }
        let thrown = context.class_of(throwable);
        // A lookup of a method handle answers with one of these, and has the error for its cause.
        let is_answer = ["NoSuchMethod", "NoSuchField", "IllegalAccess"]
            .iter()
            .any(|name| thrown.extends_boot_class(&format!("java/lang/{name}Exception")));
        let is_wrapped = !is_answer && ExceptionKind::of(thrown) != Some(chain[0].kind);
        let is_explained = !is_reporting_fatal_error(context)
            && !self.printer.is_saturated()
            && !chain.iter().any(FailureRecord::is_out_of_memory)
            && (is_wrapped || !probes::is_probe(context, throwable, &chain[0], chain[0].asked));
        history.logged.push(Logged { chain: chain.clone(), is_explained });
        drop(history);
        if is_explained {
            self.printer.print_soon(self.diagnose(context, &[chain]));
        }
    }

    /// Warnings about the jars in which an exception arose.
    fn suspect_jars(&self, context: &Context, throwable: Obj<'_>) -> Vec<Diagnosis> {
        let mut history = self.history.lock();
        let frames = failure::causes(context, throwable).last().map(|root| evidence::frames(context, root));
        let mut sites: Vec<_> = Site::user_frames(&frames.unwrap_or_default()).take(SUSPECT_FRAMES).collect();
        sites.retain(|site| site.source.as_ref().is_some_and(|it| history.examined_jars.insert(it.clone())));
        let analysis = Analysis::new(context, &self.launch, &history, &self.requests);
        sites.iter().filter_map(|site| analysis.lost_multi_release(site)).collect()
    }

    /// Explains chains of causes, each outermost first. Each cause is explained once.
    pub(crate) fn diagnose(&self, context: &Context, chains: &[Vec<FailureRecord>]) -> Vec<Diagnosis> {
        let history = self.history.lock();
        let analysis = Analysis::new(context, &self.launch, &history, &self.requests);
        let mut seen = HashSet::new();
        let all = chains.iter().flat_map(|chain| analysis.explain_chain(chain));
        all.filter(|it| seen.insert(it.headline.clone())).collect()
    }

    /// What has been recorded so far about the pending exception.
    pub(crate) fn pending_failure(&self, context: &Context) -> Option<FailureRecord> {
        self.history.lock().failures.find(context, context.pending_exception()?).cloned()
    }

    /// The main class, jar, module or source file.
    pub(crate) fn program(&self) -> String {
        self.launch.program.as_ref().map(|it| it.entry.name().display().to_string()).unwrap_or_default()
    }

    /// The live classes that shadow a different class file on their loader's path.
    pub(crate) fn shadowed(&self, context: &Context) -> Vec<Shadowed> {
        let history = self.history.lock();
        let analysis = Analysis::new(context, &self.launch, &history, &self.requests);
        let mut all = Vec::new();
        for class in context.loaded_classes().into_iter().filter(|&it| it.file().is_some() && !descriptions::is_jdk(it))
        {
            let search = analysis.search(class.loader().id());
            let copies: Vec<_> = search.copies(&class.name()).collect();
            let losers = copies.iter().skip(1).filter(|copy| copy.bytes != copies[0].bytes);
            all.extend(losers.map(|loser| Shadowed {
                class: class.to_string(),
                winner: copies[0].location.clone(),
                loser: loser.location.clone(),
            }));
        }
        all
    }

    pub(crate) fn early_reads(&self) -> Vec<EarlyRead> {
        self.history.lock().early_reads.clone()
    }

    pub(crate) fn first_use_of(&self, loader: LoaderId) -> Option<Site> {
        self.history.lock().loaders.get(&loader)?.clone()
    }
}

impl From<DiagnosticListener> for ijen_vm::TrustedListener {
    fn from(listener: DiagnosticListener) -> Self {
        // SAFETY: it keeps names and ids. Its only pointers are to classes that a thread is waiting for, which that
        // thread keeps alive until the pointer is removed.
        unsafe { Self::new(listener) }
    }
}

impl Listener for DiagnosticListener {
    fn on_event(&self, context: &Context, event: Event<'_>) {
        match event {
            Event::Failed(fault) => self.history.lock().record_fault(context, fault),
            Event::Asked { loader, name } => self.requests.add(context, &name, loader),
            Event::TraceRead(throwable) => self.on_trace_read(context, throwable),
            Event::BacktraceRead(backtrace) => {
                let throwable = self.history.lock().failures.with_backtrace(context, backtrace);
                if let Some(throwable) = throwable {
                    self.on_trace_read(context, throwable);
                }
            }
            Event::NewLoader(loader) => {
                let loaders = &mut self.history.lock().loaders;
                if loaders.len().is_power_of_two() {
                    loaders.retain(|&id, _| context.loader(id).is_some());
                }
                loaders.insert(loader.id(), Site::innermost_user(context));
            }
            Event::Constrained(agreement) => self.history.lock().constraint_origins.add(context, agreement),
            Event::EarlyRead(field) => {
                if let Some(read) = EarlyRead::of(context, field) {
                    read.add_to(&mut self.history.lock().early_reads);
                }
            }
            Event::Awaiting(class) => {
                if let Some(deadlock) = self.waits.update(context, class) {
                    self.printer.print([deadlock], Role::Fatal);
                }
            }
            _ => {}
        }
    }

    fn on_full_heap(&self, t: &mut Thread, class: Option<ClassRef>, bytes: usize) {
        self.heap.take(t, class, bytes);
    }

    fn on_uncaught(&self, t: &mut Thread, throwable: Handle) {
        let role = if objects::thread_name(t) == "main" { Role::Fatal } else { Role::Reported };
        let chains = [self.history.lock().chain(t, t.obj(throwable))];
        self.printer.print(self.diagnose(t, &chains), role);
        self.printer.print(self.suspect_jars(t, t.obj(throwable)), Role::Suspicious);
        if chains[0].iter().any(FailureRecord::is_out_of_memory) {
            self.printer.print(self.heap.explain(&chains[0]), role);
            let warnings =
                t.stop_the_world("InspectHeap", |context, world| leaks::summarize(leaks::find(context, world)));
            self.history.lock().has_reported_leaks |= !warnings.is_empty();
            self.printer.print(warnings, Role::Suspicious);
        }
    }

    fn on_halt(&self, context: &Context, world: &World, status: i32) {
        self.printer.print([], Role::Reported);
        if !is_failure(status) {
            return;
        }
        let mut history = self.history.lock();
        let chains: Vec<_> = std::mem::take(&mut history.logged).into_iter().map(|it| it.chain).collect();
        let is_aborting = is_launcher_aborting(context);
        let at_launch = history.failures.last_at_launch().filter(|_| is_aborting).map(|failure| vec![failure.clone()]);
        let has_warned = history.has_reported_leaks;
        drop(history);
        self.printer.print(self.diagnose(context, at_launch.as_slice()), Role::Fatal);
        let is_unexplained = || self.printed().iter().all(|(it, _)| it.is_warning);
        if is_unexplained() {
            let mut diagnoses = self.diagnose(context, &chains);
            self.printer.print(diagnoses.split_off(diagnoses.len().saturating_sub(MAX_SHOWN)), Role::Reported);
        }
        if is_unexplained() && !is_aborting {
            let warnings = Analysis::new(context, &self.launch, &self.history.lock(), &self.requests).swallowed();
            self.printer.print(warnings, Role::Suspicious);
        }
        if is_aborting || !self.printed().is_empty() {
            let role = if is_aborting { Role::Fatal } else { Role::Suspicious };
            self.printer.print(packaging::faulty_manifest(&self.launch), role);
        }
        if self.launch.exits_on_out_of_memory {
            self.printer.print(self.heap.latest(), Role::Fatal);
        }
        self.printer.print(chains.iter().find_map(|chain| self.heap.explain(chain)), Role::Reported);
        if !has_warned && chains.iter().flatten().any(FailureRecord::is_out_of_memory) {
            self.printer.print(leaks::summarize(leaks::find(context, world)), Role::Suspicious);
        }
    }
}

const LAUNCHER: &str = "sun/launcher/LauncherHelper";

/// Whether the library's launcher is ending the VM because of the main class. It prints no trace.
fn is_launcher_aborting(context: &Context) -> bool {
    is_running(context, LAUNCHER, "abort")
}

/// Whether the thread is printing an error that is about to be explained in any case.
fn is_reporting_fatal_error(context: &Context) -> bool {
    is_launcher_aborting(context) || is_running(context, "java/lang/Thread", "dispatchUncaughtException")
}

fn is_running(context: &Context, class: &str, method: &str) -> bool {
    let found = context.walk(|frame| {
        let is_match = frame.method.name() == method && frame.method.class().name() == class;
        if is_match { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    found.is_some()
}
