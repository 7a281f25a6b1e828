//! Java's types as C code sees them.

use ijen_classfile::BasicType;
use ijen_runtime::{Context, Slot, Value};

use super::env::Env;
use super::locals::Ref;

/// A type for which JNI has a function in each family. A `jboolean` is a `u8`, since C may put any byte in one.
pub(crate) trait JniType: Copy + Default {
    const KIND: BasicType;

    fn into_value(self, context: &Context) -> Value;

    /// # Safety
    /// If this is the reference type, the slot holds null or a reference that no collection has outdated.
    unsafe fn from_slot(env: Env, context: &Context, slot: Slot) -> Self;
}

macro_rules! primitive_types {
    ($($type:ty: $kind:ident as $wide:ty),*) => {$(
        impl JniType for $type {
            const KIND: BasicType = BasicType::$kind;

            #[inline]
            fn into_value(self, _: &Context) -> Value {
                <$wide>::from(self).into()
            }

            #[inline]
            unsafe fn from_slot(_: Env, _: &Context, slot: Slot) -> Self {
                slot.get::<$wide>() as Self
            }
        }
    )*};
}

primitive_types! {
    u8: Boolean as i32, i8: Byte as i32, u16: Char as i32, i16: Short as i32, i32: Int as i32,
    i64: Long as i64, f32: Float as f32, f64: Double as f64
}

impl JniType for () {
    const KIND: BasicType = BasicType::Void;

    fn into_value(self, _: &Context) -> Value {
        Value::Void
    }

    unsafe fn from_slot(_: Env, _: &Context, _: Slot) {}
}

impl JniType for Ref {
    const KIND: BasicType = BasicType::Reference;

    #[inline]
    fn into_value(self, context: &Context) -> Value {
        self.handle(context).into()
    }

    #[inline]
    unsafe fn from_slot(env: Env, context: &Context, slot: Slot) -> Self {
        // SAFETY: the caller's promise.
        env.local(context, unsafe { context.obj_at(slot.get()) })
    }
}

/// The value of type `kind` that C code has left in the low bits of a word.
///
/// # Safety
/// If `kind` is `Reference`, the bits are a `jobject`.
#[inline]
pub(crate) unsafe fn slot_from_c(context: &Context, kind: BasicType, bits: u64) -> Slot {
    match kind {
        // SAFETY: the caller's promise.
        BasicType::Reference => Slot::of(unsafe { Ref::from_bits(bits) }.get(context)),
        _ => primitive_from_c(kind, bits).to_slot(context),
    }
}

/// The value of a primitive type, or `void`, that C code has left in the low bits of a word.
#[inline]
pub(crate) fn primitive_from_c(kind: BasicType, bits: u64) -> Value {
    if kind == BasicType::Boolean { (bits as u8 != 0).into() } else { Value::primitive(kind, Slot(bits)) }
}

#[inline]
pub(crate) fn is_float(kind: BasicType) -> bool {
    matches!(kind, BasicType::Float | BasicType::Double)
}
