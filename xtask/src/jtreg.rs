//! `cargo xtask jtreg`: OpenJDK's own tests, run by their own harness.

mod harness;
pub mod natives;
pub mod selection;
pub mod tree;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Result, ensure};

use self::harness::{Harness, Outcome};
use self::tree::Tree;
use crate::jdk::Jdk;
use crate::known_failures::KnownFailures;
use crate::vm::{self, Vm, VmOptions};
use crate::workspace;

const EXPECTED_FAILURES: &str = "jtreg/expected-failures.txt";

/// The folders that test a VM, or the parts of the library that depend on it most.
const FOLDERS: [&str; 15] = [
    "hotspot/jtreg/compiler",
    "hotspot/jtreg/runtime",
    "hotspot/jtreg/gc",
    "hotspot/jtreg/vmTestbase/jit",
    "hotspot/jtreg/vmTestbase/vm/mlvm",
    "hotspot/jtreg/vmTestbase/vm/runtime/defmeth",
    "jdk/java/lang",
    "jdk/java/util",
    "jdk/java/io",
    "jdk/java/nio",
    "jdk/java/foreign",
    "jdk/jdk/internal",
    "jdk/sun/misc",
    "jdk/com/sun/management",
    "jdk/tools/launcher",
];

#[derive(clap::Args)]
pub struct Options {
    /// Folders or tests below OpenJDK's `test`, such as jdk/java/lang/Thread [default: those that test a VM]
    #[arg(value_name = "FOLDER")]
    paths: Vec<String>,
    /// The JDK to run on [default: the newest installed]
    #[arg(long, value_name = "DIR")]
    jdk: Option<PathBuf>,
    /// Run this many of the tests. A larger sample contains a smaller one of the same seed
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// Picks the sample
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Also run the stress tests, and those that ask for a time limit of their own
    #[arg(long)]
    long: bool,
    /// Leave out the tests that passed when they last ran
    #[arg(long)]
    resume: bool,
    /// How many tests run at once
    #[arg(long, default_value_t = 2)]
    jobs: u32,
    /// Multiplies each test's time limit
    #[arg(long, default_value_t = 1.0)]
    timeout_factor: f64,
    #[command(flatten)]
    vm: VmOptions,
}

pub fn run(options: &Options) -> Result<()> {
    let jdk = options.vm.jdk_at_or_newest(options.jdk.as_deref())?;
    let expected = KnownFailures::read(EXPECTED_FAILURES, |test| Tree::suite_of(test).is_some())?;
    let target = workspace::target()?;
    let tree = Tree::fetch(&target.join("openjdk"), &jdk)?;
    let folder = target.join("jtreg").join(jdk.release.to_string());
    fs::create_dir_all(&folder)?;
    let mut paths: Vec<&str> = options.paths.iter().map(|path| path.trim_end_matches('/')).collect();
    if paths.is_empty() {
        paths.extend(FOLDERS.into_iter().filter(|path| tree.path(path).exists()));
    }
    let harness = |name: &str, home: PathBuf, flags: &[String]| Harness {
        tree: &tree,
        jdk: &jdk,
        home,
        flags: flags.to_vec(),
        folder: folder.join(name),
        jobs: options.jobs,
        timeout_factor: options.timeout_factor,
    };
    let hotspot = harness("hotspot", jdk.home.clone(), &[]);
    let ijen = harness("ijen", home_of(&options.vm.vm_with_library()?, &jdk, &folder)?, &options.vm.flags);

    let mut tests = selection::applicable(&tree, hotspot.list(&paths)?, options.long)?;
    let listed = tests.len();
    if let Some(size) = options.sample {
        tests = selection::sample(tests, size, options.seed);
    }
    ensure!(!tests.is_empty(), "no test is left to run in {}", paths.join(", "));
    natives::build(&tree, &jdk, &paths, &tests)?;
    let mut outcomes = if options.resume { ijen.earlier_outcomes()? } else { BTreeMap::new() };
    outcomes.retain(|test, outcome| *outcome == Outcome::Passed && tests.contains(test));
    tests.retain(|test| !outcomes.contains_key(test));
    eprintln!("running {} of {listed} tests; their logs are in {}", tests.len(), ijen.folder.display());
    outcomes.extend(ijen.run(&tests)?);
    judge(&outcomes, &expected, &hotspot)
}

/// Compares the outcomes with the list. A failure that is not listed counts only if HotSpot passes the test.
fn judge(outcomes: &BTreeMap<String, Outcome>, expected: &KnownFailures, hotspot: &Harness) -> Result<()> {
    let mut passed = 0;
    let mut failed_as_listed = 0;
    let mut unlisted = Vec::new();
    let mut faults = Vec::new();
    for (test, outcome) in outcomes {
        let file = Tree::file_of(test);
        match (outcome, expected.reason(&format!("{test}::{file}::jdk{}", hotspot.jdk.release))) {
            (Outcome::Passed, None) => passed += 1,
            (Outcome::Passed, Some(_)) => {
                faults.push(format!("{test} passes, but testdata/{EXPECTED_FAILURES} lists it"))
            }
            (Outcome::Failed, Some(_)) => failed_as_listed += 1,
            (Outcome::Failed, None) => unlisted.push(test.clone()),
        }
    }
    let mut failed_on_both = 0;
    if !unlisted.is_empty() {
        eprintln!("running on HotSpot the {} tests that failed", unlisted.len());
    }
    for (test, outcome) in hotspot.run(&unlisted)? {
        match outcome {
            Outcome::Passed => faults.push(format!("{test} fails, and passes on HotSpot")),
            Outcome::Failed => failed_on_both += 1,
        }
    }
    for fault in &faults {
        println!("{fault}");
    }
    println!(
        "{} tests: {passed} passed, {failed_as_listed} failed as listed, {failed_on_both} fail on HotSpot too, {} unexpected",
        outcomes.len(),
        faults.len()
    );
    ensure!(faults.is_empty(), "{} tests did not do as expected", faults.len());
    Ok(())
}

/// The folder that jtreg takes for the JDK under test.
fn home_of(vm: &Vm, jdk: &Jdk, parent: &Path) -> Result<PathBuf> {
    let Vm::Ijen(executable, _) = vm else { return Ok(jdk.home.clone()) };
    let home = parent.join("home");
    workspace::execute(
        vm::isolated(executable).arg("home").arg("--jdk").arg(&jdk.home).arg(&home).stdout(Stdio::null()),
    )?;
    Ok(home)
}
