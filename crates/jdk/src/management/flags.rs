//! The facts about this VM that programs ask `HotSpotDiagnosticMXBean` for, under HotSpot's names. None can be set.

use ijen_classfile::BasicType;
use ijen_runtime::{Context, Handle, Thread, Thrown, Value};

use crate::binding::{Bindings, natives};
use crate::classes::boxed;
use crate::execution::nothing_to_do;
use crate::known::{KnownClass, KnownField, KnownMethod, Reference};

pub(super) const FLAG: Bindings = Bindings {
    class: "com/sun/management/internal/Flag",
    natives: natives![
        "initialize" => nothing_to_do,
        "getInternalFlagCount" => |t: &mut Thread| Ok(flags(t).len() as i32),
        "getFlags" => fill_flags,
    ],
    intrinsics: &[],
};

fn flags(context: &Context) -> [(&'static str, BasicType, Value); 4] {
    let number = |name, value: usize| (name, BasicType::Long, Value::Long(value as i64));
    [
        number("MaxHeapSize", context.heap().limit()),
        number("ObjectAlignmentInBytes", ijen_heap::layout::UNIT),
        number("ThreadStackSize", context.runtime().config().stack_size >> 10),
        ("UseCompressedOops", BasicType::Boolean, true.into()),
    ]
}

/// Fills `found` with the flags that have one of these names, or with all, and returns their number.
fn fill_flags(t: &mut Thread, names: Option<Handle>, found: Handle) -> Result<i32, Thrown> {
    const ORIGIN: &str = "com/sun/management/VMOption$Origin";
    static NEW: KnownMethod = KnownMethod::new(
        FLAG.class,
        "<init>",
        "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V",
    );

    let origins = KnownClass::new(ORIGIN).initialize(t)?;
    let origin = KnownField::<Reference>::new(ORIGIN, "OTHER").load(t, t.root(t.mirror(origins)));
    let is_wanted = |name: &str| {
        names.map(|names| t.obj(names)).is_none_or(|names| {
            (0..names.len()).filter_map(|index| names.ref_element(index)).any(|it| t.text(it) == name.into())
        })
    };
    let wanted: Vec<_> = flags(t).into_iter().filter(|(name, ..)| is_wanted(name)).take(t.obj(found).len()).collect();
    for (index, &(name, kind, value)) in wanted.iter().enumerate() {
        let (name, value, writable, external) = (t.new_string(name)?, boxed(t, kind, value)?, false, true);
        let flag = NEW.construct(t, &[name.into(), value.into(), writable.into(), external.into(), origin.into()])?;
        t.obj(found).set_ref_element(index, Some(t.obj(flag)));
    }
    Ok(wanted.len() as i32)
}
