//! A Java program in one file, with its directives. `docs/testing.md` describes them.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::jdk::{Jdk, RELEASES};
use crate::process::{self, Finished};
use crate::vm::Vm;
use crate::workspace;

#[derive(Clone, Debug)]
pub struct Program {
    /// Its folder and name, such as `init/ActiveUse`.
    pub name: String,
    pub path: PathBuf,
    pub source: String,
    pub directives: Directives,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Directives {
    pub flags: Vec<String>,
    pub arguments: Vec<String>,
    pub javac_flags: Vec<String>,
    pub exit_code: i32,
    /// The oldest release that it runs on, and the one that it is compiled for.
    pub min_jdk: u32,
    /// The newest release that it runs on.
    pub max_jdk: u32,
    /// Under stress, the collector runs once in this many allocations.
    pub stress_interval: u32,
    pub timeout: Duration,
}

impl Default for Directives {
    fn default() -> Self {
        Self {
            flags: Vec::new(),
            arguments: Vec::new(),
            javac_flags: Vec::new(),
            exit_code: 0,
            min_jdk: RELEASES[0],
            max_jdk: u32::MAX,
            stress_interval: 100,
            timeout: Duration::from_secs(120),
        }
    }
}

impl Directives {
    fn parse(source: &str) -> Result<Self> {
        let mut directives = Self::default();
        for (number, line) in (1..).zip(source.lines()) {
            if let Some(directive) = line.strip_prefix("// @") {
                directives.apply(directive).with_context(|| format!("line {number}: `{line}`"))?;
            }
        }
        Ok(directives)
    }

    fn apply(&mut self, directive: &str) -> Result<()> {
        let (name, value) = directive.split_once(' ').unwrap_or((directive, ""));
        let value = value.trim();
        let words = || shlex::split(value).context("a quote is not closed");
        match name {
            "flags" => self.flags.extend(words()?),
            "args" => self.arguments.extend(words()?),
            "javac" => self.javac_flags.extend(words()?),
            "exit" => self.exit_code = value.parse()?,
            "min-jdk" => self.min_jdk = value.parse()?,
            "max-jdk" => self.max_jdk = value.parse()?,
            "stress" => self.stress_interval = value.parse()?,
            "timeout" => self.timeout = Duration::from_secs(value.parse()?),
            _ => bail!("unknown directive; there are flags, args, javac, exit, min-jdk, max-jdk, stress and timeout"),
        }
        Ok(())
    }
}

impl Program {
    /// Reads a file that need not follow the conventions of `testdata`, and so has no directives.
    pub fn read(path: &Path) -> Result<Self> {
        let source = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
        let name = Path::new(folder).join(path.file_stem().unwrap_or_default()).display().to_string();
        Ok(Self { name, path: path.to_owned(), source, directives: Directives::default() })
    }

    /// The programs below a folder of `testdata`.
    pub fn all_in(folder: &str) -> Result<Vec<Self>> {
        let read = |path: &PathBuf| {
            let program = Self::read(path)?;
            let directives = Directives::parse(&program.source).with_context(|| path.display().to_string())?;
            Ok(Self { directives, ..program })
        };
        workspace::files(&workspace::testdata(folder), "java")?.iter().map(read).collect()
    }

    pub fn runs_on(&self, jdk: &Jdk) -> bool {
        (self.directives.min_jdk..=self.directives.max_jdk).contains(&jdk.release)
    }

    /// The class that is named after the file.
    pub fn main_class(&self) -> String {
        let class = self.path.file_stem().unwrap_or_default().display();
        match self.source.lines().find_map(|line| line.strip_prefix("package ")?.split_once(';')) {
            Some((package, _)) => format!("{}.{class}", package.trim()),
            None => class.to_string(),
        }
    }

    /// Runs the compiled program in an empty folder, and checks its exit status.
    pub fn run(&self, vm: &Vm, jdk: &Jdk, flags: &[&str], classes: &Path) -> Result<Finished> {
        let Directives { flags: own_flags, arguments, exit_code, timeout, .. } = &self.directives;
        let folder = tempfile::tempdir()?;
        let mut command = vm.command(jdk);
        command.args(flags).args(own_flags).arg("-cp").arg(classes).arg(self.main_class()).args(arguments);
        process::run(command.current_dir(&folder), *timeout)?.expect_exit(*exit_code)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directives_override_the_defaults() {
        let parsed = Directives::parse("class A {}\n// @args one 'and two'\n// @exit 3\n// a comment\n").unwrap();
        let arguments = vec!["one".into(), "and two".into()];
        assert_eq!(parsed, Directives { arguments, exit_code: 3, ..Directives::default() });
    }

    #[test]
    fn a_misspelled_directive_names_its_line() {
        assert_eq!(Directives::parse("\n// @exti 3").unwrap_err().to_string(), "line 2: `// @exti 3`");
    }
}
