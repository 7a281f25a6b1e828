//! Jar manifests, read as `java.util.jar.Manifest` reads them.

use indexmap::IndexMap;

/// The class library's line buffer, which must also hold the line's end.
const MAX_LINE: usize = 512;
const MAX_NAME: usize = 70;

/// A jar's `META-INF/MANIFEST.MF`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    main: Attributes,
    sections: IndexMap<String, Attributes>,
    dropped: Option<String>,
}

/// The attributes of one section, in file order. Names ignore case, and a repeated name keeps its last value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    by_lowercase_name: IndexMap<String, (String, String)>,
}

/// A manifest is malformed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {fault}")]
pub struct ManifestError {
    /// The line, counted from 1.
    pub line: usize,
    /// What is wrong with it.
    pub fault: ManifestFault,
}

/// What is wrong with a line of a manifest.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ManifestFault {
    /// The line does not fit the class library's buffer.
    #[error("longer than {} bytes; continue it on a line that starts with a space", MAX_LINE - 1)]
    LineTooLong,
    /// The line starts with a space but follows no attribute.
    #[error("starts with a space, but there is no attribute to continue")]
    MisplacedContinuation,
    /// The line has no colon, or no space after it.
    #[error("expected `Name: value`, with a space after the colon")]
    NoSeparator,
    /// The attribute's name is empty, too long or has other characters than allowed. A byte order mark is one.
    #[error("{0:?} is no attribute name, which has 1 to {MAX_NAME} ASCII letters, digits, `-` and `_`")]
    InvalidName(String),
    /// A section after the main one does not start with `Name`.
    #[error("an empty line ends the main section, and each later section must start with `Name: `")]
    UnnamedSection,
}

impl Attributes {
    /// The value of the attribute `name`.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.by_lowercase_name.get(&name.to_ascii_lowercase()).map(|(_, value)| value.as_str())
    }

    /// Each name, as it is first spelled, with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.by_lowercase_name.values().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    fn insert(&mut self, name: String, value: String) {
        self.by_lowercase_name.entry(name.to_ascii_lowercase()).or_insert((name, String::new())).1 = value;
    }
}

impl Manifest {
    /// Parses a manifest. As in the class library, a last attribute that no line end follows is dropped.
    pub fn parse(bytes: &[u8]) -> Result<Self, ManifestError> {
        let mut manifest = Self::default();
        let mut lines = Lines { rest: bytes, number: 0, dropped: None };
        lines.read_section(&mut manifest.main)?;
        manifest.dropped = lines.dropped.take();
        while let Some(line) = lines.next()? {
            if line.is_empty() {
                continue;
            }
            if !line.get(..6).is_some_and(|start| start.eq_ignore_ascii_case(b"name: ")) {
                return Err(lines.error(ManifestFault::UnnamedSection));
            }
            let Some(name) = lines.continued(&line[6..])? else { break };
            lines.read_section(manifest.sections.entry(name).or_default())?;
        }
        Ok(manifest)
    }

    /// The attributes of the jar as a whole.
    pub fn main(&self) -> &Attributes {
        &self.main
    }

    /// The name of the main attribute that was dropped because the file ends without a line break.
    pub fn dropped_attribute(&self) -> Option<&str> {
        self.dropped.as_deref()
    }

    /// The attributes of the entry or package `name`.
    pub fn section(&self, name: &str) -> Option<&Attributes> {
        self.sections.get(name)
    }

    /// The named sections, in file order.
    pub fn sections(&self) -> impl Iterator<Item = (&str, &Attributes)> {
        self.sections.iter().map(|(name, attributes)| (name.as_str(), attributes))
    }

    /// The class that `-jar` starts, without the blanks around it.
    pub fn main_class(&self) -> Option<&str> {
        self.main.get("Main-Class").map(str::trim_ascii)
    }

    /// The URLs in `Class-Path`, as they are written.
    pub fn class_path(&self) -> impl Iterator<Item = &str> {
        self.main.get("Class-Path").unwrap_or_default().split_ascii_whitespace()
    }

    /// Whether the entries under `META-INF/versions` count.
    pub fn is_multi_release(&self) -> bool {
        self.main.get("Multi-Release").is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }
}

struct Lines<'a> {
    rest: &'a [u8],
    number: usize,
    /// The name of an attribute whose last line has no end.
    dropped: Option<String>,
}

impl<'a> Lines<'a> {
    fn error(&self, fault: ManifestFault) -> ManifestError {
        ManifestError { line: self.number, fault }
    }

    /// The next line that has an end: CR, LF or both.
    fn next(&mut self) -> Result<Option<&'a [u8]>, ManifestError> {
        self.number += 1;
        let Some(length) = self.rest.iter().take(MAX_LINE).position(|byte| matches!(byte, b'\r' | b'\n')) else {
            return if self.rest.len() < MAX_LINE { Ok(None) } else { Err(self.error(ManifestFault::LineTooLong)) };
        };
        let (line, end) = self.rest.split_at(length);
        self.rest = end.strip_prefix(b"\r\n").unwrap_or(&end[1..]);
        Ok(Some(line))
    }

    /// Joins `start` and the lines that continue it. Decoding comes last, since a break may split a character.
    fn continued(&mut self, start: &[u8]) -> Result<Option<String>, ManifestError> {
        let mut value = start.to_vec();
        while self.rest.starts_with(b" ") {
            let Some(line) = self.next()? else { return Ok(None) };
            value.extend_from_slice(&line[1..]);
        }
        Ok(Some(String::from_utf8_lossy(&value).into_owned()))
    }

    fn read_section(&mut self, attributes: &mut Attributes) -> Result<(), ManifestError> {
        while let Some(line) = self.next()? {
            if line.is_empty() {
                return Ok(());
            }
            let (name, start) = split_attribute(line).map_err(|fault| self.error(fault))?;
            let Some(value) = self.continued(start)? else {
                self.dropped = Some(name);
                return Ok(());
            };
            attributes.insert(name, value);
        }
        self.dropped = split_attribute(self.rest).ok().map(|(name, _)| name);
        Ok(())
    }
}

fn split_attribute(line: &[u8]) -> Result<(String, &[u8]), ManifestFault> {
    if line.starts_with(b" ") {
        return Err(ManifestFault::MisplacedContinuation);
    }
    let colon = line.iter().position(|&byte| byte == b':').ok_or(ManifestFault::NoSeparator)?;
    let value = line[colon..].strip_prefix(b": ").ok_or(ManifestFault::NoSeparator)?;
    let name = String::from_utf8_lossy(&line[..colon]).into_owned();
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    if !(1..=MAX_NAME).contains(&name.len()) || !name.bytes().all(is_allowed) {
        return Err(ManifestFault::InvalidName(name));
    }
    Ok((name, value))
}
