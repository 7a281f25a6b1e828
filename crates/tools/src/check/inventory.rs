//! Which entries hold which classes, and which copies are shadowed.

use std::path::Path;

use hashbrown::{DefaultHashBuilder, HashMap};
use ijen_classfile::JavaStr;
use ijen_loader::{ClassSource, FoundClass, SourceError, package_of};
use indexmap::IndexMap;
use rayon::prelude::*;

use super::program::{ARCHIVE_ROOTS, Program};
use super::{Cause, Finding, Severity};
use crate::Error;
use crate::jars::{Libraries, services_files};
use crate::offline::element_class;
use crate::report::{abbreviate, count};

/// A jar, folder or module that holds classes.
pub struct Entry<'a> {
    pub source: &'a dyn ClassSource,
    pub origin: String,
}

/// A services file.
#[derive(Clone)]
pub struct Listing {
    /// The jar or folder that has it.
    pub origin: String,
    pub service: String,
}

/// An index of all class files outside the JDK.
pub struct Inventory<'a> {
    pub program: &'a Program,
    pub libraries: Libraries,
    /// For each provider that a services file lists, the file.
    listings: HashMap<Vec<u8>, Listing>,
    /// The sources that hold classes, in search order.
    pub entries: Vec<Entry<'a>>,
    /// For each class name, the indexes of the entries that hold it.
    holders: IndexMap<Vec<u8>, Vec<usize>, DefaultHashBuilder>,
    /// For each package, the index of the first entry with a class in it.
    packages: HashMap<Vec<u8>, usize>,
}

impl<'a> Inventory<'a> {
    pub fn build(program: &'a Program) -> Result<Self, Error> {
        let sources = program.sources();
        let listed: Result<Vec<_>, SourceError> = sources.par_iter().map(|source| source.class_names()).collect();
        let mut inventory = Self {
            program,
            libraries: Libraries::read(sources.iter().copied(), str::to_owned),
            listings: listings(&sources),
            entries: Vec::new(),
            holders: IndexMap::default(),
            packages: HashMap::new(),
        };
        for (source, mut names) in sources.into_iter().zip(listed?) {
            names.retain(|name| !ARCHIVE_ROOTS.iter().any(|root| name.starts_with(root.as_bytes())));
            let Some(sample) = names.iter().find_map(|name| source.find(name).ok()?) else { continue };
            for name in names {
                inventory.packages.entry_ref(package_of(&name)).or_insert(inventory.entries.len());
                inventory.holders.entry(name).or_default().push(inventory.entries.len());
            }
            inventory.entries.push(Entry { source, origin: sample.origin.to_string() });
        }
        Ok(inventory)
    }

    /// The classes that are not shadowed, each with the index of its entry.
    pub fn visible_classes(&self) -> impl Iterator<Item = (&[u8], usize)> {
        let first_copies = self.holders.iter().map(|(name, holders)| (&**name, holders[0]));
        first_copies.filter(|&(name, entry)| self.hiding_module(name, entry).is_none())
    }

    /// The location of the module that owns the package of `name`, if that keeps the entry's copy from loading.
    fn hiding_module(&self, name: &[u8], entry: usize) -> Option<&str> {
        let module = self.program.vm.builtin().module_of(package_of(name))?;
        let origin = &self.entries[entry].origin;
        let supplies = || matches!(module.source.find(name), Ok(Some(found)) if *found.origin == **origin);
        (module.location != *origin && !supplies()).then_some(&module.location)
    }

    /// Every copy of a class, in search order.
    pub fn copies(&self, name: &[u8]) -> impl Iterator<Item = FoundClass> {
        self.holders
            .get(name)
            .into_iter()
            .flatten()
            .filter_map(move |&entry| self.entries[entry].source.find(name).ok()?)
    }

    /// Whether any entry has a class of this name.
    pub fn has(&self, name: &[u8]) -> bool {
        self.holders.contains_key(name)
    }

    /// The services file that lists `provider`.
    pub fn listing_of(&self, provider: &[u8]) -> Option<&Listing> {
        self.listings.get(provider)
    }

    /// The jar, folder or module from which the program gets the class `name`.
    pub fn source_of(&self, name: &[u8]) -> Option<String> {
        match self.program.loader.find_loaded(JavaStr(element_class(name))) {
            Some(class) => class.source().map(str::to_owned),
            None => self.program.locate(element_class(name)).map(|found| found.origin.to_string()),
        }
    }

    /// The names of all classes.
    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.holders.keys().map(|name| &**name)
    }

    /// The module, or else the first entry, that has the package of `class`.
    pub fn package_source(&self, class: &[u8]) -> Option<String> {
        let package = package_of(class);
        let module = self.program.vm.builtin().module_of(package).map(|module| &module.location);
        module.or_else(|| Some(&self.entries[*self.packages.get(package)?].origin)).cloned()
    }

    /// A finding for each pair of entries that hold different classes of one name.
    pub fn shadowing(&self) -> Vec<Finding> {
        let losers = |(name, holders): (&'_ Vec<u8>, &Vec<usize>)| -> Vec<((&str, usize), String)> {
            let bytes = |entry: usize| self.entries[entry].source.find(name).ok().flatten().map(|found| found.bytes);
            let dotted = || JavaStr(name).dotted();
            if let Some(module) = self.hiding_module(name, holders[0]) {
                return holders.iter().map(|&entry| ((module, entry), dotted())).collect();
            }
            if holders.len() == 1 || name.ends_with(b"/package-info") {
                return Vec::new();
            }
            let winner = self.entries[holders[0]].origin.as_str();
            let winning = bytes(holders[0]);
            holders[1..].iter().filter(|&&it| bytes(it) != winning).map(|&it| ((winner, it), dotted())).collect()
        };
        let all: Vec<_> = self.holders.iter().collect();
        let mut pairs: IndexMap<_, Vec<String>> = IndexMap::new();
        for (pair, class) in all.into_par_iter().flat_map_iter(losers).collect::<Vec<_>>() {
            pairs.entry(pair).or_default().push(class);
        }
        pairs.into_iter().map(|((winner, loser), classes)| self.shadow(winner, loser, &classes)).collect()
    }

    fn shadow(&self, winner: &str, loser: usize, classes: &[String]) -> Finding {
        let loser = &self.entries[loser].origin;
        let title = format!("{winner} shadows {} of {loser}", count(classes.len(), "class"));
        let mut notes = vec![abbreviate(classes)];
        if winner.starts_with("jrt:/") {
            notes.push("a package of a module is never looked for on the class path".to_owned());
        } else if self.program.has_wildcard && Path::new(winner).parent() == Path::new(loser).parent() {
            notes.push("a wildcard lists jars in directory order, so the other may win on another machine".to_owned());
        }
        Finding { supplier: Some(winner.to_owned()), notes, ..Finding::new(Severity::Warning, Cause::Shadowing, title) }
    }
}

fn listings(sources: &[&dyn ClassSource]) -> HashMap<Vec<u8>, Listing> {
    let mut all = HashMap::new();
    for (source, origin) in sources.iter().rev().filter_map(|source| Some((source, source.origin()?))) {
        for (service, providers) in services_files(*source) {
            let listing = Listing { origin: origin.to_string(), service: JavaStr(&service).dotted() };
            all.extend(providers.into_iter().map(|provider| (provider, listing.clone())));
        }
    }
    all
}
