//! One thread's part in finding the live objects of a full collection.
//!
//! An object is marked when it is scanned, not when it is reached, because only then is its size known. So stacks may
//! hold it twice. Scanning a plain object twice does no harm, which lets a worker buffer its mark.

use parking_lot::Mutex;

use super::marks::{MarkBuffer, MarkTable, RegionSummary};
use super::references::{self, Discovery, Tracer};
use super::workers::{ARRAY_SLICE, Job, JobQueue, SHARING_PERIOD};
use crate::layout::{ClassId, MIRROR_CLASS, RawRef};
use crate::roots::Roots;
use crate::shape::{Kind, array_len, elements, word};
use crate::system::prefetch;
use crate::view::View;

/// How many objects are on their way into the cache while one is scanned.
const PREFETCH_QUEUE: usize = 8;

/// An object within this many units of the last is taken to be in the cache, or on its way.
const NEARBY_UNITS: u32 = 128;
/// How many bytes after a scanned object its neighbours are prefetched.
const PREFETCH_BYTES: usize = 512;

/// What the threads that mark share.
pub(super) struct Marking<'c, 'r> {
    pub view: View<'c>,
    pub table: MarkTable<'c>,
    pub classes: Mutex<Classes<'c, 'r>>,
    /// The shared work. Every reference in it is current.
    pub jobs: JobQueue,
    /// The empty state of reference discovery, which each worker clones.
    pub discovery: Discovery,
}

/// Asks the roots about each class once.
pub(super) struct Classes<'c, 'r> {
    roots: &'c mut (dyn Roots + 'r),
    seen: ClassSet,
}

impl<'c, 'r> Classes<'c, 'r> {
    pub fn new(roots: &'c mut (dyn Roots + 'r)) -> Self {
        Self { roots, seen: ClassSet::default() }
    }
}

#[derive(Default)]
struct ClassSet(Vec<bool>);

impl ClassSet {
    #[inline(always)]
    fn contains(&self, class: ClassId) -> bool {
        self.0.get(class.0 as usize) == Some(&true)
    }

    /// Adds `class`, and returns whether it was absent.
    fn insert(&mut self, class: ClassId) -> bool {
        let index = class.0 as usize;
        self.0.resize(self.0.len().max(index + 1), false);
        !std::mem::replace(&mut self.0[index], true)
    }
}

/// One worker of the mark phase. `PARALLEL` says whether there are others.
pub(super) struct Marker<'m, 'c, 'r, const PARALLEL: bool> {
    marking: &'m Marking<'c, 'r>,
    view: View<'c>,
    table: MarkTable<'c>,
    /// Objects that have been reached, and may not have been scanned.
    stack: Vec<RawRef>,
    seen_classes: ClassSet,
    summary: RegionSummary,
    mark_buffer: MarkBuffer,
    scanned: u64,
    discovery: Discovery,
}

impl<'m, 'c, 'r, const PARALLEL: bool> Marker<'m, 'c, 'r, PARALLEL> {
    pub fn new(marking: &'m Marking<'c, 'r>) -> Self {
        Self {
            marking,
            view: marking.view,
            table: marking.table,
            stack: Vec::new(),
            seen_classes: ClassSet::default(),
            summary: RegionSummary::default(),
            mark_buffer: MarkBuffer::default(),
            scanned: 0,
            discovery: marking.discovery.clone(),
        }
    }

    /// Flushes this worker's summary, and yields the reference objects that it discovered.
    pub fn finish(self) -> Discovery {
        self.table.flush_summary::<PARALLEL>(self.summary);
        self.discovery
    }

    /// # Safety
    /// `object` must be null or a current reference.
    #[inline(always)]
    unsafe fn reach(&mut self, object: u32) {
        // SAFETY: the object is inside the heap.
        if object != 0 && !unsafe { self.table.is_marked(object) } {
            self.stack.push(RawRef(object));
        }
    }

    #[inline(always)]
    fn reach_class(&mut self, class: ClassId) {
        if !self.seen_classes.contains(class) {
            self.reach_new_class(class);
        }
    }

    #[cold]
    #[inline(never)]
    fn reach_new_class(&mut self, class: ClassId) {
        self.seen_classes.insert(class);
        let mut classes = self.marking.classes.lock();
        if classes.seen.insert(class) {
            // SAFETY: the caller of `collect` promised that roots are null or current.
            classes.roots.class(class, &mut |object| unsafe { self.reach(object.0) });
        }
    }

    /// # Safety
    /// `object` must have come off the stack.
    #[inline(always)]
    unsafe fn scan(&mut self, object: u32) {
        // SAFETY: the object is live, so it matches its shape and its slots hold null or current references.
        unsafe {
            let (address, entry) = self.view.address_and_shape(object);
            prefetch(address.wrapping_add(PREFETCH_BYTES));
            let units = entry.units(address);
            let is_new = if PARALLEL && (entry.kind == Kind::Plain || !entry.has_slots) {
                self.table.mark_buffered(&mut self.mark_buffer, object, units)
            } else {
                self.table.mark::<PARALLEL>(object, units)
            };
            if !is_new {
                return;
            }
            self.reach_class(ClassId::of_header(*word(address, 0)));
            if entry.kind == Kind::ReferenceArray && array_len(address) > ARRAY_SLICE {
                self.marking.jobs.add_elements(RawRef(object), array_len(address));
                return self.table.summarize::<PARALLEL>(&mut self.summary, object, 0);
            }
            let mut highest_target = 0;
            entry.for_each_strong_slot(
                address,
                #[inline(always)]
                |slot| {
                    highest_target = highest_target.max(*slot);
                    self.reach(*slot);
                },
            );
            if entry.kind == Kind::Reference {
                // Reference processing may yet store anything in it.
                highest_target = u32::MAX;
                references::scan_referent(self, RawRef(object), address, entry);
            } else if entry.kind == Kind::Mirror && *word(address, MIRROR_CLASS) != 0 {
                self.reach_class(ClassId(*word(address, MIRROR_CLASS)));
            }
            self.table.summarize::<PARALLEL>(&mut self.summary, object, highest_target);
        }
    }

    #[inline(never)]
    fn empty_stack(&mut self) {
        let mut queue = [0; PREFETCH_QUEUE];
        let mut head = 0;
        let mut tail = 0;
        let mut last = 0_u32;
        loop {
            let popped = if tail - head < PREFETCH_QUEUE { self.stack.pop() } else { None };
            last = match popped {
                // Going on with a neighbour keeps to the order in which the objects were made or copied.
                Some(RawRef(object)) if object.abs_diff(last) < NEARBY_UNITS => object,
                Some(RawRef(object)) => {
                    prefetch(self.view.address(object));
                    queue[tail % PREFETCH_QUEUE] = object;
                    tail += 1;
                    continue;
                }
                None if head == tail => return self.table.flush_marks(&mut self.mark_buffer),
                None => {
                    head += 1;
                    queue[(head - 1) % PREFETCH_QUEUE]
                }
            };
            // SAFETY: it has come off the stack.
            unsafe { self.scan(last) };
            self.scanned += 1;
            if PARALLEL && self.scanned.is_multiple_of(SHARING_PERIOD) {
                self.marking.jobs.share(&mut self.stack);
            }
        }
    }
}

impl<const PARALLEL: bool> Tracer for Marker<'_, '_, '_, PARALLEL> {
    fn is_live(&self, object: RawRef) -> bool {
        // SAFETY: referents are inside the heap.
        unsafe { self.table.is_marked(object.0) }
    }

    unsafe fn trace(&mut self, _holder: RawRef, slot: *mut u32) {
        // SAFETY: a slot of a live object holds null or a current reference.
        unsafe { self.reach(*slot) };
    }

    fn drain(&mut self) {
        self.empty_stack();
        self.marking.jobs.work(|job| {
            match job {
                Job::Objects(objects) => self.stack.extend(objects),
                // SAFETY: the array is live and has these elements.
                Job::Elements { array, indices } => unsafe {
                    let mut highest_target = 0;
                    for slot in elements(self.view.address(array.0), indices) {
                        highest_target = highest_target.max(*slot);
                        self.reach(*slot);
                    }
                    self.table.summarize::<PARALLEL>(&mut self.summary, array.0, highest_target);
                },
                Job::Remembered(_) => unreachable!("marking reads no remembered slots"),
            }
            self.empty_stack();
        });
    }

    fn discovery(&mut self) -> &mut Discovery {
        &mut self.discovery
    }
}
