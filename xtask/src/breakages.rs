//! `cargo xtask breakages`: drops or downgrades one jar of a working application at a time, and judges what the run and
//! `ijen check` say about it.

mod verdict;

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use self::verdict::{Culprit, Verdict};
use crate::bench::table::print_row;
use crate::compat::job::{Job, Step};
use crate::compat::stage::Stage;
use crate::jdk::Jdk;
use crate::vm::{self, Vm, VmOptions};
use crate::{maven, process, workspace};

const TIMEOUT: Duration = Duration::from_secs(300);
/// The least shares, in percent, of the breakages that the run and `check` must name.
const NAMED_BY_RUN: usize = 95;
const NAMED_BY_CHECK: usize = 85;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    vm: VmOptions,
    /// The JDK whose class library is used [default: the newest found]
    #[arg(long, value_name = "DIR")]
    jdk: Option<PathBuf>,
    /// Only check that nothing is said of the intact programs, and take those of testdata/compat
    #[arg(long)]
    compat: bool,
    /// Break only the jars whose names contain this
    #[arg(long, value_name = "TEXT", default_value = "")]
    jar: String,
    /// Run only the applications whose paths below testdata contain one of these
    filters: Vec<String>,
}

/// The counts of breakages.
#[derive(Clone, Copy, Default)]
struct Tally {
    all: usize,
    named: usize,
    wrong: usize,
    checked: usize,
}

impl Tally {
    fn add(&mut self, verdict: Verdict, is_checked: bool) {
        self.all += 1;
        self.named += usize::from(verdict == Verdict::Named);
        self.wrong += usize::from(verdict == Verdict::Wrong);
        self.checked += usize::from(is_checked);
    }

    fn print(self, name: &str) {
        print_row(name, [self.all, self.named, self.wrong, self.checked].map(|number| number.to_string()));
    }
}

pub fn run(options: &Options) -> Result<()> {
    let jdk = options.vm.jdk_at_or_newest(options.jdk.as_deref())?;
    let Vm::Ijen(ijen, flags) = options.vm.vm()? else { bail!("HotSpot has no diagnoses") };
    let mut jobs = if options.compat { Job::all()? } else { Job::all_in("breakages")? };
    let is_chosen = |job: &Job| {
        let path = job.folder.strip_prefix(workspace::testdata("")).unwrap_or(&job.folder).to_string_lossy();
        options.filters.is_empty() || options.filters.iter().any(|text| path.contains(text))
    };
    jobs.retain(|job| is_chosen(job) && job.runs_on(&jdk));
    ensure!(!jobs.is_empty(), "no job matches {:?}", options.filters);
    let old_jars = workspace::target()?.join("breakages/old");
    maven::fetch(&old_jars, jobs.iter().flat_map(|job| &job.downgrades).map(String::as_str))?;

    print_row("Application", ["Breakages", "Named by the run", "Wrong", "Found by `check`"].map(String::from));
    print_row("---", ["--:"; 4].map(String::from));
    let mut total = Tally::default();
    let mut failed = Vec::new();
    for job in &jobs {
        let mut own = Tally::default();
        let outcome = Stage::prepare(job, &jdk).and_then(|stage| {
            let subject = Subject { job, stage, jdk: &jdk, ijen: &ijen, flags: &flags };
            let intact = subject.try_intact()?;
            let changes = if options.compat { Vec::new() } else { subject.changes(&intact, &old_jars)? };
            for change in changes.iter().filter(|change| change.jar.contains(&options.jar)) {
                if let Some((verdict, is_checked)) = subject.try_broken(change, &intact)? {
                    own.add(verdict, is_checked);
                    total.add(verdict, is_checked);
                }
            }
            Ok(())
        });
        own.print(&job.name);
        if let Err(error) = outcome {
            eprintln!("{}: {error:#}", job.name);
            failed.push(job.name.as_str());
        }
    }
    total.print("**All**");
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    ensure!(total.wrong == 0, "some diagnoses are wrong");
    ensure!(100 * total.named >= NAMED_BY_RUN * total.all, "the runs name less than {NAMED_BY_RUN}%");
    ensure!(100 * total.checked >= NAMED_BY_CHECK * total.all, "`check` finds less than {NAMED_BY_CHECK}%");
    Ok(())
}

/// A jar to drop, or to replace with an older one.
struct Change {
    /// Its file name.
    jar: String,
    older: Option<PathBuf>,
}

/// What is known of an application that works.
struct Intact {
    /// The file names of the jars from which it loads classes.
    used_jars: BTreeSet<String>,
    /// The titles of `check`'s warnings.
    warnings: BTreeSet<String>,
}

struct Subject<'a> {
    job: &'a Job,
    stage: Stage<'a>,
    jdk: &'a Jdk,
    ijen: &'a Path,
    flags: &'a [String],
}

impl Subject<'_> {
    /// Runs the application under `--explain`, and fails if that or `check` finds an error.
    fn try_intact(&self) -> Result<Intact> {
        let work = self.set_up(None)?;
        let traces = work.join("traces");
        fs::create_dir(&traces)?;
        // A server may run as another user.
        fs::set_permissions(&traces, fs::Permissions::from_mode(0o1777))?;
        let (has_failed, output) = self.run(Some(format!("--explain=json={}/%p.json", traces.display())))?;
        self.keep("intact", &output)?;
        ensure!(!has_failed, "it fails intact:\n{output}");
        ensure!(verdict::diagnoses(&output).is_empty(), "intact, it gets {}", verdict::diagnoses(&output).join("\n"));
        let mut used_jars = BTreeSet::new();
        for file in workspace::files(&traces, "json")? {
            // A process that was killed has written nothing.
            let Ok(trace) = serde_json::from_slice::<Value>(&fs::read(file)?) else { continue };
            if let Some(error) = items(&trace["findings"]).find(|it| it["role"] == "fatal" || it["role"] == "reported")
            {
                bail!("intact, `explain` marks {}", error["headline"]);
            }
            let sources = items(&trace["classes"]).filter_map(|class| class["source"].as_str());
            used_jars.extend(sources.filter_map(|source| source.rsplit('/').next()).map(str::to_owned));
        }
        ensure!(!used_jars.is_empty(), "intact, it has left no trace");
        let findings = self.check(&["--write-baseline", "../baseline.txt"])?;
        if let Some(error) = findings.iter().find(|it| it["severity"] == "error") {
            bail!("intact, `check` reports {}", error["title"]);
        }
        Ok(Intact { used_jars, warnings: findings.iter().map(|it| it["title"].to_string()).collect() })
    }

    fn changes(&self, intact: &Intact, old_jars: &Path) -> Result<Vec<Change>> {
        let is_kept = |jar: &String| self.job.kept.iter().any(|name| *jar == format!("{name}.jar"));
        let drops = self.jar_names()?.into_iter().filter(|jar| intact.used_jars.contains(jar) && !is_kept(jar));
        let mut changes: Vec<_> = drops.map(|jar| Change { jar, older: None }).collect();
        for artifact in &self.job.downgrades {
            let jar = format!("{}.jar", artifact.split(':').nth(1).context("expected GROUP:NAME:VERSION")?);
            ensure!(self.stage.jars().join(&jar).exists(), "it has no {jar} to downgrade");
            changes.push(Change { jar, older: Some(maven::jar(old_jars, artifact)) });
        }
        Ok(changes)
    }

    /// The verdict on the run, and whether `check` names the culprit; `None` if the application still works.
    fn try_broken(&self, change: &Change, intact: &Intact) -> Result<Option<(Verdict, bool)>> {
        self.set_up(Some(change))?;
        let (has_failed, output) = self.run(None)?;
        if !has_failed {
            return Ok(None);
        }
        let culprit = Culprit::new(&self.stage.jars().join(&change.jar), change.older.is_none())?;
        let verdict = culprit.judge(&output, &self.jar_names()?);
        let mut findings = self.check(&["--baseline", "../baseline.txt"])?;
        findings.retain(|it| !intact.warnings.contains(&it["title"].to_string()));
        let is_checked = findings.iter().any(|finding| culprit.is_named_in(&finding.to_string()));
        let name = match change.older.as_deref().and_then(Path::file_name) {
            Some(older) => format!("with-{}", older.display()),
            None => format!("without-{}", change.jar),
        };
        let titles: Vec<_> = findings.iter().map(|it| format!("check: {} {}\n", it["severity"], it["title"])).collect();
        let file = self.keep(&name, &(output + &titles.concat()))?;
        if verdict != Verdict::Named || !is_checked {
            eprintln!("{}: {verdict:?}{}", file.display(), if is_checked { "" } else { ", and `check` misses it" });
        }
        Ok(Some((verdict, is_checked)))
    }

    fn jar_names(&self) -> Result<Vec<String>> {
        let files = workspace::files(&self.stage.jars(), "jar")?;
        Ok(files.iter().filter_map(|file| Some(file.file_name()?.display().to_string())).collect())
    }

    /// Makes the working folder anew, with jars of its own.
    fn set_up(&self, change: Option<&Change>) -> Result<PathBuf> {
        let work = self.stage.fresh_work()?;
        let jars = work.join("jars");
        fs::remove_file(&jars)?;
        fs::create_dir(&jars)?;
        for name in self.jar_names()? {
            let changed = change.filter(|change| change.jar == name);
            if let Some(source) = changed.map_or(Some(self.stage.jars().join(&name)), |change| change.older.clone()) {
                fs::hard_link(source, jars.join(name))?;
            }
        }
        for step in &self.job.assembly {
            self.stage.run_step(step, &Vm::Ijen(self.ijen.to_owned(), self.flags.to_vec()))?.expect_exit(0)?;
        }
        Ok(work)
    }

    /// Runs the steps up to the first that fails. Gives whether one did, and their output.
    fn run(&self, flag: Option<String>) -> Result<(bool, String)> {
        let vm = Vm::Ijen(self.ijen.to_owned(), self.flags.iter().cloned().chain(flag).collect());
        let mut output = String::new();
        for step in &self.job.steps {
            let finished = self.stage.run_step(step, &vm)?;
            output += &finished.output();
            if finished.expect_exit(0).is_err() {
                return Ok((true, output));
            }
        }
        Ok((false, output))
    }

    /// The errors and warnings of `ijen check`, on the job's `check` line or else on its first `java` step.
    fn check(&self, options: &[&str]) -> Result<Vec<Value>> {
        let java = self.job.steps.iter().find_map(|step| if let Step::Java(words) = step { Some(words) } else { None });
        let arguments = self.job.checked.as_ref().or(java).context("it needs a `check` line")?;
        let mut command = vm::isolated(self.ijen);
        command.args(["check", "--json", "--jdk"]).arg(&self.jdk.home).args(options).args(arguments);
        let finished = process::run(command.current_dir(self.stage.work()), TIMEOUT)?;
        let report: Value = serde_json::from_slice(&finished.stdout).with_context(|| finished.report())?;
        Ok(items(&report["findings"]).filter(|finding| finding["severity"] != "note").cloned().collect())
    }

    /// Saves a transcript beside the working folder.
    fn keep(&self, name: &str, transcript: &str) -> Result<PathBuf> {
        let file = self.stage.work().with_file_name(format!("{name}.txt"));
        fs::write(&file, transcript)?;
        Ok(file)
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
