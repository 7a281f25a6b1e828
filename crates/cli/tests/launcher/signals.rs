//! Signals from outside.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::support::ijen;

#[test]
fn quit_prints_the_threads_and_term_runs_the_hooks() {
    let mut child = ijen("-cp classes app.Probe hang").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let send = |signal: &str| {
        assert!(Command::new("sh").arg("-c").arg(format!("kill -{signal} {}", child.id())).status().unwrap().success());
    };
    assert_eq!(lines.next().as_deref(), Some("stuck"));
    send("QUIT");
    let dump: Vec<_> = lines.by_ref().take_while(|line| line != "Found 1 deadlock.").collect();
    send("TERM");
    assert_eq!(lines.last().as_deref(), Some("hook"));
    assert_eq!(child.wait().unwrap().code(), Some(143));

    let after = |start: &str| &dump[dump.iter().position(|line| line.starts_with(start)).expect(start) + 1];
    assert_eq!(after("\"other\" #"), "   java.lang.Thread.State: BLOCKED (on object monitor)");
    assert!(after("\tat app.Probe$2.run(").starts_with("\t- waiting to lock <0x"), "{dump:#?}");
    assert!(after("\tat app.Probe.hang(").ends_with("> (a java.lang.Class for app.Probe)"), "{dump:#?}");
    assert!(after("\"main\":").ends_with("ReentrantLock$NonfairSync),"), "{dump:#?}");
}
