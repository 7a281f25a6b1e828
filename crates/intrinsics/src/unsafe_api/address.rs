//! The address that a base object and an offset name, and plain and atomic accesses to it.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI8, AtomicI16, AtomicI32, AtomicI64, AtomicU16, Ordering};

use ijen_binding::{Argument, Arguments, JavaType, Type};
use ijen_classfile::BasicType;
use ijen_runtime::Obj;
use parking_lot::Mutex;

/// An address from two arguments: an object and an offset in it, or null and an absolute address. A collection makes it
/// stale.
#[derive(Clone, Copy)]
pub(super) struct Address(pub *mut u8);

impl Address {
    #[inline(always)]
    pub fn at(base: Option<Obj<'_>>, offset: i64) -> Self {
        Self(match base {
            Some(object) => object.address().wrapping_offset(offset as isize),
            None => std::ptr::with_exposed_provenance_mut(offset as usize),
        })
    }

    /// A plain read, at any alignment.
    #[inline(always)]
    pub fn read<T: Word>(self) -> T {
        // SAFETY: the caller of `Unsafe` vouches for the address, and any bits are a `Word`.
        unsafe { self.0.cast::<T>().read_unaligned() }
    }

    /// A plain write, at any alignment.
    #[inline(always)]
    pub fn write<T: Word>(self, value: T) {
        // SAFETY: the caller of `Unsafe` vouches for the address.
        unsafe { self.0.cast::<T>().write_unaligned(value) }
    }

    /// Rust has no misaligned atomics, so all atomic accesses to misaligned addresses take one lock.
    #[cold]
    fn update_misaligned<T: Word>(self, change: impl FnOnce(T) -> Option<T>) -> T {
        static LOCK: Mutex<()> = Mutex::new(());
        let _guard = LOCK.lock();
        let old = self.read();
        if let Some(new) = change(old) {
            self.write(new);
        }
        old
    }
}

impl JavaType for Address {
    const TYPES: &'static [Type] = &[Type::Basic(BasicType::Reference), Type::Basic(BasicType::Long)];
}

// SAFETY: it takes the two arguments that it declares.
unsafe impl Argument<'_> for Address {
    #[inline(always)]
    unsafe fn take(arguments: &mut Arguments<'_>) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { Some(Self::at(arguments.take()?, arguments.take()?)) }
    }
}

/// An integer with atomic accesses. Those that change it are sequentially consistent and return the old value.
pub(super) trait Word: Copy + PartialEq {
    fn load(address: Address) -> Self;
    fn store(self, address: Address, order: Ordering);
    fn compare_exchange(address: Address, expected: Self, new: Self) -> Self;
    fn swap(self, address: Address) -> Self;
    fn add_to(self, address: Address) -> Self;
    fn reversed_if(self, big_endian: bool) -> Self;
}

macro_rules! words {
    ($($type:ty: $atomic:ty),*) => {$(
        const _: () = {
            #[inline(always)]
            fn atomic<'a>(Address(address): Address) -> Option<&'a $atomic> {
                // SAFETY: the caller of `Unsafe` vouches for the address, and it is aligned.
                address.cast::<$atomic>().is_aligned().then(|| unsafe { <$atomic>::from_ptr(address.cast()) })
            }

            impl Word for $type {
                #[inline(always)]
                fn load(address: Address) -> Self {
                    atomic(address).map_or_else(|| address.update_misaligned(|_| None), |it| it.load(SeqCst))
                }

                #[inline(always)]
                fn store(self, address: Address, order: Ordering) {
                    match atomic(address) {
                        Some(atomic) => atomic.store(self, order),
                        None => _ = self.swap(address),
                    }
                }

                #[inline(always)]
                fn compare_exchange(address: Address, expected: Self, new: Self) -> Self {
                    match atomic(address) {
                        Some(it) => it.compare_exchange(expected, new, SeqCst, SeqCst).unwrap_or_else(|old| old),
                        None => address.update_misaligned(|old| (old == expected).then_some(new)),
                    }
                }

                #[inline(always)]
                fn swap(self, address: Address) -> Self {
                    match atomic(address) {
                        Some(atomic) => atomic.swap(self, SeqCst),
                        None => address.update_misaligned(|_| Some(self)),
                    }
                }

                #[inline(always)]
                fn add_to(self, address: Address) -> Self {
                    match atomic(address) {
                        Some(it) => it.fetch_add(self, SeqCst),
                        None => address.update_misaligned(|old| Some(self.wrapping_add(old))),
                    }
                }

                #[inline(always)]
                fn reversed_if(self, big_endian: bool) -> Self {
                    if big_endian { self.to_be() } else { self.to_le() }
                }
            }
        };
    )*};
}

words!(i8: AtomicI8, i16: AtomicI16, u16: AtomicU16, i32: AtomicI32, i64: AtomicI64);
