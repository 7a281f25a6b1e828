//! Walking stacks: callers, traces, `StackWalker` and thread dumps.

mod access_control;
mod callers;
mod inspect;
mod live_frames;
mod stack;
mod thread_dump;
mod thread_snapshot;
mod thread_traces;
mod trace;
mod trace_element;
mod walker;

use ijen_binding::Bindings;
use ijen_runtime::HiddenField;

pub(crate) use self::callers::latest_user_defined_loader;
pub use self::inspect::inspect;
pub use self::stack::Stack;
pub use self::thread_dump::{Synchronizer, describe_threads};
pub use self::trace::{Location, Trace};
pub(crate) use self::trace::{PackedLocation, max_frames};
pub(crate) use self::trace_element::fill_trace_element;
pub use self::trace_element::new_trace_elements;

pub(crate) const BINDINGS: &[Bindings] = &[
    access_control::ACCESS_CONTROLLER,
    callers::REFLECTION,
    callers::SECURITY_MANAGER,
    walker::FACTORY,
    walker::FRAME_INFO,
    walker::WALKER,
    thread_snapshot::SNAPSHOT,
    thread_traces::THREAD,
    trace_element::STACK_TRACE_ELEMENT,
];

pub(crate) const HIDDEN_FIELDS: &[(&str, &[HiddenField])] =
    &[(walker::FRAME_INFO.class, walker::FRAME_INFO_FIELDS), (walker::WALKER.class, walker::WALKER_FIELDS)];
