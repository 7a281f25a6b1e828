//! Baselines: the broken references that a project accepts.

use std::collections::BTreeSet;
use std::fmt;

use super::{CheckReport, Status};

/// A set of [`super::Problem::key`]s. The text form has one on each line, and `#` starts a comment line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Baseline(BTreeSet<String>);

impl Baseline {
    /// Reads the text form.
    pub fn parse(text: &str) -> Self {
        Self(text.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#')).map(Into::into).collect())
    }

    /// The baseline that accepts every reachable broken reference of a report.
    pub fn of(report: &CheckReport) -> Self {
        let problems = report.findings.iter().flat_map(|finding| &finding.problems);
        Self(problems.filter(|it| it.status <= Status::Accepted).map(|it| it.key.clone()).collect())
    }

    pub(super) fn accepts(&self, key: &str) -> bool {
        self.0.contains(key)
    }
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "# The broken references that `ijen check --baseline` accepts.")?;
        self.0.iter().try_for_each(|key| writeln!(f, "{key}"))
    }
}
