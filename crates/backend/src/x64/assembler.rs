//! Encoding instructions, with labels whose jumps get their shortest form at the end.

use ijen_codecache::convention;

use crate::machine::Register;
use crate::{Relocation, Target};

pub(super) const RAX: Register = Register(convention::SCRATCH);
pub(super) const RCX: Register = Register(1);
pub(super) const RDX: Register = Register(2);
pub(super) const RSP: Register = Register(4);
pub(super) const RSI: Register = Register(6);
pub(super) const RDI: Register = Register(7);
pub(super) const HEAP: Register = Register(convention::HEAP);
pub(super) const THREAD: Register = Register(convention::THREAD);
pub(super) const XMM_SCRATCH: Register = Register(31);

/// The bit beside the implied prefix that makes a VEX instruction work on 256 bits.
pub(super) const LONG_VECTOR: u8 = 4;

impl Register {
    pub(super) fn is_xmm(self) -> bool {
        self.0 >= 16
    }
}

/// A place in the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Label(u32);

/// An operand in a register or in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rm {
    Register(Register),
    /// A base, an index with its shift, and a displacement.
    Memory(Register, Option<(Register, u8)>, i32),
    Label(Label),
    /// A byte offset in the profile, less the bytes of the instruction's immediate.
    Profile(i32),
}

impl From<Register> for Rm {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl Rm {
    pub fn at(base: Register, offset: usize) -> Self {
        Self::Memory(base, None, offset as i32)
    }

    pub fn field(reference: Register, offset: i32) -> Self {
        Self::Memory(HEAP, Some((reference, 3)), offset)
    }

    pub fn mentions(self, register: Register) -> bool {
        match self {
            Self::Register(own) => own == register,
            Self::Memory(base, index, _) => base == register || index.is_some_and(|it| it.0 == register),
            _ => false,
        }
    }
}

/// The size of an integer operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Width {
    Byte,
    Word,
    Double,
    Quad,
}

/// The operations that share one pattern of encodings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

/// A condition code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Flag(pub u8);

impl Flag {
    pub const OVERFLOW: Self = Self(0);
    pub const BELOW: Self = Self(2);
    pub const EQUAL: Self = Self(4);
    pub const ABOVE: Self = Self(7);
    pub const SIGN: Self = Self(8);
    pub const PARITY: Self = Self(10);
    pub const LESS: Self = Self(12);
    pub const GREATER: Self = Self(15);
}

impl std::ops::Not for Flag {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// A position among the bytes of fixed length, and the number of items before it.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark(u32, u32);

/// Something whose length depends on the final layout.
#[derive(Clone, Copy)]
enum Item {
    Jump {
        flag: Option<Flag>,
        target: Label,
        is_long: bool,
    },
    /// Padding to a multiple of this.
    Align(u32),
    /// Padding that keeps the displacement of the next call within an aligned 16 bytes.
    BeforeCall,
}

#[derive(Default)]
pub(super) struct Assembler {
    /// Whether SSE instructions get the VEX encoding, in which a move between registers copies a whole vector.
    pub prefers_vex: bool,
    bytes: Vec<u8>,
    /// Each with its position in `bytes`.
    items: Vec<(u32, Item)>,
    labels: Vec<Mark>,
    /// Four bytes that become the distance to a label, from another or else from their own end.
    distances: Vec<(Mark, Label, Option<Label>)>,
    relocations: Vec<(Mark, Target)>,
    /// For each count of items, their total length.
    shifts: Vec<u32>,
}

const NOPS: [&[u8]; 9] = [
    &[],
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0],
    &[0x0f, 0x1f, 0x40, 0],
    &[0x0f, 0x1f, 0x44, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
    &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
    &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
];

/// The VEX form of an SSE instruction, and whether that names the destination as a source too.
fn vex_form(prefixes: &[u8], opcode: &[u8]) -> Option<([u8; 3], bool)> {
    let prefix = [&[][..], &[0x66], &[0xf3], &[0xf2]].iter().position(|&it| it == prefixes)? as u8;
    Some(match *opcode {
        [0x0f, 0x28] => ([1, prefix | LONG_VECTOR, 0x28], false),
        [0x0f, opcode @ (0x10 | 0x11 | 0x2c | 0x2e | 0x6e | 0x7e)] => ([1, prefix, opcode], false),
        [0x0f, opcode @ (0x2a | 0x51 | 0x54..=0x5a | 0x5c..=0x5f | 0xc2)] => ([1, prefix, opcode], true),
        [0x0f, 0x3a, opcode @ (0x0a | 0x0b)] => ([3, prefix, opcode], true),
        _ => return None,
    })
}

impl Item {
    fn length(self, offset: u32) -> u32 {
        match self {
            Self::Jump { is_long: false, .. } => 2,
            Self::Jump { flag, .. } => 5 + u32::from(flag.is_some()),
            Self::Align(alignment) => offset.next_multiple_of(alignment) - offset,
            Self::BeforeCall if (12..15).contains(&(offset % 16)) => 15 - offset % 16,
            Self::BeforeCall => 0,
        }
    }
}

impl Assembler {
    pub fn mark(&self) -> Mark {
        Mark(self.bytes.len() as u32, self.items.len() as u32)
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(Mark::default());
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.mark();
    }

    /// A label for the next instruction.
    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    fn item(&mut self, item: Item) {
        self.items.push((self.bytes.len() as u32, item));
    }

    pub fn align(&mut self, alignment: u32) {
        self.item(Item::Align(alignment));
    }

    pub fn jump(&mut self, target: Label) {
        self.item(Item::Jump { flag: None, target, is_long: false });
    }

    pub fn jump_if(&mut self, flag: Flag, target: Label) {
        self.item(Item::Jump { flag: Some(flag), target, is_long: false });
    }

    /// Four bytes with the distance to a label, from `origin` or else from their own end.
    pub fn distance(&mut self, target: Label, origin: Option<Label>) {
        self.distances.push((self.mark(), target, origin));
        self.bytes(&[0; 4]);
    }

    pub fn call(&mut self, target: Label) {
        self.bytes(&[0xe8]);
        self.distance(target, None);
    }

    /// A call of a method whose target can be replaced while it runs.
    pub fn patchable_call(&mut self, method: u16, target: Label) {
        self.item(Item::BeforeCall);
        self.bytes(&[0xe8]);
        self.relocations.push((self.mark(), Target::Call(method)));
        self.distance(target, None);
    }

    /// Zeros that a relocation fills.
    pub fn relocated(&mut self, target: Target, length: usize) {
        self.relocations.push((self.mark(), target));
        self.bytes(&[0; 8][..length]);
    }

    /// The bits that extend the register field, the index and the base.
    pub fn extension(register: u8, rm: Rm) -> u8 {
        let high = |number: u8| number >> 3 & 1;
        high(register) << 2
            | match rm {
                Rm::Register(base) => high(base.0),
                Rm::Memory(base, index, _) => index.map_or(0, |it| high(it.0.0)) << 1 | high(base.0),
                _ => 0,
            }
    }

    pub fn operands(&mut self, register: u8, rm: Rm) {
        let register = (register & 7) << 3;
        match rm {
            Rm::Register(other) => self.bytes.push(0xc0 | register | other.0 & 7),
            Rm::Label(label) => {
                self.bytes.push(register | 5);
                self.distance(label, None);
            }
            Rm::Profile(offset) => {
                self.bytes.push(register | 5);
                self.relocated(Target::Profile(offset), 4);
            }
            Rm::Memory(Register(base), index, displacement) => {
                let (mode, length) = match displacement {
                    0 if base & 7 != 5 => (0, 0),
                    -128..128 => (0x40, 1),
                    _ => (0x80, 4),
                };
                match index.or((base & 7 == 4).then_some((RSP, 0))) {
                    Some((Register(index), shift)) => {
                        self.bytes(&[mode | register | 4, shift << 6 | (index & 7) << 3 | base & 7])
                    }
                    None => self.bytes.push(mode | register | base & 7),
                }
                self.bytes(&displacement.to_le_bytes()[..length]);
            }
        }
    }

    /// An instruction with a ModRM byte. `register` may be part of the opcode. With `Width::Byte`, registers are bytes.
    pub fn op(&mut self, width: Width, opcode: &[u8], register: u8, rm: impl Into<Rm>) {
        let rm = rm.into();
        let prefixes = opcode.iter().take_while(|byte| matches!(byte, 0x66 | 0xf0 | 0xf2 | 0xf3)).count();
        if self.prefers_vex
            && let Some((code, keeps_destination)) = vex_form(&opcode[..prefixes], &opcode[prefixes..])
        {
            let register = Register(register);
            return self.vex(width, code, register, if keeps_destination { register } else { Register(0) }, rm);
        }
        if width == Width::Word {
            self.bytes.push(0x66);
        }
        self.bytes(&opcode[..prefixes]);
        let rex = u8::from(width == Width::Quad) << 3 | Self::extension(register, rm);
        if rex != 0 || width == Width::Byte {
            self.bytes.push(0x40 | rex);
        }
        self.bytes(&opcode[prefixes..]);
        self.operands(register, rm);
    }

    /// An instruction with a VEX prefix. `code` has the opcode map, the implied prefix and the opcode.
    pub fn vex(
        &mut self,
        width: Width,
        [map, prefix, opcode]: [u8; 3],
        register: Register,
        second: Register,
        rm: impl Into<Rm>,
    ) {
        let rm = rm.into();
        let wide = u8::from(width == Width::Quad) << 7;
        self.bytes(&[0xc4, !Self::extension(register.0, rm) << 5 | map, wide | (!second.0 & 15) << 3 | prefix, opcode]);
        self.operands(register.0, rm);
    }

    pub fn alu(&mut self, width: Width, op: Alu, register: Register, rm: impl Into<Rm>) {
        self.op(width, &[(op as u8) << 3 | 3], register.0, rm);
    }

    pub fn alu_immediate(&mut self, width: Width, op: Alu, rm: impl Into<Rm>, immediate: i32) {
        let (opcode, length) = match immediate {
            _ if width == Width::Byte => (0x80, 1),
            -128..128 => (0x83, 1),
            _ => (0x81, 4),
        };
        self.op(width, &[opcode], op as u8, rm);
        self.bytes(&immediate.to_le_bytes()[..length]);
    }

    /// A shift or rotation by a constant. `operation` is the opcode's extension.
    pub fn shift(&mut self, width: Width, operation: u8, register: Register, distance: u8) {
        self.op(width, &[0xc1], operation, register);
        self.bytes.push(distance);
    }

    /// Reads 32 or 64 bits.
    pub fn load(&mut self, width: Width, register: Register, rm: impl Into<Rm>) {
        self.op(width, &[0x8b], register.0, rm);
    }

    pub fn store(&mut self, width: Width, rm: Rm, register: Register) {
        self.op(width, &[if width == Width::Byte { 0x88 } else { 0x89 }], register.0, rm);
    }

    pub fn store_immediate(&mut self, width: Width, rm: Rm, immediate: i32) {
        self.op(width, &[if width == Width::Byte { 0xc6 } else { 0xc7 }], 0, rm);
        self.bytes(&immediate.to_le_bytes()[..(1 << width as usize).min(4)]);
    }

    pub fn lea(&mut self, width: Width, register: Register, rm: Rm) {
        self.op(width, &[0x8d], register.0, rm);
    }

    /// An instruction whose opcode ends with its register.
    pub fn with_register(&mut self, width: Width, opcode: &[u8], Register(register): Register) {
        let rex = u8::from(width == Width::Quad) << 3 | register >> 3;
        if rex != 0 {
            self.bytes.push(0x40 | rex);
        }
        self.bytes(opcode);
        *self.bytes.last_mut().expect("there is an opcode") |= register & 7;
    }

    /// Sets a general register, and leaves the flags alone.
    pub fn load_immediate(&mut self, register: Register, bits: u64) {
        if let Ok(narrow) = u32::try_from(bits) {
            self.with_register(Width::Double, &[0xb8], register);
            self.bytes(&narrow.to_le_bytes());
        } else if let Ok(negative) = i32::try_from(bits.cast_signed()) {
            self.store_immediate(Width::Quad, register.into(), negative);
        } else {
            self.with_register(Width::Quad, &[0xb8], register);
            self.bytes(&bits.to_le_bytes());
        }
    }

    /// Sets a general register to what a relocation gives.
    pub fn load_relocated(&mut self, register: Register, target: Target) {
        let (width, length) = if let Target::Object(_) = target { (Width::Double, 4) } else { (Width::Quad, 8) };
        self.with_register(width, &[0xb8], register);
        self.relocated(target, length);
    }

    /// The offset of a mark in the result of [`Assembler::finish`].
    pub fn offset(&self, Mark(position, items): Mark) -> u32 {
        position + self.shifts[items as usize]
    }

    pub fn offset_of(&self, label: Label) -> u32 {
        self.offset(self.labels[label.0 as usize])
    }

    /// Lengthens jumps until all reach their targets.
    fn relax(&mut self) {
        self.shifts = vec![0; self.items.len() + 1];
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (index, &(position, item)) in self.items.iter().enumerate() {
                self.shifts[index + 1] = self.shifts[index] + item.length(position + self.shifts[index]);
            }
            for index in 0..self.items.len() {
                if let (position, Item::Jump { flag, target, is_long: false }) = self.items[index]
                    && i8::try_from(
                        self.offset_of(target).wrapping_sub(position + self.shifts[index + 1]).cast_signed(),
                    )
                    .is_err()
                {
                    self.items[index].1 = Item::Jump { flag, target, is_long: true };
                    has_grown = true;
                }
            }
        }
    }

    /// The code and its relocations.
    pub fn finish(&mut self) -> (Vec<u8>, Vec<Relocation>) {
        self.relax();
        let mut code = Vec::with_capacity(self.offset(self.mark()) as usize);
        let mut copied = 0;
        for &(position, item) in &self.items {
            code.extend_from_slice(&self.bytes[copied..position as usize]);
            copied = position as usize;
            let end = code.len() + item.length(code.len() as u32) as usize;
            if let Item::Jump { flag, target, is_long } = item {
                match (flag, is_long) {
                    (None, false) => code.push(0xeb),
                    (None, true) => code.push(0xe9),
                    (Some(Flag(flag)), false) => code.push(0x70 | flag),
                    (Some(Flag(flag)), true) => code.extend([0x0f, 0x80 | flag]),
                }
                code.extend_from_slice(
                    &self.offset_of(target).wrapping_sub(end as u32).to_le_bytes()[..end - code.len()],
                );
            }
            while code.len() < end {
                code.extend_from_slice(NOPS[(end - code.len()).min(8)]);
            }
        }
        code.extend_from_slice(&self.bytes[copied..]);
        for &(mark, target, origin) in &self.distances {
            let offset = self.offset(mark);
            let distance = self.offset_of(target).wrapping_sub(origin.map_or(offset + 4, |it| self.offset_of(it)));
            code[offset as usize..][..4].copy_from_slice(&distance.to_le_bytes());
        }
        let relocations =
            self.relocations.iter().map(|&(mark, target)| Relocation { offset: self.offset(mark), target });
        (code, relocations.collect())
    }
}
