use ijen_loader::{Manifest, ManifestError, ManifestFault};
use proptest::prelude::*;

use crate::support::{edited, edits, seeded};

const SAMPLE: &str = "Manifest-Version: 1.0\nmain-class: app.Ma\n in \nClass-Path: a.jar  lib/\n b.jar\n\n\n\
                      Name: app/\n util/\nSealed: true\n\nname: other\nSealed: false\n";

#[test]
fn every_line_end_gives_the_same_attributes() {
    for end in ["\n", "\r\n", "\r"] {
        let manifest = Manifest::parse(SAMPLE.replace('\n', end).as_bytes()).unwrap();
        assert_eq!(manifest.main_class(), Some("app.Main"));
        assert_eq!(manifest.class_path().collect::<Vec<_>>(), ["a.jar", "lib/b.jar"]);
        assert_eq!(manifest.section("app/util/").unwrap().get("SEALED"), Some("true"));
        assert_eq!(manifest.sections().map(|(name, _)| name).collect::<Vec<_>>(), ["app/util/", "other"]);
    }
}

#[test]
fn a_repeated_name_keeps_its_place_and_its_last_value() {
    let manifest = Manifest::parse(b"A: 1\nB: 2\na: 3\n").unwrap();
    assert_eq!(manifest.main().iter().collect::<Vec<_>>(), [("A", "3"), ("B", "2")]);
}

#[test]
fn a_line_may_break_inside_a_character() {
    assert_eq!(Manifest::parse(b"A: \xC3\n \xA9\n").unwrap().main().get("A"), Some("é"));
}

#[test]
fn an_unfinished_last_attribute_is_dropped() {
    for text in ["A: 1\nB: 2", "A: 1\nB: 2\n 3"] {
        assert_eq!(Manifest::parse(text.as_bytes()).unwrap().main().iter().collect::<Vec<_>>(), [("A", "1")]);
    }
}

#[test]
fn faults_name_their_line() {
    let of_length = |length: usize| format!("A: {}\n", "x".repeat(length - 3));
    assert!(Manifest::parse(of_length(511).as_bytes()).is_ok());
    for (text, line, fault) in [
        (&*of_length(512), 1, ManifestFault::LineTooLong),
        ("\u{FEFF}A: 1\n", 1, ManifestFault::InvalidName("\u{FEFF}A".into())),
        (" A: 1\n", 1, ManifestFault::MisplacedContinuation),
        ("A: 1\nB:2\n", 2, ManifestFault::NoSeparator),
        ("A: 1\n\nB: 2\n", 3, ManifestFault::UnnamedSection),
    ] {
        assert_eq!(Manifest::parse(text.as_bytes()), Err(ManifestError { line, fault }));
    }
}

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn a_damaged_manifest_gives_sound_attributes_or_a_line(edits in edits(), length in 0..=SAMPLE.len()) {
        let bytes = &edited(SAMPLE.as_bytes(), &edits)[..length];
        match Manifest::parse(bytes) {
            Ok(manifest) => {
                prop_assert!(manifest.main().iter().all(|(name, value)| manifest.main().get(name) == Some(value)));
            }
            Err(error) => prop_assert!(error.line <= bytes.iter().filter(|byte| b"\r\n".contains(byte)).count()),
        }
    }
}
