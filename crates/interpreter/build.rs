//! Chooses how handlers pass control on. Rust does not promise tail calls, so they are relied on only where the
//! optimizer makes them and a test checks that it does; elsewhere the same handlers return to a loop.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(tail_calls, pairs)");
    let is = |name, values: &[&str]| env::var(name).is_ok_and(|value| values.contains(&value.as_str()));
    let is_instrumented =
        ["DEBUG_ASSERTIONS", "MIRI", "SANITIZE"].iter().any(|it| env::var_os(format!("CARGO_CFG_{it}")).is_some());
    if is("OPT_LEVEL", &["2", "3"]) && is("CARGO_CFG_TARGET_ARCH", &["x86_64", "aarch64"]) && !is_instrumented {
        println!("cargo::rustc-cfg=tail_calls");
        // Thousands of handlers, which only a build for speed should wait for.
        if is("OPT_LEVEL", &["3"]) {
            println!("cargo::rustc-cfg=pairs");
        }
    }
}
