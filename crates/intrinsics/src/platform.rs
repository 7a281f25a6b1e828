//! What the library asks about the processor.

use ijen_binding::{Bindings, natives};
use ijen_runtime::{Thread, Thrown};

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

/// No vector operation is compiled to vector instructions, so the library runs its scalar code.
pub(crate) const VECTOR_SUPPORT: Bindings = Bindings {
    class: "jdk/internal/vm/vector/VectorSupport",
    natives: natives![
        "registerNatives" => |_: &mut Thread| Ok(0),
        "getMaxLaneCount" => no_vector_lanes,
        "getCPUFeatures" => |t: &mut Thread| t.new_string(""),
    ],
    intrinsics: &[],
};

/// The library reads -1 as no support, and then prefers its smallest shape.
fn no_vector_lanes(_: &mut Thread) -> Result<i32, Thrown> {
    Ok(-1)
}
