//! Baselines: the broken references that a project accepts.

use std::collections::BTreeSet;
use std::fmt;

use super::{CheckReport, Status};

/// A set of [`super::Problem::key`]s. The text form has one on each line, and `#` starts a comment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Baseline(BTreeSet<String>);

impl Baseline {
    /// Reads a file in UTF-8, or in the encoding that its byte order mark gives.
    pub fn decode(bytes: &[u8]) -> Self {
        Self::parse(&encoding_rs::UTF_8.decode(bytes).0)
    }

    /// Reads the text form.
    pub fn parse(text: &str) -> Self {
        let lines = text.trim_start_matches('\u{feff}').split(['\r', '\n']).map(single_spaced);
        Self(lines.filter(|line| !line.is_empty() && !line.starts_with('#')).collect())
    }

    /// The baseline that accepts every broken reference of a report that is an error or a warning.
    pub fn of(report: &CheckReport) -> Self {
        let problems = report.findings.iter().flat_map(|finding| &finding.problems);
        Self(problems.filter(|it| it.status <= Status::Accepted).map(|it| single_spaced(&it.key)).collect())
    }

    /// The lines that cannot be the key of any reference.
    pub fn malformed_lines(&self) -> impl Iterator<Item = &str> {
        let is_key = |line: &str| {
            let error = line.split(' ').next().unwrap_or_default();
            error.bytes().all(|byte| byte.is_ascii_alphabetic()) && line.contains(" from")
        };
        self.0.iter().map(String::as_str).filter(move |line| !is_key(line))
    }

    pub(super) fn accepts(&self, key: &str) -> bool {
        // A name may have a `#` in it, so a comment is only known as what follows a whole key.
        let key = single_spaced(key);
        let mut rests = self.0.range(key.clone()..).map_while(|line| line.strip_prefix(&key));
        rests.any(|rest| rest.is_empty() || rest.trim_start().starts_with('#'))
    }
}

fn single_spaced(line: &str) -> String {
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "# The broken references that `ijen check --baseline` accepts.")?;
        self.0.iter().try_for_each(|key| writeln!(f, "{key}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str = "NoClassDefFoundError p.Gone from p.Main.case #1";

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let wide = format!("\u{feff}{KEY}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let texts = [format!("\u{feff}{KEY}"), format!("# why\r{KEY}\t# known\r"), KEY.replace(' ', "\u{a0} ") + "#"];
        for bytes in texts.map(String::into_bytes).into_iter().chain([wide]) {
            let baseline = Baseline::decode(&bytes);
            assert!(baseline.accepts(KEY) && baseline.malformed_lines().count() == 0, "{baseline:?}");
            assert!(!baseline.accepts("NoClassDefFoundError p.Gone from p.Main.ca"));
        }
    }

    #[test]
    fn a_line_that_is_no_key_is_found() {
        let baseline = Baseline::parse(&format!("{KEY}\n\"{KEY}\""));
        assert!(baseline.malformed_lines().eq([&*format!("\"{KEY}\"")]));
    }
}
