//! How paths that meet agree on what is known: after branches, and at the start of a loop.

use cranelift_codegen::ir::{Block, BlockArg, Inst, InstBuilder, Value};
use ijen_classfile::Kind;
use ijen_regcode::Register;

use super::emit::machine_type;
use super::escape::ObjectId;
use super::state::{Cell, Edge, Facts, Place, State};
use super::{Frame, Lowering};
use crate::analysis::{Loop, Registers};

/// A loop is hot after this share of the events that make a method so.
const HOT_LOOP_SHARE: u32 = 8;

/// Where paths meet: the block, and the places whose values it takes as parameters.
pub(super) struct Junction {
    block: Block,
    parameters: Vec<Place>,
    /// What a loop with unmade objects assumes at its start.
    assumed: Option<State>,
}

/// The jumps to each junction.
pub(super) type Arrivals = std::collections::BTreeMap<Block, Vec<Inst>>;

/// The first place at which the states differ in their unmade objects. They have been renumbered.
fn first_disagreement(edges: &[Edge]) -> Option<Place> {
    edges.iter().find(|edge| !edge.state.objects.is_empty())?;
    let first = &edges[0].state;
    first.places().find(|&place| {
        let id = first[place].unmade;
        edges[1..].iter().any(|Edge { state, .. }| {
            state[place].unmade != id || id.is_some_and(|id| !state.object(id).is_like(first.object(id)))
        })
    })
}

impl Lowering<'_> {
    fn jump_to(&mut self, junction: &Junction) {
        let value = |place: &Place| match *place {
            Place::Slot(slot) => self.value_of_slot(slot).into(),
            field => self.value_of(self.state[field]).into(),
        };
        let arguments: Vec<BlockArg> = junction.parameters.iter().map(value).collect();
        let jump = self.ins().jump(junction.block, &arguments);
        self.arrivals.entry(junction.block).or_default().push(jump);
    }

    fn add_parameter(&mut self, junction: &mut Junction, place: Place, kind: Kind) -> Value {
        junction.parameters.push(place);
        self.function.dfg.append_block_param(junction.block, machine_type(kind))
    }

    fn new_junction(&mut self, is_cold: bool) -> Junction {
        let block = if is_cold { self.new_cold_block() } else { self.new_hot_block() };
        Junction { block, parameters: Vec::new(), assumed: None }
    }

    /// Makes objects on each path until all have the same unmade ones.
    fn agree_on_objects(&mut self, edges: &mut [Edge]) {
        edges.iter_mut().for_each(|edge| edge.state.renumber());
        while let Some(place) = first_disagreement(edges) {
            for edge in edges.iter_mut() {
                (self.block, self.state) = (edge.block, std::mem::take(&mut edge.state));
                self.made(self.state[place]);
                self.state.renumber();
                *edge = self.suspend();
            }
        }
    }

    /// Goes on where all these paths meet; false if there are none. Their dead registers have been dropped.
    pub(super) fn merge(&mut self, mut edges: Vec<Edge>) -> bool {
        if edges.len() <= 1 {
            return edges.pop().map(|edge| self.resume(edge)).is_some();
        }
        self.agree_on_objects(&mut edges);
        let hot: Vec<_> = edges.iter().filter(|edge| !self.function.layout.is_cold(edge.block)).collect();
        let mut junction = self.new_junction(hot.is_empty());
        let mut merged = edges[0].state.clone();
        merged.checkpoint =
            merged.checkpoint.filter(|_| edges.iter().all(|edge| edge.state.checkpoint == merged.checkpoint));
        merged.room = edges.iter().fold(merged.room, |room, edge| room.min(edge.state.room));
        for place in edges[0].state.places() {
            let cell = &mut merged[place];
            let (first, cells) = (*cell, || edges.iter().map(|edge| &edge.state[place]));
            cell.is_stored = cells().all(|it| it.is_stored);
            let Some(kind) = first.kind.filter(|_| cells().all(|it| it.kind == first.kind)) else {
                cell.forget();
                continue;
            };
            cell.facts = cells().fold(first.facts, |facts, it| facts.shared_with(it.facts));
            cell.constant = first.constant.filter(|_| cells().all(|it| it.constant == first.constant));
            cell.value = first.value.filter(|_| cells().all(|it| it.value == first.value));
            // A rare path loads again what the usual ones have in processor registers.
            let is_in_memory =
                cell.is_stored && (hot.is_empty() || hot.iter().any(|edge| edge.state[place].value.is_none()));
            if cell.constant.is_none() && cell.value.is_none() && cell.unmade.is_none() && !is_in_memory {
                cell.value = Some(self.add_parameter(&mut junction, place, kind));
            }
        }
        for edge in edges {
            self.resume(edge);
            self.jump_to(&junction);
        }
        self.resume(Edge { block: junction.block, state: merged });
        true
    }

    pub(super) fn is_hot_loop(&self, found: &Loop) -> bool {
        found.events >= self.settings.threshold / HOT_LOOP_SHARE
    }

    /// Starts a loop of the innermost frame. What it does not change is stored first, so that no exit or call in it
    /// has to. It assumes that unmade objects stay so, and that their final fields stay as they are.
    pub(super) fn open_loop(&mut self, frame: &Frame, found: &Loop, live: &Registers) -> Junction {
        if self.is_last_attempt {
            self.make_all();
        }
        self.state.renumber();
        let register = |slot: usize| slot.checked_sub(frame.base).map(|index| Register(index as u16));
        let changes =
            |slot| register(slot).is_some_and(|register| found.has_side_entry || found.assigned.contains(register));
        let unchanged = (0..self.state.cells.len()).filter(|&slot| !changes(slot));
        for slot in unchanged.clone() {
            if self.state.cells[slot].is_dirty() && self.state.cells[slot].unmade.is_none() {
                self.store_slot(slot, self.state.cells[slot]);
                self.state.cells[slot].is_stored = true;
            }
        }
        let steady = self.state.reachable(unchanged.map(|slot| &self.state.cells[slot]));
        let mut junction = self.new_junction(false);
        self.hot_loops.extend(self.is_hot_loop(found).then_some(junction.block));
        let mut header = State { checkpoint: None, room: self.state.unmade_units(), ..self.state.clone() };
        for place in self.state.places().collect::<Vec<_>>() {
            let (changes, is_wanted) = match place {
                Place::Slot(slot) => {
                    let is_used = |it| live.contains(it) && (changes(slot) || found.read.contains(it));
                    (changes(slot), register(slot).is_some_and(is_used))
                }
                Place::Field(id, index) => (!(steady.contains(&id) && header.object(id).fields[index].is_final), true),
            };
            let cell = &mut header[place];
            if cell.unmade.is_some() {
                continue;
            }
            (cell.value, cell.facts.fresh_since) = (None, None);
            if changes {
                *cell = Cell { kind: cell.kind, ..Cell::default() };
            }
            if let Some(kind) = cell.kind.filter(|_| is_wanted && cell.constant.is_none()) {
                cell.value = Some(self.add_parameter(&mut junction, place, kind));
            }
        }
        self.jump_to(&junction);
        junction.assumed = (!header.objects.is_empty()).then(|| header.clone());
        self.resume(Edge { block: junction.block, state: header });
        junction
    }

    /// Jumps back to the start of a loop, or else notes which objects the next attempt must make early.
    pub(super) fn close_loop(&mut self, junction: &Junction) {
        let Some(assumed) = &junction.assumed else { return self.jump_to(junction) };
        let mut counterparts = Vec::new();
        // The first round makes what the start of the loop has as a reference, which may be more than it should.
        for _ in 0..2 {
            counterparts = self.match_objects(assumed);
        }
        let escaped = assumed.objects.iter().zip(counterparts).filter(|(_, found)| found.is_none());
        self.lessons.extend(escaped.map(|(object, _)| object.origin));
        if self.lessons.is_empty() {
            self.state.renumber();
            self.jump_to(junction);
        }
    }

    /// For each object that a loop assumes, the one that is in the same places now, if it is as assumed.
    fn match_objects(&mut self, assumed: &State) -> Vec<Option<ObjectId>> {
        let (mut found, mut is_wrong) = (vec![None; assumed.objects.len()], vec![false; assumed.objects.len()]);
        for place in assumed.places() {
            let (expected, holder) = (assumed[place], place.holder().map(usize::from));
            let cell = match place {
                Place::Slot(_) => self.state[place],
                Place::Field(id, index) => match found[usize::from(id)] {
                    Some(id) => self.state[Place::Field(id, index)],
                    None => continue,
                },
            };
            let Some(wanted) = expected.unmade.map(usize::from) else {
                let cell = self.made(cell);
                let is_as_known = expected.constant.is_none_or(|constant| cell.constant == Some(constant))
                    && Facts::shared_with(expected.facts, cell.facts) == expected.facts;
                holder.into_iter().for_each(|holder| is_wrong[holder] |= !is_as_known);
                continue;
            };
            let id = cell.unmade.filter(|&id| self.state.object(id).is_like(&assumed.objects[wanted]));
            if id.is_some() && found[wanted].is_none() && !found.contains(&id) {
                found[wanted] = id;
            }
            is_wrong[wanted] |= id.is_none() || found[wanted] != id;
        }
        found.into_iter().zip(is_wrong).map(|(id, is_wrong)| id.filter(|_| !is_wrong)).collect()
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
