//! Encodes a record, and reads its texts back in place.

#![forbid(unsafe_code)]

use ijen_archive::{Reader, Writer, checksum};

fn main() {
    let mut out = Writer::default();
    out.list(["java/lang/Object", "java/lang/String"], |out, name| out.bytes(name.as_bytes()));
    let record = out.as_bytes();
    println!("{} bytes with checksum {:016x}", record.len(), checksum(0, record));
    println!("{:?}", Reader::new(record).list(Reader::text));
}
