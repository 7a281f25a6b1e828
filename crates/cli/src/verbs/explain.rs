//! The command line of `ijen explain`.

use std::ffi::OsString;

use clap::Args;

use crate::launcher::{self, Tracing};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    tracing: Tracing,
    /// The arguments of `java`, after the options above
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true, value_hint = clap::ValueHint::AnyPath)]
    java_arguments: Vec<OsString>,
}

/// Runs the program under a recorder, and returns its exit status.
pub fn run(arguments: Arguments) -> i32 {
    // What the launcher refuses, it refuses as it would without `explain`.
    launcher::launch_traced(&arguments.java_arguments, Some(arguments.tracing)).unwrap_or_else(|error| {
        launcher::print_to_stderr(format_args!("{error:#}"));
        1
    })
}
