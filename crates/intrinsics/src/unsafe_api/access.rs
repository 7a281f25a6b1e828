//! Reads, writes and atomic updates of single values. The wrappers that are Java code are bound too, to save their
//! calls.

use std::convert::identity;
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::fence;

use ijen_binding::{Bindings, Body, Unused, intrinsic, intrinsics};
use ijen_regcode::intrinsics::IntrinsicId as Id;
use ijen_runtime::{Intrinsic, Obj};

use super::UNSAFE;
use super::address::{Address, Word};

/// Binds each intrinsic under several names: a prefix, a type's name and each suffix, as in `"get" "Int" ["Volatile"
/// "Acquire"]`.
macro_rules! accessors {
    ($($prefix:literal $name:literal [$($suffix:literal)+] => $body:expr;)*) => {
        Bindings {
            class: UNSAFE,
            natives: &[],
            intrinsics: &[$($((concat!($prefix, $name, $suffix), $body),)+)*],
        }
    };
}

/// The reads and writes of `$type`, which is stored as `$word`. `$decode` and `$encode` convert between the two.
macro_rules! loads_and_stores {
    ($name:literal, $type:ty) => {
        loads_and_stores!($name, $type, $type, identity, identity)
    };
    ($name:literal, $type:ty, $word:ty, $decode:expr, $encode:expr) => {{
        const DECODE: fn($word) -> $type = $decode;
        const ENCODE: fn($type) -> $word = $encode;
        const GET: Body<Intrinsic> = intrinsic!(|_this: Unused, at: Address| DECODE(at.read()));
        const LOAD: Body<Intrinsic> = intrinsic!(|_this: Unused, at: Address| DECODE(Word::load(at)));
        const RELEASE: Body<Intrinsic> =
            intrinsic!(|_this: Unused, at: Address, value: $type| ENCODE(value).store(at, Release));
        accessors! {
            "get" $name ["(Ljava/lang/Object;J)" "Unaligned(Ljava/lang/Object;J)"] => GET;
            "get" $name ["Volatile" "Acquire" "Opaque"] => LOAD;
            "get" $name ["(J)"] => intrinsic!(|_this: Unused, at: i64| DECODE(Address::at(None, at).read()));
            "put" $name ["(Ljava/lang/Object;J"] =>
                intrinsic!(|_this: Unused, at: Address, value: $type| at.write(ENCODE(value)));
            "put" $name ["Release" "Opaque"] => RELEASE;
            "put" $name ["Volatile"] =>
                intrinsic!(|_this: Unused, at: Address, value: $type| ENCODE(value).store(at, SeqCst));
            "put" $name ["(J"] =>
                intrinsic!(|_this: Unused, at: i64, value: $type| Address::at(None, at).write(ENCODE(value)));
        }
    }};
}

/// The `Unaligned` accessors, most of which take a byte order.
macro_rules! unaligned {
    ($name:literal, $letter:literal, $word:ty) => {
        Bindings {
            class: UNSAFE,
            natives: &[],
            intrinsics: intrinsics![
                concat!("get", $name, "Unaligned(Ljava/lang/Object;JZ)") => |_this: Unused, at: Address, big: bool| {
                    at.read::<$word>().reversed_if(big)
                },
                concat!("put", $name, "Unaligned(Ljava/lang/Object;J", $letter, ")") =>
                    |_this: Unused, at: Address, value: $word| at.write(value),
                concat!("put", $name, "Unaligned(Ljava/lang/Object;J", $letter, "Z)") =>
                    |_this: Unused, at: Address, value: $word, big: bool| at.write(value.reversed_if(big)),
            ],
        }
    };
}

/// The atomic updates of an integer type. The weaker modes get the strongest ordering.
macro_rules! updates {
    ($name:literal, $word:ty) => {{
        const EXCHANGE: Body<Intrinsic> = intrinsic!(|_this: Unused, at: Address, expected: $word, new: $word| {
            <$word>::compare_exchange(at, expected, new)
        });
        const SET: Body<Intrinsic> = intrinsic!(|_this: Unused, at: Address, expected: $word, new: $word| {
            <$word>::compare_exchange(at, expected, new) == expected
        });
        const SWAP: Body<Intrinsic> = intrinsic!(|_this: Unused, at: Address, value: $word| value.swap(at));
        const ADD: Body<Intrinsic> = intrinsic!(|_this: Unused, at: Address, value: $word| value.add_to(at));
        accessors! {
            "compareAndExchange" $name ["" "Acquire" "Release"] => EXCHANGE;
            "compareAndSet" $name [""] => SET;
            "weakCompareAndSet" $name ["" "Plain" "Acquire" "Release"] => SET;
            "getAndSet" $name ["" "Acquire" "Release"] => SWAP;
            "getAndAdd" $name ["" "Acquire" "Release"] => ADD;
        }
    }};
}

pub(crate) const BOOLEAN: Bindings = loads_and_stores!("Boolean", bool, i8, |byte| byte != 0, i8::from);
pub(crate) const BYTE: Bindings = loads_and_stores!("Byte", i8);
pub(crate) const CHAR: Bindings = loads_and_stores!("Char", u16);
pub(crate) const SHORT: Bindings = loads_and_stores!("Short", i16);
pub(crate) const INT: Bindings = loads_and_stores!("Int", i32);
pub(crate) const LONG: Bindings = loads_and_stores!("Long", i64);
pub(crate) const FLOAT: Bindings =
    loads_and_stores!("Float", f32, i32, |bits| f32::from_bits(bits as u32), |value| value.to_bits() as i32);
pub(crate) const DOUBLE: Bindings =
    loads_and_stores!("Double", f64, i64, |bits| f64::from_bits(bits as u64), |value| value.to_bits() as i64);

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
    const GET: Body<Intrinsic> = intrinsic!(|_this: Unused, base: Obj, at: i64| {
        // SAFETY: the caller of `Unsafe` vouches for the offset and the type.
        unsafe { base.get_ref_unchecked(at as usize) }
    });
    const PUT: Body<Intrinsic> = intrinsic!(|_this: Unused, base: Obj, at: i64, value: Option<Obj>| {
        // SAFETY: the caller of `Unsafe` vouches for the offset and the type.
        unsafe { base.set_ref(at as usize, value) }
    });
    const PUT_VOLATILE: Body<Intrinsic> = intrinsic!(|_this: Unused, base: Obj, at: i64, value: Option<Obj>| {
        // SAFETY: the caller of `Unsafe` vouches for the offset and the type.
        unsafe { base.swap_ref(at as usize, value) };
    });
    const SWAP: Body<Intrinsic> = intrinsic!(|_this: Unused, base: Obj, at: i64, value: Option<Obj>| {
        // SAFETY: the caller of `Unsafe` vouches for the offset and the type.
        unsafe { base.swap_ref(at as usize, value) }
    });
    const EXCHANGE: Body<Intrinsic> =
        intrinsic!(|_this: Unused, base: Obj, at: i64, old: Option<Obj>, new: Option<Obj>| {
            // SAFETY: the caller of `Unsafe` vouches for the offset and the type.
            unsafe { base.compare_exchange_ref(at as usize, old, new) }
        });
    const SET: Body<Intrinsic> = intrinsic!(|_this: Unused, base: Obj, at: i64, old: Option<Obj>, new: Option<Obj>| {
        // SAFETY: the caller of `Unsafe` vouches for the offset and the type.
        unsafe { base.compare_exchange_ref(at as usize, old, new) == old }
    });
    accessors! {
        "get" "Reference" ["" "Volatile" "Acquire" "Opaque"] => GET;
        "put" "Reference" ["" "Release" "Opaque"] => PUT;
        "put" "Reference" ["Volatile"] => PUT_VOLATILE;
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
        Id::FullFence.signature() => |_this: Unused| fence(SeqCst),
        Id::LoadFence.signature() => |_this: Unused| fence(Acquire),
        Id::LoadLoadFence.signature() => |_this: Unused| fence(Acquire),
        Id::StoreFence.signature() => |_this: Unused| fence(Release),
        Id::StoreStoreFence.signature() => |_this: Unused| fence(Release),
    ],
};
