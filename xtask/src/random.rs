//! `cargo xtask random`: runs random Java methods on HotSpot and on each of ijen's engines, and compares the results.

mod generator;

use std::fs;
use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::jdk::Jdk;
use crate::process;
use crate::trials::compare_output;
use crate::vm::{Vm, VmOptions, isolated};

const METHODS_IN_CLASS: u64 = 200;
const TIME_LIMIT: Duration = Duration::from_secs(600);
const MODES: [&[&str]; 3] = [
    &["-Xint"],
    &["-Xbatch", "-XX:JitThreshold=40"],
    &["-Xbatch", "-XX:JitThreshold=100", "-XX:DeoptimizationStress=30", "-XX:GCStress=500"],
];

#[derive(clap::Args, Default)]
pub struct Options {
    #[command(flatten)]
    vm: VmOptions,
    /// The seed of the first class; each later one takes the next
    #[arg(long, default_value = "0")]
    seed: u64,
    /// How many classes of 200 methods to try after the first
    #[arg(long, default_value = "0")]
    more: u64,
}

pub fn run(options: &Options) -> Result<()> {
    compare(&options.vm.vm()?, &options.vm.jdk_at_or_newest(None)?, options.seed..=options.seed + options.more)
}

/// Tries one class of methods for each seed.
pub fn compare(vm: &Vm, jdk: &Jdk, seeds: RangeInclusive<u64>) -> Result<()> {
    let folder = crate::workspace::target()?.join("random");
    fs::create_dir_all(&folder)?;
    let source = folder.join("Random.java");
    let output = |vm: &Vm, flags: &[&str]| -> Result<Vec<u8>> {
        let mut command = vm.command(jdk);
        Ok(process::run(command.args(flags).arg("-cp").arg(&folder).arg("Random"), TIME_LIMIT)?.expect_exit(0)?.stdout)
    };
    for seed in seeds.clone() {
        fs::write(&source, generator::class(seed, METHODS_IN_CLASS))?;
        let mut javac = isolated(&jdk.tool("javac"));
        javac.args(["-J-XX:TieredStopAtLevel=1", "-nowarn", "-d"]).arg(&folder).arg(&source);
        process::run(&mut javac, TIME_LIMIT)?.expect_exit(0)?;
        let expected = output(&Vm::HotSpot, &["-Xint"])?;
        for flags in MODES {
            let context = || format!("seed {seed}, with {}; the source is {}", flags.join(" "), source.display());
            output(vm, flags).and_then(|actual| compare_output(&expected, &actual)).with_context(context)?;
        }
    }
    eprintln!("{} random methods agree with HotSpot", seeds.count() as u64 * METHODS_IN_CLASS);
    Ok(())
}
