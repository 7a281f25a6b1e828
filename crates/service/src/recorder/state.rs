//! What all parts of the recorder share: its clock, its buffer and the epochs of its constants.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, OnceLock};
use std::time::Instant;

use hashbrown::{HashMap, HashSet};
use ijen_binding::{jdk, nanos_since_epoch};
use ijen_jfr::{Buffer, Moment, Schema};
use ijen_natives::threads::TID;
use ijen_runtime::{ClassId, Context, Exception, Thread, ThreadRoot, Thrown};
use parking_lot::{Mutex, MutexGuard};

use crate::figures::uptime_at;

pub(super) const JVM: &str = "jdk/jfr/internal/JVM";
/// The ids below this are those of the VM's own types.
const FIRST_CLASS_ID: u64 = 500;

static SCHEMA: OnceLock<Schema> = OnceLock::new();
pub(super) static IS_RECORDING: AtomicBool = AtomicBool::new(false);

/// The constants that the present epoch has. An epoch is a chunk, or a part of an in-memory recording.
#[derive(Default)]
pub(super) struct Known {
    /// Those whose ids last, by the name of their type.
    pub ids: HashSet<(&'static str, u64)>,
    /// Those that get a new id in each epoch, by their type, the id of their owner and their name.
    pub named: HashMap<(&'static str, u64, String), u64>,
    /// By their packed frames.
    pub stacks: HashMap<Vec<u64>, u64>,
    /// By the id of a thread that has yet to run, the constants of the thread that started it and of that one's stack.
    pub starters: HashMap<i64, [u64; 2]>,
}

pub(super) struct State {
    pub buffer: Buffer<'static>,
    pub known: Known,
    /// The runtime gives an unloaded class's id to another, and a recording must not.
    class_ids: HashMap<ClassId, u64>,
    next_class_id: u64,
    /// The ids of the Java threads whose events are left out.
    pub excluded: HashSet<i64>,
}

static STATE: LazyLock<Mutex<State>> = LazyLock::new(|| {
    Mutex::new(State {
        buffer: Buffer::new(schema()),
        known: Known::default(),
        class_ids: HashMap::new(),
        next_class_id: FIRST_CLASS_ID,
        excluded: HashSet::new(),
    })
});

/// The state. Its holder must not block or run Java code, since running threads wait for it.
pub(super) fn state() -> MutexGuard<'static, State> {
    STATE.lock()
}

impl State {
    /// The id of a class, both as a constant and as the type of an event.
    pub fn class_id(&mut self, class: ClassId) -> u64 {
        *self.class_ids.entry(class).or_insert_with(|| {
            self.next_class_id += 1;
            self.next_class_id
        })
    }

    pub fn forget_class(&mut self, class: ClassId) {
        if self.class_ids.remove(&class).is_some() {
            self.known.stacks.clear();
        }
    }

    pub fn forget_constants(&mut self) {
        self.known = Known::default();
        self.buffer.forget_constants();
    }

    /// Whether the events of this thread are wanted.
    pub fn records(&self, thread: &Context) -> bool {
        let is_excluded = |it| self.excluded.contains(&TID.get(thread, it));
        is_recording() && !thread.own(ThreadRoot::Current).is_some_and(is_excluded)
    }
}

pub(super) fn is_recording() -> bool {
    IS_RECORDING.load(Relaxed)
}

/// Reads the JDK's types. The library calls nothing else before this has succeeded.
pub(super) fn load_schema(t: &mut Thread) -> Result<(), Thrown> {
    const PATH: &str = "/jdk.jfr/jdk/jfr/internal/types/metadata.bin";
    let bytes = jdk().image.resource(PATH.as_bytes()).ok().flatten();
    let schema = bytes.and_then(|bytes| Schema::parse(&bytes, jdk().release));
    let schema = schema.ok_or_else(|| t.throw(Exception::InternalError, format_args!("cannot read {PATH}")))?;
    SCHEMA.get_or_init(|| schema);
    Ok(())
}

pub(super) fn schema() -> &'static Schema {
    SCHEMA.get().expect("the class that has the natives loads it as it is initialized")
}

pub(super) fn ticks_at(moment: Instant) -> i64 {
    uptime_at(moment).as_nanos() as i64
}

pub(super) fn now() -> Moment {
    Moment { nanos: nanos_since_epoch() as i64, ticks: ticks_at(Instant::now()) }
}
