//! OpenJDK's microbenchmarks of the class library, beside HotSpot with its defaults.

mod suite;

use std::fs;
use std::num::NonZeroU32;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use self::suite::{Benchmark, Suite};
use super::Bench;
use super::table::{geometric_mean, print_row};
use super::warm::remove_cached_code;
use crate::jtreg::selection::rank;
use crate::process;
use crate::vm::{self, Vm};

const ITERATIONS: usize = 10;
/// How many of the fastest iterations make the score.
const SCORED: usize = 3;
const ITERATION: Duration = Duration::from_millis(100);
const HOTSPOT_LIMIT: Duration = Duration::from_secs(10);
const IJEN_LIMIT: Duration = Duration::from_secs(60);
/// How many files one run of javac takes.
const BATCH: usize = 40;

#[derive(clap::Args)]
#[group(id = "library")]
pub struct Options {
    /// For `library`: picks the benchmarks and their parameters
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// For `library`: stop after this many benchmarks. A larger sample contains a smaller one of the same seed
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// For `library`: run each benchmark this many times as long
    #[arg(long, value_name = "N", default_value = "1")]
    stretch: NonZeroU32,
}

/// A benchmark's nanoseconds for an operation.
struct Row {
    title: String,
    ijen: f64,
    hotspot: f64,
}

impl Row {
    fn speed(&self) -> f64 {
        self.hotspot / self.ijen
    }
}

#[derive(Default)]
struct Results {
    rows: Vec<Row>,
    /// The benchmarks that fail only on ijen.
    failed: Vec<String>,
    not_compiled: usize,
    failed_on_hotspot: usize,
}

impl Results {
    fn counted(&self) -> usize {
        self.rows.len() + self.failed.len()
    }

    fn print(&mut self) {
        self.rows.sort_by(|left, right| left.speed().total_cmp(&right.speed()));
        print_row("Benchmark", ["ijen", "HotSpot", "Speed"].map(String::from));
        print_row("---", ["--:"; 3].map(String::from));
        for row in &self.rows {
            let times = [row.ijen, row.hotspot].map(|time| format!("{time:.1} ns"));
            print_row(&row.title, times.into_iter().chain([format!("{:.2}", row.speed())]));
        }
        let speeds: Vec<f64> = self.rows.iter().map(Row::speed).collect();
        let slow = speeds.iter().filter(|speed| **speed < 1.0 / 3.0).count() + self.failed.len();
        println!(
            "\nGeometric mean: {:.2}. Under a third, or failed: {slow} of {} ({:.1}%). Left out: {} files that do not \
             compile, and {} benchmarks that fail or take too long on HotSpot.",
            geometric_mean(&speeds),
            self.counted(),
            100.0 * slow as f64 / self.counted() as f64,
            self.not_compiled,
            self.failed_on_hotspot
        );
    }
}

impl Bench<'_> {
    /// Prints the table, and returns its number of rows.
    pub(super) fn library(&self) -> Result<usize> {
        let Options { seed, sample, .. } = self.options.library;
        let filter = self.options.filter.as_deref().unwrap_or_default();
        let (file_filter, method_filter) = filter.split_once("::").map_or((filter, None), |it| (it.0, Some(it.1)));
        let suite = Suite::fetch(&self.jdk)?;
        let mut files = suite.files()?;
        files.retain(|file| file.contains(file_filter));
        files.sort_by_cached_key(|file| rank(file, seed));
        let mut results = Results::default();
        'all: for batch in files.chunks(BATCH) {
            suite.compile(batch)?;
            for file in batch {
                let Some(mut benchmarks) = suite.benchmarks(file, seed) else {
                    results.not_compiled += 1;
                    continue;
                };
                benchmarks.sort_by_cached_key(|benchmark| rank(&benchmark.name, seed));
                match method_filter {
                    Some(text) => {
                        benchmarks.retain(|it| it.name.rsplit('.').next().is_some_and(|it| it.contains(text)))
                    }
                    None => benchmarks.truncate(1),
                }
                for benchmark in &benchmarks {
                    self.compare(&suite, &suite.folder_of(file), benchmark, &mut results);
                    if sample.is_some_and(|size| results.counted() >= size) {
                        break 'all;
                    }
                }
            }
        }
        println!(
            "JDK {}, seed {seed}. Speed is HotSpot's time over ijen's: above 1, ijen is faster.\n",
            self.jdk.version
        );
        results.print();
        ensure!(results.failed.is_empty(), "failed: {}", results.failed.join(", "));
        Ok(results.rows.len())
    }

    fn compare(&self, suite: &Suite, folder: &Path, benchmark: &Benchmark, results: &mut Results) {
        let title = benchmark.title();
        let Ok(hotspot) = self.score(&Vm::HotSpot, suite, folder, benchmark, HOTSPOT_LIMIT) else {
            eprintln!("left out {title}");
            results.failed_on_hotspot += 1;
            return;
        };
        match self.score(&self.contenders[0].vm, suite, folder, benchmark, IJEN_LIMIT) {
            Ok(ijen) => {
                eprintln!("{:.2} {title}: {ijen:.1} ns against {hotspot:.1}", hotspot / ijen);
                results.rows.push(Row { title, ijen, hotspot });
            }
            Err(error) => {
                eprintln!("FAILED {title}: {error:#}");
                results.failed.push(title);
            }
        }
    }

    /// Runs JMH in the VM itself, since a second VM to fork it would take as long as the benchmark.
    fn score(&self, vm: &Vm, suite: &Suite, folder: &Path, benchmark: &Benchmark, limit: Duration) -> Result<f64> {
        let stretch = self.options.library.stretch.get();
        let launcher = vm.command(&self.jdk);
        let cache = suite.cache();
        remove_cached_code(&cache)?;
        let mut java = vm::confined(Path::new(launcher.get_program()));
        java.args(launcher.get_args()).args(&benchmark.flags).args(suite.flags(folder)?);
        java.args(["org.openjdk.jmh.Main", &format!("^\\Q{}\\E$", benchmark.name)]);
        java.args(["-f", "0", "-foe", "true", "-bm", "avgt", "-tu", "ns", "-wi", "0", "-i", &ITERATIONS.to_string()]);
        java.args(["-r", &format!("{}ms", (ITERATION * stretch).as_millis()), "-rf", "json", "-rff", "result.json"]);
        for parameter in &benchmark.parameters {
            java.args(["-p", parameter]);
        }
        let words = java.get_args().skip_while(|word| *word != launcher.get_program()).filter_map(|word| word.to_str());
        fs::write(folder.join("command.txt"), shlex::try_join(words)? + "\n")?;
        let work = tempfile::tempdir()?;
        process::run(java.current_dir(&work).env("XDG_CACHE_HOME", cache), limit * stretch)?.expect_exit(0)?;
        score_of(&serde_json::from_slice(&fs::read(work.path().join("result.json"))?)?).context("JMH gave no score")
    }
}

/// The mean of the fastest iterations in a report of JMH.
fn score_of(report: &Value) -> Option<f64> {
    let iterations = report[0]["primaryMetric"]["rawData"][0].as_array()?;
    let mut times: Vec<f64> = iterations.iter().filter_map(Value::as_f64).filter(|time| *time > 0.0).collect();
    times.sort_by(f64::total_cmp);
    Some(times.get(..SCORED)?.iter().sum::<f64>() / SCORED as f64)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_score_leaves_out_the_slow_iterations() {
        assert_eq!(score_of(&json!([{"primaryMetric": {"rawData": [[90.0, 3.0, 1.0, 8.0, 2.0]]}}])), Some(2.0));
        assert_eq!(score_of(&json!([])), None);
    }
}
