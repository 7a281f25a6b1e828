//! `ijen check`: the linkage errors that a command line can run into, found without running it.
//!
//! The runtime loads, links and resolves every class. A reachability analysis from the program's entry point then
//! decides which broken references matter: those that can be reached, and that nothing guards.

mod baseline;
mod causes;
mod entry_points;
mod exposure;
mod full_scan;
mod guards;
mod inventory;
mod mentions;
mod packaging;
mod probes;
mod program;
mod reachability;
mod reflection;
mod scan;
mod text;
mod weighing;

use ijen_loader::LayerError;
use ijen_vm::Options;
use serde::Serialize;

pub use self::baseline::Baseline;
pub use self::causes::jdk_superclass;
use self::inventory::Inventory;
use self::program::Program;
use crate::Error;

/// The result of a check.
#[derive(Debug, Default, Serialize)]
pub struct CheckReport {
    /// The entry points of the reachability analysis, in words.
    pub start: String,
    /// The number of jars, folders and modules outside the JDK that hold classes.
    pub entries: usize,
    /// The number of classes in those entries, without shadowed copies.
    pub classes: usize,
    /// The number of their methods that are reachable.
    pub reached_methods: usize,
    /// The findings, the most serious first.
    pub findings: Vec<Finding>,
    /// The reachable reflective calls whose target is unknown.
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
    /// Something looks wrong, but the program is not known to fail because of it.
    Warning,
    /// No failure is expected.
    Note,
}

/// The kind of a finding. The likeliest signs of a wrong version come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// The modules do not resolve, or there is no main class or main method.
    Launch,
    /// A class exists, but lacks a field or a method.
    MissingMember,
    /// A class does not implement a method of a supertype.
    UnimplementedMethod,
    /// A class has become an interface, a member static, and so on.
    IncompatibleChange,
    /// A class file is for a newer Java.
    VersionTooNew,
    /// A class cannot be found.
    MissingClass,
    /// A class or a member is not accessible.
    Access,
    /// A class is malformed, fails verification, or breaks a loader constraint.
    InvalidClass,
    /// A jar has a stale signature, or has lost its `Multi-Release`.
    Packaging,
    /// An entry of a path is absent, unreadable or ignored.
    UnusedEntry,
    /// Two entries have different classes of one name.
    Shadowing,
}

/// Whether a broken reference can make the program fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// The reference is reachable, and nothing guards it.
    Reachable,
    /// Whether it is reached depends on reflection or on a condition, and nothing shows that it is optional.
    Undecided,
    /// It would be an error or a warning, but the baseline lists it.
    Accepted,
    /// It is an incompatible use within one package of a library's jar, and so that jar's own defect.
    Internal,
    /// Its whole package is absent or not exported, and a library uses it only under a condition. If the package is
    /// absent, the library declares it optional.
    Optional,
    /// Every path to it has a handler for its error, or has tested for what it needs.
    Guarded,
    /// No entry point reaches it.
    Unreachable,
}

/// One cause, with all that follows from it.
#[derive(Debug, Serialize)]
pub struct Finding {
    /// How much the finding matters.
    pub severity: Severity,
    /// The kind of cause.
    pub cause: Cause,
    /// The cause in a sentence.
    pub title: String,
    /// The jar or folder whose code holds the broken references.
    pub asker: Option<String>,
    /// The jar, folder or module that supplies the classes which they refer to.
    pub supplier: Option<String>,
    /// Further facts.
    pub notes: Vec<String>,
    /// Advice on how to fix it.
    pub help: Option<String>,
    /// The references that it breaks.
    pub problems: Vec<Problem>,
}

/// A broken reference.
#[derive(Debug, Serialize)]
pub struct Problem {
    /// The line that identifies it in a baseline. It holds no file name or line number.
    pub key: String,
    /// Whether it can make the program fail.
    pub status: Status,
    /// The error that the VM would throw, with the first line of its message.
    pub error: String,
    /// Where the reference is used, and for what.
    pub site: String,
    /// The call path from an entry point to that use.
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

impl CheckReport {
    /// The number of findings of one severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}

/// Checks the program that `options` describe. `progress` is told how many classes are done, of how many.
pub fn run(
    options: &Options,
    baseline: &Baseline,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<CheckReport, Error> {
    let mut findings = Vec::new();
    let program = match Program::open(options, &mut findings) {
        Err(Error::Layer(error)) if !matches!(error, LayerError::Source(_)) => {
            findings.insert(0, Finding::new(Severity::Error, Cause::Launch, error.to_string()));
            return Ok(CheckReport { start: "nowhere".to_owned(), findings, ..CheckReport::default() });
        }
        opened => opened?,
    };
    let inventory = Inventory::build(&program)?;
    findings.extend(inventory.shadowing());
    let all_broken = full_scan::all_broken_refs(&program, &inventory, progress)?;
    let (reachability, grouped) = program.vm.run(|t| {
        let mut reachability = reachability::run(t, &program, &inventory);
        let weighed = weighing::weigh(&inventory, baseline, &mut reachability, all_broken);
        (reachability, causes::group(t, &program, &inventory, weighed))
    })?;
    findings.extend(packaging::findings(&inventory, program.vm.settings.release, &reachability.used_sources));
    findings.extend(reachability.launch_failure.into_iter().chain(grouped));
    findings.sort_by_key(|finding| (finding.severity, finding.cause, finding.help.is_none()));
    Ok(CheckReport {
        start: reachability.start,
        entries: inventory.entries.len(),
        classes: inventory.visible_classes().count(),
        reached_methods: reachability.reached_methods,
        findings,
        reflection: reachability.reflection,
        lists_notes: false,
    })
}
