//! The tags that agents give objects, and telling them when such an object has been freed.

use hashbrown::HashTable;
use ijen_jni::tools::Argument;
use ijen_runtime::{Context, Global, Obj, Thread};

use crate::environment::Environment;
use crate::events::{Event, send};

struct Entry {
    /// A weak reference.
    object: Global,
    /// The object's identity hash, which stays the same when it moves.
    hash: u32,
    tag: i64,
}

/// One environment's tags.
#[derive(Default)]
pub(crate) struct Tags {
    entries: HashTable<Entry>,
    /// The number of entries after the last sweep.
    swept_size: usize,
    /// The tags of dead objects, of which the agent has yet to be told.
    freed: Vec<i64>,
}

/// Fills the high bits too, which the table uses.
fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Entry {
    fn is_of(&self, context: &Context, object: Obj<'_>) -> bool {
        self.hash == hash_so_far(object) && self.object.get(context) == Some(object)
    }
}

impl Tags {
    pub fn get(&self, context: &Context, object: Obj<'_>) -> i64 {
        self.entries.find(spread(hash_so_far(object)), |it| it.is_of(context, object)).map_or(0, |it| it.tag)
    }

    /// Sets a tag, or removes it for 0.
    pub fn set(&mut self, context: &Context, object: Obj<'_>, tag: i64) {
        if let Ok(entry) = self.entries.find_entry(spread(hash_so_far(object)), |it| it.is_of(context, object)) {
            entry.remove().0.object.release(context);
        }
        if tag != 0 {
            if self.entries.len() > 2 * self.swept_size {
                self.sweep(context);
            }
            let hash = context.identity_hash(object).cast_unsigned();
            let entry = Entry { object: Global::weak(context, object), hash, tag };
            self.entries.insert_unique(spread(hash), entry, |it| spread(it.hash));
        }
    }

    pub fn all<'a>(&self, context: &'a Context) -> impl Iterator<Item = (Obj<'a>, i64)> {
        self.entries.iter().filter_map(|it| Some((it.object.get(context)?, it.tag)))
    }

    fn sweep(&mut self, context: &Context) {
        for dead in self.entries.extract_if(|it| it.object.get(context).is_none()) {
            dead.object.release(context);
            self.freed.extend(Event::OBJECT_FREE.is_wanted().then_some(dead.tag));
        }
        self.swept_size = self.entries.len();
    }

    pub fn clear(&mut self, context: &Context) {
        std::mem::take(self).entries.into_iter().for_each(|it| it.object.release(context));
    }
}

/// The identity hash of an object, or 0 if it has none yet and so no tag.
fn hash_so_far(object: Obj<'_>) -> u32 {
    object.hash_word().load(std::sync::atomic::Ordering::Relaxed)
}

/// Tells an environment of its tagged objects that have died.
pub(crate) fn report_freed(t: &mut Thread, environment: &Environment) {
    if Event::OBJECT_FREE.callback(environment, None).is_none() {
        return environment.tags.lock().freed.clear();
    }
    let mut tags = environment.tags.lock();
    tags.sweep(t);
    let freed = std::mem::take(&mut tags.freed);
    drop(tags);
    for tag in freed {
        // SAFETY: this is the event's argument.
        unsafe { send(t, environment, Event::OBJECT_FREE, &[Argument::Bits(tag.cast_unsigned())]) };
    }
}
