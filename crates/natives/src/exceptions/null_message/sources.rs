//! A data-flow analysis that finds which instruction pushed each slot of the operand stack.

use ijen_classfile::{
    BasicType, Bci, Code, Constant, ConstantPool, DynamicRef, Instruction, MemberRef, MethodDescriptor,
};
use smallvec::SmallVec;

/// Past this many recorded slots the analysis stops, and later instructions get a shorter message.
const MAX_SLOTS: usize = 1_000_000;

/// What is known when an instruction starts.
#[derive(Clone, Default)]
struct State {
    /// The source of each slot, unless it depends on the path taken.
    stack: SmallVec<[Option<Bci>; 4]>,
    /// Which of the first 64 variables have been stored to.
    assigned: u64,
}

pub(super) struct Sources<'a> {
    bytecode: &'a [u8],
    states: Vec<Option<State>>,
    recorded_slots: usize,
}

impl<'a> Sources<'a> {
    pub fn of(code: &Code<'a>, pool: &ConstantPool) -> Self {
        let mut sources = Self { bytecode: code.bytecode, states: vec![None; code.bytecode.len()], recorded_slots: 0 };
        sources.merge(Bci(0), State::default());
        for handler in code.handlers() {
            sources.merge(handler.handler, State { stack: [None].into_iter().collect(), assigned: 0 });
        }
        while sources.sweep(pool) {}
        sources
    }

    /// Passes over the code in order; true if another pass would reach instructions that this one had to skip.
    /// As on HotSpot, a loop's body is not visited again for what its end assigns.
    fn sweep(&mut self, pool: &ConstantPool) -> bool {
        let mut bci = Bci(0);
        let mut skipped = false;
        let mut reached_more = false;
        while let Some(state) = self.states.get(bci.index()).cloned() {
            let Ok((instruction, next)) = Instruction::decode(self.bytecode, bci) else { break };
            self.recorded_slots += 1;
            if self.recorded_slots > MAX_SLOTS {
                return false;
            }
            skipped |= state.is_none();
            if let Some(mut after) = state.and_then(|state| state.after(instruction, bci, pool)) {
                instruction.for_each_target(|target| reached_more |= self.merge(target, after.clone()));
                let returns_here = matches!(instruction, Instruction::Jsr(_)) && after.stack.pop().is_some();
                if instruction.falls_through() || returns_here {
                    reached_more |= self.merge(next, after);
                }
            }
            bci = next;
        }
        skipped && reached_more
    }

    /// Merges a predecessor's state into that of an instruction; true if it is the first to reach it.
    fn merge(&mut self, bci: Bci, mut state: State) -> bool {
        let Some(known) = self.states.get_mut(bci.index()).filter(|_| self.recorded_slots <= MAX_SLOTS) else {
            return false;
        };
        self.recorded_slots += state.stack.len();
        for (slot, earlier) in state.stack.iter_mut().zip(known.iter().flat_map(|known| &known.stack)) {
            *slot = slot.filter(|_| slot == earlier);
        }
        state.assigned |= known.as_ref().map_or(0, |known| known.assigned);
        known.replace(state).is_none()
    }

    /// The instruction that pushed the slot that lies `depth` down when the one at `user` starts.
    pub fn source(&self, user: Bci, depth: usize) -> Option<(Bci, Instruction<'a>)> {
        let bci = (*self.states.get(user.index())?.as_ref()?.stack.iter().nth_back(depth)?)?;
        Some((bci, Instruction::decode(self.bytecode, bci).ok()?.0))
    }

    /// Whether a variable may no longer hold the argument that it started with.
    pub fn is_assigned(&self, user: Bci, slot: u16) -> bool {
        let assigned = self.states[user.index()].as_ref().map_or(0, |state| state.assigned);
        assigned.checked_shr(slot.into()).is_none_or(|bits| bits & 1 != 0)
    }
}

impl State {
    /// The state after an instruction; `None` if the code is invalid.
    fn after(mut self, instruction: Instruction<'_>, bci: Bci, pool: &ConstantPool) -> Option<Self> {
        use Instruction::*;
        let (popped, pushed) = match instruction {
            Dup => return self.duplicate(1, 0),
            DupX1 => return self.duplicate(1, 1),
            DupX2 => return self.duplicate(1, 2),
            Dup2 => return self.duplicate(2, 0),
            Dup2X1 => return self.duplicate(2, 1),
            Dup2X2 => return self.duplicate(2, 2),
            Swap => {
                self = self.duplicate(1, 1)?;
                (1, 0)
            }
            Store(kind, slot) => {
                let bits = (1u64 << kind.slots()) - 1;
                self.assigned |= bits.checked_shl(slot.into()).unwrap_or(0);
                (kind.slots(), 0)
            }
            // A cast leaves its operand, and so its source.
            CheckCast(_) => (0, 0),
            _ => instruction.stack_effect(|index| member_slots(pool, index))?,
        };
        self.stack.truncate(self.stack.len().checked_sub(popped)?);
        self.stack.extend(std::iter::repeat_n(Some(bci), pushed));
        Some(self)
    }

    /// Copies the top `count` slots to below the `under` slots beneath them.
    fn duplicate(mut self, count: usize, under: usize) -> Option<Self> {
        let insert_at = self.stack.len().checked_sub(count + under)?;
        let copies: SmallVec<[_; 2]> = self.stack[insert_at + under..].into();
        self.stack.insert_from_slice(insert_at, &copies);
        Some(self)
    }
}

/// The slots of a method's parameters and of its result, or none and those of a field.
pub(super) fn member_slots(pool: &ConstantPool, index: u16) -> Option<(usize, usize)> {
    match pool.constant(index)? {
        Constant::Field(field) => Some((0, BasicType::of(*field.descriptor.first()?).slots())),
        Constant::InvokeDynamic(DynamicRef { descriptor, .. })
        | Constant::Method(MemberRef { descriptor, .. })
        | Constant::InterfaceMethod(MemberRef { descriptor, .. }) => {
            MethodDescriptor::parse(descriptor).map(|it| (it.parameter_slots(), it.result_type().slots()))
        }
        _ => None,
    }
}
