//! The objects whose addresses native code has, and waiting until there are none.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use ijen_heap::RawRef;
use parking_lot::{Condvar, Mutex};

/// How long a full collection waits for the pins to end, and a new pin for that collection.
const MAX_WAIT: Duration = Duration::from_millis(200);

/// How long no collection waits again after one has waited in vain.
const RETRY_DELAY: Duration = Duration::from_secs(2);

#[derive(Default)]
struct State {
    /// Each as often as it is pinned, with the thread that has pinned it. Only running threads change this.
    objects: Vec<(RawRef, ThreadId)>,
    /// When a collection last waited in vain.
    timed_out: Option<Instant>,
}

#[derive(Default)]
pub struct Pins {
    state: Mutex<State>,
    /// The threads that wait to run a full collection. New pins let them go first.
    collectors: AtomicUsize,
    changed: Condvar,
}

impl Pins {
    pub fn add(&self, object: RawRef) {
        self.state.lock().objects.push((object, thread::current().id()));
    }

    pub fn remove(&self, object: RawRef) {
        let objects = &mut self.state.lock().objects;
        let own = objects.iter().rposition(|&pin| pin == (object, thread::current().id()));
        if let Some(index) = own.or_else(|| objects.iter().rposition(|&(pinned, _)| pinned == object)) {
            objects.swap_remove(index);
        }
        if objects.is_empty() && self.has_collectors() {
            self.changed.notify_all();
        }
    }

    pub fn objects(&self) -> Vec<RawRef> {
        self.state.lock().objects.iter().map(|&(object, _)| object).collect()
    }

    /// Whether a pin that this thread has begun still lasts.
    pub fn has_own(&self) -> bool {
        self.state.lock().objects.iter().any(|&(_, owner)| owner == thread::current().id())
    }

    pub fn has_collectors(&self) -> bool {
        self.collectors.load(SeqCst) > 0
    }

    /// Holds back new pins until [`Pins::end_collection`], and waits for the others to end. False if some have not in time.
    pub fn begin_collection(&self) -> bool {
        let mut state = self.state.lock();
        self.collectors.fetch_add(1, SeqCst);
        if state.timed_out.is_none_or(|time| time.elapsed() > RETRY_DELAY) {
            let wait = self.changed.wait_while_for(&mut state, |state| !state.objects.is_empty(), MAX_WAIT);
            state.timed_out = wait.timed_out().then(Instant::now);
        }
        state.objects.is_empty()
    }

    pub fn end_collection(&self) {
        let _state = self.state.lock();
        self.collectors.fetch_sub(1, SeqCst);
        self.changed.notify_all();
    }

    pub fn await_collectors(&self) {
        self.changed.wait_while_for(&mut self.state.lock(), |_| self.has_collectors(), MAX_WAIT);
    }
}
