//! Seeded damage to class files, most of it where only the verifier will notice.

use std::ops::Range;

use fastrand::Rng;
use ijen_classfile::{Bci, ClassFile, Code, HasAttributes, Instruction, MethodInfo, Tag};

/// A file's bytes before `attributes_count` of a method: flags, name and descriptor.
const METHOD_HEADER: usize = 6;

/// The class with only one of its methods. HotSpot's order of methods is not the file's, nor the same in each run.
pub fn isolate(file: &ClassFile, number: usize) -> Vec<u8> {
    let start =
        |n: usize| file.methods.get(n).map_or(file.attributes_offset(), |it| it.attributes_offset() - METHOD_HEADER);
    let bytes = file.bytes();
    [&bytes[..start(0) - 2], &[0, 1], &bytes[start(number)..start(number + 1)], &bytes[start(file.methods.len())..]]
        .concat()
}

struct Mutator<'a> {
    file: &'a ClassFile,
    bytes: Vec<u8>,
    rng: &'a mut Rng,
}

/// Makes one change, or a few, to a class or to one of its methods.
pub fn mutate(file: &ClassFile, rng: &mut Rng) -> Vec<u8> {
    let mut mutator = Mutator { file, bytes: file.bytes().to_vec(), rng };
    let method = mutator.rng.choice(&file.methods).and_then(|method| Some((method, file.code(method)?)));
    for _ in 0..[1, 1, 1, 2, 3][mutator.rng.usize(..5)] {
        match method {
            Some((method, code)) if mutator.rng.u8(..4) > 0 => mutator.damage_method(method, &code),
            _ => mutator.damage(0..file.bytes().len()),
        }
    }
    mutator.bytes
}

impl Mutator<'_> {
    fn range_of(&self, part: &[u8]) -> Range<usize> {
        let start = part.as_ptr().addr() - self.file.bytes().as_ptr().addr();
        start..start + part.len()
    }

    fn damage(&mut self, range: Range<usize>) {
        let Some(offset) = self.rng.choice(range) else { return };
        let byte = &mut self.bytes[offset];
        *byte = match self.rng.u8(..5) {
            0 => self.rng.u8(..),
            1 => self.rng.u8(..9),
            2 => *byte ^ 1 << self.rng.u8(..8),
            _ => byte.wrapping_add_signed(self.rng.i8(-3..=3)),
        };
    }

    fn put(&mut self, offset: usize, word: u16) {
        self.bytes[offset..offset + 2].copy_from_slice(&word.to_be_bytes());
    }

    /// Makes the index at `offset` name another constant of its kind.
    fn redirect(&mut self, offset: usize) {
        let pool = &self.file.pool;
        let tag = pool.tag(u16::from_be_bytes([self.bytes[offset], self.bytes[offset + 1]]));
        let alike: Vec<_> = (1..pool.len() as u16).filter(|&index| pool.tag(index) == tag).collect();
        if let Some(index) = self.rng.choice(alike) {
            self.put(offset, index);
        }
    }

    fn damage_method(&mut self, method: &MethodInfo, code: &Code<'_>) {
        let header = method.attributes_offset() - METHOD_HEADER;
        let body = self.range_of(code.bytecode);
        let handlers = body.end + 2..body.end + 2 + 8 * code.handlers().len();
        let stack_map = self.file.attribute(code, "StackMapTable").map(|table| self.range_of(table));
        match (self.rng.u8(..20), stack_map) {
            (0, _) => self.damage(body.start - 8..body.start - 4),
            (1, _) => self.bytes[header + 1] ^= 8,
            (2, _) => {
                let methods = self.file.methods.iter().map(|it| it.descriptor.get());
                let other = self.rng.choice(methods).unwrap();
                self.put(header + 4, other);
            }
            (3 | 4, _) if !handlers.is_empty() => self.damage(handlers),
            (5..=7, Some(table)) => self.damage(table),
            (8, Some(table)) => {
                let class_at = |&at: &usize| {
                    self.bytes[at] == 7
                        && self.file.pool.tag(u16::from_be_bytes([self.bytes[at + 1], self.bytes[at + 2]]))
                            == Some(Tag::Class)
                };
                let classes: Vec<_> = (table.start..table.end.saturating_sub(2)).filter(class_at).collect();
                if let Some(at) = self.rng.choice(classes) {
                    self.redirect(at + 1);
                }
            }
            (9 | 10, _) => self.damage(body),
            _ => self.damage_instruction(code, body.start),
        }
    }

    fn damage_instruction(&mut self, code: &Code<'_>, base: usize) {
        let mut starts: Vec<_> = code.instructions().flatten().map(|(bci, _)| bci.index()).collect();
        starts.push(code.bytecode.len());
        let Some(number) = self.rng.choice(0..starts.len() - 1) else { return };
        let start = base + starts[number];
        let end = base + starts[number + 1];
        let other = self.rng.usize(..starts.len() - 1);
        let is_branch = matches!(self.bytes[start], 0x99..=0xa8 | 0xc6 | 0xc7);
        match self.rng.u8(..7) {
            0 => self.bytes[start..end].fill(0),
            1 if number + 2 < starts.len() => self.bytes[start..base + starts[number + 2]].rotate_left(end - start),
            2 if starts[other + 1] - starts[other] <= end - start => {
                self.bytes[start..end].fill(0);
                self.bytes[start..][..starts[other + 1] - starts[other]]
                    .copy_from_slice(&code.bytecode[starts[other]..starts[other + 1]]);
            }
            3..=5 if end - start == 3 && is_branch => {
                self.put(start + 1, starts[other].wrapping_sub(starts[number]) as u16)
            }
            3..=5 if end - start >= 3 => self.redirect(start + 1),
            _ => {
                // Another opcode that leaves the instructions where they are.
                let mut trial = code.bytecode.to_vec();
                let mut opcodes = std::iter::repeat_with(|| self.rng.u8(..=201)).take(200);
                let fitting = opcodes.find(|&opcode| {
                    trial[starts[number]] = opcode;
                    Instruction::decode(&trial, Bci(starts[number] as u16))
                        .is_ok_and(|it| it.1.index() == starts[number + 1])
                });
                self.bytes[start] = fitting.unwrap_or(0);
            }
        }
    }
}
