//! Format checking agrees with the installed HotSpot, in verdict and in message.

use ijen_classfile::{ClassFile, ErrorKind, ParseError, ParseOptions};

use crate::jdk;
use crate::mutants::{mutants, oddly_named};

/// The part of a message before any text that could be malformed.
fn legible(message: &str) -> &str {
    message.split(|c: char| !c.is_ascii() || matches!(c, '"' | '?')).next().unwrap()
}

/// HotSpot reads on past the end of such a file, and reports whatever it finds there.
fn ends_in_method_parameters(class: &[u8], error: &ParseError) -> bool {
    let has_attribute = class.windows(16).any(|text| text == b"MethodParameters");
    // The parser stopped within a few bytes of a header with such an attribute's length.
    let has_short_length = |tail: &[u8]| matches!(*tail, [0, 1..=255, 0, 0, 0, length] if length % 4 == 1);
    let tail = &class[error.offset().saturating_sub(15)..error.offset()];
    *error.kind() == ErrorKind::Truncated && has_attribute && tail.windows(6).any(has_short_length)
}

#[test]
fn mutants_get_hotspots_outcome() {
    let classes: Vec<_> = mutants(1).chain(oddly_named()).collect();
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("classes");
    let framed = classes.iter().flat_map(|class| [&(class.len() as u32).to_be_bytes()[..], class].concat());
    std::fs::write(&input, framed.collect::<Vec<_>>()).unwrap();
    let output = jdk::output(jdk::tool("java").current_dir(folder.path()).arg(jdk::source("Define.java")).arg(&input));
    let outcomes: Vec<_> = output.split(|&byte| byte == 0xff).map(String::from_utf8_lossy).collect();
    assert_eq!(outcomes.len(), classes.len() + 2);
    let options = ParseOptions { max_major: 44 + outcomes[0].parse::<u16>().unwrap(), ..ParseOptions::default() };

    let mut accepted = 0;
    let mut refused = 0;
    let mut differences = Vec::new();
    for (n, (class, theirs)) in classes.iter().zip(&outcomes[1..]).enumerate() {
        let is_refusal =
            ["ClassFormatError:", "ClassVersionError:", "ACC_MODULE"].iter().any(|part| theirs.contains(part));
        match ClassFile::parse(class.clone().into(), &options) {
            Ok(_) if is_refusal => differences.push(format!("{n}: accepted\n    HotSpot: {theirs}")),
            Ok(_) => accepted += 1,
            // HotSpot loads the interfaces in the middle of parsing, and failed at that.
            Err(error) if !is_refusal && theirs != "defined" && error.declared_name().is_some() => {}
            Err(error) if is_refusal && ends_in_method_parameters(class, &error) => {}
            Err(error) => {
                let ours = format!("{}: {error}", error.java_error().class_name());
                // The two print malformed text differently.
                if ours == *theirs || (!ours.is_ascii() && legible(&ours) == legible(theirs)) {
                    refused += 1;
                } else {
                    differences.push(format!("{n}: {ours}\n    HotSpot: {theirs}"));
                }
            }
        }
    }
    println!("both accept {accepted} and refuse {refused} of {}", classes.len());
    assert!(differences.is_empty(), "{} differences:\n{}", differences.len(), differences.join("\n"));
    assert!(accepted > classes.len() / 10 && refused > classes.len() / 3);
}
