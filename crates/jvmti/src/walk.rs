//! The references and primitive values of objects, numbered as the specification's heap functions report them.

use std::ops::ControlFlow;

use hashbrown::{HashMap, HashSet};
use ijen_classfile::BasicType;
use ijen_natives::loaders::protection_domain;
use ijen_natives::stack_walk::Stack;
use ijen_natives::threads::TID;
use ijen_runtime::{ClassRef, Context, FieldRef, Obj, RootKind, ThreadRoot, Value, World};

use crate::stacks::FrameInfo;

/// A `jvmtiHeapReferenceKind`. The kinds of the older functions have the same numbers, less 20 for a root.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub(crate) enum Kind {
    Class = 1,
    Field,
    ArrayElement,
    ClassLoader,
    ProtectionDomain = 6,
    Interface,
    StaticField,
    ConstantPool,
    Superclass,
    Global = 21,
    SystemClass,
    StackLocal = 24,
    Thread = 26,
    Other,
}

/// A variable or an operand of a frame.
#[derive(Clone, Copy)]
pub(crate) struct Local<'w> {
    pub thread: Obj<'w>,
    pub thread_id: i64,
    pub depth: i32,
    pub frame: FrameInfo,
    pub slot: i32,
}

#[derive(Clone, Copy)]
pub(crate) struct Reference<'w> {
    pub kind: Kind,
    /// The number of a field or an element.
    pub index: Option<i32>,
    pub local: Option<Local<'w>>,
    /// `None` for a root.
    pub referrer: Option<Obj<'w>>,
    pub object: Obj<'w>,
}

/// Receives a walk. `Break` ends it.
pub(crate) trait Visitor<'w> {
    /// Returns whether the object is to be visited.
    fn reference(&mut self, reference: Reference<'w>) -> ControlFlow<(), bool>;

    /// Called once for each object that is visited, after its references.
    fn object(&mut self, _fields: &mut Fields, _object: Obj<'w>) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// The fields of classes with their numbers.
#[derive(Default)]
pub(crate) struct Fields(HashMap<ClassRef, Vec<(i32, FieldRef)>>);

impl Fields {
    /// The instance fields of an object, or the static ones if it stands for a class. The numbers count the fields of all
    /// superinterfaces, and then those of each class from `Object` down.
    pub fn of(&mut self, context: &Context, object: Obj<'_>) -> impl Iterator<Item = (i32, FieldRef)> + use<'_> {
        let mirrored = context.mirrored(object);
        let class = mirrored.unwrap_or_else(|| context.class_of(object));
        let numbered = self.0.entry(class).or_insert_with(|| {
            let first: usize = class.all_interfaces().iter().map(|interface| interface.fields().count()).sum();
            let lineage = Vec::from_iter(class.superclasses());
            (first as i32..).zip(lineage.iter().rev().flat_map(|class| class.fields())).collect()
        });
        let is_wanted = move |field: FieldRef| {
            if mirrored.is_some() { field.is_static() && field.class() == class } else { !field.is_static() }
        };
        numbered.iter().copied().filter(move |&(_, field)| is_wanted(field))
    }
}

/// The object with the value of one of `object`'s [`Fields`]. An added static field is in the mirror of a later version.
pub(crate) fn holder_of<'w>(context: &'w Context, object: Obj<'w>, field: FieldRef) -> Obj<'w> {
    if field.is_static() { context.mirror(field.holder()) } else { object }
}

/// Whether an object is one that programs can see, and not the mirror of a class's version or of a failed definition.
pub(crate) fn is_visible(context: &Context, object: Obj<'_>) -> bool {
    context.mirrored(object).is_none_or(|class| class.is_published())
}

/// A walk along references, while the world is stopped.
pub(crate) struct Walk<'w, V> {
    context: &'w Context,
    visitor: V,
    fields: Fields,
    reached: HashSet<u32>,
    pending: Vec<Obj<'w>>,
}

impl<'w, V: Visitor<'w>> Walk<'w, V> {
    /// Walks from an object, or else from the roots.
    pub fn run(context: &'w Context, world: &'w World, start: Option<Obj<'w>>, visitor: V) -> ControlFlow<()> {
        let mut walk =
            Self { context, visitor, fields: Fields::default(), reached: HashSet::new(), pending: Vec::new() };
        match start {
            Some(object) => walk.reach(object),
            None => walk.roots(world)?,
        }
        while let Some(object) = walk.pending.pop() {
            walk.references_of(object)?;
            walk.visitor.object(&mut walk.fields, object)?;
        }
        ControlFlow::Continue(())
    }

    fn reach(&mut self, object: Obj<'w>) {
        if self.reached.insert(object.raw().0) {
            self.pending.push(object);
        }
    }

    fn report(&mut self, reference: Reference<'w>) -> ControlFlow<()> {
        if is_visible(self.context, reference.object) && self.visitor.reference(reference)? {
            self.reach(reference.object);
        }
        ControlFlow::Continue(())
    }

    fn roots(&mut self, world: &'w World) -> ControlFlow<()> {
        let context = self.context;
        let root = |kind, local, object| Reference { kind, index: None, local, referrer: None, object };
        let mut roots = Vec::new();
        let mut of_threads = Vec::new();
        context.for_each_root(world, |kind, object| match kind {
            RootKind::Permanent => roots.push(root(Kind::SystemClass, None, object)),
            RootKind::Global => roots.push(root(Kind::Global, None, object)),
            RootKind::Running(..) | RootKind::Thread(_) => of_threads.push(object),
        });
        let mut on_stacks = HashSet::new();
        for other in world.threads() {
            let Some(thread) = other.own(ThreadRoot::Current) else { continue };
            roots.push(root(Kind::Thread, None, thread));
            on_stacks.insert(thread.raw().0);
            let mut depth = 0;
            Stack::Running(other).walk(|frame| {
                // SAFETY: the walk is visiting the frame.
                let values = unsafe { context.frame_values(frame) };
                let local = Local {
                    thread,
                    thread_id: TID.get(context, thread),
                    depth,
                    frame: FrameInfo::of(context, frame),
                    slot: 0,
                };
                for (slot, value) in (0..).zip(values.iter().flatten()) {
                    if let Value::Reference(Some(handle)) = *value {
                        roots.push(root(Kind::StackLocal, Some(Local { slot, ..local }), context.obj(handle)));
                        on_stacks.insert(context.obj(handle).raw().0);
                    }
                }
                depth += 1;
                ControlFlow::<()>::Continue(())
            });
        }
        let others = of_threads.into_iter().filter(|object| on_stacks.insert(object.raw().0));
        roots.extend(others.map(|object| root(Kind::Other, None, object)));
        roots.into_iter().try_for_each(|root| self.report(root))
    }

    fn references_of(&mut self, referrer: Obj<'w>) -> ControlFlow<()> {
        let context = self.context;
        let class = context.class_of(referrer);
        let mirrored = context.mirrored(referrer);
        let mut found = Vec::new();
        match mirrored {
            Some(class) => {
                let superclass = class.superclass().filter(|superclass| superclass.superclass().is_some());
                found.push((Kind::Superclass, None, superclass.map(|it| context.mirror(it))));
                found.push((Kind::ClassLoader, None, class.loader().object(context)));
                found.push((Kind::ProtectionDomain, None, protection_domain(context, class).map(|it| context.obj(it))));
                found.extend(class.interfaces().iter().map(|&it| (Kind::Interface, None, Some(context.mirror(it)))));
                // The runtime does not record which constant an object is for.
                let of_newest = class.replacement().map(|version| context.kept_by(version)).unwrap_or_default();
                found.extend(
                    context
                        .kept_by(class)
                        .into_iter()
                        .chain(of_newest)
                        .map(|it| (Kind::ConstantPool, Some(0), Some(it))),
                );
            }
            None => found.push((Kind::Class, None, Some(context.mirror(class)))),
        }
        let kind = if mirrored.is_some() { Kind::StaticField } else { Kind::Field };
        let fields = self.fields.of(context, referrer).filter(|(_, field)| field.kind() == BasicType::Reference);
        found
            .extend(fields.map(|(index, field)| {
                (kind, Some(index), holder_of(context, referrer, field).get_ref(field.offset()))
            }));
        if mirrored.is_none() {
            // Such as the frames of a parked virtual thread.
            let hidden = class.hidden_fields().filter(|(field, _)| field.kind == BasicType::Reference);
            found.extend(hidden.map(|(_, offset)| (Kind::Other, None, referrer.get_ref(offset))));
        }
        let length = if class.component().is_some_and(|it| !it.is_primitive()) { referrer.len() } else { 0 };
        let elements = (0..length).map(|index| (Kind::ArrayElement, Some(index as i32), referrer.ref_element(index)));
        for (kind, index, object) in found.into_iter().chain(elements) {
            if let Some(object) = object {
                self.report(Reference { kind, index, local: None, referrer: Some(referrer), object })?;
            }
        }
        ControlFlow::Continue(())
    }
}
