//! Options from environment variables.

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};

use ijen_flags::Origin;

use super::ArgumentError;
use super::words::split_words;

/// The options in an environment variable. If it is set, a line that starts with `prefix` says so on standard error.
pub fn options_in_variable(variable: &'static str, prefix: &str) -> Result<Vec<OsString>, ArgumentError> {
    let Some(text) = env::var_os(variable) else { return Ok(Vec::new()) };
    _ = writeln!(io::stderr(), "{prefix}Picked up {variable}: {}", text.display());
    split_words(text.as_encoded_bytes()).ok_or(ArgumentError::UnmatchedQuote { variable })
}

/// The words for [`super::Arguments::parse`]: those of `JAVA_TOOL_OPTIONS`, of the command line and of `_JAVA_OPTIONS`.
/// Later ones override earlier ones.
pub fn with_environment(command_line: Vec<OsString>) -> Result<Vec<(OsString, Origin)>, ArgumentError> {
    let mut words = Vec::new();
    for (options, origin) in [
        (options_in_variable("JAVA_TOOL_OPTIONS", "")?, Origin::Environment),
        (command_line, Origin::CommandLine),
        (options_in_variable("_JAVA_OPTIONS", "")?, Origin::Environment),
    ] {
        words.extend(options.into_iter().map(|word| (word, origin)));
    }
    Ok(words)
}
