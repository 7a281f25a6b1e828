//! The syntax of `-Xlog:selections:output:decorators:options`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::{fmt, io};

use crate::decorators::{self, Decorators};
use crate::file::Rotation;
use crate::{Level, Topic};

/// Why a log was not set up.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages explain the variants")]
pub enum LogError {
    #[error("Invalid level '{0}' in log selection.")]
    Level(String),
    #[error("Invalid tag '{0}' in log selection.")]
    Tag(String),
    #[error("Invalid decorator '{0}'.")]
    Decorator(String),
    #[error("Invalid option '{0}' for log output.")]
    Option(String),
    #[error("Invalid output '{}'.", .0.display())]
    Output(OsString),
    #[error("Error opening log file '{}': {cause}", name.display())]
    File { name: OsString, cause: io::Error },
}

/// Some topics, and the level that they get.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Selection {
    tags: Vec<String>,
    /// Whether a topic may have further tags.
    is_open: bool,
    pub level: Level,
}

impl Selection {
    fn parse(text: &str) -> Result<Self, LogError> {
        let text = text.to_ascii_lowercase();
        let (tags, level) = text.split_once('=').unwrap_or((&text, "info"));
        let known = Level::ALL.into_iter().find(|known| known.name() == level);
        let level = known.ok_or_else(|| LogError::Level(level.to_owned()))?;
        if tags == "all" {
            return Ok(Self { tags: Vec::new(), is_open: true, level });
        }
        let is_open = tags.ends_with('*');
        let tags: Vec<_> = tags.strip_suffix('*').unwrap_or(tags).split('+').map(str::to_owned).collect();
        match tags.iter().find(|tag| tag.is_empty() || !tag.bytes().all(|byte| byte.is_ascii_alphanumeric())) {
            Some(tag) => Err(LogError::Tag(tag.clone())),
            None => Ok(Self { tags, is_open, level }),
        }
    }

    pub fn topics(&self) -> impl Iterator<Item = Topic> {
        Topic::all().filter(|topic| {
            let tags = || topic.tags().split(',');
            self.tags.iter().all(|wanted| tags().any(|tag| tag == wanted))
                && (self.is_open || tags().count() == self.tags.len())
        })
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.tags.join("+"), if self.is_open { "*" } else { "" })
    }
}

/// Where lines go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Destination {
    /// The output with this position in the list: first standard output, then standard error.
    Numbered(usize),
    File(OsString),
}

/// A change to the logs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command(pub(crate) Option<Change>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Change {
    pub selections: Vec<Selection>,
    pub destination: Destination,
    pub decorators: Option<Decorators>,
    pub rotation: Rotation,
}

impl Command {
    /// Turns every log off.
    pub const DISABLE: Self = Self(None);

    /// Reads what follows `-Xlog:`. Colons between double quotes belong to a file's name.
    pub fn parse(text: &OsStr) -> Result<Self, LogError> {
        if text == "disable" {
            return Ok(Self::DISABLE);
        }
        let mut is_quoted = false;
        let mut parts = text.as_bytes().splitn(4, |&byte| {
            is_quoted ^= byte == b'"';
            byte == b':' && !is_quoted
        });
        let [selections, output, decorators, options] = [(); 4].map(|()| parts.next().unwrap_or_default());
        let text = String::from_utf8_lossy;
        Self::from_parts(&text(selections), OsStr::from_bytes(output), &text(decorators), &text(options))
    }

    /// Reads the four parts of a command, each of which may be empty.
    pub fn from_parts(selections: &str, output: &OsStr, decorators: &str, options: &str) -> Result<Self, LogError> {
        let selections = if selections.is_empty() { "all" } else { selections };
        Ok(Self(Some(Change {
            selections: selections.split(',').map(Selection::parse).collect::<Result<_, _>>()?,
            destination: parse_destination(output)?,
            decorators: (!decorators.is_empty()).then(|| Decorators::parse(decorators)).transpose()?,
            rotation: parse_options(options)?,
        })))
    }

    /// Whether it asks for a topic's lines of the level `info`.
    pub fn turns_on(&self, topic: Topic) -> bool {
        let mut selections = self.0.iter().flat_map(|change| &change.selections);
        selections.rfind(|it| it.topics().any(|own| own == topic)).is_some_and(|it| it.level <= Level::Info)
    }

    /// The selections that ask for a log that ijen does not have.
    pub fn unknown_selections(&self) -> Vec<String> {
        let selections = self.0.iter().flat_map(|change| &change.selections);
        let unknown = selections.filter(|it| it.level <= Level::Info && it.topics().next().is_none());
        unknown.map(Selection::to_string).collect()
    }
}

fn parse_destination(output: &OsStr) -> Result<Destination, LogError> {
    let invalid = || LogError::Output(output.to_owned());
    match output.as_bytes() {
        b"" | b"stdout" => Ok(Destination::Numbered(0)),
        b"stderr" => Ok(Destination::Numbered(1)),
        [b'#', number @ ..] => {
            String::from_utf8_lossy(number).parse().map(Destination::Numbered).map_err(|_| invalid())
        }
        name => match name.strip_prefix(b"file=").unwrap_or(name) {
            [b'"', name @ .., b'"'] | name if !name.is_empty() && !name.contains(&b'"') => {
                Ok(Destination::File(OsStr::from_bytes(name).to_owned()))
            }
            _ => Err(invalid()),
        },
    }
}

fn parse_options(options: &str) -> Result<Rotation, LogError> {
    const MAX_COUNT: u32 = 1000;
    let mut rotation = Rotation::default();
    for option in options.split(',').filter(|option| !option.is_empty()) {
        let invalid = || LogError::Option(option.to_owned());
        match option.split_once('=').ok_or_else(invalid)? {
            ("filecount", count) => {
                rotation.count = count.parse().ok().filter(|&count| count <= MAX_COUNT).ok_or_else(invalid)?;
            }
            ("filesize", size) => {
                rotation.size = ijen_flags::parse_size(size).ok_or_else(invalid)?;
            }
            // Each line of a message gets the decorators, so there is nothing to fold.
            ("foldmultilines", "true" | "false") => {}
            _ => return Err(invalid()),
        }
    }
    Ok(rotation)
}

/// The syntax, with the levels, decorators and tags that there are.
pub fn help() -> String {
    let levels = Level::ALL.map(Level::name).join(", ");
    let decorators = decorators::NAMES.map(|(long, short)| format!("{long} ({short})")).join(", ");
    let topics: Vec<_> = Topic::all().map(|topic| topic.tags().replace(',', "+")).collect();
    format!(
        "-Xlog[:[TAG[+TAG...][*][=LEVEL],...][:[stdout|stderr|file=NAME][:[DECORATOR,...][:filecount=N,filesize=N]]]]\n\
         Available log levels: {levels}\nAvailable log decorators: {decorators}\nAvailable log tags: {}\n",
        topics.join(", ")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Change, String> {
        Command::parse(text.as_ref()).map(|command| command.0.unwrap()).map_err(|error| error.to_string())
    }

    #[test]
    fn a_star_admits_further_tags() {
        let topics = |text| Vec::from_iter(parse(text).unwrap().selections[0].topics().map(Topic::tags));
        assert_eq!(topics("GC"), ["gc"]);
        assert_eq!(topics("heap+gc*=trace"), ["gc,heap", "gc,heap,exit"]);
        assert_eq!(Command::parse("gc,gc+age*=debug,os=off".as_ref()).unwrap().unknown_selections(), ["gc+age*"]);
    }

    #[test]
    fn quotes_keep_a_colon_in_a_name() {
        let change = parse("gc:file=\"a:b.log\":t,tags:filecount=2,filesize=1k").unwrap();
        assert_eq!(change.destination, Destination::File("a:b.log".into()));
        assert_eq!(change.decorators.unwrap().names(), "time,tags");
        assert_eq!(change.rotation, Rotation { count: 2, size: 1024 });
    }

    #[test]
    fn each_mistake_is_named() {
        for (text, message) in [
            ("gc=loud", "Invalid level 'loud' in log selection."),
            ("gc+", "Invalid tag '' in log selection."),
            ("gc::date", "Invalid decorator 'date'."),
            ("gc:file=\"a", "Invalid output 'file=\"a'."),
            ("gc:a::filesize=big", "Invalid option 'filesize=big' for log output."),
        ] {
            assert_eq!(parse(text).unwrap_err(), message);
        }
    }
}
