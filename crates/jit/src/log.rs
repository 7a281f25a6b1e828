//! The lines that the compiler prints. Names are the program's text, so they are escaped and cannot add lines.

use std::io::Write;

use ijen_codecache::CompiledCode;
use ijen_regcode::frame::EntryPoint;
use ijen_runtime::MethodRef;

use crate::code_cache::CodeInfo;
use crate::method_state::Request;

pub(crate) fn print(line: std::fmt::Arguments<'_>) {
    _ = writeln!(std::io::stdout(), "{line}");
}

pub(crate) fn name_of(method: MethodRef) -> String {
    format!("{}::{}", method.class(), method.name()).escape_debug().to_string()
}

pub(crate) fn tier_name(code: &CompiledCode) -> &'static str {
    if CodeInfo::of(code).profile.is_some() { "profiling" } else { "optimized" }
}

pub(crate) fn perf_map_line(code: &CompiledCode) -> String {
    format!("{:x} {:x} {} ({})\n", code.block.address(), code.block.size(), CodeInfo::request(code), tier_name(code))
}

impl std::fmt::Display for Request {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.entry_point {
            EntryPoint::Method => f.write_str(&name_of(self.method)),
            EntryPoint::Loop(step) => write!(f, "{} @ loop {step}", name_of(self.method)),
        }
    }
}
