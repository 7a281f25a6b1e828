//! Results as text and as JSON. Names come from class files, so neither form lets them steer a terminal.

use std::borrow::Borrow;
use std::fmt::{Display, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

pub(crate) const ERROR: Style = AnsiColor::Red.on_default().bold();
pub(crate) const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const NOTE: Style = AnsiColor::Cyan.on_default().bold();
pub(crate) const STRONG: Style = Style::new().bold();

/// The result of a tool.
pub trait Report: Serialize {
    /// Writes it for people.
    fn write(&self, page: &mut Page);

    /// Text with ANSI colours.
    fn to_text(&self) -> String {
        let mut page = Page(String::new());
        self.write(&mut page);
        page.0
    }

    /// One JSON object, and a line break.
    fn to_json(&self) -> String {
        let json = serde_json::to_string_pretty(self).expect("reports have no maps and no fallible parts");
        // JSON's own rules leave DEL, the C1 controls and the direction marks as they are.
        json.split('\n').map(|line| printable(line) + "\n").collect()
    }
}

/// `text` with each control character, line separator and direction mark as `\uXXXX`.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for char in text.chars() {
        match char {
            '\0'..='\x1f'
            | '\x7f'..='\u{9f}'
            | '\u{61c}'
            | '\u{200e}'
            | '\u{200f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}' => {
                _ = write!(safe, "\\u{:04x}", u32::from(char));
            }
            _ => safe.push(char),
        }
    }
    safe
}

/// Text that is written line by line, each through [`printable`].
pub struct Page(String);

impl Page {
    pub(crate) fn line(&mut self, indent: usize, text: impl Display) {
        self.styled(indent, Style::new(), text);
    }

    pub(crate) fn styled(&mut self, indent: usize, style: Style, text: impl Display) {
        _ = writeln!(self.0, "{:indent$}{style}{}{style:#}", "", printable(&text.to_string()));
    }

    /// `error: text`.
    pub(crate) fn headline(&mut self, style: Style, label: &str, text: impl Display) {
        _ = write!(self.0, "{style}{label}{style:#}: ");
        self.styled(0, STRONG, text);
    }

    /// `  = note: text`.
    pub(crate) fn remark(&mut self, label: &str, text: impl Display) {
        _ = write!(self.0, "  {NOTE}={NOTE:#} {STRONG}{label}{STRONG:#}: ");
        self.line(0, text);
    }

    pub(crate) fn gap(&mut self) {
        self.0.push('\n');
    }
}

/// `1 class`, `2 classes`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// `a, b, c and 4 more`.
pub(crate) fn some_of(all: &[impl Borrow<str>]) -> String {
    const MOST: usize = 3;
    match all.split_at_checked(MOST) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => all.join(", "),
    }
}
