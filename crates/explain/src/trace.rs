//! `ijen explain`: a trace of how each class was loaded, linked and initialized in one run of a program.

mod conflicts;
mod costs;
mod html;
mod profile;
mod recorder;
mod steps;
mod text;
mod why;

use std::fs::File;

use serde::Serialize;

use self::costs::{Cost, Span};
pub use self::recorder::Recorder;
use crate::diagnose::leaks::Leak;
use crate::diagnose::{Diagnosis, Role};

/// What to report at the end of the run.
#[derive(Default)]
pub struct TraceOptions {
    /// Whether to add the program's classes in the order of their initialization.
    pub tree: bool,
    /// Whether to add the failures that the program handled.
    pub handled: bool,
    /// Classes, by binary name, whose history is shown instead of the summary.
    pub why: Vec<String>,
    /// Whether to show leaked loaders instead of the summary.
    pub leaks: bool,
    /// Whether to sample where the threads run and allocate.
    pub profile: bool,
    /// Methods, as `CLASS.METHOD`, whose instructions are printed as they run, instead of the summary.
    pub steps: Vec<String>,
    /// The file that receives the whole trace as JSON.
    pub json: Option<File>,
    /// The file that receives the whole trace as an HTML page.
    pub html: Option<File>,
}

/// The trace of one run. Times are in microseconds from the start of the VM.
#[derive(Default, Serialize)]
struct Trace {
    program: String,
    status: i32,
    failed: bool,
    /// How the run ended, in a sentence.
    outcome: String,
    duration: u64,
    threads: Vec<String>,
    loaders: Vec<LoaderRecord>,
    /// The classes, in the order in which they were first seen.
    classes: Vec<ClassRecord>,
    /// The class names that were requested and never loaded.
    absent: Vec<FailedLookup>,
    /// The diagnoses of failures, caught or not, and of static fields read before their initialization. The
    /// gravest come first.
    findings: Vec<Finding>,
    costs: Vec<Cost>,
    conflicts: Vec<Conflict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    leaks: Option<Vec<Leak>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    profile: Option<profile::Profile>,
}

/// A diagnosis, and what it meant for the run.
#[derive(Serialize)]
struct Finding {
    #[serde(flatten)]
    diagnosis: Diagnosis,
    role: Role,
    /// Whether it was printed during the run.
    #[serde(skip)]
    was_printed: bool,
}

/// A class loader.
#[derive(Serialize)]
struct LoaderRecord {
    id: u32,
    name: String,
    /// The name of the parent loader.
    parent: Option<String>,
    first_used: Option<String>,
}

/// When, where and why a class began a phase, such as loading or initialization.
#[derive(Clone, Serialize)]
struct PhaseStart {
    time: u64,
    /// An index into [`Trace::threads`].
    thread: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    trigger: Option<String>,
    /// The innermost frame of the program's own code.
    #[serde(skip_serializing_if = "Option::is_none")]
    site: Option<String>,
    /// The callers of `site`. They are kept only for the classes that `--why` names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    callers: Vec<String>,
}

/// The phases that one class went through.
#[derive(Default, Serialize)]
struct ClassRecord {
    name: String,
    loader: u32,
    source: Option<String>,
    /// Whether the class belongs to the JDK, or is hidden as a lambda's is.
    system: bool,
    /// The loaders that were asked, in order.
    asked: Vec<u32>,
    /// `None` for a class of the start-up snapshot.
    loaded: Option<PhaseStart>,
    /// From the last request to the definition, for a class that a loader has read.
    #[serde(skip)]
    loading: Option<Span>,
    /// The first resolution of the class from another class.
    resolved: Option<PhaseStart>,
    /// The start of verification.
    verified: Option<PhaseStart>,
    prepared: Option<u64>,
    initialized: Option<Initialization>,
    unloaded: Option<u64>,
}

/// One run of JVMS §5.5 for a class.
#[derive(Serialize)]
struct Initialization {
    #[serde(flatten)]
    start: PhaseStart,
    /// The end time, or `None` if the initializer was still running when the VM halted.
    end: Option<u64>,
    failed: bool,
    /// The index in [`Trace::classes`] of the class whose initialization triggered this one.
    within: Option<usize>,
    /// The time spent in nested initializations.
    nested: u64,
    /// Whether it was triggered as a supertype of a class that was being initialized.
    #[serde(skip)]
    is_for_subclass: bool,
}

/// A request for a class that no loader has satisfied.
#[derive(Serialize)]
struct FailedLookup {
    name: String,
    asked: Vec<u32>,
    #[serde(flatten)]
    first: PhaseStart,
    #[serde(skip)]
    last_time: u64,
}

/// A group of class names that each stand for several class files or classes.
#[derive(Serialize)]
struct Conflict {
    title: String,
    classes: Vec<String>,
}

impl Trace {
    fn loader_name(&self, id: u32) -> &str {
        self.loaders.binary_search_by_key(&id, |loader| loader.id).map_or("a loader", |at| &self.loaders[at].name)
    }

    fn loader_names(&self, ids: &[u32]) -> String {
        ids.iter().map(|&id| self.loader_name(id)).collect::<Vec<_>>().join(", then ")
    }

    /// The duration of an initialization, including nested ones.
    fn elapsed(&self, initialization: &Initialization) -> u64 {
        initialization.end.unwrap_or(self.duration) - initialization.start.time
    }
}

fn milliseconds(microseconds: u64) -> String {
    format!("{:.1} ms", microseconds as f64 / 1000.0)
}
