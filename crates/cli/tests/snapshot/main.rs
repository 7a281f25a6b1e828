//! Starting from a snapshot: programs cannot tell, and no fault of the cache stops one.

mod faults;
mod program_cache;
mod sameness;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;

use ijen_vm::Installation;
use tempfile::TempDir;

const IJEN: &str = env!("CARGO_BIN_EXE_ijen");

static JDK: LazyLock<Installation> = LazyLock::new(|| Installation::find(None).unwrap());

/// Holds `Surroundings` as classes and as a jar.
static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("snapshot");
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("Surroundings.java"), include_str!("Surroundings.java")).unwrap();
    for line in ["javac -nowarn -d classes Surroundings.java", "jar -cfe app.jar app.Surroundings -C classes ."] {
        let (tool, arguments) = line.split_once(' ').unwrap();
        let mut command = Command::new(JDK.home().join("bin").join(tool));
        assert!(command.args(arguments.split(' ')).current_dir(&folder).output().unwrap().status.success(), "{line}");
    }
    folder
});

/// A user with an empty cache folder, and a folder for temporary files.
struct User(TempDir);

impl User {
    fn new() -> Self {
        Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    /// `program` with the space-separated `line`, in an environment that names only the JDK, the folders and a locale.
    fn command(&self, program: impl AsRef<Path>, line: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(line.split_whitespace()).current_dir(&*FOLDER).stdin(Stdio::null()).env_clear();
        command.env("JAVA_HOME", JDK.home()).env("LC_ALL", "C.UTF-8").env("CLASSPATH", FOLDER.join("classes"));
        command.env("XDG_CACHE_HOME", self.0.path()).env("TMPDIR", self.0.path());
        command
    }

    fn ijen(&self, line: &str) -> Command {
        self.command(IJEN, line)
    }

    fn snapshot_folder(&self) -> PathBuf {
        self.0.path().join("ijen/snapshots")
    }

    fn snapshots(&self) -> Vec<PathBuf> {
        fs::read_dir(self.snapshot_folder()).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
    }
}

/// What `Surroundings` did, apart from whether it ran on a snapshot.
#[derive(Debug, PartialEq, Eq)]
struct Seen {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

/// What the program did, and whether the program ran on a snapshot.
fn seen_in(output: Output) -> (Seen, bool) {
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| bytes.escape_ascii().to_string().replace("\\n", "\n"));
    let (stdout, last) = stdout.rsplit_once("snapshot: ").unwrap_or((&stdout, ""));
    (Seen { status: output.status.code(), stdout: stdout.to_owned(), stderr }, last.starts_with("true"))
}

fn run(command: &mut Command) -> (Seen, bool) {
    seen_in(command.output().unwrap())
}
