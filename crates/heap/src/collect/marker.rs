//! One thread's part in finding the live objects, for a full collection or a cycle.
//!
//! An object is marked when it is scanned, not when it is reached, because only then is its size known. So stacks may
//! hold it twice. Scanning a plain object twice does no harm, which lets a worker buffer its mark.

use super::cycle::Recorder;
use super::marks::{MarkBuffer, MarkTable, PendingSummary};
use super::references::{self, Discovery, Tracer};
use super::workers::{ARRAY_SLICE, Job, JobQueue, SHARING_PERIOD};
use crate::heap::Heap;
use crate::layout::{ClassId, MIRROR_CLASS, RawRef};
use crate::roots::ClassRoots;
use crate::shape::{Kind, array_len, elements, load, word};
use crate::system::prefetch;
use crate::view::View;

/// How many objects are on their way into the cache while one is scanned.
const PREFETCH_QUEUE: usize = 8;

/// An object within this many units of the last is taken to be in the cache, or on its way.
const NEARBY_UNITS: u32 = 128;
/// How many bytes after a scanned object its neighbours are prefetched.
const PREFETCH_BYTES: usize = 512;

/// What the threads that mark share.
pub(super) struct Marking<'c> {
    pub heap: &'c Heap,
    pub roots: &'c dyn ClassRoots,
    /// The shared work. Every reference in it is current.
    pub jobs: &'c JobQueue,
    /// The empty state of reference discovery, which each worker copies.
    pub discovery: Discovery,
}

/// One worker of the mark phase. `PARALLEL` says whether there are others. If it is `CONCURRENT` the program is running,
/// and young objects are left to the minor collections.
pub(super) struct Marker<'c, const PARALLEL: bool, const CONCURRENT: bool> {
    marking: &'c Marking<'c>,
    view: View<'c>,
    table: MarkTable<'c>,
    young_start: u32,
    /// Objects that have been reached, and may not have been scanned.
    stack: Vec<RawRef>,
    summary: PendingSummary,
    mark_buffer: MarkBuffer,
    recorder: Recorder<'c>,
    scanned: u64,
    /// A concurrent worker stops when it has scanned this many objects.
    budget: u64,
    /// The units that it has marked.
    pub marked: u64,
    discovery: Discovery,
}

impl<'c, const PARALLEL: bool, const CONCURRENT: bool> Marker<'c, PARALLEL, CONCURRENT> {
    pub fn new(marking: &'c Marking<'c>) -> Self {
        let heap = marking.heap;
        Self {
            marking,
            view: heap.view(),
            table: heap.marks.table(),
            young_start: heap.young_start(),
            stack: Vec::new(),
            summary: PendingSummary::default(),
            mark_buffer: MarkBuffer::default(),
            recorder: Recorder::new(heap),
            scanned: 0,
            budget: 0,
            marked: 0,
            discovery: marking.discovery.empty_copy(),
        }
    }

    /// Flushes this worker's summary, and yields the reference objects that it discovered.
    pub fn finish(self) -> Discovery {
        if !CONCURRENT {
            self.table.flush_summary::<PARALLEL>(self.summary);
        }
        self.discovery
    }

    /// Starts with a job that the caller finishes, and goes on until it has scanned `budget` objects. What is left becomes
    /// a job again.
    pub fn run_for(&mut self, first: Job, budget: u32) {
        let jobs = self.marking.jobs;
        self.budget = budget.into();
        self.run(first);
        while self.scanned < self.budget
            && let Some(job) = jobs.take()
        {
            self.run(job);
            jobs.finish_one();
        }
        if !self.stack.is_empty() {
            jobs.add([Job::Objects(std::mem::take(&mut self.stack))]);
        }
    }

    fn run(&mut self, job: Job) {
        let roots = self.marking.roots;
        match job {
            Job::Objects(objects) if self.stack.is_empty() => self.stack = objects,
            Job::Objects(objects) => self.stack.extend(objects),
            Job::Elements { array, indices } => {
                self.scanned += indices.len() as u64 / 4;
                let slots = elements(self.view.address(array.0), indices);
                // SAFETY: the array is live and has these elements.
                let highest_target = slots.map(|slot| unsafe { self.follow(slot) }).max();
                self.summarize(array.0, highest_target.unwrap_or(0));
            }
            Job::Class(class) => self.scan_class(class),
            Job::PermanentClasses => roots.permanent(&mut |object| self.reach_root(object)),
            Job::Remembered(_) | Job::Stacks(_) => unreachable!("only a minor collection makes these jobs"),
        }
        self.empty_stack();
    }

    /// # Safety
    /// `object` must be null or a current reference.
    #[inline(always)]
    unsafe fn reach(&mut self, object: u32) {
        // SAFETY: the object is inside the heap.
        if object != 0 && (!CONCURRENT || object < self.young_start) && !unsafe { self.table.is_marked(object) } {
            self.stack.push(RawRef(object));
        }
    }

    /// Reaches what is in `slot`, and returns it.
    ///
    /// # Safety
    /// `slot` belongs to a live object.
    #[inline(always)]
    unsafe fn follow(&mut self, slot: *mut u32) -> u32 {
        // SAFETY: the slot holds null or a current reference.
        unsafe {
            let object = if CONCURRENT { load(slot) } else { *slot };
            if CONCURRENT {
                self.recorder.record(slot, object);
            }
            self.reach(object);
            object
        }
    }

    fn reach_root(&mut self, object: RawRef) {
        self.marking.heap.cycle.candidates.hold(object.0);
        // SAFETY: the caller of `collect` or `step` has promised that roots are null or current.
        unsafe { self.reach(object.0) };
    }

    #[inline(always)]
    fn reach_class(&mut self, class: ClassId) {
        if self.table.mark_class(class) {
            self.scan_class(class);
        }
    }

    #[cold]
    #[inline(never)]
    fn scan_class(&mut self, class: ClassId) {
        self.scanned += 1;
        self.marking.roots.class(class, &mut |object| self.reach_root(object));
    }

    #[inline(always)]
    fn summarize(&mut self, object: u32, highest_target: u32) {
        if !CONCURRENT {
            self.table.summarize::<PARALLEL>(&mut self.summary, object, highest_target);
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
            self.marked += u64::from(units);
            self.reach_class(ClassId::of_header(load(word(address, 0))));
            if entry.kind == Kind::ReferenceArray && array_len(address) > ARRAY_SLICE {
                self.marking.jobs.add_elements(RawRef(object), array_len(address));
                return self.summarize(object, 0);
            }
            let mut highest_target = 0;
            entry.for_each_strong_slot(
                address,
                #[inline(always)]
                |slot| highest_target = highest_target.max(self.follow(slot)),
            );
            if entry.kind == Kind::Reference {
                // Reference processing may yet store anything in it.
                highest_target = u32::MAX;
                if CONCURRENT && let Some((_, fields)) = entry.reference() {
                    let slot = word(address, fields.referent as usize);
                    self.recorder.record(slot, load(slot));
                }
                references::scan_referent(self, RawRef(object), address, entry);
            } else if entry.kind == Kind::Mirror && *word(address, MIRROR_CLASS) != 0 {
                self.reach_class(ClassId(*word(address, MIRROR_CLASS)));
            }
            self.summarize(object, highest_target);
        }
    }

    #[inline(never)]
    fn empty_stack(&mut self) {
        let mut queue = [0; PREFETCH_QUEUE];
        let mut head = 0;
        let mut tail = 0;
        let mut last = 0_u32;
        loop {
            let is_spent = CONCURRENT && self.scanned >= self.budget;
            let popped = if tail - head < PREFETCH_QUEUE && !is_spent { self.stack.pop() } else { None };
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

impl<const PARALLEL: bool, const CONCURRENT: bool> Tracer for Marker<'_, PARALLEL, CONCURRENT> {
    fn is_live(&self, object: RawRef) -> bool {
        // SAFETY: referents are inside the heap.
        CONCURRENT && object.0 >= self.young_start || unsafe { self.table.is_marked(object.0) }
    }

    unsafe fn trace(&mut self, _holder: RawRef, slot: *mut u32) {
        // SAFETY: a slot of a live object holds null or a current reference.
        unsafe { self.reach(load(slot)) };
    }

    fn drain(&mut self) {
        self.empty_stack();
        self.marking.jobs.work(|job| self.run(job));
    }

    fn discovery(&mut self) -> &mut Discovery {
        &mut self.discovery
    }
}
