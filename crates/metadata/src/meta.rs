//! Pointers to metadata.

use std::cell::UnsafeCell;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::OnceLock;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

/// A copyable pointer to metadata.
///
/// Safe code can only make metadata that is never freed; see [`crate::claim_process`]. A runtime that unloads classes
/// is made by an unsafe function, whose caller takes on this rule: a class, with its methods and fields, is freed when
/// a full collection finds its mirror unreachable. Whoever keeps a pointer across a collection must keep the class
/// reachable: by a frame of one of its methods, by a handle to its mirror, loader or an instance, or by a reachable
/// class that has resolved it.
#[repr(transparent)]
pub struct Meta<T>(NonNull<T>);

impl<T> Meta<T> {
    /// Points to a class, a loader or a part of one. The contracts of their constructors keep the target from moving.
    pub(crate) fn new(target: &T) -> Self {
        Self(NonNull::from(target))
    }

    pub(crate) fn from_non_null(pointer: NonNull<T>) -> Self {
        Self(pointer)
    }

    /// Makes a pointer to `target`.
    ///
    /// # Safety
    /// The target does not move, is not borrowed mutably, and is freed only under the rule on the type.
    #[inline]
    pub unsafe fn from_ref(target: &T) -> Self {
        Self::new(target)
    }

    /// The address, for instructions and for native code.
    #[inline]
    pub fn as_ptr(self) -> *const T {
        self.0.as_ptr()
    }

    /// The inverse of [`Meta::as_ptr`]; `None` for null.
    ///
    /// # Safety
    /// `pointer` is null or came from [`Meta::as_ptr`], and its owner has stayed reachable since.
    #[inline]
    pub unsafe fn from_ptr(pointer: *const T) -> Option<Self> {
        NonNull::new(pointer.cast_mut()).map(Self)
    }
}

impl<T> Deref for Meta<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the target outlives the pointer by the rule on the type, and is never borrowed mutably.
        unsafe { self.0.as_ref() }
    }
}

// SAFETY: a `Meta<T>` gives only shared access, like `&T`.
unsafe impl<T: Sync> Send for Meta<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Meta<T> {}

impl<T> Copy for Meta<T> {}

impl<T> Clone for Meta<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Eq for Meta<T> {}

impl<T> PartialEq for Meta<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Hash for Meta<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T: fmt::Display> fmt::Display for Meta<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: fmt::Display> fmt::Debug for Meta<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

/// A boxed value that is set once. It takes one word until then, which matters because most methods never run.
pub struct OnceBox<T>(AtomicPtr<T>, PhantomData<OnceLock<T>>);

impl<T> Default for OnceBox<T> {
    fn default() -> Self {
        Self(AtomicPtr::default(), PhantomData)
    }
}

impl<T> OnceBox<T> {
    /// The value, if it has been set.
    #[inline]
    pub fn get(&self) -> Option<&T> {
        // SAFETY: the pointer is null, or to a box that lasts until `clear`.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    /// The value, which `make` supplies if there is none. Of threads that race, the first to finish decides.
    #[inline]
    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        if self.get().is_none() {
            let own = Box::into_raw(Box::new(make()));
            if self.0.compare_exchange(std::ptr::null_mut(), own, AcqRel, Acquire).is_err() {
                // SAFETY: no other thread has seen it.
                drop(unsafe { Box::from_raw(own) });
            }
        }
        self.get().expect("it has just been set")
    }

    /// Drops the value.
    ///
    /// # Safety
    /// Nothing refers to it.
    pub unsafe fn clear(&self) {
        let value = self.0.swap(std::ptr::null_mut(), AcqRel);
        if !value.is_null() {
            // SAFETY: it came from a box, and the rest is the caller's promise.
            drop(unsafe { Box::from_raw(value) });
        }
    }
}

impl<T> Drop for OnceBox<T> {
    fn drop(&mut self) {
        // SAFETY: this is the only reference.
        unsafe { self.clear() }
    }
}

/// A part of a class that changes only when a redefinition adds members, while the world is stopped.
#[derive(Default)]
pub struct Revisable<T>(UnsafeCell<T>);

// SAFETY: no other thread runs while it changes.
unsafe impl<T: Send + Sync> Sync for Revisable<T> {}

impl<T> Revisable<T> {
    /// Whoever writes through this has stopped the world, and changes nothing that is borrowed across a safepoint.
    pub(crate) fn raw(&self) -> *mut T {
        self.0.get()
    }
}

impl<T> From<T> for Revisable<T> {
    fn from(value: T) -> Self {
        Self(value.into())
    }
}

impl<T> Deref for Revisable<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: see `raw`.
        unsafe { &*self.0.get() }
    }
}
