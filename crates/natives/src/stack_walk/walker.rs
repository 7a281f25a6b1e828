//! `StackWalker`.
//!
//! A walk copies the [`PackedLocation`]s of frames into the walker, and hands them out in batches. Most walks end near the
//! top, so it starts with the frames of one batch, and copies several times as many whenever those run out. The frames stay
//! on the stack or in their continuation, and so their classes stay loaded, until the walk is over.

use std::ops::ControlFlow;

use ijen_binding::{Bindings, KnownClass, KnownField, KnownMethod, Reference, Unused, natives};
use ijen_classfile::{BasicType, RefKind};
use ijen_runtime::{ClassRef, Exception, Handle, HiddenField, MethodRef, Thread, Thrown, Value};
use smallvec::SmallVec;

use super::live_frames::{self, LiveFrame};
use super::stack::Stack;
use super::trace::{Location, PackedLocation};
use crate::method_traits::{self, MethodTraits};
use crate::threads;

pub(super) const FACTORY: Bindings = Bindings {
    class: "java/lang/StackStreamFactory",
    natives: natives!["checkStackWalkModes" => check_modes],
    intrinsics: &[],
};

pub(super) const WALKER: Bindings = Bindings {
    class: "java/lang/StackStreamFactory$AbstractStackWalker",
    natives: natives![
        "callStackWalk" => begin_on_17,
        "callStackWalk" => begin_on_21,
        "callStackWalk" => begin_on_25,
        "fetchStackFrames" => fetch_before_25,
        "fetchStackFrames" => fetch_on_25,
        "setContinuation" => continue_in_parent,
    ],
    intrinsics: &[],
};

pub(super) const FRAME_INFO: Bindings = Bindings {
    class: "java/lang/StackFrameInfo",
    natives: natives!["expandStackFrameInfo" => expand],
    intrinsics: &[],
};

pub(super) const WALKER_FIELDS: &[HiddenField] = &[
    HiddenField { name: "locations", kind: BasicType::Reference },
    HiddenField { name: "next", kind: BasicType::Int },
    HiddenField { name: "top", kind: BasicType::Long },
    HiddenField { name: "liveFrames", kind: BasicType::Reference },
];
pub(super) const FRAME_INFO_FIELDS: &[HiddenField] = &[
    HiddenField { name: "location", kind: BasicType::Long },
    HiddenField { name: "version", kind: BasicType::Reference },
];

static LOCATIONS: KnownField<Reference> = KnownField::new(WALKER.class, "locations");
/// With [`WANTS_VARIABLES`], a [`LiveFrame`] for each location.
static LIVE_FRAMES: KnownField<Reference> = KnownField::new(WALKER.class, "liveFrames");
static NEXT: KnownField<i32> = KnownField::new(WALKER.class, "next");
/// If the locations are not all, the address of the native's frame that has begun the walk; otherwise 0. That frame pins a
/// virtual thread, and so stays where it is.
static TOP: KnownField<i64> = KnownField::new(WALKER.class, "top");
static LOCATION: KnownField<i64> = KnownField::new(FRAME_INFO.class, "location");
/// The mirror of the frame's version of its class, which keeps that version loaded through a redefinition.
static VERSION: KnownField<Reference> = KnownField::new(FRAME_INFO.class, "version");

const CLASSES_ONLY: i64 = 0x2;
/// Only before 22; the library makes the checks itself since.
const FINDS_CALLER: i64 = 0x4;
const SHOWS_HIDDEN: i64 = 0x20;
const WANTS_VARIABLES: i64 = 0x100;

/// A part of the library's buffer that is to be filled.
#[derive(Clone, Copy)]
struct Batch {
    mode: i64,
    buffer: Handle,
    start: i32,
    end: i32,
}

/// Whether the library's constants for the modes of a walk are the ones above.
fn check_modes(t: &mut Thread) -> Result<bool, Thrown> {
    let class = t.load_boot_class(FACTORY.class)?;
    let agrees = |(name, bits): (&str, i64)| {
        class.field_named(name).is_none_or(|field| i64::from(t.mirror(class).get::<i32>(field.offset())) == bits)
    };
    let modes = [
        ("FILL_CLASS_REFS_ONLY", CLASSES_ONLY),
        ("CLASS_INFO_ONLY", CLASSES_ONLY),
        ("GET_CALLER_CLASS", FINDS_CALLER),
        ("SHOW_HIDDEN_FRAMES", SHOWS_HIDDEN),
        ("FILL_LIVE_STACK_FRAMES", WANTS_VARIABLES),
    ];
    Ok(modes.into_iter().all(agrees))
}

type WalkResult = Result<Option<Handle>, Thrown>;

fn begin_on_17(
    t: &mut Thread,
    walker: Handle,
    mode: i64,
    skip: i32,
    count: i32,
    start: i32,
    buffer: Handle,
) -> WalkResult {
    begin(t, walker, skip, Batch { mode, buffer, start, end: start + count })
}

#[allow(clippy::too_many_arguments, reason = "the library's signature")]
fn begin_on_21(
    t: &mut Thread,
    walker: Handle,
    mode: i64,
    skip: i32,
    _scope: Unused,
    _continuation: Unused,
    count: i32,
    start: i32,
    buffer: Handle,
) -> WalkResult {
    begin_on_17(t, walker, mode, skip, count, start, buffer)
}

#[allow(clippy::too_many_arguments, reason = "the library's signature")]
fn begin_on_25(
    t: &mut Thread,
    walker: Handle,
    mode: i32,
    skip: i32,
    _scope: Option<Handle>,
    _continuation: Unused,
    end: i32,
    start: i32,
    buffer: Handle,
) -> WalkResult {
    begin(t, walker, skip, Batch { mode: mode.into(), buffer, start, end })
}

/// Fills a batch, and returns the index after the last frame.
fn fetch_before_25(
    t: &mut Thread,
    walker: Handle,
    mode: i64,
    _anchor: i64,
    count: i32,
    start: i32,
    buffer: Handle,
) -> Result<i32, Thrown> {
    Ok(start + fetch(t, walker, Batch { mode, buffer, start, end: start + count })?)
}

#[allow(clippy::too_many_arguments, reason = "the library's signature")]
fn fetch_on_25(
    t: &mut Thread,
    walker: Handle,
    mode: i32,
    _anchor: i64,
    _last_count: i32,
    end: i32,
    start: i32,
    buffer: Handle,
) -> Result<i32, Thrown> {
    fetch(t, walker, Batch { mode: mode.into(), buffer, start, end })
}

/// Whether a class is part of `StackWalker` itself, whose frames are not shown.
fn is_walker_class(class: ClassRef) -> bool {
    class.loader().is_boot() && (class.name() == "java/lang/StackWalker" || class.extends_boot_class(WALKER.class))
}

/// Records in the walker the frames of its continuation, or else of this thread as far as its scope reaches. It may stop
/// after `enough` of them. Returns the first frame's method.
fn record_frames(t: &mut Thread, walker: Handle, mode: i64, enough: usize) -> Result<Option<MethodRef>, Thrown> {
    static CONTINUATION: KnownField<Reference> = KnownField::new(WALKER.class, "continuation");
    static SCOPE: KnownField<Reference> = KnownField::new(WALKER.class, "contScope");
    let stack = match CONTINUATION.find(t).and_then(|_| CONTINUATION.load(t, walker)) {
        Some(continuation) => Stack::Parked(t, continuation),
        None => Stack::Running(t),
    };
    let shows_hidden = mode & (SHOWS_HIDDEN | FINDS_CALLER) == SHOWS_HIDDEN;
    let hidden = MethodTraits::HIDDEN | if mode & FINDS_CALLER != 0 { MethodTraits::HIDDEN_BY_DEFAULT } else { 0 };
    let last_scope = SCOPE.find(t).and_then(|offset| t.obj(walker).get_ref(offset));
    let monitors = (mode & WANTS_VARIABLES != 0).then(|| stack.monitors());
    let limit = if monitors.is_none() && matches!(stack, Stack::Running(_)) { enough } else { usize::MAX };
    let mut top = TOP.get(t, t.obj(walker));
    let mut is_above_top = top != 0;
    let mut locations = SmallVec::<[i64; 32]>::new();
    let mut live = Vec::new();
    let mut first = None;
    stack.walk(|frame| {
        let address = frame.anchor.frame.addr() as i64;
        if top == 0 {
            top = address;
        }
        is_above_top &= address != top;
        if is_above_top {
            return ControlFlow::Continue(());
        }
        if MethodTraits::of(frame.method).has(hidden) {
            if last_scope.is_some() && threads::scope_entered_by(t, frame) == last_scope {
                return ControlFlow::Break(());
            }
            if !shows_hidden || method_traits::switches_stacks(frame.method) {
                return ControlFlow::Continue(());
            }
        }
        if first.is_some() || !is_walker_class(frame.method.class()) {
            first.get_or_insert(frame.method);
            locations.push(PackedLocation::of(frame).0);
            if let Some(monitors) = &monitors {
                // SAFETY: the walk is visiting the frame.
                live.push(unsafe { LiveFrame::of(t, frame, monitors) });
            }
        }
        if locations.len() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    TOP.set(t, t.obj(walker), if locations.len() < limit { 0 } else { top });
    if !live.is_empty() {
        let frames = t.new_object_array(t.core().object, live, |t, frame| frame.into_array(t).map(Some))?;
        LIVE_FRAMES.store(t, walker, frames);
    }
    let locations = t.new_primitive_array(BasicType::Long, &locations)?;
    LOCATIONS.store(t, walker, locations);
    Ok(first)
}

/// Starts again, after the library has moved the walker from a parked continuation to the one around it.
fn continue_in_parent(t: &mut Thread, walker: Handle) -> Result<(), Thrown> {
    /// An `int`, or on 21 a `long` whose low half is enough.
    static MODE: KnownField<()> = KnownField::new(WALKER.class, "mode");
    NEXT.set(t, t.obj(walker), 0);
    TOP.set(t, t.obj(walker), 0);
    record_frames(t, walker, t.obj(walker).get::<i32>(MODE.offset(t)).into(), usize::MAX).map(drop)
}

/// Starts a walk, and calls back into the library with the first batch.
fn begin(t: &mut Thread, walker: Handle, skip: i32, batch: Batch) -> WalkResult {
    static CONSUME: KnownMethod = KnownMethod::new(WALKER.class, "doStackWalk", "(JIIII)Ljava/lang/Object;");
    /// The walk's anchor, which the library only needs to be neither 0 nor -1.
    const ANCHOR: i64 = 1;
    TOP.set(t, t.obj(walker), 0);
    NEXT.set(t, t.obj(walker), skip);
    let first = record_frames(t, walker, batch.mode, frames_needed(t, walker, batch).max(1))?;
    if let Some(caller) = first.filter(|&it| batch.mode & FINDS_CALLER != 0 && method_traits::is_caller_sensitive(it)) {
        let message = format!("StackWalker::getCallerClass called from @CallerSensitive '{caller}' method");
        return Err(t.throw(Exception::UnsupportedOperationException, message));
    }
    let result = fetch(t, walker, batch).and_then(|count| {
        let [skip, count, start, end] = [skip, count, batch.start, batch.start + count].map(Value::Int);
        CONSUME.call(t, &[walker.into(), ANCHOR.into(), skip, count, start, end])
    });
    LOCATIONS.store(t, walker, None);
    Ok(result?.handle())
}

/// How many frames a walk will have passed once a batch is full.
fn frames_needed(t: &Thread, walker: Handle, batch: Batch) -> usize {
    (NEXT.get(t, t.obj(walker)) + batch.end - batch.start) as usize
}

/// Fills a batch, and returns the number of frames.
fn fetch(t: &mut Thread, walker: Handle, batch: Batch) -> Result<i32, Thrown> {
    const GROWTH: usize = 8;
    let needed = frames_needed(t, walker, batch);
    if TOP.get(t, t.obj(walker)) != 0 && LOCATIONS.get(t, t.obj(walker)).is_some_and(|it| it.len() < needed) {
        record_frames(t, walker, batch.mode, needed.saturating_mul(GROWTH))?;
    }
    let Some(locations) = LOCATIONS.get(t, t.obj(walker)) else { return Ok(0) };
    let next = NEXT.get(t, t.obj(walker));
    let indices = batch.start as usize..t.obj(batch.buffer).len().min(batch.end as usize);
    // SAFETY: `record_frames` has made this `long[]`, which is copied at once.
    let locations: SmallVec<[_; 32]> =
        indices.zip(unsafe { locations.elements::<i64>() }.iter().skip(next as usize).copied()).collect();
    NEXT.set(t, t.obj(walker), next + locations.len() as i32);
    for &(index, packed) in &locations {
        t.scope(|t| fill_buffer_entry(t, batch, index, PackedLocation(packed)))?;
    }
    if let Some(live) = LIVE_FRAMES.get(t, t.obj(walker)) {
        for (position, &(index, _)) in (next as usize..).zip(&locations) {
            if let Some((info, parts)) = t.obj(batch.buffer).ref_element(index).zip(live.ref_element(position)) {
                live_frames::fill(t, info, parts);
            }
        }
    }
    Ok(locations.len() as i32)
}

/// The flags of a `MemberName` for the method.
fn member_flags(method: MethodRef) -> i32 {
    let traits = MethodTraits::of(method);
    let (category, kind) = match method.is_static() {
        true => (0x1_0000, RefKind::InvokeStatic),
        false if traits.has(MethodTraits::IS_CONSTRUCTOR) => (0x2_0000, RefKind::InvokeSpecial),
        false => (0x1_0000, RefKind::InvokeVirtual),
    };
    let caller_sensitive = if traits.has(MethodTraits::CALLER_SENSITIVE) { 0x10_0000 } else { 0 };
    i32::from(method.flags().bits()) | category | caller_sensitive | (kind as i32) << 24
}

/// Describes one frame in the library's buffer, which holds `Class` or `StackFrameInfo` objects.
fn fill_buffer_entry(t: &mut Thread, batch: Batch, index: usize, packed: PackedLocation) -> Result<(), Thrown> {
    const CLASS_INFO: &str = "java/lang/ClassFrameInfo";
    const MEMBER: &str = "java/lang/invoke/MemberName";
    const RESOLVED: &str = "java/lang/invoke/ResolvedMethodName";
    const HIDDEN_MEMBER: i32 = 0x40_0000;
    const MEMBER_BITS: i32 = 0xff_ffff;
    static CLASS_OR_METHOD: KnownField<Reference> = KnownField::new(CLASS_INFO, "classOrMemberName");
    static FLAGS: KnownField<i32> = KnownField::new(CLASS_INFO, "flags");
    static BCI: KnownField<i32> = KnownField::new(FRAME_INFO.class, "bci");
    static MEMBER_NAME: KnownField<Reference> = KnownField::new(FRAME_INFO.class, "memberName");
    static MEMBER_CLASS: KnownField<Reference> = KnownField::new(MEMBER, "clazz");
    static MEMBER_FLAGS: KnownField<i32> = KnownField::new(MEMBER, "flags");
    static MEMBER_TARGET: KnownField<i64> = KnownField::new(MEMBER, "target");
    static RESOLVED_CLASS: KnownClass = KnownClass::new(RESOLVED);
    static RESOLVED_HOLDER: KnownField<Reference> = KnownField::new(RESOLVED, "vmholder");

    // SAFETY: the frame is still on its stack, since the walk is not over.
    let Location { method, bci, .. } = unsafe { packed.unpack(t) };
    let mirror = t.root(t.mirror(method.class()));
    let buffer = t.obj(batch.buffer);
    if t.class_of(buffer).component() == Some(t.core().class) {
        t.set_element(buffer, index, Some(t.obj(mirror)));
        return Ok(());
    }
    let info = buffer.ref_element(index).map(|info| t.root(info));
    let info = info.ok_or_else(|| t.raise(Exception::NullPointerException))?;
    if batch.mode & CLASSES_ONLY != 0 {
        CLASS_OR_METHOD.store(t, info, mirror);
    } else {
        BCI.set(t, t.obj(info), bci.0.into());
        LOCATION.set(t, t.obj(info), packed.0);
        VERSION.set(t, t.obj(info), Some(t.mirror(method.version())));
        if let Some(member) = MEMBER_NAME.find(t).and_then(|offset| t.obj(info).get_ref(offset)) {
            MEMBER_CLASS.set(t, member, Some(t.obj(mirror)));
            MEMBER_FLAGS.set(t, member, member_flags(method));
            MEMBER_TARGET.set(t, member, method.id().0 as i64);
            return Ok(());
        }
        let resolved = RESOLVED_CLASS.allocate(t)?;
        RESOLVED_HOLDER.store(t, resolved, mirror);
        CLASS_OR_METHOD.store(t, info, resolved);
    }
    let hidden = if MethodTraits::of(method).has(MethodTraits::HIDDEN_BY_DEFAULT) { HIDDEN_MEMBER } else { 0 };
    let own = FLAGS.get(t, t.obj(info)) & !MEMBER_BITS;
    FLAGS.set(t, t.obj(info), own | hidden | member_flags(method) & MEMBER_BITS);
    Ok(())
}

/// The frame that a `StackFrameInfo` stands for.
pub(super) fn location_of(t: &mut Thread, info: Handle) -> Result<Location, Thrown> {
    match LOCATION.get(t, t.obj(info)) {
        0 => Err(t.throw(Exception::InternalError, "the StackFrameInfo stands for no frame")),
        // SAFETY: `fill_buffer_entry` has given the object the version's mirror too.
        packed => Ok(unsafe { PackedLocation(packed).unpack(t) }),
    }
}

/// Gives a `StackFrameInfo` its method's name and descriptor.
fn expand(t: &mut Thread, info: Handle) -> Result<(), Thrown> {
    static NAME: KnownField<Reference> = KnownField::new(FRAME_INFO.class, "name");
    static TYPE: KnownField<Reference> = KnownField::new(FRAME_INFO.class, "type");
    let method = location_of(t, info)?.method;
    for (field, text) in [(&NAME, method.name()), (&TYPE, method.descriptor())] {
        if field.get(t, t.obj(info)).is_none() {
            let string = t.intern(text)?;
            field.store(t, info, string);
        }
    }
    Ok(())
}
