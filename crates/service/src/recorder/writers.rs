//! The library's `EventWriter`s. Each platform thread has one, which encodes an event in native memory. The VM then
//! copies the event to the recorder's buffer.

use std::sync::LazyLock;

use hashbrown::HashMap;
use ijen_binding::{KnownClass, KnownField, jdk};
use ijen_natives::threads::TID;
use ijen_runtime::{Context, Global, Handle, Obj, Thread, ThreadId, ThreadRoot, Thrown};
use parking_lot::Mutex;

use super::state::{State, state};

const INITIAL_SIZE: usize = 8 << 10;
/// An event's size has 28 bits.
const MAX_SIZE: usize = 1 << 28;

/// The class of writers and its fields.
struct Layout {
    class: KnownClass,
    thread_id: KnownField<i64>,
    start: KnownField<u64>,
    position: KnownField<u64>,
    end: KnownField<u64>,
    is_valid: KnownField<bool>,
    /// Since 24.
    pins: KnownField<bool>,
    /// The rest are those of 17, whose writer has no native for the end of an event. It calls `flush` there if it is
    /// told to, and first starts the event anew if it is notified.
    flushes_at_end: KnownField<bool>,
    is_notified: KnownField<bool>,
    start_address: KnownField<u64>,
}

static LAYOUT: LazyLock<Layout> = LazyLock::new(|| {
    let class = if has_commit() { "jdk/jfr/internal/event/EventWriter" } else { "jdk/jfr/internal/EventWriter" };
    Layout {
        class: KnownClass::new(class),
        thread_id: KnownField::new(class, "threadID"),
        start: KnownField::new(class, "startPosition"),
        position: KnownField::new(class, "currentPosition"),
        end: KnownField::new(class, "maxPosition"),
        is_valid: KnownField::new(class, "valid"),
        pins: KnownField::new(class, "pinVirtualThread"),
        flushes_at_end: KnownField::new(class, "flushOnEnd"),
        is_notified: KnownField::new(class, "notified"),
        start_address: KnownField::new(class, "startPositionAddress"),
    }
});

fn has_commit() -> bool {
    jdk().release >= 21
}

struct Writer {
    object: Global,
    /// Java code writes it through its address, but only on the writer's own thread, and not during a native.
    memory: Vec<u8>,
    /// Where the writer of 17 publishes its position, which nobody reads.
    published: Vec<u64>,
    /// Whether an epoch has ended since the event began, so that it may refer to constants of the wrong one.
    is_stale: bool,
}

/// It is locked after the state.
static WRITERS: LazyLock<Mutex<HashMap<ThreadId, Writer>>> = LazyLock::new(Mutex::default);

impl Writer {
    /// Points the object at the memory, whose first `used` bytes are the start of an event.
    fn rewind(&mut self, context: &Context, object: Obj<'_>, used: usize) {
        let start = self.memory.as_mut_ptr().expose_provenance() as u64;
        LAYOUT.start.set(context, object, start);
        LAYOUT.position.set(context, object, start + used as u64);
        LAYOUT.end.set(context, object, start + self.memory.len() as u64);
    }

    fn offset_of(&self, address: u64) -> usize {
        (address as usize).saturating_sub(self.memory.as_ptr().addr()).min(self.memory.len())
    }

    /// Records the whole events that the memory has before `end`.
    fn copy_events(&self, state: &mut State, context: &Context, end: usize) {
        if end > 0
            && state.records(context)
            && let Some(thread) = context.own(ThreadRoot::Current)
        {
            state.thread(context, thread);
            state.buffer.add_encoded(&self.memory[..end]);
        }
    }
}

/// The thread's writer, if it has one, ready for an event of the Java thread that is running.
pub(super) fn get(t: &mut Thread) -> Result<Option<Handle>, Thrown> {
    let object = WRITERS.lock().get_mut(&t.id()).and_then(|writer| {
        writer.is_stale = false;
        writer.object.get(t)
    });
    let Some((object, thread)) = object.zip(t.own(ThreadRoot::Current)) else { return Ok(object.map(|it| t.root(it))) };
    LAYOUT.thread_id.set(t, object, TID.get(t, thread));
    if LAYOUT.pins.find(t).is_some() {
        LAYOUT.pins.set(t, object, t.carries_virtual_thread());
    }
    Ok(Some(t.root(object)))
}

pub(super) fn create(t: &mut Thread) -> Result<Option<Handle>, Thrown> {
    let handle = LAYOUT.class.allocate(t)?;
    // Initializing the class may have written an event.
    if let Some(existing) = get(t)? {
        return Ok(Some(existing));
    }
    let object = t.obj(handle);
    let memory = vec![0; INITIAL_SIZE];
    let mut writer = Writer { object: Global::strong(t, object), memory, published: vec![0], is_stale: false };
    writer.rewind(t, object, 0);
    LAYOUT.is_valid.set(t, object, true);
    if !has_commit() {
        LAYOUT.start_address.set(t, object, writer.published.as_mut_ptr().expose_provenance() as u64);
        LAYOUT.flushes_at_end.set(t, object, true);
        // The pool of strings may be that of an earlier epoch.
        LAYOUT.is_notified.set(t, object, true);
    }
    WRITERS.lock().insert(t.id(), writer);
    get(t)
}

/// Frees the writer of a thread that runs no more Java code.
pub(super) fn remove(context: &Context) {
    let writer = WRITERS.lock().remove(&context.id());
    if let Some(writer) = writer {
        writer.object.release(context);
    }
}

/// Takes the event that ends at an address. The result is 0, or else the address at which to write it again.
pub(super) fn commit(context: &Context, end: i64) -> u64 {
    let mut state = state();
    let mut writers = WRITERS.lock();
    let Some(writer) = writers.get_mut(&context.id()) else { return 0 };
    let Some(object) = writer.object.get(context) else { return 0 };
    if std::mem::take(&mut writer.is_stale) {
        // The writer moves back by itself. It would take an address that is its position for a success.
        return LAYOUT.start.get(context, object);
    }
    writer.copy_events(&mut state, context, writer.offset_of(end.cast_unsigned()));
    if writer.memory.len() > 128 * INITIAL_SIZE {
        writer.memory = vec![0; INITIAL_SIZE];
    }
    writer.rewind(context, object, 0);
    0
}

/// Takes any whole events, and makes room for `wanted` more bytes after the `used` ones of an unfinished event.
pub(super) fn make_room(context: &Context, used: i32, wanted: i32) {
    let mut state = state();
    let mut writers = WRITERS.lock();
    let Some(writer) = writers.get_mut(&context.id()) else { return };
    let Some(object) = writer.object.get(context) else { return };
    let start = writer.offset_of(LAYOUT.start.get(context, object));
    writer.copy_events(&mut state, context, start);
    let used = (used as usize).min(writer.memory.len() - start);
    writer.memory.copy_within(start..start + used, 0);
    let needed = used.saturating_add(wanted as usize);
    if needed > writer.memory.len() {
        if needed < MAX_SIZE && writer.memory.try_reserve(needed - writer.memory.len()).is_ok() {
            writer.memory.resize(writer.memory.capacity(), 0);
        } else {
            LAYOUT.is_valid.set(context, object, false);
        }
    }
    writer.rewind(context, object, used);
}

/// Has each unfinished event written again, and each pooled string too. The caller has locked the state.
pub(super) fn start_epoch(context: &Context) {
    const POOL: &str = "jdk/jfr/internal/StringPool";
    static STRINGS: KnownClass = KnownClass::new(POOL);
    static GENERATION: KnownField<i16> = KnownField::new(POOL, "generation");
    for writer in WRITERS.lock().values_mut() {
        writer.is_stale = true;
        if let Some(object) = writer.object.get(context).filter(|_| !has_commit()) {
            LAYOUT.is_notified.set(context, object, true);
        }
    }
    if let Some(statics) = STRINGS.if_loaded(context).filter(|_| has_commit()).map(|class| context.mirror(class)) {
        GENERATION.set(context, statics, next_generation(GENERATION.get(context, statics)));
    }
}

/// The library puts it in an id with its sign, so it must stay positive.
fn next_generation(generation: i16) -> i16 {
    generation.checked_add(1).unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_generation_stays_positive() {
        assert_eq!([0, 1, i16::MAX].map(next_generation), [1, 2, 1]);
    }
}
