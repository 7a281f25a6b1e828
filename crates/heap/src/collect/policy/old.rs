//! When and how the old generation is collected, and when the heap is out of memory.
//!
//! These decisions rest on counted work, never on time.

use super::{MB, balanced_size};
use crate::heap::{Config, Heap};
use crate::layout::UNIT;

/// The price in the square-root rule, where the work is the live data. Up to this much, the generation may double.
const PRICE: u32 = 256 * MB;
const MIN_HEADROOM: u32 = 24 * MB;
/// The headroom is at least the live data divided by this, which bounds the marking for each promoted unit.
const HEADROOM_DIVISOR: u32 = 3;
/// The old units that a full collection gets through in a millisecond, if half of them are live.
const FULL_UNITS_PER_MILLI: u32 = 5 * MB;
/// The heap is nearly exhausted when less than its size divided by this is free.
const MIN_FREE_DIVISOR: u32 = 50;
/// This many full collections in a row that leave the heap nearly exhausted, with little allocated between them, are
/// reported as out of memory.
const MAX_FUTILE_COLLECTIONS: u32 = 5;
/// How many times as many of those a [request that insists](crate::Request::Insist) may take.
const INSISTENCE: u32 = 8;

#[derive(Default)]
pub(in crate::collect) struct OldPolicy {
    stress: bool,
    /// The old generation may grow this far without a collection, if the nursery leaves room.
    initial: u32,
    /// The end of the heap.
    end: u32,
    /// The size that the heap keeps to while the live data allows. Finding the memory reads files, so that waits for the
    /// first collection.
    soft_end: Option<u32>,
    /// The largest old generation that a full collection gets through within the pause goal.
    small: u32,
    /// The units in use after the last collection of the old generation.
    live: u32,
    /// The next one should be over when this many are in use.
    goal: u32,
    /// Allocation is slowed so that a cycle is over before this many are.
    ceiling: u32,
    /// The units in use at the start of the cycle.
    cycle_start: u32,
    /// How much was promoted during the last cycle.
    runway: u32,
    /// The units that it has found live.
    marked: u32,
    pub is_idle: bool,
    /// The minor collections since the old generation was last collected, and the number of those collections.
    minors: u32,
    collections: u32,
    /// The total allocated at the last full collection.
    allocated_at_full: u64,
    /// Whether much was allocated between the last two full collections.
    made_progress: bool,
    /// The count towards [`MAX_FUTILE_COLLECTIONS`].
    futile_collections: u32,
}

/// How far marking or sweeping must have come, as a function of what has been allocated since the last pause.
#[derive(Clone, Copy, Default)]
pub(in crate::collect) struct Schedule {
    /// The units that the cycle marks at most, or sweeps.
    work: f64,
    /// The share of that which was due at the pause. It is negative while there is time.
    share: f64,
    share_per_old_unit: f64,
    promoted_share: f64,
    eden_start: u32,
}

impl Schedule {
    pub fn work_due(&self, eden_top: u32, large: u32) -> u64 {
        let growth = f64::from(eden_top.saturating_sub(self.eden_start)) * self.promoted_share + f64::from(large);
        let share = self.share + growth * self.share_per_old_unit;
        if share >= 1.0 { u64::MAX } else { (share * self.work) as u64 }
    }
}

impl OldPolicy {
    pub fn new(end: u32, config: &Config) -> Self {
        let units = |bytes: usize| (bytes / UNIT).min(end as usize) as u32;
        let millis = u32::try_from(config.pause_goal.as_millis()).unwrap_or(u32::MAX);
        Self {
            stress: config.stress.is_some(),
            initial: units(config.initial),
            end,
            soft_end: config.soft_limit.map(units),
            small: millis.saturating_mul(FULL_UNITS_PER_MILLI),
            ..Self::default()
        }
    }

    pub fn live(&self) -> u32 {
        self.live
    }

    /// The units that the heap may take beyond the live data. Past its soft limit, it takes a quarter more.
    pub fn free(&self) -> u32 {
        self.free_beyond(self.live)
    }

    fn free_beyond(&self, live: u32) -> u32 {
        self.soft_end.unwrap_or(self.end).saturating_sub(live).max(live / 4).min(self.end.saturating_sub(live))
    }

    fn headroom(&self, live: u32) -> u32 {
        let balanced = balanced_size(PRICE, live).clamp(live / HEADROOM_DIVISOR, live).max(MIN_HEADROOM);
        // The last third is left to the nursery, which shrinks as the old generation closes in.
        balanced.max(self.initial.saturating_sub(live)).min(self.free_beyond(live) / 3 * 2)
    }

    /// Plans the next collection, for an old generation that has `live` units now.
    pub fn plan(&mut self, live: u32) {
        self.plan_with_floating_garbage(live, 0);
    }

    /// Up to `floating` of the `live` units were promoted during a cycle, or are gaps. Room in proportion to those would make the next
    /// cycle longer, and so on.
    fn plan_with_floating_garbage(&mut self, live: u32, floating: u32) {
        let headroom = self.headroom(live - floating);
        let free = self.free_beyond(live);
        self.live = live;
        self.goal = live + headroom.saturating_sub(floating).max(headroom / 2).min(free / 3 * 2);
        self.ceiling = self.goal + (headroom / 2).min(free / 6);
    }

    /// The free memory that is worth keeping resident in an old generation with `live` units.
    pub fn resident_headroom(&self, live: u32) -> u32 {
        if self.is_idle { 0 } else { self.headroom(live) }
    }

    /// The units that sparse regions may waste before a cycle evacuates them.
    pub fn tolerated_fragmentation(&self) -> u32 {
        if self.stress { 0 } else { (self.live / 8).max(MIN_HEADROOM / 4) }
    }

    /// The units of sparse regions that a cycle may take out of use, so that `free` still has room for their objects and
    /// for what is promoted meanwhile.
    pub fn evacuation_budget(&self, free: u32) -> u32 {
        if self.stress { u32::MAX } else { free.saturating_sub(if self.is_idle { 0 } else { self.runway }) }
    }

    /// Whether a full collection is the way to collect the old generation: it is short, or a cycle would have no room.
    pub fn prefers_full(&self) -> bool {
        if self.stress {
            // Only the second of two cycles in a row has regions to evacuate.
            return self.collections.is_multiple_of(3);
        }
        self.goal <= self.small || self.end - self.live < self.live / 10
    }

    /// Whether an old generation with `used` units is small enough for a full collection within the pause goal.
    pub fn is_small(&self, used: u32) -> bool {
        used <= self.small
    }

    /// Whether it is time for a full collection, if that is preferred.
    pub fn is_full_due(&self, used: u32) -> bool {
        self.is_due_for_stress() || used >= self.goal
    }

    /// Whether it is time to start a cycle, so that it ends at about the goal.
    pub fn is_cycle_due(&self, used: u32) -> bool {
        let headroom = self.goal - self.live;
        let runway = self.runway.saturating_add(self.runway / 2).clamp(headroom / 8, headroom / 2);
        self.is_due_for_stress() || used >= self.goal - runway
    }

    /// Under stress, these collections become rarer as the live data makes them slower.
    fn is_due_for_stress(&self) -> bool {
        self.stress && self.minors >= 32 + self.live / 128
    }

    /// Whether allocation has outrun a cycle.
    pub fn is_overrun(&self, used: u32) -> bool {
        used >= self.ceiling
    }

    /// Whether so little `room` is left between the generations that only a compaction helps.
    pub fn is_cramped(&self, room: u32) -> bool {
        room < (self.end / 32).min(8 * MB)
    }

    pub fn after_minor(&mut self) {
        self.minors += 1;
        if self.soft_end.is_none() {
            let bytes = Heap::soft_limit_within(ijen_os::limits::memory() as usize);
            self.soft_end = Some((bytes / UNIT).min(self.end as usize) as u32);
            self.plan(self.live);
        }
    }

    pub fn start_cycle(&mut self, used: u32) {
        self.cycle_start = used;
    }

    /// Marking may idle until the goal, or half way to the ceiling. It must end in time for the stages that follow it.
    pub fn marking_schedule(&self, used: u32, eden_start: u32, promoted_share: f64) -> Schedule {
        let [start, goal, ceiling] = [self.cycle_start, self.goal, self.ceiling].map(f64::from);
        let first = goal.min(start.midpoint(ceiling));
        let share_per_old_unit = 1.0 / ((ceiling - first) * 0.75).max(1.0);
        let share = (f64::from(used) - first) * share_per_old_unit;
        Schedule { work: start, share, share_per_old_unit, promoted_share, eden_start }
    }

    /// Sweeping `extent` units must be over before a quarter of the headroom is used, or promotion would miss the holes.
    pub fn sweeping_schedule(&self, extent: u32, used: u32, eden_start: u32, promoted_share: f64) -> Schedule {
        let share_per_old_unit = 8.0 / f64::from(self.headroom(self.marked).max(1));
        let promoted = used.saturating_sub(self.marked.saturating_add(self.runway));
        let share = f64::from(promoted) * share_per_old_unit - 1.0;
        Schedule { work: extent.into(), share, share_per_old_unit, promoted_share, eden_start }
    }

    /// The units that survive a cycle which has `marked` so many, and ends with `used`.
    pub fn estimate_live(&mut self, marked: u32, used: u32) -> u32 {
        self.runway = used.saturating_sub(self.cycle_start);
        self.marked = marked;
        marked.saturating_add(self.runway).min(used)
    }

    pub fn after_cycle(&mut self, live: u32) {
        self.minors = 0;
        self.collections += 1;
        self.plan_with_floating_garbage(live, live.saturating_sub(self.marked));
    }

    /// Records a full collection that has left `live`, when the program has `allocated` so many units in all.
    pub fn after_full(&mut self, live: u32, allocated: u64) {
        if allocated > self.allocated_at_full {
            self.made_progress = allocated - self.allocated_at_full > u64::from(live / 8);
        }
        self.allocated_at_full = allocated;
        self.runway = 0;
        self.marked = live;
        self.after_cycle(live);
    }

    /// Whether allocating `units` out of `free` is impossible or leaves the heap nearly exhausted.
    pub fn is_nearly_exhausted(&self, free: u32, units: u32) -> bool {
        free.saturating_sub(units) < self.end / MIN_FREE_DIVISOR
    }

    /// Whether to allocate `units` after a full collection left `free`, rather than report out of memory.
    pub fn may_allocate(&mut self, free: u32, units: u32, insists: bool) -> bool {
        let is_futile = free < self.end / MIN_FREE_DIVISOR && !self.made_progress;
        self.futile_collections = if is_futile { self.futile_collections + 1 } else { 0 };
        let patience = if insists { INSISTENCE * MAX_FUTILE_COLLECTIONS } else { MAX_FUTILE_COLLECTIONS };
        let is_allowed = units <= free && self.futile_collections < patience;
        if !is_allowed {
            // The program gets another chance, if only to handle the error.
            self.futile_collections = 0;
        }
        is_allowed
    }
}
