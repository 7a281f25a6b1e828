//! The `-XX:` options.

use anyhow::{Context, Result, bail};
use ijen_vm::{DynamicAgents, HeapLimit, Verification};

use super::vm_options::Draft;
use super::words::size;

/// HotSpot's options that tune or report on parts of it that ijen does not have. A `*` stands for any ending.
const WITHOUT_EFFECT: &str = include_str!("tuning.txt");

/// Applies the option `-XX:{text}`.
pub fn apply(text: &str, draft: &mut Draft) -> Result<()> {
    let bare = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (name, value) = bare.split_once(['=', ':']).unwrap_or((bare, ""));
    let improper = || format!("Improperly specified VM option '{bare}'");
    let number = || size(value).with_context(improper);
    let switch = || (bare != text && bare == name).then(|| text.starts_with('+')).with_context(improper);
    let options = &mut draft.options;
    match name {
        "GCStress" => options.gc_stress = Some(value.parse().ok().with_context(improper)?),
        "DeoptimizationStress" => {
            options.compiler.deoptimization_stress = Some(value.parse().ok().with_context(improper)?)
        }
        "JitThreshold" => options.compiler.threshold = value.parse().ok().with_context(improper)?,
        "BackgroundCompilation" => options.compiler.waits = !switch()?,
        "PrintCompilation" => options.compiler.prints = switch()?,
        "DumpPerfMapAtExit" => options.compiler.perf_map = switch()?,
        "UseCompiler" => options.only_interprets = !switch()?,
        "MaxHeapSize" => draft.max_heap = Some(number()?),
        "MaxMetaspaceSize" => options.class_space = Some(number()?),
        "MaxRAM" => options.memory = Some(number()?),
        "InitialHeapSize" => draft.initial_heap = number()?,
        "MaxRAMPercentage" => {
            let percent = value.parse().ok().filter(|percent| (0.0..=100.0).contains(percent));
            options.heap_limit = HeapLimit::Percent(percent.with_context(improper)?);
        }
        "ThreadStackSize" => options.stack_size = Some(number()?.saturating_mul(1024)).filter(|&size| size > 0),
        "ActiveProcessorCount" if value == "-1" => options.processors = None,
        "ActiveProcessorCount" => options.processors = Some(value.parse().ok().with_context(improper)?),
        "ParallelGCThreads" => {
            options.collector_threads = std::num::NonZero::new(value.parse().ok().with_context(improper)?)
        }
        "MaxDirectMemorySize" => draft.set_property("sun.nio.MaxDirectMemorySize", number()?.to_string()),
        "AutoBoxCacheMax" => draft.set_property("java.lang.Integer.IntegerCache.high", number()?.to_string()),
        "MaxJavaStackTraceDepth" if value == "0" => options.trace_depth = Some(usize::MAX),
        "MaxJavaStackTraceDepth" => options.trace_depth = Some(number()?),
        "ShowCodeDetailsInExceptionMessages" => options.hides_null_details = !switch()?,
        "ExitOnOutOfMemoryError" => options.exits_on_full_heap = switch()?,
        "PrintTouchedMethodsAtExit" => options.prints_touched_methods = switch()?,
        "DisableAttachMechanism" => options.agents.refuses_attach = switch()?,
        "EnableDynamicAgentLoading" => {
            options.agents.dynamic = if switch()? { DynamicAgents::Allowed } else { DynamicAgents::Refused };
        }
        "ReduceSignalUsage" => options.leaves_signals = switch()?,
        "BytecodeVerificationRemote" => {
            options.verification = if switch()? { Verification::Remote } else { Verification::None };
        }
        "StartFlightRecording" | "OnOutOfMemoryError" | "CrashOnOutOfMemoryError" | "Flags" | "VMOptionsFile"
            if !text.starts_with('-') =>
        {
            bail!("Error: ijen does not support -XX:{name}")
        }
        _ if has_no_effect(name) && text == name => bail!("Missing +/- setting for VM option '{name}'"),
        _ if has_no_effect(name) || draft.tolerates_unknown => {}
        _ => bail!("Unrecognized VM option '{bare}'"),
    }
    Ok(())
}

fn has_no_effect(name: &str) -> bool {
    let matches = |known: &str| known.strip_suffix('*').map_or(known == name, |start| name.starts_with(start));
    WITHOUT_EFFECT.split_whitespace().any(matches)
}
