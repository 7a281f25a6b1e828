//! Changing a method's instructions as they link, and taking that back.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};

use ijen_runtime::ClassId;

use crate::code::{Code, ENTRY, ENTRY_HANDLER_WORD};
use crate::execute::calls::{Call, GUARD, TARGET, UNLINKED};
use crate::execute::{Handler, Ip};
use crate::pairs::{self, Common};
use crate::slow::LinkCall;
use crate::tiering::{Samples, Units};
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

    /// Gives an instruction another handler, pairing it anew with its neighbours.
    pub fn install(&self, links: &mut Links, site: usize, variant: Variant) {
        let set =
            |site: usize, handler: Handler| self.words[self.sites.offset(site)].store(handler as usize as u64, Release);
        links.variants[site] = (variant.common, true);
        let paired = links.variants.get(site + 1).and_then(|&(next, _)| pairs::handler_for(variant.common, next));
        set(site, paired.unwrap_or(variant.handler));
        if let Some(previous) = site.checked_sub(1)
            && let Some(paired) = pairs::handler_for(links.variants[previous].0, variant.common)
        {
            set(previous, paired);
        }
        if site <= 1 && !links.units.has_entry() {
            self.words[ENTRY_HANDLER_WORD].store(self.words[ENTRY].load(Relaxed), Release);
        }
    }

    /// Makes each call that has cached one of these classes miss from now on.
    pub fn forget_classes(&self, is_gone: &dyn Fn(ClassId) -> bool) {
        let mut links = self.links.lock();
        self.withdraw_units(&mut links, is_gone);
        links.samples.values_mut().for_each(|samples| samples.receivers.retain(|(class, _)| !is_gone(*class)));
        let calls = links.caching_calls.clone();
        drop(links);
        let is_stale = |class: ClassId| class.0 & UNLINKED == 0 && is_gone(class);
        for ip in calls.into_iter().map(|(offset, _)| self.at(offset)).filter(|&ip| is_stale(Call(ip).guard())) {
            self.patch(ip, |patch| _ = patch.forget_guard());
        }
    }

    /// Unlinks each call that has cached a callee. The world is stopped, so its operands may change.
    pub fn forget_callees(&self) {
        self.withdraw_units(&mut self.links.lock(), &|_| true);
        let calls = std::mem::take(&mut self.links.lock().caching_calls);
        for (offset, count) in calls {
            let unlinked = u64::from(UNLINKED | u32::from(count));
            self.patch(self.at(offset), |patch| {
                patch.bits(GUARD, 0, u32::MAX.into(), unlinked).install(pick!(LinkCall))
            });
        }
    }
}

/// What linking has done to a method's code.
pub(crate) struct Links {
    /// The calls that have cached a callee, and perhaps a receiver's class: each one's offset and number of arguments.
    pub caching_calls: Vec<(u32, u16)>,
    /// By site: its variant, for pairing it with a neighbour that links later, and whether it has linked itself.
    pub variants: Box<[(Common, bool)]>,
    /// By step.
    pub samples: BTreeMap<u32, Samples>,
    pub units: Units,
}

impl Links {
    pub fn new(variants: Box<[(Common, bool)]>) -> Self {
        Self { caching_calls: Vec::new(), variants, samples: Default::default(), units: Default::default() }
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
    fn bits(&mut self, index: usize, shift: usize, mask: u64, value: u64) -> &mut Self {
        self.words[index].store(self.words[index].load(Relaxed) & !(mask << shift) | value << shift, Relaxed);
        self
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

    /// Sets the target of a call of `count` arguments, which comes from the body of its callee.
    pub fn callee(&mut self, target: u64, count: usize) -> &mut Self {
        self.links.caching_calls.push((self.code.sites.offset(self.site) as u32, count as u16));
        self.word(TARGET, target)
    }

    /// Sets the class that a call's target is for.
    pub fn guard(&mut self, class: ClassId) -> &mut Self {
        self.bits(GUARD, 0, u32::MAX.into(), class.0.into())
    }

    /// Sets the register of a call's member, which takes the place of the class.
    pub fn member(&mut self, register: u16) -> &mut Self {
        self.bits(GUARD, 0, u32::MAX.into(), register.into())
    }

    /// Makes the class that a call has cached match no receiver.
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
