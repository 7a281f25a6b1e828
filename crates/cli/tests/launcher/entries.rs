//! The ways to name a program, and what it receives and returns.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;

use crate::support::{FOLDER, JDK, Run, ijen, launcher, tool_in};

#[test]
fn a_class_is_found_on_the_last_class_path() {
    assert_eq!(ijen("-cp nowhere --class-path=classes app.Probe ?java.class.path").prints(), "classes\n");
    assert_eq!(ijen("run -classpath lib/* app/Probe ?java.class.path").prints(), "lib/probe.jar\n");
    assert_eq!(ijen("app.Probe module").env("CLASSPATH", "classes").prints(), "null\n");
    assert_eq!(ijen("app.Probe module").current_dir(FOLDER.join("classes")).prints(), "null\n");
}

#[test]
fn a_jar_replaces_the_class_path() {
    let printed = ijen("-cp classes -jar lib/probe.jar ?java.class.path ?sun.java.command").prints();
    assert_eq!(printed, "lib/probe.jar\nlib/probe.jar ?java.class.path ?sun.java.command\n");
}

#[test]
fn a_manifest_without_a_last_line_break_is_explained() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("META-INF")).unwrap();
    for (manifest, lost) in
        [("Main-Class: app.Probe", "Main-Class"), ("Main-Class: A\r\nClass-Path: a\r\n b", "Class-Path")]
    {
        fs::write(folder.path().join("META-INF/MANIFEST.MF"), manifest).unwrap();
        tool_in(folder.path(), "jar -cfM a.jar META-INF");
        ijen("-jar a.jar").current_dir(&folder).fails_with(&format!("the manifest of a.jar loses its `{lost}`"));
    }
}

#[test]
fn a_module_runs_its_main_class_or_a_named_one() {
    assert_eq!(ijen("-p lib -m probe module").prints(), "probe\n");
    assert_eq!(ijen("--module-path classes --module=probe/app.Probe module").prints(), "probe\n");
    let missing = ijen("-p lib -m absent").finish();
    assert!(missing.status == Some(1) && missing.stdout.contains("Module absent not found"), "{missing:#?}");
}

#[test]
fn modules_are_listed_and_described() {
    assert!(ijen("--list-modules -p lib").prints().lines().any(|line| line.starts_with("probe file:")));
    assert!(ijen("-p lib --describe-module probe").prints().contains("\nrequires java.base mandated\n"));
    assert_eq!(ijen("-d absent").finish().status, Some(1));
}

#[test]
fn the_boot_loader_searches_its_appended_path() {
    assert_eq!(ijen("-Xbootclasspath/a:lib/probe.jar app.Probe module").prints(), "null\n");
}

#[test]
fn a_source_file_is_compiled_in_memory() {
    let folder = tempfile::tempdir().unwrap();
    let source = "class Script { public static void main(String[] a) { System.out.print(a[0]); } }";
    fs::write(folder.path().join("Script.java"), source).unwrap();
    assert_eq!(ijen("Script.java word").current_dir(&folder).prints(), "word");
}

#[test]
fn what_follows_the_main_class_is_the_programs() {
    let mut command = ijen("-cp classes app.Probe -D @a é");
    command.arg("").arg(OsStr::from_bytes(b"a\xff"));
    assert_eq!(command.prints(), "[45, 68]\n[64, 97]\n[233]\n[]\n[97, 65533]\n");
}

#[test]
fn the_program_reads_standard_input() {
    let input = File::open(FOLDER.join("module-info.java")).unwrap();
    assert_eq!(ijen("-cp classes app.Probe echo").stdin(input).prints(), "module probe {}");
}

#[test]
fn a_program_that_cannot_start_or_throws_exits_with_1() {
    ijen("").fails_with("Usage: ijen");
    ijen("-cp classes").fails_with("name no main class");
    ijen("Absent").fails_with("Error: Could not find or load main class Absent");
    ijen("java.lang.Object").fails_with("Error: Main method not found in class java.lang.Object");
    ijen("-jar absent.jar").fails_with("Error: Unable to access jarfile absent.jar");
    ijen("-jar Probe.java").fails_with("Error: Invalid or corrupt jarfile Probe.java");
    ijen("-cp classes app.Probe throw").fails_with(
        "Exception in thread \"main\" java.lang.IllegalStateException: thrown\n\tat app.Probe.main(Probe.java:",
    );
}

#[test]
fn under_the_name_java_there_are_no_verbs() {
    let folder = tempfile::tempdir().unwrap();
    let java = folder.path().join("java");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_ijen"), &java).unwrap();
    launcher(java, "run").fails_with("Could not find or load main class run");
}

#[test]
fn the_version_is_the_librarys_and_then_ijens() {
    let short = ijen("-version Absent").finish();
    let lines: Vec<_> = short.stderr.lines().collect();
    assert!(lines[0].starts_with(&format!("openjdk version \"{}", JDK.release())), "{short:#?}");
    assert!(lines[2].starts_with("ijen") && short.stdout.is_empty() && short.status == Some(0), "{short:#?}");
    assert!(ijen("--version").prints().starts_with(&format!("openjdk {}", JDK.release())));
    assert!(ijen("--show-version -cp classes app.Probe module").prints().ends_with(")\nnull\n"));
    assert!(ijen("--help").prints().starts_with("Usage: ijen"));
}
