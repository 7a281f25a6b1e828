//! The requests that wait for the compiler's thread, and that thread's main loop.

use std::sync::Arc;
use std::time::Duration;

use ijen_runtime::{Assumption, Context, PendingAssumptions, Thread};
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::MethodFilter;
use crate::cached_code::has_cached_code;
use crate::code_cache::{CodeCache, Request};
use crate::compiler_thread::{CompilerThread, print};

/// The size of the thread's native stack. Cranelift and the inliner both recurse.
const STACK_SIZE: usize = 16 << 20;

/// How long the thread is idle before it gives back memory.
const TRIM_DELAY: Duration = Duration::from_millis(10);

/// The settings of a [`crate::Jit`].
#[derive(Clone, Debug)]
pub struct Options {
    /// How many calls of a method, or iterations of a loop, make it hot.
    pub threshold: u32,
    /// Makes a thread wait for the code that it asks for, and has the backend check each function.
    pub waits: bool,
    /// Makes compiled code deoptimize at about every Nth of its checks, to test the VM.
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

/// Why code is requested.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hotness {
    /// It is below the threshold, and is wanted only if an earlier run has cached it.
    Warm,
    /// It has reached the threshold.
    Hot,
}

pub(crate) struct CompileQueue {
    options: Options,
    state: Mutex<State>,
    changed: Condvar,
    pub code_cache: CodeCache,
}

#[derive(Default)]
struct State {
    is_started: bool,
    /// There is no thread or no backend, so the interpreter goes on alone.
    has_failed: bool,
    waiting: Vec<Job>,
    running: Option<Request>,
    /// The ids of the methods whose first request has been ignored.
    ignored_once: hashbrown::HashSet<u64>,
}

struct Job {
    request: Request,
    /// Breaks if the method is unloaded while the job waits.
    method_is_loaded: PendingAssumptions,
    hotness: Hotness,
    /// A job with cached code is probably quick, and goes first.
    is_cached: bool,
    /// How often the code has become hot again while the job waited.
    priority: u32,
}

impl CompileQueue {
    pub fn new(options: Options) -> Self {
        Self { options, state: Mutex::default(), changed: Condvar::new(), code_cache: CodeCache::default() }
    }

    /// Queues a request, or raises its priority. The first one starts the thread.
    pub fn add(self: &Arc<Self>, context: &Context, request: Request, hotness: Hotness) {
        if !self.options.filter.compiles(request.method) {
            return;
        }
        let runtime = context.runtime();
        let is_cached = hotness == Hotness::Warm || has_cached_code(context, &request.method);
        let mut state = self.state.lock();
        if !state.is_started {
            state.is_started = true;
            state.has_failed = !self.start_thread(context);
        }
        if state.has_failed || state.running == Some(request) {
            return;
        }
        // What earlier runs have not found hot has most often been sampled by luck, so it has to become hot twice.
        let is_doubtful = !is_cached && !self.options.waits && runtime.has_cached_code();
        if is_doubtful && state.ignored_once.insert(request.method.id().0) {
            return;
        }
        match state.waiting.iter_mut().find(|job| job.request == request && job.method_is_loaded.hold()) {
            Some(job) if hotness == Hotness::Hot => {
                job.priority += 1;
                job.hotness = Hotness::Hot;
            }
            Some(_) => {}
            None => {
                let class = request.method.version().id();
                let method_is_loaded = runtime.assume_pending(vec![Assumption::StaysLoaded(class)]);
                state.waiting.push(Job { request, method_is_loaded, hotness, is_cached, priority: 0 });
            }
        }
        self.changed.notify_all();
    }

    /// Returns whether the thread could be started.
    fn start_thread(self: &Arc<Self>, context: &Context) -> bool {
        let Ok(attachment) = context.attach_another(Some(0)) else { return false };
        let queue = Arc::clone(self);
        attachment.spawn_with_stack("compiler", STACK_SIZE, move |t| queue.serve(t)).is_ok()
    }

    /// Blocks until all requests have been served, if [`Options::waits`] asks for that.
    pub fn wait_until_idle(&self, t: &mut Thread) {
        let is_busy = |state: &mut State| !state.has_failed && (state.running.is_some() || !state.waiting.is_empty());
        if self.options.waits && is_busy(&mut self.state.lock()) {
            t.blocking(|| self.changed.wait_while(&mut self.state.lock(), is_busy));
        }
    }

    fn serve(&self, t: &mut Thread) {
        match t.blocking(|| CompilerThread::new(&self.options, &self.code_cache)) {
            Ok(mut compiler) => loop {
                let job = t.blocking(|| self.next_job(&mut compiler));
                if job.method_is_loaded.hold() && job.request.is_wanted() {
                    t.scope(|t| compiler.serve(t, job.request, job.hotness == Hotness::Hot));
                }
            },
            Err(bailout) if self.options.prints => print(format_args!("no compiler: {bailout}")),
            Err(_) => {}
        }
        self.state.lock().has_failed = true;
        self.changed.notify_all();
    }

    /// Waits for a job, and takes the most urgent.
    fn next_job(&self, compiler: &mut CompilerThread<'_>) -> Job {
        let mut state = self.state.lock();
        state.running = None;
        self.changed.notify_all();
        let mut has_trimmed = false;
        loop {
            // In reverse, so that the oldest wins a tie.
            let jobs = state.waiting.iter().enumerate().rev();
            if let Some((index, _)) = jobs.max_by_key(|(_, job)| (job.is_cached, job.priority)) {
                let job = state.waiting.remove(index);
                state.running = Some(job.request);
                return job;
            }
            if has_trimmed {
                self.changed.wait(&mut state);
            } else if self.changed.wait_for(&mut state, TRIM_DELAY).timed_out() {
                MutexGuard::unlocked(&mut state, || compiler.trim_memory());
                has_trimmed = true;
            }
        }
    }
}
