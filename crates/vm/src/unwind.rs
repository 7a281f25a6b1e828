//! Keeps an embedder's panic out of the VM.

use std::panic::{self, AssertUnwindSafe};
use std::process;

/// Runs a callback of the embedder, and aborts the process if it panics. Unwinding through the VM would leave Java
/// frames and class states half changed, and safe code could catch the panic and go on with them.
pub(crate) fn abort_on_panic<T>(callback: impl FnOnce() -> T) -> T {
    panic::catch_unwind(AssertUnwindSafe(callback)).unwrap_or_else(|_payload| process::abort())
}
