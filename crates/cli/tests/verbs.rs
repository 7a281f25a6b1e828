//! The verbs' command lines and exit statuses.

use std::os::unix::process::CommandExt;
use std::process::Command;

/// The status, and both outputs.
fn run(name: &str, words: &[&str]) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("Cut.class"), b"\xca\xfe\xba\xbe").unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_ijen"));
    let output = command.arg0(name).args(words).env_remove("CLICOLOR_FORCE").current_dir(&folder).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn the_status_tells_faults_from_misuse() {
    for (words, status, part) in [
        (&["verify", "-cp", ".", "jrt:/java.se"][..], 0, "0 faults"),
        (&["verify", "Cut.class"], 1, "error: java.lang.ClassFormatError"),
        (&["verify", "--json", "."], 1, "\"class\": \"Cut\""),
        (&["verify", "absent.jar"], 2, "absent.jar"),
        (&["verify"], 2, "TARGET"),
        (&["verify", "--jdk", ".", "."], 2, "is not a JDK"),
        (&["inspect", "java.lang.Void"], 0, "jrt:/java.base"),
        (&["inspect", "no.Such"], 2, "no such class"),
        (&["check", "--json", "-cp", ".", "-Xmx1g", "Cut", "--help"], 1, "\"cause\": \"invalid-class\""),
        (&["check", "Cut", "--json"], 2, "put it right after `check`"),
        (&["check", "--baseline", "absent.txt", "Cut"], 2, "cannot read absent.txt"),
        (&["check", "--help"], 0, "Examples:"),
        (&["completions", "bash"], 0, "--write-baseline"),
    ] {
        let (actual, output) = run("ijen", words);
        assert!(actual == status && output.contains(part) && !output.contains('\x1b'), "{words:?}: {actual}\n{output}");
    }
}

#[test]
fn java_has_no_verbs() {
    let (status, output) = run("java", &["verify"]);
    assert!(status == 1 && output.contains("Could not find or load main class verify"), "{output}");
}
