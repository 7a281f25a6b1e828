//! Real libraries and a service once they are warm, and a long run of javac, beside HotSpot with its defaults.

mod customer;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::Bench;
use super::table::{geometric_mean, median, print_row};
use crate::compat::job::{Job, Step};
use crate::compat::stage::Stage;
use crate::javac_job::{self, ClassFiles};
use crate::load::{CLIENTS, Served};
use crate::process::Finished;
use crate::trials::compare_output;
use crate::{process, vm, workspace};

/// Folders of `testdata/bench`, and the titles of their tables.
const FOLDERS: [(&str, &str); 2] = [("warm", "Workload"), ("warm-fresh", "Fresh workload")];
const WORKLOAD_SECONDS: u64 = 60;
const SERVICE_SECONDS: u64 = 180;
/// For a workload's set-up and its last round.
const GRACE: Duration = Duration::from_secs(300);

#[derive(clap::Args)]
#[group(id = "warm")]
pub struct Options {
    /// For `warm`: the longest that a workload repeats, or the service is under load [default: 60 and 180].
    /// For `pauses`: the length of the load [default: by the live data]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=3600))]
    pub(super) seconds: Option<u64>,
    /// For `warm`: give ijen the cached code of an earlier run, instead of measuring first runs
    #[arg(long)]
    cached: bool,
    /// For `warm`: the modules of the JDK's src.zip that javac compiles
    #[arg(long, value_name = "LIST", default_value = "java.desktop,java.net.http,java.xml,jdk.compiler,jdk.javadoc")]
    modules: String,
}

/// What a run measures. In each, less is better.
type Figures = [f64; 3];

/// The title, unit and decimals of each figure.
type Columns = [(&'static str, &'static str, usize); 3];

const MEMORY: (&str, &str, usize) = ("Peak memory", "MB", 0);
const WORKLOAD_COLUMNS: Columns = [("Settled round", "ms", 1), ("Settled after", "s", 1), MEMORY];
const SERVICE_COLUMNS: Columns = [("Processor time for a request", "µs", 0), ("Wall time for one", "µs", 0), MEMORY];
const LONG_JOB_COLUMNS: Columns = [("Wall time", "s", 1), ("Processor time", "s", 1), MEMORY];

struct Row {
    /// A remark that follows the name.
    remark: String,
    ijen: Figures,
    hotspot: Figures,
}

impl Row {
    /// ijen's figures over HotSpot's.
    fn shares(&self) -> Figures {
        std::array::from_fn(|index| self.ijen[index] / self.hotspot[index])
    }
}

impl Bench<'_> {
    /// Prints the tables, and returns the number of rows. A row that fails does not stop the others.
    pub(super) fn warm(&self) -> Result<usize> {
        println!(
            "\nJDK {}, {} of ijen, medians of {} interleaved runs. Each cell has ijen's figure, HotSpot's, and the \
             first over the second. Speed is the inverse of the first such ratio: above 1, ijen is faster.",
            self.jdk.version,
            if self.options.warm.cached { "later runs" } else { "first runs" },
            self.options.runs
        );
        let mut results = Vec::new();
        for (folder, title) in FOLDERS {
            let jobs = self.selected_jobs(folder)?;
            let rows = jobs.iter().map(|job| (job.name.as_str(), self.workload(job)));
            results.extend(print_table(title, WORKLOAD_COLUMNS, rows));
        }
        let services = self.selected_jobs("service")?;
        let rows = services.iter().map(|job| (job.name.as_str(), self.service(job)));
        results.extend(print_table("Service", SERVICE_COLUMNS, rows));
        if self.selects("long/javac") {
            results.extend(print_table("Long job", LONG_JOB_COLUMNS, [("javac", self.long_job())].into_iter()));
        }
        let failed: Vec<&str> = results.iter().filter_map(|result| result.as_ref().err().map(String::as_str)).collect();
        ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
        Ok(results.len())
    }

    pub(super) fn selected_jobs(&self, folder: &str) -> Result<Vec<Job>> {
        let mut jobs = Job::all_in(&format!("bench/{folder}"))?;
        jobs.retain(|job| job.runs_on(&self.jdk) && self.selects(&format!("{folder}/{}", job.name)));
        Ok(jobs)
    }

    /// Runs a workload once. Its output must be the `expected` one, or else becomes that.
    pub(super) fn run_workload(
        &self,
        job: &Job,
        stage: &Stage,
        mut java: Command,
        expected: &mut Option<Vec<u8>>,
    ) -> Result<Finished> {
        let seconds = self.options.warm.seconds.unwrap_or(WORKLOAD_SECONDS);
        java.args(arguments_of(job)?).arg(seconds.to_string()).current_dir(stage.fresh_work()?);
        let finished = process::run(&mut java, Duration::from_secs(seconds) + GRACE)?.expect_exit(0)?;
        compare_output(expected.get_or_insert_with(|| finished.stdout.clone()), &finished.stdout)?;
        Ok(finished)
    }

    fn workload(&self, job: &Job) -> Result<Row> {
        let stage = Stage::prepare(job, &self.jdk)?;
        let mut expected = None;
        let mut is_capped = false;
        let row = self.in_turns(|java| {
            let finished = self.run_workload(job, &stage, java, &mut expected)?;
            let [round, reached, settled] = finished.figures()?;
            is_capped |= settled == 0.0;
            Ok([round, reached, finished.peak_megabytes()])
        })?;
        Ok(Row { remark: if is_capped { " (capped)" } else { "" }.to_owned(), ..row })
    }

    fn service(&self, job: &Job) -> Result<Row> {
        let stage = Stage::prepare(job, &self.jdk)?;
        let length = Duration::from_secs(self.options.warm.seconds.unwrap_or(SERVICE_SECONDS));
        let row = self.in_turns(|mut java| {
            java.args(arguments_of(job)?);
            let served = Served::run(java, &stage.fresh_work()?, length, customer::run)?;
            let rate = served.second_half()?;
            Ok([rate.microseconds_each, 1e6 / rate.answers_each_second, served.server.peak_megabytes()])
        })?;
        Ok(Row { remark: format!(", {CLIENTS} clients"), ..row })
    }

    fn long_job(&self) -> Result<Row> {
        let modules = &self.options.warm.modules;
        let archive = self.jdk.home.join("lib/src.zip");
        ensure!(archive.exists(), "{} is missing: install the JDK's sources", archive.display());
        let sources = tempfile::tempdir()?;
        let mut jar = vm::isolated(&self.jdk.tool("jar"));
        jar.args(["--extract", "--file"]).arg(archive).args(modules.split(',').map(|module| format!("{module}/")));
        process::run(jar.current_dir(&sources), GRACE)?.expect_exit(0)?;

        let mut expected: Option<ClassFiles> = None;
        let row = self.in_turns(|mut java| {
            java.args(javac_job::JAVAC).args(["-nowarn", "-proc:none", "--module", modules]);
            let (finished, classes) = javac_job::compile(java.arg("--module-source-path").arg(sources.path()))?;
            match &expected {
                Some(expected) => classes.expect_same_as(expected)?,
                None => expected = Some(classes),
            }
            Ok([finished.wall_time.as_secs_f64(), finished.processor_time.as_secs_f64(), finished.peak_megabytes()])
        })?;
        Ok(Row { remark: format!(", {} classes", expected.unwrap_or_default().count()), ..row })
    }

    /// Calls `run` with the launchers of HotSpot and of ijen in turns, and takes the medians.
    fn in_turns(&self, mut run: impl FnMut(Command) -> Result<Figures>) -> Result<Row> {
        let cache = workspace::target()?.join("bench/cache");
        let [ijen, hotspot] = self.defaults();
        let ijen_launcher = || {
            let mut command = ijen.vm.command(&self.jdk);
            command.env("XDG_CACHE_HOME", &cache);
            command
        };
        // This makes the snapshot, which is there for every program but a user's very first.
        process::run(ijen_launcher().arg("-version"), GRACE)?.expect_exit(0)?;
        let mut on_ijen = Vec::new();
        let mut on_hotspot = Vec::new();
        for turn in 0..self.options.runs.get() {
            on_hotspot.push(run(hotspot.vm.command(&self.jdk)).context("on HotSpot")?);
            if !self.options.warm.cached {
                remove_cached_code(&cache)?;
            } else if turn == 0 {
                run(ijen_launcher()).context("on ijen")?;
            }
            on_ijen.push(run(ijen_launcher()).context("on ijen")?);
        }
        let medians = |runs: &[Figures]| std::array::from_fn(|index| median(runs.iter().map(|run| run[index])));
        Ok(Row { remark: String::new(), ijen: medians(&on_ijen), hotspot: medians(&on_hotspot) })
    }
}

pub(super) fn arguments_of(job: &Job) -> Result<&[String]> {
    let [Step::Java(arguments)] = &job.steps[..] else { bail!("its job.txt must have one step, which runs `java`") };
    Ok(arguments)
}

pub(super) fn remove_cached_code(cache: &Path) -> Result<()> {
    let programs = cache.join("ijen/programs");
    if programs.exists() {
        fs::remove_dir_all(programs)?;
    }
    Ok(())
}

/// Prints each row as soon as it is measured. The result of a row that failed is its name.
fn print_table<'a>(
    title: &str,
    columns: Columns,
    rows: impl ExactSizeIterator<Item = (&'a str, Result<Row>)>,
) -> Vec<Result<(), String>> {
    if rows.len() > 0 {
        println!();
        print_row(title, ["Speed"].into_iter().chain(columns.map(|(title, ..)| title)).map(String::from));
        print_row("---", ["--:"; 4].map(String::from));
    }
    let mut results = Vec::new();
    let mut all_shares = Vec::new();
    for (name, row) in rows {
        match row {
            Ok(row) => {
                let shares = row.shares();
                let cells = columns.iter().enumerate().map(|(index, &(_, unit, decimals))| {
                    format!(
                        "{:.decimals$} / {:.decimals$} {unit} = {:.2}",
                        row.ijen[index], row.hotspot[index], shares[index]
                    )
                });
                print_row(
                    &format!("{name}{}", row.remark),
                    [format!("{:.2}", shares[0].recip())].into_iter().chain(cells),
                );
                all_shares.push(shares);
                results.push(Ok(()));
            }
            Err(error) => {
                print_row(name, ["**failed**", "", "", ""].map(String::from));
                eprintln!("{name}: {error:#}");
                results.push(Err(name.to_owned()));
            }
        }
    }
    if all_shares.len() > 1 {
        print_summary(&format!("**Geometric mean of {}**", all_shares.len()), &all_shares, geometric_mean);
        print_summary("**Worst**", &all_shares, |shares| shares.iter().copied().fold(0.0, f64::max));
    }
    results
}

fn print_summary(name: &str, rows: &[Figures], summarize: fn(&[f64]) -> f64) {
    let shares = [0, 1, 2].map(|index| summarize(&Vec::from_iter(rows.iter().map(|row| row[index]))));
    print_row(name, [shares[0].recip()].into_iter().chain(shares).map(|ratio| format!("**{ratio:.2}**")));
}
