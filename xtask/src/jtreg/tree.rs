//! OpenJDK's source tree, from Debian's source packages. It is GPL, so it stays in `target/`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::jdk::Jdk;
use crate::workspace;

/// The folders of `test` that have a `TEST.ROOT`. One run of jtreg takes the tests of one.
pub const SUITES: [&str; 2] = ["hotspot/jtreg", "jdk"];

pub struct Tree {
    pub root: PathBuf,
}

impl Tree {
    /// The tree of the JDK's release in `parent`, downloaded if it is absent.
    pub fn fetch(parent: &Path, jdk: &Jdk) -> Result<Self> {
        let tree = Self { root: parent.join(jdk.release.to_string()) };
        if !tree.root.exists() {
            fs::create_dir_all(parent)?;
            let scratch = tempfile::tempdir_in(parent)?;
            let unpacked = download(scratch.path(), jdk.release).context("cannot fetch OpenJDK's tests")?;
            fs::rename(unpacked, &tree.root)?;
        }
        // Some tests look for their libraries' paths in the process's mappings, which have no links.
        let tree = Self { root: fs::canonicalize(tree.root)? };
        for suite in SUITES {
            tree.adapt(suite)?;
        }
        Ok(tree)
    }

    /// The file or folder of a path below `test`.
    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join("test").join(path)
    }

    /// Where the tests' native libraries are built.
    pub fn natives(&self) -> PathBuf {
        self.root.join("natives")
    }

    pub fn suite_of(test: &str) -> Option<&'static str> {
        SUITES.into_iter().find(|suite| Path::new(test).starts_with(suite))
    }

    /// A test's name without its `#` variant.
    pub fn file_of(test: &str) -> &str {
        test.split_once('#').map_or(test, |(file, _)| file)
    }

    /// A suite asks HotSpot's WhiteBox for the facts that `@requires` tests. This has `Facts.java` give them instead.
    fn adapt(&self, suite: &str) -> Result<()> {
        write_if_changed(
            &self.path(suite).join("Facts.java"),
            &fs::read_to_string(workspace::testdata("jtreg/Facts.java"))?,
        )?;
        let file = self.path(suite).join("TEST.ROOT");
        let text = fs::read_to_string(&file)?.replace("\\\n", " ");
        let is_replaced =
            |line: &str| line.starts_with("requires.extraPropDefns") || line.starts_with("requiredVersion");
        let mut lines: Vec<&str> = text.lines().filter(|line| !is_replaced(line)).collect();
        lines.extend(["requires.extraPropDefns = Facts.java", "requiredVersion = 7.4+1\n"]);
        write_if_changed(&file, &lines.join("\n"))
    }
}

/// jtreg compiles again what is newer than its classes.
fn write_if_changed(file: &Path, text: &str) -> Result<()> {
    if !fs::read_to_string(file).is_ok_and(|present| present == text) {
        fs::write(file, text)?;
    }
    Ok(())
}

/// Downloads and unpacks the sources in `folder`, with package lists of its own, and returns their root.
fn download(folder: &Path, release: u32) -> Result<PathBuf> {
    let suite = if release == 17 { "bookworm" } else { "trixie" };
    let keys = "/usr/share/keyrings/debian-archive-keyring.gpg";
    fs::write(
        folder.join("sources.list"),
        format!("deb-src [signed-by={keys}] http://deb.debian.org/debian {suite} main\n"),
    )?;
    fs::create_dir_all(folder.join("lists/partial"))?;
    let apt = |arguments: &[&str]| {
        let mut command = Command::new("apt-get");
        let settings = [
            ("Etc::sourcelist", "sources.list"),
            ("Etc::sourceparts", "none"),
            ("State::lists", "lists"),
            ("Cache", "."),
        ];
        for (setting, name) in settings {
            command.arg("-o").arg(format!("Dir::{setting}={}", folder.join(name).display()));
        }
        workspace::execute(command.arg("-qq").args(arguments).current_dir(folder))
    };
    apt(&["update"])?;
    apt(&["source", "--download-only", &format!("openjdk-{release}")])?;
    let mut archives = workspace::files(folder, "xz")?.into_iter();
    let archive =
        archives.find(|file| file.to_string_lossy().ends_with(".orig.tar.xz")).context("the package has no sources")?;
    let root = folder.join("tree");
    fs::create_dir(&root)?;
    workspace::execute(
        Command::new("tar").args(["--extract", "--strip-components=1", "--file"]).arg(archive).current_dir(&root),
    )?;
    Ok(root)
}
