//! How large the spaces are, and when a full collection is due. All sizes are in 8-byte units.
//!
//! Decisions rest on counted work, never on time, so the same allocations always collect at the same points.

use super::minor::Survival;

const MB: u32 = (1 << 20) / 8;

const MIN_EDEN: u32 = 4 * MB;
/// Eden may grow to half the live data, within these bounds.
const EDEN_CEILING: (u32, u32) = (32 * MB, 1024 * MB);
/// The old generation may gain as much as is live, and at least this, before it is collected.
const MIN_OLD_GROWTH: u32 = 24 * MB;
/// Eden doubles when a minor collection's work exceeds this fraction of it.
const COSTLY: u64 = 50;
/// Eden does not grow past this fraction of all that has been allocated.
const EARNED: u64 = 12;
/// Eden halves when the work stays below this fraction of it for `CHEAP_STREAK` collections.
const CHEAP: u64 = 1000;
const CHEAP_STREAK: u32 = 32;
/// Objects are promoted when they have survived this many minor collections.
const TENURING_AGE: u32 = 3;
/// Under stress, objects keep moving for as long as the header can count.
const STRESS_TENURING_AGE: u32 = 15;
/// The heap is nearly exhausted when less than this fraction of it is free.
const EXHAUSTED: u32 = 50;
/// So many fruitless full collections in a row are reported as out of memory.
const MAX_FRUITLESS: u32 = 5;

/// The sizes that the policy asks for.
#[derive(Clone, Copy, Default)]
pub(super) struct Plan {
    /// The size of eden, if there is room.
    pub eden: u32,
    /// The size of each survivor space.
    pub survivor: u32,
    /// The top of the old generation at which a full collection is due.
    pub threshold: u32,
}

#[derive(Default)]
pub(super) struct Policy {
    stress: bool,
    plan: Plan,
    end: u32,
    /// The top of the old generation after the last full collection.
    live: u32,
    last_promoted: u32,
    survivors_crowded: bool,
    cheap_streak: u32,
    minors_since_full: u32,
    allocated: u64,
    allocated_since_full: u64,
    /// Whether much was allocated between the last two full collections.
    made_progress: bool,
    fruitless: u32,
}

impl Policy {
    pub fn new(stress: bool) -> Self {
        Self { stress, plan: Plan { eden: MIN_EDEN, ..Plan::default() }, ..Self::default() }
    }

    pub fn live(&self) -> u32 {
        self.live
    }

    pub fn tenuring_age(&self) -> u32 {
        match (self.stress, self.survivors_crowded) {
            (true, _) => STRESS_TENURING_AGE,
            (false, true) => 1,
            (false, false) => TENURING_AGE,
        }
    }

    fn max_eden(&self) -> u32 {
        (self.live / 2).clamp(EDEN_CEILING.0, EDEN_CEILING.1)
    }

    /// A short program would spend more on first touching a large eden than it saved in collections.
    fn earned_eden(&self) -> u32 {
        u32::try_from(self.allocated / EARNED).unwrap_or(u32::MAX).max(self.plan.eden)
    }

    /// Plans for a heap that is live up to `live` and empty from there to `end`.
    pub fn plan(&mut self, live: u32, end: u32) -> Plan {
        (self.live, self.end) = (live, end);
        let free = end - live;
        self.plan = Plan {
            eden: self.plan.eden.min(self.max_eden()),
            survivor: (self.max_eden() / 4).min(free / 16),
            // The last third is left to the nursery, which shrinks as the old generation closes in.
            threshold: live + live.max(MIN_OLD_GROWTH).min(free / 3 * 2),
        };
        self.plan
    }

    pub fn note_allocated(&mut self, units: u32) {
        self.allocated += u64::from(units);
        self.allocated_since_full += u64::from(units);
    }

    /// Whether the old generation would pass its threshold with `wanted` more and another minor collection.
    pub fn is_full_due(&self, old_top: u32, wanted: u32) -> bool {
        // Under stress, full collections get rarer as they get dearer.
        self.stress && self.minors_since_full >= 32 + self.live / 128
            || old_top.saturating_add(wanted).saturating_add(self.last_promoted) >= self.plan.threshold
    }

    pub fn after_minor(&mut self, eden: u32, survival: &Survival) -> Plan {
        self.minors_since_full += 1;
        self.last_promoted = survival.promoted;
        self.survivors_crowded = survival.kept_young > self.plan.survivor / 2;
        let work = u64::from(survival.promoted) + u64::from(survival.kept_young) + survival.roots;
        self.cheap_streak = if work * CHEAP < eden.into() { self.cheap_streak + 1 } else { 0 };
        if work * COSTLY > eden.into() && !self.stress {
            self.plan.eden = (self.plan.eden * 2).min(self.max_eden()).min(self.earned_eden());
        } else if self.cheap_streak == CHEAP_STREAK {
            self.plan.eden = (self.plan.eden / 2).max(MIN_EDEN);
            self.cheap_streak = 0;
        }
        self.plan
    }

    pub fn after_full(&mut self, live: u32) {
        if self.allocated_since_full > 0 {
            self.made_progress = self.allocated_since_full > u64::from(live / 8);
        }
        (self.live, self.last_promoted, self.minors_since_full, self.allocated_since_full) = (live, 0, 0, 0);
    }

    /// Whether allocating `units` out of `free` is impossible or leaves the heap nearly exhausted.
    pub fn is_short(&self, free: u32, units: u32) -> bool {
        free.saturating_sub(units) < self.end / EXHAUSTED
    }

    /// Whether to allocate `units` after a full collection left `free`, rather than report out of memory.
    pub fn admit(&mut self, free: u32, units: u32) -> bool {
        let fruitless = free < self.end / EXHAUSTED && !self.made_progress;
        self.fruitless = if fruitless { self.fruitless + 1 } else { 0 };
        let admitted = units <= free && self.fruitless < MAX_FRUITLESS;
        if !admitted {
            // The program gets another chance, if only to handle the error.
            self.fruitless = 0;
        }
        admitted
    }
}
