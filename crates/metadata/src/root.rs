//! References from metadata to objects.

use std::ops::Deref;
use std::sync::Arc;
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

    /// The object that the root refers to; `None` for null.
    #[inline]
    pub fn get<'t>(&self, mutator: &'t impl Mutator) -> Option<Obj<'t>> {
        // SAFETY: by the contract of `Mutator`, the root is current and stays so while the thread is borrowed.
        unsafe { mutator.heap().obj(self.raw()) }
    }

    /// Sets the root.
    ///
    /// # Safety
    /// `object` is current and of the type that the root's readers expect, and the collector will visit the root.
    pub unsafe fn set(&self, object: RawRef) {
        self.0.store(object.0, Release);
    }

    /// Passes the reference to the collector's visitor, which may update it.
    ///
    /// # Safety
    /// The world is stopped, and `visit` leaves a reference to the same object.
    pub unsafe fn visit(&self, visit: &mut dyn FnMut(&mut RawRef)) {
        let mut raw = self.raw();
        visit(&mut raw);
        self.0.store(raw.0, Relaxed);
    }

    /// Updates a weak root after a collection. If the object has died, it stores null and returns false.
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

/// A root that a class has. It stays at one address, so instructions may point to it.
pub struct PinnedRoot {
    root: Arc<Root>,
    is_lent: bool,
}

impl PinnedRoot {
    /// A null root that lasts as long as its class.
    pub fn lasting() -> Self {
        Self { root: Arc::default(), is_lent: false }
    }

    /// A root that is of use only while another has it too.
    pub fn lent(root: Arc<Root>) -> Self {
        Self { root, is_lent: true }
    }

    /// Whether it still keeps its object alive.
    pub fn is_in_use(&self) -> bool {
        !self.is_lent || Arc::strong_count(&self.root) > 1
    }
}

impl Deref for PinnedRoot {
    type Target = Root;

    fn deref(&self) -> &Root {
        &self.root
    }
}
