//! A Java value without its type.

use ijen_heap::{Obj, RawRef};

/// A value as a frame holds it: any type in one word, narrow ones in the low half.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Slot(pub u64);

/// A primitive type that fits a [`Slot`]. Types narrower than `int` are widened to it first.
pub trait SlotValue: Copy {
    /// Reads the value from a slot.
    fn from_slot(slot: Slot) -> Self;
    /// Makes a slot that holds the value.
    fn to_slot(self) -> Slot;
}

macro_rules! slot_values {
    ($($type:ty: |$slot:ident| $read:expr, |$value:ident| $write:expr;)*) => {$(
        impl SlotValue for $type {
            #[inline(always)]
            fn from_slot(Slot($slot): Slot) -> Self {
                $read
            }

            #[inline(always)]
            fn to_slot(self) -> Slot {
                let $value = self;
                Slot($write)
            }
        }
    )*};
}

slot_values! {
    (): |_bits| (), |_value| 0;
    bool: |bits| bits & 1 != 0, |value| u64::from(value);
    i8: |bits| bits as i8, |value| u64::from(value as u32);
    i16: |bits| bits as i16, |value| u64::from(value as u32);
    u16: |bits| bits as u16, |value| u64::from(value);
    i32: |bits| bits as i32, |value| u64::from(value as u32);
    i64: |bits| bits as i64, |value| value as u64;
    f32: |bits| f32::from_bits(bits as u32), |value| u64::from(value.to_bits());
    f64: |bits| f64::from_bits(bits), |value| value.to_bits();
    RawRef: |bits| RawRef(bits as u32), |value| u64::from(value.0);
}

impl Slot {
    /// The slot that refers to an object, or holds null. It is stale after a collection.
    #[inline]
    pub fn of(object: Option<Obj<'_>>) -> Self {
        object.map_or(RawRef::NULL, Obj::raw).to_slot()
    }

    /// The value, read as a `T`.
    #[inline(always)]
    pub fn get<T: SlotValue>(self) -> T {
        T::from_slot(self)
    }
}
