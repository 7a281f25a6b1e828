//! Threads: their states and monitors, and starting, suspending and interrupting them.

use std::num::NonZeroUsize;

use ijen_binding::{KnownField, KnownMethod, Reference, jdk};
use ijen_jni::tools::{self, Argument, Ref};
use ijen_natives::stack_walk::Stack;
use ijen_natives::threads::{self, DAEMON, GROUP, INTERRUPTED, NAME, PRIORITY, STATUS, status};
use ijen_runtime::{Context, Handle, Thread};

use crate::environment::{Can, Env, LIVE, STARTED};
use crate::error::{Error, Result, require};
use crate::pointers::{self, In, Out, hold};
use crate::state::state;
use crate::threads::JavaThread;
use crate::{stacks, suspension};

const THREAD: &str = "java/lang/Thread";

pub extern "C" fn thread_state(env: Env, thread: Ref, result: Out<i32>) -> Error {
    env.run(LIVE, |t| {
        let thread = JavaThread::of(t, thread)?;
        result.set(thread.inspect(t, |own, stack| thread.state_on(own, stack)).unwrap_or_else(|_| thread.state(t)))
    })
}

pub extern "C" fn current(env: Env, result: Out<Ref>) -> Error {
    env.run_with(STARTED, |t, locals| locals.set(result, JavaThread::current(t).map(|thread| thread.object)))
}

pub(crate) fn platform_threads(context: &Context) -> Vec<Handle> {
    threads::platform_threads(context).map(|thread| context.root(thread)).collect()
}

pub extern "C" fn all(env: Env, count: Out<i32>, result: Out<*mut Ref>) -> Error {
    env.run_with(LIVE, |t, locals| locals.set_all(result, count, platform_threads(t)))
}

/// A `jvmtiThreadInfo`.
#[repr(C)]
pub struct ThreadInfo {
    name: *mut u8,
    priority: i32,
    is_daemon: bool,
    group: Ref,
    loader: Ref,
}

pub extern "C" fn info(env: Env, thread: Ref, result: Out<ThreadInfo>) -> Error {
    const NORMAL_PRIORITY: i32 = 5;
    static LOADER: KnownField<Reference> = KnownField::new(THREAD, "contextClassLoader");
    static VIRTUAL_GROUP: KnownMethod = KnownMethod::new(THREAD, "virtualThreadGroup", "()Ljava/lang/ThreadGroup;");
    env.run_with(LIVE, |t, locals| {
        let thread = JavaThread::of(t, thread)?;
        let group = match thread.is_virtual {
            _ if thread.state(t) & status::TERMINATED != 0 => None,
            true => VIRTUAL_GROUP.call(t, &[])?.handle(),
            false => hold(t, GROUP.object(t, t.obj(thread.object))),
        };
        let object = t.obj(thread.object);
        let info = result.put(ThreadInfo {
            name: pointers::text(&NAME.get(t, object).map(|name| t.text(name).to_mutf8()).unwrap_or_default())?,
            priority: if thread.is_virtual { NORMAL_PRIORITY } else { PRIORITY.get(t, object) },
            is_daemon: thread.is_virtual || DAEMON.get(t, object),
            group: Ref::default(),
            loader: Ref::default(),
        })?;
        // SAFETY: the structure has just been written.
        unsafe {
            locals.fill(&raw mut (*info).group, group);
            locals.fill(&raw mut (*info).loader, LOADER.load(t, thread.object));
        }
        Ok(())
    })
}

/// Records that a thread is suspended. [`suspension::enforce`] must follow.
fn mark_suspended(context: &Context, thread: Result<JavaThread>) -> Result<JavaThread> {
    let thread = thread?.alive(context)?;
    let mut state = state();
    require(!state.is_suspended(thread), Error::THREAD_SUSPENDED)?;
    state.thread(thread).is_suspended = Some(true);
    suspension::recount(&state);
    Ok(thread)
}

/// Fails if a thread has ended before it could be stopped.
fn confirm_suspended(context: &Context, thread: JavaThread) -> Result {
    thread.alive(context).map(drop).inspect_err(|_| {
        let mut state = state();
        state.thread(thread).resume();
        state.threads.remove(&thread.id);
        suspension::recount(&state);
    })
}

fn resume_one(context: &Context, thread: Ref) -> Result {
    let thread = JavaThread::named(context, thread)?.alive(context)?;
    let mut state = state();
    require(state.is_suspended(thread), Error::THREAD_NOT_SUSPENDED)?;
    state.thread(thread).resume();
    suspension::recount(&state);
    Ok(())
}

pub extern "C" fn suspend(env: Env, thread: Ref) -> Error {
    env.run(LIVE.and(Can::SUSPEND), |t| {
        let thread = mark_suspended(t, JavaThread::of(t, thread))?;
        suspension::enforce(t, thread.peer(t));
        confirm_suspended(t, thread).map(|()| suspension::stop_if_suspended(t))
    })
}

pub extern "C" fn resume(env: Env, thread: Ref) -> Error {
    env.run(LIVE.and(Can::SUSPEND), |t| resume_one(t, thread))
}

/// Returns the outcomes that `work` gives for the threads of a list.
fn for_list(count: i32, list: In<Ref>, results: Out<Error>, work: impl FnOnce(&[Ref]) -> Vec<Result>) -> Result {
    // SAFETY: the agent has passed the length of both arrays.
    let list = unsafe { list.read(count) }?;
    results.check()?;
    // SAFETY: as above.
    (0..list.len())
        .zip(work(list))
        .try_for_each(|(index, outcome)| unsafe { results.at(index) }.set(Error::of(outcome)))
}

pub extern "C" fn suspend_list(env: Env, count: i32, list: In<Ref>, results: Out<Error>) -> Error {
    env.run(LIVE.and(Can::SUSPEND), |t| {
        for_list(count, list, results, |list| {
            let marked = Vec::from_iter(list.iter().map(|&thread| mark_suspended(t, JavaThread::named(t, thread))));
            let peers = Vec::from_iter(marked.iter().flatten().filter_map(|thread| thread.peer(t)));
            suspension::enforce(t, peers);
            let outcomes = marked.into_iter().map(|thread| confirm_suspended(t, thread?)).collect();
            suspension::stop_if_suspended(t);
            outcomes
        })
    })
}

pub extern "C" fn resume_list(env: Env, count: i32, list: In<Ref>, results: Out<Error>) -> Error {
    env.run(LIVE.and(Can::SUSPEND), |t| {
        for_list(count, list, results, |list| list.iter().map(|&thread| resume_one(t, thread)).collect())
    })
}

/// Suspends or resumes all virtual threads but those of a list, and also the ones that have yet to start.
pub extern "C" fn set_all_virtual<const SUSPENDED: bool>(env: Env, count: i32, exceptions: In<Ref>) -> Error {
    env.run(LIVE.and(Can::SUSPEND | Can::SUPPORT_VIRTUAL_THREADS), |t| {
        // SAFETY: the agent has passed the length of the array.
        let list = if count == 0 { &[] } else { unsafe { exceptions.read(count) }? };
        let exceptions = list.iter().map(|&thread| JavaThread::named(t, thread)).collect::<Result<Vec<_>>>()?;
        require(exceptions.iter().all(|thread| thread.is_virtual), Error::INVALID_THREAD)?;
        let mut state = state();
        for &thread in &exceptions {
            state.thread(thread).is_suspended = Some(state.is_suspended(thread));
        }
        state.are_virtual_threads_suspended = SUSPENDED;
        for (id, thread) in &mut state.threads {
            if thread.is_virtual && exceptions.iter().all(|exception| exception.id != *id) {
                if !SUSPENDED {
                    thread.resume();
                }
                thread.is_suspended = None;
            }
        }
        let is_used = |thread: &crate::state::ThreadState| {
            thread.is_suspended.is_some()
                || thread.stopped_on.is_some()
                || thread.order.is_some()
                || !thread.slots.is_empty()
        };
        state.threads.retain(|_, thread| is_used(thread));
        suspension::recount(&state);
        drop(state);
        if SUSPENDED {
            suspension::enforce(t, t.runtime().all_threads());
            suspension::stop_if_suspended(t);
        }
        Ok(())
    })
}

pub extern "C" fn stop(env: Env, thread: Ref, exception: Ref) -> Error {
    env.run(LIVE.and(Can::SIGNAL_THREAD), |t| {
        let thread = JavaThread::named(t, thread)?.alive(t)?;
        let exception = exception.handle(t).ok_or(Error::NULL_POINTER)?;
        require(t.class_of(t.obj(exception)).extends_boot_class("java/lang/Throwable"), Error::INVALID_OBJECT)?;
        if !thread.is_virtual && !thread.is_current(t) {
            return Ok(threads::stop(t, thread.object, exception)?);
        }
        thread.at_rest(t)?.inspect(t, |own, stack| match stack {
            Stack::Running(other) | Stack::Platform(other) => {
                other.probes_all.set(true);
                require(other.post_async_exception(own.obj(exception)), Error::THREAD_NOT_ALIVE)
            }
            Stack::Parked(..) => Err(Error::OPAQUE_FRAME),
        })?
    })
}

pub extern "C" fn interrupt(env: Env, thread: Ref) -> Error {
    static INTERRUPT: KnownMethod = KnownMethod::new(THREAD, "interrupt", "()V");
    env.run(LIVE.and(Can::SIGNAL_THREAD), |t| {
        let thread = JavaThread::named(t, thread)?.alive(t)?;
        if thread.is_virtual {
            let method = INTERRUPT.get(t)?;
            t.call_virtual(method, &[thread.object.into()])?;
        } else {
            INTERRUPTED.set(t, t.obj(thread.object), true);
            thread.peer(t).ok_or(Error::THREAD_NOT_ALIVE)?.unpark();
        }
        Ok(())
    })
}

pub extern "C" fn run_agent(
    env: Env,
    thread: Ref,
    body: Option<NonZeroUsize>,
    argument: usize,
    priority: i32,
) -> Error {
    env.run(LIVE, |t| {
        let thread = JavaThread::named(t, thread)?;
        let body = body.ok_or(Error::NULL_POINTER)?;
        require(!thread.is_virtual, Error::UNSUPPORTED_OPERATION)?;
        require((1..=10).contains(&priority), Error::INVALID_PRIORITY)?;
        require(STATUS.get(t, t.obj(thread.object)) == status::NEW, Error::INVALID_THREAD)?;
        PRIORITY.set(t, t.obj(thread.object), priority);
        DAEMON.set(t, t.obj(thread.object), true);
        let arguments = [Argument::Bits(env.get().address() as u64), Argument::Env, Argument::Bits(argument as u64)];
        // SAFETY: the specification gives the function these parameters.
        let run = move |t: &mut Thread, _| _ = unsafe { tools::call(t, body, &arguments) };
        threads::start_with(t, thread.object, run).map_err(|_| Error::OUT_OF_MEMORY)
    })
}

pub extern "C" fn storage(env: Env, thread: Ref, data: Out<usize>) -> Error {
    env.run(STARTED, |t| {
        let thread = owner_of_storage(t, thread)?;
        data.set(state().slot(thread, env.get()).storage)
    })
}

pub extern "C" fn set_storage(env: Env, thread: Ref, data: usize) -> Error {
    env.run(STARTED, |t| {
        let thread = owner_of_storage(t, thread)?;
        state().slot_mut(thread, env.get()).storage = data;
        Ok(())
    })
}

/// A thread that is being attached runs before it counts as alive.
fn owner_of_storage(context: &Context, thread: Ref) -> Result<JavaThread> {
    let thread = JavaThread::of(context, thread)?;
    if thread.is_current(context) { Ok(thread) } else { thread.alive(context) }
}

/// The monitors that a thread holds, newest first, each with the depth of the innermost frame that has entered it.
fn monitors_of(t: &mut Thread, thread: Ref) -> Result<Vec<(Handle, i32)>> {
    JavaThread::of(t, thread)?.alive(t)?.inspect(t, |own, stack| {
        let frames = stacks::frames(stack);
        let mut found = Vec::<(Handle, i32)>::new();
        for (object, owner) in stack.monitors().into_iter().rev() {
            if found.iter().all(|&(known, _)| own.obj(known) != object) {
                let depth = frames.iter().position(|frame| frame.lock_owner == owner);
                // A carrier has the entries of its virtual thread too.
                if depth.is_some() || !stacks::is_carrying(stack) {
                    found.push((own.root(object), depth.map_or(-1, |depth| depth as i32)));
                }
            }
        }
        found
    })
}

pub extern "C" fn owned_monitors(env: Env, thread: Ref, count: Out<i32>, result: Out<*mut Ref>) -> Error {
    env.run_with(LIVE.and(Can::GET_OWNED_MONITORS), |t, locals| {
        locals.set_all(result, count, monitors_of(t, thread)?.into_iter().map(|(object, _)| object).collect())
    })
}

/// A `jvmtiMonitorStackDepthInfo`.
#[repr(C)]
pub struct MonitorDepth {
    monitor: Ref,
    depth: i32,
}

pub extern "C" fn monitor_depths(env: Env, thread: Ref, count: Out<i32>, result: Out<*mut MonitorDepth>) -> Error {
    env.run_with(LIVE.and(Can::GET_MONITOR_DEPTHS), |t, locals| {
        let monitors = monitors_of(t, thread)?;
        let array = result
            .set_all(count, monitors.iter().map(|&(_, depth)| MonitorDepth { monitor: Ref::default(), depth }))?;
        for (index, (object, _)) in monitors.into_iter().enumerate() {
            // SAFETY: the array has an element for each.
            unsafe { locals.fill(&raw mut (*array.add(index)).monitor, Some(object)) };
        }
        Ok(())
    })
}

pub extern "C" fn contended_monitor(env: Env, thread: Ref, result: Out<Ref>) -> Error {
    env.run_with(LIVE.and(Can::GET_CONTENDED_MONITOR), |t, locals| {
        let thread = JavaThread::of(t, thread)?.alive(t)?;
        // Since release 23 a monitor does not count while the thread waits to be notified.
        let counts = jdk().release < 23 || thread.state(t) & status::IN_OBJECT_WAIT == 0;
        let awaited = |own: &Context, stack: Stack<'_>| {
            hold(own, stack.awaited_monitor().filter(|_| !stacks::is_carrying(stack)))
        };
        locals.set(result, thread.inspect(t, awaited)?.filter(|_| counts))
    })
}
