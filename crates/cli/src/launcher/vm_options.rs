//! Hands the VM's options to its parser, and makes the choices that it leaves to a launcher.

use std::ffi::OsString;

use anyhow::anyhow;
use ijen_vm::{ArgumentError, Arguments, FlagOrigin, Options, Verification};

use crate::cache;

const CANNOT_CREATE: &str =
    "Error: Could not create the Java Virtual Machine.\nError: A fatal exception has occurred. Program will exit.";

/// An error as `java` reports it.
pub fn describe(error: ArgumentError) -> anyhow::Error {
    match error {
        ArgumentError::InitialHeap => anyhow!("Error occurred during initialization of VM\n{error}"),
        _ => anyhow!("{error}\n{CANNOT_CREATE}"),
    }
}

#[expect(unsafe_code, reason = "the user may turn verification off")]
pub fn parse(words: Vec<(OsString, FlagOrigin)>) -> Result<Options, ArgumentError> {
    let arguments = Arguments::parse(words)?;
    arguments.print_messages();
    let mut options = arguments.options;
    if arguments.skips_verification {
        // SAFETY: with `-Xverify:none` the user vouches for the program's classes.
        options.verification = unsafe { Verification::none() };
    }
    if !arguments.avoids_caches {
        cache::enable(&mut options);
    }
    Ok(options)
}
