//! `Arrays` and `ArraysSupport`. One body serves all element types, by their width.

use ijen_classfile::BasicType;
use ijen_runtime::{Args, ClassRef, Context, Intrinsic, Obj, Slot};

use super::strings::index;
use super::system::try_copy;
use super::view::{Plain, cells, mismatch, part, polynomial_hash, units, values};
use super::{intrinsic, intrinsics};
use crate::binding::Bindings;

const ARRAYS: &str = "java/util/Arrays";
const SUPPORT: &str = "jdk/internal/util/ArraysSupport";

const FILL: Intrinsic = |context, args| {
    // SAFETY: the method's descriptor has this argument.
    let array = unsafe { args.obj(context, 0) }?;
    fill(context, array, 0, array.len(), args, 1)
};
const FILL_RANGE: Intrinsic = |context, args| {
    fill(
        context,
        // SAFETY: the method's descriptor has this argument.
        unsafe { args.obj(context, 0) }?,
        // SAFETY: the method's descriptor has this argument.
        unsafe { args.get::<i32>(1) }.try_into().ok()?,
        // SAFETY: the method's descriptor has this argument.
        unsafe { args.get::<i32>(2) }.try_into().ok()?,
        args,
        3,
    )
};
const COPY: Intrinsic =
    intrinsic!(|context: &Context, array: Obj, end: usize| copy(context, array, 0, end, context.class_of(array))?);
const COPY_RANGE: Intrinsic = intrinsic!(|context: &Context, array: Obj, start: usize, end: usize| {
    copy(context, array, start, end, context.class_of(array))?
});
const EQUALS: Intrinsic = intrinsic!(|context: &Context, a: Obj, b: Obj| {
    let width = width_of(context, a)?;
    values::<u8>(a, width) == values::<u8>(b, width)
});
const MISMATCH: Intrinsic =
    intrinsic!(|context: &Context, a: Obj, b: Obj, count: usize| first_difference(context, a, 0, b, 0, count)?);
const MISMATCH_RANGE: Intrinsic =
    intrinsic!(|context: &Context, a: Obj, a_start: usize, b: Obj, b_start: usize, count: usize| {
        first_difference(context, a, a_start, b, b_start, count)?
    });

macro_rules! for_any_type {
    ($($type:literal)*) => {
        &[$(
            (concat!("fill([", $type, $type, ")"), FILL),
            (concat!("fill([", $type, "II", $type, ")"), FILL_RANGE),
            (concat!("copyOf([", $type, "I)"), COPY),
            (concat!("copyOfRange([", $type, "II)"), COPY_RANGE),
        )*]
    };
}

pub(super) const FILL_AND_COPY: Bindings = Bindings {
    class: ARRAYS,
    natives: &[],
    intrinsics: for_any_type!("Z" "B" "C" "S" "I" "J" "F" "D" "Ljava/lang/Object;"),
};

pub(super) const OTHERS: Bindings = Bindings {
    class: ARRAYS,
    natives: &[],
    intrinsics: intrinsics![
        "copyOf([Ljava/lang/Object;ILjava/lang/Class;)" => |context: &Context, array: Obj, end: usize, class: ClassRef| {
            copy(context, array, 0, end, class)?
        },
        "hashCode([B)" => |array: &[i8]| polynomial_hash(1, array),
        "hashCode([C)" => |array: &[u16]| polynomial_hash(1, array),
        "hashCode([S)" => |array: &[i16]| polynomial_hash(1, array),
        "hashCode([I)" => |array: &[i32]| polynomial_hash(1, array),
    ],
};

/// Floating-point arrays are absent: their NaNs are all equal, whatever the bits.
macro_rules! comparisons {
    ($($type:literal)*) => {
        pub(super) const EQUALITY: Bindings = Bindings {
            class: ARRAYS,
            natives: &[],
            intrinsics: &[$((concat!("equals([", $type, "[", $type, ")"), EQUALS)),*],
        };

        pub(super) const MISMATCHES: Bindings = Bindings {
            class: SUPPORT,
            natives: &[],
            intrinsics: &[$(
                (concat!("mismatch([", $type, "[", $type, "I)"), MISMATCH),
                (concat!("mismatch([", $type, "I[", $type, "II)"), MISMATCH_RANGE),
            )*],
        };
    };
}

comparisons!("Z" "B" "C" "S" "I" "J");

pub(super) const HASHES: Bindings = Bindings {
    class: SUPPORT,
    natives: &[],
    intrinsics: intrinsics![
        "vectorizedHashCode(Ljava/lang/Object;IIII)" =>
            |context: &Context, array: Obj, from: usize, count: usize, start: i32, code: i32| {
                // The codes are those of `newarray`. That of `boolean` stands for unsigned bytes.
                match (code, context.class_of(array).component()?.basic_type()) {
                    // SAFETY: the array is of this type, and this thread does not write it meanwhile.
                    (4, BasicType::Byte) => polynomial_hash(start, part(unsafe { array.elements::<u8>() }, from, count)?),
                    (5, BasicType::Byte) => polynomial_hash(start, part(units(array), from, count)?),
                    // SAFETY: the array is of this type, and this thread does not write it meanwhile.
                    (5, BasicType::Char) => polynomial_hash(start, part(unsafe { array.elements::<u16>() }, from, count)?),
                    // SAFETY: the array is of this type, and this thread does not write it meanwhile.
                    (8, BasicType::Byte) => polynomial_hash(start, part(unsafe { array.elements::<i8>() }, from, count)?),
                    // SAFETY: the array is of this type, and this thread does not write it meanwhile.
                    (9, BasicType::Short) => polynomial_hash(start, part(unsafe { array.elements::<i16>() }, from, count)?),
                    // SAFETY: the array is of this type, and this thread does not write it meanwhile.
                    (10, BasicType::Int) => polynomial_hash(start, part(unsafe { array.elements::<i32>() }, from, count)?),
                    _ => return None,
                }
            },
    ],
};

#[inline]
fn width_of(context: &Context, array: Obj<'_>) -> Option<usize> {
    Some(1 << context.class_of(array).element_shift()?)
}

/// The argument at `value` is what to fill with.
#[inline]
fn fill(context: &Context, array: Obj<'_>, start: usize, end: usize, args: Args, value: usize) -> Option<Slot> {
    fn set_all<T: Plain>(array: Obj<'_>, start: usize, end: usize, value: T) {
        cells(array)[start..end].iter().for_each(|cell| cell.set(value));
    }

    (start <= end && end <= array.len()).then_some(())?;
    // SAFETY: the method's descriptor has this argument.
    let (component, Slot(bits)) = (context.class_of(array).component()?, unsafe { args.slot(value) });
    match component.basic_type() {
        BasicType::Reference => {
            // SAFETY: the method's descriptor has this argument.
            let element = unsafe { args.obj(context, value) };
            element.is_none_or(|it| context.is_instance(it, component)).then_some(())?;
            // SAFETY: the store check has been made.
            (start..end).for_each(|index| unsafe { array.set_ref_element(index, element) });
        }
        BasicType::Boolean => set_all(array, start, end, bits as u8 & 1),
        BasicType::Byte => set_all(array, start, end, bits as u8),
        BasicType::Char | BasicType::Short => set_all(array, start, end, bits as u16),
        BasicType::Int | BasicType::Float => set_all(array, start, end, bits as u32),
        BasicType::Long | BasicType::Double | BasicType::Void => set_all(array, start, end, bits),
    }
    Some(Slot::default())
}

/// The range may end past the array, and the copy is then padded.
#[inline]
fn copy<'t>(context: &'t Context, array: Obj<'_>, start: usize, end: usize, class: ClassRef) -> Option<Obj<'t>> {
    let (length, present) = (end.checked_sub(start)?, array.len().checked_sub(start)?);
    let copy = context.try_new_array(class, length as u32)?;
    try_copy(context, array, start, copy, 0, length.min(present)).map(|()| copy)
}

#[inline]
fn first_difference(
    context: &Context,
    a: Obj<'_>,
    a_start: usize,
    b: Obj<'_>,
    b_start: usize,
    count: usize,
) -> Option<i32> {
    let width = width_of(context, a)?;
    let bytes = |array, start| part(values::<u8>(array, width), start * width, count * width);
    Some(index(mismatch(bytes(a, a_start)?, bytes(b, b_start)?).map(|offset| offset / width)))
}
