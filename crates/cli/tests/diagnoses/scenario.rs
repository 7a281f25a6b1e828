//! A file of `testdata/diagnoses`, whose format `docs/testing.md` describes.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// A command line, and what it must and must not print on standard error.
struct Run {
    line: String,
    checks: Vec<String>,
}

pub struct Scenario {
    pub folder: PathBuf,
    /// Each jar or folder, with the names and texts of its files.
    targets: Vec<(String, Vec<(String, String)>)>,
    runs: Vec<Run>,
}

impl Scenario {
    pub fn parse(text: &str, folder: PathBuf) -> Self {
        let mut scenario = Self { folder, targets: Vec::new(), runs: Vec::new() };
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            if let Some(command) = line.strip_prefix("$ ") {
                scenario.runs.push(Run { line: command.to_owned(), checks: Vec::new() });
            } else if let Some(run) = scenario.runs.last_mut() {
                run.checks.extend((!line.is_empty()).then(|| line.to_owned()));
            } else if let Some((target, file)) = line.strip_prefix("== ").and_then(|it| it.split_once(' ')) {
                if scenario.targets.last().is_none_or(|(last, _)| last != target) {
                    scenario.targets.push((target.to_owned(), Vec::new()));
                }
                scenario.targets.last_mut().unwrap().1.push((file.to_owned(), String::new()));
            } else if let Some((_, files)) = scenario.targets.last_mut() {
                files.last_mut().unwrap().1 += &format!("{line}\n");
            }
        }
        scenario
    }

    /// Writes the sources, and returns the input of `Build.java`.
    pub fn prepare(&self) -> String {
        let mut commands = String::new();
        let mut class_path = Vec::new();
        fs::create_dir_all(&self.folder).unwrap();
        for (target, files) in &self.targets {
            // Diagnoses pass over hidden folders.
            let sources = self.folder.join(".sources").join(target);
            let result = self.folder.join(target);
            let is_jar = target.ends_with(".jar");
            let classes = if is_jar { self.folder.join(".classes").join(target) } else { result.clone() };
            let mut java = String::new();
            let mut manifest = String::new();
            for (name, text) in files {
                let path =
                    if name.ends_with(".java") || name == "MANIFEST.MF" { &sources } else { &classes }.join(name);
                for folder in [path.parent().unwrap(), result.parent().unwrap(), &classes] {
                    fs::create_dir_all(folder).unwrap();
                }
                fs::write(&path, text).unwrap();
                match name.as_str() {
                    "MANIFEST.MF" => manifest = format!("\t-m\t{}", path.display()),
                    _ if name.ends_with(".java") => java += &format!("\t{}", path.display()),
                    _ => {}
                }
            }
            let classes = classes.display().to_string();
            class_path.insert(0, classes.clone());
            if !java.is_empty() {
                commands +=
                    &format!("javac\t-g\t-nowarn\t-proc:none\t-d\t{classes}\t-cp\t{}{java}\n", class_path.join(":"));
            }
            if is_jar {
                commands += &format!("jar\t-c\t-f\t{}{manifest}\t-C\t{classes}\t.\n", result.display());
            }
        }
        commands
    }

    pub fn needs_browser(&self) -> bool {
        self.runs.iter().any(|run| run.line.starts_with("chromium "))
    }

    pub fn run(&self, jdk: &Path) -> Result<(), String> {
        let mut history = String::new();
        for Run { line, checks } in &self.runs {
            let page = line.strip_prefix("chromium ");
            let mut command = page.map_or_else(|| ijen(line, jdk), |page| browser(&self.folder, page));
            let output = command.current_dir(&self.folder).output().unwrap();
            let [mut stdout, mut stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
            if page.is_some() {
                // What follows `main` is the page's data and code.
                (stdout, stderr) = ("".into(), stdout.split("</main>").next().unwrap().to_owned().into());
            }
            let transcript = format!("$ {line}\n{stdout}{stderr}");
            history += &transcript;
            fs::write(self.folder.join(".transcript"), &history).unwrap();
            let mut rest = &*stderr;
            for check in checks {
                let holds = match check.split_at(2) {
                    ("> ", text) => rest.split_once(text).map(|(_, after)| rest = after).is_some(),
                    ("! ", text) => !stderr.contains(text),
                    ("1 ", text) => stderr.matches(text).count() == 1,
                    ("< ", text) => stdout.trim_end() == text,
                    ("? ", status) => output.status.code() == status.parse().ok(),
                    _ => false,
                };
                if !holds {
                    return Err(format!("`{check}` does not hold after\n{transcript}{}", output.status));
                }
            }
        }
        Ok(())
    }
}

/// Runs ijen itself, or a shell that has it and the JDK's tools on its path.
fn ijen(line: &str, jdk: &Path) -> Command {
    let executable = Path::new(env!("CARGO_BIN_EXE_ijen"));
    let script = line.strip_prefix("sh ");
    let mut command = Command::new(if script.is_some() { Path::new("/bin/sh") } else { executable });
    command.env_clear().env("JAVA_HOME", jdk);
    if let Some(script) = script {
        let own = [executable.parent().unwrap().to_owned(), jdk.join("bin")];
        let path = env::join_paths(own.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap())));
        command.args(["-c", script]).env("PATH", path.unwrap());
    } else {
        command.args(line.split(' ').skip(1));
    }
    command.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command
}

/// Prints the document once its script has run.
fn browser(folder: &Path, page: &str) -> Command {
    const OFFLINE: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                           --disable-component-update --disable-sync --dump-dom";
    let is_root = fs::metadata(folder).unwrap().uid() == 0;
    let mut command = Command::new("chromium");
    command.args(OFFLINE.split(' ')).args(is_root.then_some("--no-sandbox"));
    command.arg(format!("--user-data-dir={}", folder.join(".profile").display())).arg(folder.join(page));
    command
}
