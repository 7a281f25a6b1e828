//! Putting an unrolled copy before a small counted loop. It polls and tests its counter once for several iterations.
//!
//! The original loop runs the last iterations, so all later code stays as it is. It also repeats an iteration in which the
//! copy meets another exit, which therefore must come before any store.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::addresses::{Extended, raw_access};
use super::induction::{Induction, Linear, usual_iterations};
use super::rewiring::{branch, copy_state, enter_from, link};
use crate::simd::Extent;
use crate::{Access, Alias, Binary, BlockId, Cond, Graph, Kind, Loop, Op, Schedule, Test, Value, ValueTable};

/// The most copies of a body, and the most nodes that they have together.
const MAX_COPIES: usize = 8;
const MAX_NODES: usize = 64;
/// The fewest iterations of a loop that is unrolled, and how often the unrolled one should repeat.
const MIN_ITERATIONS: f32 = 16.0;
const MIN_REPEATS: f32 = 4.0;
/// The header of a loop that is unrolled runs at least this often for each run of the entry.
const MIN_FREQUENCY: f32 = 4.0;
/// An index that changes by no more than this gets an address, to which the copies add their offsets.
const MAX_STEP: i64 = 1 << 16;

/// A loop without branches, but for those that leave it.
struct Candidate {
    blocks: Vec<BlockId>,
    copies: usize,
    poll: Value,
    /// The nodes to copy, among which are the branches for other exits.
    body: Vec<Value>,
    /// The phis and the indexes that are linear.
    linear: HashMap<Value, Linear>,
    /// The accesses by a byte offset whose address changes by a constant, each with that.
    strides: HashMap<Value, i32>,
    /// The value that the counted exit tests, and what it is in the last iteration of the unrolled loop.
    counter: Value,
    last: Value,
    /// A `long`: the iterations of the original loop that the unrolled one runs.
    iterations: Value,
}

/// Returns whether it has changed anything.
pub(super) fn unroll(graph: &mut Graph, schedule: &Schedule) -> bool {
    let candidates = Vec::from_iter(schedule.loops.iter().filter_map(|found| examine(graph, schedule, found)));
    for candidate in &candidates {
        transform(graph, candidate);
    }
    !candidates.is_empty()
}

/// The array and the index of an access to an element.
fn element_of(graph: &Graph, value: Value) -> Option<(Access, Value, Value)> {
    match (graph[value].op, &graph[value].inputs[..]) {
        (Op::Load(access) | Op::LoadVector(access, Extent::Bytes(_)), &[array, index])
        | (Op::Store(access) | Op::StoreVector(access, Extent::Bytes(_)), &[_, array, index]) => {
            matches!(access.alias, Alias::Elements(_)).then_some((access, array, index))
        }
        _ => None,
    }
}

fn examine(graph: &mut Graph, schedule: &Schedule, found: &Loop) -> Option<Candidate> {
    let blocks = schedule.blocks_of(found);
    let usual = usual_iterations(graph, found);
    let is_chain = graph[found.header].predecessors.len() == 2
        && blocks[1..].iter().all(|&block| graph[block].predecessors.len() == 1 && graph[block].phis.is_empty());
    if usual < MIN_ITERATIONS || graph[found.header].frequency < MIN_FREQUENCY || !is_chain {
        return None;
    }
    let mut body = Vec::from_iter(blocks.iter().flat_map(|&block| &graph[block].nodes).copied());
    body.retain(|&value| graph[value].op != Op::Goto);
    let poll = *body.first().filter(|&&first| graph[first].op == Op::Poll)?;
    let mut induction = Induction::new(graph, schedule, found);
    let (testing_block, exit) = blocks.iter().rev().find_map(|&block| Some((block, induction.exit_at(block)?)))?;
    let graph = &*induction.graph;
    body.retain(|&value| value != poll && value != graph.last(testing_block));

    let mut has_stored = false;
    for &value in &body {
        match graph[value].op {
            Op::Store(_) | Op::StoreVector(..) | Op::Barrier(_) => has_stored = true,
            Op::Branch(_) if !has_stored => {}
            Op::Load(_) | Op::LoadVector(..) | Op::Simd(_) | Op::KeepAlive => {}
            Op::Guard(..) | Op::Unary(_) | Op::Binary(_) | Op::FusedMultiplyAdd | Op::Select(_) | Op::ClassId => {}
            _ => return None,
        }
    }
    let most = (MAX_NODES / body.len().max(1)).min(MAX_COPIES).min((usual / MIN_REPEATS) as usize);
    let copies = 1 << most.checked_ilog2().filter(|&log| log > 0)?;
    let indexes = body.iter().filter_map(|&value| Some(element_of(graph, value)?.2));
    let values = Vec::from_iter(graph[found.header].phis.iter().copied().chain(indexes));
    let linear = values.into_iter().filter_map(|value| Some((value, induction.linear(value)?))).collect();
    if !induction.require(&exit.conditions) {
        return None;
    }
    let iterations = induction.with_constant(Binary::And, exit.passes, -(copies as i64));
    let strides = find_strides(&mut induction, &body, exit.passes);
    let last = induction.with_constant(Binary::Add, iterations, -1);
    let last = induction.change(exit.counter, last);
    let last = induction.binary(Binary::Add, last, exit.counter.start);
    Some(Candidate {
        blocks: blocks.to_vec(),
        copies,
        poll,
        body,
        linear,
        strides,
        counter: exit.test.1,
        last,
        iterations,
    })
}

fn find_strides(induction: &mut Induction<'_>, body: &[Value], passes: Value) -> HashMap<Value, i32> {
    let mut extended = Extended::new();
    let stride_of = |&value: &Value| {
        let (&offset, holder) = raw_access(induction.graph, value)?.1.split_last()?;
        let has_one_holder = holder.iter().all(|&it| induction.is_invariant(it));
        let offset = has_one_holder.then(|| induction.offset(offset, &mut extended))??;
        Some((value, offset.step as i32))
    };
    let strides = body.iter().filter_map(stride_of).collect();
    let tests = induction.stay_in_range(&extended, passes);
    if induction.require(&tests) { strides } else { HashMap::new() }
}

/// Builds the body of the unrolled loop.
struct Copier<'a> {
    graph: &'a mut Graph,
    candidate: &'a Candidate,
    table: ValueTable,
    block: BlockId,
    /// The present copy of each value of the original loop.
    values: HashMap<Value, Value>,
    /// By array and linear index of the original loop, the address of the first copy's element; without an index, that of
    /// the array. An access with a stride has its own. They do not outlive an iteration, which has no safepoint after its poll.
    addresses: HashMap<(Value, Option<Value>, u8), Value>,
    /// The stores to fields whose values are still there, each with its object and its value.
    stores: Vec<(Access, Value, Value)>,
}

impl Copier<'_> {
    fn copy_of(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    fn copy_node(&mut self, value: Value, copy: usize) {
        let node = self.graph[value].clone();
        let mut op = node.op;
        let mut inputs = SmallVec::<[Value; 4]>::from_iter(node.inputs.iter().map(|&it| self.copy_of(it)));
        match (op, &inputs[..]) {
            (Op::Load(access), &[object])
                if let Some(store) = self.stores.iter().find(|store| (store.0, store.1) == (access, object)) =>
            {
                self.values.insert(value, store.2);
                return;
            }
            (Op::StoreVector(access, _), _) => self.stores.retain(|store| !access.overwrites(store.0)),
            (Op::Store(access), &[stored, object, ..]) => {
                self.stores.retain(|store| !access.overwrites(store.0));
                if matches!(access.alias, Alias::Field(_)) && access.memory.size() >= 4 {
                    self.stores.push((access, object, stored));
                }
            }
            _ => {}
        }
        if let Some((access, array, index)) = element_of(self.graph, value)
            && !self.values.contains_key(&array)
        {
            // Both copies' indexes are in bounds, so their distance has not wrapped.
            let step = self.candidate.linear.get(&index).and_then(|linear| self.graph.number(linear.step));
            let step = step.filter(|step| step.abs() <= MAX_STEP);
            let place = [array, self.copy_of(index)];
            inputs.truncate(inputs.len() - place.len());
            let address = *self.addresses.entry((array, step.map(|_| index), access.shift)).or_insert_with(|| {
                let op = Op::ElementAddress(Access { offset: 0, ..access });
                self.graph.append(self.block, op, Some(Kind::Long), &place[..1 + usize::from(step.is_some())])
            });
            inputs.push(address);
            inputs.extend(step.is_none().then_some(place[1]));
            let offset = access.offset + ((step.unwrap_or(0) as i32 * copy as i32) << access.shift);
            let access = Access { offset, ..access };
            if let Op::Load(own) | Op::Store(own) | Op::LoadVector(own, _) | Op::StoreVector(own, _) = &mut op {
                *own = access;
            }
        }
        if let (Some(stride), Op::Load(access) | Op::Store(access)) = (self.candidate.strides.get(&value), &mut op) {
            let place = inputs.drain(usize::from(node.kind.is_none())..).collect::<SmallVec<[Value; 2]>>();
            let address = *self.addresses.entry((value, None, 0)).or_insert_with(|| match place[..] {
                [address] if self.graph.kind(address) == Kind::Long => address,
                _ => self.graph.append(
                    self.block,
                    Op::ElementAddress(Access { offset: 0, ..*access }),
                    Some(Kind::Long),
                    &place,
                ),
            });
            inputs.push(address);
            access.offset += stride * copy as i32;
        }
        let new = match node.kind {
            Some(kind) if op.is_pure() => self.table.pure(self.graph, self.block, op, kind, &inputs),
            kind => self.graph.append(self.block, op, kind, &inputs),
        };
        if let Some(state) = node.state {
            self.graph[new].state = Some(copy_state(self.graph, state, &self.values));
        }
        self.values.insert(value, new);
    }

    /// Copies a branch that may leave the loop, and returns the block that does.
    fn copy_exit(&mut self, value: Value) -> BlockId {
        let Test(cond, x, y) = self.graph.test_of(value).expect("it is a branch");
        let [taken, other] = self.graph[self.graph[value].block].successors[..] else { unreachable!("it is a branch") };
        let test = Test(cond, self.copy_of(x), self.copy_of(y));
        let (test, exit) =
            if self.candidate.blocks.contains(&taken) { (test, other) } else { (self.graph.negated(test), taken) };
        let frequencies = [self.graph[self.block].frequency, self.graph[exit].frequency / self.candidate.copies as f32];
        let [stay, leave] = branch(self.graph, self.block, test, frequencies);
        self.block = stay;
        leave
    }
}

fn transform(graph: &mut Graph, candidate: &Candidate) {
    let header = candidate.blocks[0];
    let preheader = graph[header].predecessors[0];
    let frequency = graph[preheader].frequency;
    let phis = graph[header].phis.clone();
    let starts = Vec::from_iter(phis.iter().map(|&phi| graph[phi].inputs[0]));

    let entry = graph[preheader].nodes.pop().map(|last| graph[last].op).expect("the block has ended");
    graph[preheader].successors.clear();
    let has_iterations = Test(Cond::Ne, candidate.iterations, graph.integer(Kind::Long, 0));
    let [enter, skip] = branch(graph, preheader, has_iterations, [0.9 * frequency, 0.1 * frequency]);
    graph.append(enter, entry, None, &[]);
    let repeats = graph[header].frequency / candidate.copies as f32;
    let new_header = graph.add_block(&[enter], repeats);
    let new_phis = Vec::from_iter(starts.iter().map(|&start| graph.add_phi(new_header, graph.kind(start), &[start])));
    // The ways to the original loop, each with the values for its phis.
    let mut ways = vec![(skip, starts)];

    let (table, values, addresses, stores) = Default::default();
    let mut copier = Copier { graph, candidate, table, block: new_header, values, addresses, stores };
    let mut current = new_phis.clone();
    for copy in 0..candidate.copies {
        copier.values.extend(phis.iter().copied().zip(current.iter().copied()));
        if copy == 0 {
            copier.copy_node(candidate.poll, copy);
        }
        for &value in &candidate.body {
            if !copier.graph[value].op.ends_block() {
                copier.copy_node(value, copy);
                continue;
            }
            let leave = copier.copy_exit(value);
            // Counters are worked out on the way out, so that the loop need not have them for each copy.
            let (mut values, mut table) = (current.clone(), ValueTable::default());
            for (position, phi) in phis.iter().enumerate() {
                if let Some(linear) = candidate.linear.get(phi) {
                    let change = table.with_constant(copier.graph, leave, Binary::Mul, linear.step, copy as i64);
                    values[position] = table.binary(copier.graph, leave, Binary::Add, new_phis[position], change);
                }
            }
            ways.push((leave, values));
        }
        current = Vec::from_iter(phis.iter().map(|&phi| copier.copy_of(copier.graph[phi].inputs[1])));
    }
    let (block, goes_on) = (copier.block, Test(Cond::Ne, copier.copy_of(candidate.counter), candidate.last));
    let [latch, done] = branch(graph, block, goes_on, [repeats - frequency, 0.9 * frequency]);
    link(graph, latch, new_header);
    for (&phi, &next) in new_phis.iter().zip(&current) {
        graph[phi].inputs.push(next);
    }
    ways.push((done, current));

    let merge = graph.add_block(&[], frequency);
    for &(from, _) in &ways {
        link(graph, from, merge);
    }
    let merged = Vec::from_iter(phis.iter().enumerate().map(|(position, &phi)| {
        graph.add_phi(merge, graph.kind(phi), &Vec::from_iter(ways.iter().map(|(_, values)| values[position])))
    }));
    enter_from(graph, merge, entry, &candidate.blocks, &merged);
}
