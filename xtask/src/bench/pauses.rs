//! The latency of services with much live data, beside HotSpot's G1 and ZGC.

use std::time::Duration;

use anyhow::{Context, Result};

use super::table::{median, print_row};
use super::warm::arguments_of;
use super::{Bench, Contender, interleave};
use crate::compat::job::Job;
use crate::compat::stage::Stage;
use crate::process::{self, Finished};
use crate::vm::Vm;

/// The name of a size, the live megabytes, and the seconds in which the old objects are collected several times.
const SIZES: [(&str, u32, u64); 4] = [("100MB", 100, 15), ("400MB", 400, 20), ("1GB", 1024, 25), ("4GB", 4096, 60)];
/// Each VM's heap may take this multiple of the live data.
const HEAP_FACTOR: u32 = 3;
/// For filling the heap, and for a VM that falls behind.
const GRACE: Duration = Duration::from_secs(300);

impl Bench<'_> {
    /// Prints the table, and returns its number of rows.
    pub(super) fn pauses(&self) -> Result<usize> {
        let contenders = [
            Contender { vm: self.contenders[0].vm.clone(), flags: &[] },
            Contender { vm: Vm::HotSpot, flags: &["-XX:+UseG1GC"] },
            Contender { vm: Vm::HotSpot, flags: &["-XX:+UseZGC"] },
        ];
        println!(
            "\nJDK {}, medians of {} interleaved runs. Each cell has the figures of ijen, G1 and ZGC.\n",
            self.jdk.version, self.options.runs
        );
        let titles = ["99% (ms)", "99.9% (ms)", "Worst (ms)", "Peak memory (MB)", "Processor time (s)"];
        print_row("Service", titles.map(String::from));
        print_row("---", titles.map(|_| "--:".to_owned()));
        let mut rows = 0;
        for job in Job::all_in("bench/pauses")?.iter().filter(|job| job.runs_on(&self.jdk)) {
            for (size, megabytes, seconds) in SIZES {
                let name = format!("{}/{size}", job.name);
                if self.selects(&name) {
                    let seconds = self.options.warm.seconds.unwrap_or(seconds);
                    print_row(&name, self.service_latency(job, &contenders, megabytes, seconds).context(name.clone())?);
                    rows += 1;
                }
            }
        }
        Ok(rows)
    }

    fn service_latency(
        &self,
        job: &Job,
        contenders: &[Contender],
        megabytes: u32,
        seconds: u64,
    ) -> Result<[String; 5]> {
        let stage = Stage::prepare(job, &self.jdk)?;
        let samples = interleave(contenders, self.options.runs.get(), |contender| {
            let mut java = contender.vm.command(&self.jdk);
            java.args(contender.flags).arg(format!("-Xmx{}m", HEAP_FACTOR * megabytes)).args(arguments_of(job)?);
            java.args([megabytes.to_string(), seconds.to_string()]).current_dir(stage.fresh_work()?);
            process::run(&mut java, Duration::from_secs(seconds) + GRACE)?.expect_exit(0)
        })?;
        let figures =
            samples.iter().map(|runs| runs.iter().map(figures_of).collect()).collect::<Result<Vec<Vec<_>>>>()?;
        Ok(std::array::from_fn(|column| {
            let medians = figures.iter().map(|runs| median(runs.iter().map(|run| run[column])));
            let cells = medians.map(|figure| format!("{figure:.*}", usize::from(figure < 100.0)));
            Vec::from_iter(cells).join(" / ")
        }))
    }
}

fn figures_of(run: &Finished) -> Result<[f64; 5]> {
    let [high, higher, worst] = run.figures()?;
    Ok([high, higher, worst, run.peak_megabytes(), run.processor_time.as_secs_f64()])
}
