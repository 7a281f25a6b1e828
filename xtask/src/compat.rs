//! `cargo xtask compat`: runs real software on ijen and on HotSpot, and compares the results.

pub mod job;
mod outcome;
pub mod stage;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::bench::table::{geometric_mean, print_row};
use crate::jdk::Jdk;
use crate::vm::{Vm, VmOptions};
use job::Job;
use outcome::Outcome;
use stage::Stage;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    vm: VmOptions,
    /// The JDK whose class library and HotSpot are used [default: the newest found]
    #[arg(long, value_name = "DIR")]
    jdk: Option<PathBuf>,
    /// Run HotSpot again instead of using its cached results
    #[arg(long)]
    fresh: bool,
    /// Run only the jobs whose names contain one of these
    filters: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let jdk = options.vm.jdk_at_or_newest(options.jdk.as_deref())?;
    let mut jobs = Job::all()?;
    jobs.retain(|job| options.filters.is_empty() || options.filters.iter().any(|text| job.name.contains(text)));
    jobs.retain(|job| job.runs_on(&jdk));
    ensure!(!jobs.is_empty(), "no folder of testdata/compat matches {:?}", options.filters);
    let vm = if jobs.iter().any(|job| job.embeds_vm) { options.vm.vm_with_library() } else { options.vm.vm() }?;

    println!(
        "JDK {}. Processor time (user and system) and peak resident memory of one run. The ratio is HotSpot's time \
         over ijen's: above 1, ijen is faster.\n",
        jdk.version
    );
    print_row("Job", ["Result", "`ijen`", "`java -Xint`", "Ratio"].map(String::from));
    print_row("---", ["---", "--:", "--:", "--:"].map(String::from));
    let mut ratios = Vec::new();
    let mut failed = Vec::new();
    for job in &jobs {
        match run_on_both(job, &vm, &jdk, options.fresh) {
            Ok((actual, expected)) => {
                let ratio = expected.seconds / actual.seconds;
                let verdict = job.comparison.verdict(&expected);
                print_row(&job.name, [verdict, actual.cost(), expected.cost(), format!("{ratio:.2}")]);
                ratios.push(ratio);
            }
            Err(error) => {
                print_row(&job.name, ["**failed**", "", "", ""].map(String::from));
                eprintln!("{}: {error:#}", job.name);
                failed.push(job.name.as_str());
            }
        }
    }
    if ratios.len() > 1 {
        let mean = format!("**{:.2}**", geometric_mean(&ratios));
        print_row("**Geometric mean**", ["", "", "", &mean].map(String::from));
    }
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    Ok(())
}

/// The outcomes on `vm` and on HotSpot, if they agree.
fn run_on_both(job: &Job, vm: &Vm, jdk: &Jdk, fresh: bool) -> Result<(Outcome, Outcome)> {
    let stage = Stage::prepare(job, jdk)?;
    let expected = stage.hotspot_outcome(fresh).context("on HotSpot")?;
    let actual = stage.run(vm)?;
    job.comparison.check(&expected, &actual).with_context(|| format!("in {}", stage.work().display()))?;
    Ok((actual, expected))
}
