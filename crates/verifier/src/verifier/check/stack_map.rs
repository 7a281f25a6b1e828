//! Expands a `StackMapTable` (JVMS §4.7.4) to whole frames.

use std::ops::Range;

use ijen_classfile::{Bci, Code, FrameKind, Opcode, StackMapError, VerificationType};

use crate::fault::Checked;
use crate::types::Type;
use crate::verifier::Verifier;
use crate::verifier::layout::Mark;
use crate::{Hierarchy, Problem};

/// The frames of one method. Frames share their locals where they can.
#[derive(Default)]
pub(crate) struct StackMap {
    pub slots: Vec<Type>,
    frames: Vec<DeclaredFrame>,
}

/// A frame of the stack map, as ranges of [`StackMap::slots`].
#[derive(Copy, Clone)]
pub(super) struct DeclaredFrame {
    locals: (u32, u32),
    stack: (u32, u32),
    pub this_uninitialized: bool,
}

impl DeclaredFrame {
    #[inline]
    pub fn locals(self) -> Range<usize> {
        self.locals.0 as usize..self.locals.1 as usize
    }

    #[inline]
    pub fn stack(self) -> Range<usize> {
        self.stack.0 as usize..self.stack.1 as usize
    }
}

impl<'a, H: Hierarchy> Verifier<'a, H> {
    /// The frame at a position that is marked as having one.
    #[inline]
    pub(super) fn declared_frame(&self, bci: Bci) -> DeclaredFrame {
        self.stack_map.frames[usize::from(self.layout.frame_numbers[bci.index()])]
    }

    /// Reads the frames. The current frame must be the method's first.
    pub(super) fn read_stack_map(&mut self, code: &Code<'a>) -> Checked {
        let Some(table) = code.stack_map_table() else { return Ok(()) };
        self.stack_map.frames.clear();
        self.stack_map.slots.clone_from(&self.frame.locals);
        let mut frame = DeclaredFrame {
            locals: (0, self.frame.locals.len() as u32),
            stack: (0, 0),
            this_uninitialized: self.frame.this_uninitialized,
        };
        for entry in table {
            let entry = match entry {
                Ok(entry) => entry,
                Err(StackMapError::BadOffset) => return Err(Problem::BadFrameOffset.into()),
                // HotSpot treats an empty attribute as absent.
                Err(_) if self.file.attribute(code, "StackMapTable").is_some_and(<[u8]>::is_empty) => break,
                Err(error) => return Err(Problem::MalformedStackMap { error }.into()),
            };
            self.advance(&mut frame, entry.kind)?;
            if !self.layout.has(entry.bci.index(), Mark::INSTRUCTION) {
                return Err(Problem::BadFrameOffset.into());
            }
            self.layout.marks[entry.bci.index()] |= Mark::JOIN;
            self.layout.frame_numbers[entry.bci.index()] = self.stack_map.frames.len() as u16;
            self.stack_map.frames.push(frame);
        }
        Ok(())
    }

    /// Applies one entry of the table to the previous frame.
    fn advance(&mut self, frame: &mut DeclaredFrame, change: FrameKind<'a>) -> Checked {
        frame.stack = (0, 0);
        let flag = &mut frame.this_uninitialized;
        match change {
            FrameKind::Same => {}
            FrameKind::SameLocals(top) => frame.stack = self.declare([top], flag)?,
            FrameKind::Chop(count) => {
                let mut locals = &self.stack_map.slots[frame.locals()];
                for _ in 0..count {
                    locals = match locals {
                        [rest @ .., _, last] if last.is_high() => rest,
                        [rest @ .., _] => rest,
                        [] => return Err(Problem::BadFrameSize.into()),
                    };
                }
                self.budget.spend(locals.len())?;
                frame.locals.1 = frame.locals.0 + locals.len() as u32;
                frame.this_uninitialized = locals.contains(&Type::UNINITIALIZED_THIS);
            }
            FrameKind::Append(added) => {
                let (start, end) = frame.locals;
                let slots = &mut self.stack_map.slots;
                if end as usize != slots.len() {
                    self.budget.store((end - start) as usize)?;
                    frame.locals.0 = slots.len() as u32;
                    slots.extend_from_within(start as usize..end as usize);
                }
                frame.locals.1 = self.declare(added, flag)?.1;
            }
            FrameKind::Full { locals, stack } => {
                *flag = false;
                frame.locals = self.declare(locals, flag)?;
                frame.stack = self.declare(stack, flag)?;
            }
        }
        if frame.locals().len() > self.frame.max_locals || frame.stack().len() > self.frame.max_stack {
            return Err(Problem::BadFrameSize.into());
        }
        Ok(())
    }

    /// Adds the slots of `types`, and gives their range.
    fn declare(
        &mut self,
        types: impl IntoIterator<Item = VerificationType>,
        this_uninitialized: &mut bool,
    ) -> Checked<(u32, u32)> {
        let start = self.stack_map.slots.len();
        for declared in types {
            let value = match declared {
                VerificationType::Top => Type::TOP,
                VerificationType::Integer => Type::INT,
                VerificationType::Float => Type::FLOAT,
                VerificationType::Double => Type::DOUBLE,
                VerificationType::Long => Type::LONG,
                VerificationType::Null => Type::NULL,
                VerificationType::UninitializedThis => Type::UNINITIALIZED_THIS,
                VerificationType::Object(index) => self.class_at(index.get())?,
                VerificationType::Uninitialized(bci) => {
                    if !self.layout.has(bci.index(), Mark::INSTRUCTION)
                        || self.bytecode[bci.index()] != Opcode::New as u8
                    {
                        return Err(Problem::BadUninitializedOffset.into());
                    }
                    Type::uninitialized(bci)
                }
            };
            *this_uninitialized |= value == Type::UNINITIALIZED_THIS;
            value.append_to(&mut self.stack_map.slots);
        }
        let end = self.stack_map.slots.len();
        self.budget.store(end - start)?;
        Ok((start as u32, end as u32))
    }
}
