//! `ThreadInfo`: what each thread is doing, waiting for and holding. Several threads are seen at one moment, with
//! the world stopped; for one, a handshake is enough.

use std::ops::ControlFlow;
use std::time::Duration;

use hashbrown::HashMap;
use ijen_binding::{KnownClass, KnownMethod};
use ijen_classfile::BasicType;
use ijen_natives::stack_walk::{self, Stack, Synchronizer, Trace};
use ijen_natives::threads::{self, PARK_BLOCKER, STATUS, status};
use ijen_runtime::{Context, Frame, Handle, Obj, Thread, ThreadId, ThreadRoot, Thrown, Value, WaitCounts, World};

use super::thread_bean::threads_by_id;

const THREAD_INFO: &str = "java/lang/management/ThreadInfo";
/// The bit of a thread's state that says that it is in native code.
const IN_NATIVE: i32 = 0x40_0000;
const SUSPENDED: i32 = 0x10_0000;

/// How a thread waits for a lock.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wait {
    Entry,
    Notification,
    Park,
    /// The thread waits for the virtual thread that it carries.
    Carrying,
}

pub(super) struct AwaitedLock<'w> {
    pub wait: Wait,
    pub object: Obj<'w>,
    pub owner: Option<Obj<'w>>,
}

/// The threads of a stopped world by id, with the owner of each monitor.
pub(super) struct Stopped<'w> {
    context: &'w Context,
    threads: HashMap<ThreadId, &'w Context>,
    monitor_owners: HashMap<u32, ThreadId>,
}

impl<'w> Stopped<'w> {
    pub fn new(context: &'w Context, world: &'w World) -> Self {
        let owned = |thread: &'w Context| {
            Stack::Platform(thread).monitors().into_iter().map(|(object, _)| (object.raw().0, thread.id()))
        };
        let threads = world.threads().map(|thread| (thread.id(), thread)).collect();
        Self { context, threads, monitor_owners: world.threads().flat_map(owned).collect() }
    }

    pub fn object_of(&self, id: ThreadId) -> Option<Obj<'w>> {
        self.threads.get(&id)?.own(ThreadRoot::Carrier)
    }

    pub fn awaited_lock(&self, thread: &'w Context) -> Option<AwaitedLock<'w>> {
        let mut lock = AwaitedLock::of(thread)?;
        if lock.is_monitor() {
            lock.owner = self.monitor_owners.get(&lock.object.raw().0).and_then(|&owner| self.object_of(owner));
        }
        Some(lock)
    }

    fn snapshot(&self, object: Obj<'_>, request: Request, synchronizers: &[Synchronizer<'_>]) -> Option<Snapshot> {
        let context = self.context;
        let thread = *self.threads.get(&threads::peer_of(context, object)?.id())?;
        let mut snapshot = Snapshot::of(context, object, thread, self.awaited_lock(thread), request);
        let owned = synchronizers.iter().filter(|it| it.owner == object);
        snapshot.synchronizers.extend(owned.map(|it| context.root(it.object)));
        Some(snapshot)
    }
}

impl<'w> AwaitedLock<'w> {
    /// What a stopped thread waits for. It leaves out the owner of a monitor, which only that thread knows.
    fn of(thread: &'w Context) -> Option<Self> {
        let own = thread.own(ThreadRoot::Carrier)?;
        if let Some(mounted) = thread.own(ThreadRoot::Current).filter(|&current| current != own) {
            return Some(Self { wait: Wait::Carrying, object: mounted, owner: Some(mounted) });
        }
        let status = STATUS.get(thread, own);
        if status & status::PARKED != 0 {
            let object = PARK_BLOCKER.get(thread, own)?;
            return Some(Self {
                wait: Wait::Park,
                object,
                owner: Synchronizer::if_owned(thread, object).map(|it| it.owner),
            });
        }
        let object = thread.own(ThreadRoot::Blocker).filter(|_| status & status::RUNNABLE == 0)?;
        let wait = if status & status::BLOCKED != 0 { Wait::Entry } else { Wait::Notification };
        Some(Self { wait, object, owner: None })
    }

    fn is_monitor(&self) -> bool {
        matches!(self.wait, Wait::Entry | Wait::Notification)
    }
}

#[derive(Clone, Copy)]
struct Request {
    depth: usize,
    monitors: bool,
    synchronizers: bool,
}

impl Request {
    /// Makes a request, where a negative depth asks for the whole stack.
    fn new(depth: i32, monitors: bool, synchronizers: bool) -> Self {
        Self { depth: usize::try_from(depth).unwrap_or(usize::MAX), monitors, synchronizers }
    }
}

struct Snapshot {
    thread: Handle,
    state: i32,
    lock: Option<Handle>,
    lock_owner: Option<Handle>,
    waits: WaitCounts,
    trace: Trace,
    monitors: Vec<(Handle, i32)>,
    synchronizers: Vec<Handle>,
}

impl Snapshot {
    /// Takes the snapshot of a stopped thread, without its synchronizers, which need a search of the heap.
    fn of(
        context: &Context,
        object: Obj<'_>,
        thread: &Context,
        lock: Option<AwaitedLock<'_>>,
        request: Request,
    ) -> Self {
        let mut state = STATUS.get(context, object);
        if lock.as_ref().is_some_and(|lock| lock.wait == Wait::Carrying) {
            state = status::ALIVE | status::WAITING | status::UNTIMED | status::IN_OBJECT_WAIT;
        }
        // A native that the VM itself implements does not count.
        let is_foreign = |frame: Frame| ControlFlow::Break(frame.method.foreign_function() != 0);
        if state & status::RUNNABLE != 0 && thread.walk(is_foreign) == Some(true) {
            state |= IN_NATIVE;
        }
        if thread.is_suspended() {
            state |= SUSPENDED;
        }
        let stack = Stack::Platform(thread);
        Self {
            thread: context.root(object),
            state,
            lock: lock.as_ref().map(|lock| context.root(lock.object)),
            lock_owner: lock.and_then(|lock| lock.owner).map(|owner| context.root(owner)),
            waits: thread.wait_counts(),
            trace: if request.depth == 0 { Trace::default() } else { Trace::of(context, stack, request.depth) },
            monitors: if request.monitors {
                stack.lock_depths(context, &stack.monitors(), request.depth)
            } else {
                Vec::new()
            },
            synchronizers: Vec::new(),
        }
    }
}

/// Takes one thread's snapshot by a handshake; `None` if it is not alive.
fn snapshot_of_one(t: &mut Thread, thread_id: i64, request: Request) -> Option<Snapshot> {
    let object = t.root(*threads_by_id(t).get(&thread_id)?);
    let peer = threads::peer_of(t, t.obj(object))?;
    let (mut snapshot, awaits_owner) = t.handshake(&peer, |own, other| {
        let lock = AwaitedLock::of(other);
        let awaits_owner = lock.as_ref().is_some_and(|lock| lock.is_monitor() && own.is_locked(lock.object));
        (Snapshot::of(own, own.obj(object), other, lock, request), awaits_owner)
    })?;
    if let Some(monitor) = snapshot.lock.filter(|_| awaits_owner) {
        let mut others = t.runtime().all_threads();
        others.retain(|other| other.id() != peer.id());
        t.handshake_each(&others, |own, other| {
            if Stack::Platform(other).monitors().iter().any(|&(held, _)| held == own.obj(monitor)) {
                snapshot.lock_owner = other.own(ThreadRoot::Carrier).map(|owner| own.root(owner));
            }
        });
    }
    (snapshot.state & status::ALIVE != 0).then_some(snapshot)
}

/// Takes the snapshots of the threads with these ids, or of all; `None` for one that is not alive.
fn snapshots(t: &mut Thread, thread_ids: Option<Handle>, request: Request) -> Result<Vec<Option<Snapshot>>, Thrown> {
    let thread_ids = thread_ids.map(|array| t.obj(array).to_vec::<i64>());
    if let Some(&[thread_id]) = thread_ids.as_deref()
        && !request.synchronizers
    {
        return Ok(vec![snapshot_of_one(t, thread_id, request)]);
    }
    let take = |context: &Context, world: &World, synchronizers: &[Synchronizer<'_>]| {
        let stopped = Stopped::new(context, world);
        let snapshot = |thread| stopped.snapshot(thread, request, synchronizers);
        let Some(thread_ids) = &thread_ids else { return threads::platform_threads(context).map(snapshot).collect() };
        let threads = threads_by_id(context);
        thread_ids.iter().map(|thread_id| snapshot(*threads.get(thread_id)?)).collect()
    };
    if request.synchronizers {
        crate::commands::owned_synchronizers(t, "ThreadDump", take)
    } else {
        Ok(t.stop_the_world("ThreadDump", |context, world| take(context, world, &[])))
    }
}

fn new_info(t: &mut Thread, snapshot: Snapshot) -> Result<Handle, Thrown> {
    static NEW: KnownMethod = KnownMethod::new(
        THREAD_INFO,
        "<init>",
        "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;\
         [Ljava/lang/Object;[I[Ljava/lang/Object;)V",
    );
    let is_timed = t.runtime().times_waits();
    let millis = |time: Duration| Value::Long(if is_timed { time.as_millis() as i64 } else { -1 });
    let (monitors, depths): (Vec<_>, Vec<_>) = snapshot.monitors.into_iter().unzip();
    let mut objects = |handles: Vec<Handle>| t.new_object_array(t.core().object, handles, |_, it| Ok(Some(it)));
    let monitors = objects(monitors)?;
    let synchronizers = objects(snapshot.synchronizers)?;
    let args = [
        snapshot.thread.into(),
        snapshot.state.into(),
        snapshot.lock.into(),
        snapshot.lock_owner.into(),
        Value::Long(snapshot.waits.blocked as i64),
        millis(snapshot.waits.blocked_time),
        Value::Long(snapshot.waits.waited as i64),
        millis(snapshot.waits.waited_time),
        stack_walk::new_trace_elements(t, &snapshot.trace)?.into(),
        monitors.into(),
        t.new_primitive_array(BasicType::Int, &depths)?.into(),
        synchronizers.into(),
    ];
    NEW.construct(t, &args)
}

/// `ThreadImpl.dumpThreads0`.
pub(super) fn dump(
    t: &mut Thread,
    thread_ids: Option<Handle>,
    monitors: bool,
    synchronizers: bool,
    depth: i32,
) -> Result<Handle, Thrown> {
    static CLASS: KnownClass = KnownClass::new(THREAD_INFO);
    let snapshots = snapshots(t, thread_ids, Request::new(depth, monitors, synchronizers))?;
    let class = CLASS.load(t)?;
    t.new_object_array(class, snapshots, |t, snapshot| snapshot.map(|snapshot| new_info(t, snapshot)).transpose())
}

/// `ThreadImpl.getThreadInfo1`.
pub(super) fn fill(t: &mut Thread, thread_ids: Handle, depth: i32, results: Handle) -> Result<(), Thrown> {
    let infos = dump(t, Some(thread_ids), false, false, depth)?;
    let infos = t.obj(infos);
    let results = t.obj(results);
    // SAFETY: both are arrays of `ThreadInfo`.
    unsafe { infos.copy_elements(0, results, 0, infos.len().min(results.len())) };
    Ok(())
}
