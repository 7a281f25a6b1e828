//! The class file parser and all accessors.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ijen_fuzz::accessors::refuse_or_read(bytes));
