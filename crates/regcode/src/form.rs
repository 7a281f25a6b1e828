//! The register form of a method.

use std::ops::Range;

use ijen_classfile::{BasicType, BinaryOp, Cond, Handler, Kind, NanResult, ShiftOp};
use ijen_runtime::Slot;
use smallvec::SmallVec;

use crate::{ArrayElement, CallRef, PoolIndex, ValueLocation};

/// A slot of the frame, which holds one value of any type. The arguments come first, then the other local variables,
/// then temporaries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Register(pub u16);

impl Register {
    /// Its position in the frame.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// A register of the frame.
    Register(Register),
    /// A constant that is part of the instruction.
    Constant(Slot),
}

/// An index into [`Form::blocks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockId(pub u32);

impl BlockId {
    /// Its position in a table of blocks.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The outcomes of a comparison for which a branch is taken, as a set of the bits below.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcomes(pub u8);

#[allow(missing_docs)]
impl Outcomes {
    pub const LESS: u8 = 1;
    pub const EQUAL: u8 = 2;
    pub const GREATER: u8 = 4;
    /// An operand is NaN.
    pub const UNORDERED: u8 = 8;

    pub(crate) fn of(condition: Cond, nan: NanResult) -> Self {
        let ordered = match condition {
            Cond::Eq => Self::EQUAL,
            Cond::Ne => Self::LESS | Self::GREATER,
            Cond::Lt => Self::LESS,
            Cond::Ge => Self::GREATER | Self::EQUAL,
            Cond::Gt => Self::GREATER,
            Cond::Le => Self::LESS | Self::EQUAL,
        };
        let nan_counts_as = if nan == NanResult::Less { Self::LESS } else { Self::GREATER };
        Self(ordered | if ordered & nan_counts_as != 0 { Self::UNORDERED } else { 0 })
    }

    /// The opposite test, which has all the other outcomes.
    pub fn negated(self) -> Self {
        Self(self.0 ^ 15)
    }

    /// The same test with the operands exchanged.
    pub fn swapped(self) -> Self {
        Self(self.0 & (Self::EQUAL | Self::UNORDERED) | (self.0 & Self::LESS) << 2 | (self.0 & Self::GREATER) >> 2)
    }
}

/// The operation of a [`Step`], with its operands.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Op {
    Move(Operand),
    /// An `ldc` that needs resolving.
    LoadConstant(PoolIndex),
    /// The extra argument of the dynamically linked call that follows.
    LoadAppendix(CallRef),
    Binary(Kind, BinaryOp, Register, Operand),
    Shift(Kind, ShiftOp, Register, Operand),
    Negate(Kind, Register),
    Convert(Kind, BasicType, Register),
    Compare(Kind, NanResult, Register, Register),
    ArrayLength(Register),
    ArrayLoad {
        element: BasicType,
        array: Register,
        index: Operand,
    },
    ArrayStore {
        element: BasicType,
        array: Register,
        index: Operand,
        value: Operand,
    },
    /// `getfield`, or `getstatic` if there is no object.
    GetField {
        field: PoolIndex,
        object: Option<Register>,
    },
    /// `putfield`, or `putstatic` if there is no object.
    PutField {
        field: PoolIndex,
        object: Option<Register>,
        value: Operand,
    },
    /// Any kind of call. `free` is the first register that the caller does not need while the callee runs.
    Call {
        callee: CallRef,
        arguments: SmallVec<[Register; 8]>,
        free: Register,
    },
    /// Stands for a call of `Object.<init>`, which only registers a finalizer.
    Constructed(Register),
    New(PoolIndex),
    /// The register holds the length.
    NewArray(ArrayElement, Register),
    /// The array class, and the length of each dimension.
    NewMultiArray(PoolIndex, SmallVec<[Register; 8]>),
    CheckCast(PoolIndex, Register),
    /// Checks that the receiver of the `invokespecial` that follows implements the current interface.
    CheckReceiver(Register),
    InstanceOf(PoolIndex, Register),
    MonitorEnter(Register),
    MonitorExit(Register),
    /// Enters the monitor of a synchronized method.
    EnterMethodMonitor,
    /// Leaves a synchronized method's monitor, and checks that the method holds no other (JVMS §2.11.10).
    LeaveMonitors,
    /// Runs the body of a native method.
    Native,
    /// Reports the frame to the listeners that watch bytecode.
    Report(Box<[ValueLocation]>),
    /// Lets a debugger stop the frame. Compiled code does nothing here but keep the variables.
    Probe(Probe),
    Throw(Register),
    Return(BasicType, Operand),
    Goto(BlockId),
    Branch {
        kind: Kind,
        outcomes: Outcomes,
        left: Register,
        right: Operand,
        taken: BlockId,
        otherwise: BlockId,
    },
    /// A `tableswitch` or a `lookupswitch`. The cases are sorted by key.
    Switch {
        key: Register,
        cases: Vec<(i32, BlockId)>,
        default: BlockId,
    },
}

/// What a form does besides running its method.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    /// Nothing.
    #[default]
    Plain,
    /// An [`Op::Report`] precedes each bytecode instruction.
    Watched,
    /// It has [`Probe`]s.
    Probed,
}

/// A point at which a debugger can stop a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum Probe {
    /// The method has been entered, and holds its monitor if it is synchronized.
    Entry,
    /// A bytecode instruction is about to run. If it returns or accesses a field, these hold its operands, last first.
    Before([Register; 2]),
    /// A call has returned. Its `count` arguments were in the registers from `first` on, at the probe before this one.
    Returned { first: Register, count: u16 },
    /// A native method is about to return, with any result in this register.
    Exit(Register),
}

impl Probe {
    /// Packs it into three fields of an instruction word.
    pub fn to_fields(self) -> [u16; 3] {
        match self {
            Self::Entry => [0; 3],
            Self::Before([last, other]) => [1, last.0, other.0],
            Self::Returned { first, count } => [2, first.0, count],
            Self::Exit(result) => [3, result.0, 0],
        }
    }

    /// The reverse of [`Probe::to_fields`].
    pub fn from_fields([sort, first, second]: [u16; 3]) -> Self {
        match sort {
            0 => Self::Entry,
            1 => Self::Before([Register(first), Register(second)]),
            2 => Self::Returned { first: Register(first), count: second },
            _ => Self::Exit(Register(first)),
        }
    }
}

/// The registers that hold references at an instruction, as a range of [`Form::references`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Live {
    /// The index of the first.
    pub start: u32,
    /// The number that stay live after the instruction has read its operands. They come first.
    pub lasting: u16,
    /// The number that are live before it, which includes the operands that it consumes.
    pub total: u16,
}

/// An instruction of the register form.
#[derive(Clone, Debug)]
pub struct Step {
    /// The operation and its operands.
    pub op: Op,
    /// The register and the kind of its result, if it has one.
    pub result: Option<(Register, Kind)>,
    /// The offset of the bytecode instruction that it comes from.
    pub bci: u16,
    /// The reference map, which is empty unless a collection can happen at this step.
    pub live: Live,
}

/// A run of steps that ends in a jump, a return or a throw.
#[derive(Clone, Debug)]
pub struct Block {
    /// The offset of its first bytecode instruction.
    pub bci: u16,
    /// Which copy of a subroutine it belongs to; 0 outside any.
    pub subroutine: u16,
    /// Whether it starts an exception handler, which finds the exception in [`Form::first_temporary`].
    pub is_handler: bool,
    /// Its range of [`Form::steps`].
    pub steps: Range<usize>,
}

/// A method in register form. Only reachable code has blocks, and block 0 is the entry.
#[derive(Clone, Debug, Default)]
pub struct Form {
    /// The blocks, in order of discovery.
    pub blocks: Vec<Block>,
    /// The steps of all blocks.
    pub steps: Vec<Step>,
    /// The registers that the steps' [`Live`] lists name.
    pub references: Vec<Register>,
    /// The exception table.
    pub handlers: Vec<Handler>,
    /// The first register after the local variables.
    pub first_temporary: Register,
    /// The number of registers.
    pub registers: u16,
    /// Whether the method can hold a monitor.
    pub uses_monitors: bool,
    /// Whether several `jsr`s share a copy of a subroutine. A register may then be live with a type that depends on the
    /// caller, though it is a reference for all of them or for none.
    pub shares_subroutines: bool,
    /// What it does besides running the method.
    pub style: Style,
}

impl Form {
    /// The blocks in the order of their bytecode, after the entry.
    pub fn layout(&self) -> Vec<BlockId> {
        let mut order: Vec<_> = (0..self.blocks.len() as u32).map(BlockId).collect();
        order[1..].sort_by_key(|&block| self.block(block).bci);
        order
    }

    /// The block with this id.
    pub fn block(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()]
    }

    /// Whether a jump goes backward in the bytecode, and so must poll for a safepoint. Every loop has one that does.
    pub fn is_backward(&self, from: BlockId, to: BlockId) -> bool {
        from.0 != 0 && self.block(to).bci <= self.block(from).bci
    }
}

impl Op {
    /// Whether it can throw, and so has handlers among its successors.
    pub fn may_throw(&self) -> bool {
        match self {
            Self::Binary(Kind::Int | Kind::Long, BinaryOp::Div | BinaryOp::Rem, ..) => true,
            Self::Move(_)
            | Self::Binary(..)
            | Self::Shift(..)
            | Self::Negate(..)
            | Self::Convert(..)
            | Self::Compare(..) => false,
            Self::Return(..) | Self::Goto(_) | Self::Branch { .. } | Self::Switch { .. } => false,
            _ => true,
        }
    }

    /// Calls `visit` with each register that it reads.
    pub fn for_each_input(&self, mut visit: impl FnMut(Register)) {
        let register = |register: &Register| Some(Operand::Register(*register));
        let inputs = match self {
            Self::Move(value) | Self::Return(_, value) => [Some(*value), None, None],
            Self::Binary(_, _, left, right) | Self::Shift(_, _, left, right) | Self::Branch { left, right, .. } => {
                [register(left), Some(*right), None]
            }
            Self::ArrayLoad { array, index, .. } => [register(array), Some(*index), None],
            Self::ArrayStore { array, index, value, .. } => [register(array), Some(*index), Some(*value)],
            Self::Compare(_, _, left, right) => [register(left), register(right), None],
            Self::GetField { object, .. } => [object.map(Operand::Register), None, None],
            Self::PutField { object, value, .. } => [object.map(Operand::Register), Some(*value), None],
            Self::Call { arguments: all, .. } | Self::NewMultiArray(_, all) => {
                return all.iter().copied().for_each(visit);
            }
            Self::Report(locations) => return locations.iter().map(|location| location.value()).for_each(visit),
            Self::Negate(_, it)
            | Self::Convert(_, _, it)
            | Self::ArrayLength(it)
            | Self::Constructed(it)
            | Self::NewArray(_, it)
            | Self::CheckCast(_, it)
            | Self::CheckReceiver(it)
            | Self::InstanceOf(_, it)
            | Self::MonitorEnter(it)
            | Self::MonitorExit(it)
            | Self::Throw(it)
            | Self::Switch { key: it, .. } => [register(it), None, None],
            Self::LoadConstant(_)
            | Self::LoadAppendix(_)
            | Self::New(_)
            | Self::EnterMethodMonitor
            | Self::LeaveMonitors
            | Self::Native
            | Self::Probe(_)
            | Self::Goto(_) => [None; 3],
        };
        for input in inputs {
            if let Some(Operand::Register(register)) = input {
                visit(register);
            }
        }
    }

    /// The blocks that it jumps to.
    pub fn targets(&self) -> SmallVec<[BlockId; 2]> {
        match self {
            Self::Goto(target) => [*target][..].into(),
            Self::Branch { taken, otherwise, .. } => [*taken, *otherwise].into(),
            Self::Switch { cases, default, .. } => cases.iter().map(|case| case.1).chain([*default]).collect(),
            _ => SmallVec::new(),
        }
    }
}
