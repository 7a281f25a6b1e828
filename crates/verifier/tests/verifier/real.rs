//! No false rejection.

use ijen_loader::ClassSource;
use ijen_verifier::{Failure, failures, verify};

use crate::library::Library;

#[test]
fn every_class_of_the_jdk_verifies() {
    let mut library = Library::open("");
    let names = library.jdk.class_names().unwrap();
    assert!(names.len() > 5000);
    for name in names {
        let class = library.load(&name).unwrap();
        assert_eq!(verify(&class.0, &mut library.view(&class)), Ok(()), "{}", class.0.name());
    }
}

#[test]
fn the_code_of_java_base_also_passes_inference() {
    let mut library = Library::open("");
    let mut inferred = 0;
    for name in library.jdk.class_names_in("java.base").unwrap() {
        let class = library.load(&name).unwrap();
        let mut old = (*class.0).clone();
        old.version.major = 49;
        for fault in failures(&old, &mut library.view(&class)).iter().filter_map(Failure::fault) {
            use ijen_verifier::Problem::*;
            // What version 49 lacks: call sites, and the static and default methods of interfaces.
            assert!(matches!(fault.problem, InvokeDynamicInOldClass | BadConstantKind { .. }), "{fault}");
        }
        inferred += 1;
    }
    assert!(inferred > 5000);
}
