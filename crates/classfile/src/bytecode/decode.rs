//! Decoding of operands, `wide` and the switches.

use super::{Bci, Instruction, Opcode};
use crate::BasicType;
use crate::cursor::Cursor;

/// The element types of `newarray`, from code [`FIRST_ARRAY_TYPE`] on.
pub(crate) const ARRAY_TYPES: [BasicType; 8] = {
    use BasicType::*;
    [Boolean, Char, Float, Double, Byte, Short, Int, Long]
};
pub(crate) const FIRST_ARRAY_TYPE: u8 = 4;

/// Bytes that do not form a valid instruction.
#[derive(Copy, Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind} at offset {bci}")]
pub struct DecodeError {
    /// Where the instruction starts.
    pub bci: Bci,
    /// What is wrong with it.
    pub kind: DecodeErrorKind,
}

/// The static constraint that an instruction breaks (JVMS §4.9.1).
#[derive(Copy, Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeErrorKind {
    /// The instruction runs past the end of the code.
    #[error("truncated instruction")]
    Truncated,
    /// The byte is unassigned or reserved.
    #[error("bad opcode {0:#04x}")]
    BadOpcode(u8),
    /// `wide` precedes this opcode, which has no wide form.
    #[error("bad wide opcode {0:#04x}")]
    BadWide(u8),
    /// A branch goes to this position, outside the method.
    #[error("branch to {0}, outside the method")]
    BadTarget(i32),
    /// A switch has its low bound above its high bound, or a negative number of cases.
    #[error("bad bounds of a switch")]
    BadSwitch,
    /// `newarray` has this unassigned type code.
    #[error("bad array type {0}")]
    BadArrayType(u8),
    /// A reserved byte of `invokeinterface` or `invokedynamic` is not zero.
    #[error("reserved operand is not zero")]
    NonZeroOperand,
}

pub(super) type Decoded<T> = Result<T, DecodeErrorKind>;

impl<'a> Instruction<'a> {
    /// Decodes the instruction at `bci`, and gives the position after it.
    #[inline]
    pub fn decode(bytecode: &'a [u8], bci: Bci) -> Result<(Self, Bci), DecodeError> {
        // JVMS §4.7.3: no method is longer, so every position fits a `Bci`.
        let length = bytecode.len().min(u16::MAX.into());
        let mut operands =
            Operands { input: Cursor(bytecode.get(bci.index()..length).unwrap_or_default()), bci, length };
        match operands.instruction() {
            Ok(instruction) => Ok((instruction, Bci((length - operands.input.0.len()) as u16))),
            Err(kind) => Err(DecodeError { bci, kind }),
        }
    }
}

/// An iterator over the instructions of a method. It ends after an error.
#[derive(Clone, Debug)]
pub struct Instructions<'a> {
    bytecode: &'a [u8],
    next: Bci,
}

impl<'a> Instructions<'a> {
    /// Starts at the first instruction.
    #[inline]
    pub fn new(bytecode: &'a [u8]) -> Self {
        Self { bytecode, next: Bci(0) }
    }

    /// The position after the last instruction that was decoded.
    #[inline]
    pub fn position(&self) -> Bci {
        self.next
    }
}

impl<'a> Iterator for Instructions<'a> {
    type Item = Result<(Bci, Instruction<'a>), DecodeError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let bci = self.next;
        if bci.index() >= self.bytecode.len() {
            return None;
        }
        Some(match Instruction::decode(self.bytecode, bci) {
            Ok((instruction, next)) => {
                self.next = next;
                Ok((bci, instruction))
            }
            Err(error) => {
                self.bytecode = &[];
                Err(error)
            }
        })
    }
}

/// The operands of `tableswitch`.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct TableSwitch<'a> {
    /// Where to go for a key outside the bounds.
    pub default: Bci,
    /// The lowest key.
    pub low: i32,
    bci: Bci,
    offsets: &'a [[u8; 4]],
}

impl<'a> TableSwitch<'a> {
    /// The highest key.
    pub fn high(&self) -> i32 {
        self.low + (self.offsets.len() - 1) as i32
    }

    /// The target of each key, from the lowest.
    pub fn targets(&self) -> impl ExactSizeIterator<Item = Bci> + Clone + use<'a> {
        let bci = self.bci;
        self.offsets.iter().map(move |&offset| checked_target(bci, offset))
    }

    /// Each key with its target.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = (i32, Bci)> + Clone + use<'a> {
        let low = self.low;
        self.targets().enumerate().map(move |(n, target)| (low + n as i32, target))
    }
}

/// The operands of `lookupswitch`.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct LookupSwitch<'a> {
    /// Where to go for any other key.
    pub default: Bci,
    bci: Bci,
    pairs: &'a [[[u8; 4]; 2]],
}

impl<'a> LookupSwitch<'a> {
    /// Each key with its target. That the keys ascend is for the verifier to check.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = (i32, Bci)> + Clone + use<'a> {
        let bci = self.bci;
        self.pairs.iter().map(move |&[key, offset]| (i32::from_be_bytes(key), checked_target(bci, offset)))
    }
}

/// The target of an offset that decoding has found to be in range.
fn checked_target(bci: Bci, offset: [u8; 4]) -> Bci {
    Bci(bci.0.wrapping_add(i32::from_be_bytes(offset) as u16))
}

/// Reads the operands of the instruction at `bci` in a method of `length` bytes.
pub(super) struct Operands<'a> {
    input: Cursor<'a>,
    bci: Bci,
    length: usize,
}

impl<'a> Operands<'a> {
    #[inline]
    pub fn u8(&mut self) -> Decoded<u8> {
        self.input.u8().ok_or(DecodeErrorKind::Truncated)
    }

    #[inline]
    pub fn u16(&mut self) -> Decoded<u16> {
        self.input.u16().ok_or(DecodeErrorKind::Truncated)
    }

    #[inline]
    fn i32(&mut self) -> Decoded<i32> {
        self.input.u32().map(u32::cast_signed).ok_or(DecodeErrorKind::Truncated)
    }

    /// Reads a 16-bit branch offset, and returns its target.
    #[inline]
    pub fn short_target(&mut self) -> Decoded<Bci> {
        self.u16().and_then(|offset| self.target(offset.cast_signed().into()))
    }

    /// Reads a 32-bit branch offset, and returns its target.
    #[inline]
    pub fn wide_target(&mut self) -> Decoded<Bci> {
        self.i32().and_then(|offset| self.target(offset))
    }

    #[inline]
    fn target(&self, offset: i32) -> Decoded<Bci> {
        let target = offset.saturating_add(self.bci.0.into());
        if (0..self.length as i32).contains(&target) {
            Ok(Bci(target as u16))
        } else {
            Err(DecodeErrorKind::BadTarget(target))
        }
    }

    /// Reads `count` reserved bytes.
    #[inline]
    pub fn zeros(&mut self, count: usize) -> Decoded<()> {
        let reserved = self.input.take(count).ok_or(DecodeErrorKind::Truncated)?;
        if reserved.iter().all(|&byte| byte == 0) { Ok(()) } else { Err(DecodeErrorKind::NonZeroOperand) }
    }

    pub fn array_type(&mut self) -> Decoded<BasicType> {
        let code = self.u8()?;
        ARRAY_TYPES
            .get(usize::from(code.wrapping_sub(FIRST_ARRAY_TYPE)))
            .copied()
            .ok_or(DecodeErrorKind::BadArrayType(code))
    }

    pub fn wide(&mut self) -> Decoded<Instruction<'a>> {
        use super::Kind::*;
        let byte = self.u8()?;
        let kind = |first: Opcode| {
            [Int, Long, Float, Double, Reference].get(usize::from(byte.wrapping_sub(first as u8))).copied()
        };
        Ok(match (kind(Opcode::Iload), kind(Opcode::Istore), Opcode::of(byte)) {
            (Some(kind), _, _) => Instruction::Load(kind, self.u16()?),
            (_, Some(kind), _) => Instruction::Store(kind, self.u16()?),
            (_, _, Some(Opcode::Iinc)) => Instruction::Increment(self.u16()?, self.u16()?.cast_signed()),
            (_, _, Some(Opcode::Ret)) => Instruction::Ret(self.u16()?),
            _ => return Err(DecodeErrorKind::BadWide(byte)),
        })
    }

    pub fn table_switch(&mut self) -> Decoded<TableSwitch<'a>> {
        let default = self.aligned()?.i32()?;
        let low = self.i32()?;
        let high = self.i32()?;
        if low > high {
            return Err(DecodeErrorKind::BadSwitch);
        }
        let offsets = self.words(u64::from(high.abs_diff(low)) + 1)?;
        for &offset in offsets {
            self.target(i32::from_be_bytes(offset))?;
        }
        Ok(TableSwitch { default: self.target(default)?, low, bci: self.bci, offsets })
    }

    pub fn lookup_switch(&mut self) -> Decoded<LookupSwitch<'a>> {
        let default = self.aligned()?.i32()?;
        let count = self.i32()?;
        let count = u64::try_from(count).map_err(|_| DecodeErrorKind::BadSwitch)?;
        let pairs = self.words(count * 2)?.as_chunks().0;
        for &[_, offset] in pairs {
            self.target(i32::from_be_bytes(offset))?;
        }
        Ok(LookupSwitch { default: self.target(default)?, bci: self.bci, pairs })
    }

    /// Skips the padding after the opcode of a switch.
    fn aligned(&mut self) -> Decoded<&mut Self> {
        self.input.take(3 - self.bci.index() % 4).ok_or(DecodeErrorKind::Truncated)?;
        Ok(self)
    }

    fn words(&mut self, count: u64) -> Decoded<&'a [[u8; 4]]> {
        let bytes = usize::try_from(count * 4).ok().and_then(|length| self.input.take(length));
        Ok(bytes.ok_or(DecodeErrorKind::Truncated)?.as_chunks().0)
    }
}
