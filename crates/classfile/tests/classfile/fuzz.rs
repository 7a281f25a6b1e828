//! No input panics the parser or an accessor.

use ijen_classfile::{ClassFile, ErrorKind};

use crate::accessors::{parse_trusted, read_everything, refuse_or_read};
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

#[test]
fn a_forged_index_is_refused_or_readable() {
    let file = parse(&SAMPLES["Sample"]).unwrap();
    let index = file.to_index();
    let rebuilt = ClassFile::from_index(file.bytes().clone(), &index).unwrap();
    assert_eq!((&rebuilt.fields, &rebuilt.methods), (&file.fields, &file.methods));
    for position in 0..index.len() {
        let mut forged = index.clone();
        forged[position] ^= 0x85;
        if let Some(file) = ClassFile::from_index(file.bytes().clone(), &forged) {
            read_everything(&file, false);
        }
        assert!(ClassFile::from_index(file.bytes().clone(), &index[..position]).is_none());
    }
}
