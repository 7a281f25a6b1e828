//! Hoisting out of loops what is the same in each iteration: pure nodes, loads, and guards.
//!
//! A guard is hoisted even from a path that an iteration need not take. If it then fails, its trap tells the compiler to
//! leave that loop's guards in place.

use hashbrown::HashSet;
use smallvec::SmallVec;

use crate::{Access, Alias, BasicType, Cond, Graph, Kind, Loop, Op, Schedule, Value};

/// Nothing is hoisted from a block that runs in fewer than this share of the iterations.
const MIN_SHARE: f32 = 0.3;
/// An access that is computed from more values than this stays where it is.
const MAX_SOURCES: usize = 32;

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
                Op::Store(access) | Op::StoreVector(access, _) if !effects.stores.contains(&access) => {
                    effects.stores.push(access)
                }
                Op::ShortRun(op) => effects.stores.extend(op.written()),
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

/// What the checks that stay in a loop are about. A later access to any of it may be safe only because of them.
#[derive(Default)]
struct Checked {
    /// Their operands, and all that those are computed from.
    values: HashSet<Value>,
    /// The objects among those whose class is read.
    objects: HashSet<Value>,
}

/// The inputs from which a pure node is computed. A number counts only where it may be what is wrong.
fn sources(graph: &Graph, value: Value) -> impl Iterator<Item = Value> {
    let inputs = if graph[value].op.is_pure() { &graph[value].inputs[..] } else { &[] };
    inputs.iter().copied().filter(|&input| graph.number(input).is_none() || graph.kind(input) == Kind::Reference)
}

impl Checked {
    fn add(&mut self, graph: &Graph, check: Value) {
        let operands = &graph[check].inputs;
        let is_constant = |value: &Value| matches!(graph[*value].op, Op::Constant(_));
        let are_all_constant = operands.iter().all(is_constant);
        let mut pending = Vec::from_iter(operands.iter().copied().filter(|it| are_all_constant || !is_constant(it)));
        while let Some(value) = pending.pop() {
            if self.values.insert(value) {
                pending.extend(sources(graph, value));
                if graph[value].op == Op::ClassId {
                    self.objects.insert(graph[value].inputs[0]);
                }
            }
        }
    }
}

/// Whether a node may rely on a check of one of `checked`.
fn may_rely_on(graph: &Graph, value: Value, checked: &HashSet<Value>) -> bool {
    let mut found = SmallVec::<[Value; MAX_SOURCES]>::from_slice(&graph[value].inputs);
    let mut next = 0;
    while let Some(&value) = found.get(next) {
        if checked.contains(&value) || found.len() > MAX_SOURCES {
            return true;
        }
        let implied = match graph[value].op {
            // An element has the type that a test of its array has shown.
            Op::Load(access) if access.alias == Alias::Elements(BasicType::Reference) => Some(graph[value].inputs[0]),
            // A test of the length stands for the array's.
            Op::AllocateArray { .. } => Some(graph[value].inputs[0]),
            _ => None,
        };
        for source in sources(graph, value).chain(implied) {
            if !found.contains(&source) {
                found.push(source);
            }
        }
        next += 1;
    }
    false
}

fn hoist_from(graph: &mut Graph, schedule: &Schedule, found: &Loop) {
    let preheader = graph[found.header].predecessors[0];
    let entry = graph[graph.last(preheader)].clone();
    let Op::EnterLoop(trap) = entry.op else { return };
    let effects = Effects::of(graph, schedule, found);
    let least = graph[found.header].frequency * MIN_SHARE;
    let mut checked = Checked::default();

    for &block in schedule.blocks_of(found) {
        let is_hot = graph[block].frequency >= least;
        let mut nodes = std::mem::take(&mut graph[block].nodes);
        nodes.retain(|&value| {
            let node = &graph[value];
            let is_invariant = is_hot && node.inputs.iter().all(|&input| !schedule.contains(found, graph[input].block));
            let is_safe = || !may_rely_on(graph, value, &checked.values);
            let is_hoisted = is_invariant
                && match node.op {
                    Op::Guard(cond, _) => entry.state.is_some() && cond != Cond::Answered,
                    // Null reads as an array of length 0.
                    Op::Load(access)
                        if access.alias == Alias::Immutable && graph.kind(node.inputs[0]) == Kind::Reference =>
                    {
                        !may_rely_on(graph, value, &checked.objects)
                    }
                    Op::Load(access) | Op::LoadVector(access, _) => !effects.may_change(access) && is_safe(),
                    Op::Binary(op) if op.divides() => is_safe(),
                    Op::Itable(_) | Op::IsSubtype | Op::CallHelper(_) => node.op.is_pure() && is_safe(),
                    op => op.is_pure(),
                };
            if !is_hoisted {
                if matches!(node.op, Op::Guard(..) | Op::Branch(_) | Op::Switch(_)) {
                    checked.add(graph, value);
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
