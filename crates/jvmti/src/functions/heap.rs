//! Walks of the heap, which call an agent back for each object or reference while the world is stopped.

use std::ffi::c_void;
use std::ops::ControlFlow::{self, Break, Continue};
use std::ptr;

use ijen_classfile::BasicType;
use ijen_heap::layout::ARRAY_DATA;
use ijen_heapgraph::LiveObjects;
use ijen_jni::tools::Ref;
use ijen_runtime::{ClassRef, Context, Obj, Thread, Value, World};

use crate::environment::{Can, Env, LIVE, in_pause};
use crate::error::{Error, Result, require};
use crate::ids::{MethodId, class_of, object_of};
use crate::stacks::FrameInfo;
use crate::tags::Tags;
use crate::walk::{Fields, Kind, Reference, Visitor, Walk, holder_of, is_visible};

type Data = *mut c_void;
type Tag = *mut i64;

// The bits of a filter, each of which leaves objects out, and of what a callback returns.
const TAGGED: i32 = 0x4;
const UNTAGGED: i32 = 0x8;
const CLASS_TAGGED: i32 = 0x10;
const CLASS_UNTAGGED: i32 = 0x20;
const VISIT: i32 = 0x100;
const ABORT: i32 = 0x8000;

/// A `jvmtiHeapReferenceInfo`.
#[repr(C)]
pub union Info {
    index: i32,
    local: LocalInfo,
    reserved: [i64; 8],
}

#[derive(Clone, Copy)]
#[repr(C)]
struct LocalInfo {
    thread_tag: i64,
    thread_id: i64,
    depth: i32,
    frame: FrameInfo,
    slot: i32,
}

/// The start of a `jvmtiHeapCallbacks`.
#[repr(C)]
#[allow(clippy::type_complexity, reason = "these are the specification's types")]
pub struct Callbacks {
    object: Option<extern "C" fn(i64, i64, Tag, i32, Data) -> i32>,
    reference: Option<extern "C" fn(Kind, *const Info, i64, i64, i64, Tag, Tag, i32, Data) -> i32>,
    field: Option<extern "C" fn(Kind, *const Info, i64, Tag, u64, u32, Data) -> i32>,
    array: Option<extern "C" fn(i64, i64, Tag, i32, u32, *const u8, Data) -> i32>,
    string: Option<extern "C" fn(i64, i64, Tag, *const u16, i32, Data) -> i32>,
}

/// An environment's tags during a walk.
struct Tagged<'w> {
    context: &'w Context,
    tags: &'w mut Tags,
    data: Data,
}

impl<'w> Tagged<'w> {
    /// The reachable objects, and the tagged ones that have not been collected yet.
    fn objects(&self, world: &'w World) -> Result<LiveObjects<'w>> {
        let mut objects = LiveObjects::find(self.context, world).map_err(|_| Error::OUT_OF_MEMORY)?;
        self.tags.all(self.context).for_each(|(object, _)| objects.include(object));
        Ok(objects)
    }

    fn tag(&self, object: Obj<'_>) -> i64 {
        self.tags.get(self.context, object)
    }

    fn class_tag(&self, object: Obj<'_>) -> i64 {
        self.tag(self.context.mirror(self.context.class_of(object)))
    }

    /// Calls back with the tag of the object's class, its size, and its own tag, which may be changed.
    fn call<T>(&mut self, object: Obj<'_>, callback: impl FnOnce(&mut Self, i64, i64, Tag) -> T) -> T {
        let before = self.tag(object);
        let mut tag = before;
        let result = callback(self, self.class_tag(object), object.size() as i64, &raw mut tag);
        if tag != before {
            self.tags.set(self.context, object, tag);
        }
        result
    }
}

/// Stops the world for a walk.
fn pause(env: Env, t: &mut Thread, data: Data, work: impl for<'w> FnOnce(Tagged<'w>, &'w World) -> Result) -> Result {
    t.stop_the_world("HeapWalkOperation", |context, world| {
        in_pause(|| work(Tagged { context, tags: &mut env.get().tags.lock(), data }, world))
    })
}

/// Visits the objects until `visit` breaks.
fn for_each_object<'w>(context: &Context, objects: LiveObjects<'w>, mut visit: impl FnMut(Obj<'w>) -> ControlFlow<()>) {
    let mut is_over = false;
    objects.for_each(|object| is_over = is_over || is_visible(context, object) && visit(object).is_break());
}

fn length(object: Obj<'_>) -> i32 {
    if object.is_array() { object.len() as i32 } else { -1 }
}

fn go_on(control: i32) -> ControlFlow<(), bool> {
    if control & ABORT != 0 { Break(()) } else { Continue(control & VISIT != 0) }
}

/// A walk with [`Callbacks`].
struct Filtered<'w, 'c> {
    tagged: Tagged<'w>,
    filter: i32,
    class: Option<ClassRef>,
    callbacks: &'c Callbacks,
}

impl Filtered<'_, '_> {
    fn admits(&self, object: Obj<'_>) -> bool {
        let own = if self.tagged.tag(object) != 0 { TAGGED } else { UNTAGGED };
        let of_class = if self.tagged.class_tag(object) != 0 { CLASS_TAGGED } else { CLASS_UNTAGGED };
        self.filter & (own | of_class) == 0 && self.class.is_none_or(|class| object.class_id() == class.id())
    }

    fn primitives(&mut self, fields: &mut Fields, object: Obj<'_>) -> ControlFlow<()> {
        let Tagged { context, data, .. } = self.tagged;
        let class = context.class_of(object);
        if let Some(callback) = self.callbacks.field {
            for (index, field) in fields.of(context, object).filter(|(_, field)| field.kind() != BasicType::Reference) {
                let kind = if field.is_static() { Kind::StaticField } else { Kind::Field };
                let bits = Value::load(context, holder_of(context, object, field), field.offset(), field.kind())
                    .to_slot(context)
                    .0;
                let letter = field.kind().letter().into();
                go_on(
                    self.tagged.call(object, |_, class, _, tag| {
                        callback(kind, &Info { index }, class, tag, bits, letter, data)
                    }),
                )?;
            }
        }
        if let Some((callback, element)) = self.callbacks.array.zip(class.component().filter(|it| it.is_primitive())) {
            let letter = element.basic_type().letter().into();
            let elements = object.address().wrapping_add(ARRAY_DATA);
            go_on(self.tagged.call(object, |_, class, size, tag| {
                callback(class, size, tag, length(object), letter, elements, data)
            }))?;
        }
        if let Some(callback) = self.callbacks.string.filter(|_| class.extends_boot_class("java/lang/String")) {
            let units = Vec::from_iter(context.text(object).units());
            go_on(self.tagged.call(object, |_, class, size, tag| {
                callback(class, size, tag, units.as_ptr(), units.len() as i32, data)
            }))?;
        }
        Continue(())
    }
}

impl<'w> Visitor<'w> for Filtered<'w, '_> {
    fn reference(
        &mut self,
        Reference { kind, index, local, referrer, object }: Reference<'w>,
    ) -> ControlFlow<(), bool> {
        let Some(callback) = self.callbacks.reference.filter(|_| self.admits(object)) else { return Continue(true) };
        let local = local.map(|it| Info {
            local: LocalInfo {
                thread_tag: self.tagged.tag(it.thread),
                thread_id: it.thread_id,
                depth: it.depth,
                frame: it.frame,
                slot: it.slot,
            },
        });
        let info = local.or(index.map(|index| Info { index }));
        let info = info.as_ref().map_or(ptr::null(), ptr::from_ref);
        let data = self.tagged.data;
        go_on(self.tagged.call(object, |tagged, class, size, tag| {
            let report = |referrer_class, referrer| {
                callback(kind, info, class, referrer_class, size, tag, referrer, length(object), data)
            };
            match referrer {
                None => report(0, ptr::null_mut()),
                Some(referrer) if referrer == object => report(class, tag),
                Some(referrer) => tagged.call(referrer, |_, class, _, tag| report(class, tag)),
            }
        }))
    }

    fn object(&mut self, fields: &mut Fields, object: Obj<'w>) -> ControlFlow<()> {
        if self.admits(object) { self.primitives(fields, object) } else { Continue(()) }
    }
}

fn optional_class(context: &Context, class: Ref) -> Result<Option<ClassRef>> {
    class.get(context).map(|_| class_of(context, class)).transpose()
}

pub extern "C" fn follow(
    env: Env,
    filter: i32,
    class: Ref,
    start: Ref,
    callbacks: Option<&Callbacks>,
    data: Data,
) -> Error {
    env.run(LIVE.and(Can::TAG_OBJECTS), |t| {
        let callbacks = callbacks.ok_or(Error::NULL_POINTER)?;
        let class = optional_class(t, class)?;
        pause(env, t, data, |tagged, world| {
            let context = tagged.context;
            _ = Walk::run(context, world, start.get(context), Filtered { tagged, filter, class, callbacks });
            Ok(())
        })
    })
}

pub extern "C" fn iterate(env: Env, filter: i32, class: Ref, callbacks: Option<&Callbacks>, data: Data) -> Error {
    env.run(LIVE.and(Can::TAG_OBJECTS), |t| {
        let callbacks = callbacks.ok_or(Error::NULL_POINTER)?;
        let class = optional_class(t, class)?;
        pause(env, t, data, |tagged, world| {
            let context = tagged.context;
            let mut walk = Filtered { tagged, filter, class, callbacks };
            let mut fields = Fields::default();
            for_each_object(context, walk.tagged.objects(world)?, |object| {
                if !walk.admits(object) {
                    return Continue(());
                }
                if let Some(callback) = callbacks.object {
                    go_on(
                        walk.tagged
                            .call(object, |_, class, size, tag| callback(class, size, tag, length(object), data)),
                    )?;
                }
                walk.primitives(&mut fields, object)
            });
            Ok(())
        })
    })
}

// The functions of version 1.0 of the interface, and their callbacks.

type OnObject = Option<extern "C" fn(i64, i64, Tag, Data) -> u32>;
type OnRoot = Option<extern "C" fn(u32, i64, i64, Tag, Data) -> u32>;
type OnLocal = Option<extern "C" fn(u32, i64, i64, Tag, i64, i32, MethodId, i32, Data) -> u32>;
type OnReference = Option<extern "C" fn(Kind, i64, i64, Tag, i64, i32, Data) -> u32>;

const CONTINUE: u32 = 1;

fn obey(control: u32) -> ControlFlow<(), bool> {
    if control == 0 { Break(()) } else { Continue(control == CONTINUE) }
}

struct Simple<'w> {
    tagged: Tagged<'w>,
    on_root: OnRoot,
    on_local: OnLocal,
    on_reference: OnReference,
}

impl<'w> Visitor<'w> for Simple<'w> {
    fn reference(
        &mut self,
        Reference { kind, index, local, referrer, object }: Reference<'w>,
    ) -> ControlFlow<(), bool> {
        let data = self.tagged.data;
        let root_kind = (kind as u32).wrapping_sub(Kind::Global as u32 - 1);
        let control = self.tagged.call(object, |tagged, class, size, tag| match (referrer, local) {
            (Some(referrer), _) => {
                let kind = match kind {
                    Kind::Superclass => Kind::Class,
                    Kind::Other => Kind::Field,
                    _ => kind,
                };
                self.on_reference
                    .map(|call| call(kind, class, size, tag, tagged.tag(referrer), index.unwrap_or(-1), data))
            }
            (None, Some(it)) => self.on_local.map(|call| {
                call(root_kind, class, size, tag, tagged.tag(it.thread), it.depth, it.frame.method, it.slot, data)
            }),
            (None, None) => self.on_root.map(|call| call(root_kind, class, size, tag, data)),
        });
        Continue(obey(control.unwrap_or(CONTINUE))? && self.on_reference.is_some())
    }
}

pub extern "C" fn follow_from_object(env: Env, start: Ref, on_reference: OnReference, data: Data) -> Error {
    env.run(LIVE.and(Can::TAG_OBJECTS), |t| {
        let start = object_of(t, start)?;
        require(on_reference.is_some(), Error::NULL_POINTER)?;
        pause(env, t, data, |tagged, world| {
            let context = tagged.context;
            _ = Walk::run(
                context,
                world,
                Some(context.obj(start)),
                Simple { tagged, on_root: None, on_local: None, on_reference },
            );
            Ok(())
        })
    })
}

pub extern "C" fn follow_from_roots(
    env: Env,
    on_root: OnRoot,
    on_local: OnLocal,
    on_reference: OnReference,
    data: Data,
) -> Error {
    env.run(LIVE.and(Can::TAG_OBJECTS), |t| {
        pause(env, t, data, |tagged, world| {
            _ = Walk::run(tagged.context, world, None, Simple { tagged, on_root, on_local, on_reference });
            Ok(())
        })
    })
}

/// Bit 0 of `filter` selects the tagged objects, and bit 1 the others.
fn iterate_simply(
    env: Env,
    t: &mut Thread,
    class: Option<ClassRef>,
    filter: u32,
    callback: OnObject,
    data: Data,
) -> Result {
    let callback = callback.ok_or(Error::NULL_POINTER)?;
    require((1..=3).contains(&filter), Error::ILLEGAL_ARGUMENT)?;
    pause(env, t, data, |mut tagged, world| {
        let context = tagged.context;
        for_each_object(context, tagged.objects(world)?, |object| {
            let is_selected = filter >> u32::from(tagged.tag(object) == 0) & 1 != 0;
            if is_selected && class.is_none_or(|class| context.is_instance(object, class)) {
                obey(tagged.call(object, |_, class, size, tag| callback(class, size, tag, data)))?;
            }
            Continue(())
        });
        Ok(())
    })
}

pub extern "C" fn iterate_all(env: Env, filter: u32, callback: OnObject, data: Data) -> Error {
    env.run(LIVE.and(Can::TAG_OBJECTS), |t| iterate_simply(env, t, None, filter, callback, data))
}

pub extern "C" fn iterate_instances(env: Env, class: Ref, filter: u32, callback: OnObject, data: Data) -> Error {
    env.run(LIVE.and(Can::TAG_OBJECTS), |t| iterate_simply(env, t, Some(class_of(t, class)?), filter, callback, data))
}
