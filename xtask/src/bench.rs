//! `cargo xtask bench`: measures ijen beside HotSpot.

mod collector;
mod costs;
mod jobs;
mod library;
mod pauses;
mod scale;
mod startup;
pub mod table;
mod tls;
mod warm;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::compile::compile;
use crate::jdk::Jdk;
use crate::process::Finished;
use crate::program::Program;
use crate::trials::compare_output;
use crate::vm::{Vm, VmOptions};
use crate::{javac_job, workspace};
use table::{Measure, Table};

/// Hello World is so short that it takes more runs to get a steady median.
const STARTUP_RUN_FACTOR: usize = 8;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    vm: VmOptions,
    /// The JDK whose class library and HotSpot are used [default: the newest found]
    #[arg(long, value_name = "DIR")]
    jdk: Option<PathBuf>,
    /// How often each VM runs each program
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroUsize,
    /// Measure only this part
    #[arg(long)]
    only: Option<Part>,
    #[command(flatten)]
    warm: warm::Options,
    #[command(flatten)]
    library: library::Options,
    /// For `costs`: another ijen binary to compare with
    #[arg(long, value_name = "PATH")]
    baseline: Option<PathBuf>,
    /// Measure only the rows whose names contain this, such as `kernels/Sieve` or `fresh`
    filter: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    Kernels,
    /// The kernels at eight times their size, with the compilers on
    Compiled,
    Javac,
    /// Real applications, at their first run and at later ones
    Jobs,
    /// Real libraries and a service once they are warm, and a long run of javac
    Warm,
    /// The warm workloads with a debugger, and with a recording. Runs only when asked for
    Costs,
    /// OpenJDK's microbenchmarks of the class library. Runs only when asked for
    Library,
    /// The latency of services with large heaps, beside G1 and ZGC. Runs only when asked for
    Pauses,
    Startup,
    Memory,
    /// Throughput and pauses, beside HotSpot's Serial and G1
    Collector,
    /// Many classes, loaders, jars and threads, a long method and a large heap, each at two sizes
    Scale,
    /// A TLS 1.3 client and server on loopback, in bulk and in handshakes
    Tls,
    Criterion,
}

/// A VM with its flags, which makes one column of a table.
#[derive(Clone)]
pub struct Contender {
    vm: Vm,
    flags: &'static [&'static str],
}

impl Contender {
    fn title(&self) -> String {
        let launcher = if matches!(self.vm, Vm::HotSpot) { "java" } else { "ijen" };
        format!("`{}`", [&[launcher], self.flags].concat().join(" "))
    }
}

struct Bench<'a> {
    options: &'a Options,
    jdk: Jdk,
    /// The VM under test comes first.
    contenders: Vec<Contender>,
}

pub fn run(options: &Options) -> Result<()> {
    if options.only != Some(Part::Criterion) {
        let measured = Bench::new(options)?.print_tables()?;
        ensure!(measured > 0, "no row matches; `--only criterion` passes a filter to criterion");
    }
    if options.only == Some(Part::Criterion) || (options.only.is_none() && options.filter.is_none()) {
        let arguments = ["bench", "--workspace", "--bench", "*", "--"];
        workspace::cargo(&[&arguments, options.filter.as_deref().as_slice()].concat())?;
    }
    Ok(())
}

impl<'a> Bench<'a> {
    fn new(options: &'a Options) -> Result<Self> {
        let jdk = options.vm.jdk_at_or_newest(options.jdk.as_deref())?;
        let contenders = vec![
            Contender { vm: options.vm.vm()?, flags: &["-Xint"] },
            Contender { vm: Vm::HotSpot, flags: &["-Xint"] },
            Contender { vm: Vm::HotSpot, flags: &[] },
        ];
        Ok(Self { options, jdk, contenders })
    }

    /// Prints the selected tables, and returns the number of rows measured.
    fn print_tables(&self) -> Result<usize> {
        let runs = self.options.runs.get();
        if self.options.only == Some(Part::Warm) {
            return self.warm();
        }
        if self.options.only == Some(Part::Costs) {
            return self.costs();
        }
        if self.options.only == Some(Part::Pauses) {
            return self.pauses();
        }
        if self.options.only == Some(Part::Library) {
            return self.library();
        }
        println!(
            "JDK {}. Whole-process wall time and peak resident memory, medians of {runs} interleaved runs ({} for \
             start-up). A ratio is HotSpot's time over ijen's: above 1, ijen is faster.",
            self.jdk.version,
            runs * STARTUP_RUN_FACTOR
        );
        let wants = |part| self.options.only.is_none_or(|only| only == part);
        let mut measured = 0;
        if wants(Part::Kernels) {
            measured += self.programs("Kernel", "kernels", Measure::Time, &self.contenders, runs)?;
            measured += self.programs("Fresh kernel", "fresh", Measure::Time, &self.contenders, runs)?;
        }
        if wants(Part::Compiled) {
            let contenders = [
                Contender { vm: self.contenders[0].vm.clone(), flags: &["-Dscale=8"] },
                Contender { vm: Vm::HotSpot, flags: &["-Dscale=8"] },
                Contender { vm: Vm::HotSpot, flags: &["-Dscale=8", "-XX:TieredStopAtLevel=1"] },
            ];
            measured += self.programs("Kernel", "kernels", Measure::Time, &contenders, runs)?;
            measured += self.programs("Fresh kernel", "fresh", Measure::Time, &contenders, runs)?;
        }
        if wants(Part::Javac) && self.selects("javac") {
            self.javac(&self.contenders[..2], runs)?;
            measured += 1;
        }
        if wants(Part::Jobs) {
            measured += self.jobs(runs)?;
        }
        if wants(Part::Startup) {
            measured += self.startup(runs * STARTUP_RUN_FACTOR)?;
        }
        if wants(Part::Memory) {
            measured += self.programs("Memory", "memory", Measure::TimeAndMemory, &self.defaults(), runs)?;
        }
        if wants(Part::Collector) {
            measured += self.collector(runs)?;
        }
        if wants(Part::Scale) {
            measured += self.scale(runs)?;
        }
        if wants(Part::Tls) {
            measured += self.tls(runs)?;
        }
        if wants(Part::Warm) {
            measured += self.warm()?;
        }
        Ok(measured)
    }

    /// ijen and HotSpot with no flags.
    fn defaults(&self) -> [Contender; 2] {
        [self.contenders[0].vm.clone(), Vm::HotSpot].map(|vm| Contender { vm, flags: &[] })
    }

    fn selects(&self, name: &str) -> bool {
        self.options.filter.iter().all(|text| name.contains(text))
    }

    /// Prints the table of a folder of `testdata/bench`, and returns its number of rows.
    fn programs(
        &self,
        title: &str,
        folder: &str,
        measure: Measure,
        contenders: &[Contender],
        runs: usize,
    ) -> Result<usize> {
        let mut programs = Program::all_in("bench")?;
        programs
            .retain(|it| it.name.split('/').next() == Some(folder) && it.runs_on(&self.jdk) && self.selects(&it.name));
        if programs.is_empty() {
            return Ok(0);
        }
        let classes = compile(&self.jdk, &programs)?;
        let mut table = Table::start(title, contenders, measure);
        for (program, classes) in programs.iter().zip(classes) {
            let run = |contender: &Contender| program.run(&contender.vm, &self.jdk, contender.flags, &classes);
            let samples = interleave(contenders, runs, run).context(program.name.clone())?;
            table.row(&program.main_class(), &samples);
        }
        table.finish();
        Ok(programs.len())
    }

    fn javac(&self, contenders: &[Contender], runs: usize) -> Result<()> {
        let expected = javac_job::expected(&self.jdk)?;
        let mut table = Table::start("Application", contenders, Measure::TimeAndMemory);
        let samples = interleave(contenders, runs, |contender| {
            let (finished, classes) = javac_job::run(&contender.vm, &self.jdk, contender.flags)?;
            classes.expect_same_as(&expected).map(|()| finished)
        })?;
        table.row("javac", &samples);
        table.finish();
        Ok(())
    }
}

/// The runs of each contender, taken in turns so that drift in the machine's speed hits all alike.
/// Every run must print the same.
fn interleave(
    contenders: &[Contender],
    runs: usize,
    run: impl Fn(&Contender) -> Result<Finished>,
) -> Result<Vec<Vec<Finished>>> {
    let mut samples: Vec<Vec<Finished>> = contenders.iter().map(|_| Vec::new()).collect();
    let mut expected = None;
    for _ in 0..runs {
        // Backwards, so that HotSpot gives the expected output.
        for (contender, samples) in contenders.iter().zip(&mut samples).rev() {
            let finished = run(contender).with_context(|| contender.title())?;
            let expected = expected.get_or_insert_with(|| finished.stdout.clone());
            compare_output(expected, &finished.stdout).with_context(|| contender.title())?;
            samples.push(finished);
        }
    }
    Ok(samples)
}
