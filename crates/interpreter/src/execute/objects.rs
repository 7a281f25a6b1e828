//! Allocation and type tests. The 32-bit operand is the class's id.

use ijen_heap::layout::{UNIT, array_size};
use ijen_runtime::{ClassId, RawRef};

use super::operands::{self, InFrame, Location, operation};
use crate::execute::slow;

operation!(
    /// Allocates an instance, whose size in allocation units is in field 1.
    New,
    |m, K| match m.allocate(ClassId(m.ip.operand()), m.ip.field(1).into(), None) {
        Some(object) => K::run(m.produce(object).advance(2)),
        None => m.slow(slow::new_object),
    }
);

operation!(NewArray<; const ELEMENT_SHIFT: u8>, |m, K| {
    let length = u32::try_from(InFrame::read::<i32>(m, 1, 2)).ok();
    let units = length.map(|length| (array_size(length, ELEMENT_SHIFT) / UNIT) as u32);
    match units.and_then(|units| m.allocate(ClassId(m.ip.operand()), units, length)) {
        Some(array) => K::run(m.produce(array).advance(2)),
        None => m.slow(slow::new_array),
    }
});

operation!(Constructed, |m, K| match operands::object::<InFrame>(m) {
    Some(object) if !m.entry(object).is_finalizable() => K::run(m.advance(2)),
    _ => m.slow(slow::register_finalizer),
});

operation!(
    /// A `checkcast` or an `instanceof`. Both give 0 for null, and do not resolve their class for it (JVMS §6.5).
    UnlinkedTypeTest,
    |m, K| match operands::object::<InFrame>(m) {
        None => K::run(m.produce(RawRef::NULL).advance(2)),
        Some(_) => m.slow(slow::test_type),
    }
);

operation!(CheckCast<A: Location>, |m, K| {
    let raw = A::read::<RawRef>(m, 1, 2);
    match m.object(raw) {
        Some(object) if m.is_instance(object, ClassId(m.ip.operand())) != Some(true) => m.slow_with(slow::test_type, 1),
        _ => K::run(m.produce(raw).advance(2)),
    }
});

operation!(InstanceOf<A: Location>, |m, K| {
    match operands::object::<A>(m).map_or(Some(false), |object| m.is_instance(object, ClassId(m.ip.operand()))) {
        Some(is_instance) => K::run(m.produce(is_instance).advance(2)),
        None => m.slow_with(slow::test_type, 1),
    }
});
