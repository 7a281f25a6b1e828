//! `ThreadInfo`: what each thread is doing, waiting for and holding. The stacks of several threads are seen at one moment,
//! with the world stopped; for one thread, or without stacks, handshakes are enough.

use std::ops::ControlFlow;
use std::time::Duration;

use hashbrown::HashMap;
use ijen_binding::{KnownClass, KnownMethod};
use ijen_classfile::BasicType;
use ijen_natives::stack_walk::{self, Stack, Synchronizer, Trace};
use ijen_natives::threads::{self, PARK_BLOCKER, STATUS, THREADS, status};
use ijen_runtime::{Context, Frame, Handle, Obj, Thread, ThreadId, ThreadRoot, Thrown, Value, WaitCounts, World};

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

/// Takes the snapshots of the threads with these ids, each by a handshake; `None` for one that is not alive.
fn snapshots_by_handshake(t: &mut Thread, thread_ids: &[i64], request: Request) -> Vec<Option<Snapshot>> {
    let objects: Vec<_> = thread_ids.iter().map(|&id| THREADS.with_java_id(t, id).map(|it| t.root(it))).collect();
    let mut snapshots = Vec::from_iter(objects.iter().map(|_| None));
    let mut targets = Vec::new();
    let mut positions = HashMap::<_, Vec<_>>::new();
    for (position, object) in objects.into_iter().enumerate() {
        if let Some(object) = object
            && let Some(peer) = threads::peer_of(t, t.obj(object))
        {
            let own = positions.entry(peer.id()).or_default();
            if own.is_empty() {
                targets.push(peer);
            }
            own.push((position, object));
        }
    }
    let mut awaiting = Vec::new();
    t.handshake_each(&targets, |own, other| {
        for &(position, object) in &positions[&other.id()] {
            let lock = AwaitedLock::of(other);
            if lock.as_ref().is_some_and(|lock| lock.is_monitor() && own.is_locked(lock.object)) {
                awaiting.push((position, other.id()));
            }
            let snapshot = Snapshot::of(own, own.obj(object), other, lock, request);
            snapshots[position] = Some(snapshot).filter(|it| it.state & status::ALIVE != 0);
        }
    });
    if !awaiting.is_empty() {
        find_owners(t, &mut snapshots, &awaiting);
    }
    snapshots
}

/// Fills in the owners of the monitors that the threads at some positions wait for.
fn find_owners(t: &mut Thread, snapshots: &mut [Option<Snapshot>], awaiting: &[(usize, ThreadId)]) {
    let all = t.runtime().all_threads();
    let mut held = Vec::new();
    t.handshake_each(&all, |own, other| {
        for (monitor, _) in Stack::Platform(other).monitors() {
            held.extend(other.own(ThreadRoot::Carrier).map(|owner| (own.root(monitor), other.id(), own.root(owner))));
        }
    });
    let owners: HashMap<_, _> =
        held.into_iter().map(|(monitor, id, owner)| (t.obj(monitor).raw().0, (id, owner))).collect();
    for &(position, own_id) in awaiting {
        let Some(snapshot) = &mut snapshots[position] else { continue };
        let owner = snapshot.lock.and_then(|monitor| owners.get(&t.obj(monitor).raw().0));
        // The thread may have got the monitor since its snapshot.
        snapshot.lock_owner = owner.filter(|(id, _)| *id != own_id).map(|&(_, owner)| owner);
    }
}

/// Takes the snapshots of the threads with these ids, or of all; `None` for one that is not alive.
fn snapshots(t: &mut Thread, thread_ids: Option<Handle>, request: Request) -> Result<Vec<Option<Snapshot>>, Thrown> {
    let thread_ids = thread_ids.map(|array| t.obj(array).to_vec::<i64>());
    if let Some(thread_ids) = &thread_ids
        && (thread_ids.len() == 1 || request.depth == 0 && !request.monitors)
        && !request.synchronizers
    {
        return Ok(snapshots_by_handshake(t, thread_ids, request));
    }
    let take = |context: &Context, world: &World, synchronizers: &[Synchronizer<'_>]| {
        let stopped = Stopped::new(context, world);
        let snapshot = |thread| stopped.snapshot(thread, request, synchronizers);
        let Some(thread_ids) = &thread_ids else { return threads::platform_threads(context).map(snapshot).collect() };
        thread_ids.iter().map(|&thread_id| snapshot(THREADS.with_java_id(context, thread_id)?)).collect()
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
