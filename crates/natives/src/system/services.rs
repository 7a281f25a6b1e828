//! The natives of `VM`, `CDS` and `PreviewFeatures`.

use ijen_binding::{Bindings, absent, intrinsics, natives, nothing_to_do};
use ijen_os::clock::Clock;
use ijen_runtime::{Context, Thread, Thrown};

use crate::stack_walk;

const NANOS_PER_SECOND: i64 = 1_000_000_000;

pub(super) const VM: Bindings = Bindings {
    class: "jdk/internal/misc/VM",
    natives: natives![
        "initialize" | "initializeFromArchive" => nothing_to_do,
        "latestUserDefinedLoader0" => stack_walk::latest_user_defined_loader,
    ],
    intrinsics: intrinsics!["getNanoTimeAdjustment" => |_context: &Context, second: i64| nanos_since(second).unwrap_or(-1)],
};

/// Class data sharing is always off: no archive of HotSpot's kind is read or written.
pub(super) const CDS: Bindings = Bindings {
    class: "jdk/internal/misc/CDS",
    natives: natives![
        "isDumpingClassList0" | "isDumpingArchive0" | "isSharingEnabled0" | "needsClassInitBarrier0" => absent,
        "getCDSConfigStatus" => no_archive::<i32>,
        "getRandomSeedForDumping" => no_archive::<i64>,
        "initializeFromArchive" => nothing_to_do,
    ],
    intrinsics: &[],
};

pub(super) const PREVIEW_FEATURES: Bindings = Bindings {
    class: "jdk/internal/misc/PreviewFeatures",
    natives: natives!["isPreviewEnabled" => is_preview_enabled],
    intrinsics: &[],
};

/// The nanoseconds since the given epoch second; `None` to ask for a nearer one.
fn nanos_since(second: i64) -> Option<i64> {
    let nanos = Clock::WALL.read()?.checked_sub(second.checked_mul(NANOS_PER_SECOND)?)?;
    (nanos.div_euclid(NANOS_PER_SECOND).abs() < 1 << 32).then_some(nanos)
}

fn no_archive<T: Default>(_: &mut Thread) -> Result<T, Thrown> {
    Ok(T::default())
}

fn is_preview_enabled(t: &mut Thread) -> Result<bool, Thrown> {
    Ok(t.runtime().config().preview)
}
