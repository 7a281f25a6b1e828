//! Array elements.

use ijen_heap::Primitive;
use ijen_runtime::{BOOLEAN_ARRAY_ID, RawRef};

use super::operands::{self, Location, Reference, Stored, Word, operation};
use super::{Exit, Machine, Object};
use crate::execute::slow;

/// A type that can be read from a field or an array.
pub(crate) trait Loaded: Word + Primitive {}
impl<T: Word + Primitive> Loaded for T {}

/// Runs `access` on the array in field 1 and the offset of the element in field 2, or throws.
#[inline(always)]
fn with_element<A: Location, I: Location>(m: Machine, size: usize, access: impl FnOnce(Object, usize) -> Exit) -> Exit {
    let Some(array) = operands::object::<A>(m) else { return m.slow(slow::null_pointer) };
    let index = I::read::<i32>(m, 2, 2);
    match array.element(index, size) {
        Some(offset) => access(array, offset),
        None => m.slow_with(slow::out_of_bounds, index.cast_unsigned().into()),
    }
}

operation!(Length<A: Location>, |m, K| match operands::object::<A>(m) {
    Some(array) => K::run(m.produce(array.length().cast_signed()).advance(2)),
    None => m.slow(slow::null_pointer),
});

operation!(Load<T: Loaded, A: Location, I: Location>, |m, K| {
    with_element::<A, I>(m, size_of::<T>(), #[inline(always)] |array, offset| K::run(m.produce(array.get::<T>(offset)).advance(2)))
});

operation!(Store<T: Stored, V: Location, A: Location, I: Location>, |m, K| {
    with_element::<A, I>(m, size_of::<T>(), #[inline(always)] |array, offset| {
        V::read::<T>(m, 0, 2).store::<K>(m.advance(2), array, offset)
    })
});

operation!(
    /// JVMS §6.5 bastore: a `boolean[]` keeps only the lowest bit.
    StoreByte<V: Location, A: Location, I: Location>,
    |m, K| with_element::<A, I>(m, 1, #[inline(always)] |array, offset| {
        array.set(offset, V::read::<i8>(m, 0, 2) & if array.class_id() == BOOLEAN_ARRAY_ID { 1 } else { -1 });
        K::run(m.advance(2))
    })
);

operation!(StoreReference<V: Location, A: Location, I: Location>, |m, K| {
    with_element::<A, I>(m, size_of::<RawRef>(), #[inline(always)] |array, offset| {
        let value = V::read::<Reference>(m, 0, 2);
        let class = m.entry(array);
        if let Some(element) = m.object(value.0)
            && !class.holds_anything()
            && m.is_instance(element, class.component()) != Some(true)
        {
            return m.slow_with(slow::store_checked, offset as u64);
        }
        value.store::<K>(m.advance(2), array, offset)
    })
});
