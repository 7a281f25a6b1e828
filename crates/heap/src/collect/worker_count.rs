//! Chooses the number of worker threads for each collection.
//!
//! Whether more workers are faster depends on the shape of the data, on the distance between cores and on what else the
//! machine is doing. So minor collections are timed, and fall back to one thread for a while when a parallel one was no
//! faster.

use std::num::NonZeroUsize;
use std::time::Duration;

use super::minor::MinorStats;

/// A minor collection gets one worker for this much work, counted in objects. That takes about half a millisecond.
const MINOR_WORK_PER_WORKER: u64 = 40_000;
/// A full collection gets one worker for this many occupied units: 4 MB.
const FULL_UNITS_PER_WORKER: u64 = 1 << 19;
/// A parallel collection counts as faster if it took less than this fraction of the serial time for the same work.
const MAX_PARALLEL_TIME_RATIO: f64 = 0.85;
/// The most serial minor collections before a parallel one is tried again.
const MAX_BACKOFF: u32 = 16;
/// Under stress, one in this many collections is parallel however small it is.
const STRESS_PERIOD: u32 = 7;

#[derive(Default)]
pub(super) struct WorkerCount {
    /// The most workers. It defaults to the number of processors, which is found lazily because that reads files.
    pub limit: Option<NonZeroUsize>,
    stress: bool,
    collections: u32,
    /// The work of the last minor collection, which is the estimate for the next.
    work: u64,
    /// The seconds per unit of work in the last large serial minor collection.
    serial_cost: Option<f64>,
    /// How many more minor collections run serially before a parallel one is tried.
    serial_minors_left: u32,
    /// The length of the current run of serial collections. It doubles after each parallel one that was no faster.
    backoff: u32,
}

impl WorkerCount {
    pub fn new(stress: bool) -> Self {
        Self { stress, ..Self::default() }
    }

    pub fn for_minor(&mut self) -> usize {
        self.threads(if self.serial_minors_left > 0 { 1 } else { self.work / MINOR_WORK_PER_WORKER })
    }

    pub fn for_full(&mut self, used: u32) -> usize {
        self.threads(u64::from(used) / FULL_UNITS_PER_WORKER)
    }

    fn threads(&mut self, useful: u64) -> usize {
        self.collections = self.collections.wrapping_add(1);
        let min = if self.stress && self.collections.is_multiple_of(STRESS_PERIOD) { 2 } else { 1 };
        match useful.max(min) as usize {
            1 => 1,
            wanted => wanted.min(self.limit.get_or_insert_with(ijen_os::limits::processors).get()),
        }
    }

    pub fn after_minor(&mut self, minor_stats: &MinorStats, time: Duration) {
        self.work = minor_stats.visits() + minor_stats.roots;
        let cost = time.as_secs_f64() / self.work as f64;
        if minor_stats.threads == 1 {
            self.serial_minors_left = self.serial_minors_left.saturating_sub(1);
            if self.work >= MINOR_WORK_PER_WORKER {
                self.serial_cost = Some(cost);
            }
        } else {
            let was_faster = self.serial_cost.is_none_or(|serial| cost < MAX_PARALLEL_TIME_RATIO * serial);
            self.backoff = if was_faster { 0 } else { (2 * self.backoff).clamp(1, MAX_BACKOFF) };
            self.serial_minors_left = self.backoff;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The threads of 100 equal minor collections, which take 10 ms on one thread.
    fn threads(scanned: u64, parallel_milliseconds: u64) -> Vec<usize> {
        let mut worker_count = WorkerCount { limit: NonZeroUsize::new(8), ..WorkerCount::default() };
        let collect = |_| {
            let threads = worker_count.for_minor();
            let time = Duration::from_millis(if threads == 1 { 10 } else { parallel_milliseconds });
            worker_count.after_minor(&MinorStats { threads, scanned, ..MinorStats::default() }, time);
            threads
        };
        (0..100).map(collect).collect()
    }

    #[test]
    fn threads_follow_the_work() {
        assert_eq!(
            [1000, 3 * MINOR_WORK_PER_WORKER, 100 * MINOR_WORK_PER_WORKER].map(|work| threads(work, 5)[99]),
            [1, 3, 8]
        );
    }

    #[test]
    fn workers_that_gain_nothing_are_tried_only_now_and_then() {
        let parallel = threads(100 * MINOR_WORK_PER_WORKER, 11).into_iter().filter(|&threads| threads > 1).count();
        assert!((5..12).contains(&parallel), "{parallel}");
    }
}
