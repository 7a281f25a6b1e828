//! What `java` does: reading its command line, and running the program.

mod argument_file;
mod command;
mod hosted;
mod tracing;
mod vm_options;

use std::ffi::OsString;
use std::io::{self, Write};

use anyhow::{Result, bail, ensure};
use ijen_explain::diagnose::{DiagnosticListener, Launch};
use ijen_explain::trace::Recorder;
use ijen_vm::{BootError, Entry, Error, Vm};

use self::command::{Command, Goal};
pub use self::hosted::create_vm;
pub use self::tracing::Tracing;

const USAGE: &str = include_str!("usage.txt");
const NO_PROGRAM: &str = "Error: the arguments name no main class, jar, module or source file; see `ijen --help`";

/// Carries out a command line, and returns the exit status.
pub fn launch(words: &[OsString]) -> Result<i32> {
    launch_traced(words, None)
}

/// Like [`launch`], with a trace even if the command line has no `--explain`.
pub fn launch_traced(words: &[OsString], tracing: Option<Tracing>) -> Result<i32> {
    let Command { mut options, queries, goal, explains, tracing: own_tracing } = Command::parse(words)?;
    if !options.print_flags() {
        return Ok(0);
    }
    match goal {
        Goal::Help { to_stderr } => return Ok(print_usage(to_stderr, 0)),
        Goal::Run if words.is_empty() => return Ok(print_usage(true, 1)),
        Goal::Run | Goal::DryRun => {}
        // A main module still chooses the modules of the boot layer.
        Goal::Answer => _ = options.program.take_if(|program| !matches!(program.entry, Entry::Module(_))),
    }
    let lacks_program = goal.needs_program() && options.program.is_none();
    ensure!(!lacks_program || !queries.is_empty(), NO_PROGRAM);
    let jdk = crate::home::installation(options.jdk.as_deref()).map_err(|error| anyhow::anyhow!("Error: {error}"))?;
    let diagnostics = DiagnosticListener::new(Launch::new(&options, &jdk));
    // Scripts ask for the version with the same options as they run programs with.
    options.listener = match tracing.or(own_tracing.filter(|_| goal.needs_program())) {
        Some(tracing) => Some(Recorder::new(diagnostics, tracing.open()?).into()),
        None => explains.then(|| diagnostics.into()),
    };
    let mut vm = match Vm::boot_on(&jdk, options) {
        Ok(vm) => vm,
        Err(Error::Exited(status)) => return Ok(status),
        Err(Error::Boot(BootError::BootLayer)) => return Ok(1),
        Err(Error::Boot(error @ (BootError::Exception(_) | BootError::Agent(_)))) => return Err(error.into()),
        Err(ref error @ (Error::MissingJar(ref cause) | Error::InvalidJar(ref cause))) => {
            bail!("Error: {error}\n  = note: {}", cause.fault)
        }
        Err(error) => bail!("Error: {error}"),
    };
    if !queries.into_iter().all(|query| vm.print(query)) {
        return Ok(1);
    }
    ensure!(!lacks_program, NO_PROGRAM);
    Ok(match goal {
        Goal::Run => vm.run(),
        Goal::DryRun => vm.dry_run(),
        Goal::Answer | Goal::Help { .. } => vm.shut_down(),
    })
}

/// The settings that a command line gives, for a tool that does not run it.
pub fn options(words: &[OsString]) -> Result<ijen_vm::Options> {
    Ok(Command::parse(words)?.options)
}

fn print_usage(to_stderr: bool, status: i32) -> i32 {
    _ = if to_stderr { io::stderr().write_all(USAGE.as_bytes()) } else { io::stdout().write_all(USAGE.as_bytes()) };
    status
}

/// Prints a line on standard error, which may be closed.
pub fn print_to_stderr(line: impl std::fmt::Display) {
    _ = writeln!(io::stderr(), "{line}");
}
