//! What `java` does: reading its command line, and running the program.

mod class_log;
mod command;
mod tuning;
mod words;

use std::ffi::OsString;
use std::io::{self, Write};

use anyhow::{Result, anyhow, ensure};
use ijen_vm::{BootError, Entry, Error, Program, Vm};

use self::command::{Command, Goal};

const USAGE: &str = include_str!("usage.txt");

/// Carries out a command line, and returns the exit status.
pub fn launch(words: &[OsString]) -> Result<i32> {
    let Command { mut options, queries, goal } = Command::parse(words)?;
    match goal {
        Goal::Help { to_stderr } => return Ok(print_usage(to_stderr, 0)),
        Goal::Run if options.program.is_none() => return Ok(print_usage(true, 1)),
        Goal::Run => {}
        Goal::Answer => options.program = None,
    }
    if let Some(Program { entry: Entry::Jar(path), .. }) = &options.program {
        ensure!(std::fs::File::open(path).is_ok(), "Error: Unable to access jarfile {}", path.display());
    }
    let mut vm = match Vm::boot(options) {
        Ok(vm) => vm,
        Err(Error::Exited(status)) => return Ok(status),
        Err(Error::Boot(BootError::BootLayer)) => return Ok(1),
        Err(Error::Boot(error @ BootError::Exception(_))) => return Err(error.into()),
        Err(error) => return Err(anyhow!("Error: {error}")),
    };
    Ok(if queries.into_iter().all(|query| vm.print(query)) { vm.run() } else { 1 })
}

fn print_usage(to_stderr: bool, status: i32) -> i32 {
    _ = if to_stderr { io::stderr().write_all(USAGE.as_bytes()) } else { io::stdout().write_all(USAGE.as_bytes()) };
    status
}
