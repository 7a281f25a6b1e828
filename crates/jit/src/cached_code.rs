//! The machine code of earlier runs, as cache records of its methods.
//!
//! A record does not list the assumptions of its code. The front end, which takes a tenth of the time, runs again under
//! the record's [`SavedProfile`], and the code is used only if that gives the very same function.

use hashbrown::HashMap;
use ijen_regcode::frame::EntryPoint;
use ijen_runtime::{Context, Method, MethodRecord, Reader, Runtime, Writer};

use crate::code_cache::Request;
use crate::relocate::{Fingerprint, Relocatable};
use crate::saved_profile::SavedProfile;

/// The most records of one method: for its entry, for its loops, and for each time that it was compiled again.
const SLOTS: u8 = 8;
/// How often code may become hot while this run is not ready for its records, before it is compiled afresh.
const MAX_WAITS: u8 = 4;

/// The record of one compilation.
pub(crate) struct CachedCode {
    pub profile: SavedProfile,
    pub fingerprint: Fingerprint,
    pub code: Relocatable,
    id: RecordId,
}

/// Tells the records of a method apart.
#[derive(Clone, Copy)]
struct RecordId {
    slot: u8,
    /// Higher for a later compilation.
    sequence: u32,
}

/// What to do about a request.
pub(crate) enum Lookup {
    /// Try this record.
    Found(CachedCode),
    /// Nothing for now: the code is only warm, or the run may yet get ready for a record.
    Wait,
    /// Compile it from this run's profile.
    Compile,
}

/// How far the records of one entry point have been used.
#[derive(Default)]
struct Progress {
    /// The records up to this sequence number have been tried, or are older than one that has.
    tried: u32,
    /// How often the code has become hot since, with no record ready.
    waits: u8,
}

/// What this run has done with the slots of one method.
#[derive(Default)]
struct SlotUse {
    /// A bit for each slot that has been used or written, and so is not replaced.
    taken: u8,
    /// The highest sequence number that has been written.
    last_sequence: u32,
}

/// Reads and writes the records. Its maps are keyed by method id; if an id is reused, that only costs a compilation.
pub(crate) struct CodeRecords {
    /// A hash of the compiler's settings and the processor's features.
    settings: u64,
    progress: HashMap<(u64, EntryPoint), Progress>,
    slots: HashMap<u64, SlotUse>,
}

/// Whether an earlier run has cached any code for this method.
pub(crate) fn has_cached_code(context: &Context, method: &Method) -> bool {
    context.runtime().cached_for(method, MethodRecord::Compiled(0)).is_some()
}

fn records_of<'a>(runtime: &'a Runtime, method: &Method) -> impl Iterator<Item = (RecordId, Reader<'a>)> {
    (0..SLOTS).map_while(move |slot| {
        let mut record = runtime.cached_for(method, MethodRecord::Compiled(slot))?;
        Some((RecordId { slot, sequence: record.u32() }, record))
    })
}

impl CodeRecords {
    pub fn new(settings: u64) -> Self {
        Self { settings, progress: HashMap::new(), slots: HashMap::new() }
    }

    /// Chooses the latest untried record that this run is ready for.
    pub fn look_up(&mut self, context: &Context, Request { method, entry_point }: Request, is_hot: bool) -> Lookup {
        let runtime = context.runtime();
        let mut candidates: Vec<_> = records_of(&runtime, &method).collect();
        candidates.retain_mut(|(_, record)| record.u64() == self.settings && record.u32() == entry_point.number());
        let otherwise = if is_hot { Lookup::Compile } else { Lookup::Wait };
        if candidates.is_empty() {
            return otherwise;
        }
        let progress = self.progress.entry((method.id().0, entry_point)).or_default();
        candidates.retain(|(id, _)| id.sequence > progress.tried);
        candidates.sort_by_key(|(id, _)| std::cmp::Reverse(id.sequence));
        for (id, record) in &mut candidates {
            let profile: SavedProfile = record.value();
            if profile.is_ready(context, method) {
                *progress = Progress { tried: id.sequence, waits: 0 };
                self.slots.entry(method.id().0).or_default().taken |= 1 << id.slot;
                let fingerprint = record.array();
                return Lookup::Found(CachedCode { profile, fingerprint, code: record.value(), id: *id });
            }
        }
        progress.waits = progress.waits.saturating_add(is_hot.into());
        if candidates.is_empty() || progress.waits > MAX_WAITS { otherwise } else { Lookup::Wait }
    }

    /// Records a compilation. It replaces the `outdated` record whose profile it has used, or else the oldest that this
    /// run has not touched.
    pub fn add(
        &mut self,
        context: &Context,
        request: Request,
        outdated: Option<&CachedCode>,
        profile: &SavedProfile,
        fingerprint: Fingerprint,
        code: &Relocatable,
    ) {
        let runtime = context.runtime();
        let slots = self.slots.entry(request.method.id().0).or_default();
        let id = outdated.map(|record| record.id).or_else(|| slots.next_id(&runtime, &request.method));
        let Some(id) = id else { return };
        slots.taken |= 1 << id.slot;
        runtime.cache_for(&request.method, MethodRecord::Compiled(id.slot), |out: &mut Writer| {
            out.u32(id.sequence);
            out.u64(self.settings);
            out.u32(request.entry_point.number());
            out.value(profile);
            out.array(fingerprint);
            out.value(code);
        });
    }
}

impl SlotUse {
    /// The id for a new record; `None` if all slots are taken.
    fn next_id(&mut self, runtime: &Runtime, method: &Method) -> Option<RecordId> {
        let earlier: Vec<_> = records_of(runtime, method).map(|(id, _)| id.sequence).collect();
        let sequence_of = |slot: u8| earlier.get(usize::from(slot)).copied().unwrap_or(0);
        self.last_sequence = earlier.iter().copied().fold(self.last_sequence, u32::max) + 1;
        let slot = (0..SLOTS).filter(|slot| self.taken >> slot & 1 == 0).min_by_key(|&slot| sequence_of(slot))?;
        Some(RecordId { slot, sequence: self.last_sequence })
    }
}
