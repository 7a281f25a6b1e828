//! Monitors, which compiled code leaves in the reverse order of entering them. That of a virtual object, or one that the
//! code holds already, is elided until another is entered or the object escapes.

use ijen_classfile::MethodFlags;
use ijen_ir::{Op, Trap, Value};
use ijen_regcode::Register;
use ijen_regcode::frame::EntryPoint;

use super::state::Lock;
use super::{Builder, Built, Flow};
use crate::bailout::Bailout;

impl Builder<'_, '_> {
    fn depth(&self) -> u16 {
        self.frames.len() as u16 - 1
    }

    /// The monitors that the frame at a depth holds for all of its run.
    fn own_locks(&self, depth: usize) -> usize {
        self.frames[depth].analysis.method.flags().contains(MethodFlags::SYNCHRONIZED).into()
    }

    /// Whether a frame may hold other monitors than its method's own, so that only the interpreter can end it.
    pub(super) fn may_be_unbalanced(&self, depth: usize) -> bool {
        let has_entered_before =
            depth == 0 && self.request.entry_point != EntryPoint::Method && self.frames[0].analysis.form.uses_monitors;
        has_entered_before
            || self.state.locks.iter().filter(|lock| usize::from(lock.depth) == depth).count() != self.own_locks(depth)
    }

    fn emit_lock(&mut self, object: Value) {
        // A thread that waits there shows where it is.
        self.state.checkpoint = None;
        self.emit_with_state(Op::Lock, None, &[object]);
        self.state.clobber();
    }

    /// Really enters the monitors that have been elided.
    pub(super) fn enter_elided_locks(&mut self) -> Built {
        while let Some(index) = self.state.locks.iter().position(|lock| lock.is_elided) {
            let object = self.materialize(self.state.locks[index].object)?;
            if self.state.locks[index].is_elided {
                self.emit_lock(object);
                self.state.locks[index].is_elided = false;
            }
        }
        Ok(())
    }

    pub(super) fn enter_monitor(&mut self, object: Value) -> Built<Flow> {
        self.check_not_null(object)?;
        let is_unshared = self.state.object(object).is_some() && !self.state.is_box(object);
        let is_elided = is_unshared || self.state.locks.iter().any(|lock| lock.object == object);
        if !is_elided {
            self.materialize_variables()?;
            self.enter_elided_locks()?;
            let object = self.materialize(object)?;
            self.emit_lock(object);
        }
        self.state.locks.push(Lock { object: self.state.current(object), depth: self.depth(), is_elided });
        Ok(Flow::Next)
    }

    pub(super) fn enter_method_monitor(&mut self) -> Built<Flow> {
        let method = self.frame().analysis.method;
        let object = if method.is_static() {
            self.mirror(method.class()).ok_or(Bailout::TooLarge)?
        } else {
            self.get(Register(0))?
        };
        self.enter_monitor(object)
    }

    /// Leaves the monitor that has been entered last.
    pub(super) fn leave_last_monitor(&mut self) {
        if let Some(lock) = self.state.locks.pop().filter(|lock| !lock.is_elided) {
            self.emit(Op::Unlock, None, &[lock.object]);
            self.state.checkpoint = None;
        }
    }

    pub(super) fn exit_monitor(&mut self, object: Value) -> Built<Flow> {
        if self.state.locks.last().is_none_or(|last| last.object != object || last.depth != self.depth()) {
            return self.deoptimize(Trap::EVENT);
        }
        self.leave_last_monitor();
        Ok(Flow::Next)
    }

    pub(super) fn leave_monitors(&mut self) -> Built<Flow> {
        let depth = self.frames.len() - 1;
        if self.may_be_unbalanced(depth) {
            return self.deoptimize(Trap::EVENT);
        }
        if self.own_locks(depth) > 0 {
            self.leave_last_monitor();
        }
        Ok(Flow::Next)
    }
}
