//! Options from environment variables.

use std::env;
use std::ffi::OsString;

use anyhow::{Context, Result};
use ijen_vm::words::split_words;

/// Holds any options, which come before the command line's.
pub const LAUNCHER_OPTIONS: &str = "JDK_JAVA_OPTIONS";
/// Holds options of the VM, which all others override.
pub const TOOL_OPTIONS: &str = "JAVA_TOOL_OPTIONS";
/// Holds options of the VM, which override all others.
pub const FINAL_OPTIONS: &str = "_JAVA_OPTIONS";

/// The words of a variable, whose use is announced.
pub fn pick_up(variable: &str) -> Result<Vec<OsString>> {
    let Some(text) = env::var_os(variable) else { return Ok(Vec::new()) };
    let prefix = if variable == LAUNCHER_OPTIONS { "NOTE: " } else { "" };
    super::note(format_args!("{prefix}Picked up {variable}: {}", text.display()));
    split_words(text.as_encoded_bytes())
        .with_context(|| format!("Error: Unmatched quote in environment variable {variable}"))
}
