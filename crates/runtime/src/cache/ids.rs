//! Giving a class the id that it had in earlier runs, since cached machine code has ids in it.

use std::sync::atomic::Ordering::Relaxed;

use ijen_archive::Key;
use ijen_heap::ClassId;
use ijen_metadata::Digest;
use ijen_metadata::cache::RecordKind;

use crate::{Class, Runtime};

/// An id that one of a program's classes has had is never recorded for another. Past this many ids, or half the class
/// table, the numbering starts again.
const MAX_CACHED_ID: u32 = 1 << 17;

/// The key of the record that holds one more than the highest recorded id.
fn limit_key() -> Key {
    RecordKind::Id { dimensions: 0 }.key(Digest([0; _]))
}

fn key_of(class: &Class, dimensions: u8) -> Option<Key> {
    let digest = match class.component() {
        Some(component) => return key_of(&component, dimensions.checked_add(1)?),
        None if class.is_primitive() => Digest([class.basic_type().letter(); _]),
        None => class.digest()?,
    };
    Some(RecordKind::Id { dimensions }.key(digest))
}

impl Runtime {
    /// An unused id for a class that has none yet; `None` at the limit.
    pub(crate) fn choose_id(&self, class: &Class) -> Option<ClassId> {
        let Some(file) = self.cache.compiled.get() else { return self.classes.reserve(None, 0) };
        let read = |key| file.find(key).and_then(<[u8]>::first_chunk).map(|&id| u32::from_le_bytes(id));
        let max_id = MAX_CACHED_ID.min(self.classes.capacity() / 2);
        let limit = *self.cache.earlier_ids.get_or_init(|| read(limit_key()).filter(|&it| it <= max_id).unwrap_or(0));
        let key = key_of(class, 0);
        let cached_id = key.and_then(read).filter(|&id| id < limit);
        let id = self.classes.reserve(cached_id.map(ClassId), limit)?;
        if let Some(key) = key.filter(|&key| cached_id.is_none() && !file.has_added(key)) {
            file.add(key, &id.0.to_le_bytes(), 0);
            self.cache.new_ids.fetch_max(id.0 + 1, Relaxed);
        }
        Some(id)
    }

    pub(super) fn record_id_limit(&self) {
        let limit = self.cache.new_ids.load(Relaxed).max(self.cache.earlier_ids.get().copied().unwrap_or(0));
        if let Some(file) = self.cache.compiled.get() {
            file.add(limit_key(), &limit.to_le_bytes(), 0);
        }
    }
}
