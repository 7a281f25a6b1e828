//! Where each value is live, and where it is used.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use ijen_ir::{BlockId, Graph, Op, Schedule, Value};

use crate::machine::{Constraints, Machine, Need, Register};

/// A point in the order of the schedule. A block's phis share one, and each other node has its own.
pub(super) type Position = u32;

/// A node that gets instructions of its own.
pub(super) struct Step {
    pub value: Value,
    pub constraints: Constraints,
    /// The range of [`Liveness::deaths`] with the values that only its frame state needed.
    pub late_deaths: Range<u32>,
    /// The same for the operands that nothing needs after it has read them.
    pub early_deaths: Range<u32>,
    pub is_result_used: bool,
}

pub(super) struct Liveness {
    /// By block. The step at index `i` has the position `start + 1 + i`.
    pub steps: Vec<Vec<Step>>,
    /// By block, from the position of its phis to just after that of its last step.
    pub spans: Vec<Range<Position>>,
    /// By block, without its phis.
    pub live_in: Vec<FixedBitSet>,
    pub deaths: Vec<Value>,
    /// By value, from the first to the last position at which its spill slot may be in use.
    pub extents: Vec<(Position, Position)>,
    /// By value, a register in which a call wants it.
    pub hints: Vec<Option<Register>>,
    /// By value, a phi that it is an input of.
    pub phis: Vec<Option<Value>>,
    /// Each use of a value by an instruction, with its frequency. Those of one value lie together, in order.
    uses: Vec<(Position, f32)>,
    first_use: Vec<u32>,
}

/// The value that each phi of `to` takes from `from`.
pub(super) fn phi_inputs(graph: &Graph, from: BlockId, to: BlockId) -> impl Iterator<Item = (Value, Value)> {
    let index = graph[to].predecessors.iter().position(|&it| it == from).expect("it is an edge");
    graph[to].phis.iter().map(move |&phi| (phi, graph[phi].inputs[index]))
}

impl Liveness {
    pub fn new(graph: &Graph, schedule: &Schedule, machine: &impl Machine) -> Self {
        let values = graph.nodes.len();
        let mut liveness = Self {
            steps: graph.blocks.iter().map(|_| Vec::new()).collect(),
            spans: vec![0..0; graph.blocks.len()],
            live_in: vec![FixedBitSet::new(); graph.blocks.len()],
            deaths: Vec::new(),
            extents: vec![(0, 0); values],
            hints: vec![None; values],
            phis: vec![None; values],
            uses: Vec::new(),
            first_use: vec![0; values + 1],
        };
        liveness.number(graph, schedule, machine);
        liveness.list_uses(graph, schedule);
        let mut state_marks = vec![0; graph.states.len()];
        let mut mark = 0;
        if !schedule.loops.is_empty() {
            for &block in schedule.order.iter().rev() {
                mark += 1;
                liveness.walk_backward(graph, block, &mut state_marks, mark);
            }
            // What is live at a header is live in its whole loop.
            for found in schedule.loops.iter().rev() {
                let around = liveness.live_in[found.header.index()].clone();
                for block in &schedule.blocks_of(found)[1..] {
                    liveness.live_in[block.index()].union_with(&around);
                }
            }
            liveness.deaths.clear();
        }
        for &block in schedule.order.iter().rev() {
            mark += 1;
            liveness.walk_backward(graph, block, &mut state_marks, mark);
        }
        liveness
    }

    fn number(&mut self, graph: &Graph, schedule: &Schedule, machine: &impl Machine) {
        let mut position = 0;
        for &block in &schedule.order {
            let start = position;
            let steps = &mut self.steps[block.index()];
            steps.reserve(graph[block].nodes.len());
            for &value in &graph[block].nodes {
                let Some(constraints) = machine.constraints(value) else { continue };
                position += 1;
                // All parameters arrive at once.
                let is_parameter = matches!(graph[value].op, Op::Parameter(_) | Op::ParameterSlots);
                self.extents[value.index()] = (if is_parameter { 0 } else { position }, position);
                steps.push(Step { value, constraints, late_deaths: 0..0, early_deaths: 0..0, is_result_used: false });
            }
            position += 1;
            self.spans[block.index()] = start..position;
        }
        for &block in &schedule.order {
            // A phi's slot is written at the ends of the predecessors.
            let ends = graph[block].predecessors.iter().map(|from| self.spans[from.index()].end - 1);
            let start = self.spans[block.index()].start;
            let extent = ends.fold((start, start), |(first, last), end| (first.min(end), last.max(end)));
            for &phi in &graph[block].phis {
                self.extents[phi.index()] = extent;
                for input in &graph[phi].inputs {
                    self.phis[input.index()] = Some(phi);
                }
            }
        }
    }

    fn list_uses(&mut self, graph: &Graph, schedule: &Schedule) {
        let mut all = Vec::new();
        for &block in &schedule.order {
            let frequency = graph[block].frequency;
            let span = &self.spans[block.index()];
            for (position, step) in (span.start + 1..).zip(&self.steps[block.index()]) {
                for &(value, need) in &step.constraints.operands {
                    all.push((value, position, frequency));
                    if let (Need::Anywhere(hint), None) = (need, self.hints[value.index()]) {
                        self.hints[value.index()] = hint;
                    }
                }
            }
            if let [next] = graph[block].successors[..] {
                all.extend(phi_inputs(graph, block, next).map(|(_, input)| (input, span.end - 1, frequency)));
            }
        }
        for (value, ..) in &all {
            self.first_use[value.index()] += 1;
        }
        for index in 1..self.first_use.len() {
            self.first_use[index] += self.first_use[index - 1];
        }
        self.uses = vec![(0, 0.0); all.len()];
        for (value, position, frequency) in all.into_iter().rev() {
            self.first_use[value.index()] -= 1;
            self.uses[self.first_use[value.index()] as usize] = (position, frequency);
        }
    }

    /// The uses of a value within a range of positions, each with its frequency.
    pub fn uses_in(&self, value: Value, range: Range<Position>) -> impl Iterator<Item = (Position, f32)> {
        let all = &self.uses[self.first_use[value.index()] as usize..self.first_use[value.index() + 1] as usize];
        let first = all.partition_point(|it| it.0 < range.start);
        all[first..].iter().copied().take_while(move |it| it.0 < range.end)
    }

    /// Finds what is live at the start of a block, from what is known of its successors.
    fn walk_backward(&mut self, graph: &Graph, block: BlockId, state_marks: &mut [u32], mark: u32) {
        let mut live = FixedBitSet::with_capacity(graph.nodes.len());
        for &next in &graph[block].successors {
            live.union_with(&self.live_in[next.index()]);
            live.extend(phi_inputs(graph, block, next).filter(|it| !graph[it.1].op.floats()).map(|it| it.1.index()));
        }
        let span = self.spans[block.index()].clone();
        for value in live.ones() {
            self.extents[value].1 = self.extents[value].1.max(span.end - 1);
        }
        for (position, step) in (span.start + 1..span.end).zip(&mut self.steps[block.index()]).rev() {
            step.is_result_used = live.contains(step.value.index());
            live.remove(step.value.index());
            let mut note_use = |value: Value, deaths: &mut Vec<Value>| {
                if !graph[value].op.floats() && !live.put(value.index()) {
                    deaths.push(value);
                    self.extents[value.index()].1 = self.extents[value.index()].1.max(position);
                }
            };
            let start = self.deaths.len() as u32;
            for state in graph.frames(graph[step.value].state) {
                // A later node of the block has made these live already.
                if std::mem::replace(&mut state_marks[state.0 as usize], mark) == mark {
                    break;
                }
                for &value in &graph[state].values {
                    note_use(value, &mut self.deaths);
                }
            }
            step.late_deaths = start..self.deaths.len() as u32;
            for &(value, _) in &step.constraints.operands {
                note_use(value, &mut self.deaths);
            }
            step.early_deaths = step.late_deaths.end..self.deaths.len() as u32;
        }
        for phi in &graph[block].phis {
            live.remove(phi.index());
        }
        self.live_in[block.index()] = live;
    }

    pub fn deaths(&self, range: &Range<u32>) -> &[Value] {
        &self.deaths[range.start as usize..range.end as usize]
    }
}
