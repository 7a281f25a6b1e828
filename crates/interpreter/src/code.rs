//! A method as it runs: handlers with their operands, and the tables that lead back to the bytecode.
//!
//! An instruction is a word with its handler's address, a word of four 16-bit fields, and sometimes more words. By
//! convention field 0 is the result or the stored value, fields 1 and 2 are the other operands, and a 32-bit operand
//! takes the place of fields 2 and 3.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use ijen_classfile::{Bci, Instruction};
use ijen_runtime::{ClassId, Exception, Intrinsic, Method, MethodRef, Thread, Thrown};
use parking_lot::Mutex;

use crate::encode::encode;
use crate::execute::calls::{Call, GUARD, TARGET, UNLINKED};
use crate::execute::{Handler, Ip};
use crate::pairs::{self, Common};
use crate::slow::LinkCall;
use crate::translate::{Live, Register, translate};
use crate::variants::{Source, Variant, pick};

/// The facts about one instruction that its handler does not need.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    /// Its position among the words.
    pub offset: u32,
    pub live: Live,
    pub bci: u16,
    pub subroutine: u16,
    /// The register whose value the accumulators hold when it starts, if it reads them.
    pub accumulated: Register,
    /// Where the operands in fields 0 and 1 come from, for choosing its handler when it links.
    pub sources: [Source; 2],
}

/// Where the code for an exception handler starts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Landing {
    pub bci: u16,
    pub subroutine: u16,
    pub offset: u32,
}

pub(crate) struct Code {
    pub method: MethodRef,
    /// The address of this `Code`, then the instructions.
    pub words: Box<[AtomicU64]>,
    /// In order of their offsets.
    pub sites: Box<[Site]>,
    pub references: Box<[Register]>,
    /// Sorted.
    pub landings: Box<[Landing]>,
    pub first_temporary: Register,
    pub registers: u16,
    pub uses_monitors: bool,
    pub intrinsic: Option<Intrinsic>,
    pub links: Mutex<Links>,
}

impl Code {
    /// The code of a method, if it has been called.
    pub fn existing(method: &Method) -> Option<&Self> {
        method.code.get()?.downcast_ref()
    }

    /// The code of a method, translated at first use. It collects only when it throws.
    pub fn of<'a>(t: &mut Thread, method: &'a MethodRef) -> Result<&'a Self, Thrown> {
        let (named, method) = (method, &method.newest_version());
        if method.code.get().is_none() {
            if method.is_abstract() {
                return Err(t.throw(Exception::AbstractMethodError, format_args!("'{method}'")));
            }
            let form = translate(method)
                .map_err(|error| t.throw(Exception::VerifyError, format_args!("'{method}': {error}")))?;
            // A patched boot class keeps its own bodies, but its natives are still the VM's.
            let is_the_librarys =
                method.version().is_trusted() || method.is_native() && method.class().loader().is_boot();
            let intrinsic = is_the_librarys.then(|| t.runtime().library().intrinsic(*method)).flatten();
            let code = encode(*method, form, intrinsic);
            method.code.get_or_init(|| code);
        }
        let code = Self::existing(method).expect("only this engine gives methods their code");
        // SAFETY: all versions of a method live as long as its class.
        let code: &'a Self = unsafe { &*std::ptr::from_ref(code) };
        // A call that reaches the VM's own signature polymorphic methods must take the slow path, which performs them.
        if named.entry.load(Acquire).is_null() && !named.is_signature_polymorphic() {
            named.entry.store(code.entry().address().cast_mut(), Release);
        }
        Ok(code)
    }

    pub fn entry(&self) -> Ip {
        self.at(1)
    }

    pub fn at(&self, offset: u32) -> Ip {
        Ip::of(&self.words[offset as usize..])
    }

    pub fn offset_of(&self, ip: Ip) -> u32 {
        ((ip.address() as usize - self.words.as_ptr() as usize) / size_of::<u64>()) as u32
    }

    /// The position in `sites` of the instruction that has the word at `ip`.
    pub fn site_index(&self, ip: Ip) -> usize {
        let offset = self.offset_of(ip);
        self.sites.partition_point(|site| site.offset <= offset) - 1
    }

    pub fn site(&self, ip: Ip) -> &Site {
        &self.sites[self.site_index(ip)]
    }

    /// The registers with references in a frame that is at the start of an instruction, or else past its operands' use.
    pub fn references_at(&self, ip: Ip) -> &[Register] {
        let Site { offset, live, .. } = *self.site(ip);
        let count = if offset == self.offset_of(ip) { live.total } else { live.lasting };
        &self.references[live.start as usize..][..count.into()]
    }

    /// The bytecode instruction that the one at `ip` comes from.
    pub fn instruction(&self, ip: Ip) -> Instruction<'_> {
        let bytecode = self.method.bytecode().expect("only bytecode needs linking").bytecode;
        Instruction::decode(bytecode, Bci(self.site(ip).bci)).expect("it was translated").0
    }

    /// Changes the instruction at `ip`, while no other thread changes this code.
    pub fn patch<T>(&self, ip: Ip, change: impl FnOnce(&mut Patch<'_>) -> T) -> T {
        change(&mut Patch {
            words: &self.words[self.offset_of(ip) as usize..],
            code: self,
            site: self.site_index(ip),
            links: &mut self.links.lock(),
        })
    }

    /// Makes each call that has cached one of these classes miss from now on.
    pub fn forget_classes(&self, is_gone: &dyn Fn(ClassId) -> bool) {
        let calls = self.links.lock().caching_calls.clone();
        let is_stale = |class: ClassId| class.0 & UNLINKED == 0 && is_gone(class);
        for ip in calls.into_iter().map(|(offset, _)| self.at(offset)).filter(|&ip| is_stale(Call(ip).guard())) {
            self.patch(ip, |patch| _ = patch.member(0));
        }
    }

    /// Unlinks each call that has cached a callee. The world is stopped, so its operands may change.
    pub fn forget_callees(&self) {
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
    /// By site, for pairing it with a neighbour that links later.
    pub variants: Box<[Common]>,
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
        self.links.caching_calls.push((self.code.sites[self.site].offset, count as u16));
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

    pub fn is_unlinked_call(&self) -> bool {
        self.words[GUARD].load(Relaxed) as u32 & UNLINKED != 0
    }

    /// Gives the instruction another handler, which publishes the operands.
    pub fn install(&mut self, variant: Variant) {
        let (code, variants) = (self.code, &mut self.links.variants);
        let install = |site: usize, handler: Handler| {
            code.words[code.sites[site].offset as usize].store(handler as usize as u64, Release)
        };
        variants[self.site] = variant.common;
        let paired = variants.get(self.site + 1).and_then(|&next| pairs::handler_for(variant.common, next));
        install(self.site, paired.unwrap_or(variant.handler));
        if let Some(previous) = self.site.checked_sub(1)
            && let Some(paired) = pairs::handler_for(variants[previous], variant.common)
        {
            install(previous, paired);
        }
    }
}
