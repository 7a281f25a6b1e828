//! Code in cache records. It is saved unlinked, so it depends on nothing but its class file and this build.

use std::borrow::Cow;
use std::ops::Range;

use ijen_regcode::Register;
use ijen_runtime::{Intrinsic, MethodRef, Reader, Writer};
use serde::{Deserialize, Serialize};

use crate::code::{Code, ENTRY};
use crate::encode::Encoded;
use crate::pairs::PairId;
use crate::sites::Sites;

/// The operand of the instruction that comes first in a method with an intrinsic.
const INTRINSIC_WORD: usize = ENTRY + 2;

/// [`Encoded`] as a cache record holds it.
#[derive(Serialize, Deserialize)]
struct SavedCode<'a> {
    /// Little-endian words, with function addresses relative to [`origin`].
    #[serde(with = "serde_bytes")]
    words: &'a [u8],
    sites: Cow<'a, Sites>,
    #[serde(with = "serde_bytes")]
    pair_ids: &'a [u8],
    jumps: Vec<u32>,
    bytecode: Range<u32>,
    first_temporary: u16,
    registers: u16,
    uses_monitors: bool,
    has_intrinsic: bool,
}

/// The base that function addresses are saved relative to. All lie in one executable, which moves as a whole.
fn origin() -> u64 {
    // Unlike a small function, a static has one address in every codegen unit.
    static ORIGIN: u8 = 0;
    std::ptr::from_ref(&ORIGIN).addr() as u64
}

impl Encoded {
    /// Adds `distance` to each word that holds the address of a function.
    fn relocate_functions(&self, words: &mut [u64], has_intrinsic: bool, distance: u64) {
        let handlers = (0..self.sites.len()).map(|site| self.sites.offset(site));
        for position in handlers.chain(has_intrinsic.then_some(INTRINSIC_WORD)) {
            words[position] = words[position].wrapping_add(distance);
        }
    }

    pub fn save(&self, out: &mut Writer) {
        let mut words = self.words.clone();
        self.relocate_functions(&mut words, self.intrinsic.is_some(), origin().wrapping_neg());
        out.value(&SavedCode {
            words: &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>(),
            sites: Cow::Borrowed(&self.sites),
            pair_ids: &self.pair_ids.iter().map(|id| id.0).collect::<Vec<_>>(),
            jumps: self.jumps.clone(),
            bytecode: self.bytecode.clone(),
            first_temporary: self.first_temporary.0,
            registers: self.registers,
            uses_monitors: self.uses_monitors,
            has_intrinsic: self.intrinsic.is_some(),
        });
    }
}

/// The code that [`Encoded::save`] wrote for this method.
pub(crate) fn restore(method: MethodRef, mut input: Reader<'_>) -> Box<Code> {
    let saved: SavedCode<'_> = input.value();
    let mut words: Vec<u64> = saved.words.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
    let mut encoded = Encoded {
        words: Vec::new(),
        sites: saved.sites.into_owned(),
        pair_ids: saved.pair_ids.iter().copied().map(PairId).collect(),
        jumps: saved.jumps,
        bytecode: saved.bytecode,
        first_temporary: Register(saved.first_temporary),
        registers: saved.registers,
        uses_monitors: saved.uses_monitors,
        is_watched: false,
        probes: Vec::new(),
        intrinsic: None,
    };
    encoded.relocate_functions(&mut words, saved.has_intrinsic, origin());
    // SAFETY: the word held an intrinsic of this executable when it was saved, and has been relocated with it.
    let intrinsic = |word: u64| unsafe { std::mem::transmute::<usize, Intrinsic>(word as usize) };
    encoded.intrinsic = saved.has_intrinsic.then(|| intrinsic(words[INTRINSIC_WORD]));
    Code::new(method, Encoded { words, ..encoded })
}
