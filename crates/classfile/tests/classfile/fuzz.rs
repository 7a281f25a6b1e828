//! No input panics the parser or an accessor.

use ijen_classfile::ErrorKind;

use crate::accessors::{parse_trusted, refuse_or_read};
use crate::jdk::SAMPLES;
use crate::mutants::mutants;
use crate::parse;

#[test]
fn mutants_are_refused_or_readable() {
    for bytes in mutants(2) {
        refuse_or_read(&bytes);
    }
}

#[test]
fn every_truncation_is_refused() {
    let bytes = &SAMPLES["Sample"];
    for length in 0..bytes.len() {
        for result in [parse(&bytes[..length]), parse_trusted(&bytes[..length])] {
            assert_eq!(*result.unwrap_err().kind(), ErrorKind::Truncated, "{length} bytes");
        }
    }
}
