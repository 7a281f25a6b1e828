//! `cargo xtask test`: the whole check.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::jdk::Jdk;
use crate::{random, tail_calls, trials, vm, workspace};

/// Each package may use only those before it.
const LAYERS: [&str; 14] = [
    "ijen-flags",
    "ijen-os",
    "ijen-classfile",
    "ijen-verifier",
    "ijen-loader",
    "ijen-heap",
    "ijen-runtime",
    "ijen-interpreter",
    "ijen-jit",
    "ijen-jdk",
    "ijen-vm",
    "ijen-explain",
    "ijen",
    "xtask",
];

pub fn run() -> Result<()> {
    // Without a JDK, fail before minutes of building.
    Jdk::one_of_each_release()?;
    workspace::cargo(&["fmt", "--all", "--check"])?;
    check_layers(&workspace::metadata()?)?;
    workspace::cargo(&["clippy", "--workspace", "--all-targets", "--", "-D", "warnings"])?;
    workspace::cargo(&["test", "--workspace"])?;
    tail_calls::check(&vm::build_ijen("release")?)?;
    random::run(&random::Options::default())?;
    trials::run(&trials::Options::default())
}

/// Checks that packages depend downward only. Their tests and benchmarks may use any.
fn check_layers(metadata: &Value) -> Result<()> {
    let layer_of = |package: &Value| LAYERS.iter().position(|&name| package["name"] == name);
    for package in metadata["packages"].as_array().context("cargo metadata lists no packages")? {
        let name = &package["name"];
        let layer = layer_of(package).with_context(|| format!("{name} has no place in LAYERS of {}", file!()))?;
        for used in package["dependencies"].as_array().into_iter().flatten().filter(|used| used["kind"] != "dev") {
            ensure!(layer_of(used) < Some(layer), "{name} depends on {}, which is above it", used["name"]);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_downward_dependencies_pass() {
        let passes = |name: &str, used: &str| {
            check_layers(&json!({ "packages": [{ "name": name, "dependencies": [{ "name": used }] }] })).is_ok()
        };
        assert!(passes("ijen-runtime", "ijen-heap") && passes("ijen-classfile", "bytes"));
        assert!(!passes("ijen-heap", "ijen-runtime") && !passes("ijen-unplaced", "bytes"));
    }
}
