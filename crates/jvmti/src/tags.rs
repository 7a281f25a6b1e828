//! The tags that agents give objects, and telling them when such an object has been freed.

use std::sync::Once;

use hashbrown::HashMap;
use ijen_jni::tools::Argument;
use ijen_runtime::{Context, Global, Obj, Thread};
use parking_lot::{Condvar, Mutex};

use crate::environment::{Environment, environments};
use crate::events::{Event, send};

/// One environment's tags.
#[derive(Default)]
pub(crate) struct Tags {
    /// By identity hash, which stays the same when an object moves. The references are weak.
    entries: HashMap<u32, Vec<(Global, i64)>>,
    /// The number of hashes after the last sweep.
    swept_size: usize,
    /// The tags of dead objects, of which the agent has yet to be told.
    freed: Vec<i64>,
}

impl Tags {
    pub fn get(&self, context: &Context, object: Obj<'_>) -> i64 {
        let mut entries = self.entries.get(&hash_so_far(object)).into_iter().flatten();
        entries.find(|(global, _)| global.get(context) == Some(object)).map_or(0, |&(_, tag)| tag)
    }

    /// Sets a tag, or removes it for 0.
    pub fn set(&mut self, context: &Context, object: Obj<'_>, tag: i64) {
        if let Some(entries) = self.entries.get_mut(&hash_so_far(object)) {
            for (global, _) in entries.extract_if(.., |(global, _)| global.get(context) == Some(object)) {
                global.release(context);
            }
        }
        if tag != 0 {
            if self.entries.len() > 2 * self.swept_size {
                self.sweep(context);
            }
            let hash = context.identity_hash(object).cast_unsigned();
            self.entries.entry(hash).or_default().push((Global::weak(context, object), tag));
        }
    }

    pub fn all<'a>(&'a self, context: &'a Context) -> impl Iterator<Item = (Obj<'a>, i64)> {
        self.entries.values().flatten().filter_map(|(global, tag)| Some((global.get(context)?, *tag)))
    }

    fn sweep(&mut self, context: &Context) {
        self.entries.retain(|_, entries| {
            for (global, tag) in entries.extract_if(.., |(global, _)| global.get(context).is_none()) {
                global.release(context);
                self.freed.extend(Event::OBJECT_FREE.is_wanted().then_some(tag));
            }
            !entries.is_empty()
        });
        self.swept_size = self.entries.len();
    }

    pub fn clear(&mut self, context: &Context) {
        for (global, _) in std::mem::take(self).entries.into_values().flatten() {
            global.release(context);
        }
    }
}

/// The identity hash of an object, or 0 if it has none yet and so no tag.
fn hash_so_far(object: Obj<'_>) -> u32 {
    object.hash_word().load(std::sync::atomic::Ordering::Relaxed)
}

static IS_SWEEP_DUE: Mutex<bool> = Mutex::new(false);
static SWEEP_REQUESTED: Condvar = Condvar::new();

pub(crate) fn request_sweep() {
    *IS_SWEEP_DUE.lock() = true;
    SWEEP_REQUESTED.notify_one();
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

/// Starts the thread that reports freed objects after each collection, unless it runs.
pub(crate) fn start_sweeper(context: &Context) {
    static ONCE: Once = Once::new();
    let sweep = |t: &mut Thread| {
        loop {
            t.blocking(|| SWEEP_REQUESTED.wait_while(&mut IS_SWEEP_DUE.lock(), |is_due| !std::mem::take(is_due)));
            for environment in environments().into_iter().filter(|_| Event::OBJECT_FREE.is_wanted()) {
                report_freed(t, environment);
            }
        }
    };
    // Without the thread, the events come when they are disabled or the VM ends.
    ONCE.call_once(|| _ = context.attach_another(None).map(|attachment| attachment.spawn("Tag Sweeper", sweep)));
}
