//! Collection: which kind runs, and what follows it.

mod compactor;
mod copier;
mod full;
mod marker;
mod marks;
mod minor;
mod policy;
mod references;
mod spaces;
mod worker_count;
mod workers;

use std::io;
use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use self::marks::Marks;
use self::policy::Policy;
use self::references::Discovery;
use self::spaces::Spaces;
pub(crate) use self::spaces::end_of;
use self::worker_count::WorkerCount;
use crate::allocate::{is_large, units_for};
use crate::heap::{Config, Heap};
use crate::layout::{RawRef, UNIT, to_bytes};
use crate::roots::{Phase, Roots};
use crate::stats::{Generations, Pause, PauseKind, Stats};

/// The units that one word of the mark bitmap covers. Spaces start at multiples of it, so none share a word.
const BLOCK: u32 = u64::BITS;

/// A full collection may leave dead objects in place, up to the free memory before it divided by this.
const DEAD_SPACE_DIVISOR: u32 = 8;

/// Why a collection is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    /// Collect as much as it takes to allocate `bytes`, and allocate them.
    Allocate {
        /// The size of the object.
        bytes: usize,
    },
    /// Collect both generations.
    Full,
}

/// What a collection did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// The zeroed memory that [`Request::Allocate`] asked for; `None` if the heap is out of memory.
    pub allocated: Option<RawRef>,
    /// Whether the old generation was collected too.
    pub full: bool,
    /// Whether the pending list grew.
    pub references_enqueued: bool,
}

/// The state that only collections change.
pub(crate) struct Collector {
    pub spaces: Spaces,
    pub stats: Stats,
    /// The pauses of the latest call of [`Heap::collect`].
    pub pauses: Vec<Pause>,
    policy: Policy,
    worker_count: WorkerCount,
    marks: Marks,
    discovery: Discovery,
    created: Instant,
}

impl Heap {
    /// Collects garbage, escalating from a minor collection to a full one to one that clears soft references until
    /// the request is met.
    ///
    /// # Safety
    /// No other thread may use the heap or its objects during the call, and no [`Obj`](crate::Obj) may outlive it.
    /// `roots` must report every reference that is used afterwards, and each reachable object must match its shape.
    /// Every [`Tlab`](crate::Tlab) must be reset before it is used again.
    pub unsafe fn collect(&self, request: Request, roots: &mut dyn Roots) -> Outcome {
        let mut collector = self.collector.lock();
        collector.pauses.clear();
        let mut collection = Collection { heap: self, state: &mut collector, roots, outcome: Outcome::default() };
        match request {
            Request::Allocate { bytes } => collection.outcome.allocated = collection.allocate(units_for(bytes)),
            Request::Full => {
                collection.full(false, 0);
                collection.state.resume_allocation(self);
            }
        }
        let outcome = collection.outcome;
        self.soft_clock.store(collector.created.elapsed().as_millis() as i64, Relaxed);
        outcome
    }

    /// Sets how many threads a large collection may use. Without this call, it is one for each processor.
    pub fn set_collector_threads(&self, threads: NonZeroUsize) {
        self.collector.lock().worker_count.limit = Some(threads);
    }
}

impl Collector {
    pub fn new(end: u32, config: &Config) -> io::Result<Self> {
        let stress = config.stress.is_some();
        let initial = (config.initial / UNIT).min(end as usize) as u32;
        Ok(Self {
            spaces: Spaces::new(end, initial, stress),
            stats: Stats::default(),
            pauses: Vec::new(),
            policy: Policy::new(initial, stress),
            worker_count: WorkerCount::new(stress),
            marks: Marks::new(end)?,
            discovery: Discovery::default(),
            created: Instant::now(),
        })
    }

    /// Lays out the spaces of a heap whose nursery is empty, so that threads can allocate again.
    pub fn resume_allocation(&mut self, heap: &Heap) {
        self.resume_with_old_room(heap, 0);
    }

    /// Like [`Self::resume_allocation`], but leaves room for an object of `units` in the old generation.
    fn resume_with_old_room(&mut self, heap: &Heap, units: u32) {
        let plan = self.policy.plan(self.spaces.old_top + units, self.spaces.end);
        self.spaces.lay_out(heap, plan, units);
        // A full collection has ended before the spaces got their new sizes.
        if let Some(pause) = self.pauses.last_mut() {
            pause.after = self.spaces.generations(heap);
        }
    }
}

/// One call of [`Heap::collect`]. That it exists proves that the caller has stopped the world.
struct Collection<'c> {
    heap: &'c Heap,
    state: &'c mut Collector,
    roots: &'c mut dyn Roots,
    outcome: Outcome,
}

impl Collection<'_> {
    /// Runs ever more thorough collections until `units` can be allocated.
    fn allocate(&mut self, units: u32) -> Option<RawRef> {
        let heap = self.heap;
        let wanted_old = if is_large(units, heap.eden_size()) { units } else { 0 };
        let old_top = heap.allocators.old.top();
        if self.state.spaces.can_promote_everything(heap, 1) && !self.state.policy.is_full_due(old_top, wanted_old) {
            self.minor();
            if let Some(object) = heap.allocate_outside_tlab(units) {
                return Some(object);
            }
        }

        let spare = self.state.spaces.end - self.state.spaces.used(heap);
        self.full(false, spare.saturating_sub(units) / DEAD_SPACE_DIVISOR);
        if self.state.policy.is_nearly_exhausted(self.state.spaces.free(), units)
            && self.state.discovery.spared_soft_referents()
        {
            self.full(true, 0);
        }
        let state = &mut *self.state;
        if !state.policy.may_allocate(state.spaces.free(), units) {
            state.resume_allocation(heap);
            return None;
        }
        // Whatever its size, the object goes to the old generation: the nursery may be left without room.
        state.resume_with_old_room(heap, units);
        heap.allocate_old(units)
    }

    /// Prepares a collection of either kind, and returns the time and the usage with which its pause starts.
    fn start(&mut self, clear_soft: bool) -> (Instant, Generations) {
        let state = &mut *self.state;
        let before = state.spaces.generations(self.heap);
        let free = to_bytes(state.spaces.end - state.policy.live());
        let soft_lifetime = ((free >> 20) as u64).saturating_mul(self.heap.config.soft_millis_per_mb);
        state.discovery.start(self.heap.soft_clock(), soft_lifetime, clear_soft);
        state.policy.record_allocation(state.spaces.eden(self.heap).len() as u32);
        state.spaces.start_collection(self.heap);
        (Instant::now(), before)
    }

    fn record_pause(&mut self, kind: PauseKind, start: Instant, before: Generations) {
        let Collector { spaces, stats, pauses, .. } = &mut *self.state;
        let id = stats.minor.count + stats.full.count;
        let pause = Pause { id, kind, start, duration: start.elapsed(), before, after: spaces.generations(self.heap) };
        match kind {
            PauseKind::Minor => stats.minor.record(&pause),
            PauseKind::Full => stats.full.record(&pause),
        }
        pauses.push(pause);
    }

    fn minor(&mut self) {
        let (start, before) = self.start(false);
        let eden = self.heap.eden_size();
        let minor_stats = self.evacuate();
        self.state.worker_count.after_minor(&minor_stats, start.elapsed());
        let plan = self.state.policy.after_minor(eden, &minor_stats);
        self.state.spaces.lay_out(self.heap, plan, 0);
        self.record_pause(PauseKind::Minor, start, before);
    }

    /// Runs a full collection. Nothing can be allocated afterwards until the spaces are laid out again.
    fn full(&mut self, clear_soft: bool, max_dead: u32) {
        let (start, before) = self.start(clear_soft);
        let old_top = self.state.spaces.old_top;
        self.mark_and_compact(max_dead);
        self.state.policy.after_full(old_top, self.state.spaces.old_top);
        self.record_pause(PauseKind::Full, start, before);
        self.outcome.full = true;
    }

    /// Visits the strong roots, the pending list among them.
    fn visit_roots(heap: &Heap, roots: &mut dyn Roots, phase: Phase, visit: &mut dyn FnMut(&mut RawRef)) {
        let mut pending = RawRef(heap.pending.load(Relaxed));
        visit(&mut pending);
        heap.pending.store(pending.0, Relaxed);
        roots.strong(phase, visit);
    }
}
