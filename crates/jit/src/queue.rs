//! The compiler's thread, and the requests that wait for it.

use std::sync::Arc;
use std::time::Duration;

use ijen_interpreter::tiering::{Compiler, Request};
use ijen_runtime::{Assumption, Context, PendingAssumptions, Thread};
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::MethodFilter;
use crate::compile::{Workshop, print};
use crate::recall::has_notes;

/// Cranelift and the inliner both recurse.
const STACK_SIZE: usize = 16 << 20;

/// How long the thread is idle before it gives back memory.
const REST_DELAY: Duration = Duration::from_millis(10);

/// The settings of a [`Jit`].
#[derive(Clone, Debug)]
pub struct Options {
    /// How many calls of a method, or rounds of a loop, make it hot.
    pub threshold: u32,
    /// Makes a thread wait for the code that it asks for, and has the backend check each function.
    pub waits: bool,
    /// Makes compiled code give up at about every Nth of its checks, to test the VM.
    pub deoptimization_stress: Option<std::num::NonZeroU32>,
    /// Prints a line on standard output for each compilation.
    pub prints: bool,
    /// Names the code for `perf`, in `/tmp/perf-PID.map`.
    pub perf_map: bool,
    /// Which methods are not compiled or not inlined. Cached code may have inlined any, so do not combine the two.
    pub filter: MethodFilter,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            threshold: 15_000,
            waits: false,
            deoptimization_stress: None,
            prints: false,
            perf_map: false,
            filter: MethodFilter::default(),
        }
    }
}

/// The [`Compiler`] for an interpreter. It starts its thread, and takes memory, only once some code is hot.
pub struct Jit(Arc<Shared>);

struct Shared {
    options: Options,
    queue: Mutex<Queue>,
    changed: Condvar,
}

#[derive(Default)]
struct Queue {
    is_started: bool,
    /// There is no thread or no backend, so the interpreter goes on alone.
    has_failed: bool,
    waiting: Vec<Job>,
    running: Option<Request>,
    /// The ids of the methods whose first request has been ignored.
    doubted: hashbrown::HashSet<u64>,
}

struct Job {
    request: Request,
    /// That the method has not been unloaded while the job waited.
    is_loaded: PendingAssumptions,
    /// Otherwise it is only warm.
    is_hot: bool,
    /// Then it is probably quick, and goes first.
    has_notes: bool,
    /// How often it has been asked for.
    urgency: u32,
}

impl Jit {
    /// Makes a compiler that has done nothing yet.
    pub fn new(options: Options) -> Self {
        Self(Arc::new(Shared { options, queue: Mutex::default(), changed: Condvar::new() }))
    }

    fn enqueue(&self, context: &Context, request: Request, is_hot: bool) {
        if !self.0.options.filter.compiles(request.method) {
            return;
        }
        let has_notes = !is_hot || has_notes(context, &request.method);
        let mut queue = self.0.queue.lock();
        if !std::mem::replace(&mut queue.is_started, true) {
            queue.has_failed = self.start(context).is_none();
        }
        // What earlier runs have not found hot has most often been sampled by luck, so it has to become hot twice.
        let is_doubtful = !has_notes && !self.0.options.waits && context.runtime().has_cached_code();
        if queue.has_failed
            || queue.running == Some(request)
            || is_doubtful && queue.doubted.insert(request.method.id().0)
        {
            return;
        }
        match queue.waiting.iter_mut().find(|job| job.request == request && job.is_loaded.hold()) {
            Some(job) => (job.urgency, job.is_hot) = (job.urgency + u32::from(is_hot), job.is_hot || is_hot),
            None => {
                let is_loaded =
                    context.runtime().assume_pending(vec![Assumption::StaysLoaded(request.method.version().id())]);
                queue.waiting.push(Job { request, is_loaded, is_hot, has_notes, urgency: 0 });
            }
        }
        self.0.changed.notify_all();
    }

    fn start(&self, context: &Context) -> Option<()> {
        let (shared, attachment) = (Arc::clone(&self.0), context.attach_another(Some(0)).ok()?);
        attachment.spawn_with_stack("compiler", STACK_SIZE, move |t| shared.serve(t)).ok()
    }
}

impl Compiler for Jit {
    fn threshold(&self) -> u32 {
        self.0.options.threshold.max(1)
    }

    fn request(&self, context: &Context, request: Request) {
        self.enqueue(context, request, true);
    }

    fn remind(&self, context: &Context, request: Request) {
        if has_notes(context, &request.method) && request.is_wanted() {
            self.enqueue(context, request, false);
        }
    }

    fn wait(&self, t: &mut Thread) {
        let is_busy = |queue: &mut Queue| !queue.has_failed && (queue.running.is_some() || !queue.waiting.is_empty());
        if self.0.options.waits && is_busy(&mut self.0.queue.lock()) {
            t.blocking(|| self.0.changed.wait_while(&mut self.0.queue.lock(), is_busy));
        }
    }
}

impl Shared {
    fn serve(&self, t: &mut Thread) {
        match t.blocking(|| Workshop::new(&self.options)) {
            Ok(mut workshop) => loop {
                let Job { request, is_loaded, is_hot, .. } = t.blocking(|| self.next_job(|| workshop.rest()));
                if is_loaded.hold() && request.is_wanted() {
                    t.scope(|t| workshop.serve(t, request, is_hot));
                }
            },
            Err(refusal) if self.options.prints => print(format_args!("no compiler: {refusal}")),
            Err(_) => {}
        }
        self.queue.lock().has_failed = true;
        self.changed.notify_all();
    }

    fn next_job(&self, rest: impl FnOnce()) -> Job {
        let (mut queue, mut rest) = (self.queue.lock(), Some(rest));
        queue.running = None;
        self.changed.notify_all();
        loop {
            if let Some((index, _)) =
                queue.waiting.iter().enumerate().rev().max_by_key(|(_, job)| (job.has_notes, job.urgency))
            {
                let job = queue.waiting.remove(index);
                queue.running = Some(job.request);
                return job;
            }
            if rest.is_none() {
                self.changed.wait(&mut queue);
            } else if self.changed.wait_for(&mut queue, REST_DELAY).timed_out() {
                MutexGuard::unlocked(&mut queue, || rest.take().map(|rest| rest()));
            }
        }
    }
}
