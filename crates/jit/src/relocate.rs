//! Machine code that another process can use, since it is made without the addresses of this one.
//!
//! The backend has relocations only for symbols, which it keeps in registers across whole functions. So it is given
//! a stand-in for each address instead, a random number that is then looked for in the code.

use std::hash::{BuildHasher, Hash, Hasher, RandomState};

use cranelift_codegen::ir::{Function, Inst, InstructionData, Opcode};
use hashbrown::{HashMap, HashSet};
use ijen_runtime::{Reader, Writer};
use indexmap::IndexSet;
use sha2::{Digest, Sha256};

/// The low half of every stand-in, which leaves room for the offsets that the backend adds to one.
const MIDDLE: u64 = 1 << 31;
/// The largest such offset, but for those into the table of classes.
const MAX_OFFSET: u64 = 1 << 16;

/// Stands for a function, whatever addresses it has.
pub(crate) type Fingerprint = [u8; 32];

/// A function, and the addresses that have been taken out of it.
pub(crate) struct Symbolic {
    function: Function,
    /// The instructions that give an address, and which.
    uses: Vec<(Inst, usize)>,
    /// In the order of their first uses.
    pub addresses: Vec<u64>,
    class_table: u64,
}

/// Code, and where in it each address is to be added.
pub(crate) struct Relocatable {
    code: Vec<u8>,
    /// The offset of a word, and the position of the address.
    places: Vec<[u32; 2]>,
}

fn immediate(function: &mut Function, instruction: Inst) -> Option<&mut cranelift_codegen::ir::immediates::Imm64> {
    match &mut function.dfg.insts[instruction] {
        InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } => Some(imm),
        _ => None,
    }
}

/// Collects what is hashed, which is mostly small numbers in wide types.
struct Collected(Vec<u8>);

impl Hasher for Collected {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    #[inline]
    fn write_u8(&mut self, number: u8) {
        self.0.push(number);
    }

    #[inline]
    fn write_u32(&mut self, number: u32) {
        // The largest stands for "none".
        self.write_u64(number.wrapping_add(1).into());
    }

    /// Seven bits to a byte, whose eighth says that more follow.
    #[inline]
    fn write_u64(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    #[inline]
    fn write_usize(&mut self, number: usize) {
        self.write_u64(number as u64);
    }

    fn finish(&self) -> u64 {
        unreachable!("the bytes are the result")
    }
}

impl Symbolic {
    /// Takes these addresses out of a function. Any other stays in it, and so in its fingerprint.
    pub fn new(mut function: Function, known: &HashSet<u64>, class_table: u64) -> Self {
        let (mut uses, mut addresses) = (Vec::new(), IndexSet::new());
        for instruction in (0..function.dfg.num_insts() as u32).map(Inst::from_u32) {
            if let Some(value) = immediate(&mut function, instruction).filter(|it| known.contains(&(it.bits() as u64)))
            {
                uses.push((instruction, addresses.insert_full(value.bits() as u64).0));
                *value = 0.into();
            }
        }
        Self { function, uses, addresses: addresses.into_iter().collect(), class_table }
    }

    pub fn fingerprint(&self) -> Fingerprint {
        let (function, mut bytes) = (&self.function, Collected(Vec::with_capacity(48 * self.function.dfg.num_insts())));
        (&function.stencil, &self.uses).hash(&mut bytes);
        function.params.user_named_funcs().values().for_each(|name| name.hash(&mut bytes));
        Sha256::digest(bytes.0).into()
    }

    /// Has `compile` make the code.
    pub fn compile<E>(
        &self,
        mut compile: impl FnMut(Function) -> Result<Vec<u8>, E>,
    ) -> Result<Option<Relocatable>, E> {
        // Some other bytes of the code may look like a stand-in. With new ones they will not.
        for _ in 0..3 {
            // Neither sign fits a short immediate.
            let first = RandomState::new().hash_one(()) as u32 & 0x3fff_ffff | 0x4000_0000;
            let marks: HashMap<u32, usize> =
                (0..self.addresses.len()).map(|position| (mark(first, position), position)).collect();
            let mut function = self.function.clone();
            for &(instruction, position) in &self.uses {
                let stand_in = u64::from(mark(first, position)) << 32 | MIDDLE;
                immediate(&mut function, instruction)
                    .into_iter()
                    .for_each(|value| *value = stand_in.cast_signed().into());
            }
            if let Some(found) = self.find_stand_ins(compile(function)?, &marks) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// `None` if something has a stand-in's high half, but is too far from it to be one.
    fn find_stand_ins(&self, mut code: Vec<u8>, marks: &HashMap<u32, usize>) -> Option<Relocatable> {
        let mut places = Vec::new();
        for offset in 0..code.len().saturating_sub(7) {
            let word = code[offset..].first_chunk_mut::<8>()?;
            let value = u64::from_le_bytes(*word);
            let Some(&position) = marks.get(&((value >> 32) as u32)) else { continue };
            let addend = u64::from(value as u32).wrapping_sub(MIDDLE);
            let limit = if self.addresses[position] == self.class_table { MAX_OFFSET << 11 } else { MAX_OFFSET };
            (addend.cast_signed().unsigned_abs() < limit).then_some(())?;
            *word = addend.to_le_bytes();
            places.push([offset as u32, position as u32]);
        }
        Some(Relocatable { code, places })
    }
}

/// The high half of a stand-in. They are far apart, so that no offset turns one into another.
fn mark(first: u32, position: usize) -> u32 {
    first ^ (position as u32).wrapping_mul(0x9e37_79b1) & 0x3fff_ffff
}

impl Relocatable {
    /// The code for a function with the fingerprint of the one that it was made from, and with these addresses.
    pub fn relocate(mut self, addresses: &[u64]) -> Vec<u8> {
        for [offset, position] in self.places {
            let word = self.code[offset as usize..].first_chunk_mut().expect("the word was found there");
            *word = u64::from_le_bytes(*word).wrapping_add(addresses[position as usize]).to_le_bytes();
        }
        self.code
    }

    pub fn write(&self, out: &mut Writer) {
        out.bytes(&self.code);
        out.list(&self.places, |out, place| place.iter().for_each(|&number| out.u32(number)));
    }

    pub fn read(input: &mut Reader<'_>) -> Self {
        Self { code: input.bytes().to_vec(), places: input.list(|input| [input.u32(), input.u32()]) }
    }
}
