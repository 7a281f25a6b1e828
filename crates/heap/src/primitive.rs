//! The values that fields and array elements hold besides references.

use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

mod sealed {
    pub trait Sealed {}
}

/// A Java primitive type. Java programs may race, so every access is a relaxed atomic.
pub trait Primitive: Copy + sealed::Sealed + 'static {
    /// Reads the value at `address`.
    ///
    /// # Safety
    /// `address` must be valid and aligned for `Self`.
    unsafe fn load(address: *mut u8) -> Self;

    /// Writes the value to `address`.
    ///
    /// # Safety
    /// `address` must be valid and aligned for `Self`.
    unsafe fn store(self, address: *mut u8);
}

macro_rules! primitives {
    ($($type:ty: $atomic:ty, $from_bits:expr, $to_bits:expr;)*) => {$(
        impl sealed::Sealed for $type {}

        impl Primitive for $type {
            #[inline(always)]
            unsafe fn load(address: *mut u8) -> Self {
                // SAFETY: the caller passes a valid, aligned address.
                $from_bits(unsafe { <$atomic>::from_ptr(address.cast()) }.load(Relaxed))
            }

            #[inline(always)]
            unsafe fn store(self, address: *mut u8) {
                // SAFETY: the caller passes a valid, aligned address.
                unsafe { <$atomic>::from_ptr(address.cast()) }.store($to_bits(self), Relaxed);
            }
        }
    )*};
}

primitives! {
    bool: AtomicU8, |bits| bits != 0, u8::from;
    u8: AtomicU8, u8::from, u8::from;
    i8: AtomicU8, u8::cast_signed, i8::cast_unsigned;
    u16: AtomicU16, u16::from, u16::from;
    i16: AtomicU16, u16::cast_signed, i16::cast_unsigned;
    u32: AtomicU32, u32::from, u32::from;
    i32: AtomicU32, u32::cast_signed, i32::cast_unsigned;
    u64: AtomicU64, u64::from, u64::from;
    i64: AtomicU64, u64::cast_signed, i64::cast_unsigned;
    f32: AtomicU32, f32::from_bits, f32::to_bits;
    f64: AtomicU64, f64::from_bits, f64::to_bits;
}
