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

const TIME_LIMIT: Duration = Duration::from_secs(600);
const COMPILED: &[&str] = &["-Xbatch", "-XX:JitThreshold=40"];

/// The classes to try, and how.
struct Plan {
    methods: u64,
    statements: u32,
    /// Whether HotSpot's interpreter gives the expected output, or ijen's.
    asks_hotspot: bool,
    modes: &'static [&'static [&'static str]],
}

const THOROUGH: Plan = Plan {
    methods: 200,
    statements: 6,
    asks_hotspot: true,
    modes: &[
        &["-Xint"],
        COMPILED,
        &["-Xbatch", "-XX:JitThreshold=100", "-XX:DeoptimizationStress=30", "-XX:GCStress=500"],
    ],
};
const BULK: Plan = Plan { methods: 2_500, statements: 2, asks_hotspot: false, modes: &[COMPILED] };

#[derive(clap::Args, Default)]
pub struct Options {
    #[command(flatten)]
    vm: VmOptions,
    /// The seed of the first class; each later one takes the next
    #[arg(long, default_value = "0")]
    seed: u64,
    /// How many classes to try after the first
    #[arg(long, default_value = "0")]
    more: u64,
    /// Give a class 2,500 short methods instead of 200 long ones, and compare only ijen's compiler with its interpreter
    #[arg(long)]
    bulk: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let plan = if options.bulk { &BULK } else { &THOROUGH };
    let seeds = options.seed..=options.seed + options.more;
    run_plan(plan, &options.vm.vm()?, &options.vm.jdk_at_or_newest(None)?, seeds)
}

/// Tries one class of methods for each seed.
pub fn compare(vm: &Vm, jdk: &Jdk, seeds: RangeInclusive<u64>) -> Result<()> {
    run_plan(&THOROUGH, vm, jdk, seeds)
}

fn run_plan(plan: &Plan, vm: &Vm, jdk: &Jdk, seeds: RangeInclusive<u64>) -> Result<()> {
    // Runs with different seeds may go side by side.
    let folder = crate::workspace::target()?.join("random").join(seeds.start().to_string());
    fs::create_dir_all(&folder)?;
    let source = folder.join("Random.java");
    let output = |vm: &Vm, flags: &[&str]| -> Result<Vec<u8>> {
        let mut command = vm.command(jdk);
        Ok(process::run(command.args(flags).arg("-cp").arg(&folder).arg("Random"), TIME_LIMIT)?.expect_exit(0)?.stdout)
    };
    for seed in seeds.clone() {
        fs::write(&source, generator::class(seed, plan.methods, plan.statements))?;
        let mut javac = isolated(&jdk.tool("javac"));
        javac.args(["-J-XX:TieredStopAtLevel=1", "-nowarn", "-d"]).arg(&folder).arg(&source);
        process::run(&mut javac, TIME_LIMIT)?.expect_exit(0)?;
        let expected = output(if plan.asks_hotspot { &Vm::HotSpot } else { vm }, &["-Xint"])?;
        for flags in plan.modes {
            let context = || format!("seed {seed}, with {}; the source is {}", flags.join(" "), source.display());
            output(vm, flags).and_then(|actual| compare_output(&expected, &actual)).with_context(context)?;
        }
    }
    let reference = if plan.asks_hotspot { "HotSpot" } else { "the interpreter" };
    eprintln!("{} random methods agree with {reference}", seeds.count() as u64 * plan.methods);
    Ok(())
}
