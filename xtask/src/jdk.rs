//! Finds installed JDKs.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

/// The releases that ijen runs on, oldest first.
pub const RELEASES: [u32; 3] = [17, 21, 25];

#[derive(Clone, Debug)]
pub struct Jdk {
    pub home: PathBuf,
    /// Such as `17.0.15`.
    pub version: String,
    /// Such as 17.
    pub release: u32,
}

impl Jdk {
    pub fn at(home: &Path) -> Result<Self> {
        let read = || {
            let text = fs::read_to_string(home.join("release")).context("cannot read its `release` file")?;
            let version = text.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="));
            let version = version.context("its `release` file has no JAVA_VERSION")?.trim_matches('"');
            let release = version.split(['.', '-']).next().unwrap_or_default().parse()?;
            ensure!(RELEASES.contains(&release), "it is Java {version}");
            ensure!(home.join("bin/javac").exists(), "it has no javac");
            Ok(Self { home: home.canonicalize()?, version: version.to_owned(), release })
        };
        read().with_context(|| format!("{} is not a JDK of a release in {RELEASES:?}", home.display()))
    }

    /// The JDK that `launcher` belongs to.
    pub fn of_launcher(launcher: &Path) -> Option<Self> {
        Self::at(&home_of_launcher(launcher)?).ok()
    }

    /// The JDK of `JAVA_HOME`, else that of the `java` on `PATH`, else any installed one.
    pub fn preferred() -> Result<Self> {
        Ok(search()?.remove(0))
    }

    /// One JDK of each release that is present, oldest first. There is at least one.
    pub fn one_of_each_release() -> Result<Vec<Self>> {
        let mut jdks = match env::var_os("IJEN_TEST_JDKS") {
            Some(list) => {
                env::split_paths(&list).map(|home| Self::at(&home)).collect::<Result<_>>().context("IJEN_TEST_JDKS")?
            }
            None => search()?,
        };
        jdks.sort_by_key(|jdk| jdk.release);
        jdks.dedup_by_key(|jdk| jdk.release);
        Ok(jdks)
    }

    pub fn tool(&self, name: &str) -> PathBuf {
        self.home.join("bin").join(name)
    }
}

fn home_of_launcher(launcher: &Path) -> Option<PathBuf> {
    let launcher = launcher.canonicalize().ok().filter(|path| path.ends_with("bin/java"))?;
    launcher.ancestors().nth(2).map(Path::to_owned)
}

fn search() -> Result<Vec<Jdk>> {
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&path).find_map(|folder| home_of_launcher(&folder.join("java")));
    let mut installed: Vec<_> =
        fs::read_dir("/usr/lib/jvm").into_iter().flatten().flatten().map(|it| it.path()).collect();
    installed.sort();
    let mut jdks = Vec::new();
    let mut refusals = String::new();
    for home in env::var_os("JAVA_HOME").map(PathBuf::from).into_iter().chain(on_path).chain(installed) {
        match Jdk::at(&home) {
            Ok(jdk) => jdks.push(jdk),
            Err(error) => refusals += &format!("  {error:#}\n"),
        }
    }
    ensure!(
        !jdks.is_empty(),
        "found no JDK of a release in {RELEASES:?} by JAVA_HOME, on PATH or in /usr/lib/jvm\n{refusals}\
         Install one (on Debian: apt install openjdk-17-jdk-headless), or set JAVA_HOME"
    );
    Ok(jdks)
}
