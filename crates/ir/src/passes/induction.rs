//! Induction analysis: the integers that change by the same amount in each iteration, and how often a loop repeats.
//!
//! The answers are nodes in the loop's preheader. Those that nothing comes to use go with the other dead code.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::addresses::raw_access;
use crate::{Binary, BlockId, Cond, Graph, Kind, Loop, Op, Schedule, Test, Unary, Value, ValueTable};

/// How many operations may lie between a counter and a value that is derived from it.
const MAX_DEPTH: u32 = 8;

/// An integer that is `start + step * n` in iteration `n`, which counts from 0. The arithmetic wraps.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Linear {
    pub start: Value,
    pub step: Value,
}

/// A branch that each iteration passes, and that leaves the loop when a counter reaches an invariant limit.
pub(super) struct CountedExit {
    /// The successor in the loop.
    pub stay: BlockId,
    /// What holds in `stay`, with the counter on the left.
    pub test: Test,
    pub counter: Linear,
    /// A `long`: how many iterations get to `stay`, unless another exit is taken. It is less than 2^32.
    pub passes: Value,
    /// `passes` is right only if these hold, which rule out that the counter wraps.
    pub conditions: SmallVec<[Test; 2]>,
}

/// The analysis of one loop.
pub(super) struct Induction<'a> {
    pub graph: &'a mut Graph,
    pub schedule: &'a Schedule,
    pub found: &'a Loop,
    pub preheader: BlockId,
    table: ValueTable,
    known: HashMap<Value, Option<Linear>>,
}

/// The iterations of a loop for each entry, by the profile.
pub(super) fn usual_iterations(graph: &Graph, found: &Loop) -> f32 {
    let header = &graph[found.header];
    header.frequency / graph[header.predecessors[0]].frequency.max(f32::MIN_POSITIVE)
}

/// Whether a loop that has this operation does more than count. Its exit is one such.
pub(super) fn has_effect(op: Op) -> bool {
    !op.is_pure() && !matches!(op, Op::Poll | Op::Goto)
}

/// Like [`Induction::change`], in any block.
pub(super) fn change(graph: &mut Graph, table: &mut ValueTable, block: BlockId, linear: Linear, count: Value) -> Value {
    let is_long = graph.kind(linear.step) == Kind::Long;
    let count = if is_long { count } else { table.pure(graph, block, Op::Unary(Unary::Convert), Kind::Int, &[count]) };
    table.binary(graph, block, Binary::Mul, count, linear.step)
}

impl<'a> Induction<'a> {
    pub fn new(graph: &'a mut Graph, schedule: &'a Schedule, found: &'a Loop) -> Self {
        let preheader = graph[found.header].predecessors[0];
        Self { graph, schedule, found, preheader, table: ValueTable::default(), known: HashMap::new() }
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        !self.schedule.contains(self.found, self.graph[value].block)
    }

    /// Whether each iteration that leads to another runs a block.
    pub fn always_runs(&self, block: BlockId) -> bool {
        self.graph[self.found.header].predecessors[1..].iter().all(|&latch| self.graph.dominates(block, latch))
    }

    pub fn pure(&mut self, op: Op, kind: Kind, inputs: &[Value]) -> Value {
        self.table.pure(self.graph, self.preheader, op, kind, inputs)
    }

    pub fn binary(&mut self, op: Binary, x: Value, y: Value) -> Value {
        self.table.binary(self.graph, self.preheader, op, x, y)
    }

    pub fn with_constant(&mut self, op: Binary, x: Value, y: i64) -> Value {
        self.table.with_constant(self.graph, self.preheader, op, x, y)
    }

    pub fn widen(&mut self, op: Unary, x: Value) -> Value {
        self.pure(Op::Unary(op), Kind::Long, &[x])
    }

    /// Makes sure before the loop that the tests hold. Returns false, and adds no guard, if one of them cannot hold or
    /// the loop may have no guards.
    pub fn require(&mut self, tests: &[Test]) -> bool {
        let entry = &self.graph[self.graph.last(self.preheader)];
        let (Op::EnterLoop(trap), state) = (entry.op, entry.state) else { return false };
        let can_hold = |&test: &Test| self.table.decide(self.graph, self.preheader, test).unwrap_or(state.is_some());
        if !tests.iter().all(can_hold) {
            return false;
        }
        for &test in tests {
            let test @ Test(cond, x, y) = self.graph.canonical(test);
            if self.table.decide(self.graph, self.preheader, test) != Some(true) {
                let guard = self.graph.append(self.preheader, Op::Guard(cond, trap), None, &[x, y]);
                self.graph[guard].state = state;
                self.table.assume(self.graph, self.preheader, test);
            }
        }
        true
    }

    /// How a value changes, if it is an integer that is invariant or linear.
    pub fn linear(&mut self, value: Value) -> Option<Linear> {
        self.linear_within(value, MAX_DEPTH)
    }

    fn linear_within(&mut self, value: Value, depth: u32) -> Option<Linear> {
        let kind = self.graph[value].kind.filter(|kind| matches!(kind, Kind::Int | Kind::Long))?;
        if self.is_invariant(value) {
            return Some(Linear { start: value, step: self.graph.integer(kind, 0) });
        }
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let linear = self.derive(value, depth.checked_sub(1)?);
        self.known.insert(value, linear);
        linear
    }

    fn derive(&mut self, value: Value, depth: u32) -> Option<Linear> {
        let inputs = self.graph[value].inputs.clone();
        match self.graph[value].op {
            Op::Phi
                if self.graph[value].block == self.found.header && inputs[2..].iter().all(|&it| it == inputs[1]) =>
            {
                Some(Linear { start: inputs[0], step: self.step_of(value, inputs[1])? })
            }
            Op::Binary(op @ (Binary::Add | Binary::Sub)) => {
                let x = self.linear_within(inputs[0], depth)?;
                let y = self.linear_within(inputs[1], depth)?;
                Some(Linear { start: self.binary(op, x.start, y.start), step: self.binary(op, x.step, y.step) })
            }
            Op::Binary(op @ (Binary::Mul | Binary::Shl)) => {
                let is_swapped = op == Binary::Mul && self.is_invariant(inputs[0]);
                let factor = Some(inputs[usize::from(!is_swapped)]).filter(|&it| self.is_invariant(it))?;
                let x = self.linear_within(inputs[usize::from(is_swapped)], depth)?;
                Some(Linear { start: self.binary(op, x.start, factor), step: self.binary(op, x.step, factor) })
            }
            _ => None,
        }
    }

    /// The sum of the invariants that lead from a phi to its next value.
    fn step_of(&mut self, phi: Value, mut next: Value) -> Option<Value> {
        let mut step = self.graph.integer(self.graph.kind(phi), 0);
        for _ in 0..MAX_DEPTH {
            if next == phi {
                return Some(step);
            }
            let Op::Binary(op @ (Binary::Add | Binary::Sub)) = self.graph[next].op else { return None };
            let [x, y] = self.graph[next].inputs[..] else { return None };
            let (rest, amount) = if op == Binary::Add && self.is_invariant(x) { (y, x) } else { (x, y) };
            if !self.is_invariant(amount) || self.is_invariant(rest) {
                return None;
            }
            step = self.binary(op, step, amount);
            next = rest;
        }
        None
    }

    /// The same test with a linear value on the left and an invariant on the right, and how the former changes.
    pub fn counter_test(&mut self, test @ Test(cond, x, y): Test) -> Option<(Test, Linear)> {
        let test = match [x, y].map(|it| self.is_invariant(it)) {
            [false, true] => test,
            [true, false] => Test(cond.swapped()?, y, x),
            _ => return None,
        };
        Some((test, self.linear(test.1)?))
    }

    /// The counted exit that ends a block of the loop, if one does.
    pub fn exit_at(&mut self, block: BlockId) -> Option<CountedExit> {
        let test = self.graph.test_of(self.graph.last(block))?;
        let [taken, other] = self.graph[block].successors[..] else { return None };
        let (stay, test) = match [taken, other].map(|it| self.schedule.contains(self.found, it)) {
            [true, false] => (taken, test),
            [false, true] => (other, self.graph.negated(test)),
            _ => return None,
        };
        if !self.always_runs(block) {
            return None;
        }
        let (test @ Test(cond, _, limit), counter) = self.counter_test(test)?;
        let mut conditions = SmallVec::new();
        let passes = match (cond, self.graph.number(counter.step)) {
            (_, step) if self.graph.kind(limit) == Kind::Long => {
                self.long_passes(cond, counter.start, step?, limit, &mut conditions)?
            }
            // Such a counter reaches its limit even if it wraps.
            (Cond::Ne, Some(step @ (1 | -1))) => {
                let [from, to] = if step == 1 { [counter.start, limit] } else { [limit, counter.start] };
                let distance = self.binary(Binary::Sub, to, from);
                self.widen(Unary::ZeroExtend, distance)
            }
            (Cond::Lt | Cond::Le, None | Some(1..)) | (Cond::Gt | Cond::Ge, None | Some(..0)) => {
                self.passes_until(cond, counter, limit, &mut conditions)
            }
            _ => return None,
        };
        Some(CountedExit { stay, test, counter, passes, conditions })
    }

    /// The conditions fail for a very long loop, which then loses all its hoisted guards. Only a loop over memory is
    /// unlikely enough to be one, and only a loop that does nothing has little to lose.
    fn long_passes(
        &mut self,
        cond: Cond,
        start: Value,
        step: i64,
        limit: Value,
        conditions: &mut SmallVec<[Test; 2]>,
    ) -> Option<Value> {
        let graph = &*self.graph;
        let nodes = || self.schedule.blocks_of(self.found).iter().flat_map(|&block| &graph[block].nodes);
        let is_empty = nodes().filter(|&&it| has_effect(graph[it].op)).count() == 1;
        let rises = matches!(cond, Cond::Lt | Cond::Le) && (1..=i32::MAX.into()).contains(&step);
        if !rises || !is_empty && !nodes().any(|&it| raw_access(graph, it).is_some()) {
            return None;
        }
        let [zero, far, most] = [0, 1 << 62, 1 << 31].map(|number| self.graph.integer(Kind::Long, number));
        let [from, to] = [start, limit].map(|value| self.with_constant(Binary::Add, value, 1 << 61));
        let both = self.binary(Binary::Or, from, to);
        let furthest = self.with_constant(Binary::Add, limit, step - i64::from(cond == Cond::Lt));
        let distance = self.binary(Binary::Sub, furthest, start);
        let distance = self.pure(Op::Select(Cond::Ge), Kind::Long, &[distance, zero, distance, zero]);
        let passes = self.with_constant(Binary::Div, distance, step);
        conditions.extend([Test(Cond::Below, both, far), Test(Cond::Below, passes, most)]);
        Some(passes)
    }

    /// What a linear value changes by in a `long` number of iterations.
    pub fn change(&mut self, linear: Linear, iterations: Value) -> Value {
        change(self.graph, &mut self.table, self.preheader, linear, iterations)
    }

    fn passes_until(
        &mut self,
        cond: Cond,
        counter: Linear,
        limit: Value,
        conditions: &mut SmallVec<[Test; 2]>,
    ) -> Value {
        let zero = self.graph.integer(Kind::Long, 0);
        let falls = matches!(cond, Cond::Gt | Cond::Ge);
        // A falling counter is a rising one when all is negated.
        let [start, step, limit] = [counter.start, counter.step, limit].map(|value| {
            let wide = self.widen(Unary::Convert, value);
            if falls { self.binary(Binary::Sub, zero, wide) } else { wide }
        });
        let end = self.with_constant(Binary::Add, limit, matches!(cond, Cond::Le | Cond::Ge).into());
        let slack = self.with_constant(Binary::Add, step, -1);
        let furthest = self.binary(Binary::Add, end, slack);
        let greatest = self.graph.integer(Kind::Long, i64::from(i32::MAX) + i64::from(falls));
        conditions.extend([Test(Cond::Gt, step, zero), Test(Cond::Le, furthest, greatest)]);
        let distance = self.binary(Binary::Sub, furthest, start);
        let distance = self.pure(Op::Select(Cond::Ge), Kind::Long, &[distance, zero, distance, zero]);
        // The division comes before the guards for the conditions.
        let one = self.graph.integer(Kind::Long, 1);
        let divisor = self.pure(Op::Select(Cond::Gt), Kind::Long, &[step, zero, step, one]);
        self.binary(Binary::Div, distance, divisor)
    }
}
