//! The command `ijen`, and what it shares with `libjvm.so`.
#![deny(unsafe_code)]

mod cache;
mod home;
mod launcher;
mod verbs;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::{env, process};

pub use launcher::create_vm;

/// Carries out the command line of the process.
pub fn main() -> ! {
    ijen_vm::report_crashes();
    let mut words = env::args_os();
    let program = words.next().unwrap_or_default();
    let program = Path::new(&program).file_name().unwrap_or_default();
    let words: Vec<OsString> = words.collect();
    let words = home::tool_command(program, &words).unwrap_or(words);
    let has_verbs = program != "java";
    let result = match words.split_first() {
        Some((verb, rest)) if has_verbs && verb == "run" => launcher::launch(rest),
        Some((verb, rest)) if has_verbs && verb == "home" => home::make(rest),
        Some((verb, rest)) if has_verbs && verb == "cache" => cache::manage(rest),
        Some((verb, _)) if has_verbs && verbs::is_verb(verb) => Ok(verbs::run(&words)),
        _ => launcher::launch(&words),
    };
    process::exit(result.unwrap_or_else(|error| {
        _ = writeln!(io::stderr(), "{error:#}");
        1
    }));
}
