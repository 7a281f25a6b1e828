//! The bracketed fields at the start of a line.

use std::fmt::Write;
use std::sync::{LazyLock, OnceLock};
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use ijen_os::clock::Clock;

use crate::date::Date;
use crate::{Level, LogError, Topic};

/// The long and the short name of each decorator, in the order in which a line has them.
pub(crate) const NAMES: [(&str, &str); 12] = [
    ("time", "t"),
    ("utctime", "utc"),
    ("uptime", "u"),
    ("timemillis", "tm"),
    ("uptimemillis", "um"),
    ("timenanos", "tn"),
    ("uptimenanos", "un"),
    ("hostname", "hn"),
    ("pid", "p"),
    ("tid", "ti"),
    ("level", "l"),
    ("tags", "tg"),
];

static START: OnceLock<Instant> = OnceLock::new();

pub(crate) static HOST_NAME: LazyLock<String> =
    LazyLock::new(|| std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default().trim().to_owned());

/// Sets the moment that uptimes count from.
pub fn set_start(start: Instant) {
    START.get_or_init(|| start);
}

/// The decorators of an output: for each of [`NAMES`] that it has, the greatest width so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Decorators([Option<usize>; NAMES.len()]);

impl Default for Decorators {
    fn default() -> Self {
        Self(NAMES.map(|(name, _)| matches!(name, "uptime" | "level" | "tags").then_some(0)))
    }
}

impl Decorators {
    pub fn parse(list: &str) -> Result<Self, LogError> {
        let mut widths = [None; NAMES.len()];
        if !list.eq_ignore_ascii_case("none") {
            for word in list.split(',') {
                let is_named =
                    |(long, short): &(&str, &str)| word.eq_ignore_ascii_case(long) || word.eq_ignore_ascii_case(short);
                widths[NAMES.iter().position(is_named).ok_or_else(|| LogError::Decorator(word.to_owned()))?] = Some(0);
            }
        }
        Ok(Self(widths))
    }

    pub fn names(&self) -> String {
        let names: Vec<_> = NAMES.iter().zip(self.0).filter_map(|((name, _), width)| width.map(|_| *name)).collect();
        if names.is_empty() { "none".to_owned() } else { names.join(",") }
    }

    /// The start of a line about something that happened `at`.
    pub fn prefix(&mut self, topic: Topic, level: Level, at: Instant) -> String {
        let uptime = at.saturating_duration_since(*START.get_or_init(Instant::now));
        let age = at.elapsed();
        let time = SystemTime::now() - age;
        let mut prefix = String::new();
        for ((name, _), width) in NAMES.iter().zip(&mut self.0) {
            let Some(width) = width else { continue };
            let field = match *name {
                "time" => Date::local(time).to_string(),
                "utctime" => Date::at_offset(time, 0).to_string(),
                "uptime" => format!("{:.3}s", uptime.as_secs_f64()),
                "timemillis" => format!("{}ms", time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis()),
                "uptimemillis" => format!("{}ms", uptime.as_millis()),
                "timenanos" => format!("{}ns", Clock::MONOTONIC.read().unwrap_or(0) - age.as_nanos() as i64),
                "uptimenanos" => format!("{}ns", uptime.as_nanos()),
                "hostname" => HOST_NAME.clone(),
                "pid" => std::process::id().to_string(),
                "tid" => ijen_os::thread::current_id().to_string(),
                "level" => level.name().to_owned(),
                _ => topic.tags().to_owned(),
            };
            *width = field.len().max(*width);
            _ = write!(prefix, "[{field:width$}]");
        }
        if !prefix.is_empty() {
            prefix.push(' ');
        }
        prefix
    }
}
