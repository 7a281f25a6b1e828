//! Builders of test input.

use std::fs;
use std::path::Path;

use bytes::BufMut;
use ijen_loader::ClassSource;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use zlib_rs::{DeflateConfig, ReturnCode};

pub const MANIFEST: &str = "META-INF/MANIFEST.MF";

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(53), failure_persistence: None, ..ProptestConfig::default() }
}

/// A few bytes to overwrite, with a bias to the values that break sizes and offsets.
pub fn edits() -> impl Strategy<Value = Vec<(Index, u8)>> {
    prop::collection::vec((any::<Index>(), prop_oneof![any::<u8>(), Just(0), Just(0xFF)]), 1..6)
}

pub fn edited(original: &[u8], edits: &[(Index, u8)]) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for (index, value) in edits.iter() {
        *index.get_mut(&mut bytes) = *value;
    }
    bytes
}

pub fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// What `source` holds for the class `name`, as text.
pub fn content(source: &dyn ClassSource, name: &str) -> Option<String> {
    source.find(name.as_bytes()).unwrap().map(|class| String::from_utf8(class.bytes.to_vec()).unwrap())
}

pub fn names(source: &dyn ClassSource) -> Vec<String> {
    source.class_names().unwrap().into_iter().map(|name| String::from_utf8(name).unwrap()).collect()
}

pub fn deflate(data: &[u8], window_bits: i32) -> Vec<u8> {
    let mut output = vec![0; zlib_rs::compress_bound(data.len())];
    let (written, status) =
        zlib_rs::compress_slice(&mut output, data, DeflateConfig { window_bits, ..Default::default() });
    assert_eq!(status, ReturnCode::Ok);
    written.to_vec()
}

/// Writes zip files, including ones that a library would refuse to. All checksums are wrong.
#[derive(Default)]
pub struct Zip {
    body: Vec<u8>,
    directory: Vec<u8>,
    count: u64,
}

impl Zip {
    pub fn stored(self, name: &str, content: &str) -> Self {
        self.entry(name, 0, content.as_bytes(), content.len() as u32)
    }

    pub fn deflated(self, name: &str, content: &str) -> Self {
        self.entry(name, 8, &deflate(content.as_bytes(), -15), content.len() as u32)
    }

    pub fn entry(mut self, name: &str, method: u16, data: &[u8], size: u32) -> Self {
        let mut common = vec![20, 0, 0, 0];
        common.put_u16_le(method);
        common.put_bytes(0, 8);
        common.put_u32_le(data.len() as u32);
        common.put_u32_le(size);
        common.put_u16_le(name.len() as u16);
        common.put_u16_le(0);
        let offset = (self.body.len() as u32).to_le_bytes();
        self.directory.extend([b"PK\x01\x02\x14\0", &common[..], &[0; 10], &offset, name.as_bytes()].concat());
        self.body.extend([b"PK\x03\x04", &common[..], name.as_bytes(), data].concat());
        self.count += 1;
        self
    }

    pub fn finish(self) -> Vec<u8> {
        let mut bytes = [&self.body[..], &self.directory].concat();
        put_end(&mut bytes, self.count as u16, self.directory.len() as u32, self.body.len() as u32);
        bytes
    }

    pub fn finish_zip64(self) -> Vec<u8> {
        let mut bytes = [&self.body[..], &self.directory].concat();
        let end = bytes.len() as u64;
        bytes.put_slice(b"PK\x06\x06");
        bytes.put_u64_le(44);
        bytes.put_slice(&[45, 0, 45, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
        for value in [self.count, self.count, self.directory.len() as u64, self.body.len() as u64] {
            bytes.put_u64_le(value);
        }
        bytes.put_slice(b"PK\x06\x07\0\0\0\0");
        bytes.put_u64_le(end);
        bytes.put_u32_le(1);
        put_end(&mut bytes, u16::MAX, u32::MAX, u32::MAX);
        bytes
    }
}

fn put_end(bytes: &mut Vec<u8>, count: u16, directory_size: u32, directory_offset: u32) {
    bytes.put_slice(b"PK\x05\x06\0\0\0\0");
    bytes.put_u16_le(count);
    bytes.put_u16_le(count);
    bytes.put_u32_le(directory_size);
    bytes.put_u32_le(directory_offset);
    bytes.put_u16_le(0);
}
