//! The compilation policy: when code is hot enough to compile, and when it has speculated wrongly too often.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ijen_interpreter::tiering::{CallerKind, Compiler, MethodCode};
use ijen_regcode::frame::EntryPoint;
use ijen_runtime::{Context, Runtime, Thread, World};

use crate::Options;
use crate::cached_code::has_cached_code;
use crate::code_cache::{MethodState, Request};
use crate::queue::{CompileQueue, Hotness};

/// The mean number of events between samples, unless the threshold is lower.
const SAMPLE_PERIOD: u32 = 256;
/// Interpreting a method with fewer instructions costs less than the transition into compiled code does.
const MIN_INSTRUCTIONS: usize = 6;
/// Code is dropped after this many failed speculations, and twice as many for each time that has happened before.
const FAILURES_ALLOWED: u32 = 40;
/// A hotness at which the next sample makes a request.
const STILL_HOT: u32 = u32::MAX / 2;

/// The [`Compiler`] for an interpreter. It starts its thread, and takes memory for code, only once some is hot.
pub struct Jit {
    threshold: u32,
    queue: Arc<CompileQueue>,
}

/// Whether adding `events` has just taken `hotness` past a power of two.
fn has_doubled(hotness: u32, events: u32) -> bool {
    hotness.leading_zeros() < hotness.saturating_sub(events).max(events).leading_zeros()
}

impl Jit {
    /// Makes a compiler that has done nothing yet.
    pub fn new(options: Options) -> Self {
        Self { threshold: options.threshold.max(1), queue: Arc::new(CompileQueue::new(options)) }
    }

    /// Asks for code that is only warm, if an earlier run has cached some for the method.
    fn request_cached(&self, context: &Context, request: Request) {
        if has_cached_code(context, &request.method) && request.is_wanted() {
            self.queue.add(context, request, Hotness::Warm);
        }
    }
}

// SAFETY: the code cache registers the assumptions of what it installs, and frees only code that no thread is in.
unsafe impl Compiler for Jit {
    fn sample_period(&self) -> u32 {
        SAMPLE_PERIOD.min(self.threshold)
    }

    fn on_call(&self, context: &Context, callee: MethodCode<'_>, caller: CallerKind, events: u32) {
        let gains_nothing = callee.instruction_count() < MIN_INSTRUCTIONS || callee.method().is_native();
        if gains_nothing && caller == CallerKind::Interpreted && self.threshold >= SAMPLE_PERIOD {
            return;
        }
        let state = MethodState::of(callee);
        let hotness = state.hotness.load(Relaxed).saturating_add(events);
        let is_hot = hotness >= self.threshold;
        state.hotness.store(if is_hot { 0 } else { hotness }, Relaxed);
        let request = Request { method: callee.method(), entry_point: EntryPoint::Method };
        if is_hot && state.wants_code(EntryPoint::Method) {
            self.queue.add(context, request, Hotness::Hot);
        } else if has_doubled(hotness, events) {
            self.request_cached(context, request);
        }
    }

    fn on_iteration(&self, context: &Context, code: MethodCode<'_>, step: u32, events: u32) {
        let state = MethodState::of(code);
        let method = code.method();
        let mut entries = state.entries.lock();
        let entry = entries.entry(EntryPoint::Loop(step)).or_default();
        let hotness = entry.hotness.saturating_add(events);
        let is_hot = hotness >= self.threshold;
        entry.hotness = if is_hot { 0 } else { hotness };
        drop(entries);
        if is_hot {
            // A method that is called again and again needs no on-stack replacement.
            let is_called = state.hotness.swap(0, Relaxed) > 0 && state.wants_code(EntryPoint::Method);
            let entry_point = if is_called { EntryPoint::Method } else { EntryPoint::Loop(step) };
            if state.wants_code(entry_point) {
                self.queue.add(context, Request { method, entry_point }, Hotness::Hot);
            }
        } else if has_doubled(hotness, events) {
            for entry_point in [EntryPoint::Method, EntryPoint::Loop(step)] {
                self.request_cached(context, Request { method, entry_point });
            }
        }
    }

    fn on_failed_speculation(&self, context: &Context, code: MethodCode<'_>, entry_point: EntryPoint) {
        let state = MethodState::of(code);
        let mut entries = state.entries.lock();
        let Some(entry) = entries.get_mut(&entry_point).filter(|entry| entry.is_installed()) else { return };
        entry.failures += 1;
        if entry.failures < FAILURES_ALLOWED << entry.times_dropped.min(20) {
            return;
        }
        entry.times_dropped += 1;
        entry.uninstall(&context.runtime(), code, entry_point);
        match entry_point {
            EntryPoint::Method => state.hotness.store(STILL_HOT, Relaxed),
            EntryPoint::Loop(_) => {
                entry.hotness = STILL_HOT;
                state.hotness.store(0, Relaxed);
            }
        }
    }

    fn invalidate(&self, runtime: &Runtime, code: MethodCode<'_>, entry_point: EntryPoint) {
        if let Some(entry) = MethodState::of(code).entries.lock().get_mut(&entry_point) {
            entry.uninstall(runtime, code, entry_point);
        }
    }

    fn wait(&self, t: &mut Thread) {
        self.queue.wait_until_idle(t);
    }

    fn free_unused_code(&self, world: &World) {
        self.queue.code_cache.free_unused(world);
    }
}
