//! `jdk.internal.misc.Unsafe`, whose callers vouch for every address that they pass.

pub(super) mod access;
mod address;
pub(super) mod memory;
pub(super) mod scoped;

const UNSAFE: &str = "jdk/internal/misc/Unsafe";
