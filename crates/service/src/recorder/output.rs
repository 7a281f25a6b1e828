//! Where the buffer is emptied to: a chunk file, or else a ring in memory.

use std::collections::VecDeque;
use std::io;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64};

use ijen_binding::{KnownClass, KnownField, Reference};
use ijen_jfr::{Batch, Chunk, Metadata, Moment};
use ijen_log::Level;
use ijen_runtime::{Context, Thread};
use parking_lot::{Mutex, MutexGuard};

use super::state::{IS_RECORDING, JVM, is_recording, now, schema, state};
use super::{logging, writers};

/// A thread that adds an event to a buffer of this size empties it, and so cannot outrun the disk.
const FULL_BUFFER: usize = 512 << 10;

pub(super) static MAX_CHUNK_SIZE: AtomicU64 = AtomicU64::new(u64::MAX);
pub(super) static MEMORY_SIZE: AtomicU64 = AtomicU64::new(0);
/// When the present chunk began, in nanoseconds since 1970.
pub(super) static CHUNK_START: AtomicI64 = AtomicI64::new(0);
static IS_CHUNK_FULL: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
pub(super) struct Output {
    /// The file of the present chunk, or before a recording that of its first one.
    path: Option<PathBuf>,
    chunk: Option<Chunk>,
    start: Moment,
    /// Without a chunk, the latest events, oldest first. Each batch is an epoch of its own.
    ring: VecDeque<Batch>,
    metadata: Metadata,
    /// Whether the last write has failed.
    is_failing: bool,
}

static OUTPUT: LazyLock<Mutex<Output>> = LazyLock::new(Mutex::default);

/// The output. Its holder may block, so nothing waits for it as a running thread.
pub(super) fn output(t: &mut Thread) -> MutexGuard<'static, Output> {
    t.blocking(|| OUTPUT.lock())
}

/// Empties the buffer.
fn take_batch(context: &Context, ends_epoch: bool) -> Batch {
    let mut state = state();
    state.buffer.report_loss(now().ticks);
    if ends_epoch {
        state.forget_constants();
        writers::start_epoch(context);
    }
    state.buffer.take()
}

impl Output {
    pub fn set_metadata(&mut self, bytes: Vec<u8>) {
        self.metadata = Metadata { id: self.metadata.id + 1, bytes };
    }

    pub fn mark_last(&mut self) {
        if let Some(chunk) = &mut self.chunk {
            chunk.is_last = true;
        }
    }

    /// The time now, which is after the start of the chunk even if the clock has been set back.
    fn now(&self) -> Moment {
        let now = now();
        Moment { nanos: now.nanos.max(self.start.nanos + 1), ..now }
    }

    fn start_at(&mut self, start: Moment) {
        self.start = start;
        CHUNK_START.store(start.nanos, Relaxed);
        IS_CHUNK_FULL.store(false, Relaxed);
    }

    /// The program goes on without the events that could not be written.
    fn report(&mut self, result: io::Result<()>) {
        if let (Err(error), Some(path), false) = (&result, &self.path, self.is_failing) {
            logging::log(Level::Error, format_args!("Cannot write {}: {error}. Events are lost", path.display()));
        }
        self.is_failing = result.is_err();
    }

    /// Starts the chunk with what the ring has, if there is a file for it.
    fn open(&mut self) {
        let Some(path) = &self.path else { return };
        let result = Chunk::create(path, schema(), self.start).and_then(|chunk| {
            let chunk = self.chunk.insert(chunk);
            self.ring.drain(..).try_for_each(|batch| chunk.append(&batch, now()))
        });
        self.report(result);
    }

    /// Ends the chunk, if there is one.
    fn close(&mut self, t: &mut Thread) {
        let Some(mut chunk) = self.chunk.take() else { return };
        let batch = take_batch(t, true);
        let end = self.now();
        t.blocking(|| self.report(chunk.append(&batch, end).and(chunk.finish(&self.metadata, end))));
        self.start_at(end);
    }

    pub fn begin(&mut self, t: &mut Thread) {
        if !is_recording() {
            take_batch(t, true);
            self.start_at(self.now());
            t.blocking(|| self.open());
            IS_RECORDING.store(true, Relaxed);
        }
    }

    pub fn end(&mut self, t: &mut Thread) {
        IS_RECORDING.store(false, Relaxed);
        self.close(t);
        take_batch(t, true);
        self.ring.clear();
        self.path = None;
    }

    /// Ends the chunk, and goes on in another file or in memory.
    pub fn switch_to(&mut self, t: &mut Thread, path: Option<PathBuf>) {
        self.close(t);
        self.path = path;
        if is_recording() {
            t.blocking(|| self.open());
        }
    }

    /// Empties the buffer. Readers of the chunk see its events if this `publishes` them.
    pub fn drain(&mut self, t: &mut Thread, publishes: bool) {
        let batch = take_batch(t, self.chunk.is_none());
        let now = self.now();
        let Some(chunk) = &mut self.chunk else {
            self.ring.push_back(batch);
            let mut size: usize = self.ring.iter().map(Batch::size).sum();
            while self.ring.len() > 1 && size as u64 > MEMORY_SIZE.load(Relaxed) {
                size -= self.ring.pop_front().map_or(0, |oldest| oldest.size());
            }
            return;
        };
        let result = t.blocking(|| {
            chunk.append(&batch, now)?;
            if publishes { chunk.flush(&self.metadata, now) } else { Ok(()) }
        });
        IS_CHUNK_FULL.store(chunk.size() > MAX_CHUNK_SIZE.load(Relaxed), Relaxed);
        if result.is_err() {
            // The chunk lacks constants that the buffer's events may refer to, so all are written again.
            take_batch(t, true);
        }
        t.blocking(|| self.report(result));
    }
}

/// Empties the buffer if it is full, and returns whether the chunk is.
pub(super) fn drain_if_full(t: &mut Thread) -> bool {
    let is_full = || state().buffer.size() >= FULL_BUFFER;
    if is_full() {
        let mut output = output(t);
        if is_full() {
            output.drain(t, false);
        }
    }
    IS_CHUNK_FULL.load(Relaxed)
}

/// Called after each event of the library's. If it has filled the chunk, this wakes the thread that starts the next.
pub(super) fn after_event(t: &mut Thread) {
    static CLASS: KnownClass = KnownClass::new(JVM);
    /// The second is its name in early updates of 17.
    static MONITOR: [KnownField<Reference>; 2] =
        [KnownField::new(JVM, "CHUNK_ROTATION_MONITOR"), KnownField::new(JVM, "FILE_DELTA_CHANGE")];
    let was_full = IS_CHUNK_FULL.load(Relaxed);
    if drain_if_full(t)
        && !was_full
        && let Some(class) = CLASS.if_loaded(t)
        && let Some(field) = MONITOR.iter().find(|field| field.find(t).is_some())
        && let Some(monitor) = field.load(t, t.root(t.mirror(class)))
    {
        t.synchronized(monitor, |t| t.notify(monitor, true).expect("the monitor is held"));
    }
}
