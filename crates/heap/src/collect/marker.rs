//! One thread's part in finding the live objects of a full collection.
//!
//! An object is marked when it is scanned, not when it is reached, because only then is its size known. So stacks may
//! hold it twice. Scanning a plain object twice does no harm, which lets threads publish its mark a little late.

use parking_lot::Mutex;

use super::crew::{Job, Jobs, SHARING_PERIOD, SLICE};
use super::marks::{MarkTable, RegionNotes, Unpublished};
use super::references::{self, Discovery, Tracer};
use crate::layout::{ClassId, MIRROR_CLASS};
use crate::roots::Roots;
use crate::shape::{Kind, array_len, elements, word};
use crate::system::prefetch;
use crate::view::View;

/// How many objects are on their way into the cache while one is scanned.
const PREFETCHED: usize = 8;

/// An object within this many units of the last is taken to be in the cache, or on its way.
const NEAR: u32 = 128;
/// How many bytes after a scanned object its neighbours are prefetched.
const AHEAD: usize = 512;

/// What the threads that mark share.
pub(super) struct Marking<'c, 'r> {
    pub view: View<'c>,
    pub table: MarkTable<'c>,
    pub classes: Mutex<Classes<'c, 'r>>,
    /// Holds only null or current references.
    pub jobs: Jobs,
    /// Has found nothing. Each thread starts with a copy.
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

    /// Whether it is new.
    fn insert(&mut self, class: ClassId) -> bool {
        let index = class.0 as usize;
        self.0.resize(self.0.len().max(index + 1), false);
        !std::mem::replace(&mut self.0[index], true)
    }
}

pub(super) struct Marker<'m, 'c, 'r, const SHARED: bool> {
    marking: &'m Marking<'c, 'r>,
    view: View<'c>,
    table: MarkTable<'c>,
    /// Objects that have been reached, and may not have been scanned.
    stack: Vec<u32>,
    seen_classes: ClassSet,
    notes: RegionNotes,
    unpublished: Unpublished,
    scanned: u64,
    discovery: Discovery,
}

impl<'m, 'c, 'r, const SHARED: bool> Marker<'m, 'c, 'r, SHARED> {
    pub fn new(marking: &'m Marking<'c, 'r>) -> Self {
        Self {
            marking,
            view: marking.view,
            table: marking.table,
            stack: Vec::new(),
            seen_classes: ClassSet::default(),
            notes: RegionNotes::default(),
            unpublished: Unpublished::default(),
            scanned: 0,
            discovery: marking.discovery.clone(),
        }
    }

    /// The references that it has discovered.
    pub fn finish(self) -> Discovery {
        self.table.file::<SHARED>(self.notes);
        self.discovery
    }

    /// # Safety
    /// `object` must be null or a current reference.
    #[inline(always)]
    unsafe fn reach(&mut self, object: u32) {
        // SAFETY: the object is inside the heap.
        if object != 0 && !unsafe { self.table.is_marked(object) } {
            self.stack.push(object);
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
            let (address, entry) = self.view.open(object);
            prefetch(address.wrapping_add(AHEAD));
            let units = entry.units(address);
            let is_new = if SHARED && (entry.kind == Kind::Plain || !entry.has_slots) {
                self.table.mark_later(&mut self.unpublished, object, units)
            } else {
                self.table.mark::<SHARED>(object, units)
            };
            if !is_new {
                return;
            }
            self.reach_class(ClassId::of_header(*word(address, 0)));
            if entry.kind == Kind::ReferenceArray && array_len(address) > SLICE {
                self.marking.jobs.add_elements(object, array_len(address));
                return self.table.note::<SHARED>(&mut self.notes, object, 0);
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
                references::scan_referent(self, object, address, entry);
            } else if entry.kind == Kind::Mirror && *word(address, MIRROR_CLASS) != 0 {
                self.reach_class(ClassId(*word(address, MIRROR_CLASS)));
            }
            self.table.note::<SHARED>(&mut self.notes, object, highest_target);
        }
    }

    #[inline(never)]
    fn empty_stack(&mut self) {
        let mut queue = [0; PREFETCHED];
        let (mut head, mut tail, mut last) = (0, 0, 0_u32);
        loop {
            let popped = if tail - head < PREFETCHED { self.stack.pop() } else { None };
            last = match popped {
                // Going on with a neighbour keeps to the order in which the objects were made or copied.
                Some(object) if object.abs_diff(last) < NEAR => object,
                Some(object) => {
                    prefetch(self.view.address(object));
                    queue[tail % PREFETCHED] = object;
                    tail += 1;
                    continue;
                }
                None if head == tail => return self.table.publish(&mut self.unpublished),
                None => {
                    head += 1;
                    queue[(head - 1) % PREFETCHED]
                }
            };
            // SAFETY: it has come off the stack.
            unsafe { self.scan(last) };
            self.scanned += 1;
            if SHARED && self.scanned.is_multiple_of(SHARING_PERIOD) {
                self.marking.jobs.share(&mut self.stack);
            }
        }
    }
}

impl<const SHARED: bool> Tracer for Marker<'_, '_, '_, SHARED> {
    fn is_live(&self, object: u32) -> bool {
        // SAFETY: referents are inside the heap.
        unsafe { self.table.is_marked(object) }
    }

    unsafe fn trace(&mut self, _holder: u32, slot: *mut u32) {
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
                    for slot in elements(self.view.address(array), indices) {
                        highest_target = highest_target.max(*slot);
                        self.reach(*slot);
                    }
                    self.table.note::<SHARED>(&mut self.notes, array, highest_target);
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
