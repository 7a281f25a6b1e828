//! The original failure of a class initializer, which later `NoClassDefFoundError`s do not show.

use std::sync::Arc;

use hashbrown::HashMap;
use ijen_jdk::evidence;
use ijen_loader::LoaderId;
use ijen_runtime::{ClassRef, Context, Obj};

use super::Diagnosis;
use super::analysis::Analysis;
use super::descriptions::{self, ClassInfo, Site};
use super::failure::{ExceptionKind, FailureRecord, causes, summary};
use super::objects::thread_name;

/// The classes that a handler can name to catch an `ExceptionInInitializerError`.
const WRAPPER_CLASSES: [&str; 4] =
    ["java/lang/ExceptionInInitializerError", "java/lang/LinkageError", "java/lang/Error", "java/lang/Throwable"];

/// The exception that put a class in the erroneous state (JVMS §5.5 step 11).
pub struct InitializerFailure {
    class: ClassInfo,
    thread: String,
    /// The location in the initializer, or `None` if a supertype's initializer failed.
    site: Option<Site>,
    /// Where the root cause was thrown, if that is in another jar or folder.
    origin: Option<Site>,
    trigger: Option<Site>,
    /// The exception and its causes, as text.
    summaries: Vec<String>,
    /// The records of those exceptions that have diagnoses of their own.
    chain: Vec<FailureRecord>,
    handler: Option<Site>,
}

impl InitializerFailure {
    pub fn new(context: &Context, class: ClassRef, throwable: Obj<'_>, chain: Vec<FailureRecord>) -> Self {
        let mut frames = causes(context, throwable).flat_map(|it| evidence::frames(context, it));
        let site = frames.find(|(method, _)| method.class() == class && method.name() == "<clinit>");
        let root = causes(context, throwable).last().map(|it| evidence::frames(context, it)).unwrap_or_default();
        Self {
            origin: Site::user_frames(&root).next().filter(|it| it.source.as_deref() != class.source()),
            class: ClassInfo::of(class),
            thread: thread_name(context),
            site: site.map(|(method, bci)| Site::new(method, bci)),
            trigger: Site::innermost_user(context),
            summaries: causes(context, throwable).map(|it| summary(context, it)).collect(),
            chain,
            handler: handler(context, context.class_of(throwable)),
        }
    }
}

/// The first handler on the stack that names the error, or what JVMS §5.5 step 11 wraps it in.
fn handler(context: &Context, thrown: ClassRef) -> Option<Site> {
    let catches = |name: ijen_classfile::JavaStr<'_>| {
        if thrown.extends_boot_class("java/lang/Error") {
            thrown.superclasses().any(|class| class.name() == name)
        } else {
            WRAPPER_CLASSES.iter().any(|wrapper| name == *wrapper)
        }
    };
    descriptions::stack(context).into_iter().find_map(|(method, bci)| {
        let class = method.class();
        let code = method.bytecode()?;
        let pool = &class.file()?.pool;
        let mut covering = code.handlers().filter(|it| (it.start.0..it.end.0).contains(&bci));
        let handler = covering.find(|it| it.catch_type.is_some_and(|index| catches(pool.class_name(index))))?;
        // Reflection and method handles only pass it on.
        let passes_on =
            [&b"jdk/internal/reflect/"[..], b"java/lang/invoke/"].iter().any(|it| class.name().starts_with(it));
        (!passes_on).then(|| Site::new(method, handler.handler.0))
    })
}

/// The failed initializers, by loader and class name.
#[derive(Default)]
pub struct InitializerFailures(HashMap<(LoaderId, Vec<u8>), Arc<InitializerFailure>>);

impl InitializerFailures {
    pub fn add(&mut self, context: &Context, first: InitializerFailure) {
        if self.0.len().is_power_of_two() {
            self.0.retain(|(loader, _), _| context.loader(*loader).is_some());
        }
        self.0.insert((first.class.loader.id, first.class.name.clone()), Arc::new(first));
    }

    pub fn get(&self, class: ClassRef) -> Option<Arc<InitializerFailure>> {
        self.0.get(&(class.loader().id(), class.name().to_vec())).cloned()
    }
}

impl Analysis<'_> {
    pub(super) fn failed_initializer(&self, failure: &FailureRecord, first: &InitializerFailure) -> Vec<Diagnosis> {
        let InitializerFailure { class, thread, site, origin, trigger, summaries, chain, handler } = first;
        let at = site.as_ref().map(|site| format!(", in {site}")).unwrap_or_default();
        let origin = origin.as_ref().map(|site| format!("that was thrown in {}", site.with_location()));
        let why = [summaries.join(", caused by ")].into_iter().chain(origin);
        let trigger = trigger.as_ref().map(|site| format!("it was begun by {}", site.with_location()));
        if failure.kind == ExceptionKind::ExceptionInInitializer {
            return vec![
                Diagnosis::new(format!("the initializer of {} failed{at}", class.with_location()))
                    .about(class)
                    .note(why)
                    .note(trigger),
            ];
        }
        let headline =
            format!("{} exists, but its initializer failed earlier on thread \"{thread}\"{at}", class.with_location());
        let diagnosis = Diagnosis::new(headline)
            .about(class)
            .note(why)
            .note(trigger)
            .note(handler.as_ref().map(|site| format!("that failure was caught in {site}")))
            .help("mend that first failure; an initializer is never run again".to_owned());
        let deeper = self.explain_chain(chain);
        [diagnosis].into_iter().chain(deeper).collect()
    }
}
