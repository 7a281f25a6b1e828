//! One thread's part in a minor collection: copying young objects, depth first.
//!
//! A copied object leaves behind a header with class id 0, and its forwarding reference in the hash word. In a parallel
//! collection the worker that zeroes the header makes the copy, and the others wait until it stores that reference.
//! While a cycle is marking, the old objects and the classes that are met are shaded.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::cycle::Shader;
use super::references::{self, Discovery, Tracer};
use super::workers::{ARRAY_SLICE, Job, JobQueue, SHARING_PERIOD};
use crate::allocate::BumpAllocator;
use crate::collect::old::{FreshObject, OldAllocator};
use crate::copy::move_bytes;
use crate::heap::Heap;
use crate::layout::{AGE_BITS, AGE_ONE, ClassId, MIRROR_CLASS, RawRef, to_bytes};
use crate::roots::Roots;
use crate::shape::{Kind, array_len, elements, word};
use crate::system::prefetch;
use crate::view::View;

/// Objects up to this many units are copied as if they had exactly as many, so buffers keep that much slack.
pub(super) const COPY_WIDTH: u32 = 4;
/// The size in units of a [`Plab`] in a parallel collection.
const PLAB_SIZE: u32 = 2048;
/// An object larger than [`PLAB_SIZE`] divided by this is allocated outside the buffer, which bounds the space wasted.
const PLAB_WASTE_DIVISOR: u32 = 32;
/// How many bytes from a copied object its neighbours are prefetched.
const PREFETCH_SOURCE_BYTES: usize = 256;
/// How many bytes after a copy the room for later ones is prefetched.
const PREFETCH_TARGET_BYTES: usize = 1024;
/// How far below the top of the stack children are prefetched.
const PREFETCH_DEPTH: usize = 8;
/// A stack that has grown by more than this holds the elements of a large array.
const WIDE_SCAN: usize = 64;

/// What the threads of one minor collection share. The old generation has room for all young objects.
pub(super) struct Evacuation<'c> {
    pub heap: &'c Heap,
    pub tenuring_age: u32,
    pub survivors: BumpAllocator,
    /// In ascending order.
    pub fresh: Vec<Fate>,
    pub jobs: JobQueue,
    /// The empty state of reference discovery, which each worker copies.
    pub discovery: Discovery,
}

/// What becomes of a fresh large object.
pub(super) struct Fate {
    pub object: FreshObject,
    pub is_reached: AtomicBool,
    pub stays_fresh: AtomicBool,
}

/// A young object that is forwarded to itself.
pub(super) struct Pin {
    extent: Range<u32>,
    head: u64,
}

/// One thread's share of the statistics in [`super::minor::MinorStats`].
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub promoted: u32,
    pub survived_again: u32,
    pub scanned: u64,
    pub remembered: u64,
    pub stack_roots: u64,
}

/// What one worker leaves.
pub(super) struct Harvest {
    discovery: Discovery,
    pub counts: Counts,
    /// The offsets of the promoted objects' slots that hold young objects. They join the remembered set only when that
    /// has been read.
    pub remembered: Vec<usize>,
}

/// The first eight bytes of a young object, which change as one.
#[derive(Clone, Copy)]
struct Head {
    header: u32,
    /// The identity hash, or the forwarding reference once the object has been copied.
    hash: u32,
}

impl Head {
    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        let [a, b, c, d, e, f, g, h] = bits.to_ne_bytes();
        Self { header: u32::from_ne_bytes([a, b, c, d]), hash: u32::from_ne_bytes([e, f, g, h]) }
    }

    #[inline(always)]
    fn to_bits(self) -> u64 {
        let [a, b, c, d] = self.header.to_ne_bytes();
        let [e, f, g, h] = self.hash.to_ne_bytes();
        u64::from_ne_bytes([a, b, c, d, e, f, g, h])
    }

    #[inline(always)]
    fn is_forwarded(self) -> bool {
        self.header == ClassId(0).header()
    }
}

/// Room for one worker's copies in the survivor space, with [`COPY_WIDTH`] to spare after its end.
struct Plab<'c> {
    top: u32,
    end: u32,
    size: u32,
    space: &'c BumpAllocator,
}

impl<'c> Plab<'c> {
    fn new(space: &'c BumpAllocator, is_parallel: bool) -> Self {
        Self { top: 0, end: 0, size: if is_parallel { PLAB_SIZE } else { u32::MAX }, space }
    }

    #[inline(always)]
    fn bump(&mut self, units: u32) -> Option<u32> {
        if units > self.end - self.top {
            return None;
        }
        self.top += units;
        Some(self.top - units)
    }

    fn take(&mut self, units: u32) -> Option<u32> {
        if let Some(destination) = self.bump(units) {
            return Some(destination);
        }
        if self.size == PLAB_SIZE && units > PLAB_SIZE / PLAB_WASTE_DIVISOR {
            return self.space.take(units, units).map(|taken| taken.start);
        }
        let taken = self.space.take(units + COPY_WIDTH, self.size)?;
        self.top = taken.start + units;
        self.end = taken.end - COPY_WIDTH;
        Some(taken.start)
    }

    fn give_back(self) {
        if self.end != 0 {
            self.space.give_back(self.top..self.end + COPY_WIDTH);
        }
    }
}

/// One worker of a minor collection. `PARALLEL` says whether there are others.
pub(super) struct Copier<'c, const PARALLEL: bool> {
    heap: &'c Heap,
    view: View<'c>,
    young_start: u32,
    /// The age at which objects are promoted, shifted as in the header.
    tenuring_age: u32,
    /// The lowest old object that the collection must be told of, because it is fresh or a cycle is marking.
    watched_from: u32,
    old: OldAllocator<'c>,
    survivors: Plab<'c>,
    fresh: &'c [Fate],
    jobs: &'c JobQueue,
    /// Present while a cycle is marking.
    shader: Option<Shader<'c>>,
    discovery: Discovery,
    /// Copies whose slots have not been updated.
    pub stack: Vec<RawRef>,
    remembered: Vec<usize>,
    counts: Counts,
}

impl<'c, const PARALLEL: bool> Copier<'c, PARALLEL> {
    pub fn new(evacuation: &'c Evacuation<'c>) -> Self {
        let heap = evacuation.heap;
        let shader = heap.cycle.is_marking().then(|| Shader::new(heap));
        let first_fresh = evacuation.fresh.first().map_or(u32::MAX, |fate| fate.object.extent.start);
        Self {
            heap,
            view: heap.view(),
            young_start: heap.young_start(),
            tenuring_age: evacuation.tenuring_age * AGE_ONE,
            watched_from: if shader.is_some() { 1 } else { first_fresh },
            old: OldAllocator::new(heap),
            survivors: Plab::new(&evacuation.survivors, PARALLEL),
            fresh: &evacuation.fresh,
            jobs: &evacuation.jobs,
            shader,
            discovery: evacuation.discovery.empty_copy(),
            stack: Vec::new(),
            remembered: Vec::new(),
            counts: Counts::default(),
        }
    }

    /// Returns the unused buffer space.
    pub fn finish(mut self) -> Harvest {
        self.counts.promoted += self.old.finish();
        self.survivors.give_back();
        Harvest { discovery: self.discovery, counts: self.counts, remembered: self.remembered }
    }

    /// Takes over what another worker has left.
    pub fn merge(&mut self, other: Harvest) {
        self.discovery.merge(other.discovery);
        self.remembered.extend(other.remembered);
        self.counts.promoted += other.counts.promoted;
        self.counts.survived_again += other.counts.survived_again;
        self.counts.scanned += other.counts.scanned;
        self.counts.remembered += other.counts.remembered;
        self.counts.stack_roots += other.counts.stack_roots;
    }

    /// Keeps `object` alive and in place. If it is young, the result must be passed to [`Copier::unpin`].
    ///
    /// # Safety
    /// `object` is current and has not been pinned, and nothing has been copied.
    pub unsafe fn pin(&mut self, RawRef(mut object): RawRef) -> Option<Pin> {
        // SAFETY: the caller's promise.
        unsafe {
            let (address, entry) = self.view.address_and_shape(object);
            assert!(!entry.has_slots, "a pinned object holds references");
            if object < self.young_start {
                self.update(&raw mut object);
                return None;
            }
            self.shade_class_of(object);
            let extent = object..object + entry.units(address);
            Some(Pin { extent, head: self.head(object).swap(Head { header: 0, hash: object }.to_bits(), Relaxed) })
        }
    }

    /// Restores a pinned object, and returns where it lies.
    ///
    /// # Safety
    /// Nothing asks for its forwarding reference any more.
    pub unsafe fn unpin(&self, pin: Pin) -> Range<u32> {
        // SAFETY: it is an object.
        unsafe { self.head(pin.extent.start) }.store(pin.head, Relaxed);
        pin.extent
    }

    fn fresh_at(&self, object: u32) -> Option<&'c Fate> {
        let index = self.fresh.binary_search_by_key(&object, |fate| fate.object.extent.start).ok()?;
        Some(&self.fresh[index])
    }

    /// Makes `object` old, if it is fresh.
    pub fn tenure(&self, object: u32) {
        if (self.watched_from..self.young_start).contains(&object)
            && let Some(fate) = self.fresh_at(object)
        {
            fate.stays_fresh.store(false, Relaxed);
        }
    }

    /// Deals with an old object from `watched_from` on, and returns whether it stays fresh.
    ///
    /// # Safety
    /// `object` is in `slot`, and is current.
    #[inline(never)]
    unsafe fn reach_old(&mut self, slot: *mut u32, object: u32) -> bool {
        if let Some(shader) = &mut self.shader {
            shader.shade(slot, object);
        }
        let Some(fate) = self.fresh_at(object) else { return false };
        fate.is_reached.store(true, Relaxed);
        // SAFETY: the caller's promise.
        unsafe { self.shade_class_of(object) };
        fate.stays_fresh.load(Relaxed)
    }

    /// Keeps the class of an object alive that marking does not scan, and the class that it may be the mirror of.
    ///
    /// # Safety
    /// `object` has its header.
    #[inline(always)]
    pub unsafe fn shade_class_of(&self, object: u32) {
        let Some(shader) = &self.shader else { return };
        // SAFETY: the caller's promise.
        unsafe {
            let (address, entry) = self.view.address_and_shape(object);
            shader.shade_class(ClassId::of_header(*word(address, 0)));
            if entry.kind == Kind::Mirror && *word(address, MIRROR_CLASS) != 0 {
                shader.shade_class(ClassId(*word(address, MIRROR_CLASS)));
            }
        }
    }

    /// # Safety
    /// `object` must be inside the heap.
    #[inline(always)]
    unsafe fn head(&self, object: u32) -> &'c AtomicU64 {
        // SAFETY: objects are aligned to their first eight bytes.
        unsafe { AtomicU64::from_ptr(self.view.address(object).cast()) }
    }

    /// The current reference to `object`, or `None` if it is young or fresh and has not been reached. The reference
    /// is reliable once tracing has ended.
    #[inline(always)]
    pub fn forward(&self, object: u32) -> Option<u32> {
        if object < self.young_start {
            let fate = if object >= self.watched_from { self.fresh_at(object) } else { None };
            return fate.is_none_or(|fate| fate.is_reached.load(Relaxed)).then_some(object);
        }
        assert!(to_bytes(object) < self.heap.limit(), "a reference points outside the heap");
        // SAFETY: it is inside the heap.
        let head = Head::from_bits(unsafe { self.head(object) }.load(Relaxed));
        head.is_forwarded().then_some(head.hash)
    }

    /// Updates the remembered slots in a range of the old generation.
    ///
    /// # Safety
    /// No slot in the stripes that `range` touches has been updated, and no other thread uses those stripes.
    pub unsafe fn update_remembered(&mut self, range: Range<u32>) {
        let heap = self.heap;
        let view = self.view;
        // SAFETY: remembered slots hold null or current references.
        unsafe {
            let prefetch_target = |offset| prefetch(view.address(*word(heap.base(), offset)));
            heap.remembered.retain(range, prefetch_target, |offset| {
                self.counts.remembered += 1;
                self.update(word(heap.base(), offset))
            });
        }
    }

    /// Updates the roots in some stacks.
    ///
    /// # Safety
    /// No other call has any of these stacks.
    pub unsafe fn update_stacks(&mut self, roots: &dyn Roots, indices: Range<usize>) {
        for index in indices {
            roots.stack(index, &mut |root| {
                self.counts.stack_roots += 1;
                // SAFETY: roots hold null or current references.
                unsafe { self.update(&raw mut root.0) };
            });
        }
    }

    /// Points `slot` at the copy of its object, and returns whether that is young or fresh.
    ///
    /// # Safety
    /// `slot` must hold null or a reference from before the collection, and no other thread may use it.
    #[inline(always)]
    pub unsafe fn update(&mut self, slot: *mut u32) -> bool {
        // SAFETY: the slot is valid, and so is the young object in it.
        unsafe {
            let object = *slot;
            if object < self.young_start {
                return object >= self.watched_from && self.reach_old(slot, object);
            }
            let cell = self.head(object);
            let bits = cell.load(Relaxed);
            let head = Head::from_bits(bits);
            let destination =
                if !head.is_forwarded() && (!PARALLEL || cell.compare_exchange(bits, 0, Relaxed, Relaxed).is_ok()) {
                    self.copy(object, head)
                } else if !PARALLEL || head.is_forwarded() && head.hash != 0 {
                    head.hash
                } else {
                    await_forwarding(cell)
                };
            *slot = destination;
            destination >= self.young_start
        }
    }

    /// # Safety
    /// `object` must be a young object that had this head, and that no other call copies.
    #[inline(always)]
    unsafe fn copy(&mut self, object: u32, head: Head) -> u32 {
        let from = self.view.address(object);
        let entry = self.view.entry(head.header);
        // What an object holds was mostly allocated just before or after it.
        prefetch(from.wrapping_sub(PREFETCH_SOURCE_BYTES));
        prefetch(from.wrapping_add(PREFETCH_SOURCE_BYTES));
        // SAFETY: a bumped destination has room for the object and for `COPY_WIDTH`, and so has the heap's end.
        unsafe {
            let units = entry.units(from);
            self.counts.survived_again += if head.header & AGE_BITS == 0 { 0 } else { units };
            let stays_young = head.header & AGE_BITS < self.tenuring_age;
            let bumped = if stays_young { self.survivors.bump(units) } else { self.old.bump(units, COPY_WIDTH) };
            let destination = bumped.unwrap_or_else(|| self.find_room(units, stays_young));
            let source = from.cast::<u64>().add(1);
            let target = self.view.address(destination).cast::<u64>();
            if PARALLEL {
                // An atomic instruction waits for all earlier stores, so those must not miss the cache.
                prefetch(target.wrapping_byte_add(PREFETCH_TARGET_BYTES).cast());
            }
            if units <= COPY_WIDTH && bumped.is_some() {
                // What is read past the object's end may be a head that another thread is changing.
                for index in 0..COPY_WIDTH as usize - 1 {
                    *target.add(1 + index) = AtomicU64::from_ptr(source.add(index)).load(Relaxed);
                }
            } else {
                move_bytes(source.cast(), target.add(1).cast(), to_bytes(units - 1));
            }
            *target = Head { header: head.header + AGE_ONE * u32::from(stays_young), ..head }.to_bits();
            self.head(object).store(Head { header: 0, hash: destination }.to_bits(), Relaxed);
            self.shade_class_of(destination);
            if entry.has_slots {
                self.stack.push(RawRef(destination));
            }
            destination
        }
    }

    #[cold]
    #[inline(never)]
    fn find_room(&mut self, units: u32, stays_young: bool) -> u32 {
        if stays_young {
            if let Some(destination) = self.survivors.take(units) {
                return destination;
            }
            if units <= PLAB_SIZE / PLAB_WASTE_DIVISOR {
                // The survivor space is full.
                self.tenuring_age = 0;
            }
        }
        self.old.allocate(units).expect("the old generation has room for all young objects")
    }

    #[inline(always)]
    fn prefetch_children(&self, index: usize) {
        let Some(&object) = self.stack.get(index) else { return };
        // SAFETY: the stack holds complete copies.
        unsafe {
            let (address, entry) = self.view.address_and_shape(object.0);
            if entry.kind == Kind::Plain {
                entry.for_each_strong_slot(address, |slot| prefetch(self.view.address(*slot)));
            }
        }
    }

    #[inline(never)]
    fn empty_stack(&mut self) {
        // The copies below this index have waited so long that what they hold is unlikely to be in the cache.
        let mut cold = self.stack.len();
        while let Some(object) = self.stack.pop() {
            self.counts.scanned += 1;
            if PARALLEL && self.counts.scanned.is_multiple_of(SHARING_PERIOD) {
                self.jobs.share(&mut self.stack);
                cold = cold.min(self.stack.len());
            }
            if self.stack.len() > cold + WIDE_SCAN {
                cold = self.stack.len();
            }
            while cold > self.stack.len().saturating_sub(PREFETCH_DEPTH) {
                cold -= 1;
                self.prefetch_children(cold);
            }
            // SAFETY: the stack holds complete copies, each of which is scanned once.
            unsafe {
                let (address, entry) = self.view.address_and_shape(object.0);
                if entry.kind == Kind::ReferenceArray && array_len(address) > ARRAY_SLICE {
                    self.jobs.add_elements(object, array_len(address));
                    continue;
                }
                entry.for_each_strong_slot(
                    address,
                    #[inline(always)]
                    |slot| self.trace(object, slot),
                );
                if entry.kind == Kind::Reference {
                    references::scan_referent(self, object, address, entry);
                }
            }
        }
    }

    /// Scans until everything reachable has been reached. Jobs for stacks need `roots`.
    pub fn drain_with(&mut self, roots: Option<&dyn Roots>) {
        self.empty_stack();
        self.jobs.work(|job| {
            // SAFETY: each job is run once, and stands for slots that nothing else visits.
            unsafe {
                match job {
                    Job::Objects(objects) => self.stack.extend(objects),
                    Job::Elements { array, indices } => {
                        let view = self.view;
                        let slots = elements(self.view.address(array.0), indices);
                        for slot in slots.clone() {
                            prefetch(view.address(*slot));
                        }
                        for slot in slots {
                            self.trace(array, slot);
                        }
                    }
                    Job::Remembered(range) => self.update_remembered(range),
                    Job::Stacks(indices) => self.update_stacks(roots.expect("stacks are visited first"), indices),
                    Job::Class(_) | Job::PermanentClasses => unreachable!("only marking visits classes"),
                }
            }
            self.empty_stack();
        });
    }
}

#[cold]
fn await_forwarding(cell: &AtomicU64) -> u32 {
    loop {
        match Head::from_bits(cell.load(Relaxed)).hash {
            0 => std::thread::yield_now(),
            destination => return destination,
        }
    }
}

impl<const PARALLEL: bool> Tracer for Copier<'_, PARALLEL> {
    fn is_live(&self, object: RawRef) -> bool {
        self.forward(object.0).is_some()
    }

    #[inline(always)]
    unsafe fn trace(&mut self, holder: RawRef, slot: *mut u32) {
        // SAFETY: the caller passes an untraced slot of the holder.
        unsafe {
            if self.update(slot) && holder.0 < self.young_start {
                self.remembered.push(slot.addr() - self.heap.base().addr());
            }
        }
    }

    fn drain(&mut self) {
        self.drain_with(None);
    }

    fn discovery(&mut self) -> &mut Discovery {
        &mut self.discovery
    }
}
