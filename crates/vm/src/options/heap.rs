//! The size of the heap, from the options and the memory of the machine.

use std::time::Duration;

use ijen_heap::Heap;
use ijen_os::limits;

use super::Options;

/// The heap's initial size unless one is given.
const INITIAL_HEAP: usize = 8 << 20;

/// How large the heap may grow.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum HeapLimit {
    /// As on HotSpot: to a quarter of the memory, but in a small one to half of it or 126 MB, whichever is less.
    /// `MaxRAMPercentage` and `MinRAMPercentage` in [`Options::flags`] replace those shares.
    #[default]
    Automatic,
    /// Up to this many bytes.
    Bytes(usize),
    /// Up to this percentage of the memory.
    Percent(f64),
}

impl Options {
    /// The heap's limit in bytes. One that is derived from the memory stays within 32 GB, and leaves room in `ulimit -v`.
    pub fn max_heap(&self) -> usize {
        /// Roughly the address space of the JDK's image and the VM's own tables and threads.
        const NON_HEAP_SPACE: usize = 256 << 20;
        let wanted = match self.heap_limit {
            HeapLimit::Bytes(bytes) => return bytes,
            HeapLimit::Percent(percent) => (self.memory() as f64 * percent / 100.0) as usize,
            HeapLimit::Automatic => {
                const SMALL_HEAP: usize = 126 << 20;
                let memory = self.memory() as f64;
                let if_small = memory * self.share_of_memory("MinRAMPercentage", "MinRAMFraction").unwrap_or(0.5);
                let usual = memory * self.share_of_memory("MaxRAMPercentage", "MaxRAMFraction").unwrap_or(0.25);
                if (if_small as usize) < SMALL_HEAP { if_small as usize } else { SMALL_HEAP.max(usual as usize) }
            }
        };
        let max = limits::address_space().map_or(usize::MAX, |limit| limit.saturating_sub(NON_HEAP_SPACE) / 2);
        (wanted.min(max) >> 20 << 20).clamp(8 << 20, Heap::MAX_LIMIT)
    }

    fn memory(&self) -> usize {
        match self.memory {
            Some(bytes) => bytes,
            None if self.flags.is_off("UseContainerSupport") => limits::physical_memory() as usize,
            None => limits::memory() as usize,
        }
    }

    /// A share of the memory, from 0 to 1, that is given as a percentage or as a divisor.
    fn share_of_memory(&self, percentage: &str, fraction: &str) -> Option<f64> {
        let divided = || self.flags.number::<u32>(fraction).map(|divisor| 1.0 / f64::from(divisor));
        self.flags.double(percentage).map(|percent| percent / 100.0).or_else(divided)
    }

    /// The initial size that a flag asks for, or zero.
    pub(crate) fn given_initial_heap(&self) -> usize {
        self.flags.number("InitialHeapSize").max(self.flags.number("MinHeapSize")).unwrap_or(0)
    }

    pub(crate) fn heap_config(&self) -> ijen_heap::Config {
        let defaults = ijen_heap::Config::default();
        let limit = self.max_heap();
        let initial = match self.share_of_memory("InitialRAMPercentage", "InitialRAMFraction") {
            _ if self.given_initial_heap() > 0 => self.given_initial_heap(),
            Some(share) => (self.memory() as f64 * share) as usize >> 20 << 20,
            None => INITIAL_HEAP,
        };
        let soft_limit = self.flags.number("SoftMaxHeapSize").filter(|&bytes| bytes > 0);
        ijen_heap::Config {
            limit,
            soft_limit: soft_limit.or(self.memory.map(Heap::soft_limit_within)),
            pause_goal: self.flags.number("MaxGCPauseMillis").map_or(defaults.pause_goal, Duration::from_millis),
            initial: initial.min(limit),
            pre_touches: self.flags.is_on("AlwaysPreTouch"),
            huge_pages: !self.flags.is_off("UseTransparentHugePages"),
            soft_millis_per_mb: self.flags.number("SoftRefLRUPolicyMSPerMB").unwrap_or(defaults.soft_millis_per_mb),
            stress: self.gc_stress,
        }
    }
}
