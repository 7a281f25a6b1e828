//! The compiler's thread, and the requests that wait for it.

use std::fs::File;
use std::io::Write;
use std::sync::Arc;
use std::time::Instant;

use ijen_interpreter::tiering::{Compiler, Request, Start, Unit};
use ijen_runtime::{Context, Thread};
use parking_lot::{Condvar, Mutex};

use crate::backend::{Backend, Refusal};
use crate::lower::{Settings, lower};

/// Cranelift and the inliner both recurse.
const STACK_SIZE: usize = 16 << 20;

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
}

impl Default for Options {
    fn default() -> Self {
        Self { threshold: 15_000, waits: false, deoptimization_stress: None, prints: false, perf_map: false }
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
}

#[derive(Clone, Copy)]
struct Job {
    request: Request,
    epoch: u64,
    /// How often it has been asked for.
    urgency: u32,
}

impl Jit {
    /// Makes a compiler that has done nothing yet.
    pub fn new(options: Options) -> Self {
        Self(Arc::new(Shared { options, queue: Mutex::default(), changed: Condvar::new() }))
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
        let (mut queue, epoch) = (self.0.queue.lock(), context.runtime().epoch());
        if !std::mem::replace(&mut queue.is_started, true) {
            queue.has_failed = self.start(context).is_none();
        }
        if queue.has_failed || queue.running == Some(request) {
            return;
        }
        match queue.waiting.iter_mut().find(|job| job.request == request && job.epoch == epoch) {
            Some(job) => job.urgency += 1,
            None => queue.waiting.push(Job { request, epoch, urgency: 0 }),
        }
        self.0.changed.notify_all();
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
        let mut perf_map = self
            .options
            .perf_map
            .then(|| File::create_new(format!("/tmp/perf-{}.map", std::process::id())).ok())
            .flatten();
        match t.blocking(|| Backend::new(self.options.waits)) {
            Ok(mut backend) => loop {
                let job = t.blocking(|| self.next_job());
                t.scope(|t| self.compile(t, &mut backend, job, &mut perf_map));
            },
            Err(refusal) if self.options.prints => self.print(format_args!("no compiler: {refusal}")),
            Err(_) => {}
        }
        self.queue.lock().has_failed = true;
        self.changed.notify_all();
    }

    fn next_job(&self) -> Job {
        let mut queue = self.queue.lock();
        queue.running = None;
        self.changed.notify_all();
        loop {
            if let Some((index, _)) = queue.waiting.iter().enumerate().rev().max_by_key(|(_, job)| job.urgency) {
                let job = queue.waiting.remove(index);
                queue.running = Some(job.request);
                return job;
            }
            self.changed.wait(&mut queue);
        }
    }

    /// The front end runs as a thread of the VM, so no class goes away under it; the backend runs outside.
    fn compile(
        &self,
        t: &mut Thread,
        backend: &mut Backend,
        Job { request, epoch, .. }: Job,
        perf_map: &mut Option<File>,
    ) {
        if t.runtime().epoch() != epoch || !request.is_wanted() {
            return;
        }
        let started = Instant::now();
        let settings = Settings {
            has_float_instructions: backend.has_float_instructions(),
            has_vectors: backend.has_vectors(),
            threshold: self.options.threshold,
            stress: self.options.deoptimization_stress,
        };
        let compiled = lower(t, request, settings)
            .and_then(|(function, classes)| Ok((t.blocking(|| backend.compile(function))?, classes)));
        if t.runtime().epoch() != epoch {
            return;
        }
        let method = request.method;
        let name = std::fmt::from_fn(|f| match request.start {
            Start::Entry => write!(f, "{}::{}", method.class(), method.name()),
            Start::Loop(step) => write!(f, "{}::{} @ loop {step}", method.class(), method.name()),
        });
        // A name is the program's text, and must not add lines.
        let name = || name.to_string().escape_debug().to_string();
        match &compiled {
            Ok(((piece, length), _)) => {
                _ = perf_map.as_mut().map(|map| writeln!(map, "{:x} {length:x} {}", piece.address(), name()));
                if self.options.prints {
                    self.print(format_args!("{:>7} µs {length:>6} bytes  {}", started.elapsed().as_micros(), name()));
                }
            }
            Err(refusal @ Refusal::Backend(_)) if self.options.waits => panic!("cannot compile {}: {refusal}", name()),
            Err(refusal) if self.options.prints => self.print(format_args!("not compiled: {}: {refusal}", name())),
            Err(_) => {}
        }
        request.install(
            t,
            compiled.ok().map(|((piece, _), classes)| Unit {
                function: piece.function(),
                memory: Box::new(piece),
                classes,
            }),
        );
    }

    fn print(&self, line: std::fmt::Arguments<'_>) {
        _ = writeln!(std::io::stdout(), "{line}");
    }
}
