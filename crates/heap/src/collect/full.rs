//! The full collection: mark, then slide the live objects, young ones too, to the bottom of the heap.

use super::Collection;
use super::compactor::Compactor;
use super::marker::{Marker, Marking};
use super::nursery::FIRST_UNIT;
use super::references::{self, Discovery, Tracer};
use super::workers::{Job, JobQueue};
use crate::layout::{RawRef, to_bytes};
use crate::roots::{Collected, Phase};

impl Collection<'_> {
    /// Leaves up to `max_dead` units of dead objects in place, where that spares moving many live ones.
    pub(super) fn mark_and_compact(&mut self, discovery: Discovery, max_dead: u32) -> Discovery {
        let heap = self.heap;
        let spaces = self.state.nursery.occupied(heap);
        let used = spaces.iter().map(|space| space.end - space.start).sum();
        heap.old.lock().pages.open_below(&heap.memory, spaces[0].start + used);
        let threads = self.state.worker_count.for_full(used);
        let discovery =
            if threads > 1 { self.mark::<true>(threads, discovery) } else { self.mark::<false>(1, discovery) };

        // Under stress the bottom sinks each time, so that all objects move.
        let bottom = (spaces[0].start - 1).max(FIRST_UNIT);
        // SAFETY: the world is stopped, marking is complete, and the roots hold null or marked objects.
        let top = unsafe {
            heap.remembered.clear(spaces[0].end);
            let compactor = Compactor::plan(heap.view(), heap.marks.table(), &spaces, bottom, max_dead);
            self.visit_all_roots(Phase::Update, &mut |root| compactor.update(&raw mut root.0));
            self.roots.weak(Collected::All, &|object| {
                assert!(to_bytes(object.0) < heap.limit(), "a weak root points outside the heap");
                compactor.forward(object.0).map(RawRef)
            });
            let top = compactor.run(&spaces, &mut self.state.workers, threads);
            for space in &spaces {
                heap.marks.clear(space);
                heap.marks.clear_forwarding(space);
            }
            heap.marks.clear_classes();
            top
        };
        self.state.nursery.finish_full(heap, bottom..top);
        discovery
    }

    pub(super) fn visit_all_roots(&mut self, phase: Phase, visit: &mut dyn FnMut(&mut RawRef)) {
        for index in 0..self.roots.stacks() {
            self.roots.stack(index, visit);
        }
        Self::visit_roots(self.heap, self.roots, phase, visit);
    }

    fn mark<const PARALLEL: bool>(&mut self, threads: usize, discovery: Discovery) -> Discovery {
        let heap = self.heap;
        let mut reached = Vec::new();
        self.visit_all_roots(Phase::Mark, &mut |root| {
            if !root.is_null() {
                reached.push(*root);
            }
        });
        let jobs = JobQueue::default();
        jobs.add([Job::PermanentClasses, Job::Objects(reached)]);
        let marking = Marking { heap, roots: self.roots, jobs: &jobs, discovery };
        let mut marker = Marker::<PARALLEL, false>::new(&marking);
        let work = || {
            let mut worker = Marker::<PARALLEL, false>::new(&marking);
            worker.drain();
            worker.finish()
        };
        for discovery in self.state.workers.run(threads, || marker.drain(), work) {
            marker.discovery().merge(discovery);
        }
        // SAFETY: the world is stopped, and tracing has ended.
        self.outcome.references_enqueued |= unsafe { references::process(heap, &mut marker) };
        marker.finish()
    }
}
