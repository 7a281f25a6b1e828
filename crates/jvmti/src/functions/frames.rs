//! Stack traces, local variables, and ending frames.

use hashbrown::{HashMap, HashSet};
use ijen_classfile::{BasicType, Bci, Instruction, Kind};
use ijen_interpreter::debugging;
use ijen_jni::tools::Ref;
use ijen_natives::stack_walk::Stack;
use ijen_runtime::{Assumption, Context, Frame, Handle, SlotValue, Thread, ThreadRoot, Value};

use super::threads::platform_threads;
use crate::environment::{Can, Env, LIVE};
use crate::error::{Error, Result, require};
use crate::ids::{MethodId, has_type};
use crate::pointers::{self, In, Locals, Out, hold};
use crate::stacks::{self, FrameInfo};
use crate::state::{FrameId, FramePop, Held, Order, Write, state};
use crate::suspension;
use crate::threads::JavaThread;

fn trace(context: &Context, stack: Stack<'_>) -> Vec<FrameInfo> {
    stacks::frames(stack).into_iter().map(|frame| FrameInfo::of(context, frame)).collect()
}

pub extern "C" fn stack_trace(
    env: Env,
    thread: Ref,
    start: i32,
    limit: i32,
    buffer: Out<FrameInfo>,
    count: Out<i32>,
) -> Error {
    env.run(LIVE, |t| {
        let thread = JavaThread::of(t, thread)?.alive(t)?;
        let limit = usize::try_from(limit).map_err(|_| Error::ILLEGAL_ARGUMENT)?;
        buffer.check()?;
        let frames = thread.inspect(t, trace)?;
        let first = if start < 0 { frames.len().checked_add_signed(start as isize) } else { Some(start as usize) };
        let first = first.filter(|&first| first < frames.len() || start == 0).ok_or(Error::ILLEGAL_ARGUMENT)?;
        for (index, &frame) in frames[first..].iter().take(limit).enumerate() {
            // SAFETY: the agent has passed the length of the buffer.
            unsafe { buffer.at(index) }.set(frame)?;
        }
        count.set(limit.min(frames.len() - first) as i32)
    })
}

/// A `jvmtiStackInfo`.
#[repr(C)]
pub struct StackInfo {
    thread: Ref,
    state: i32,
    frames: *mut FrameInfo,
    count: i32,
}

/// Takes the states and traces of these threads, in one block of memory. All that have a carrier are seen at one moment.
fn stack_infos(t: &mut Thread, locals: &mut Locals, threads: Vec<Handle>, limit: i32) -> Result<*mut StackInfo> {
    let limit = usize::try_from(limit).map_err(|_| Error::ILLEGAL_ARGUMENT)?;
    let threads = Vec::from_iter(threads.into_iter().map(|object| JavaThread::new(t, t.obj(object))));
    let take = |own: &Context, thread: JavaThread, stack: Stack<'_>| {
        let frames = Vec::from_iter(stacks::innermost(stack, limit).into_iter().map(|frame| FrameInfo::of(own, frame)));
        (thread.state_on(own, stack), frames)
    };
    let mut together = HashMap::new();
    if threads.len() > 1 {
        let wanted: HashSet<_> = threads.iter().map(|thread| thread.id).collect();
        t.stop_the_world("GetAllStackTraces", |own, world| {
            for other in world.threads() {
                let platform =
                    other.own(ThreadRoot::Carrier).map(|it| (JavaThread::new(own, it), Stack::Platform(other)));
                let mounted =
                    JavaThread::running_on(own, other).filter(|it| it.is_virtual).zip(Some(Stack::Running(other)));
                for (thread, stack) in platform.into_iter().chain(mounted).filter(|(it, _)| wanted.contains(&it.id)) {
                    together.insert(thread.id, take(own, thread, stack));
                }
            }
        });
    }
    let mut taken = Vec::new();
    for thread in threads {
        let seen =
            together.get(&thread.id).cloned().or_else(|| thread.inspect(t, |own, it| take(own, thread, it)).ok());
        let (state, frames) = seen.unwrap_or_else(|| (thread.state(t), Vec::new()));
        taken.push(((thread, state), frames));
    }
    let size = taken.iter().map(|(_, frames)| size_of::<StackInfo>() + size_of_val(&frames[..])).sum();
    let infos = pointers::allocate(size)?.cast::<StackInfo>();
    let mut next = infos.wrapping_add(taken.len()).cast::<FrameInfo>();
    for (index, ((thread, state), frames)) in taken.into_iter().enumerate() {
        // SAFETY: the memory has room for a structure for each thread, and after those for all frames.
        unsafe {
            let info = infos.add(index);
            info.write(StackInfo { thread: Ref::default(), state, frames: next, count: frames.len() as i32 });
            locals.fill(&raw mut (*info).thread, Some(thread.object));
            next.copy_from_nonoverlapping(frames.as_ptr(), frames.len());
            next = next.add(frames.len());
        }
    }
    Ok(infos)
}

pub extern "C" fn all_stack_traces(env: Env, limit: i32, result: Out<*mut StackInfo>, count: Out<i32>) -> Error {
    env.run_with(LIVE, |t, locals| {
        let threads = platform_threads(t);
        count.set(threads.len() as i32)?;
        result.set(stack_infos(t, locals, threads, limit)?)
    })
}

pub extern "C" fn stack_traces(env: Env, count: i32, list: In<Ref>, limit: i32, result: Out<*mut StackInfo>) -> Error {
    env.run_with(LIVE, |t, locals| {
        // SAFETY: the agent has passed the length of the array.
        let threads = unsafe { list.read(count) }?.iter().map(|&thread| Ok(JavaThread::named(t, thread)?.object));
        let threads = threads.collect::<Result<_>>()?;
        result.set(stack_infos(t, locals, threads, limit)?)
    })
}

pub extern "C" fn count(env: Env, thread: Ref, count: Out<i32>) -> Error {
    env.run(LIVE, |t| {
        count.set(JavaThread::of(t, thread)?.alive(t)?.inspect(t, |_, stack| stacks::height(stack))? as i32)
    })
}

pub extern "C" fn location(env: Env, thread: Ref, depth: i32, method: Out<MethodId>, location: Out<i64>) -> Error {
    env.run(LIVE, |t| {
        let thread = JavaThread::of(t, thread)?.alive(t)?;
        let frame = thread.inspect(t, |own, stack| stacks::with_frame(stack, depth, |it| FrameInfo::of(own, it)))??;
        method.set(frame.method).and(location.set(frame.location))
    })
}

/// Sends all frames of a thread to the interpreter, and has the thread ask at its next probe what agents want.
pub(crate) fn interpret(t: &mut Thread, thread: JavaThread) -> Result {
    suspension::poke_all(t, thread.peer(t));
    let compiled = thread.inspect(t, |_, stack| {
        let compiled = stacks::frames(stack).into_iter().filter(|frame| frame.args.is_none());
        compiled.map(|frame| Assumption::NotProbed(frame.method.id())).collect()
    })?;
    debugging::invalidate(t, compiled);
    Ok(())
}

fn frame_id(thread: JavaThread, stack: Stack<'_>, depth: i32, frame: Frame) -> FrameId {
    FrameId { thread: thread.id, height: stacks::height(stack) - depth as usize, method: frame.method }
}

pub extern "C" fn notify_pop(env: Env, thread: Ref, depth: i32) -> Error {
    env.run(LIVE.and(Can::SEE_FRAME_POPS), |t| {
        let thread = JavaThread::of(t, thread)?.alive(t)?.at_rest(t)?;
        let frame = thread
            .inspect(t, |_, stack| stacks::with_frame(stack, depth, |it| frame_id(thread, stack, depth, it)))??;
        require(!frame.method.is_native(), Error::OPAQUE_FRAME)?;
        let request = FramePop { environment: env.get().index, frame };
        let mut state = state();
        if state.frame_pops.contains(&request) {
            return require(ijen_binding::jdk().release < 24, Error::DUPLICATE);
        }
        state.frame_pops.push(request);
        drop(state);
        debugging::rearm(t, [frame.method]);
        Ok(())
    })
}

pub extern "C" fn clear_pops(env: Env, thread: Ref) -> Error {
    env.run(LIVE.and(Can::SEE_FRAME_POPS), |t| {
        let thread = JavaThread::of(t, thread)?.alive(t)?.at_rest(t)?;
        let is_own = |pop: &mut FramePop| pop.frame.thread == thread.id && pop.environment == env.get().index;
        let methods = Vec::from_iter(state().frame_pops.extract_if(.., is_own).map(|pop| pop.frame.method));
        debugging::rearm(t, methods);
        Ok(())
    })
}

/// Gives the innermost frame of a thread the order that `make` derives from its two innermost frames.
fn give_order(t: &mut Thread, thread: Ref, make: impl Fn(&Context, Frame, Option<Frame>) -> Result<Order>) -> Result {
    let thread = JavaThread::of(t, thread)?.alive(t)?.at_rest(t)?;
    thread.inspect(t, |own, stack| {
        require(!matches!(stack, Stack::Parked(..)) && stacks::switching_frames(stack) == 0, Error::OPAQUE_FRAME)?;
        let frames = stacks::frames(stack);
        let innermost = *frames.first().ok_or(Error::NO_MORE_FRAMES)?;
        require(!innermost.method.is_native() && state().thread(thread).order.is_none(), Error::OPAQUE_FRAME)?;
        let order = make(own, innermost, frames.get(1).copied())?;
        state().thread(thread).order = Some((frames.len(), order));
        Ok::<_, Error>(())
    })??;
    interpret(t, thread)
}

/// Whether a frame is at an instruction that calls this one, with neither the VM nor a method handle between them.
fn has_called(caller: Frame, callee: Frame) -> Option<bool> {
    use Instruction as I;
    let (I::InvokeVirtual(index) | I::InvokeSpecial(index) | I::InvokeStatic(index) | I::InvokeInterface(index, _)) =
        Instruction::decode(caller.method.bytecode()?.bytecode, Bci(caller.bci)).ok()?.0
    else {
        return None;
    };
    let called = caller.method.class_file().pool.member(index)?;
    Some(called.name == callee.method.name() && called.descriptor == callee.method.descriptor())
}

pub extern "C" fn pop(env: Env, thread: Ref) -> Error {
    env.run(LIVE.and(Can::POP_FRAME), |t| {
        JavaThread::named(t, thread)?;
        give_order(t, thread, |_, frame, caller| {
            require(has_called(caller.ok_or(Error::NO_MORE_FRAMES)?, frame) == Some(true), Error::OPAQUE_FRAME)?;
            Ok(Order::Pop)
        })
    })
}

/// A type for which the interface has a function in each family.
pub trait Typed: Sized {
    const KIND: Kind;

    fn into_value(self, context: &Context) -> Value;

    fn put(context: &Context, locals: &mut Locals, out: Out<Self>, value: Value) -> Result;
}

macro_rules! primitive_types {
    ($($type:ty: $kind:ident),*) => {$(
        impl Typed for $type {
            const KIND: Kind = Kind::$kind;

            fn into_value(self, _: &Context) -> Value {
                self.into()
            }

            fn put(context: &Context, _: &mut Locals, out: Out<Self>, value: Value) -> Result {
                out.set(Self::from_slot(value.to_slot(context)))
            }
        }
    )*};
}

primitive_types!(i32: Int, i64: Long, f32: Float, f64: Double);

impl Typed for Ref {
    const KIND: Kind = Kind::Reference;

    fn into_value(self, context: &Context) -> Value {
        self.handle(context).into()
    }

    fn put(_: &Context, locals: &mut Locals, out: Out<Self>, value: Value) -> Result {
        locals.set(out, value.handle())
    }
}

fn return_with(t: &mut Thread, thread: Ref, kind: Option<Kind>, value: Value) -> Result {
    give_order(t, thread, |own, frame, _| {
        let result_type = frame.method.result_type();
        require(result_type.kind() == kind, Error::TYPE_MISMATCH)?;
        if let Some((object, declared)) = value.handle().zip(frame.method.signature().result()) {
            require(has_type(own.class_of(own.obj(object)), declared), Error::TYPE_MISMATCH)?;
        }
        let narrowed =
            if result_type == BasicType::Reference { value } else { Value::primitive(result_type, value.to_slot(own)) };
        Ok(Order::Return(Held::new(own, narrowed)))
    })
}

pub extern "C" fn return_early<T: Typed>(env: Env, thread: Ref, value: T) -> Error {
    env.run(LIVE.and(Can::RETURN_EARLY), |t| return_with(t, thread, Some(T::KIND), value.into_value(t)))
}

pub extern "C" fn return_nothing_early(env: Env, thread: Ref) -> Error {
    env.run(LIVE.and(Can::RETURN_EARLY), |t| return_with(t, thread, None, Value::Void))
}

/// Calls `work` while a walk is visiting a frame whose variables may be used.
fn with_variables<T>(
    t: &mut Thread,
    thread: Ref,
    depth: i32,
    work: impl Fn(&Context, Stack<'_>, Frame, FrameId) -> Result<T>,
) -> Result<T> {
    let thread = JavaThread::of(t, thread)?.alive(t)?;
    if thread.is_virtual || ijen_binding::jdk().release >= 25 {
        thread.at_rest(t)?;
    }
    thread.inspect(t, |own, stack| {
        stacks::with_frame(stack, depth, |it| work(own, stack, it, frame_id(thread, stack, depth, it)))
    })??
}

/// Reads a variable as the frame will have it when it next runs.
///
/// # Safety
/// A walk is visiting the frame.
unsafe fn read(context: &Context, frame: Frame, id: FrameId, index: usize, kind: Kind) -> Result<Value> {
    // SAFETY: the caller's promise.
    let present = unsafe { stacks::read_variable(context, frame, index, kind) }?;
    Ok(state()
        .writes
        .iter()
        .rfind(|it| (it.frame, it.index) == (id, index))
        .map_or(present, |it| it.value.get(context)))
}

pub extern "C" fn get_local<T: Typed>(env: Env, thread: Ref, depth: i32, slot: i32, result: Out<T>) -> Error {
    env.run_with(LIVE.and(Can::ACCESS_VARIABLES), |t, locals| {
        let index = usize::try_from(slot).map_err(|_| Error::INVALID_SLOT)?;
        // SAFETY: the walk is visiting the frame.
        let value =
            with_variables(t, thread, depth, |own, _, frame, id| unsafe { read(own, frame, id, index, T::KIND) })?;
        T::put(t, locals, result, value)
    })
}

pub extern "C" fn get_receiver(env: Env, thread: Ref, depth: i32, result: Out<Ref>) -> Error {
    env.run_with(LIVE.and(Can::ACCESS_VARIABLES), |t, locals| {
        let receiver = with_variables(t, thread, depth, |own, _, frame, _| {
            require(!frame.method.is_static(), Error::INVALID_SLOT)?;
            // SAFETY: the walk is visiting the frame. A native method never assigns its arguments.
            Ok(unsafe {
                match frame.args.filter(|_| frame.method.is_native()) {
                    Some(args) => hold(own, args.obj(own, 0)),
                    None => stacks::read_arguments(own, frame)[0].handle(),
                }
            })
        })?;
        locals.set(result, receiver)
    })
}

pub extern "C" fn set_local<T: Typed>(env: Env, thread: Ref, depth: i32, slot: i32, value: T) -> Error {
    env.run(LIVE.and(Can::ACCESS_VARIABLES), |t| {
        let index = usize::try_from(slot).map_err(|_| Error::INVALID_SLOT)?;
        let value = value.into_value(t);
        let deferred = with_variables(t, thread, depth, |own, stack, frame, id| {
            // SAFETY: the walk is visiting the frame.
            unsafe { stacks::read_variable(own, frame, index, T::KIND) }?;
            stacks::check_class(own, frame, index, value)?;
            let is_first = state().writes.iter().all(|write| write.frame != id);
            if let Stack::Running(other) | Stack::Platform(other) = stack
                && is_first
                && debugging::is_writable(other, frame)
            {
                // SAFETY: as above. If the class file declares no type, the agent answers for the class.
                return unsafe { debugging::set_variable(own, frame, index, value) }
                    .map(|()| None)
                    .ok_or(Error::INVALID_SLOT);
            }
            state().writes.push(Write { frame: id, index, value: Held::new(own, value) });
            Ok(Some(frame.method))
        })?;
        debugging::rearm(t, deferred);
        Ok(())
    })
}
