//! The notes that follow a failure of loading, linking or initialization, and give the fact behind it.
//!
//! A [`Diagnostician`] keeps a few facts as each failure happens. It opens files only once one has done harm.

mod access;
mod case;
mod class_files;
mod deadlock;
mod early_reads;
pub(crate) mod facts;
pub(crate) mod fields;
mod initializers;
mod inquiry;
pub(crate) mod leaks;
mod loaders;
mod members;
mod missing;
mod search;

use std::collections::BTreeMap;
use std::io::Write;
use std::ops::ControlFlow;

use hashbrown::HashSet;
use ijen_loader::LoaderId;
use ijen_runtime::{Context, Event, Handle, Listener, Thread, World};
use parking_lot::Mutex;
use serde::Serialize;

pub(crate) use self::case::Case;
use self::case::Cases;
use self::deadlock::Waits;
pub(crate) use self::early_reads::EarlyRead;
use self::facts::Site;
use self::inquiry::Inquiry;
pub use self::inquiry::Launch;
use self::loaders::Ties;
use crate::report::{ERROR, WARNING};
use crate::{Page, Report};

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

    /// The first advice that is offered stays.
    fn help(mut self, help: impl Into<Option<String>>) -> Self {
        self.help = self.help.or(help.into());
        self
    }
}

impl Report for Diagnosis {
    fn write(&self, page: &mut Page) {
        let (style, label) = if self.is_warning { (WARNING, "warning") } else { (ERROR, "error") };
        page.gap();
        page.headline(style, label, &self.headline);
        self.notes.iter().for_each(|note| page.remark("note", note));
        self.help.iter().for_each(|help| page.remark("help", help));
    }
}

/// Writes to standard error, in colour if that is a terminal. It may be closed.
pub(crate) fn print(report: &impl Report) {
    _ = anstream::stderr().lock().write_all(report.to_text().as_bytes());
}

/// The [`Listener`] that explains failures on standard error.
pub struct Diagnostician {
    launch: Launch,
    memory: Mutex<Memory>,
    waits: Waits,
}

/// What is kept while the program runs. None of it keeps an object or a class alive.
#[derive(Default)]
struct Memory {
    cases: Cases,
    /// The failures whose traces the program has read, each with its causes.
    logged: Vec<Vec<Case>>,
    /// The program's loaders, and where each was first used.
    loaders: BTreeMap<LoaderId, Option<Site>>,
    ties: Ties,
    early_reads: Vec<EarlyRead>,
    /// The headlines that have been printed.
    said: HashSet<String>,
}

impl Diagnostician {
    /// One for a VM that is started like this.
    pub fn new(launch: Launch) -> Self {
        Self { launch, memory: Mutex::default(), waits: Waits::default() }
    }

    fn say(&self, diagnoses: impl IntoIterator<Item = Diagnosis>) {
        for diagnosis in diagnoses {
            if self.memory.lock().said.insert(diagnosis.headline.clone()) {
                print(&diagnosis);
            }
        }
    }

    /// Whether this has been printed.
    pub(crate) fn has_said(&self, diagnosis: &Diagnosis) -> bool {
        self.memory.lock().said.contains(&diagnosis.headline)
    }

    /// Explains chains of causes, each outermost first. Each cause is explained once.
    pub(crate) fn diagnose(&self, context: &Context, chains: &[Vec<Case>]) -> Vec<Diagnosis> {
        let memory = self.memory.lock();
        let inquiry = Inquiry::new(context, &self.launch, &memory);
        let mut seen = HashSet::new();
        let all = chains.iter().flat_map(|chain| inquiry.explain_chain(chain));
        all.filter(|it| seen.insert(it.headline.clone())).collect()
    }

    /// The failure that the pending exception stands for, as far as it is known by now.
    pub(crate) fn pending_case(&self, context: &Context) -> Option<Case> {
        self.memory.lock().cases.find(context, context.pending_exception()?).cloned()
    }

    /// The main class, jar, module or source file.
    pub(crate) fn program(&self) -> String {
        self.launch.program.as_ref().map(|it| it.entry.name().display().to_string()).unwrap_or_default()
    }

    /// Each live class that hides other bytes on its loader's path, with the place that won and the one that lost.
    pub(crate) fn shadowed(&self, context: &Context) -> Vec<(String, [String; 2])> {
        let memory = self.memory.lock();
        let (inquiry, mut all) = (Inquiry::new(context, &self.launch, &memory), Vec::new());
        for class in context.loaded_classes().into_iter().filter(|&it| it.file().is_some() && !facts::is_jdk(it)) {
            let search = inquiry.search(class.loader().id());
            let copies: Vec<_> = search.copies(&class.name()).collect();
            let losers = copies.iter().skip(1).filter(|copy| copy.bytes != copies[0].bytes);
            all.extend(losers.map(|loser| (class.to_string(), [copies[0].place.clone(), loser.place.clone()])));
        }
        all
    }

    pub(crate) fn early_reads(&self) -> Vec<EarlyRead> {
        self.memory.lock().early_reads.clone()
    }

    pub(crate) fn first_use_of(&self, loader: LoaderId) -> Option<Site> {
        self.memory.lock().loaders.get(&loader)?.clone()
    }
}

impl From<Diagnostician> for ijen_vm::TrustedListener {
    fn from(listener: Diagnostician) -> Self {
        // SAFETY: it keeps names and ids, and no pointer to a class.
        unsafe { Self::new(listener) }
    }
}

impl Listener for Diagnostician {
    fn on_event(&self, context: &Context, event: Event<'_>) {
        match event {
            Event::Failed(fault) => self.memory.lock().open_case(context, fault),
            Event::TraceRead(throwable) => {
                let mut memory = self.memory.lock();
                let chain = memory.chain(context, throwable);
                let is_same = |other: &Vec<Case>| other.iter().map(Case::identity).eq(chain.iter().map(Case::identity));
                if !chain.is_empty() && !memory.logged.iter().any(is_same) {
                    if memory.logged.len() == MAX_LOGGED {
                        memory.logged.remove(0);
                    }
                    memory.logged.push(chain);
                }
            }
            Event::NewLoader(loader) => {
                let loaders = &mut self.memory.lock().loaders;
                if loaders.len().is_power_of_two() {
                    loaders.retain(|&id, _| context.loader(id).is_some());
                }
                loaders.insert(loader.id(), Site::of_user(context));
            }
            Event::Constrained(agreement) => self.memory.lock().ties.add(context, agreement),
            Event::EarlyRead(field) => {
                if let Some(read) = EarlyRead::of(context, field) {
                    read.add_to(&mut self.memory.lock().early_reads);
                }
            }
            Event::Awaiting(class) => self.say(self.waits.update(context, class)),
            _ => {}
        }
    }

    fn on_uncaught(&self, t: &mut Thread, throwable: Handle) {
        let chains = [self.memory.lock().chain(t, t.obj(throwable))];
        self.say(self.diagnose(t, &chains));
        if chains[0].iter().any(Case::is_out_of_memory) {
            self.say(t.stop_the_world(|context, world| leaks::summarize(leaks::find(context, world))));
        }
    }

    fn on_halt(&self, context: &Context, world: &World, status: i32) {
        if status == 0 {
            return;
        }
        let mut memory = self.memory.lock();
        let mut chains = std::mem::take(&mut memory.logged);
        let gives_up = launcher_gives_up(context);
        if gives_up {
            chains.extend(memory.cases.last_at_launch().map(|case| vec![case.clone()]));
        }
        drop(memory);
        let mut diagnoses = self.diagnose(context, &chains);
        diagnoses.retain(|it| !self.has_said(it));
        self.say(diagnoses.split_off(diagnoses.len().saturating_sub(MAX_SHOWN)));
        if gives_up || !self.memory.lock().said.is_empty() {
            self.say(missing::dropped_attribute(&self.launch));
        }
        let has_warned = self.memory.lock().said.iter().any(|headline| headline.contains(leaks::STILL_REACHABLE));
        if !has_warned && chains.iter().flatten().any(Case::is_out_of_memory) {
            self.say(leaks::summarize(leaks::find(context, world)));
        }
    }
}

const LAUNCHER: &str = "sun/launcher/LauncherHelper";

/// Whether the library's launcher is ending the VM because of the main class. It prints no trace.
fn launcher_gives_up(context: &Context) -> bool {
    let is_abort = |method: ijen_runtime::MethodRef| method.name() == "abort" && method.class().name() == LAUNCHER;
    context
        .walk(|frame| if is_abort(frame.method) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        .is_some()
}
