//! What protects each instruction of a method: handlers, and tests for what is on the class path.

use ijen_classfile::{Bci, ClassFile, Handler, Instruction};
use ijen_runtime::{MethodRef, Thread};

use super::exposure::{Guard, Risk, Risks};
use super::probes::Probes;

/// Each test and each handler costs a pass over the method. Those beyond this number guard nothing.
const MAX_GUARDS: usize = 512;

/// The decoded instructions of a method. The analysis identifies each by its index in the list.
pub struct DecodedMethod<'a> {
    pub instructions: Vec<(Bci, Instruction<'a>)>,
}

impl<'a> DecodedMethod<'a> {
    pub fn of(method: &'a MethodRef) -> Self {
        Self {
            instructions: method.bytecode().iter().flat_map(|code| code.instructions().map_while(Result::ok)).collect(),
        }
    }

    /// The index of the instruction at `bci`.
    pub fn position(&self, bci: Bci) -> usize {
        self.instructions.partition_point(|(at, _)| at.0 < bci.0)
    }

    /// Marks the instructions reachable from `start` by normal control flow, without passing `barrier`.
    fn reachable(&self, start: usize, barrier: usize) -> Vec<bool> {
        let mut seen = vec![false; self.instructions.len()];
        let mut pending = vec![start];
        while let Some(at) = pending.pop() {
            if at == barrier || seen.get(at) != Some(&false) {
                continue;
            }
            seen[at] = true;
            let instruction = &self.instructions[at].1;
            if instruction.falls_through() {
                pending.push(at + 1);
            }
            instruction.for_each_target(|target| pending.push(self.position(target)));
        }
        seen
    }

    /// Whether a handler treats the error as fatal: it exits, or throws on every path.
    fn is_fatal(&self, file: &ClassFile, handler: &Handler) -> bool {
        let start = self.position(handler.handler);
        let exits =
            |index| file.pool.member(index).is_some_and(|it| it.class_name == "java/lang/System" && it.name == "exit");
        let mut straight = self.instructions[start..].iter().take_while(|(_, it)| it.falls_through());
        let reached = self.instructions.iter().zip(self.reachable(start, usize::MAX));
        straight.any(|(_, it)| matches!(it, Instruction::InvokeStatic(index) if exits(*index)))
            || !reached.into_iter().any(|((_, it), is_reached)| is_reached && matches!(it, Instruction::Return(_)))
    }
}

/// A guard for each instruction of `flow`. In a library, what runs only under a condition may need an absent package.
pub fn of(
    t: &mut Thread,
    probes: &mut Probes,
    method: MethodRef,
    decoded: &DecodedMethod<'_>,
    is_library: bool,
) -> Vec<Guard> {
    let mut guards = vec![Guard::default(); decoded.instructions.len()];
    let class = method.class();
    let (Some(code), Some(file)) = (method.bytecode(), class.file()) else { return guards };
    let probe = probes.of_method(t, method);
    let probe_position = probe.bci.map(|bci| decoded.position(bci));
    for handler in code.handlers().take(MAX_GUARDS) {
        let Some(caught) = handler.catch_type.map(|it| file.pool.class_name(it)) else { continue };
        let catches_all =
            (caught == "java/lang/Throwable" || caught == "java/lang/Error") && !decoded.is_fatal(file, &handler);
        let range = decoded.position(handler.start)..decoded.position(handler.end);
        for guard in guards.get_mut(range.clone()).into_iter().flatten() {
            guard.expected = guard.expected | Risks::caught_as(&caught);
            guard.catches_all |= catches_all;
        }
        // Code that runs after a probe succeeds, and not after it fails, is guarded.
        if let Some(start) = probe_position.filter(|position| range.contains(position)) {
            let success = decoded.reachable(start, usize::MAX);
            let failure = decoded.reachable(decoded.position(handler.handler), start);
            add_guard(&mut guards, probe.risks, |at| success[at] && !failure[at]);
        }
    }
    let mut tests = 0;
    for (at, pair) in decoded.instructions.windows(2).enumerate() {
        use Instruction::{If, IfNonNull, IfNull, Load};
        let [(_, source), (_, If(_, target) | IfNull(target) | IfNonNull(target))] = pair else { continue };
        let follows_probe = probe_position.is_some_and(|position| position < at);
        let holds_result = follows_probe && (matches!(source, Load(..)) || probes.looks_up(t, class, source));
        let risks = if holds_result { probe.risks } else { probes.tested_by(t, class, source) };
        if !risks.is_empty() && tests < MAX_GUARDS {
            tests += 1;
            let skipped = decoded.reachable(at + 2, at + 1);
            let taken = decoded.reachable(decoded.position(*target), at + 1);
            add_guard(&mut guards, risks, |at| skipped[at] != taken[at]);
        }
    }
    if is_library {
        let is_conditional = conditional(decoded);
        add_guard(&mut guards, Risks::of(&[Risk::AbsentPackage]), |at| is_conditional[at]);
    }
    guards
}

/// Guards against `risks` each instruction whose index satisfies `applies`.
fn add_guard(guards: &mut [Guard], risks: Risks, applies: impl Fn(usize) -> bool) {
    for (index, guard) in guards.iter_mut().enumerate() {
        if applies(index) {
            guard.expected = guard.expected | risks;
        }
    }
}

/// Marks the instructions that a jump or a return can skip.
fn conditional(decoded: &DecodedMethod<'_>) -> Vec<bool> {
    let mut certain_from = 0;
    let mut marks = Vec::with_capacity(decoded.instructions.len());
    for (bci, instruction) in &decoded.instructions {
        marks.push(bci.0 < certain_from);
        instruction.for_each_target(|target| certain_from = certain_from.max(target.0));
        if matches!(instruction, Instruction::Return(_)) {
            certain_from = u16::MAX;
        }
    }
    marks
}
