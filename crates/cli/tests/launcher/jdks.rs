//! Finding the JDK.

use std::fs;

use crate::support::{JDK, Run, ijen};

#[test]
fn the_java_on_the_path_is_followed_through_links() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(JDK.home().join("bin/java"), folder.path().join("java")).unwrap();
    let printed = ijen("-cp classes app.Probe ?java.home").env_remove("JAVA_HOME").env("PATH", folder.path()).prints();
    assert_eq!(fs::read_link(format!("{}/ijen-jdk", printed.trim_end())).unwrap(), JDK.home());
}

#[test]
fn without_a_usable_jdk_the_error_says_where_it_looked() {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path();
    let release = folder.path().join("release");
    ijen("Main").env_remove("JAVA_HOME").fails_with("JAVA_HOME is not set, and there is no `java` on PATH");
    ijen("Main").env("JAVA_HOME", home).fails_with(&format!("{} (from JAVA_HOME) is not a JDK", home.display()));
    ijen("--jdk absent Main").fails_with("absent (from --jdk) is not a JDK");
    fs::write(&release, "JAVA_VERSION=\"1.8.0_402\"\n").unwrap();
    ijen("Main").env("JAVA_HOME", home).fails_with("is Java 1.8.0_402, which is not supported");
    fs::write(&release, "JAVA_VERSION=\"17\"\n").unwrap();
    ijen("Main").env("JAVA_HOME", home).fails_with("it has no `lib/modules`\nijen runs on");
}
