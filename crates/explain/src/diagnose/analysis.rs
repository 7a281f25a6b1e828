//! Choosing the diagnosis for a recorded failure.

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;

use hashbrown::HashMap;
use ijen_classfile::JavaStr;
use ijen_loader::LoaderId;
use ijen_runtime::Context;
use ijen_vm::{Entry, Installation, Options, Origin, Program};

use super::descriptions::ClassInfo;
use super::failure::{ExceptionKind, Fact, FailureRecord};
use super::search_path::SearchPath;
use super::{Diagnosis, History, objects};

/// What a diagnosis needs to know of the command line.
pub struct Launch {
    pub(super) program: Option<Program>,
    /// The class path as it was given, even if `-jar` overrides it.
    pub(super) class_path: Option<OsString>,
    pub(super) jdk: PathBuf,
    pub(super) release: u16,
    pub(super) chosen_by: Origin,
}

impl Launch {
    /// Describes the launch of a VM with these options on this JDK.
    pub fn new(options: &Options, jdk: &Installation) -> Self {
        Self {
            program: options.program.clone(),
            class_path: options.class_path.clone(),
            jdk: jdk.home().to_owned(),
            release: jdk.release(),
            chosen_by: jdk.origin(),
        }
    }

    pub(super) fn jar(&self) -> Option<&OsString> {
        if let Entry::Jar(path) = &self.program.as_ref()?.entry { Some(path) } else { None }
    }

    /// The class path that the application loader uses.
    pub(super) fn effective_class_path(&self) -> OsString {
        self.jar().or(self.class_path.as_ref()).cloned().unwrap_or_else(|| ".".into())
    }

    /// Advice for the case that one of these `java` options stands among the program's own arguments.
    pub(super) fn misplaced(&self, options: &[&str]) -> Option<String> {
        let words: Vec<_> = self.program.as_ref()?.arguments.iter().map(|word| word.to_string_lossy()).collect();
        let position = words.iter().position(|word| options.contains(&word.split('=').next().unwrap_or_default()))?;
        let length = if words[position].contains('=') { 1 } else { 2 };
        let option: Vec<&str> = words[position..].iter().take(length).map(|word| &**word).collect();
        let entry = if self.jar().is_some() { "the jar" } else { "the main class" };
        Some(format!("`{}` stands after {entry}, so the program got it; move it before", option.join(" ")))
    }
}

/// One pass of diagnosing failures. It opens each loader's files at most once.
pub(super) struct Analysis<'a> {
    pub context: &'a Context,
    pub launch: &'a Launch,
    pub history: &'a History,
    searches: RefCell<HashMap<LoaderId, Rc<SearchPath>>>,
}

impl<'a> Analysis<'a> {
    pub fn new(context: &'a Context, launch: &'a Launch, history: &'a History) -> Self {
        Self { context, launch, history, searches: RefCell::default() }
    }

    /// The search path of a loader, its parents' entries first, as far as their fields reveal it.
    pub fn search(&self, loader: LoaderId) -> Rc<SearchPath> {
        let open = || {
            let context = self.context;
            let mut search = SearchPath::new(self.launch.release);
            let ancestry = context.loader(loader).map(|loader| objects::ancestry(context, loader));
            for object in ancestry.into_iter().flatten().rev() {
                if objects::is_application_loader(context, object) {
                    search.add_class_path(&self.launch.effective_class_path());
                } else {
                    for url in objects::urls(context, object).iter() {
                        search.add_url(url);
                    }
                }
            }
            Rc::new(search)
        };
        self.searches.borrow_mut().entry(loader).or_insert_with(open).clone()
    }

    /// The class that `loader` has already loaded under `name`.
    pub fn loaded(&self, loader: LoaderId, name: &[u8]) -> Option<ClassInfo> {
        self.context.loader(loader)?.find_loaded(JavaStr(name)).map(ClassInfo::of)
    }

    /// Explains an exception and its causes. An `ExceptionInInitializerError` is explained only if no other is.
    pub fn explain_chain(&self, chain: &[FailureRecord]) -> Vec<Diagnosis> {
        let (wrappers, others): (Vec<_>, Vec<_>) =
            chain.iter().partition(|failure| failure.kind == ExceptionKind::ExceptionInInitializer);
        let found: Vec<_> = others.into_iter().flat_map(|failure| self.explain(failure)).collect();
        if found.is_empty() { wrappers.into_iter().flat_map(|failure| self.explain(failure)).collect() } else { found }
    }

    fn explain(&self, failure: &FailureRecord) -> Vec<Diagnosis> {
        let specific = failure.facts.iter().find_map(|fact| {
            Some(match fact {
                Fact::Erroneous(first) => return Some(self.failed_initializer(failure, first)),
                Fact::Member { hierarchy, name, descriptor } => {
                    self.missing_member(failure, hierarchy, name, descriptor)
                }
                Fact::Selection { hierarchy, declarer, name, descriptor }
                    if failure.kind == ExceptionKind::AbstractMethod =>
                {
                    self.unimplemented(failure, hierarchy, declarer, name, descriptor)
                }
                Fact::DuplicateClass { object, found, wanted } => self.duplicate_class(failure, object, found, wanted),
                Fact::ConstraintViolation { reason, first, second, name } => {
                    self.constraint_violation(failure, reason, [first, second], name)
                }
                Fact::ConstrainedLoad { loader, class, existing } => self.constrained_load(loader, class, existing),
                Fact::EarlyRead(read) => read.diagnosis(false),
                _ => return None,
            })
            .map(|diagnosis| vec![diagnosis])
        });
        let general = || match failure.kind {
            ExceptionKind::ClassNotFound | ExceptionKind::NoClassDefFound => {
                self.wrong_name(failure).or_else(|| self.missing_class(failure))
            }
            ExceptionKind::UnsupportedVersion => self.unsupported_version(failure),
            ExceptionKind::InvalidClass => self.invalid_class(failure),
            ExceptionKind::IllegalAccess => self.module_access(failure).or_else(|| self.incompatible(failure)),
            ExceptionKind::IncompatibleClassChange | ExceptionKind::AbstractMethod => self.incompatible(failure),
            _ => None,
        };
        specific.unwrap_or_else(|| general().into_iter().collect())
    }
}
