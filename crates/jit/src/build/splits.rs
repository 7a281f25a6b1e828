//! Tests, and parting a path at one: counting both ways while profiling, and then leaving out a way that was never taken.

use ijen_ir::{Cond, Kind, Op, Test, Value};
use smallvec::SmallVec;

use super::state::Path;
use super::{Builder, Built};
use crate::method_state::Tier;
use crate::profile::{Key, TYPE_WORDS, TypeCounts};
use crate::speculation::Check;

/// The least probability of a way that has code.
pub(super) const RARE: f32 = 0.0001;
/// What a call and an iteration take from the countdown of a profile.
pub(crate) const CALL_WEIGHT: u8 = 8;
const ITERATION_WEIGHT: u8 = 1;

/// The paths on which a test holds, and on which it does not.
pub(super) type Ways = [Option<Path>; 2];

impl Builder<'_, '_> {
    /// The test in its usual form. A box may be a shared one, so it is compared as a real object.
    pub(super) fn prepare_test(&mut self, Test(cond, mut x, mut y): Test) -> Built<Test> {
        if self.graph.kind(x) == Kind::Reference {
            [x, y] = [x, y].map(|value| self.state.current(value));
            if (self.state.is_box(x) || self.state.is_box(y)) && self.decide(Test(cond, x, y)).is_none() {
                x = self.materialize(x)?;
                y = self.materialize(y)?;
            }
        }
        Ok(self.graph.canonical(Test(cond, x, y)))
    }

    /// The outcome of a test, if that is known.
    pub(super) fn decide(&self, test @ Test(cond, x, y): Test) -> Option<bool> {
        let is_different = matches!(cond, Cond::Eq | Cond::Ne)
            && x != y
            && self.graph.kind(x) == Kind::Reference
            && self.must_differ(x, y);
        if is_different { Some(cond == Cond::Ne) } else { self.table.decide(&self.graph, self.block, test) }
    }

    /// Records that a test holds on the present path.
    pub(super) fn assume(&mut self, test: Test) {
        self.table.assume(&mut self.graph, self.block, test);
        self.learn_types(test);
    }

    /// Parts the present path. `probability` is that of the test's holding.
    pub(super) fn branch(&mut self, test: Test, probability: f32) -> Built<Ways> {
        let test = self.prepare_test(test)?;
        if let Some(holds) = self.decide(test) {
            return Ok(self.only_way(holds));
        }
        self.emit(Op::Branch(test.0), None, &[test.1, test.2]);
        let probability = probability.clamp(RARE, 1.0 - RARE);
        let first = self.successor(probability);
        let frequency = self.frequency() * (1.0 - probability);
        let second =
            Path { block: self.graph.add_block(&[self.block], frequency), state: std::mem::take(&mut self.state) };
        Ok([(first, test), (second, self.graph.negated(test))].map(|(path, known)| {
            self.resume(path);
            self.assume(known);
            Some(self.suspend())
        }))
    }

    fn only_way(&mut self, holds: bool) -> Ways {
        let path = Some(self.suspend());
        if holds { [path, None] } else { [None, path] }
    }

    /// Like [`Builder::branch`], by the profile. `guess` is the probability where there is none.
    pub(super) fn split(&mut self, test: Test, check: Check, guess: f32) -> Built<Ways> {
        let test = self.prepare_test(test)?;
        let known = self.decide(test);
        if self.tier == Tier::Profiling && (known.is_none() || self.is_threading) {
            let ways = self.branch(test, guess)?;
            for (index, path) in ways.iter().enumerate().filter_map(|(index, way)| Some((index, way.as_ref()?))) {
                self.block = path.block;
                self.count(check, index, 2);
            }
            return Ok(ways);
        }
        let Some(&[holds, fails]) = self.counts(check).filter(|_| known.is_none()).as_deref() else {
            return self.branch(test, guess);
        };
        // An intrinsic that has given its result cannot be repeated.
        if (fails == 0.0 || holds == 0.0 && check != Check::Answer) && self.may_prune(check, holds + fails) {
            self.guard(if fails == 0.0 { test } else { self.graph.negated(test) }, self.trap(check))?;
            return Ok(self.only_way(fails == 0.0));
        }
        self.branch(test, (holds + 0.1) / (holds + fails + 0.2))
    }

    /// Whether what has not happened in `total` runs of the step may be left out.
    pub(super) fn may_prune(&self, check: Check, total: f32) -> bool {
        total >= self.settings.enough && self.may_guess(check)
    }

    fn counter(&mut self, check: Check, words: usize) -> Option<u32> {
        if self.tier != Tier::Profiling {
            return None;
        }
        self.needs_profile = true;
        let key = Key { context: self.frame().context, step: self.frame().step as u16, check };
        self.counters.offset(key, words)
    }

    /// While profiling, counts one of the step's ways.
    pub(super) fn count(&mut self, check: Check, way: usize, ways: usize) {
        if let Some(offset) = self.counter(check, ways) {
            self.emit(Op::Count(offset + 4 * way as u32), None, &[]);
        }
    }

    /// While profiling, counts the class of an object that is not null.
    pub(super) fn count_class(&mut self, object: Value) {
        if let Some(offset) = self.counter(Check::Type, TYPE_WORDS) {
            let id = self.class_id(object);
            self.emit(Op::CountClass(offset), None, &[id]);
        }
    }

    /// While profiling, takes a call or an iteration from the countdown.
    pub(super) fn tick(&mut self, is_call: bool) -> Option<Value> {
        let weight = if is_call { CALL_WEIGHT } else { ITERATION_WEIGHT };
        (self.tier == Tier::Profiling).then(|| self.emit_with_state(Op::Tick(weight), None, &[]))
    }

    pub(super) fn counts(&self, check: Check) -> Option<SmallVec<[f32; 4]>> {
        self.frame().views.counts(self.frame().step, check, self.settings.enough)
    }

    pub(super) fn class_counts(&self) -> Option<TypeCounts> {
        self.frame().views.types(self.frame().step, self.settings.enough)
    }
}
