//! Vector loops: the iterations of a simple loop, run side by side in the lanes of vectors.
//!
//! A vector loop is one node, whose vectors and addresses end with it.

use ijen_classfile::BasicType;

use crate::{Binary, Unary};

/// The size of a vector whose lanes are the widest of its loop.
pub const VECTOR_BYTES: usize = 32;
/// The vector registers that a loop may use.
pub const VECTOR_REGISTERS: usize = 15;
/// The streams that a loop may have.
pub const MAX_STREAMS: usize = 8;

/// What an [`crate::Op::VectorLoop`] does. The inputs of the node are the most iterations that it may run, then the array
/// and the first index of each stream, and then the numbers that it broadcasts. An index that is a `long` counts bytes,
/// and its array may be an address.
#[derive(Clone, Debug, Default)]
pub struct VectorLoop {
    /// The iterations that run side by side. It is a power of 2.
    pub lanes: usize,
    /// For each run of consecutive elements, the base-2 logarithm of their size.
    pub streams: Vec<u8>,
    /// Pairs of an earlier and a later access. The loop runs no iteration if the later one is ahead by less than a vector.
    pub dependences: Vec<[Element; 2]>,
    /// Runs once.
    pub setup: Vec<Step>,
    /// Runs for each vector of iterations.
    pub body: Vec<Step>,
    /// The vectors whose lanes are combined at the end, for [`crate::Op::VectorTotal`].
    pub totals: Vec<(LaneOp, Vector)>,
    /// The number of registers that it uses, from 0 on.
    pub registers: usize,
}

/// A vector in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vector {
    /// Less than [`VECTOR_REGISTERS`].
    pub register: u8,
    /// A signed integer type, `float` or `double`.
    pub lane: BasicType,
}

/// The element of an array that an iteration accesses. If it is narrower than the lanes, those are `int`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    /// An index into [`VectorLoop::streams`].
    pub stream: usize,
    /// In bytes, from the array plus the stream's index.
    pub offset: i32,
    /// The type of the element.
    pub memory: BasicType,
}

/// An operation on the same lane of two vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum LaneOp {
    /// A shift's distance is less than the lane's width. The bitwise operations take any lanes.
    Binary(Binary),
    Min,
    Max,
    /// All ones if it holds and else zero, as is the next.
    Equal,
    Greater,
}

impl LaneOp {
    /// Whether a vector loop may use it for such lanes.
    pub fn exists_for(self, lane: BasicType) -> bool {
        use BasicType::{Double, Float, Int, Long, Short};
        match self {
            Self::Binary(Binary::Add | Binary::Sub | Binary::And | Binary::Or | Binary::Xor) => true,
            Self::Binary(Binary::Mul) => matches!(lane, Short | Int | Float | Double),
            Self::Binary(Binary::Div) => matches!(lane, Float | Double),
            Self::Binary(Binary::Shl | Binary::Ushr) => matches!(lane, Int | Long),
            Self::Equal | Self::Greater => matches!(lane, Int | Long | Float | Double),
            Self::Binary(Binary::Shr) | Self::Min | Self::Max => lane == Int,
            Self::Binary(_) => false,
        }
    }
}

/// One operation of a vector loop. Its result comes first, and may have the register of an operand.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// Fills the lanes with the number at this position among those that the node broadcasts.
    Broadcast(Vector, usize),
    /// Gives each lane, which is no wider than an `int`, its own number.
    LaneNumbers(Vector),
    /// Extends a narrow element as Java does.
    Load(Vector, Element),
    /// The lanes have no bit that a narrow element lacks.
    Store(Vector, Element),
    /// `Sqrt` or a rounding; `Abs` of `int`s; `Convert` or `ZeroExtend` from `int`s, or between `float`s and `double`s;
    /// `Convert` from `float`s to `int`s, which gives the least for what does not fit; `ToHalf`; or `FromHalf` of lanes
    /// that have no other bits.
    Unary(Unary, Vector, Vector),
    /// The operation exists for the lanes.
    Binary(LaneOp, Vector, [Vector; 2]),
}
