//! What a job gave on one VM, and how two such outcomes are compared.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::trials::compare_output;

/// How many of the tests that did not pass are named.
const REPORTED_TESTS: usize = 20;

#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    /// The standard output of all steps, then a line for each file that they left in `out/`.
    pub output: String,
    /// The processor time of all steps.
    pub seconds: f64,
    pub peak_resident_kib: u64,
}

impl Outcome {
    pub fn cost(&self) -> String {
        format!("{:.1} s, {:.0} MB", self.seconds, (self.peak_resident_kib * 1024) as f64 / 1e6)
    }

    pub fn to_json(&self) -> Value {
        json!({ "output": self.output, "seconds": self.seconds, "peak_resident_kib": self.peak_resident_kib })
    }

    pub fn from_json(json: &Value) -> Option<Self> {
        Some(Self {
            output: json["output"].as_str()?.to_owned(),
            seconds: json["seconds"].as_f64()?,
            peak_resident_kib: json["peak_resident_kib"].as_u64()?,
        })
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub enum Comparison {
    #[default]
    SameOutput,
    /// Each line names a test that passed, and all of HotSpot's must be there.
    PassedTests,
}

impl Comparison {
    pub fn check(self, expected: &Outcome, actual: &Outcome) -> Result<()> {
        ensure!(!expected.output.is_empty(), "the job gives no output to compare");
        match self {
            Self::SameOutput => compare_output(expected.output.as_bytes(), actual.output.as_bytes()),
            Self::PassedTests => {
                let passed: HashSet<&str> = actual.output.lines().collect();
                let missing: Vec<&str> = expected.output.lines().filter(|test| !passed.contains(test)).collect();
                let named = missing[..missing.len().min(REPORTED_TESTS)].join("\n");
                ensure!(missing.is_empty(), "{} test(s) pass only on HotSpot:\n{named}", missing.len());
                Ok(())
            }
        }
    }

    /// What a successful [`check`](Self::check) has shown.
    pub fn verdict(self, expected: &Outcome) -> String {
        match self {
            Self::SameOutput => "same".to_owned(),
            Self::PassedTests => format!("{} tests pass", expected.output.lines().count()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(output: &str) -> Outcome {
        Outcome { output: output.to_owned(), seconds: 1.5, peak_resident_kib: 7 }
    }

    #[test]
    fn more_tests_may_pass_than_on_hotspot_but_not_fewer() {
        let few = outcome("b\n");
        let many = outcome("a\nb\n");
        assert!(Comparison::PassedTests.check(&few, &many).is_ok());
        assert!(Comparison::PassedTests.check(&many, &few).unwrap_err().to_string().ends_with("HotSpot:\na"));
        assert!(Comparison::SameOutput.check(&few, &many).is_err());
    }

    #[test]
    fn an_outcome_survives_a_round_trip_through_json() {
        assert_eq!(Outcome::from_json(&outcome("a\n").to_json()), Some(outcome("a\n")));
    }
}
