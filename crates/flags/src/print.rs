//! What the VM prints about its flags, in HotSpot's formats, which scripts parse.

use std::fmt::Write as _;
use std::io::{self, Write};

use crate::{Flag, Flags, Origin, Value};

impl Origin {
    fn name(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::CommandLine => "command line",
            Self::Environment => "environment",
            Self::ConfigFile => "config file",
            Self::Ergonomic => "ergonomic",
            Self::Management => "management",
            Self::Attach => "attach",
        }
    }
}

impl Flags {
    /// Writes one of the VM's own messages where the flags send them. The stream may be closed.
    pub fn print(&self, text: &str) {
        if self.is_on("DisplayVMOutputToStderr") {
            _ = io::stderr().write_all(text.as_bytes());
        } else {
            _ = io::stdout().write_all(text.as_bytes());
        }
    }

    /// The text of `-XX:+PrintFlagsFinal`.
    pub fn listing(&self) -> String {
        let mut out = String::from("[Global flags]\n");
        for flag in self.shown() {
            let (value, origin) = self.value(flag);
            let value = value.to_string();
            let mut lines = value.split('\n');
            let mut line = format!("{:>9} {:<40} = {}", flag.type_name, flag.name, lines.next().unwrap_or_default());
            for more in lines {
                _ = writeln!(out, "{line}");
                line = format!("{:>9} {:<39} += {more}", "", flag.name);
            }
            let category = format!("{{{}}}", flag.category.name());
            _ = writeln!(out, "{line:<83} {category:>20} {{{}}}", origin.name());
        }
        out
    }

    /// The text of `-XX:+PrintCommandLineFlags`.
    pub fn command_line(&self) -> String {
        let mut settings: Vec<_> = self.0.iter().collect();
        settings.sort_unstable_by_key(|setting| setting.name);
        settings.iter().map(|setting| as_options(setting.name, &setting.value) + " ").collect::<String>() + "\n"
    }

    /// The option that would give a flag the value that it has.
    pub fn as_option(&self, flag: Flag) -> String {
        as_options(flag.name, &self.value(flag).0)
    }
}

fn as_options(name: &str, value: &Value) -> String {
    match value {
        Value::Bool(is_on) => format!("-XX:{}{name}", if *is_on { '+' } else { '-' }),
        _ => Vec::from_iter(value.to_string().split('\n').map(|line| format!("-XX:{name}={line}"))).join(" "),
    }
}
