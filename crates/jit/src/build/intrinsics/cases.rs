//! Building the usual case of a call as instructions, and making the call for all others.

use ijen_ir::{BasicType, Test, Value};

use super::{Call, Replaced};
use crate::build::state::Path;
use crate::build::{Builder, Built, Flow, Stop};
use crate::speculation::Check;

/// How likely a requirement is to be met, where no profile says.
const USUAL: f32 = 0.95;

/// The decisions within one intrinsic. Both tiers must make them in the same order, since that names their counters.
#[derive(Default)]
pub(super) struct Cases {
    decisions: u8,
    /// The paths on which a requirement has failed.
    others: Vec<Path>,
}

impl Cases {
    fn next(&mut self) -> Check {
        self.decisions += 1;
        Check::Case(self.decisions - 1)
    }
}

impl Builder<'_, '_> {
    /// Between its first requirement and its last, `build` must have no effect and materialize nothing.
    pub(super) fn with_cases(
        &mut self,
        call: Call<'_>,
        build: impl FnOnce(&mut Self, &mut Cases) -> Built<Flow>,
    ) -> Replaced {
        self.with_cases_or(build, |this| this.call_body(call.method, call.number, call.arguments))
    }

    /// [`Builder::with_cases`], for any way to make the call.
    pub(super) fn with_cases_or(
        &mut self,
        build: impl FnOnce(&mut Self, &mut Cases) -> Built<Flow>,
        call: impl FnOnce(&mut Self) -> Built<Flow>,
    ) -> Replaced {
        let mut cases = Cases::default();
        let mut paths = Vec::new();
        let start = self.suspend();
        self.follow(Some(start), &mut paths, |this| build(this, &mut cases))?;
        if !cases.others.is_empty() {
            self.merge(cases.others)?;
            let other = self.suspend();
            self.follow(Some(other), &mut paths, call)?;
        }
        Ok(Some(Flow::Fork(paths)))
    }

    /// [`Builder::with_cases`], if the processor has instructions for short runs.
    pub(super) fn with_short_runs(
        &mut self,
        call: Call<'_>,
        build: impl FnOnce(&mut Self, &mut Cases) -> Built<Flow>,
    ) -> Replaced {
        if self.settings.features.short_run_bytes() > 0 { self.with_cases(call, build) } else { Ok(None) }
    }

    /// Goes on where a test holds, and leaves the rest to the call.
    pub(super) fn require(&mut self, cases: &mut Cases, test: Test) -> Built {
        let [holds, fails] = self.split(test, cases.next(), USUAL)?;
        cases.others.extend(fails);
        self.resume(holds.ok_or(Stop::PathEnded)?);
        Ok(())
    }

    pub(super) fn require_short(&mut self, cases: &mut Cases, count: Value, element: BasicType) -> Built {
        let test = self.is_short(count, element);
        self.require(cases, test)
    }

    /// Ends the step with `result` where a test holds, and builds the rest where it does not.
    pub(super) fn answer_if(
        &mut self,
        cases: &mut Cases,
        test: (Test, f32),
        result: Value,
        rest: impl FnOnce(&mut Self, &mut Cases) -> Built<Flow>,
    ) -> Built<Flow> {
        self.either(cases, test, |this, _| this.define(result), rest)
    }

    /// Builds `first` where a test holds, and `second` where it does not.
    pub(super) fn either(
        &mut self,
        cases: &mut Cases,
        (test, guess): (Test, f32),
        first: impl FnOnce(&mut Self, &mut Cases) -> Built<Flow>,
        second: impl FnOnce(&mut Self, &mut Cases) -> Built<Flow>,
    ) -> Built<Flow> {
        let [holds, fails] = self.split(test, cases.next(), guess)?;
        let mut paths = Vec::new();
        self.follow(holds, &mut paths, |this| first(this, cases))?;
        self.follow(fails, &mut paths, |this| second(this, cases))?;
        Ok(Flow::Fork(paths))
    }
}
