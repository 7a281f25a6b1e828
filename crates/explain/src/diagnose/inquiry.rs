//! Choosing the diagnosis for a case.

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;

use hashbrown::HashMap;
use ijen_classfile::JavaStr;
use ijen_loader::LoaderId;
use ijen_runtime::Context;
use ijen_vm::{Entry, Installation, Options, Origin, Program};

use super::case::{Case, Fact, Kind};
use super::facts::Subject;
use super::search::Search;
use super::{Diagnosis, Memory, fields};

/// What a diagnosis needs to know of the command line.
pub struct Launch {
    pub(super) program: Option<Program>,
    /// As it was given, even if `-jar` replaces it.
    pub(super) class_path: Option<OsString>,
    pub(super) jdk: PathBuf,
    pub(super) release: u16,
    pub(super) chosen_by: Origin,
}

impl Launch {
    /// The launch of a VM with these options on this JDK.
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

    /// The class path that counts.
    pub(super) fn effective_class_path(&self) -> OsString {
        self.jar().or(self.class_path.as_ref()).cloned().unwrap_or_else(|| ".".into())
    }

    /// The first of the program's arguments that is one of these options of `java`, with the argument after it.
    pub(super) fn misplaced(&self, options: &[&str]) -> Option<String> {
        let words: Vec<_> = self.program.as_ref()?.arguments.iter().map(|word| word.to_string_lossy()).collect();
        let position = words.iter().position(|word| options.contains(&word.split('=').next().unwrap_or_default()))?;
        let length = if words[position].contains('=') { 1 } else { 2 };
        let option: Vec<&str> = words[position..].iter().take(length).map(|word| &**word).collect();
        let entry = if self.jar().is_some() { "the jar" } else { "the main class" };
        Some(format!("`{}` stands after {entry}, so the program got it; move it before", option.join(" ")))
    }
}

/// One round of diagnosing, which opens each loader's files once.
pub(super) struct Inquiry<'a> {
    pub context: &'a Context,
    pub launch: &'a Launch,
    pub memory: &'a Memory,
    searches: RefCell<HashMap<LoaderId, Rc<Search>>>,
}

impl<'a> Inquiry<'a> {
    pub fn new(context: &'a Context, launch: &'a Launch, memory: &'a Memory) -> Self {
        Self { context, launch, memory, searches: RefCell::default() }
    }

    /// Where a loader and its parents look, the parents first, as far as their fields tell.
    pub fn search(&self, loader: LoaderId) -> Rc<Search> {
        let open = || {
            let (context, mut search) = (self.context, Search::new(self.launch.release));
            let ancestry = context.loader(loader).map(|loader| fields::ancestry(context, loader));
            for object in ancestry.into_iter().flatten().rev() {
                if fields::is_application_loader(context, object) {
                    search.add_class_path(&self.launch.effective_class_path());
                } else {
                    fields::urls(context, object).iter().for_each(|url| search.add_url(url));
                }
            }
            Rc::new(search)
        };
        self.searches.borrow_mut().entry(loader).or_insert_with(open).clone()
    }

    /// The class that a loader has under a name already.
    pub fn loaded(&self, loader: LoaderId, name: &[u8]) -> Option<Subject> {
        self.context.loader(loader)?.find_loaded(JavaStr(name)).map(Subject::of)
    }

    /// That an initializer threw is worth saying only if nothing deeper is known.
    pub fn explain_chain(&self, chain: &[Case]) -> Vec<Diagnosis> {
        let (wrappers, others): (Vec<_>, Vec<_>) = chain.iter().partition(|case| case.kind == Kind::Initializer);
        let found: Vec<_> = others.into_iter().flat_map(|case| self.explain(case)).collect();
        if found.is_empty() { wrappers.into_iter().flat_map(|case| self.explain(case)).collect() } else { found }
    }

    fn explain(&self, case: &Case) -> Vec<Diagnosis> {
        let specific = case.facts.iter().find_map(|fact| {
            Some(match fact {
                Fact::Erroneous(first) => return Some(self.failed_initializer(case, first)),
                Fact::Member { lineage, name, descriptor } => self.missing_member(case, lineage, name, descriptor),
                Fact::Selection { lineage, declarer, name, descriptor } if case.kind == Kind::Abstract => {
                    self.unimplemented(case, lineage, declarer, name, descriptor)
                }
                Fact::Twins { object, found, wanted } => self.twins(case, object, found, wanted),
                Fact::Disagreement { reason, first, second, name } => {
                    self.disagreement(case, reason, [first, second], name)
                }
                Fact::Bound { loader, class, existing } => self.bound(loader, class, existing),
                Fact::Early(read) => read.diagnosis(false),
                _ => return None,
            })
            .map(|diagnosis| vec![diagnosis])
        });
        let general = || match case.kind {
            Kind::NotFound | Kind::Undefined => self.misnamed(case).or_else(|| self.missing_class(case)),
            Kind::Version => self.too_new(case),
            Kind::Invalid => self.invalid(case),
            Kind::Access => self.module_access(case).or_else(|| self.incompatible(case)),
            Kind::Incompatible | Kind::Abstract => self.incompatible(case),
            _ => None,
        };
        specific.unwrap_or_else(|| general().into_iter().collect())
    }
}
