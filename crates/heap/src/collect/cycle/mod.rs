//! The cycle: collecting the old generation while the program runs.
//!
//! Marking is by incremental update. While it lasts, the write barrier remembers every slot of an old object that gets
//! a reference, and each minor collection *shades* the old objects that those slots, the roots and the survivors hold:
//! it queues them for marking. What it promotes is marked at once. So if the queue is empty at the end of a minor
//! collection, all reachable objects are marked. That ends each stage but the last two.

mod candidates;
mod clearing;
mod evacuator;
mod pause;
mod shader;
mod sweeper;

use std::io;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

pub(super) use self::candidates::{Candidates, Recorder};
use self::clearing::Clearing;
pub(super) use self::shader::Shader;
use self::sweeper::Sweeper;
use super::marker::{Marker, Marking};
use super::policy::Schedule;
use super::workers::{Job, JobQueue};
use crate::heap::Heap;
use crate::layout::{ClassId, RawRef};
use crate::roots::ClassRoots;

/// What a cycle is doing, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// There is no cycle.
    Idle,
    /// It marks what is strongly reachable, and sets reference objects aside.
    Marking,
    /// It clears soft and weak references, and then marks what finalizers will reach.
    ClearingWeak,
    /// It clears phantom references, and sweeps the user's weak table.
    ClearingPhantom,
    /// Each pause empties a few sparse regions.
    Evacuating,
    /// It lists the free memory, and gives some back.
    Sweeping,
}

/// What is left to do after a step of a cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// Perhaps another step.
    Working,
    /// Only what other threads are doing.
    Busy,
    /// Nothing until the next minor collection.
    NeedsPause,
    /// Nothing: there is no cycle.
    Idle,
}

/// The state of a cycle. Only a pause changes its stage.
pub(crate) struct Cycle {
    stage: AtomicU8,
    pub(super) jobs: JobQueue,
    pub(super) candidates: Candidates,
    /// The units that marking has reached, and later those that have been swept.
    work_done: AtomicU64,
    /// Whether the stage has run out of work since the last pause. Classes may have been queued after that.
    has_run_dry: AtomicBool,
    clearing: Mutex<Clearing>,
    sweeper: Mutex<Sweeper>,
    schedule: Mutex<Schedule>,
}

impl Cycle {
    pub fn new(end: u32) -> io::Result<Self> {
        Ok(Self {
            stage: AtomicU8::new(Stage::Idle as u8),
            jobs: JobQueue::default(),
            candidates: Candidates::new(end)?,
            work_done: AtomicU64::new(0),
            has_run_dry: AtomicBool::new(false),
            clearing: Mutex::default(),
            sweeper: Mutex::default(),
            schedule: Mutex::default(),
        })
    }

    #[inline]
    pub fn stage(&self) -> Stage {
        use Stage::*;
        [Idle, Marking, ClearingWeak, ClearingPhantom, Evacuating, Sweeping][usize::from(self.stage.load(Relaxed))]
    }

    fn set_stage(&self, stage: Stage) {
        self.stage.store(stage as u8, Relaxed);
        self.has_run_dry.store(false, Relaxed);
    }

    /// At the start of a pause, whether so little marking is left that the pause may try to end it.
    pub(super) fn take_caught_up(&self) -> bool {
        self.has_run_dry.swap(false, Relaxed) || self.jobs.is_finished()
    }

    /// Whether the marks are in use, so that the barrier remembers all stores and new old objects are marked.
    #[inline]
    pub fn is_marking(&self) -> bool {
        (Stage::Marking..Stage::Sweeping).contains(&self.stage())
    }

    /// The range in which every reachable old object is marked.
    pub fn completely_marked(&self) -> std::ops::Range<u32> {
        match self.stage() {
            Stage::Evacuating => 0..u32::MAX,
            Stage::Sweeping => self.sweeper.lock().unswept(),
            _ => 0..0,
        }
    }
}

impl Heap {
    /// The objects in a step of a cycle that takes about a tenth of a millisecond.
    pub const STEP: u32 = 4096;

    /// What the cycle is doing.
    pub fn stage(&self) -> Stage {
        self.cycle.stage()
    }

    /// Does a step of the cycle, which deals with about `budget` objects. Several threads may do that at once, while
    /// others use the heap.
    ///
    /// # Safety
    /// No other thread calls [`Heap::collect`] meanwhile, and `roots` agrees with what that gets.
    pub unsafe fn step(&self, roots: &dyn ClassRoots, budget: u32) -> Progress {
        let cycle = &self.cycle;
        let has_worked = match cycle.stage() {
            Stage::Idle => return Progress::Idle,
            Stage::Evacuating => Some(false),
            Stage::Sweeping => cycle.sweeper.try_lock().map(|mut sweeper| sweeper.step(self)),
            // The program has seen these references as cleared, so no referent may be marked before they are.
            Stage::ClearingWeak if cycle.clearing.lock().clear_some(self, budget as usize) => Some(true),
            _ if self.mark_some(roots, budget) => Some(true),
            _ if !cycle.jobs.is_finished() => None,
            _ => cycle.clearing.try_lock().map(|mut clearing| clearing.step(self, roots, budget)),
        };
        match has_worked {
            Some(true) => Progress::Working,
            Some(false) => {
                cycle.has_run_dry.store(true, Relaxed);
                Progress::NeedsPause
            }
            None => Progress::Busy,
        }
    }

    /// Returns whether there was anything to mark.
    fn mark_some(&self, roots: &dyn ClassRoots, budget: u32) -> bool {
        let cycle = &self.cycle;
        let Some(job) = cycle.jobs.take() else { return false };
        let discovery = cycle.clearing.lock().discovery.empty_copy();
        let marking = Marking { heap: self, roots, jobs: &cycle.jobs, discovery };
        let mut marker = Marker::<true, true>::new(&marking);
        marker.run_for(job, budget);
        cycle.work_done.fetch_add(marker.marked, Relaxed);
        let discovery = marker.finish();
        cycle.clearing.lock().discovery.merge(discovery);
        cycle.jobs.finish_one();
        true
    }

    /// Whether allocation has outrun the cycle. A thread that allocates should then call [`Heap::step`] first, for as
    /// long as this holds and that is [`Progress::Working`].
    #[inline]
    pub fn needs_assistance(&self) -> bool {
        self.cycle.stage() != Stage::Idle && self.is_behind_schedule()
    }

    fn is_behind_schedule(&self) -> bool {
        let large = self.old.lock().large.allocated;
        self.cycle.schedule.lock().work_due(self.allocators.eden.top(), large) > self.cycle.work_done.load(Relaxed)
    }

    /// The barrier for references between classes. It follows the creation of `class`, and each new reference to it that
    /// [`ClassRoots::class`] reports of another.
    #[inline]
    pub fn reach_class(&self, class: ClassId) {
        if (Stage::Marking..Stage::Evacuating).contains(&self.cycle.stage()) {
            self.cycle.jobs.add([Job::Class(class)]);
        }
    }

    /// Whether a cycle has found that not even a finalizer can reach `object`, so that a weak root must not give it out.
    #[inline]
    pub fn is_unreachable(&self, object: RawRef) -> bool {
        self.cycle.stage() == Stage::ClearingPhantom && !object.is_null() && !self.is_marked_or_young(object.0)
    }

    fn is_marked_or_young(&self, object: u32) -> bool {
        // SAFETY: what is below the nursery is inside the heap.
        object >= self.young_start() || unsafe { self.marks.table().is_marked(object) }
    }
}
