//! Stack traces in the compact form in which the VM keeps them.

use std::fmt;
use std::ops::ControlFlow;

use ijen_binding::vm_options;
use ijen_classfile::Bci;
use ijen_runtime::{ClassRef, Context, Frame, Handle, MethodId, MethodRef, Obj};
use smallvec::SmallVec;

use super::stack::Stack;
use crate::loaders::BUILT_IN_LOADERS;
use crate::method_traits::MethodTraits;

/// The most frames that a trace has; by default, as many as on HotSpot.
#[inline]
pub(crate) fn max_frames() -> usize {
    vm_options().trace_depth.unwrap_or(1024)
}

/// A [`Location`] in one word: the method's id, and the bytecode index in the low 16 bits.
#[derive(Clone, Copy)]
pub(crate) struct PackedLocation(pub i64);

impl PackedLocation {
    /// Set in the first location of a trace if a hidden frame was above it.
    const BELOW_HIDDEN: i64 = 1 << 62;

    #[inline]
    pub fn of(frame: Frame) -> Self {
        Self((frame.method.id().0 << 16 | u64::from(frame.bci)) as i64)
    }

    /// # Safety
    /// The frame is still on a stack, or whatever holds the location also keeps its version of the class loaded.
    pub unsafe fn unpack(self, context: &Context) -> Location {
        // SAFETY: the caller's promise.
        let method = unsafe { context.method(MethodId((self.0 & !Self::BELOW_HIDDEN) as u64 >> 16)) };
        Location { method, bci: Bci(self.0 as u16), below_hidden: self.0 & Self::BELOW_HIDDEN != 0 }
    }
}

/// A position in a method's code.
#[derive(Clone, Copy)]
pub struct Location {
    /// The method, in the version of its class that the frame runs.
    pub method: MethodRef,
    /// The index of the current instruction.
    pub bci: Bci,
    /// Whether this is the top visible frame, and a hidden frame was above it.
    pub below_hidden: bool,
}

impl Location {
    /// The location of a live frame.
    pub fn of(frame: Frame) -> Self {
        Self { method: frame.method, bci: Bci(frame.bci), below_hidden: false }
    }

    /// The source line, if the class file records it.
    pub fn line(self) -> Option<u16> {
        self.method.bytecode()?.line_number(self.bci)
    }
}

/// Formats as in a stack trace: `p.C.m(C.java:7)`.
impl fmt::Display for Location {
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

/// The visible frames of a thread, innermost first. It is valid to the end of the handle scope in which it was taken.
#[derive(Default)]
pub struct Trace {
    pub(crate) locations: SmallVec<[i64; 64]>,
    /// The mirrors that keep the frames' classes loaded: one class of each loader that could be collected, and each old
    /// version of a redefined class. A frame adds at most one.
    pub(crate) mirrors: SmallVec<[(ClassRef, Handle); 2]>,
}

impl Trace {
    /// Records the innermost `limit` visible frames of a stack.
    pub fn of(context: &Context, stack: Stack<'_>, limit: usize) -> Self {
        let mut trace = Self::default();
        trace.record(context, stack, limit, |_, _| false);
        trace
    }

    /// Appends the visible frames, after skipping those at the top for which `skip` holds.
    #[inline]
    pub(crate) fn record(
        &mut self,
        context: &Context,
        stack: Stack<'_>,
        limit: usize,
        skip: impl Fn(MethodRef, MethodTraits) -> bool,
    ) {
        let built_in = &BUILT_IN_LOADERS;
        let mut top_mark = 0;
        stack.walk(|frame| {
            let traits = MethodTraits::of(frame.method);
            let class = frame.method.version();
            if self.locations.is_empty() && top_mark == 0 && skip(frame.method, traits) {
                return ControlFlow::Continue(());
            }
            if traits.has(MethodTraits::HIDDEN) {
                if self.locations.is_empty() {
                    top_mark = PackedLocation::BELOW_HIDDEN;
                }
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
            self.locations.push(PackedLocation::of(frame).0);
            if self.locations.len() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        if let Some(top) = self.locations.first_mut() {
            *top |= top_mark;
        }
    }

    pub(crate) fn unpack_locations(&self, context: &Context) -> Vec<Location> {
        // SAFETY: the trace holds the classes.
        self.locations.iter().map(|&packed| unsafe { PackedLocation(packed).unpack(context) }).collect()
    }

    /// Stores the mirrors in a backtrace's `Object[]`, after its first element.
    pub(crate) fn write_mirrors(&self, context: &Context, holder: Obj<'_>) {
        for (index, &(_, mirror)) in self.mirrors.iter().enumerate() {
            context.set_element(holder, index + 1, Some(context.obj(mirror)));
        }
    }
}
