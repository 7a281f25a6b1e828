//! The first failure of an initializer, which later errors only allude to.

use std::sync::Arc;

use hashbrown::HashMap;
use ijen_jdk::evidence;
use ijen_loader::LoaderId;
use ijen_runtime::{ClassRef, Context, Obj};

use super::Diagnosis;
use super::case::{Case, Kind, causes};
use super::facts::{self, Site, Subject};
use super::fields::thread_name;
use super::inquiry::Inquiry;

/// The classes that a handler can name to catch an `ExceptionInInitializerError`.
const WRAPPER: [&str; 4] =
    ["java/lang/ExceptionInInitializerError", "java/lang/LinkageError", "java/lang/Error", "java/lang/Throwable"];

pub struct FirstFailure {
    class: Subject,
    thread: String,
    /// Where the initializer was, unless that of a supertype failed.
    site: Option<Site>,
    trigger: Option<Site>,
    /// The exception and its causes, as text.
    summaries: Vec<String>,
    /// Those of them that have diagnoses of their own.
    chain: Vec<Case>,
    handler: Option<Site>,
}

impl FirstFailure {
    pub fn new(context: &Context, class: ClassRef, throwable: Obj<'_>, chain: Vec<Case>) -> Self {
        let summary = |it| match evidence::message(context, it) {
            Some(message) => format!("{}: {}", context.class_of(it), message.lines().next().unwrap_or_default()),
            None => context.class_of(it).to_string(),
        };
        let mut frames = causes(context, throwable).flat_map(|it| evidence::frames(context, it));
        let site = frames.find(|(method, _)| method.class() == class && method.name() == "<clinit>");
        Self {
            class: Subject::of(class),
            thread: thread_name(context),
            site: site.map(|(method, bci)| Site::new(method, bci)),
            trigger: Site::of_user(context),
            summaries: causes(context, throwable).map(summary).collect(),
            chain,
            handler: handler(context, context.class_of(throwable)),
        }
    }
}

/// The first handler on the stack that names the error, or what JVMS §5.5 step 11 wraps it in.
fn handler(context: &Context, thrown: ClassRef) -> Option<Site> {
    let catches = |name: ijen_classfile::JavaStr<'_>| match thrown.extends_boot_class("java/lang/Error") {
        true => thrown.superclasses().any(|class| class.name() == name),
        false => WRAPPER.iter().any(|wrapper| name == *wrapper),
    };
    facts::stack(context).into_iter().find_map(|(method, bci)| {
        let (class, code) = (method.class(), method.bytecode()?);
        let pool = &class.file()?.pool;
        let mut covering = code.handlers().filter(|it| (it.start.0..it.end.0).contains(&bci));
        let handler = covering.find(|it| it.catch_type.is_some_and(|index| catches(pool.class_name(index))))?;
        // Reflection and method handles only pass it on.
        let passes_on =
            [&b"jdk/internal/reflect/"[..], b"java/lang/invoke/"].iter().any(|it| class.name().starts_with(it));
        (!passes_on).then(|| Site::new(method, handler.handler.0))
    })
}

#[derive(Default)]
pub struct FirstFailures(HashMap<(LoaderId, Vec<u8>), Arc<FirstFailure>>);

impl FirstFailures {
    pub fn add(&mut self, context: &Context, first: FirstFailure) {
        if self.0.len().is_power_of_two() {
            self.0.retain(|(loader, _), _| context.loader(*loader).is_some());
        }
        self.0.insert((first.class.loader.id, first.class.name.clone()), Arc::new(first));
    }

    pub fn get(&self, class: ClassRef) -> Option<Arc<FirstFailure>> {
        self.0.get(&(class.loader().id(), class.name().to_vec())).cloned()
    }
}

impl Inquiry<'_> {
    pub(super) fn failed_initializer(&self, case: &Case, first: &FirstFailure) -> Vec<Diagnosis> {
        let FirstFailure { class, thread, site, trigger, summaries, chain, handler } = first;
        let at = site.as_ref().map(|site| format!(", in {site}")).unwrap_or_default();
        let why = [summaries.join(", caused by ")];
        let trigger = trigger.as_ref().map(|site| format!("it was begun by {}", site.located()));
        if case.kind == Kind::Initializer {
            return vec![
                Diagnosis::new(format!("the initializer of {} failed{at}", class.located())).note(why).note(trigger),
            ];
        }
        let headline =
            format!("{} exists, but its initializer failed earlier on thread \"{thread}\"{at}", class.located());
        let diagnosis = Diagnosis::new(headline)
            .note(why)
            .note(trigger)
            .note(handler.as_ref().map(|site| format!("that failure was caught in {site}")))
            .help("mend that first failure; an initializer is never run again".to_owned());
        let deeper = self.explain_chain(chain);
        [diagnosis].into_iter().chain(deeper).collect()
    }
}
