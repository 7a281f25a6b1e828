//! Pointers to metadata.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::ptr::NonNull;

/// A copyable pointer to metadata that the runtime owns.
///
/// A class, with its methods and fields, is freed only when a full collection finds its mirror unreachable. Whoever
/// keeps such a pointer across a collection must therefore keep the class reachable: by a frame of one of its methods,
/// by a handle to its mirror, loader or an instance, or by a reachable class that resolved it.
#[repr(transparent)]
pub struct Meta<T>(NonNull<T>);

impl<T> Meta<T> {
    /// The target must not move, and must be freed only under the rule above.
    pub(crate) fn new(target: &T) -> Self {
        Self(NonNull::from(target))
    }

    pub(crate) fn from_non_null(pointer: NonNull<T>) -> Self {
        Self(pointer)
    }

    /// The address, for instructions and for native code.
    #[inline]
    pub fn as_ptr(self) -> *const T {
        self.0.as_ptr()
    }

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
