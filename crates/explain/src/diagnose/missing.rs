//! A class that is not found: the main class, or one that it needs.

use std::path::Path;

use ijen_classfile::JavaStr;
use ijen_loader::{Image, Jar, LoaderId, package_of};
use ijen_vm::Entry;

use super::Diagnosis;
use super::analysis::{Analysis, Launch};
use super::descriptions::{display_path, parse};
use super::failure::{Fact, FailureRecord};
use super::search_path::SearchPath;
use crate::report::abbreviate;

/// How many skipped entries get a note each.
const MAX_SKIPPED: usize = 5;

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

impl Analysis<'_> {
    /// Explains a `ClassNotFoundException` or `NoClassDefFoundError`.
    pub(super) fn missing_class(&self, failure: &FailureRecord) -> Option<Diagnosis> {
        let (name, asked) = requested_class(failure);
        // An exception that the program made itself may have any message.
        let is_name = !name.is_empty() && !name.contains(char::is_whitespace);
        let loader = asked.or(failure.user_frame.as_ref().filter(|_| is_name).map(|site| site.loader))?;
        let search = self.search(loader);
        let dotted = name.replace('/', ".");
        let is_main = failure.at_launch && failure.is_probe();
        let headline = match (self.context.loader(loader), search.entries.len()) {
            (_, 1) if is_main => {
                format!("{dotted} is not in the class path's one entry, `{}`", search.entries[0].display())
            }
            (_, entries) if is_main => format!("{dotted} is in none of the {entries} class path entries"),
            (Some(loader), _) if asked.is_some() => format!("{dotted} not found by loader {loader}"),
            _ => format!("{dotted} not found"),
        };
        let mut skipped = search.skipped();
        if skipped.len() > MAX_SKIPPED {
            let more = skipped.split_off(MAX_SKIPPED).len();
            skipped.push(format!("{more} more entries are skipped"));
        }
        let mut diagnosis = Diagnosis::new(headline).note(reasons_needed(failure)).note(skipped);
        if is_main {
            diagnosis = diagnosis.help(self.misspelled_command(&search));
        }
        if let Some(copy) = search.copies(name.as_bytes()).next() {
            let note = format!("{} has it, on the path of the code's own loader or a parent", copy.location);
            let help = "the loader that was asked does not search there, or a module owns the package".to_owned();
            return Some(diagnosis.note([note]).help(help));
        }
        let advice =
            self.wrong_option(&name).or_else(|| self.in_other_loader(loader, &name)).or_else(|| self.in_jdk(&name));
        Some(if advice.is_some() {
            diagnosis.help(advice)
        } else {
            advise_from_nearby(diagnosis, &search, &name, is_main)
        })
    }

    /// Explains a class file that declares another name than its path implies.
    pub(super) fn wrong_name(&self, failure: &FailureRecord) -> Option<Diagnosis> {
        let subject =
            failure.definition().filter(|_| failure.facts.iter().any(|fact| matches!(fact, Fact::WrongName)))?;
        let declared = parse(&subject.bytes)?.name().dotted();
        let headline = format!("the file for {subject} in {} holds the class {declared}", subject.location());
        Some(Diagnosis::new(headline).help(format!(
            "call it {declared}, and put on the class path the folder that has {}.class below it",
            declared.replace('.', "/")
        )))
    }

    /// Advice for a main class that is really a file name, or part of a class path that the shell split.
    fn misspelled_command(&self, search: &SearchPath) -> Option<String> {
        let Entry::Class(word) = &self.launch.program.as_ref()?.entry else { return None };
        let word = word.to_string_lossy();
        let whole = format!("{} {}", search.entries.last()?.display(), word.split(':').next()?);
        if Path::new(whole.trim_end_matches('*')).exists() {
            return Some(format!("the shell split the class path at the space in `{whole}`; put it in quotes"));
        }
        if let Some(class) = word.strip_suffix(".class") {
            return Some(format!("give the name of a class and not of its file: `{}`", class.replace('/', ".")));
        }
        let advice = "run a jar with `-jar`; if the shell expanded `*` in the class path, put that in quotes";
        word.ends_with(".jar").then(|| format!("`{word}` was taken for the main class; {advice}"))
    }

    /// Advice for a class path option that `-jar` overrides, or that stands after the main class.
    fn wrong_option(&self, name: &str) -> Option<String> {
        let ignored = self.launch.jar().zip(self.launch.class_path.as_ref()).and_then(|(jar, class_path)| {
            let mut search = SearchPath::new(self.launch.release);
            search.add_class_path(class_path);
            let location = search.copies(name.as_bytes()).next()?.location;
            let jar = jar.display();
            Some(format!(
                "{location} has it, but `-jar` ignores `-cp` and CLASSPATH; list {jar} in `-cp` and name its main class"
            ))
        });
        ignored.or_else(|| self.launch.misplaced(&["-cp", "-classpath", "--class-path"]))
    }

    /// Advice for a class that another of the program's loaders can see.
    fn in_other_loader(&self, asked: LoaderId, name: &str) -> Option<String> {
        const MAX_LOADERS: usize = 64;
        let others =
            self.history.loaders.keys().rev().filter_map(|&id| self.context.loader(id)).filter(|it| it.id() != asked);
        others.take(MAX_LOADERS).find_map(|loader| {
            let loaded = self.loaded(loader.id(), name.as_bytes()).map(|class| class.location());
            let location =
                loaded.or_else(|| Some(self.search(loader.id()).copies(name.as_bytes()).next()?.location))?;
            Some(format!(
                "loader {loader} sees it in {location}, but is not asked; put that where the asking loader looks"
            ))
        })
    }

    /// Advice for a class that the JDK has removed, or has in a module that is not resolved.
    fn in_jdk(&self, name: &str) -> Option<String> {
        if let Some((_, release, advice)) = REMOVED.iter().find(|(prefix, ..)| name.starts_with(prefix)) {
            return Some(format!("the JDK has not had it since Java {release}; {advice}"));
        }
        let image = Image::open(self.launch.jdk.join("lib/modules")).ok()?;
        let module = image.module_of(package_of(name.as_bytes())).ok()??;
        Some(match image.find_in(module, name.as_bytes()) {
            Ok(Some(_)) => format!("it is in the JDK's module {module}; add `--add-modules {module}`"),
            _ => format!("Java {} has no such class in {module}; the code needs another JDK", self.launch.release),
        })
    }
}

/// An attribute that the manifest of the program's jar seems to have, but that does not count.
pub(super) fn dropped_attribute(launch: &Launch) -> Option<Diagnosis> {
    let jar = Jar::open(launch.jar()?, launch.release).ok()?;
    let manifest = jar.manifest().ok()??;
    let headline = format!("the manifest of {} loses its `{}`", jar.path().display(), manifest.dropped_attribute()?);
    let diagnosis =
        Diagnosis::new(headline).help("end the last line of META-INF/MANIFEST.MF with a line break".to_owned());
    Some(Diagnosis { is_warning: true, ..diagnosis })
}

/// The internal name of the missing class, and the loader that the VM asked for it.
fn requested_class(failure: &FailureRecord) -> (String, Option<LoaderId>) {
    if let Some(Fact::MissingClass { loader, name }) = failure.facts.first() {
        return (JavaStr(name).to_string().replace('.', "/"), Some(loader.id));
    }
    // Java code threw it. By convention, the message is the name of the class.
    let name = failure.message.replace('.', "/");
    let asked = failure.facts.iter().find_map(|fact| match fact {
        Fact::LoaderThrew { loader, name: requested } if requested == name.as_bytes() => Some(loader.id),
        _ => None,
    });
    (name, asked)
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
    let verb = if failure.is_probe() {
        "asked for by name in"
    } else if notes.is_empty() {
        "needed by"
    } else {
        "reached from"
    };
    notes.extend(failure.user_note(verb));
    notes
}

/// Adds advice from similar classes on the path, and from files below the working directory.
fn advise_from_nearby(diagnosis: Diagnosis, search: &SearchPath, name: &str, is_main: bool) -> Diagnosis {
    let names = search.names();
    let (package, simple) = name.rsplit_once('/').unwrap_or(("", name));
    let show = |(name, entry): &(String, usize)| {
        format!("{} in {}", JavaStr(name.as_bytes()).dotted(), display_path(&search.entries[*entry].to_string_lossy()))
    };
    let is_namesake = |other: &str| {
        if is_main {
            other.rsplit('/').next().is_some_and(|it| it.eq_ignore_ascii_case(simple))
        } else {
            other.eq_ignore_ascii_case(name)
                || other.replacen("jakarta/", "javax/", 1) == name.replacen("jakarta/", "javax/", 1)
        }
    };
    let nearby = search.nearby(name).map(|location| format!("{location} has it; add that to the class path"));
    let same_named: Vec<_> = names.iter().filter(|(other, _)| is_namesake(other)).map(show).collect();
    let same_named = (!same_named.is_empty()).then(|| format!("there is {}", abbreviate(&same_named)));
    let neighbour =
        names.iter().find(|(other, _)| !package.is_empty() && package_of(other.as_bytes()) == package.as_bytes());
    let neighbour = neighbour.map(|(_, entry)| {
        format!(
            "{} has its package but not this class, so it may be the wrong version",
            display_path(&search.entries[*entry].to_string_lossy())
        )
    });
    let last_resort = "add the jar or folder that has it to the class path".to_owned();
    diagnosis.help(nearby).help(same_named).help(neighbour).help(last_resort)
}
