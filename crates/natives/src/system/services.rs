//! The natives of `VM`, `CDS` and `PreviewFeatures`.

use ijen_binding::{Bindings, absent, nanos_since_epoch, natives, nothing_to_do};
use ijen_runtime::{Thread, Thrown};

use crate::stack_walk;

const NANOS_PER_SECOND: i64 = 1_000_000_000;

pub(super) const VM: Bindings = Bindings {
    class: "jdk/internal/misc/VM",
    natives: natives![
        "initialize" | "initializeFromArchive" => nothing_to_do,
        "latestUserDefinedLoader0" => stack_walk::latest_user_defined_loader,
        "getNanoTimeAdjustment" => nanos_since,
    ],
    intrinsics: &[],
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

/// The nanoseconds since the given epoch second, or -1 to ask for a nearer one.
fn nanos_since(_: &mut Thread, second: i64) -> Result<i64, Thrown> {
    let nanos = nanos_since_epoch() - i128::from(second) * i128::from(NANOS_PER_SECOND);
    let whole_seconds = nanos.div_euclid(NANOS_PER_SECOND.into());
    Ok(if whole_seconds.abs() < 1 << 32 { nanos as i64 } else { -1 })
}

fn no_archive<T: Default>(_: &mut Thread) -> Result<T, Thrown> {
    Ok(T::default())
}

fn is_preview_enabled(t: &mut Thread) -> Result<bool, Thrown> {
    Ok(t.runtime().config().preview)
}
