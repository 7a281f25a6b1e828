//! What a debugger and a recording cost the warm workloads, and how those compare with another build of ijen.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use anyhow::{Result, bail, ensure};

use super::Bench;
use super::table::{geometric_mean, median, print_row};
use super::warm::remove_cached_code;
use crate::compat::stage::Stage;
use crate::vm::{self, Vm};
use crate::workspace;

impl Bench<'_> {
    /// Prints the table, and returns its number of rows.
    pub(super) fn costs(&self) -> Result<usize> {
        let Vm::Ijen(executable, flags) = &self.contenders[0].vm else { bail!("this part measures only ijen") };
        let mut client = vm::isolated(&self.jdk.tool("java"));
        client.arg(workspace::testdata("bench/costs/Debugger.java")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut client = client.spawn()?;
        let mut address = String::new();
        BufReader::new(client.stdout.take().expect("it is piped")).read_line(&mut address)?;
        ensure!(!address.is_empty(), "the debugger has not started");

        let with = |more: &[&str]| {
            Vm::Ijen(executable.clone(), flags.iter().cloned().chain(more.iter().map(|&it| it.into())).collect())
        };
        let mut columns = vec![
            ("With a debugger", with(&[&format!("-agentlib:jdwp=transport=dt_socket,address={}", address.trim())])),
            ("With a recording", with(&["-XX:StartFlightRecording", "-Xlog:jfr+startup=off"])),
        ];
        for baseline in self.options.baseline.iter() {
            columns.push(("The baseline", Vm::Ijen(std::path::absolute(baseline)?, flags.clone())));
        }
        let rows = self.print_speeds(&with(&[]), &columns);
        // This closes its input, which ends it.
        client.wait()?;
        rows
    }

    fn print_speeds(&self, plain: &Vm, columns: &[(&str, Vm)]) -> Result<usize> {
        let runs = self.options.runs.get();
        println!(
            "\nJDK {}, medians of {runs} interleaved first runs. Each cell is a share of plain ijen's speed.\n",
            self.jdk.version
        );
        print_row("Workload", columns.iter().map(|(title, _)| title.to_string()));
        print_row("---", columns.iter().map(|_| "--:".to_owned()));
        let vms = Vec::from_iter([plain].into_iter().chain(columns.iter().map(|(_, vm)| vm)));
        let mut rows = Vec::new();
        for job in self.selected_jobs("warm")? {
            let stage = Stage::prepare(&job, &self.jdk)?;
            let mut expected = None;
            let mut rounds = vec![Vec::new(); vms.len()];
            for (index, vm) in (0..runs).flat_map(|_| vms.iter().enumerate()) {
                // Each build keeps its own snapshot.
                let cache = workspace::target()?.join(format!("bench/cache-{index}"));
                remove_cached_code(&cache)?;
                let mut java = vm.command(&self.jdk);
                java.env("XDG_CACHE_HOME", cache);
                let [round, ..] = self.run_workload(&job, &stage, java, &mut expected)?.figures::<3>()?;
                rounds[index].push(round);
            }
            let medians = Vec::from_iter(rounds.into_iter().map(|times| median(times.into_iter())));
            let speeds = Vec::from_iter(medians[1..].iter().map(|time| medians[0] / time));
            print_row(&job.name, speeds.iter().map(|speed| format!("{speed:.2}")));
            rows.push(speeds);
        }
        let mean = |column: usize| geometric_mean(&Vec::from_iter(rows.iter().map(|speeds| speeds[column])));
        print_row("Geometric mean", (0..columns.len()).map(|column| format!("{:.3}", mean(column))));
        Ok(rows.len())
    }
}
