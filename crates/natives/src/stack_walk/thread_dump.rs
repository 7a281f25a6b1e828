//! The thread dump: all threads, their locks and any deadlock, in the layout that tools expect from HotSpot.

use std::fmt::{self, Write};
use std::ops::ControlFlow;

use hashbrown::HashMap;
use ijen_binding::{KnownClass, KnownField, Reference, jdk};
use ijen_runtime::{Context, Obj, RawRef, ThreadRoot, World};

use super::stack::Stack;
use super::trace::{Location, max_frames};
use crate::method_traits::MethodTraits;
use crate::threads::{DAEMON, PARK_BLOCKER, PRIORITY, STATUS, TID, cpu_time, name_of, status};

/// A stopped thread that has a `Thread` object.
struct DumpedThread<'t> {
    context: &'t Context,
    object: Obj<'t>,
    status: i32,
}

/// A lock of `java.util.concurrent` that a thread holds.
#[derive(Clone, Copy)]
pub struct Synchronizer<'t> {
    /// The lock's `AbstractOwnableSynchronizer`.
    pub object: Obj<'t>,
    /// The `Thread` that holds it.
    pub owner: Obj<'t>,
}

impl<'t> Synchronizer<'t> {
    /// `None` if the object is no such lock, or is not held.
    pub fn if_owned(context: &Context, object: Obj<'t>) -> Option<Self> {
        const OWNABLE: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";
        static CLASS: KnownClass = KnownClass::new(OWNABLE);
        static OWNER: KnownField<Reference> = KnownField::new(OWNABLE, "exclusiveOwnerThread");
        let owner = CLASS.is_instance(context, object).then(|| OWNER.get(context, object))??;
        Some(Self { object, owner })
    }
}

/// Describes every platform thread, with its share of the `synchronizers` if those are given.
pub fn describe_threads(world: &World, synchronizers: Option<&[Synchronizer<'_>]>) -> String {
    let threads: Vec<_> = world.threads().filter_map(DumpedThread::of).collect();
    let mut text = format!("Full thread dump ijen ({}):\n", env!("CARGO_PKG_VERSION"));
    _ = writeln!(text, "JDK version: {}", jdk().version);
    for thread in &threads {
        _ = writeln!(text, "\n{thread}{}", thread.stacks().trim_end());
        if let Some(synchronizers) = synchronizers {
            let owned = synchronizers.iter().filter(|it| it.owner == thread.object);
            let owned: String = owned.map(|it| format!("\t- {}\n", thread.describe(it.object))).collect();
            _ = write!(
                text,
                "\n   Locked ownable synchronizers:\n{}",
                if owned.is_empty() { "\t- None\n" } else { &owned }
            );
        }
    }
    _ = write_deadlocks(&mut text, &threads);
    text + "\n"
}

impl<'t> DumpedThread<'t> {
    fn of(context: &'t Context) -> Option<Self> {
        let object = context.own(ThreadRoot::Carrier)?;
        Some(Self { context, object, status: STATUS.get(context, object) })
    }

    fn name(&self) -> String {
        name_of(self.context, self.object)
    }

    /// The monitor that the thread waits on or for, or the synchronizer for which it is parked.
    fn blocker(&self) -> Option<Obj<'t>> {
        match self.status {
            bits if bits & status::PARKED != 0 => {
                PARK_BLOCKER.get(self.context, self.context.own(ThreadRoot::Current)?)
            }
            bits if bits & (status::BLOCKED | status::IN_OBJECT_WAIT) != 0 => self.context.own(ThreadRoot::Blocker),
            _ => None,
        }
    }

    fn describe(&self, object: Obj<'_>) -> String {
        let class = self.context.class_of(object);
        let mirrored = self.context.mirrored(object).map(|class| format!(" for {class}")).unwrap_or_default();
        format!("<{:#018x}> (a {class}{mirrored})", object.address() as usize)
    }

    /// The id of the virtual thread that this thread carries.
    fn mounted_thread_id(&self) -> Option<i64> {
        let thread = self.context.own(ThreadRoot::Current).filter(|_| self.context.carries_virtual_thread())?;
        Some(TID.get(self.context, thread))
    }

    fn stacks(&self) -> String {
        let Some(id) = self.mounted_thread_id() else {
            return self.stack(Stack::Platform(self.context), self.blocker());
        };
        let carrier = self.stack(Stack::Platform(self.context), None);
        format!(
            "{carrier}   Mounted virtual thread #{id}\n{}",
            self.stack(Stack::Running(self.context), self.blocker())
        )
    }

    fn stack(&self, stack: Stack<'_>, mut awaited: Option<Obj<'_>>) -> String {
        let mut text = String::new();
        let mut locks = self.context.held_locks();
        let mut shown = 0;
        let verb = match self.status {
            bits if bits & status::PARKED != 0 => "parking to wait for ",
            bits if bits & status::BLOCKED != 0 => "waiting to lock",
            _ => "waiting on",
        };
        let is_carriers = matches!(stack, Stack::Platform(_)) && self.mounted_thread_id().is_some();
        let mirror = self.context.own(ThreadRoot::AwaitedClass).filter(|_| !is_carriers);
        let mut awaited_class = mirror.and_then(|mirror| self.context.mirrored(mirror));
        stack.walk(|frame| {
            if !MethodTraits::of(frame.method).has(MethodTraits::HIDDEN) {
                _ = writeln!(text, "\tat {}", Location::of(frame));
                if let Some(object) = awaited.take() {
                    _ = writeln!(text, "\t- {verb} {}", self.describe(object));
                }
                if let Some(class) = awaited_class.take() {
                    _ = writeln!(text, "\t- waiting on the Class initialization monitor for {class}");
                }
                shown += 1;
            }
            frame.claim_locks(&mut locks);
            for (object, _) in locks.extract_if(.., |(_, owner)| *owner == frame.lock_owner) {
                _ = writeln!(text, "\t- locked {}", self.describe(object));
            }
            if shown < max_frames() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        text
    }
}

/// Formats the two header lines above the thread's frames.
impl fmt::Display for DumpedThread<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { context, object, status: bits } = *self;
        let waiting = if bits & status::TIMED != 0 { "TIMED_WAITING" } else { "WAITING" };
        let (activity, state, detail) = match bits {
            _ if bits & status::BLOCKED != 0 => ("waiting for monitor entry", "BLOCKED", " (on object monitor)"),
            _ if bits & status::IN_OBJECT_WAIT != 0 => ("in Object.wait()", waiting, " (on object monitor)"),
            _ if bits & status::PARKED != 0 => ("waiting on condition", waiting, " (parking)"),
            _ if bits & status::SLEEPING != 0 => ("waiting on condition", waiting, " (sleeping)"),
            _ if context.own(ThreadRoot::AwaitedClass).is_some() => ("in Object.wait()", "RUNNABLE", ""),
            _ => ("runnable", "RUNNABLE", ""),
        };
        let daemon = if DAEMON.get(context, object) { " daemon" } else { "" };
        let id = TID.get(context, object);
        let priority = PRIORITY.get(context, object);
        let system_id = context.system_id().unwrap_or_default();
        let (after_id, nid) = match jdk().release {
            ..=18 => (String::new(), format!("{system_id:#x}")),
            _ => (format!(" [{system_id}]"), system_id.to_string()),
        };
        let cpu = cpu_time(system_id, true).unwrap_or_default() as f64 / 1e6;
        let elapsed = context.age().as_secs_f64();
        let address = std::ptr::from_ref(context).addr();
        write!(f, "\"{}\" #{id}{after_id}{daemon} prio={priority} os_prio=0 ", self.name())?;
        write!(f, "cpu={cpu:.2}ms elapsed={elapsed:.2}s tid={address:#018x} nid={nid} ")?;
        writeln!(f, "{activity}  [{:#018x}]", context.stack().top().frame.addr())?;
        match self.mounted_thread_id() {
            Some(id) => writeln!(f, "   Carrying virtual thread #{id}"),
            None => writeln!(f, "   java.lang.Thread.State: {state}{detail}"),
        }
    }
}

/// For each thread, the index of the thread that holds the lock for which it waits.
fn holders(threads: &[DumpedThread<'_>]) -> Vec<Option<usize>> {
    let mut by_monitor = HashMap::<RawRef, usize>::new();
    let mut by_thread = HashMap::new();
    for (index, thread) in threads.iter().enumerate() {
        by_thread.insert(thread.object.raw(), index);
        // `wait` releases the monitor, though it stays on the lock stack.
        let released = thread.context.own(ThreadRoot::Blocker);
        let held = thread.context.held_locks().into_iter().filter(|&(monitor, _)| Some(monitor) != released);
        by_monitor.extend(held.map(|(monitor, _)| (monitor.raw(), index)));
    }
    let holder = |thread: &DumpedThread<'_>| match thread.blocker()? {
        monitor if thread.status & status::BLOCKED != 0 => by_monitor.get(&monitor.raw()).copied(),
        lock if thread.status & status::PARKED != 0 => {
            by_thread.get(&Synchronizer::if_owned(thread.context, lock)?.owner.raw()).copied()
        }
        _ => None,
    };
    threads.iter().map(holder).collect()
}

/// The cycles of a graph in which each node has at most one successor.
fn cycles(successors: &[Option<usize>]) -> Vec<Vec<usize>> {
    let mut visited = vec![false; successors.len()];
    let cycle_from = |start| {
        let mut path = Vec::new();
        let mut next = Some(start);
        while let Some(node) = next.filter(|&node| !std::mem::replace(&mut visited[node], true)) {
            path.push(node);
            next = successors[node];
        }
        path.iter().position(|&node| Some(node) == next).map(|first| path.split_off(first))
    };
    (0..successors.len()).filter_map(cycle_from).collect()
}

fn write_deadlocks(text: &mut String, threads: &[DumpedThread<'_>]) -> fmt::Result {
    let cycles = cycles(&holders(threads));
    for cycle in &cycles {
        writeln!(text, "\nFound one Java-level deadlock:\n=============================")?;
        for (&waiter, &holder) in cycle.iter().zip(cycle.iter().cycle().skip(1)) {
            let waiter = &threads[waiter];
            let holder = threads[holder].name();
            let lock = waiter.blocker().map(|lock| waiter.describe(lock)).unwrap_or_default();
            writeln!(text, "\"{}\":\n  waiting to lock {lock},\n  which is held by \"{holder}\"", waiter.name())?;
        }
    }
    match cycles.len() {
        0 => Ok(()),
        count => writeln!(text, "\nFound {count} deadlock{}.", if count == 1 { "" } else { "s" }),
    }
}
