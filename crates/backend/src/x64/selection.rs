//! What the instructions of x86-64 need for each node, and which loads they do themselves.

use fixedbitset::FixedBitSet;
use ijen_codecache::convention::{ARGUMENT_SLOTS, ARGUMENTS, HEAP, THREAD};
use ijen_ir::simd::Simd;
use ijen_ir::{BasicType, Binary, Cond, Graph, Kind, Op, Schedule, Unary, Value};

use super::Features;
use super::assembler::{RCX, RDX};
use crate::machine::{Constraints, Machine, Need, Register, RegisterSet};

/// Those that carry no argument come first. `rax` and `xmm15` are for scratch.
const GENERAL: [u8; 12] = [5, 3, 12, 13, 11, 10, 9, 8, 7, 1, 2, 6];
const FLOATING: [u8; 15] = [16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30];
const ALL: RegisterSet = RegisterSet(RegisterSet::of(&GENERAL).0 | RegisterSet::of(&FLOATING).0);
/// What a Rust function may overwrite: all but `rbx`, `rbp`, `r12` and `r13`.
const CALLER_SAVED: RegisterSet = RegisterSet(ALL.0 & !RegisterSet::of(&[3, 5, 12, 13]).0);
/// The arguments of a Rust function after the context: `rsi`, `rdx`, `rcx`, `r8`, `r9`.
pub(super) const HELPER_ARGUMENTS: [u8; 5] = [6, 2, 1, 8, 9];

pub(crate) struct Selection<'a> {
    graph: &'a Graph,
    pub(super) features: Features,
    /// The loads that are operands of the next node's instruction.
    fused: FixedBitSet,
}

impl<'a> Selection<'a> {
    pub fn new(graph: &'a Graph, schedule: &Schedule, features: Features) -> Self {
        let mut uses = vec![0u8; graph.nodes.len()];
        let mut is_state_seen = vec![false; graph.states.len()];
        for &value in schedule.order.iter().flat_map(|&block| graph[block].phis.iter().chain(&graph[block].nodes)) {
            let states = graph
                .frames(graph[value].state)
                .take_while(|it| !std::mem::replace(&mut is_state_seen[it.0 as usize], true));
            for input in graph[value].inputs.iter().chain(states.flat_map(|state| &graph[state].values)) {
                uses[input.index()] = uses[input.index()].saturating_add(1);
            }
        }
        let mut fused = FixedBitSet::with_capacity(graph.nodes.len());
        for pair in schedule.order.iter().flat_map(|&block| graph[block].nodes.windows(2)) {
            if uses[pair[0].index()] == 1 && can_fuse(graph, pair[0], pair[1]) {
                fused.insert(pair[0].index());
            }
        }
        Self { graph, features, fused }
    }

    pub(super) fn is_fused(&self, value: Value) -> bool {
        self.fused.contains(value.index())
    }

    /// Whether a selection gives 1 or 0, which takes no registers.
    pub(super) fn is_truth(&self, select: Value) -> bool {
        let inputs = &self.graph[select].inputs;
        matches!([inputs[2], inputs[3]].map(|it| self.graph.number(it)), [Some(1), Some(0)] | [Some(0), Some(1)])
    }

    fn test_needs(&self, cond: Cond, x: Value, y: Value) -> [Need; 2] {
        use Cond::*;
        match cond {
            Answered | Declined => [Need::Anywhere(None); 2],
            Eq | Ne if self.graph.is_floating_point(x) => [Need::Operand; 2],
            Lt | Le | NotLt | NotLe if self.graph.is_floating_point(x) => [Need::Operand, Need::Register],
            _ if self.graph.is_floating_point(x) => [Need::Register, Need::Operand],
            SumFits | SumOverflows | DifferenceFits | DifferenceOverflows | ProductFits | ProductOverflows => {
                [Need::Operand; 2]
            }
            _ if self.is_fused(x) => [Need::Register, Need::RegisterOrImmediate],
            _ if self.is_immediate(y, Need::Operand) && !self.graph[x].op.floats() => [Need::Operand; 2],
            _ => [Need::Register, Need::Operand],
        }
    }
}

/// Whether a node's instruction can do the work of the load before it.
fn can_fuse(graph: &Graph, load: Value, user: Value) -> bool {
    let Op::Load(access) = graph[load].op else { return false };
    let inputs = &graph[user].inputs;
    // The handler for a missing page steps over plain moves only.
    if graph[load].inputs.len() != 1 || access.is_opaque() || !inputs.contains(&load) {
        return false;
    }
    match graph[user].op {
        Op::Guard(cond, _) | Op::Branch(cond) if access.memory.size() < 4 => {
            let is_byte = matches!(access.memory, BasicType::Boolean | BasicType::Byte);
            is_byte
                && matches!(cond, Cond::Eq | Cond::Ne)
                && graph.number(inputs[1]).is_some_and(|it| i8::try_from(it).is_ok())
        }
        Op::Guard(..) | Op::Branch(_) => !graph.is_floating_point(load),
        Op::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::And | Binary::Or | Binary::Xor) => {
            access.memory.size() >= 4
        }
        _ => false,
    }
}

impl Machine for Selection<'_> {
    fn registers_for(&self, value: Value) -> &'static [u8] {
        if self.graph.is_floating_point(value) { &FLOATING } else { &GENERAL }
    }

    fn general_registers(&self) -> &'static [u8] {
        &GENERAL
    }

    fn fixed_register(&self, value: Value) -> Option<Register> {
        Some(Register(match self.graph[value].op {
            Op::Parameter(index) => ARGUMENTS[usize::from(index)],
            Op::ParameterSlots => ARGUMENT_SLOTS,
            Op::Thread => THREAD,
            Op::HeapBase => HEAP,
            _ => return None,
        }))
    }

    fn is_immediate(&self, value: Value, need: Need) -> bool {
        need != Need::Register
            && match self.graph[value].op {
                // It is read from the code's pool.
                Op::Constant(_) if self.graph.is_floating_point(value) => need == Need::Operand,
                Op::Constant(_) => self.graph.number(value).is_some_and(|number| i32::try_from(number).is_ok()),
                op => matches!(op, Op::Object(_)),
            }
    }

    fn constraints(&self, value: Value) -> Option<Constraints> {
        use Need::{Anywhere, Operand, RegisterOrImmediate};
        if self.is_fused(value) {
            return None;
        }
        let node = &self.graph[value];
        let inputs = &node.inputs;
        let mut constraints = Constraints::default();
        let mut needs = [Need::Register; 5];
        let mut passed_in: &[u8] = &[];
        match node.op {
            Op::Guard(cond, _) | Op::Branch(cond) => {
                needs[..2].copy_from_slice(&self.test_needs(cond, inputs[0], inputs[1]))
            }
            Op::Select(cond) => {
                needs[..2].copy_from_slice(&self.test_needs(cond, inputs[0], inputs[1]));
                if self.is_truth(value) {
                    needs[2..].fill(Anywhere(None));
                }
            }
            Op::Binary(op)
                if op.divides() && !self.graph.is_floating_point(value)
                    || matches!(op, Binary::MulHigh | Binary::UnsignedMulHigh) =>
            {
                needs[0] = Anywhere(None);
                constraints.reserved = RegisterSet::of(&[RDX.0]);
            }
            Op::Binary(op @ (Binary::Shl | Binary::Shr | Binary::Ushr | Binary::RotateRight)) => {
                needs[1] = RegisterOrImmediate;
                if self.graph.number(inputs[1]).is_none() && (op == Binary::RotateRight || !self.features.bmi2) {
                    constraints.reserved = RegisterSet::of(&[RCX.0]);
                }
            }
            Op::Binary(Binary::Min | Binary::Compress | Binary::Expand) => {}
            Op::Simd(Simd::Shift(..)) => needs[1] = RegisterOrImmediate,
            Op::Binary(_) => needs[..2].fill(Operand),
            Op::Unary(Unary::Convert) => constraints.writes_early = self.graph.is_floating_point(inputs[0]),
            Op::Store(_) => needs[0] = RegisterOrImmediate,
            Op::CompareExchange(_) => {
                needs[1] = Anywhere(None);
                constraints.writes_early = true;
            }
            Op::Exchange(_) | Op::FetchAdd(_) => {
                needs[0] = Anywhere(None);
                constraints.writes_early = true;
            }
            Op::ShortRun(op) => {
                if !self.features.masks {
                    constraints.reserved = super::unmasked_runs::reserved(op, self.graph.number(inputs[0]));
                    if op.written().is_some() {
                        needs[0] = RegisterOrImmediate;
                    }
                    constraints.writes_early = true;
                }
                for index in [2, 4]
                    .into_iter()
                    .filter(|&index| inputs.get(index).is_some_and(|&it| self.graph.number(it) == Some(0)))
                {
                    needs[index] = RegisterOrImmediate;
                }
            }
            Op::Itable(_) | Op::Allocate { .. } => constraints.writes_early = true,
            Op::AllocateArray { .. } => {
                needs[0] = RegisterOrImmediate;
                constraints.writes_early = true;
            }
            Op::VectorLoop(index) => {
                return Some(super::vectors::constraints(&self.graph.vector_loops[index as usize], inputs));
            }
            Op::Switch(_) => constraints.needs_temporary = true,
            Op::Lock | Op::Unlock | Op::KeepAlive | Op::CountClass(_) | Op::Return | Op::Throw { .. } => {
                needs[0] = Anywhere(None)
            }
            Op::Call(_) => (constraints.clobbered, passed_in) = (ALL, &ARGUMENTS),
            Op::CallHelper(_) => (constraints.clobbered, passed_in) = (CALLER_SAVED, &HELPER_ARGUMENTS),
            Op::CallIntrinsic(_) => constraints.clobbered = CALLER_SAVED,
            _ => {}
        }
        let is_call = constraints.clobbered != RegisterSet::default();
        constraints.operands.extend(inputs.iter().enumerate().map(|(index, &input)| {
            if is_call {
                (input, Anywhere(passed_in.get(index).map(|&number| Register(number))))
            } else if self.is_fused(input) {
                (self.graph[input].inputs[0], Need::Register)
            } else {
                (input, needs[index])
            }
        }));
        debug_assert!(!is_call || node.kind.is_none_or(|kind| !matches!(kind, Kind::Float | Kind::Double)));
        Some(constraints)
    }
}
