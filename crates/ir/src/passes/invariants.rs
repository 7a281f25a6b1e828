//! Hoisting out of loops what is the same in each iteration: pure nodes, loads, and guards.
//!
//! A guard is hoisted even from a path that an iteration need not take. If it then fails, its trap tells the compiler to
//! leave that loop's guards in place.

use hashbrown::HashSet;

use smallvec::SmallVec;

use crate::{Access, Alias, Binary, Cond, Graph, Kind, Loop, Op, Schedule, Value};

/// Nothing is hoisted from a block that runs in fewer than this share of the iterations.
const MIN_SHARE: f32 = 0.3;

pub(super) fn hoist(graph: &mut Graph, schedule: &Schedule) {
    for found in &schedule.loops {
        hoist_from(graph, schedule, found);
    }
}

/// What a loop may write.
#[derive(Default)]
struct Effects {
    clobbers_memory: bool,
    stores: Vec<Access>,
}

impl Effects {
    fn of(graph: &Graph, schedule: &Schedule, found: &Loop) -> Self {
        let mut effects = Self::default();
        for &value in schedule.blocks_of(found).iter().flat_map(|&block| &graph[block].nodes) {
            match graph[value].op {
                Op::Store(access) if !effects.stores.contains(&access) => effects.stores.push(access),
                op => effects.clobbers_memory |= op.clobbers_memory(),
            }
        }
        effects
    }

    fn may_change(&self, load: Access) -> bool {
        load.is_opaque()
            || self.clobbers_memory && !load.survives_calls()
            || self.stores.iter().any(|store| store.overwrites(load))
    }
}

/// The values that a node tells something about: its inputs, and those whose class or length they are derived from. A
/// constant counts only where it may be what is wrong.
fn subjects(graph: &Graph, value: Value) -> SmallVec<[Value; 8]> {
    let is_constant = |value: &Value| matches!(graph[*value].op, Op::Constant(_));
    let inputs = &graph[value].inputs;
    let is_bound =
        |input: &Value| graph.test_of(value).is_some() && is_constant(input) && !inputs.iter().all(is_constant);
    let mut found = SmallVec::<[Value; 8]>::from_iter(inputs.iter().copied().filter(|input| !is_bound(input)));
    let mut next = 0;
    while let Some(node) = found.get(next).map(|&value| &graph[value]) {
        let tells_of_object =
            matches!(node.op, Op::ClassId | Op::ClassEntry | Op::Itable(_) | Op::IsSubtype | Op::Load(_));
        let is_length = matches!(node.op, Op::Binary(Binary::Ushr) | Op::AllocateArray { .. });
        if tells_of_object && node.op.is_pure() || is_length {
            let is_new = |input: &Value| {
                !found.contains(input) && (!is_constant(input) || graph.kind(*input) == Kind::Reference)
            };
            found.extend(SmallVec::<[Value; 4]>::from_iter(node.inputs.iter().copied().filter(is_new)));
        }
        next += 1;
    }
    found
}

fn hoist_from(graph: &mut Graph, schedule: &Schedule, found: &Loop) {
    let preheader = graph[found.header].predecessors[0];
    let entry = graph[graph.last(preheader)].clone();
    let Op::EnterLoop(trap) = entry.op else { return };
    let effects = Effects::of(graph, schedule, found);
    let least = graph[found.header].frequency * MIN_SHARE;
    // What the checks that stay in the loop are about. A later access to any of it may be safe only because of them.
    let mut checked = HashSet::new();

    for &block in schedule.blocks_of(found) {
        let is_hot = graph[block].frequency >= least;
        let mut nodes = std::mem::take(&mut graph[block].nodes);
        nodes.retain(|&value| {
            let node = &graph[value];
            let is_invariant = is_hot && node.inputs.iter().all(|&input| !schedule.contains(found, graph[input].block));
            let is_safe = || subjects(graph, value).iter().all(|subject| !checked.contains(subject));
            let is_hoisted = is_invariant
                && match node.op {
                    Op::Guard(cond, _) => entry.state.is_some() && cond != Cond::Answered,
                    // A length can be read from any reference, and is of no use until that has been checked.
                    Op::Load(access)
                        if access.alias == Alias::Immutable && graph.kind(node.inputs[0]) == Kind::Reference =>
                    {
                        true
                    }
                    Op::Load(access) => !effects.may_change(access) && is_safe(),
                    Op::Binary(op) if op.divides() => is_safe(),
                    Op::Itable(_) | Op::IsSubtype | Op::CallHelper(_) => node.op.is_pure() && is_safe(),
                    op => op.is_pure(),
                };
            if !is_hoisted {
                if matches!(node.op, Op::Guard(..) | Op::Branch(_) | Op::Switch(_)) {
                    checked.extend(subjects(graph, value));
                }
                return true;
            }
            if let Op::Guard(cond, _) = node.op {
                graph[value].op = Op::Guard(cond, trap);
                graph[value].state = entry.state;
            }
            graph.place(preheader, value);
            false
        });
        graph[block].nodes = nodes;
    }
}
