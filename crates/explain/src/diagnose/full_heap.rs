//! What fills the heap when an `OutOfMemoryError` is thrown.
//!
//! The heap is surveyed before the throw, because the frames that the error ends may hold most of it.

use std::time::Instant;

use ijen_heapgraph::{ClassShare, LiveObjects, heaviest_path, histogram};
use ijen_runtime::{ClassRef, Context, Thread, World};
use parking_lot::Mutex;

use super::{Diagnosis, FailureRecord, leaks};
use crate::report::count;

const MAX_CLASSES: usize = 4;
/// A class or a path is named if it has at least this fraction of the live bytes.
const LEAST_CLASS_SHARE: u64 = 50;
const LEAST_PATH_SHARE: u64 = 5;
/// A program that keeps catching the error runs this many times as long as its heap is surveyed.
const REST: u32 = 20;

/// A number of bytes, such as `1.5 MB`.
pub fn size(bytes: u64) -> String {
    match bytes.checked_ilog(1024).unwrap_or(0).min(3) {
        0 => count(bytes as usize, "byte"),
        power => format!("{:.1} {}", bytes as f64 / 1024f64.powi(power as i32), ["KB", "MB", "GB"][power as usize - 1]),
    }
}

/// What the heap held at one error.
struct Survey {
    limit: u64,
    used: usize,
    live: u64,
    /// A line for each of the largest classes.
    classes: Vec<String>,
    /// The path that holds the most, if that is much.
    holder: Option<String>,
    /// The class and size of the latest object that did not fit, if that is much of the heap.
    large_request: Option<String>,
    /// Until then it stands for the errors on a heap of about the same size.
    expires: Instant,
}

/// The survey of the latest error.
#[derive(Default)]
pub struct HeapSurveys(Mutex<Option<Survey>>);

impl HeapSurveys {
    /// Surveys the heap, which has no room for an object of this class and size.
    pub fn take(&self, t: &mut Thread, class: Option<ClassRef>, bytes: usize) {
        let used = t.heap().used();
        let large_request = (bytes > t.heap().limit() / 8).then(|| {
            let class = class.map_or_else(|| "object".to_owned(), type_name);
            format!("one {class} of {}", size(bytes as u64))
        });
        let stands = |it: &Survey| Instant::now() < it.expires && it.used.abs_diff(used) <= used / 8;
        if !self.0.lock().as_ref().is_some_and(stands) {
            t.stop_the_world("InspectHeap", |context, world| {
                let mut latest = self.0.lock();
                if !latest.as_ref().is_some_and(stands) {
                    *latest = Survey::of(context, world, used);
                }
            });
        }
        if let Some(survey) = &mut *self.0.lock() {
            survey.large_request = large_request;
        }
    }

    /// The latest survey, if a full heap is among a chain of causes.
    pub fn explain(&self, chain: &[FailureRecord]) -> Option<Diagnosis> {
        self.latest().filter(|_| chain.iter().any(|it| it.is_out_of_memory() && it.message == "Java heap space"))
    }

    /// What the heap held at the latest error.
    pub fn latest(&self) -> Option<Diagnosis> {
        self.0.lock().as_ref().map(Survey::diagnose)
    }
}

/// A class as source code spells it.
pub fn type_name(class: ClassRef) -> String {
    class.component().map_or_else(|| class.to_string(), |component| type_name(component) + "[]")
}

impl Survey {
    /// `None` if the system has no memory for tracing the heap.
    fn of(context: &Context, world: &World, used: usize) -> Option<Self> {
        let start = Instant::now();
        let shares = histogram(&LiveObjects::find(context, world).ok()?);
        let live: u64 = shares.iter().map(|share| share.bytes).sum();
        let describe = |share: &ClassShare| {
            let instances = count(share.instances as usize, "instance");
            format!(
                "{}% is {} ({} in {instances})",
                share.bytes * 100 / live,
                type_name(share.class),
                size(share.bytes)
            )
        };
        let largest = shares.iter().take(MAX_CLASSES).filter(|share| share.bytes >= live / LEAST_CLASS_SHARE);
        let path = heaviest_path(context, world).ok()?;
        let held = path.last().map(|step| step.bytes).filter(|&bytes| bytes >= live / LEAST_PATH_SHARE);
        let holder = held.map(|held| {
            let steps: Vec<_> = path.iter().map(|step| leaks::describe(context, step.link, step.object)).collect();
            format!("{} of the {} in use is held by {}", size(held), size(live), steps.join(" -> "))
        });
        Some(Self {
            limit: context.heap().limit() as u64,
            used,
            live,
            classes: largest.map(describe).collect(),
            holder,
            large_request: None,
            expires: Instant::now() + start.elapsed() * REST,
        })
    }

    fn diagnose(&self) -> Diagnosis {
        let diagnosis = Diagnosis::new(match &self.large_request {
            Some(request) => format!("the heap of {} has no room for {request}", size(self.limit)),
            None => format!("the heap of {} is full", size(self.limit)),
        });
        if self.large_request.is_some() && self.live < self.limit / 8 {
            let help = "check where that length comes from; if it is right, raise -Xmx";
            return diagnosis.note([format!("all other objects take only {}", size(self.live))]).help(help.to_owned());
        }
        let help = match self.holder {
            Some(_) => "if that should not hold so much, bound or clear it; otherwise raise -Xmx",
            None => "no single root holds much of it; raise -Xmx, or study a dump from -XX:+HeapDumpOnOutOfMemoryError",
        };
        diagnosis.note(self.classes.iter().chain(&self.holder).cloned()).help(help.to_owned())
    }
}
