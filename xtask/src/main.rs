//! The project's chores: `cargo xtask --help` lists them.

#![deny(unsafe_code)]

mod bench;
mod breakages;
mod check;
mod compat;
mod compile;
mod dist;
mod graphs;
mod install;
mod jars;
mod javac_job;
mod jdk;
mod jtreg;
mod known_failures;
mod layout;
mod load;
mod maven;
mod parsers;
mod process;
mod program;
mod random;
mod run;
mod samples;
mod setup;
mod stress;
mod tail_calls;
mod tomcat;
mod train;
mod trials;
mod vm;
mod workspace;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

/// Runs, tests and measures ijen.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build ijen and run a Java program; with no argument, a sample that shows loading and initialization
    Run {
        /// FILE.java and its arguments, or the arguments of `java`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Build ijen and its libjvm.so, and install them
    Setup(setup::Options),
    /// Run the whole check: format, lints, layering, Rust tests and Java programs
    Test,
    /// Check that crates depend downward, are not too large, and have no import cycle across folders
    Layout,
    /// Run the Java programs in testdata on each installed JDK
    Programs(trials::Options),
    /// Compare the compiler's optimized graphs with their snapshots in testdata
    Graphs(graphs::Options),
    /// Run OpenJDK's own tests with jtreg
    Jtreg(jtreg::Options),
    /// Try `ijen verify`, `ijen check` and their loaders on the JDKs and on popular jars from Maven Central
    Jars(jars::Options),
    /// Measure ijen beside HotSpot
    Bench(bench::Options),
    /// Run real software from Maven Central on ijen and on HotSpot, and compare the results
    Compat(compat::Options),
    /// Drop or downgrade the jars of real applications, and judge the diagnoses and `ijen check`
    Breakages(breakages::Options),
    /// Run random Java methods on HotSpot, the interpreter and the compiler, and compare the results
    Random(random::Options),
    /// Try the last commit's packages, its examples as git dependencies, aarch64, and each way of installing
    Install(install::Options),
    /// Time the class file parser beside other crates
    Parsers(parsers::Options),
    /// Run racing threads under a small heap, memory model tests and random methods, for a while
    Stress(stress::Options),
    /// Keep Tomcat under load on loopback, check its answers and its memory, and give its throughput beside HotSpot's
    Tomcat(tomcat::Options),
    /// Pack a release build and the docs into an archive under target/
    Dist(dist::Options),
    /// Rewrite the list of the library methods whose code a snapshot holds
    Train(vm::VmOptions),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Run { arguments } => run::run(arguments),
        Task::Setup(options) => setup::run(&options),
        Task::Random(options) => random::run(&options),
        Task::Install(options) => install::run(&options),
        Task::Parsers(options) => parsers::run(&options),
        Task::Stress(options) => stress::run(&options),
        Task::Tomcat(options) => tomcat::run(&options),
        Task::Dist(options) => dist::run(&options),
        Task::Test => check::run(),
        Task::Layout => layout::run(),
        Task::Programs(options) => trials::run(&options),
        Task::Graphs(options) => graphs::run(&options),
        Task::Jtreg(options) => jtreg::run(&options),
        Task::Jars(options) => jars::run(&options),
        Task::Bench(options) => bench::run(&options),
        Task::Compat(options) => compat::run(&options),
        Task::Breakages(options) => breakages::run(&options),
        Task::Train(options) => train::run(&options),
    };
    // Returning the error would bury a failed test under xtask's own backtrace when RUST_BACKTRACE is set.
    if let Err(error) = outcome {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
