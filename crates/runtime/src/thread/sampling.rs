//! Samples that a thread takes of itself at its next poll, so that it waits for no other thread.

use std::cell::Cell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use ijen_heap::RawRef;

use super::{Context, Peer};
use crate::Activity;

#[derive(Default)]
pub(super) struct Sampling {
    is_requested: AtomicBool,
    /// Where in the present buffer the sampled object is made, and whether it has been announced.
    pub object: Cell<Option<(RawRef, bool)>>,
}

impl Peer {
    /// Whether the thread is running Java code or the VM's.
    pub fn is_running(&self) -> bool {
        self.0.is_running.load(Relaxed)
    }

    /// Asks for an [`Activity::Sampled`] if the thread [is running](Peer::is_running), and returns whether it is.
    /// Otherwise it withdraws an earlier request.
    pub fn request_sample(&self) -> bool {
        let is_running = self.is_running();
        self.0.sampling.is_requested.store(is_running, SeqCst);
        if is_running {
            self.0.request_poll();
        }
        is_running
    }
}

impl Context {
    /// Samples the next object of the buffer, if a sample is due. Its class is known only once it has been made.
    pub(crate) fn sample_next_object(&self, can_walk: bool) {
        if self.runtime.take_allocation_sample_request() {
            if can_walk {
                self.report(Activity::Allocating);
            }
            self.sampling.object.set(Some((RawRef(self.tlab.top.get()), can_walk)));
            self.request_poll();
        }
    }

    pub(super) fn take_samples(&self) {
        if self.sampling.is_requested.load(SeqCst) {
            self.sampling.is_requested.store(false, Relaxed);
            self.report(Activity::Sampled);
        }
        if let Some((raw, was_announced)) = self.sampling.object.take()
            && raw.0 < self.tlab.top.get()
            // SAFETY: the buffer has given out this memory since its last change, and so since the last collection.
            && let Some(class) = unsafe { self.obj_at(raw) }.and_then(|object| self.class(object.class_id()))
        {
            self.report(Activity::Allocated { class, was_announced });
        }
    }
}
