//! The minor collection: live young objects are copied to a survivor space or the old generation, and the fresh large
//! objects that nothing reaches are freed.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::Collection;
use super::copier::{Copier, Counts, Evacuation, Fate};
use super::references;
use super::workers::{Job, JobQueue};
use crate::allocate::BumpAllocator;
use crate::collect::old::FreshObject;
use crate::heap::Heap;
use crate::layout::RawRef;
use crate::remembered::RememberedSet;
use crate::roots::{Collected, Phase};

/// The remembered set makes about this many jobs for each thread, and so do the stacks.
const JOBS_PER_WORKER: usize = 32;
/// Copying this many units takes as long as scanning an object.
const UNITS_PER_VISIT: u32 = 16;

/// The work that one minor collection did.
#[derive(Clone, Copy, Default)]
pub(super) struct MinorStats {
    pub threads: usize,
    /// The units that went to the old generation.
    pub promoted: u32,
    /// The units that went to the survivor space.
    pub kept_young: u32,
    /// The units, promoted or not, that had survived an earlier collection.
    pub survived_again: u32,
    /// The number of objects scanned for references.
    pub scanned: u64,
    /// The number of strong and weak roots visited.
    pub roots: u64,
    /// The number of remembered slots visited.
    pub remembered: u64,
}

impl MinorStats {
    pub fn copied(&self) -> u32 {
        self.promoted + self.kept_young
    }

    /// The work apart from the roots, in steps that each take about as long as scanning an object.
    pub fn visits(&self) -> u64 {
        self.scanned + self.remembered + u64::from(self.copied() / UNITS_PER_VISIT)
    }
}

impl Collection<'_> {
    pub(super) fn evacuate(&mut self, tenuring_age: u32) -> MinorStats {
        let threads = self.state.worker_count.for_minor();
        // Copying in parallel takes an atomic instruction for each object, and leaves gaps among the copies.
        if threads > 1 && self.state.nursery.can_promote_everything(self.heap, threads) {
            self.evacuate_with::<true>(threads, tenuring_age)
        } else {
            self.evacuate_with::<false>(1, tenuring_age)
        }
    }

    fn evacuate_with<const PARALLEL: bool>(&mut self, threads: usize, tenuring_age: u32) -> MinorStats {
        let heap = self.heap;
        let to_space = self.state.nursery.to_space();
        let (old_top, fresh) = {
            let mut space = heap.old.lock();
            (space.top, space.large.take_fresh())
        };
        let evacuation = Evacuation {
            heap,
            tenuring_age,
            survivors: BumpAllocator::new(to_space.clone()),
            fresh: Vec::from_iter(fresh.into_iter().map(|object| first_fate(heap, object, tenuring_age))),
            jobs: JobQueue::default(),
            discovery: self.new_discovery(false),
        };
        let mut copier = Copier::<PARALLEL>::new(&evacuation);
        self.pinned.sort_unstable();
        self.pinned.dedup();
        let roots = Cell::new(0);
        let stacks = self.roots.stacks();
        // SAFETY: the world is stopped, nothing has been visited, and roots hold null or current references.
        let pins = unsafe {
            let pins = Vec::from_iter(self.pinned.iter().filter_map(|&object| copier.pin(object)));
            for fate in evacuation.fresh.iter().filter(|fate| fate.is_reached.load(Relaxed)) {
                copier.shade_class_of(fate.object.extent.start);
            }
            if !PARALLEL {
                copier.update_remembered(0..old_top);
                copier.update_stacks(self.roots, 0..stacks);
            }
            Self::visit_roots(heap, self.roots, Phase::Minor, &mut |root| {
                roots.set(roots.get() + 1);
                // The next minor collection may not be told of this root again.
                copier.tenure(root.0);
                copier.update(&raw mut root.0);
            });
            pins
        };
        if PARALLEL {
            let jobs = &evacuation.jobs;
            jobs.add(split(stacks, threads, 1).map(Job::Stacks));
            let stripes = split(old_top as usize, threads, RememberedSet::STRIPE as usize);
            jobs.add(stripes.map(|range| Job::Remembered(range.start as u32..range.end as u32)));
            jobs.add([Job::Objects(std::mem::take(&mut copier.stack))]);
        }
        let shared_roots = &*self.roots;
        let work = || {
            let mut worker = Copier::<PARALLEL>::new(&evacuation);
            worker.drain_with(Some(shared_roots));
            worker.finish()
        };
        let results = self.state.workers.run(threads, || copier.drain_with(Some(shared_roots)), work);
        for harvest in results {
            copier.merge(harvest);
        }
        // SAFETY: the world is stopped, and tracing has ended.
        self.outcome.references_enqueued |= unsafe { references::process(heap, &mut copier) };
        self.roots.weak(Collected::Young, &|object| {
            roots.set(roots.get() + 1);
            heap.cycle.candidates.hold(object.0);
            copier.tenure(object.0);
            copier.forward(object.0).filter(|&raw| raw != 0).map(RawRef)
        });
        // SAFETY: nothing is forwarded any more.
        let pinned = Vec::from_iter(pins.into_iter().map(|pin| unsafe { copier.unpin(pin) }));

        let harvest = copier.finish();
        for &offset in &harvest.remembered {
            // SAFETY: it is a slot of a promoted object.
            unsafe { heap.remembered.insert(offset) };
        }
        for Fate { object, is_reached, stays_fresh } in evacuation.fresh {
            if !is_reached.into_inner() {
                free_large_object(heap, object.extent);
            } else if stays_fresh.into_inner() {
                heap.old.lock().large.fresh.push(FreshObject { age: object.age + 1, ..object });
            }
        }
        let survivors = to_space.start..evacuation.survivors.top();
        let kept_young = survivors.len() as u32;
        self.state.nursery.finish_minor(heap, survivors, pinned);
        let Counts { promoted, survived_again, scanned, remembered, stack_roots } = harvest.counts;
        let roots = roots.get() + stack_roots;
        MinorStats { threads, promoted, kept_young, survived_again, scanned, roots, remembered }
    }
}

/// Splits `0..end` into jobs for `threads`, at multiples of `alignment`.
fn split(end: usize, threads: usize, alignment: usize) -> impl Iterator<Item = Range<usize>> {
    let step = (end / JOBS_PER_WORKER / threads + 1).next_multiple_of(alignment);
    (0..end).step_by(step).map(move |start| start..end.min(start + step))
}

fn first_fate(heap: &Heap, object: FreshObject, tenuring_age: u32) -> Fate {
    // SAFETY: the memory was allocated for an object. Without a header, it has no slots.
    let (_, entry) = unsafe { heap.view().address_and_shape(object.extent.start) };
    // Its slots may be recorded for an evacuation, so its memory must not be reused before that.
    let is_reached = entry.has_slots && heap.cycle.candidates.has_any();
    // What marking may have queued must not be freed.
    let stays_fresh = object.age < tenuring_age && !heap.cycle.is_marking();
    Fate { object, is_reached: AtomicBool::new(is_reached), stays_fresh: AtomicBool::new(stays_fresh) }
}

fn free_large_object(heap: &Heap, extent: Range<u32>) {
    heap.remembered.forget(extent.clone());
    if heap.cycle.is_marking() {
        heap.marks.table().unmark_range(extent.clone());
    }
    // SAFETY: the world is stopped, and the object is dead.
    unsafe { heap.poison(extent.clone()) };
    heap.old.lock().add_span(extent);
}
