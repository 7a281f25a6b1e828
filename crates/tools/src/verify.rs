//! `ijen verify`: the checks of JVMS §4.8 to §4.10 and §5.3.5 on every class of some targets.

mod class;
mod text;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use ijen_loader::{BuiltinLoaders, ClassPath, ClassSource, Folder, Jar, Paths};
use ijen_vm::Installation;
use serde::Serialize;

use self::class::{Outcome, TargetVerifier};
use crate::offline::{OfflineVm, Settings};
use crate::target::LooseFile;
use crate::{Error, Line, Scope};

/// The result of verifying some targets.
#[derive(Debug, Default, Serialize)]
pub struct VerifyReport {
    /// The number of classes in the targets.
    pub classes: usize,
    /// How many of them passed every check.
    pub verified: usize,
    /// The broken rules: at most one for each method.
    pub faults: Vec<Fault>,
    /// The classes that showed no fault, but could not be checked to the end.
    pub unjudged: Vec<Unjudged>,
}

/// A rule that a class breaks.
#[derive(Debug, Default, Serialize)]
pub struct Fault {
    /// The class.
    pub class: String,
    /// The target that holds it.
    pub source: String,
    /// The error that the VM would throw, such as `java.lang.VerifyError`.
    pub error: String,
    /// The first line of its message.
    pub message: String,
    /// The name and descriptor of the method at fault.
    pub method: Option<String>,
    /// The offset of the instruction at fault.
    pub offset: Option<u16>,
    /// The details, in a sentence.
    pub reason: Option<String>,
    /// The type that was needed.
    pub expected: Option<String>,
    /// The type that was there.
    pub found: Option<String>,
    /// The types of the local variables before the instruction.
    pub locals: Option<Vec<String>>,
    /// The types on the operand stack, from the bottom.
    pub stack: Option<Vec<String>>,
    /// The instructions around the fault.
    pub code: Vec<Line>,
}

/// A class that could not be verified, because a class that it needs does not load.
#[derive(Debug, Serialize)]
pub struct Unjudged {
    /// The class.
    pub class: String,
    /// The target that holds it.
    pub source: String,
    /// The class that could not be found, if that is the reason.
    pub missing: Option<String>,
    /// The error from loading the class that it needs.
    pub reason: String,
}

/// Classes to verify, all with one origin.
struct Target {
    origin: String,
    source: Arc<dyn ClassSource>,
}

/// Verifies class files, folders, jars, and modules of the JDK (`jrt:/NAME`, or `jrt:/` for all). Each target sees the
/// others, and then the class path. `progress` is told how many classes are done, of how many.
pub fn run(
    scope: &Scope,
    targets: &[PathBuf],
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<VerifyReport, Error> {
    let jdk = Installation::find(scope.jdk.as_deref())?;
    let release = jdk.release();
    let module_name = |target: &PathBuf| Some(target.to_str()?.strip_prefix("jrt:/")?.to_owned());
    let mut opened = Vec::new();
    let mut class_path = ClassPath::new();
    let mut implied = ClassPath::new();
    for path in targets.iter().filter(|target| module_name(target).is_none()) {
        if let Some(source) = open(path, release, &mut implied)? {
            class_path.push(source.clone());
            opened.push(Target { origin: path.to_string_lossy().into_owned(), source });
        }
    }
    if let Some(given) = &scope.class_path {
        class_path.push(ClassPath::parse(given, release));
    }
    class_path.push(implied);

    let paths = Paths { class_path, add_modules: vec!["ALL-SYSTEM".to_owned()], ..Paths::default() };
    let builtin = BuiltinLoaders::open(jdk.home(), release, paths)?;
    let mut trusts_jdk = true;
    for name in targets.iter().filter_map(module_name) {
        if !name.is_empty() && builtin.module(&name).is_none() {
            return Err(Error::target(format!("jrt:/{name}"), "the JDK has no such module"));
        }
        let modules = builtin.modules().filter(|module| name.is_empty() || module.name == name);
        opened.extend(modules.map(|it| Target { origin: it.location.clone(), source: it.source.clone() }));
        trusts_jdk = false;
    }
    let vm = OfflineVm::new(builtin, Settings { release, preview: true, trusts_jdk })?;
    // What is exported is up to the command line, and so no fault of a class.
    for module in vm.builtin().modules() {
        for package in &module.packages {
            vm.add_exports(&module.name, package, None);
        }
    }
    verify_all(&vm, &opened, progress)
}

/// Opens a target, and adds to `implied` where else it expects classes. A module descriptor has nothing to verify.
fn open(path: &Path, release: u16, implied: &mut ClassPath) -> Result<Option<Arc<dyn ClassSource>>, Error> {
    if path.is_dir() {
        return Ok(Some(Arc::new(Folder::new(path))));
    }
    if path.extension().is_some_and(|extension| extension == "class") {
        let file = LooseFile::read(path)?;
        file.add_root(implied);
        return Ok((file.name != b"module-info").then(|| file.source()));
    }
    let jar = Jar::open(path, release)?;
    if matches!(jar.manifest(), Ok(Some(manifest)) if manifest.class_path().next().is_some()) {
        implied.push(ClassPath::parse(path, release));
    }
    Ok(Some(Arc::new(jar)))
}

fn verify_all(
    vm: &OfflineVm,
    targets: &[Target],
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<VerifyReport, Error> {
    let verifiers: Vec<_> = targets.iter().map(|target| TargetVerifier::new(vm, target)).collect();
    let mut classes = Vec::new();
    for (verifier, target) in verifiers.iter().zip(targets) {
        classes.extend(target.source.class_names()?.into_iter().map(|name| (verifier, name)));
    }
    let done = AtomicUsize::new(0);
    let outcomes = vm.map(&classes, |t, (verifier, name)| {
        let outcome = verifier.check(t, name);
        progress(done.fetch_add(1, Relaxed) + 1, classes.len());
        outcome
    })?;
    let mut report = VerifyReport { classes: classes.len(), ..VerifyReport::default() };
    for outcome in outcomes {
        match outcome {
            Outcome::Verified => report.verified += 1,
            Outcome::Faulty(faults) => report.faults.extend(faults),
            Outcome::Unjudged(class) => report.unjudged.push(class),
        }
    }
    Ok(report)
}
