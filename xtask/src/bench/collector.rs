//! Throughput and pauses of programs that are bound by the collector.

use anyhow::{Context, Result};

use super::table::{median, print_row};
use super::{Bench, Contender, interleave};
use crate::compile::compile;
use crate::process::Finished;
use crate::program::Program;
use crate::vm::Vm;

/// The cases of `Workloads.java`.
const WORKLOADS: [&str; 7] = ["Short lives", "Four threads", "Middle age", "Cache", "Queue", "Growth", "Buffers"];

impl Bench<'_> {
    /// Prints the table, and returns its number of rows.
    pub(super) fn collector(&self, runs: usize) -> Result<usize> {
        let names: Vec<_> = WORKLOADS.into_iter().filter(|name| self.selects(&format!("collector/{name}"))).collect();
        if names.is_empty() {
            return Ok(0);
        }
        let ijen = &self.contenders[0].vm;
        let contenders = [
            Contender { vm: ijen.clone(), flags: &[] },
            Contender { vm: ijen.clone(), flags: &["-XX:ParallelGCThreads=1"] },
            Contender { vm: Vm::HotSpot, flags: &["-XX:+UseSerialGC"] },
            Contender { vm: Vm::HotSpot, flags: &["-XX:+UseG1GC"] },
        ];
        let mut program = Program::all_in("bench/collector")?.pop().context("testdata/bench/collector is empty")?;
        let classes = compile(&self.jdk, [&program])?.remove(0);
        println!("\nMilliseconds of the process / of all pauses / of the longest pause, and peak resident memory.\n");
        print_row("Workload", contenders.iter().map(Contender::title));
        print_row("---", contenders.iter().map(|_| "--:".to_owned()));
        for &name in &names {
            program.directives.arguments = vec![name.to_owned()];
            let run = |contender: &Contender| program.run(&contender.vm, &self.jdk, contender.flags, &classes);
            let samples = interleave(&contenders, runs, run).context(name)?;
            print_row(name, samples.iter().map(|runs| cell(runs)).collect::<Result<Vec<_>>>()?);
        }
        Ok(names.len())
    }
}

fn cell(runs: &[Finished]) -> Result<String> {
    let figures = runs.iter().map(Finished::figures).collect::<Result<Vec<[f64; 2]>>>()?;
    let [paused, longest] = [0, 1].map(|index| median(figures.iter().map(|figures| figures[index])));
    let time = median(runs.iter().map(|run| run.wall_time.as_secs_f64() * 1e3));
    Ok(format!("{time:.0} / {paused:.0} / {longest:.0}, {:.0} MB", median(runs.iter().map(Finished::peak_megabytes))))
}
