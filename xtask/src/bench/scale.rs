//! Time and memory at the usual size of a program, and at ten times that.

use std::ffi::OsString;
use std::time::Duration;

use anyhow::{Context, Result};

use super::table::{median, print_row};
use super::{Bench, Contender, interleave};
use crate::compile::compile;
use crate::process::{self, Finished};
use crate::program::Program;
use crate::vm::Vm;

/// The cases of `Scale.java`: the name, the usual size, and what that counts.
const CASES: [(&str, u32, &str); 6] = [
    ("classes", 10_000, "classes in one jar"),
    ("loaders", 10_000, "loaders, then unloaded"),
    ("jars", 200, "jars"),
    ("threads", 500, "threads"),
    ("method", 6_400, "bytes in each of 200 methods"),
    ("heap", 400, "MB of live heap"),
];
const FACTOR: u32 = 10;
const TIME_LIMIT: Duration = Duration::from_secs(600);

impl Bench<'_> {
    /// Prints the table, and returns its number of rows.
    pub(super) fn scale(&self, runs: usize) -> Result<usize> {
        let cases: Vec<_> = CASES.into_iter().filter(|(name, ..)| self.selects(&format!("scale/{name}"))).collect();
        if cases.is_empty() {
            return Ok(0);
        }
        let program = Program::all_in("bench/scale")?.pop().context("testdata/bench/scale is empty")?;
        let mut class_path = OsString::from(compile(&self.jdk, [&program])?.remove(0));
        class_path.push(":*");
        let contenders = self.defaults().map(|contender| Contender { flags: &["-Xmx8g"], ..contender });
        let measure = |name: &str, size: u32| {
            let folder = tempfile::tempdir()?;
            let run = |vm: &Vm, flags: &[&str], more: &[&str]| {
                let mut command = vm.command(&self.jdk);
                command.args(flags).arg("-cp").arg(&class_path).args(["Scale", name, &size.to_string()]).args(more);
                process::run(command.current_dir(&folder), TIME_LIMIT)?.expect_exit(0)
            };
            run(&Vm::HotSpot, &[], &["prepare"])?;
            let samples = interleave(&contenders, runs, |contender| run(&contender.vm, contender.flags, &[]))?;
            anyhow::Ok([Cost::of(&samples[0]), Cost::of(&samples[1])])
        };

        println!();
        print_row("Usual size", ["`ijen`", "At ten times", "Growth", "`java`", "At ten times"].map(String::from));
        print_row("---", ["--:"; 5].map(String::from));
        for &(name, size, counted) in &cases {
            let [ijen, java] = measure(name, size).context(name)?;
            let [more_ijen, more_java] = measure(name, size * FACTOR).context(name)?;
            let time = more_ijen.milliseconds / ijen.milliseconds;
            let memory = more_ijen.megabytes / ijen.megabytes;
            let growth = format!("{time:.1}, {memory:.1}");
            print_row(
                &format!("{size} {counted}"),
                [ijen.cell(), more_ijen.cell(), growth, java.cell(), more_java.cell()],
            );
        }
        Ok(cases.len())
    }
}

struct Cost {
    milliseconds: f64,
    megabytes: f64,
}

impl Cost {
    fn of(runs: &[Finished]) -> Self {
        let milliseconds = median(runs.iter().map(|run| run.wall_time.as_secs_f64() * 1e3));
        Self { milliseconds, megabytes: median(runs.iter().map(Finished::peak_megabytes)) }
    }

    fn cell(&self) -> String {
        format!("{:.0} ms, {:.0} MB", self.milliseconds, self.megabytes)
    }
}
