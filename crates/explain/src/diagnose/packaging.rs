//! Jars that were packed badly: their manifests, signatures and versioned classes.

use ijen_classfile::JavaStr;
use ijen_jdk::evidence;
use ijen_loader::{ClassSource, Fault, Jar, Manifest};
use ijen_runtime::{Context, Obj};
use ijen_tools::jars::{lost_versions, signature_fault};

use super::Diagnosis;
use super::analysis::Analysis;
use super::descriptions::{Site, display_path, is_jdk, parse};
use super::failure::FailureRecord;
use super::launch::{Launch, quoted};
use super::search_path::SearchPath;
use crate::report::abbreviate;

/// The parts of the class library's messages about a signature that does not match.
const BAD_SIGNATURE: [&str; 3] = ["signature file", "digest error for", "Invalid signature"];
const MIXED_SIGNERS: &str = "\"'s signer information does not match";
/// Those of UTF-8 and UTF-16.
const BYTE_ORDER_MARKS: [&[u8]; 3] = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];
pub const MULTI_RELEASE_HELP: &str = "add `Multi-Release: true` to the manifest of that jar";

/// Whether a `SecurityException` is the class library's about a signed jar.
pub fn concerns_signatures(context: &Context, throwable: Obj<'_>) -> bool {
    let message = evidence::message(context, throwable).unwrap_or_default();
    BAD_SIGNATURE.iter().chain([&MIXED_SIGNERS]).any(|part| message.contains(part))
        && evidence::frames(context, throwable).first().is_some_and(|(method, _)| is_jdk(method.class()))
}

impl Analysis<'_> {
    pub(super) fn bad_signature(&self, failure: &FailureRecord) -> Option<Diagnosis> {
        let mut searches = self.loaders().map(|loader| self.search(loader.id()));
        if let Some((class, _)) = failure.message.strip_prefix("class \"").and_then(|it| it.split_once(MIXED_SIGNERS)) {
            let (package, _) = class.rsplit_once('.')?;
            let holders =
                searches.map(|search| search.libraries().holders(package)).find(|holders| holders.len() > 1)?;
            return Some(
                Diagnosis::new(format!(
                    "the package {package} is in jars that are not signed alike: {}",
                    abbreviate(&holders)
                ))
                .help("take the package from one jar, or from jars of one release".to_owned()),
            );
        }
        searches.find_map(|search| {
            let mut faults =
                search.sources().filter_map(|source| Some((signature_fault(source)?, display_path(&source.origin()?))));
            let (fault, jar) = faults.next()?;
            let others = faults.map(|(fault, jar)| format!("so is that of {jar}: {fault}"));
            Some(Diagnosis::new(format!("the signature of {jar} is invalid: {fault}")).note(others).help(fault.help()))
        })
    }

    /// A warning if the jar of `site` has lost its `Multi-Release`, and a class of it runs in the wrong version.
    pub(super) fn lost_multi_release(&self, site: &Site) -> Option<Diagnosis> {
        let url = site.source.as_ref()?;
        let mut jar = SearchPath::new(self.launch.release);
        jar.add_url(url);
        let lost = lost_versions(jar.sources().next()?, self.launch.release);
        let class = lost.iter().find_map(|name| self.loaded(site.loader, name.as_bytes()))?;
        let headline = format!("{} ran in its version for Java 8, which may be the cause", class.with_location());
        let diagnosis = Diagnosis::new(headline)
            .about(&class)
            .note([format!("{} has a newer one in META-INF/versions, which Java ignores", display_path(url))])
            .help(MULTI_RELEASE_HELP.to_owned());
        Some(Diagnosis { is_warning: true, ..diagnosis })
    }
}

/// What is wrong with the manifest of the program's jar.
pub(super) fn faulty_manifest(launch: &Launch) -> Option<Diagnosis> {
    let jar = Jar::open(launch.jar()?, launch.release).ok()?;
    let path = jar.path().display();
    let manifest = match jar.manifest() {
        Ok(manifest) => manifest.unwrap_or_default(),
        Err(error) => {
            let Fault::Manifest(error) = error.fault else { return None };
            let bytes = jar.resource(b"META-INF/MANIFEST.MF").ok().flatten().unwrap_or_default();
            let has_mark = BYTE_ORDER_MARKS.iter().any(|mark| bytes.starts_with(mark));
            let help = if has_mark { "save it as UTF-8 without a byte order mark" } else { "correct that line" };
            return Some(Diagnosis::new(format!("the manifest of {path} is malformed: {error}")).help(help.to_owned()));
        }
    };
    let Some(dropped) = manifest.dropped_attribute() else {
        return manifest.main_class().is_none().then(|| without_main_class(&jar, &manifest));
    };
    let diagnosis = Diagnosis::new(format!("the manifest of {path} loses its `{dropped}`"))
        .help("end the last line of META-INF/MANIFEST.MF with a line break".to_owned());
    Some(Diagnosis { is_warning: true, ..diagnosis })
}

fn without_main_class(jar: &Jar, manifest: &Manifest) -> Diagnosis {
    let path = jar.path().display().to_string();
    let diagnosis = Diagnosis::new(format!("{path} has no `Main-Class` in its manifest"));
    let letters = |name: &str| name.replace(['-', '_'], "").to_ascii_lowercase();
    if let Some((misspelt, _)) = manifest.main().iter().find(|(name, _)| letters(name) == "mainclass") {
        return diagnosis.help(format!("write `Main-Class` for `{misspelt}`"));
    }
    let has_main = |name: &&Vec<u8>| {
        let file = jar.find(name).ok().flatten().and_then(|found| parse(&found.bytes));
        file.is_some_and(|file| file.find_method(b"main", b"([Ljava/lang/String;)V").is_some())
    };
    let names = jar.class_names().unwrap_or_default();
    let mains: Vec<_> = names.iter().filter(has_main).map(|name| JavaStr(name).dotted()).collect();
    let Some(first) = mains.first() else {
        return diagnosis.help("none of its classes has a `main(String[])`, so it may be a library".to_owned());
    };
    diagnosis.note([format!("there is a main method in {}", abbreviate(&mains))]).help(format!(
        "add the attribute, or name the class, as in `-cp {} {}`",
        quoted(&path),
        quoted(first)
    ))
}
