//! Writing `StackMapTable` frames (JVMS §4.7.4).

use super::{BuildError, CodeBuilder, Label, List, put};

/// A type in a stack map frame. A long or double is one entry.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants are the JVMS's names")]
pub enum FrameType<'a> {
    Top,
    Integer,
    Float,
    Double,
    Long,
    Null,
    UninitializedThis,
    /// An instance of the type with this internal name or array descriptor.
    Object(&'a str),
    /// The result of the `new` instruction at this label, before its constructor has run.
    Uninitialized(Label),
}

/// The frames of one method so far.
#[derive(Debug, Default)]
pub(super) struct Frames {
    table: List,
    previous: Option<usize>,
    /// The offsets in `table` that are to receive the position of a label.
    fixups: Vec<(usize, Label)>,
}

impl CodeBuilder<'_> {
    /// Declares all the locals and the whole stack at the current position.
    pub fn frame(&mut self, locals: &[FrameType<'_>], stack: &[FrameType<'_>]) -> &mut Self {
        self.start_frame(255, None);
        for types in [locals, stack] {
            put(&mut self.frames.table.bytes, [self.pool.fit(types.len(), "the size of a frame")]);
            self.frame_types(types);
        }
        self
    }

    /// Declares the locals of the previous frame and an empty stack.
    pub fn frame_same(&mut self) -> &mut Self {
        self.start_frame(251, Some(0))
    }

    /// Declares the locals of the previous frame and one value on the stack.
    pub fn frame_same_locals(&mut self, top: FrameType<'_>) -> &mut Self {
        self.start_frame(247, Some(64)).frame_types(&[top])
    }

    /// Declares an empty stack, and up to three locals fewer than the previous frame.
    pub fn frame_chop(&mut self, count: usize) -> &mut Self {
        let count = self.local_difference(count);
        self.start_frame(251 - count, None)
    }

    /// Declares an empty stack, and up to three locals more than the previous frame.
    pub fn frame_append(&mut self, locals: &[FrameType<'_>]) -> &mut Self {
        let count = self.local_difference(locals.len());
        self.start_frame(251 + count, None).frame_types(locals)
    }

    fn local_difference(&mut self, count: usize) -> u8 {
        if count > 3 {
            self.pool.fail(BuildError::TooLarge("the number of locals chopped or appended"));
        }
        count.min(3) as u8
    }

    /// Writes a frame's type and offset delta. `compact` is the first frame type of the form that encodes the delta in
    /// the type, if there is such a form.
    fn start_frame(&mut self, frame_type: u8, compact: Option<u8>) -> &mut Self {
        let position = self.position();
        let earliest = self.frames.previous.replace(position).map_or(0, |previous| previous + 1);
        if position < earliest {
            self.pool.fail(BuildError::DuplicateFrame);
        }
        let delta: u16 = self.pool.fit(position.saturating_sub(earliest), "a position in the code");
        let out = self.frames.table.push([]);
        match compact {
            Some(first) if delta < 64 => out.push(first + delta as u8),
            _ => {
                out.push(frame_type);
                put(out, [delta]);
            }
        }
        self
    }

    fn frame_types(&mut self, types: &[FrameType<'_>]) -> &mut Self {
        let out = &mut self.frames.table.bytes;
        for &frame_type in types {
            let (tag, operand) = match frame_type {
                FrameType::Top => (0, None),
                FrameType::Integer => (1, None),
                FrameType::Float => (2, None),
                FrameType::Double => (3, None),
                FrameType::Long => (4, None),
                FrameType::Null => (5, None),
                FrameType::UninitializedThis => (6, None),
                FrameType::Object(name) => (7, Some(self.pool.class(name))),
                FrameType::Uninitialized(label) => {
                    self.frames.fixups.push((out.len() + 1, label));
                    (8, Some(0))
                }
            };
            out.push(tag);
            put(out, operand);
        }
        self
    }

    pub(super) fn finish_frames(&mut self) -> List {
        let Frames { mut table, fixups, .. } = std::mem::take(&mut self.frames);
        for (operand, label) in fixups {
            table.bytes[operand..][..2].copy_from_slice(&self.resolve(label).to_be_bytes());
        }
        table
    }
}
