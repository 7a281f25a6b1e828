//! `cargo xtask test`: the whole check.

use anyhow::Result;

use crate::jdk::Jdk;
use crate::{graphs, layout, random, tail_calls, trials, vm, workspace};

pub fn run() -> Result<()> {
    // Without a JDK, fail before minutes of building.
    Jdk::one_of_each_release()?;
    workspace::cargo(&["fmt", "--all", "--check"])?;
    layout::run()?;
    workspace::cargo(&["clippy", "--workspace", "--all-targets", "--", "-D", "warnings"])?;
    workspace::cargo(&["test", "--workspace"])?;
    tail_calls::check(&vm::build_ijen("release")?)?;
    graphs::run(&graphs::Options::default())?;
    random::run(&random::Options::default())?;
    trials::run(&trials::Options::default())
}
