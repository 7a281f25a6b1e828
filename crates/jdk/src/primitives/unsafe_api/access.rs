//! Reads, writes and atomic updates of single values. The wrappers that are Java code are bound too, to save their calls.

use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::fence;

use ijen_runtime::{Intrinsic, Obj};

use super::UNSAFE;
use super::place::{Place, Word};
use crate::binding::{Bindings, Unused};
use crate::primitives::{intrinsic, intrinsics};

/// Binds each intrinsic to a method for each of its suffixes, as in `"get" "Int" ["Volatile" "Acquire"]`.
macro_rules! accessors {
    ($($prefix:literal $name:literal [$($suffix:literal)+] => $body:expr;)*) => {
        Bindings {
            class: UNSAFE,
            natives: &[],
            intrinsics: &[$($((concat!($prefix, $name, $suffix), $body),)+)*],
        }
    };
}

/// The reads and writes of a type that is stored as `$word`.
macro_rules! loads_and_stores {
    ($name:literal, $word:ty, $result:expr) => {{
        const GET: Intrinsic = intrinsic!(|_this: Unused, place: Place| $result(place.read::<$word>()));
        const LOAD: Intrinsic = intrinsic!(|_this: Unused, place: Place| $result(<$word>::load(place)));
        const PUT: Intrinsic = intrinsic!(|_this: Unused, place: Place, value: $word| place.write(value));
        const RELEASE: Intrinsic = intrinsic!(|_this: Unused, place: Place, value: $word| value.store(place, Release));
        accessors! {
            "get" $name ["(Ljava/lang/Object;J)" "Unaligned(Ljava/lang/Object;J)"] => GET;
            "get" $name ["Volatile" "Acquire" "Opaque"] => LOAD;
            "get" $name ["(J)"] => intrinsic!(|_this: Unused, at: i64| $result(Place::at(None, at).read::<$word>()));
            "put" $name ["(Ljava/lang/Object;J"] => PUT;
            "put" $name ["Release" "Opaque"] => RELEASE;
            "put" $name ["Volatile"] => intrinsic!(|_this: Unused, at: Place, value: $word| value.store(at, SeqCst));
            "put" $name ["(J"] => intrinsic!(|_this: Unused, at: i64, value: $word| Place::at(None, at).write(value));
        }
    }};
}

/// The accesses with a byte order.
macro_rules! unaligned {
    ($name:literal, $letter:literal, $word:ty) => {
        Bindings {
            class: UNSAFE,
            natives: &[],
            intrinsics: intrinsics![
                concat!("get", $name, "Unaligned(Ljava/lang/Object;JZ)") => |_this: Unused, place: Place, big: bool| {
                    place.read::<$word>().reversed_if(big)
                },
                concat!("put", $name, "Unaligned(Ljava/lang/Object;J", $letter, ")") =>
                    |_this: Unused, place: Place, value: $word| place.write(value),
                concat!("put", $name, "Unaligned(Ljava/lang/Object;J", $letter, "Z)") =>
                    |_this: Unused, place: Place, value: $word, big: bool| place.write(value.reversed_if(big)),
            ],
        }
    };
}

/// The atomic updates of an integer type. The weaker modes get the strongest ordering.
macro_rules! updates {
    ($name:literal, $word:ty) => {{
        const EXCHANGE: Intrinsic = intrinsic!(|_this: Unused, place: Place, expected: $word, new: $word| {
            <$word>::compare_exchange(place, expected, new)
        });
        const SET: Intrinsic = intrinsic!(|_this: Unused, place: Place, expected: $word, new: $word| {
            <$word>::compare_exchange(place, expected, new) == expected
        });
        const SWAP: Intrinsic = intrinsic!(|_this: Unused, place: Place, value: $word| value.swap(place));
        const ADD: Intrinsic = intrinsic!(|_this: Unused, place: Place, value: $word| value.add_to(place));
        accessors! {
            "compareAndExchange" $name ["" "Acquire" "Release"] => EXCHANGE;
            "compareAndSet" $name [""] => SET;
            "weakCompareAndSet" $name ["" "Plain" "Acquire" "Release"] => SET;
            "getAndSet" $name ["" "Acquire" "Release"] => SWAP;
            "getAndAdd" $name ["" "Acquire" "Release"] => ADD;
        }
    }};
}

fn same<T>(value: T) -> T {
    value
}

fn is_true(byte: i8) -> bool {
    byte != 0
}

// A slot holds a `float` or a `double` as its bits.
pub(crate) const BOOLEAN: Bindings = loads_and_stores!("Boolean", i8, is_true);
pub(crate) const BYTE: Bindings = loads_and_stores!("Byte", i8, same);
pub(crate) const CHAR: Bindings = loads_and_stores!("Char", u16, same);
pub(crate) const SHORT: Bindings = loads_and_stores!("Short", i16, same);
pub(crate) const INT: Bindings = loads_and_stores!("Int", i32, same);
pub(crate) const LONG: Bindings = loads_and_stores!("Long", i64, same);
pub(crate) const FLOAT: Bindings = loads_and_stores!("Float", i32, same);
pub(crate) const DOUBLE: Bindings = loads_and_stores!("Double", i64, same);

pub(crate) const UNALIGNED_CHAR: Bindings = unaligned!("Char", "C", u16);
pub(crate) const UNALIGNED_SHORT: Bindings = unaligned!("Short", "S", i16);
pub(crate) const UNALIGNED_INT: Bindings = unaligned!("Int", "I", i32);
pub(crate) const UNALIGNED_LONG: Bindings = unaligned!("Long", "J", i64);

pub(crate) const ATOMIC_BYTE: Bindings = updates!("Byte", i8);
pub(crate) const ATOMIC_SHORT: Bindings = updates!("Short", i16);
pub(crate) const ATOMIC_INT: Bindings = updates!("Int", i32);
pub(crate) const ATOMIC_LONG: Bindings = updates!("Long", i64);

/// References exist only in objects, so a null base is refused. Every read acquires and every write releases; a
/// volatile write is a swap, which no later read can pass.
pub(crate) const REFERENCE: Bindings = {
    // SAFETY: whoever uses `Unsafe` answers for the offset and the type.
    const GET: Intrinsic =
        intrinsic!(|_this: Unused, base: Obj, offset: i64| unsafe { base.get_ref_unchecked(offset as usize) });
    const PUT: Intrinsic =
        // SAFETY: whoever uses `Unsafe` answers for the offset and the type.
        intrinsic!(|_this: Unused, base: Obj, offset: i64, value: Option<Obj>| unsafe {
            base.set_ref(offset as usize, value)
        });
    const SWAP: Intrinsic =
        // SAFETY: whoever uses `Unsafe` answers for the offset and the type.
        intrinsic!(|_this: Unused, base: Obj, offset: i64, value: Option<Obj>| unsafe {
            base.swap_ref(offset as usize, value)
        });
    const EXCHANGE: Intrinsic = intrinsic!(|_this: Unused, base: Obj, at: i64, old: Option<Obj>, new: Option<Obj>| {
        // SAFETY: whoever uses `Unsafe` answers for the offset and the type.
        unsafe { base.compare_exchange_ref(at as usize, old, new) }
    });
    const SET: Intrinsic = intrinsic!(|_this: Unused, base: Obj, at: i64, old: Option<Obj>, new: Option<Obj>| {
        // SAFETY: whoever uses `Unsafe` answers for the offset and the type.
        unsafe { base.compare_exchange_ref(at as usize, old, new) == old }
    });
    accessors! {
        "get" "Reference" ["" "Volatile" "Acquire" "Opaque"] => GET;
        "put" "Reference" ["" "Release" "Opaque"] => PUT;
        "put" "Reference" ["Volatile"] => SWAP;
        "compareAndExchange" "Reference" ["" "Acquire" "Release"] => EXCHANGE;
        "compareAndSet" "Reference" [""] => SET;
        "weakCompareAndSet" "Reference" ["" "Plain" "Acquire" "Release"] => SET;
        "getAndSet" "Reference" ["" "Acquire" "Release"] => SWAP;
    }
};

pub(crate) const FENCES: Bindings = Bindings {
    class: UNSAFE,
    natives: &[],
    intrinsics: intrinsics![
        "fullFence" => |_this: Unused| fence(SeqCst),
        "loadFence" => |_this: Unused| fence(Acquire),
        "loadLoadFence" => |_this: Unused| fence(Acquire),
        "storeFence" => |_this: Unused| fence(Release),
        "storeStoreFence" => |_this: Unused| fence(Release),
    ],
};
