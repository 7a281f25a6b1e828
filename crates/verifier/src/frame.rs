//! The types in the locals and on the operand stack at the current instruction.

use std::ops::Range;

use ijen_classfile::Code;

use crate::Problem;
use crate::fault::Checked;
use crate::types::Type;

/// The types of the locals and the operand stack. A long or double takes two slots, of which the second is its
/// [`Type::high`].
#[derive(Default)]
pub(crate) struct Frame {
    /// The types of the first locals. All later ones are top.
    pub locals: Vec<Type>,
    pub max_locals: usize,
    /// At least `max_stack` slots. Those from `depth` on keep what was popped until something is pushed.
    stack: Vec<Type>,
    depth: usize,
    pub max_stack: usize,
    /// `flagThisUninit` (JVMS §4.10.1.4).
    pub this_uninitialized: bool,
}

impl Frame {
    pub fn reset(&mut self, code: &Code<'_>) {
        self.max_locals = code.max_locals.into();
        self.max_stack = code.max_stack.into();
        if self.stack.len() < self.max_stack {
            self.stack.resize(self.max_stack.max(16), Type::TOP);
        }
        self.set(&[], &[], false);
    }

    /// Replaces the contents with ones that are within the method's limits.
    #[inline]
    pub fn set(&mut self, locals: &[Type], stack: &[Type], this_uninitialized: bool) {
        self.locals.clear();
        self.locals.extend_from_slice(locals);
        self.stack[..stack.len()].copy_from_slice(stack);
        self.depth = stack.len();
        self.this_uninitialized = this_uninitialized;
    }

    #[inline]
    pub fn depth(&self) -> usize {
        self.depth
    }

    #[inline]
    pub fn stack(&self) -> &[Type] {
        &self.stack[..self.depth]
    }

    /// Slots of the stack, which may have been popped.
    pub fn slots(&self, range: Range<usize>) -> &[Type] {
        &self.stack[range]
    }

    /// A slot of the stack, which may have been popped.
    #[inline]
    pub fn slot(&self, index: usize) -> Type {
        self.stack[index]
    }

    #[inline]
    pub fn local(&self, index: usize) -> Type {
        self.locals.get(index).copied().unwrap_or(Type::TOP)
    }

    #[inline]
    pub fn pop_slot(&mut self) -> Checked<Type> {
        self.depth = self.depth.checked_sub(1).ok_or(Problem::StackUnderflow)?;
        Ok(self.stack[self.depth])
    }

    #[inline]
    pub fn push_slot(&mut self, slot: Type) -> Checked {
        if self.depth >= self.max_stack {
            return Err(Problem::StackOverflow.into());
        }
        self.stack[self.depth] = slot;
        self.depth += 1;
        Ok(())
    }

    #[inline]
    pub fn push(&mut self, value: Type) -> Checked {
        self.push_slot(value)?;
        value.high().map_or(Ok(()), |high| self.push_slot(high))
    }

    /// Pushes back `top + under` slots that were just popped, above a copy of the `top` ones.
    #[inline]
    pub fn duplicate(&mut self, top: usize, under: usize) -> Checked {
        let start = self.depth;
        let end = self.depth + under + top;
        if end + top > self.max_stack {
            return Err(Problem::StackOverflow.into());
        }
        for index in (start..end).rev() {
            self.stack[index + top] = self.stack[index];
        }
        for index in 0..top {
            self.stack[start + index] = self.stack[end + index];
        }
        self.depth = end + top;
        Ok(())
    }

    /// Changes the type of every slot, in the locals and on the stack.
    #[inline]
    pub fn map(&mut self, change: impl Fn(Type) -> Type) {
        for slot in self.locals.iter_mut().chain(&mut self.stack[..self.depth]) {
            *slot = change(*slot);
        }
    }
}
