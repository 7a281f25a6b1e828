//! Version 2 of the format of the counters.

use std::borrow::Cow;

/// Readers map the file once, so it has room for the counters that come later.
const SIZE: usize = 32 << 10;
const PROLOGUE: usize = 32;
const ENTRY_HEADER: usize = 20;
/// The bytes of a text that can change, with its terminator.
const VARIABLE_TEXT: usize = 160;
const MAX_TEXT: usize = 1024;

#[derive(Clone)]
pub(super) enum Value {
    Count(u64),
    Bytes(usize),
    /// In nanoseconds.
    Ticks(std::time::Duration),
    Constant(String),
    Text(Cow<'static, str>),
}

pub(super) type Counter = (Cow<'static, str>, Value);

/// The file's content. Each counter keeps its place for as long as those before it do.
pub(super) fn encode(counters: &[Counter]) -> Vec<u8> {
    let mut bytes = vec![0; PROLOGUE];
    let mut count = 0;
    for (name, value) in counters {
        let entry = entry(name, value);
        if bytes.len() + entry.len() <= SIZE {
            bytes.extend(entry);
            count += 1;
        }
    }
    let used = bytes.len() as u32;
    let (major, minor, is_accessible) = (2, 0, 1);
    let is_little_endian = cfg!(target_endian = "little").into();
    bytes[..8].copy_from_slice(&[0xca, 0xfe, 0xc0, 0xc0, is_little_endian, major, minor, is_accessible]);
    for (offset, number) in [(8, used), (24, PROLOGUE as u32), (28, count)] {
        bytes[offset..offset + 4].copy_from_slice(&number.to_ne_bytes());
    }
    bytes.resize(SIZE, 0);
    bytes
}

fn entry(name: &str, value: &Value) -> Vec<u8> {
    const CONSTANT: u8 = 1;
    const VARIABLE: u8 = 3;
    const STRING_UNITS: u8 = 5;
    let text = |text: &str, room: usize| {
        let mut data = text.as_bytes()[..text.floor_char_boundary(room - 1)].to_vec();
        data.resize(room, 0);
        data
    };
    let (data, units, variability) = match value {
        Value::Count(count) => (count.to_ne_bytes().to_vec(), 1, VARIABLE),
        Value::Bytes(bytes) => ((*bytes as u64).to_ne_bytes().to_vec(), 2, VARIABLE),
        Value::Ticks(time) => ((time.as_nanos() as u64).to_ne_bytes().to_vec(), 3, VARIABLE),
        Value::Constant(constant) => (text(constant, constant.len().min(MAX_TEXT) + 1), STRING_UNITS, CONSTANT),
        Value::Text(now) => (text(now, VARIABLE_TEXT), STRING_UNITS, VARIABLE),
    };
    let (kind, vector_length) = if units == STRING_UNITS { (b'B', data.len()) } else { (b'J', 0) };
    let data_offset = (ENTRY_HEADER + name.len() + 1).next_multiple_of(8);
    let length = (data_offset + data.len()).next_multiple_of(8);
    let mut entry = [length, ENTRY_HEADER, vector_length].map(|it| (it as u32).to_ne_bytes()).concat();
    let is_supported = name.starts_with("java.") || name.starts_with("com.sun.");
    entry.extend([kind, is_supported.into(), units, variability]);
    entry.extend((data_offset as u32).to_ne_bytes());
    entry.extend(name.bytes());
    entry.resize(data_offset, 0);
    entry.extend(data);
    entry.resize(length, 0);
    entry
}
