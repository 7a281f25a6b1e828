//! The set of reachable objects.

use std::convert::Infallible;
use std::io;

use ijen_runtime::{Context, Obj, World};

use crate::trace::{Edges, Marks, Referents};

/// The objects that the roots reach, through weak references too. It takes a bit for each 8 bytes of them.
pub struct LiveObjects<'w> {
    pub(crate) context: &'w Context,
    marks: Marks,
    /// The `Class` objects among them.
    pub(crate) mirrors: Vec<Obj<'w>>,
}

impl<'w> LiveObjects<'w> {
    /// Traces the heap. It fails only if there is no memory for the marks.
    pub fn find(context: &'w Context, world: &'w World) -> io::Result<Self> {
        let mut marks = Marks::new(context)?;
        let mut edges = Edges::new(context, Referents::Followed);
        let mut mirrors = Vec::new();
        let mirror_class = context.core().class.id();
        context.for_each_root(world, |_, root| {
            if marks.insert(root) {
                edges.mark_from(&mut marks, root, |object| {
                    if object.class_id() == mirror_class {
                        mirrors.push(object);
                    }
                });
            }
        });
        Ok(Self { context, marks, mirrors })
    }

    /// Counts an object as one of them although nothing may reach it.
    pub fn include(&mut self, object: Obj<'w>) {
        self.marks.insert(object);
    }

    /// Calls `visit` with each object, in the order of their addresses.
    pub fn for_each(&self, mut visit: impl FnMut(Obj<'w>)) {
        let Ok(()) = self.try_for_each(|object| {
            visit(object);
            Ok::<_, Infallible>(())
        });
    }

    pub(crate) fn try_for_each<E>(&self, mut visit: impl FnMut(Obj<'w>) -> Result<(), E>) -> Result<(), E> {
        // SAFETY: each mark was set for an object, and nothing collects while the context is borrowed.
        self.marks.try_for_each(|raw| unsafe { self.context.obj_at(raw) }.map_or(Ok(()), &mut visit))
    }
}
