//! Vectors as values of the graph, for code that works on them explicitly.
//!
//! A vector is [`VECTOR_BYTES`] of untyped bits in a floating-point register, so its node has the kind of a `double`. A
//! shorter one is the first lanes of that, and the others may hold anything. A mask has all ones or zero in each lane.
//! [`Simd`] has only what is about one instruction; a [`Composer`] makes Java's operations from those.

mod arithmetic;
mod lanes;

use ijen_classfile::{BasicType, Kind};

use crate::vector::{LaneOp, VECTOR_BYTES};
use crate::{Binary, BlockId, Cond, Graph, Op, Unary, Value, ValueTable};
pub use arithmetic::Lanewise;

/// The kind of a node whose value is a vector.
pub const VECTOR_KIND: Kind = Kind::Double;
/// The size of the halves within which some operations work.
const HALF: usize = VECTOR_BYTES / 2;

/// An operation on vectors, with the type of their lanes. Each variant lists its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Simd {
    /// This one of [`Graph::vector_constants`].
    Constant(u32),
    /// `[integer]`: its low bits in each lane.
    Broadcast(BasicType),
    /// `[x, y]`. There is no `Min` or `Max` of `long`s, and those of floating-point numbers give `y` for a tie or NaN.
    Binary(LaneOp, BasicType),
    /// `[x, y]`: the mask for `Eq`, `Gt` or `Ge` of floating-point numbers.
    Compare(Cond, BasicType),
    /// `[x, int]`: shifts all lanes alike. They are no `byte`s, and for `Shr` no `long`s.
    Shift(Binary, BasicType),
    /// `[x]`: `Sqrt`, `ZeroExtend` or `Convert`, from the first type to the second. Integers only widen, and only `int`s
    /// are converted to or from floating-point numbers. Of those, one that does not fit gives the least `int`.
    Unary(Unary, BasicType, BasicType),
    /// `[x, y, z]`: `x * y + z`, rounded once.
    FusedMultiplyAdd(BasicType),
    /// `[x, y, mask]`: `y` where the mask is set, and else `x`.
    Blend,
    /// `[x, y]`: the unsigned products of the low halves of `long`s.
    MultiplyLowHalves,
    /// `[x, y]`: for each `long`, the sum of the distances between its unsigned bytes.
    SumDistances,
    /// `[x, indexes]`: chooses bytes within each half. A negative index gives 0.
    ShuffleBytes,
    /// `[indexes, x]`: chooses `int`s.
    PermuteInts,
    /// `[x]`: chooses each `long` by two of these bits.
    PermuteLongs(u8),
    /// `[x]`: moves each half down by this many bytes.
    DropBytes(u8),
    /// `[x]`: the first `long`, as a number.
    FirstLong,
    /// `[x]`: an `int` with the sign of each lane, which is no `short`.
    SignBits(BasicType),
}

impl Simd {
    pub(crate) fn gives_vector(self) -> bool {
        !matches!(self, Self::FirstLong | Self::SignBits(_))
    }
}

/// Which part of a vector is loaded or stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    /// This many bytes, which is a power of 2.
    Bytes(u8),
    /// The lanes, of 4 or 8 bytes, that are set in a mask. It is the input before the base. A load gives 0 for the others.
    Masked(BasicType),
}

/// The lanes of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Species {
    /// A signed integer type, `float` or `double`.
    pub lane: BasicType,
    /// A power of 2.
    pub length: usize,
}

impl Species {
    /// The size of all lanes.
    pub fn bytes(self) -> usize {
        self.length * self.lane.size()
    }

    /// As many integers of the same size.
    pub fn integral(self) -> Self {
        Self { lane: integral(self.lane), ..self }
    }
}

fn integral(lane: BasicType) -> BasicType {
    match lane {
        BasicType::Float => BasicType::Int,
        BasicType::Double => BasicType::Long,
        _ => lane,
    }
}

fn is_floating(lane: BasicType) -> bool {
    integral(lane) != lane
}

fn bit_width(lane: BasicType) -> i64 {
    8 * lane.size() as i64
}

/// The bits of a number as a lane has it.
fn bits_of(lane: BasicType, number: f64) -> i64 {
    match lane {
        BasicType::Float => (number as f32).to_bits().into(),
        BasicType::Double => number.to_bits().cast_signed(),
        _ => number as i64,
    }
}

/// Adds operations on vectors to the end of a block. Where one gives `None`, it has added nothing with an effect.
#[allow(missing_docs)]
pub struct Composer<'a> {
    pub graph: &'a mut Graph,
    pub table: &'a mut ValueTable,
    pub block: BlockId,
}

impl Composer<'_> {
    fn simd(&mut self, op: Simd, inputs: &[Value]) -> Value {
        self.table.pure(self.graph, self.block, Op::Simd(op), VECTOR_KIND, inputs)
    }

    fn scalar(&mut self, op: Op, kind: Kind, input: Value) -> Value {
        self.table.pure(self.graph, self.block, op, kind, &[input])
    }

    fn with_constant(&mut self, op: Binary, x: Value, y: i64) -> Value {
        self.table.with_constant(self.graph, self.block, op, x, y)
    }

    fn plain(&mut self, op: Binary, lane: BasicType, x: Value, y: Value) -> Value {
        self.simd(Simd::Binary(LaneOp::Binary(op), lane), &[x, y])
    }

    fn bitwise(&mut self, op: Binary, x: Value, y: Value) -> Value {
        self.plain(op, BasicType::Int, x, y)
    }

    /// The bits that both have.
    pub fn and(&mut self, x: Value, y: Value) -> Value {
        self.bitwise(Binary::And, x, y)
    }

    fn not(&mut self, x: Value) -> Value {
        let ones = self.splat(BasicType::Byte, -1);
        self.bitwise(Binary::Xor, x, ones)
    }

    /// `y` where the mask is set, and else `x`.
    pub fn blend(&mut self, x: Value, y: Value, mask: Value) -> Value {
        self.simd(Simd::Blend, &[x, y, mask])
    }

    /// The vector with the low bits of what a function gives for the number of each lane.
    fn constant(&mut self, lane: BasicType, bits: impl Fn(usize) -> i64) -> Value {
        let bytes = std::array::from_fn(|index| bits(index / lane.size()).to_le_bytes()[index % lane.size()]);
        let constants = &mut self.graph.vector_constants;
        let index = constants.iter().position(|it| *it == bytes).unwrap_or_else(|| {
            constants.push(bytes);
            constants.len() - 1
        });
        self.simd(Simd::Constant(index as u32), &[])
    }

    fn splat(&mut self, lane: BasicType, bits: i64) -> Value {
        self.constant(lane, |_| bits)
    }

    /// The low bits of an integer in each lane.
    pub fn broadcast(&mut self, lane: BasicType, bits: Value) -> Value {
        match self.graph.number(bits) {
            Some(bits) => self.splat(lane, bits),
            None => self.simd(Simd::Broadcast(integral(lane)), &[bits]),
        }
    }
}
