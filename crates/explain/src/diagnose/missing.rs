//! A class that is not found: the main class, or one that it needs.

use ijen_classfile::JavaStr;
use ijen_loader::{ClassSource, Image, LoaderId, package_of};
use ijen_tools::jars::lost_versions;
use ijen_vm::ModuleOption;

use super::analysis::Analysis;
use super::descriptions::{display_path, is_jdk, parse};
use super::failure::{Fact, FailureRecord};
use super::packaging::MULTI_RELEASE_HELP;
use super::search_path::SearchPath;
use super::{Diagnosis, objects};
use crate::report::abbreviate;

/// How many skipped entries get a note each.
const MAX_SKIPPED: usize = 5;
const MAX_NESTING: usize = 3;

/// Classes that older JDKs had: the prefix of their names, the release that removed them, and what replaces them.
const REMOVED: &[(&str, u16, &str)] = &[
    ("javax/xml/bind/", 11, "add the JAXB 2.3 jars"),
    ("javax/xml/ws/", 11, "add the JAX-WS 2.3 jars"),
    ("javax/xml/soap/", 11, "add the SAAJ 1.4 jars"),
    ("javax/jws/", 11, "add the JAX-WS 2.3 jars"),
    ("javax/activation/", 11, "add the jakarta.activation 1.2 jar"),
    ("javax/annotation/PostConstruct", 11, "add the javax.annotation-api jar"),
    ("javax/annotation/PreDestroy", 11, "add the javax.annotation-api jar"),
    ("javax/annotation/Resource", 11, "add the javax.annotation-api jar"),
    ("org/omg/", 11, "add a CORBA library"),
    ("sun/misc/BASE64", 9, "use java.util.Base64"),
    ("jdk/nashorn/", 15, "use the org.openjdk.nashorn jars"),
];

/// A class that a loader has not found.
struct Missing<'a> {
    /// Its name, in internal form.
    name: &'a str,
    /// Its package's binary name.
    package: String,
    loader: LoaderId,
    search: &'a SearchPath,
    /// The jar or folder whose code refers to it.
    asker: Option<String>,
    is_main: bool,
}

impl Analysis<'_> {
    /// Explains a `ClassNotFoundException` or `NoClassDefFoundError`.
    pub(super) fn missing_class(&self, failure: &FailureRecord) -> Option<Diagnosis> {
        let name = failure.missing_name();
        let asked = failure.asked_loader(self.requests).and_then(|id| self.context.loader(id));
        // An exception that the program made itself may have any message.
        let is_name = !name.is_empty() && !name.contains(char::is_whitespace);
        let loader = asked.map(|it| it.id()).or(failure.user_frame.as_ref().filter(|_| is_name).map(|it| it.loader))?;
        let search = self.search(loader);
        let dotted = name.replace('/', ".");
        let is_main = failure.at_launch && failure.is_lookup();
        let headline = match (asked, &search.entries[..]) {
            (_, [entry]) if is_main => format!("{dotted} is not in the class path's one entry, `{}`", entry.display()),
            (_, entries) if is_main => format!("{dotted} is in none of the {} class path entries", entries.len()),
            (Some(loader), _) => format!("{dotted} not found by loader {loader}"),
            _ => format!("{dotted} not found"),
        };
        let package = JavaStr(package_of(name.as_bytes())).dotted();
        let missing = Missing { name: &name, package, loader, search: &search, asker: asker(failure), is_main };
        let diagnosis = Diagnosis { class: Some(dotted), ..Diagnosis::new(headline) }.note(reasons_needed(failure));
        if is_main && let Some(help) = self.launch.mistaken_main_class().or_else(|| self.mistaken_attribute(&missing)) {
            return Some(diagnosis.help(help));
        }
        if let Some(copy) = search.copies(name.as_bytes()).next() {
            let help = asked.and_then(|_| self.why_unseen(&missing));
            return Some(diagnosis.note([format!("{} has it", copy.location)]).help(help));
        }
        if let Some(help) = self.nested_namesake(&missing).or_else(|| self.in_jdk(&missing, asked.is_some())) {
            return Some(diagnosis.help(help));
        }
        let mut skipped = search.skipped(missing.asker.as_deref());
        if skipped.len() > MAX_SKIPPED {
            let more = skipped.split_off(MAX_SKIPPED).len();
            skipped.push(format!("{more} more entries are skipped"));
        }
        Some(self.advise(diagnosis.note(skipped), &missing))
    }

    /// Advice for a `Main-Class` that is in quotes, or is the name of a file.
    fn mistaken_attribute(&self, Missing { name, search, .. }: &Missing<'_>) -> Option<String> {
        let jar = self.launch.jar()?;
        let bare = name.trim_matches(['"', '\'', '“', '”']).trim_end_matches("/class").trim_end_matches("/java");
        (bare != *name && search.copies(bare.as_bytes()).next().is_some())
            .then(|| format!("write `Main-Class: {}` in the manifest of {}", bare.replace('/', "."), jar.display()))
    }

    /// Adds advice for a class that is nowhere on the loader's path.
    fn advise(&self, diagnosis: Diagnosis, missing: &Missing<'_>) -> Diagnosis {
        let Missing { name, package, search, .. } = missing;
        if let Some(help) = self.launch.unused_class_path(name).or_else(|| self.on_module_path(name)) {
            return diagnosis.help(help);
        }
        let is_lost = |source: &_| lost_versions(*source, self.launch.release).iter().any(|it| it == name);
        if let Some(jar) = search.sources().find(is_lost).and_then(|source| source.origin()) {
            let note = format!("{} has it only in META-INF/versions, which Java ignores", display_path(&jar));
            return diagnosis.note([note]).help(MULTI_RELEASE_HELP.to_owned());
        }
        let libraries = search.libraries();
        let advice = libraries.missing_class(missing.asker.as_deref(), package);
        // The note on a skipped entry has said more than that it is absent.
        let is_known = |note: &String| {
            note.split_once("`, which ")
                .is_some_and(|(entry, _)| diagnosis.notes.iter().any(|it| it.starts_with(entry)))
        };
        let notes: Vec<_> = advice.notes.into_iter().filter(|note| !is_known(note)).collect();
        let diagnosis = diagnosis.note(notes);
        let elsewhere = self.in_other_loader(missing);
        let nearby = self.nearby().holder(name);
        let namesakes = namesakes(missing);
        // With the package on the path, a copy elsewhere does not show whether to add that or to replace a jar.
        if !libraries.holders(package).is_empty() && !missing.is_main {
            let nearby = nearby.map(|location| format!("{location}, which is not on the path, has it"));
            return diagnosis.note(namesakes).note(elsewhere.or(nearby)).help(advice.help);
        }
        let path = self.path_of(missing.loader);
        let removed = REMOVED.iter().find(|(prefix, ..)| name.starts_with(prefix));
        diagnosis
            .help(elsewhere.map(|it| format!("{it}; either {path} lacks its jar, or that loader should be asked")))
            .help(nearby.map(|location| format!("{location} has it; add that to {path}")))
            .help(namesakes)
            .help(removed.map(|(_, release, advice)| format!("the JDK has not had it since Java {release}; {advice}")))
            .help(advice.help)
    }

    /// What a user calls the path of a loader.
    fn path_of(&self, loader: LoaderId) -> String {
        let Some(loader) = self.context.loader(loader) else { return "the loader's path".to_owned() };
        match self.launch.jar() {
            _ if !self.is_application_loader(loader.id()) => format!("the path of loader {loader}"),
            Some(jar) if self.launch.place_for_options().starts_with("before") => {
                format!("the Class-Path of {}", jar.display())
            }
            _ => "the class path".to_owned(),
        }
    }

    fn is_application_loader(&self, loader: LoaderId) -> bool {
        let object = self.context.loader(loader).and_then(|loader| loader.object(self.context));
        object.is_some_and(|object| objects::is_application_loader(self.context, object))
    }

    /// The named module that has this package, in any loader that `is_asked`.
    fn module_with(&self, package: &[u8], is_asked: impl Fn(LoaderId) -> bool) -> Option<String> {
        let runtime = self.context.runtime();
        let modules = runtime.modules().read();
        let mut owners = modules.iter().filter(|(id, it)| modules.of_package(it.loader(), package) == Some(*id));
        owners.find(|(_, module)| is_asked(module.loader())).and_then(|(_, it)| it.name().map(str::to_owned))
    }

    /// Advice for a class that a loader has not found, although it or a parent has it on its path.
    fn why_unseen(&self, Missing { name, package, loader, .. }: &Missing<'_>) -> Option<String> {
        let object = self.context.loader(*loader).and_then(|loader| loader.object(self.context));
        if object.is_some_and(|object| objects::is_closed(self.context, object)) {
            return Some("the loader has been closed; stop the code that still uses it, or close it later".to_owned());
        }
        if let Some(module) = self.module_with(package_of(name.as_bytes()), |_| self.is_application_loader(*loader)) {
            return Some(format!("the module {module} owns {package}, so no other place is searched for it"));
        }
        self.may_not_delegate(*loader).then(|| not_delegated(package))
    }

    /// Explains a class file that declares another name than its path implies.
    pub(super) fn wrong_name(&self, failure: &FailureRecord) -> Option<Diagnosis> {
        let subject =
            failure.definition().filter(|_| failure.facts.iter().any(|fact| matches!(fact, Fact::WrongName)))?;
        let declared = parse(&subject.bytes)?.name().dotted();
        let headline = format!("the file for {subject} in {} holds the class {declared}", subject.location());
        Some(Diagnosis::new(headline).about(subject).help(format!(
            "call it {declared}, and put on the class path the folder that has {}.class below it",
            declared.replace('.', "/")
        )))
    }

    /// Advice for a class in a module of the module path that is not resolved.
    fn on_module_path(&self, name: &str) -> Option<String> {
        let mut search = SearchPath::new(self.launch.release);
        search.add_module_path(self.launch.values(ModuleOption::ModulePath).next_back()?);
        let location = search.copies(name.as_bytes()).next()?.location;
        self.module_with(package_of(name.as_bytes()), |_| true).is_none().then(|| {
            format!(
                "{location} has it, but its module is not resolved; require it, or put `--add-modules=ALL-MODULE-PATH` {}",
                self.launch.place_for_options()
            )
        })
    }

    /// A sentence on another of the program's loaders that can see the class.
    fn in_other_loader(&self, &Missing { name, loader: asked, .. }: &Missing<'_>) -> Option<String> {
        self.loaders().filter(|it| it.id() != asked).find_map(|loader| {
            let loaded = self.loaded(loader.id(), name.as_bytes()).map(|class| class.location());
            let location =
                loaded.or_else(|| Some(self.search(loader.id()).copies(name.as_bytes()).next()?.location))?;
            Some(format!("loader {loader} sees it in {location}"))
        })
    }

    /// Advice for a class of one of the JDK's packages.
    fn in_jdk(&self, Missing { name, package, loader, .. }: &Missing<'_>, is_loader_known: bool) -> Option<String> {
        let image = Image::open(self.launch.jdk.join("lib/modules")).ok()?;
        let module = image.module_of(package_of(name.as_bytes())).ok()??;
        if !matches!(image.find_in(module, name.as_bytes()), Ok(Some(_))) {
            let is_removed = REMOVED.iter().any(|(prefix, ..)| name.starts_with(prefix));
            let release = self.launch.release;
            return (!is_removed).then(|| {
                format!("{module} of Java {release} lacks it: either the name is wrong, or it needs another JDK")
            });
        }
        if self.module_with(package_of(name.as_bytes()), |_| true).is_none() {
            let place = self.launch.place_for_options();
            return Some(format!("it is in the JDK's module {module}; put `--add-modules={module}` {place}"));
        }
        let cause = if self.may_not_delegate(*loader) {
            not_delegated(package)
        } else {
            "a name to look up has dots, not slashes, and needs a loader that sees that module".to_owned()
        };
        is_loader_known.then(|| format!("the JDK's module {module} has it, but {cause}"))
    }

    /// The JDK's loaders always delegate.
    fn may_not_delegate(&self, loader: LoaderId) -> bool {
        let chain = self.context.loader(loader).map(|it| objects::ancestry(self.context, it)).unwrap_or_default();
        chain.iter().any(|&it| !is_jdk(self.context.class_of(it)))
    }

    /// Advice for a nested class that was named as in source code.
    fn nested_namesake(&self, Missing { name, search, .. }: &Missing<'_>) -> Option<String> {
        let image = Image::open(self.launch.jdk.join("lib/modules")).ok()?;
        let mut names = name.rmatch_indices('/').take(MAX_NESTING).map(|(at, _)| {
            let (outer, nested) = name.split_at(at);
            format!("{outer}{}", nested.replace('/', "$"))
        });
        let exists = |name: &[u8]| search.copies(name).next().is_some() || matches!(image.find(name), Ok(Some(_)));
        let nested = names.find(|name| exists(name.as_bytes()))?;
        Some(format!("there is a nested class, whose name is {}", nested.replace('/', ".")))
    }
}

fn not_delegated(package: &str) -> String {
    format!("the loader does not delegate {package}; let it ask its parent, which in OSGi takes an Import-Package")
}

/// The jar or folder whose code refers to the missing class. One that is looked up by name may be anyone's.
fn asker(failure: &FailureRecord) -> Option<String> {
    let linked = failure.facts.iter().find_map(|fact| match fact {
        Fact::Definition(class) | Fact::Verification { class, .. } => Some(class.location()),
        _ => None,
    });
    let running = failure.user_frame.as_ref().filter(|_| !failure.is_lookup() && !failure.in_reflection);
    linked.or_else(|| Some(display_path(running?.source.as_ref()?)))
}

/// Notes on why the class was needed, innermost first.
fn reasons_needed(failure: &FailureRecord) -> Vec<String> {
    let mut notes = Vec::new();
    for fact in &failure.facts {
        match fact {
            Fact::Definition(class) if notes.is_empty() => {
                notes.push(format!("needed as a supertype of {}", class.with_location()))
            }
            Fact::Verification { method, .. } => {
                notes.push(format!("needed to verify {}, whether or not that runs", method.with_location()));
                break;
            }
            _ => {}
        }
    }
    if failure.in_reflection && notes.is_empty() {
        notes.push("needed by reflection, to list the members of a class that has it in a signature".to_owned());
    }
    let verb = if failure.is_lookup() {
        "asked for by name in"
    } else if notes.is_empty() {
        "needed by"
    } else {
        "reached from"
    };
    notes.extend(failure.user_note(verb));
    notes
}

/// A sentence on the classes whose names differ only in case, in `javax` for `jakarta`, or for a main class in the
/// package.
fn namesakes(&Missing { name, search, is_main, .. }: &Missing<'_>) -> Option<String> {
    let simple = name.rsplit('/').next()?;
    let is_namesake = |other: &str| {
        if is_main {
            other.rsplit('/').next().is_some_and(|it| it.eq_ignore_ascii_case(simple))
        } else {
            let rest = |name| ["jakarta/", "javax/"].iter().find_map(|prefix| str::strip_prefix(name, prefix));
            other.eq_ignore_ascii_case(name) || rest(name).is_some_and(|it| rest(other) == Some(it))
        }
    };
    let found = search.names().iter().filter(|(other, _)| is_namesake(other));
    let found: Vec<_> = found.map(|(other, location)| format!("{} in {location}", other.replace('/', "."))).collect();
    (!found.is_empty()).then(|| format!("there is {}", abbreviate(&found)))
}
