//! The minor collection: live young objects are copied to a survivor space or the old generation.

use std::cell::Cell;

use super::Collection;
use super::copier::{Copier, Counts, Evacuation};
use super::references::{self, Tracer};
use super::workers::{self, Job, JobQueue};
use crate::allocate::BumpAllocator;
use crate::layout::RawRef;
use crate::remembered::RememberedSet;
use crate::roots::Phase;

/// The remembered set makes about this many jobs for each thread.
const JOBS_PER_WORKER: u32 = 64;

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
}

impl Collection<'_> {
    pub(super) fn evacuate(&mut self) -> MinorStats {
        let threads = self.state.worker_count.for_minor();
        // Copying in parallel takes an atomic instruction for each object, and leaves gaps among the copies.
        if threads > 1 && self.state.spaces.can_promote_everything(self.heap, threads) {
            self.evacuate_with::<true>(threads)
        } else {
            self.evacuate_with::<false>(1)
        }
    }

    fn evacuate_with<const PARALLEL: bool>(&mut self, threads: usize) -> MinorStats {
        let heap = self.heap;
        let state = &mut *self.state;
        let old_top = state.spaces.old_top;
        let to_space = state.spaces.to_space();
        let evacuation = Evacuation {
            heap,
            tenuring_age: state.policy.tenuring_age(),
            old: BumpAllocator::new(old_top..heap.young_start()),
            survivors: BumpAllocator::new(to_space.clone()),
            jobs: JobQueue::default(),
            discovery: state.discovery.clone(),
        };
        let mut copier = Copier::<PARALLEL>::new(&evacuation);
        let roots = Cell::new(0);

        // Scanning adds to the remembered set from `old_top` up, so the stripe there is read before any scanning.
        let last_stripe = if PARALLEL { old_top / RememberedSet::STRIPE * RememberedSet::STRIPE } else { 0 };
        // SAFETY: the world is stopped, nothing has been scanned, and roots hold null or current references.
        unsafe {
            copier.update_remembered(last_stripe..old_top);
            Self::visit_roots(heap, self.roots, Phase::Minor, &mut |root| {
                roots.set(roots.get() + 1);
                copier.update(&raw mut root.0);
            });
        }
        if PARALLEL {
            let step = (last_stripe / JOBS_PER_WORKER / threads as u32 + 1).next_multiple_of(RememberedSet::STRIPE);
            let job = |start: u32| Job::Remembered(start..last_stripe.min(start.saturating_add(step)));
            evacuation.jobs.add((0..last_stripe).step_by(step as usize).map(job));
            evacuation.jobs.add([Job::Objects(std::mem::take(&mut copier.stack))]);
        }
        let work = || {
            let mut worker = Copier::<PARALLEL>::new(&evacuation);
            worker.drain();
            worker.finish()
        };
        for (discovery, counts) in workers::run_in_parallel(threads, || copier.drain(), work) {
            copier.discovery().merge(discovery);
            copier.counts.add(counts);
        }
        // SAFETY: the world is stopped, and tracing has ended.
        self.outcome.references_enqueued |= unsafe { references::process(heap, &mut copier) };
        self.roots.weak(false, &|object| {
            roots.set(roots.get() + 1);
            copier.forward(object.0).filter(|&raw| raw != 0).map(RawRef)
        });

        let (_, Counts { survived_again, scanned, remembered }) = copier.finish();
        let new_top = evacuation.old.top();
        let survivors = to_space.start..evacuation.survivors.top();
        let kept_young = survivors.len() as u32;
        state.spaces.finish_minor(heap, new_top, survivors);
        MinorStats {
            threads,
            promoted: new_top - old_top,
            kept_young,
            survived_again,
            scanned,
            roots: roots.get(),
            remembered,
        }
    }
}
