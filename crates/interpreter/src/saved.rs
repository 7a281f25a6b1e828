//! Code in cache records. It is saved unlinked, so it depends on nothing but its class file and this build.

use ijen_runtime::{Intrinsic, MethodRef, Reader, Writer};

use crate::code::{Code, ENTRY};
use crate::encode::Encoded;
use crate::pairs::PairId;
use crate::sites::Sites;
use ijen_regcode::Register;

/// The operand of the instruction that comes first in a method with an intrinsic.
const INTRINSIC_WORD: usize = ENTRY + 2;

/// The base that function addresses are saved relative to. All lie in one executable, which moves as a whole.
fn origin() -> u64 {
    origin as *const () as u64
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
        out.words(&words);
        self.sites.write(out);
        out.bytes(&self.pair_ids.iter().map(|id| id.0).collect::<Vec<_>>());
        out.list(&self.jumps, |out, &jump| out.u32(jump));
        out.u32(u32::from(self.first_temporary.0) | u32::from(self.registers) << 16);
        out.u32(self.bytecode.start);
        out.u32(self.bytecode.end);
        out.bool(self.uses_monitors);
        out.bool(self.intrinsic.is_some());
    }
}

/// The code that [`Encoded::save`] wrote for this method.
pub(crate) fn restore(method: MethodRef, mut input: Reader<'_>) -> Box<Code> {
    let mut words: Vec<u64> = input.words().iter().map(|&word| u64::from_le_bytes(word)).collect();
    let sites = Sites::read(&mut input);
    let pair_ids = input.bytes().iter().copied().map(PairId).collect();
    let jumps = input.list(Reader::u32);
    let registers = input.u32();
    let bytecode = input.u32()..input.u32();
    let uses_monitors = input.bool();
    let has_intrinsic = input.bool();
    let mut encoded = Encoded {
        words: Vec::new(),
        sites,
        pair_ids,
        jumps,
        bytecode,
        first_temporary: Register(registers as u16),
        registers: (registers >> 16) as u16,
        uses_monitors,
        is_watched: false,
        intrinsic: None,
    };
    encoded.relocate_functions(&mut words, has_intrinsic, origin());
    // SAFETY: the word held an intrinsic of this executable when it was saved, and has been relocated with it.
    let intrinsic = |word: u64| unsafe { std::mem::transmute::<usize, Intrinsic>(word as usize) };
    encoded.intrinsic = has_intrinsic.then(|| intrinsic(words[INTRINSIC_WORD]));
    Code::new(method, Encoded { words, ..encoded })
}
