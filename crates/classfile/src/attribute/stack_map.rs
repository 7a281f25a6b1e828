//! The `StackMapTable` attribute (JVMS §4.7.4). Format checking leaves it to the verifier, so decoding can fail.

use crate::cursor::Decoder;
use crate::{Bci, Class, CpIndex, Table};

/// The type of a local variable or stack entry in a frame. A long or double is one entry.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum VerificationType {
    /// An unusable slot.
    Top,
    /// An `int` or a narrower type.
    Integer,
    /// A `float`.
    Float,
    /// A `double`.
    Double,
    /// A `long`.
    Long,
    /// The null reference.
    Null,
    /// The receiver of a constructor that has not yet called another.
    UninitializedThis,
    /// An instance of a class or array type.
    Object(CpIndex<Class>),
    /// The result of the `new` at this position, before its constructor has run.
    Uninitialized(Bci),
}

/// The types that a frame lists.
pub type VerificationTypes<'a> = Table<'a, VerificationType>;

/// How a frame differs from the one before it. Short and extended forms are folded.
#[derive(Clone, Debug)]
pub enum FrameKind<'a> {
    /// The same locals and an empty stack.
    Same,
    /// The same locals and one value on the stack.
    SameLocals(VerificationType),
    /// An empty stack, and the locals without this many of the last.
    Chop(u8),
    /// An empty stack, and these locals after the others.
    Append(VerificationTypes<'a>),
    /// All the locals and the whole stack.
    Full {
        /// The locals, from slot zero.
        locals: VerificationTypes<'a>,
        /// The stack, from the bottom.
        stack: VerificationTypes<'a>,
    },
}

/// One entry of the table.
#[derive(Clone, Debug)]
pub struct Frame<'a> {
    /// The position that the frame describes, with the deltas added up.
    pub bci: Bci,
    /// How it differs from the previous frame.
    pub kind: FrameKind<'a>,
}

/// Why a frame cannot be decoded.
#[derive(Copy, Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StackMapError {
    /// The attribute ends inside a frame.
    #[error("access beyond the end of attribute")]
    Truncated,
    /// Bytes follow the last frame.
    #[error("wrong attribute size")]
    TrailingBytes,
    /// The frame type is in 128..=246.
    #[error("reserved frame type")]
    ReservedFrameType(u8),
    /// The tag of a verification type is above 8.
    #[error("bad verification type")]
    BadVerificationType(u8),
    /// An object type names no `Class` constant.
    #[error("bad class index")]
    BadClassIndex(u16),
    /// The frame lies beyond the longest possible method.
    #[error("bad offset")]
    BadOffset,
}

/// An iterator over the frames of a method. It ends after an error.
#[derive(Clone)]
pub struct StackMapTable<'a> {
    /// `None` once the table has ended.
    decoder: Option<Decoder<'a>>,
    /// `None` if the attribute is too short for a count.
    remaining: Option<u16>,
    previous: Option<Bci>,
}

impl<'a> StackMapTable<'a> {
    pub(super) fn new(mut decoder: Decoder<'a>) -> Self {
        Self { remaining: decoder.u16(), decoder: Some(decoder), previous: None }
    }

    /// The number of frames left, as the attribute declares it.
    pub fn len(&self) -> usize {
        self.remaining.unwrap_or(0).into()
    }

    /// Whether the attribute declares no more frames.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn frame(&mut self, d: &mut Decoder<'a>) -> Result<Frame<'a>, StackMapError> {
        let frame_type = d.input.u8().ok_or(StackMapError::Truncated)?;
        let delta = match frame_type {
            0..=127 => u16::from(frame_type % 64),
            128..=246 => return Err(StackMapError::ReservedFrameType(frame_type)),
            _ => read_u16(d)?,
        };
        let kind = match frame_type {
            0..=63 | 251 => FrameKind::Same,
            64..=247 => FrameKind::SameLocals(read_type(d)?),
            248..=250 => FrameKind::Chop(251 - frame_type),
            252..=254 => FrameKind::Append(read_types(u16::from(frame_type - 251), d)?),
            255 => FrameKind::Full { locals: read_types(read_u16(d)?, d)?, stack: read_types(read_u16(d)?, d)? },
        };
        let position = self.previous.map_or(0, |bci| u32::from(bci.0) + 1) + u32::from(delta);
        let bci = Bci(position.try_into().map_err(|_| StackMapError::BadOffset)?);
        self.previous = Some(bci);
        Ok(Frame { bci, kind })
    }
}

impl<'a> Iterator for StackMapTable<'a> {
    type Item = Result<Frame<'a>, StackMapError>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut decoder = self.decoder.take()?;
        match self.remaining {
            None => Some(Err(StackMapError::Truncated)),
            Some(0) => (!decoder.input.0.is_empty()).then_some(Err(StackMapError::TrailingBytes)),
            Some(remaining) => {
                self.remaining = Some(remaining - 1);
                let frame = self.frame(&mut decoder);
                if frame.is_ok() {
                    self.decoder = Some(decoder);
                }
                Some(frame)
            }
        }
    }
}

fn read_u16(d: &mut Decoder<'_>) -> Result<u16, StackMapError> {
    d.u16().ok_or(StackMapError::Truncated)
}

fn read_type(d: &mut Decoder<'_>) -> Result<VerificationType, StackMapError> {
    Ok(match d.input.u8().ok_or(StackMapError::Truncated)? {
        0 => VerificationType::Top,
        1 => VerificationType::Integer,
        2 => VerificationType::Float,
        3 => VerificationType::Double,
        4 => VerificationType::Long,
        5 => VerificationType::Null,
        6 => VerificationType::UninitializedThis,
        7 => {
            let index = read_u16(d)?;
            VerificationType::Object(d.pool.class_index(index).ok_or(StackMapError::BadClassIndex(index))?)
        }
        8 => VerificationType::Uninitialized(Bci(read_u16(d)?)),
        tag => return Err(StackMapError::BadVerificationType(tag)),
    })
}

fn read_types<'a>(count: u16, d: &mut Decoder<'a>) -> Result<VerificationTypes<'a>, StackMapError> {
    let types = d.counted(count, |d| read_type(d).ok());
    for _ in 0..count {
        read_type(d)?;
    }
    Ok(types)
}
