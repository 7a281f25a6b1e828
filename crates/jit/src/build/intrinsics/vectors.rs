//! `VectorSupport`, through which the Vector API does everything.
//!
//! Its methods take an operation, some classes, the number of lanes, the operands, and last a function that does the work
//! in Java. From JDK 18 on, most take a mask too. Where something is not constant or not compiled, that function runs.

use ijen_ir::simd::{Extent, Lanewise, Species, VECTOR_KIND};
use ijen_ir::{BasicType, Binary, Cond, Kind, Op, Test, Trap, Unary, Value};
use ijen_regcode::intrinsics::IntrinsicId as Id;
use ijen_regcode::vectors::{Role, VectorClass, operation_number};

use super::memory::Place;
use super::{Call, Replaced};
use crate::build::types::Type;
use crate::build::vector_boxes::{payload_extent, species_of};
use crate::build::{Builder, Built, Flow, element_access};

/// Like `?`, in a function that gives a `Built<Option<_>>`.
macro_rules! or_decline {
    ($option:expr) => {
        match $option {
            Some(value) => value,
            None => return Ok(None),
        }
    };
}

/// The library's numbers for operations.
const FMA: i64 = 13;
const CAST: i64 = 17;
const UNSIGNED_CAST: i64 = 18;
const REINTERPRET: i64 = 19;
const TRUE_COUNT: i64 = 20;
const FIRST_TRUE: i64 = 21;
const LAST_TRUE: i64 = 22;
const TO_LONG: i64 = 23;
const ANY_TRUE: i64 = 4;
const ALL_TRUE: i64 = 2;

fn unary_op(number: i64) -> Option<Unary> {
    Some(match number {
        0 => Unary::Abs,
        1 => Unary::Negate,
        2 => Unary::Sqrt,
        3 => Unary::BitCount,
        29 => Unary::TrailingZeros,
        30 => Unary::LeadingZeros,
        32 => Unary::ReverseBytes,
        _ => return None,
    })
}

fn binary_op(number: i64) -> Option<Lanewise> {
    use Binary::{Add, And, Div, Mul, Or, RotateRight, Shl, Shr, Sub, Ushr, Xor};
    Some(match number {
        4..=7 => Lanewise::Binary([Add, Sub, Mul, Div][number as usize - 4]),
        8 => Lanewise::Min,
        9 => Lanewise::Max,
        10..=12 => Lanewise::Binary([And, Or, Xor][number as usize - 10]),
        14..=16 => Lanewise::Binary([Shl, Shr, Ushr][number as usize - 14]),
        24 => Lanewise::RotateLeft,
        25 => Lanewise::Binary(RotateRight),
        119 => Lanewise::Saturating(Add),
        120 => Lanewise::Saturating(Sub),
        121 => Lanewise::UnsignedSaturating(Add),
        122 => Lanewise::UnsignedSaturating(Sub),
        123 => Lanewise::UnsignedMin,
        124 => Lanewise::UnsignedMax,
        _ => return None,
    })
}

fn condition(number: i64) -> Option<Cond> {
    Some(match number {
        0 => Cond::Eq,
        1 => Cond::Gt,
        3 => Cond::Lt,
        4 => Cond::Ne,
        5 => Cond::Le,
        7 => Cond::Ge,
        17 => Cond::Above,
        19 => Cond::Below,
        21 => Cond::BelowOrEqual,
        23 => Cond::AboveOrEqual,
        _ => return None,
    })
}

/// The parts of a call.
#[derive(Clone, Copy)]
struct Operation<'a> {
    id: Id,
    /// The first argument, if that is a constant `int`.
    number: Option<i64>,
    /// The first class that it names, and any for masks and for shuffles after that.
    class: VectorClass,
    masks: Option<VectorClass>,
    shuffles: Option<VectorClass>,
    /// The class of the result, if that is an object.
    result: Option<VectorClass>,
    operands: &'a [Value],
}

impl Builder<'_, '_> {
    pub(super) fn vector_operation(&mut self, call: Call<'_>) -> Replaced {
        if call.id == Id::VectorRebox {
            return self.answer(Some(call.arguments[0]));
        }
        let operation = or_decline!(self.parse_operation(call));
        if let Id::VectorStore | Id::VectorStoreMasked = operation.id {
            return self.store_vector(operation);
        }
        let Some(class) = operation.result else {
            let number = or_decline!(self.vector_to_number(operation)?);
            let is_narrow = self.graph.kind(number) == Kind::Long && call.method.result_type() != BasicType::Long;
            let number = if is_narrow { self.unary(Unary::Convert, Kind::Int, number) } else { number };
            return self.answer(Some(number));
        };
        if let Some(lanes) = self.compute_lanes(operation, class)? {
            let object = self.new_vector(class, lanes);
            return self.answer(Some(object));
        }
        // With the class of the result known, the operations that follow can be compiled.
        if let Flow::Fork(paths) = self.call_body(call.method, call.number, call.arguments)? {
            self.merge(paths)?;
        }
        if let Some((register, _)) = self.step().result {
            self.refine(self.get(register)?, Type::exactly(class.class).non_null());
        }
        Ok(Some(Flow::Next))
    }

    fn vector_class(&mut self, mirror: Value) -> Option<VectorClass> {
        VectorClass::of(self.mirrored(mirror)?).filter(|it| self.broker.is_initialized(it.class))
    }

    fn parse_operation<'a>(&mut self, Call { id, method, arguments, .. }: Call<'a>) -> Option<Operation<'a>> {
        let is_int = |value: &Value| self.graph.kind(*value) == Kind::Int;
        let (_, arguments) = arguments.split_last()?;
        let (number, arguments) = arguments.split_at(usize::from(is_int(arguments.first()?)));
        let (mirrors, [length, operands @ ..]) = arguments.split_at(arguments.iter().position(is_int)?) else {
            return None;
        };
        let number = number.first().and_then(|&it| self.graph.number(it));
        let is_condition = matches!(id, Id::VectorCompare | Id::VectorTest);
        let number = number.map(|number| if is_condition { number } else { operation_number(&method, number) });
        // Two methods for shuffles, which JDK 24 has dropped, have another order.
        let (mirrors, operands) = match id {
            Id::VectorShuffleIota => (mirrors.get(1..)?, operands),
            Id::VectorOfShuffle => mirrors.split_at_checked(3)?,
            _ => (mirrors, operands),
        };
        let (&first, others) = mirrors.split_first()?;
        let class = self.vector_class(first).filter(|it| self.graph.number(*length) == Some(it.length as i64))?;
        let others = Vec::from_iter(others.iter().filter_map(|&mirror| self.vector_class(mirror)));
        let [masks, shuffles] =
            [Role::Mask, Role::Shuffle].map(|role| others.iter().copied().find(|it| it.role == role));
        let result = match id {
            _ if method.result_type() != BasicType::Reference => None,
            Id::VectorCompare => Some(masks?),
            Id::VectorConvert => Some(self.vector_class(*operands.first()?)?),
            _ => Some(class),
        };
        Some(Operation { id, number, class, masks, shuffles, result, operands })
    }

    /// The library has checked the class of an operand, unless it is null.
    fn lanes_of(&mut self, class: VectorClass, object: Value) -> Built<Value> {
        self.guard_class(self.state.current(object), class.class, Trap::EVENT)?;
        self.unbox(class, object)
    }

    /// The vector of an operation's mask, if it has one; `None` if its class is not known.
    fn optional_mask(&mut self, operation: Operation<'_>, rest: &[Value]) -> Built<Option<Option<Value>>> {
        match *rest {
            [mask] if mask != self.null() => Ok(Some(Some(self.lanes_of(or_decline!(operation.masks), mask)?))),
            [] | [_] => Ok(Some(None)),
            _ => Ok(None),
        }
    }

    fn compute_lanes(&mut self, operation: Operation<'_>, result: VectorClass) -> Built<Option<Value>> {
        let Operation { class, operands, .. } = operation;
        let (lane, species) = (class.lane, species_of(class));
        Ok(match (operation.id, operands) {
            (Id::VectorLoad | Id::VectorLoadMasked, _) => self.load_vector(operation)?,
            (Id::VectorUnary | Id::VectorBinary | Id::VectorTernary | Id::VectorShift, _) => {
                self.lanewise(operation)?
            }
            (Id::VectorFromBits | Id::VectorBroadcast, &[bits, ref mode @ .., _]) => {
                match (mode.first().map_or(Some(0), |&mode| self.graph.number(mode)), class.role) {
                    (Some(0), Role::Vector | Role::Mask) => Some(self.composer().broadcast(lane, bits)),
                    (Some(1), Role::Mask) => Some(self.composer().mask_of_bits(lane, bits)),
                    _ => None,
                }
            }
            (Id::VectorFirstLanes, &[offset, limit]) => {
                let count = self.binary(Binary::Sub, limit, offset);
                Some(self.composer().first_lanes(lane, count))
            }
            (Id::VectorAddIndex, &[x, scale, _]) => {
                let x = self.lanes_of(class, x)?;
                self.composer().add_index(lane, x, scale)
            }
            (Id::VectorShuffleIota, &[start, step, wraps]) if self.graph.number(wraps) == Some(1) => {
                self.composer().wrapping_indexes(species, start, step)
            }
            (Id::VectorOfShuffle, &[shuffle]) => {
                let shuffles = or_decline!(operation.shuffles);
                let indexes = self.lanes_of(shuffles, shuffle)?;
                self.convert_lanes(CAST, shuffles, class, indexes)
            }
            (Id::VectorInsert, &[x, index, bits]) => {
                let index = or_decline!(self.lane_index(class, index));
                let x = self.lanes_of(class, x)?;
                Some(self.composer().insert(lane, x, index, bits))
            }
            (Id::VectorCompare, &[x, y, ref rest @ ..]) => {
                let cond = or_decline!(operation.number.and_then(condition));
                let mask = or_decline!(self.optional_mask(operation, rest)?);
                let [x, y] = [self.lanes_of(class, x)?, self.lanes_of(class, y)?];
                let holds = self.composer().compare(cond, lane, x, y);
                holds.map(|holds| mask.map_or(holds, |mask| self.composer().and(holds, mask)))
            }
            (Id::VectorBlend, &[x, y, mask]) => {
                let mask = self.lanes_of(or_decline!(operation.masks), mask)?;
                let [x, y] = [self.lanes_of(class, x)?, self.lanes_of(class, y)?];
                Some(self.composer().blend(x, y, mask))
            }
            (Id::VectorRearrange, &[x, shuffle, ref rest @ ..]) => {
                let mask = or_decline!(self.optional_mask(operation, rest)?);
                let [indexes, x] = [self.lanes_of(or_decline!(operation.shuffles), shuffle)?, self.lanes_of(class, x)?];
                let moved = self.composer().rearrange(species, x, indexes);
                moved.map(|moved| mask.map_or(moved, |mask| self.composer().and(moved, mask)))
            }
            (Id::VectorConvert, &[_, _, _, x, _]) => {
                let x = self.lanes_of(class, x)?;
                self.convert_lanes(or_decline!(operation.number), class, result, x)
            }
            _ => None,
        })
    }

    fn lane_index(&self, class: VectorClass, index: Value) -> Option<usize> {
        usize::try_from(self.graph.number(index)?).ok().filter(|&index| index < class.length)
    }

    /// A lane that a mask leaves out keeps the value of the first operand.
    fn lanewise(&mut self, operation @ Operation { class, operands, .. }: Operation<'_>) -> Built<Option<Value>> {
        let number = or_decline!(operation.number);
        let (lane, x) = (class.lane, self.lanes_of(class, *or_decline!(operands.first()))?);
        let (result, rest) = match (operation.id, &operands[1..]) {
            (Id::VectorUnary, rest) => (unary_op(number).and_then(|op| self.composer().unary(op, lane, x)), rest),
            (Id::VectorBinary | Id::VectorShift, &[y, ref rest @ ..]) => {
                let y = if operation.id == Id::VectorShift { y } else { self.lanes_of(class, y)? };
                (binary_op(number).and_then(|op| self.composer().binary(op, lane, x, y)), rest)
            }
            (Id::VectorTernary, &[y, z, ref rest @ ..]) if number == FMA => {
                let operands = [x, self.lanes_of(class, y)?, self.lanes_of(class, z)?];
                (self.composer().fused_multiply_add(lane, operands), rest)
            }
            _ => return Ok(None),
        };
        let result = or_decline!(result);
        let mask = or_decline!(self.optional_mask(operation, rest)?);
        Ok(Some(mask.map_or(result, |mask| self.composer().blend(x, result, mask))))
    }

    /// The lanes of the result for which the operand has none are 0.
    fn convert_lanes(&mut self, number: i64, from: VectorClass, to: VectorClass, x: Value) -> Option<Value> {
        // The lanes of a mask or a shuffle are integers, whatever its species.
        let [from, to] =
            [from, to].map(|it| if it.role == Role::Vector { species_of(it) } else { species_of(it).integral() });
        let used = Species { length: from.length.min(to.length), ..from };
        let mut composer = self.composer();
        let (result, bytes) = match number {
            REINTERPRET => (x, from.bytes()),
            CAST => (composer.convert(used, to.lane, x)?, used.length * to.lane.size()),
            UNSIGNED_CAST => (composer.zero_extend(from.lane, to.lane, x)?, used.length * to.lane.size()),
            _ => return None,
        };
        Some(if bytes < to.bytes() { composer.truncate(result, bytes) } else { result })
    }

    fn vector_to_number(&mut self, operation: Operation<'_>) -> Built<Option<Value>> {
        let Operation { class, number, .. } = operation;
        let (&first, rest) = or_decline!(operation.operands.split_first());
        let x = self.lanes_of(class, first)?;
        Ok(match (operation.id, rest) {
            (Id::VectorReduce, _) => {
                let op = or_decline!(number.and_then(binary_op));
                let mask = or_decline!(self.optional_mask(operation, rest)?);
                self.composer().reduce(op, species_of(class), x, mask)
            }
            (Id::VectorExtract, &[index]) if class.role == Role::Mask => {
                let bits = self.composer().bits_of_mask(species_of(class), x);
                let shifted = self.binary(Binary::Ushr, bits, index);
                Some(self.with_constant(Binary::And, shifted, 1))
            }
            (Id::VectorExtract, &[index]) => {
                self.lane_index(class, index).map(|index| self.composer().extract(class.lane, x, index))
            }
            (id, _) => number.and_then(|number| self.query_mask(id, number, class, x)),
        })
    }

    fn query_mask(&mut self, id: Id, number: i64, class: VectorClass, mask: Value) -> Option<Value> {
        let bits = self.composer().bits_of_mask(species_of(class), mask);
        let [none, all] = [0, (1 << class.length) - 1].map(|it| self.graph.integer(Kind::Long, it));
        let count = match (id, number) {
            (Id::VectorTest, ANY_TRUE) => return Some(self.truth(Test(Cond::Ne, bits, none))),
            (Id::VectorTest, ALL_TRUE) => return Some(self.truth(Test(Cond::Eq, bits, all))),
            (Id::VectorReduceMask, TO_LONG) => return Some(bits),
            _ if !self.settings.features.bit_counts => return None,
            (Id::VectorReduceMask, TRUE_COUNT) => self.unary(Unary::BitCount, Kind::Int, bits),
            (Id::VectorReduceMask, FIRST_TRUE) => {
                let ended = self.with_constant(Binary::Or, bits, 1 << class.length);
                self.unary(Unary::TrailingZeros, Kind::Int, ended)
            }
            (Id::VectorReduceMask, LAST_TRUE) => {
                let [highest, zeros] = [self.int(63), self.unary(Unary::LeadingZeros, Kind::Int, bits)];
                self.binary(Binary::Sub, highest, zeros)
            }
            _ => return None,
        };
        Some(self.unary(Unary::Convert, Kind::Long, count))
    }

    /// The library gives an access both as `Unsafe` takes it, and as a container with an index. It has checked the bounds.
    fn place_of_vector(
        &mut self,
        [base, offset]: [Value; 2],
        [container, index]: [Value; 2],
        extent: Extent,
    ) -> Built<Place> {
        // An array is the first that the caller has as a parameter.
        let descriptor = self.frame().analysis.method.descriptor().as_bytes();
        let element = descriptor.windows(2).find(|pair| pair[0] == b'[').map(|pair| BasicType::of(pair[1]));
        let Some(element) = element.filter(|_| base == container) else {
            return self.place_of(base, offset, BasicType::Byte, true);
        };
        // The index of a masked access may be negative, and that of any other is the `int` that loops count with.
        let kind = if let Extent::Masked(_) = extent { Kind::Long } else { Kind::Int };
        let index = if self.graph.kind(index) == kind { index } else { self.unary(Unary::Convert, kind, index) };
        Ok(Place { access: element_access(element), base: self.materialize(base)?, index: Some(index) })
    }

    fn load_vector(&mut self, operation @ Operation { class, .. }: Operation<'_>) -> Built<Option<Value>> {
        let &[base, offset, ref between @ .., container, index, _] = operation.operands else { return Ok(None) };
        let (mask, is_within) = match (operation.id, between) {
            (Id::VectorLoad, _) => (None, true),
            (_, &[.., mask, is_within]) => {
                (Some(self.lanes_of(or_decline!(operation.masks), mask)?), self.graph.number(is_within) == Some(1))
            }
            _ => return Ok(None),
        };
        let (extent, needed) = match mask.filter(|_| !is_within) {
            Some(mask) => or_decline!(self.masked_extent(class, mask)),
            None => (payload_extent(class), None),
        };
        let Place { access, base, index } = self.place_of_vector([base, offset], [container, index], extent)?;
        let inputs = Vec::from_iter(needed.into_iter().chain([base]).chain(index));
        let elements = self.emit(Op::LoadVector(access, extent), Some(VECTOR_KIND), &inputs);
        let lanes = self.unpack(class, elements);
        Ok(Some(mask.filter(|_| is_within).map_or(lanes, |mask| self.composer().and(lanes, mask))))
    }

    /// The extent of an access that touches only the lanes of a mask, and the input for it.
    fn masked_extent(&mut self, class: VectorClass, mask: Value) -> Option<(Extent, Option<Value>)> {
        let bytes = species_of(class).bytes();
        (class.lane.size() >= 4).then(|| (Extent::Masked(class.lane), Some(self.composer().truncate(mask, bytes))))
    }

    fn store_vector(&mut self, operation @ Operation { class, .. }: Operation<'_>) -> Replaced {
        let &[base, offset, ref between @ .., container, index] = operation.operands else { return Ok(None) };
        let (vector, (extent, mask)) = match (operation.id, between) {
            (Id::VectorStore, &[.., vector]) => (vector, (payload_extent(class), None)),
            (_, &[.., vector, mask]) => {
                let mask = self.lanes_of(or_decline!(operation.masks), mask)?;
                (vector, or_decline!(self.masked_extent(class, mask)))
            }
            _ => return Ok(None),
        };
        let lanes = self.lanes_of(class, vector)?;
        let elements = self.pack(class, lanes);
        let Place { access, base, index } = self.place_of_vector([base, offset], [container, index], extent)?;
        let inputs = Vec::from_iter([elements].into_iter().chain(mask).chain([base]).chain(index));
        self.emit(Op::StoreVector(access, extent), None, &inputs);
        self.state.memory.retain(|it| !access.overwrites(it.access));
        self.state.checkpoint = None;
        Ok(Some(Flow::Next))
    }
}
