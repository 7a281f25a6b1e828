//! Computing `max_stack` and `max_locals`. Invalid code gets some answer, for the verifier to refuse.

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

/// Follows every path once: in valid code, the depth at an instruction is the same on all of them.
pub(super) fn max_stack(code: &[u8], handlers: &[u16], pool: &PoolBuilder) -> usize {
    let mut pending: Vec<_> = handlers.iter().map(|&handler| (Bci(handler), 1)).chain([(Bci(0), 0)]).collect();
    let mut seen = vec![false; code.len()];
    // Unreachable code is type-checked too, so it gets a turn at the end.
    let mut starts = Instructions::new(code).flatten().map(|(bci, _)| (bci, 0));
    let mut max = 0;
    while let Some((bci, before)) = pending.pop().or_else(|| starts.next()) {
        max = max.max(before);
        if seen.get_mut(bci.index()).is_none_or(|seen| std::mem::replace(seen, true)) {
            continue;
        }
        let Ok((instruction, next)) = Instruction::decode(code, bci) else { continue };
        let (popped, pushed) = effect(instruction, pool);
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

/// How many slots an instruction pops, and how many it then pushes.
fn effect(instruction: Instruction<'_>, pool: &PoolBuilder) -> (usize, usize) {
    match instruction {
        Nop | Increment(..) | Goto(_) | Ret(_) | Return(None) => (0, 0),
        NullConst | IntConst(_) | FloatConst(_) | Ldc(_) | Jsr(_) | New(_) => (0, 1),
        LongConst(_) | DoubleConst(_) | Ldc2(_) => (0, 2),
        Load(kind, _) => (0, kind.slots()),
        Store(kind, _) | Return(Some(kind)) => (kind.slots(), 0),
        ArrayLoad(element) => (2, element.slots()),
        ArrayStore(element) => (2 + element.slots(), 0),
        Pop | If(..) | IfNull(_) | IfNonNull(_) | TableSwitch(_) | LookupSwitch(_) => (1, 0),
        Throw | MonitorEnter | MonitorExit => (1, 0),
        Pop2 | IfIntCompare(..) | IfRefCompare(..) => (2, 0),
        Dup => (1, 2),
        DupX1 => (2, 3),
        DupX2 => (3, 4),
        Dup2 => (2, 4),
        Dup2X1 => (3, 5),
        Dup2X2 => (4, 6),
        Swap => (2, 2),
        Binary(kind, _) => (2 * kind.slots(), kind.slots()),
        Shift(kind, _) => (kind.slots() + 1, kind.slots()),
        Negate(kind) => (kind.slots(), kind.slots()),
        Convert(from, to) => (from.slots(), to.slots()),
        LongCompare => (4, 1),
        FloatCompare(kind, _) => (2 * kind.slots(), 1),
        PutStatic(index) => (pool.slots(index).result, 0),
        PutField(index) => (1 + pool.slots(index).result, 0),
        GetStatic(index) | InvokeStatic(index) | InvokeDynamic(index) => {
            (pool.slots(index).parameters, pool.slots(index).result)
        }
        GetField(index) | InvokeVirtual(index) | InvokeSpecial(index) | InvokeInterface(index, _) => {
            (1 + pool.slots(index).parameters, pool.slots(index).result)
        }
        NewArray(_) | NewRefArray(_) | ArrayLength | CheckCast(_) | InstanceOf(_) => (1, 1),
        NewMultiArray(_, dimensions) => (dimensions.into(), 1),
    }
}
