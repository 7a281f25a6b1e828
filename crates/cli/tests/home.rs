//! `ijen home`, and the home that `java.home` names when there is none.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use ijen_vm::Installation;
use tempfile::TempDir;

const IJEN: &str = env!("CARGO_BIN_EXE_ijen");

fn jdk() -> PathBuf {
    Installation::find(None).expect("the tests need a JDK").home().to_owned()
}

/// A command that can find no JDK by itself, with its cache and temporary files in `folder`.
fn command(program: impl AsRef<OsStr>, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("HOME", folder).env("TMPDIR", folder).current_dir(folder);
    command
}

fn text(output: Output) -> String {
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{text}");
    text
}

fn make_home(folder: &Path) -> Output {
    command(IJEN, folder).args(["home", "my home", "--jdk"]).arg(jdk()).output().unwrap()
}

/// The `java.home` of an ijen that the command starts, and all that it prints.
fn java_home(command: &mut Command) -> (PathBuf, String) {
    let text = text(command.args(["-XshowSettings:properties", "-version"]).output().unwrap());
    assert!(text.contains("java.vm.vendor = ijen"), "{text}");
    (text.lines().find_map(|line| line.trim().strip_prefix("java.home = ")).unwrap().into(), text)
}

#[test]
fn a_home_runs_java_and_the_tools() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    let home = folder.join("my home");
    text(make_home(folder));
    symlink(home.join("bin/java"), folder.join("java")).unwrap();
    assert_eq!(java_home(&mut command(folder.join("java"), folder)).0, home);
    let listing =
        text(command(home.join("bin/javap"), folder).args(["-J-Xmx64m", "java.lang.Runnable"]).output().unwrap());
    assert!(listing.contains("public abstract void run();"), "{listing}");

    let mut jar = command(home.join("bin/jar"), folder);
    let version = text(jar.env("JDK_JAVA_OPTIONS", "-only-for-java").arg("--version").output().unwrap());
    assert!(version.starts_with("jar "), "{version}");
}

#[test]
fn a_home_is_renewed_and_any_other_folder_is_refused() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    let home = folder.join("my home");
    text(make_home(folder));
    fs::write(home.join("notes"), "mine").unwrap();
    fs::remove_file(home.join("bin/java")).unwrap();
    text(make_home(folder));
    assert!(home.join("bin/java").is_file() && home.join("notes").is_file());

    fs::remove_file(home.join("ijen-jdk")).unwrap();
    let refusal = make_home(folder);
    assert_eq!(refusal.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("neither empty nor a home"));
}

#[test]
fn java_home_leads_back_to_ijen() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    let (home, _) = java_home(command(IJEN, folder).arg("--jdk").arg(jdk()));
    assert!(home.starts_with(folder.join(".cache/ijen")));
    assert_eq!(java_home(&mut command(home.join("bin/java"), folder)).0, home);
    assert_eq!(java_home(command("java", folder).env("PATH", home.join("bin"))).0, home);
}

#[test]
fn without_a_cache_the_home_is_temporary_or_there_is_a_warning() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    fs::write(folder.join(".cache"), "not a folder").unwrap();
    let (home, _) = java_home(command(IJEN, folder).arg("--jdk").arg(jdk()));
    assert_eq!(home.ancestors().nth(2), Some(folder));

    fs::set_permissions(home.parent().unwrap(), fs::Permissions::from_mode(0o777)).unwrap();
    let (home, text) = java_home(command(IJEN, folder).arg("--jdk").arg(jdk()));
    assert_eq!(home, jdk());
    assert!(text.contains("ijen: warning: cannot keep a home") && text.contains("is not private"), "{text}");
}
