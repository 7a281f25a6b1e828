//! The sizing policy: how large the spaces are, when objects are promoted, and when a full collection is due. All sizes
//! are in 8-byte units.
//!
//! Decisions rest on counted work, never on time, so a busy machine gets the same heap as an idle one.

use super::minor::MinorStats;

const MB: u32 = (1 << 20) / 8;

/// Eden's size at start-up, until the program has allocated [`ALLOCATED_DIVISOR`] times [`MIN_EDEN`].
const STARTUP_EDEN: u32 = 2 * MB;
/// Eden's smallest size after start-up.
const MIN_EDEN: u32 = 4 * MB;
/// Eden's maximum size is normally half the live data, but at least this.
const MAX_EDEN_LOWER_BOUND: u32 = 32 * MB;
/// While minor collections stay costly, eden's maximum size is at least this.
const BUSY_EDEN: u32 = 96 * MB;
/// Eden never grows past this.
const MAX_EDEN_UPPER_BOUND: u32 = 1024 * MB;
/// Eden may also grow to this many units for each root. Every minor collection visits all roots, so a program with
/// many threads needs fewer collections.
const EDEN_UNITS_PER_ROOT: u64 = 128;
/// To counter premature promotion, eden may exceed the live data by this much.
const MAX_EDEN_OVER_LIVE: u32 = 96 * MB;
/// That extension is at most four times the live data beyond this size, so that a small heap stays small.
const SMALL_HEAP: u32 = 12 * MB;
/// Between full collections the old generation may double, or grow by this much if that is more.
const MIN_OLD_GROWTH: u32 = 24 * MB;

// The work of a minor collection is the units copied, plus the roots and remembered slots visited.

/// Eden doubles when the work exceeds its size divided by this.
const HIGH_WORK_DIVISOR: u64 = 50;
/// Eden grows to [`BUSY_EDEN`] when the work exceeds its size divided by this. Below that, allocating outside the
/// processor's cache costs more than the collections that it saves.
const BUSY_WORK_DIVISOR: u64 = 25;
/// Eden grows past its normal maximum only when the work exceeds its size divided by this.
const VERY_HIGH_WORK_DIVISOR: u64 = 8;
/// Eden halves when the work stays below its size divided by this for [`LOW_WORK_STREAK`] collections in a row.
const LOW_WORK_DIVISOR: u64 = 1000;
const LOW_WORK_STREAK: u32 = 32;
/// Eden does not grow past the total allocated so far divided by this.
const ALLOCATED_DIVISOR: u64 = 24;
const ALLOCATED_DIVISOR_AT_VERY_HIGH_WORK: u64 = 2;

/// The number of minor collections that an object normally survives before it is promoted.
const TENURING_AGE: u32 = 3;
/// When nearly all survivors survive again, this many minor collections promote every survivor at once.
const EAGER_PROMOTION_MINORS: u32 = 8;
/// Under stress, objects stay young up to the highest age that the header can hold.
const STRESS_TENURING_AGE: u32 = 15;

/// The heap is nearly exhausted when less than its size divided by this is free.
const MIN_FREE_DIVISOR: u32 = 50;
/// This many full collections in a row that leave the heap nearly exhausted, with little allocated between them, are
/// reported as out of memory.
const MAX_FUTILE_COLLECTIONS: u32 = 5;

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

/// The history of collections from which each [`Plan`] is derived.
#[derive(Default)]
pub(super) struct Policy {
    stress: bool,
    plan: Plan,
    /// The old generation may grow this far without a full collection, if the nursery leaves room.
    initial: u32,
    /// The end of the heap.
    end: u32,
    /// The top of the old generation after the last full collection.
    live: u32,
    /// The statistics of the last minor collection, or zeroes if a full one has run since.
    last_minor: MinorStats,
    /// The number of roots that the last minor collection visited.
    roots: u64,
    tenuring_age: u32,
    /// How many more minor collections promote all that survives.
    eager_promotion_minors: u32,
    /// Whether the last full collection found most of the old generation's gain dead.
    has_premature_promotion: bool,
    low_work_streak: u32,
    minors_since_full: u32,
    /// The units allocated in eden since the heap was created.
    allocated: u64,
    allocated_since_full: u64,
    /// Whether much was allocated between the last two full collections.
    made_progress: bool,
    /// The count towards [`MAX_FUTILE_COLLECTIONS`].
    futile_collections: u32,
}

impl Policy {
    pub fn new(initial: u32, stress: bool) -> Self {
        Self {
            stress,
            initial,
            plan: Plan { eden: STARTUP_EDEN, ..Plan::default() },
            tenuring_age: TENURING_AGE,
            ..Self::default()
        }
    }

    pub fn live(&self) -> u32 {
        self.live
    }

    /// The age at which the next minor collection promotes an object.
    pub fn tenuring_age(&self) -> u32 {
        match (self.stress, self.eager_promotion_minors) {
            (true, _) => STRESS_TENURING_AGE,
            (false, 0) => self.tenuring_age,
            (false, _) => 0,
        }
    }

    fn normal_max_eden(&self) -> u32 {
        let for_roots = u32::try_from(self.roots * EDEN_UNITS_PER_ROOT).unwrap_or(u32::MAX);
        (self.live / 2).max(for_roots).clamp(MAX_EDEN_LOWER_BOUND, MAX_EDEN_UPPER_BOUND)
    }

    /// Eden's maximum size while minor collections are costly.
    fn busy_max_eden(&self) -> u32 {
        BUSY_EDEN.min((self.end - self.live) / 8).max(self.normal_max_eden())
    }

    /// Eden's maximum size while objects die soon after their promotion.
    fn extended_max_eden(&self) -> u32 {
        let extended =
            self.live.saturating_sub(SMALL_HEAP).saturating_mul(4).min(self.live.saturating_add(MAX_EDEN_OVER_LIVE));
        extended.min((self.end - self.live) / 4).min(MAX_EDEN_UPPER_BOUND).max(self.normal_max_eden())
    }

    /// Plans for a heap that is live up to `live` and empty from there to `end`.
    pub fn plan(&mut self, live: u32, end: u32) -> Plan {
        self.live = live;
        self.end = end;
        let free = end - live;
        let max_eden = if self.has_premature_promotion { self.extended_max_eden() } else { self.normal_max_eden() };
        let eden = self.plan.eden.min(max_eden.max(self.busy_max_eden()));
        self.plan = Plan {
            eden,
            survivor: (max_eden.max(eden) / 3).min(free / 16),
            // The last third is left to the nursery, which shrinks as the old generation closes in.
            threshold: live + live.max(MIN_OLD_GROWTH).max(self.initial.saturating_sub(live)).min(free / 3 * 2),
        };
        self.plan
    }

    pub fn record_allocation(&mut self, units: u32) {
        self.allocated += u64::from(units);
        self.allocated_since_full += u64::from(units);
    }

    /// Whether the old generation would pass its threshold with `wanted` more and another minor collection.
    pub fn is_full_due(&self, old_top: u32, wanted: u32) -> bool {
        // Under stress, full collections become rarer as the live data makes them slower.
        self.stress && self.minors_since_full >= 32 + self.live / 128
            || old_top.saturating_add(wanted).saturating_add(self.last_minor.promoted) >= self.plan.threshold
    }

    /// Adapts the plan to a minor collection that emptied an eden of size `eden`.
    pub fn after_minor(&mut self, eden: u32, minor_stats: &MinorStats) -> Plan {
        self.minors_since_full += 1;
        self.roots = minor_stats.roots;
        self.choose_tenuring(eden, minor_stats);
        self.size_eden(eden.into(), u64::from(minor_stats.copied()) + minor_stats.roots + minor_stats.remembered);
        self.last_minor = *minor_stats;
        self.plan
    }

    /// Lowers the tenuring age if survivors tend to survive again: copying them within the nursery is then wasted.
    fn choose_tenuring(&mut self, eden: u32, minor_stats: &MinorStats) {
        let kept = self.last_minor.kept_young;
        let survived_again = minor_stats.survived_again;
        self.eager_promotion_minors = self.eager_promotion_minors.saturating_sub(1);
        let kept_many = u64::from(kept) * HIGH_WORK_DIVISOR > eden.into();
        if kept_many && survived_again > kept - kept / 6 {
            self.eager_promotion_minors = EAGER_PROMOTION_MINORS;
        }
        let is_crowded = minor_stats.kept_young > self.plan.survivor.min(eden) / 4;
        self.tenuring_age = if is_crowded || kept_many && survived_again > kept / 2 { 1 } else { TENURING_AGE };
    }

    /// Grows eden if the last minor collection did much work for its size, and shrinks it if many did little.
    fn size_eden(&mut self, eden: u64, work: u64) {
        self.low_work_streak = if work * LOW_WORK_DIVISOR < eden { self.low_work_streak + 1 } else { 0 };
        if self.plan.eden < MIN_EDEN {
            self.plan.eden = if self.allocated / ALLOCATED_DIVISOR < MIN_EDEN.into() { STARTUP_EDEN } else { MIN_EDEN };
        } else if work * HIGH_WORK_DIVISOR > eden && !self.stress {
            let may_extend = self.has_premature_promotion && self.plan.eden < self.extended_max_eden();
            // A short program would spend more on first touching a large eden than it saved in collections.
            let (max_eden, allocation_cap) = if may_extend && work * VERY_HIGH_WORK_DIVISOR > eden {
                (self.extended_max_eden(), self.allocated / ALLOCATED_DIVISOR_AT_VERY_HIGH_WORK)
            } else if work > eden / 2 {
                // Data is being built up. A larger eden would copy just as much, in longer pauses.
                (MAX_EDEN_LOWER_BOUND, self.allocated / ALLOCATED_DIVISOR)
            } else if work * BUSY_WORK_DIVISOR > eden {
                (self.busy_max_eden(), self.allocated / ALLOCATED_DIVISOR)
            } else {
                (self.normal_max_eden(), self.allocated / ALLOCATED_DIVISOR)
            };
            let grown = (self.plan.eden * 2).min(max_eden).min(u32::try_from(allocation_cap).unwrap_or(u32::MAX));
            self.plan.eden = self.plan.eden.max(grown);
        } else if self.low_work_streak >= LOW_WORK_STREAK {
            self.plan.eden = (self.plan.eden / 2).max(MIN_EDEN);
            self.low_work_streak = 0;
        }
    }

    /// Records a full collection that lowered the top of the old generation from `old_top` to `live`.
    pub fn after_full(&mut self, old_top: u32, live: u32) {
        if self.allocated_since_full > 0 {
            self.made_progress = self.allocated_since_full > u64::from(live / 8);
        }
        let gain = old_top.saturating_sub(self.live);
        self.has_premature_promotion = self.last_minor.promoted > 0 && live.saturating_sub(self.live) < gain / 2;
        self.live = live;
        self.minors_since_full = 0;
        self.allocated_since_full = 0;
        self.last_minor = MinorStats::default();
    }

    /// Whether allocating `units` out of `free` is impossible or leaves the heap nearly exhausted.
    pub fn is_nearly_exhausted(&self, free: u32, units: u32) -> bool {
        free.saturating_sub(units) < self.end / MIN_FREE_DIVISOR
    }

    /// Whether to allocate `units` after a full collection left `free`, rather than report out of memory.
    pub fn may_allocate(&mut self, free: u32, units: u32) -> bool {
        let is_futile = free < self.end / MIN_FREE_DIVISOR && !self.made_progress;
        self.futile_collections = if is_futile { self.futile_collections + 1 } else { 0 };
        let is_allowed = units <= free && self.futile_collections < MAX_FUTILE_COLLECTIONS;
        if !is_allowed {
            // The program gets another chance, if only to handle the error.
            self.futile_collections = 0;
        }
        is_allowed
    }
}
