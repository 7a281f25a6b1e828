//! The listener that builds the trace while the program runs.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::time::Instant;

use hashbrown::HashMap;
use ijen_classfile::JavaStr;
use ijen_loader::LoaderId;
use ijen_runtime::{
    Activity, ClassId, ClassRef, Context, Event, Handle, Listener, LoaderRef, MethodRef, Thread, ThreadId, Trigger,
    World,
};
use indexmap::IndexMap;
use parking_lot::Mutex;

use super::costs::{self, Span};
use super::profile::Profiler;
use super::steps::StepPrinter;
use super::{
    ClassRecord, FailedLookup, Finding, Initialization, LoaderRecord, PhaseStart, Trace, TraceOptions, conflicts, html,
    text, why,
};
use crate::diagnose::descriptions::{self, Site, is_jdk};
use crate::diagnose::leaks::{self, Leak};
use crate::diagnose::{self, DiagnosticListener, FailureRecord, Role, objects};
use crate::report::count;

/// How many different failures are explained.
const MAX_FAILURES: usize = 500;
/// How many frames are kept for a class that `--why` names.
const MAX_CALLERS: usize = 24;

/// The [`Listener`] that records the phases of each class, and reports them when the VM halts.
pub struct Recorder {
    diagnostics: DiagnosticListener,
    options: TraceOptions,
    start: Instant,
    steps: StepPrinter,
    profiler: Option<Profiler>,
    state: Mutex<RecorderState>,
}

/// The trace so far, with the indexes needed to extend it.
#[derive(Default)]
struct RecorderState {
    trace: Trace,
    /// For each live class, its index in [`Trace::classes`].
    class_indexes: HashMap<ClassId, usize>,
    threads: HashMap<ThreadId, usize>,
    /// For each thread, the classes that it is initializing, outermost first.
    initializing: HashMap<ThreadId, Vec<usize>>,
    loaders: BTreeMap<LoaderId, LoaderRecord>,
    /// The requests that no definition has satisfied yet, by internal name.
    requests: HashMap<Vec<u8>, FailedLookup>,
    /// For each thread, the class that the VM is about to request, and the reason.
    pending_reasons: HashMap<ThreadId, (Vec<u8>, String)>,
    failures: IndexMap<String, FailureRecord>,
    /// The exception that has ended the main thread.
    uncaught: Option<String>,
    /// The leaks as they were before the shutdown hooks ran.
    leaks: Option<Vec<Leak>>,
}

impl Recorder {
    /// Creates a recorder. It forwards every event to `diagnostics`, which still explains uncaught failures.
    pub fn new(diagnostics: DiagnosticListener, options: TraceOptions) -> Self {
        Self {
            diagnostics,
            steps: StepPrinter::new(options.steps.clone()),
            profiler: options.profile.then(Profiler::new),
            options,
            start: Instant::now(),
            state: Mutex::default(),
        }
    }

    fn now(&self) -> u64 {
        self.start.elapsed().as_micros() as u64
    }

    /// Captures the current time, thread and location as the start of a phase of `class`.
    fn phase_start(
        &self,
        state: &mut RecorderState,
        context: &Context,
        class: JavaStr<'_>,
        trigger: Option<String>,
    ) -> PhaseStart {
        let thread = state.thread_index(context);
        let is_wanted = self.options.why.iter().any(|name| why::name_matches(name, &class.dotted()));
        let frames = if is_wanted { descriptions::stack(context) } else { Vec::new() };
        let callers = Site::user_frames(&frames).skip(1).take(MAX_CALLERS).map(|site| site.to_string()).collect();
        PhaseStart {
            time: self.now(),
            thread,
            trigger,
            site: Site::innermost_user(context).map(|it| it.to_string()),
            callers,
        }
    }

    /// Records that a class was loaded or linked, or that its initialization began or ended.
    fn record_phase(&self, state: &mut RecorderState, context: &Context, event: Event) {
        match event {
            Event::Loaded(class) => {
                let request = state.requests.remove(class.name().as_bytes());
                let asked_at = request.as_ref().filter(|_| is_loading(context, class)).map(|it| it.last_time);
                let thread = state.thread_index(context);
                let (asked, loaded) = match request {
                    Some(lookup) => (lookup.asked, lookup.first),
                    None => {
                        (Vec::new(), self.phase_start(state, context, class.name(), Some("defined from bytes".into())))
                    }
                };
                let record = state.record(context, class);
                record.loading = asked_at.map(|start| Span { thread, start, end: self.now() });
                record.asked = asked;
                record.loaded = Some(loaded);
            }
            Event::Linked(class) => state.record(context, class).prepared = Some(self.now()),
            Event::Initializing(class, trigger) => {
                let start =
                    self.phase_start(state, context, class.name(), Some(describe_trigger(context, class, trigger)));
                let class_index = state.class_index(context, class);
                let stack = state.initializing.entry(context.id()).or_default();
                let within = stack.last().copied();
                stack.push(class_index);
                let is_for_subclass = matches!(trigger, Trigger::Subclass(_));
                state.trace.classes[class_index].initialized =
                    Some(Initialization { start, end: None, failed: false, within, nested: 0, is_for_subclass });
            }
            Event::Initialized(class) | Event::InitializationFailed(class) => {
                if let Some(stack) = state.initializing.get_mut(&context.id()) {
                    stack.pop();
                }
                let Some(done) = &mut state.record(context, class).initialized else { return };
                let end = self.now();
                done.end = Some(end);
                done.failed = matches!(event, Event::InitializationFailed(_));
                let length = end - done.start.time;
                let within = done.within;
                if let Some(outer) = within.and_then(|within| state.trace.classes[within].initialized.as_mut()) {
                    outer.nested += length;
                }
            }
            _ => {}
        }
    }

    /// Records that `loader` was asked for the class `name`.
    fn record_request(&self, state: &mut RecorderState, context: &Context, loader: LoaderRef, name: JavaStr<'_>) {
        state.register_loader(context, loader);
        if loader.find_loaded(name).is_some() {
            state.requests.remove(name.as_bytes());
            return;
        }
        if !state.requests.contains_key(name.as_bytes()) {
            let need =
                state.pending_reasons.remove(&context.id()).filter(|(needed, _)| **needed == *name).map(|(_, why)| why);
            let first = self.phase_start(state, context, name, need.or_else(|| current_instruction(context)));
            state
                .requests
                .insert(name.to_vec(), FailedLookup { name: name.dotted(), asked: Vec::new(), first, last_time: 0 });
        }
        let Some(lookup) = state.requests.get_mut(name.as_bytes()) else { return };
        lookup.last_time = self.now();
        if !lookup.asked.contains(&loader.id().0) {
            lookup.asked.push(loader.id().0);
        }
    }

    /// Completes the trace as the VM halts.
    fn finish(&self, context: &Context, world: &World, status: i32) -> Trace {
        let RecorderState { mut trace, loaders, requests, failures, uncaught, leaks, .. } =
            std::mem::take(&mut *self.state.lock());
        trace.program = self.diagnostics.program();
        trace.status = status;
        trace.profile = self.profiler.as_ref().map(Profiler::finish);
        trace.failed = diagnose::is_failure(status);
        // A launcher that restarts the program on another thread ends `main` with an exception.
        let uncaught = uncaught.filter(|_| trace.failed);
        trace.duration = self.now();
        let with_site = |(id, record)| LoaderRecord {
            first_used: self.diagnostics.first_use_of(id).map(|it| it.to_string()),
            ..record
        };
        trace.loaders = loaders.into_iter().map(with_site).collect();
        // The JDK's loaders find some classes in their modules without telling the VM.
        let is_absent = |name: &[u8], it: &FailedLookup| {
            !it.asked
                .iter()
                .filter_map(|&id| context.loader(LoaderId(id)))
                .any(|it| it.find_loaded(JavaStr(name)).is_some())
        };
        trace.absent = requests.into_iter().filter(|(name, it)| is_absent(name, it)).map(|(_, it)| it).collect();
        trace.absent.sort_by_key(|lookup| lookup.first.time);
        let mut paths = HashMap::new();
        for source in trace.classes.iter_mut().filter_map(|record| record.source.as_mut()) {
            *source = paths.entry_ref(&**source).or_insert_with(|| descriptions::display_path(source)).clone();
        }
        let is_wanted = |failure: &FailureRecord| {
            self.options.why.iter().any(|name| why::name_matches(name, &failure.message.replace('/', ".")))
        };
        let chains: Vec<_> =
            failures.into_values().filter(|it| !it.is_lookup() || is_wanted(it)).map(|it| vec![it]).collect();
        trace.findings = self.findings(context, &chains);
        trace.outcome = outcome(&trace, uncaught);
        trace.costs = costs::by_source(&trace);
        if self.options.json.is_some() || self.options.html.is_some() {
            trace.conflicts = conflicts::find(&trace, self.diagnostics.shadowed(context));
        }
        trace.leaks = self.options.leaks.then(|| leaks.unwrap_or_else(|| leaks::find(context, world)));
        trace
    }

    /// The diagnoses that were printed, and those of the other failures, `caught`, and of early reads. What the
    /// program handled needs no advice.
    fn findings(&self, context: &Context, caught: &[Vec<FailureRecord>]) -> Vec<Finding> {
        let printed = self.diagnostics.printed();
        let mut all: Vec<_> =
            printed.into_iter().map(|(diagnosis, role)| Finding { diagnosis, role, was_printed: true }).collect();
        let failures = self.diagnostics.diagnose(context, caught).into_iter().map(|it| (it, Role::Handled));
        let reads =
            self.diagnostics.early_reads().into_iter().map(|read| {
                (read.diagnosis(true), if read.is_in_own_code() { Role::Suspicious } else { Role::Handled })
            });
        for (mut diagnosis, role) in failures.chain(reads) {
            if role == Role::Handled {
                diagnosis.help = None;
            }
            if all.iter().all(|it| it.diagnosis.headline != diagnosis.headline) {
                all.push(Finding { diagnosis, role, was_printed: false });
            }
        }
        all.sort_by_key(|finding| finding.role);
        all
    }
}

impl RecorderState {
    fn thread_index(&mut self, context: &Context) -> usize {
        *self.threads.entry(context.id()).or_insert_with(|| {
            self.trace.threads.push(objects::thread_name(context));
            self.trace.threads.len() - 1
        })
    }

    fn register_loader(&mut self, context: &Context, loader: LoaderRef) {
        self.loaders.entry(loader.id()).or_insert_with(|| {
            let parent = objects::ancestry(context, loader).get(1).map(|&parent| objects::loader_name(context, parent));
            let parent = parent.or_else(|| (!loader.is_boot()).then(|| context.runtime().boot_loader().to_string()));
            LoaderRecord { id: loader.id().0, name: loader.to_string(), parent, first_used: None }
        });
    }

    /// The index of `class` in the trace, where it is added on first sight.
    fn class_index(&mut self, context: &Context, class: ClassRef) -> usize {
        if let Some(&class_index) = self.class_indexes.get(&class.id()) {
            return class_index;
        }
        self.register_loader(context, class.loader());
        self.class_indexes.insert(class.id(), self.trace.classes.len());
        self.trace.classes.push(ClassRecord {
            name: class.to_string(),
            loader: class.loader().id().0,
            source: class.source().map(str::to_owned),
            system: is_jdk(class) || class.is_hidden(),
            ..ClassRecord::default()
        });
        self.trace.classes.len() - 1
    }

    fn record(&mut self, context: &Context, class: ClassRef) -> &mut ClassRecord {
        let class_index = self.class_index(context, class);
        &mut self.trace.classes[class_index]
    }
}

/// Says how the run ended.
fn outcome(trace: &Trace, uncaught: Option<String>) -> String {
    let status = trace.status;
    let errors = trace.findings.iter().filter(|it| it.role <= Role::Reported).count();
    match uncaught {
        Some(exception) => format!("The program failed with {exception} (exit status {status})"),
        None if trace.failed => format!("The program failed with exit status {status}"),
        None if errors > 0 => format!("The program met {} (exit status {status})", count(errors, "error")),
        None => format!("Nothing went wrong in loading, linking or initialization (exit status {status})"),
    }
}

/// Whether `class` is being defined in answer to a request. A generated one may have been probed for long before.
fn is_loading(context: &Context, class: ClassRef) -> bool {
    const MAX_FRAMES: usize = 16;
    let mut depth = 0;
    let in_load_class = context.walk(|frame| {
        depth += 1;
        let is_found = frame.method.name().starts_with(b"loadClass");
        if is_found || depth == MAX_FRAMES { ControlFlow::Break(is_found) } else { ControlFlow::Continue(()) }
    });
    class.loader().is_boot() || in_load_class == Some(true)
}

/// Names the clause of JVMS §5.5 that triggered the initialization of `class`.
fn describe_trigger(context: &Context, class: ClassRef, trigger: Trigger) -> String {
    match trigger {
        Trigger::New => "new".to_owned(),
        Trigger::GetStatic => "getstatic".to_owned(),
        Trigger::PutStatic => "putstatic".to_owned(),
        Trigger::InvokeStatic => "invokestatic".to_owned(),
        Trigger::Subclass(subclass) if class.is_interface() => format!("interface of {subclass} with a default method"),
        Trigger::Subclass(subclass) => format!("superclass of {subclass}"),
        Trigger::Reflection => "reflection".to_owned(),
        Trigger::Vm if !is_jdk(class) && Site::innermost_user(context).is_none() => "main class".to_owned(),
        Trigger::Vm => "needed by the VM".to_owned(),
    }
}

/// Names the instruction or native method at the top of the stack.
fn current_instruction(context: &Context) -> Option<String> {
    let (method, bci) = context.walk(|frame| ControlFlow::Break((frame.method, frame.bci)))?;
    Some(match method.bytecode() {
        Some(code) => ijen_classfile::Opcode::of(*code.bytecode.get(usize::from(bci))?)?.mnemonic().to_owned(),
        None if method.name() == "findLoadedClass0" || method.name() == "findBootstrapClass" => {
            "a call of loadClass".to_owned()
        }
        None => format!("a call of {}.{}", method.class(), method.name().to_string().trim_end_matches('0')),
    })
}

impl From<Recorder> for ijen_vm::TrustedListener {
    fn from(listener: Recorder) -> Self {
        // SAFETY: the recorder keeps only names and ids, and the listener that it wraps is trusted too.
        unsafe { Self::new(listener) }
    }
}

impl Listener for Recorder {
    fn needs_whole_history(&self) -> bool {
        true
    }

    fn watches_bytecode(&self) -> bool {
        self.steps.is_wanted()
    }

    fn watches(&self, method: MethodRef) -> bool {
        self.steps.watches(method)
    }

    fn has_seen_enough(&self) -> bool {
        self.steps.is_full()
    }

    fn on_event(&self, context: &Context, event: Event<'_>) {
        self.steps.on_event(context, event);
        if let Some(profiler) = &self.profiler {
            profiler.on_event(context, event);
        }
        self.diagnostics.on_event(context, event);
        let state = &mut *self.state.lock();
        match event {
            Event::Loaded(_)
            | Event::Linked(_)
            | Event::Initializing(..)
            | Event::Initialized(_)
            | Event::InitializationFailed(_) => self.record_phase(state, context, event),
            Event::NewLoader(loader) => state.register_loader(context, loader),
            Event::Asked { loader, name } => self.record_request(state, context, loader, name),
            Event::SupertypeNeeded { class, name } => {
                state.pending_reasons.insert(context.id(), (name.to_vec(), format!("supertype of {}", class.dotted())));
            }
            Event::VerifierNeeds { method, name } => {
                state.pending_reasons.insert(
                    context.id(),
                    (name.to_vec(), format!("verification of {}.{}", method.class(), method.name())),
                );
            }
            Event::Linking(class) => {
                let phase_start = self.phase_start(state, context, class.name(), current_instruction(context));
                state.record(context, class).verified.get_or_insert(phase_start);
            }
            Event::Resolved { from, class }
                if class.file().is_some() && state.record(context, class).resolved.is_none() =>
            {
                let phase_start = self.phase_start(state, context, class.name(), Some(format!("a constant of {from}")));
                state.record(context, class).resolved = Some(phase_start);
            }
            Event::Failed(_) => {
                // Failures that the JDK provokes and handles itself do not concern the user.
                let Some(failure) =
                    self.diagnostics.pending_failure(context).filter(|it| it.user_frame.is_some() || it.at_launch)
                else {
                    return;
                };
                let is_wanted = !failure.is_lookup() || !self.options.why.is_empty();
                if is_wanted && (failure.is_lookup() || state.failures.len() < MAX_FAILURES) {
                    state.failures.insert(format!("{:?}", failure.identity()), failure);
                }
            }
            _ => {}
        }
    }

    fn on_activity(&self, context: &Context, activity: Activity<'_>) {
        if let Some(profiler) = &self.profiler {
            profiler.on_activity(context, activity);
        }
    }

    fn on_unload(&self, class: ClassRef) {
        if let Some(profiler) = &self.profiler {
            profiler.forget(class);
        }
        self.steps.forget(class);
        let state = &mut *self.state.lock();
        if let Some(class_index) = state.class_indexes.remove(&class.id()) {
            state.trace.classes[class_index].unloaded = Some(self.now());
        }
    }

    fn on_full_heap(&self, t: &mut Thread, class: Option<ClassRef>, bytes: usize) {
        self.diagnostics.on_full_heap(t, class, bytes);
    }

    fn on_uncaught(&self, t: &mut Thread, throwable: Handle) {
        self.diagnostics.on_uncaught(t, throwable);
        if objects::thread_name(t) == "main" {
            self.state.lock().uncaught = Some(diagnose::summary(t, diagnose::unwrapped(t, t.obj(throwable))));
        }
    }

    fn on_shutdown(&self, t: &mut Thread) {
        // The hooks may end the very threads that hold a leaked loader.
        if self.options.leaks && self.state.lock().leaks.is_none() {
            let found = t.stop_the_world("InspectHeap", leaks::find);
            self.state.lock().leaks.get_or_insert(found);
        }
    }

    fn on_halt(&self, context: &Context, world: &World, status: i32) {
        self.diagnostics.on_halt(context, world, status);
        self.steps.finish();
        let trace = self.finish(context, world, status);
        diagnose::print(&text::TraceSummary { trace: &trace, options: &self.options });
        let json = || serde_json::to_string(&trace).expect("a trace has no maps and no fallible parts");
        let results = [
            self.options.json.as_ref().map(|mut file| file.write_all((json() + "\n").as_bytes())),
            self.options.html.as_ref().map(|mut file| file.write_all(html::page(&json()).as_bytes())),
        ];
        for error in results.into_iter().flatten().filter_map(Result::err) {
            _ = writeln!(io::stderr(), "error: cannot write the account: {error}");
        }
    }
}
