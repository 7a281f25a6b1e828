//! Tests of the public interface. They need a JDK, from `JAVA_HOME` or else the `PATH`.

mod assembler;
mod differential;
mod faults;
#[path = "../../examples/verify_jar/library.rs"]
mod library;
mod limits;
mod mutate;
mod real;
mod rules;
mod verdict;

/// Jars whose classes join those of the JDK in the tests on real code.
fn class_path() -> String {
    std::env::var("IJEN_VERIFIER_CLASS_PATH").unwrap_or_default()
}
