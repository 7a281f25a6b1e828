//! The `-XX:` options.

use anyhow::{Context, Result, bail};
use ijen_vm::{HeapLimit, Options};

use super::words::size;

/// Applies the option `-XX:{text}`.
pub fn apply(text: &str, options: &mut Options) -> Result<()> {
    let improper = || format!("Improperly specified VM option '{text}'");
    match text.split_once('=') {
        Some(("GCStress", value)) => options.gc_stress = Some(value.parse().ok().with_context(improper)?),
        Some(("MaxHeapSize", value)) => options.heap_limit = HeapLimit::Bytes(size(value).with_context(improper)?),
        _ => bail!("Unrecognized VM option '{}'", text.trim_start_matches(['+', '-'])),
    }
    Ok(())
}
