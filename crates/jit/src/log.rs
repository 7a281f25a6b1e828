//! The lines that the compiler prints. Names are the program's text, so they are escaped and cannot add lines.

use std::io::Write;

use ijen_regcode::frame::EntryPoint;
use ijen_runtime::MethodRef;

use crate::method_state::Request;

pub(crate) fn print(line: std::fmt::Arguments<'_>) {
    _ = writeln!(std::io::stdout(), "{line}");
}

pub(crate) fn name_of(method: MethodRef) -> String {
    format!("{}::{}", method.class(), method.name()).escape_debug().to_string()
}

impl std::fmt::Display for Request {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.entry_point {
            EntryPoint::Method => f.write_str(&name_of(self.method)),
            EntryPoint::Loop(step) => write!(f, "{} @ loop {step}", name_of(self.method)),
        }
    }
}
