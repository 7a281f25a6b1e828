//! Making a call whose target has been found: as instructions, by an intrinsic, by inlining, or for real.

use ijen_interpreter::tiering::ENTRY_POSITION;
use ijen_ir::{Callee, Cond, FrameState, Kind, Op, Test, Value};
use ijen_regcode::frame::EntryPoint;
use ijen_regcode::{Register, Style, library};
use ijen_runtime::MethodRef;
use smallvec::SmallVec;

use super::splits::Ways;
use super::{Builder, Built, Flow, Stop, passed_as};
use crate::broker::{Declaration, code_of};
use crate::method_state::Tier;
use crate::speculation::Check;

pub(super) type Arguments = SmallVec<[Value; 8]>;

/// How likely an intrinsic is to give a result, where no profile says.
const ANSWER_GUESS: f32 = 0.99;
/// An intrinsic that declines this many times for each result gives way to its method's body.
const FUTILE: f32 = 8.0;

impl Builder<'_, '_> {
    /// Calls exactly this method. A receiver has been checked.
    pub(super) fn call_method(&mut self, method: MethodRef, arguments: &[Value]) -> Built<Flow> {
        if method.is_static() {
            self.check_initialized(method.class())?;
        }
        self.call_entry_of(method, arguments)
    }

    /// Like [`Builder::call_method`], without a check that a static method's class is initialized.
    pub(super) fn call_entry_of(&mut self, method: MethodRef, arguments: &[Value]) -> Built<Flow> {
        let method = method.newest_version();
        // A call that may have an appendix passes one.
        let arguments = &arguments[..method.argument_types().count().min(arguments.len())];
        let Some(number) = self.broker.method(method) else { return self.deoptimize(self.trap(Check::Unreached)) };
        if code_of(&method).is_some_and(|code| code.is_armed()) {
            return self.invoke(Some(number), arguments, Some(method));
        }
        if let Some(flow) = self.built_in(method, number, arguments)? {
            return Ok(flow);
        }
        self.call_body(method, number, arguments)
    }

    /// Calls a method of the broker's list, other than as instructions.
    pub(super) fn call_body(&mut self, method: MethodRef, number: u16, arguments: &[Value]) -> Built<Flow> {
        if code_of(&method).is_some_and(|code| code.intrinsic().is_some()) {
            let mostly_declines = self.tier == Tier::Optimizing
                && matches!(self.counts(Check::Answer).as_deref(), Some(&[answers, declines]) if answers * FUTILE < declines);
            if mostly_declines && self.decide_inlining(method, arguments) {
                return self.inline(method, arguments);
            }
            let (result, [answered, declined]) = self.try_intrinsic(method, number, arguments)?;
            let mut paths = Vec::new();
            self.follow(answered, &mut paths, |this| this.take_result(result, Some(method)))?;
            self.follow(declined, &mut paths, |this| this.invoke(Some(number), arguments, Some(method)))?;
            return Ok(Flow::Fork(paths));
        }
        if self.decide_inlining(method, arguments) {
            self.inline(method, arguments)
        } else {
            self.invoke(Some(number), arguments, Some(method))
        }
    }

    /// Real values, none of them floating-point.
    fn pass(&mut self, arguments: &[Value]) -> Built<Arguments> {
        let mut passed = Arguments::new();
        for &argument in arguments {
            let value = self.materialize(argument)?;
            passed.push(self.reinterpret(value, passed_as(self.graph.kind(value))));
        }
        Ok(passed)
    }

    /// The bits of an intrinsic's result, and the paths on which it has given one and has declined.
    fn try_intrinsic(&mut self, method: MethodRef, number: u16, arguments: &[Value]) -> Built<(Value, Ways)> {
        let passed = self.pass(arguments)?;
        self.checkpoint();
        let kind = method.result_type().kind().map_or(Kind::Int, passed_as);
        let result = self.emit(Op::CallIntrinsic(number), Some(kind), &passed);
        let test = Test(Cond::Answered, result, result);
        let [mut answered, declined] =
            if self.tier == Tier::Optimizing && self.counts(Check::Answer).is_none() && self.may_guess(Check::Answer) {
                self.guard(test, self.trap(Check::Answer))?;
                [Some(self.suspend()), None]
            } else {
                self.split(test, Check::Answer, ANSWER_GUESS)?
            };
        if let Some(path) = answered.as_mut().filter(|_| !library::only_reads(&method)) {
            path.state.clobber();
        }
        Ok((result, [answered, declined]))
    }

    fn has_own_intrinsic(&self) -> bool {
        self.request.entry_point == EntryPoint::Method
            && code_of(&self.request.method).is_some_and(|code| code.intrinsic().is_some())
    }

    /// The interpreter tries an intrinsic before the first step, and a native may have no other body.
    pub(super) fn start_before_intrinsic(&mut self) {
        if self.has_own_intrinsic() {
            let values = self.parameters.clone();
            let state = FrameState {
                position: ENTRY_POSITION,
                registers: (0..values.len() as u16).collect(),
                values,
                ..FrameState::default()
            };
            self.state.checkpoint = Some(self.graph.add_state(state));
        }
    }

    /// Starts a method with its own intrinsic, for the calls that do not know their target.
    pub(super) fn try_own_intrinsic(&mut self) -> Built<Flow> {
        let method = self.request.method;
        if !self.has_own_intrinsic() {
            return Ok(Flow::Next);
        }
        let arguments = Arguments::from_iter(self.parameters.iter().copied());
        let (result, [answered, declined]) = self.try_intrinsic(method, 0, &arguments)?;
        self.follow(answered, &mut Vec::new(), |this| {
            this.return_from_root(method.result_type().kind().map(|_| result))
        })?;
        self.resume(declined.ok_or(Stop::PathEnded)?);
        Ok(Flow::Next)
    }

    /// Calls what a dispatch table or a method handle has given, after deoptimizing if that is nothing.
    pub(super) fn call_entry(&mut self, entry: Value, arguments: &[Value], resolved: Option<MethodRef>) -> Built<Flow> {
        let none = self.graph.integer(Kind::Long, 0);
        self.check(Cond::Ne, entry, none)?;
        self.invoke(None, &Arguments::from_iter(arguments.iter().copied().chain([entry])), resolved)
    }

    fn invoke(&mut self, method: Option<u16>, arguments: &[Value], resolved: Option<MethodRef>) -> Built<Flow> {
        let bits = self.emit_call(method, arguments)?;
        self.take_result(bits, resolved)
    }

    /// Makes real the objects in all variables, if a debugger may read those during a call or a wait.
    pub(super) fn materialize_variables(&mut self) -> Built {
        let probed = self.frames.iter().filter(|frame| frame.analysis.form.style == Style::Probed);
        let variables = probed.flat_map(|frame| {
            let is_live = |&index: &u16| frame.analysis.liveness.is_live_during(frame.step, Register(index));
            (0..frame.analysis.form.first_temporary.0).filter(is_live).map(|index| frame.base + usize::from(index))
        });
        for index in Vec::from_iter(variables) {
            self.state.registers[index].map(|value| self.materialize(value)).transpose()?;
        }
        Ok(())
    }

    /// A real call, during which the world may stop and objects move.
    pub(super) fn emit_call(&mut self, method: Option<u16>, arguments: &[Value]) -> Built<Value> {
        self.materialize_variables()?;
        let passed = self.pass(arguments)?;
        let state = self.describe(false);
        let kind = self.step().result.map(|(_, kind)| passed_as(kind));
        let call = self.emit(Op::Call(Callee { method, may_be_caught: self.may_be_caught() }), kind, &passed);
        self.graph[call].state = Some(state);
        self.state.clobber();
        self.state.newest = None;
        self.makes_calls = true;
        self.needs_profile |= self.tier == Tier::Profiling;
        self.add_landing_pad()?;
        Ok(call)
    }

    pub(super) fn take_result(&mut self, bits: Value, callee: Option<MethodRef>) -> Built<Flow> {
        let Some((_, kind)) = self.step().result else { return Ok(Flow::Next) };
        if let (Kind::Reference, Some(callee)) = (kind, callee) {
            self.broker.id_of(callee.version());
            self.types.declare(bits, Declaration::Result(callee.id().0));
        }
        let value = self.reinterpret(bits, kind);
        self.define(value)
    }
}
