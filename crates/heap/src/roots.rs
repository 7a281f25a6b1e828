//! What the heap asks of its user during a collection.

use crate::layout::{ClassId, RawRef};

/// Why the strong roots are being visited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// To move young objects. [`Roots::class`] is not called, so whatever classes hold is a strong root.
    Minor,
    /// To find the live objects. Nothing is rewritten.
    Mark,
    /// To rewrite the roots. The objects move later and must not be read.
    Update,
}

/// The references that live outside the heap. One [`Heap::collect`](crate::Heap::collect) may run several collections in a row.
///
/// The methods must not allocate, collect, or ask the heap for its figures.
pub trait Roots: Send {
    /// Visits each strong root once. The visitor ignores null and may rewrite the slot.
    /// Called once in a minor collection and twice in a full one.
    fn strong(&mut self, phase: Phase, visit: &mut dyn FnMut(&mut RawRef));

    /// Marks what `class` keeps alive. Called in full collections, once for each class that has a live instance or
    /// a live mirror. Any of the collector's threads may call it.
    fn class(&mut self, class: ClassId, mark: &mut dyn FnMut(RawRef));

    /// Updates weak roots and, after a full collection, the roots of classes. Called last in each collection.
    ///
    /// `forward` takes a reference from before the collection and gives the new place of a live object, or `None`
    /// for a dead one or null. Old objects are live in a minor collection. Objects must not be read during this call.
    /// The shapes of classes that [`Roots::class`] did not see in a full collection are not needed afterwards.
    fn weak(&mut self, full: bool, forward: &dyn Fn(RawRef) -> Option<RawRef>);
}
