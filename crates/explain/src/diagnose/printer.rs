//! Printing each diagnosis once, and after the program's own report of the error.

use std::io::Write;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use indexmap::IndexMap;
use parking_lot::Mutex;
use serde::Serialize;

use super::Diagnosis;
use crate::Report;

/// A program reads a trace before it prints it. This is how long it gets for that.
const REPORT_TIME: Duration = Duration::from_millis(250);
/// How many diagnoses of errors that the program has caught are printed.
const MAX_REPORTED: usize = 20;

/// What a failure meant for the run, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Role {
    /// It ended the main thread, or kept the program from starting.
    Fatal,
    /// It ended another thread, or the program reported it.
    Reported,
    /// Nothing failed, but a value is probably not the one that was meant.
    Suspicious,
    /// The program dealt with it.
    Handled,
}

/// Writes to standard error, in colour if that is a terminal. A closed stream is ignored.
pub(crate) fn print(report: &impl Report) {
    _ = anstream::stderr().lock().write_all(report.to_text().as_bytes());
}

/// The diagnoses of a run, by their headlines.
#[derive(Default)]
struct Queue {
    all: IndexMap<String, (Diagnosis, Role)>,
    printed: usize,
}

impl Queue {
    fn add(&mut self, diagnoses: impl IntoIterator<Item = Diagnosis>, role: Role) {
        for diagnosis in diagnoses {
            let (_, known) = self.all.entry(diagnosis.headline.clone()).or_insert((diagnosis, role));
            *known = role.min(*known);
        }
    }

    fn flush(&mut self) {
        for (diagnosis, _) in self.all.values().skip(self.printed) {
            print(diagnosis);
        }
        self.printed = self.all.len();
    }
}

/// Prints diagnoses in the order in which it gets them.
#[derive(Default)]
pub(super) struct Printer(Arc<Mutex<Queue>>);

impl Printer {
    /// Prints the new ones among `diagnoses`, after any that wait.
    pub fn print(&self, diagnoses: impl IntoIterator<Item = Diagnosis>, role: Role) {
        let mut queue = self.0.lock();
        queue.add(diagnoses, role);
        queue.flush();
    }

    /// Prints the new ones among `diagnoses` once the program has had time to report their error.
    pub fn print_soon(&self, diagnoses: Vec<Diagnosis>) {
        let mut queue = self.0.lock();
        let was_idle = queue.printed == queue.all.len();
        queue.add(diagnoses, Role::Reported);
        if was_idle && queue.printed < queue.all.len() {
            let shared = Arc::clone(&self.0);
            let timer = thread::Builder::new().name("diagnoses".to_owned()).spawn(move || {
                thread::sleep(REPORT_TIME);
                shared.lock().flush();
            });
            if timer.is_err() {
                queue.flush();
            }
        }
    }

    /// Whether so much has been said that only errors which nothing catches should add to it.
    pub fn is_saturated(&self) -> bool {
        self.0.lock().all.len() >= MAX_REPORTED
    }

    /// All that has been printed, or is about to be.
    pub fn all(&self) -> Vec<(Diagnosis, Role)> {
        self.0.lock().all.values().cloned().collect()
    }
}
