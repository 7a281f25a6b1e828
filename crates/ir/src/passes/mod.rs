//! The passes that improve a graph once it has been built.

mod addresses;
mod dead_code;
mod empty_loops;
mod guessed_exits;
mod if_conversion;
mod induction;
mod invariants;
mod phis;
mod predication;
mod redundancy;
mod rewiring;
mod unrolling;
mod vector_plan;
mod vectorization;

use crate::{Graph, Op, Schedule, Value, check};

/// How much work goes into a graph.
#[derive(Clone, Copy)]
pub struct Settings {
    /// Without this, the graph is only made ready for the back end.
    pub is_thorough: bool,
    /// Whether to run the checker after each pass, and panic if it objects.
    pub checks: bool,
    /// Whether the back end can compile vector loops.
    pub has_vectors: bool,
}

/// Runs the passes, and returns the schedule of the result.
pub fn optimize(graph: &mut Graph, settings: Settings) -> Schedule {
    let verify = |graph: &Graph, schedule: &Schedule, pass: &str| {
        if settings.checks
            && let Err(problem) = check(graph, schedule)
        {
            panic!("after {pass}: {problem}\n{}", graph.to_text(schedule, |method| format!("m{method}")));
        }
    };
    let mut schedule = Schedule::new(graph);
    verify(graph, &schedule, "building");
    let has_simplified = phis::remove_redundant(graph, &schedule);
    verify(graph, &schedule, "removing phis");
    if settings.is_thorough {
        if has_simplified || !schedule.loops.is_empty() {
            invariants::hoist(graph, &schedule);
            verify(graph, &schedule, "hoisting");
            if redundancy::eliminate(graph, &schedule) {
                schedule = Schedule::new(graph);
            }
            phis::remove_redundant(graph, &schedule);
            verify(graph, &schedule, "eliminating redundancy");
        }
        if if_conversion::convert(graph, &schedule) {
            schedule = Schedule::new(graph);
            verify(graph, &schedule, "if-conversion");
        }
        if guessed_exits::restore(graph, &schedule) {
            schedule = Schedule::new(graph);
            verify(graph, &schedule, "restoring exits");
        }
        empty_loops::skip(graph, &schedule);
        verify(graph, &schedule, "skipping empty loops");
        if predication::predicate(graph, &schedule) {
            if redundancy::eliminate(graph, &schedule) {
                schedule = Schedule::new(graph);
                phis::remove_redundant(graph, &schedule);
            }
            verify(graph, &schedule, "predication");
        }
        if settings.has_vectors && vectorization::vectorize(graph, &mut schedule) {
            verify(graph, &schedule, "vectorization");
        }
        if unrolling::unroll(graph, &schedule) {
            schedule = Schedule::new(graph);
            verify(graph, &schedule, "unrolling");
        }
    }
    for node in graph.nodes.iter_mut().filter(|node| matches!(node.op, Op::EnterLoop(_))) {
        node.state = None;
    }
    dead_code::remove(graph, &schedule);
    verify(graph, &schedule, "removing dead code");
    schedule
}

/// Values that a pass has found others for.
#[derive(Default)]
struct Replacements(Vec<Value>);

impl Replacements {
    fn insert(&mut self, old: Value, new: Value) {
        let known = self.0.len() as u32;
        self.0.extend((known..=old.0).map(Value));
        self.0[old.index()] = new;
    }

    fn resolve(&self, mut value: Value) -> Value {
        while let Some(&next) = self.0.get(value.index()).filter(|&&next| next != value) {
            value = next;
        }
        value
    }

    /// Rewrites all uses, and returns whether there was anything to replace.
    fn apply(self, graph: &mut Graph) -> bool {
        if !self.0.is_empty() {
            graph.replace_uses(|value| self.resolve(value));
        }
        !self.0.is_empty()
    }
}
