//! Diagnoses: the explanation printed after a failure of loading, linking or initialization.
//!
//! A [`DiagnosticListener`] records a few facts as each failure happens. It opens files only when a failure goes uncaught or
//! the program exits with an error.

mod access;
mod analysis;
mod class_files;
mod deadlock;
pub(crate) mod descriptions;
mod early_reads;
mod failure;
mod initializers;
pub(crate) mod leaks;
mod loaders;
mod members;
mod missing;
pub(crate) mod objects;
mod search_path;

use std::collections::BTreeMap;
use std::io::Write;
use std::ops::ControlFlow;

use hashbrown::HashSet;
use ijen_loader::LoaderId;
use ijen_runtime::{Context, Event, Handle, Listener, Thread, World};
use parking_lot::Mutex;
use serde::Serialize;

use self::analysis::Analysis;
pub use self::analysis::Launch;
use self::deadlock::WaitGraph;
use self::descriptions::Site;
pub(crate) use self::early_reads::EarlyRead;
use self::failure::FailureLog;
pub(crate) use self::failure::FailureRecord;
use self::loaders::ConstraintOrigins;
use crate::report::{ERROR, WARNING};
use crate::{Report, TextWriter};

/// How many of the logged failures are kept, and how many of those are explained. The last ones matter most.
const MAX_LOGGED: usize = 64;
const MAX_SHOWN: usize = 5;

/// The cause of one failure.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Diagnosis {
    pub is_warning: bool,
    pub headline: String,
    pub notes: Vec<String>,
    pub help: Option<String>,
}

impl Diagnosis {
    fn new(headline: String) -> Self {
        Self { is_warning: false, headline, notes: Vec::new(), help: None }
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
}

impl Report for Diagnosis {
    fn write(&self, out: &mut TextWriter) {
        let (style, label) = if self.is_warning { (WARNING, "warning") } else { (ERROR, "error") };
        out.blank_line();
        out.headline(style, label, &self.headline);
        for note in &self.notes {
            out.annotation("note", note);
        }
        if let Some(help) = &self.help {
            out.annotation("help", help);
        }
    }
}

/// Writes to standard error, in colour if that is a terminal. A closed stream is ignored.
pub(crate) fn print(report: &impl Report) {
    _ = anstream::stderr().lock().write_all(report.to_text().as_bytes());
}

/// The [`Listener`] that explains failures on standard error.
pub struct DiagnosticListener {
    launch: Launch,
    history: Mutex<History>,
    waits: WaitGraph,
}

/// What is recorded while the program runs. None of it keeps an object or a class alive.
#[derive(Default)]
struct History {
    failures: FailureLog,
    /// The failures whose traces the program has read, each with its causes.
    logged: Vec<Vec<FailureRecord>>,
    /// The program's loaders, and where each was first used.
    loaders: BTreeMap<LoaderId, Option<Site>>,
    constraint_origins: ConstraintOrigins,
    early_reads: Vec<EarlyRead>,
    /// The headlines that have been printed.
    printed: HashSet<String>,
    /// Whether a warning about leaked loaders has been printed.
    has_reported_leaks: bool,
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
        Self { launch, history: Mutex::default(), waits: WaitGraph::default() }
    }

    /// Prints the diagnoses that have not been printed before.
    fn print_once(&self, diagnoses: impl IntoIterator<Item = Diagnosis>) {
        for diagnosis in diagnoses {
            if self.history.lock().printed.insert(diagnosis.headline.clone()) {
                print(&diagnosis);
            }
        }
    }

    /// Whether `diagnosis` has been printed.
    pub(crate) fn has_printed(&self, diagnosis: &Diagnosis) -> bool {
        self.history.lock().printed.contains(&diagnosis.headline)
    }

    /// Explains chains of causes, each outermost first. Each cause is explained once.
    pub(crate) fn diagnose(&self, context: &Context, chains: &[Vec<FailureRecord>]) -> Vec<Diagnosis> {
        let history = self.history.lock();
        let analysis = Analysis::new(context, &self.launch, &history);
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
        let analysis = Analysis::new(context, &self.launch, &history);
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
            Event::TraceRead(throwable) => {
                let mut history = self.history.lock();
                let chain = history.chain(context, throwable);
                let is_same = |other: &Vec<FailureRecord>| {
                    other.iter().map(FailureRecord::identity).eq(chain.iter().map(FailureRecord::identity))
                };
                if !chain.is_empty() && !history.logged.iter().any(is_same) {
                    if history.logged.len() == MAX_LOGGED {
                        history.logged.remove(0);
                    }
                    history.logged.push(chain);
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
            Event::Awaiting(class) => self.print_once(self.waits.update(context, class)),
            _ => {}
        }
    }

    fn on_uncaught(&self, t: &mut Thread, throwable: Handle) {
        let chains = [self.history.lock().chain(t, t.obj(throwable))];
        self.print_once(self.diagnose(t, &chains));
        if chains[0].iter().any(FailureRecord::is_out_of_memory) {
            let warnings =
                t.stop_the_world("InspectHeap", |context, world| leaks::summarize(leaks::find(context, world)));
            self.history.lock().has_reported_leaks |= !warnings.is_empty();
            self.print_once(warnings);
        }
    }

    fn on_halt(&self, context: &Context, world: &World, status: i32) {
        if status == 0 {
            return;
        }
        let mut history = self.history.lock();
        let mut chains = std::mem::take(&mut history.logged);
        let is_aborting = is_launcher_aborting(context);
        if is_aborting {
            chains.extend(history.failures.last_at_launch().map(|failure| vec![failure.clone()]));
        }
        drop(history);
        let mut diagnoses = self.diagnose(context, &chains);
        diagnoses.retain(|it| !self.has_printed(it));
        self.print_once(diagnoses.split_off(diagnoses.len().saturating_sub(MAX_SHOWN)));
        if is_aborting || !self.history.lock().printed.is_empty() {
            self.print_once(missing::dropped_attribute(&self.launch));
        }
        let has_warned = self.history.lock().has_reported_leaks;
        if !has_warned && chains.iter().flatten().any(FailureRecord::is_out_of_memory) {
            self.print_once(leaks::summarize(leaks::find(context, world)));
        }
    }
}

const LAUNCHER: &str = "sun/launcher/LauncherHelper";

/// Whether the library's launcher is ending the VM because of the main class. It prints no trace.
fn is_launcher_aborting(context: &Context) -> bool {
    let is_abort = |method: ijen_runtime::MethodRef| method.name() == "abort" && method.class().name() == LAUNCHER;
    context
        .walk(|frame| if is_abort(frame.method) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        .is_some()
}
