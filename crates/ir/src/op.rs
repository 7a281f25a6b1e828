//! The operations of nodes.

use ijen_classfile::BasicType;

use crate::Value;
use crate::simd::{Extent, Simd};

/// What a node does. Each variant lists its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The bits of a number, or null.
    Constant(u64),
    /// An object of the compilation's list.
    Object(u16),
    /// An address that is known only when the code is installed.
    Address(Symbol),
    /// The address of the current thread's context.
    Thread,
    /// The address that references count from.
    HeapBase,
    /// The identity of an object that has not been allocated. Only frame states refer to it.
    Virtual(u32),

    /// An argument that arrives in a register. Floating-point ones arrive as their bits.
    Parameter(u8),
    /// The address of the 8-byte slots that hold all arguments, or the frame of an on-stack replacement.
    ParameterSlots,
    /// One input for each predecessor.
    Phi,
    /// The exception that has led to this block, whose first node it is.
    Caught,

    /// `[x]`.
    Unary(Unary),
    /// `[x, y]`. A divisor is not zero.
    Binary(Binary),
    /// `[x, y, z]`: `x * y + z`, rounded once.
    FusedMultiplyAdd,
    /// `[x, y, if_true, if_false]`. The result is not a floating-point number.
    Select(Cond),
    /// `[object]`: the id of its class, or 0 for null.
    ClassId,
    /// `[id]`: the address of the class's entry in the class table.
    ClassEntry,
    /// `[entry]`: where the class has its itable for this interface, or 0. The class is not 0.
    Itable(u32),
    /// `[id, other id]`: 1 if the first class is a subtype of the second, and else 0. Neither is 0.
    IsSubtype,

    /// `[base, index?]`. A base is a reference or an address.
    Load(Access),
    /// `[array, index?]`: the address that a load would read. It must not be live at a safepoint.
    ElementAddress(Access),
    /// `[value, base, index?]`.
    Store(Access),
    /// `[value, holder, index?]`: the collector's barrier, after the store of a reference.
    Barrier(Access),
    /// `[count, array, index, …]`: works on that many elements, which the arrays have, with no barrier.
    ShortRun(ShortRun),
    /// `[new, expected, base, index]`: the value that was found. Here and in the next two, the bits beyond those in memory
    /// are undefined.
    CompareExchange(Access),
    /// `[new, base, index]`: the old value.
    Exchange(Access),
    /// `[addend, base, index]`: the old value.
    FetchAdd(Access),
    /// No access moves across it.
    Fence {
        /// Whether the processor must order earlier stores before later loads too.
        is_full: bool,
    },
    /// Tells the processor that this is a loop that waits for another.
    SpinWait,

    /// Runs this one of [`crate::Graph::vector_loops`], which lists the inputs. The result is how many iterations it has run.
    VectorLoop(u32),
    /// The total that a vector loop has left in this register. Only others of these stand between the two.
    VectorTotal(u8),
    /// An operation on vectors that are values.
    Simd(Simd),
    /// `[mask?, base, index?]`: a vector with the bytes from that address on.
    LoadVector(Access, Extent),
    /// `[vector, mask?, base, index?]`.
    StoreVector(Access, Extent),

    /// `[object]`: keeps it reachable up to here.
    KeepAlive,

    /// A zeroed instance. It is young, and so needs no barrier until the next safepoint.
    Allocate {
        /// The id of its class.
        class: u32,
        /// Its size, in the heap's units.
        units: u32,
    },
    /// `[length]`: like `Allocate`. A negative length deoptimizes.
    AllocateArray {
        /// The id of the array class.
        class: u32,
        /// The base-2 logarithm of an element's size.
        shift: u8,
    },
    /// `[object]`: enters the monitor of an object that is not null.
    Lock,
    /// `[object]`: leaves the monitor that this code has entered last.
    Unlock,

    /// `[x, y]`: deoptimizes unless the condition holds.
    Guard(Cond, Trap),
    /// Lets the thread stop, and checks the native stack.
    Poll,
    /// Adds one to the counter at this offset of the profile.
    Count(u32),
    /// `[id]`: adds a class to the type profile at this offset.
    CountClass(u32),
    /// Takes this much from the profile's countdown, and tells the compiler when that runs out.
    Tick(u8),

    /// `[arguments…]`, none of them floating-point, and then the entry unless the callee names a method.
    Call(Callee),
    /// `[arguments…]`: the Rust body of this method of the compilation's list. The next node tests [`Cond::Answered`].
    CallIntrinsic(u16),
    /// `[arguments…]`: a function of the runtime that cannot collect.
    CallHelper(Helper),

    /// Ends a block with one successor.
    Goto,
    /// Ends the block before a loop. A check that is hoisted there takes its frame state and this trap.
    EnterLoop(Trap),
    /// `[x, y]`: the first successor if the condition holds, and else the second.
    Branch(Cond),
    /// `[index]`: the successor at that index of this table of [`crate::Graph::tables`]. The index is in range.
    Switch(u32),
    /// Follows a call: the first successor if that returns, and the second if it throws.
    MayThrow,
    /// `[value?]`, which is not floating-point.
    Return,
    /// `[exception]`: passes it to the interpreter if the frame state may have a handler, and else to the caller.
    Throw {
        /// Whether some frame of the state has a handler that has not been tried.
        may_be_caught: bool,
    },
    /// Leaves the rest to the interpreter.
    Deoptimize(Trap),
}

/// Tells the compiler why its code has deoptimized. The number is the compiler's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Trap(pub u32);

impl Trap {
    /// An exception or another event, for which new code would do no better.
    pub const EVENT: Self = Self(0);
}

/// An operation on as few elements of each array as the back end allows. A search gives an index from the start of the
/// run, or else one that is at least the count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShortRun {
    /// `[…, source, index]`. The two may overlap.
    Copy(BasicType),
    /// `[…, source, index]`: from unsigned bytes to `char`s.
    Widen,
    /// `[…, source, index]`: from `char`s to bytes, up to the first that is greater than this, which it finds. It reads
    /// each `char` once.
    Narrow(u8),
    /// `[…, other, index]`: finds the first element that differs.
    Mismatch(BasicType),
    /// `[…, number]`: finds the first `byte` or `char` with these low bits.
    Find(BasicType),
    /// `[…, number]`: finds the first `byte` or `char` that, without a sign, is greater.
    FindAbove(BasicType),
}

impl ShortRun {
    /// The elements that it writes, if any.
    pub fn written(self) -> Option<Access> {
        let element = match self {
            Self::Copy(element) => element,
            Self::Widen => BasicType::Char,
            Self::Narrow(_) => BasicType::Byte,
            Self::Mismatch(_) | Self::Find(_) | Self::FindAbove(_) => return None,
        };
        Some(Access::new(element, 0, Alias::Elements(element)))
    }
}

/// What a call runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Callee {
    /// A method of the compilation's list; `None` if the last input is the callee's entry.
    pub method: Option<u16>,
    /// Whether some frame of the call's state has an exception handler.
    pub may_be_caught: bool,
}

/// Something whose address differs from run to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// The entry of a method of the compilation's list, as dispatch tables hold it.
    Entry(u16),
    /// What the compiler has for this number of a [`Helper`].
    Helper(u8),
}

/// A function of the runtime, which takes the thread's context before its arguments. The number is the compiler's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Helper {
    /// Tells the functions apart.
    pub number: u8,
    /// Whether it neither writes memory nor reads any that changes.
    pub is_pure: bool,
}

/// An operation on one number. The node's kind is that of the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Unary {
    Negate,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Rint,
    LeadingZeros,
    TrailingZeros,
    BitCount,
    ReverseBytes,
    ToByte,
    ToShort,
    ToChar,
    /// Between two kinds of number, as the JVM's instructions convert.
    Convert,
    /// From an `int` to a `long`, without a sign.
    ZeroExtend,
    /// Between an integer and a floating-point number of the same size.
    Bits,
    /// From the low bits of an `int`, which are a binary16 number, to a `float`. A NaN has no particular bits.
    FromHalf,
    /// The opposite, which gives a `short`.
    ToHalf,
}

/// An operation on two numbers, with Java's meaning. A shift's distance is an `int`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    /// Of integers only.
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Ushr,
    RotateRight,
    UnsignedDiv,
    UnsignedRem,
    /// Of `long`s only, as is the next.
    MulHigh,
    UnsignedMulHigh,
    /// Of floating-point numbers only. A NaN has no particular bits.
    Min,
    /// Packs the bits that the second operand selects. The next does the opposite.
    Compress,
    Expand,
}

impl Binary {
    /// Whether the operands may be exchanged.
    pub fn is_commutative(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor | Self::MulHigh | Self::UnsignedMulHigh)
    }

    /// Whether it divides integers, which relies on an earlier check of the divisor.
    pub fn divides(self) -> bool {
        matches!(self, Self::Div | Self::Rem | Self::UnsignedDiv | Self::UnsignedRem)
    }
}

/// A test of two values of one kind. If a number is NaN, only `Ne` and the `Not…` tests hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Cond {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
    Below,
    AboveOrEqual,
    Above,
    BelowOrEqual,
    NotLt,
    NotGe,
    NotGt,
    NotLe,
    /// The two have no bit in common.
    Disjoint,
    Overlapping,
    /// The exact sum fits the kind.
    SumFits,
    SumOverflows,
    DifferenceFits,
    DifferenceOverflows,
    ProductFits,
    ProductOverflows,
    /// The intrinsic that is the first value has given a result. The second value is the same.
    Answered,
    Declined,
}

impl Cond {
    /// The opposite test.
    pub fn negated(self, is_floating: bool) -> Self {
        use Cond::*;
        const INTEGER: [(Cond, Cond); 10] = [
            (Eq, Ne),
            (Lt, Ge),
            (Gt, Le),
            (Below, AboveOrEqual),
            (Above, BelowOrEqual),
            (Disjoint, Overlapping),
            (SumFits, SumOverflows),
            (DifferenceFits, DifferenceOverflows),
            (ProductFits, ProductOverflows),
            (Answered, Declined),
        ];
        const FLOATING: [(Cond, Cond); 5] = [(Eq, Ne), (Lt, NotLt), (Ge, NotGe), (Gt, NotGt), (Le, NotLe)];
        let pairs = if is_floating && !matches!(self, Answered | Declined) { &FLOATING[..] } else { &INTEGER[..] };
        let &(first, second) = pairs.iter().find(|pair| pair.0 == self || pair.1 == self).expect("it fits the kind");
        if self == first { second } else { first }
    }

    /// The same test with the operands exchanged, if there is one.
    pub fn swapped(self) -> Option<Self> {
        use Cond::*;
        Some(match self {
            Lt => Gt,
            Gt => Lt,
            Ge => Le,
            Le => Ge,
            Below => Above,
            Above => Below,
            AboveOrEqual => BelowOrEqual,
            BelowOrEqual => AboveOrEqual,
            NotLt => NotGt,
            NotGt => NotLt,
            NotGe => NotLe,
            NotLe => NotGe,
            DifferenceFits | DifferenceOverflows => return None,
            _ => self,
        })
    }
}

/// A condition with its two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Test(pub Cond, pub Value, pub Value);

/// How memory is read or written. The address is the base, plus the index times `1 << shift`, plus the offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Access {
    pub memory: BasicType,
    pub offset: i32,
    pub shift: u8,
    pub alias: Alias,
}

/// Which accesses may touch the same memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alias {
    /// Memory that no store changes once it can be read.
    Immutable,
    /// A field of the class with this id, which the offset tells from its others.
    Field(u32),
    /// Like `Field`, for a load of one that only its constructor writes.
    FinalField(u32),
    /// The elements of arrays. `boolean`s count as `byte`s.
    Elements(BasicType),
    /// Any part of an array with such elements, by a byte offset. Memory outside the heap counts as `byte`s.
    Raw(BasicType),
    /// Memory that any call or store may change, and that is read wherever the load stands.
    Unknown,
}

impl Access {
    /// An access without an index.
    pub fn new(memory: BasicType, offset: usize, alias: Alias) -> Self {
        Self { memory, offset: offset as i32, shift: 0, alias }
    }

    /// Whether a store with this access may change what `load` reads.
    pub fn overwrites(self, load: Self) -> bool {
        match (self.alias, load.alias) {
            (_, Alias::Immutable) | (Alias::Unknown, Alias::FinalField(_)) => false,
            (Alias::Unknown, _) | (_, Alias::Unknown) => true,
            (Alias::Field(class), Alias::Field(other) | Alias::FinalField(other)) => {
                class == other && self.offset == load.offset
            }
            (Alias::Elements(own) | Alias::Raw(own), Alias::Elements(other) | Alias::Raw(other)) => own == other,
            _ => false,
        }
    }

    /// Whether it must stay where it is, as nothing shows what makes it safe.
    pub fn is_opaque(self) -> bool {
        matches!(self.alias, Alias::Raw(_) | Alias::Unknown)
    }

    /// Whether a call cannot change what it reads.
    pub fn survives_calls(self) -> bool {
        matches!(self.alias, Alias::Immutable | Alias::FinalField(_))
    }
}

impl Op {
    /// Whether it belongs to no block.
    pub fn floats(self) -> bool {
        matches!(
            self,
            Self::Constant(_) | Self::Object(_) | Self::Address(_) | Self::Thread | Self::HeapBase | Self::Virtual(_)
        )
    }

    /// Whether its result depends on its inputs alone, and it has no effect.
    pub fn is_pure(self) -> bool {
        match self {
            Self::Unary(_) | Self::Binary(_) | Self::FusedMultiplyAdd | Self::Select(_) | Self::Simd(_) => true,
            Self::ClassId | Self::ClassEntry | Self::Itable(_) | Self::IsSubtype => true,
            Self::Load(access) => access.alias == Alias::Immutable,
            Self::CallHelper(helper) => helper.is_pure,
            _ => false,
        }
    }

    /// Whether it may be dropped if nothing uses its result.
    pub fn is_removable(self) -> bool {
        self.is_pure()
            || matches!(self, Self::Phi | Self::Parameter(_) | Self::ParameterSlots | Self::Caught)
            || matches!(self, Self::Load(_) | Self::LoadVector(..) | Self::ElementAddress(_) | Self::Allocate { .. })
    }

    /// Whether it may change any memory, or make other threads' changes visible.
    pub fn clobbers_memory(self) -> bool {
        match self {
            Self::CompareExchange(_) | Self::Exchange(_) | Self::FetchAdd(_) | Self::Fence { .. } => true,
            Self::Lock | Self::Call(_) | Self::CallIntrinsic(_) | Self::VectorLoop(_) => true,
            Self::CallHelper(helper) => !helper.is_pure,
            Self::ShortRun(op) => op.written().is_some(),
            _ => false,
        }
    }

    /// Whether objects may move during it, after which the code goes on.
    pub fn is_safepoint(self) -> bool {
        matches!(
            self,
            Self::Allocate { .. }
                | Self::AllocateArray { .. }
                | Self::Lock
                | Self::Poll
                | Self::Tick(_)
                | Self::Call(_)
        )
    }

    /// Whether it is the last node of its block.
    pub fn ends_block(self) -> bool {
        matches!(
            self,
            Self::Goto
                | Self::EnterLoop(_)
                | Self::Branch(_)
                | Self::Switch(_)
                | Self::MayThrow
                | Self::Return
                | Self::Throw { .. }
                | Self::Deoptimize(_)
        )
    }
}
