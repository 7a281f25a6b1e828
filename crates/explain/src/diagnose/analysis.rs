//! Choosing the diagnosis for a recorded failure.

use std::cell::{OnceCell, RefCell};
use std::path::Path;
use std::rc::Rc;

use hashbrown::HashMap;
use ijen_classfile::JavaStr;
use ijen_loader::LoaderId;
use ijen_runtime::{Context, LoaderRef};
use indexmap::IndexSet;

use super::descriptions::ClassInfo;
use super::failure::{ExceptionKind, Fact, FailureRecord};
use super::launch::Launch;
use super::nearby::NearbyFiles;
use super::requests::RecentRequests;
use super::search_path::SearchPath;
use super::{Diagnosis, History, objects};

/// How many of the program's loaders are searched, the youngest first.
const MAX_LOADERS: usize = 64;

/// One pass of diagnosing failures. It opens each loader's files at most once.
pub(super) struct Analysis<'a> {
    pub context: &'a Context,
    pub launch: &'a Launch,
    pub history: &'a History,
    pub requests: &'a RecentRequests,
    searches: RefCell<HashMap<LoaderId, Rc<SearchPath>>>,
    /// The sources of class files that failed to become classes, each with its loader.
    undefined: RefCell<Vec<(LoaderId, String)>>,
    nearby: OnceCell<NearbyFiles>,
}

impl<'a> Analysis<'a> {
    pub fn new(context: &'a Context, launch: &'a Launch, history: &'a History, requests: &'a RecentRequests) -> Self {
        let searches = RefCell::default();
        Self { context, launch, history, requests, searches, undefined: RefCell::default(), nearby: OnceCell::new() }
    }

    /// The live loaders, apart from the boot loader.
    pub fn loaders(&self) -> impl Iterator<Item = LoaderRef> {
        let known = self.history.loaders.keys().rev().take(MAX_LOADERS).copied();
        // A snapshot has the built-in loaders before any event tells of them.
        let ids: IndexSet<_> = known.chain((1..=2).map(LoaderId)).collect();
        ids.into_iter().filter_map(|id| self.context.loader(id))
    }

    /// The files below the working folder.
    pub fn nearby(&self) -> &NearbyFiles {
        self.nearby.get_or_init(|| NearbyFiles::scan(Path::new("."), self.launch.release))
    }

    /// The search path of a loader, its parents' entries first.
    pub fn search(&self, loader: LoaderId) -> Rc<SearchPath> {
        let open = || {
            let mut search = SearchPath::new(self.launch.release);
            let ancestry = self.context.loader(loader).map(|loader| objects::ancestry(self.context, loader));
            for object in ancestry.into_iter().flatten().rev() {
                let loader = self.loaders().find(|it| it.object(self.context) == Some(object));
                for location in loader.map(|loader| self.module_locations(loader.id())).unwrap_or_default() {
                    search.add_url(&location);
                }
                if objects::is_application_loader(self.context, object) {
                    if let Some(class_path) = self.launch.effective_class_path() {
                        search.add_class_path(&class_path);
                    }
                    continue;
                }
                let urls = objects::urls(self.context, object);
                for url in &urls {
                    search.add_url(url);
                }
                if let Some(loader) = loader.filter(|_| urls.is_empty()) {
                    search.add_inferred(self.known_sources(loader));
                }
            }
            Rc::new(search)
        };
        self.searches.borrow_mut().entry(loader).or_insert_with(open).clone()
    }

    /// Where the modules of a loader are, apart from the JDK's.
    fn module_locations(&self, loader: LoaderId) -> Vec<String> {
        let runtime = self.context.runtime();
        let modules = runtime.modules().read();
        let own = modules.iter().filter(|(_, module)| module.loader() == loader);
        own.filter_map(|(_, module)| module.location().filter(|it| it.starts_with("file:")).map(str::to_owned))
            .collect()
    }

    /// Where a loader whose fields reveal no path has taken class files from.
    fn known_sources(&self, loader: LoaderRef) -> IndexSet<String> {
        let undefined = self.undefined.borrow();
        let mut sources: IndexSet<_> =
            undefined.iter().filter(|(id, _)| *id == loader.id()).map(|(_, it)| it.clone()).collect();
        loader.for_each_class(|class| {
            if let Some(source) = class.source().filter(|it| class.loader() == loader && !sources.contains(*it)) {
                sources.insert(source.to_owned());
            }
        });
        sources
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
        let failure = self.history.failures.wrapper_of(failure).unwrap_or(failure);
        let undefined = failure.definition().and_then(|class| Some((class.loader.id, class.source.clone()?)));
        self.undefined.borrow_mut().extend(undefined);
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
                Fact::Receiver { receiver, interface } => self.unrelated_receiver(failure, receiver, interface),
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
            ExceptionKind::UnsatisfiedLink => self.unsatisfied_link(failure),
            ExceptionKind::ServiceConfiguration => self.service_configuration(failure),
            ExceptionKind::Security => self.bad_signature(failure),
            _ => None,
        };
        specific.unwrap_or_else(|| general().into_iter().collect())
    }
}
