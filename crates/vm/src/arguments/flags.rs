//! Between the `-XX:` flags and the fields of [`Options`]. Flags without a field are read where they matter.

use std::num::NonZero;

use ijen_flags::Flags;
use ijen_jdk::DynamicAgents;
use ijen_runtime::Verification;

use super::ArgumentError;
use crate::{HeapLimit, Options};

/// The heap's initial size unless one is given.
const INITIAL_HEAP: usize = 8 << 20;

impl Options {
    pub(super) fn take_fields_from_flags(&mut self) -> Result<(), ArgumentError> {
        let flags = &self.flags;
        self.memory = flags.number("MaxRAM").filter(|&bytes| bytes > 0);
        self.class_space = flags.number("MaxMetaspaceSize");
        self.gc_stress = flags.number("GCStress").and_then(NonZero::new);
        self.collector_threads = flags.number("ParallelGCThreads").and_then(NonZero::new);
        self.processors = flags.number("ActiveProcessorCount").and_then(NonZero::new);
        self.stack_size = flags.number::<usize>("ThreadStackSize").filter(|&size| size > 0).map(|size| size << 10);

        self.only_interprets = flags.is_off("UseCompiler") || flags.number("TieredStopAtLevel") == Some(0);
        self.compiler.threshold = flags.number("JitThreshold").unwrap_or(self.compiler.threshold);
        self.compiler.waits = flags.is_off("BackgroundCompilation");
        self.compiler.deoptimization_stress = flags.number("DeoptimizationStress").and_then(NonZero::new);
        self.compiler.prints = flags.is_on("PrintCompilation");
        self.compiler.perf_map = flags.is_on("DumpPerfMapAtExit");

        self.trace_depth = match flags.number("MaxJavaStackTraceDepth") {
            Some(0) => Some(usize::MAX),
            depth => depth,
        };
        self.prints_touched_methods = flags.is_on("PrintTouchedMethodsAtExit");
        self.leaves_signals = flags.is_on("ReduceSignalUsage");
        self.agents.refuses_attach = flags.is_on("DisableAttachMechanism");
        self.agents.dynamic = match flags.switch("EnableDynamicAgentLoading") {
            None => DynamicAgents::Tolerated,
            Some(true) => DynamicAgents::Allowed,
            Some(false) => DynamicAgents::Refused,
        };
        if flags.is_on("BytecodeVerificationLocal") {
            self.verification = Verification::All;
        } else if flags.is_off("BytecodeVerificationRemote") {
            self.verification = Verification::None;
        }
        self.contention.is_restricted = !flags.is_off("RestrictContended");
        if flags.is_off("EnableContended") {
            self.contention.padding = 0;
        } else if let Some(bytes) = flags.number::<u16>("ContendedPaddingWidth") {
            if !bytes.is_multiple_of(8) {
                return Err(ArgumentError::Invalid(format!("ContendedPaddingWidth ({bytes}) must be a multiple of 8")));
            }
            self.contention.padding = bytes;
        }
        for (name, key) in [
            ("MaxDirectMemorySize", "sun.nio.MaxDirectMemorySize"),
            ("AutoBoxCacheMax", "java.lang.Integer.IntegerCache.high"),
        ] {
            if let Some(number) = flags.number::<u64>(name) {
                self.properties.push((key.into(), number.to_string().into()));
            }
        }

        let least = self.given_initial_heap();
        match self.flags.number("MaxHeapSize").filter(|&bytes| bytes > 0) {
            Some(limit) if limit < least => return Err(ArgumentError::InitialHeap),
            Some(limit) => self.heap_limit = HeapLimit::Bytes(limit),
            None if least > 0 => self.heap_limit = HeapLimit::Bytes(least.max(self.max_heap())),
            None => {}
        }
        Ok(())
    }

    /// A share of the memory, from 0 to 1, that is given as a percentage or as a divisor.
    pub(crate) fn share_of_memory(&self, percentage: &str, fraction: &str) -> Option<f64> {
        let divided = || self.flags.number::<u32>(fraction).map(|divisor| 1.0 / f64::from(divisor));
        self.flags.double(percentage).map(|percent| percent / 100.0).or_else(divided)
    }

    fn given_initial_heap(&self) -> usize {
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
        ijen_heap::Config {
            limit,
            initial: initial.min(limit),
            pre_touches: self.flags.is_on("AlwaysPreTouch"),
            huge_pages: !self.flags.is_off("UseTransparentHugePages"),
            soft_millis_per_mb: self.flags.number("SoftRefLRUPolicyMSPerMB").unwrap_or(defaults.soft_millis_per_mb),
            stress: self.gc_stress,
        }
    }

    /// The flags that a VM with these options reports: those that were given, and what it derives.
    pub fn final_flags(&self) -> Flags {
        self.flags_with(&self.heap_config())
    }

    pub(crate) fn flags_with(&self, heap: &ijen_heap::Config) -> Flags {
        let mut flags = self.flags.clone();
        flags.derive("MaxHeapSize", heap.limit);
        flags.derive("InitialHeapSize", heap.initial);
        for (name, bytes) in [("MinHeapSize", heap.initial), ("SoftMaxHeapSize", heap.limit)] {
            if flags.number(name).is_none_or(|given: usize| given == 0) {
                flags.derive(name, bytes);
            }
        }
        if let Some(bytes) = self.stack_size {
            flags.derive("ThreadStackSize", bytes.div_ceil(1024));
        }
        if !self.compiles() {
            flags.derive("UseCompiler", false);
        }
        if self.exits_on_full_heap {
            flags.derive("ExitOnOutOfMemoryError", true);
        }
        if self.hides_null_details {
            flags.derive("ShowCodeDetailsInExceptionMessages", false);
        }
        flags
    }
}
