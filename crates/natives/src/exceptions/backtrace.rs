//! The frames that a `Throwable` records.
//!
//! Its `backtrace` is a `long[]` of [`Site`]s. If some of their classes could be unloaded, it is an `Object[]` of that
//! array and then a mirror for each loader concerned, and for each version of a redefined class.

use std::fmt::Write;

use ijen_binding::{Bindings, KnownField, Reference, natives, vm_options};
use ijen_classfile::BasicType;
use ijen_runtime::{Context, Exception, Handle, Obj, Thread, Thrown};

use super::evidence;
use crate::method_traits::Marks;
use crate::stack_walk::{self, Place, Site, Stack, Trace, max_frames};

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

fn new_holder(t: &mut Thread, sites: Handle, mirrors: usize) -> Result<Handle, Thrown> {
    let holder = t.new_array(t.core().array_of(BasicType::Reference), mirrors as i32 + 1)?;
    t.set_element(t.obj(holder), 0, Some(t.obj(sites)));
    Ok(holder)
}

/// Records the current thread's frames, less those that are making the exception.
pub(super) fn fill_in_stack_trace(t: &mut Thread, throwable: Handle) -> Result<Handle, Thrown> {
    if !vm_options().records_traces {
        return Ok(throwable);
    }
    let class = t.class_of(t.obj(throwable));
    let mut trace = Trace::default();
    trace.record(t, Stack::Running(t), max_frames(), |method, marks| {
        marks.has(Marks::FILLS_TRACE | Marks::CONSTRUCTS) && class.is_subtype_of(method.class())
    });
    let mut backtrace = t.new_primitive_array(BasicType::Long, &trace.sites)?;
    if !trace.mirrors.is_empty() {
        backtrace = new_holder(t, backtrace, trace.mirrors.len())?;
        trace.write_mirrors(t, t.obj(backtrace));
    }
    BACKTRACE.store(t, throwable, backtrace);
    DEPTH.set(t, t.obj(throwable), trace.sites.len() as i32);
    Ok(throwable)
}

/// Gives an exception room for a short trace, which [`fill_reserved`] can then record with no memory left.
pub(super) fn reserve(t: &mut Thread, throwable: Handle) -> Result<(), Thrown> {
    const FRAMES: usize = 32;
    let sites = t.new_primitive_array(BasicType::Long, &[0i64; FRAMES])?;
    let holder = new_holder(t, sites, FRAMES)?;
    BACKTRACE.store(t, throwable, holder);
    Ok(())
}

pub(super) fn fill_reserved(context: &Context, throwable: Obj<'_>) {
    let Some(holder) = BACKTRACE.get(context, throwable).filter(|_| vm_options().records_traces) else { return };
    let Some(sites) = holder.ref_element(0) else { return };
    let trace = Trace::of(context, Stack::Running(context), sites.len());
    sites.write_elements(0, &trace.sites);
    trace.write_mirrors(context, holder);
    DEPTH.set(context, throwable, trace.sites.len() as i32);
}

/// The first `depth` frames of a backtrace. They are valid while it lives.
pub(super) fn places(context: &Context, backtrace: Obj<'_>, depth: usize) -> Vec<Place> {
    let is_plain = context.class_of(backtrace) == context.core().array_of(BasicType::Long);
    let sites = if is_plain { Some(backtrace) } else { backtrace.ref_element(0) };
    // SAFETY: the array is of this type, and this thread does not write it meanwhile.
    let sites = sites.map_or(&[][..], |sites| unsafe { sites.elements::<i64>() });
    // SAFETY: the backtrace holds the classes, and the unused end of a reserved one is zero.
    sites.iter().take(depth).take_while(|&&site| site != 0).map(|&site| unsafe { Site(site).place(context) }).collect()
}

/// `p.SomeException: message`.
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
        for place in BACKTRACE.get(context, throwable).into_iter().flat_map(|it| places(context, it, max_frames())) {
            _ = write!(text, "\n\tat {place}");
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
    evidence::report_trace_read(t);
    let places = places(t, t.obj(backtrace), t.obj(elements).len());
    places.into_iter().enumerate().try_for_each(|(index, place)| {
        t.scope(|t| match t.obj(elements).ref_element(index).map(|element| t.root(element)) {
            Some(element) => stack_walk::fill_trace_element(t, element, place),
            None => Err(t.raise(Exception::NullPointerException)),
        })
    })
}
