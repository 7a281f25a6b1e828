//! Sets the fields of [`Options`] from the `-XX:` flags. A flag without a field is read by the code that it affects.

use std::num::NonZero;

use ijen_jdk::DynamicAgents;

use super::ArgumentError;
use crate::{HeapLimit, Options, Verification};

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
        self.compiler.threads = flags.number("CICompilerCount").and_then(NonZero::new);
        self.compiler.waits = flags.is_off("BackgroundCompilation");
        self.compiler.deoptimization_stress = flags.number("DeoptimizationStress").and_then(NonZero::new);
        self.compiler.avx_level = flags.number("UseAVX");
        self.compiler.prints = flags.is_on("PrintCompilation");
        self.compiler.prints_inlining = flags.is_on("PrintInlining");
        self.compiler.prints_deoptimization = flags.is_on("TraceDeoptimization");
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

        let initial = self.given_initial_heap();
        match self.flags.number("MaxHeapSize").filter(|&bytes| bytes > 0) {
            Some(limit) if limit < initial => return Err(ArgumentError::InitialHeap),
            Some(limit) => self.heap_limit = HeapLimit::Bytes(limit),
            None if initial > 0 => self.heap_limit = HeapLimit::Bytes(initial.max(self.max_heap())),
            None => {}
        }
        Ok(())
    }
}
