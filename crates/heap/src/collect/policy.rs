//! How large the spaces are, and when a full collection is due. All sizes are in 8-byte units.
//!
//! Decisions rest on counted work, never on time, so a busy machine gets the same heap as an idle one.

use super::minor::Survival;

const MB: u32 = (1 << 20) / 8;

/// Eden is this small only until the program has earned [`MIN_EDEN`].
const FIRST_EDEN: u32 = 2 * MB;
const MIN_EDEN: u32 = 4 * MB;
/// Eden may grow to half the live data, within these bounds.
const EDEN_CEILING: (u32, u32) = (32 * MB, 1024 * MB);
/// Or to this many units for each root, so that many threads do not make for as many collections that visit them all.
const UNITS_FOR_ROOT: u64 = 128;
/// While objects die soon after their promotion, it may exceed the live data by this much.
const ROOMY_EDEN: u32 = 96 * MB;
/// Up to there it grows four times as fast as the live data beyond this, so that a small heap stays small.
const SMALL_HEAP: u32 = 12 * MB;
/// The old generation may gain as much as is live, and at least this, before it is collected.
const MIN_OLD_GROWTH: u32 = 24 * MB;
/// Eden doubles when a minor collection's work exceeds this fraction of it.
const COSTLY: u64 = 50;
/// Past its usual ceiling, it takes this fraction.
const VERY_COSTLY: u64 = 8;
/// Eden does not grow past this fraction of all that has been allocated.
const EARNED: u64 = 24;
const EARNED_WHEN_VERY_COSTLY: u64 = 2;
/// Eden halves when the work stays below this fraction of it for `CHEAP_STREAK` collections.
const CHEAP: u64 = 1000;
const CHEAP_STREAK: u32 = 32;
/// Objects are promoted when they have survived this many minor collections, or one if few die in between.
const TENURING_AGE: u32 = 3;
/// When nearly all survivors survive again, this many minor collections promote at once, and then it is tried again.
const HASTY_MINORS: u32 = 8;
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
    /// The old generation may grow this far without a full collection, if the nursery leaves room.
    initial: u32,
    end: u32,
    /// The top of the old generation after the last full collection.
    live: u32,
    /// Since the last full collection.
    last_minor: Survival,
    /// Those of the last minor collection.
    roots: u64,
    tenuring_age: u32,
    /// How many more minor collections promote all that survives.
    hasty_minors: u32,
    /// Whether the last full collection found most of the old generation's gain dead.
    promotes_too_soon: bool,
    cheap_streak: u32,
    minors_since_full: u32,
    allocated: u64,
    allocated_since_full: u64,
    /// Whether much was allocated between the last two full collections.
    made_progress: bool,
    fruitless: u32,
}

impl Policy {
    pub fn new(initial: u32, stress: bool) -> Self {
        Self {
            stress,
            initial,
            plan: Plan { eden: FIRST_EDEN, ..Plan::default() },
            tenuring_age: TENURING_AGE,
            ..Self::default()
        }
    }

    pub fn live(&self) -> u32 {
        self.live
    }

    pub fn tenuring_age(&self) -> u32 {
        match (self.stress, self.hasty_minors) {
            (true, _) => STRESS_TENURING_AGE,
            (false, 0) => self.tenuring_age,
            (false, _) => 0,
        }
    }

    fn usual_eden_ceiling(&self) -> u32 {
        let for_roots = u32::try_from(self.roots * UNITS_FOR_ROOT).unwrap_or(u32::MAX);
        (self.live / 2).max(for_roots).clamp(EDEN_CEILING.0, EDEN_CEILING.1)
    }

    fn roomy_eden_ceiling(&self) -> u32 {
        let roomy = self.live.saturating_sub(SMALL_HEAP).saturating_mul(4).min(self.live.saturating_add(ROOMY_EDEN));
        roomy.min((self.end - self.live) / 4).min(EDEN_CEILING.1).max(self.usual_eden_ceiling())
    }

    /// Plans for a heap that is live up to `live` and empty from there to `end`.
    pub fn plan(&mut self, live: u32, end: u32) -> Plan {
        (self.live, self.end) = (live, end);
        let free = end - live;
        let ceiling = if self.promotes_too_soon { self.roomy_eden_ceiling() } else { self.usual_eden_ceiling() };
        self.plan = Plan {
            eden: self.plan.eden.min(ceiling),
            survivor: (ceiling / 3).min(free / 16),
            // The last third is left to the nursery, which shrinks as the old generation closes in.
            threshold: live + live.max(MIN_OLD_GROWTH).max(self.initial.saturating_sub(live)).min(free / 3 * 2),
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
            || old_top.saturating_add(wanted).saturating_add(self.last_minor.promoted) >= self.plan.threshold
    }

    pub fn after_minor(&mut self, eden: u32, survival: &Survival) -> Plan {
        self.minors_since_full += 1;
        self.roots = survival.roots;
        self.choose_tenuring(eden, survival);
        self.size_eden(eden.into(), u64::from(survival.copied()) + survival.roots + survival.remembered);
        self.last_minor = *survival;
        self.plan
    }

    /// Keeping objects young pays only if they die there.
    fn choose_tenuring(&mut self, eden: u32, survival: &Survival) {
        let (kept, again) = (self.last_minor.kept_young, survival.survived_again);
        self.hasty_minors = self.hasty_minors.saturating_sub(1);
        let is_much = u64::from(kept) * COSTLY > eden.into();
        if is_much && again > kept - kept / 6 {
            self.hasty_minors = HASTY_MINORS;
        }
        let is_crowded = survival.kept_young > self.plan.survivor.min(eden) / 4;
        self.tenuring_age = if is_crowded || is_much && again > kept / 2 { 1 } else { TENURING_AGE };
    }

    fn size_eden(&mut self, eden: u64, work: u64) {
        self.cheap_streak = if work * CHEAP < eden { self.cheap_streak + 1 } else { 0 };
        if self.plan.eden < MIN_EDEN {
            self.plan.eden = if self.allocated / EARNED < MIN_EDEN.into() { FIRST_EDEN } else { MIN_EDEN };
        } else if work * COSTLY > eden && !self.stress {
            // A short program would spend more on first touching a large eden than it saved in collections.
            let (ceiling, earned) = if self.promotes_too_soon && work * VERY_COSTLY > eden {
                (self.roomy_eden_ceiling(), self.allocated / EARNED_WHEN_VERY_COSTLY)
            } else if work > eden / 2 {
                // Data is being built up. A larger eden would copy just as much, in longer pauses.
                (EDEN_CEILING.0, self.allocated / EARNED)
            } else {
                (self.usual_eden_ceiling(), self.allocated / EARNED)
            };
            let grown = (self.plan.eden * 2).min(ceiling).min(u32::try_from(earned).unwrap_or(u32::MAX));
            self.plan.eden = self.plan.eden.max(grown);
        } else if self.cheap_streak >= CHEAP_STREAK {
            self.plan.eden = (self.plan.eden / 2).max(MIN_EDEN);
            self.cheap_streak = 0;
        }
    }

    /// The old generation ended at `old_top` before the collection, and ends at `live` after it.
    pub fn after_full(&mut self, old_top: u32, live: u32) {
        if self.allocated_since_full > 0 {
            self.made_progress = self.allocated_since_full > u64::from(live / 8);
        }
        let gain = old_top.saturating_sub(self.live);
        self.promotes_too_soon = self.last_minor.promoted > 0 && live.saturating_sub(self.live) < gain / 2;
        (self.live, self.minors_since_full, self.allocated_since_full) = (live, 0, 0);
        self.last_minor = Survival::default();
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
