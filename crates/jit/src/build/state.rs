//! What is known at one point of a path through the code.

use ijen_ir::{Access, BlockId, StateId, Value};
use ijen_regcode::Register;
use smallvec::SmallVec;

use super::escape::Virtual;
use super::{Builder, Built, Flow, Stop};
use crate::bailout::Bailout;

/// The most loads and stores whose values are remembered.
const MAX_REMEMBERED: usize = 40;

/// A monitor that a frame holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Lock {
    pub object: Value,
    /// That of the frame.
    pub depth: u16,
    /// Whether it has not really been entered. Such locks come after all others.
    pub is_elided: bool,
}

/// A place in memory, and the value that it has.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Remembered {
    pub access: Access,
    pub base: Value,
    pub index: Option<Value>,
    pub value: Value,
}

#[derive(Clone, Default)]
pub(super) struct State {
    /// Those of all frames, outermost first. `None` is dead.
    pub registers: Vec<Option<Value>>,
    /// A point from which the interpreter could run again, because nothing has had an effect since. All checks up to
    /// the next effect share it.
    pub checkpoint: Option<StateId>,
    pub objects: Vec<Virtual>,
    /// The objects that have been allocated within this step, each after the identity that it has had.
    pub materialized: SmallVec<[(Value, Value); 2]>,
    pub locks: SmallVec<[Lock; 2]>,
    pub memory: Vec<Remembered>,
    /// The object that has been allocated since the last safepoint, and so is young.
    pub newest: Option<Value>,
}

impl State {
    /// What has become of a value that was read earlier in the same step.
    pub fn current(&self, value: Value) -> Value {
        self.materialized.iter().find(|it| it.0 == value).map_or(value, |it| it.1)
    }

    /// The values of the registers and of the locks.
    pub fn roots(&self) -> impl Iterator<Item = Value> {
        self.registers.iter().flatten().copied().chain(self.locks.iter().map(|lock| lock.object))
    }

    /// Replaces a value wherever it is.
    pub fn replace(&mut self, old: Value, new: Value) {
        let fields = self.objects.iter_mut().flat_map(|object| &mut object.fields);
        let locked = self.locks.iter_mut().map(|lock| &mut lock.object);
        for value in self.registers.iter_mut().flatten().chain(fields).chain(locked).filter(|value| **value == old) {
            *value = new;
        }
    }

    pub fn recall(&self, access: Access, base: Value, index: Option<Value>) -> Option<Value> {
        let is_same = |it: &&Remembered| {
            it.base == base
                && it.index == index
                && (it.access.offset, it.access.memory, it.access.shift) == (access.offset, access.memory, access.shift)
        };
        self.memory.iter().find(is_same).map(|it| it.value)
    }

    pub fn remember(&mut self, entry: Remembered) {
        if self.memory.len() == MAX_REMEMBERED {
            self.memory.remove(0);
        }
        self.memory.push(entry);
    }

    /// Records an effect that may have changed any memory.
    pub fn clobber(&mut self) {
        self.memory.retain(|it| it.access.survives_calls());
        self.checkpoint = None;
    }
}

/// A path that has reached the end of a block, which has not ended yet.
pub(super) struct Path {
    pub block: BlockId,
    pub state: State,
}

impl Builder<'_, '_> {
    /// Ends the present path, to go on with it later.
    pub(super) fn suspend(&mut self) -> Path {
        Path { block: self.block, state: std::mem::take(&mut self.state) }
    }

    pub(super) fn resume(&mut self, path: Path) {
        self.block = path.block;
        self.state = path.state;
    }

    /// A path with the present state, in the next successor of the present block.
    pub(super) fn successor(&mut self, probability: f32) -> Path {
        self.copied_registers += self.state.registers.len();
        let frequency = self.frequency() * probability;
        Path { block: self.graph.add_block(&[self.block], frequency), state: self.state.clone() }
    }

    /// How often the present block runs for each run of the code.
    pub(super) fn frequency(&self) -> f32 {
        self.graph[self.block].frequency
    }

    /// Builds along a path if there is one, and adds whatever goes on from there to `paths`.
    pub(super) fn follow(
        &mut self,
        path: Option<Path>,
        paths: &mut Vec<Path>,
        build: impl FnOnce(&mut Self) -> Built<Flow>,
    ) -> Result<(), Bailout> {
        let Some(path) = path else { return Ok(()) };
        self.resume(path);
        match build(self) {
            Ok(Flow::Next) => paths.push(self.suspend()),
            Ok(Flow::Fork(others)) => paths.extend(others),
            Err(Stop::PathEnded) => {}
            Err(Stop::Bailout(bailout)) => return Err(bailout),
        }
        Ok(())
    }

    /// Like [`Builder::follow`], for a path that gives a value to [`Builder::join`].
    pub(super) fn compute(
        &mut self,
        path: Option<Path>,
        paths: &mut Vec<Path>,
        build: impl FnOnce(&mut Self) -> Built<Value>,
    ) -> Result<(), Bailout> {
        self.follow(path, paths, |this| {
            let value = build(this)?;
            this.state.registers.push(Some(this.state.current(value)));
            Ok(Flow::Next)
        })
    }

    /// Merges paths within a step, and returns the value that they have computed.
    pub(super) fn join(&mut self, paths: Vec<Path>) -> Built<Value> {
        self.merge(paths)?;
        Ok(self.state.registers.pop().flatten().ok_or(Bailout::Unbalanced)?)
    }

    /// Drops the innermost frame's registers that are dead before its step, or else while that runs.
    pub(super) fn drop_dead(&self, state: &mut State, is_before: bool) {
        let frame = self.frame();
        let liveness = &frame.analysis.liveness;
        for (register, value) in
            (0..frame.analysis.form.registers).map(Register).zip(&mut state.registers[frame.base..])
        {
            value.take_if(|_| {
                !if is_before {
                    liveness.is_live_before(frame.step, register)
                } else {
                    liveness.is_live_during(frame.step, register)
                }
            });
        }
    }

    /// [`Builder::drop_dead`] for the present path.
    pub(super) fn drop_own_dead(&mut self, is_before: bool) {
        let mut state = std::mem::take(&mut self.state);
        self.drop_dead(&mut state, is_before);
        self.state = state;
    }
}
