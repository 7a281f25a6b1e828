//! `ijen check`: the linkage errors that a command line can run into, found without running it.
//!
//! Every class is loaded, linked and resolved by the runtime. A walk from the program's entry then decides which of the
//! broken references matter: those that can be reached, and that nothing guards.

mod baseline;
mod causes;
mod exposure;
mod guards;
mod inventory;
mod probes;
mod program;
mod reflection;
mod scan;
mod start;
mod survey;
mod text;
mod walk;

use ijen_loader::LayerError;
use ijen_vm::Options;
use serde::Serialize;

pub use self::baseline::Baseline;
use self::inventory::Inventory;
use self::program::Program;
use crate::Error;

/// What a check found.
#[derive(Debug, Default, Serialize)]
pub struct Checkup {
    /// Where the walk began.
    pub start: String,
    /// The number of jars, folders and modules outside the JDK that hold classes.
    pub entries: usize,
    /// The number of their classes, without shadowed copies.
    pub classes: usize,
    /// The number of their methods that the walk reached.
    pub reached_methods: usize,
    /// The findings, the most serious first.
    pub findings: Vec<Finding>,
    /// The reached places where reflection hides what runs next.
    pub reflection: Vec<String>,
    /// Whether the text lists the notes, or only counts them.
    #[serde(skip)]
    pub lists_notes: bool,
}

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// The program can fail.
    Error,
    /// Something is amiss, but no conflict that the program is known to run into.
    Warning,
    /// No failure is expected.
    Note,
}

/// What lies behind a finding. The likeliest signs of a wrong version come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// The modules do not resolve, or there is no main class or main method.
    Launch,
    /// A class is there, but lacks a field or a method.
    MissingMember,
    /// A class does not implement a method of a supertype.
    UnimplementedMethod,
    /// A class has become an interface, a member static, and so on.
    IncompatibleChange,
    /// A class file is for a newer Java.
    VersionTooNew,
    /// A class is nowhere.
    MissingClass,
    /// A class or a member is not accessible.
    Access,
    /// A class is malformed, fails verification, or breaks a loader constraint.
    InvalidClass,
    /// An entry of a path is absent, unreadable or ignored.
    UnusedEntry,
    /// Two entries have different classes of one name.
    Shadowing,
}

/// Whether a broken reference can hurt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// A path leads to it, and nothing guards it.
    Reachable,
    /// It is reachable, but the baseline lists it.
    Accepted,
    /// It is an incompatible use within one package of a library's jar, and so that jar's own defect.
    Internal,
    /// Its whole package is absent or not exported, and a library uses it only under a condition.
    Optional,
    /// Every path to it has a handler for its error, or has tested for what it needs.
    Guarded,
    /// The walk did not come to it.
    Unreachable,
}

/// One cause, with all that follows from it.
#[derive(Debug, Serialize)]
pub struct Finding {
    /// How much it matters.
    pub severity: Severity,
    /// Its kind.
    pub cause: Cause,
    /// The cause in a sentence.
    pub title: String,
    /// The jar that asks.
    pub asker: Option<String>,
    /// The jar that won.
    pub supplier: Option<String>,
    /// Further facts.
    pub notes: Vec<String>,
    /// What to do.
    pub help: Option<String>,
    /// The references that it breaks.
    pub problems: Vec<Problem>,
}

/// A broken reference.
#[derive(Debug, Serialize)]
pub struct Problem {
    /// Its line in a baseline, which has no file name or line number.
    pub key: String,
    /// Whether it can hurt.
    pub status: Status,
    /// The error that the VM would throw, with the first line of its message.
    pub error: String,
    /// Who needs what is broken, and why.
    pub site: String,
    /// The calls that lead there, from the entry.
    pub path: Vec<String>,
}

impl Finding {
    fn new(severity: Severity, cause: Cause, title: String) -> Self {
        Self {
            severity,
            cause,
            title,
            asker: None,
            supplier: None,
            notes: Vec::new(),
            help: None,
            problems: Vec::new(),
        }
    }
}

impl Checkup {
    /// The number of findings of one severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}

/// Checks the program that `options` describe. `progress` is told how many classes are done, of how many.
pub fn run(options: &Options, baseline: &Baseline, progress: &(dyn Fn(usize, usize) + Sync)) -> Result<Checkup, Error> {
    let mut findings = Vec::new();
    let program = match Program::open(options, &mut findings) {
        Err(Error::Layer(error)) if !matches!(error, LayerError::Source(_)) => {
            findings.insert(0, Finding::new(Severity::Error, Cause::Launch, error.to_string()));
            return Ok(Checkup { start: "nowhere".to_owned(), findings, ..Checkup::default() });
        }
        opened => opened?,
    };
    let inventory = Inventory::take(&program)?;
    findings.extend(inventory.shadowing());
    let everywhere = survey::all_breaks(&program, &inventory, progress)?;
    let (walk, grouped) = program.world.run(|t| {
        let mut walk = walk::run(t, &program, &inventory);
        let breaks = std::mem::take(&mut walk.breaks);
        (walk, causes::group(t, &program, &inventory, baseline, breaks, everywhere))
    })?;
    findings.extend(walk.launch_failure.into_iter().chain(grouped));
    findings.sort_by_key(|finding| (finding.severity, finding.cause, finding.help.is_none()));
    Ok(Checkup {
        start: walk.start,
        entries: inventory.entries.len(),
        classes: inventory.winners().count(),
        reached_methods: walk.reached_methods,
        findings,
        reflection: walk.reflection,
        lists_notes: false,
    })
}
