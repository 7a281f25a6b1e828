//! `java.lang.ref`, for all kinds of collection.
//!
//! A tracer passes each reference object that it scans to [`Discovery`], which decides whether the referent is traced
//! now. When tracing ends, [`process`] clears and enqueues the discovered references, in the order that the package's
//! documentation sets. A cycle does that in steps of its own.

use std::sync::atomic::{AtomicI64, AtomicU32, Ordering::Relaxed};

use crate::heap::Heap;
use crate::layout::RawRef;
use crate::shape::{Entry, ReferenceFields, Strength, load, word};

/// What reference processing needs of a collection in progress.
pub(super) trait Tracer {
    /// Whether the object, named as it was before the collection, has been reached.
    fn is_live(&self, object: RawRef) -> bool;

    /// Treats `slot` of the already scanned `holder` as strong.
    ///
    /// # Safety
    /// `slot` must belong to `holder` and not have been traced yet.
    unsafe fn trace(&mut self, holder: RawRef, slot: *mut u32);

    /// Scans until everything reachable has been reached.
    fn drain(&mut self);

    fn discovery(&mut self) -> &mut Discovery;
}

/// The reference objects that tracing has set aside for [`process`].
#[derive(Default)]
pub(super) struct Discovery {
    /// The references whose referents had not been reached when they were scanned, by [`Strength`].
    found: [Vec<RawRef>; 4],
    is_enabled: bool,
    /// Whether the program is running, so that each discovered reference must be linked to itself.
    is_concurrent: bool,
    /// Soft references that were last used before this are cleared.
    soft_deadline: i64,
    spared_soft: bool,
}

impl Discovery {
    pub fn new(clock: i64, soft_lifetime: u64, clear_soft: bool) -> Self {
        let soft_deadline = if clear_soft { i64::MAX } else { clock.saturating_sub_unsigned(soft_lifetime) };
        Self { soft_deadline, is_enabled: true, ..Self::default() }
    }

    pub fn for_cycle(self) -> Self {
        Self { is_concurrent: true, ..self }
    }

    /// One with the same settings, which has found nothing.
    pub fn empty_copy(&self) -> Self {
        Self { found: Default::default(), spared_soft: false, ..*self }
    }

    /// Makes the references that are scanned from now on hold their referents strongly.
    pub fn disable(&mut self) {
        self.is_enabled = false;
    }

    pub fn found(&mut self, strength: Strength) -> &mut Vec<RawRef> {
        &mut self.found[strength as usize]
    }

    pub fn take_all(&mut self) -> impl Iterator<Item = RawRef> + use<> {
        std::mem::take(&mut self.found).into_iter().flatten()
    }

    /// Takes over what another thread has found.
    pub fn merge(&mut self, other: Self) {
        for (own, more) in self.found.iter_mut().zip(other.found) {
            own.extend(more);
        }
        self.spared_soft |= other.spared_soft;
    }

    /// Whether clearing all soft references might have freed more than the last collection did.
    pub fn spared_soft_referents(&self) -> bool {
        self.spared_soft
    }

    /// Sets the reference aside for [`process`], or returns false if its referent has to be traced now.
    ///
    /// # Safety
    /// `address` must be that of the reference object `holder`, with these fields.
    unsafe fn discover(
        &mut self,
        holder: RawRef,
        address: *mut u8,
        strength: Strength,
        fields: &ReferenceFields,
    ) -> bool {
        // SAFETY: the shape was checked to hold these fields.
        let is_discovered = unsafe {
            let link = AtomicU32::from_ptr(word(address, fields.discovered as usize));
            self.is_enabled
                && match strength {
                    Strength::Soft => {
                        let timestamp = AtomicI64::from_ptr(word(address, fields.timestamp as usize).cast());
                        timestamp.load(Relaxed) < self.soft_deadline
                    }
                    Strength::Final => load(word(address, fields.next as usize)) == 0,
                    Strength::Weak | Strength::Phantom => true,
                }
                && (!self.is_concurrent || link.compare_exchange(0, holder.0, Relaxed, Relaxed).is_ok())
        };
        if is_discovered {
            self.found[strength as usize].push(holder);
        } else {
            self.spared_soft |= strength == Strength::Soft;
        }
        is_discovered
    }
}

/// Discovers the reference object `holder` or traces its referent.
///
/// # Safety
/// `address` and `entry` must be those of `holder`, which is being scanned.
#[inline(never)]
pub(super) unsafe fn scan_referent(tracer: &mut impl Tracer, holder: RawRef, address: *mut u8, entry: &Entry) {
    let Some((strength, fields)) = entry.reference() else { return };
    let slot = word(address, fields.referent as usize);
    // SAFETY: the slot belongs to the holder, and no other scan visits it.
    unsafe {
        let referent = load(slot);
        if referent != 0
            && (tracer.is_live(RawRef(referent)) || !tracer.discovery().discover(holder, address, *strength, fields))
        {
            tracer.trace(holder, slot);
        }
    }
}

/// Clears or revives the referents of the discovered references, and returns whether any went on the pending list.
///
/// # Safety
/// The world must be stopped, and `tracer` must be drained.
pub(super) unsafe fn process(heap: &Heap, tracer: &mut impl Tracer) -> bool {
    let pending_before = heap.pending.load(Relaxed);
    // References that only a finalizer can reach hold their referents strongly this time, as on HotSpot.
    tracer.discovery().disable();
    for strength in [Strength::Soft, Strength::Weak, Strength::Final, Strength::Phantom] {
        let found = std::mem::take(tracer.discovery().found(strength));
        let mut revived = Vec::new();
        // SAFETY: discovered objects are references, at the address where the tracer scanned them.
        unsafe {
            for holder in found {
                let (address, entry) = heap.view().address_and_shape(holder.0);
                let (_, fields) = entry.reference().expect("only reference objects are discovered");
                let referent = word(address, fields.referent as usize);
                if tracer.is_live(RawRef(*referent)) {
                    tracer.trace(holder, referent);
                    continue;
                }
                if strength == Strength::Final {
                    *word(address, fields.next as usize) = holder.0;
                    revived.push((holder, referent));
                } else {
                    *referent = 0;
                }
                let link = word(address, fields.discovered as usize);
                *link = heap.pending.load(Relaxed);
                heap.pending.store(holder.0, Relaxed);
                heap.write_barrier(holder, link, RawRef(*link));
            }
            // Reviving waits for the whole list, so that objects that hold each other are finalized together.
            for (holder, referent) in revived {
                tracer.trace(holder, referent);
            }
        }
        tracer.drain();
    }
    heap.pending.load(Relaxed) != pending_before
}
