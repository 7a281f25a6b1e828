//! Runs each scenario of `testdata/diagnoses` on the JDK that `ijen` would find.

mod scenario;

use std::fs;
use std::path::Path;
use std::process::Command;

use ijen_vm::Installation;
use libtest_mimic::{Arguments, Trial};

use self::scenario::Scenario;

fn main() {
    let arguments = Arguments::from_args();
    let jdk = Installation::find(None).unwrap();
    let (root, scratch) =
        (Path::new(env!("CARGO_MANIFEST_DIR")), Path::new(env!("CARGO_TARGET_TMPDIR")).join("diagnoses"));
    _ = fs::remove_dir_all(&scratch);
    let mut trials = Vec::new();
    let mut commands = String::new();
    for file in fs::read_dir(root.join("../../testdata/diagnoses")).unwrap().map(|entry| entry.unwrap().path()) {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let scenario = Scenario::parse(&fs::read_to_string(&file).unwrap(), scratch.join(name));
        if !arguments.list && arguments.filter.as_ref().is_none_or(|filter| name.contains(filter)) {
            commands += &scenario.prepare();
        }
        let home = jdk.home().to_owned();
        let cannot_run = scenario.needs_browser() && Command::new("chromium").arg("--version").output().is_err();
        trials.push(Trial::test(name, move || Ok(scenario.run(&home)?)).with_ignored_flag(cannot_run));
    }
    if !commands.is_empty() {
        fs::write(scratch.join("commands"), commands).unwrap();
        let mut build = Command::new(jdk.home().join("bin/java"));
        build.arg("-XX:TieredStopAtLevel=1").arg(root.join("tests/diagnoses/Build.java")).arg(scratch.join("commands"));
        assert!(build.status().unwrap().success(), "a scenario does not compile");
    }
    libtest_mimic::run(&arguments, trials).exit();
}
