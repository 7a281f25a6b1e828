//! The report of a panic. It ends the process, so the test runs itself as another.

use std::env;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use ijen_classfile::{ClassBuilder, MethodFlags, Opcode};
use ijen_vm::{Exception, Java, Options, Vm};

fn fail_in_native(java: &mut Java<'_>) -> Result<(), Exception> {
    let mut class = ClassBuilder::new("Doomed");
    class.method(MethodFlags::STATIC | MethodFlags::NATIVE, "fail", "()V");
    class.method(MethodFlags::STATIC, "run", "()V").code(|code| {
        code.invoke_static("Doomed", "fail", "()V").op(Opcode::Return);
    });
    let class = java.define_class(class.finish().unwrap())?;
    java.register(&class, "fail", |_, _| panic!("on purpose"))?;
    java.call_static(&class, "run", &[])
}

#[test]
fn a_panic_prints_the_versions_and_both_stacks() {
    if env::var_os("IJEN_TEST_PANICS").is_some() {
        ijen_vm::report_crashes();
        return Vm::boot(Options::default()).unwrap().with(fail_in_native).unwrap().unwrap();
    }
    let output = Command::new(env::current_exe().unwrap()).env("IJEN_TEST_PANICS", "1").output().unwrap();
    let report = String::from_utf8_lossy(&output.stderr);
    let frames = "Java stack of \"main\":\n\tat Doomed.fail(Native Method)\n\tat Doomed.run(";
    for part in ["tests/panic.rs", "on purpose", env!("CARGO_PKG_VERSION"), "\nJDK ", "fail_in_native", frames] {
        assert!(report.contains(part), "no {part:?} in {report}");
    }
    assert_eq!(output.status.signal(), Some(ijen_os::signal::Signal::SIGABRT.0));
}
