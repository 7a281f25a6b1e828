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

/// The references that live outside the heap. One [`Heap::collect`](crate::Heap::collect) may run several collections
/// in a row.
///
/// The methods must not allocate, collect, or ask the heap for its statistics.
pub trait Roots: Send {
    /// Visits each strong root once. The visitor ignores null and may rewrite the slot.
    /// Called once in a minor collection and twice in a full one.
    fn strong(&mut self, phase: Phase, visit: &mut dyn FnMut(&mut RawRef));

    /// Marks what `class` keeps alive. Called in full collections, once for each class that has a live instance or
    /// a live mirror. Any of the collector's threads may call it.
    fn class(&mut self, class: ClassId, mark: &mut dyn FnMut(RawRef));

    /// Updates weak roots and, after a full collection, the roots of classes. Called last in each collection.
    ///
    /// `forward` maps a reference from before the collection to the new reference of a live object, or to `None` for a
    /// dead object or null. Old objects count as live in a minor collection. Objects must not be read during this call.
    /// After a full collection, the shape of a class that was not passed to [`Roots::class`] may be replaced.
    fn weak(&mut self, full: bool, forward: &dyn Fn(RawRef) -> Option<RawRef>);
}
