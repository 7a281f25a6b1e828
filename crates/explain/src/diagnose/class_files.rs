//! Class files that are too new, malformed, or do not verify.

use ijen_classfile::{ClassFile, JavaStr, Opcode, Version};
use ijen_runtime::{ClassRef, LoaderRef};
use ijen_verifier::{Failure, Hierarchy, JavaError};

use super::Diagnosis;
use super::analysis::Analysis;
use super::descriptions::{ClassInfo, parse};
use super::failure::{Fact, FailureRecord};
use super::members::changed_by_agents;
use super::search_path::SearchPath;

/// The major version of a release's class files, less that release (JVMS §4.1, table 4.1-A).
const MAJOR_BEFORE_RELEASES: u16 = 44;

/// Names the instruction at fault, for a `VerifyError` that has one.
fn faulty_instruction(violation: &ijen_verifier::Fault) -> Option<String> {
    let bci = violation.bci.filter(|_| violation.java_error() == JavaError::Verify)?;
    Some(format!(" at `{bci}: {}`", violation.opcode.map_or("<illegal>", Opcode::mnemonic)))
}

impl Analysis<'_> {
    /// Explains an `UnsupportedClassVersionError`.
    pub(super) fn unsupported_version(&self, failure: &FailureRecord) -> Option<Diagnosis> {
        let class = failure.definition()?;
        let number = |at: usize| Some(u16::from_be_bytes(*class.bytes.get(at..)?.first_chunk()?));
        let is_preview = number(4)? == Version::PREVIEW_MINOR;
        let needed = number(6)?.checked_sub(MAJOR_BEFORE_RELEASES)?;
        let own = self.launch.release;
        let name = class.with_location();
        // The home may be one that only links to the JDK.
        let image = self.launch.jdk.join("lib/modules").canonicalize().unwrap_or_default();
        let home = image.ancestors().nth(2).unwrap_or(&self.launch.jdk);
        let library =
            format!("this is the Java {own} library in {}, chosen by {}", home.display(), self.launch.chosen_by);
        let (headline, help) = if is_preview && needed == own {
            (
                format!("{name} uses preview features of Java {own}"),
                format!("put `--enable-preview` {}", self.launch.place_for_options()),
            )
        } else if is_preview {
            (
                format!("{name} uses preview features of Java {needed}; {library}"),
                format!("only Java {needed} with `--enable-preview` runs it; or compile it again"),
            )
        } else if needed > own {
            (
                format!("{name} needs Java {needed}; {library}"),
                format!("choose a newer JDK with --jdk or JAVA_HOME, or use a build made with `--release {own}`"),
            )
        } else {
            return self.invalid_class(failure);
        };
        Some(
            Diagnosis::new(headline)
                .about(class)
                .note(failure.user_note("needed by"))
                .note(changed_by_agents(class))
                .help(help),
        )
    }

    /// Explains a `VerifyError` or `ClassFormatError`, and finds out whether the file on disk or a rewriter is at
    /// fault.
    pub(super) fn invalid_class(&self, failure: &FailureRecord) -> Option<Diagnosis> {
        let fault = failure.message.lines().next().unwrap_or_default();
        let (class, headline) = failure.facts.iter().find_map(|fact| match fact {
            Fact::Definition(class) => {
                Some((class, format!("{} is not a valid class file: {fault}", class.with_location())))
            }
            Fact::Verification { class, method, violation } => {
                let at = violation.as_deref().and_then(faulty_instruction).unwrap_or_default();
                Some((
                    class,
                    format!("{class}.{} ({}) fails verification{at}: {fault}", method.method, class.location()),
                ))
            }
            _ => None,
        })?;
        let diagnosis = Diagnosis::new(headline).about(class);
        let mut own = SearchPath::new(self.launch.release);
        if let Some(source) = &class.source {
            own.add_url(source);
        }
        let on_disk =
            own.copies(&class.name).next().or_else(|| self.search(class.loader.id).copies(&class.name).next());
        Some(match (on_disk, changed_by_agents(class)) {
            (Some(copy), changed) if copy.bytes != class.bytes => {
                let verdict = match parse(&copy.bytes).map(|file| self.verifies(class, &file)) {
                    Some(Some(true)) => "verifies",
                    Some(None) => "is well formed",
                    Some(Some(false)) | None => "is faulty too",
                };
                let (who, help) = match changed {
                    Some(changed) => (changed, "upgrade that agent, or have it leave this class alone"),
                    None => (
                        format!("loader {} defined other bytes", class.loader),
                        "the fault is in what rewrites classes for that loader",
                    ),
                };
                diagnosis.note([format!("the copy in {} {verdict}; {who}", copy.location)]).help(help.to_owned())
            }
            (Some(copy), _) => self.changed_hierarchy(diagnosis, failure, class).help(format!(
                "the bytes are those in {}: either the tool that built it is at fault, or it has been damaged",
                copy.location
            )),
            (None, changed) => diagnosis
                .note([format!("loader {} defined it from bytes that are in no file on its path", class.loader)])
                .note(changed.into_iter().chain(failure.user_note("met in")))
                .help("upgrade the library that generates it".to_owned()),
        })
    }

    /// Adds advice for correct code that fails verification because a class has lost a supertype.
    fn changed_hierarchy(&self, diagnosis: Diagnosis, failure: &FailureRecord, class: &ClassInfo) -> Diagnosis {
        let violation = failure.facts.iter().find_map(|fact| match fact {
            Fact::Verification { violation, .. } => violation.as_deref(),
            _ => None,
        });
        let Some(violation) = violation else { return diagnosis };
        let names = violation.found.iter().chain(&violation.expected);
        let types: Vec<_> = names.filter_map(|name| self.loaded(class.loader.id, name.as_bytes())).collect();
        let [found, wanted] = &types[..] else { return diagnosis };
        let diagnosis =
            diagnosis.note([format!("{} does not extend {}", found.with_location(), wanted.with_location())]);
        self.mismatch(self.with_shadowed(diagnosis, &types, "has another version", |_| true), Some(class), &types)
    }

    /// Whether `file` passes verification in place of `class`, or `None` if finding out would load a class.
    fn verifies(&self, class: &ClassInfo, file: &ClassFile) -> Option<bool> {
        let loader = self.context.loader(class.loader.id)?;
        let boot = self.context.runtime().boot_loader();
        match ijen_verifier::verify(file, &mut LoadedClasses { file, loader, boot }) {
            Ok(()) => Some(true),
            Err(Failure::Fault(_)) => Some(false),
            Err(Failure::Hierarchy(())) => None,
        }
    }
}

/// Answers the verifier from the classes that are loaded. `None` is the class of `file`.
struct LoadedClasses<'a> {
    file: &'a ClassFile,
    loader: LoaderRef,
    boot: LoaderRef,
}

impl Hierarchy for LoadedClasses<'_> {
    type Class = Option<ClassRef>;
    type Error = ();

    fn current(&self) -> Self::Class {
        None
    }

    fn load(&mut self, name: JavaStr<'_>) -> Result<Self::Class, ()> {
        if name == self.file.name() {
            return Ok(None);
        }
        self.loader.find_loaded(name).or_else(|| self.boot.find_loaded(name)).map(Some).ok_or(())
    }

    fn superclass(&mut self, class: &Self::Class) -> Result<Option<Self::Class>, ()> {
        match class {
            None => self.file.super_name().map(|name| self.load(name)).transpose(),
            Some(class) => Ok(class.superclass().map(|it| Some(it).filter(|it| it.name() != self.file.name()))),
        }
    }

    fn interfaces(&mut self, class: &Self::Class) -> Result<Vec<Self::Class>, ()> {
        let file = self.file;
        match class {
            None => file.interface_names().map(|name| self.load(name)).collect(),
            Some(class) => Ok(class.interfaces().iter().copied().map(Some).collect()),
        }
    }

    fn file<'a>(&'a self, class: &'a Self::Class) -> &'a ClassFile {
        class.as_ref().and_then(|class| class.file()).unwrap_or(self.file)
    }

    fn shares_package(&self, class: &Self::Class) -> bool {
        class.is_none_or(|it| it.loader() == self.loader && it.package() == ijen_loader::package_of(&self.file.name()))
    }
}
