//! `cargo xtask random`: runs random Java methods on HotSpot and on each of ijen's engines, and compares the results.

mod generator;
mod grammar;

use std::fs;
use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::jdk::Jdk;
use crate::process;
use crate::trials::compare_output;
use crate::vm::{Vm, VmOptions, isolated};

const TIME_LIMIT: Duration = Duration::from_secs(600);
const COMPILED: &[&str] = &["-Xbatch", "-XX:JitThreshold=40"];

/// What to generate for each seed, and how to run it.
struct Plan {
    methods: u32,
    statements: u32,
    modes: &'static [&'static [&'static str]],
}

const THOROUGH: Plan = Plan {
    methods: 200,
    statements: 5,
    modes: &[
        &["-Xint"],
        COMPILED,
        // This run finds the code of the one before in the cache.
        COMPILED,
        &["-Xshare:off", "-Xbatch", "-XX:JitThreshold=100", "-XX:DeoptimizationStress=30", "-XX:GCStress=500"],
    ],
};
const BULK: Plan = Plan { methods: 2_500, statements: 2, modes: &[&["-Xshare:off", "-Xbatch", "-XX:JitThreshold=40"]] };

#[derive(clap::Args, Default)]
pub struct Options {
    #[command(flatten)]
    vm: VmOptions,
    /// The first seed
    #[arg(long, default_value = "0")]
    seed: u64,
    /// How many of the following seeds to try too
    #[arg(long, default_value = "0")]
    more: u64,
    /// Give a seed 2,500 short methods instead of 200 long ones, and run them only compiled
    #[arg(long)]
    bulk: bool,
    /// Keep the source and the classes of a seed that passes too
    #[arg(long)]
    keep: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let plan = if options.bulk { &BULK } else { &THOROUGH };
    let seeds = options.seed..=options.seed + options.more;
    run_plan(plan, &options.vm.vm()?, &options.vm.jdk_at_or_newest(None)?, seeds, options.keep)
}

/// Tries the methods of each seed.
pub fn compare(vm: &Vm, jdk: &Jdk, seeds: RangeInclusive<u64>) -> Result<()> {
    run_plan(&THOROUGH, vm, jdk, seeds, false)
}

fn run_plan(plan: &Plan, vm: &Vm, jdk: &Jdk, seeds: RangeInclusive<u64>, keep: bool) -> Result<()> {
    let mut methods = 0;
    for seed in seeds {
        // Runs with different seeds may go side by side.
        let folder = crate::workspace::target()?.join("random").join(format!("{seed}-{}", plan.methods));
        fs::create_dir_all(&folder)?;
        let source = folder.join("Random.java");
        fs::write(&source, generator::source(seed, plan.methods, plan.statements))?;
        let place = format!("seed {seed}, in {}", source.display());

        let mut javac = isolated(&jdk.tool("javac"));
        javac.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-J-Xms400m", "-nowarn", "-d"]);
        process::run(javac.arg(&folder).arg(&source), TIME_LIMIT)?.expect_exit(0).context(place.clone())?;
        let run = |vm: &Vm, flags: &[&str]| {
            process::run(vm.command(jdk).args(flags).arg("-cp").arg(&folder).arg("Random"), TIME_LIMIT)
        };
        let expected = run(&Vm::HotSpot, &["-Xint"])?.expect_exit(0).context(place.clone())?.stdout;
        for flags in plan.modes {
            let finished = run(vm, flags)?;
            let culprit = first_difference(&expected, &finished.stdout);
            let command = finished.command_line.clone();
            let outcome = finished.expect_exit(0).and_then(|actual| compare_output(&expected, &actual.stdout));
            match (outcome, culprit) {
                (Err(error), Some(method)) => {
                    bail!("method {method} of {place}: {error}\nThis runs it alone:\n    {command} {method}")
                }
                (outcome, _) => outcome.context(place.clone())?,
            }
        }
        if !keep {
            fs::remove_dir_all(&folder)?;
        }
        methods += u64::from(plan.methods);
    }
    eprintln!("{methods} random methods agree with HotSpot");
    Ok(())
}

/// The first method whose line is wrong, or is missing after a crash or a hang. A line starts with the method's name.
fn first_difference(expected: &[u8], actual: &[u8]) -> Option<String> {
    let actual = String::from_utf8_lossy(actual);
    let mut actual = actual.lines();
    let expected = String::from_utf8_lossy(expected);
    let line = expected.lines().find(|&line| actual.next() != Some(line))?;
    line.split(' ').next().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_wrong_or_missing_line_names_the_method() {
        let difference = |actual: &str| first_difference(b"M0 1\nM1 2\nM2 3\n", actual.as_bytes());
        assert_eq!(difference("M0 1\nM1 7\nM2 7\n").as_deref(), Some("M1"));
        assert_eq!(difference("M0 1\nM1 2\n").as_deref(), Some("M2"));
        assert_eq!(difference("M0 1\nM1 2\nM2 3\n"), None);
    }

    #[test]
    fn the_seed_decides_the_source() {
        assert_eq!(generator::source(1, 50, 5), generator::source(1, 50, 5));
        assert_ne!(generator::source(1, 50, 5), generator::source(2, 50, 5));
    }
}
