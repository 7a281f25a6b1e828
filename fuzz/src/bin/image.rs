//! The reader of a JDK's `lib/modules`.
#![no_main]

use std::hint::black_box;

use ijen_loader::{ClassSource, Image};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(image) = Image::from_bytes("input", bytes.to_vec().into()) else { return };
    let module = image.modules().ok().and_then(|modules| modules.first().copied()).unwrap_or("java.base");
    black_box((image.class_names_in(module).ok(), image.find_in(module, b"module-info").ok()));
    for name in image.class_names().unwrap_or_default() {
        black_box(image.find(&name).map_err(|error| error.to_string()).ok());
    }
});
