//! javac as a workload: one run that compiles the programs of `testdata/programs`.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use crate::jdk::Jdk;
use crate::process::{self, Finished};
use crate::program::Program;
use crate::vm::{self, Vm};
use crate::workspace;

/// The arguments with which `java` runs javac.
pub const JAVAC: [&str; 2] = ["-m", "jdk.compiler/com.sun.tools.javac.Main"];
const TIMEOUT: Duration = Duration::from_secs(600);

/// Class files by their relative paths.
#[derive(Default)]
pub struct ClassFiles(BTreeMap<PathBuf, Vec<u8>>);

impl ClassFiles {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn expect_same_as(&self, expected: &Self) -> Result<()> {
        if let Some(path) =
            expected.0.keys().chain(self.0.keys()).find(|path| self.0.get(*path) != expected.0.get(*path))
        {
            bail!("{} is not what the JDK's javac writes", path.display());
        }
        Ok(())
    }
}

/// Runs the job on `vm`.
pub fn run(vm: &Vm, jdk: &Jdk, flags: &[&str]) -> Result<(Finished, ClassFiles)> {
    let mut launcher = vm.command(jdk);
    launcher.args(flags);
    run_with(launcher, jdk)
}

/// Runs the job on a command that takes the arguments of `java`.
pub fn run_with(mut launcher: Command, jdk: &Jdk) -> Result<(Finished, ClassFiles)> {
    run_javac(launcher.args(JAVAC), jdk)
}

/// What the JDK's own `javac` writes.
pub fn expected(jdk: &Jdk) -> Result<ClassFiles> {
    Ok(run_javac(&mut vm::isolated(&jdk.tool("javac")), jdk)?.1)
}

fn run_javac(javac: &mut Command, jdk: &Jdk) -> Result<(Finished, ClassFiles)> {
    let programs = Program::all_in("programs")?;
    let sources = programs.iter().filter(|it| it.runs_on(jdk) && it.directives.javac_flags.is_empty());
    compile(javac.args(sources.map(|it| &it.path)))
}

/// Runs a javac command that names its sources, and collects what it writes.
pub fn compile(javac: &mut Command) -> Result<(Finished, ClassFiles)> {
    let out = tempfile::tempdir()?;
    javac.current_dir(&out).args(["-encoding", "UTF-8", "-d"]).arg(out.path());
    let finished = process::run(javac, TIMEOUT)?.expect_exit(0)?;
    let mut classes = ClassFiles::default();
    for path in workspace::files(out.path(), "class")? {
        classes.0.insert(path.strip_prefix(&out)?.to_owned(), fs::read(&path)?);
    }
    ensure!(!classes.0.is_empty(), "javac wrote no class\n{}", finished.report());
    Ok((finished, classes))
}
