//! Stack traces, and the filters that leave frames out.

use std::ops::ControlFlow;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use ijen_jfr::Value;
use ijen_natives::method_traits::is_hidden;
use ijen_natives::stack_walk::Location;
use ijen_runtime::{Context, Handle, MethodRef, Thread, Thrown};
use parking_lot::RwLock;

use super::state::State;

/// The most frames in a trace.
pub(super) static DEPTH: AtomicUsize = AtomicUsize::new(64);
/// By its id, the classes and methods of each filter. `None` matches any.
static FILTERS: RwLock<Vec<Vec<[Option<String>; 2]>>> = RwLock::new(Vec::new());

#[derive(Clone, Copy)]
enum FrameType {
    Interpreted,
    Compiled,
    Native,
}

/// The frames of a thread, innermost first. It is valid until the next collection.
#[derive(Default)]
pub(super) struct Stack {
    frames: Vec<(Location, FrameType)>,
    is_truncated: bool,
}

impl Stack {
    pub fn of(thread: &Context) -> Self {
        Self::without(thread, |_| false)
    }

    /// The stack without its top `count` frames, and without those that a filter matches.
    pub fn filtered(thread: &Context, count: i32, filter: i64) -> Self {
        let filters = FILTERS.read();
        let filter = usize::try_from(filter).ok().and_then(|id| filters.get(id));
        let mut to_skip = 0..count;
        Self::without(thread, |method| {
            let matches = |[class, name]: &[Option<String>; 2]| {
                class.as_deref().is_none_or(|it| method.class().name() == it)
                    && name.as_deref().is_none_or(|it| method.name() == it)
            };
            to_skip.next().is_some() || filter.is_some_and(|filter| filter.iter().any(matches))
        })
    }

    fn without(thread: &Context, mut is_skipped: impl FnMut(MethodRef) -> bool) -> Self {
        let depth = DEPTH.load(Relaxed);
        let mut frames = Vec::new();
        let truncated = thread.walk(|frame| {
            // Readers are told which methods are hidden. HotSpot has no frames for the native ones among them.
            if frame.method.is_native() && is_hidden(frame.method) || is_skipped(frame.method) {
                return ControlFlow::Continue(());
            }
            if frames.len() == depth {
                return ControlFlow::Break(());
            }
            let frame_type = match frame.args {
                _ if frame.method.is_native() => FrameType::Native,
                Some(_) => FrameType::Interpreted,
                None => FrameType::Compiled,
            };
            frames.push((Location::of(frame), frame_type));
            ControlFlow::Continue(())
        });
        Self { frames, is_truncated: truncated.is_some() }
    }

    pub fn top(&self) -> Option<MethodRef> {
        self.frames.first().map(|(location, _)| location.method)
    }
}

impl State {
    /// The id of a stack's constant; 0 for an empty one.
    pub fn stack(&mut self, context: &Context, stack: &Stack) -> u64 {
        if stack.frames.is_empty() {
            return 0;
        }
        let pack = |&(at, frame_type): &(Location, FrameType)| {
            at.method.id().0 << 19 | u64::from(at.bci.0) << 3 | (frame_type as u64) << 1 | u64::from(stack.is_truncated)
        };
        let key: Vec<_> = stack.frames.iter().map(pack).collect();
        if let Some(&id) = self.known.stacks.get(&key) {
            return id;
        }
        let describe = |&(at, frame_type): &(Location, FrameType)| {
            [
                ("method", self.method(context, at.method).into()),
                ("lineNumber", at.line().map_or(-1, i32::from).into()),
                ("bytecodeIndex", at.bci.0.into()),
                ("type", ["Interpreted", "JIT compiled", "Native"][frame_type as usize].into()),
            ]
        };
        let frames: Vec<_> = stack.frames.iter().map(describe).collect();
        let frames: Vec<_> = frames.iter().map(|fields| Value::Record(fields)).collect();
        let id = self.buffer.new_id();
        let fields = [("truncated", stack.is_truncated.into()), ("frames", Value::Array(&frames))];
        self.buffer.add_constant("jdk.types.StackTrace", id, &fields);
        self.known.stacks.insert(key, id);
        id
    }
}

pub(super) fn register_filter(t: &mut Thread, classes: Handle, methods: Handle) -> Result<i64, Thrown> {
    let arrays = [t.obj(classes), t.obj(methods)];
    let entry = |index| arrays.map(|array| array.ref_element(index).map(|name| t.text(name).to_string()));
    let filter: Vec<_> = (0..arrays[0].len().min(arrays[1].len())).map(entry).collect();
    let mut filters = FILTERS.write();
    // Equal filters share an id, so none needs to be removed.
    let id = filters.iter().position(|known| *known == filter).unwrap_or_else(|| {
        filters.push(filter);
        filters.len() - 1
    });
    Ok(id as i64)
}
