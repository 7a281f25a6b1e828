//! `ijen explain`: the life of each class in one run of a program.

mod conflicts;
mod html;
mod recorder;
mod steps;
mod text;
mod why;

use std::fs::File;

use serde::Serialize;

pub use self::recorder::Recorder;
use crate::diagnose::Diagnosis;
use crate::diagnose::leaks::Leak;

/// What to tell at the end of the run.
#[derive(Default)]
pub struct Request {
    /// Classes, by binary name, whose story takes the place of the tree.
    pub why: Vec<String>,
    /// Whether the leaked loaders take the place of the tree.
    pub leaks: bool,
    /// Methods, as `CLASS.METHOD`, whose instructions are shown as they run, in place of the tree.
    pub steps: Vec<String>,
    /// Where the whole account goes as JSON.
    pub json: Option<File>,
    /// Where it goes as a page.
    pub html: Option<File>,
}

/// A run. Times are in microseconds from the start of the VM.
#[derive(Default, Serialize)]
struct Account {
    program: String,
    status: i32,
    duration: u64,
    threads: Vec<String>,
    loaders: Vec<LoaderLife>,
    /// In the order in which they were first seen.
    classes: Vec<Life>,
    /// The names that loaders were asked for in vain.
    absent: Vec<Absence>,
    /// Failures, caught or not, and reads that came too early.
    findings: Vec<Diagnosis>,
    conflicts: Vec<Conflict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    leaks: Option<Vec<Leak>>,
}

#[derive(Serialize)]
struct LoaderLife {
    id: u32,
    name: String,
    /// The name of its parent.
    parent: Option<String>,
    first_used: Option<String>,
}

/// When, where and why a step began.
#[derive(Clone, Serialize)]
struct Moment {
    time: u64,
    /// A position in `threads`.
    thread: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    trigger: Option<String>,
    /// The innermost frame of the program's own code.
    #[serde(skip_serializing_if = "Option::is_none")]
    site: Option<String>,
    /// The frames beyond it, for a class that was asked about.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    callers: Vec<String>,
}

#[derive(Default, Serialize)]
struct Life {
    name: String,
    loader: u32,
    source: Option<String>,
    /// Whether it is the JDK's, or hidden as lambdas are.
    system: bool,
    /// The loaders that were asked, in order.
    asked: Vec<u32>,
    /// `None` for a class of the start-up snapshot.
    loaded: Option<Moment>,
    /// Its first resolution from another class.
    resolved: Option<Moment>,
    /// The start of its verification.
    verified: Option<Moment>,
    prepared: Option<u64>,
    initialized: Option<Initialization>,
    unloaded: Option<u64>,
}

#[derive(Serialize)]
struct Initialization {
    #[serde(flatten)]
    start: Moment,
    /// `None` if it was still running at the end.
    end: Option<u64>,
    failed: bool,
    /// The position of the class whose initialization it was part of.
    within: Option<usize>,
    /// The time that other initializations took inside it.
    nested: u64,
}

#[derive(Serialize)]
struct Absence {
    name: String,
    asked: Vec<u32>,
    #[serde(flatten)]
    first: Moment,
}

/// Classes of one name.
#[derive(Serialize)]
struct Conflict {
    title: String,
    classes: Vec<String>,
}

impl Account {
    fn loader_name(&self, id: u32) -> &str {
        self.loaders.binary_search_by_key(&id, |loader| loader.id).map_or("a loader", |at| &self.loaders[at].name)
    }

    fn loader_names(&self, ids: &[u32]) -> String {
        ids.iter().map(|&id| self.loader_name(id)).collect::<Vec<_>>().join(", then ")
    }

    /// How long an initialization took, with those inside it.
    fn length(&self, initialization: &Initialization) -> u64 {
        initialization.end.unwrap_or(self.duration) - initialization.start.time
    }
}

fn milliseconds(microseconds: u64) -> String {
    format!("{:.1} ms", microseconds as f64 / 1000.0)
}
