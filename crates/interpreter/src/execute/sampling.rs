//! Profiling by sampling. Each call and each loop iteration decrements the thread's sample countdown, and the one that
//! takes it below zero is recorded. That needs no timer, and between samples writes nothing that threads share.

use std::sync::Arc;

use ijen_regcode::profile::ReceiverCounts;
use ijen_runtime::{Context, Thread};

use super::Ip;
use super::calls::Call;
use crate::Interpreter;
use crate::code::Code;
use crate::frames::Position;
use crate::tiering::{CallerKind, Compiler, MethodCode};

/// The most receiver classes that are counted for one call.
const MAX_RECEIVERS: usize = 6;
/// A call from compiled code to interpreted code counts as this many, since compiling its callee gains more.
const TRANSITION_WEIGHT: i32 = 8;

/// The samples that have fallen on one instruction.
#[derive(Clone, Default)]
pub(crate) struct Samples {
    /// The calls or iterations that they stand for.
    pub events: u32,
    pub receivers: ReceiverCounts,
}

/// If a sample is due, restarts the countdown, and returns the compiler and how many events the sample stands for.
fn take_sample(context: &Context) -> Option<(Arc<dyn Compiler>, u32)> {
    if context.sample_countdown.get() >= 0 {
        return None;
    }
    context.sample_countdown.set(i32::MAX);
    let runtime = context.runtime();
    // Compiled code does not report its instructions.
    if runtime.listeners().any(|listener| listener.watches_bytecode()) {
        return None;
    }
    let compiler = runtime.engine::<Interpreter>()?.compiler.clone()?;
    let period = compiler.sample_period();
    // A fixed period would keep falling on the same call of a loop. The 1 is for this instruction, which runs again.
    context.sample_countdown.set((1 + period / 2 + context.random() % period.max(2)).cast_signed());
    Some((compiler, period))
}

pub(super) fn sample_call(t: &mut Thread, at: Position, callee_entry: Ip) {
    let Some((compiler, events)) = take_sample(t) else { return };
    record_call(t, at, events);
    compiler.on_call(t, MethodCode(callee_entry.code()), CallerKind::Interpreted, events);
    compiler.wait(t);
}

fn record_call(context: &Context, at: Position, events: u32) {
    let code = at.fp.code();
    let mut links = code.links.lock();
    let samples = links.samples.entry(code.site(at.ip).step).or_default();
    samples.events = samples.events.saturating_add(events);
    let is_polymorphic = Call(at.ip).guard().0 == 0;
    if is_polymorphic && let Some(receiver) = at.object(context, Call(at.ip).argument(0)) {
        let class = receiver.class_id();
        if let Some((_, count)) = samples.receivers.iter_mut().find(|(known, _)| *known == class) {
            *count = count.saturating_add(events);
        } else if samples.receivers.len() < MAX_RECEIVERS {
            samples.receivers.push((class, events));
            code.assume_for_sample(&context.runtime(), class);
        }
    }
}

pub(super) fn sample_loop(t: &mut Thread, at: Position) {
    let Some((compiler, events)) = take_sample(t) else { return };
    let code = at.fp.code();
    let site = code.site(at.ip);
    if !site.closes_loop {
        return;
    }
    let mut links = code.links.lock();
    let samples = links.samples.entry(site.step).or_default();
    samples.events = samples.events.saturating_add(events);
    drop(links);
    compiler.on_iteration(t, MethodCode(code), site.step, events);
    compiler.wait(t);
}

pub(super) fn count_call_from_compiled(context: &Context, callee: &Code) {
    context.sample_countdown.set(context.sample_countdown.get().wrapping_sub(TRANSITION_WEIGHT));
    if let Some((compiler, events)) = take_sample(context) {
        compiler.on_call(context, MethodCode(callee), CallerKind::Compiled, events);
    }
}
