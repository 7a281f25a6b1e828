//! What protects each instruction of a method: handlers, and tests for what is on the class path.

use ijen_classfile::{Bci, ClassFile, Handler, Instruction};
use ijen_runtime::{MethodRef, Thread};

use super::exposure::{Guard, Risk, Risks};
use super::probes::Probes;

/// Each test and each handler costs a pass over the method. Those beyond this number guard nothing.
const MOST_GUARDS: usize = 512;

/// The instructions of a method, which are known by their positions in this list.
pub struct Flow<'a> {
    pub steps: Vec<(Bci, Instruction<'a>)>,
}

impl<'a> Flow<'a> {
    pub fn of(method: &'a MethodRef) -> Self {
        Self { steps: method.bytecode().iter().flat_map(|code| code.instructions().map_while(Result::ok)).collect() }
    }

    pub fn position(&self, bci: Bci) -> usize {
        self.steps.partition_point(|(at, _)| at.0 < bci.0)
    }

    /// Marks what can follow `start` without an exception, and without passing `barrier`.
    fn reachable(&self, start: usize, barrier: usize) -> Vec<bool> {
        let (mut seen, mut pending) = (vec![false; self.steps.len()], vec![start]);
        while let Some(at) = pending.pop() {
            if at != barrier && seen.get_mut(at).is_some_and(|seen| !std::mem::replace(seen, true)) {
                let instruction = &self.steps[at].1;
                pending.extend(instruction.falls_through().then_some(at + 1));
                instruction.for_each_target(|target| pending.push(self.position(target)));
            }
        }
        seen
    }

    /// Whether a handler gives up: it throws or exits before it returns or jumps back into the method.
    fn gives_up(&self, file: &ClassFile, handler: &Handler) -> bool {
        let start = self.position(handler.handler);
        let exits =
            |index| file.pool.member(index).is_some_and(|it| it.class_name == "java/lang/System" && it.name == "exit");
        let mut straight = self.steps[start..].iter().take_while(|(_, it)| it.falls_through());
        let reached = self.steps.iter().zip(self.reachable(start, usize::MAX));
        straight.any(|(_, it)| matches!(it, Instruction::InvokeStatic(index) if exits(*index)))
            || !reached.into_iter().any(|((_, it), is_reached)| is_reached && matches!(it, Instruction::Return(_)))
    }
}

/// A guard for each instruction of `flow`. In a library, what runs only under a condition may need an absent package.
pub fn of(t: &mut Thread, probes: &mut Probes, method: MethodRef, flow: &Flow<'_>, is_library: bool) -> Vec<Guard> {
    let mut guards = vec![Guard::default(); flow.steps.len()];
    let class = method.class();
    let (Some(code), Some(file)) = (method.bytecode(), class.file()) else { return guards };
    let probe = probes.of_method(t, method);
    let probe_position = probe.bci.map(|bci| flow.position(bci));
    for handler in code.handlers().take(MOST_GUARDS) {
        let Some(caught) = handler.catch_type.map(|it| file.pool.class_name(it)) else { continue };
        let catches_all =
            (caught == "java/lang/Throwable" || caught == "java/lang/Error") && !flow.gives_up(file, &handler);
        let range = flow.position(handler.start)..flow.position(handler.end);
        for guard in guards.get_mut(range.clone()).into_iter().flatten() {
            guard.expected = guard.expected | Risks::caught_as(&caught);
            guard.catches_all |= catches_all;
        }
        // What follows a probe, and does not follow its failure.
        if let Some(start) = probe_position.filter(|position| range.contains(position)) {
            let (success, failure) =
                (flow.reachable(start, usize::MAX), flow.reachable(flow.position(handler.handler), start));
            expect(&mut guards, probe.risks, |at| success[at] && !failure[at]);
        }
    }
    let mut tests = 0;
    for (at, pair) in flow.steps.windows(2).enumerate() {
        use Instruction::{If, IfNonNull, IfNull, Load};
        let [(_, source), (_, If(_, target) | IfNull(target) | IfNonNull(target))] = pair else { continue };
        let follows_probe = probe_position.is_some_and(|position| position < at);
        let holds_answer = follows_probe && (matches!(source, Load(..)) || probes.looks_up(t, class, source));
        let risks = if holds_answer { probe.risks } else { probes.tested_by(t, class, source) };
        if !risks.is_empty() && tests < MOST_GUARDS {
            tests += 1;
            let (skipped, taken) = (flow.reachable(at + 2, at + 1), flow.reachable(flow.position(*target), at + 1));
            expect(&mut guards, risks, |at| skipped[at] != taken[at]);
        }
    }
    if is_library {
        let is_conditional = conditional(flow);
        expect(&mut guards, Risks::of(&[Risk::AbsentPackage]), |at| is_conditional[at]);
    }
    guards
}

fn expect(guards: &mut [Guard], risks: Risks, applies: impl Fn(usize) -> bool) {
    for (_, guard) in guards.iter_mut().enumerate().filter(|(at, _)| applies(*at)) {
        guard.expected = guard.expected | risks;
    }
}

/// Marks the instructions that a jump or a return can skip.
fn conditional(flow: &Flow<'_>) -> Vec<bool> {
    let mut certain_from = 0;
    let mark = |(bci, instruction): &(Bci, Instruction<'_>)| {
        let is_conditional = bci.0 < certain_from;
        instruction.for_each_target(|target| certain_from = certain_from.max(target.0));
        if matches!(instruction, Instruction::Return(_)) {
            certain_from = u16::MAX;
        }
        is_conditional
    };
    flow.steps.iter().map(mark).collect()
}
