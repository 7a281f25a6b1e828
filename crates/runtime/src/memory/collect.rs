//! Running a collection.

use std::time::{Duration, Instant};

use ijen_heap::{ClassId, Outcome, RawRef, Request, Shape, Stage, Tlab};

use super::roots::RootSet;
use crate::thread::World;
use crate::{Activity, Cause, Context, Obj, Thread};

/// An allocation that only a full collection can serve waits this long for pins to end, before it fails.
const MAX_PIN_WAIT: Duration = Duration::from_secs(10);
const PIN_RETRY: Duration = Duration::from_millis(10);

impl Thread {
    /// Collects the whole heap, and unloads the classes that nothing can reach.
    pub fn collect_garbage(&mut self) {
        self.collect_garbage_for(Cause::Explicit);
    }

    /// Like [`Thread::collect_garbage`], for another cause than the program's request.
    pub fn collect_garbage_for(&mut self, cause: Cause) {
        loop {
            match self.try_collect_after_pins(Request::Full, cause) {
                Some(outcome) if outcome.is_blocked => return self.run_cycle(false, cause),
                Some(_) => return,
                None => {}
            }
        }
    }

    /// Like [`Thread::collect_garbage`], but other threads go on meanwhile.
    pub fn collect_garbage_concurrently(&mut self) {
        self.run_cycle(false, Cause::Explicit);
    }

    /// Has dead classes unloaded soon, without a long pause.
    pub(crate) fn request_unloading(&mut self) {
        if self.heap().stage() == Stage::Idle {
            self.try_collect(Request::Old, Cause::ClassSpace);
        }
        self.assist_cycle();
    }

    /// How many collections have started. No object moves while this stays the same.
    pub fn collections(&self) -> usize {
        self.runtime().collections.count()
    }

    /// Collects, or returns `None` if another thread has got there first.
    pub(super) fn try_collect(&mut self, request: Request, cause: Cause) -> Option<Outcome> {
        let outcome =
            self.try_stop_the_world("Collect", |context, world| collect(context, world, request, cause, Vec::new()))?;
        self.wake_collector();
        Some(outcome)
    }

    fn try_collect_after_pins(&mut self, request: Request, cause: Cause) -> Option<Outcome> {
        let outcome = self.try_collect(request, cause)?;
        if !outcome.is_blocked {
            return Some(outcome);
        }
        self.after_pins(|t| t.try_collect(request, cause)).unwrap_or(Some(outcome))
    }

    /// Allocates zeroed memory outside the thread's buffer or in a new one, and collects if it must.
    pub(super) fn find_memory(&mut self, bytes: usize) -> Option<RawRef> {
        let mut blocked_since: Option<Instant> = None;
        loop {
            self.assist_cycle();
            // SAFETY: the buffer is this thread's, and the caller writes the header before it stops.
            if let Some(raw) = self.change_buffer(|tlab| unsafe { self.heap().allocate(tlab, bytes) }) {
                return Some(raw);
            }
            let request = if self.insists.get() { Request::Insist { bytes } } else { Request::Allocate { bytes } };
            let Some(outcome) = self.try_collect_after_pins(request, Cause::Allocation) else {
                continue;
            };
            let is_hopeless = |since: Instant| self.runtime().pins.has_own() || since.elapsed() > MAX_PIN_WAIT;
            if !outcome.is_blocked || blocked_since.is_some_and(is_hopeless) {
                return outcome.allocated;
            }
            if blocked_since.is_some() {
                self.blocking(|| std::thread::sleep(PIN_RETRY));
            }
            blocked_since.get_or_insert_with(Instant::now);
            self.run_cycle(true, Cause::Allocation);
        }
    }

    /// Stops the world, collects the whole heap, and gives `work` every live object. It waits for as long as native code
    /// holds objects in place.
    pub fn inspect_heap<T>(
        &mut self,
        work: impl FnOnce(&Context, &World, &mut dyn Iterator<Item = Obj<'_>>) -> T,
    ) -> T {
        let mut work = Some(work);
        loop {
            let inspect = |context: &Context, world: &World| {
                if collect(context, world, Request::Full, Cause::HeapInspection, Vec::new()).is_blocked {
                    return None;
                }
                // SAFETY: the collection has just ended, and `work` cannot start another.
                Some(work.take()?(context, world, &mut unsafe { context.heap().compacted_objects() }))
            };
            if let Some(result) = self.after_pins(|t| t.stop_the_world("InspectHeap", inspect)).flatten() {
                return result;
            }
            self.blocking(|| std::thread::sleep(PIN_RETRY));
        }
    }
}

impl Context {
    /// Collects the whole heap, and gives objects larger shapes if it can. The caller must hold no [`Obj`].
    pub(crate) fn grow_objects(&self, world: &World, shapes: Vec<(ClassId, Shape)>) -> bool {
        collect(self, world, Request::Grow, Cause::ClassSpace, shapes).has_grown
    }
}

/// Runs a collection. The caller must hold no [`Obj`].
fn collect(
    context: &Context,
    world: &World,
    request: Request,
    cause: Cause,
    larger_shapes: Vec<(ClassId, Shape)>,
) -> Outcome {
    let runtime = &*context.runtime();
    runtime.collections.add();
    for thread in world.threads() {
        thread.change_buffer(Tlab::reset);
    }
    let mut roots = RootSet { runtime, threads: world.threads().collect(), larger_shapes };
    // SAFETY: the world is stopped, no buffer is in use, and `roots` reports every reference outside the heap.
    let outcome = unsafe { runtime.heap.collect(request, &mut roots) };
    for thread in world.threads() {
        thread.boundaries.set(runtime.heap.boundaries());
    }
    // SAFETY: the world is stopped.
    unsafe { runtime.engine.collected(context, world, outcome.collected) };
    runtime.library.references.collected(context, outcome.references_enqueued);
    for pause in runtime.heap.latest_pauses() {
        context.report(Activity::Paused(&pause, cause));
    }
    outcome
}
