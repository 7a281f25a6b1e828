//! Writing the [`Tables`] of a compiled method.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use ijen_classfile::BasicType;

use crate::tables::{FIELD_TYPES, FRAME_HEADER, HAS_EXTRAS, NO_RECORD};
use crate::{Location, ObjectShape, Site, SiteKind, Tables};

/// A method has more slots, constants or objects than its tables can name.
#[derive(Clone, Copy, Debug)]
pub struct Overflow;

/// Collects records. A frame's record is written by `begin_frame`, any `register`s, perhaps its extras, and `end_record`.
#[derive(Default)]
pub struct TableWriter {
    tables: Tables,
    /// Where the record that is being written starts.
    start: usize,
    /// The start and length of each record.
    written: HashTable<(u32, u32)>,
    hasher: DefaultHashBuilder,
    constants: HashMap<u64, u16>,
    has_overflowed: bool,
}

impl TableWriter {
    fn wide(&mut self, value: u32) {
        self.tables.records.extend([value as u16, (value >> 16) as u16]);
    }

    fn location(&mut self, location: Location) {
        let word = location.encode();
        self.has_overflowed |= word.is_none();
        self.tables.records.push(word.unwrap_or(0));
    }

    /// The location of a constant.
    pub fn constant(&mut self, bits: u64) -> Location {
        Location::Constant(*self.constants.entry(bits).or_insert_with(|| {
            self.tables.constants.push(bits);
            u16::try_from(self.tables.constants.len() - 1).unwrap_or(u16::MAX)
        }))
    }

    /// Starts the record of a frame.
    pub fn begin_frame(&mut self, caller: Option<u32>, method: u16, position: u32, locks: u16) {
        self.wide(caller.unwrap_or(NO_RECORD));
        self.tables.records.push(method);
        self.wide(position);
        self.tables.records.extend([locks, 0]);
    }

    /// Adds a register of that frame.
    pub fn register(&mut self, register: u16, location: Location) {
        self.tables.records[self.start + FRAME_HEADER - 1] += 1;
        self.tables.records.push(register);
        self.location(location);
    }

    /// Announces the frame's virtual objects, which its elided locks must follow.
    pub fn begin_objects(&mut self, count: usize) {
        self.tables.records[self.start + FRAME_HEADER - 1] |= HAS_EXTRAS;
        self.tables.records.push(count as u16);
    }

    /// Adds one of those objects.
    pub fn object(&mut self, class: u32, shape: ObjectShape, fields: &[(u16, BasicType, Location)]) {
        self.wide(class);
        self.tables.records.extend(match shape {
            ObjectShape::Instance => [0; 3],
            ObjectShape::Array => [1, 0, 0],
            ObjectShape::Box { cache, least } => [2, cache, least.cast_unsigned()],
            ObjectShape::Vector { length, stride } => [3, length.into(), stride.into()],
        });
        self.tables.records.push(fields.len() as u16);
        for &(offset, kind, location) in fields {
            let kind = FIELD_TYPES.iter().position(|&it| it == kind).expect("a field has a value");
            self.tables.records.extend([offset, kind as u16]);
            self.location(location);
        }
    }

    /// Adds the elided locks, each with the depth of its frame.
    pub fn elided_locks(&mut self, locks: &[(u16, Location)]) {
        self.tables.records.push(locks.len() as u16);
        for &(depth, location) in locks {
            self.tables.records.push(depth);
            self.location(location);
        }
    }

    /// Ends a record, and returns its index or that of an equal one.
    pub fn end_record(&mut self) -> u32 {
        let records = &mut self.tables.records;
        let words_of = |&(start, length): &(u32, u32)| &records[start as usize..][..length as usize];
        let new = (self.start as u32, (records.len() - self.start) as u32);
        let hash = |record: &(u32, u32)| self.hasher.hash_one(words_of(record));
        let (index, _) =
            *self.written.entry(hash(&new), |old| words_of(old) == words_of(&new), hash).or_insert(new).get();
        if index != new.0 {
            records.truncate(self.start);
        }
        self.start = records.len();
        index
    }

    /// Writes the record of a site's references and its landing pad.
    pub fn references(&mut self, landing_pad: Option<u32>, registers: u16, slots: &[u16]) -> u32 {
        self.wide(landing_pad.unwrap_or(0));
        self.tables.records.extend([registers, slots.len() as u16]);
        self.tables.records.extend(slots);
        self.end_record()
    }

    /// Adds a site. `detail` is the trap of a [`SiteKind::Deoptimize`], and for any other the record of its references.
    pub fn site(&mut self, offset: u32, kind: SiteKind, frame: u32, detail: u32) {
        self.tables.sites.push(Site::new(offset, kind, frame, detail));
    }

    /// The tables, with these values of their public fields.
    pub fn finish(self, frame_size: u32, lazy_deoptimization: u32, usual_size: u32) -> Result<Tables, Overflow> {
        let mut tables = Tables { frame_size, lazy_deoptimization, usual_size, ..self.tables };
        tables.sites.sort_unstable_by_key(|site| site.offset());
        // A copy has no spare room.
        if self.has_overflowed { Err(Overflow) } else { Ok(tables.clone()) }
    }
}
