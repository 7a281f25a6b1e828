//! The tests' native libraries, which OpenJDK's own build would make.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::tree::Tree;
use crate::jdk::Jdk;
use crate::workspace;

const INCLUDES: [&str; 7] = [
    "test/lib/native",
    "test/lib/jdk/test/lib/jvmti",
    "test/jdk/java/foreign",
    "src/java.base/share/native/libjava",
    "src/java.base/unix/native/libjava",
    "src/java.base/share/native/include",
    "src/java.base/unix/native/include",
];

const TEST_BASE: &str = "hotspot/jtreg/vmTestbase";
/// The folders of [`TEST_BASE`] with the code that its tests share.
const SHARED: [&str; 10] = [
    "nsk/share/aod",
    "nsk/share/jdi",
    "nsk/share/jni",
    "nsk/share/jpda",
    "nsk/share/jvmti",
    "nsk/share/jvmti/agent_common",
    "nsk/share/jvmti/aod",
    "nsk/share/locks",
    "nsk/share/native",
    "vm/share",
];

/// The `lib*.c` and `lib*.cpp` in and below a folder.
fn sources_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let all = [workspace::files(folder, "c")?, workspace::files(folder, "cpp")?].concat();
    Ok(all.into_iter().filter(|source| name_of(source).starts_with("lib")).collect())
}

fn name_of(source: &Path) -> Cow<'_, str> {
    source.file_stem().unwrap_or_default().to_string_lossy()
}

/// The libraries that `tests` may load: the shared ones, and those of `paths` that lie near a test or are named by one.
fn needed(tree: &Tree, paths: &[&str], tests: &BTreeSet<String>) -> Result<Vec<PathBuf>> {
    let mut sources = [sources_in(&tree.path("lib"))?, sources_in(&tree.path("hotspot/jtreg/testlibrary"))?].concat();
    for folder in SHARED.iter().filter(|_| tests.iter().any(|test| test.starts_with(TEST_BASE))) {
        sources.extend(sources_in(&tree.path(TEST_BASE).join(folder))?);
    }
    let folder_of = |path: PathBuf| if path.is_file() { path.with_file_name("") } else { path };
    let files = Vec::from_iter(tests.iter().map(|test| tree.path(Tree::file_of(test))));
    let texts = files.iter().filter(|file| file.is_file()).map(fs::read).collect::<Result<Vec<_>, _>>()?.concat();
    let texts = String::from_utf8_lossy(&texts);
    let folders = BTreeSet::from_iter(files.into_iter().map(folder_of));
    for path in paths {
        sources.extend(sources_in(&folder_of(tree.path(Tree::file_of(path))))?.into_iter().filter(|source| {
            let own = source.with_file_name("");
            folders.iter().any(|folder| own.starts_with(folder) || folder.starts_with(&own))
                || texts.contains(&name_of(source)["lib".len()..])
        }));
    }
    Ok(sources)
}

/// Builds each library that the tests need and that has not been tried. A test whose library needs more than one file
/// fails on HotSpot too, and so does not count.
pub fn build(tree: &Tree, jdk: &Jdk, paths: &[&str], tests: &BTreeSet<String>) -> Result<()> {
    let output = tree.natives();
    fs::create_dir_all(&output)?;
    for source in needed(tree, paths, tests)? {
        let name = name_of(&source);
        let log = output.join(format!("{name}.log"));
        if log.exists() {
            continue;
        }
        let compiler = if source.extension().is_some_and(|it| it == "c") { "cc" } else { "c++" };
        let mut command = Command::new(compiler);
        command.args(["-shared", "-fPIC", "-w", "-pthread", "-DLINUX", "-D_GNU_SOURCE"]).arg(&source);
        let jni = ["include", "include/linux"].map(|name| jdk.home.join(name));
        let shared = SHARED.map(|name| tree.path(TEST_BASE).join(name));
        for include in jni.into_iter().chain(INCLUDES.map(|name| tree.root.join(name))).chain(shared) {
            command.arg("-I").arg(include);
        }
        command.arg("-o").arg(output.join(format!("{name}.so")));
        fs::write(log, command.output().with_context(|| format!("cannot start {compiler}"))?.stderr)?;
    }
    Ok(())
}
