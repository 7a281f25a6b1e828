//! A folder with `Probe` as classes, a jar and a module, and ways to run `ijen` in it.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use ijen_vm::Installation;

pub static JDK: LazyLock<Installation> = LazyLock::new(|| Installation::find(None).unwrap());

pub static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("launcher");
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(folder.join("lib")).unwrap();
    fs::write(folder.join("Probe.java"), include_str!("Probe.java")).unwrap();
    fs::write(folder.join("Exhaust.java"), include_str!("Exhaust.java")).unwrap();
    fs::write(folder.join("module-info.java"), "module probe {}").unwrap();
    tool_in(&folder, "javac -d classes Probe.java Exhaust.java module-info.java");
    tool_in(&folder, "jar -cfe lib/probe.jar app.Probe -C classes .");
    folder
});

/// Runs one of the JDK's own tools.
pub fn tool_in(folder: &Path, line: &str) {
    let (tool, arguments) = line.split_once(' ').unwrap();
    let mut command = Command::new(JDK.home().join("bin").join(tool));
    command.args(arguments.split(' ')).current_dir(folder).prints();
}

/// `ijen` with the space-separated `line`, in an environment that names only the JDK and a UTF-8 locale.
pub fn ijen(line: &str) -> Command {
    launcher(env!("CARGO_BIN_EXE_ijen"), line)
}

/// Like [`ijen`], within `megabytes` of addresses, 200 open files, and a minute of processor time.
pub fn capped(megabytes: usize, line: &str) -> Command {
    // An unoptimized build has a larger executable, and larger stacks.
    let kilobytes = (megabytes + if cfg!(debug_assertions) { 100 } else { 0 }) << 10;
    let script = format!("ulimit -v {kilobytes} && ulimit -n 200 && ulimit -t 60 && ulimit -c 0 && exec \"$0\" \"$@\"");
    let mut command = launcher("/bin/sh", "-c");
    command.args([&script, env!("CARGO_BIN_EXE_ijen")]).args(line.split_whitespace());
    command
}

pub fn launcher(path: impl AsRef<OsStr>, line: &str) -> Command {
    let mut command = Command::new(path);
    command.args(line.split_whitespace()).current_dir(&*FOLDER);
    command.env_clear().env("JAVA_HOME", JDK.home()).env("LC_ALL", "C.UTF-8");
    command
}

#[derive(Debug)]
pub struct Finished {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub trait Run {
    fn finish(&mut self) -> Finished;

    /// The output of a run that must succeed.
    #[track_caller]
    fn prints(&mut self) -> String {
        let finished = self.finish();
        assert_eq!(finished.status, Some(0), "{finished:#?}");
        finished.stdout
    }

    /// Checks that the run fails with status 1 and this on standard error.
    #[track_caller]
    fn fails_with(&mut self, message: &str) {
        let finished = self.finish();
        assert!(finished.status == Some(1) && finished.stderr.contains(message), "no {message:?} in {finished:#?}");
    }
}

impl Run for Command {
    fn finish(&mut self) -> Finished {
        let output = self.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Finished { status: output.status.code(), stdout, stderr }
    }
}
