//! What a program has swallowed before it fails with no diagnosis. Most of that is harmless, so each finding needs
//! evidence of its own, and is only a warning.

use std::fs;

use hashbrown::HashSet;
use ijen_classfile::JavaStr;
use ijen_jdk::evidence;
use ijen_loader::{LoaderId, package_of};
use ijen_runtime::{ClassRef, Context, Obj};
use ijen_tools::jars::{services_files, steering_annotations};

use super::Diagnosis;
use super::analysis::Analysis;
use super::descriptions::{ClassInfo, Site, display_path, is_jdk};
use super::failure::{ExceptionKind, Fact, FailureRecord, causes};
use super::probes::Handling;
use super::requests::RecentRequests;
use super::search_path::SearchPath;

/// How many of the latest errors are examined.
const MAX_EXAMINED: usize = 64;
/// How many of the latest probes are examined. Each costs the reading of a jar.
const MAX_PROBES: usize = 4;
/// How many of the class names in the messages of reported exceptions are kept.
const MAX_NAMED: usize = 8;
const MAX_THROWER_FRAMES: usize = 2;
const MAX_WARNINGS: usize = 3;
/// How many of the program's arguments are examined, and the size in bytes up to which one may be a script.
const MAX_ARGUMENTS: usize = 16;
const MAX_SCRIPT: u64 = 256 << 10;

/// What the reported exceptions suggest that are no errors of linking.
#[derive(Default)]
pub(super) struct Clues {
    /// The latest lookups of classes that their messages name, whether or not those failed.
    named: Vec<FailureRecord>,
    /// Where a copy of ASM has refused a class file for its version.
    old_reader: Option<Site>,
    /// The innermost frames of the latest one, as far as they are of one class.
    thrower: Vec<Site>,
}

impl Clues {
    pub fn add(&mut self, context: &Context, throwable: Obj<'_>, requests: &RecentRequests) {
        for cause in causes(context, throwable) {
            let class = context.class_of(cause);
            let message = evidence::message(context, cause).unwrap_or_default();
            // A bundle is looked for as a class first, but is usually a file.
            if !class.extends_boot_class("java/util/MissingResourceException") {
                self.named.extend(class_names(&message).take(MAX_WARNINGS).filter_map(|it| lookup_of(it, requests)));
            }
            // ASM gives no message before its version 6.1. Many jars bundle it, in a package of their own.
            let may_be_refusal = message.is_empty() || message.starts_with("Unsupported class file major version");
            if may_be_refusal
                && class.name() == "java/lang/IllegalArgumentException"
                && let Some(&(method, bci)) = evidence::frames(context, cause).first()
                && method.is_constructor()
                && method.class().name().ends_with(b"/ClassReader")
                && !is_jdk(method.class())
            {
                self.old_reader = Some(Site::new(method, bci));
            }
        }
        let frames = causes(context, throwable).last().map(|root| evidence::frames(context, root)).unwrap_or_default();
        let mut sites = Site::user_frames(&frames).peekable();
        let class = sites.peek().map(|site| site.class.clone());
        self.thrower = sites.take(MAX_THROWER_FRAMES).take_while(|site| Some(&site.class) == class.as_ref()).collect();
        self.named.drain(..self.named.len().saturating_sub(MAX_NAMED));
    }

    fn old_reader(&self, release: u16) -> Option<Diagnosis> {
        let site = self.old_reader.as_ref()?;
        let jar = display_path(site.source.as_ref()?);
        let diagnosis = Diagnosis::new(format!("{} ({jar}) has refused a class file as too new", site.class))
            .help(format!("update {jar}, or give it older classes; those of this JDK are for Java {release}"));
        Some(diagnosis.suspected("the program reported this, which may be why it failed"))
    }
}

/// The latest request for the class with this binary name.
fn lookup_of(name: &str, requests: &RecentRequests) -> Option<FailureRecord> {
    Some(FailureRecord::lookup(name, requests.get(name.replace('.', "/").as_bytes())?))
}

/// The words of `text` that look like binary names. `p.Outer.Inner` is none, though frameworks try it as one.
fn class_names(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !"._$".contains(letter));
    words.map(|word| word.trim_end_matches('.')).filter(|word| {
        word.rsplit_once('.').is_some_and(|(package, simple)| {
            simple.starts_with(char::is_uppercase) && package.split('.').all(|it| it.starts_with(char::is_lowercase))
        })
    })
}

/// The classes that a script uses directly. A name in quotes may be a probe's, and `env.HOME` is a property.
fn used_classes(script: &str) -> impl Iterator<Item = &str> {
    let is_class = |name: &&str| {
        name.rsplit_once('.')
            .is_some_and(|(package, simple)| package.contains('.') && simple.contains(char::is_lowercase))
    };
    script.lines().flat_map(|line| line.split(['"', '\'']).step_by(2)).flat_map(class_names).filter(is_class)
}

impl Analysis<'_> {
    /// The likeliest causes of the program's failure, one for each remedy.
    pub(super) fn swallowed(&self) -> Vec<Diagnosis> {
        let mut seen = HashSet::new();
        let clues = &self.history.clues;
        let latest = || self.history.failures.newest_first();
        let errors = latest().filter(|it| matches!(it.handling, Some(Handling::Caught | Handling::Abandoned)));
        let mut errors: Vec<_> = errors.filter(|it| seen.insert(it.identity())).take(MAX_EXAMINED).collect();
        errors.sort_by_key(|it| it.handling != Some(Handling::Abandoned));
        let errors = errors.into_iter().filter(|it| it.handling == Some(Handling::Abandoned) || self.shows_fault(it));
        let probes = latest().filter(|it| it.user_frame.is_some());
        let probes = probes.filter(|it| it.is_lookup() || it.handling == Some(Handling::Expected)).take(MAX_PROBES);
        let caught = errors.chain(probes.filter(|it| self.is_required_by_prober(it)));
        let caught = caught.flat_map(|it| self.explain_chain(std::slice::from_ref(it)));
        let caught = caught.map(|it| it.suspected("the program caught this error, which may be why it failed"));
        let named = clues.named.iter().rev().filter_map(|it| self.named_class(it));
        let annotated = self.context.loaded_classes().into_iter().flat_map(|class| self.ignored_annotations(class));
        let given = self.launch.arguments().into_iter().take(MAX_ARGUMENTS).flat_map(|it| self.given_classes(&it));
        let unprovided = clues.thrower.iter().filter_map(|site| self.unprovided_service(site));
        let unprovided = unprovided.map(|it| it.suspected("that code threw an exception, so this may be why"));
        let mut remedies = HashSet::new();
        let all = named
            .chain(clues.old_reader(self.launch.release))
            .chain(caught)
            .chain(annotated)
            .chain(given)
            .chain(unprovided);
        let distinct = all.filter(|it| remedies.insert((it.help.clone(), it.package().map(str::to_owned))));
        let found: Vec<_> = distinct.take(MAX_WARNINGS).collect();
        if found.is_empty() { self.incomplete_project().into_iter().collect() } else { found }
    }

    /// A warning if the code that threw lacks a part of its own project. Frameworks find such parts by their files.
    fn incomplete_project(&self) -> Option<Diagnosis> {
        let site = self.history.clues.thrower.first()?;
        let jar = display_path(site.source.as_ref()?);
        let absent = self.search(site.loader).libraries().absent_siblings(&jar)?;
        let diagnosis = Diagnosis::new(format!("{jar} runs without another jar of its project"))
            .note([absent])
            .help("either that jar is missing, or it was left out on purpose".to_owned());
        Some(diagnosis.suspected(&format!("{site} threw an exception, so this may be why")))
    }

    /// Whether an error shows that a jar is wrong or missing, and not just that something optional is absent.
    fn shows_fault(&self, failure: &FailureRecord) -> bool {
        match failure.facts.first() {
            Some(Fact::Member { hierarchy, .. }) => !hierarchy[0].is_jdk,
            Some(Fact::Selection { .. }) => failure.kind == ExceptionKind::AbstractMethod,
            Some(Fact::MissingClass { loader, name }) => {
                let package = JavaStr(package_of(name)).dotted();
                let search = self.search(loader.id);
                let libraries = search.libraries();
                !libraries.holders(&package).is_empty() || libraries.requirement(&package).is_some()
            }
            _ => false,
        }
    }

    /// Whether a probe has missed a package that the POM of the probing jar requires.
    fn is_required_by_prober(&self, probe: &FailureRecord) -> bool {
        let Some(Site { source: Some(source), loader, .. }) = &probe.user_frame else { return false };
        if !matches!(probe.kind, ExceptionKind::ClassNotFound | ExceptionKind::NoClassDefFound) {
            return false;
        }
        let package = JavaStr(package_of(probe.missing_name().as_bytes())).dotted();
        let is_required = |path: &SearchPath| {
            path.libraries().requirement(&package).is_some() && path.libraries().holders(&package).is_empty()
        };
        let mut jar = SearchPath::new(self.launch.release);
        jar.add_url(source);
        is_required(&jar) && is_required(&self.search(*loader))
    }

    /// A warning about a class that an exception names: it is absent, or its jar does not fit a provider.
    fn named_class(&self, lookup: &FailureRecord) -> Option<Diagnosis> {
        if self.is_absent(lookup) {
            let reason = "an exception of the program names it, so it may be why that failed";
            return Some(self.missing_class(lookup)?.suspected(reason));
        }
        let class = self.loaded(lookup.asked?, lookup.missing_name().as_bytes()).filter(|it| !it.is_jdk)?;
        let search = self.search(class.loader.id);
        let supplier = class.location();
        let mut offers = search.sources().flat_map(|jar| services_files(jar).into_iter().map(move |it| (jar, it.0)));
        let (jar, service) = offers.find(|(_, service)| {
            search.copies(service).next().is_none()
                && search.libraries().holders(&JavaStr(package_of(service)).dotted()).contains(&supplier)
        })?;
        let diagnosis = self.missing_class(&FailureRecord::lookup(&JavaStr(&service).dotted(), class.loader.id))?;
        let offer = format!("{} provides this service, and so goes unused", display_path(&jar.origin()?));
        let reason = format!("an exception of the program names {class} of {supplier}, so this may be why that failed");
        Some(diagnosis.note([offer]).suspected(&reason))
    }

    /// The classes that were asked for in vain, and that an argument names or the script in that file uses.
    fn given_classes(&self, argument: &str) -> Vec<Diagnosis> {
        let is_script = fs::metadata(argument).is_ok_and(|file| file.is_file() && file.len() <= MAX_SCRIPT);
        let script = if is_script { fs::read_to_string(argument).ok() } else { None };
        let user = if script.is_some() { argument } else { "the command line" };
        let reason = format!("{user} names it and the program looked for it, so it may be why that failed");
        let mut seen = HashSet::new();
        let names = used_classes(script.as_deref().unwrap_or(argument)).filter(|&name| seen.insert(name));
        let absent = names.filter_map(|name| lookup_of(name, self.requests)).filter(|it| self.is_absent(it));
        absent.take(MAX_WARNINGS).filter_map(|it| self.missing_class(&it)).map(|it| it.suspected(&reason)).collect()
    }

    /// Whether no loader has loaded the class of a lookup, and the one that was asked cannot.
    fn is_absent(&self, lookup: &FailureRecord) -> bool {
        let name = lookup.missing_name();
        let mut loaders = self.loaders().map(|it| it.id()).chain([LoaderId::BOOT]).chain(lookup.asked);
        loaders.all(|loader| self.loaded(loader, name.as_bytes()).is_none())
            && lookup.asked.is_some_and(|loader| self.search(loader).copies(name.as_bytes()).next().is_none())
    }

    /// The annotations of one of the application's own classes that reflection has dropped for want of their types.
    fn ignored_annotations(&self, class: ClassRef) -> Vec<Diagnosis> {
        let is_own =
            !is_jdk(class) && class.source().is_some_and(|it| !it.trim_end_matches(['!', '/']).ends_with(".jar"));
        let names = class.file().filter(|_| is_own).map(steering_annotations).unwrap_or_default();
        let asked = names.iter().filter(|name| self.requests.get(name).is_some());
        let lookups = asked.map(|name| FailureRecord::lookup(&name.dotted(), class.loader().id()));
        let diagnoses = lookups.filter(|it| self.is_absent(it)).filter_map(|it| self.missing_class(&it));
        let note = || {
            let class = ClassInfo::of(class).with_location();
            format!("Java ignores this annotation of {class}, which may be why the program failed")
        };
        diagnoses.map(|it| it.suspected(&note())).collect()
    }
}

impl Diagnosis {
    fn suspected(self, reason: &str) -> Self {
        Self { is_warning: true, ..self.note([reason.to_owned()]) }
    }

    fn package(&self) -> Option<&str> {
        Some(self.class.as_ref()?.rsplit_once('.')?.0)
    }
}
