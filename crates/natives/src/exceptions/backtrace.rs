//! The frames that a `Throwable` records.
//!
//! Its `backtrace` is a `long[]` of [`PackedLocation`]s. If some of their classes could be unloaded, it is an
//! `Object[]` of that array and then a mirror for each loader concerned, and for each version of a redefined class.

use std::fmt::Write;

use ijen_binding::{Bindings, KnownField, Reference, natives, vm_options};
use ijen_classfile::BasicType;
use ijen_runtime::{Context, Exception, Handle, Obj, Thread, Thrown};

use super::evidence;
use crate::method_traits::MethodTraits;
use crate::stack_walk::{self, Location, PackedLocation, Stack, Trace, max_frames};

pub(super) const THROWABLE: Bindings = Bindings {
    class: "java/lang/Throwable",
    natives: natives!["fillInStackTrace" => fill_in_stack_trace],
    intrinsics: &[],
};

pub(super) const STACK_TRACE_ELEMENT: Bindings = Bindings {
    class: "java/lang/StackTraceElement",
    natives: natives![
        "initStackTraceElements([Ljava/lang/StackTraceElement;Ljava/lang/Throwable;" => fill_from_throwable,
        "initStackTraceElements" => fill_from_backtrace,
    ],
    intrinsics: &[],
};

pub(super) static BACKTRACE: KnownField<Reference> = KnownField::new(THROWABLE.class, "backtrace");
pub(super) static FRAMES: KnownField<Reference> = KnownField::new(THROWABLE.class, "stackTrace");
pub(super) static DEPTH: KnownField<i32> = KnownField::new(THROWABLE.class, "depth");
pub(super) static MESSAGE: KnownField<Reference> = KnownField::new(THROWABLE.class, "detailMessage");
pub(super) static CAUSE: KnownField<Reference> = KnownField::new(THROWABLE.class, "cause");

fn new_backtrace_array(t: &mut Thread, locations: Handle, mirrors: usize) -> Result<Handle, Thrown> {
    let holder = t.new_array(t.core().array_of(BasicType::Reference), mirrors as i32 + 1)?;
    t.set_element(t.obj(holder), 0, Some(t.obj(locations)));
    Ok(holder)
}

/// `Throwable.fillInStackTrace`: records the current thread's frames, except those that are making the exception.
pub(super) fn fill_in_stack_trace(t: &mut Thread, throwable: Handle) -> Result<Handle, Thrown> {
    if !vm_options().records_traces {
        return Ok(throwable);
    }
    let class = t.class_of(t.obj(throwable));
    let mut trace = Trace::default();
    trace.record(t, Stack::Running(t), max_frames(), |method, traits| {
        traits.has(MethodTraits::FILLS_TRACE | MethodTraits::IS_CONSTRUCTOR) && class.is_subtype_of(method.class())
    });
    let mut backtrace = t.new_primitive_array(BasicType::Long, &trace.locations)?;
    if !trace.mirrors.is_empty() {
        backtrace = new_backtrace_array(t, backtrace, trace.mirrors.len())?;
        trace.write_mirrors(t, t.obj(backtrace));
    }
    BACKTRACE.store(t, throwable, backtrace);
    DEPTH.set(t, t.obj(throwable), trace.locations.len() as i32);
    Ok(throwable)
}

/// Gives an exception room for a short trace, which [`fill_preallocated`] can then record with no memory left.
pub(super) fn preallocate(t: &mut Thread, throwable: Handle) -> Result<(), Thrown> {
    const FRAMES: usize = 32;
    let locations = t.new_primitive_array(BasicType::Long, &[0i64; FRAMES])?;
    let holder = new_backtrace_array(t, locations, FRAMES)?;
    BACKTRACE.store(t, throwable, holder);
    Ok(())
}

/// Records the current thread's frames in the room that [`preallocate`] has made. It allocates nothing.
pub(super) fn fill_preallocated(context: &Context, throwable: Obj<'_>) {
    let Some(holder) = BACKTRACE.get(context, throwable).filter(|_| vm_options().records_traces) else { return };
    let Some(locations) = holder.ref_element(0) else { return };
    let trace = Trace::of(context, Stack::Running(context), locations.len());
    locations.write_elements(0, &trace.locations);
    trace.write_mirrors(context, holder);
    DEPTH.set(context, throwable, trace.locations.len() as i32);
}

/// The first `depth` frames of a backtrace. They are valid while the backtrace is reachable.
pub(super) fn unpack_locations(context: &Context, backtrace: Obj<'_>, depth: usize) -> Vec<Location> {
    let is_plain = context.class_of(backtrace) == context.core().array_of(BasicType::Long);
    let locations = if is_plain { Some(backtrace) } else { backtrace.ref_element(0) };
    // SAFETY: only the VM makes backtraces, with a `long[]` here, and it is only read.
    let locations = locations.map_or(&[][..], |locations| unsafe { locations.elements::<i64>() });
    // The unused end of a preallocated backtrace is zero.
    let recorded = locations.iter().take(depth).take_while(|&&packed| packed != 0);
    // SAFETY: the backtrace keeps the classes loaded.
    recorded.map(|&packed| unsafe { PackedLocation(packed).unpack(context) }).collect()
}

/// An exception's class and message, as in `p.SomeException: message`.
pub(super) fn summary(context: &Context, throwable: Obj<'_>) -> String {
    let class = context.class_of(throwable);
    MESSAGE.get(context, throwable).map_or(class.to_string(), |message| format!("{class}: {}", context.text(message)))
}

/// An exception with its frames and causes, for when the library is in no state to print it.
pub(super) fn describe(context: &Context, throwable: Obj<'_>) -> String {
    const MAX_CAUSES: usize = 8;
    const WRAPPER: &str = "java/lang/reflect/InvocationTargetException";
    static TARGET: KnownField<Reference> = KnownField::new(WRAPPER, "target");
    let chain = std::iter::successors(Some(throwable), |&it| {
        let class = context.class_of(it);
        let field = if class.name() == WRAPPER && class.loader().is_boot() { &TARGET } else { &CAUSE };
        field.get(context, it).filter(|&cause| cause != it)
    });
    let described = chain.take(MAX_CAUSES).map(|throwable| {
        let mut text = summary(context, throwable);
        for location in
            BACKTRACE.get(context, throwable).into_iter().flat_map(|it| unpack_locations(context, it, max_frames()))
        {
            _ = write!(text, "\n\tat {location}");
        }
        text
    });
    described.collect::<Vec<_>>().join("\nCaused by: ")
}

/// Takes the pending exception, and describes it with its trace.
pub fn describe_failure(context: &Context, thrown: Thrown) -> String {
    let failure = context.take_exception(thrown);
    failure.map_or_else(|uncaught| uncaught.to_string(), |throwable| describe(context, context.obj(throwable)))
}

fn fill_from_throwable(t: &mut Thread, elements: Handle, throwable: Handle) -> Result<(), Thrown> {
    BACKTRACE.load(t, throwable).map_or(Ok(()), |backtrace| fill_from_backtrace(t, elements, backtrace))
}

fn fill_from_backtrace(t: &mut Thread, elements: Handle, backtrace: Handle) -> Result<(), Thrown> {
    evidence::report_trace_read(t, t.obj(backtrace));
    let locations = unpack_locations(t, t.obj(backtrace), t.obj(elements).len());
    for (index, location) in locations.into_iter().enumerate() {
        t.scope(|t| match t.obj(elements).ref_element(index).map(|element| t.root(element)) {
            Some(element) => stack_walk::fill_trace_element(t, element, location),
            None => Err(t.raise(Exception::NullPointerException)),
        })?;
    }
    Ok(())
}
