//! The options that configure the VM, wherever they were given.

use std::ffi::OsString;

use anyhow::{Result, anyhow};
use ijen_vm::{ArgumentError, Arguments, FlagOrigin, Flags, Options};

use super::{class_log, note};
use crate::cache;

const CANNOT_CREATE: &str =
    "Error: Could not create the Java Virtual Machine.\nError: A fatal exception has occurred. Program will exit.";

pub fn parse(words: Vec<(OsString, FlagOrigin)>) -> Result<Options> {
    let Arguments { mut options, warnings, echo, logs_classes, avoids_caches, .. } =
        Arguments::parse(words).map_err(|error| match error {
            ArgumentError::InitialHeap => anyhow!("Error occurred during initialization of VM\n{error}"),
            _ => anyhow!("{error}\n{CANNOT_CREATE}"),
        })?;
    if !echo.is_empty() {
        options.flags.print(&echo);
    }
    for warning in warnings {
        note(format_args!("Warning: {warning}"));
    }
    cache::share(&mut options, !avoids_caches);
    options.properties.insert(0, ("sun.java.launcher".into(), "SUN_STANDARD".into()));
    options.observers.extend(logs_classes.then(class_log::observer));
    Ok(options)
}

/// Prints the lists of flags that the options ask for, and says whether the launch goes on.
pub fn print_flags(options: &Options) -> bool {
    let flags = &options.flags;
    if flags.is_on("PrintFlagsInitial") {
        flags.print(&Flags::default().listing());
        return false;
    }
    if flags.is_on("PrintCommandLineFlags") {
        flags.print(&options.final_flags().command_line());
    }
    if flags.is_on("PrintFlagsFinal") {
        flags.print(&options.final_flags().listing());
    }
    true
}
