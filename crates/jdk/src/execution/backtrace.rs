//! The frames that a `Throwable` records.
//!
//! Its `backtrace` is a `long[]` of [`Site`]s. If some of their classes could be unloaded, it is an `Object[]` of that
//! array and then a mirror for each loader concerned, and for each version of a redefined class.

use std::fmt::{self, Write};
use std::ops::ControlFlow;

use ijen_classfile::{BasicType, Bci};
use ijen_runtime::{ClassRef, Context, Frame, Handle, MethodId, MethodRef, Obj, Thread, Thrown};
use smallvec::SmallVec;

use super::callers::Marks;
use super::{Stack, state};
use crate::binding::{Bindings, natives};
use crate::known::{KnownField, Reference};

pub(super) const THROWABLE: Bindings = Bindings {
    class: "java/lang/Throwable",
    natives: natives!["fillInStackTrace" => fill_in_stack_trace],
    intrinsics: &[],
};

pub(super) static BACKTRACE: KnownField<Reference> = KnownField::new(THROWABLE.class, "backtrace");
pub(super) static FRAMES: KnownField<Reference> = KnownField::new(THROWABLE.class, "stackTrace");
pub(super) static DEPTH: KnownField<i32> = KnownField::new(THROWABLE.class, "depth");
pub(super) static MESSAGE: KnownField<Reference> = KnownField::new(THROWABLE.class, "detailMessage");
pub(super) static CAUSE: KnownField<Reference> = KnownField::new(THROWABLE.class, "cause");

/// The most frames that a trace has; by default, as many as on HotSpot.
#[inline]
pub(super) fn max_frames() -> usize {
    state().settings.trace_depth.unwrap_or(1024)
}

/// A method and an offset in it, in one word.
#[derive(Clone, Copy)]
pub(super) struct Site(pub i64);

impl Site {
    /// Set in the first site of a trace if a hidden frame was above it.
    const BELOW_HIDDEN: i64 = 1 << 62;

    #[inline]
    pub fn of(frame: Frame) -> Self {
        Self((frame.method.id().0 << 16 | u64::from(frame.bci)) as i64)
    }

    /// # Safety
    /// Its frame is still on a stack, or whatever holds the site holds its class's version too.
    pub unsafe fn place(self, context: &Context) -> Place {
        // SAFETY: the caller's promise.
        let method = unsafe { context.method(MethodId((self.0 & !Self::BELOW_HIDDEN) as u64 >> 16)) };
        Place { method, bci: Bci(self.0 as u16), below_hidden: self.0 & Self::BELOW_HIDDEN != 0 }
    }
}

/// A [`Site`], unpacked.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub method: MethodRef,
    pub bci: Bci,
    pub below_hidden: bool,
}

impl Place {
    pub fn of(frame: Frame) -> Self {
        Self { method: frame.method, bci: Bci(frame.bci), below_hidden: false }
    }

    pub fn line(self) -> Option<u16> {
        self.method.bytecode()?.line_number(self.bci)
    }
}

/// `p.C.m(C.java:7)`.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let class = self.method.class();
        write!(f, "{class}.{}", self.method.name())?;
        match (self.method.version().file().and_then(|file| file.source_file()), self.line()) {
            _ if self.method.is_native() => f.write_str("(Native Method)"),
            (Some(file), Some(line)) => write!(f, "({file}:{line})"),
            (Some(file), None) => write!(f, "({file})"),
            (None, _) => f.write_str("(Unknown Source)"),
        }
    }
}

/// The visible frames of a thread, innermost first. It lasts as long as the handles of the thread that took it.
#[derive(Default)]
pub(crate) struct Trace {
    sites: SmallVec<[i64; 64]>,
    /// A class of each loader that could be collected, which keeps all of that loader's alive, and each version of
    /// a redefined class. A frame adds at most one.
    mirrors: SmallVec<[(ClassRef, Handle); 2]>,
}

impl Trace {
    pub fn of(context: &Context, stack: Stack<'_>, limit: usize) -> Self {
        let mut trace = Self::default();
        trace.record(context, stack, limit, |_, _| false);
        trace
    }

    #[inline]
    fn record(&mut self, context: &Context, stack: Stack<'_>, limit: usize, skip: impl Fn(MethodRef, Marks) -> bool) {
        let built_in = &state().loaders;
        let mut top_mark = 0;
        stack.walk(|frame| {
            let (marks, class) = (Marks::of(frame.method), frame.method.version());
            if self.sites.is_empty() && top_mark == 0 && skip(frame.method, marks) {
                return ControlFlow::Continue(());
            }
            if marks.has(Marks::HIDDEN) {
                top_mark = if self.sites.is_empty() { Site::BELOW_HIDDEN } else { top_mark };
                return ControlFlow::Continue(());
            }
            let loader = class.loader();
            let is_kept = if class == frame.method.class() {
                built_in.contains(loader) || self.mirrors.iter().any(|(kept, _)| kept.loader() == loader)
            } else {
                self.mirrors.iter().any(|&(kept, _)| kept == class)
            };
            if !is_kept {
                self.mirrors.push((class, context.root(context.mirror(class))));
            }
            self.sites.push(Site::of(frame).0);
            if self.sites.len() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        if let Some(top) = self.sites.first_mut() {
            *top |= top_mark;
        }
    }

    pub(super) fn places(&self, context: &Context) -> Vec<Place> {
        // SAFETY: the trace holds the classes.
        self.sites.iter().map(|&site| unsafe { Site(site).place(context) }).collect()
    }

    fn write_mirrors(&self, context: &Context, holder: Obj<'_>) {
        for (index, &(_, mirror)) in self.mirrors.iter().enumerate() {
            context.set_element(holder, index + 1, Some(context.obj(mirror)));
        }
    }
}

fn new_holder(t: &mut Thread, sites: Handle, mirrors: usize) -> Result<Handle, Thrown> {
    let holder = t.new_array(t.core().array_of(BasicType::Reference), mirrors as i32 + 1)?;
    t.set_element(t.obj(holder), 0, Some(t.obj(sites)));
    Ok(holder)
}

/// Records the current thread's frames, less those that are making the exception.
pub(super) fn fill_in_stack_trace(t: &mut Thread, throwable: Handle) -> Result<Handle, Thrown> {
    if !state().settings.records_traces {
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
    let Some(holder) = BACKTRACE.get(context, throwable).filter(|_| state().settings.records_traces) else { return };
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
pub(crate) fn summary(context: &Context, throwable: Obj<'_>) -> String {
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
pub(crate) fn describe_failure(context: &Context, thrown: Thrown) -> String {
    let failure = context.take_exception(thrown);
    failure.map_or_else(|uncaught| uncaught.to_string(), |throwable| describe(context, context.obj(throwable)))
}
