//! The jar reader: the directory, versioned entries, inflation and the manifest.
#![no_main]

use std::hint::black_box;

use ijen_loader::{ClassSource, Jar};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(jar) = Jar::from_bytes("input", bytes.to_vec().into(), 17) else { return };
    if let Ok(Some(manifest)) = jar.manifest() {
        black_box((manifest.main_class(), manifest.class_path().count(), manifest.sections().count()));
    }
    for name in jar.entry_names() {
        assert!(!matches!(jar.resource(name), Ok(None)), "a listed entry is found");
    }
    for name in jar.class_names().expect("the directory has been read") {
        assert!(!matches!(jar.find(&name), Ok(None)), "a listed class is found");
    }
});
