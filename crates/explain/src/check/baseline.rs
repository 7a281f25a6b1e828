//! The broken references that a project has chosen to live with.

use std::collections::BTreeSet;
use std::fmt;

use super::{Checkup, Status};

/// A set of [`super::Problem::key`]s. As text it has one on each line, and `#` starts a line of comment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Baseline(BTreeSet<String>);

impl Baseline {
    /// Reads the text form.
    pub fn parse(text: &str) -> Self {
        Self(text.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#')).map(Into::into).collect())
    }

    /// The baseline that accepts every reachable break of a check.
    pub fn of(checkup: &Checkup) -> Self {
        let problems = checkup.findings.iter().flat_map(|finding| &finding.problems);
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
