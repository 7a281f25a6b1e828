//! What the heap asks of its user during a collection.

use crate::layout::{ClassId, RawRef};
use crate::shape::Shape;

/// Why the strong roots are being visited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// To move young objects. What classes hold is a strong root if it is young, or was stored since the last
    /// collection.
    Minor,
    /// To end a cycle's marking, right after [`Phase::Minor`]. It wants only the roots that are in [`Phase::Mark`] and
    /// not in that phase, and rewrites nothing.
    Remark,
    /// To find the live objects of a full collection. Nothing is rewritten.
    Mark,
    /// To rewrite the roots. The objects move later and must not be read.
    Update,
}

/// Which objects a collection has dealt with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Collected {
    /// The young ones and the fresh large ones. All others count as live, and none that a root holds has moved.
    #[default]
    Young,
    /// The old ones, at the end of a cycle's marking. None that a root holds has moved.
    Old,
    /// All of them, and any may have moved.
    All,
}

/// The references outside the heap that any of the collector's threads may ask for, also while the program runs.
///
/// The methods must not allocate, collect, or ask the heap for its statistics. No cycle moves an object that has been
/// passed to `mark` or `is_live`, so these roots need no updating.
pub trait ClassRoots: Sync {
    /// Marks what the classes that are never unloaded keep alive, or only their mirrors. Called once in each marking.
    fn permanent(&self, _mark: &mut dyn FnMut(RawRef)) {}

    /// Marks what `class` keeps alive. Each marking calls it for each class that has a live instance or a live mirror,
    /// and again after [`Heap::reach_class`](crate::Heap::reach_class).
    fn class(&self, _class: ClassId, _mark: &mut dyn FnMut(RawRef)) {}

    /// Drops the dead entries from one part of a weak table that is too large for a pause, and returns whether another
    /// part follows. Each cycle calls it with parts from 0 on. The table's readers must skip each entry that
    /// [`Heap::is_unreachable`](crate::Heap::is_unreachable), and an old object that enters it is a strong root in the
    /// next minor collection.
    fn sweep(&self, _part: usize, _is_live: &dyn Fn(RawRef) -> bool) -> bool {
        false
    }
}

/// The references that live outside the heap. One [`Heap::collect`](crate::Heap::collect) may run several collections
/// in a row.
///
/// The methods must not allocate, collect, or ask the heap for its statistics.
pub trait Roots: ClassRoots {
    /// Visits each strong root outside the stacks once. The visitor ignores null and may rewrite the slot.
    fn strong(&mut self, phase: Phase, visit: &mut dyn FnMut(&mut RawRef));

    /// The number of further sets of strong roots, which different threads may visit at once.
    fn stacks(&self) -> usize {
        0
    }

    /// Visits each root of one such set once.
    fn stack(&self, _index: usize, _visit: &mut dyn FnMut(&mut RawRef)) {}

    /// The objects that must stay alive and in place. They hold no references.
    fn pinned(&self) -> Vec<RawRef> {
        Vec::new()
    }

    /// For [`Request::Grow`](crate::Request::Grow), the new shapes of some classes. Each keeps the fields of the old one,
    /// and its further bytes become zero.
    fn larger_shapes(&mut self) -> Vec<(ClassId, Shape)> {
        Vec::new()
    }

    /// Updates weak roots and, unless only young objects were collected, the roots of classes. Called last in each
    /// collection.
    ///
    /// `forward` maps a reference from before the collection to the new reference of a live object, or to `None` for a
    /// dead object or null. Objects must not be read during this call. The shape of a class that marking has not passed
    /// to [`ClassRoots::class`] may be replaced afterwards.
    fn weak(&mut self, collected: Collected, forward: &dyn Fn(RawRef) -> Option<RawRef>);
}
