//! What is known of the frames at a point of the code.

use std::ops::{Index, IndexMut};

use cranelift_codegen::ir::{Block, Value};
use ijen_classfile::Kind;
use ijen_regcode::Register;
use ijen_runtime::{ClassRef, RawRef, Slot};

use super::escape::{ObjectId, Unmade};
use super::{Frame, Lowering};
use crate::analysis::Registers;

/// What is known of a reference.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Facts {
    pub is_not_null: bool,
    /// Its class, unless it is null.
    pub class: Option<ClassRef>,
    /// The object itself, where it is now. The code loads it from a root that always names it, since it moves.
    pub object: Option<RawRef>,
    /// The class that has that root.
    pub keeper: Option<ClassRef>,
    /// It is an array whose elements, to this depth, change only from their default.
    pub stable_dimensions: u8,
    /// It was allocated after this checkpoint, with no collection since, so it is young.
    pub fresh_since: Option<usize>,
}

impl Facts {
    pub fn shared_with(self, other: Self) -> Self {
        fn same<T: PartialEq>(own: Option<T>, others: Option<T>) -> Option<T> {
            own.filter(|own| Some(own) == others.as_ref())
        }
        Self {
            is_not_null: self.is_not_null && other.is_not_null,
            class: same(self.class, other.class),
            object: same(self.object, other.object),
            keeper: self.keeper,
            stable_dimensions: self.stable_dimensions.min(other.stable_dimensions),
            fresh_since: same(self.fresh_since, other.fresh_since),
        }
    }
}

/// One slot of the Java stack. A live one has a value or a constant, is an unmade object, or is stored.
#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    pub kind: Option<Kind>,
    pub value: Option<Value>,
    pub constant: Option<Slot>,
    pub unmade: Option<ObjectId>,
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
        !self.is_stored && (self.value.is_some() || self.constant.is_some() || self.unmade.is_some())
    }

    pub fn forget(&mut self) {
        *self = Self { is_stored: self.is_stored, ..Self::default() };
    }
}

#[derive(Clone, Default)]
pub(super) struct State {
    /// From the outermost frame's first register on, with the headers of inlined frames as constants.
    pub cells: Vec<Cell>,
    /// A point from which the interpreter could run again, because nothing has had an effect since.
    pub checkpoint: Option<usize>,
    pub objects: Vec<Unmade>,
    /// The units that the thread's buffer is known to have free.
    pub room: u32,
}

/// Where a state has a cell.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Slot(usize),
    Field(ObjectId, usize),
}

impl Place {
    pub fn holder(self) -> Option<ObjectId> {
        if let Self::Field(id, _) = self { Some(id) } else { None }
    }
}

impl Index<Place> for State {
    type Output = Cell;

    fn index(&self, place: Place) -> &Cell {
        match place {
            Place::Slot(slot) => &self.cells[slot],
            Place::Field(id, index) => &self.object(id).fields[index].cell,
        }
    }
}

impl IndexMut<Place> for State {
    fn index_mut(&mut self, place: Place) -> &mut Cell {
        match place {
            Place::Slot(slot) => &mut self.cells[slot],
            Place::Field(id, index) => &mut self.objects[usize::from(id)].fields[index].cell,
        }
    }
}

impl State {
    /// The slots, and then the fields of each unmade object.
    pub fn places(&self) -> impl Iterator<Item = Place> {
        let fields =
            |(id, object): (ObjectId, &Unmade)| (0..object.fields.len()).map(move |index| Place::Field(id, index));
        (0..self.cells.len()).map(Place::Slot).chain((0..).zip(&self.objects).flat_map(fields))
    }

    pub fn all_cells_mut(&mut self) -> impl Iterator<Item = &mut Cell> {
        let fields = self.objects.iter_mut().flat_map(|object| &mut object.fields);
        self.cells.iter_mut().chain(fields.map(|field| &mut field.cell))
    }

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

impl Lowering<'_> {
    /// Ends the present path, to go on with it later.
    pub(super) fn suspend(&mut self) -> Edge {
        self.copied_slots += self.state.cells.len();
        Edge { block: self.block, state: std::mem::take(&mut self.state) }
    }

    /// A cold path with the present state, which nothing leads to yet.
    pub(super) fn rare_path(&mut self) -> Edge {
        Edge { block: self.new_cold_block(), state: self.state.clone() }
    }

    pub(super) fn resume(&mut self, edge: Edge) {
        (self.block, self.state) = (edge.block, edge.state);
    }

    /// Writes every slot that is not up to date.
    pub(super) fn flush(&mut self) {
        self.make_all();
        for slot in 0..self.state.cells.len() {
            let cell = self.state.cells[slot];
            if cell.is_dirty() {
                self.store_slot(slot, cell);
                self.state.cells[slot].is_stored = true;
            }
        }
        self.state.checkpoint = None;
    }
}
