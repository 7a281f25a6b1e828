//! The code that earlier runs have made, as notes on its methods.
//!
//! No assumption of that code is listed or checked. The front end, which takes a tenth of the time, runs again under the
//! earlier [`Guide`], and the code is used only if that gives the very same function.

use hashbrown::HashMap;
use ijen_interpreter::tiering::{Request, Start};
use ijen_runtime::{Context, Method, MethodRecord, Reader, Writer};

use crate::guide::Guide;
use crate::relocate::{Fingerprint, Relocatable};

/// The most notes on one method: for its entry, for its loops, and for each time that it was compiled again.
const SLOTS: u8 = 8;
/// How often code may become hot while its note waits for the run to catch up, before it is compiled afresh.
const PATIENCE: u8 = 4;

/// A note on a compilation.
pub(crate) struct Recalled {
    pub guide: Guide,
    pub fingerprint: Fingerprint,
    pub code: Relocatable,
    place: Place,
}

/// Which of a method's notes it is.
#[derive(Clone, Copy)]
struct Place {
    slot: u8,
    /// Higher for a later one.
    age: u32,
}

pub(crate) enum Advice {
    Follow(Recalled),
    Wait,
    Compile,
}

#[derive(Default)]
struct Progress {
    /// The notes up to this one have been tried, or knew less than one that has.
    tried: u32,
    waits: u8,
}

/// What this run has done with the notes.
pub(crate) struct Memory {
    /// Stands for the settings and the processor.
    settings: u64,
    /// Both are by the id of the method, which may be used again; a mix-up only costs a compilation.
    progress: HashMap<(u64, Start), Progress>,
    /// The slots that have served or been written, as bits, and the highest age written.
    busy: HashMap<u64, (u8, u32)>,
}

pub(crate) fn has_notes(context: &Context, method: &Method) -> bool {
    context.runtime().cached_for(method, MethodRecord::Compiled(0)).is_some()
}

fn notes<'a>(runtime: &'a ijen_runtime::Runtime, method: &Method) -> impl Iterator<Item = (Place, Reader<'a>)> {
    (0..SLOTS).map_while(move |slot| {
        let mut note = runtime.cached_for(method, MethodRecord::Compiled(slot))?;
        Some((Place { slot, age: note.u32() }, note))
    })
}

impl Memory {
    pub fn new(settings: u64) -> Self {
        Self { settings, progress: HashMap::new(), busy: HashMap::new() }
    }

    /// Chooses the latest note that is ready. Unless the code `is_hot` in this run, that is the only way to get some.
    pub fn advise(&mut self, context: &Context, Request { method, start }: Request, is_hot: bool) -> Advice {
        let (runtime, settings) = (context.runtime(), self.settings);
        let mut candidates: Vec<_> = notes(&runtime, &method).collect();
        candidates.retain_mut(|(_, note)| note.u64() == settings && note.u32() == start.number());
        let otherwise = if is_hot { Advice::Compile } else { Advice::Wait };
        if candidates.is_empty() {
            return otherwise;
        }
        let progress = self.progress.entry((method.id().0, start)).or_default();
        candidates.retain(|(place, _)| place.age > progress.tried);
        candidates.sort_by_key(|(place, _)| std::cmp::Reverse(place.age));
        for (place, note) in &mut candidates {
            let guide = Guide::read(note);
            if guide.is_ready(context, method) {
                *progress = Progress { tried: place.age, waits: 0 };
                self.busy.entry(method.id().0).or_default().0 |= 1 << place.slot;
                return Advice::Follow(Recalled {
                    guide,
                    fingerprint: note.array(),
                    code: Relocatable::read(note),
                    place: *place,
                });
            }
        }
        progress.waits = progress.waits.saturating_add(is_hot.into());
        if candidates.is_empty() || progress.waits > PATIENCE { otherwise } else { Advice::Wait }
    }

    /// Notes a compilation, in the place of the note that it has followed, or else of the oldest that has not served.
    pub fn record(
        &mut self,
        context: &Context,
        Request { method, start }: Request,
        followed: Option<&Recalled>,
        (guide, fingerprint, code): (&Guide, Fingerprint, &Relocatable),
    ) {
        let (runtime, (busy, written)) = (context.runtime(), self.busy.entry(method.id().0).or_default());
        let earlier: Vec<_> = notes(&runtime, &method).map(|(place, _)| place).collect();
        let age = |slot: u8| earlier.get(usize::from(slot)).map_or(0, |place| place.age);
        let place = followed.map(|it| it.place).or_else(|| {
            *written = (0..SLOTS).map(age).fold(*written, u32::max) + 1;
            let slot = (0..SLOTS).filter(|slot| *busy >> slot & 1 == 0).min_by_key(|&slot| age(slot))?;
            Some(Place { slot, age: *written })
        });
        let Some(place) = place else { return };
        *busy |= 1 << place.slot;
        runtime.cache_for(&method, MethodRecord::Compiled(place.slot), |out: &mut Writer| {
            out.u32(place.age);
            out.u64(self.settings);
            out.u32(start.number());
            guide.write(out);
            out.array(fingerprint);
            code.write(out);
        });
    }
}
