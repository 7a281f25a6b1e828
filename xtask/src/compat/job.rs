//! A folder of `testdata/compat`, `bench` or `breakages`, and its `job.txt`. `docs/testing.md` has the format.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::outcome::Comparison;
use crate::jdk::Jdk;
use crate::workspace;

#[derive(Debug, Default)]
pub struct Job {
    pub name: String,
    pub folder: PathBuf,
    /// Further folders whose files belong to the job, relative to its own.
    pub includes: Vec<PathBuf>,
    pub min_jdk: Option<u32>,
    /// Whether it loads `libjvm.so`, which is built only then.
    pub embeds_vm: bool,
    pub artifacts: Vec<Artifact>,
    /// Run once, on HotSpot, to build what the steps need.
    pub preparations: Vec<Step>,
    pub steps: Vec<Step>,
    pub comparison: Comparison,
    /// The older versions of its jars that may break it, as `group:name:version`.
    pub downgrades: Vec<String>,
    /// The names of the jars that are never dropped.
    pub kept: Vec<String>,
    /// Run before the steps whenever the jars have changed.
    pub assembly: Vec<Step>,
    /// The arguments of `ijen check`, if they are not those of the first step.
    pub checked: Option<Vec<String>>,
}

/// A jar on Maven Central.
#[derive(Debug, PartialEq)]
pub struct Artifact {
    pub group: String,
    pub name: String,
    pub version: String,
    /// Empty for the main jar.
    pub classifier: String,
}

/// A program to run, with its arguments.
#[derive(Debug, PartialEq)]
pub enum Step {
    Java(Vec<String>),
    Maven(Vec<String>),
    /// A script, which finds the VM through `JAVA_HOME`.
    Bash(Vec<String>),
}

impl Job {
    /// Every job of `testdata/compat`, sorted by name.
    pub fn all() -> Result<Vec<Self>> {
        Self::all_in("compat")
    }

    /// The jobs below a folder of `testdata`, sorted by name.
    pub fn all_in(folder: &str) -> Result<Vec<Self>> {
        let files = workspace::files(&workspace::testdata(folder), "txt")?;
        let read = |file: &PathBuf| Self::read(file).with_context(|| file.display().to_string());
        files.iter().filter(|file| file.ends_with("job.txt")).map(read).collect()
    }

    pub fn runs_on(&self, jdk: &Jdk) -> bool {
        self.min_jdk.is_none_or(|release| release <= jdk.release)
    }

    fn read(file: &Path) -> Result<Self> {
        let folder = file.parent().context("it is in no folder")?;
        let name = folder.file_name().unwrap_or_default().display().to_string();
        Ok(Self { name, folder: folder.to_owned(), ..Self::parse(&fs::read_to_string(file)?)? })
    }

    fn parse(text: &str) -> Result<Self> {
        let mut job = Self::default();
        for (number, line) in (1..).zip(text.lines()) {
            job.apply(line).with_context(|| format!("line {number}: `{line}`"))?;
        }
        ensure!(!job.steps.is_empty(), "no line starts with `run`");
        Ok(job)
    }

    fn apply(&mut self, line: &str) -> Result<()> {
        let words = shlex::split(line).context("a quote is not closed")?;
        match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [] => {}
            ["needs", coordinates] => self.artifacts.push(Artifact::parse(coordinates)?),
            ["include", folder] => self.includes.push(folder.into()),
            ["min-jdk", release] => self.min_jdk = Some(release.parse()?),
            ["embeds-vm"] => self.embeds_vm = true,
            ["prepare", ..] => self.preparations.push(Step::parse(&words[1..])?),
            ["run", ..] => self.steps.push(Step::parse(&words[1..])?),
            ["downgrade", coordinates] => self.downgrades.push(coordinates.into()),
            ["keep", ..] => self.kept.extend_from_slice(&words[1..]),
            ["assemble", ..] => self.assembly.push(Step::parse(&words[1..])?),
            ["check", ..] => self.checked = Some(words[1..].to_vec()),
            ["compare", "passed-tests"] => self.comparison = Comparison::PassedTests,
            _ => bail!("docs/testing.md lists the lines that a job may have"),
        }
        Ok(())
    }
}

impl Artifact {
    fn parse(coordinates: &str) -> Result<Self> {
        let (group, name, version, classifier) = match coordinates.split(':').collect::<Vec<_>>()[..] {
            [group, name, version] => (group, name, version, ""),
            [group, name, version, classifier] => (group, name, version, classifier),
            _ => bail!("expected GROUP:NAME:VERSION[:CLASSIFIER]"),
        };
        Ok(Self { group: group.into(), name: name.into(), version: version.into(), classifier: classifier.into() })
    }
}

impl Step {
    fn parse(words: &[String]) -> Result<Self> {
        match words.split_first() {
            Some((program, arguments)) if program == "java" => Ok(Self::Java(arguments.to_vec())),
            Some((program, arguments)) if program == "mvn" => Ok(Self::Maven(arguments.to_vec())),
            Some((program, arguments)) if program == "bash" => Ok(Self::Bash(arguments.to_vec())),
            _ => bail!("a command starts with `java`, `mvn` or `bash`"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_is_read_line_by_line() {
        let job = Job::parse("# A comment\nneeds a.b:c:1.0:tests\n\nrun java -cp 'x y' Main\n").unwrap();
        assert_eq!(job.artifacts[0].classifier, "tests");
        assert_eq!(job.steps, [Step::Java(vec!["-cp".into(), "x y".into(), "Main".into()])]);
    }

    #[test]
    fn a_bad_line_is_named() {
        assert_eq!(Job::parse("\nneeds a:b").unwrap_err().to_string(), "line 2: `needs a:b`");
    }

    #[test]
    fn the_jobs_in_testdata_are_well_formed() {
        assert!(!Job::all().unwrap().is_empty());
        assert!(!Job::all_in("breakages").unwrap().is_empty());
        assert!(!Job::all_in("bench").unwrap().is_empty());
    }
}
