//! The list of trials that are expected to fail.

use std::fs;

use anyhow::{Context, Result, bail, ensure};

use crate::workspace;

const FILE: &str = "known-failures.txt";

/// Patterns of trial names, each with its reason.
#[derive(Default)]
pub struct KnownFailures(Vec<(String, String)>);

impl KnownFailures {
    /// Reads the list, whose entries must each start with one of `subjects`.
    pub fn read(subjects: &[&str]) -> Result<Self> {
        let path = workspace::testdata(FILE);
        let read = || Self::parse(&fs::read_to_string(&path)?, subjects);
        read().with_context(|| path.display().to_string())
    }

    fn parse(text: &str, subjects: &[&str]) -> Result<Self> {
        let parse_line = |line: &str| {
            let (pattern, reason) =
                line.split_once(char::is_whitespace).with_context(|| format!("{line} has no reason"))?;
            ensure!(subjects.iter().any(|&it| pattern.split("::").next() == Some(it)), "{pattern} names no program");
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

/// Turns the outcome of a trial around if it has a `reason` to fail.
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
        let list = KnownFailures::parse("# comment\na/B::stress  too slow\n", &["a/B"]).unwrap();
        assert_eq!(list.reason("a/B::jdk17::stress"), Some("too slow"));
        assert_eq!(list.reason("a/B::jdk17::plain"), None);
        assert_eq!(list.reason("a/Bb::jdk17::stress"), None);
    }

    #[test]
    fn an_entry_needs_a_program_and_a_reason() {
        assert!(KnownFailures::parse("a/B", &["a/B"]).is_err());
        assert!(KnownFailures::parse("a/Gone reason", &["a/B"]).is_err());
    }

    #[test]
    fn an_unexpected_pass_fails() {
        assert!(judge(Ok(()), Some("reason")).is_err());
        assert!(judge(Err(anyhow!("wrong")), Some("reason")).is_ok());
        assert!(judge(Err(anyhow!("wrong")), None).is_err());
    }
}
