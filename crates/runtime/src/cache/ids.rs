//! Giving a class the id that it had in earlier runs, since kept machine code has ids in it.

use std::sync::atomic::Ordering::Relaxed;

use ijen_archive::Key;
use ijen_heap::ClassId;
use ijen_metadata::Digest;

use crate::tables::cache::RecordKind;
use crate::{Class, Runtime};

/// Ids that a program's classes have had are never noted for others. Past this many, or half the table, the
/// numbering starts again.
const MAX_NOTED: u32 = 1 << 17;

/// The note with one more than the highest id that has been noted.
fn limit_key() -> Key {
    RecordKind::Id { dimensions: 0 }.key(Digest([0; _]))
}

fn key_of(class: &Class, dimensions: u8) -> Option<Key> {
    let identity = match class.component() {
        Some(component) => return key_of(&component, dimensions.checked_add(1)?),
        None if class.is_primitive() => Digest([class.basic_type().letter(); _]),
        None => class.digest()?,
    };
    Some(RecordKind::Id { dimensions }.key(identity))
}

impl Runtime {
    /// An unused id for a class that has none yet; `None` at the limit.
    pub(crate) fn choose_id(&self, class: &Class) -> Option<ClassId> {
        let Some(notebook) = self.cache.compiled.get() else { return self.classes.reserve(None, 0) };
        let read = |key| notebook.find(key).and_then(<[u8]>::first_chunk).map(|&id| u32::from_le_bytes(id));
        let most = MAX_NOTED.min(self.classes.capacity() / 2);
        let limit = *self.cache.earlier_ids.get_or_init(|| read(limit_key()).filter(|&it| it <= most).unwrap_or(0));
        let key = key_of(class, 0);
        let noted = key.and_then(read).filter(|&id| id < limit);
        let id = self.classes.reserve(noted.map(ClassId), limit)?;
        if let Some(key) = key.filter(|&key| noted.is_none() && !notebook.has_added(key)) {
            notebook.add(key, &id.0.to_le_bytes(), 0);
            self.cache.new_ids.fetch_max(id.0 + 1, Relaxed);
        }
        Some(id)
    }

    pub(super) fn record_id_limit(&self) {
        let limit = self.cache.new_ids.load(Relaxed).max(self.cache.earlier_ids.get().copied().unwrap_or(0));
        self.cache.compiled.get().inspect(|notebook| notebook.add(limit_key(), &limit.to_le_bytes(), 0));
    }
}
