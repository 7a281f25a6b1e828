use std::env;
use std::path::PathBuf;
use std::process::Command;

use bytes::BufMut;
use ijen_loader::{ClassSource, Fault, Image};
use proptest::prelude::*;

use crate::support::{content, deflate, edited, edits, names, seeded};

fn java_home() -> PathBuf {
    env::var_os("JAVA_HOME").map(PathBuf::from).unwrap_or_else(|| {
        let path = env::var_os("PATH").unwrap_or_default();
        let java = env::split_paths(&path).find_map(|folder| folder.join("java").canonicalize().ok());
        java.expect("these tests need a JDK: set JAVA_HOME").ancestors().nth(2).unwrap().to_owned()
    })
}

fn installed() -> Image {
    Image::open(java_home().join("lib/modules")).unwrap()
}

#[test]
fn a_class_is_found_in_its_module_without_a_copy() {
    let image = installed();
    let class = image.find(b"java/sql/Date").unwrap().unwrap();
    assert_eq!((&*class.origin, class.module.as_deref()), ("jrt:/java.sql", Some("java.sql")));
    assert!(image.bytes().as_ptr_range().contains(&class.bytes.as_ptr()));
    assert_eq!(image.resource(b"/java.sql/java/sql/Date.class").unwrap(), Some(class.bytes));
    assert_eq!(image.find_in("java.base", b"java/sql/Date").unwrap(), None);
    assert!(image.find_in("java.base", b"module-info").unwrap().is_some());
    // Other modules have `java/lang` as a mere parent folder.
    assert_eq!(image.module_of(b"java/lang").unwrap(), Some("java.base"));
    for package in ["java", "java.lang", "no/such", ""] {
        assert_eq!(image.module_of(package.as_bytes()).unwrap(), None, "{package}");
    }
}

#[test]
fn every_listed_class_is_found_and_no_other() {
    let image = installed();
    let names = image.class_names().unwrap();
    assert!(names.len() > 10_000);
    for name in names {
        assert!(image.find(&name).unwrap().unwrap().bytes.starts_with(b"\xCA\xFE\xBA\xBE"));
        assert_eq!(image.find(&[&name[..], b"?"].concat()).unwrap(), None);
    }
}

#[test]
fn the_modules_are_those_that_java_lists() {
    let output = Command::new(java_home().join("bin/java")).arg("--list-modules").output().unwrap();
    let listed = String::from_utf8(output.stdout).unwrap();
    let image = installed();
    let mut modules = image.modules().unwrap();
    modules.sort_unstable();
    assert_eq!(modules, listed.lines().filter_map(|line| line.split('@').next()).collect::<Vec<_>>());
}

#[test]
fn a_compressed_image_holds_the_same_classes() {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path().join("small");
    let mut jlink = Command::new(java_home().join("bin/jlink"));
    let output = jlink.args(["--add-modules", "java.logging", "--compress=2", "--output"]).arg(&home).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let plain = installed();
    let compressed = Image::open(home.join("lib/modules")).unwrap();
    let names = compressed.class_names_in("java.logging").unwrap();
    assert!(names.contains(&b"java/util/logging/Logger".to_vec()));
    assert_eq!(names, plain.class_names_in("java.logging").unwrap());
    for name in names {
        assert_eq!(compressed.find(&name).unwrap(), plain.find(&name).unwrap());
    }
}

/// An image of one module `m` with the classes `p/A` and `p/Z`, the second compressed with `compressor`.
/// It is small so that random damage hits something.
fn tiny(compressor: &str) -> Vec<u8> {
    let mut strings = vec![0];
    let mut string = |text: &str| {
        strings.extend(text.bytes().chain([0]));
        (strings.len() - text.len() - 1) as u32
    };
    let data = deflate(b"zipped", 15);
    let mut zipped = 0xCAFE_FAFA_u32.to_ne_bytes().to_vec();
    zipped.put_u64_ne(data.len() as u64);
    zipped.put_u64_ne(6);
    zipped.put_u32_ne(string(compressor));
    zipped.extend([0, 0, 0, 0, 1].into_iter().chain(data));
    let resources = [
        ("/modules/m", ["modules", "", "m", ""], vec![], None),
        ("/modules", ["", "", "/modules", ""], vec![0; 4], None),
        ("/packages/p", ["packages", "", "p", ""], [[0; 4], string("m").to_ne_bytes()].concat(), None),
        ("/m/p/A.class", ["m", "p", "A", "class"], b"plain".to_vec(), None),
        ("/m/p/Z.class", ["m", "p", "Z", "class"], zipped, Some(6)),
    ];
    const SLOTS: usize = 23;
    let mut redirects = [0_u32; SLOTS];
    let mut offsets = [0_u32; SLOTS];
    let mut locations = Vec::new();
    let mut content = Vec::new();
    for (index, (path, parts, stored, inflated)) in resources.into_iter().enumerate() {
        let hash = path.bytes().fold(0x0100_0193_u32, |hash, byte| hash.wrapping_mul(0x0100_0193) ^ u32::from(byte));
        let slot = (hash & 0x7FFF_FFFF) as usize % SLOTS;
        assert_eq!(redirects[slot], 0, "the table needs another size");
        redirects[slot] = !(index as u32);
        offsets[index] = locations.len() as u32;
        let sizes = inflated.map_or([0, stored.len()], |size| [stored.len(), size]);
        let values = parts.map(|part| string(part) as usize).into_iter().chain([content.len()]).chain(sizes);
        locations.extend((1..).zip(values).flat_map(|(kind, value)| [kind << 3, value as u8]).chain([0]));
        content.extend(stored);
    }
    let header = [0xCAFE_DADA, 1 << 16, 0, 5, SLOTS as u32, locations.len() as u32, strings.len() as u32];
    let words = header.into_iter().chain(redirects).chain(offsets).flat_map(u32::to_ne_bytes).collect();
    [words, locations, strings, content].concat()
}

#[test]
fn the_tiny_image_is_sound() {
    let image = Image::from_bytes("tiny", tiny("zip").into()).unwrap();
    assert_eq!(image.modules().unwrap(), ["m"]);
    assert_eq!(names(&image), ["p/A", "p/Z"]);
    assert_eq!(content(&image, "p/A").unwrap(), "plain");
    assert_eq!(content(&image, "p/Z").unwrap(), "zipped");
}

#[test]
fn an_unsupported_compressor_is_named() {
    let error = Image::from_bytes("tiny", tiny("compact-cp").into()).unwrap().find(b"p/Z").unwrap_err();
    assert!(matches!(error.fault, Fault::UnsupportedCompression { method, .. } if method == "compact-cp"));
}

#[test]
fn a_truncated_image_is_an_error() {
    let bytes = tiny("zip");
    for length in 0..bytes.len() {
        let found = Image::from_bytes("tiny", bytes[..length].to_vec().into()).and_then(|image| image.find(b"p/Z"));
        assert!(matches!(found.unwrap_err().fault, Fault::Image(_)));
    }
}

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn a_damaged_image_gives_answers_or_errors_that_name_it(edits in edits()) {
        let errors = match Image::from_bytes("tiny", edited(&tiny("zip"), &edits).into()) {
            Ok(image) => {
                vec![image.modules().err(), image.class_names().err(), image.find(b"p/A").err(), image.find(b"p/Z").err()]
            }
            Err(error) => vec![Some(error)],
        };
        prop_assert!(errors.iter().flatten().all(|error| error.to_string().starts_with("tiny: ")));
    }
}
