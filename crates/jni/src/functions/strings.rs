//! Strings. C code always gets a copy, since most are stored in a form that it cannot use.

use ijen_classfile::mutf8;
use ijen_runtime::{Exception, Text, Thread, Thrown};

use super::checked_range;
use crate::env::Env;
use crate::locals::Ref;
use crate::pointers::{CText, Elements, Out};

/// What `GetStringUTFLength` gives for a string whose length does not fit.
pub const MAX_UTF_LENGTH: i32 = i32::MAX - 1;

fn with_text<T>(t: &mut Thread, string: Ref, work: impl FnOnce(Text<'_>) -> T) -> Result<T, Thrown> {
    string.require(t).map(|string| work(t.text(t.obj(string))))
}

pub extern "C" fn new(env: Env, units: Elements<u16>, count: i32) -> Ref {
    env.run_for_value(|t| {
        let count = usize::try_from(count).map_err(|_| t.throw(Exception::NegativeArraySizeException, count))?;
        // SAFETY: the C code passes that many units.
        t.new_string(Text::from_units(unsafe { units.read(count) }.iter().copied()))
    })
}

pub extern "C" fn new_utf(env: Env, text: CText) -> Ref {
    env.run_for_value(|t| text.get().map(|text| t.new_string(text)).transpose())
}

pub extern "C" fn length(env: Env, string: Ref) -> i32 {
    env.run(|t| with_text(t, string, |text| text.len() as i32))
}

pub extern "C" fn long_utf_length(env: Env, string: Ref) -> i64 {
    env.run(|t| with_text(t, string, |text| text.to_mutf8().len() as i64))
}

pub extern "C" fn utf_length(env: Env, string: Ref) -> i32 {
    i32::try_from(long_utf_length(env, string)).unwrap_or(MAX_UTF_LENGTH)
}

/// Copies a string's text for C code. It gives null, and throws nothing, for a string that `AllocObject` has made.
fn lend<T: Copy>(env: Env, string: Ref, is_copy: Out<u8>, encode: fn(Text<'_>) -> Vec<T>) -> Elements<T> {
    env.run(|t| {
        let string = string.require(t)?;
        if !t.has_text(t.obj(string)) {
            return Ok(Elements::default());
        }
        Elements::lend(Elements::copy_of(&encode(t.text(t.obj(string)))), t, is_copy)
    })
}

pub extern "C" fn chars(env: Env, string: Ref, is_copy: Out<u8>) -> Elements<u16> {
    lend(env, string, is_copy, |text| text.units().collect())
}

pub extern "C" fn utf_chars(env: Env, string: Ref, is_copy: Out<u8>) -> Elements<u8> {
    lend(env, string, is_copy, |text| text.to_mutf8())
}

pub extern "C" fn release<T: Copy>(_: Env, _string: Ref, copy: Elements<T>) {
    // SAFETY: the caller gives back what `chars` or `utf_chars` gave it.
    unsafe { copy.free() };
}

fn units(t: &mut Thread, string: Ref, start: i32, count: i32) -> Result<Vec<u16>, Thrown> {
    let units = with_text(t, string, |text| {
        let range = checked_range(start, count, text.len())?;
        let part = match &text {
            Text::Latin1(bytes) => Text::Latin1(bytes[range].into()),
            Text::Utf16(bytes) => Text::Utf16(bytes[2 * range.start..2 * range.end].into()),
        };
        Some(part.units().collect())
    })?;
    units.ok_or_else(|| t.raise(Exception::StringIndexOutOfBoundsException))
}

pub extern "C" fn region(env: Env, string: Ref, start: i32, count: i32, buffer: Elements<u16>) {
    // SAFETY: the caller has made room for the region.
    env.run(|t| units(t, string, start, count).map(|units| unsafe { buffer.write(&units) }));
}

pub extern "C" fn utf_region(env: Env, string: Ref, start: i32, count: i32, buffer: Elements<u8>) {
    env.run(|t| {
        let mut bytes = mutf8::encode(units(t, string, start, count)?);
        bytes.push(0);
        // SAFETY: the caller has made room for the region, and for the zero that the JDK's libraries rely on.
        unsafe { buffer.write(&bytes) };
        Ok(())
    });
}
