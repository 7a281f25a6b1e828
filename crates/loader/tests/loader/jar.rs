use ijen_loader::{ClassSource, Fault, Jar, SourceError};
use proptest::prelude::*;

use crate::support::{MANIFEST, Zip, content, deflate, edited, edits, names, seeded};

fn open(bytes: Vec<u8>, release: u16) -> Result<Jar, SourceError> {
    Jar::from_bytes("app.jar", bytes.into(), release)
}

fn ordinary() -> Zip {
    Zip::default()
        .stored("a/", "")
        .stored("a/Stored.class", "stored")
        .deflated("a/Deflated.class", "deflated")
        .deflated("Empty.class", "")
        .stored("module-info.class", "module")
        .deflated("meta-inf/manifest.mf", "Main-Class: a.Stored\n")
}

fn versioned(manifest: &str) -> Vec<u8> {
    Zip::default()
        .stored("META-INF/versions/21/A.class", "21")
        .deflated("META-INF/versions/11/A.class", "11")
        .stored("META-INF/versions/9/A.class", "9")
        .stored("META-INF/versions/017/A.class", "misspelled")
        .stored("META-INF/versions/21/New.class", "new")
        .stored("A.class", "base")
        .stored(MANIFEST, manifest)
        .finish()
}

#[test]
fn odd_but_ordinary_jars_are_read() {
    let plain = ordinary().finish();
    let with_script = [b"#!/bin/sh\nexec java -jar \"$0\"\n", &plain[..]].concat();
    let with_comment = [&plain[..plain.len() - 2], b"\x02\0hi"].concat();
    let with_padding = [&plain[..], &[0; 100]].concat();
    for bytes in [plain, with_script, with_comment, with_padding, ordinary().finish_zip64()] {
        let jar = open(bytes, 17).unwrap();
        assert_eq!(names(&jar), ["a/Stored", "a/Deflated", "Empty"]);
        assert_eq!(content(&jar, "a/Stored").unwrap(), "stored");
        assert_eq!(content(&jar, "a/Deflated").unwrap(), "deflated");
        assert_eq!(content(&jar, "Empty").unwrap(), "");
        assert_eq!(content(&jar, "a/Absent"), None);
        assert_eq!(jar.manifest().unwrap().unwrap().main_class(), Some("a.Stored"));
    }
}

#[test]
fn bytes_from_a_jar_outlast_changes_to_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("app.jar");
    std::fs::write(&path, ordinary().finish()).unwrap();
    let class = Jar::open(&path, 17).unwrap().find(b"a/Stored").unwrap().unwrap();
    std::fs::write(&path, b"").unwrap();
    assert_eq!(class.bytes, "stored");
}

#[test]
fn the_last_entry_of_a_name_wins() {
    let jar = open(Zip::default().stored("A.class", "first").stored("A.class", "last").finish(), 17).unwrap();
    assert_eq!(content(&jar, "A").unwrap(), "last");
    assert_eq!(names(&jar), ["A"]);
}

#[test]
fn names_are_converted_to_modified_utf8() {
    let jar = open(Zip::default().stored("\u{1D49C}.class", "script A").finish(), 17).unwrap();
    let name = b"\xED\xA0\xB5\xED\xB2\x9C";
    assert_eq!(jar.class_names().unwrap(), [name]);
    assert_eq!(jar.find(name).unwrap().unwrap().bytes, "script A");
}

#[test]
fn the_newest_usable_version_wins_only_in_a_multi_release_jar() {
    for (release, expected) in [(8, "base"), (10, "9"), (17, "11"), (25, "21")] {
        let jar = open(versioned("multi-release: TRUE\n"), release).unwrap();
        assert_eq!(content(&jar, "A").unwrap(), expected);
        assert_eq!(names(&jar), if release < 21 { &["A"][..] } else { &["A", "New"] });
    }
    assert_eq!(content(&open(versioned("Created-By: hand\n"), 25).unwrap(), "A").unwrap(), "base");
}

#[test]
fn bad_entries_are_refused_by_name() {
    let data = deflate(b"four", -15);
    let zip = Zip::default()
        .entry("Huge.class", 8, &data, 1 << 30)
        .entry("Short.class", 8, &data, 5)
        .entry("Long.class", 8, &data, 3)
        .entry("Bzip.class", 12, &data, 4);
    let jar = open(zip.finish(), 17).unwrap();
    let error = |name: &[u8]| jar.find(name).unwrap_err();
    assert_eq!(error(b"Huge").to_string(), "app.jar: Huge.class takes 1073741824 bytes, over the limit of 256 MiB");
    assert!(matches!(error(b"Short").fault, Fault::DamagedEntry { .. }));
    assert!(matches!(error(b"Long").fault, Fault::DamagedEntry { .. }));
    assert!(matches!(error(b"Bzip").fault, Fault::UnsupportedCompression { .. }));
}

#[test]
fn a_truncated_jar_is_refused() {
    let bytes = ordinary().finish();
    for length in 0..bytes.len() {
        assert!(matches!(open(bytes[..length].to_vec(), 17).unwrap_err().fault, Fault::Zip(_)));
    }
}

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn a_damaged_jar_gives_its_listed_classes_or_errors(edits in edits(), zip64: bool) {
        let original = if zip64 { ordinary().finish_zip64() } else { versioned("Multi-Release: true\n") };
        if let Ok(jar) = open(edited(&original, &edits), 25) {
            for name in jar.class_names().unwrap() {
                prop_assert!(!matches!(jar.find(&name), Ok(None)));
            }
            prop_assert!(jar.manifest().err().is_none_or(|error| error.path == jar.path()));
        }
    }
}
