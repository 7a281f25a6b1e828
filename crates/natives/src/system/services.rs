//! The natives of `VM`, `CDS`, `PreviewFeatures` and `Perf`.

use ijen_binding::{Bindings, KnownMethod, Unused, absent, nanos_since_epoch, natives, nothing_to_do, uptime};
use ijen_classfile::BasicType;
use ijen_runtime::{Exception, Handle, Thread, Thrown};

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

/// No other process can read the counters, so each is a buffer on the heap.
pub(super) const PERF: Bindings = Bindings {
    class: "jdk/internal/perf/Perf",
    natives: natives![
        "registerNatives" | "detach" => nothing_to_do,
        "attach" | "attach0" => attach_to_counters,
        "createLong" => new_long_counter,
        "createByteArray" => new_bytes_counter,
        "highResCounter" => ticks,
        "highResFrequency" => ticks_per_second,
    ],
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

fn attach_to_counters(t: &mut Thread) -> Result<Handle, Thrown> {
    Err(t.throw(Exception::IllegalArgumentException, "ijen does not share performance counters"))
}

fn new_long_counter(
    t: &mut Thread,
    _perf: Unused,
    _name: Handle,
    _variability: i32,
    _units: i32,
    value: i64,
) -> Result<Option<Handle>, Thrown> {
    let bytes = t.new_primitive_array(BasicType::Byte, &value.to_ne_bytes())?;
    wrap(t, bytes)
}

fn new_bytes_counter(
    t: &mut Thread,
    _perf: Unused,
    _name: Handle,
    _variability: i32,
    _units: i32,
    value: Handle,
    capacity: i32,
) -> Result<Option<Handle>, Thrown> {
    let bytes = t.new_array(t.core().array_of(BasicType::Byte), capacity)?;
    let from = t.obj(value);
    let to = t.obj(bytes);
    // SAFETY: both are `byte[]`, and the count is within both.
    unsafe { from.copy_elements(0, to, 0, from.len().min(to.len())) };
    wrap(t, bytes)
}

fn wrap(t: &mut Thread, bytes: Handle) -> Result<Option<Handle>, Thrown> {
    static WRAP: KnownMethod = KnownMethod::new("java/nio/ByteBuffer", "wrap", "([B)Ljava/nio/ByteBuffer;");
    Ok(WRAP.call(t, &[bytes.into()])?.handle())
}

fn ticks(_: &mut Thread) -> Result<i64, Thrown> {
    Ok(uptime().as_nanos() as i64)
}

fn ticks_per_second(_: &mut Thread) -> Result<i64, Thrown> {
    Ok(NANOS_PER_SECOND)
}
