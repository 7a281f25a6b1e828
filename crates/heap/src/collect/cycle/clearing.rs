//! Clearing `java.lang.ref` objects while the program runs.
//!
//! Marking links a reference object that it sets aside to itself, through `discovered`. Once marking has ended,
//! [`Obj::referent`] answers null for such an object unless its referent is marked, so all references seem to be cleared
//! at once. The barrier stays on meanwhile, and a referent that reflection or `Unsafe` reads is marked after all.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::{Recorder, Stage};
use crate::collect::references::Discovery;
use crate::collect::workers::{ARRAY_SLICE, Job};
use crate::heap::Heap;
use crate::layout::RawRef;
use crate::object::Obj;
use crate::roots::ClassRoots;
use crate::shape::{ReferenceFields, Strength};

#[derive(Default)]
pub(super) struct Clearing {
    pub discovery: Discovery,
    /// The referents of final references. They are marked only when all have been found, so that objects that hold each
    /// other are finalized together.
    revived: Vec<RawRef>,
    /// The first and the last of the references that are to join the pending list.
    pending: Option<(RawRef, RawRef)>,
    /// The next part of the user's weak table, unless all have been swept.
    table_part: Option<usize>,
}

fn reference_at(heap: &Heap, holder: RawRef) -> (Obj<'_>, &ReferenceFields) {
    // SAFETY: what has been discovered is marked, and stays in place until marking has ended.
    let object = unsafe { heap.obj(holder) }.expect("null is not discovered");
    (object, &object.entry().reference().expect("only reference objects are discovered").1)
}

impl Clearing {
    pub fn new(discovery: Discovery) -> Self {
        Self { discovery, table_part: Some(0), ..Self::default() }
    }

    /// Does some of the stage's work, and returns whether there was any.
    pub fn step(&mut self, heap: &Heap, roots: &dyn ClassRoots, budget: u32) -> bool {
        if self.clear_some(heap, budget as usize) {
            return true;
        }
        if !self.revived.is_empty() {
            let revived = std::mem::take(&mut self.revived);
            heap.cycle.jobs.add(revived.chunks(ARRAY_SLICE as usize).map(|batch| Job::Objects(batch.to_vec())));
            return true;
        }
        let Some(part) = self.table_part.filter(|_| heap.stage() == Stage::ClearingPhantom) else { return false };
        let is_live = |object: RawRef| {
            heap.cycle.candidates.hold(object.0);
            heap.is_marked_or_young(object.0)
        };
        self.table_part = roots.sweep(part, &is_live).then_some(part + 1);
        true
    }

    /// Deals with some of the stage's references, and returns whether there were any.
    pub fn clear_some(&mut self, heap: &Heap, budget: usize) -> bool {
        let strengths: &[Strength] = match heap.stage() {
            Stage::ClearingWeak => &[Strength::Soft, Strength::Weak, Strength::Final],
            Stage::ClearingPhantom => &[Strength::Phantom],
            _ => &[],
        };
        let Some(&strength) = strengths.iter().find(|&&it| !self.discovery.found(it).is_empty()) else { return false };
        let found = self.discovery.found(strength);
        let mut recorder = Recorder::new(heap);
        for holder in found.split_off(found.len().saturating_sub(budget)) {
            let (object, fields) = reference_at(heap, holder);
            let link = object.atomic(fields.discovered as usize);
            if self.clear(object, fields, strength) {
                let (next, last) = self.pending.unwrap_or((RawRef::NULL, holder));
                link.store(next.0, Release);
                recorder.record(link.as_ptr(), next.0);
                self.pending = Some((holder, last));
            } else {
                link.store(0, Release);
            }
        }
        true
    }

    /// Returns whether the reference is to be enqueued. The program may be clearing it at the same time.
    fn clear(&mut self, object: Obj<'_>, fields: &ReferenceFields, strength: Strength) -> bool {
        let slot = object.atomic(fields.referent as usize);
        let referent = slot.load(Relaxed);
        if referent == 0 || object.heap.is_marked_or_young(referent) {
            return false;
        }
        if strength != Strength::Final {
            return slot.compare_exchange(referent, 0, AcqRel, Relaxed).is_ok();
        }
        object.atomic(fields.next as usize).store(object.raw().0, Relaxed);
        self.revived.push(RawRef(referent));
        true
    }

    /// Ends the work, whether or not it is done, and returns whether the pending list has grown. The world is stopped.
    pub fn finish(&mut self, heap: &Heap) -> bool {
        // The program may have seen these as cleared already.
        while self.clear_some(heap, usize::MAX) {}
        for holder in self.discovery.take_all() {
            let (object, fields) = reference_at(heap, holder);
            object.atomic(fields.discovered as usize).store(0, Relaxed);
        }
        self.revived = Vec::new();
        let Some((first, last)) = self.pending.take() else { return false };
        let (object, fields) = reference_at(heap, last);
        let link = object.atomic(fields.discovered as usize);
        link.store(heap.pending.swap(first.0, Relaxed), Relaxed);
        object.barrier(link, link.load(Relaxed));
        true
    }
}

impl<'h> Obj<'h> {
    /// What `Reference.get` gives. Unless `discovered` refers to the object itself, that is the referent's field, read
    /// after `discovered`.
    ///
    /// # Panics
    /// Unless this is a reference object.
    #[inline]
    pub fn referent(self) -> Option<Obj<'h>> {
        let (strength, fields) = self.entry().reference().expect("the object is not a reference");
        let is_discovered = self.atomic(fields.discovered as usize).load(Acquire) == self.raw().0;
        let referent = self.get_ref(fields.referent as usize)?;
        if !is_discovered || self.heap.is_marked_or_young(referent.raw().0) {
            return Some(referent);
        }
        match self.heap.stage() {
            // A soft reference that is in use keeps its referent, which the next minor collection shades.
            Stage::Marking if *strength == Strength::Soft => {
                self.barrier(self.atomic(fields.referent as usize), referent.raw().0);
                Some(referent)
            }
            Stage::ClearingWeak if matches!(strength, Strength::Soft | Strength::Weak) => None,
            _ => Some(referent),
        }
    }
}
