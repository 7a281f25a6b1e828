include!("../../crates/cli/build.rs");
