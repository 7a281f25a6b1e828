//! One thread's part in a minor collection: copying young objects, depth first.
//!
//! A copied object leaves behind a header with class id 0, and its new place in the hash word. Where threads share
//! the work, the one that zeroes the header makes the copy, and the others wait the moment until it names the place.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::crew::{Job, Jobs, SHARING_PERIOD, SLICE};
use super::references::{self, Discovery, Tracer};
use crate::allocate::Frontier;
use crate::copy::move_bytes;
use crate::heap::Heap;
use crate::layout::{AGE_BITS, AGE_ONE, ClassId, to_bytes};
use crate::shape::{Kind, array_len, elements, word};
use crate::system::prefetch;
use crate::view::View;

/// Objects up to this many units are copied as if they had exactly as many, so buffers keep that much slack.
pub(super) const COPY_WIDTH: u32 = 4;
/// The units that each of several threads takes from a space at a time.
const BUFFER: u32 = 2048;
/// An object of more than this fraction of a buffer never makes a thread give up the rest of its buffer.
const WASTE: u32 = 32;
/// How many bytes from a copied object its neighbours are prefetched.
const NEIGHBOURHOOD: usize = 256;
/// How many bytes after a copy the room for later ones is prefetched.
const AHEAD: usize = 1024;
/// How far below the top of the stack children are prefetched.
const LOOKAHEAD: usize = 8;
/// A stack that has grown by more than this holds the elements of a large array.
const WIDE_SCAN: usize = 64;

/// The most room that `threads` can take for copies of `units`.
pub(super) fn room_for(units: usize, threads: usize) -> usize {
    if threads == 1 {
        units + COPY_WIDTH as usize
    } else {
        units + 2 * units / WASTE as usize + (threads + 1) * BUFFER as usize
    }
}

/// What the threads of one minor collection share.
pub(super) struct Evacuation<'c> {
    pub heap: &'c Heap,
    pub tenuring_age: u32,
    /// Has [`room_for`] all young objects.
    pub old: Frontier,
    pub survivors: Frontier,
    pub jobs: Jobs,
    /// Has found nothing. Each thread starts with a copy.
    pub discovery: Discovery,
}

/// One thread's share of the figures in [`super::minor::Survival`].
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub survived_again: u32,
    pub scanned: u64,
    pub remembered: u64,
}

impl Counts {
    pub fn add(&mut self, other: Self) {
        self.survived_again += other.survived_again;
        self.scanned += other.scanned;
        self.remembered += other.remembered;
    }
}

/// The first eight bytes of a young object, which change as one.
#[derive(Clone, Copy)]
struct Head {
    header: u32,
    /// The identity hash, or the place of the copy.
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
        let ([a, b, c, d], [e, f, g, h]) = (self.header.to_ne_bytes(), self.hash.to_ne_bytes());
        u64::from_ne_bytes([a, b, c, d, e, f, g, h])
    }

    #[inline(always)]
    fn is_taken(self) -> bool {
        self.header == ClassId(0).header()
    }
}

/// Room for one thread's copies, with [`COPY_WIDTH`] to spare after its end.
struct Buffer<'c> {
    top: u32,
    end: u32,
    size: u32,
    space: &'c Frontier,
}

impl<'c> Buffer<'c> {
    fn new(space: &'c Frontier, is_shared: bool) -> Self {
        Self { top: 0, end: 0, size: if is_shared { BUFFER } else { u32::MAX }, space }
    }

    #[inline(always)]
    fn bump(&mut self, units: u32) -> Option<u32> {
        (units <= self.end - self.top).then(|| {
            self.top += units;
            self.top - units
        })
    }

    fn take(&mut self, units: u32) -> Option<u32> {
        if let Some(place) = self.bump(units) {
            return Some(place);
        }
        if self.size == BUFFER && units > BUFFER / WASTE {
            return self.space.take(units, units).map(|taken| taken.start);
        }
        let taken = self.space.take(units + COPY_WIDTH, self.size)?;
        (self.top, self.end) = (taken.start + units, taken.end - COPY_WIDTH);
        Some(taken.start)
    }

    fn give_back(self) {
        if self.end != 0 {
            self.space.give_back(self.top..self.end + COPY_WIDTH);
        }
    }
}

pub(super) struct Copier<'c, const SHARED: bool> {
    heap: &'c Heap,
    view: View<'c>,
    young_start: u32,
    /// Shifted as in the header.
    tenuring_age: u32,
    old: Buffer<'c>,
    survivors: Buffer<'c>,
    jobs: &'c Jobs,
    discovery: Discovery,
    /// Copies whose slots have not been updated.
    pub stack: Vec<u32>,
    pub counts: Counts,
}

impl<'c, const SHARED: bool> Copier<'c, SHARED> {
    pub fn new(evacuation: &'c Evacuation<'c>) -> Self {
        let heap = evacuation.heap;
        Self {
            heap,
            view: heap.view(),
            young_start: heap.young_start(),
            tenuring_age: evacuation.tenuring_age * AGE_ONE,
            old: Buffer::new(&evacuation.old, SHARED),
            survivors: Buffer::new(&evacuation.survivors, SHARED),
            jobs: &evacuation.jobs,
            discovery: evacuation.discovery.clone(),
            stack: Vec::new(),
            counts: Counts::default(),
        }
    }

    /// The references that it has discovered, and its figures.
    pub fn finish(self) -> (Discovery, Counts) {
        self.old.give_back();
        self.survivors.give_back();
        (self.discovery, self.counts)
    }

    /// # Safety
    /// `object` must be inside the heap.
    #[inline(always)]
    unsafe fn head(&self, object: u32) -> &'c AtomicU64 {
        // SAFETY: objects are aligned to their first eight bytes.
        unsafe { AtomicU64::from_ptr(self.view.address(object).cast()) }
    }

    /// Where `object` is now, unless it is young and has not been reached. The place is sure once tracing has ended.
    #[inline(always)]
    pub fn forward(&self, object: u32) -> Option<u32> {
        if object < self.young_start {
            return Some(object);
        }
        assert!(to_bytes(object) < self.heap.limit(), "a reference points outside the heap");
        // SAFETY: it is inside the heap.
        let head = Head::from_bits(unsafe { self.head(object) }.load(Relaxed));
        head.is_taken().then_some(head.hash)
    }

    /// Updates the remembered slots in a stretch of the old generation.
    ///
    /// # Safety
    /// No slot in the parts of the set that the stretch touches has been updated, and no other thread uses them.
    pub unsafe fn update_remembered(&mut self, stretch: Range<u32>) {
        let (heap, view) = (self.heap, self.view);
        // SAFETY: remembered slots hold null or current references.
        unsafe {
            let announce = |offset| prefetch(view.address(*word(heap.base(), offset)));
            heap.remembered.retain(stretch, announce, |offset| {
                self.counts.remembered += 1;
                self.update(word(heap.base(), offset))
            });
        }
    }

    /// Points `slot` at the copy of its object, and returns whether that is young.
    ///
    /// # Safety
    /// `slot` must hold null or a reference from before the collection, and no other thread may use it.
    #[inline(always)]
    pub unsafe fn update(&mut self, slot: *mut u32) -> bool {
        // SAFETY: the slot is valid, and so is the young object in it.
        unsafe {
            let object = *slot;
            if object < self.young_start {
                return false;
            }
            let cell = self.head(object);
            let bits = cell.load(Relaxed);
            let head = Head::from_bits(bits);
            let place = if !head.is_taken() && (!SHARED || cell.compare_exchange(bits, 0, Relaxed, Relaxed).is_ok()) {
                self.copy(object, head)
            } else if !SHARED || head.is_taken() && head.hash != 0 {
                head.hash
            } else {
                await_place(cell)
            };
            *slot = place;
            place >= self.young_start
        }
    }

    /// # Safety
    /// `object` must be a young object that had this head, and that no other call copies.
    #[inline(always)]
    unsafe fn copy(&mut self, object: u32, head: Head) -> u32 {
        let (from, entry) = (self.view.address(object), self.view.entry(head.header));
        // What an object holds was mostly allocated just before or after it.
        prefetch(from.wrapping_sub(NEIGHBOURHOOD));
        prefetch(from.wrapping_add(NEIGHBOURHOOD));
        // SAFETY: the place has room for the object and for `COPY_WIDTH`, and so has the heap's end.
        unsafe {
            let units = entry.units(from);
            self.counts.survived_again += if head.header & AGE_BITS == 0 { 0 } else { units };
            let stays_young = head.header & AGE_BITS < self.tenuring_age;
            let place = if stays_young { self.survivors.bump(units) } else { self.old.bump(units) };
            let place = place.unwrap_or_else(|| self.find_room(units, stays_young));
            let (source, target) = (from.cast::<u64>().add(1), self.view.address(place).cast::<u64>());
            if SHARED {
                // An atomic instruction waits for all earlier stores, so those must not miss the cache.
                prefetch(target.wrapping_byte_add(AHEAD).cast());
            }
            if units <= COPY_WIDTH {
                // What is read past the object's end may be a head that another thread is changing.
                for index in 0..COPY_WIDTH as usize - 1 {
                    *target.add(1 + index) = AtomicU64::from_ptr(source.add(index)).load(Relaxed);
                }
            } else {
                move_bytes(source.cast(), target.add(1).cast(), to_bytes(units - 1));
            }
            *target = Head { header: head.header + AGE_ONE * u32::from(stays_young), ..head }.to_bits();
            self.head(object).store(Head { header: 0, hash: place }.to_bits(), Relaxed);
            if entry.has_slots {
                self.stack.push(place);
            }
            place
        }
    }

    #[cold]
    #[inline(never)]
    fn find_room(&mut self, units: u32, stays_young: bool) -> u32 {
        if stays_young {
            if let Some(place) = self.survivors.take(units) {
                return place;
            }
            if units <= BUFFER / WASTE {
                // The survivor space is full.
                self.tenuring_age = 0;
            }
        }
        self.old.take(units).expect("the old generation has room for all young objects")
    }

    #[inline(always)]
    fn prefetch_children(&self, index: usize) {
        let Some(&object) = self.stack.get(index) else { return };
        // SAFETY: the stack holds complete copies.
        unsafe {
            let (address, entry) = self.view.open(object);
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
            if SHARED && self.counts.scanned.is_multiple_of(SHARING_PERIOD) {
                self.jobs.share(&mut self.stack);
                cold = cold.min(self.stack.len());
            }
            if self.stack.len() > cold + WIDE_SCAN {
                cold = self.stack.len();
            }
            while cold > self.stack.len().saturating_sub(LOOKAHEAD) {
                cold -= 1;
                self.prefetch_children(cold);
            }
            // SAFETY: the stack holds complete copies, each of which is scanned once.
            unsafe {
                let (address, entry) = self.view.open(object);
                if entry.kind == Kind::ReferenceArray && array_len(address) > SLICE {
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
}

#[cold]
fn await_place(cell: &AtomicU64) -> u32 {
    loop {
        match Head::from_bits(cell.load(Relaxed)).hash {
            0 => std::thread::yield_now(),
            place => return place,
        }
    }
}

impl<const SHARED: bool> Tracer for Copier<'_, SHARED> {
    fn is_live(&self, object: u32) -> bool {
        self.forward(object).is_some()
    }

    #[inline(always)]
    unsafe fn trace(&mut self, holder: u32, slot: *mut u32) {
        // SAFETY: the caller passes an untraced slot of the holder.
        unsafe {
            if self.update(slot) && holder < self.young_start {
                self.heap.remember(slot);
            }
        }
    }

    fn drain(&mut self) {
        self.empty_stack();
        self.jobs.work(|job| {
            // SAFETY: each job is run once, and stands for slots that nothing else visits.
            unsafe {
                match job {
                    Job::Objects(objects) => self.stack.extend(objects),
                    Job::Elements { array, indices } => {
                        let (view, slots) = (self.view, elements(self.view.address(array), indices));
                        slots.clone().for_each(|slot| prefetch(view.address(*slot)));
                        slots.for_each(|slot| self.trace(array, slot));
                    }
                    Job::Remembered(stretch) => self.update_remembered(stretch),
                }
            }
            self.empty_stack();
        });
    }

    fn discovery(&mut self) -> &mut Discovery {
        &mut self.discovery
    }
}
