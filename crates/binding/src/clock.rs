//! The wall clock, and the age of the VM.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::jdk;

/// The wall-clock time in nanoseconds since the Unix epoch; negative before it.
pub fn nanos_since_epoch() -> i128 {
    match SystemTime::now().duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_nanos() as i128,
        Err(before) => -(before.duration().as_nanos() as i128),
    }
}

/// The time since the VM started.
pub fn uptime() -> Duration {
    jdk().started.elapsed()
}

/// When the VM started, in milliseconds since the Unix epoch.
pub fn start_millis() -> i64 {
    ((nanos_since_epoch() - uptime().as_nanos() as i128) / 1_000_000) as i64
}
