//! References from metadata to objects.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use ijen_heap::{Heap, Obj, RawRef};

/// A thread that is running in the VM, and so may hold objects.
///
/// # Safety
/// No collection runs while it is borrowed, and the collector updates every [`Root`] that its callers can reach.
pub unsafe trait Mutator {
    /// The heap that those roots refer into.
    fn heap(&self) -> &Heap;
}

/// A cell of metadata that refers to an object, and that the collector keeps current.
#[derive(Default)]
#[repr(transparent)]
pub struct Root(AtomicU32);

impl Root {
    /// The reference, which is stale after a collection.
    #[inline]
    pub fn raw(&self) -> RawRef {
        RawRef(self.0.load(Acquire))
    }

    /// The object.
    #[inline]
    pub fn get<'t>(&self, mutator: &'t impl Mutator) -> Option<Obj<'t>> {
        // SAFETY: the promise of `Mutator`.
        unsafe { mutator.heap().obj(self.raw()) }
    }

    /// Sets the root.
    ///
    /// # Safety
    /// `object` is current and of the type that the root's readers expect, and the collector will visit the root.
    pub unsafe fn set(&self, object: RawRef) {
        self.0.store(object.0, Release);
    }

    /// Shows the reference to the collector, which may change it.
    ///
    /// # Safety
    /// The world is stopped, and `visit` leaves a reference to the same object.
    pub unsafe fn visit(&self, visit: &mut dyn FnMut(&mut RawRef)) {
        let mut raw = self.raw();
        visit(&mut raw);
        self.0.store(raw.0, Relaxed);
    }

    /// Follows a collection; false if the object died, which leaves null.
    ///
    /// # Safety
    /// The world is stopped, and `forward` is the collector's.
    pub unsafe fn forward(&self, forward: &dyn Fn(RawRef) -> Option<RawRef>) -> bool {
        let old = self.raw();
        let new = if old.is_null() { Some(old) } else { forward(old) };
        self.0.store(new.unwrap_or_default().0, Relaxed);
        new.is_some()
    }
}
