//! `cargo xtask programs`: runs the Java programs of `testdata` as tests.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use libtest_mimic::{Arguments, Trial};

use crate::compile::compile;
use crate::javac_job;
use crate::jdk::Jdk;
use crate::known_failures::{self, KnownFailures, judge};
use crate::program::Program;
use crate::vm::{Vm, VmOptions};

const JAVAC: &str = "javac";
/// Flags that compile all but the coldest code, and deoptimize it at random.
const COMPILED: [&str; 3] = ["-Xbatch", "-XX:JitThreshold=200", "-XX:DeoptimizationStress=300"];

#[derive(clap::Args, Default)]
pub struct Options {
    #[command(flatten)]
    vm: VmOptions,
    /// Write the expected output from HotSpot instead of testing
    #[arg(long, conflicts_with_all = ["vm", "profile"])]
    record: bool,
    /// Leave out the trials whose names contain this
    #[arg(long, value_name = "TEXT")]
    skip: Vec<String>,
    /// How many trials run at once [default: one for each processor]
    #[arg(long, short)]
    jobs: Option<usize>,
    /// Run only the trials whose names contain this. A name looks like `init/ActiveUse::jdk17::plain`
    filter: Option<String>,
}

impl Options {
    fn selects(&self, trial: &str) -> bool {
        self.filter.iter().all(|text| trial.contains(text)) && !self.skip.iter().any(|text| trial.contains(text))
    }
}

/// One run of a program.
struct Case<'a> {
    name: String,
    program: &'a Program,
    flags: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let jdks = options.vm.jdks()?;
    let programs = [Program::all_in("programs")?, Program::all_in("samples")?].concat();
    if options.record {
        return record(options, &jdks, &programs);
    }
    let vm = options.vm.vm()?;
    let subjects: Vec<&str> = programs.iter().map(|program| program.name.as_str()).chain([JAVAC]).collect();
    let known = if matches!(vm, Vm::HotSpot) {
        KnownFailures::default()
    } else {
        KnownFailures::read(known_failures::FILE, |it| subjects.contains(&it))?
    };
    let mut trials = Vec::new();
    for jdk in &jdks {
        eprintln!("JDK {} in {}", jdk.version, jdk.home.display());
        let name = format!("{JAVAC}::jdk{}", jdk.release);
        if options.selects(&name) {
            let vm = vm.clone();
            let jdk = jdk.clone();
            // The longest trials start first.
            trials.insert(0, trial(name, &known, move || check_javac(&vm, &jdk)));
        }
        for (Case { name, program, flags }, classes) in compiled_cases(options, &vm, jdk, &jdks, &programs)? {
            let program = program.clone();
            let vm = vm.clone();
            let jdk = jdk.clone();
            trials.push(trial(name, &known, move || check_program(&program, &vm, &jdk, &flags, &classes)));
        }
    }
    ensure!(!trials.is_empty(), "no trial matches");
    let conclusion = libtest_mimic::run(&Arguments { test_threads: options.jobs, ..Arguments::default() }, trials);
    ensure!(!conclusion.has_failed(), "{} of the Java trials failed", conclusion.num_failed);
    Ok(())
}

fn trial(name: String, known: &KnownFailures, check: impl FnOnce() -> Result<()> + Send + 'static) -> Trial {
    let reason = known.reason(&name).map(str::to_owned);
    let kind = if reason.is_some() { "known failure" } else { "" };
    Trial::test(name, move || Ok(judge(check(), reason.as_deref()).map_err(|error| format!("{error:#}"))?))
        .with_kind(kind)
}

/// The selected cases on one of `jdks`, each with its folder of classes.
fn compiled_cases<'a>(
    options: &Options,
    vm: &Vm,
    jdk: &Jdk,
    jdks: &[Jdk],
    programs: &'a [Program],
) -> Result<Vec<(Case<'a>, PathBuf)>> {
    let mut cases = Vec::new();
    for program in programs.iter().filter(|program| program.runs_on(jdk)) {
        let name = |mode| format!("{}::jdk{}::{mode}", program.name, jdk.release);
        cases.push(Case { name: name("plain"), program, flags: Vec::new() });
        if matches!(vm, Vm::Ijen(..)) {
            let flag = format!("-XX:GCStress={}", program.directives.stress_interval);
            cases.push(Case { name: name("stress"), program, flags: vec![flag.clone()] });
            let is_newest = !jdks.iter().any(|other| other.release > jdk.release && program.runs_on(other));
            if is_newest {
                let flags = COMPILED.iter().map(|&flag| flag.to_owned()).chain([flag]).collect();
                cases.push(Case { name: name("compiled"), program, flags });
            }
        }
    }
    cases.retain(|case| options.selects(&case.name));
    let classes = compile(jdk, cases.iter().map(|case| case.program))?;
    Ok(cases.into_iter().zip(classes).collect())
}

fn check_javac(vm: &Vm, jdk: &Jdk) -> Result<()> {
    javac_job::run(vm, jdk, &[])?.1.expect_same_as(&javac_job::expected(jdk)?)
}

fn check_program(program: &Program, vm: &Vm, jdk: &Jdk, flags: &[String], classes: &Path) -> Result<()> {
    let (common, particular) = output_files(program, jdk);
    let file = if particular.exists() { particular } else { common };
    let expected = fs::read(&file)
        .with_context(|| format!("cannot read {}; `cargo xtask programs --record` writes it", file.display()))?;
    let finished = program.run(vm, jdk, &flags.iter().map(String::as_str).collect::<Vec<_>>(), classes)?;
    compare_output(&expected, &finished.stdout).map_err(|difference| anyhow!("{difference}\n{}", finished.report()))
}

/// The file of the expected output, and the one that overrides it on `jdk`.
fn output_files(program: &Program, jdk: &Jdk) -> (PathBuf, PathBuf) {
    (program.path.with_extension("out"), program.path.with_extension(format!("{}.out", jdk.release)))
}

/// Fails with the first line that differs.
pub fn compare_output(expected: &[u8], actual: &[u8]) -> Result<()> {
    let equal_start = expected.iter().zip(actual).take_while(|(left, right)| left == right).count();
    let index = expected[..equal_start].iter().filter(|&&byte| byte == b'\n').count();
    let line = |output: &[u8]| match output.split_inclusive(|&byte| byte == b'\n').nth(index) {
        Some(line) => format!("{:?}", String::from_utf8_lossy(line)),
        None => "the end of the output".to_owned(),
    };
    ensure!(
        expected == actual,
        "stdout differs at line {}\nexpected: {}\n  actual: {}",
        index + 1,
        line(expected),
        line(actual)
    );
    Ok(())
}

/// A program's oldest JDK writes the common file. Newer ones get a file of their own where they differ.
fn record(options: &Options, jdks: &[Jdk], programs: &[Program]) -> Result<()> {
    let mut recorded = 0;
    for jdk in jdks {
        for (Case { name, program, .. }, classes) in compiled_cases(options, &Vm::HotSpot, jdk, jdks, programs)? {
            let output = program.run(&Vm::HotSpot, jdk, &[], &classes).context(name)?.stdout;
            let (common, particular) = output_files(program, jdk);
            if jdk.release == program.directives.min_jdk || !common.exists() {
                write_if_changed(&common, &output)?;
            }
            if fs::read(&common)? != output {
                write_if_changed(&particular, &output)?;
            } else if particular.exists() {
                fs::remove_file(&particular)?;
                println!("removed {}", particular.display());
            }
            recorded += 1;
        }
    }
    ensure!(recorded > 0, "no program matches");
    println!("recorded {recorded} runs");
    Ok(())
}

pub fn write_if_changed(path: &Path, content: &[u8]) -> Result<()> {
    if fs::read(path).ok().as_deref() != Some(content) {
        fs::write(path, content)?;
        println!("wrote {}", path.display());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_differing_line_is_shown() {
        assert!(compare_output(b"a\n", b"a\n").is_ok());
        let message = compare_output(b"a\nb\n", b"a\n").unwrap_err().to_string();
        assert_eq!(message, "stdout differs at line 2\nexpected: \"b\\n\"\n  actual: the end of the output");
    }
}
