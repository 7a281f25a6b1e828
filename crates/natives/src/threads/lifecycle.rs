//! The start and end of Java threads.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicI64, fence};
use std::sync::{LazyLock, OnceLock};

use ijen_binding::KnownMethod;
use ijen_runtime::{
    Activity, Attachment, Context, Exception, Global, Handle, Notice, Obj, Peer, Reader, Thread, ThreadId, ThreadRoot,
    ThreadStatus, Thrown, Writer,
};
use parking_lot::{Condvar, Mutex};

use super::control::is_stillborn;
use super::fields::{
    DAEMON, PEER, PRIORITY, STACK_SIZE, STATUS, THREAD, THREAD_CLASS, TID, name_of, set_thread_status, status,
};

const GROUP: &str = "java/lang/ThreadGroup";
const NORMAL_PRIORITY: i32 = 5;
const CANNOT_START: &str = "unable to create native thread: possibly out of memory or process/resource limits reached";

/// The live platform threads.
pub static THREADS: LazyLock<Threads> = LazyLock::new(Threads::default);

/// The threads that have a live `Thread` object.
#[derive(Default)]
pub struct Threads {
    live: Mutex<Live>,
    user_thread_ended: Condvar,
    system_group: OnceLock<Global>,
    main_group: OnceLock<Global>,
    /// The next thread id. Since 21 the library increments it itself, through its address.
    pub next_tid: AtomicI64,
}

#[derive(Default)]
struct Live {
    /// Each thread's object, and whether it is a daemon.
    threads: BTreeMap<ThreadId, (Global, bool)>,
    /// The same threads, by the ids that Java gives them.
    by_java_id: BTreeMap<i64, ThreadId>,
    user_threads: usize,
    counts: Counts,
}

/// The statistics of platform threads.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    /// How many are alive.
    pub live: usize,
    /// How many of the live ones are daemons.
    pub daemons: usize,
    /// The most that have been alive at once.
    pub peak: usize,
    /// How many have ever been started.
    pub started: u64,
    /// The bytes allocated by the threads that have ended.
    pub allocated_by_ended: u64,
}

impl Threads {
    /// Adds a thread to the live ones.
    fn register(&self, context: &Context, id: ThreadId, thread: Obj<'_>, daemon: bool) {
        let mut live = self.live.lock();
        live.threads.insert(id, (Global::strong(context, thread), daemon));
        live.by_java_id.insert(TID.get(context, thread), id);
        live.user_threads += usize::from(!daemon);
        let counts = &mut live.counts;
        counts.live += 1;
        counts.daemons += usize::from(daemon);
        counts.peak = counts.peak.max(counts.live);
        counts.started += 1;
        PEER.set(context, thread, id.0 as i64);
    }

    /// Removes a thread from the live ones, and wakes a shutdown that waits for it.
    fn unregister(&self, context: &Context, id: ThreadId) {
        let mut live = self.live.lock();
        let Some((thread, daemon)) = live.threads.remove(&id) else { return };
        if let Some(object) = thread.get(context) {
            PEER.set(context, object, 0);
            live.by_java_id.remove(&TID.get(context, object));
        }
        live.counts.live -= 1;
        if id == context.id() {
            live.counts.allocated_by_ended += context.allocated_bytes();
        }
        live.counts.daemons -= usize::from(daemon);
        thread.release(context);
        if !daemon {
            live.user_threads -= 1;
            self.user_thread_ended.notify_all();
        }
    }

    /// The object of a live thread.
    pub fn object<'t>(&self, context: &'t Context, id: ThreadId) -> Option<Obj<'t>> {
        self.live.lock().threads.get(&id)?.0.get(context)
    }

    /// The object of the live thread with this result of `Thread.threadId`.
    pub fn with_java_id<'t>(&self, context: &'t Context, id: i64) -> Option<Obj<'t>> {
        let live = self.live.lock();
        live.threads.get(live.by_java_id.get(&id)?)?.0.get(context)
    }

    /// The current statistics.
    pub fn counts(&self) -> Counts {
        self.live.lock().counts
    }

    /// Sets the peak to the number of live threads.
    pub fn reset_peak(&self) {
        let counts = &mut self.live.lock().counts;
        counts.peak = counts.live;
    }

    /// The live threads, oldest first.
    pub fn all<'t>(&self, context: &'t Context) -> Vec<Obj<'t>> {
        self.live.lock().threads.values().filter_map(|(thread, _)| thread.get(context)).collect()
    }

    /// Waits until all other threads are daemons.
    pub fn await_others(&self, t: &mut Thread) {
        let own = self.live.lock().threads.get(&t.id()).map_or(0, |&(_, daemon)| usize::from(!daemon));
        t.blocking(|| self.user_thread_ended.wait_while(&mut self.live.lock(), |live| live.user_threads > own));
    }

    /// Saves the groups and the thread "main", which is the only one.
    pub fn save(&self, context: &Context, out: &mut Writer) {
        for group in [&self.system_group, &self.main_group] {
            ijen_runtime::write_object(out, group.get().and_then(|group| group.get(context)));
        }
        ijen_runtime::write_object(out, context.own(ThreadRoot::Current));
    }

    /// Restores the thread groups from a snapshot, and makes the current thread "main".
    ///
    /// # Safety
    /// `input` is at what [`Threads::save`] wrote, in the snapshot that the heap has just been restored from.
    pub unsafe fn restore(&self, context: &Context, input: &mut Reader<'_>) {
        // SAFETY: the caller's promise.
        let mut read = || unsafe { ijen_runtime::read_object(input, context) }.expect("boot has made it");
        let system = read();
        let main = read();
        let thread = read();
        self.system_group.get_or_init(|| Global::strong(context, system));
        self.main_group.get_or_init(|| Global::strong(context, main));
        set_current(context, Some(thread));
        self.register(context, context.id(), thread, false);
        self.next_tid.store(TID.get(context, thread) + 1, Relaxed);
    }

    /// The thread group "system", once boot has made it.
    pub fn system_group(&self, context: &Context) -> Option<Handle> {
        Some(context.root(self.system_group.get()?.get(context)?))
    }
}

/// The runtime's thread for a `Thread` object, if it is alive.
pub fn peer_of(context: &Context, thread: Obj<'_>) -> Option<Peer> {
    context.runtime().thread(ThreadId(PEER.get(context, thread) as u64))
}

fn set_current(context: &Context, thread: Option<Obj<'_>>) {
    context.set_own(ThreadRoot::Carrier, thread);
    context.set_own(ThreadRoot::Current, thread);
    context.set_own(ThreadRoot::ScopedValueCache, None);
}

/// Makes the groups "system" and "main", and the thread "main".
pub fn adopt_first_thread(t: &mut Thread) -> Result<(), Thrown> {
    static ROOT: KnownMethod = KnownMethod::new(GROUP, "<init>", "()V");
    static CHILD: KnownMethod = KnownMethod::new(GROUP, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V");
    let threads = &THREADS;
    let system = ROOT.construct(t, &[])?;
    let name = t.new_string("main")?;
    let main = CHILD.construct(t, &[system.into(), name.into()])?;
    threads.system_group.get_or_init(|| Global::strong(t, t.obj(system)));
    threads.main_group.get_or_init(|| Global::strong(t, t.obj(main)));
    let thread = new_current_thread_object(t, Some(name), Some(main), false)?;
    threads.next_tid.store(TID.get(t, t.obj(thread)) + 1, Relaxed);
    Ok(())
}

/// Gives a thread that native code has attached its `Thread` object.
pub fn adopt_thread(t: &mut Thread, name: Option<&str>, group: Option<Handle>, daemon: bool) -> Result<(), Thrown> {
    // Groups list their threads only on 17.
    static ADD: KnownMethod = KnownMethod::new(GROUP, "add", "(Ljava/lang/Thread;)V");
    t.scope(|t| {
        let group = group.or_else(|| Some(t.root(THREADS.main_group.get()?.get(t)?)));
        let name = name.map(|name| t.new_string(name)).transpose()?;
        let thread = new_current_thread_object(t, name, group, daemon)?;
        t.announce(Notice::ThreadStarted);
        if ADD.find(t)?.is_some() {
            let added = ADD.call(t, &[group.into(), thread.into()]);
            if added.is_err() {
                unregister_current(t);
            }
            added?;
        }
        Ok(())
    })
}

/// Makes the `Thread` object of the current thread. Its constructor asks for the current thread, so it is made current
/// before it is constructed.
fn new_current_thread_object(
    t: &mut Thread,
    name: Option<Handle>,
    group: Option<Handle>,
    daemon: bool,
) -> Result<Handle, Thrown> {
    static NAMED: KnownMethod = KnownMethod::new(THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V");
    static UNNAMED: KnownMethod = KnownMethod::new(THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V");
    let thread = THREAD_CLASS.allocate(t)?;
    PRIORITY.set(t, t.obj(thread), NORMAL_PRIORITY);
    set_current(t, Some(t.obj(thread)));
    let constructor = if name.is_some() { &NAMED } else { &UNNAMED };
    if let Err(thrown) = constructor.call(t, &[thread.into(), group.into(), name.into()]) {
        set_current(t, None);
        return Err(thrown);
    }
    DAEMON.set(t, t.obj(thread), daemon);
    set_thread_status(t, ThreadStatus::Runnable);
    THREADS.register(t, t.id(), t.obj(thread), daemon);
    Ok(thread)
}

fn unregister_current(context: &Context) {
    THREADS.unregister(context, context.id());
    set_current(context, None);
}

/// `Thread.start0`.
pub fn start(t: &mut Thread, thread: Handle) -> Result<(), Thrown> {
    static RUN: KnownMethod = KnownMethod::new(THREAD, "run", "()V");
    // An exception stays pending.
    start_with(t, thread, |t, receiver| _ = RUN.call(t, &[receiver.into()]))
}

/// Starts a thread that runs `body` with its `Thread` object.
pub fn start_with(
    t: &mut Thread,
    thread: Handle,
    body: impl FnOnce(&mut Thread, Handle) + Send + 'static,
) -> Result<(), Thrown> {
    let threads = &THREADS;
    if STATUS.get(t, t.obj(thread)) != status::NEW {
        return Err(t.raise(Exception::IllegalThreadStateException));
    }
    let stack_size = usize::try_from(STACK_SIZE.get(t, t.obj(thread))).ok().filter(|&size| size > 0);
    let attachment = attach(t, stack_size)?;
    let id = attachment.peer().id();
    let object = t.obj(thread);
    STATUS.set(t, object, status::ALIVE | status::RUNNABLE);
    threads.register(t, id, object, DAEMON.get(t, object));
    t.report(Activity::Starting(object));
    let name = name_of(t, object);
    let started = spawn(t, attachment, &name, move |t| {
        let thread = threads.object(t, id);
        set_current(t, thread);
        if let Some(thread) = thread.filter(|&thread| !is_stillborn(t, thread)) {
            let receiver = t.root(thread);
            t.report(Activity::ThreadStarted);
            t.announce(Notice::ThreadStarted);
            body(t, receiver);
        }
        end_thread(t);
    });
    if started.is_err() {
        STATUS.set(t, t.obj(thread), status::NEW);
        threads.unregister(t, id);
    }
    started
}

/// Registers a new thread with the runtime, ready for [`spawn`].
pub fn attach(t: &mut Thread, stack_size: Option<usize>) -> Result<Attachment, Thrown> {
    t.attach_another(stack_size).map_err(|_| t.throw(Exception::OutOfMemoryError, CANNOT_START))
}

/// Runs `work` on a new OS thread.
pub fn spawn(
    t: &mut Thread,
    attachment: Attachment,
    name: &str,
    work: impl FnOnce(&mut Thread) + Send + 'static,
) -> Result<(), Thrown> {
    t.blocking(|| attachment.spawn(name, work)).map_err(|_| t.throw(Exception::OutOfMemoryError, CANNOT_START))
}

/// Runs `work` on a new daemon thread of the group "system".
pub fn spawn_daemon(
    t: &mut Thread,
    name: &'static str,
    work: impl FnOnce(&mut Thread) + Send + 'static,
) -> Result<(), Thrown> {
    let attachment = attach(t, None)?;
    spawn(t, attachment, name, move |t| {
        let group = THREADS.system_group(t);
        if adopt_thread(t, Some(name), group, true).is_ok() {
            work(t);
        }
        end_thread(t);
    })
}

/// Hands the pending exception to the thread's handler (JLS §11.3).
pub fn report_uncaught(t: &mut Thread, thrown: Thrown) {
    static DISPATCH: KnownMethod = KnownMethod::new(THREAD, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V");
    let thread = t.own(ThreadRoot::Current).map(|thread| t.root(thread));
    let exception = t.take_exception(thrown);
    let failure = exception.clone().and_then(|throwable| match DISPATCH.call(t, &[thread.into(), throwable.into()]) {
        Ok(_) => Ok(None),
        Err(thrown) => t.take_exception(thrown).map(Some),
    });
    let name = thread.map(|thread| name_of(t, t.obj(thread))).unwrap_or_default();
    _ = match failure {
        Ok(None) => Ok(()),
        Ok(Some(second)) => {
            let class = t.class_of(t.obj(second));
            writeln!(io::stderr(), "\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\"")
        }
        Err(uncaught) => writeln!(io::stderr(), "Exception in thread \"{name}\" {uncaught}"),
    };
    if let Ok(throwable) = exception {
        for listener in t.runtime().listeners() {
            listener.on_uncaught(t, throwable);
        }
    }
}

/// Ends the current thread's `Thread` object, reporting a pending exception as uncaught.
pub fn end_thread(t: &mut Thread) {
    static EXIT: KnownMethod = KnownMethod::new(THREAD, "exit", "()V");
    t.refuse_async_exceptions();
    t.scope(|t| {
        if let Err(thrown) = t.check_pending() {
            report_uncaught(t, thrown);
        }
        let Some(thread) = t.own(ThreadRoot::Carrier).map(|thread| t.root(thread)) else { return };
        _ = EXIT.call(t, &[thread.into()]).map_err(|thrown| t.take_exception(thrown));
        t.announce(Notice::ThreadEnding);
        t.report(Activity::ThreadEnding);
        // JNI may have left monitors entered.
        while let Some((object, owner)) = t.held_locks().pop() {
            t.unlock(object, owner);
        }
        t.synchronized(thread, |t| {
            // JLS §17.4.4: whoever sees that the thread has ended sees all that it did.
            fence(SeqCst);
            STATUS.set(t, t.obj(thread), status::TERMINATED);
            unregister_current(t);
            t.notify(thread, true).expect("the monitor is held");
        });
    });
}
