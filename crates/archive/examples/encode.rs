//! Encodes a record, and reads it back with its strings borrowed.

#![forbid(unsafe_code)]

use ijen_archive::{Reader, Writer, checksum};
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
struct Module<'a> {
    name: &'a str,
    packages: Vec<&'a str>,
}

fn main() {
    let mut out = Writer::default();
    out.value(&Module { name: "java.sql", packages: vec!["java/sql", "javax/sql"] });
    let record = out.as_bytes();
    println!("{} bytes with checksum {:016x}", record.len(), checksum(0, record));
    println!("{:?}", Reader::new(record).value::<Module<'_>>());
}
