//! Choosing the registers at the start of a block, and the moves on the edges that lead there.

use fixedbitset::FixedBitSet;
use ijen_ir::{BlockId, Loop, Op, Value};
use smallvec::SmallVec;

use super::liveness::{Position, phi_inputs};
use super::{Allocator, Location, Move, RARE_USE, State};
use crate::machine::{Machine, Register, RegisterSet};

/// The registers of each class that a loop's header leaves free for its temporaries.
const SPARE_REGISTERS: usize = 2;

impl<M: Machine> Allocator<'_, M> {
    pub(super) fn enter_block(&mut self, block: BlockId) {
        let graph = self.graph;
        let predecessors = &graph[block].predecessors;
        if predecessors.is_empty() {
            return self.enter_method();
        }
        let found = self.schedule.loop_at(block).map(|id| &self.schedule[id]);
        let forward = if found.is_some() { &predecessors[..1] } else { &predecessors[..] };
        let hottest =
            *forward.iter().max_by(|&&a, &&b| graph[a].frequency.total_cmp(&graph[b].frequency)).expect("it has one");
        self.state = self.exits[hottest.index()].clone();
        for content in &mut self.state.registers {
            content.take_if(|value| !self.live.contains(value.index()));
        }
        if graph[hottest].successors.len() > 1 {
            return;
        }
        match found {
            Some(found) => self.choose_for_loop(found),
            None => self.choose_for_merge(hottest),
        }
        for &phi in &graph[block].phis {
            if let Some(register) = self.state.register_of(phi) {
                self.phi_registers[phi.index()] = Some(register);
                self.define(phi, register);
            } else {
                self.live.insert(phi.index());
                self.has_slot.insert(phi.index());
                self.state.in_memory.insert(phi.index());
            }
        }
        let entry = std::mem::take(&mut self.state);
        for &from in forward {
            self.connect(from, block, &entry);
        }
        self.entries[block.index()] = found.map(|_| Box::new(entry.clone()));
        self.state = entry;
    }

    fn enter_method(&mut self) {
        self.state.in_memory = FixedBitSet::with_capacity(self.graph.nodes.len());
        for step in self.liveness.steps[BlockId::ENTRY.index()].iter().filter(|step| step.is_result_used) {
            if let Some(register) = self.machine.fixed_register(step.value) {
                self.define(step.value, register);
            }
        }
    }

    /// If a block ends with a back edge, adds its moves.
    pub(super) fn close_loop(&mut self, block: BlockId) {
        if let [header] = self.graph[block].successors[..]
            && let Some(entry) = self.entries[header.index()].take()
        {
            self.connect(block, header, &entry);
            self.entries[header.index()] = Some(entry);
        }
    }

    fn leave_in_memory(&mut self, register: Register, value: Value) {
        self.state.registers[usize::from(register.0)] = None;
        self.state.in_memory.insert(value.index());
    }

    fn choose_for_merge(&mut self, hottest: BlockId) {
        let graph = self.graph;
        let predecessors = &graph[self.block].predecessors;
        let total: f32 = predecessors.iter().map(|&from| graph[from].frequency).sum();
        for (register, value) in self.state.contents() {
            let lacking = predecessors.iter().filter(|from| self.exits[from.index()].register_of(value).is_none());
            let Some(reloads) = lacking.map(|&from| graph[from].frequency).reduce(|a, b| a + b) else { continue };
            let is_saved = self.state.in_memory.contains(value.index());
            let limit = match (self.distance(value), is_saved) {
                (..8, _) => 1.0,
                (u32::MAX, true) => -1.0,
                (_, true) => 0.2,
                (_, false) => 0.4,
            };
            if reloads > limit * total {
                self.leave_in_memory(register, value);
            }
        }
        let mut others = SmallVec::<[Value; 8]>::new();
        for (phi, input) in phi_inputs(graph, hottest, self.block) {
            let inherited = self.exits[hottest.index()].register_of(input);
            match inherited.and_then(|register| self.free_register(&[register.0], RegisterSet::default())) {
                Some(register) => self.state.registers[usize::from(register.0)] = Some(phi),
                None if self.distance(phi) != u32::MAX => others.push(phi),
                None => {}
            }
        }
        for phi in others {
            self.give_free_register(phi);
        }
    }

    fn give_free_register(&mut self, value: Value) {
        let hints = [self.phi_registers[value.index()], self.phi_hint(value), self.liveness.hints[value.index()]];
        let class = self.machine.registers_for(value);
        let preferred =
            SmallVec::<[u8; 20]>::from_iter(hints.into_iter().flatten().map(|it| it.0).chain(class.iter().copied()));
        if let Some(register) = self.free_register(&preferred, RegisterSet::default()) {
            self.state.registers[usize::from(register.0)] = Some(value);
        }
    }

    /// The position of the call that most iterations of a loop have reached, if they make one.
    fn usual_call(&self, found: &Loop) -> Option<Position> {
        let mut calls = 0.0;
        for &block in self.schedule.blocks_of(found) {
            let is_call = |step: &super::Step| matches!(self.graph[step.value].op, Op::Call(_));
            if let Some(index) = self.liveness.steps[block.index()].iter().position(is_call) {
                calls += self.graph[block].frequency;
                if calls > 0.5 * self.graph[found.header].frequency {
                    return Some(self.liveness.spans[block.index()].start + 1 + index as Position);
                }
            }
        }
        None
    }

    /// Gives registers to what the loop uses most. Across a call no register lasts, so then only phis get any.
    fn choose_for_loop(&mut self, found: &Loop) {
        let graph = self.graph;
        let preheader = graph[found.header].predecessors[0];
        let call = self.usual_call(found);
        let span = self.span_of(found);
        let span = span.start..call.map_or(span.end, |call| call + 1);
        let invariants = self.live.ones().filter(|_| call.is_none()).map(|index| Value(index as u32));
        let mut candidates = Vec::new();
        for (value, bonus) in
            graph[found.header].phis.iter().map(|&phi| (phi, 2.0)).chain(invariants.map(|it| (it, 1.0)))
        {
            let uses: f32 = self.liveness.uses_in(value, span.clone()).map(|it| it.1).sum();
            if uses * RARE_USE >= graph[found.header].frequency {
                candidates.push((value, uses * bonus));
            }
        }
        candidates.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut counts = [0; 2];
        candidates.retain(|&(value, _)| {
            let count = &mut counts[usize::from(graph.is_floating_point(value))];
            *count += 1;
            *count + SPARE_REGISTERS <= self.machine.registers_for(value).len()
        });
        for (register, value) in self.state.contents() {
            if candidates.iter().all(|candidate| candidate.0 != value) {
                self.leave_in_memory(register, value);
            }
        }
        for (phi, input) in phi_inputs(graph, preheader, found.header) {
            self.phi_registers[phi.index()] = self.exits[preheader.index()].register_of(input);
        }
        for (value, _) in candidates {
            if self.state.register_of(value).is_none() {
                self.give_free_register(value);
            }
        }
    }

    /// Adds the moves that lead from the end of `from` to the state at the start of `to`.
    fn connect(&mut self, from: BlockId, to: BlockId, entry: &State) {
        let exit = std::mem::take(&mut self.exits[from.index()]);
        let live = &self.liveness.live_in[to.index()];
        let mut moves = Vec::new();
        for (register, value) in exit.contents() {
            let index = value.index();
            if live.contains(index) && entry.in_memory.contains(index) && !exit.in_memory.contains(index) {
                self.count_spill(value, from);
                moves.push(Move { to: Location::Slot(value), from: Location::Register(register) });
            }
        }
        for (register, value) in entry.contents().filter(|(_, value)| live.contains(value.index())) {
            moves.push(Move { to: Location::Register(register), from: self.location_in(&exit, value) });
        }
        for (phi, input) in phi_inputs(self.graph, from, to) {
            moves.push(Move { to: self.location_in(entry, phi), from: self.location_in(&exit, input) });
        }
        moves.retain(|it| it.to != it.from);
        self.output.edge_moves[from.index()] = moves;
    }
}
