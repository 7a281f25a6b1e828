//! Options that come from files: `-XX:VMOptionsFile` and `-XX:Flags`.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read};

use ijen_flags::Origin;

use super::ArgumentError;
use super::words::{after, split_words};

const OPTIONS_FILE: &str = "-XX:VMOptionsFile=";
const FLAGS_FILE: &str = "-XX:Flags=";

/// The same limit as for the launcher's argument files.
const MAX_BYTES: u64 = 64 << 20;

pub(super) fn read(path: &OsStr) -> Result<Vec<u8>, ArgumentError> {
    let mut text = Vec::new();
    let cause = match File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut text)) {
        Ok(size) if size as u64 <= MAX_BYTES => return Ok(text),
        Ok(_) => io::ErrorKind::FileTooLarge.into(),
        Err(cause) => cause,
    };
    Err(ArgumentError::File { path: path.into(), cause })
}

fn split(path: &OsStr, text: &[u8]) -> Result<Vec<OsString>, ArgumentError> {
    split_words(text).ok_or_else(|| ArgumentError::Invalid(format!("Unmatched quote in {}", path.display())))
}

/// Replaces each `-XX:VMOptionsFile` with the options in its file, and puts the flags of `-XX:Flags` first.
pub(super) fn expand(words: Vec<(OsString, Origin)>) -> Result<Vec<(OsString, Origin)>, ArgumentError> {
    let mut all = Vec::with_capacity(words.len());
    for (word, origin) in words {
        let Some(path) = after(&word, OPTIONS_FILE) else {
            all.push((word, origin));
            continue;
        };
        for inner in split(path, &read(path)?)? {
            if after(&inner, OPTIONS_FILE).is_some() {
                let problem = format!("A VM options file may not refer to a VM options file: {}", path.display());
                return Err(ArgumentError::Invalid(problem));
            }
            all.push((inner, origin));
        }
    }
    if let Some(path) = all.iter().rev().find_map(|(word, _)| after(word, FLAGS_FILE)) {
        let mut flags = Vec::new();
        for line in read(path)?.split(|&byte| byte == b'\n') {
            let words = split(path, if line.trim_ascii_start().starts_with(b"#") { b"" } else { line })?;
            for word in words.iter().take_while(|word| after(word, "#").is_none()) {
                flags.push(([OsStr::new("-XX:"), word].join(OsStr::new("")), Origin::ConfigFile));
            }
        }
        all.retain(|(word, _)| after(word, FLAGS_FILE).is_none());
        all.splice(..0, flags);
    }
    Ok(all)
}
