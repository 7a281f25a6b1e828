//! Judging whether some output names the jar that was dropped or downgraded.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use ijen_loader::{ClassSource, Jar};

use crate::jdk::RELEASES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// A diagnosis names the culprit, and none misleads.
    Named,
    /// The advice of a diagnosis rules out the true cause.
    Wrong,
    /// Nothing names the culprit.
    Silent,
}

/// The jar that was changed.
pub struct Culprit {
    file_name: String,
    is_dropped: bool,
    /// The binary names of its classes.
    classes: BTreeSet<String>,
}

/// The diagnoses in a program's output, each with its notes and advice.
pub fn diagnoses(output: &str) -> Vec<String> {
    let lines: Vec<_> = output.lines().collect();
    let is_annotation = |line: &str| line.starts_with("  = note: ") || line.starts_with("  = help: ");
    let blocks = lines.chunk_by(|_, next| is_annotation(next));
    blocks.filter(|block| block.len() > 1).map(|block| block.join("\n")).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && !"._$-".contains(letter))
}

impl Culprit {
    /// `jar` is the file that the intact application has.
    pub fn new(jar: &Path, is_dropped: bool) -> Result<Self> {
        let names = Jar::open(jar, RELEASES[0].try_into()?)?.class_names()?;
        Ok(Self {
            file_name: jar.file_name().context("a jar has a name")?.display().to_string(),
            is_dropped,
            classes: names.iter().map(|name| String::from_utf8_lossy(name).replace('/', ".")).collect(),
        })
    }

    /// Whether the text names the jar or, if it was dropped, its Maven coordinates or one of its classes.
    pub fn is_named_in(&self, text: &str) -> bool {
        let mut artifacts = text.split([' ', ',']).filter_map(|word| word.split(':').nth(1));
        words(text).any(|word| word == self.file_name || self.is_dropped && self.classes.contains(word))
            || self.is_dropped && artifacts.any(|name| self.file_name.strip_suffix(".jar") == Some(name))
    }

    /// Judges the output of a run. `jars` has the file names of all the application's jars.
    pub fn judge(&self, output: &str, jars: &[String]) -> Verdict {
        let diagnoses = diagnoses(output);
        if diagnoses.iter().any(|diagnosis| self.is_misled_by(diagnosis, jars)) {
            Verdict::Wrong
        } else if diagnoses.iter().any(|diagnosis| self.is_named_in(diagnosis)) {
            Verdict::Named
        } else {
            Verdict::Silent
        }
    }

    fn is_misled_by(&self, diagnosis: &str, jars: &[String]) -> bool {
        let Some((_, help)) = diagnosis.split_once("= help: ") else { return false };
        let blames_a_jar = words(help).any(|word| jars.iter().any(|jar| jar == word));
        if self.is_dropped {
            blames_a_jar && !help.contains("jar is missing")
        } else {
            (blames_a_jar || help.starts_with("add the jar")) && !self.is_named_in(help)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advice_that_rules_out_the_cause_is_wrong() {
        let judge = |is_dropped, help: &str| {
            let culprit = Culprit { file_name: "b.jar".into(), is_dropped, classes: ["p.B".into()].into() };
            culprit.judge(
                &format!("p.B\n\nerror: p.B not found\n  = help: {help}\nmore"),
                &["a.jar".into(), "b.jar".into()],
            )
        };
        assert_eq!(judge(true, "add the jar that has it"), Verdict::Named);
        assert_eq!(judge(true, "lib/a.jar is too old"), Verdict::Wrong);
        assert_eq!(judge(true, "either lib/a.jar is too old, or a further jar is missing"), Verdict::Named);
        assert_eq!(judge(false, "add the jar that has it"), Verdict::Wrong);
        assert_eq!(judge(false, "lib/b.jar is too old"), Verdict::Named);
        assert_eq!(judge(false, "mend that"), Verdict::Silent);
    }
}
