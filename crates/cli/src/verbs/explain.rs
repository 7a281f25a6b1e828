//! The command line of `ijen explain`.

use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use ijen_explain::trace::{Recorder, TraceOptions};

use crate::launcher;

#[derive(Args)]
pub struct Arguments {
    /// Tell why CLASS was loaded and initialized, or where it was looked for; the package may be left out
    #[arg(long, value_name = "CLASS")]
    why: Vec<String>,
    /// Show what keeps each closed or replaced loader alive at the end
    #[arg(long)]
    leaks: bool,
    /// Show each instruction of METHOD, such as Main.main, as it runs, with the variables and the operand stack
    #[arg(long, value_name = "METHOD")]
    steps: Vec<String>,
    /// Write the life of every class to FILE as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write it to FILE as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// The arguments of `java`, after the options above
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true, value_hint = clap::ValueHint::AnyPath)]
    java_arguments: Vec<OsString>,
}

/// Runs the program under a recorder, and returns its exit status.
pub fn run(arguments: Arguments) -> Result<i32> {
    let Arguments { why, leaks, steps, json, html, java_arguments } = arguments;
    // A file that cannot be written is better found before the run than after it.
    let create = |path: Option<PathBuf>| {
        path.map(|path| File::create(&path).with_context(|| format!("cannot write {}", path.display()))).transpose()
    };
    let status = launcher::launch_with_listener(&java_arguments, |diagnostician, _| {
        let [why, steps] =
            [why, steps].map(|names| names.iter().map(|name| name.replace('/', ".").replace("::", ".")).collect());
        let request = TraceOptions { why, leaks, steps, json: create(json)?, html: create(html)? };
        Ok(Some(Recorder::new(diagnostician, request).into()))
    });
    // What the launcher refuses, it refuses as it would without `explain`.
    Ok(status.unwrap_or_else(|error| {
        launcher::print_to_stderr(format_args!("{error:#}"));
        1
    }))
}
