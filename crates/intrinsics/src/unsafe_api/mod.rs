//! `jdk.internal.misc.Unsafe`, whose callers vouch for every address that they pass.

pub(super) mod access;
pub(super) mod memory;
mod place;
pub(super) mod scoped;

const UNSAFE: &str = "jdk/internal/misc/Unsafe";
