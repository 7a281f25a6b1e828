//! What the constants of a snapshot's classes had resolved to. Looking a member up again would take most of a start.

use ijen_classfile::Tag;
use ijen_heap::ClassId;

use crate::{Class, ClassRef, Context, Field, Linked, Meta, Method};

/// For each resolved entry, in order: its index in the pool, then the index of the member, then the id of the class.
pub(super) fn save_resolutions(from: &Class) -> Vec<u8> {
    let entry = |index: u16| {
        let pointer = from.linkage().resolved.pointer(index);
        // SAFETY: `Thread::resolve_cached` stores what the entry's kind calls for.
        let (class, member) = unsafe {
            match from.own_file().pool.tag(index)? {
                Tag::Class => (Meta::<Class>::from_ptr(pointer.cast())?, 0),
                Tag::Field => Meta::<Field>::from_ptr(pointer.cast()).map(|it| (it.class(), it.index()))?,
                Tag::Method | Tag::InterfaceMethod => {
                    Meta::<Method>::from_ptr(pointer.cast()).map(|it| (it.class(), it.index()))?
                }
                _ => return None,
            }
        };
        // The id of any other class might be used again.
        (!class.is_hidden()).then(|| u64::from(index) << 48 | u64::from(member) << 32 | u64::from(class.id().0))
    };
    (0..from.file().map_or(0, |file| file.pool.len() as u16)).filter_map(entry).flat_map(u64::to_le_bytes).collect()
}

impl Context {
    /// The class that an entry had resolved to, or else the class and the index of the member.
    pub(crate) fn saved_resolution(&self, from: ClassRef, index: u16) -> Option<(ClassRef, usize)> {
        let entries = from.linkage().resolved.archived.as_chunks().0;
        let position = entries.binary_search_by_key(&index, |&entry| (u64::from_le_bytes(entry) >> 48) as u16).ok()?;
        let entry = u64::from_le_bytes(entries[position]);
        // SAFETY: a snapshot's classes are the boot loader's, and those with names are never unloaded.
        Some((unsafe { self.class_with_id(ClassId(entry as u32)) }, usize::from((entry >> 32) as u16)))
    }
}
