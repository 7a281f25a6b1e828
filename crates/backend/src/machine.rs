//! What the register allocator needs to know of a processor.

use ijen_ir::Value;
use smallvec::SmallVec;

/// The number of registers of all classes.
pub(crate) const REGISTERS: usize = 32;

/// The 8-byte slots that a vector takes.
pub(crate) const VECTOR_SLOTS: u32 = ijen_ir::vector::VECTOR_BYTES as u32 / 8;

/// A register of any class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Register(pub u8);

/// A set of registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RegisterSet(pub u32);

impl RegisterSet {
    pub const fn of(numbers: &[u8]) -> Self {
        let (mut bits, mut index) = (0, 0);
        while index < numbers.len() {
            bits |= 1 << numbers[index];
            index += 1;
        }
        Self(bits)
    }

    pub fn contains(self, register: Register) -> bool {
        self.0 >> register.0 & 1 != 0
    }

    pub fn insert(&mut self, register: Register) {
        self.0 |= 1 << register.0;
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn iter(self) -> impl Iterator<Item = Register> {
        let mut bits = self.0;
        std::iter::from_fn(move || {
            let register = (bits != 0).then(|| Register(bits.trailing_zeros() as u8));
            bits &= bits.wrapping_sub(1);
            register
        })
    }
}

/// Where an instruction can take an operand from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    Register,
    RegisterOrImmediate,
    /// A register, an immediate or a spill slot.
    Operand,
    /// Wherever it is. The instruction moves it, and would rather find it in this register.
    Anywhere(Option<Register>),
}

/// What the instructions for one node need.
#[derive(Default)]
pub(crate) struct Constraints {
    pub operands: SmallVec<[(Value, Need); 4]>,
    /// Whether they need one more general register.
    pub needs_temporary: bool,
    /// The registers that they overwrite, and that no operand may be in.
    pub reserved: RegisterSet,
    /// For a call, the registers that it overwrites after it has read its operands.
    pub clobbered: RegisterSet,
    /// Whether they write the result before they have read all operands.
    pub writes_early: bool,
}

/// A processor, with its choice of instructions for one graph.
pub(crate) trait Machine {
    /// The registers that may hold a value of this node, in the order in which to use them.
    fn registers_for(&self, value: Value) -> &'static [u8];

    /// The registers for integers, in the same order.
    fn general_registers(&self) -> &'static [u8];

    /// The register that a parameter arrives in, or that always holds a floating node.
    fn fixed_register(&self, value: Value) -> Option<Register>;

    /// Whether a floating node can be part of an instruction that has this need.
    fn is_immediate(&self, value: Value, need: Need) -> bool;

    /// `None` if the node is part of its user's instruction.
    fn constraints(&self, value: Value) -> Option<Constraints>;
}
