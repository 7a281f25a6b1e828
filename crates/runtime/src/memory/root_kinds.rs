//! Listing the roots by kind, for finding out what keeps an object alive.

use std::ops::ControlFlow;

use ijen_heap::{Obj, RawRef};

use crate::{Class, ClassRef, Context, Linked, MethodRef, World};

/// What holds a root.
#[derive(Clone, Copy)]
pub enum RootKind<'a> {
    /// It is the mirror of a class that is never unloaded.
    Permanent,
    /// It is the mirror of the class of a method that this thread is running.
    Running(&'a Context, MethodRef),
    /// A variable of one of this thread's frames, or the VM on the thread's behalf.
    Thread(&'a Context),
    /// Native code or the VM.
    Global,
}

impl Context {
    /// Calls `visit` with each strong root, without collecting.
    pub fn for_each_root<'a>(&'a self, world: &'a World, mut visit: impl FnMut(RootKind<'a>, Obj<'a>)) {
        let runtime = self.runtime();
        // `visit` may make handles and globals, so it must not run while those are being walked.
        let mut roots = Vec::new();
        let mut add = |kind, raw: RawRef| roots.push((kind, raw));
        for class in self.loaded_classes().into_iter().filter(|class| class.is_permanent()) {
            add(RootKind::Permanent, class.mirror_root().raw());
        }
        for thread in world.threads() {
            thread.visit_roots(&mut |raw| add(RootKind::Thread(thread), *raw));
            // SAFETY: the references are only read.
            unsafe { runtime.engine.visit_references(thread, &mut |raw| add(RootKind::Thread(thread), *raw)) };
            thread.walk(|frame| {
                add(RootKind::Running(thread, frame.method), frame.method.class().mirror_root().raw());
                ControlFlow::<()>::Continue(())
            });
        }
        runtime.roots.for_each_global(false, |root| add(RootKind::Global, root.raw()));
        for (kind, raw) in roots {
            // SAFETY: it was read from a root, and the world is still stopped.
            if let Some(object) = unsafe { self.obj_at(raw) } {
                visit(kind, object);
            }
        }
    }

    /// The objects that the VM keeps for as long as `class`: its resolved constants, and the classes that it needs.
    pub fn kept_by(&self, class: ClassRef) -> Vec<Obj<'_>> {
        let pinned = class.linkage().pinned.lock();
        let mirrors = Class::referenced_classes(&class).map(|it| self.mirror(it));
        pinned.iter().filter_map(|root| root.get(self)).chain(mirrors).collect()
    }
}
