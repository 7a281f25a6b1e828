//! Exact profiles. The first compilation of a method counts its branches and classes, and those of each method that it
//! inlines apart for each place where it does. So a library method's profile is not mixed up with other callers'.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashMap;
use ijen_codecache::convention::PROFILED_CLASSES;
use ijen_codecache::{CodeSpace, DataBlock};
use ijen_runtime::{ClassId, MethodId};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::speculation::Check;

/// The words of a type profile.
pub(crate) const TYPE_WORDS: usize = 2 * PROFILED_CLASSES + 1;

/// A method at one place in the tree of inlined calls. The root is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct ContextId(u16);

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
struct InlinedCall {
    caller: ContextId,
    step: u16,
    callee: u64,
}

/// What a run of counters is about.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Key {
    pub context: ContextId,
    pub step: u16,
    pub check: Check,
}

/// Which counter is where. The first word is the countdown.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Layout {
    /// Sorted.
    calls: Vec<(InlinedCall, ContextId)>,
    /// Each key with its first word and its number of words. Sorted.
    cells: Vec<(Key, u16, u16)>,
    words: u16,
}

/// Makes a [`Layout`].
#[derive(Default)]
pub(crate) struct LayoutBuilder {
    calls: HashMap<InlinedCall, ContextId>,
    cells: HashMap<Key, (u16, u16)>,
    words: u16,
}

impl LayoutBuilder {
    pub fn callee(&mut self, caller: ContextId, step: usize, callee: MethodId) -> ContextId {
        let next = ContextId(self.calls.len() as u16 + 1);
        *self.calls.entry(InlinedCall { caller, step: step as u16, callee: callee.0 }).or_insert(next)
    }

    /// The byte offset of a key's words; `None` if the profile is full.
    pub fn offset(&mut self, key: Key, words: usize) -> Option<u32> {
        let words = u16::try_from(words).ok()?;
        if !self.cells.contains_key(&key) {
            let start = self.words.max(1);
            self.words = start.checked_add(words)?;
            self.cells.insert(key, (start, words));
        }
        Some(self.cells[&key]).filter(|cell| cell.1 == words).map(|(start, _)| 4 * u32::from(start))
    }

    pub fn finish(self) -> Layout {
        let mut calls = Vec::from_iter(self.calls);
        let mut cells = Vec::from_iter(self.cells.into_iter().map(|(key, (start, words))| (key, start, words)));
        calls.sort_unstable();
        cells.sort_unstable();
        Layout { calls, cells, words: self.words }
    }
}

/// The counters of one compilation. They outlast its code.
pub(crate) struct Profile {
    layout: Layout,
    data: DataBlock,
}

/// A profile as the cache holds it.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedProfile {
    layout: Layout,
    counts: Vec<u32>,
}

impl Profile {
    pub fn new(space: &'static CodeSpace, layout: Layout) -> Option<Self> {
        Some(Self { data: space.allocate_data(layout.words.into())?, layout })
    }

    pub fn address(&self) -> usize {
        self.data.address()
    }

    /// The compiler is told when this goes below zero.
    pub fn set_countdown(&self, countdown: u32) {
        self.data.words()[0].store(countdown, Relaxed);
    }

    fn words(&self, key: Key) -> Option<&[AtomicU32]> {
        let cells = &self.layout.cells;
        let (_, start, words) = cells[cells.binary_search_by_key(&key, |cell| cell.0).ok()?];
        Some(&self.data.words()[start.into()..][..words.into()])
    }

    fn callee(&self, call: InlinedCall) -> Option<ContextId> {
        let calls = &self.layout.calls;
        calls.binary_search_by_key(&call, |it| it.0).ok().map(|index| calls[index].1)
    }

    /// Starts from the counts of an earlier profile of the method, scaled down so that what happens now weighs more.
    pub fn inherit(&self, earlier: &Self) {
        const DECAY: u32 = 4;
        let mut calls = self.layout.calls.clone();
        calls.sort_unstable_by_key(|call| call.1);
        let mut contexts = vec![Some(ContextId::default())];
        for (call, _) in calls {
            let caller = contexts[usize::from(call.caller.0)];
            contexts.push(caller.and_then(|caller| earlier.callee(InlinedCall { caller, ..call })));
        }
        for &(key, ..) in &self.layout.cells {
            let old = contexts[usize::from(key.context.0)].and_then(|context| earlier.words(Key { context, ..key }));
            for (index, (new, old)) in self.words(key).into_iter().flatten().zip(old.into_iter().flatten()).enumerate()
            {
                let is_class = key.check == Check::Type && index % 2 == 0 && index < TYPE_WORDS - 1;
                new.store(old.load(Relaxed).div_ceil(if is_class { 1 } else { DECAY }), Relaxed);
            }
        }
    }

    pub fn save(&self) -> SavedProfile {
        SavedProfile {
            layout: self.layout.clone(),
            counts: self.data.words().iter().map(|it| it.load(Relaxed)).collect(),
        }
    }

    pub fn restore(space: &'static CodeSpace, saved: SavedProfile) -> Option<Self> {
        let profile = Self::new(space, saved.layout)?;
        for (word, count) in profile.data.words().iter().zip(saved.counts) {
            word.store(count, Relaxed);
        }
        Some(profile)
    }
}

/// The classes that a step has seen.
#[derive(Default)]
pub(crate) struct TypeCounts {
    /// The commonest first.
    pub classes: SmallVec<[(ClassId, f32); PROFILED_CLASSES]>,
    pub others: f32,
}

impl TypeCounts {
    pub fn total(&self) -> f32 {
        self.classes.iter().map(|it| it.1).sum::<f32>() + self.others
    }
}

/// The profiles that apply to a method at one place, the most specific first.
#[derive(Clone, Default)]
pub(crate) struct Views(SmallVec<[(Arc<Profile>, ContextId); 3]>);

impl Views {
    /// Those for a call at a step: what the callers' profiles have for it, and then the callee's own.
    pub fn callee(&self, step: usize, callee: MethodId, own: impl IntoIterator<Item = Arc<Profile>>) -> Self {
        let inlined = self.0.iter().filter_map(|(profile, caller)| {
            let context = profile.callee(InlinedCall { caller: *caller, step: step as u16, callee: callee.0 })?;
            Some((Arc::clone(profile), context))
        });
        Self(inlined.chain(own.into_iter().map(|profile| (profile, ContextId::default()))).collect())
    }

    fn all(&self, step: usize, check: Check) -> impl Iterator<Item = SmallVec<[u32; TYPE_WORDS]>> {
        let words = self
            .0
            .iter()
            .filter_map(move |(profile, context)| profile.words(Key { context: *context, step: step as u16, check }));
        words.map(|words| words.iter().map(|word| word.load(Relaxed)).collect())
    }

    /// The counts of the most specific profile with at least `enough` of them, or else of the one that has most. Until
    /// a profile has many more, what another has seen counts as rare and not as absent.
    pub fn counts(&self, step: usize, check: Check, enough: f32) -> Option<SmallVec<[f32; 4]>> {
        const CERTAINTY: f32 = 20.0;
        let total = |counts: &[u32]| counts.iter().map(|&count| count as f32).sum::<f32>();
        let best = self.all(step, check).reduce(|a, b| if total(&a) >= enough.min(total(&b)) { a } else { b })?;
        let mut counts = SmallVec::<[f32; 4]>::from_iter(best.iter().map(|&count| count as f32));
        if total(&best) < CERTAINTY * enough {
            for other in self.all(step, check) {
                for (count, _) in counts.iter_mut().zip(other).filter(|(_, seen)| *seen > 0) {
                    *count = count.max(0.5);
                }
            }
        }
        (total(&best) > 0.0).then_some(counts)
    }

    /// Like [`Views::counts`], for a type profile.
    pub fn types(&self, step: usize, enough: f32) -> Option<TypeCounts> {
        let decoded = self.all(step, Check::Type).map(|words| {
            let (rows, others) = words.as_chunks();
            let seen = rows.iter().filter(|row| row[0] != 0 && row[1] != 0);
            let mut classes = SmallVec::from_iter(seen.map(|&[id, count]| (ClassId(id), count as f32)));
            classes.sort_by(|a: &(ClassId, f32), b| b.1.total_cmp(&a.1));
            TypeCounts { classes, others: others.first().map_or(0.0, |&count| count as f32) }
        });
        decoded.reduce(|a, b| if a.total() >= enough.min(b.total()) { a } else { b }).filter(|best| best.total() > 0.0)
    }
}
