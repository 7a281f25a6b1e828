//! Putting a vector loop before a counted loop that has no guards or branches left. The latter runs the other iterations.
//!
//! The vector loop is strip-mined: its node runs a bounded number of iterations, in a loop that polls.

use hashbrown::{HashMap, HashSet};

use super::induction::{Induction, Linear, change, usual_iterations};
use super::rewiring::{branch, copy_state, enter_from, link};
use super::vector_plan::{self, Input, Plan};
use crate::vector::LaneOp;
use crate::{Alias, Binary, BlockId, Cond, Graph, Kind, Loop, Op, Schedule, StateId, Test, Value, ValueTable};

/// A loop with fewer iterations than this stays as it is.
const MIN_ITERATIONS: f32 = 16.0;
/// The most iterations between two polls.
const STRIP_LENGTH: i64 = 1 << 14;
/// The most nodes in a loop.
const MAX_NODES: usize = 100;
/// The most loops of one graph that are changed, as each takes time in proportion to the graph.
const MAX_LOOPS: usize = 24;

/// A loop that can be vectorized.
struct Candidate {
    plan: Plan,
    blocks: Vec<BlockId>,
    /// The block after the loop.
    exit: BlockId,
    /// Whether nothing runs between the loop's test and its header.
    tests_last: bool,
    /// A `long`: how often the back edge is taken.
    passes: Value,
    /// The phis that are not totals.
    counters: Vec<(Value, Linear)>,
    /// The objects that must be reachable until the loop ends, since they own its memory.
    kept: Vec<Value>,
    /// The frame state at the start of an iteration.
    state: StateId,
}

/// Returns whether it has changed anything. It keeps the schedule up to date.
pub(super) fn vectorize(graph: &mut Graph, schedule: &mut Schedule) -> bool {
    let headers = Vec::from_iter(schedule.loops.iter().map(|found| found.header));
    let mut count = 0;
    for header in headers {
        if count < MAX_LOOPS
            && let Some(id) = schedule.loop_at(header)
            && let Some(candidate) = examine(graph, schedule, &schedule[id])
        {
            let escaping = used_after(graph, schedule, &schedule[id]);
            transform(graph, candidate, &escaping);
            *schedule = Schedule::new(graph);
            count += 1;
        }
    }
    count > 0
}

fn examine(graph: &mut Graph, schedule: &Schedule, found: &Loop) -> Option<Candidate> {
    let blocks = schedule.blocks_of(found);
    let [_, latch] = graph[found.header].predecessors[..] else { return None };
    if usual_iterations(graph, found) < MIN_ITERATIONS {
        return None;
    }
    let mut nodes = Vec::new();
    let mut kept = Vec::new();
    let mut state = None;
    let mut testing_block = None;
    for &value in blocks.iter().flat_map(|&block| &graph[block].nodes) {
        match graph[value].op {
            Op::Goto => {}
            Op::KeepAlive if !schedule.contains(found, graph[graph[value].inputs[0]].block) => {
                kept.push(graph[value].inputs[0])
            }
            Op::Poll if state.is_none() && nodes.is_empty() => state = graph[value].state,
            Op::Branch(_) if testing_block.is_none() => testing_block = Some(graph[value].block),
            Op::Store(_) => nodes.push(value),
            op if op.is_pure() => nodes.push(value),
            Op::Load(access) if access.alias != Alias::Unknown => nodes.push(value),
            _ => return None,
        }
    }
    let (state, testing_block) = (state?, testing_block.filter(|_| nodes.len() <= MAX_NODES)?);
    let mut induction = Induction::new(graph, schedule, found);
    let counted = induction.exit_at(testing_block)?;
    let plan = vector_plan::plan(&mut induction, &nodes)?;
    let phis = induction.graph[found.header].phis.clone();
    let counters = Vec::from_iter(phis.into_iter().filter_map(|phi| Some((phi, induction.linear(phi)?))));
    let fills_a_vector = usual_iterations(induction.graph, found) >= plan.code.lanes as f32;
    let tests = [&counted.conditions[..], &induction.stay_in_range(&plan.extended, counted.passes)].concat();
    if !fills_a_vector || !induction.require(&tests) {
        return None;
    }
    let exit = graph[testing_block].successors.iter().copied().find(|&it| it != counted.stay)?;
    let tests_last = counted.stay == latch && graph[latch].nodes.len() == 1;
    Some(Candidate { plan, blocks: blocks.to_vec(), exit, tests_last, passes: counted.passes, counters, kept, state })
}

/// The values of a loop that are used outside it.
fn used_after(graph: &Graph, schedule: &Schedule, found: &Loop) -> HashSet<Value> {
    let mut used = HashSet::new();
    let mut is_state_seen = vec![false; graph.states.len()];
    for &block in schedule.order.iter().filter(|&&block| !schedule.contains(found, block)) {
        for &value in graph[block].phis.iter().chain(&graph[block].nodes) {
            let is_new = |state: &StateId| !std::mem::replace(&mut is_state_seen[state.0 as usize], true);
            let in_states = graph.frames(graph[value].state).take_while(is_new).flat_map(|it| &graph[it].values);
            used.extend(
                graph[value].inputs.iter().chain(in_states).filter(|&&it| schedule.contains(found, graph[it].block)),
            );
        }
    }
    used
}

/// Adds nodes to the header of the loop of strips.
struct Strip<'a> {
    graph: &'a mut Graph,
    table: ValueTable,
    block: BlockId,
}

impl Strip<'_> {
    fn pure(&mut self, op: Op, kind: Kind, inputs: &[Value]) -> Value {
        self.table.pure(self.graph, self.block, op, kind, inputs)
    }

    fn binary(&mut self, op: Binary, x: Value, y: Value) -> Value {
        self.table.binary(self.graph, self.block, op, x, y)
    }

    /// A linear value after a `long` number of iterations.
    fn after(&mut self, linear: Linear, iterations: Value) -> Value {
        let change = change(self.graph, &mut self.table, self.block, linear, iterations);
        self.binary(Binary::Add, change, linear.start)
    }

    /// Adds the poll and the vector loop. `values` has what the original loop's phis are when `done` iterations have run,
    /// and gets their new values. Returns the iterations of this strip, which are at most `most`.
    fn run(&mut self, candidate: &Candidate, values: &mut HashMap<Value, Value>, done: Value, most: Value) -> Value {
        let plan = &candidate.plan;
        let poll = self.graph.append(self.block, Op::Poll, None, &[]);
        self.graph[poll].state = Some(copy_state(self.graph, candidate.state, values));

        let mut inputs = vec![most];
        for &(array, index) in &plan.streams {
            inputs.extend([array, self.after(index, done)]);
        }
        inputs.extend(plan.broadcasts.iter().map(|&input| match input {
            Input::Invariant(value) => value,
            Input::Linear(linear) => self.after(linear, done),
            Input::Total(phi) => values[&phi],
        }));
        let op = Op::VectorLoop(self.graph.vector_loops.len() as u32);
        self.graph.vector_loops.push(plan.code.clone());
        let iterations = self.graph.append(self.block, op, Some(Kind::Long), &inputs);
        let parts = Vec::from_iter(plan.totals.iter().zip(&plan.code.totals).map(|(&phi, &(op, vector))| {
            (phi, op, self.graph.append(self.block, Op::VectorTotal(vector.register), self.graph[phi].kind, &[]))
        }));
        for &object in &candidate.kept {
            self.graph.append(self.block, Op::KeepAlive, None, &[object]);
        }
        for (phi, op, part) in parts {
            let total = match op {
                LaneOp::Binary(op @ (Binary::Add | Binary::Xor)) => self.binary(op, values[&phi], part),
                _ => part,
            };
            values.insert(phi, total);
        }
        iterations
    }
}

fn transform(graph: &mut Graph, candidate: Candidate, escaping: &HashSet<Value>) {
    let header = candidate.blocks[0];
    let preheader = graph[header].predecessors[0];
    let frequency = graph[preheader].frequency;
    let phis = graph[header].phis.clone();
    // The last iteration is left to the original loop if later code needs more of it than the phis' next values.
    let is_next = |value: &Value| graph[*value].op != Op::Phi && phis.iter().any(|&phi| graph[phi].inputs[1] == *value);
    let may_finish = candidate.tests_last && escaping.iter().all(is_next);
    let mut table = ValueTable::default();
    let count = table.with_constant(graph, preheader, Binary::Add, candidate.passes, may_finish.into());

    graph[preheader].successors.clear();
    let block = graph.add_block(&[preheader], frequency * 1.1);
    let [zero, length] = [0, STRIP_LENGTH].map(|number| graph.integer(Kind::Long, number));
    let done = graph.add_phi(block, Kind::Long, &[zero]);
    let mut strip = Strip { graph, table, block };
    let mut values = HashMap::new();
    for &phi in &candidate.plan.totals {
        values.insert(phi, strip.graph.add_phi(block, strip.graph.kind(phi), &[strip.graph[phi].inputs[0]]));
    }
    values.extend(candidate.counters.iter().map(|&(phi, linear)| (phi, strip.after(linear, done))));
    let left = strip.binary(Binary::Sub, count, done);
    let most = strip.pure(Op::Select(Cond::Gt), Kind::Long, &[left, length, length, left]);
    let iterations = strip.run(&candidate, &mut values, done, most);
    let done = strip.binary(Binary::Add, done, iterations);
    values.extend(candidate.counters.iter().map(|&(phi, linear)| (phi, strip.after(linear, done))));
    // A strip runs no iteration if arrays overlap.
    let progress = strip.pure(Op::Select(Cond::Gt), Kind::Long, &[left, length, iterations, zero]);
    let [latch, mut rest] = branch(graph, block, Test(Cond::Ne, progress, zero), [0.1 * frequency, frequency]);
    let next_values = [done].into_iter().chain(candidate.plan.totals.iter().map(|phi| values[phi]));
    for (phi, next) in graph[block].phis.clone().into_iter().zip(next_values) {
        graph[phi].inputs.push(next);
    }
    link(graph, latch, block);

    if may_finish {
        let [unfinished, finished] = branch(graph, rest, Test(Cond::Ne, done, count), [0.5 * frequency; 2]);
        let results = phis.iter().map(|phi| (graph[*phi].inputs[1], values[phi]));
        let results = Vec::from_iter(results.filter(|(next, _)| escaping.contains(next)));
        join_exit(graph, &candidate, finished, &results);
        rest = unfinished;
    }
    let starts = Vec::from_iter(phis.iter().map(|phi| values[phi]));
    enter_from(graph, rest, graph[graph.last(preheader)].op, &candidate.blocks, &starts);
}

/// Leads `finished` to the loop's exit. `results` has each value of the loop that is used there, and its value on that way.
fn join_exit(graph: &mut Graph, candidate: &Candidate, finished: BlockId, results: &[(Value, Value)]) {
    let exit = candidate.exit;
    let testing_block = graph[exit].predecessors.remove(0);
    let edge = graph.add_block(&[testing_block], graph[finished].frequency);
    let successors = &mut graph[testing_block].successors;
    let position = successors.iter().position(|&it| it == exit).expect("it is an edge");
    successors.swap_remove(position);
    link(graph, edge, exit);
    link(graph, finished, exit);
    for &(next, other) in results {
        let inside = candidate.blocks.iter().flat_map(|&block| graph[block].phis.iter().chain(&graph[block].nodes));
        let inside = Vec::from_iter(inside.map(|&value| (value, graph[value].inputs.clone())));
        let phi = graph.add_phi(exit, graph.kind(next), &[]);
        graph.replace_uses(|value| if value == next { phi } else { value });
        graph[phi].inputs.extend([next, other]);
        for (value, inputs) in inside {
            graph[value].inputs = inputs;
        }
    }
}
