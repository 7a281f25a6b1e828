//! Finding hot code by sampling: each call and each round of a loop burns a unit of the thread's sample_countdown, and whichever
//! burns the last is noted. That writes nothing that threads share, and needs no timer.

use std::sync::atomic::Ordering::Relaxed;

use ijen_runtime::{ClassId, Context, Method, Thread};
use smallvec::SmallVec;

use super::{Compiler, Request, Start, compiler};
use crate::code::Code;
use crate::execute::Ip;
use crate::execute::calls::Call;
use crate::frames::Position;
use crate::sites::Site;
use crate::slow;

/// The mean number of events between samples, unless the threshold is lower.
const PERIOD: u32 = 256;
/// The classes counted for one call.
const MAX_RECEIVERS: usize = 6;
/// A call from compiled code to interpreted code is this many times as worth compiling as another.
const CROSSING_WEIGHT: u32 = 8;
/// A call of a shorter method costs less in the interpreter than the way into compiled code does.
const MIN_SITES: usize = 6;

/// The samples that fell on one instruction.
#[derive(Clone, Default)]
pub(crate) struct Samples {
    /// The events that they stand for.
    pub events: u32,
    /// For a loop, the events since code was last asked for.
    pub hotness: u32,
    pub receivers: SmallVec<[(ClassId, u32); 2]>,
}

/// What has been seen of a method as it ran.
pub struct Profile {
    /// The address that stands for the method in frames and tables.
    pub entry: u64,
    /// By step of the register form; `None` for a jump that takes no instruction.
    pub steps: Vec<Option<StepProfile>>,
}

/// What has been seen of one step.
#[derive(Clone)]
pub struct StepProfile {
    /// The instruction at which the interpreter goes on from before this step.
    pub address: u64,
    /// Whether what it refers to has been resolved. If not, it has never run.
    pub is_linked: bool,
    /// About how often it has run, if it is a call or closes a loop.
    pub events: u32,
    /// Set for a call.
    pub call: Option<CallProfile>,
}

/// What has been seen of a call.
#[derive(Clone)]
pub struct CallProfile {
    /// The distance in slots from the caller's frame to the callee's.
    pub distance: u16,
    /// The word at -2 of the callee's frame.
    pub return_to: u64,
    /// The word at -1.
    pub link: u32,
    /// The class of all receivers so far, if the call selects and there has been only one.
    pub only_receiver: Option<ClassId>,
    /// Otherwise some classes of receivers, with about how often each came.
    pub receivers: SmallVec<[(ClassId, u32); 2]>,
}

impl Profile {
    /// The profile of a method, whose register form is `form`; `None` if it has never been called.
    pub fn of(method: &Method, form: &crate::translate::Form) -> Option<Self> {
        let code = Code::existing(method)?;
        // A call does the work of a trivial callee, whose instructions would link without fail.
        let is_trivial = slow::is_trivial(code);
        let (links, mut steps) = (code.links.lock(), vec![None; form.steps.len()]);
        for (index, site) in code.sites.iter().enumerate().rev() {
            let Some(step) = form.steps.get(site.step as usize) else { continue };
            let (ip, samples) = (code.at(site.offset), links.samples.get(&site.step).cloned().unwrap_or_default());
            let call = if let crate::translate::Op::Call { arguments, .. } = &step.op {
                Some(CallProfile {
                    distance: ip.field(0),
                    return_to: Call(ip).next(arguments.len()).address() as u64,
                    link: ip.word(1) as u32,
                    only_receiver: Call(ip).cached_receiver(),
                    receivers: samples.receivers,
                })
            } else {
                None
            };
            let is_linked = links.variants[index].1 || is_trivial;
            steps[site.step as usize] =
                Some(StepProfile { address: ip.address() as u64, is_linked, events: samples.events, call });
        }
        Some(Self { entry: code.entry().address() as u64, steps })
    }
}

/// Whether a method has been called, and has linked at least these steps.
pub fn has_linked(method: &Method, steps: &[bool]) -> bool {
    let Some(code) = Code::existing(method) else { return false };
    let links = code.links.lock();
    let is_wanted = |site: Site| !site.closes_loop && steps.get(site.step as usize) == Some(&true);
    let mut sites = links.variants.iter().enumerate();
    sites.all(|(index, &(_, is_linked))| is_linked || !is_wanted(code.sites.get(index))) || slow::is_trivial(code)
}

/// Whether hotness has just passed a power of two. A note on compiled code gets a chance at each.
fn has_doubled(hotness: u32, events: u32) -> bool {
    hotness.leading_zeros() < hotness.saturating_sub(events).max(events).leading_zeros()
}

/// The entry of a method that has been called, and its intrinsic if it has one.
pub fn entry_of(method: &Method) -> Option<(u64, Option<ijen_runtime::Intrinsic>)> {
    Code::existing(method).map(|code| (code.entry().address() as u64, code.intrinsic))
}

/// If the thread has run out of sample_countdown, gives it more, and returns the compiler and how many events a sample stands for.
fn refuel(context: &Context) -> Option<(std::sync::Arc<dyn Compiler>, u32)> {
    if context.sample_countdown.get() >= 0 {
        return None;
    }
    context.sample_countdown.set(i32::MAX);
    let compiler = compiler(context)?;
    let period = PERIOD.min(compiler.threshold());
    // A fixed period would keep falling on the same call of a loop. The instruction runs again, and burns one more.
    context.sample_countdown.set((1 + period / 2 + context.random() % period.max(2)).cast_signed());
    Some((compiler, period))
}

/// Adds to a method's hotness, and asks for its code each time that reaches the threshold.
fn warm(context: &Context, compiler: &dyn Compiler, code: &Code, events: u32) {
    let hotness = code.hotness.load(Relaxed).saturating_add(events);
    code.hotness.store(if hotness < compiler.threshold() { hotness } else { 0 }, Relaxed);
    if hotness >= compiler.threshold() && code.wants(Start::Entry) {
        compiler.request(context, Request { method: code.method, start: Start::Entry });
    } else if has_doubled(hotness, events) {
        compiler.remind(context, Request { method: code.method, start: Start::Entry });
    }
}

pub(crate) fn sample_call(t: &mut Thread, at: Position, callee: Ip) {
    let Some((compiler, events)) = refuel(t) else { return };
    let (code, callee) = (at.fp.code(), callee.code());
    let site = code.site(at.ip);
    let mut links = code.links.lock();
    let selects = Call(at.ip).guard().0 == 0;
    let samples = links.samples.entry(site.step).or_default();
    samples.events = samples.events.saturating_add(events);
    if selects && let Some(receiver) = at.object(t, Call(at.ip).argument(0)) {
        match samples.receivers.iter().position(|&(class, _)| class == receiver.class_id()) {
            Some(known) => samples.receivers[known].1 = samples.receivers[known].1.saturating_add(events),
            None if samples.receivers.len() < MAX_RECEIVERS => {
                samples.receivers.push((receiver.class_id(), events));
                code.assume_for_sample(&t.runtime(), receiver.class_id());
            }
            None => {}
        }
    }
    drop(links);
    if callee.sites.len() >= MIN_SITES && !callee.method.is_native() || compiler.threshold() < PERIOD {
        warm(t, &*compiler, callee, events);
        compiler.wait(t);
    }
}

pub(crate) fn sample_loop(t: &mut Thread, at: Position) {
    let Some((compiler, events)) = refuel(t) else { return };
    let code = at.fp.code();
    let Some(step) = Some(code.site(at.ip)).filter(|site| site.closes_loop).map(|site| site.step) else { return };
    let mut links = code.links.lock();
    let samples = links.samples.entry(step).or_default();
    (samples.events, samples.hotness) = (samples.events.saturating_add(events), samples.hotness.saturating_add(events));
    if samples.hotness < compiler.threshold() {
        let is_warmer = has_doubled(samples.hotness, events);
        drop(links);
        for start in [Start::Entry, Start::Loop(step)].into_iter().filter(|_| is_warmer) {
            compiler.remind(t, Request { method: code.method, start });
        }
        return;
    }
    samples.hotness = 0;
    drop(links);
    // A method that is called again and again needs no way in at its loop.
    let is_called = code.hotness.swap(0, Relaxed) > 0 && code.wants(Start::Entry);
    let start = if is_called { Start::Entry } else { Start::Loop(step) };
    if code.wants(start) {
        compiler.request(t, Request { method: code.method, start });
        compiler.wait(t);
    }
}

pub(super) fn count_call_from_compiled(context: &Context, code: &Code) {
    context.sample_countdown.set(context.sample_countdown.get().wrapping_sub(CROSSING_WEIGHT.cast_signed()));
    if let Some((compiler, events)) = refuel(context) {
        warm(context, &*compiler, code, events);
    }
}
