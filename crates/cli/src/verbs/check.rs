//! The command line of `ijen check`.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use ijen_explain::check::{self, Baseline, Severity};
use ijen_explain::printable;

use super::{show, with_progress};
use crate::launcher;

#[derive(Args)]
pub struct Arguments {
    /// The JDK to use [default: JAVA_HOME, then the `java` on PATH]
    #[arg(long, value_name = "DIR")]
    jdk: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// List what is guarded, optional or unreachable too
    #[arg(long)]
    notes: bool,
    /// Accept the broken references that FILE lists
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write the broken references that are errors or warnings to FILE
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,
    /// The arguments of `java`, after the options above
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true, value_hint = clap::ValueHint::AnyPath)]
    java_arguments: Vec<OsString>,
}

/// Runs the check, and returns whether it found errors.
pub fn run(arguments: Arguments) -> Result<bool> {
    let mut options = launcher::options(&arguments.java_arguments)?;
    options.jdk = options.jdk.or(arguments.jdk);
    for word in options.program.iter().flat_map(|program| &program.arguments) {
        let is_own = ["--json", "--notes", "--baseline", "--write-baseline"].iter().any(|own| word == own);
        ensure!(!is_own, "{} would go to the program; put it right after `check`", word.display());
    }
    let baseline = arguments.baseline.as_deref().map(read_baseline).transpose()?.unwrap_or_default();
    let mut checkup = with_progress(|progress| check::run(&options, &baseline, progress))?;
    checkup.lists_notes = arguments.notes;
    if let Some(path) = &arguments.write_baseline {
        fs::write(path, Baseline::of(&checkup).to_string())
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    show(&checkup, arguments.json)?;
    Ok(checkup.count(Severity::Error) > 0)
}

fn read_baseline(path: &Path) -> Result<Baseline> {
    let baseline = Baseline::decode(&fs::read(path).with_context(|| format!("cannot read {}", path.display()))?);
    for line in baseline.malformed_lines() {
        let warning =
            format!("warning: {}: `{line}` is no `ERROR SUBJECT from METHOD`, and is ignored", path.display());
        launcher::print_to_stderr(printable(&warning));
    }
    Ok(baseline)
}
