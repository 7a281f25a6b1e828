//! A checker of the heap's invariants, for tests.

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;

use crate::heap::Heap;
use crate::layout::{RawRef, to_bytes};
use crate::shape::Kind;

/// What the checker found reachable, through referents too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Census {
    /// The number of objects.
    pub objects: usize,
    /// The total size of the objects.
    pub bytes: usize,
}

/// A broken invariant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Corruption {
    /// An object lies, wholly or in part, in free memory. `holder` is null for a root.
    #[error("{object:?}, held by {holder:?}, is not in allocated memory")]
    Dangling { holder: RawRef, object: RawRef },
    /// A header names a class that has no shape. `holder` is null for a root.
    #[error("{object:?}, held by {holder:?}, has no defined class")]
    UndefinedClass { holder: RawRef, object: RawRef },
    /// A store skipped the write barrier.
    #[error("the old {holder:?} holds a young object at offset {offset}, which is not remembered")]
    NotRemembered { holder: RawRef, offset: usize },
    /// A cycle is about to free an object that is reachable.
    #[error("{object:?}, held by {holder:?}, is not marked")]
    NotMarked { holder: RawRef, object: RawRef },
    /// One object starts inside another.
    #[error("{0:?} overlaps {1:?}")]
    Overlap(RawRef, RawRef),
}

impl Heap {
    /// Checks every object that `roots` or the pending list reach.
    ///
    /// # Safety
    /// No other thread may be using the heap.
    pub unsafe fn check(&self, roots: impl IntoIterator<Item = RawRef>) -> Result<Census, Corruption> {
        let occupied = self.collector.lock().nursery.occupied(self);
        let mut free = self.old.lock().free_ranges();
        let fresh = HashSet::<u32>::from_iter(self.old.lock().large.fresh.iter().map(|object| object.extent.start));
        free.sort_unstable_by_key(|range| range.start);
        let marked = self.cycle.completely_marked();
        let mut work: Vec<_> = roots.into_iter().map(|root| (RawRef::NULL, root)).collect();
        work.push((RawRef::NULL, RawRef(self.pending.load(Relaxed))));
        let mut seen = HashSet::new();
        let mut extents = Vec::new();
        while let Some((holder, object)) = work.pop() {
            if object.is_null() || !seen.insert(object) {
                continue;
            }
            let dangling = Corruption::Dangling { holder, object };
            let space = occupied.iter().find(|space| space.contains(&object.0)).ok_or(dangling)?;
            // SAFETY: the header is inside the heap, and no slot is read before the whole object is known to be.
            unsafe {
                let (address, entry) = self.view().address_and_shape(object.0);
                if entry.kind == Kind::Undefined {
                    return Err(Corruption::UndefinedClass { holder, object });
                }
                let units = entry.units(address);
                let next_free = free.get(free.partition_point(|range| range.end <= object.0));
                if units > space.end - object.0 || next_free.is_some_and(|range| range.start < object.0 + units) {
                    return Err(dangling);
                }
                let must_be_marked = marked.contains(&object.0) && object.0 < self.young_start();
                if must_be_marked && !self.marks.table().is_marked(object.0) {
                    return Err(Corruption::NotMarked { holder, object });
                }
                extents.push((object, units));
                let mut missed_barrier = None;
                entry.for_each_slot(address, |slot| {
                    let offset = slot.addr() - address.addr();
                    let crosses =
                        object.0 < self.young_start() && (*slot >= self.young_start() || fresh.contains(&*slot));
                    if crosses && !self.remembered.contains(to_bytes(object.0) + offset) {
                        missed_barrier = Some(Corruption::NotRemembered { holder: object, offset });
                    }
                    work.push((object, RawRef(*slot)));
                });
                if let Some(corruption) = missed_barrier {
                    return Err(corruption);
                }
            }
        }
        extents.sort_unstable();
        if let Some([(first, _), (second, _)]) = extents.array_windows().find(|[(a, units), (b, _)]| a.0 + units > b.0)
        {
            return Err(Corruption::Overlap(*first, *second));
        }
        Ok(Census { objects: extents.len(), bytes: extents.iter().map(|&(_, units)| to_bytes(units)).sum() })
    }
}
