//! Keyed records in a file: the records, a hash table of their offsets, and that table's length.
//!
//! A record is its checksum, its length, its key and its content. A run reads few of them, so each is checked when it
//! is read, and damage anywhere only makes records go missing.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use bytes::Buf;
use hashbrown::HashMap;
use memmap2::{Mmap, UncheckedAdvice};

use crate::encoding::checksum;

const KEY_START: usize = 12;
const HEADER: usize = KEY_START + size_of::<Key>();
/// The size of a slot of the hash table. A slot holds the high half of its key's hash, then one more than the offset of its record, or zero.
const SLOT: usize = 8;

/// The key of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(pub [u8; 24]);

/// The records of a mapped file, which are looked up by key.
pub struct RecordTable {
    file: Arc<Mmap>,
    records: Range<usize>,
    slots: usize,
}

impl RecordTable {
    /// The records that [`TableWriter::finish`] left in `range` of a file.
    pub(crate) fn new(file: Arc<Mmap>, range: Range<usize>) -> Option<Self> {
        let (rest, slots) = file.get(range.clone())?.split_last_chunk()?;
        let slots = u32::from_le_bytes(*slots) as usize;
        let records = range.start..range.start + rest.len().checked_sub(slots * SLOT)?;
        slots.is_power_of_two().then_some(Self { file, records, slots })
    }

    pub(crate) fn slots(&self) -> usize {
        self.slots
    }

    /// The bytes that the records take.
    pub fn size(&self) -> usize {
        self.records.len()
    }

    /// The hash tag and the record offset in a slot, unless it is empty.
    fn slot(&self, slot: usize) -> Option<(u32, usize)> {
        let mut bytes = &self.file[self.records.end + slot * SLOT..];
        Some((bytes.get_u32_le(), bytes.get_u32_le().checked_sub(1)? as usize))
    }

    /// The key and the content of the record at `offset`, unless it is damaged.
    fn record(&self, offset: usize) -> Option<(Key, &[u8])> {
        let rest = self.file[self.records.clone()].get(offset..)?;
        let mut header = rest.get(..HEADER)?;
        let expected_checksum = header.get_u64_le();
        let length = header.get_u32_le() as usize;
        let content = rest.get(HEADER..HEADER + length)?;
        let key = Key(*header.first_chunk()?);
        (checksum(key.hash(), content) == expected_checksum).then_some((key, content))
    }

    /// The slot and the content of the record with this key.
    pub fn find(&self, key: Key) -> Option<(usize, &[u8])> {
        let hash = key.hash();
        for step in 0..self.slots {
            let slot = (hash as usize).wrapping_add(step) & (self.slots - 1);
            let (tag, offset) = self.slot(slot)?;
            if tag == (hash >> 32) as u32
                && let Some((found, content)) = self.record(offset)
                && found == key
            {
                return Some((slot, content));
            }
        }
        None
    }

    /// The undamaged records in the chosen slots, in the order in which they were written.
    pub fn all(&self, is_chosen: impl Fn(usize) -> bool) -> impl Iterator<Item = (Key, &[u8])> {
        let chosen = (0..self.slots).filter(|&slot| is_chosen(slot));
        let mut offsets: Vec<_> = chosen.filter_map(|slot| Some(self.slot(slot)?.1)).collect();
        offsets.sort_unstable();
        offsets.into_iter().filter_map(|offset| self.record(offset))
    }

    /// Releases the resident pages of the file.
    pub fn trim(&self) {
        // SAFETY: the mapping is of a file that does not change, and is read-only, so each page comes back as it was.
        _ = unsafe { self.file.unchecked_advise(UncheckedAdvice::DontNeed) };
    }
}

impl Key {
    fn hash(self) -> u64 {
        checksum(0, &self.0)
    }
}

/// Writes a [`RecordTable`].
pub(crate) struct TableWriter<W> {
    pub out: W,
    size: usize,
    /// The offsets of the records, by the hash of their keys. Of two keys with one hash, one loses its record.
    offsets: HashMap<u64, u32>,
}

impl<W: Write> TableWriter<W> {
    pub fn new(out: W) -> Self {
        Self { out, size: 0, offsets: HashMap::new() }
    }

    /// The bytes that the records take so far.
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn has(&self, key: Key) -> bool {
        self.offsets.contains_key(&key.hash())
    }

    /// Adds a record, which replaces any with its key.
    pub fn add(&mut self, key: Key, content: &[u8]) -> io::Result<()> {
        let mut header = [0; HEADER];
        header[..8].copy_from_slice(&checksum(key.hash(), content).to_le_bytes());
        header[8..KEY_START].copy_from_slice(&(content.len() as u32).to_le_bytes());
        header[KEY_START..].copy_from_slice(&key.0);
        self.offsets.insert(key.hash(), self.size as u32);
        self.size += HEADER + content.len();
        self.out.write_all(&header)?;
        self.out.write_all(content)
    }

    /// Appends the hash table.
    pub fn finish(mut self) -> io::Result<W> {
        let mut slots = vec![0_u64; (self.offsets.len() * 3 / 2 + 1).next_power_of_two()];
        let mut offsets: Vec<_> = self.offsets.into_iter().map(|(hash, offset)| (offset, hash)).collect();
        offsets.sort_unstable();
        for (offset, hash) in offsets {
            let mut slot = hash as usize % slots.len();
            while slots[slot] != 0 {
                slot = (slot + 1) % slots.len();
            }
            slots[slot] = hash >> 32 | u64::from(offset + 1) << 32;
        }
        for slot in &slots {
            self.out.write_all(&slot.to_le_bytes())?;
        }
        self.out.write_all(&(slots.len() as u32).to_le_bytes())?;
        Ok(self.out)
    }
}

#[cfg(test)]
mod tests {
    use memmap2::MmapMut;

    use super::*;

    fn key(number: u16) -> Key {
        Key([number as u8; _])
    }

    fn content(number: u16) -> Vec<u8> {
        vec![number as u8; usize::from(number) % 50]
    }

    fn open(bytes: &[u8]) -> Option<RecordTable> {
        let mut file = MmapMut::map_anon(bytes.len()).unwrap();
        file.copy_from_slice(bytes);
        RecordTable::new(Arc::new(file.make_read_only().unwrap()), 0..bytes.len())
    }

    fn written() -> Vec<u8> {
        let mut writer = TableWriter::new(Vec::new());
        writer.add(key(3), b"replaced").unwrap();
        for number in 0..100 {
            writer.add(key(number), &content(number)).unwrap();
        }
        writer.finish().unwrap()
    }

    #[test]
    fn the_last_record_under_each_key_is_found() {
        let table = open(&written()).unwrap();
        for number in 0..100 {
            assert_eq!(table.find(key(number)).unwrap().1, content(number));
        }
        assert!(table.find(key(100)).is_none());
        assert!(table.all(|_| true).map(|(key, _)| key).eq((0..100).map(key)));
    }

    #[test]
    fn damage_only_makes_records_go_missing() {
        let whole = written();
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..2_000 {
            let mut bytes = whole[..if round % 10 == 0 { random.usize(1..whole.len()) } else { whole.len() }].to_vec();
            for _ in 0..random.usize(1..20) {
                let offset = random.usize(..bytes.len());
                bytes[offset] = random.u8(..);
            }
            let Some(table) = open(&bytes) else { continue };
            assert!((0..100).all(|number| table.find(key(number)).is_none_or(|(_, found)| found == content(number))));
            assert!(table.all(|_| true).count() <= table.slots());
        }
    }
}
