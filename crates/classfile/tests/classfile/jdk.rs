//! The installed JDK, and the sample classes that it compiles.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

pub fn tool(name: &str) -> Command {
    Command::new(env::var_os("JAVA_HOME").map_or(name.into(), |home| Path::new(&home).join("bin").join(name)))
}

pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/java").join(name)
}

pub fn output(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// Each class file, by its name without package or extension.
pub static SAMPLES: LazyLock<BTreeMap<String, Vec<u8>>> = LazyLock::new(|| {
    let out = tempfile::tempdir().unwrap();
    let options = ["-g", "-parameters", "-encoding", "UTF-8", "--release", "17", "-d"];
    output(
        tool("javac").args(options).arg(out.path()).args(["sample/Sample.java", "sample/module-info.java"].map(source)),
    );
    let classes = fs::read_dir(out.path().join("demo")).unwrap().map(|entry| entry.unwrap().path());
    classes
        .chain([out.path().join("module-info.class")])
        .map(|path| (path.file_stem().unwrap().to_str().unwrap().to_owned(), fs::read(&path).unwrap()))
        .collect()
});
