//! `GcInfo`: the times of one pause, and each pool's usage before and after it.

use std::time::Instant;

use ijen_binding::{Bindings, KnownClass, KnownMethod, natives};
use ijen_classfile::BasicType;
use ijen_natives::reflection::boxed;
use ijen_runtime::{Handle, Thread, Thrown, Value};

use super::memory::{latest_of, usage_among};
use crate::figures::{Collection, Pool, Usages, uptime_at};

pub(super) const BUILDER: Bindings = Bindings {
    class: "com/sun/management/internal/GcInfoBuilder",
    natives: natives![
        "getNumGcExtAttributes" => |_: &mut Thread| Ok(1),
        "fillGcAttributeInfo" => describe_attributes,
        "getLastGcInfo0" => |t: &mut Thread, builder: Handle, bean: Handle| {
            latest_of(t, bean).map(|collection| new_gc_info(t, builder, &collection)).transpose()
        },
    ],
    intrinsics: &[],
};

/// The one attribute that `GcInfo` has beyond its standard ones, as on HotSpot.
fn describe_attributes(
    t: &mut Thread,
    _builder: Handle,
    _bean: Handle,
    _count: i32,
    names: Handle,
    types: Handle,
    descriptions: Handle,
) -> Result<(), Thrown> {
    for (array, text) in [(names, "GcThreadCount"), (descriptions, "The most threads that a pause uses")] {
        let text = t.new_string(text)?;
        t.set_element(t.obj(array), 0, Some(t.obj(text)));
    }
    t.obj(types).set_element(0, u16::from(b'I'));
    Ok(())
}

fn new_usages(t: &mut Thread, usages: &Usages) -> Result<Value, Thrown> {
    static USAGE: KnownClass = KnownClass::new("java/lang/management/MemoryUsage");
    let class = USAGE.load(t)?;
    t.new_object_array(class, Pool::ALL, |t, pool| usage_among(t, pool, usages).map(Some)).map(Value::from)
}

pub(super) fn new_gc_info(t: &mut Thread, builder: Handle, collection: &Collection) -> Result<Handle, Thrown> {
    static NEW: KnownMethod = KnownMethod::new(
        "com/sun/management/GcInfo",
        "<init>",
        "(Lcom/sun/management/internal/GcInfoBuilder;JJJ[Ljava/lang/management/MemoryUsage;\
         [Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V",
    );
    let Collection { pause, before, after, count, .. } = collection;
    let millis = |moment: Instant| Value::Long(uptime_at(moment).as_millis() as i64);
    let threads = t.runtime().config().collector_threads.unwrap_or_else(ijen_os::limits::processors).get();
    let values = [Value::Int(threads as i32)];
    let attributes = t.new_object_array(t.core().object, values, |t, value| boxed(t, BasicType::Int, value))?;
    let args = [
        builder.into(),
        Value::Long(count.cast_signed()),
        millis(pause.start),
        millis(pause.start + pause.duration),
        new_usages(t, before)?,
        new_usages(t, after)?,
        attributes.into(),
    ];
    NEW.construct(t, &args)
}
