//! Relocatable machine code, which another process can use since it is made without the addresses of this one.
//!
//! The backend has relocations only for symbols, which it keeps in registers across whole functions. So it is given
//! a placeholder for each address instead, a random number that is then looked for in the code.

use std::hash::{BuildHasher, Hash, Hasher, RandomState};

use cranelift_codegen::ir::{Function, Inst, InstructionData, Opcode};
use hashbrown::{HashMap, HashSet};
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The low half of every placeholder, which leaves room for the offsets that the backend adds to one.
const PLACEHOLDER_LOW: u64 = 1 << 31;
/// The largest such offset. Those into the class table may be larger.
const MAX_OFFSET: u64 = 1 << 16;

/// A hash of a function's IR, without its addresses.
pub(crate) type Fingerprint = [u8; 32];

/// A function, and the addresses that have been taken out of it.
pub(crate) struct Symbolic {
    function: Function,
    /// Each instruction that produces an address, with the index of that in `addresses`.
    uses: Vec<(Inst, usize)>,
    /// The addresses, in the order of their first uses.
    pub addresses: Vec<u64>,
    class_table: u64,
}

/// Machine code with its relocations.
#[derive(Serialize, Deserialize)]
pub(crate) struct Relocatable {
    #[serde(with = "serde_bytes")]
    code: Vec<u8>,
    relocations: Vec<Relocation>,
}

/// A word of the code to which an address is to be added.
#[derive(Serialize, Deserialize)]
struct Relocation {
    /// The offset of the word, in bytes.
    offset: u32,
    /// The index in [`Symbolic::addresses`].
    address_index: u32,
}

fn immediate(function: &mut Function, instruction: Inst) -> Option<&mut cranelift_codegen::ir::immediates::Imm64> {
    match &mut function.dfg.insts[instruction] {
        InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } => Some(imm),
        _ => None,
    }
}

/// Collects the bytes to hash in a compact form, since they are mostly small numbers in wide types.
struct HashInput(Vec<u8>);

impl Hasher for HashInput {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    #[inline]
    fn write_u8(&mut self, number: u8) {
        self.0.push(number);
    }

    #[inline]
    fn write_u32(&mut self, number: u32) {
        // Cranelift uses `u32::MAX` for "none", which this makes short.
        self.write_u64(number.wrapping_add(1).into());
    }

    /// Writes LEB128.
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
        let mut uses = Vec::new();
        let mut addresses = IndexSet::new();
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
        let function = &self.function;
        let mut bytes = HashInput(Vec::with_capacity(48 * function.dfg.num_insts()));
        (&function.stencil, &self.uses).hash(&mut bytes);
        for name in function.params.user_named_funcs().values() {
            name.hash(&mut bytes);
        }
        Sha256::digest(bytes.0).into()
    }

    /// Runs the backend through `compile`, and finds the relocations; `None` if they stay ambiguous.
    pub fn compile<E>(
        &self,
        mut compile: impl FnMut(Function) -> Result<Vec<u8>, E>,
    ) -> Result<Option<Relocatable>, E> {
        // Some other bytes of the code may look like a placeholder. A retry has new placeholders.
        for _ in 0..3 {
            // In this range, neither a placeholder nor its negation fits a short immediate.
            let first = RandomState::new().hash_one(()) as u32 & 0x3fff_ffff | 0x4000_0000;
            let tags: HashMap<u32, usize> = (0..self.addresses.len()).map(|index| (tag(first, index), index)).collect();
            let mut function = self.function.clone();
            for &(instruction, index) in &self.uses {
                let placeholder = u64::from(tag(first, index)) << 32 | PLACEHOLDER_LOW;
                if let Some(value) = immediate(&mut function, instruction) {
                    *value = placeholder.cast_signed().into();
                }
            }
            if let Some(found) = self.find_placeholders(compile(function)?, &tags) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Turns the placeholders into relocations; `None` if a word has a placeholder's tag, but is too far from it.
    fn find_placeholders(&self, mut code: Vec<u8>, tags: &HashMap<u32, usize>) -> Option<Relocatable> {
        let mut relocations = Vec::new();
        for offset in 0..code.len().saturating_sub(7) {
            let word = code[offset..].first_chunk_mut::<8>()?;
            let value = u64::from_le_bytes(*word);
            let Some(&index) = tags.get(&((value >> 32) as u32)) else { continue };
            let addend = u64::from(value as u32).wrapping_sub(PLACEHOLDER_LOW);
            let limit = if self.addresses[index] == self.class_table { MAX_OFFSET << 11 } else { MAX_OFFSET };
            if addend.cast_signed().unsigned_abs() >= limit {
                return None;
            }
            *word = addend.to_le_bytes();
            relocations.push(Relocation { offset: offset as u32, address_index: index as u32 });
        }
        Some(Relocatable { code, relocations })
    }
}

/// The high half of a placeholder. Tags are far apart, so that no offset turns one into another.
fn tag(first: u32, index: usize) -> u32 {
    first ^ (index as u32).wrapping_mul(0x9e37_79b1) & 0x3fff_ffff
}

impl Relocatable {
    /// Applies the relocations. The addresses are those of a function with the same fingerprint as the original.
    pub fn relocate(mut self, addresses: &[u64]) -> Vec<u8> {
        for Relocation { offset, address_index } in self.relocations {
            let word = self.code[offset as usize..].first_chunk_mut().expect("the word was found there");
            *word = u64::from_le_bytes(*word).wrapping_add(addresses[address_index as usize]).to_le_bytes();
        }
        self.code
    }
}
