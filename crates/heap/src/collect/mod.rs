//! Collection: which kind runs, and what follows it.

mod compactor;
mod copier;
mod cycle;
mod full;
mod grow;
mod marker;
mod marks;
mod minor;
mod nursery;
pub(crate) mod old;
mod policy;
mod references;
mod worker_count;
mod workers;

use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

pub(crate) use self::cycle::Cycle;
pub use self::cycle::{Progress, Stage};
pub(crate) use self::marks::Marks;
use self::nursery::{Nursery, Plan};
pub(crate) use self::nursery::{end_of, first_bottom};
use self::policy::{NurseryPolicy, OldPolicy};
use self::references::Discovery;
use self::worker_count::WorkerCount;
use self::workers::Workers;
use crate::allocate::units_for;
use crate::heap::{Config, Heap};
use crate::layout::{RawRef, to_bytes};
use crate::roots::{Collected, Phase, Roots};
use crate::stats::{Generations, Pause, PauseKind, Stats};
use crate::system::thread_time;

/// The units that one word of the mark bitmap covers. Spaces start at multiples of it, so none share a word.
const BLOCK: u32 = u64::BITS;

/// A full collection may leave dead objects in place, up to the free memory before it divided by this.
const DEAD_SPACE_DIVISOR: u32 = 8;
/// Huge pages would make a small program large, so they wait until it has allocated 16 MB.
const HUGE_PAGES_FROM: u64 = (16 << 20) / 8;
/// A minor collection gives back at most 64 MB, since that takes time.
const MAX_MINOR_RELEASE: u32 = (64 << 20) / 8;
/// The most cycles in a row for an idle program. One finds the sparse regions, and the others evacuate them.
const MAX_IDLE_CYCLES: u32 = 8;

/// The units that are kept for [`Request::Insist`].
const RESERVE: u32 = 512;

/// Why a collection is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    /// Collect as much as it takes to allocate `bytes`, and allocate them.
    Allocate {
        /// The size of the object.
        bytes: usize,
    },
    /// The same, for a thread that could not throw an error properly. It may use a small reserve, and collections that free
    /// next to nothing go on for longer.
    Insist {
        /// The size of the object.
        bytes: usize,
    },
    /// Collect the nursery, for a cycle that is at [`Progress::NeedsPause`].
    Minor,
    /// Start a cycle that finds all objects which are dead now, unless one is under way.
    Cycle {
        /// Whether it clears all soft references.
        is_short_of_memory: bool,
    },
    /// Collect the old generation in the way that keeps to the pause goal: by a cycle, unless it is small.
    Old,
    /// The same, for a program that has stopped allocating. All memory that is then free goes back to the system.
    Idle,
    /// Collect both generations, and leave no gaps.
    Full,
    /// The same, and then give objects their [larger shapes](Roots::larger_shapes).
    Grow,
}

/// What a collection did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// The zeroed memory that [`Request::Allocate`] asked for; `None` if the heap is out of memory.
    pub allocated: Option<RawRef>,
    /// The most that was passed to [`Roots::weak`].
    pub collected: Collected,
    /// Whether the pending list grew.
    pub references_enqueued: bool,
    /// Whether the request was not met because it needs a full collection, which cannot run while objects are pinned.
    pub is_blocked: bool,
    /// Whether [`Request::Grow`] has been met. If not, no shape has changed.
    pub has_grown: bool,
}

/// The state that only collections change.
pub(crate) struct Collector {
    pub nursery: Nursery,
    pub stats: Stats,
    /// The pauses of the latest call of [`Heap::collect`].
    pub pauses: Vec<Pause>,
    nursery_policy: NurseryPolicy,
    old_policy: OldPolicy,
    worker_count: WorkerCount,
    workers: Workers,
    /// The units allocated in both generations so far.
    allocated: u64,
    /// Whether the cycle that starts next clears all soft references.
    is_short_of_memory: bool,
    /// How many more cycles may follow this one while the program idles.
    idle_cycles: u32,
    cycle_start: Instant,
    created: Instant,
}

impl Heap {
    /// Collects garbage. To allocate, it escalates from a minor collection to a full one to one that clears soft
    /// references. A minor collection may start a cycle, which then needs calls of [`Heap::step`].
    ///
    /// # Safety
    /// No other thread may use the heap or its objects during the call, and no [`Obj`](crate::Obj) may outlive it.
    /// `roots` must report every reference that is used afterwards, and each reachable object must match its shape.
    /// Every [`Tlab`](crate::Tlab) must be reset before it is used again, and [`Heap::boundaries`] be read again.
    pub unsafe fn collect(&self, request: Request, roots: &mut dyn Roots) -> Outcome {
        let mut collector = self.collector.lock();
        collector.pauses.clear();
        let pinned = roots.pinned();
        let mut collection =
            Collection { heap: self, state: &mut collector, roots, pinned, outcome: Outcome::default() };
        collection.serve(request);
        let outcome = collection.outcome;
        self.soft_clock.store(collector.created.elapsed().as_millis() as i64, Relaxed);
        outcome
    }

    /// Sets how many threads a pause may use. Without this call, it is one for each processor.
    pub fn set_collector_threads(&self, threads: NonZeroUsize) {
        self.collector.lock().worker_count.limit = Some(threads);
    }
}

impl Collector {
    pub fn tenuring(&self) -> crate::stats::Tenuring {
        self.nursery_policy.tenuring()
    }

    pub fn new(end: u32, config: &Config) -> Self {
        let stress = config.stress.is_some();
        let created = Instant::now();
        Self {
            nursery: Nursery::new(end, stress),
            stats: Stats::default(),
            pauses: Vec::new(),
            nursery_policy: NurseryPolicy::new(config.pause_goal, stress),
            old_policy: OldPolicy::new(end, config),
            worker_count: WorkerCount::new(stress),
            workers: Workers::default(),
            allocated: 0,
            is_short_of_memory: false,
            idle_cycles: 0,
            cycle_start: created,
            created,
        }
    }

    /// Lays out the spaces of a heap whose nursery is empty, with `room` for an object in the old generation, so that
    /// threads can allocate again.
    pub fn resume_allocation(&mut self, heap: &Heap, room: u32) {
        let live = heap.old.lock().top + room;
        self.old_policy.plan(live);
        self.nursery.size_survivor_spaces(self.nursery_policy.survivor().min(self.old_policy.free() / 16));
        self.lay_out(heap, room, u32::MAX);
        // A full collection has ended before the spaces got their new sizes.
        if let Some(pause) = self.pauses.last_mut() {
            pause.after = self.nursery.generations(heap);
        }
    }

    fn lay_out(&mut self, heap: &Heap, room: u32, max_release: u32) {
        let live = self.old_policy.live();
        let plan = Plan {
            eden: self.nursery_policy.eden(),
            room,
            large_budget: self.nursery_policy.large_budget(),
            resident: live + self.old_policy.resident_headroom(live),
            max_release,
        };
        heap.old.lock().to_prefault.clear();
        self.nursery.lay_out(heap, plan);
        if self.old_policy.is_idle {
            self.nursery.release_survivor_spaces(heap);
        }
    }
}

/// One call of [`Heap::collect`]. That it exists proves that the caller has stopped the world.
struct Collection<'c> {
    heap: &'c Heap,
    state: &'c mut Collector,
    roots: &'c mut dyn Roots,
    pinned: Vec<RawRef>,
    outcome: Outcome,
}

/// What a minor collection does besides emptying eden.
#[derive(Clone, Copy, Default)]
struct Minor {
    starts_cycle: bool,
    promotes_all: bool,
    /// The size of the large object that is to be allocated after it.
    large: u32,
}

impl Collection<'_> {
    fn serve(&mut self, request: Request) {
        let heap = self.heap;
        let state = &mut *self.state;
        if request != Request::Minor {
            state.old_policy.is_idle = request == Request::Idle;
        }
        if request == Request::Idle {
            state.nursery_policy.shrink();
            state.idle_cycles = MAX_IDLE_CYCLES;
        }
        state.is_short_of_memory = request == Request::Cycle { is_short_of_memory: true };
        let used = heap.old.lock().used();
        let can_promote = state.nursery.can_promote_everything(heap, 1);
        let is_small = state.old_policy.is_small(used) && self.pinned.is_empty();
        match request {
            Request::Allocate { bytes } => self.outcome.allocated = self.allocate(units_for(bytes), false),
            Request::Insist { bytes } => self.outcome.allocated = self.allocate(units_for(bytes), true),
            Request::Minor if can_promote => self.minor(Minor::default()),
            Request::Cycle { .. } if can_promote => self.collect_concurrently(),
            Request::Old | Request::Idle if can_promote && !is_small => self.collect_concurrently(),
            _ if self.pinned.is_empty() => {
                self.full(false, 0);
                self.outcome.has_grown = request == Request::Grow && self.grow_objects();
                self.state.resume_allocation(heap, 0);
            }
            _ => self.outcome.is_blocked = true,
        }
    }

    /// A cycle takes young objects to be live, so all are promoted first.
    fn collect_concurrently(&mut self) {
        if self.heap.stage() == Stage::Idle {
            self.minor(Minor { promotes_all: true, ..Minor::default() });
        }
        if self.heap.stage() == Stage::Idle && self.state.nursery.can_promote_everything(self.heap, 1) {
            self.minor(Minor { starts_cycle: true, ..Minor::default() });
        }
    }

    /// Runs ever more thorough collections until `units` can be allocated.
    fn allocate(&mut self, units: u32, insists: bool) -> Option<RawRef> {
        let heap = self.heap;
        let large = if heap.is_large(units) { units } else { 0 };
        if self.state.nursery.can_promote_everything(heap, 1) && !self.is_full_due(self.next_promotion()) {
            let starts_cycle = self.is_cycle_due(self.next_promotion().saturating_add(large));
            self.minor(Minor { starts_cycle, large, ..Minor::default() });
            if (large == 0 || !self.is_full_due(large))
                && let Some(object) = heap.allocate_outside_tlab(units)
            {
                return Some(object);
            }
        }
        if !self.pinned.is_empty() {
            self.outcome.is_blocked = true;
            return None;
        }

        let end = self.state.nursery.end;
        let spare = end.saturating_sub(heap.old.lock().used() + self.state.nursery.used(heap));
        let spared_soft_referents = self.full(false, spare.saturating_sub(units) / DEAD_SPACE_DIVISOR);
        let free = || end - heap.old.lock().top;
        if spared_soft_referents && self.state.old_policy.is_nearly_exhausted(free(), units) {
            self.full(true, 0);
        }
        if !self.state.old_policy.may_allocate(free(), units, insists) {
            self.state.resume_allocation(heap, 0);
            return None;
        }
        // Whatever its size, the object goes to the old generation: the nursery may be left without room.
        self.state.resume_allocation(heap, units);
        let granted = if insists { RESERVE } else { 0 };
        heap.old.lock().large.limit += granted;
        let object = heap.allocate_old(units);
        heap.old.lock().large.limit -= granted;
        object
    }

    fn next_promotion(&self) -> u32 {
        self.state.nursery_policy.last_promoted()
    }

    /// The units that the old generation would have with `wanted` more. Most fresh large objects are about to die.
    fn tenured_with(&self, wanted: u32) -> u32 {
        let space = self.heap.old.lock();
        space.used().saturating_sub(space.large.fresh_units()).saturating_add(wanted)
    }

    fn prefers_full(&self) -> bool {
        self.state.old_policy.prefers_full() && self.pinned.is_empty()
    }

    fn is_full_due(&self, wanted: u32) -> bool {
        let policy = &self.state.old_policy;
        if self.prefers_full() && self.heap.stage() == Stage::Idle {
            policy.is_full_due(self.tenured_with(wanted))
        } else {
            let fresh = self.heap.old.lock().large.fresh_units();
            self.pinned.is_empty() && policy.is_cramped(self.state.nursery.promotion_room(self.heap) + fresh)
        }
    }

    fn is_cycle_due(&self, wanted: u32) -> bool {
        self.heap.stage() == Stage::Idle
            && !self.prefers_full()
            && self.state.old_policy.is_cycle_due(self.tenured_with(wanted))
    }

    fn new_discovery(&self, clear_soft: bool) -> Discovery {
        let free = to_bytes(self.state.nursery.end - self.state.old_policy.live());
        let soft_lifetime = ((free >> 20) as u64).saturating_mul(self.heap.config.soft_millis_per_mb);
        Discovery::new(self.heap.soft_clock(), soft_lifetime, clear_soft)
    }

    /// Prepares a collection of either kind, and returns the time and the usage with which its pause starts.
    fn start(&mut self) -> (Instant, Generations) {
        let start = Instant::now();
        let heap = self.heap;
        let state = &mut *self.state;
        let eden = state.nursery.eden(heap).len() as u32;
        let before = state.allocated;
        state.allocated += u64::from(eden) + u64::from(heap.old.lock().large.allocated);
        state.nursery_policy.record_allocation(eden);
        let wants_huge_pages = heap.config.huge_pages && heap.config.stress.is_none();
        if wants_huge_pages && before < HUGE_PAGES_FROM && state.allocated >= HUGE_PAGES_FROM {
            heap.memory.prefer_huge_pages();
        }
        (start, state.nursery.generations(heap))
    }

    fn record_pause(&mut self, kind: PauseKind, collects_old: bool, start: Instant, before: Generations) {
        let Collector { nursery, stats, pauses, .. } = &mut *self.state;
        let id = stats.minor.count + stats.full.count;
        let after = nursery.generations(self.heap);
        let pause = Pause { id, kind, collects_old, start, duration: start.elapsed(), before, after };
        match kind {
            PauseKind::Minor => stats.minor.record(start, pause.duration),
            PauseKind::Full => stats.full.record(start, pause.duration),
        }
        pauses.push(pause);
    }

    fn minor(&mut self, minor: Minor) {
        let heap = self.heap;
        let (start, before) = self.start();
        let eden = self.state.nursery.eden(heap).len() as u32;
        let had_caught_up = heap.cycle.take_caught_up() && !minor.starts_cycle;
        if minor.starts_cycle {
            self.start_cycle();
        }
        let promotes_all = minor.promotes_all || self.state.old_policy.is_idle;
        let processor_start = thread_time();
        let stats = self.evacuate(if promotes_all { 0 } else { self.state.nursery_policy.tenuring_age() });
        let state = &mut *self.state;
        state.worker_count.after_minor(&stats, start.elapsed());
        state.old_policy.after_minor();
        // A collection that comes early says little about the next.
        if eden >= heap.eden_size() / 2 && !state.old_policy.is_idle {
            let (live, free) = (state.old_policy.live(), state.old_policy.free());
            // A smaller eden would not shorten the time in which other processes had the processor.
            state.nursery_policy.after_minor(eden, &stats, thread_time().saturating_sub(processor_start), live, free);
        }

        let was_sweeping = heap.stage() == Stage::Sweeping;
        let was_marking = heap.cycle.is_marking();
        self.advance_cycle(had_caught_up);
        let collects_old = was_marking && !heap.cycle.is_marking();
        let has_ended = was_sweeping && heap.stage() == Stage::Idle;
        if has_ended && self.state.old_policy.is_idle && self.state.idle_cycles > 1 && self.is_fragmented() {
            self.state.idle_cycles -= 1;
            self.start_cycle();
        }
        let has_span = minor.large == 0 || heap.old.lock().has_span_for(minor.large);
        let fits = minor.large <= self.state.nursery.promotion_room(heap) / 4 * 3;
        self.state.lay_out(heap, if !has_span && fits { minor.large } else { 0 }, MAX_MINOR_RELEASE);
        if !self.state.old_policy.is_idle && !self.state.old_policy.prefers_full() {
            let expected = (stats.promoted + stats.kept_young).saturating_mul(2);
            heap.old.lock().plan_prefault(&heap.memory, expected, heap.young_start());
        }
        if heap.stage() != Stage::Idle {
            self.update_schedule((f64::from(stats.promoted) / f64::from(eden.max(1))).min(1.0));
        }
        self.record_pause(PauseKind::Minor, collects_old, start, before);
    }

    /// Runs a full collection, and returns whether clearing all soft references might have freed more. Nothing can be
    /// allocated afterwards until the spaces are laid out again.
    fn full(&mut self, clear_soft: bool, max_dead: u32) -> bool {
        let (start, before) = self.start();
        self.abandon_cycle();
        let discovery = self.mark_and_compact(self.new_discovery(clear_soft), max_dead);
        let state = &mut *self.state;
        let live = {
            let mut space = self.heap.old.lock();
            space.large.allocated = 0;
            space.top
        };
        state.old_policy.after_full(live, state.nursery_policy.allocated());
        state.nursery_policy.after_full();
        self.record_pause(PauseKind::Full, true, start, before);
        self.outcome.collected = Collected::All;
        discovery.spared_soft_referents()
    }

    /// Visits the strong roots outside the stacks, the pending list among them.
    fn visit_roots(heap: &Heap, roots: &mut dyn Roots, phase: Phase, visit: &mut dyn FnMut(&mut RawRef)) {
        let mut pending = RawRef(heap.pending.load(Relaxed));
        visit(&mut pending);
        heap.pending.store(pending.0, Relaxed);
        roots.strong(phase, visit);
    }
}
