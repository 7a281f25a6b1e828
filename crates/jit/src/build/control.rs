//! The blocks of a frame, and the jumps and returns that end them.

use std::ops::Range;
use std::rc::Rc;

use ijen_ir::{BasicType, Cond, Kind, Op, Test};
use ijen_regcode::analysis::Region;
use ijen_regcode::{BlockId, Op as StepOp, Operand, Outcomes};

use super::splits::RARE;
use super::state::Path;
use super::{Builder, Built, Flow, Stop, passed_as};
use crate::bailout::Bailout;
use crate::speculation::Check;

fn condition(kind: Kind, Outcomes(outcomes): Outcomes) -> Cond {
    let is_floating = matches!(kind, Kind::Float | Kind::Double);
    if is_floating && outcomes & Outcomes::UNORDERED != 0 {
        return condition(kind, Outcomes(outcomes).negated()).negated(true);
    }
    match outcomes & !Outcomes::UNORDERED {
        1 => Cond::Lt,
        2 => Cond::Eq,
        3 => Cond::Le,
        4 => Cond::Gt,
        6 => Cond::Ge,
        _ => Cond::Ne,
    }
}

impl Builder<'_, '_> {
    /// Builds those blocks of the innermost frame that some path has reached.
    pub(super) fn build_regions(&mut self, regions: &[Region]) -> Result<(), Bailout> {
        for region in regions {
            match region {
                Region::Block(block) => self.build_pending(*block)?,
                Region::Loop(found) => self.build_loop(found)?,
            }
        }
        Ok(())
    }

    pub(super) fn build_pending(&mut self, block: BlockId) -> Result<(), Bailout> {
        let paths = std::mem::take(&mut self.frame_mut().pending[block.index()]);
        self.build_steps(paths, self.frame().analysis.form.block(block).steps.clone())
    }

    /// Builds steps up to the end of their block, for the paths that have reached the first.
    pub(super) fn build_steps(&mut self, mut paths: Vec<Path>, steps: Range<usize>) -> Result<(), Bailout> {
        let analysis = Rc::clone(&self.frame().analysis);
        let mut next = Vec::new();
        for step in steps {
            if paths.is_empty() {
                break;
            }
            self.check_budget()?;
            self.frame_mut().step = step;
            let op = &analysis.form.steps[step].op;
            if paths.len() > 1 {
                for path in std::mem::take(&mut paths) {
                    self.resume(path);
                    self.drop_own_dead(true);
                    let goes_alone = self.takes_no_code(op);
                    let path = self.suspend();
                    self.is_threading = true;
                    if goes_alone {
                        self.run_step(path, op, &mut next)?
                    } else {
                        paths.push(path)
                    }
                    self.is_threading = false;
                }
            }
            let merged = match paths.len() {
                0 | 1 => paths.pop(),
                _ => {
                    self.merge(std::mem::take(&mut paths)).or_else(Stop::into_result)?;
                    Some(self.suspend())
                }
            };
            if let Some(path) = merged {
                self.run_step(path, op, &mut next)?;
            }
            std::mem::swap(&mut paths, &mut next);
        }
        Ok(())
    }

    fn run_step(&mut self, mut path: Path, op: &StepOp, next: &mut Vec<Path>) -> Result<(), Bailout> {
        path.state.materialized.clear();
        self.follow(Some(path), next, |this| this.build_step(op))?;
        while let Some((path, handler)) = self.frame_mut().caught.pop() {
            self.jump(Some(path), handler);
        }
        Ok(())
    }

    /// Whether a step is better repeated for the present path than merged with others. That threads jumps: a method that
    /// returns `true` on one path and `false` on another leads straight to both sides of its caller's branch.
    fn takes_no_code(&mut self, op: &StepOp) -> bool {
        match *op {
            StepOp::Move(_) | StepOp::Goto(_) | StepOp::Probe(_) => true,
            StepOp::Return(_, Operand::Register(result)) if self.frames.len() == 1 => {
                self.get(result).is_ok_and(|value| self.state.object(value).is_none())
            }
            StepOp::Return(..) => true,
            StepOp::Branch { .. } => self.branch_test().is_ok_and(|test| self.decide(test).is_some()),
            StepOp::Switch { key, .. } => self.get(key).is_ok_and(|key| self.graph.number(key).is_some()),
            _ => false,
        }
    }

    fn branch_test(&mut self) -> Built<Test> {
        let StepOp::Branch { kind, outcomes, left, right, .. } = self.step().op else {
            unreachable!("the step is a branch")
        };
        Ok(Test(condition(kind, outcomes), self.get(left)?, self.operand(kind, right)?))
    }

    /// False if a block starts with a step that shows that it has never run.
    pub(super) fn may_have_run(&self, block: BlockId) -> bool {
        let frame = self.frame();
        let form = &frame.analysis.form;
        let links = |&step: &usize| {
            use StepOp::*;
            matches!(
                form.steps[step].op,
                LoadConstant(_) | GetField { .. } | PutField { .. } | Call { .. } | New(_) | NewArray(..)
            )
        };
        form.block(block).steps.clone().find(links).is_none_or(|step| frame.profile_at(step).is_linked)
    }

    pub(super) fn branch_step(&mut self, taken: BlockId, otherwise: BlockId) -> Built<Flow> {
        let test = self.branch_test()?;
        let repeats = |block| self.frame().open_loops.iter().any(|open| open.header == block);
        let guess = match [taken, otherwise].map(|block| (self.may_have_run(block), repeats(block))) {
            [(false, _), (true, _)] => RARE,
            [(true, _), (false, _)] => 1.0 - RARE,
            [(_, true), (_, false)] => 0.875,
            [(_, false), (_, true)] => 0.125,
            _ => 0.5,
        };
        let [holds, fails] = self.split(test, Check::Branch, guess)?;
        self.is_threading = false;
        self.jump(holds, taken);
        self.jump(fails, otherwise);
        Err(Stop::PathEnded)
    }

    pub(super) fn go_to(&mut self, target: BlockId) -> Built<Flow> {
        let path = self.suspend();
        self.jump(Some(path), target);
        Err(Stop::PathEnded)
    }

    /// Ends a path at the start of a block of the innermost frame.
    pub(super) fn jump(&mut self, path: Option<Path>, target: BlockId) {
        let Some(path) = path else { return };
        let frame = self.frame_mut();
        match frame.open_loops.iter_mut().find(|open| open.header == target) {
            Some(open) => open.back_edges.push(path),
            None => frame.pending[target.index()].push(path),
        }
    }

    pub(super) fn return_value(&mut self, result: BasicType, operand: Operand) -> Built<Flow> {
        let value = result.kind().map(|kind| self.operand(kind, operand)).transpose()?;
        // JVMS §6.5 ireturn.
        let value = value.map(|value| self.narrow(value, result));
        if let [.., caller, own] = &self.frames[..] {
            self.state.registers.truncate(own.base);
            if let Some((register, _)) = caller.analysis.form.steps[caller.step].result {
                self.state.registers[caller.base + register.index()] = value;
            }
            let path = self.suspend();
            self.frame_mut().returns.push(path);
            return Err(Stop::PathEnded);
        }
        self.return_from_root(value)
    }

    pub(super) fn return_from_root<T>(&mut self, value: Option<ijen_ir::Value>) -> Built<T> {
        let value = value.map(|value| self.materialize(value)).transpose()?;
        let bits = value.map(|value| self.reinterpret(value, passed_as(self.graph.kind(value))));
        self.emit(Op::Return, None, bits.as_slice());
        Err(Stop::PathEnded)
    }
}

impl Stop {
    /// For a caller that knows that the path cannot have ended.
    pub(super) fn into_result<T>(self) -> Result<T, Bailout> {
        Err(if let Self::Bailout(bailout) = self { bailout } else { Bailout::Unbalanced })
    }
}
