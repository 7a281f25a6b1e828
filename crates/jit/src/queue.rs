//! The requests that wait for a compiler thread, and the main loop of those threads.

use std::sync::Arc;
use std::time::Duration;

use hashbrown::{HashMap, HashSet};
use ijen_runtime::{Assumption, Context, PendingAssumptions, Thread};
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::Options;
use crate::cached_code::has_cached_code;
use crate::code_cache::CodeCache;
use crate::compiler_thread::CompilerThread;
use crate::log::print;
use crate::method_state::{Request, Tier};

/// The size of a thread's native stack. The search for loops and the inliner both recurse.
const STACK_SIZE: usize = 16 << 20;
/// How long a thread is idle before it gives back memory.
const TRIM_DELAY: Duration = Duration::from_millis(20);
/// Another thread starts when this many jobs wait for each.
const BACKLOG: usize = 16;

/// Why code is requested.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Hotness {
    /// It is below the threshold, and is wanted only if an earlier run has cached it.
    Warm,
    /// It has reached the threshold.
    Hot,
}

pub(crate) struct CompileQueue {
    pub options: Options,
    state: Mutex<State>,
    has_work: Condvar,
    is_idle: Condvar,
    pub code_cache: CodeCache,
}

#[derive(Default)]
struct State {
    threads: usize,
    /// There is no thread or no memory for code, so the interpreter goes on alone.
    has_failed: bool,
    waiting: HashMap<Request, Job>,
    running: Vec<Request>,
    jobs_added: u64,
    /// The ids of the methods whose first request has been ignored.
    ignored_once: HashSet<u64>,
}

struct Job {
    tier: Tier,
    /// Breaks if the method is unloaded while the job waits.
    method_is_loaded: PendingAssumptions,
    hotness: Hotness,
    /// A job with cached code is probably quick, and goes first.
    is_cached: bool,
    /// How often the code has become hot again while the job waited.
    priority: u32,
    serial: u64,
}

impl CompileQueue {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            state: Mutex::default(),
            has_work: Condvar::new(),
            is_idle: Condvar::new(),
            code_cache: CodeCache::default(),
        }
    }

    /// Queues a request, or raises its priority. The first one starts a thread.
    pub fn add(self: &Arc<Self>, context: &Context, request: Request, tier: Tier, hotness: Hotness) {
        if !self.options.filter.compiles(request.method) {
            return;
        }
        let runtime = context.runtime();
        let is_cached = hotness == Hotness::Warm || has_cached_code(context, &request.method);
        let state = &mut *self.state.lock();
        if state.has_failed || state.running.contains(&request) {
            return;
        }
        // What earlier runs have not found hot has most often been sampled by luck, so it has to become hot twice.
        let is_doubtful = !is_cached && tier == Tier::Profiling && !self.options.waits && runtime.has_cached_code();
        if is_doubtful && state.ignored_once.insert(request.method.id().0) {
            return;
        }
        if let Some(job) = state.waiting.get_mut(&request).filter(|job| job.method_is_loaded.hold()) {
            job.priority += u32::from(hotness == Hotness::Hot);
            job.hotness = job.hotness.max(hotness);
            return;
        }
        let method_is_loaded = runtime.assume_pending(vec![Assumption::StaysLoaded(request.method.version().id())]);
        state.jobs_added += 1;
        state
            .waiting
            .insert(request, Job { tier, method_is_loaded, hotness, is_cached, priority: 0, serial: state.jobs_added });
        if state.threads == 0
            || state.waiting.len() > BACKLOG * state.threads && state.threads < self.options.max_threads()
        {
            state.has_failed = !self.start_thread(context) && state.threads == 0;
            state.threads += 1;
        }
        self.has_work.notify_one();
    }

    /// Returns whether the thread could be started.
    fn start_thread(self: &Arc<Self>, context: &Context) -> bool {
        let Ok(attachment) = context.attach_another(Some(0)) else { return false };
        let queue = Arc::clone(self);
        attachment.spawn_with_stack("compiler", STACK_SIZE, move |t| queue.serve(t)).is_ok()
    }

    /// Blocks until all requests have been served, if [`Options::waits`] asks for that.
    pub fn wait_until_idle(&self, t: &mut Thread) {
        let is_busy = |state: &mut State| !state.has_failed && (!state.running.is_empty() || !state.waiting.is_empty());
        if self.options.waits && is_busy(&mut self.state.lock()) {
            t.blocking(|| self.is_idle.wait_while(&mut self.state.lock(), is_busy));
        }
    }

    fn serve(&self, t: &mut Thread) {
        match t.blocking(|| CompilerThread::new(&self.options, &self.code_cache)) {
            Ok(mut compiler) => {
                let mut done = None;
                loop {
                    let (request, job) = t.blocking(|| self.next_job(&mut compiler, done));
                    if job.method_is_loaded.hold() && request.wants(job.tier) {
                        t.scope(|t| compiler.serve(t, request, job.tier, job.hotness == Hotness::Hot));
                    }
                    done = Some(request);
                }
            }
            Err(error) if self.options.prints => print(format_args!("no compiler: {error}")),
            Err(_) => {}
        }
        self.state.lock().has_failed = true;
        self.is_idle.notify_all();
    }

    /// Waits for a job, and takes the most urgent.
    fn next_job(&self, compiler: &mut CompilerThread<'_>, done: Option<Request>) -> (Request, Job) {
        let mut state = self.state.lock();
        state.running.retain(|&request| Some(request) != done);
        self.is_idle.notify_all();
        let mut has_trimmed = false;
        loop {
            let urgency =
                |job: &Job| (job.is_cached, job.tier == Tier::Profiling, job.priority, std::cmp::Reverse(job.serial));
            let next = state.waiting.iter().max_by_key(|(_, job)| urgency(job)).map(|(&request, _)| request);
            if let Some(next) = next.and_then(|request| state.waiting.remove_entry(&request)) {
                state.running.push(next.0);
                return next;
            }
            if has_trimmed {
                self.has_work.wait(&mut state);
            } else if self.has_work.wait_for(&mut state, TRIM_DELAY).timed_out() {
                MutexGuard::unlocked(&mut state, || compiler.trim_memory());
                has_trimmed = true;
            }
        }
    }
}
