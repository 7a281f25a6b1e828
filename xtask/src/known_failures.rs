//! Lists of tests that are expected to fail.

use std::fs;

use anyhow::{Context, Result, bail, ensure};

use crate::workspace;

pub const FILE: &str = "known-failures.txt";

/// Patterns of trial names, each with its reason.
#[derive(Default)]
pub struct KnownFailures(Vec<(String, String)>);

impl KnownFailures {
    /// Reads a list in `testdata`, whose entries must each start with the name of a test.
    pub fn read(file: &str, is_test: impl Fn(&str) -> bool) -> Result<Self> {
        let path = workspace::testdata(file);
        let read = || Self::parse(&fs::read_to_string(&path)?, &is_test);
        read().with_context(|| path.display().to_string())
    }

    fn parse(text: &str, is_test: impl Fn(&str) -> bool) -> Result<Self> {
        let parse_line = |line: &str| {
            let (pattern, reason) =
                line.split_once(char::is_whitespace).with_context(|| format!("{line} has no reason"))?;
            ensure!(pattern.split("::").next().is_some_and(&is_test), "{pattern} names no test");
            Ok((pattern.to_owned(), reason.trim().to_owned()))
        };
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        lines.map(parse_line).collect::<Result<_>>().map(Self)
    }

    /// Why `trial` is expected to fail, if it is.
    pub fn reason(&self, trial: &str) -> Option<&str> {
        let matches = |pattern: &str| pattern.split("::").all(|part| trial.split("::").any(|it| it == part));
        self.0.iter().find(|(pattern, _)| matches(pattern)).map(|(_, reason)| reason.as_str())
    }
}

/// Inverts the outcome of a trial if it has a `reason` to fail.
pub fn judge(outcome: Result<()>, reason: Option<&str>) -> Result<()> {
    match (outcome, reason) {
        (outcome, None) => outcome,
        (Err(_), Some(_)) => Ok(()),
        (Ok(()), Some(reason)) => bail!("passes, but testdata/{FILE} lists it: {reason}"),
    }
}

#[cfg(test)]
mod tests {
    use anyhow::anyhow;

    use super::*;

    #[test]
    fn a_pattern_matches_whole_parts_of_a_name() {
        let list = KnownFailures::parse("# comment\na/B::stress  too slow\n", |test| test == "a/B").unwrap();
        assert_eq!(list.reason("a/B::jdk17::stress"), Some("too slow"));
        assert_eq!(list.reason("a/B::jdk17::plain"), None);
        assert_eq!(list.reason("a/Bb::jdk17::stress"), None);
    }

    #[test]
    fn an_entry_needs_a_program_and_a_reason() {
        assert!(KnownFailures::parse("a/B", |test| test == "a/B").is_err());
        assert!(KnownFailures::parse("a/Gone reason", |test| test == "a/B").is_err());
    }

    #[test]
    fn an_unexpected_pass_fails() {
        assert!(judge(Ok(()), Some("reason")).is_err());
        assert!(judge(Err(anyhow!("wrong")), Some("reason")).is_ok());
        assert!(judge(Err(anyhow!("wrong")), None).is_err());
    }
}
