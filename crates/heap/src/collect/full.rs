//! The full collection: mark, then slide the live objects, young ones too, to the bottom of the heap.

use parking_lot::Mutex;

use super::Collection;
use super::compactor::Compactor;
use super::marker::{Classes, Marker, Marking};
use super::references::{self, Tracer};
use super::workers::{self, Job, JobQueue};
use crate::layout::{RawRef, to_bytes};
use crate::roots::Phase;

impl Collection<'_> {
    /// Leaves up to `max_dead` units of dead objects in place, where that spares moving many live ones.
    pub(super) fn mark_and_compact(&mut self, max_dead: u32) {
        let heap = self.heap;
        let spaces = self.state.spaces.occupied(self.heap);
        let threads = self.state.worker_count.for_full(self.state.spaces.used(heap));
        if threads > 1 {
            self.mark::<true>(threads)
        } else {
            self.mark::<false>(1)
        }

        let state = &mut *self.state;
        // SAFETY: the world is stopped, marking is complete, and the roots hold null or marked objects.
        let top = unsafe {
            heap.remembered.clear(spaces[0].end);
            let compactor =
                Compactor::plan(heap.view(), state.marks.table(), &spaces, state.spaces.next_bottom(), max_dead);
            Self::visit_roots(heap, self.roots, Phase::Update, &mut |root| compactor.update(&raw mut root.0));
            self.roots.weak(true, &|object| {
                assert!(to_bytes(object.0) < heap.limit(), "a weak root points outside the heap");
                compactor.forward(object.0).map(RawRef)
            });
            compactor.run(&spaces, threads)
        };
        for space in &spaces {
            state.marks.clear(space);
        }
        state.spaces.finish_full(heap, top);
    }

    fn mark<const PARALLEL: bool>(&mut self, threads: usize) {
        let heap = self.heap;
        let state = &mut *self.state;
        let mut reached = Vec::new();
        Self::visit_roots(heap, self.roots, Phase::Mark, &mut |root| {
            if !root.is_null() {
                reached.push(*root);
            }
        });
        let marking = Marking {
            view: heap.view(),
            table: state.marks.table(),
            classes: Mutex::new(Classes::new(self.roots)),
            jobs: JobQueue::default(),
            discovery: state.discovery.clone(),
        };
        marking.jobs.add([Job::Objects(reached)]);
        let mut marker = Marker::<PARALLEL>::new(&marking);
        let work = || {
            let mut worker = Marker::<PARALLEL>::new(&marking);
            worker.drain();
            worker.finish()
        };
        for discovery in workers::run_in_parallel(threads, || marker.drain(), work) {
            marker.discovery().merge(discovery);
        }
        // SAFETY: the world is stopped, and tracing has ended.
        self.outcome.references_enqueued |= unsafe { references::process(heap, &mut marker) };
        state.discovery = marker.finish();
    }
}
