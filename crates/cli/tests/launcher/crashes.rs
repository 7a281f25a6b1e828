//! The report of a fatal signal. That of a panic is tested in `ijen-vm`.

use std::fs;

use crate::support::{FOLDER, JDK, Run, capped, tool_in};

const CRASH: &str = r#"
public class Crash {
    public static void main(String[] args) throws Exception {
        var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        if (args[0].equals("read")) read((sun.misc.Unsafe) field.get(null));
        new ProcessBuilder("/bin/sh", "-c", "kill -BUS $PPID").start();
        Thread.sleep(60_000);
    }

    static long read(sun.misc.Unsafe unsafe) { return unsafe.getLong(8L); }
}"#;

#[test]
fn a_fatal_signal_prints_the_versions_and_both_stacks() {
    fs::write(FOLDER.join("Crash.java"), CRASH).unwrap();
    tool_in(&FOLDER, "javac -nowarn -d crash Crash.java");
    let version = concat!("ijen ", env!("CARGO_PKG_VERSION"));
    let jdk = &*format!("JDK {}", JDK.release());
    let java_stack = ["Java stack of \"main\":", "\tat Crash.read(Crash.java:11)\n\tat Crash.main(Crash.java:6)\n"];
    for (how, signal, end) in [("read", "SIGSEGV at address 0x8\n", &java_stack[..]), ("send", "SIGBUS\n", &[])] {
        // Naming the frames of a debug build takes much address space.
        let finished = capped(1500, &format!("-Xmx32m -cp crash Crash {how}")).finish();
        let mut rest = finished.stderr.as_str();
        for part in ["Fatal error: ", signal, version, jdk, "Native stack:", "ijen_"].iter().chain(end) {
            rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in {}", finished.stderr)).1;
        }
        assert_eq!(finished.status, None);
    }
}
