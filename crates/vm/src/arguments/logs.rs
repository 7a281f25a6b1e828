//! `-Xlog`, and the older options that stand for one.

use std::ffi::OsStr;

use ijen_log::{Command, LogError};

use super::words::after;
use super::{ArgumentError, Arguments};

impl Arguments {
    /// Applies an option if it is about logs, and returns whether it is.
    pub(super) fn apply_log_option(&mut self, word: &OsStr) -> Result<bool, ArgumentError> {
        if let Some(file) = after(word, "-Xloggc:") {
            self.gc_log_file = Some(file.to_owned());
            return Ok(true);
        }
        let configuration = match word.to_str() {
            Some("-Xlog") => "".as_ref(),
            Some("-Xlog:help") => {
                self.options.prints_log_help = true;
                return Ok(true);
            }
            Some(text) if text.starts_with("-Xlog:async") => return Ok(false),
            Some("-verbose:gc") => "gc".as_ref(),
            Some("-verbose" | "-verbose:class") => "class+load,class+unload".as_ref(),
            _ => match after(word, "-Xlog:") {
                Some(configuration) => configuration,
                None => return Ok(false),
            },
        };
        let command = Command::parse(configuration).map_err(|cause| invalid(word, &cause))?;
        for tags in command.unknown_selections() {
            self.warnings
                .push(format!("ijen does not have the log {tags} of HotSpot's; ignoring it in {}", word.display()));
        }
        self.options.logs.push(command);
        Ok(true)
    }

    /// Applies `-Xloggc`, `PrintGC` and `PrintGCDetails`, which depend on each other.
    pub(super) fn add_gc_log(&mut self) -> Result<(), ArgumentError> {
        let has_details = self.options.flags.is_on("PrintGCDetails");
        if has_details || self.options.flags.is_on("PrintGC") || self.gc_log_file.is_some() {
            let file = self.gc_log_file.as_deref().unwrap_or_default();
            let command = Command::from_parts(if has_details { "gc*" } else { "gc" }, file, "", "");
            self.options.logs.push(command.map_err(|cause| invalid(file, &cause))?);
        }
        Ok(())
    }
}

fn invalid(option: &OsStr, cause: &LogError) -> ArgumentError {
    ArgumentError::Invalid(format!("{cause}\nInvalid -Xlog option '{}'", option.display()))
}
