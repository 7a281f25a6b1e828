//! The roots as a person would name them, for finding out what keeps an object alive.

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
    /// Shows each strong root, without collecting.
    pub fn for_each_root<'a>(&'a self, world: &'a World, mut visit: impl FnMut(RootKind<'a>, Obj<'a>)) {
        let runtime = self.runtime();
        let mut show = |kind, raw: RawRef| {
            // SAFETY: it is a root, and the world is stopped.
            unsafe { self.obj_at(raw) }.into_iter().for_each(|object| visit(kind, object));
        };
        for class in self.loaded_classes().into_iter().filter(|class| class.is_permanent()) {
            show(RootKind::Permanent, class.mirror_root().raw());
        }
        for thread in world.threads() {
            thread.visit_roots(&mut |raw| show(RootKind::Thread(thread), *raw));
            // SAFETY: the references are only read.
            unsafe { runtime.engine.visit_references(thread, &mut |raw| show(RootKind::Thread(thread), *raw)) };
            thread.walk(|frame| {
                show(RootKind::Running(thread, frame.method), frame.method.class().mirror_root().raw());
                ControlFlow::<()>::Continue(())
            });
        }
        runtime.roots.for_each_global(false, |root| show(RootKind::Global, root.raw()));
    }

    /// The objects that the VM keeps for as long as `class`: its resolved constants, and the classes that it needs.
    pub fn kept_by(&self, class: ClassRef) -> Vec<Obj<'_>> {
        let pinned = class.linkage().pinned.lock();
        let mirrors = Class::referenced_classes(&class).map(|it| self.mirror(it));
        pinned.iter().filter_map(|root| root.get(self)).chain(mirrors).collect()
    }
}
