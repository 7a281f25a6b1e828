//! How large eden is, and when objects are promoted.

use std::time::Duration;

use super::{MB, balanced_size};
use crate::collect::minor::MinorStats;
use crate::layout::to_bytes;
use crate::stats::Tenuring;

/// The price in the square-root rule. The work is the units copied, plus the roots and remembered slots visited.
const PRICE: u32 = 2048 * MB;
/// Eden is at most this multiple of the work. Beyond that, allocating outside the processor's cache costs more than the
/// collections that it saves.
const MAX_EDEN_PER_WORK: u32 = 50;
/// Eden is at most the total allocated so far divided by this. A short program would spend more on first touching a
/// large eden than it saved in collections.
const ALLOCATED_DIVISOR: u64 = 24;
/// Eden's size at start-up, and while the program idles. Later it has at least twice that, if the pause goal allows.
const MIN_EDEN: u32 = 2 * MB;
/// Eden's largest size while most of it survives. Beyond that it would copy just as much, in longer pauses.
const BUILDING_EDEN: u32 = 32 * MB;
/// Eden's largest size in a heap with little live data and few roots.
const MAX_EDEN: u32 = 96 * MB;
/// A minor collection is planned to take this share of the pause goal. The rest is for its variation, and for the cycle.
const PLANNED_SHARE: f64 = 0.6;
/// The same while survivors survive again, so that a larger eden would save next to no copying.
const LASTING_SHARE: f64 = 0.3;
/// How much of a peak of work is still expected one collection later.
const DECAY: f64 = 0.9;

/// The number of minor collections that an object normally survives before it is promoted.
const TENURING_AGE: u32 = 3;
/// When nearly all survivors survive again, this many minor collections promote every survivor at once.
const EAGER_PROMOTION_MINORS: u32 = 8;
/// Under stress, objects stay young up to the highest age that the header can hold.
const STRESS_TENURING_AGE: u32 = 15;

/// The history of minor collections, from which the next one is planned.
pub(in crate::collect) struct NurseryPolicy {
    stress: bool,
    pause_goal: f64,
    eden: u32,
    /// The units allocated in eden since the heap was created.
    allocated: u64,
    /// The recent peak of a collection's work.
    work: f64,
    /// The recent peak of the visits that a collection makes for each unit of eden.
    visit_density: f64,
    seconds_per_visit: f64,
    /// The statistics of the last minor collection, or zeroes if a full one has run since.
    last: MinorStats,
    tenuring_age: u32,
    /// How many more minor collections promote all that survives.
    eager_promotion_minors: u32,
    /// Whether nearly all survivors survived again, when some were last kept young.
    survivors_last: bool,
}

impl NurseryPolicy {
    pub fn new(pause_goal: Duration, stress: bool) -> Self {
        Self {
            stress,
            pause_goal: pause_goal.as_secs_f64(),
            eden: MIN_EDEN,
            allocated: 0,
            work: 0.0,
            visit_density: 0.0,
            seconds_per_visit: 15e-9,
            last: MinorStats::default(),
            tenuring_age: TENURING_AGE,
            eager_promotion_minors: 0,
            survivors_last: false,
        }
    }

    /// The size of eden, if there is room.
    pub fn eden(&self) -> u32 {
        self.eden
    }

    /// The size of each survivor space, if there is room: what can be copied within the pause goal, at 1 GB a second.
    pub fn survivor(&self) -> u32 {
        (self.pause_goal * f64::from(1024 * MB)).clamp(MIN_EDEN.into(), (256 * MB).into()) as u32
    }

    /// The units of large objects that may be allocated between two minor collections.
    pub fn large_budget(&self) -> u32 {
        self.eden.max(BUILDING_EDEN / 2)
    }

    /// The age at which the next minor collection promotes an object.
    pub fn tenuring_age(&self) -> u32 {
        match (self.stress, self.eager_promotion_minors) {
            (true, _) => STRESS_TENURING_AGE,
            (false, 0) => self.tenuring_age,
            (false, _) => 0,
        }
    }

    pub fn tenuring(&self) -> Tenuring {
        Tenuring {
            age: self.tenuring_age(),
            max_age: if self.stress { STRESS_TENURING_AGE } else { TENURING_AGE },
            desired_survivors: to_bytes(self.desired_survivors(self.eden)),
        }
    }

    fn desired_survivors(&self, eden: u32) -> u32 {
        self.survivor().min(eden) / 4
    }

    pub fn last_promoted(&self) -> u32 {
        self.last.promoted
    }

    pub fn allocated(&self) -> u64 {
        self.allocated
    }

    pub fn record_allocation(&mut self, units: u32) {
        self.allocated += u64::from(units);
    }

    pub fn after_full(&mut self) {
        self.last = MinorStats::default();
    }

    /// Starts afresh, for a program that has stopped allocating.
    pub fn shrink(&mut self) {
        self.eden = MIN_EDEN;
        self.work = 0.0;
    }

    /// Adapts to a minor collection that took `time` to empty a full eden of size `eden`. The old generation has `live`
    /// units, and the heap `free` more.
    pub fn after_minor(&mut self, eden: u32, stats: &MinorStats, time: Duration, live: u32, free: u32) {
        self.choose_tenuring(eden, stats);
        self.last = *stats;
        if self.stress {
            return;
        }
        let work = u64::from(stats.copied()) + stats.roots + stats.remembered;
        self.work = (work as f64).max(self.work * DECAY);
        let expected = self.work as u32;
        let balanced = balanced_size(PRICE, expected).min(expected.saturating_mul(MAX_EDEN_PER_WORK)).max(2 * MIN_EDEN);
        let max = if work > u64::from(eden / 2) {
            BUILDING_EDEN
        } else {
            // Every collection visits all roots, so a program with many threads needs fewer collections.
            let for_roots = (stats.roots as u32).saturating_mul(2 * MAX_EDEN_PER_WORK);
            MAX_EDEN.max(live / 2).max(for_roots).min(free / 8).max(BUILDING_EDEN)
        };
        let by_age = u32::try_from(self.allocated / ALLOCATED_DIVISOR).unwrap_or(u32::MAX);
        // A change of size costs page faults, so eden shrinks only when it is far too large.
        if balanced < self.eden / 8 {
            self.eden /= 2;
        } else {
            self.eden = self.eden.max(balanced.min(max).min(by_age).min(self.eden.saturating_mul(2)));
        }
        self.eden = self.eden.min(self.eden_for_pause_goal(eden, stats, time)).max(MIN_EDEN);
    }

    fn eden_for_pause_goal(&mut self, eden: u32, stats: &MinorStats, time: Duration) -> u32 {
        let visits = stats.visits() as f64;
        let planned = self.pause_goal * if self.survivors_last { LASTING_SHARE } else { PLANNED_SHARE };
        if time.as_secs_f64() > planned / 4.0 {
            // One slow pause may be an accident, such as a page fault.
            let measured = time.as_secs_f64() / (visits + stats.roots as f64);
            self.seconds_per_visit *= (measured / self.seconds_per_visit).clamp(0.5, 2.0).powf(0.25);
        }
        self.visit_density = (visits / f64::from(eden.max(1))).max(self.visit_density * DECAY);
        // A smaller eden does not make the roots fewer.
        let affordable = planned / self.seconds_per_visit;
        ((affordable - stats.roots as f64).max(affordable / 2.0) / self.visit_density) as u32
    }

    /// Lowers the tenuring age if survivors tend to survive again: copying them within the nursery is then wasted.
    fn choose_tenuring(&mut self, eden: u32, stats: &MinorStats) {
        let kept = self.last.kept_young;
        self.eager_promotion_minors = self.eager_promotion_minors.saturating_sub(1);
        let kept_many = kept > eden / MAX_EDEN_PER_WORK;
        if kept > 0 {
            self.survivors_last = kept_many && stats.survived_again > kept - kept / 6;
            if self.survivors_last {
                self.eager_promotion_minors = EAGER_PROMOTION_MINORS;
            }
        }
        let is_crowded = stats.kept_young > self.desired_survivors(eden);
        self.tenuring_age = if is_crowded || kept_many && stats.survived_again > kept / 2 { 1 } else { TENURING_AGE };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Eden's settled size in MB, if a share of it survives in objects of 32 bytes that each take 20 ns.
    fn settled_eden(survival: f64, goal_millis: u64) -> u32 {
        let mut policy = NurseryPolicy::new(Duration::from_millis(goal_millis), false);
        for _ in 0..2000 {
            let eden = policy.eden();
            let promoted = (f64::from(eden) * survival) as u32;
            let stats = MinorStats { promoted, scanned: u64::from(promoted / 4), ..MinorStats::default() };
            policy.record_allocation(eden);
            policy.after_minor(eden, &stats, Duration::from_nanos(20 * stats.scanned), 1024 * MB, 4096 * MB);
        }
        policy.eden().div_ceil(MB)
    }

    #[test]
    fn eden_follows_the_work_up_to_the_pause_goal() {
        assert_eq!(settled_eden(0.001, 10), 4);
        assert_eq!(settled_eden(0.04, 10), 82);
        // 6 ms are enough for 300,000 objects, which are 9.2 MB.
        assert_eq!(settled_eden(0.25, 10), 37);
        assert_eq!(settled_eden(0.25, 1000), 512);
        assert_eq!(settled_eden(1.0, 1000), 32);
    }
}
