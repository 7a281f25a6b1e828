//! How many threads a collection gets.
//!
//! Whether helpers pay depends on the shape of the data, on the distance between cores and on what else the machine
//! is doing. So minor collections are timed, and go on alone for a while when helpers have not made them faster.

use std::num::NonZeroUsize;
use std::time::Duration;

use super::minor::Survival;

/// The work that earns a minor collection each of its threads, in objects. It takes about half a millisecond.
const MINOR_SHARE: u64 = 40_000;
/// Copying this many units costs as much as scanning an object.
const UNITS_IN_OBJECT: u64 = 64;
/// The occupied units that earn a full collection each of its threads: 4 MB.
const FULL_SHARE: u64 = 1 << 19;
/// Helpers have paid if the same work took less than this fraction of the time that it takes alone.
const WORTHWHILE: f64 = 0.85;
/// The most minor collections that run alone before helpers are tried again.
const LONGEST_REST: u32 = 16;
/// Under stress, one in this many collections is shared however small it is.
const STRESS_PERIOD: u32 = 7;

#[derive(Default)]
pub(super) struct Staffing {
    /// The most threads. Asking the system reads files, so that waits until it matters.
    pub limit: Option<NonZeroUsize>,
    stress: bool,
    collections: u32,
    /// That of the last minor collection, which the next is taken to be like.
    work: u64,
    /// The seconds for each unit of work in the last large minor collection that ran alone.
    pace_alone: Option<f64>,
    /// How many more run alone, and how many did after the last failure.
    resting: u32,
    last_rest: u32,
}

impl Staffing {
    pub fn new(stress: bool) -> Self {
        Self { stress, ..Self::default() }
    }

    pub fn for_minor(&mut self) -> usize {
        self.threads(if self.resting > 0 { 1 } else { self.work / MINOR_SHARE })
    }

    pub fn for_full(&mut self, used: u32) -> usize {
        self.threads(u64::from(used) / FULL_SHARE)
    }

    fn threads(&mut self, earned: u64) -> usize {
        self.collections = self.collections.wrapping_add(1);
        let least = if self.stress && self.collections.is_multiple_of(STRESS_PERIOD) { 2 } else { 1 };
        match earned.max(least) as usize {
            1 => 1,
            wanted => wanted.min(self.limit.get_or_insert_with(ijen_os::limits::processors).get()),
        }
    }

    pub fn after_minor(&mut self, survival: &Survival, time: Duration) {
        self.work = survival.scanned + survival.remembered + u64::from(survival.copied()) / UNITS_IN_OBJECT;
        let pace = time.as_secs_f64() / self.work as f64;
        if survival.threads == 1 {
            self.resting = self.resting.saturating_sub(1);
            self.pace_alone = Some(pace).filter(|_| self.work >= MINOR_SHARE).or(self.pace_alone);
        } else {
            let has_paid = self.pace_alone.is_none_or(|alone| pace < WORTHWHILE * alone);
            self.last_rest = if has_paid { 0 } else { (2 * self.last_rest).clamp(1, LONGEST_REST) };
            self.resting = self.last_rest;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The threads of 100 equal minor collections, which take 10 ms alone.
    fn threads(scanned: u64, shared_milliseconds: u64) -> Vec<usize> {
        let mut staffing = Staffing { limit: NonZeroUsize::new(8), ..Staffing::default() };
        let collect = |_| {
            let threads = staffing.for_minor();
            let time = Duration::from_millis(if threads == 1 { 10 } else { shared_milliseconds });
            staffing.after_minor(&Survival { threads, scanned, ..Survival::default() }, time);
            threads
        };
        (0..100).map(collect).collect()
    }

    #[test]
    fn threads_follow_the_work() {
        assert_eq!([1000, 3 * MINOR_SHARE, 100 * MINOR_SHARE].map(|work| threads(work, 5)[99]), [1, 3, 8]);
    }

    #[test]
    fn helpers_that_do_not_pay_are_tried_only_now_and_then() {
        let shared = threads(100 * MINOR_SHARE, 11).into_iter().filter(|&threads| threads > 1).count();
        assert!((5..12).contains(&shared), "{shared}");
    }
}
