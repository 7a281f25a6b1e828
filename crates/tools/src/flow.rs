//! The control flow within a method.

use ijen_classfile::{Bci, ClassFile, Handler, Instruction};
use ijen_runtime::MethodRef;

/// The decoded instructions of a method. The analysis identifies each by its index in the list.
pub struct DecodedMethod<'a> {
    /// The instructions, each with its offset.
    pub instructions: Vec<(Bci, Instruction<'a>)>,
}

impl<'a> DecodedMethod<'a> {
    /// Decodes a method up to its first undecodable instruction.
    pub fn of(method: &'a MethodRef) -> Self {
        Self {
            instructions: method.bytecode().iter().flat_map(|code| code.instructions().map_while(Result::ok)).collect(),
        }
    }

    /// The index of the instruction at `bci`.
    pub fn position(&self, bci: Bci) -> usize {
        self.instructions.partition_point(|(at, _)| at.0 < bci.0)
    }

    /// Marks the instructions reachable from `start` by normal control flow, without passing `barrier`.
    pub(crate) fn reachable(&self, start: usize, barrier: usize) -> Vec<bool> {
        let mut seen = vec![false; self.instructions.len()];
        let mut pending = vec![start];
        while let Some(at) = pending.pop() {
            if at == barrier || seen.get(at) != Some(&false) {
                continue;
            }
            seen[at] = true;
            let instruction = &self.instructions[at].1;
            if instruction.falls_through() {
                pending.push(at + 1);
            }
            instruction.for_each_target(|target| pending.push(self.position(target)));
        }
        seen
    }

    /// Whether a handler treats the error as fatal: it exits, or throws on every path.
    pub(crate) fn is_fatal(&self, file: &ClassFile, handler: &Handler) -> bool {
        self.exits(file, handler) || !self.reaches(handler, |it| matches!(it, Instruction::Return(_)))
    }

    /// Whether a handler goes straight on to `System.exit`.
    pub fn exits(&self, file: &ClassFile, handler: &Handler) -> bool {
        let start = self.position(handler.handler);
        let exits =
            |index| file.pool.member(index).is_some_and(|it| it.class_name == "java/lang/System" && it.name == "exit");
        let mut straight = self.instructions[start..].iter().take_while(|(_, it)| it.falls_through());
        straight.any(|(_, it)| matches!(it, Instruction::InvokeStatic(index) if exits(*index)))
    }

    /// Whether the code of a handler can go on to an instruction that is `wanted`.
    pub fn reaches(&self, handler: &Handler, wanted: impl Fn(&Instruction<'_>) -> bool) -> bool {
        let reached = self.reachable(self.position(handler.handler), usize::MAX);
        self.instructions.iter().zip(reached).any(|((_, instruction), is_reached)| is_reached && wanted(instruction))
    }
}
