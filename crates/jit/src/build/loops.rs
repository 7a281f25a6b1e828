//! Loops. A side entry, as by on-stack replacement, gets a copy of the body that leads to the header.

use ijen_classfile::BinaryOp;
use ijen_ir::{BlockId, Op, Value};
use ijen_regcode::analysis::Loop;
use ijen_regcode::{Op as StepOp, Operand, Register};

use super::escape::Virtual;
use super::state::{Path, State};
use super::{Builder, Built, Stop};
use crate::bailout::Bailout;
use crate::method_state::Tier;
use crate::speculation::Check;

/// A loop of up to this many iterations, and this many steps in all, is unrolled whole.
const MAX_UNROLLED_ITERATIONS: i64 = 8;
const MAX_UNROLLED_STEPS: i64 = 160;
/// The iterations of a loop that has no profile, and the most that any counts as.
const USUAL_ITERATIONS: f32 = 8.0;
const MAX_ITERATIONS: f32 = 1000.0;

/// A loop whose body is being built.
pub(super) struct OpenLoop {
    pub header: ijen_regcode::BlockId,
    pub back_edges: Vec<Path>,
}

/// The start of a loop in the graph.
struct Header {
    block: BlockId,
    state: State,
    /// The registers that have phis.
    registers: Vec<usize>,
    /// The registers with virtual vectors, whose lanes have the last phis.
    vectors: Vec<usize>,
}

impl Builder<'_, '_> {
    pub(super) fn build_loop(&mut self, found: &Loop) -> Result<(), Bailout> {
        if found.blocks[1..].iter().any(|block| !self.frame().pending[block.index()].is_empty()) {
            self.build_regions(&found.body)?;
        }
        let steps = self.frame().analysis.form.block(found.header).steps.clone();
        let mut unrolled = None;
        loop {
            let paths = std::mem::take(&mut self.frame_mut().pending[found.header.index()]);
            if paths.is_empty() {
                return Ok(());
            }
            self.merge_before(paths, steps.start)?;
            let left = unrolled.get_or_insert_with(|| {
                self.few_iterations(found).unwrap_or((self.never_repeats() || self.must_peel()).into())
            });
            if *left == 0 {
                break;
            }
            *left -= 1;
            let path = self.suspend();
            self.build_steps(vec![path], steps.clone())?;
            self.build_regions(&found.body)?;
        }
        let header = self.open_loop(found).or_else(Stop::into_result)?;
        self.frame_mut().open_loops.push(OpenLoop { header: found.header, back_edges: Vec::new() });
        let path = self.suspend();
        self.build_steps(vec![path], steps.clone())?;
        self.build_regions(&found.body)?;
        let back_edges = self.frame_mut().open_loops.pop().map_or(Vec::new(), |open| open.back_edges);
        self.frame_mut().step = steps.start;
        for path in back_edges {
            self.resume(path);
            self.close_loop(&header).or_else(Stop::into_result)?;
        }
        Ok(())
    }

    fn merge_before(&mut self, mut paths: Vec<Path>, step: usize) -> Result<(), Bailout> {
        self.frame_mut().step = step;
        for path in &mut paths {
            self.drop_dead(&mut path.state, true);
        }
        self.merge(paths).or_else(Stop::into_result)
    }

    /// Whether the loop at the present step has always ended in its first iteration. One copy of its body then does.
    fn never_repeats(&self) -> bool {
        let counts = self.counts(Check::Loop).filter(|_| self.tier == Tier::Optimizing);
        matches!(counts.as_deref(), Some(&[entries, iterations]) if iterations <= entries && entries >= self.settings.enough)
    }

    /// The iterations of a short loop that counts between constants.
    fn few_iterations(&mut self, found: &Loop) -> Option<i64> {
        let analysis = std::rc::Rc::clone(&self.frame().analysis);
        let steps = || found.blocks.iter().flat_map(|&block| analysis.steps(block));
        let (left, right) = steps().find_map(|step| match step.op {
            StepOp::Branch { left, right, taken, otherwise, .. } if [taken, otherwise].contains(&found.header) => {
                Some((left, right))
            }
            _ => None,
        })?;
        let writers = |register: Register| steps().filter(move |step| step.result.is_some_and(|it| it.0 == register));
        let [StepOp::Binary(_, BinaryOp::Add, counter, Operand::Constant(stride))] =
            Vec::from_iter(writers(left).map(|step| &step.op))[..]
        else {
            return None;
        };
        let invariant =
            |register: Register| self.get(register).ok().filter(|_| !found.assigned.contains(register.index()));
        let limit = match right {
            Operand::Constant(limit) => limit.get::<i32>().into(),
            Operand::Register(limit) => match invariant(limit) {
                Some(limit) => self.graph.number(limit)?,
                None => {
                    let StepOp::ArrayLength(array) = writers(limit).next_back()?.op else { return None };
                    self.known_length(invariant(array)?)?.into()
                }
            },
        };
        let start = self.graph.number(self.get(left).ok().filter(|_| *counter == left)?)?;
        let iterations = limit.checked_sub(start)?.checked_div(stride.get::<i32>().into())?;
        let fits = (0..=MAX_UNROLLED_ITERATIONS).contains(&iterations)
            && iterations * steps().count() as i64 <= MAX_UNROLLED_STEPS;
        // One more, for a test that includes the limit.
        (fits && self.tier == Tier::Optimizing).then_some(iterations + 1)
    }

    /// Allocates the objects that must not stay virtual, since a phi would have them or they escape in the loop.
    fn prepare_objects(&mut self, registers: &[usize]) -> Built {
        self.enter_elided_locks()?;
        loop {
            let objects = Vec::from_iter(
                self.state.reachable(self.state.roots()).into_iter().map(|index| &self.state.objects[index]),
            );
            let escapes = |object: &&&Virtual| self.escaping.is_none_or(|escaping| escaping.contains(&object.origin));
            let in_fields =
                objects.iter().flat_map(|object| object.changing_fields().map(|index| object.fields[index]));
            let is_virtual = |&value: &Value| self.state.object(value).is_some();
            let in_phi =
                registers.iter().filter_map(|&index| self.state.registers[index]).chain(in_fields).find(is_virtual);
            let Some(next) = objects.iter().find(escapes).map(|object| object.identity).or(in_phi) else {
                self.state.objects = objects.into_iter().cloned().collect();
                return Ok(());
            };
            self.materialize(next)?;
        }
    }

    fn open_loop(&mut self, found: &Loop) -> Built<Header> {
        let base = self.frame().base;
        let mut registers =
            Vec::from_iter(found.assigned.ones().map(|it| base + it).filter(|&it| self.state.registers[it].is_some()));
        let vectors = self.take_loop_vectors(&mut registers);
        self.prepare_objects(&registers)?;
        self.count(Check::Loop, 0, 2);
        let iterations = match self.counts(Check::Loop).as_deref() {
            Some(&[entries, iterations]) => (iterations / entries.max(1.0)).clamp(1.0, MAX_ITERATIONS),
            _ => USUAL_ITERATIONS,
        };
        let state = (self.tier == Tier::Optimizing && self.may_guess(Check::Loop)).then(|| self.checkpoint());
        let entry = self.emit(Op::EnterLoop(self.trap(Check::Loop)), None, &[]);
        self.graph[entry].state = state;
        let block = self.graph.add_block(&[self.block], self.frequency() * iterations);
        self.block = block;
        let mut add_phi = |value: &mut Value| *value = self.graph.add_phi(block, self.graph.kind(*value), &[*value]);
        for &index in &registers {
            self.state.registers[index].iter_mut().for_each(&mut add_phi);
        }
        for object in &mut self.state.objects {
            for index in Vec::from_iter(object.changing_fields()) {
                add_phi(&mut object.fields[index]);
            }
        }
        for &index in &vectors {
            let object = self.state.registers[index].and_then(|it| self.state.object_mut(it));
            add_phi(&mut object.ok_or(Bailout::Unbalanced)?.fields[0]);
        }
        self.state.clobber();
        self.state.materialized.clear();
        self.emit_with_state(Op::Poll, None, &[]);
        self.tick(false);
        self.count(Check::Loop, 1, 2);
        Ok(Header { block, state: self.state.clone(), registers, vectors })
    }

    fn close_loop(&mut self, header: &Header) -> Built {
        self.drop_own_dead(true);
        self.state.materialized.clear();
        self.enter_elided_locks()?;
        let mut inputs = Vec::from_iter(header.registers.iter().map(|&index| self.state.registers[index]));
        for old in &header.state.objects {
            let new = self.state.object(old.identity).unwrap_or(old);
            inputs.extend(old.changing_fields().map(|index| Some(new.fields[index])));
        }
        let lanes = header.vectors.iter().map(|&it| self.next_lanes(&header.state, it)).collect::<Built<Vec<_>>>()?;
        self.learn_peeling(&header.registers);
        let mut values = Vec::new();
        for input in inputs {
            values.push(self.materialize(input.ok_or(Bailout::Unbalanced)?)?);
        }
        values.extend(lanes);
        let lessons = self.lessons.len();
        let has_phi = |old: &Virtual| header.vectors.iter().any(|&it| header.state.registers[it] == Some(old.identity));
        for old in header.state.objects.iter().filter(|old| !has_phi(old)) {
            let is_same = |new: &Virtual| {
                (0..old.fields.len())
                    .all(|it| new.fields[it] == old.fields[it] || old.changing_fields().any(|other| other == it))
            };
            if !self.state.object(old.identity).is_some_and(is_same) {
                self.lessons.push(old.origin);
            }
        }
        let phis = self.graph[header.block].phis.clone();
        let has_same_kinds =
            phis.iter().zip(&values).all(|(&phi, &value)| self.graph.kind(phi) == self.graph.kind(value));
        if !has_same_kinds || lessons == self.lessons.len() && self.state.locks != header.state.locks {
            return Err(Bailout::Unbalanced.into());
        }
        for (phi, value) in phis.into_iter().zip(values) {
            self.graph[phi].inputs.push(value);
        }
        self.emit(Op::Goto, None, &[]);
        self.graph[self.block].successors.push(header.block);
        self.graph[header.block].predecessors.push(self.block);
        Ok(())
    }
}
