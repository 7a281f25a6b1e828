//! What a process uses as it runs, and whether its memory grows.

use std::fs;
use std::time::Duration;

use anyhow::{Result, ensure};

pub const INTERVAL: Duration = Duration::from_secs(1);
/// The unit of the times in `/proc`, on every Linux.
const TICK: Duration = Duration::from_millis(10);
/// Code is still being compiled late in a short run, and the allocator's free lists vary.
const TOLERATED_GROWTH_KIB: u64 = 8 << 10;

#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub resident_kib: u64,
    /// User and system time so far.
    pub processor_time: Duration,
}

impl Sample {
    /// `None` once the process has ended.
    pub fn of(pid: u32) -> Option<Self> {
        let read = |name| fs::read_to_string(format!("/proc/{pid}/{name}")).ok();
        let status = read("status")?;
        let stat = read("stat")?;
        let resident_kib = status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()?;
        let times = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
        let ticks: u32 = times.map(|ticks| ticks.parse::<u32>().ok()).sum::<Option<_>>()?;
        Some(Self { resident_kib, processor_time: TICK * ticks })
    }
}

/// The resident peak of each sixth of a run.
pub struct Peaks([u64; 6]);

impl Peaks {
    pub fn of(samples: &[Sample]) -> Self {
        let part = |index: usize| &samples[index * samples.len() / 6..(index + 1) * samples.len() / 6];
        Self(std::array::from_fn(|index| part(index).iter().map(|sample| sample.resident_kib).max().unwrap_or(0)))
    }

    /// Fails if the last third of the run took more memory than all before it.
    pub fn expect_flat(&self) -> Result<()> {
        let (before, last) = self.0.split_at(4);
        let peak = |part: &[u64]| part.iter().copied().max().unwrap_or(0);
        ensure!(peak(last) <= peak(before) + TOLERATED_GROWTH_KIB, "resident memory grows: {self}");
        Ok(())
    }
}

impl std::fmt::Display for Peaks {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} MB", self.0.map(|kib| (kib * 1024 / 1_000_000).to_string()).join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn warming_up_is_flat_and_a_leak_is_not() {
        let is_flat = |megabytes: fn(u64) -> u64| {
            let sample = |second| Sample { resident_kib: megabytes(second) << 10, ..Sample::default() };
            Peaks::of(&(0..60).map(sample).collect::<Vec<_>>()).expect_flat().is_ok()
        };
        assert!(is_flat(|second| 10 * second.min(20) + second % 7));
        assert!(!is_flat(|second| 100 + second / 2));
    }

    #[test]
    fn this_process_is_resident() {
        assert!(Sample::of(std::process::id()).unwrap().resident_kib > 0);
    }
}
