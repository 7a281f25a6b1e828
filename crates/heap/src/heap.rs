//! The heap itself: its reservation and its tables.

use std::io;
use std::num::{NonZeroU32, NonZeroUsize};
use std::ops::Range;
use std::sync::atomic::{AtomicI64, AtomicU32, Ordering::*};
use std::time::Duration;

use parking_lot::Mutex;

use crate::allocate::Allocators;
use crate::barrier::Boundaries;
use crate::collect::old::OldSpace;
use crate::collect::{Collector, Cycle, Marks, end_of, first_bottom};
use crate::layout::{ClassId, POISON, RawRef, UNIT, to_bytes};
use crate::object::Obj;
use crate::remembered::RememberedSet;
use crate::shape::{Shape, ShapeTable};
use crate::system::Mapping;

/// A base this low fits the displacement of a machine instruction, which saves compiled code a register.
const PREFERRED_BASE: usize = 1 << 30;

/// How to make a [`Heap`].
#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// The most bytes that objects may take, from [`Heap::MIN_LIMIT`] to [`Heap::MAX_LIMIT`].
    pub limit: usize,
    /// The bytes that the heap keeps to by collecting more often, unless the live data needs more. `None` is
    /// [`Heap::soft_limit_within`] the memory of the machine or the container.
    pub soft_limit: Option<usize>,
    /// How long a pause should take at most.
    pub pause_goal: Duration,
    /// The bytes that the heap may fill before it first collects old objects, and that it never gives back.
    pub initial: usize,
    /// Whether the initial bytes are made resident when the heap is created.
    pub pre_touches: bool,
    /// Whether a heap that is in real use asks the system for huge pages.
    pub huge_pages: bool,
    /// How many milliseconds an unused soft reference lasts for each free megabyte.
    pub soft_millis_per_mb: u64,
    /// Makes every Nth allocation ask for a collection, and poisons the memory that objects leave.
    pub stress: Option<NonZeroU32>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            limit: 256 << 20,
            soft_limit: None,
            pause_goal: Duration::from_millis(10),
            initial: 0,
            pre_touches: false,
            huge_pages: true,
            soft_millis_per_mb: 1000,
            stress: None,
        }
    }
}

/// Why a heap could not be made.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum HeapError {
    /// The limit is below [`Heap::MIN_LIMIT`].
    #[error("a heap limit of {0} bytes is too small: the least is 256 KB")]
    TooSmall(usize),
    /// The limit is above [`Heap::MAX_LIMIT`].
    #[error("a heap limit of {0} bytes is too large: the most is 32 GB")]
    TooLarge(usize),
    /// The system refused the addresses.
    #[error("cannot reserve addresses for a heap of {limit} bytes: {cause}")]
    Reserve { limit: usize, cause: io::Error },
    /// A [`crate::LocalHeap`] cannot exist beside a runtime; see [`crate::claim_process`].
    #[error("this process has a VM, and so cannot have a local heap")]
    ProcessClaimed,
}

/// A garbage-collected heap that many threads share.
pub struct Heap {
    pub(crate) memory: Mapping,
    pub(crate) young_start: AtomicU32,
    pub(crate) remember_from: AtomicU32,
    pub(crate) remembered: RememberedSet,
    pub(crate) shapes: ShapeTable,
    pub(crate) config: Config,
    pub(crate) allocators: Allocators,
    pub(crate) pending: AtomicU32,
    pub(crate) soft_clock: AtomicI64,
    pub(crate) marks: Marks,
    pub(crate) cycle: Cycle,
    /// Whoever has both locks takes that of `collector` first.
    pub(crate) old: Mutex<OldSpace>,
    pub(crate) collector: Mutex<Collector>,
}

impl Heap {
    /// The lowest limit.
    pub const MIN_LIMIT: usize = 256 << 10;
    /// The highest limit: what 32-bit references to 8-byte units can reach.
    pub const MAX_LIMIT: usize = 32 << 30;

    /// The size of heap that leaves room in `memory` for its side tables, and for a VM's classes, code and stacks.
    pub fn soft_limit_within(memory: usize) -> usize {
        const VM_MEMORY: usize = 40 << 20;
        (memory - memory / 8).saturating_sub(VM_MEMORY).max(memory / 4)
    }

    /// Reserves addresses for a heap. Memory is used only as objects fill it.
    pub fn new(config: Config) -> Result<Self, HeapError> {
        match config.limit {
            limit @ ..Self::MIN_LIMIT => Err(HeapError::TooSmall(limit)),
            limit @ ..=Self::MAX_LIMIT => Self::reserve(config).map_err(|cause| HeapError::Reserve { limit, cause }),
            limit => Err(HeapError::TooLarge(limit)),
        }
    }

    fn reserve(mut config: Config) -> io::Result<Self> {
        config.initial = config.initial.min(config.limit);
        let end = end_of(config.limit);
        let memory = Mapping::near(PREFERRED_BASE, config.limit)?;
        let heap = Self {
            old: Mutex::new(OldSpace::new(&memory, first_bottom(end, config.stress.is_some()), end)),
            memory,
            young_start: AtomicU32::new(end),
            remember_from: AtomicU32::new(end),
            remembered: RememberedSet::new(config.limit)?,
            shapes: ShapeTable::new()?,
            config,
            allocators: Allocators::default(),
            pending: AtomicU32::new(0),
            soft_clock: AtomicI64::new(0),
            marks: Marks::new(end)?,
            cycle: Cycle::new(end)?,
            collector: Mutex::new(Collector::new(end, &config)),
        };
        if config.pre_touches {
            if config.huge_pages {
                heap.memory.prefer_huge_pages();
            }
            heap.old.lock().pages.open_below(&heap.memory, (config.initial / UNIT).min(end as usize) as u32);
            // SAFETY: nothing uses the new heap yet.
            unsafe { heap.memory.touch(config.initial) };
        }
        heap.collector.lock().resume_allocation(&heap, 0);
        Ok(heap)
    }

    /// Describes the objects of `class`.
    ///
    /// # Safety
    /// No object of an earlier class with this id is alive or in use, and [`Heap::collect`] is not running.
    ///
    /// # Panics
    /// If the id is out of range, or a size or offset of the shape is impossible.
    pub unsafe fn define_shape(&self, class: ClassId, shape: Shape) {
        self.shapes.define(class, shape);
    }

    /// The address that references count from. It never changes.
    #[inline(always)]
    pub fn base(&self) -> *mut u8 {
        self.memory.start()
    }

    /// The lowest young reference. Only a collection changes it.
    #[inline(always)]
    pub fn young_start(&self) -> u32 {
        self.young_start.load(Relaxed)
    }

    /// What the write barrier compares with.
    #[inline(always)]
    pub fn boundaries(&self) -> Boundaries {
        Boundaries { young_start: self.young_start(), remember_from: self.remember_from.load(Relaxed) }
    }

    /// Under stress, fills memory that objects have left.
    ///
    /// # Safety
    /// Nothing uses the range.
    pub(crate) unsafe fn poison(&self, range: Range<u32>) {
        if self.config.stress.is_some() {
            // SAFETY: the caller's promise.
            unsafe { self.memory.fill(to_bytes(range.start)..to_bytes(range.end), POISON) };
        }
    }

    /// The slow half of the write barrier: has the next minor collection visit `slot`.
    ///
    /// # Safety
    /// `slot` must be a reference field or element of an old object in this heap.
    #[inline(always)]
    pub unsafe fn remember(&self, slot: *mut u32) {
        // SAFETY: the slot is inside the heap.
        unsafe { self.remembered.insert(slot.addr() - self.base().addr()) };
    }

    /// The address of a bit for each four bytes from the base, which is set if [`Heap::remember`] has nothing to do for them.
    pub fn remembered_bits(&self) -> usize {
        self.remembered.slot_bits()
    }

    /// The write barrier, for a store of `value` into `slot` of `holder`.
    ///
    /// # Safety
    /// `slot` must be a reference field or element of `holder`.
    #[inline(always)]
    pub unsafe fn write_barrier(&self, holder: RawRef, slot: *mut u32, value: RawRef) {
        if self.boundaries().must_remember(holder, value) {
            // SAFETY: the slot belongs to the holder, which is old.
            unsafe { self.remember(slot) };
        }
    }

    /// Whether references are waiting to be enqueued.
    pub fn has_pending_references(&self) -> bool {
        self.pending.load(Acquire) != 0
    }

    /// Empties the pending list and returns its first reference, which links to the others through `discovered`.
    pub fn take_pending_references(&self) -> RawRef {
        RawRef(self.pending.swap(0, AcqRel))
    }

    /// Like [`Heap::take_pending_references`], but it leaves all beyond the first `count` in the list.
    ///
    /// # Safety
    /// No other thread collects or takes references meanwhile.
    pub unsafe fn take_some_pending_references(&self, count: NonZeroUsize) -> RawRef {
        let link =
            |object: Obj<'_>| object.entry().reference().expect("only references are pending").1.discovered as usize;
        // SAFETY: the collector keeps the list current.
        let first = unsafe { self.obj(self.take_pending_references()) };
        if let Some(last) = std::iter::successors(first, |&object| object.get_ref(link(object))).nth(count.get() - 1) {
            self.pending.store(last.atomic(link(last)).swap(0, AcqRel), Release);
        }
        first.map_or(RawRef::NULL, Obj::raw)
    }

    /// Milliseconds from the heap's creation to its last collection: the clock that soft references are stamped with.
    #[inline]
    pub fn soft_clock(&self) -> i64 {
        self.soft_clock.load(Relaxed)
    }

    /// The bytes that the heap keeps even if it needs fewer.
    pub fn initial_size(&self) -> usize {
        self.config.initial
    }

    /// The most bytes that the heap will take.
    pub fn limit(&self) -> usize {
        self.config.limit
    }

    /// Every object, all of which are live.
    ///
    /// # Safety
    /// Nothing has been allocated since a collection for [`crate::Request::Full`], which leaves no gaps, and nothing
    /// collects while the objects are in use.
    pub unsafe fn compacted_objects(&self) -> impl Iterator<Item = crate::Obj<'_>> {
        let [old, ..] = self.collector.lock().nursery.occupied(self);
        // SAFETY: each object starts where the one before it ends.
        let object_at = move |unit| (unit < old.end).then(|| unsafe { self.obj(RawRef(unit)) }).flatten();
        std::iter::successors(object_at(old.start), move |last| object_at(last.raw().0 + (last.size() / UNIT) as u32))
    }
}
