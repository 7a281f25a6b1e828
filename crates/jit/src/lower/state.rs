//! What is known of the frames at a point of the code, and how paths that meet agree on it.

use cranelift_codegen::ir::{Block, BlockArg, Inst, InstBuilder, Value};
use ijen_classfile::Kind;
use ijen_interpreter::translate::Register;
use ijen_runtime::{ClassRef, RawRef, Slot};

use super::emit::machine_type;
use super::{Frame, Lowering};
use crate::analysis::{Loop, Registers};

/// What is known of a reference.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Facts {
    pub is_not_null: bool,
    /// Its class, unless it is null.
    pub class: Option<ClassRef>,
    /// The object itself, where it is now. The code still loads it, since it moves.
    pub object: Option<RawRef>,
    /// It is an array whose elements, to this depth, change only from their default.
    pub stable_dimensions: u8,
    /// It was allocated after this checkpoint, with no collection since, so it is young.
    pub fresh_since: Option<usize>,
}

impl Facts {
    fn shared_with(self, other: Self) -> Self {
        fn same<T: PartialEq>(own: Option<T>, others: Option<T>) -> Option<T> {
            own.filter(|own| Some(own) == others.as_ref())
        }
        Self {
            is_not_null: self.is_not_null && other.is_not_null,
            class: same(self.class, other.class),
            object: same(self.object, other.object),
            stable_dimensions: self.stable_dimensions.min(other.stable_dimensions),
            fresh_since: same(self.fresh_since, other.fresh_since),
        }
    }
}

/// One slot of the Java stack. A live one has a value or a constant, or is stored.
#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    pub kind: Option<Kind>,
    pub value: Option<Value>,
    pub constant: Option<Slot>,
    /// Whether the slot in memory is up to date.
    pub is_stored: bool,
    pub facts: Facts,
}

impl Cell {
    pub fn of(kind: Kind, value: Value) -> Self {
        Self { kind: Some(kind), value: Some(value), ..Self::default() }
    }

    pub fn constant(kind: Kind, constant: Slot) -> Self {
        Self { kind: Some(kind), constant: Some(constant), ..Self::default() }
    }

    pub fn with(self, facts: Facts) -> Self {
        Self { facts, ..self }
    }

    /// The same value, for another slot.
    pub fn copied(self) -> Self {
        Self { is_stored: false, ..self }
    }

    pub fn is_dirty(&self) -> bool {
        !self.is_stored && (self.value.is_some() || self.constant.is_some())
    }

    fn forget(&mut self) {
        *self = Self { is_stored: self.is_stored, ..Self::default() };
    }
}

#[derive(Clone, Default)]
pub(super) struct State {
    /// From the outermost frame's first register on, with the headers of inlined frames as constants.
    pub cells: Vec<Cell>,
    /// A point from which the interpreter could run again, because nothing has had an effect since.
    pub checkpoint: Option<usize>,
}

impl State {
    /// Drops the values of a frame's dead registers.
    pub fn keep_live(&mut self, frame: &Frame, live: &Registers) {
        let registers = (0..).map(Register).zip(&mut self.cells[frame.base..][..frame.analysis.form.registers.into()]);
        registers.filter(|(register, _)| !live.contains(*register)).for_each(|(_, cell)| cell.forget());
    }

    /// Reduces the innermost frame to what the interpreter needs before a step, or else during it. The collector
    /// visits references that are dead too, so those must be valid.
    pub fn keep_needed(&mut self, frame: &Frame, step: usize, is_before: bool) {
        let analysis = &frame.analysis;
        self.keep_live(frame, &analysis.live_at_step[step][usize::from(!is_before)]);
        let live = analysis.form.steps[step].live;
        for register in &analysis.form.references[live.start as usize..]
            [..usize::from(if is_before { live.total } else { live.lasting })]
        {
            let cell = &mut self.cells[frame.slot(*register)];
            if !cell.is_stored && !cell.is_dirty() {
                *cell = Cell::constant(Kind::Reference, Slot(0));
            }
        }
    }
}

/// A path that has reached the end of `block`, which has no jump yet.
pub(super) struct Edge {
    pub block: Block,
    pub state: State,
}

/// Where paths meet: the block, and the slots whose values it takes as parameters.
pub(super) struct Junction {
    block: Block,
    parameters: Vec<usize>,
}

/// The jumps to each junction.
pub(super) type Arrivals = std::collections::BTreeMap<Block, Vec<Inst>>;

impl Lowering<'_> {
    /// Ends the present path, to go on with it later.
    pub(super) fn suspend(&mut self) -> Edge {
        Edge { block: self.block, state: std::mem::take(&mut self.state) }
    }

    pub(super) fn resume(&mut self, edge: Edge) {
        (self.block, self.state) = (edge.block, edge.state);
    }

    /// Writes every slot that is not up to date.
    pub(super) fn flush(&mut self) {
        for slot in 0..self.state.cells.len() {
            let cell = self.state.cells[slot];
            if cell.is_dirty() {
                self.store_slot(slot, cell);
                self.state.cells[slot].is_stored = true;
            }
        }
        self.state.checkpoint = None;
    }

    pub(super) fn jump_to(&mut self, junction: &Junction) {
        let arguments: Vec<BlockArg> =
            junction.parameters.iter().map(|&slot| self.value_of_slot(slot).into()).collect();
        let jump = self.ins().jump(junction.block, &arguments);
        self.arrivals.entry(junction.block).or_default().push(jump);
    }

    fn add_parameter(&mut self, junction: &mut Junction, slot: usize, kind: Kind) -> Value {
        junction.parameters.push(slot);
        self.function.dfg.append_block_param(junction.block, machine_type(kind))
    }

    /// Goes on where all these paths meet; false if there are none. Their dead registers have been dropped.
    pub(super) fn merge(&mut self, mut edges: Vec<Edge>) -> bool {
        if edges.len() <= 1 {
            return edges.pop().map(|edge| self.resume(edge)).is_some();
        }
        let mut junction = Junction { block: self.new_block(), parameters: Vec::new() };
        let mut merged = edges[0].state.clone();
        merged.checkpoint =
            merged.checkpoint.filter(|_| edges.iter().all(|edge| edge.state.checkpoint == merged.checkpoint));
        for (slot, cell) in merged.cells.iter_mut().enumerate() {
            let (first, cells) = (*cell, || edges.iter().map(|edge| &edge.state.cells[slot]));
            cell.is_stored = cells().all(|it| it.is_stored);
            let Some(kind) = first.kind.filter(|_| cells().all(|it| it.kind == first.kind)) else {
                cell.forget();
                continue;
            };
            cell.facts = cells().fold(first.facts, |facts, it| facts.shared_with(it.facts));
            cell.constant = first.constant.filter(|_| cells().all(|it| it.constant == first.constant));
            cell.value = first.value.filter(|_| cells().all(|it| it.value == first.value));
            let is_in_memory = cell.is_stored && cells().any(|it| it.value.is_none());
            if cell.constant.is_none() && cell.value.is_none() && !is_in_memory {
                cell.value = Some(self.add_parameter(&mut junction, slot, kind));
            }
        }
        for edge in edges {
            self.resume(edge);
            self.jump_to(&junction);
        }
        self.resume(Edge { block: junction.block, state: merged });
        true
    }

    /// Starts a loop of the innermost frame. What it does not change is stored first, so that no exit or call in it
    /// has to.
    pub(super) fn open_loop(&mut self, frame: &Frame, found: &Loop, live: &Registers) -> Junction {
        let register = |slot: usize| slot.checked_sub(frame.base).map(|index| Register(index as u16));
        let changes =
            |slot| register(slot).is_some_and(|register| found.has_side_entry || found.assigned.contains(register));
        for slot in (0..self.state.cells.len()).filter(|&slot| !changes(slot)) {
            if self.state.cells[slot].is_dirty() {
                self.store_slot(slot, self.state.cells[slot]);
                self.state.cells[slot].is_stored = true;
            }
        }
        let mut junction = Junction { block: self.new_block(), parameters: Vec::new() };
        let mut header = State { cells: self.state.cells.clone(), checkpoint: None };
        for (slot, cell) in header.cells.iter_mut().enumerate() {
            let is_wanted =
                register(slot).is_some_and(|it| live.contains(it) && (changes(slot) || found.read.contains(it)));
            (cell.value, cell.facts.fresh_since) = (None, None);
            if changes(slot) {
                *cell = Cell { kind: cell.kind, ..Cell::default() };
            }
            if let Some(kind) = cell.kind.filter(|_| is_wanted && cell.constant.is_none()) {
                cell.value = Some(self.add_parameter(&mut junction, slot, kind));
            }
        }
        self.jump_to(&junction);
        self.resume(Edge { block: junction.block, state: header });
        junction
    }

    /// Removes each parameter that only ever gets one value or itself, which lets the backend see what loops leave alone.
    pub(super) fn remove_needless_parameters(&mut self) {
        let (dfg, mut changed) = (&mut self.function.dfg, true);
        while std::mem::take(&mut changed) {
            for (&block, jumps) in &self.arrivals {
                for index in (0..dfg.num_block_params(block)).rev() {
                    let parameter = dfg.block_params(block)[index];
                    let argument = |&jump: &Inst| {
                        dfg.insts[jump].branch_destination(&dfg.jump_tables, &dfg.exception_tables)[0]
                            .args(&dfg.value_lists)
                            .nth(index)?
                            .as_value()
                    };
                    let mut values = jumps
                        .iter()
                        .filter_map(argument)
                        .map(|it| dfg.resolve_aliases(it))
                        .filter(|&it| it != parameter);
                    let Some(only) = values.next().filter(|&first| values.all(|it| it == first)) else { continue };
                    dfg.remove_block_param(parameter);
                    dfg.change_to_alias(parameter, only);
                    for &jump in jumps {
                        dfg.insts[jump].branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables)[0]
                            .remove(index, &mut dfg.value_lists);
                    }
                    changed = true;
                }
            }
        }
    }
}
