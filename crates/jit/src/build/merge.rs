//! Merging paths. An object stays virtual if it is so on all of them, and in the same places.

use hashbrown::HashMap;
use ijen_ir::{BlockId, Op, Value};
use smallvec::SmallVec;

use super::state::{Path, State};
use super::{Builder, Built, Stop};
use crate::bailout::Bailout;

/// A value for each path.
type Column = SmallVec<[Value; 4]>;

/// Where all paths have a value.
#[derive(Clone, Copy)]
enum Slot {
    Register(usize),
    Lock(usize),
    /// A field of the virtual object with this identity.
    Field(Value, usize),
}

impl Slot {
    fn read(self, state: &State) -> Option<Value> {
        match self {
            Self::Register(index) => state.registers[index],
            Self::Lock(index) => Some(state.locks[index].object),
            Self::Field(identity, index) => Some(state.object(identity)?.fields[index]),
        }
    }

    fn write(self, state: &mut State, value: Option<Value>) {
        match (self, value) {
            (Self::Register(index), _) => state.registers[index] = value,
            (Self::Lock(index), Some(value)) => state.locks[index].object = value,
            (Self::Field(identity, index), Some(value)) => {
                state.object_mut(identity).expect("it is virtual").fields[index] = value
            }
            (_, None) => {}
        }
    }

    /// `None` if the slot is dead on some path.
    fn column(self, paths: &[Path]) -> Option<Column> {
        paths.iter().map(|path| self.read(&path.state)).collect()
    }
}

fn is_uniform(column: &Column) -> bool {
    column.iter().all(|&value| value == column[0])
}

impl Builder<'_, '_> {
    /// Goes on with one path in place of these, which are all before the same step or within it.
    pub(super) fn merge(&mut self, mut paths: Vec<Path>) -> Built {
        if paths.len() < 2 {
            self.resume(paths.pop().ok_or(Stop::PathEnded)?);
            return Ok(());
        }
        let depths = |path: &Path| SmallVec::<[u16; 4]>::from_iter(path.state.locks.iter().map(|lock| lock.depth));
        if paths.iter().any(|path| depths(path) != depths(&paths[0])) {
            return Err(Bailout::Unbalanced.into());
        }
        let slots = loop {
            if let Some(slots) = self.reconcile(&mut paths)? {
                break slots;
            }
        };
        let predecessors = SmallVec::<[BlockId; 4]>::from_iter(paths.iter().map(|path| path.block));
        for &block in &predecessors {
            self.graph.append(block, Op::Goto, None, &[]);
        }
        let frequency = predecessors.iter().map(|&block| self.graph[block].frequency).sum();
        let block = self.graph.add_block(&predecessors, frequency);
        let mut phis = HashMap::new();
        let mut values = Vec::new();
        for slot in slots {
            let phi = slot.column(&paths).map(|column| match phis.get(&column) {
                Some(&phi) => Ok(phi),
                None => self.add_phi(block, &predecessors, &column).inspect(|&phi| _ = phis.insert(column, phi)),
            });
            values.push((slot, phi.transpose()?));
        }
        let mut state = std::mem::take(&mut paths[0].state);
        for (slot, value) in values {
            slot.write(&mut state, value);
        }
        for Path { state: other, .. } in &paths[1..] {
            state.checkpoint.take_if(|own| Some(*own) != other.checkpoint);
            state.newest.take_if(|own| Some(*own) != other.newest);
            state.memory.retain(|entry| other.memory.contains(entry));
            state.materialized.retain(|entry| other.materialized.contains(entry));
        }
        // One that only the step's own work refers to may still be needed, if no path has changed it.
        let reachable = state.reachable(state.roots());
        let mut indexes = 0..;
        let is_shared = |object: &super::escape::Virtual| {
            paths[1..]
                .iter()
                .all(|path| path.state.object(object.identity).is_some_and(|it| it.fields == object.fields))
        };
        state
            .objects
            .retain(|object| indexes.next().is_some_and(|index| reachable.contains(&index)) || is_shared(object));
        self.resume(Path { block, state });
        Ok(())
    }

    fn add_phi(&mut self, block: BlockId, predecessors: &[BlockId], column: &Column) -> Result<Value, Bailout> {
        let kind = self.graph.kind(column[0]);
        if column.iter().any(|&value| self.graph.kind(value) != kind) {
            return Err(Bailout::Unbalanced);
        }
        let phi = self.graph.add_phi(block, kind, column);
        self.join_types(phi, predecessors);
        Ok(phi)
    }

    /// Returns the slots that differ between the paths, if none of them has a virtual object. Otherwise it does
    /// something about the first that has, and must be called again.
    fn reconcile(&mut self, paths: &mut [Path]) -> Built<Option<Vec<Slot>>> {
        let first = &paths[0].state;
        self.copied_registers += paths.len() * first.registers.len() / 4;
        let elided = |path: &Path| path.state.locks.iter().filter(|lock| lock.is_elided).count();
        if paths.iter().any(|path| elided(path) != elided(&paths[0])) {
            return self.in_each(paths, |this, _| this.enter_elided_locks()).map(|()| None);
        }
        let has_objects = paths.iter().any(|path| !path.state.objects.is_empty());
        let live = (0..first.registers.len()).filter(|&index| first.registers[index].is_some());
        let mut pending = Vec::from_iter(live.map(Slot::Register).chain((0..first.locks.len()).map(Slot::Lock)));
        let mut shared = SmallVec::<[Value; 8]>::new();
        let mut differing = Vec::new();
        while let Some(slot) = pending.pop() {
            let own = slot.read(first);
            if paths[1..].iter().all(|path| slot.read(&path.state) == own) {
                if let Some(object) = own.and_then(|own| first.object(own)).filter(|it| !shared.contains(&it.identity))
                {
                    shared.push(object.identity);
                    pending.extend((0..object.fields.len()).map(|index| Slot::Field(object.identity, index)));
                }
                continue;
            }
            let is_virtual = |&value: &Value| matches!(self.graph[value].op, Op::Virtual(_));
            if has_objects && let Some(column) = slot.column(paths).filter(|column| column.iter().any(is_virtual)) {
                if self.unify(paths, &column) {
                    return Ok(None);
                }
                if let Some(mut model) = self.common_vector(paths, &column) {
                    model.identity = self.new_identity(model.layout.class);
                    self.in_each(paths, |this, index| {
                        this.rebox(&model, column[index]).map(|()| slot.write(&mut this.state, Some(model.identity)))
                    })?;
                } else {
                    self.in_each(paths, |this, index| this.materialize(column[index]).map(drop))?;
                }
                return Ok(None);
            }
            differing.push(slot);
        }
        Ok(Some(differing))
    }

    fn in_each(&mut self, paths: &mut [Path], mut change: impl FnMut(&mut Self, usize) -> Built) -> Built {
        for (index, path) in paths.iter_mut().enumerate() {
            self.block = path.block;
            self.state = std::mem::take(&mut path.state);
            change(self, index)?;
            *path = self.suspend();
        }
        Ok(())
    }

    /// Gives different virtual objects one identity, if they are alike and nothing else refers to any of them.
    fn unify(&mut self, paths: &mut [Path], column: &Column) -> bool {
        let Some(model) = paths[0].state.object(column[0]) else { return false };
        let is_alike = |(path, &identity): (&Path, &Value)| {
            let state = &path.state;
            let fields = state
                .reachable(state.roots())
                .into_iter()
                .flat_map(|index| state.objects[index].fields.iter().copied());
            state.object(identity).is_some_and(|object| object.layout.is_like(&model.layout))
                && state.roots().chain(fields).filter(|&value| value == identity).count() == 1
        };
        if is_uniform(column) || !paths.iter().zip(column).all(is_alike) {
            return false;
        }
        let identity = self.new_identity(model.layout.class);
        for (path, &old) in paths.iter_mut().zip(column) {
            path.state.object_mut(old).expect("it is virtual").identity = identity;
            path.state.replace(old, identity);
        }
        true
    }
}
