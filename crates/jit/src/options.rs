//! The compiler's settings.

use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::LazyLock;
use std::thread::available_parallelism;

use crate::MethodFilter;

/// The settings of a [`crate::Jit`].
#[derive(Clone, Debug)]
pub struct Options {
    /// How many calls of a method, or iterations of a loop, make it worth compiling. The other thresholds follow from it.
    pub threshold: u32,
    /// The most threads that compile; without it, one for every two processors.
    pub threads: Option<NonZeroUsize>,
    /// Makes a thread wait for the code that it asks for, and has each graph checked.
    pub waits: bool,
    /// Makes compiled code deoptimize at about every Nth of its checks, to test the VM.
    pub deoptimization_stress: Option<NonZeroU32>,
    /// The newest AVX that code may use, as `-XX:UseAVX` numbers them; without it, what the processor has.
    pub avx_level: Option<u32>,
    /// Prints a line on standard output for each compilation.
    pub prints: bool,
    /// Prints a line for each call that an optimizing compilation has considered inlining.
    pub prints_inlining: bool,
    /// Prints a line for each failed speculation, and for code that is dropped.
    pub prints_deoptimization: bool,
    /// Names the code for `perf`, in `/tmp/perf-PID.map`.
    pub perf_map: bool,
    /// Which methods are not compiled, not inlined, or printed. Cached code ignores it, so do not combine the two.
    pub filter: MethodFilter,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            threshold: 2_500,
            threads: None,
            waits: false,
            deoptimization_stress: None,
            avx_level: None,
            prints: false,
            prints_inlining: false,
            prints_deoptimization: false,
            perf_map: false,
            filter: MethodFilter::default(),
        }
    }
}

impl Options {
    /// What code with counters takes from its countdown between two requests to the compiler.
    pub(crate) fn countdown(&self) -> u32 {
        self.threshold.saturating_mul(4).min(i32::MAX.cast_unsigned())
    }

    pub(crate) fn max_threads(&self) -> usize {
        const MOST: usize = 4;
        static DEFAULT: LazyLock<usize> =
            LazyLock::new(|| available_parallelism().map_or(1, |it| (it.get() / 2).clamp(1, MOST)));
        self.threads.map_or_else(|| *DEFAULT, NonZeroUsize::get)
    }

    /// The count at which a profile of a step is believed.
    pub(crate) fn enough(&self) -> f32 {
        (self.threshold as f32 / 4.0).clamp(1.0, 50.0)
    }
}
