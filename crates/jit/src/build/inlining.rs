//! Deciding what to inline, by its size and by how often its call runs.

use std::rc::Rc;

use ijen_codecache::convention::MAX_INLINED_SLOTS;
use ijen_ir::{Op, Value};
use ijen_regcode::frame::HEADER_WORDS;
use ijen_regcode::library::{self, InliningHint};
use ijen_runtime::MethodRef;

use super::{Builder, Built, Flow};
use crate::broker::code_of;
use crate::method_state::{MethodState, Tier};

/// The longest bytecode that is shorter than a call of it.
const TRIVIAL: usize = 8;
/// The longest bytecode that is inlined at any call that is not rare, and at one that is hot.
const SMALL: usize = 35;
const LARGE: usize = 325;
/// A call is rare or hot by how often it runs for each run of the compiled code.
const RARE: f32 = 0.01;
const HOT: f32 = 0.15;
/// A method whose own optimized code is larger than this gains little, and makes its callers large.
const MAX_COMPILED_SIZE: u32 = 1500;
/// The nodes of a graph at which each sort of inlining stops.
const PROFILING_BUDGET: usize = 1_500;
const LARGE_BUDGET: usize = 3_000;
const SMALL_BUDGET: usize = 6_000;
const FORCED_BUDGET: usize = 15_000;
/// The deepest nesting, without the frames of method handles and with them.
const MAX_DEPTH: usize = 15;
const MAX_FRAMES: usize = 80;

type Verdict = Result<&'static str, &'static str>;

impl Builder<'_, '_> {
    /// Whether a method is inlined at the present step, where it takes `share` of the runs, and why.
    fn judge(&mut self, method: MethodRef, arguments: &[Value], share: f32) -> Verdict {
        let length = method.bytecode().ok_or("native")?.bytecode.len();
        let code = code_of(&method).ok_or("never run")?;
        let hint = library::inlining_hint(&method);
        let nodes = self.graph.nodes.len();
        let frequency = self.frequency() * share;
        let own_frames = self.frames.iter().filter(|frame| !library::is_method_handle_code(&frame.analysis.method));
        let is_known = |&argument: &Value| matches!(self.graph[argument].op, Op::Virtual(_) | Op::Object(_));
        let has_virtual_argument = arguments.iter().any(|&argument| self.state.object(argument).is_some());
        let verdict = match hint {
            _ if !self.settings.inlines || !self.settings.filter.inlines(method) => Err("excluded"),
            _ if code.is_armed() => Err("debugged"),
            _ if self.frames.len() >= MAX_FRAMES || nodes > FORCED_BUDGET => Err("no budget"),
            Some(InliningHint::Never | InliningHint::Interpret) => Err("marked"),
            Some(InliningHint::Always) if frequency >= RARE / 8.0 || length <= SMALL => Ok("marked"),
            _ if self.frames.iter().filter(|frame| frame.analysis.method == method).count()
                > usize::from(self.tier == Tier::Optimizing) =>
            {
                Err("recursive")
            }
            _ if length <= TRIVIAL => Ok("trivial"),
            _ if own_frames.count() >= MAX_DEPTH => Err("too deep"),
            _ if frequency < RARE => Err("rare"),
            _ if self.tier == Tier::Profiling => {
                (length <= SMALL && nodes < PROFILING_BUDGET).then_some("small").ok_or("too large")
            }
            _ if MethodState::of(code).optimized_size()
                > MAX_COMPILED_SIZE * if arguments.iter().any(is_known) { 2 } else { 1 } =>
            {
                Err("compiled large")
            }
            _ if length <= SMALL => (nodes < SMALL_BUDGET).then_some("small").ok_or("no budget"),
            _ if length > LARGE => Err("too large"),
            _ if frequency < if has_virtual_argument { HOT / 4.0 } else { HOT } => Err("not hot"),
            _ => (nodes < LARGE_BUDGET).then_some("hot").ok_or("no budget"),
        }?;
        let registers = self.analyses.of(code).map_err(|_| "not compilable")?.form.registers;
        let slots = self.state.registers.len() + usize::from(registers) + HEADER_WORDS * (self.frames.len() + 1);
        if slots < MAX_INLINED_SLOTS { Ok(verdict) } else { Err("frames too large") }
    }

    /// Whether testing for this callee is better than a call through a table.
    pub(super) fn gains_from_knowing(&mut self, method: MethodRef, arguments: &[Value], share: f32) -> bool {
        code_of(&method).is_some_and(|code| code.intrinsic().is_some()) || self.judge(method, arguments, share).is_ok()
    }

    pub(super) fn decide_inlining(&mut self, method: MethodRef, arguments: &[Value]) -> bool {
        let verdict = self.judge(method, arguments, 1.0);
        if self.settings.logs_inlining {
            let decision = verdict.map_or_else(|why| format!("called: {why}"), |why| format!("inlined: {why}"));
            let (indent, bci, frequency) = (2 * self.frames.len(), self.step().bci, self.frequency());
            self.inlining_log.push(format!(
                "{:indent$}@{bci} {} ×{frequency:.3} {decision}",
                "",
                crate::log::name_of(method)
            ));
        }
        verdict.is_ok()
    }

    pub(super) fn inline(&mut self, method: MethodRef, arguments: &[Value]) -> Built<Flow> {
        self.drop_own_dead(false);
        self.push_frame(method)?;
        let base = self.frame().base;
        for (index, &argument) in arguments.iter().enumerate() {
            self.state.registers[base + index] = Some(self.state.current(argument));
        }
        let start = self.suspend();
        self.frame_mut().pending[0].push(start);
        self.build_regions(&Rc::clone(&self.frame().analysis).regions)?;
        Ok(Flow::Fork(self.frames.pop().map_or(Vec::new(), |frame| frame.returns)))
    }
}
