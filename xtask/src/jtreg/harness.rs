//! Starts jtreg, and reads what it reports.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::tree::{SUITES, Tree};
use crate::jdk::Jdk;
use crate::vm;

/// The jar of jtreg, as Debian's `jtreg7` installs it.
const JAR: &str = "/usr/share/jtreg/lib/jtreg.jar";
/// Each outcome is added to this file as it comes, so that a run that was stopped can be resumed.
const OUTCOMES: &str = "outcomes.txt";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Passed,
    Failed,
}

/// jtreg, set up for one VM.
pub struct Harness<'a> {
    pub tree: &'a Tree,
    /// The JDK that runs jtreg itself, and compiles the tests.
    pub jdk: &'a Jdk,
    /// The JDK under test.
    pub home: PathBuf,
    pub flags: Vec<String>,
    /// The folder for classes, logs and ijen's cache.
    pub folder: PathBuf,
    pub jobs: u32,
    pub timeout_factor: f64,
}

impl Harness<'_> {
    /// The tests at `paths` that apply to this machine.
    pub fn list(&self, paths: &[&str]) -> Result<BTreeSet<String>> {
        for path in paths {
            let exists = Tree::suite_of(path).is_some() && self.tree.path(Tree::file_of(path)).exists();
            ensure!(exists, "{path} is no test or folder of {}", SUITES.join(" or "));
        }
        let mut tests = BTreeSet::new();
        for suite in SUITES {
            self.each_line(suite, paths.iter().copied(), "-listtests", |line| {
                let test = format!("{suite}/{line}");
                if self.tree.path(Tree::file_of(&test)).is_file() {
                    tests.insert(test);
                }
                Ok(())
            })?;
        }
        Ok(tests)
    }

    pub fn run<'t>(&self, tests: impl IntoIterator<Item = &'t String> + Copy) -> Result<BTreeMap<String, Outcome>> {
        fs::create_dir_all(&self.folder)?;
        let mut log = File::options().append(true).create(true).open(self.folder.join(OUTCOMES))?;
        let mut outcomes = BTreeMap::new();
        for suite in SUITES {
            self.each_line(suite, tests.into_iter().map(String::as_str), "-verbose:summary", |line| {
                if let Some((outcome, name)) = parse_outcome(line) {
                    let test = format!("{suite}/{name}");
                    let word = if outcome == Outcome::Passed { "Passed" } else { "FAILED" };
                    writeln!(log, "{word}: {test}")?;
                    if outcome == Outcome::Failed {
                        eprintln!("failed: {test}");
                    }
                    outcomes.insert(test, outcome);
                }
                Ok(())
            })?;
        }
        for test in tests {
            ensure!(outcomes.contains_key(test), "jtreg gave no outcome for {test}");
        }
        Ok(outcomes)
    }

    /// The last outcome of each test that has ever run.
    pub fn earlier_outcomes(&self) -> Result<BTreeMap<String, Outcome>> {
        let file = self.folder.join(OUTCOMES);
        let text = if file.exists() { fs::read_to_string(file)? } else { String::new() };
        Ok(text.lines().filter_map(parse_outcome).map(|(outcome, test)| (test.to_owned(), outcome)).collect())
    }

    /// Runs jtreg on those of `paths` that are in `suite`, and hands on each line that it prints.
    fn each_line<'p>(
        &self,
        suite: &str,
        paths: impl Iterator<Item = &'p str>,
        action: &str,
        mut take: impl FnMut(&str) -> Result<()>,
    ) -> Result<()> {
        // Without quotes, `#` would start a comment.
        let names = paths.filter(|path| Tree::suite_of(path) == Some(suite));
        let names: String = names.map(|path| format!("\"{}\"\n", self.tree.path(path).display())).collect();
        if names.is_empty() {
            return Ok(());
        }
        let work = self.folder.join(suite);
        fs::create_dir_all(&work)?;
        let list = work.with_extension("list");
        fs::write(&list, names)?;
        let mut command = self.command(&work)?;
        command.arg(action).arg(format!("@{}", list.display())).stdin(Stdio::null()).stdout(Stdio::piped());
        let mut child = command.spawn().context("cannot start setpriv")?;
        for line in BufReader::new(child.stdout.take().expect("it is piped")).split(b'\n') {
            take(&String::from_utf8_lossy(&line?))?;
        }
        // Codes up to 3 tell of the tests, and higher ones of jtreg.
        let status = child.wait()?;
        ensure!(status.code().is_some_and(|code| code <= 3), "jtreg ended with {status}");
        Ok(())
    }

    /// The command that starts jtreg.
    fn command(&self, work: &Path) -> Result<Command> {
        ensure!(Path::new(JAR).exists(), "{JAR} is missing (on Debian: apt install jtreg7 iproute2)");
        let mut command = vm::confined(&self.jdk.tool("java"));
        command.args(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-jar", JAR]);
        for (option, path) in [
            ("-testjdk:", self.home.as_path()),
            ("-compilejdk:", &self.jdk.home),
            ("-nativepath:", &self.tree.natives()),
            ("-workDir:", work),
            ("-e:XDG_CACHE_HOME=", &self.folder.join("cache")),
        ] {
            command.arg(format!("{option}{}", path.display()));
        }
        command.args(["-agentvm", "-automatic", "-ignore:quiet", "-ea", "-noreport", "-retain:none"]);
        command.arg("-k:!headful&!printer&!external-dep&!cgroups");
        command.args([format!("-conc:{}", self.jobs), format!("-timeoutFactor:{}", self.timeout_factor)]);
        // The tests name many flags of HotSpot's debug builds.
        command.arg("-javaoption:-XX:+IgnoreUnrecognizedVMOptions");
        command.args(self.flags.iter().map(|flag| format!("-javaoption:{flag}")));
        fs::create_dir_all(self.tree.natives())?;
        Ok(command)
    }
}

fn parse_outcome(line: &str) -> Option<(Outcome, &str)> {
    match line.split_once(':')? {
        ("Passed", test) => Some((Outcome::Passed, test.trim())),
        ("FAILED" | "Error", test) if !test.trim().contains(' ') => Some((Outcome::Failed, test.trim())),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lines_about_a_test_are_outcomes() {
        assert_eq!(parse_outcome("Passed: a/B.java#id0"), Some((Outcome::Passed, "a/B.java#id0")));
        assert_eq!(parse_outcome("Error:  a/B.java"), Some((Outcome::Failed, "a/B.java")));
        assert_eq!(parse_outcome("Error: Some tests failed or other problems occurred."), None);
    }
}
