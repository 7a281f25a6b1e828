//! Computing `max_stack` and `max_locals`. For invalid code the result is arbitrary.

use super::PoolBuilder;
use crate::Instruction::{self, *};
use crate::{Bci, Instructions};

pub(super) fn max_locals(code: &[u8]) -> usize {
    let ends = Instructions::new(code).flatten().map(|(_, instruction)| match instruction {
        Load(kind, slot) | Store(kind, slot) => usize::from(slot) + kind.slots(),
        Increment(slot, _) | Ret(slot) => usize::from(slot) + 1,
        _ => 0,
    });
    ends.max().unwrap_or(0)
}

/// Computes the stack depth by visiting each instruction once: in valid code it is the same on every path.
pub(super) fn max_stack(code: &[u8], handlers: &[u16], pool: &PoolBuilder) -> usize {
    let mut pending: Vec<_> = handlers.iter().map(|&handler| (Bci(handler), 1)).chain([(Bci(0), 0)]).collect();
    let mut seen = vec![false; code.len()];
    // Unreachable code is type-checked too, so it is visited last.
    let mut starts = Instructions::new(code).flatten().map(|(bci, _)| (bci, 0));
    let mut max = 0;
    while let Some((bci, before)) = pending.pop().or_else(|| starts.next()) {
        max = max.max(before);
        if seen.get_mut(bci.index()).is_none_or(|seen| std::mem::replace(seen, true)) {
            continue;
        }
        let Ok((instruction, next)) = Instruction::decode(code, bci) else { continue };
        let (popped, pushed) = instruction
            .stack_effect(|index| Some(pool.slots(index)).map(|it| (it.parameters, it.result)))
            .unwrap_or_default();
        let after = usize::saturating_sub(before, popped) + pushed;
        instruction.for_each_target(|target| pending.push((target, after)));
        match instruction {
            Jsr(_) => pending.push((next, before)),
            _ if instruction.falls_through() => pending.push((next, after)),
            _ => {}
        }
    }
    max
}
