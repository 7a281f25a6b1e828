//! Writing the account as the program runs.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Instant;

use hashbrown::HashMap;
use ijen_classfile::JavaStr;
use ijen_loader::LoaderId;
use ijen_runtime::{
    ClassId, ClassRef, Context, Event, Handle, Listener, LoaderRef, MethodRef, Thread, ThreadId, Trigger, World,
};
use indexmap::IndexMap;
use parking_lot::Mutex;

use super::steps::Steps;
use super::{Absence, Account, Initialization, Life, LoaderLife, Moment, Request, conflicts, html, text, why};
use crate::diagnose::facts::{self, Site, is_jdk};
use crate::diagnose::{self, Case, Diagnostician, fields, leaks};

/// How many different failures are explained.
const MAX_FAILURES: usize = 500;
/// How many frames are kept for a class that is asked about.
const MAX_CALLERS: usize = 24;

/// The [`Listener`] that records each class's life, and tells it when the VM halts.
pub struct Recorder {
    diagnostician: Diagnostician,
    request: Request,
    start: Instant,
    steps: Steps,
    notes: Mutex<Notes>,
}

#[derive(Default)]
struct Notes {
    account: Account,
    /// The positions of the live classes in the account.
    positions: HashMap<ClassId, usize>,
    threads: HashMap<ThreadId, usize>,
    /// By thread, the classes that it is initializing, outermost first.
    initializing: HashMap<ThreadId, Vec<usize>>,
    loaders: BTreeMap<LoaderId, LoaderLife>,
    /// By internal name, the requests that no definition has answered yet.
    requests: HashMap<Vec<u8>, Absence>,
    /// By thread, the class that the VM is about to ask for, and why.
    needs: HashMap<ThreadId, (Vec<u8>, String)>,
    failures: IndexMap<String, Case>,
}

impl Recorder {
    /// Failures that do harm are still explained by `diagnostician`, when they do.
    pub fn new(diagnostician: Diagnostician, request: Request) -> Self {
        Self {
            diagnostician,
            steps: Steps::new(request.steps.clone()),
            request,
            start: Instant::now(),
            notes: Mutex::default(),
        }
    }

    fn now(&self) -> u64 {
        self.start.elapsed().as_micros() as u64
    }

    fn moment(&self, notes: &mut Notes, context: &Context, class: JavaStr<'_>, trigger: Option<String>) -> Moment {
        let threads = &mut notes.account.threads;
        let thread = *notes.threads.entry(context.id()).or_insert_with(|| {
            threads.push(fields::thread_name(context));
            threads.len() - 1
        });
        let is_wanted = self.request.why.iter().any(|name| why::is_meant(name, &class.dotted()));
        let frames = if is_wanted { facts::stack(context) } else { Vec::new() };
        let callers = Site::users(&frames).skip(1).take(MAX_CALLERS).map(|site| site.to_string()).collect();
        Moment { time: self.now(), thread, trigger, site: Site::of_user(context).map(|it| it.to_string()), callers }
    }

    fn step(&self, notes: &mut Notes, context: &Context, event: Event) {
        match event {
            Event::Loaded(class) => {
                let request = notes.requests.remove(class.name().as_bytes());
                let (asked, first) = request.map(|it| (it.asked, it.first)).unzip();
                let loaded = first
                    .unwrap_or_else(|| self.moment(notes, context, class.name(), Some("defined from bytes".into())));
                let life = notes.life(context, class);
                (life.asked, life.loaded) = (asked.unwrap_or_default(), Some(loaded));
            }
            Event::Linked(class) => notes.life(context, class).prepared = Some(self.now()),
            Event::Initializing(class, trigger) => {
                let start = self.moment(notes, context, class.name(), Some(rule(context, class, trigger)));
                let position = notes.position(context, class);
                let stack = notes.initializing.entry(context.id()).or_default();
                let within = stack.last().copied();
                stack.push(position);
                notes.account.classes[position].initialized =
                    Some(Initialization { start, end: None, failed: false, within, nested: 0 });
            }
            Event::Initialized(class) | Event::InitializationFailed(class) => {
                notes.initializing.get_mut(&context.id()).and_then(Vec::pop);
                let Some(done) = &mut notes.life(context, class).initialized else { return };
                let end = self.now();
                (done.end, done.failed) = (Some(end), matches!(event, Event::InitializationFailed(_)));
                let (length, within) = (end - done.start.time, done.within);
                if let Some(outer) = within.and_then(|within| notes.account.classes[within].initialized.as_mut()) {
                    outer.nested += length;
                }
            }
            _ => {}
        }
    }

    fn asked(&self, notes: &mut Notes, context: &Context, loader: LoaderRef, name: JavaStr<'_>) {
        notes.meet(context, loader);
        if loader.find_loaded(name).is_some() {
            notes.requests.remove(name.as_bytes());
            return;
        }
        if !notes.requests.contains_key(name.as_bytes()) {
            let need = notes.needs.remove(&context.id()).filter(|(needed, _)| **needed == *name).map(|(_, why)| why);
            let first = self.moment(notes, context, name, need.or_else(|| asking_instruction(context)));
            notes.requests.insert(name.to_vec(), Absence { name: name.dotted(), asked: Vec::new(), first });
        }
        let asked = notes.requests.get_mut(name.as_bytes()).map(|request| &mut request.asked);
        asked.filter(|asked| !asked.contains(&loader.id().0)).into_iter().for_each(|asked| asked.push(loader.id().0));
    }

    fn finish(&self, context: &Context, world: &World, status: i32) -> Account {
        let Notes { mut account, loaders, requests, failures, .. } = std::mem::take(&mut *self.notes.lock());
        (account.program, account.status, account.duration) = (self.diagnostician.program(), status, self.now());
        let with_site = |(id, life)| LoaderLife {
            first_used: self.diagnostician.first_use_of(id).map(|it| it.to_string()),
            ..life
        };
        account.loaders = loaders.into_iter().map(with_site).collect();
        // The JDK's loaders find some classes in their modules without a word to the VM.
        let is_absent = |name: &[u8], it: &Absence| {
            !it.asked
                .iter()
                .filter_map(|&id| context.loader(LoaderId(id)))
                .any(|it| it.find_loaded(JavaStr(name)).is_some())
        };
        account.absent = requests.into_iter().filter(|(name, it)| is_absent(name, it)).map(|(_, it)| it).collect();
        account.absent.sort_by_key(|absence| absence.first.time);
        let mut places = HashMap::new();
        for source in account.classes.iter_mut().filter_map(|life| life.source.as_mut()) {
            *source = places.entry_ref(&**source).or_insert_with(|| facts::tidy(source)).clone();
        }
        let is_wanted =
            |case: &Case| self.request.why.iter().any(|name| why::is_meant(name, &case.message.replace('/', ".")));
        let chains: Vec<_> =
            failures.into_values().filter(|it| !it.is_probe() || is_wanted(it)).map(|it| vec![it]).collect();
        account.findings = self.diagnostician.diagnose(context, &chains);
        account.findings.extend(self.diagnostician.early_reads().iter().map(|read| read.diagnosis(true)));
        if self.request.json.is_some() || self.request.html.is_some() {
            account.conflicts = conflicts::find(&account, self.diagnostician.shadowed(context));
        }
        account.leaks = self.request.leaks.then(|| leaks::find(context, world));
        account
    }
}

impl Notes {
    fn meet(&mut self, context: &Context, loader: LoaderRef) {
        self.loaders.entry(loader.id()).or_insert_with(|| {
            let parent = fields::ancestry(context, loader).get(1).map(|&parent| fields::loader_name(context, parent));
            let parent = parent.or_else(|| (!loader.is_boot()).then(|| context.runtime().boot_loader().to_string()));
            LoaderLife { id: loader.id().0, name: loader.to_string(), parent, first_used: None }
        });
    }

    fn position(&mut self, context: &Context, class: ClassRef) -> usize {
        if let Some(&position) = self.positions.get(&class.id()) {
            return position;
        }
        self.meet(context, class.loader());
        self.positions.insert(class.id(), self.account.classes.len());
        self.account.classes.push(Life {
            name: class.to_string(),
            loader: class.loader().id().0,
            source: class.source().map(str::to_owned),
            system: is_jdk(class) || class.is_hidden(),
            ..Life::default()
        });
        self.account.classes.len() - 1
    }

    fn life(&mut self, context: &Context, class: ClassRef) -> &mut Life {
        let position = self.position(context, class);
        &mut self.account.classes[position]
    }
}

/// The clause of JVMS §5.5 that applies.
fn rule(context: &Context, class: ClassRef, trigger: Trigger) -> String {
    match trigger {
        Trigger::New => "new".to_owned(),
        Trigger::GetStatic => "getstatic".to_owned(),
        Trigger::PutStatic => "putstatic".to_owned(),
        Trigger::InvokeStatic => "invokestatic".to_owned(),
        Trigger::Subclass(subclass) if class.is_interface() => format!("interface of {subclass} with a default method"),
        Trigger::Subclass(subclass) => format!("superclass of {subclass}"),
        Trigger::Reflection => "reflection".to_owned(),
        Trigger::Vm if !is_jdk(class) && Site::of_user(context).is_none() => "main class".to_owned(),
        Trigger::Vm => "needed by the VM".to_owned(),
    }
}

/// The instruction or the native method on top of the stack.
fn asking_instruction(context: &Context) -> Option<String> {
    let (method, bci) = context.walk(|frame| std::ops::ControlFlow::Break((frame.method, frame.bci)))?;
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
        // SAFETY: it keeps names and ids, and no pointer to a class.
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
        self.diagnostician.on_event(context, event);
        let notes = &mut *self.notes.lock();
        match event {
            Event::Loaded(_)
            | Event::Linked(_)
            | Event::Initializing(..)
            | Event::Initialized(_)
            | Event::InitializationFailed(_) => self.step(notes, context, event),
            Event::NewLoader(loader) => notes.meet(context, loader),
            Event::Asked { loader, name } => self.asked(notes, context, loader, name),
            Event::SupertypeNeeded { class, name } => {
                notes.needs.insert(context.id(), (name.to_vec(), format!("supertype of {}", class.dotted())));
            }
            Event::VerifierNeeds { method, name } => {
                notes.needs.insert(
                    context.id(),
                    (name.to_vec(), format!("verification of {}.{}", method.class(), method.name())),
                );
            }
            Event::Linking(class) => {
                let moment = self.moment(notes, context, class.name(), asking_instruction(context));
                notes.life(context, class).verified.get_or_insert(moment);
            }
            Event::Resolved { from, class }
                if class.file().is_some() && notes.life(context, class).resolved.is_none() =>
            {
                let moment = self.moment(notes, context, class.name(), Some(format!("a constant of {from}")));
                notes.life(context, class).resolved = Some(moment);
            }
            Event::Failed(_) => {
                // What the JDK tries on its own account is not the user's concern.
                let Some(case) =
                    self.diagnostician.pending_case(context).filter(|it| it.asker.is_some() || it.at_launch)
                else {
                    return;
                };
                let is_wanted = !case.is_probe() || !self.request.why.is_empty();
                if is_wanted && (case.is_probe() || notes.failures.len() < MAX_FAILURES) {
                    notes.failures.insert(format!("{:?}", case.identity()), case);
                }
            }
            _ => {}
        }
    }

    fn on_unload(&self, class: ClassRef) {
        self.steps.forget(class);
        let notes = &mut *self.notes.lock();
        if let Some(position) = notes.positions.remove(&class.id()) {
            notes.account.classes[position].unloaded = Some(self.now());
        }
    }

    fn on_uncaught(&self, t: &mut Thread, throwable: Handle) {
        self.diagnostician.on_uncaught(t, throwable);
    }

    fn on_halt(&self, context: &Context, world: &World, status: i32) {
        self.diagnostician.on_halt(context, world, status);
        self.steps.finish();
        let account = self.finish(context, world, status);
        let findings = account.findings.iter().filter(|it| !self.diagnostician.has_said(it)).collect();
        diagnose::print(&text::Telling { account: &account, request: &self.request, findings });
        let json = || serde_json::to_string(&account).expect("an account has no maps and no fallible parts");
        let results = [
            self.request.json.as_ref().map(|mut file| file.write_all((json() + "\n").as_bytes())),
            self.request.html.as_ref().map(|mut file| file.write_all(html::page(&json()).as_bytes())),
        ];
        for error in results.into_iter().flatten().filter_map(Result::err) {
            _ = writeln!(io::stderr(), "error: cannot write the account: {error}");
        }
    }
}
