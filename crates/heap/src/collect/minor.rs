//! The minor collection: live young objects are copied to a survivor space or the old generation.

use std::cell::Cell;

use super::Collection;
use super::copier::{Copier, Counts, Evacuation};
use super::crew::{self, Job, Jobs};
use super::references::{self, Tracer};
use crate::allocate::Frontier;
use crate::layout::RawRef;
use crate::remembered::RememberedSet;
use crate::roots::Phase;

/// The remembered set makes about this many jobs for each thread.
const JOBS_EACH: u32 = 64;

/// What a minor collection had to do.
#[derive(Clone, Copy, Default)]
pub(super) struct Survival {
    pub threads: usize,
    /// The units that went to the old generation.
    pub promoted: u32,
    /// Those that went to the survivor space.
    pub kept_young: u32,
    /// Those of both that came from the other survivor space.
    pub survived_again: u32,
    /// The objects that had slots.
    pub scanned: u64,
    /// Strong and weak roots.
    pub roots: u64,
    /// Slots of old objects.
    pub remembered: u64,
}

impl Survival {
    pub fn copied(&self) -> u32 {
        self.promoted + self.kept_young
    }
}

impl Collection<'_> {
    pub(super) fn evacuate(&mut self) -> Survival {
        let threads = self.state.staffing.for_minor();
        // Sharing takes an atomic instruction for each object, and leaves gaps among the copies.
        if threads > 1 && self.state.spaces.can_promote_everything(self.heap, threads) {
            self.evacuate_with::<true>(threads)
        } else {
            self.evacuate_with::<false>(1)
        }
    }

    fn evacuate_with<const SHARED: bool>(&mut self, threads: usize) -> Survival {
        let (heap, state) = (self.heap, &mut *self.state);
        let (old_top, to_space) = (state.spaces.old_top, state.spaces.to_space());
        let evacuation = Evacuation {
            heap,
            tenuring_age: state.policy.tenuring_age(),
            old: Frontier::new(old_top..heap.young_start()),
            survivors: Frontier::new(to_space.clone()),
            jobs: Jobs::default(),
            discovery: state.discovery.clone(),
        };
        let (mut copier, roots) = (Copier::<SHARED>::new(&evacuation), Cell::new(0));

        // Scanning adds to the remembered set from `old_top` up, so the part there is read before any scanning.
        let last_part = if SHARED { old_top / RememberedSet::PART * RememberedSet::PART } else { 0 };
        // SAFETY: the world is stopped, nothing has been scanned, and roots hold null or current references.
        unsafe {
            copier.update_remembered(last_part..old_top);
            Self::visit_roots(heap, self.roots, Phase::Minor, &mut |root| {
                roots.set(roots.get() + 1);
                copier.update(&raw mut root.0);
            });
        }
        if SHARED {
            let step = (last_part / JOBS_EACH / threads as u32 + 1).next_multiple_of(RememberedSet::PART);
            let part = |start: u32| Job::Remembered(start..last_part.min(start.saturating_add(step)));
            evacuation.jobs.add((0..last_part).step_by(step as usize).map(part));
            evacuation.jobs.add([Job::Objects(std::mem::take(&mut copier.stack))]);
        }
        let help = || {
            let mut helper = Copier::<SHARED>::new(&evacuation);
            helper.drain();
            helper.finish()
        };
        for (discovery, counts) in crew::together(threads, || copier.drain(), help) {
            copier.discovery().merge(discovery);
            copier.counts.add(counts);
        }
        // SAFETY: the world is stopped, and tracing has ended.
        self.outcome.references_enqueued |= unsafe { references::process(heap, &mut copier) };
        self.roots.weak(false, &|object| {
            roots.set(roots.get() + 1);
            copier.forward(object.0).filter(|&place| place != 0).map(RawRef)
        });

        let (_, Counts { survived_again, scanned, remembered }) = copier.finish();
        let (new_top, survivors) = (evacuation.old.top(), to_space.start..evacuation.survivors.top());
        let kept_young = survivors.len() as u32;
        state.spaces.finish_minor(heap, new_top, survivors);
        Survival {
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
