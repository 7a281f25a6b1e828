//! Patching a method's instructions as they link and unlink.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};

use ijen_runtime::{ClassId, FieldRef, MethodRef, Runtime};

use crate::code::{Code, ENTRY, ENTRY_HANDLER_WORD};
use crate::execute::calls::{GUARD, TARGET, UNLINKED};
use crate::execute::sampling::Samples;
use crate::execute::slow::LinkCall;
use crate::execute::{Handler, Ip};
use crate::pairs::{self, PairId};
use crate::tiering::CompiledEntries;
use crate::variants::{Variant, pick};

impl Code {
    /// Changes the instruction at `ip`, while no other thread changes this code.
    pub fn patch<T>(&self, ip: Ip, change: impl FnOnce(&mut Patch<'_>) -> T) -> T {
        change(&mut Patch {
            words: &self.words[self.offset_of(ip) as usize..],
            code: self,
            site: self.sites.index_at(self.offset_of(ip)),
            links: &mut self.links.lock(),
        })
    }

    /// Gives the instruction of a site another handler, and pairs it with its neighbours again.
    pub fn install(&self, links: &mut Links, site: usize, variant: Variant) {
        let set_handler = |site: usize, handler: Handler| {
            self.words[self.sites.offset(site)].store(handler as usize as u64, Release);
        };
        links.states[site] = SiteState { pair_id: variant.pair_id, is_linked: true, ..links.states[site] };
        let paired = links.states.get(site + 1).and_then(|next| pairs::handler_for(variant.pair_id, next.pair_id));
        set_handler(site, paired.unwrap_or(variant.handler));
        if let Some(previous) = site.checked_sub(1)
            && let Some(paired) = pairs::handler_for(links.states[previous].pair_id, variant.pair_id)
        {
            set_handler(previous, paired);
        }
        if site <= 1 && !links.compiled.has_method_entry {
            self.words[ENTRY_HANDLER_WORD].store(self.words[ENTRY].load(Relaxed), Release);
        }
    }
}

/// A call that has cached its callee.
#[derive(Clone, Copy)]
pub(crate) struct CachedCall {
    /// The offset of the instruction, in words.
    pub offset: u32,
    pub callee_class: ClassId,
    pub argument_count: u16,
}

/// The mutable state of a method's code, which one lock guards.
pub(crate) struct Links {
    /// The calls that have cached a callee, and perhaps a receiver's class.
    pub cached_calls: Vec<CachedCall>,
    /// Indexed by site.
    pub states: Box<[SiteState]>,
    /// Keyed by step of the register form.
    pub samples: BTreeMap<u32, Samples>,
    pub compiled: CompiledEntries,
}

/// The state of one instruction.
#[derive(Clone, Copy)]
pub(crate) struct SiteState {
    /// Its present variant, for pairing it with a neighbour that links later.
    pub pair_id: PairId,
    pub is_linked: bool,
    /// See [`ijen_regcode::profile::StepProfile::has_thrown`].
    pub has_thrown: bool,
}

impl Links {
    pub fn new(pair_ids: &[PairId]) -> Self {
        Self {
            cached_calls: Vec::new(),
            states: pair_ids
                .iter()
                .map(|&pair_id| SiteState { pair_id, is_linked: false, has_thrown: false })
                .collect(),
            samples: BTreeMap::new(),
            compiled: CompiledEntries::default(),
        }
    }
}

/// An instruction that is being linked. Other threads may be running it, so an operand is set before the handler that
/// reads it is installed, and is never changed after.
pub(crate) struct Patch<'a> {
    code: &'a Code,
    site: usize,
    words: &'a [AtomicU64],
    links: &'a mut Links,
}

impl Patch<'_> {
    /// Replaces the bits of a word that `mask << shift` selects.
    fn bits(&mut self, index: usize, shift: usize, mask: u64, value: u64) -> &mut Self {
        self.words[index].store(self.words[index].load(Relaxed) & !(mask << shift) | value << shift, Relaxed);
        self
    }

    /// Lets the compiler treat a call as linked, though it has had no receiver to choose a handler by.
    pub fn mark_resolved(&mut self) {
        self.links.states[self.site].is_linked = true;
    }

    pub fn word(&mut self, index: usize, value: u64) -> &mut Self {
        self.bits(index, 0, u64::MAX, value)
    }

    pub fn field(&mut self, index: usize, value: u16) -> &mut Self {
        self.bits(1, 16 * index, u16::MAX.into(), value.into())
    }

    /// Sets the 32-bit operand.
    pub fn operand(&mut self, value: u32) -> &mut Self {
        self.bits(1, 32, u32::MAX.into(), value.into())
    }

    /// Sets where a field access finds its field.
    pub fn place_of(&mut self, field: FieldRef) -> &mut Self {
        if field.is_static() {
            self.word(2, field.holder().as_ptr() as u64);
        }
        self.operand(field.offset() as u32)
    }

    /// Sets the target of a call, which is derived from the body of `callee`. A guard must have been set before.
    pub fn callee(&mut self, runtime: &Runtime, callee: MethodRef, target: u64, argument_count: usize) -> &mut Self {
        let call = CachedCall {
            offset: self.code.sites.offset(self.site) as u32,
            callee_class: callee.class().id(),
            argument_count: argument_count as u16,
        };
        self.links.cached_calls.push(call);
        self.code.assume_for_call(runtime, call);
        self.word(TARGET, target)
    }

    /// Puts a call back as it was before it first ran. No other thread may be running.
    pub fn unlink(&mut self, call: CachedCall) {
        self.links.cached_calls.retain(|other| other.offset != call.offset);
        let unlinked = UNLINKED | u32::from(call.argument_count);
        self.bits(GUARD, 0, u32::MAX.into(), unlinked.into()).install(pick!(LinkCall));
    }

    /// Sets the receiver class in a call's inline cache.
    pub fn guard(&mut self, class: ClassId) -> &mut Self {
        self.bits(GUARD, 0, u32::MAX.into(), class.0.into())
    }

    /// Sets the register of a call's member, which a method handle call has in place of a class.
    pub fn member(&mut self, register: u16) -> &mut Self {
        self.bits(GUARD, 0, u32::MAX.into(), register.into())
    }

    /// Makes a call's inline cache match no receiver.
    pub fn forget_guard(&mut self) -> &mut Self {
        self.bits(GUARD, 0, u32::MAX.into(), 0)
    }

    pub fn is_unlinked_call(&self) -> bool {
        self.words[GUARD].load(Relaxed) as u32 & UNLINKED != 0
    }

    /// Gives the instruction another handler, which publishes the operands.
    pub fn install(&mut self, variant: Variant) {
        self.code.install(self.links, self.site, variant);
    }
}
