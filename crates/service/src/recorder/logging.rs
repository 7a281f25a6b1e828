//! The library's messages, which go to the logs of `-Xlog`.

use std::fmt::Display;
use std::time::Instant;

use ijen_binding::{KnownField, Reference};
use ijen_log::{Level, Topic};
use ijen_runtime::{Context, Global, Handle, Thread, Thrown};
use parking_lot::Mutex;

use crate::java::{string_of, strings_of};

/// The library's `LogTag`s, with their ids.
static TAGS: Mutex<Vec<(i32, Topic, Global)>> = Mutex::new(Vec::new());

pub(super) fn log(level: Level, message: impl Display) {
    Topic::JFR.write(level, Instant::now(), &message);
}

/// The library numbers the levels from 1.
fn level_of(number: i32) -> Level {
    Level::ALL[number.clamp(1, 5) as usize - 1]
}

pub(super) fn subscribe(t: &mut Thread, tag: Handle, id: i32) -> Result<(), Thrown> {
    static NAME: KnownField<Reference> = KnownField::new("java/lang/Enum", "name");
    let name = NAME.load(t, tag).map(|name| string_of(t, name)).unwrap_or_default();
    let topic = match &*name {
        "JFR_START" => Topic::JFR_STARTUP,
        _ => Topic::named(&name.to_lowercase().replace('_', ",")).unwrap_or(Topic::JFR),
    };
    TAGS.lock().push((id, topic, Global::strong(t, t.obj(tag))));
    publish_levels(t);
    Ok(())
}

/// Tells the library what the logs take now.
pub(super) fn publish_levels(context: &Context) {
    static LEVEL: KnownField<i32> = KnownField::new("jdk/jfr/internal/LogTag", "tagSetLevel");
    for (_, topic, tag) in TAGS.lock().iter() {
        if let Some(tag) = tag.get(context) {
            LEVEL.set(context, tag, topic.level() as i32 + 1);
        }
    }
}

pub(super) fn log_message(t: &mut Thread, id: i32, level: i32, message: Option<Handle>) -> Result<(), Thrown> {
    let topic = TAGS.lock().iter().find(|(own, ..)| *own == id).map_or(Topic::JFR, |&(_, topic, _)| topic);
    if let Some(message) = message.map(|it| string_of(t, it)) {
        t.blocking(|| topic.write(level_of(level), Instant::now(), &message));
    }
    Ok(())
}

pub(super) fn log_event(t: &mut Thread, level: i32, lines: Handle, is_system: bool) -> Result<(), Thrown> {
    let topic = Topic::named(if is_system { "jfr,system,event" } else { "jfr,event" }).unwrap_or(Topic::JFR);
    let message = strings_of(t, lines).join("\n");
    t.blocking(|| topic.write(level_of(level), Instant::now(), &message));
    Ok(())
}
