//! Hands the VM's options to its parser, and makes the choices that it leaves to a launcher.

use std::ffi::OsString;

use anyhow::{Result, anyhow};
use ijen_vm::{ArgumentError, Arguments, FlagOrigin, Options, Verification};

use crate::cache;

const CANNOT_CREATE: &str =
    "Error: Could not create the Java Virtual Machine.\nError: A fatal exception has occurred. Program will exit.";

#[expect(unsafe_code, reason = "the user may turn verification off")]
pub fn parse(words: Vec<(OsString, FlagOrigin)>) -> Result<Options> {
    let arguments = Arguments::parse(words).map_err(|error| match error {
        ArgumentError::InitialHeap => anyhow!("Error occurred during initialization of VM\n{error}"),
        _ => anyhow!("{error}\n{CANNOT_CREATE}"),
    })?;
    arguments.print_messages();
    let mut options = arguments.options;
    if arguments.skips_verification {
        // SAFETY: with `-Xverify:none` the user vouches for the program's classes.
        options.verification = unsafe { Verification::none() };
    }
    if !arguments.avoids_caches {
        cache::enable(&mut options);
    }
    options.properties.insert(0, ("sun.java.launcher".into(), "SUN_STANDARD".into()));
    Ok(options)
}
