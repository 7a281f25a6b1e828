//! Finding an exception's handler among the inlined frames (JVMS §2.10). Only where the interpreter has seen an exception
//! does the code look for one; elsewhere it deoptimizes.

use std::rc::Rc;

use ijen_ir::{Kind, Op, Trap, Value};
use ijen_regcode::BlockId;

use super::types::Type;
use super::{Builder, Built, Flow, Stop};

/// How likely a call is to throw, once it has.
const THROW_PROBABILITY: f32 = 0.02;

impl Builder<'_, '_> {
    fn has_handlers(&self, depth: usize) -> bool {
        !self.frames[depth].analysis.handlers(self.frames[depth].step).is_empty()
    }

    fn has_seen_exception(&self, depth: usize) -> bool {
        self.frames[depth].profile_at(self.frames[depth].step).has_thrown
    }

    /// Whether an exception at the present step must not simply end the compiled frame.
    pub(super) fn may_be_caught(&self) -> bool {
        (0..self.frames.len()).any(|depth| self.has_handlers(depth) || self.may_be_unbalanced(depth))
    }

    /// Follows a call. Adds the code for its exceptions, if a handler has had one.
    pub(super) fn add_landing_pad(&mut self) -> Built {
        let innermost = (0..self.frames.len()).rfind(|&depth| self.has_handlers(depth));
        if !innermost.is_some_and(|depth| self.has_seen_exception(depth)) || !self.broker.may_hide_exceptions() {
            return Ok(());
        }
        self.emit(Op::MayThrow, None, &[]);
        let [returned, thrown] = [1.0, THROW_PROBABILITY].map(|probability| self.successor(probability));
        self.follow(Some(thrown), &mut Vec::new(), |this| {
            let exception = this.emit(Op::Caught, Some(Kind::Reference), &[]);
            this.types.define(exception, Type::default().non_null());
            this.dispatch(exception)
        })?;
        self.resume(returned);
        Ok(())
    }

    pub(super) fn throw(&mut self, exception: Value) -> Built<Flow> {
        if !self.broker.may_hide_exceptions() {
            return self.deoptimize(Trap::EVENT);
        }
        self.check_not_null(exception)?;
        self.dispatch(exception)
    }

    /// After a call there is no checkpoint to go back to, so this makes no check that could fail.
    fn dispatch(&mut self, exception: Value) -> Built<Flow> {
        for depth in (0..self.frames.len()).rev() {
            let (analysis, step, method) =
                (Rc::clone(&self.frames[depth].analysis), self.frames[depth].step, self.frames[depth].method);
            if self.has_handlers(depth) && !self.has_seen_exception(depth) {
                return self.pass_on(exception, true);
            }
            for handler in analysis.handlers(step) {
                let Some(index) = handler.class else { return self.catch(exception, depth, handler.block) };
                let Some(class) = self.broker.resolved_class(method, index) else {
                    return self.pass_on(exception, true);
                };
                let [caught, other] = self.branch_on_instance(exception, class, 0.7)?;
                self.follow(caught, &mut Vec::new(), |this| this.catch(exception, depth, handler.block))?;
                self.resume(other.ok_or(Stop::PathEnded)?);
            }
            if self.may_be_unbalanced(depth) {
                return self.pass_on(exception, true);
            }
        }
        self.pass_on(exception, false)
    }

    pub(super) fn catch(&mut self, exception: Value, depth: usize, handler: BlockId) -> Built<Flow> {
        while self.state.locks.last().is_some_and(|lock| usize::from(lock.depth) > depth) {
            self.leave_last_monitor();
        }
        let frame = &self.frames[depth];
        self.state.registers.truncate(frame.base + usize::from(frame.analysis.form.registers));
        self.state.registers[frame.base + frame.analysis.form.first_temporary.index()] = Some(exception);
        let path = self.suspend();
        self.frames[depth].caught.push((path, handler));
        Err(Stop::PathEnded)
    }

    fn pass_on(&mut self, exception: Value, may_be_caught: bool) -> Built<Flow> {
        let exception = self.materialize(exception)?;
        let state = self.describe(false);
        let node = self.emit(Op::Throw { may_be_caught }, None, &[exception]);
        self.graph[node].state = Some(state);
        Err(Stop::PathEnded)
    }
}
