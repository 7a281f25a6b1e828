//! `Arrays` and `ArraysSupport`. One body serves all element types, by their width.

use std::ops::Range;

use ijen_binding::{Bindings, Body, Returned, allocate, intrinsic, intrinsics};
use ijen_classfile::BasicType;
use ijen_heap::layout::{UNIT, array_size};
use ijen_runtime::{ClassRef, Context, Intrinsic, Obj, Slot};

use super::strings::index;
use super::system::try_copy;
use super::view::{Pod, cells, fill, mismatch, polynomial_hash, subslice, units, values};

const ARRAYS: &str = "java/util/Arrays";
const SUPPORT: &str = "jdk/internal/util/ArraysSupport";

const COPY: Body<Intrinsic> =
    intrinsic!(|context: &Context, array: Obj, end: usize| copy(context, array, 0, end, None)?);
const COPY_RANGE: Body<Intrinsic> =
    intrinsic!(|context: &Context, array: Obj, start: usize, end: usize| copy(context, array, start, end, None)?);
const EQUALS: Body<Intrinsic> = intrinsic!(|a: Obj, b: Obj| {
    let width = width_of(a)?;
    values::<u8>(a, width) == values::<u8>(b, width)
});
const MISMATCH: Body<Intrinsic> = intrinsic!(|a: Obj, b: Obj, count: usize| first_difference(a, 0, b, 0, count)?);
const MISMATCH_RANGE: Body<Intrinsic> = intrinsic!(|a: Obj, a_start: usize, b: Obj, b_start: usize, count: usize| {
    first_difference(a, a_start, b, b_start, count)?
});

macro_rules! for_any_type {
    ($($type:literal $value:ty, $fill:ident;)*) => {
        &[$(
            (
                concat!("fill([", $type, $type, ")"),
                intrinsic!(|context: &Context, array: Obj, value: $value| {
                    $fill(context, array, 0..array.len(), value)?
                }),
            ),
            (
                concat!("fill([", $type, "II", $type, ")"),
                intrinsic!(|context: &Context, array: Obj, start: usize, end: usize, value: $value| {
                    $fill(context, array, start..end, value)?
                }),
            ),
            (concat!("copyOf([", $type, "I)"), COPY),
            (concat!("copyOfRange([", $type, "II)"), COPY_RANGE),
        )*]
    };
}

pub(crate) const FILL_AND_COPY: Bindings = Bindings {
    class: ARRAYS,
    natives: &[],
    intrinsics: for_any_type! {
        "Z" bool, fill_primitives;
        "B" i8, fill_primitives;
        "C" u16, fill_primitives;
        "S" i16, fill_primitives;
        "I" i32, fill_primitives;
        "J" i64, fill_primitives;
        "F" f32, fill_primitives;
        "D" f64, fill_primitives;
        "Ljava/lang/Object;" Option<Obj>, fill_references;
    },
};

pub(crate) const OTHERS: Bindings = Bindings {
    class: ARRAYS,
    natives: &[],
    intrinsics: intrinsics![
        "copyOf([Ljava/lang/Object;ILjava/lang/Class;)" =>
            |context: &Context, array: Obj, end: usize, class: ClassRef| {
                copy(context, array, 0, end, Some(class))?
            },
        "hashCode([B)" => |array: &[i8]| polynomial_hash(1, array),
        "hashCode([C)" => |array: &[u16]| polynomial_hash(1, array),
        "hashCode([S)" => |array: &[i16]| polynomial_hash(1, array),
        "hashCode([I)" => |array: &[i32]| polynomial_hash(1, array),
    ],
};

/// Binds `equals` and `mismatch`. Floating-point arrays are left out, because all their NaNs are equal whatever the
/// bits.
macro_rules! comparisons {
    ($($type:literal)*) => {
        pub(crate) const EQUALITY: Bindings = Bindings {
            class: ARRAYS,
            natives: &[],
            intrinsics: &[$((concat!("equals([", $type, "[", $type, ")"), EQUALS)),*],
        };

        pub(crate) const MISMATCHES: Bindings = Bindings {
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

pub(crate) const HASHES: Bindings = Bindings {
    class: SUPPORT,
    natives: &[],
    intrinsics: intrinsics![
        "vectorizedHashCode(Ljava/lang/Object;IIII)" =>
            |context: &Context, array: Obj, from: usize, count: usize, start: i32, code: i32| {
                hash_range(context, array, from..from + count, start, code)?
            },
    ],
};

/// `code` is an array type of `newarray` (JVMS §6.5), where that of `boolean` stands for unsigned bytes.
#[inline]
fn hash_range(context: &Context, array: Obj<'_>, range: Range<usize>, start: i32, code: i32) -> Option<i32> {
    // SAFETY: each arm has checked the element type, and the array is only read.
    Some(unsafe {
        match (code, context.class_of(array).component()?.basic_type()) {
            (4, BasicType::Byte) => polynomial_hash(start, array.elements::<u8>().get(range)?),
            (5, BasicType::Byte) => polynomial_hash(start, units(array).get(range)?),
            (5, BasicType::Char) => polynomial_hash(start, array.elements::<u16>().get(range)?),
            (8, BasicType::Byte) => polynomial_hash(start, array.elements::<i8>().get(range)?),
            (9, BasicType::Short) => polynomial_hash(start, array.elements::<i16>().get(range)?),
            (10, BasicType::Int) => polynomial_hash(start, array.elements::<i32>().get(range)?),
            _ => return None,
        }
    })
}

/// The size of an array's elements in bytes.
#[inline(always)]
fn width_of(array: Obj<'_>) -> Option<usize> {
    Some(1 << array.element_shift()?)
}

/// The array's elements have the type of `value`.
#[inline]
fn fill_primitives<T: Returned>(context: &Context, array: Obj<'_>, range: Range<usize>, value: T) -> Option<()> {
    fn set_all<T: Pod>(array: Obj<'_>, range: Range<usize>, value: T) -> Option<()> {
        fill(cells(array).get(range)?, value);
        Some(())
    }
    let Slot(bits) = value.into_slot(context);
    match size_of::<T>() {
        1 => set_all(array, range, bits as u8),
        2 => set_all(array, range, bits as u16),
        4 => set_all(array, range, bits as u32),
        _ => set_all(array, range, bits),
    }
}

#[inline]
fn fill_references(context: &Context, array: Obj<'_>, range: Range<usize>, value: Option<Obj<'_>>) -> Option<()> {
    let component = context.class_of(array).component()?;
    let is_in_bounds = range.start <= range.end && range.end <= array.len();
    if !is_in_bounds || value.is_some_and(|value| !context.is_instance(value, component)) {
        return None;
    }
    // SAFETY: the value's type has been checked.
    unsafe { array.fill_ref_elements(range.start, range.len(), value) };
    Some(())
}

/// Copies a range to a new array of `class`, or else of the same class. A range that ends past the array is padded with
/// zeros.
#[inline(always)]
fn copy<'t>(
    context: &'t Context,
    array: Obj<'_>,
    start: usize,
    end: usize,
    class: Option<ClassRef>,
) -> Option<Obj<'t>> {
    let length = end.checked_sub(start)? as u32;
    let present = array.len().checked_sub(start)?;
    let copy = match class {
        Some(class) => allocate::try_new_array(context, class, length)?,
        None => {
            let units = (array_size(length, array.element_shift()?) / UNIT) as u32;
            // SAFETY: the size follows from the class and the length, and the reference is new.
            unsafe { allocate::try_allocate(context, array.class_id(), units, Some(length)) }?
        }
    };
    try_copy(context, array, start, copy, 0, present.min(length as usize)).map(|()| copy)
}

#[inline(always)]
fn first_difference(a: Obj<'_>, a_start: usize, b: Obj<'_>, b_start: usize, count: usize) -> Option<i32> {
    let width = width_of(a)?;
    let bytes = |array, start| subslice(values::<u8>(array, width), start * width, count * width);
    Some(index(mismatch(bytes(a, a_start)?, bytes(b, b_start)?).map(|offset| offset >> width.ilog2())))
}
