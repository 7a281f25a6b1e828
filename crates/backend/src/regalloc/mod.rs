//! Register allocation, in one pass over the blocks in which each starts from its most frequent predecessor.
//!
//! A value that must leave its register is the one whose next frequent use is furthest away. It is stored where that
//! happens, so a call on a rare path costs the usual path nothing; or once at its definition, if that is cheaper.

mod edges;
mod liveness;
mod slots;

use std::ops::Range;

use fixedbitset::FixedBitSet;
use ijen_ir::{BlockId, Graph, Kind, Op, Schedule, Value};
use smallvec::SmallVec;

use crate::machine::{Machine, Need, REGISTERS, Register, RegisterSet};
use liveness::{Liveness, Position, Step};

/// A use that runs this many times less often than the present block does not keep a value in its register.
const RARE_USE: f32 = 8.0;
/// How many uses are looked at to find a frequent one.
const MAX_USES_SEEN: usize = 8;

/// Where a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Location {
    Register(Register),
    /// The spill slot of this value.
    Slot(Value),
    /// This floating node, which is made where it is needed.
    Constant(Value),
}

#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub to: Location,
    pub from: Location,
}

/// A node with its registers.
pub(crate) struct Assigned {
    pub value: Value,
    pub result: Option<Register>,
    pub operands: SmallVec<[Location; 4]>,
    pub temporary: Option<Register>,
    /// The registers with the vectors that live on after it has read its operands.
    pub vectors: RegisterSet,
    /// An index into [`Allocation::snapshots`], if the node has a frame state.
    pub snapshot: u32,
}

pub(crate) enum Instruction {
    Node(Assigned),
    Move(Move),
    /// Stores a value in its slot, unless that has been done at its definition.
    Spill(Value, Register),
    /// Stores a value in its slot, if that is done at its definition, which is here.
    Define(Value, Register),
}

/// Where the live values are at a node. One that no register has is in its slot.
pub(crate) struct Snapshot {
    pub registers: [Option<Value>; REGISTERS],
    /// The registers whose values are in their slots too.
    pub saved: RegisterSet,
    /// At a safepoint, the range of [`Allocation::references`] with the references that are only in their slots.
    pub references: Range<usize>,
}

#[derive(Default)]
pub(crate) struct Allocation {
    /// By block.
    pub instructions: Vec<Vec<Instruction>>,
    /// By block, the parallel moves on the edge to its one successor.
    pub edge_moves: Vec<Vec<Move>>,
    pub snapshots: Vec<Snapshot>,
    pub references: Vec<Value>,
    pub is_spilled_at_definition: FixedBitSet,
    /// By value, the number of its slot if it needs one.
    pub slots: Vec<u32>,
    pub slot_count: u32,
    /// All that are in any [`Assigned::vectors`].
    pub vector_registers: RegisterSet,
}

/// Where the values are at one point.
#[derive(Clone, Default)]
struct State {
    registers: [Option<Value>; REGISTERS],
    /// The values whose slots are up to date.
    in_memory: FixedBitSet,
}

impl State {
    fn register_of(&self, value: Value) -> Option<Register> {
        self.registers.iter().position(|&it| it == Some(value)).map(|number| Register(number as u8))
    }

    fn contents(&self) -> impl Iterator<Item = (Register, Value)> + use<> {
        (0..).map(Register).zip(self.registers).filter_map(|(register, value)| Some((register, value?)))
    }
}

struct Allocator<'a, M> {
    graph: &'a Graph,
    schedule: &'a Schedule,
    machine: &'a M,
    liveness: &'a Liveness,
    output: Allocation,
    references: FixedBitSet,
    /// By value, how often it is stored away from its definition.
    spill_costs: Vec<f32>,
    has_slot: FixedBitSet,
    /// By phi, the register that it or one of its inputs has got.
    phi_registers: Vec<Option<Register>>,
    /// By block, the state at its end, or for a loop's header that at its start too.
    exits: Vec<State>,
    entries: Vec<Option<Box<State>>>,

    block: BlockId,
    position: Position,
    state: State,
    live: FixedBitSet,
}

pub(crate) fn allocate(graph: &Graph, schedule: &Schedule, machine: &impl Machine) -> Allocation {
    let liveness = Liveness::new(graph, schedule, machine);
    let (values, blocks) = (graph.nodes.len(), graph.blocks.len());
    let mut references = FixedBitSet::with_capacity(values);
    references.extend((0..values).filter(|&index| graph.nodes[index].kind == Some(Kind::Reference)));
    let mut allocator = Allocator {
        graph,
        schedule,
        machine,
        liveness: &liveness,
        output: Allocation {
            instructions: (0..blocks).map(|_| Vec::new()).collect(),
            edge_moves: vec![Vec::new(); blocks],
            ..Allocation::default()
        },
        references,
        spill_costs: vec![0.0; values],
        has_slot: FixedBitSet::with_capacity(values),
        phi_registers: vec![None; values],
        exits: vec![State::default(); blocks],
        entries: vec![None; blocks],
        block: BlockId::ENTRY,
        position: 0,
        state: State::default(),
        live: FixedBitSet::new(),
    };
    for &block in &schedule.order {
        allocator.allocate_block(block);
    }
    let Allocator { mut output, spill_costs, has_slot, .. } = allocator;
    let is_cheaper_at_definition = |&value: &usize| spill_costs[value] >= graph[graph.nodes[value].block].frequency;
    let spilled = has_slot.ones().filter(|&value| spill_costs[value] > 0.0);
    output.is_spilled_at_definition = spilled.filter(is_cheaper_at_definition).collect();
    (output.slots, output.slot_count) = slots::assign(graph, &has_slot, &liveness.extents);
    output
}

impl<M: Machine> Allocator<'_, M> {
    fn push(&mut self, instruction: Instruction) {
        self.output.instructions[self.block.index()].push(instruction);
    }

    fn allocate_block(&mut self, block: BlockId) {
        let liveness = self.liveness;
        let span = &liveness.spans[block.index()];
        self.block = block;
        self.position = span.start;
        self.live.clone_from(&liveness.live_in[block.index()]);
        self.output.instructions[block.index()].reserve(2 * span.len());
        self.enter_block(block);
        for step in &liveness.steps[block.index()] {
            self.position += 1;
            self.allocate_step(step);
        }
        self.forget_constants();
        self.exits[block.index()] = std::mem::take(&mut self.state);
        self.close_loop(block);
    }

    fn forget_constants(&mut self) {
        for content in &mut self.state.registers {
            content.take_if(|value| self.graph[*value].op.floats());
        }
    }

    fn location_in(&self, state: &State, value: Value) -> Location {
        let floats = self.graph[value].op.floats();
        match state.register_of(value).or_else(|| self.machine.fixed_register(value).filter(|_| floats)) {
            Some(register) => Location::Register(register),
            None if floats => Location::Constant(value),
            None => Location::Slot(value),
        }
    }

    /// How far the next use of a value is that runs about as often as the present block; `u32::MAX` if there is none.
    fn distance(&self, value: Value) -> u32 {
        let least = self.graph[self.block].frequency / RARE_USE;
        let first_in = |range| self.liveness.uses_in(value, range).take(MAX_USES_SEEN).find(|it| it.1 >= least);
        let next = first_in(self.position..Position::MAX).map(|(position, _)| position - self.position);
        let in_next_iteration = || {
            let found = &self.schedule[self.schedule.loops_around(self.block).next()?];
            let span = self.span_of(found);
            let is_invariant = !self.schedule.contains(found, self.graph[value].block);
            let (position, _) = first_in(span.start..self.position).filter(|_| is_invariant)?;
            Some(span.end - self.position + position - span.start)
        };
        next.into_iter().chain(in_next_iteration()).min().unwrap_or(u32::MAX)
    }

    fn span_of(&self, found: &ijen_ir::Loop) -> Range<Position> {
        let spans = &self.liveness.spans;
        spans[found.header.index()].start..spans[self.schedule.order[found.blocks.end - 1].index()].end
    }

    /// Counts a store of a value to its slot in a block.
    fn count_spill(&mut self, value: Value, block: BlockId) {
        self.spill_costs[value.index()] += self.graph[block].frequency.max(f32::MIN_POSITIVE);
        self.has_slot.insert(value.index());
    }

    fn evict(&mut self, register: Register) {
        if let Some(value) = self.state.registers[usize::from(register.0)].take()
            && !self.graph[value].op.floats()
            && !self.state.in_memory.put(value.index())
        {
            self.count_spill(value, self.block);
            self.push(Instruction::Spill(value, register));
        }
    }

    /// Frees a register, by moving its value to a free one outside `excluded` if that is worth it.
    fn vacate(&mut self, register: Register, excluded: RegisterSet) {
        let Some(value) = self.state.registers[usize::from(register.0)] else { return };
        let is_wanted = !self.graph[value].op.floats()
            && (!self.state.in_memory.contains(value.index()) || self.distance(value) != u32::MAX);
        match self.free_register(self.machine.registers_for(value), excluded).filter(|_| is_wanted) {
            Some(other) => {
                self.state.registers.swap(register.0.into(), other.0.into());
                self.push(Instruction::Move(Move {
                    to: Location::Register(other),
                    from: Location::Register(register),
                }));
            }
            None => self.evict(register),
        }
    }

    fn free_register(&self, class: &[u8], excluded: RegisterSet) -> Option<Register> {
        class
            .iter()
            .map(|&it| Register(it))
            .find(|&it| !excluded.contains(it) && self.state.registers[usize::from(it.0)].is_none())
    }

    /// An empty register of a class, which is the first of `hints` that is free if any is.
    fn take_register(&mut self, class: &[u8], hints: &[Option<Register>], excluded: RegisterSet) -> Register {
        let mut hints = hints.iter().flatten().filter(|hint| class.contains(&hint.0));
        let hinted = hints.find_map(|hint| self.free_register(&[hint.0], excluded));
        hinted.or_else(|| self.free_register(class, excluded)).unwrap_or_else(|| {
            let merit = |register: &Register| {
                let value = self.state.registers[usize::from(register.0)].expect("none is free");
                (self.graph[value].op.floats(), self.distance(value), self.state.in_memory.contains(value.index()))
            };
            let candidates = class.iter().map(|&it| Register(it)).filter(|&it| !excluded.contains(it));
            let victim = candidates.max_by_key(merit).expect("no instruction needs all registers");
            self.evict(victim);
            victim
        })
    }

    fn phi_hint(&self, value: Value) -> Option<Register> {
        self.phi_registers[self.liveness.phis[value.index()]?.index()]
    }

    fn load(&mut self, value: Value, excluded: RegisterSet) -> Location {
        let from = self.location_in(&self.state, value);
        let hints = [self.phi_hint(value), self.liveness.hints[value.index()]];
        let register = self.take_register(self.machine.registers_for(value), &hints, excluded);
        self.state.registers[usize::from(register.0)] = Some(value);
        self.push(Instruction::Move(Move { to: Location::Register(register), from }));
        Location::Register(register)
    }

    fn release(&mut self, deaths: &Range<u32>) {
        for &value in self.liveness.deaths(deaths) {
            self.live.remove(value.index());
            if let Some(register) = self.state.register_of(value) {
                self.state.registers[usize::from(register.0)] = None;
            }
        }
    }

    /// Brings each operand to where the node can take it from. Adds their registers to `pinned`.
    fn place_operands(&mut self, step: &Step, pinned: &mut RegisterSet) -> SmallVec<[Location; 4]> {
        let operands = &step.constraints.operands;
        for &(value, _) in operands {
            if let Some(register) = self.state.register_of(value) {
                pinned.insert(register);
            }
        }
        let mut locations = SmallVec::new();
        for &(value, need) in operands {
            // Instructions are chosen on the promise that a small integer is an immediate, even if a register has it too.
            let is_immediate = !self.graph.is_floating_point(value)
                && !matches!(need, Need::Anywhere(_))
                && self.machine.is_immediate(value, need);
            let location = if is_immediate { Location::Constant(value) } else { self.location_in(&self.state, value) };
            let stays = match (location, need) {
                (Location::Register(_), _) | (_, Need::Anywhere(_)) => true,
                (Location::Constant(_), _) => self.machine.is_immediate(value, need),
                (Location::Slot(_), Need::Operand) => {
                    let is_used_again =
                        self.liveness.uses_in(value, self.position + 1..self.position + 16).next().is_some();
                    !is_used_again || self.free_register(self.machine.registers_for(value), *pinned).is_none()
                }
                (Location::Slot(_), _) => false,
            };
            let location = if stays { location } else { self.load(value, *pinned) };
            if let Location::Register(register) = location {
                pinned.insert(register);
            }
            locations.push(location);
        }
        locations
    }

    fn allocate_step(&mut self, step: &Step) {
        let Step { value, ref constraints, .. } = *step;
        let node = &self.graph[value];
        if matches!(node.op, Op::Parameter(_) | Op::ParameterSlots) {
            return;
        }
        let mut pinned = constraints.reserved;
        for register in constraints.reserved.iter() {
            self.vacate(register, pinned);
        }
        let operands = self.place_operands(step, &mut pinned);
        let temporary = constraints.needs_temporary.then(|| {
            let register = self.take_register(self.machine.general_registers(), &[], pinned);
            pinned.insert(register);
            register
        });
        if !constraints.writes_early {
            self.release(&step.early_deaths);
        }
        for register in constraints.clobbered.iter() {
            self.vacate(register, RegisterSet(constraints.clobbered.0 | pinned.0));
        }
        // A call that nothing uses needs no register, but any other instruction writes one.
        let has_result =
            node.kind.is_some() && (step.is_result_used || constraints.clobbered == RegisterSet::default());
        let result = has_result.then(|| {
            let first = operands.first().and_then(|&it| if let Location::Register(it) = it { Some(it) } else { None });
            let hints = [self.phi_hint(value), self.liveness.hints[value.index()], first];
            // A register whose operand lives on stays pinned, as it is not free.
            let is_free = |register: &Register| self.state.registers[usize::from(register.0)].is_none();
            let mut reusable = RegisterSet::default();
            for register in pinned.iter().filter(is_free).filter(|_| !constraints.writes_early) {
                reusable.insert(register);
            }
            self.take_register(self.machine.registers_for(value), &hints, pinned.without(reusable))
        });
        if node.op.is_safepoint() {
            self.forget_constants();
        }
        let snapshot = self.output.snapshots.len() as u32;
        if node.state.is_some() {
            self.take_snapshot(node.op.is_safepoint());
        }
        let mut vectors = RegisterSet::default();
        if self.graph.has_vectors {
            for (register, _) in self.state.contents().filter(|&(_, value)| self.graph[value].is_vector) {
                vectors.insert(register);
                self.output.vector_registers.insert(register);
            }
        }
        self.push(Instruction::Node(Assigned { value, result, operands, temporary, vectors, snapshot }));
        if constraints.writes_early {
            self.release(&step.early_deaths);
        }
        self.release(&step.late_deaths);
        if let Some(register) = result.filter(|_| step.is_result_used) {
            self.define(value, register);
        }
    }

    fn define(&mut self, value: Value, register: Register) {
        self.state.registers[usize::from(register.0)] = Some(value);
        self.live.insert(value.index());
        self.push(Instruction::Define(value, register));
        if let Some(phi) = self.liveness.phis[value.index()] {
            self.phi_registers[phi.index()].get_or_insert(register);
        }
    }

    fn take_snapshot(&mut self, is_safepoint: bool) {
        let mut saved = RegisterSet::default();
        for (register, value) in self.state.contents() {
            if self.state.in_memory.contains(value.index()) {
                saved.insert(register);
            }
        }
        let start = self.output.references.len();
        if is_safepoint {
            let references = self.live.intersection(&self.references).map(|index| Value(index as u32));
            self.output.references.extend(references.filter(|&value| self.state.register_of(value).is_none()));
        }
        let references = start..self.output.references.len();
        self.output.snapshots.push(Snapshot { registers: self.state.registers, saved, references });
    }
}
