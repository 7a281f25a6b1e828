//! The exceptions that instructions throw themselves. Where the handler never looks at one, the code jumps there and makes
//! none. Any other is left to the interpreter, so that it has its message and its stack trace.

use ijen_classfile::BinaryOp;
use ijen_ir::{Cond, Kind, Test, Trap, Value};
use ijen_regcode::{BlockId, Op as StepOp, library};
use ijen_runtime::{CallKind, Exception};

use super::splits::Ways;
use super::types::Type;
use super::{Builder, Built, Flow, Stop};

use crate::speculation::Check;

/// How likely an instruction is to throw, once it has.
const THROW_PROBABILITY: f32 = 0.1;

impl Builder<'_, '_> {
    /// Precedes a step, whose own checks are then decided. If it has yet to throw, they ask for new code when it does.
    pub(super) fn catch_implicit_exceptions(&mut self, op: &StepOp) -> Built {
        self.exception_trap = Trap::EVENT;
        let is_ignored = |frame: &super::Frame| {
            frame.analysis.handlers(frame.step).iter().any(|handler| frame.analysis.ignores_exception(handler.block))
        };
        if !self.frames.iter().any(is_ignored) || !self.broker.may_hide_exceptions() {
            return Ok(());
        }
        if !self.step_profile().has_thrown {
            if self.may_guess(Check::Unreached) {
                self.exception_trap = self.trap(Check::Unreached);
            }
            return Ok(());
        }
        // Linking comes first, and may throw too.
        let is_linked = self.step_profile().is_linked;
        match *op {
            StepOp::ArrayLength(object) => self.catch_null(self.get(object)?)?,
            StepOp::GetField { object: Some(object), .. } | StepOp::PutField { object: Some(object), .. }
                if is_linked =>
            {
                self.catch_null(self.get(object)?)?
            }
            StepOp::Call { callee, ref arguments, .. } if is_linked && callee.kind() != CallKind::Static => {
                self.catch_null(self.get(arguments[0])?)?
            }
            StepOp::ArrayLoad { array, index, .. } | StepOp::ArrayStore { array, index, .. } => {
                let (array, index) = (self.get(array)?, self.operand(Kind::Int, index)?);
                self.catch_null(array)?;
                self.check_not_null(array)?;
                let length = self.length_of(array);
                self.catch_unless(Test(Cond::Below, index, length), Exception::ArrayIndexOutOfBoundsException)?;
            }
            StepOp::Binary(kind @ (Kind::Int | Kind::Long), BinaryOp::Div | BinaryOp::Rem, _, divisor) => {
                let test = Test(Cond::Ne, self.operand(kind, divisor)?, self.graph.integer(kind, 0));
                self.catch_unless(test, Exception::ArithmeticException)?;
            }
            StepOp::CheckCast(index, object) if is_linked => self.catch_cast(index.0, self.get(object)?)?,
            _ => {}
        }
        Ok(())
    }

    /// The depth of the frame that would catch an exception of the present step, and its handler, if that ignores it.
    fn ignoring_handler(&mut self, exception: Exception) -> Option<(usize, BlockId)> {
        for (depth, frame) in self.frames.iter().enumerate().rev() {
            for handler in frame.analysis.handlers(frame.step) {
                let class = handler.class.map(|index| self.broker.resolved_class(frame.method, index));
                if class.is_none() || library::catches(class.flatten()?, exception) {
                    return frame.analysis.ignores_exception(handler.block).then_some((depth, handler.block));
                }
            }
            if self.may_be_unbalanced(depth) {
                break;
            }
        }
        None
    }

    /// Goes on along the first way, and from the second to the handler.
    fn catch_second(&mut self, [usual, thrown]: Ways, (depth, handler): (usize, BlockId)) -> Built {
        let null = self.null();
        self.follow(thrown, &mut Vec::new(), |this| this.catch(null, depth, handler))?;
        self.resume(usual.ok_or(Stop::PathEnded)?);
        Ok(())
    }

    fn catch_unless(&mut self, test: Test, exception: Exception) -> Built {
        let Some(handler) = self.ignoring_handler(exception) else { return Ok(()) };
        let ways = self.branch(test, 1.0 - THROW_PROBABILITY)?;
        self.catch_second(ways, handler)
    }

    fn catch_null(&mut self, object: Value) -> Built {
        let null = self.null();
        self.catch_unless(Test(Cond::Ne, object, null), Exception::NullPointerException)
    }

    fn catch_cast(&mut self, index: u16, object: Value) -> Built {
        let Some(handler) = self.ignoring_handler(Exception::ClassCastException) else { return Ok(()) };
        let class = self.linked(|broker, method, position| broker.linked_class(method, position, index))?;
        let null = self.null();
        let [is_object, is_null] = self.branch(Test(Cond::Ne, object, null), 0.9)?;
        let mut paths = Vec::from_iter(is_null);
        self.follow(is_object, &mut paths, |this| {
            let ways = this.branch_on_instance(object, class, 1.0 - THROW_PROBABILITY)?;
            this.catch_second(ways, handler).map(|()| Flow::Next)
        })?;
        self.merge(paths)?;
        self.refine(object, Type::below(Some(class)));
        Ok(())
    }
}
