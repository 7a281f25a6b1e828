//! What is a root, and what a class keeps alive.

use std::ops::ControlFlow;

use ijen_heap::{ClassId, ClassRoots, Collected, Phase, RawRef, Roots, Shape};

use crate::{ClassRef, Context, Linked, Runtime};

/// The roots that a cycle asks for while threads run.
pub(super) struct ClassSet<'a>(pub &'a Runtime);

impl ClassRoots for ClassSet<'_> {
    fn permanent(&self, mark: &mut dyn FnMut(RawRef)) {
        let runtime = self.0;
        runtime.classes.for_each(|class| {
            if class.is_permanent() || runtime.is_standalone {
                mark(class.mirror_root().raw());
            }
        });
    }

    /// JLS §12.7: a class lives and dies with its loader, which keeps alive whatever its classes may have resolved.
    fn class(&self, id: ClassId, mark: &mut dyn FnMut(RawRef)) {
        let roots = &self.0.roots;
        let Some(class) = self.0.classes.get(id) else { return };
        let mut pinned = class.linkage().pinned.lock();
        for unused in pinned.extract_if(.., |root| !root.is_in_use()) {
            roots.retired.lock().push(unused);
        }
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
        if !loader.is_boot() && roots.marked_loaders.lock().insert(loader.id()) {
            loader.for_each_class(mark_class);
        }
    }

    fn sweep(&self, part: usize, is_live: &dyn Fn(RawRef) -> bool) -> bool {
        self.0.strings.sweep_shard(part, is_live)
    }
}

/// All roots, while the world is stopped.
pub(super) struct RootSet<'a> {
    pub runtime: &'a Runtime,
    pub threads: Vec<&'a Context>,
    pub larger_shapes: Vec<(ClassId, Shape)>,
}

// SAFETY: the collector gives each thread's stack to one of its workers, while the thread that has the world waits.
unsafe impl Sync for RootSet<'_> {}

impl RootSet<'_> {
    /// Visits the mirrors of the classes whose code is running.
    fn visit_running_classes(&self, visit: &mut dyn FnMut(&mut RawRef)) {
        let runtime = self.runtime;
        runtime.materialize_all();
        let mut mark = |class: ClassRef| {
            if !class.is_permanent() {
                visit(&mut class.mirror_root().raw());
            }
        };
        for thread in &self.threads {
            runtime.engine.visit_code_classes(thread, &mut mark);
            runtime.engine.walk(thread, &mut |frame| {
                mark(frame.method.version());
                ControlFlow::Continue(())
            });
        }
    }
}

impl ClassRoots for RootSet<'_> {
    fn permanent(&self, mark: &mut dyn FnMut(RawRef)) {
        ClassSet(self.runtime).permanent(mark);
    }

    fn class(&self, id: ClassId, mark: &mut dyn FnMut(RawRef)) {
        ClassSet(self.runtime).class(id, mark);
    }

    fn sweep(&self, part: usize, is_live: &dyn Fn(RawRef) -> bool) -> bool {
        ClassSet(self.runtime).sweep(part, is_live)
    }
}

impl Roots for RootSet<'_> {
    fn strong(&mut self, phase: Phase, visit: &mut dyn FnMut(&mut RawRef)) {
        let runtime = self.runtime;
        if phase != Phase::Remark {
            // SAFETY: the world is stopped, and this is the collector's function.
            runtime.roots.for_each_global(false, |root| unsafe { root.visit(visit) });
        }
        match phase {
            Phase::Minor => {
                let young_start = runtime.heap.young_start();
                runtime.roots.young.lock().retain(|root| {
                    // SAFETY: the world is stopped, and this is the collector's function.
                    unsafe { root.visit(visit) };
                    root.raw().0 >= young_start
                });
                runtime.strings.visit_new_old_entries(young_start, |mut string| visit(&mut string));
            }
            Phase::Remark => self.visit_running_classes(visit),
            Phase::Mark => {
                // A cycle may have been given up.
                runtime.roots.marked_loaders.lock().clear();
                self.visit_running_classes(visit);
            }
            // `weak` updates the roots of the classes that survive.
            Phase::Update => {}
        }
    }

    fn stacks(&self) -> usize {
        self.threads.len()
    }

    fn stack(&self, index: usize, visit: &mut dyn FnMut(&mut RawRef)) {
        let thread = self.threads[index];
        thread.visit_roots(visit);
        // SAFETY: the world is stopped, and this is the collector's function.
        unsafe { self.runtime.engine.visit_references(thread, visit) };
    }

    fn pinned(&self) -> Vec<RawRef> {
        self.runtime.pins.objects()
    }

    fn larger_shapes(&mut self) -> Vec<(ClassId, Shape)> {
        std::mem::take(&mut self.larger_shapes)
    }

    fn weak(&mut self, collected: Collected, forward: &dyn Fn(RawRef) -> Option<RawRef>) {
        let runtime = self.runtime;
        // SAFETY: the world is stopped, and this is the collector's function.
        runtime.roots.for_each_global(true, |root| _ = unsafe { root.forward(forward) });
        runtime.monitors.relocate(forward);
        match collected {
            Collected::Young => return runtime.strings.forward_new_entries(runtime.heap.young_start(), forward),
            // The cycle has swept the strings.
            Collected::Old => {}
            Collected::All => {
                runtime.strings.forward_all(forward);
                runtime.roots.young.lock().clear();
            }
        }
        runtime.roots.marked_loaders.lock().clear();
        runtime.sweep_classes(collected, forward);
        runtime.roots.free_retired();
        runtime.classes.record_sweep();
    }
}
