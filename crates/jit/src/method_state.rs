//! What the compiler keeps for each method: its hotness, its profiles, and the guesses that were wrong.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use ijen_interpreter::tiering::MethodCode;
use ijen_regcode::frame::EntryPoint;
use ijen_runtime::{Context, MethodId, MethodRef};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::broker::code_of;
use crate::cached_code::{self, SlotUse};
use crate::profile::Profile;
use crate::speculation::Check;

/// Something to compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Request {
    pub method: MethodRef,
    pub entry_point: EntryPoint,
}

/// The budget of a compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Tier {
    /// It is quick, and its code counts.
    Profiling,
    /// It is thorough, and uses the counts.
    Optimizing,
}

/// The compiler's state for a method. It is dropped with the method.
#[derive(Default)]
pub(crate) struct MethodState {
    /// The sampled calls since the method was last requested.
    pub hotness: AtomicU32,
    optimized_size: AtomicU32,
    /// This lock is taken after the code cache's, and before the interpreter's.
    pub shared: Mutex<Shared>,
}

#[derive(Default)]
pub(crate) struct Shared {
    entries: Vec<(EntryPoint, EntryState)>,
    /// Each wrong guess at a step, with the method whose code has been dropped for it.
    failures: Vec<(u16, Check, MethodId)>,
    /// The profile that an earlier run has saved, once that has been looked for.
    saved_profile: Option<Option<Arc<Profile>>>,
    pub slots: SlotUse,
}

/// The state of one entry point.
#[derive(Default)]
pub(crate) struct EntryState {
    /// The number of the code that is in use.
    pub installed: Option<u32>,
    /// The tier of that code, unless it has failed too often and waits to be replaced.
    pub tier: Option<Tier>,
    pub is_not_compilable: bool,
    /// For a loop, the sampled iterations since it was last requested.
    pub hotness: u32,
    /// How often code has been dropped for too many failures.
    pub times_dropped: u32,
    pub profile: Option<Arc<Profile>>,
    /// The cache's records up to this sequence number have been used, or are older than one that has.
    pub used_sequence: u32,
    /// How often it has become hot since, while a later record did not fit.
    pub waits: u8,
}

impl Shared {
    pub fn entry(&mut self, entry_point: EntryPoint) -> &mut EntryState {
        let index = self.entries.iter().position(|entry| entry.0 == entry_point).unwrap_or_else(|| {
            self.entries.reserve_exact(1);
            self.entries.push((entry_point, EntryState::default()));
            self.entries.len() - 1
        });
        &mut self.entries[index].1
    }
}

impl MethodState {
    pub fn of(code: MethodCode<'_>) -> &Self {
        code.compiler_state()
    }

    /// The bytes of the method's optimized code; 0 if it has had none.
    pub fn optimized_size(&self) -> u32 {
        self.optimized_size.load(Relaxed)
    }

    pub fn set_optimized_size(&self, size: u32) {
        self.optimized_size.store(size, Relaxed);
    }

    /// The profiles that have the method as their root: this run's, and then an earlier one's.
    pub fn profiles(&self, context: &Context, method: MethodRef) -> Vec<Arc<Profile>> {
        let shared = &mut *self.shared.lock();
        let saved =
            shared.saved_profile.get_or_insert_with(|| cached_code::saved_profile(context, &method).map(Arc::new));
        shared.entries.iter().filter_map(|entry| entry.1.profile.clone()).chain(saved.clone()).collect()
    }

    pub fn record_failure(&self, step: u16, check: Check, root: MethodId) {
        self.shared.lock().failures.push((step, check, root));
    }

    /// A guess is not made again in code that it has failed in, nor anywhere once it has failed in two. A call site
    /// gets a few more tries, as it mostly changes while a program starts.
    pub fn may_guess(&self, step: u16, check: Check, root: MethodId) -> bool {
        let shared = self.shared.lock();
        let roots = shared.failures.iter().filter(|it| (it.0, it.1) == (step, check)).map(|it| it.2);
        if check == Check::Target {
            roots.filter(|&it| it == root).count() < 4
        } else {
            roots.map(|it| 1 + u32::from(it == root)).sum::<u32>() < 2
        }
    }
}

impl Request {
    /// Runs `work` on the state of the entry point; `None` if the method has no code for the interpreter.
    pub fn with_state<T>(self, work: impl FnOnce(&mut EntryState) -> T) -> Option<T> {
        code_of(&self.method).map(|code| work(MethodState::of(code).shared.lock().entry(self.entry_point)))
    }

    /// Whether code of a tier would be better than what is in use.
    pub fn wants(self, tier: Tier) -> bool {
        self.with_state(|entry| !entry.is_not_compilable && entry.tier < Some(tier)) == Some(true)
    }
}
