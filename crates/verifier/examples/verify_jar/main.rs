//! Verifies every class of a class path, or of the JDK if none is given.
//!
//! `cargo run -p ijen-verifier --example verify_jar -- app.jar:lib.jar`

mod library;

use std::env;
use std::process::ExitCode;

use ijen_loader::{ClassSource, SourceError};
use ijen_verifier::{Failure, failures};
use library::Library;

fn main() -> Result<ExitCode, SourceError> {
    let class_path = env::args().nth(1).unwrap_or_default();
    let mut library = Library::open(&class_path);
    for skipped in library.class_path.skipped().iter() {
        eprintln!("skipped {}", skipped.error);
    }
    let names = if class_path.is_empty() { library.jdk.class_names() } else { library.class_path.class_names() }?;

    let mut faults = 0;
    let mut unjudged = 0;
    for name in &names {
        let failures = match library.load(name) {
            Ok(class) => failures(&class.0, &mut library.view(&class)),
            Err(missing) => vec![Failure::Hierarchy(missing)],
        };
        for fault in failures.iter().filter_map(Failure::fault) {
            println!("{}: {fault}", fault.java_error().class_name());
            faults += 1;
        }
        unjudged += usize::from(failures.iter().any(|failure| failure.fault().is_none()));
    }
    println!("{} classes, {faults} faults, {unjudged} classes not fully judged for lack of a class", names.len());
    Ok(if faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
