//! The compilation policy: when code is hot enough for each tier, and when it has speculated wrongly too often.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use ijen_codecache::{CODE_LISTER, CompiledCode};
use ijen_interpreter::tiering::{CallerKind, Compiler, MethodCode};
use ijen_regcode::frame::EntryPoint;
use ijen_regcode::library;
use ijen_runtime::{Collected, Context, Runtime, Thread, World};

use crate::Options;
use crate::broker::code_of;
use crate::cached_code::has_cached_code;
use crate::code_cache::CodeInfo;
use crate::log::{name_of, perf_map_line, print};
use crate::method_state::{MethodState, Request, Tier};
use crate::queue::{CompileQueue, Hotness};
use crate::speculation::Speculation;

/// The mean number of events between samples, unless the threshold is lower.
const SAMPLE_PERIOD: u32 = 256;
/// Interpreting a method with fewer instructions costs less than the transition into compiled code does.
const MIN_INSTRUCTIONS: usize = 6;
/// Code that counts is optimized when its countdown has run out this often.
const TICKS: u32 = 4;
/// Code is replaced after this many failed speculations, by tier. Each two replacements double the number.
const FAILURES_ALLOWED: [f32; 2] = [12.0, 40.0];
/// The time in which a failure loses half its weight. Rare ones cost less than compiling again would.
const FAILURE_HALF_LIFE: Duration = Duration::from_millis(500);

/// The [`Compiler`] for an interpreter. It starts a thread, and takes memory for code, only once some is hot.
pub struct Jit {
    threshold: u32,
    queue: Arc<CompileQueue>,
}

/// Whether adding `events` has just taken `hotness` past a power of two.
fn has_doubled(hotness: u32, events: u32) -> bool {
    hotness.leading_zeros() < hotness.saturating_sub(events).max(events / 2).leading_zeros()
}

impl Jit {
    /// Makes a compiler that has done nothing yet.
    pub fn new(options: Options) -> Self {
        let jit = Self { threshold: options.threshold.max(1), queue: Arc::new(CompileQueue::new(options)) };
        let queue = Arc::clone(&jit.queue);
        CODE_LISTER.get_or_init(|| {
            Box::new(move |context| queue.code_cache.valid_code(context).iter().map(|it| perf_map_line(it)).collect())
        });
        jit
    }

    fn request(&self, context: &Context, request: Request, tier: Tier, hotness: Hotness) {
        if (hotness == Hotness::Hot || has_cached_code(context, &request.method))
            && request.wants(tier)
            && library::inlining_hint(&request.method) != Some(library::InliningHint::Interpret)
        {
            self.queue.add(context, request, tier, hotness);
        }
    }

    fn log_failure(&self, code: &CompiledCode, speculation: Option<Speculation>) {
        let request = CodeInfo::request(code);
        let Some(Speculation { method, step, check }) = speculation else {
            return print(format_args!("deoptimized {request}: an exception reached a handler"));
        };
        let method = code.metadata.methods[usize::from(method)];
        let bci = code_of(&method).map_or(0, |code| code.form().steps[usize::from(step)].bci);
        print(format_args!("deoptimized {request}: {check} at {} @{bci}", name_of(method)));
    }
}

// SAFETY: the code cache registers the assumptions of what it installs, and frees only code that no thread is in.
unsafe impl Compiler for Jit {
    fn sample_period(&self) -> u32 {
        SAMPLE_PERIOD.min(self.threshold)
    }

    fn on_call(&self, context: &Context, callee: MethodCode<'_>, caller: CallerKind, events: u32) {
        let is_short = callee.instruction_count() < MIN_INSTRUCTIONS || callee.method().is_native();
        if is_short && caller == CallerKind::Interpreted && self.threshold >= SAMPLE_PERIOD
            || callee.method().is_native() && callee.intrinsic().is_none()
        {
            return;
        }
        let state = MethodState::of(callee);
        let hotness = state.hotness.load(Relaxed).saturating_add(events);
        let is_hot = hotness >= self.threshold;
        state.hotness.store(if is_hot { 0 } else { hotness }, Relaxed);
        let request = Request { method: callee.method(), entry_point: EntryPoint::Method };
        if is_hot || has_doubled(hotness, events) {
            self.request(context, request, Tier::Profiling, if is_hot { Hotness::Hot } else { Hotness::Warm });
        }
    }

    fn on_iteration(&self, context: &Context, code: MethodCode<'_>, step: u32, events: u32) {
        let state = MethodState::of(code);
        let [whole, own] = [EntryPoint::Method, EntryPoint::Loop(step)]
            .map(|entry_point| Request { method: code.method(), entry_point });
        let mut shared = state.shared.lock();
        let method_tier = shared.entry(EntryPoint::Method).tier;
        let entry = shared.entry(own.entry_point);
        let hotness = entry.hotness.saturating_add(events);
        // An iteration is less work than a call.
        let is_hot = hotness / 2 >= self.threshold;
        entry.hotness = if is_hot { 0 } else { hotness };
        drop(shared);
        if is_hot {
            // A method that is called again and again needs no on-stack replacement.
            let is_called = state.hotness.swap(0, Relaxed) > 0 && whole.wants(Tier::Profiling);
            let is_profiled =
                method_tier == Some(Tier::Optimizing) && own.with_state(|entry| entry.times_dropped) == Some(0);
            let tier = if is_profiled { Tier::Optimizing } else { Tier::Profiling };
            self.request(context, if is_called { whole } else { own }, tier, Hotness::Hot);
        } else if has_doubled(hotness, events) {
            for request in [whole, own] {
                self.request(context, request, Tier::Profiling, Hotness::Warm);
            }
        }
    }

    fn on_failed_speculation(&self, context: &Context, code: &CompiledCode, trap: Option<u32>) {
        let options = &self.queue.options;
        let (info, request) = (CodeInfo::of(code), CodeInfo::request(code));
        let current = request.with_state(|entry| {
            entry.tier.filter(|_| entry.installed == Some(info.number)).zip(Some(entry.times_dropped))
        });
        let Some((tier, times_dropped)) = current.flatten() else {
            // Its replacement may have been given up.
            return self.request(context, request, Tier::Profiling, Hotness::Hot);
        };
        let mut failures = info.failures.lock();
        let is_new = !failures.traps.contains(&trap.unwrap_or(0));
        if is_new {
            failures.traps.push(trap.unwrap_or(0));
            if options.prints_deoptimization {
                self.log_failure(code, trap.and_then(Speculation::of_trap));
            }
        }
        let now = Instant::now();
        let elapsed = failures.last.replace(now).filter(|_| !options.waits).map_or(Duration::ZERO, |last| now - last);
        failures.score = failures.score * (-elapsed.div_duration_f32(FAILURE_HALF_LIFE)).exp2() + 1.0;
        if failures.score < FAILURES_ALLOWED[tier as usize] * (times_dropped.min(40) as f32 / 2.0).exp2() {
            return;
        }
        for Speculation { method, step, check } in
            std::mem::take(&mut failures.traps).into_iter().filter_map(Speculation::of_trap)
        {
            if let Some(code) = code_of(&code.metadata.methods[usize::from(method)]) {
                MethodState::of(code).record_failure(step, check, request.method.id());
            }
        }
        drop(failures);
        if options.prints_deoptimization {
            print(format_args!("dropped {request}: too many failures"));
        }
        request.with_state(|entry| {
            entry.tier = None;
            entry.times_dropped += 1;
        });
        self.request(context, request, Tier::Profiling, Hotness::Hot);
    }

    fn withdraw(&self, code: &CompiledCode) {
        self.queue.code_cache.uninstall(CodeInfo::request(code));
    }

    fn on_tick(&self, t: &mut Thread, code: &CompiledCode) -> bool {
        let (info, request) = (CodeInfo::of(code), CodeInfo::request(code));
        if let Some(profile) = &info.profile {
            profile.set_countdown(self.queue.options.countdown());
        }
        let state = || request.with_state(|entry| (entry.installed == Some(info.number), entry.tier));
        if let Some((true, tier)) = state() {
            let is_hot = info.ticks.fetch_add(1, Relaxed) >= TICKS - 1 || tier.is_none();
            self.request(
                t,
                request,
                if tier.is_some() { Tier::Optimizing } else { Tier::Profiling },
                if is_hot { Hotness::Hot } else { Hotness::Warm },
            );
            self.wait(t);
        }
        // A loop in code that has been replaced finds the new code through the interpreter.
        state().is_some_and(|(is_installed, _)| is_installed)
    }

    unsafe fn invalidate(&self, _: &Runtime, number: u32) {
        // SAFETY: the caller's promise. The registry drops the assumptions of an unloaded method unbroken.
        if let Some(request) = unsafe { self.queue.code_cache.invalidate(number) }
            && self.queue.options.prints_deoptimization
        {
            print(format_args!("dropped {request}: its classes have changed"));
        }
    }

    fn wait(&self, t: &mut Thread) {
        self.queue.wait_until_idle(t);
    }

    unsafe fn collected(&self, context: &Context, world: &World, collected: Collected) {
        // SAFETY: the caller's promise.
        unsafe { self.queue.code_cache.collected(context, world, collected) };
    }
}
