//! Running a collection: what is a root, and what a class keeps alive.

use std::ops::ControlFlow;

use hashbrown::HashSet;
use ijen_heap::{ClassId, Outcome, Phase, RawRef, Request, Roots, Tlab};
use ijen_loader::LoaderId;

use crate::thread::World;
use crate::{Activity, Cause, ClassRef, Context, Linked, Obj, Runtime, Thread};

/// Why there has been no collection.
pub(super) enum Refusal {
    /// Another thread got there first.
    Raced,
    /// Native code holds objects in place.
    Locked,
}

impl Thread {
    /// Collects the whole heap, and unloads the classes that nothing can reach, unless native code keeps holding objects
    /// in place.
    pub fn collect_garbage(&mut self) {
        self.collect_garbage_for(Cause::Explicit);
    }

    /// Like [`Thread::collect_garbage`], for another cause than the program's request.
    pub fn collect_garbage_for(&mut self, cause: Cause) {
        while matches!(self.try_collect(Request::Full, cause), Err(Refusal::Raced)) {}
    }

    /// How many collections have started. No object moves while this stays the same.
    pub fn collections(&self) -> usize {
        self.runtime().gc_locker.collections()
    }

    pub(super) fn try_collect(&mut self, request: Request, cause: Cause) -> Result<Outcome, Refusal> {
        let seen = self.collections();
        let attempt = |t: &mut Self| {
            if t.collections() != seen {
                return None;
            }
            t.try_stop_the_world("Collect", |context, world| collect(context, world, request, cause)).flatten()
        };
        self.after_locked_sections(attempt).ok_or(Refusal::Locked)?.ok_or(Refusal::Raced)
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
                collect(context, world, Request::Full, Cause::HeapInspection)?;
                // SAFETY: the collection has just ended, and `work` cannot start another.
                Some(work.take()?(context, world, &mut unsafe { context.heap().compacted_objects() }))
            };
            if let Some(result) = self.after_locked_sections(|t| t.stop_the_world("InspectHeap", inspect)).flatten() {
                return result;
            }
            self.pause_for_locked_sections();
        }
    }
}

/// Runs a collection, or returns `None` if native code holds objects in place. The caller must hold no [`Obj`].
fn collect(context: &Context, world: &World, request: Request, cause: Cause) -> Option<Outcome> {
    let runtime = &*context.runtime();
    if !runtime.gc_locker.admit_collection() {
        return None;
    }
    for thread in world.threads() {
        thread.change_buffer(Tlab::reset);
    }
    let mut roots = RootSet { runtime, world, marked_loaders: HashSet::new(), has_marked: false };
    // SAFETY: the world is stopped, no buffer is in use, and `roots` reports every reference outside the heap.
    let outcome = unsafe { runtime.heap.collect(request, &mut roots) };
    let young_start = runtime.heap.young_start();
    for thread in world.threads() {
        thread.young_start.set(young_start);
    }
    // SAFETY: the world is stopped.
    unsafe { runtime.engine.collected(context, world, roots.has_marked) };
    runtime.library.references.collected(context, outcome.references_enqueued);
    for pause in runtime.heap.latest_pauses() {
        context.report(Activity::Paused(&pause, cause));
    }
    Some(outcome)
}

struct RootSet<'a> {
    runtime: &'a Runtime,
    world: &'a World,
    marked_loaders: HashSet<LoaderId>,
    /// Whether the collection has turned out to be a full one.
    has_marked: bool,
}

// SAFETY: the collector lends the roots to one of its workers at a time, while the thread that has the world waits.
unsafe impl Send for RootSet<'_> {}

impl Roots for RootSet<'_> {
    fn strong(&mut self, phase: Phase, visit: &mut dyn FnMut(&mut RawRef)) {
        let runtime = self.runtime;
        for thread in self.world.threads() {
            thread.visit_roots(visit);
            // SAFETY: the world is stopped, and this is the collector's function.
            unsafe { runtime.engine.visit_references(thread, visit) };
        }
        // SAFETY: the world is stopped, and this is the collector's function.
        runtime.roots.for_each_global(false, |root| unsafe { root.visit(visit) });
        match phase {
            Phase::Minor => {
                let young_start = runtime.heap.young_start();
                runtime.roots.young.lock().retain(|root| {
                    // SAFETY: the world is stopped, and this is the collector's function.
                    unsafe { root.visit(visit) };
                    root.raw().0 >= young_start
                });
            }
            Phase::Mark => {
                runtime.materialize_all();
                self.marked_loaders.clear();
                self.has_marked = true;
                let mut mark = |class: ClassRef| visit(&mut class.mirror_root().raw());
                runtime.classes.for_each(|class| {
                    if class.is_permanent() || runtime.is_standalone && !class.mirror_root().raw().is_null() {
                        mark(class);
                    }
                });
                for thread in self.world.threads() {
                    runtime.engine.visit_code_classes(thread, &mut mark);
                    runtime.engine.walk(thread, &mut |frame| {
                        mark(frame.method.version());
                        ControlFlow::Continue(())
                    });
                }
            }
            // `weak` updates the roots of the classes that survive.
            Phase::Update => {}
        }
    }

    /// JLS §12.7: a class lives and dies with its loader, which keeps alive whatever its classes may have resolved.
    fn class(&mut self, id: ClassId, mark: &mut dyn FnMut(RawRef)) {
        let Some(class) = self.runtime.classes.get(id) else { return };
        let mut pinned = class.linkage().pinned.lock();
        pinned.retain(|root| root.is_in_use());
        for root in pinned.iter() {
            mark(root.raw());
        }
        drop(pinned);
        mark(class.loader().object_root().raw());
        let mut mark_class = |class: ClassRef| mark(class.mirror_root().raw());
        mark_class(class);
        for referenced in class.referenced_classes() {
            mark_class(referenced);
        }
        let loader = class.loader();
        if !loader.is_boot() && self.marked_loaders.insert(loader.id()) {
            loader.for_each_class(mark_class);
        }
    }

    fn weak(&mut self, full: bool, forward: &dyn Fn(RawRef) -> Option<RawRef>) {
        let runtime = self.runtime;
        // SAFETY: the world is stopped, and this is the collector's function.
        runtime.roots.for_each_global(true, |root| _ = unsafe { root.forward(forward) });
        runtime.strings.sweep(full, runtime.heap.young_start(), forward);
        runtime.monitors.relocate(forward);
        if full {
            runtime.roots.young.lock().clear();
            runtime.sweep_classes(forward);
            runtime.classes.record_sweep();
        }
    }
}
