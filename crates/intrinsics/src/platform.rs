//! What the library asks about the processor.

use ijen_binding::{Bindings, natives};
use ijen_runtime::{ClassRef, Thread, Thrown};

pub(crate) const STRING_UTF16: Bindings = Bindings {
    class: "java/lang/StringUTF16",
    natives: natives!["isBigEndian" => |_: &mut Thread| Ok(cfg!(target_endian = "big"))],
    intrinsics: &[],
};

pub(crate) const ATOMIC_LONG: Bindings = Bindings {
    class: "java/util/concurrent/atomic/AtomicLong",
    natives: natives!["VMSupportsCS8" => |_: &mut Thread| Ok(cfg!(target_has_atomic = "64"))],
    intrinsics: &[],
};

pub(crate) const VECTOR_SUPPORT: Bindings = Bindings {
    class: "jdk/internal/vm/vector/VectorSupport",
    natives: natives![
        "registerNatives" => |_: &mut Thread| Ok(0),
        "getMaxLaneCount" => max_lane_count,
        "getCPUFeatures" => |t: &mut Thread| t.new_string(""),
    ],
    intrinsics: &[],
};

/// The library reads -1 as no support, and then prefers its smallest shape.
fn max_lane_count(_: &mut Thread, lane: ClassRef) -> Result<i32, Thrown> {
    let bytes = ijen_regcode::vectors::preferred_bytes().filter(|_| lane.is_primitive());
    Ok(bytes.and_then(|bytes| bytes.checked_div(lane.basic_type().size())).map_or(-1, |count| count as i32))
}
