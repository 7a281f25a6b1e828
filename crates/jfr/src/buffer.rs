//! The events and constants that have not reached a file yet.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use crate::encode::{NULL_STRING, UTF8_STRING, UTF16_STRING, put_integer, set_size, start_event};
use crate::schema::Field;
use crate::{Fields, Schema, Type, Value};

/// A buffer that nobody empties keeps no more bytes of the events that it encodes.
const MAX_EVENTS: usize = 32 << 20;

/// Encoded events, with the constants that were new to them.
#[derive(Default)]
pub struct Batch {
    pub(crate) events: Vec<u8>,
    /// By the id of their type, the number and the bytes of constants.
    pub(crate) pools: BTreeMap<u64, (u64, Vec<u8>)>,
}

impl Batch {
    /// Its bytes.
    pub fn size(&self) -> usize {
        self.events.len() + self.pools.values().map(|(_, bytes)| bytes.len()).sum::<usize>()
    }
}

/// Encodes events and constants.
///
/// Each chunk must have all the constants of its events. And a reader takes a constant of the chunk before for one that
/// has its id, so an id must never change its meaning.
pub struct Buffer<'s> {
    schema: &'s Schema,
    batch: Batch,
    /// By the id of their type, the constants that consist of one string.
    texts: HashMap<u64, HashMap<String, u64>>,
    last_id: u64,
    /// The bytes of the events that it has dropped since it last reported that, and in all.
    lost: usize,
    lost_in_total: usize,
}

impl<'s> Buffer<'s> {
    /// An empty buffer.
    pub fn new(schema: &'s Schema) -> Self {
        Self { schema, batch: Batch::default(), texts: HashMap::new(), last_id: 0, lost: 0, lost_in_total: 0 }
    }

    /// The bytes that it holds.
    pub fn size(&self) -> usize {
        self.batch.size()
    }

    /// Takes what has been added. If the next batch goes to another chunk, call [`Buffer::forget_constants`] too.
    pub fn take(&mut self) -> Batch {
        std::mem::take(&mut self.batch)
    }

    /// Has the constants that it makes from texts written again when they are next used.
    pub fn forget_constants(&mut self) {
        self.texts.clear();
    }

    /// An id that it has never given before.
    pub fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    /// Adds whole events that the library has encoded.
    pub fn add_encoded(&mut self, events: &[u8]) {
        self.batch.events.extend_from_slice(events);
    }

    /// Adds an event with the fields of both lists, if the JDK has its type and there is room. The first list wins.
    pub fn add_event(&mut self, type_name: &str, first: &Fields<'_>, second: &Fields<'_>) {
        let start = self.batch.events.len();
        self.put_event(type_name, first, second);
        if start >= MAX_EVENTS {
            self.lost += self.batch.events.len() - start;
            self.batch.events.truncate(start);
        }
    }

    /// Adds an event about those that there has been no room for, if any.
    pub fn report_loss(&mut self, ticks: i64) {
        let lost = std::mem::take(&mut self.lost);
        self.lost_in_total += lost;
        if lost > 0 {
            let sizes = [("amount", lost.into()), ("total", self.lost_in_total.into())];
            self.put_event("jdk.DataLoss", &[("startTime", ticks.into())], &sizes);
        }
    }

    fn put_event(&mut self, type_name: &str, first: &Fields<'_>, second: &Fields<'_>) {
        let Some(event_type) = self.schema.get(type_name) else { return };
        let mut out = std::mem::take(&mut self.batch.events);
        let start = out.len();
        start_event(&mut out, event_type.id);
        self.put_record(&mut out, event_type, &[first, second]);
        set_size(&mut out[start..]);
        self.batch.events = out;
    }

    /// Adds a constant.
    pub fn add_constant(&mut self, type_name: &str, id: u64, fields: &Fields<'_>) {
        let Some(constant_type) = self.schema.get(type_name) else { return };
        let mut bytes = Vec::new();
        self.put_record(&mut bytes, constant_type, &[fields]);
        self.start_constant(constant_type, id).extend(bytes);
    }

    /// Adds a string that the library's events refer to.
    pub fn add_string(&mut self, id: u64, units: impl ExactSizeIterator<Item = u16>) {
        let Some(string) = self.schema.get("java.lang.String") else { return };
        let out = self.start_constant(string, id);
        out.push(UTF16_STRING);
        put_integer(out, units.len() as u64);
        for unit in units {
            put_integer(out, unit.into());
        }
    }

    fn start_constant(&mut self, constant_type: &Type, id: u64) -> &mut Vec<u8> {
        let (count, out) = self.batch.pools.entry(constant_type.id).or_default();
        *count += 1;
        put_integer(out, id);
        out
    }

    /// The id of the constant of this type that consists of `text`.
    fn text_constant(&mut self, type_name: &str, text: &str) -> u64 {
        let Some(Type { id: type_id, fields, .. }) = self.schema.get(type_name) else { return 0 };
        if let Some(&id) = self.texts.entry(*type_id).or_default().get(text) {
            return id;
        }
        let id = self.new_id();
        self.texts.entry(*type_id).or_default().insert(text.to_owned(), id);
        self.add_constant(type_name, id, &[(fields.first().map_or("", |field| &field.name), text.into())]);
        id
    }

    fn put_record(&mut self, out: &mut Vec<u8>, record_type: &Type, lists: &[&Fields<'_>]) {
        for field in &record_type.fields {
            let given = lists.iter().copied().flatten().find(|(name, _)| *name == field.name);
            let value = given.map_or(Value::Missing, |&(_, value)| value);
            if field.is_array {
                let elements = if let Value::Array(elements) = value { elements } else { &[] };
                put_integer(out, elements.len() as u64);
                for &element in elements {
                    self.put_value(out, field, element);
                }
            } else {
                self.put_value(out, field, value);
            }
        }
    }

    /// Writes the field's own type whatever the value's is, so that the file stays readable.
    fn put_value(&mut self, out: &mut Vec<u8>, field: &Field, value: Value<'_>) {
        let integer = |missing| if let Value::Integer(number) = value { number } else { missing };
        let real = if let Value::Real(number) = value { number } else { f64::NAN };
        match (&*field.type_name, value) {
            (name, Value::Text(text)) if field.is_constant => put_integer(out, self.text_constant(name, text)),
            _ if field.is_constant => put_integer(out, integer(0).cast_unsigned()),
            ("boolean", _) => out.push(matches!(value, Value::Boolean(true)).into()),
            ("byte", _) => out.push(integer(0) as u8),
            ("short" | "char", _) => put_integer(out, (integer(0) as u16).into()),
            // The tools show the least value of these two types as "N/A".
            ("int", _) => put_integer(out, (integer(i32::MIN.into()) as u32).into()),
            ("long", _) => put_integer(out, integer(i64::MIN).cast_unsigned()),
            ("float", _) => out.extend((real as f32).to_be_bytes()),
            ("double", _) => out.extend(real.to_be_bytes()),
            ("java.lang.String", Value::Text(text)) => {
                out.push(UTF8_STRING);
                put_integer(out, text.len() as u64);
                out.extend(text.as_bytes());
            }
            ("java.lang.String", _) => out.push(NULL_STRING),
            (name, _) => {
                if let Some(record_type) = self.schema.get(name) {
                    self.put_record(out, record_type, &[if let Value::Record(fields) = value { fields } else { &[] }]);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_follow_the_schema_and_a_text_is_pooled_once_for_each_chunk() {
        let fields = vec![Field::new("cause", "Cause", true), Field::new("note", "java.lang.String", false)];
        let schema = Schema::of([
            Type { name: "Pause".into(), id: 7, fields },
            Type { name: "Cause".into(), id: 9, fields: vec![Field::new("text", "java.lang.String", false)] },
        ]);
        let mut buffer = Buffer::new(&schema);
        let mut add = |starts_chunk| {
            if starts_chunk {
                buffer.forget_constants();
            }
            buffer.add_event("Pause", &[("unknown", true.into())], &[("cause", "x".into())]);
            let batch = buffer.take();
            (batch.events, batch.pools.into_values().collect::<Vec<_>>())
        };
        let event = |cause| vec![0x87, 0x80, 0x80, 0, 7, cause, NULL_STRING];
        assert_eq!(add(true), (event(1), vec![(1, vec![1, UTF8_STRING, 1, b'x'])]));
        assert_eq!(add(false), (event(1), vec![]));
        assert_eq!(add(true), (event(2), vec![(1, vec![2, UTF8_STRING, 1, b'x'])]));
    }

    #[test]
    fn a_full_buffer_drops_events_and_says_how_much() {
        let schema = Schema::of([
            Type { name: "Note".into(), id: 7, fields: vec![Field::new("text", "java.lang.String", false)] },
            Type { name: "jdk.DataLoss".into(), id: 8, fields: vec![Field::new("amount", "long", false)] },
        ]);
        let mut buffer = Buffer::new(&schema);
        buffer.add_encoded(&vec![0; MAX_EVENTS]);
        buffer.add_event("Note", &[], &[("text", "abc".into())]);
        buffer.report_loss(0);
        buffer.report_loss(0);
        assert_eq!(buffer.take().events[MAX_EVENTS..], [0x86, 0x80, 0x80, 0, 8, 10]);
    }
}
