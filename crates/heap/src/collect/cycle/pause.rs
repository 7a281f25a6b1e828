//! The parts of a cycle that need the world stopped. They follow a minor collection, in its pause.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::candidates::{GROUP_UNITS, sparse_regions};
use super::clearing::Clearing;
use super::sweeper::Sweeper;
use super::{Progress, Shader, Stage, evacuator};
use crate::collect::Collection;
use crate::collect::old::REGION;
use crate::collect::workers::Job;
use crate::heap::Heap;
use crate::roots::{Collected, Phase};

/// A pause gives the cycle at most the pause goal divided by this.
const PAUSE_DIVISOR: u32 = 10;
/// Under stress it does one step of this many objects instead, so that the program runs between most steps.
const STRESS_STEP: u32 = 128;

impl Collection<'_> {
    /// Starts a cycle, whose roots the next minor collection shades.
    pub(in crate::collect) fn start_cycle(&mut self) {
        let heap = self.heap;
        let cycle = &heap.cycle;
        let mut space = heap.old.lock();
        let sparse = sparse_regions(&space, &self.state.old_policy);
        cycle.candidates.select(&mut space, sparse);
        self.state.old_policy.start_cycle(space.used());
        drop(space);
        *cycle.clearing.lock() = Clearing::new(self.new_discovery(self.state.is_short_of_memory).for_cycle());
        cycle.work_done.store(0, Relaxed);
        cycle.jobs.add([Job::PermanentClasses]);
        cycle.set_stage(Stage::Marking);
        self.state.cycle_start = Instant::now();
    }

    /// Whether another cycle would find regions to evacuate.
    pub(in crate::collect) fn is_fragmented(&self) -> bool {
        !sparse_regions(&self.heap.old.lock(), &self.state.old_policy).is_empty()
    }

    /// Ends as many stages as it can in a short time. Unless marking `had_caught_up` before the pause, it ends none.
    pub(in crate::collect) fn advance_cycle(&mut self, had_caught_up: bool) {
        let heap = self.heap;
        let is_stressed = heap.config.stress.is_some();
        match heap.stage() {
            Stage::Idle => return,
            Stage::Evacuating => return self.evacuate_group(),
            Stage::Sweeping => {}
            _ if had_caught_up || is_stressed => self.remark(),
            _ => return,
        }
        let deadline = Instant::now() + heap.config.pause_goal / PAUSE_DIVISOR;
        for steps in 1.. {
            // SAFETY: this thread has stopped the world.
            match unsafe { heap.step(self.roots, if is_stressed { STRESS_STEP } else { Heap::STEP }) } {
                Progress::Working if is_stressed && !heap.cycle.jobs.is_finished() => return,
                // It takes a second step to find that the first has left nothing.
                Progress::Working if !is_stressed && steps > 1 && Instant::now() > deadline => return,
                Progress::Working => {}
                _ => {
                    self.end_stage();
                    if is_stressed || matches!(heap.stage(), Stage::Evacuating | Stage::Idle) {
                        return;
                    }
                }
            }
        }
    }

    fn remark(&mut self) {
        let young_start = self.heap.young_start();
        let mut shader = Shader::new(self.heap);
        self.roots.strong(Phase::Remark, &mut |root| {
            if (1..young_start).contains(&root.0) {
                shader.shade(&raw mut root.0, root.0);
            }
        });
    }

    fn end_stage(&mut self) {
        let heap = self.heap;
        let cycle = &heap.cycle;
        match heap.stage() {
            Stage::Marking => {
                // As in a full collection, references that only a finalizer can reach hold their referents strongly.
                cycle.clearing.lock().discovery.disable();
                cycle.set_stage(Stage::ClearingWeak);
            }
            Stage::ClearingWeak => cycle.set_stage(Stage::ClearingPhantom),
            Stage::ClearingPhantom => self.end_marking(),
            Stage::Sweeping => {
                cycle.set_stage(Stage::Idle);
                self.state.old_policy.after_cycle(heap.old.lock().used());
                self.state.stats.cycles.record(self.state.cycle_start, self.state.cycle_start.elapsed());
            }
            Stage::Idle | Stage::Evacuating => unreachable!("these stages have no steps"),
        }
    }

    fn end_marking(&mut self) {
        let heap = self.heap;
        self.outcome.references_enqueued |= heap.cycle.clearing.lock().finish(heap);
        self.roots.weak(Collected::Old, &|object| {
            heap.cycle.candidates.hold(object.0);
            Some(object).filter(|object| heap.is_marked_or_young(object.0))
        });
        self.outcome.collected = self.outcome.collected.max(Collected::Old);
        if heap.cycle.candidates.has_groups() {
            heap.cycle.set_stage(Stage::Evacuating);
        } else {
            self.start_sweeping();
        }
    }

    fn evacuate_group(&mut self) {
        let heap = self.heap;
        let used = heap.old.lock().used();
        let is_pressed = self.state.old_policy.is_overrun(used);
        // The rest is for the survivors, and for an eden worth having.
        let room = self.state.nursery.promotion_room(heap) / 4;
        if !is_pressed {
            // SAFETY: the caller has just run a minor collection. An object may reach beyond its region.
            unsafe { evacuator::evacuate_group(heap, room.min(GROUP_UNITS + REGION)) };
        }
        if is_pressed || !heap.cycle.candidates.has_groups() {
            self.start_sweeping();
        }
    }

    fn start_sweeping(&mut self) {
        let heap = self.heap;
        let cycle = &heap.cycle;
        cycle.candidates.clear();
        cycle.jobs.work(drop);
        // SAFETY: the world is stopped.
        unsafe { heap.marks.clear_classes() };
        let mut space = heap.old.lock();
        let marked = u32::try_from(cycle.work_done.swap(0, Relaxed)).unwrap_or(u32::MAX);
        let live = self.state.old_policy.estimate_live(marked, space.used());
        space.forget_free_memory();
        space.unswept = (space.top - space.bottom).saturating_sub(live);
        *cycle.sweeper.lock() = Sweeper::new(space.bottom..space.top, self.state.old_policy.resident_headroom(live));
        cycle.set_stage(Stage::Sweeping);
    }

    /// Gives up the cycle, if there is one, for a full collection.
    pub(in crate::collect) fn abandon_cycle(&mut self) {
        let heap = self.heap;
        let cycle = &heap.cycle;
        if cycle.stage() == Stage::Idle {
            return;
        }
        self.outcome.references_enqueued |= cycle.clearing.lock().finish(heap);
        cycle.candidates.clear();
        cycle.jobs.work(drop);
        // SAFETY: the world is stopped.
        unsafe {
            heap.marks.clear(&(0..heap.young_start()));
            heap.marks.clear_classes();
        }
        cycle.set_stage(Stage::Idle);
    }

    /// Sets how far the cycle must have come as the program goes on to allocate.
    pub(in crate::collect) fn update_schedule(&self, promoted_share: f64) {
        let heap = self.heap;
        let policy = &self.state.old_policy;
        let eden_start = heap.allocators.eden.top();
        let used = heap.old.lock().used();
        *heap.cycle.schedule.lock() = if heap.stage() == Stage::Sweeping {
            policy.sweeping_schedule(heap.cycle.sweeper.lock().unswept().end, used, eden_start, promoted_share)
        } else {
            policy.marking_schedule(used, eden_start, promoted_share)
        };
    }
}
