//! The place that a base and an offset name, and reading and writing it.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI8, AtomicI16, AtomicI32, AtomicI64, AtomicU16, Ordering};

use ijen_binding::{Argument, Arguments, JavaType, Type};
use ijen_classfile::BasicType;
use ijen_runtime::Obj;
use parking_lot::Mutex;

/// Two arguments: an object and an offset in it, or null and an address. It is stale after a collection.
#[derive(Clone, Copy)]
pub(super) struct Place(pub *mut u8);

impl Place {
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
        // SAFETY: the caller of `Unsafe` vouches for the place, and any bits are a `Word`.
        unsafe { self.0.cast::<T>().read_unaligned() }
    }

    /// A plain write, at any alignment.
    #[inline(always)]
    pub fn write<T: Word>(self, value: T) {
        // SAFETY: the caller of `Unsafe` vouches for the place.
        unsafe { self.0.cast::<T>().write_unaligned(value) }
    }

    /// Rust has no atomics for a misaligned place, so all atomic accesses to such places take one lock.
    #[cold]
    fn update_misaligned<T: Word>(self, change: impl FnOnce(T) -> Option<T>) -> T {
        static LOCK: Mutex<()> = Mutex::new(());
        let _guard = LOCK.lock();
        let old = self.read();
        change(old).into_iter().for_each(|new| self.write(new));
        old
    }
}

impl JavaType for Place {
    const TYPES: &'static [Type] = &[Type::Basic(BasicType::Reference), Type::Basic(BasicType::Long)];
}

// SAFETY: it takes the two arguments that it declares.
unsafe impl Argument<'_> for Place {
    #[inline(always)]
    unsafe fn take(arguments: &mut Arguments<'_>) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { Some(Self::at(arguments.take()?, arguments.take()?)) }
    }
}

/// An integer with atomic accesses. Those that change it are sequentially consistent and return the old value.
pub(super) trait Word: Copy + PartialEq {
    fn load(place: Place) -> Self;
    fn store(self, place: Place, order: Ordering);
    fn compare_exchange(place: Place, expected: Self, new: Self) -> Self;
    fn swap(self, place: Place) -> Self;
    fn add_to(self, place: Place) -> Self;
    fn reversed_if(self, big_endian: bool) -> Self;
}

macro_rules! words {
    ($($type:ty: $atomic:ty),*) => {$(
        const _: () = {
            #[inline(always)]
            fn atomic<'a>(Place(address): Place) -> Option<&'a $atomic> {
                // SAFETY: the caller of `Unsafe` vouches for the place, and it is aligned.
                address.cast::<$atomic>().is_aligned().then(|| unsafe { <$atomic>::from_ptr(address.cast()) })
            }

            impl Word for $type {
                #[inline(always)]
                fn load(place: Place) -> Self {
                    atomic(place).map_or_else(|| place.update_misaligned(|_| None), |it| it.load(SeqCst))
                }

                #[inline(always)]
                fn store(self, place: Place, order: Ordering) {
                    atomic(place).map_or_else(|| _ = self.swap(place), |it| it.store(self, order));
                }

                #[inline(always)]
                fn compare_exchange(place: Place, expected: Self, new: Self) -> Self {
                    match atomic(place) {
                        Some(it) => it.compare_exchange(expected, new, SeqCst, SeqCst).unwrap_or_else(|old| old),
                        None => place.update_misaligned(|old| (old == expected).then_some(new)),
                    }
                }

                #[inline(always)]
                fn swap(self, place: Place) -> Self {
                    atomic(place).map_or_else(|| place.update_misaligned(|_| Some(self)), |it| it.swap(self, SeqCst))
                }

                #[inline(always)]
                fn add_to(self, place: Place) -> Self {
                    match atomic(place) {
                        Some(it) => it.fetch_add(self, SeqCst),
                        None => place.update_misaligned(|old| Some(self.wrapping_add(old))),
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
