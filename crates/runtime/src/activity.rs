//! What monitoring tools learn of: collections, safepoints, waits and samples.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use ijen_heap::Pause;
pub use ijen_tables::{Cause, Safepoint, Wait};

use crate::{ClassRef, Context, Runtime};

/// Something that a thread does or goes through. Its stack can be walked meanwhile.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum Activity<'a> {
    /// This thread has stopped the world.
    Stopped,
    /// The collector has run on this thread. The world is still stopped.
    Paused(&'a Pause, Cause),
    /// This thread has let the world go on.
    Safepoint(&'a Safepoint),
    /// A wait that began at `start`, under [`Runtime::report_waits`], is over.
    Waited { wait: Wait<'a>, start: Instant },
    /// The thread has reached a poll after [`crate::Peer::request_sample`].
    Sampled,
    /// The thread is about to make the object that [`Runtime::request_allocation_sample`] has asked for.
    Allocating,
    /// It has made that object. If it `was_announced` by [`Activity::Allocating`], the stack was more exact then.
    Allocated { class: ClassRef, was_announced: bool },
    /// The thread is about to start this platform thread.
    Starting(crate::Obj<'a>),
    /// A platform thread is about to run its first Java code.
    ThreadStarted,
    /// A platform thread has run its last Java code.
    ThreadEnding,
}

/// The activities that are reported only on request.
#[derive(Default)]
pub(crate) struct Requests {
    waits: AtomicBool,
    allocation_sample: AtomicBool,
}

impl Runtime {
    /// Sets whether the waits that start from now on are reported.
    pub fn report_waits(&self, enabled: bool) {
        self.requests.waits.store(enabled, Relaxed);
    }

    /// Has the next object reported for which a thread needs more memory than its buffer has.
    pub fn request_allocation_sample(&self) {
        self.requests.allocation_sample.store(true, Relaxed);
    }

    #[inline]
    pub(crate) fn take_allocation_sample_request(&self) -> bool {
        self.requests.allocation_sample.load(Relaxed) && self.requests.allocation_sample.swap(false, Relaxed)
    }
}

impl Context {
    /// Tells every listener of an activity.
    pub fn report(&self, activity: Activity<'_>) {
        for listener in self.runtime().listeners() {
            listener.on_activity(self, activity);
        }
    }

    /// The time now, if a wait that starts is to be reported.
    pub fn start_of_wait(&self) -> Option<Instant> {
        self.runtime().requests.waits.load(Relaxed).then(Instant::now)
    }

    pub(crate) fn report_wait(&self, start: Option<Instant>, wait: Wait<'_>) {
        if let Some(start) = start {
            self.report(Activity::Waited { wait, start });
        }
    }
}
