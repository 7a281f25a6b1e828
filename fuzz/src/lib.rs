//! What the fuzz targets share with the crates' tests.

#[path = "../../crates/classfile/tests/classfile/accessors.rs"]
pub mod accessors;
#[path = "../../crates/verifier/examples/verify_jar/library.rs"]
pub mod library;
