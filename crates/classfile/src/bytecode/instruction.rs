//! Instructions in normal form.

use std::fmt;

use super::{LookupSwitch, TableSwitch};
use crate::BasicType;

/// A position in a method's bytecode.
#[derive(Copy, Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bci(pub u16);

impl Bci {
    /// The position as an index into the bytecode.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for Bci {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The type of a value on the operand stack or in a local variable (JVMS §2.11.1).
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the variants are the JVMS's names")]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Kind {
    /// How many slots a value takes.
    #[inline]
    pub const fn slots(self) -> usize {
        self.basic_type().slots()
    }

    /// The basic type of the same name.
    #[inline]
    pub const fn basic_type(self) -> BasicType {
        match self {
            Self::Int => BasicType::Int,
            Self::Long => BasicType::Long,
            Self::Float => BasicType::Float,
            Self::Double => BasicType::Double,
            Self::Reference => BasicType::Reference,
        }
    }
}

/// An operation on two values of one kind. The last three are for `int` and `long` only.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the variants are the JVMS's names")]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
}

/// A shift of an `int` or `long` by an `int`.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum ShiftOp {
    /// `<<`
    Shl,
    /// `>>`
    Shr,
    /// `>>>`
    Ushr,
}

/// The condition of a branch.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the variants are the JVMS's names")]
pub enum Cond {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

impl Cond {
    /// The condition that holds when this one does not.
    pub const fn negated(self) -> Self {
        [Self::Ne, Self::Eq, Self::Ge, Self::Lt, Self::Le, Self::Gt][self as usize]
    }

    /// The same condition with its operands exchanged.
    pub const fn swapped(self) -> Self {
        [Self::Eq, Self::Ne, Self::Gt, Self::Le, Self::Lt, Self::Ge][self as usize]
    }
}

/// What a floating-point comparison gives if an operand is NaN.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum NanResult {
    /// -1: `fcmpl` and `dcmpl`.
    Less,
    /// 1: `fcmpg` and `dcmpg`.
    Greater,
}

/// An instruction with its short, long and wide forms folded and its targets made absolute.
///
/// A target lies inside the method, but perhaps not at the start of an instruction.
/// Indices of constants and of local variables are unchecked.
#[derive(Copy, Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "most variants are the JVMS's names")]
pub enum Instruction<'a> {
    Nop,
    NullConst,
    /// `iconst_<i>`, `bipush` and `sipush`.
    IntConst(i32),
    LongConst(i64),
    FloatConst(f32),
    DoubleConst(f64),
    /// `ldc` and `ldc_w`: a constant of one slot.
    Ldc(u16),
    /// `ldc2_w`: a constant of two slots.
    Ldc2(u16),
    Load(Kind, u16),
    Store(Kind, u16),
    /// `iinc`: a local variable and what to add to it.
    Increment(u16, i16),
    /// Loads an array element. `Byte` serves boolean arrays too.
    ArrayLoad(BasicType),
    /// Stores an array element. `Byte` serves boolean arrays too.
    ArrayStore(BasicType),
    Pop,
    Pop2,
    Dup,
    DupX1,
    DupX2,
    Dup2,
    Dup2X1,
    Dup2X2,
    Swap,
    Binary(Kind, BinaryOp),
    Shift(Kind, ShiftOp),
    Negate(Kind),
    /// Converts from the first type to the second, which may be `Byte`, `Char` or `Short`.
    Convert(Kind, BasicType),
    LongCompare,
    /// Compares two floats or two doubles.
    FloatCompare(Kind, NanResult),
    /// Compares an `int` with zero.
    If(Cond, Bci),
    IfIntCompare(Cond, Bci),
    /// Compares two references, by `Eq` or `Ne`.
    IfRefCompare(Cond, Bci),
    IfNull(Bci),
    IfNonNull(Bci),
    Goto(Bci),
    Jsr(Bci),
    Ret(u16),
    TableSwitch(TableSwitch<'a>),
    LookupSwitch(LookupSwitch<'a>),
    /// Returns a value of this kind; `None` in a `void` method.
    Return(Option<Kind>),
    GetStatic(u16),
    PutStatic(u16),
    GetField(u16),
    PutField(u16),
    InvokeVirtual(u16),
    InvokeSpecial(u16),
    InvokeStatic(u16),
    /// The method, and the number of argument slots that the instruction claims.
    InvokeInterface(u16, u8),
    InvokeDynamic(u16),
    New(u16),
    /// `newarray`: an array of a primitive type.
    NewArray(BasicType),
    /// `anewarray`, with the component class.
    NewRefArray(u16),
    /// `multianewarray`, with the array class and the number of dimensions to make.
    NewMultiArray(u16, u8),
    ArrayLength,
    Throw,
    CheckCast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
}

impl Instruction<'_> {
    /// Whether the next instruction can run directly after this one. After `jsr` it cannot.
    #[inline]
    pub const fn falls_through(&self) -> bool {
        use Instruction::*;
        !matches!(self, Goto(_) | Jsr(_) | Ret(_) | TableSwitch(_) | LookupSwitch(_) | Return(_) | Throw)
    }

    /// Calls `visit` with each position that the instruction names.
    #[inline]
    pub fn for_each_target(&self, mut visit: impl FnMut(Bci)) {
        use Instruction::*;
        match *self {
            If(_, to) | IfIntCompare(_, to) | IfRefCompare(_, to) | IfNull(to) | IfNonNull(to) | Goto(to) | Jsr(to) => {
                visit(to)
            }
            TableSwitch(switch) => switch.targets().chain([switch.default]).for_each(visit),
            LookupSwitch(switch) => switch.cases().map(|(_, to)| to).chain([switch.default]).for_each(visit),
            _ => {}
        }
    }

    /// How many slots it pops, and how many it then pushes. For the constant that it names, `member_slots` gives the
    /// slots of the parameters and of the result; a field has only a result.
    pub fn stack_effect(&self, member_slots: impl FnOnce(u16) -> Option<(usize, usize)>) -> Option<(usize, usize)> {
        use Instruction::*;
        Some(match *self {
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
            PutStatic(index) => (member_slots(index)?.1, 0),
            PutField(index) => (1 + member_slots(index)?.1, 0),
            GetStatic(index) | InvokeStatic(index) | InvokeDynamic(index) => member_slots(index)?,
            GetField(index) | InvokeVirtual(index) | InvokeSpecial(index) | InvokeInterface(index, _) => {
                member_slots(index).map(|(parameters, result)| (1 + parameters, result))?
            }
            NewArray(_) | NewRefArray(_) | ArrayLength | CheckCast(_) | InstanceOf(_) => (1, 1),
            NewMultiArray(_, dimensions) => (dimensions.into(), 1),
        })
    }
}
