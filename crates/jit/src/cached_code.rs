//! The machine code and the profiles of earlier runs, as cache records of their methods.
//!
//! A record of code lists the [queries](crate::broker) that the code relies on, and is used once they get the same
//! answers in this run. A profile only steers, so a stale one can make code slow but not wrong.

use ijen_backend::MachineCode;
use ijen_codecache::CodeSpace;
use ijen_runtime::{Context, Method, MethodRecord, Reader, Runtime};

use crate::broker::{Answer, Query, code_of};
use crate::method_state::{MethodState, Request, Tier};
use crate::profile::{Layout, Profile};

/// The most records of code for one method: for its entry, for its loops, and for each time that it was compiled again.
const SLOTS: u8 = 8;
const PROFILE: MethodRecord = MethodRecord::Compiled(SLOTS);

/// What this run has done with the slots of one method.
#[derive(Default)]
pub(crate) struct SlotUse {
    /// A bit for each slot that has been used or written, and so is not replaced.
    taken: u8,
    /// The highest sequence number that has been written.
    last_sequence: u32,
}

/// A record of code, read as far as its queries.
pub(crate) struct Record<'a> {
    slot: u8,
    /// Higher for a later compilation.
    sequence: u32,
    pub tier: Tier,
    rest: Reader<'a>,
}

/// Whether an earlier run has cached any code for this method.
pub(crate) fn has_cached_code(context: &Context, method: &Method) -> bool {
    context.runtime().cached_for(method, MethodRecord::Compiled(0)).is_some()
}

fn slots_of<'a>(runtime: &'a Runtime, method: &Method) -> impl Iterator<Item = (u8, Reader<'a>)> {
    (0..SLOTS).map_while(move |slot| Some((slot, runtime.cached_for(method, MethodRecord::Compiled(slot))?)))
}

/// The records for a request that are later than any that this run has used, latest first. `settings` is a hash of the
/// compiler's settings and the processor's features.
pub(crate) fn unused_records(runtime: &Runtime, request: Request, settings: u64) -> Vec<Record<'_>> {
    let used = request.with_state(|entry| entry.used_sequence).unwrap_or(u32::MAX);
    let mut records = Vec::from_iter(slots_of(runtime, &request.method).filter_map(|(slot, mut rest)| {
        let sequence = rest.u32();
        let fits = sequence > used && rest.u64() == settings && rest.u32() == request.entry_point.number();
        fits.then(|| Record { slot, sequence, tier: rest.value(), rest })
    }));
    records.sort_by_key(|record| std::cmp::Reverse(record.sequence));
    records
}

impl Record<'_> {
    pub fn queries(&mut self) -> Vec<(Query, Answer)> {
        self.rest.value()
    }

    /// Follows [`Record::queries`], and marks the record as used. Code that counts has a layout.
    pub fn take(mut self, request: Request) -> (MachineCode, Option<Layout>) {
        if let Some(code) = code_of(&request.method) {
            let mut shared = MethodState::of(code).shared.lock();
            shared.slots.taken |= 1 << self.slot;
            let entry = shared.entry(request.entry_point);
            entry.used_sequence = self.sequence;
            entry.waits = 0;
        }
        (self.rest.value(), self.rest.value())
    }
}

/// Records a compilation, in place of the oldest record that this run has not touched.
pub(crate) fn add(
    runtime: &Runtime,
    request: Request,
    settings: u64,
    queries: &[(Query, Answer)],
    code: &MachineCode,
    layout: Option<&Layout>,
) {
    let Some(own) = code_of(&request.method) else { return };
    let earlier = Vec::from_iter(slots_of(runtime, &request.method).map(|(_, mut record)| record.u32()));
    let mut shared = MethodState::of(own).shared.lock();
    let slots = &mut shared.slots;
    let free = (0..SLOTS).filter(|slot| slots.taken >> slot & 1 == 0);
    let Some(slot) = free.min_by_key(|&slot| earlier.get(usize::from(slot))) else { return };
    slots.taken |= 1 << slot;
    slots.last_sequence = earlier.iter().copied().fold(slots.last_sequence, u32::max) + 1;
    let sequence = slots.last_sequence;
    drop(shared);
    runtime.cache_for(&request.method, MethodRecord::Compiled(slot), |out| {
        out.u32(sequence);
        out.u64(settings);
        out.u32(request.entry_point.number());
        out.value(&if layout.is_some() { Tier::Profiling } else { Tier::Optimizing });
        out.value(queries);
        out.value(code);
        out.value(&layout);
    });
}

pub(crate) fn save_profile(runtime: &Runtime, method: &Method, profile: &Profile) {
    runtime.cache_for(method, PROFILE, |out| out.value(&profile.save()));
}

pub(crate) fn saved_profile(context: &Context, method: &Method) -> Option<Profile> {
    Profile::restore(CodeSpace::get().ok()?, context.runtime().cached_for(method, PROFILE)?.value())
}
