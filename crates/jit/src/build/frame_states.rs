//! Describing the present state as the interpreter's frames, and leaving to the interpreter.

use ijen_ir::{Cond, FrameState, Kind, Op, StateId, Test, Trap, Value, VirtualObject};
use ijen_regcode::Register;

use super::{Builder, Built, Stop};
use crate::broker::code_of;
use crate::helpers;
use crate::method_state::MethodState;
use crate::speculation::{Check, Speculation};

impl Builder<'_, '_> {
    /// The state from which the interpreter repeats all that has had no effect yet. Within a step, every check must
    /// therefore come before the first effect.
    pub(super) fn checkpoint(&mut self) -> StateId {
        let state = self.state.checkpoint.unwrap_or_else(|| self.describe(true));
        *self.state.checkpoint.insert(state)
    }

    /// The state before the present step, or else within it.
    pub(super) fn describe(&mut self, is_before: bool) -> StateId {
        let innermost = self.frames.len() - 1;
        self.copied_registers += self.state.registers.len() / 4;
        let mut caller = None;
        let mut scratch = FrameState::default();
        for depth in 0..innermost {
            self.describe_frame(depth, false, caller, &mut scratch);
            let shared = self.frames[depth].last_state.filter(|&last| self.graph[last] == scratch);
            caller = Some(shared.unwrap_or_else(|| self.graph.add_state(scratch.clone())));
            self.frames[depth].last_state = caller;
        }
        let mut state = scratch;
        self.describe_frame(innermost, is_before, caller, &mut state);
        let elided = self.state.locks.iter().filter(|lock| lock.is_elided);
        if !self.state.objects.is_empty() {
            let outer = self.graph.frames(caller).flat_map(|frame| &self.graph[frame].values);
            let roots = state.values.iter().chain(outer).copied().chain(elided.clone().map(|lock| lock.object));
            for index in self.state.reachable(roots) {
                let object = &self.state.objects[index];
                let fields = object
                    .layout
                    .fields
                    .iter()
                    .map(|field| (field.access.offset as u16, field.access.memory))
                    .collect();
                state.objects.push(VirtualObject {
                    identity: object.identity,
                    class: object.layout.class.id().0,
                    shape: object.layout.shape,
                    fields,
                });
                state.values.extend(&object.fields);
            }
        }
        for lock in elided {
            state.elided_locks.push(lock.depth);
            state.values.push(lock.object);
        }
        self.graph.add_state(state)
    }

    fn describe_frame(&self, depth: usize, is_before: bool, caller: Option<StateId>, state: &mut FrameState) {
        let frame = &self.frames[depth];
        let profile = frame.profile_at(frame.step);
        let liveness = &frame.analysis.liveness;
        state.caller = caller;
        state.method = frame.method;
        state.position = if is_before { profile.position } else { profile.inner_position };
        state.locks =
            self.state.locks.iter().filter(|lock| usize::from(lock.depth) == depth && !lock.is_elided).count() as u16;
        state.registers.clear();
        state.values.clear();
        for (register, value) in
            (0..frame.analysis.form.registers).map(Register).zip(&self.state.registers[frame.base..])
        {
            if let Some(value) = *value
                && if is_before {
                    liveness.is_live_before(frame.step, register)
                } else {
                    liveness.is_live_during(frame.step, register)
                }
            {
                state.registers.push(register.0);
                state.values.push(value);
            }
        }
    }

    /// Emits a node that may deoptimize to the checkpoint.
    pub(super) fn emit_with_state(&mut self, op: Op, kind: Option<Kind>, inputs: &[Value]) -> Value {
        let state = self.checkpoint();
        let node = self.emit(op, kind, inputs);
        self.graph[node].state = Some(state);
        if op.is_safepoint() {
            self.state.newest = None;
        }
        node
    }

    pub(super) fn deoptimize<T>(&mut self, trap: Trap) -> Built<T> {
        self.emit_with_state(Op::Deoptimize(trap), None, &[]);
        self.graph[self.block].frequency = 0.0;
        Err(Stop::PathEnded)
    }

    /// Deoptimizes unless a test holds.
    pub(super) fn guard(&mut self, test: Test, trap: Trap) -> Built {
        let test = self.prepare_test(test)?;
        match self.decide(test) {
            Some(true) => return Ok(()),
            Some(false) => return self.deoptimize(trap),
            None => {}
        }
        self.emit_with_state(Op::Guard(test.0, trap), None, &[test.1, test.2]);
        self.assume(test);
        // The checkpoint is not to be used once an intrinsic has given its result.
        if let Some(period) = self.settings.stress.filter(|_| test.0 != Cond::Answered) {
            let [period, zero] = [period.get().cast_signed(), 0].map(|number| self.int(number));
            let is_due = self.emit(Op::CallHelper(helpers::IS_STRESS_DUE), Some(Kind::Int), &[period]);
            self.emit_with_state(Op::Guard(Cond::Eq, Trap::EVENT), None, &[is_due, zero]);
        }
        Ok(())
    }

    /// Deoptimizes for the interpreter to throw, unless a test holds.
    pub(super) fn check(&mut self, cond: Cond, x: Value, y: Value) -> Built {
        self.guard(Test(cond, x, y), self.exception_trap)
    }

    pub(super) fn check_not_null(&mut self, object: Value) -> Built {
        let null = self.null();
        self.check(Cond::Ne, object, null)
    }

    /// The frame whose step a guess is blamed on. All method handles share their code, so it is the one that uses them.
    fn blamed(&self) -> &super::Frame {
        let is_own_code = |frame: &&super::Frame| !ijen_regcode::library::is_method_handle_code(&frame.analysis.method);
        self.frames.iter().rfind(is_own_code).unwrap_or(&self.frames[0])
    }

    /// The trap for a guess at the present step.
    pub(super) fn trap(&self, check: Check) -> Trap {
        let frame = if check == Check::Target { self.blamed() } else { self.frame() };
        Speculation { method: frame.method, step: frame.step as u16, check }.trap()
    }

    /// Whether a guess at the present step has not been wrong too often.
    pub(super) fn may_guess(&self, check: Check) -> bool {
        let frame = if check == Check::Target { self.blamed() } else { self.frame() };
        let method = frame.analysis.method;
        code_of(&method)
            .is_some_and(|code| MethodState::of(code).may_guess(frame.step as u16, check, self.request.method.id()))
    }
}
