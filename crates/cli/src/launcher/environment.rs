//! Options from environment variables.

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use anyhow::{Result, ensure};

/// Holds any options, which come before the command line's.
pub const LAUNCHER_OPTIONS: &str = "JDK_JAVA_OPTIONS";
/// Holds options of the VM, which all others override.
pub const TOOL_OPTIONS: &str = "JAVA_TOOL_OPTIONS";
/// Holds options of the VM, which override all others.
pub const FINAL_OPTIONS: &str = "_JAVA_OPTIONS";

/// The words of a variable, whose use is announced. Quotes group, and nothing escapes.
pub fn pick_up(variable: &str) -> Result<Vec<OsString>> {
    let Some(text) = env::var_os(variable) else { return Ok(Vec::new()) };
    let prefix = if variable == LAUNCHER_OPTIONS { "NOTE: " } else { "" };
    super::note(format_args!("{prefix}Picked up {variable}: {}", text.display()));
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    for byte in text.into_vec() {
        match quote {
            None if byte.is_ascii_whitespace() => words.extend(word.take()),
            None if matches!(byte, b'"' | b'\'') => (quote, _) = (Some(byte), word.get_or_insert_default()),
            Some(opening) if byte == opening => quote = None,
            _ => word.get_or_insert_default().push(byte),
        }
    }
    ensure!(quote.is_none(), "Error: Unmatched quote in environment variable {variable}");
    Ok(words.into_iter().chain(word).map(OsString::from_vec).collect())
}
