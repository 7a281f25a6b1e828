//! Results as text and as JSON. Names come from class files, so both forms escape terminal control characters.

use std::borrow::Borrow;
use std::fmt::{Display, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

/// The style of an error's label.
pub const ERROR: Style = AnsiColor::Red.on_default().bold();
/// The style of a warning's label.
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
/// The style of a note's label.
pub const NOTE: Style = AnsiColor::Cyan.on_default().bold();
/// The style of a heading.
pub const STRONG: Style = Style::new().bold();

/// The result of a tool.
pub trait Report: Serialize {
    /// Writes the result as text for people.
    fn write(&self, out: &mut TextWriter);

    /// The result as text with ANSI colours.
    fn to_text(&self) -> String {
        let mut out = TextWriter(String::new());
        self.write(&mut out);
        out.0
    }

    /// The result as one JSON object, followed by a line break.
    fn to_json(&self) -> String {
        let json = serde_json::to_string_pretty(self).expect("reports have no maps and no fallible parts");
        // JSON's own rules leave DEL, the C1 controls and the direction marks as they are.
        json.split('\n').map(|line| printable(line) + "\n").collect()
    }
}

/// Escapes each control character, line separator and direction mark of `text` as `\uXXXX`.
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

/// A buffer for the text of a [`Report`]. Each line is escaped by [`printable`].
pub struct TextWriter(String);

impl TextWriter {
    /// Writes a plain line.
    pub fn line(&mut self, indent: usize, text: impl Display) {
        self.styled(indent, Style::new(), text);
    }

    /// Writes a line in one style.
    pub fn styled(&mut self, indent: usize, style: Style, text: impl Display) {
        _ = writeln!(self.0, "{:indent$}{style}{}{style:#}", "", printable(&text.to_string()));
    }

    /// Writes a line such as `error: text`.
    pub fn headline(&mut self, style: Style, label: &str, text: impl Display) {
        _ = write!(self.0, "{style}{label}{style:#}: ");
        self.styled(0, STRONG, text);
    }

    /// Writes a line such as `  = note: text`.
    pub fn annotation(&mut self, label: &str, text: impl Display) {
        _ = write!(self.0, "  {NOTE}={NOTE:#} {STRONG}{label}{STRONG:#}: ");
        self.line(0, text);
    }

    /// Writes an empty line.
    pub fn blank_line(&mut self) {
        self.0.push('\n');
    }
}

/// A number with its noun: `1 class`, `2 classes`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// An abbreviated list: `a, b, c and 4 more`.
pub fn abbreviate(all: &[impl Borrow<str>]) -> String {
    const MAX_SHOWN: usize = 3;
    match all.split_at_checked(MAX_SHOWN) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => all.join(", "),
    }
}
