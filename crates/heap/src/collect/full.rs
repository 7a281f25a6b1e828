//! The full collection: mark, then slide the live objects, young ones too, to the bottom of the heap.

use parking_lot::Mutex;

use super::Collection;
use super::compactor::Compactor;
use super::crew::{self, Job, Jobs};
use super::marker::{Classes, Marker, Marking};
use super::references::{self, Tracer};
use crate::layout::{RawRef, to_bytes};
use crate::roots::Phase;

impl Collection<'_> {
    /// Leaves up to `slack` units of dead objects in place, where that spares moving many live ones.
    pub(super) fn mark_and_compact(&mut self, slack: u32) {
        let (heap, spaces) = (self.heap, self.state.spaces.occupied(self.heap));
        let threads = self.state.staffing.for_full(self.state.spaces.used(heap));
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
                Compactor::plan(heap.view(), state.marks.table(), &spaces, state.spaces.next_bottom(), slack);
            Self::visit_roots(heap, self.roots, Phase::Update, &mut |root| compactor.update(&raw mut root.0));
            self.roots.weak(true, &|object| {
                assert!(to_bytes(object.0) < heap.limit(), "a weak root points outside the heap");
                compactor.forward(object.0).map(RawRef)
            });
            compactor.run(&spaces, threads)
        };
        spaces.iter().for_each(|space| state.marks.clear(space));
        state.spaces.finish_full(heap, top);
    }

    fn mark<const SHARED: bool>(&mut self, threads: usize) {
        let (heap, state) = (self.heap, &mut *self.state);
        let mut reached = Vec::new();
        Self::visit_roots(heap, self.roots, Phase::Mark, &mut |root| {
            reached.extend(Some(root.0).filter(|&it| it != 0))
        });
        let marking = Marking {
            view: heap.view(),
            table: state.marks.table(),
            classes: Mutex::new(Classes::new(self.roots)),
            jobs: Jobs::default(),
            discovery: state.discovery.clone(),
        };
        marking.jobs.add([Job::Objects(reached)]);
        let mut marker = Marker::<SHARED>::new(&marking);
        let help = || {
            let mut helper = Marker::<SHARED>::new(&marking);
            helper.drain();
            helper.finish()
        };
        for discovery in crew::together(threads, || marker.drain(), help) {
            marker.discovery().merge(discovery);
        }
        // SAFETY: the world is stopped, and tracing has ended.
        self.outcome.references_enqueued |= unsafe { references::process(heap, &mut marker) };
        state.discovery = marker.finish();
    }
}
