//! Real jobs of about a second, beside HotSpot with its defaults and with tuned flags.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use super::Bench;
use super::table::{geometric_mean, median, print_row};
use crate::compat::job::{Job, Step};
use crate::compat::stage::Stage;
use crate::javac_job;
use crate::process::{self, Finished};
use crate::trials::compare_output;
use crate::vm::Vm;

/// The jobs that are measured. All but the first are jobs of `testdata/compat`.
const JOBS: [&str; 10] = ["javac", "ant", "clojure", "ecj", "groovy", "h2", "jython", "rhino", "spring-boot", "tomcat"];
const TUNING: [&str; 3] = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xlog:disable"];
const TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, PartialEq)]
enum Setup {
    HotSpot,
    /// With C1 alone, the serial collector and, where HotSpot makes one, an AOT cache from a run of the same job.
    Tuned,
    /// The run of HotSpot that makes the AOT cache.
    Training,
    /// ijen with its snapshot, but no cached code of the program.
    First,
    /// ijen with the cached code of earlier runs.
    Later,
}

const COLUMNS: [(Setup, &str); 4] = [
    (Setup::HotSpot, "`java`"),
    (Setup::Later, "`ijen`"),
    (Setup::First, "`ijen`, first run"),
    (Setup::Tuned, "`java`, tuned"),
];

/// Wall seconds, processor seconds and peak megabytes.
type Cost = [f64; 3];

fn cost_of(steps: &[Finished]) -> Cost {
    let total = |time: fn(&Finished) -> Duration| steps.iter().map(time).sum::<Duration>().as_secs_f64();
    let peak = steps.iter().map(|step| step.peak_resident_kib).max().unwrap_or(0);
    [total(|step| step.wall_time), total(|step| step.processor_time), (peak * 1024) as f64 / 1e6]
}

impl Bench<'_> {
    /// Prints the table, and returns the number of rows.
    pub(super) fn jobs(&self, runs: usize) -> Result<usize> {
        let names = Vec::from_iter(JOBS.into_iter().filter(|name| self.selects(&format!("jobs/{name}"))));
        if names.is_empty() {
            return Ok(0);
        }
        println!("\nWall time, processor time and peak memory.\n");
        print_row("Job", COLUMNS.map(|(_, title)| title.to_owned()));
        print_row("---", COLUMNS.map(|_| "--:".to_owned()));
        let mut rows = Vec::new();
        for &name in &names {
            let row = self.measure_job(name, runs).context(name)?;
            print_row(
                name,
                row.map(|[wall, processor, memory]| format!("{wall:.2} s, {processor:.2} s, {memory:.0} MB")),
            );
            rows.push(row);
        }
        let share = |column: usize, part: usize| {
            geometric_mean(&Vec::from_iter(rows.iter().map(|row| row[column][part] / row[0][part])))
        };
        let shares = |column| format!("**{:.2}, {:.2}, {:.2}**", share(column, 0), share(column, 1), share(column, 2));
        print_row("**Share of `java`'s, geometric mean**", (0..COLUMNS.len()).map(shares));
        Ok(names.len())
    }

    fn measure_job(&self, name: &str, runs: usize) -> Result<[Cost; 4]> {
        let caches = tempfile::tempdir()?;
        let jobs = Job::all()?;
        let job = jobs.iter().find(|job| job.name == name);
        let stage = job.map(|job| Stage::prepare(job, &self.jdk)).transpose()?;
        let run = |setup: Setup| -> Result<Vec<Finished>> {
            let launcher = |step| self.launcher(setup, step, caches.path());
            let Some((job, stage)) = job.zip(stage.as_ref()) else {
                return Ok(vec![javac_job::run_with(launcher(0), &self.jdk)?.0]);
            };
            let work = stage.fresh_work()?;
            let run_step = |(number, step): (usize, &Step)| {
                let Step::Java(arguments) = step else { anyhow::bail!("it runs another program than `java`") };
                process::run(launcher(number).args(arguments).current_dir(&work), TIMEOUT)?.expect_exit(0)
            };
            job.steps.iter().enumerate().map(run_step).collect()
        };
        // HotSpot refuses some class paths, and then runs without a cache.
        _ = run(Setup::Training);
        run(Setup::First)?;
        run(Setup::Later)?;
        let mut costs = COLUMNS.map(|_| Vec::new());
        let mut expected = None;
        for _ in 0..runs {
            _ = fs::remove_dir_all(caches.path().join("first/ijen/programs"));
            for ((setup, title), costs) in COLUMNS.into_iter().zip(&mut costs) {
                let steps = run(setup).context(title)?;
                let output: Vec<u8> = steps.iter().flat_map(|step| step.stdout.iter().copied()).collect();
                compare_output(expected.get_or_insert_with(|| output.clone()), &output).context(title)?;
                costs.push(cost_of(&steps));
            }
        }
        Ok(costs.map(|costs| [0, 1, 2].map(|part| median(costs.iter().map(|cost| cost[part])))))
    }

    fn launcher(&self, setup: Setup, step: usize, caches: &Path) -> Command {
        let is_ijen = matches!(setup, Setup::First | Setup::Later);
        let mut command = if is_ijen { &self.contenders[0].vm } else { &Vm::HotSpot }.command(&self.jdk);
        let trained = caches.join(format!("{step}.aot"));
        match setup {
            Setup::HotSpot => &mut command,
            Setup::Tuned => {
                command.args(TUNING).args(trained.exists().then(|| format!("-XX:AOTCache={}", trained.display())))
            }
            Setup::Training => command.args(TUNING).arg(format!("-XX:AOTCacheOutput={}", trained.display())),
            Setup::First => command.env("XDG_CACHE_HOME", caches.join("first")),
            Setup::Later => command.env("XDG_CACHE_HOME", caches.join("later")),
        };
        command
    }
}
