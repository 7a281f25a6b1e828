//! `cargo xtask stress`: runs the racing programs of `testdata/programs/stress`, and random methods, for a while.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::compile::compile;
use crate::jdk::Jdk;
use crate::process::Finished;
use crate::program::Program;
use crate::random;
use crate::samples::Peaks;
use crate::trials::compare_output;
use crate::vm::{Vm, VmOptions};

/// Each round takes the next of these, unless the user gives flags.
const MODES: [&[&str]; 5] = [
    &["-Xmx24m", "-XX:JitThreshold=500", "-XX:DeoptimizationStress=200"],
    &["-Xmx64m", "-XX:JitThreshold=2000", "-XX:GCStress=2000"],
    &["-Xmx24m", "-Xint"],
    &["-Xmx24m", "-Xcomp"],
    &["-Xmx256m", "-XX:ParallelGCThreads=4"],
];
const SMALL_HEAP: &[&str] = &["-Xmx24m"];
/// The program that also runs in one process from start to end, so that a leak shows.
const LONG_RUNNING: &str = "stress/Churn";
const ROUND: Duration = Duration::from_secs(10);
/// A program that overruns its time by this much hangs.
const GRACE: Duration = Duration::from_secs(300);

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    vm: VmOptions,
    /// The JDK whose class library and HotSpot are used [default: the newest found]
    #[arg(long, value_name = "DIR")]
    jdk: Option<std::path::PathBuf>,
    /// Start no round after this many minutes
    #[arg(long, default_value = "1")]
    minutes: u64,
    /// The seed of the first round; each later one takes the next
    #[arg(long, default_value = "0")]
    seed: u64,
}

pub fn run(options: &Options) -> Result<()> {
    let stress = Stress { vm: options.vm.vm()?, jdk: options.vm.jdk_at_or_newest(options.jdk.as_deref())? };
    let mut programs = Program::all_in("programs")?;
    programs.retain(|program| program.name.starts_with("stress/"));
    let classes = compile(&stress.jdk, &programs)?;
    let programs: Vec<_> = programs.iter().zip(&classes).collect();
    let (long_run, long_classes) =
        programs.iter().find(|(program, _)| program.name == LONG_RUNNING).context(LONG_RUNNING)?;
    let modes = if options.vm.flags.is_empty() { &MODES[..] } else { &[SMALL_HEAP] };
    let start = Instant::now();
    let length = Duration::from_secs(60 * options.minutes);

    thread::scope(|scope| {
        let long_run = scope.spawn(|| stress.run(long_run, long_classes, SMALL_HEAP, length, options.seed));
        let rounds = (options.seed..).zip(modes.iter().cycle());
        let rounds =
            rounds.take_while(|_| start.elapsed() < length && !long_run.is_finished()).try_for_each(|(seed, flags)| {
                for (program, classes) in &programs {
                    let peak = stress.run(program, classes, flags, ROUND, seed)?.peak_resident_kib >> 10;
                    eprintln!("{} {}, seed {seed}: {peak} MB at most", program.name, flags.join(" "));
                }
                random::compare(&stress.vm, &stress.jdk, seed..=seed)
            });
        // The long run may have half an hour to go, so a failure is shown at once.
        if let Err(error) = &rounds {
            eprintln!("{error:#}");
        }
        let peaks = Peaks::of(&long_run.join().expect("running a program does not panic")?.samples);
        eprintln!("{LONG_RUNNING} throughout, resident peak of each sixth: {peaks}");
        ensure!(rounds.is_ok(), "a round failed");
        peaks.expect_flat()
    })
}

struct Stress {
    vm: Vm,
    jdk: Jdk,
}

impl Stress {
    /// Each program takes its seconds and its seed as arguments, and prints the same whatever they are.
    fn run(&self, program: &Program, classes: &Path, flags: &[&str], length: Duration, seed: u64) -> Result<Finished> {
        let mut program = program.clone();
        program.directives.arguments = vec![length.as_secs().to_string(), seed.to_string()];
        program.directives.timeout = length + GRACE;
        let finished = program.run(&self.vm, &self.jdk, flags, classes)?;
        let expected = std::fs::read(program.path.with_extension("out"))?;
        compare_output(&expected, &finished.stdout).with_context(|| finished.report())?;
        Ok(finished)
    }
}
