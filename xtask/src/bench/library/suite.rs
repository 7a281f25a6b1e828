//! OpenJDK's `test/micro`, compiled a file at a time as the files are needed.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::Result;

use crate::jdk::Jdk;
use crate::jtreg::natives;
use crate::jtreg::selection::rank;
use crate::jtreg::tree::Tree;
use crate::{maven, process, vm, workspace};

const ROOT: &str = "micro/org/openjdk/bench";
const FOLDERS: [&str; 3] = ["java", "javax/crypto", "vm/lang"];
const JMH: [&str; 4] = [
    "org.openjdk.jmh:jmh-core:1.37",
    "org.openjdk.jmh:jmh-generator-annprocess:1.37",
    "net.sf.jopt-simple:jopt-simple:5.0.4",
    "org.apache.commons:commons-math3:3.6.1",
];
/// The packages of `java.base` that benchmarks use though it does not export them.
const INTERNALS: [&str; 10] = [
    "jdk.internal.classfile.components",
    "jdk.internal.classfile.impl",
    "jdk.internal.foreign",
    "jdk.internal.misc",
    "jdk.internal.util",
    "jdk.internal.vm",
    "sun.invoke.util",
    "sun.security.util",
    "sun.security.util.math",
    "sun.security.util.math.intpoly",
];

pub struct Suite<'a> {
    jdk: &'a Jdk,
    tree: Tree,
    folder: PathBuf,
    jars: Vec<PathBuf>,
}

/// A benchmark with one value for each parameter.
#[derive(Debug, PartialEq)]
pub struct Benchmark {
    pub name: String,
    pub flags: Vec<String>,
    /// Each is `name=value`.
    pub parameters: Vec<String>,
}

impl Benchmark {
    /// Reads a line that `Prepare.java` wrote, and lets the seed pick the values.
    fn parse(line: &str, seed: u64) -> Self {
        let mut fields = line.split('\t');
        let name = fields.next().unwrap_or_default().to_owned();
        let mut flags = Vec::new();
        let mut parameters = Vec::new();
        for field in fields {
            match field.split_once('\u{1f}') {
                Some((key, values)) => {
                    let settings = values.split('\u{1f}').map(|value| format!("{key}={value}"));
                    parameters.extend(settings.min_by_key(|setting| rank(&format!("{name} {setting}"), seed)));
                }
                None if field.starts_with("-X") => {}
                None => flags.push(field.to_owned()),
            }
        }
        Self { name, flags, parameters }
    }

    pub fn title(&self) -> String {
        let name = self.name.trim_start_matches("org.openjdk.bench.");
        [name].into_iter().chain(self.parameters.iter().map(String::as_str)).collect::<Vec<_>>().join(" ")
    }
}

impl<'a> Suite<'a> {
    pub fn fetch(jdk: &'a Jdk) -> Result<Self> {
        let target = workspace::target()?;
        let tree = Tree::fetch(&target.join("openjdk"), jdk)?;
        natives::build(&tree, jdk, &[ROOT], &[ROOT.to_owned()].into())?;
        let parent = target.join("bench/library");
        maven::fetch(&parent, JMH.into_iter())?;
        let jars = JMH.map(|artifact| maven::jar(&parent, artifact)).into();
        Ok(Self { jdk, tree, folder: parent.join(format!("jdk{}", jdk.release)), jars })
    }

    /// The names of the source files, such as `java/lang/Strings`.
    pub fn files(&self) -> Result<Vec<String>> {
        let root = self.tree.path(ROOT);
        let mut names = Vec::new();
        for folder in FOLDERS {
            for file in workspace::files(&root.join(folder), "java")? {
                names.push(file.strip_prefix(&root)?.with_extension("").display().to_string());
            }
        }
        Ok(names)
    }

    pub fn folder_of(&self, file: &str) -> PathBuf {
        self.folder.join(file)
    }

    /// Where ijen keeps its snapshots.
    pub fn cache(&self) -> PathBuf {
        self.folder.join("cache")
    }

    /// Compiles those of the files that have not been tried.
    pub fn compile(&self, files: &[String]) -> Result<()> {
        let untried: Vec<_> = files.iter().filter(|file| !self.folder_of(file).join("javac.log").exists()).collect();
        if untried.is_empty() {
            return Ok(());
        }
        let mut java = vm::isolated(&self.jdk.tool("java"));
        java.args(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp"]).arg(env::join_paths(&self.jars)?);
        java.arg(format!("-Dexports={}", exports().join(" ")));
        java.arg(workspace::root().join("xtask/src/bench/library/Prepare.java"));
        java.arg(self.tree.path("micro")).arg(&self.folder).args(untried);
        process::run(&mut java, Duration::from_secs(1800))?.expect_exit(0).map(drop)
    }

    /// The benchmarks of a compiled file, or `None` if javac rejected it, as it does those that use WhiteBox.
    pub fn benchmarks(&self, file: &str, seed: u64) -> Option<Vec<Benchmark>> {
        let list = fs::read_to_string(self.folder_of(file).join("benchmarks.txt")).ok()?;
        Some(list.lines().map(|line| Benchmark::parse(line, seed)).collect())
    }

    /// The flags that each benchmark in `folder` runs with.
    pub fn flags(&self, folder: &Path) -> Result<Vec<OsString>> {
        // JMH gives these hints only to a VM that it forks itself.
        let hints = fs::read_to_string(folder.join("META-INF/CompilerHints"))?;
        let blackhole = "dontinline,org/openjdk/jmh/infra/Blackhole.consume*";
        let commands = folder.join("commands.txt");
        fs::write(&commands, format!("quiet\n{blackhole}\n{hints}"))?;
        let mut flags = exports();
        flags.push(format!("-XX:CompileCommandFile={}", commands.display()));
        flags.push(format!("-Djava.library.path={}", self.tree.natives().display()));
        let fixed = ["--enable-preview", "--enable-native-access=ALL-UNNAMED", "-Djmh.ignoreLock=true"];
        flags.extend(fixed.into_iter().chain(["-Djmh.blackhole.autoDetect=false", "-cp"]).map(String::from));
        let class_path = env::join_paths(self.jars.iter().map(PathBuf::as_path).chain([folder]))?;
        Ok(flags.into_iter().map(OsString::from).chain([class_path]).collect())
    }
}

fn exports() -> Vec<String> {
    INTERNALS.map(|package| format!("--add-exports=java.base/{package}=ALL-UNNAMED")).into()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_seed_picks_one_value_and_flags_of_hotspot_are_dropped() {
        let line = "org.openjdk.bench.a.B.c\t-Xint\t-Dd=e\tsize\u{1f}1\u{1f}2";
        assert_eq!(Benchmark::parse(line, 1), Benchmark::parse(line, 1));
        assert_eq!(Benchmark::parse(line, 1).flags, ["-Dd=e"]);
        let titles: BTreeSet<_> = (0..20).map(|seed| Benchmark::parse(line, seed).title()).collect();
        assert_eq!(Vec::from_iter(titles), ["a.B.c size=1", "a.B.c size=2"]);
    }
}
