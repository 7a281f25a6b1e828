//! The outputs of the process, and writing to them.

use std::ffi::OsString;
use std::fmt::{Display, Write as _};
use std::io::{self, Write};
use std::sync::LazyLock;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use parking_lot::{Mutex, MutexGuard};

use crate::command::Destination;
use crate::decorators::Decorators;
use crate::file::LogFile;
use crate::topic::TAG_SETS;
use crate::{Command, Level, LogError, Topic};

enum Sink {
    Stdout,
    Stderr,
    File(OsString, LogFile),
}

struct Output {
    sink: Sink,
    levels: [Level; TAG_SETS.len()],
    decorators: Decorators,
}

impl Output {
    fn new(sink: Sink, level: Level) -> Self {
        Self { sink, levels: [level; _], decorators: Decorators::default() }
    }
}

static OUTPUTS: LazyLock<Mutex<Vec<Output>>> = LazyLock::new(|| {
    Mutex::new(vec![Output::new(Sink::Stdout, Level::Warning), Output::new(Sink::Stderr, Level::Off)])
});

/// For each topic, the lowest level that any output has.
static LOWEST: [AtomicU8; TAG_SETS.len()] = [const { AtomicU8::new(Level::Warning as u8) }; _];

impl Command {
    /// Makes the change, and opens the file if it is a new one.
    pub fn apply(&self) -> Result<(), LogError> {
        let mut outputs = OUTPUTS.lock();
        if let Some(change) = &self.0 {
            let index = find_or_open(&mut outputs, &change.destination, change.rotation)?;
            let output = &mut outputs[index];
            output.decorators = change.decorators.unwrap_or(output.decorators);
            for selection in &change.selections {
                for topic in selection.topics() {
                    output.levels[topic.0] = selection.level;
                }
            }
        } else {
            for output in outputs.iter_mut() {
                output.levels = [Level::Off; _];
            }
        }
        outputs.retain(|it| !matches!(it.sink, Sink::File(..)) || it.levels.iter().any(|&level| level != Level::Off));
        for (topic, lowest) in LOWEST.iter().enumerate() {
            lowest.store(outputs.iter().map(|output| output.levels[topic]).min().unwrap_or(Level::Off) as u8, Relaxed);
        }
        Ok(())
    }
}

fn find_or_open(
    outputs: &mut MutexGuard<'_, Vec<Output>>,
    destination: &Destination,
    rotation: crate::file::Rotation,
) -> Result<usize, LogError> {
    let name = match destination {
        Destination::Numbered(index) if *index < outputs.len() => return Ok(*index),
        Destination::Numbered(index) => return Err(LogError::Output(format!("#{index}").into())),
        Destination::File(name) => name,
    };
    let find = |outputs: &[Output]| outputs.iter().position(|it| matches!(&it.sink, Sink::File(own, _) if own == name));
    if let Some(index) = find(outputs) {
        return Ok(index);
    }
    // Opening a pipe waits for its reader, and the other logs go on meanwhile.
    let file = MutexGuard::unlocked(outputs, || LogFile::open(name, rotation));
    let file = file.map_err(|cause| LogError::File { name: name.clone(), cause })?;
    Ok(find(outputs).unwrap_or_else(|| {
        outputs.push(Output::new(Sink::File(name.clone(), file), Level::Off));
        outputs.len() - 1
    }))
}

impl Topic {
    /// The lowest level that any output has for it.
    #[inline]
    pub fn level(self) -> Level {
        Level::ALL[usize::from(LOWEST[self.0].load(Relaxed))]
    }

    /// Whether any output takes its lines of this level.
    #[inline]
    pub fn is_on(self, level: Level) -> bool {
        self.level() <= level
    }

    /// Whether standard output takes its lines of the level `info`.
    pub fn is_on_stdout(self) -> bool {
        OUTPUTS.lock()[0].levels[self.0] <= Level::Info
    }

    /// Logs a message of the level `info`.
    #[inline]
    pub fn info(self, message: impl Display) {
        if self.is_on(Level::Info) {
            self.write(Level::Info, Instant::now(), &message);
        }
    }

    /// Logs a message about something that happened `at`.
    pub fn write(self, level: Level, at: Instant, message: &dyn Display) {
        if !self.is_on(level) {
            return;
        }
        let message = message.to_string();
        for output in OUTPUTS.lock().iter_mut().filter(|output| output.levels[self.0] <= level) {
            let prefix = output.decorators.prefix(self, level, at);
            let mut text = String::new();
            for line in message.split('\n') {
                _ = writeln!(text, "{prefix}{line}");
            }
            match &mut output.sink {
                Sink::Stdout => _ = io::stdout().write_all(text.as_bytes()),
                Sink::Stderr => _ = io::stderr().write_all(text.as_bytes()),
                Sink::File(_, file) => file.write(&text),
            }
        }
    }
}

/// Puts each log file aside, and starts a new one.
pub fn rotate_files() {
    for output in OUTPUTS.lock().iter_mut() {
        if let Sink::File(_, file) = &mut output.sink {
            file.rotate();
        }
    }
}

/// A line for each output, with its number, levels and decorators.
pub fn describe_outputs() -> String {
    let mut text = "Log output configuration:\n".to_owned();
    for (index, Output { sink, levels, decorators }) in OUTPUTS.lock().iter().enumerate() {
        let (name, options) = match sink {
            Sink::Stdout => ("stdout".to_owned(), String::new()),
            Sink::Stderr => ("stderr".to_owned(), String::new()),
            Sink::File(name, LogFile { rotation, .. }) => (
                format!("file={}", name.display()),
                format!(" filecount={},filesize={}", rotation.count, rotation.size),
            ),
        };
        let count = |level: &Level| levels.iter().filter(|it| *it == level).count();
        let commonest = Level::ALL.into_iter().max_by_key(count).unwrap_or(Level::Off);
        _ = write!(text, " #{index}: {name} all={}", commonest.name());
        for topic in Topic::all().filter(|topic| levels[topic.0] != commonest) {
            _ = write!(text, ",{}={}", topic.tags().replace(',', "+"), levels[topic.0].name());
        }
        _ = writeln!(text, " {}{options}", decorators.names());
    }
    text
}
