//! Code as a snapshot holds it: just encoded, so that it depends on nothing but its class file and this build.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use ijen_runtime::{MethodRef, Reader, Writer};

use crate::code::{CODE_WORD, Code, Landing, Links, Site};
use crate::encode::{encode, site_of_word};
use crate::pairs::Common;
use crate::translate::{Live, Register, translate};
use crate::variants::Source;

const SOURCES: [Source; 3] = [Source::Frame, Source::Accumulator, Source::Constant];

/// What the addresses of functions are saved relative to. All lie in one executable, which moves as a whole.
fn origin() -> u64 {
    origin as *const () as u64
}

/// Adds to each word that holds the address of a function.
fn move_functions(words: &mut [u64], sites: &[Site], distance: u64) {
    for position in (0..CODE_WORD).chain(sites.iter().map(|site| site.offset as usize)) {
        words[position] = words[position].wrapping_add(distance);
    }
}

fn join(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

fn pair(low: u16, high: u16) -> u32 {
    u32::from(low) | u32::from(high) << 16
}

/// Saves the code of a method that has no intrinsic; `None` if it cannot be translated.
pub(crate) fn save(method: MethodRef, out: &mut Writer) -> Option<()> {
    let fresh = || translate(&method).ok().map(|form| encode(method, form, None));
    let (code, twin) = (fresh()?, fresh()?);
    let mut words: Vec<u64> = code.words.iter().map(|word| word.load(Relaxed)).collect();
    // Only addresses within the code itself differ between two copies.
    let jumps: Vec<usize> =
        (CODE_WORD + 1..words.len()).filter(|&at| words[at] != twin.words[at].load(Relaxed)).collect();
    jumps.iter().for_each(|&at| words[at] -= code.words.as_ptr() as u64);
    move_functions(&mut words, &code.sites, origin().wrapping_neg());
    words[CODE_WORD] = 0;

    out.words(words);
    out.words(code.sites.iter().flat_map(|site| {
        let Site { offset, step, closes_loop, live, bci, subroutine, accumulated, sources } = *site;
        let small = u16::from(closes_loop) | (sources[0] as u16) << 4 | (sources[1] as u16) << 8;
        [
            join(offset, step),
            join(live.start, pair(live.lasting, live.total)),
            join(pair(bci, subroutine), pair(accumulated.0, small)),
        ]
    }));
    out.words(code.landings.iter().map(|landing| join(landing.offset, pair(landing.bci, landing.subroutine))));
    out.bytes(&code.references.iter().flat_map(|register| register.0.to_le_bytes()).collect::<Vec<_>>());
    out.bytes(
        &code.links.lock().variants.iter().flat_map(|&(variant, flag)| [variant.0, flag.into()]).collect::<Vec<_>>(),
    );
    out.u32(pair(code.first_temporary.0, code.registers));
    out.bool(code.uses_monitors);
    out.bool(!code.handlers.is_empty());
    out.list(jumps, |out, at| out.u32(at as u32));
    Some(())
}

/// The code that [`save`] wrote for this method.
pub(crate) fn restore(method: MethodRef, mut input: Reader<'_>) -> Box<Code> {
    let quarter = |word: u64, index: u32| (word >> (16 * index)) as u16;
    let mut words: Vec<u64> = input.words().iter().map(|&word| u64::from_le_bytes(word)).collect();
    let site = |words: &[[u8; 8]; 3]| {
        let [place, live, rest] = words.map(u64::from_le_bytes);
        let small = usize::from(quarter(rest, 3));
        Site {
            offset: place as u32,
            step: (place >> 32) as u32,
            closes_loop: small & 1 != 0,
            live: Live { start: live as u32, lasting: quarter(live, 2), total: quarter(live, 3) },
            bci: quarter(rest, 0),
            subroutine: quarter(rest, 1),
            accumulated: Register(quarter(rest, 2)),
            sources: [SOURCES[small >> 4 & 15], SOURCES[small >> 8]],
        }
    };
    let sites: Box<[Site]> = input.words().as_chunks().0.iter().map(site).collect();
    move_functions(&mut words, &sites, origin());
    let landing = |word| Landing { offset: word as u32, bci: quarter(word, 2), subroutine: quarter(word, 3) };
    let landings = input.words().iter().map(|&word| landing(u64::from_le_bytes(word))).collect();
    let references = input.bytes().as_chunks().0.iter().map(|&bytes| Register(u16::from_le_bytes(bytes))).collect();
    let variants = input.bytes().as_chunks().0.iter().map(|&[place, flag]| (Common(place), flag != 0)).collect();
    let (registers, uses_monitors, has_handlers) = (input.u32(), input.bool(), input.bool());
    let code = Box::new(Code {
        method,
        site_of_word: site_of_word(&sites, words.len()),
        handlers: has_handlers.then(|| method.bytecode()).flatten().iter().flat_map(|code| code.handlers()).collect(),
        words: words.into_iter().map(AtomicU64::new).collect(),
        sites,
        references,
        landings,
        first_temporary: Register(registers as u16),
        registers: (registers >> 16) as u16,
        uses_monitors,
        is_watched: false,
        intrinsic: None,
        heat: Default::default(),
        links: Links::new(variants).into(),
    });
    code.words[CODE_WORD].store(std::ptr::from_ref(&*code) as u64, Relaxed);
    for _ in 0..input.u32() {
        let jump = &code.words[input.u32() as usize];
        jump.store(jump.load(Relaxed) + code.words.as_ptr() as u64, Relaxed);
    }
    code
}
