//! Class files that are too new, malformed, or do not verify.

use ijen_classfile::{ClassFile, JavaStr, Opcode, Version};
use ijen_runtime::{ClassRef, LoaderRef};
use ijen_verifier::{Failure, Hierarchy, JavaError};

use super::Diagnosis;
use super::case::{Case, Fact};
use super::facts::{Subject, parse};
use super::inquiry::Inquiry;
use super::members::changed_by_agents;
use super::search::Search;

/// JVMS §4.1, table 4.1-A.
const MAJOR_BEFORE_RELEASES: u16 = 44;

/// `` at `3: areturn` ``, for a `VerifyError` that has an instruction.
fn faulty_instruction(violation: &ijen_verifier::Fault) -> Option<String> {
    let bci = violation.bci.filter(|_| violation.java_error() == JavaError::Verify)?;
    Some(format!(" at `{bci}: {}`", violation.opcode.map_or("<illegal>", Opcode::mnemonic)))
}

impl Inquiry<'_> {
    pub(super) fn too_new(&self, case: &Case) -> Option<Diagnosis> {
        let class = case.definition()?;
        let number = |at: usize| Some(u16::from_be_bytes(*class.bytes.get(at..)?.first_chunk()?));
        let (is_preview, needed) =
            (number(4)? == Version::PREVIEW_MINOR, number(6)?.checked_sub(MAJOR_BEFORE_RELEASES)?);
        let (own, name) = (self.launch.release, class.located());
        // The home may be one that only links to the JDK.
        let image = self.launch.jdk.join("lib/modules").canonicalize().unwrap_or_default();
        let home = image.ancestors().nth(2).unwrap_or(&self.launch.jdk);
        let library =
            format!("this is the Java {own} library in {}, chosen by {}", home.display(), self.launch.chosen_by);
        let (headline, help) = match is_preview {
            true if needed == own => {
                (format!("{name} uses preview features of Java {own}"), "add `--enable-preview`".to_owned())
            }
            true => (
                format!("{name} uses preview features of Java {needed}; {library}"),
                format!("only Java {needed} with `--enable-preview` runs it; or compile it again"),
            ),
            false if needed > own => (
                format!("{name} needs Java {needed}; {library}"),
                format!("choose a newer JDK with --jdk or JAVA_HOME, or use a build made with `--release {own}`"),
            ),
            false => return self.invalid(case),
        };
        Some(Diagnosis::new(headline).note(case.by("needed by")).note(changed_by_agents(class)).help(help))
    }

    pub(super) fn invalid(&self, case: &Case) -> Option<Diagnosis> {
        let fault = case.message.lines().next().unwrap_or_default();
        let (class, headline) = case.facts.iter().find_map(|fact| match fact {
            Fact::Definition(class) => Some((class, format!("{} is not a valid class file: {fault}", class.located()))),
            Fact::Verification { class, method, violation } => {
                let at = violation.as_deref().and_then(faulty_instruction).unwrap_or_default();
                Some((class, format!("{class}.{} ({}) fails verification{at}: {fault}", method.method, class.place())))
            }
            _ => None,
        })?;
        let diagnosis = Diagnosis::new(headline);
        let mut own = Search::new(self.launch.release);
        class.source.iter().for_each(|source| own.add_url(source));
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
                diagnosis.note([format!("the copy in {} {verdict}; {who}", copy.place)]).help(help.to_owned())
            }
            (Some(copy), _) => self.changed_hierarchy(diagnosis, case, class).help(format!(
                "the bytes are those in {}, so the tool that built it is at fault; rebuild or replace it",
                copy.place
            )),
            (None, changed) => diagnosis
                .note([format!("loader {} defined it from bytes that are in no file on its path", class.loader)])
                .note(changed.into_iter().chain(case.by("met in")))
                .help("upgrade the library that generates it".to_owned()),
        })
    }

    /// Sound code fails too, once a class has lost a supertype.
    fn changed_hierarchy(&self, diagnosis: Diagnosis, case: &Case, class: &Subject) -> Diagnosis {
        let violation = case.facts.iter().find_map(|fact| match fact {
            Fact::Verification { violation, .. } => violation.as_deref(),
            _ => None,
        });
        let Some(violation) = violation else { return diagnosis };
        let names = violation.found.iter().chain(&violation.expected);
        let types: Vec<_> = names.filter_map(|name| self.loaded(class.loader.id, name.as_bytes())).collect();
        let [found, wanted] = &types[..] else { return diagnosis };
        let diagnosis = diagnosis.note([format!("{} does not extend {}", found.located(), wanted.located())]);
        self.with_shadowed(diagnosis, &types, "has another version", |_| true)
            .help(format!("{} was built against versions in which it does; use versions that match", class.place()))
    }

    /// `None` if telling would take loading a class.
    fn verifies(&self, class: &Subject, file: &ClassFile) -> Option<bool> {
        let (loader, boot) = (self.context.loader(class.loader.id)?, self.context.runtime().boot_loader());
        match ijen_verifier::verify(file, &mut Loaded { file, loader, boot }) {
            Ok(()) => Some(true),
            Err(Failure::Fault(_)) => Some(false),
            Err(Failure::Hierarchy(())) => None,
        }
    }
}

/// Answers the verifier from the classes that are loaded. `None` is the class of `file`.
struct Loaded<'a> {
    file: &'a ClassFile,
    loader: LoaderRef,
    boot: LoaderRef,
}

impl Hierarchy for Loaded<'_> {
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
