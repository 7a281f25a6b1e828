//! A method as it runs: handlers with their operands, and the tables that lead back to the bytecode.
//!
//! An instruction is a word with its handler's address, a word of four 16-bit fields, and sometimes more words. By
//! convention field 0 is the result or the stored value, fields 1 and 2 are the other operands, and a 32-bit operand
//! takes the place of fields 2 and 3.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use std::collections::BTreeMap;
use std::ops::Range;

use ijen_classfile::{Bci, Instruction, Opcode};
use ijen_runtime::{ClassId, Exception, Intrinsic, Method, MethodRef, MethodTopic, Thread, Thrown};
use parking_lot::Mutex;

use crate::encode::{Encoded, encode};
use crate::execute::calls::{Call, GUARD, TARGET, UNLINKED};
use crate::execute::{Handler, Ip};
use crate::pairs::{self, Common};
use crate::sites::{Site, Sites};
use crate::slow::LinkCall;
use crate::tiering::{Samples, Units};
use crate::translate::{Register, translate_as};
use crate::variants::{Variant, pick};

/// The word with the [`crate::tiering::CompiledFn`] that runs the method.
pub(crate) const COMPILED_WORD: usize = 0;
/// The word with the handler that calls dispatch to: the first instruction's, or the way into compiled code.
pub(crate) const ENTRY_HANDLER_WORD: usize = 1;
/// The word with the address of the `Code`.
pub(crate) const CODE_WORD: usize = 2;
/// The first instruction.
pub(crate) const ENTRY: usize = 3;

pub(crate) struct Code {
    pub method: MethodRef,
    /// Three words about the method, then the instructions.
    pub words: Box<[AtomicU64]>,
    pub sites: Sites,
    /// Where in the class file the bytecode is.
    pub bytecode: Range<u32>,
    pub first_temporary: Register,
    pub registers: u16,
    pub uses_monitors: bool,
    /// Whether the witness is told of each instruction. Its calls then stay unlinked, so that it hears of them too.
    pub is_watched: bool,
    pub intrinsic: Option<Intrinsic>,
    /// The calls since compiled code was last asked for, as sampled.
    pub heat: AtomicU32,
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
            let code = Self::make(t, *method)?;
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

    #[cold]
    fn make(t: &mut Thread, method: MethodRef) -> Result<Box<Self>, Thrown> {
        let runtime = t.runtime();
        if method.is_abstract() {
            return Err(t.throw(Exception::AbstractMethodError, format_args!("'{method}'")));
        }
        let is_watched =
            !method.is_native() && runtime.witness().is_some_and(|it| it.watches_bytecode() && it.watches(method));
        if let Some(note) = runtime.note_on(&method, MethodTopic::Code).filter(|_| !is_watched) {
            return Ok(crate::saved::restore(method, note));
        }
        let form = translate_as(&method, is_watched)
            .map_err(|error| t.throw(Exception::VerifyError, format_args!("'{method}': {error}")))?;
        // A patched boot class keeps its own bodies, but its natives are still the VM's.
        let is_trusted = method.version().is_trusted();
        let is_the_librarys = is_trusted || method.is_native() && method.class().loader().is_boot();
        let encoded = encode(&method, &form, is_the_librarys.then(|| runtime.library().intrinsic(method)).flatten());
        // Whether that one has an intrinsic depends on its loader, of which a note knows nothing.
        if !is_watched && (is_trusted || !method.is_native()) {
            runtime.take_note_on(&method, MethodTopic::Code, |out| encoded.save(out));
        }
        Ok(Self::new(method, encoded))
    }

    pub fn new(method: MethodRef, encoded: Encoded) -> Box<Self> {
        let Encoded {
            words,
            sites,
            variants,
            jumps,
            bytecode,
            first_temporary,
            registers,
            uses_monitors,
            is_watched,
            intrinsic,
        } = encoded;
        let (words, heat, links) =
            (words.into_iter().map(AtomicU64::new).collect(), 0.into(), Links::new(variants).into());
        let code = Box::new(Self {
            method,
            words,
            sites,
            bytecode,
            first_temporary,
            registers,
            uses_monitors,
            is_watched,
            intrinsic,
            heat,
            links,
        });
        code.words[COMPILED_WORD].store(crate::tiering::call_interpreted as *const () as u64, Relaxed);
        code.words[ENTRY_HANDLER_WORD].store(code.words[ENTRY].load(Relaxed), Relaxed);
        code.words[CODE_WORD].store(std::ptr::from_ref(&*code) as u64, Relaxed);
        for word in jumps.into_iter().map(|position| &code.words[position as usize]) {
            word.store(code.at(word.load(Relaxed) as u32).address() as u64, Relaxed);
        }
        code
    }

    pub fn entry(&self) -> Ip {
        self.at(ENTRY as u32)
    }

    pub fn at(&self, offset: u32) -> Ip {
        Ip::of(&self.words[offset as usize..])
    }

    #[inline]
    pub fn offset_of(&self, ip: Ip) -> u32 {
        ((ip.address() as usize - self.words.as_ptr() as usize) / size_of::<u64>()) as u32
    }

    #[inline(always)]
    pub fn site(&self, ip: Ip) -> Site {
        self.sites.get(self.sites.index_at(self.offset_of(ip)))
    }

    /// See [`Sites::references_at`].
    #[inline]
    pub fn references_at(&self, ip: Ip) -> impl ExactSizeIterator<Item = Register> + Clone {
        self.sites.references_at(self.offset_of(ip))
    }

    /// The bytecode instruction that the one at `ip` comes from.
    pub fn instruction(&self, ip: Ip) -> Instruction<'_> {
        Instruction::decode(self.bytecode(), Bci(self.site(ip).bci)).expect("it was translated").0
    }

    /// The same, for one whose first operand is an index into the constant pool: its opcode, and that.
    #[inline]
    pub fn reference(&self, ip: Ip) -> (Option<Opcode>, u16) {
        let &[opcode, high, low] =
            self.bytecode()[self.site(ip).bci.into()..].first_chunk().expect("it was translated");
        (Opcode::of(opcode), u16::from_be_bytes([high, low]))
    }

    /// Empty for a native method.
    pub fn bytecode(&self) -> &[u8] {
        self.method
            .class_file()
            .bytes()
            .get(self.bytecode.start as usize..self.bytecode.end as usize)
            .unwrap_or_default()
    }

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
