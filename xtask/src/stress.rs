//! `cargo xtask stress`: runs the racing programs of `testdata/programs/stress`, and random methods, for a while.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::compile::compile;
use crate::program::Program;
use crate::trials::compare_output;
use crate::vm::VmOptions;
use crate::{process, random};

/// Each round takes the next of these.
const MODES: [&[&str]; 4] = [
    &["-Xmx24m"],
    &["-Xmx24m", "-Xint"],
    &["-Xmx24m", "-XX:JitThreshold=500", "-XX:DeoptimizationStress=200"],
    &["-Xmx64m", "-XX:JitThreshold=2000", "-XX:GCStress=2000"],
];
/// The argument of each program, and its limit.
const ROUND_SECONDS: &str = "10";
const TIME_LIMIT: Duration = Duration::from_secs(300);

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    vm: VmOptions,
    /// Start no round after this many minutes
    #[arg(long, default_value = "1")]
    minutes: u64,
    /// The seed of the first round's random methods
    #[arg(long, default_value = "0")]
    seed: u64,
}

pub fn run(options: &Options) -> Result<()> {
    let (vm, jdk) = (options.vm.vm()?, options.vm.jdk_at_or_newest(None)?);
    let mut programs = Program::all_in("programs")?;
    programs.retain(|program| program.name.starts_with("stress/"));
    let (classes, start) = (compile(&jdk, &programs)?, Instant::now());
    let rounds = (options.seed..).zip(MODES.iter().cycle());
    for (seed, flags) in rounds.take_while(|_| start.elapsed().as_secs() < 60 * options.minutes) {
        for (program, classes) in programs.iter().zip(&classes) {
            let mut command = vm.command(&jdk);
            command.args(*flags).arg("-cp").arg(classes).args([&program.main_class(), ROUND_SECONDS]);
            let finished = process::run(&mut command, TIME_LIMIT)?.expect_exit(0)?;
            let expected = std::fs::read(program.path.with_extension("out"))?;
            compare_output(&expected, &finished.stdout).with_context(|| finished.report())?;
            eprintln!("{} {}: {} MB at most", program.name, flags.join(" "), finished.peak_resident_kib >> 10);
        }
        random::compare(&vm, &jdk, seed..=seed)?;
    }
    Ok(())
}
