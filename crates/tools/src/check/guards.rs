//! What protects each instruction of a method: handlers, and tests for what is on the class path.

use ijen_classfile::Instruction;
use ijen_runtime::{MethodRef, Thread};

use super::exposure::{Guard, Risk, Risks};
use super::probes::Probes;
use crate::flow::DecodedMethod;

/// Each test and each handler costs a pass over the method. Those beyond this number guard nothing.
const MAX_GUARDS: usize = 512;

/// A guard for each instruction of a method. In a library, what runs only under a condition may need an absent package.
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
