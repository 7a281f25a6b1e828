//! Options, from the command line, files and the environment.

use std::fs;

use crate::support::{Run, ijen};

#[test]
fn options_reach_the_program() {
    let printed = ijen("-Da=1 -Da=é=2 -Db -Xmx48m -Xms8m -Xss2m -Xint -ea -XX:ActiveProcessorCount=7 -cp classes")
        .args("app.Probe ?a ?b heap processors assertions".split(' '))
        .prints();
    assert_eq!(printed, format!("é=2\n\n{}\n7\ntrue\n", 48 << 20));
}

#[test]
fn tuning_flags_are_accepted_silently() {
    let finished = ijen("-XX:+UseG1GC -XX:G1HeapRegionSize=4m -XX:TieredStopAtLevel=1 -Xshare:off -server")
        .args("-XX:+Absent -XX:+IgnoreUnrecognizedVMOptions -cp classes app.Probe".split(' '))
        .finish();
    assert!(finished.status == Some(0) && finished.stderr.is_empty(), "{finished:#?}");
}

#[test]
fn a_wrong_or_unsupported_option_is_refused_by_name() {
    for (line, message) in [
        ("--absent Main", "Unrecognized option: --absent\nError: Could not create the Java Virtual Machine."),
        ("-XX:+Absent -version", "Unrecognized VM option 'Absent'"),
        ("-XX:UseG1GC Main", "Missing +/- setting for VM option 'UseG1GC'"),
        ("-XX:GCStress=0 Main", "Improperly specified VM option 'GCStress=0'"),
        ("-Xmx1x Main", "Invalid maximum heap size: -Xmx1x"),
        ("-Xmx99999999999t Main", "Invalid maximum heap size"),
        ("-Xmx256k Main", "too small: the least is 2 MB"),
        ("-Xmx33g Main", "the most is 32 GB"),
        ("-Xms2g -Xmx1g Main", "Initial heap size set to a larger value than the maximum heap size"),
        ("-cp", "Error: -cp requires class path specification"),
        ("-jar", "Error: -jar requires jar file specification"),
        ("-javaagent:a.jar Main", "Error opening zip file or JAR manifest missing : a.jar"),
        ("-agentlib:absent=a Main", "Could not find agent library absent on the library path"),
        ("-agentpath:/absent.so Main", "Could not find agent library /absent.so in absolute path"),
        ("-XX:StartFlightRecording:name=1 Main", "-XX:StartFlightRecording: Name of recording can't be numeric"),
        ("@absent", "Error: could not open `absent'"),
    ] {
        ijen(line).fails_with(message);
    }
}

#[test]
fn a_full_heap_can_end_the_vm() {
    ijen("-Xmx16m -cp classes app.Probe fill").fails_with("java.lang.OutOfMemoryError: Java heap space");
    assert_eq!(ijen("-Xmx16m -XX:+ExitOnOutOfMemoryError -cp classes app.Probe fill").finish().status, Some(3));
}

#[test]
fn loaded_classes_are_logged_with_their_sources() {
    let log = ijen("-verbose:class -cp classes app.Probe").prints();
    assert!(log.lines().next().unwrap().ends_with("s][info][class,load] java.lang.Object source: jrt:/java.base"));
    assert!(
        log.lines().any(|line| line.contains("] app.Probe source: file:/") && line.ends_with("/classes/")),
        "{log}"
    );
}

#[test]
fn an_argument_file_may_hold_the_main_class_and_ends_expansion_there() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("arguments");
    let file = format!("@{}", path.display());
    fs::write(&path, "\u{feff}-cp classes # a comment\r\n\"-Da=b \\\r\n  c\"\r\napp.Probe ?a").unwrap();
    assert_eq!(ijen(&file).arg("@a").prints(), "b c\n[64, 97]\n");
    ijen("--disable-@files").arg(&file).fails_with("Could not find or load main class @");
    ijen("@@a").fails_with("Could not find or load main class @a");
    fs::write(&path, b"\xff\xfe-\0c\0p\0").unwrap();
    ijen(&file).fails_with("save it as UTF-8");
}

#[test]
fn the_environment_adds_options_in_order_of_strength() {
    let finished = ijen("-Dc=line -Dd=line app.Probe ?a ?b ?c ?d")
        .env("JAVA_TOOL_OPTIONS", "-Da='tool options' -Db=tool")
        .env("JDK_JAVA_OPTIONS", "-cp classes -Db=jdk -Dc=jdk")
        .env("_JAVA_OPTIONS", "-Dd=last")
        .finish();
    assert_eq!(finished.stdout, "tool options\njdk\nline\nlast\n");
    assert_eq!(
        finished.stderr,
        "NOTE: Picked up JDK_JAVA_OPTIONS: -cp classes -Db=jdk -Dc=jdk\n\
         Picked up JAVA_TOOL_OPTIONS: -Da='tool options' -Db=tool\n\
         Picked up _JAVA_OPTIONS: -Dd=last\n"
    );
    ijen("Main").env("JDK_JAVA_OPTIONS", "Other").fails_with("Cannot specify main class");
    ijen("Main").env("JAVA_TOOL_OPTIONS", "'open").fails_with("Unmatched quote");
}
