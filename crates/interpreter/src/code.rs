//! The executable form of a method: handlers with their operands, and the tables that lead back to the bytecode.
//!
//! An instruction is a word with its handler's address, a word of four 16-bit fields, and sometimes more words. By
//! convention field 0 is the result or the stored value, fields 1 and 2 are the other operands, and a 32-bit operand
//! occupies fields 2 and 3.

use std::any::Any;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use ijen_classfile::{Bci, Instruction, Opcode};
use ijen_runtime::{Exception, Intrinsic, Method, MethodRecord, MethodRef, OnceBox, Thread, Thrown};
use parking_lot::Mutex;

use crate::debugging::{self, Probes};
use crate::encode::{Encoded, encode};
use crate::execute::Ip;
use crate::execute::compiled::stubs::interpreted_entry;
use crate::patch::Links;
use crate::sites::{Site, Sites};
use ijen_regcode::{Register, Style, translate_as};

/// The word with the address that compiled code calls to run the method.
pub(crate) const COMPILED_WORD: usize = 0;
/// The word with the handler that calls dispatch to: the first instruction's, or one that enters compiled code.
pub(crate) const ENTRY_HANDLER_WORD: usize = 1;
/// The word with the address of the `Code`.
pub(crate) const CODE_WORD: usize = 2;
/// The word at which the first instruction starts.
pub(crate) const ENTRY: usize = 3;

const _: () = assert!(ijen_codecache::convention::CODE_ADDRESS == -8 * (ENTRY - COMPILED_WORD) as i32);

pub(crate) struct Code {
    pub method: MethodRef,
    /// The three header words above, and then the instructions.
    pub words: Box<[AtomicU64]>,
    pub sites: Sites,
    /// The range of the class file that holds the bytecode.
    pub bytecode: Range<u32>,
    pub first_temporary: Register,
    pub registers: u16,
    pub uses_monitors: bool,
    /// Whether each instruction is reported to listeners. Calls then stay unlinked, so that they are reported too.
    pub is_watched: bool,
    /// Set if the code was made under a debugger.
    pub probes: Option<Box<Probes>>,
    pub intrinsic: Option<Intrinsic>,
    /// See [`crate::tiering::MethodCode::compiler_state`].
    pub compiler_state: OnceBox<Box<dyn Any + Send + Sync>>,
    pub links: Mutex<Links>,
}

impl Code {
    /// The code of a method, if it has been called.
    pub fn existing(method: &Method) -> Option<&Self> {
        method.code()
    }

    /// The code of a method, translated at first use. It collects only when it throws. The result lasts until the
    /// thread may collect, or for as long as a frame runs it: a redefinition may have replaced it by then.
    pub fn of<'a>(t: &mut Thread, method: &'a MethodRef) -> Result<&'a Self, Thrown> {
        let named = method;
        let method = &named.newest_version();
        if Self::existing(method).is_none() {
            let code = Self::create(t, *method)?;
            // SAFETY: it has just been made from this method.
            unsafe { method.init_code(code) };
            debugging::arm_new_code(method);
        }
        let code = Self::existing(method).expect("only this engine gives methods their code");
        // SAFETY: the newest version lives as long as the class, or until the world stops.
        let code: &'a Self = unsafe { &*std::ptr::from_ref(code) };
        // A call that reaches the VM's own signature polymorphic methods must take the slow path, which performs them.
        if named.entry().is_null() && !named.is_signature_polymorphic() {
            // SAFETY: it is the entry of the method's newest code.
            unsafe { named.set_entry(code.entry().address().cast_mut()) };
        }
        Ok(code)
    }

    #[cold]
    fn create(t: &mut Thread, method: MethodRef) -> Result<Box<Self>, Thrown> {
        let runtime = t.runtime();
        if method.is_abstract() {
            return Err(t.throw(Exception::AbstractMethodError, format_args!("'{method}'")));
        }
        let is_watched =
            !method.is_native() && runtime.listeners().any(|it| it.watches_bytecode() && it.watches(method));
        let style = if is_watched { Style::Watched } else { debugging::style() };
        if let Some(record) = runtime.cached_for(&method, MethodRecord::Code).filter(|_| style == Style::Plain) {
            return Ok(crate::saved::restore(method, record));
        }
        let form = translate_as(&method, style)
            .map_err(|error| t.throw(Exception::VerifyError, format_args!("'{method}': {error}")))?;
        // A patched boot class keeps its own bodies, but its natives are still the VM's.
        let is_trusted = method.version().is_trusted();
        let may_have_intrinsic = is_trusted || method.is_native() && method.class().loader().is_boot();
        let intrinsic = if may_have_intrinsic { runtime.library().natives.intrinsic(method) } else { None };
        let encoded = encode(&method, &form, intrinsic);
        // Whether an untrusted native has an intrinsic depends on its loader, which a cache record does not know.
        if style == Style::Plain && (is_trusted || !method.is_native()) {
            runtime.cache_for(&method, MethodRecord::Code, |out| encoded.save(out));
        }
        Ok(Self::new(method, encoded))
    }

    pub fn new(method: MethodRef, encoded: Encoded) -> Box<Self> {
        let code = Box::new(Self {
            method,
            words: encoded.words.into_iter().map(AtomicU64::new).collect(),
            sites: encoded.sites,
            bytecode: encoded.bytecode,
            first_temporary: encoded.first_temporary,
            registers: encoded.registers,
            uses_monitors: encoded.uses_monitors,
            is_watched: encoded.is_watched,
            probes: Probes::at(encoded.probes),
            intrinsic: encoded.intrinsic,
            compiler_state: OnceBox::default(),
            links: Links::new(&encoded.pair_ids).into(),
        });
        code.words[COMPILED_WORD].store(interpreted_entry as *const () as u64, Relaxed);
        code.words[ENTRY_HANDLER_WORD].store(code.words[ENTRY].load(Relaxed), Relaxed);
        code.words[CODE_WORD].store(std::ptr::from_ref(&*code) as u64, Relaxed);
        for word in encoded.jumps.into_iter().map(|position| &code.words[position as usize]) {
            word.store(code.at(word.load(Relaxed) as u32).address() as u64, Relaxed);
        }
        code
    }

    /// The style of the form that it was encoded from.
    pub fn style(&self) -> Style {
        match (self.is_watched, &self.probes) {
            (true, _) => Style::Watched,
            (false, Some(_)) => Style::Probed,
            (false, None) => Style::Plain,
        }
    }

    /// The first instruction, whose address stands for the method in frames and dispatch tables.
    pub fn entry(&self) -> Ip {
        self.at(ENTRY as u32)
    }

    /// The instruction at this offset, in words.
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

    /// The opcode and the constant pool index of that bytecode instruction, which must have one. Faster than decoding it.
    #[inline]
    pub fn opcode_and_index(&self, ip: Ip) -> (Option<Opcode>, u16) {
        let &[opcode, high, low] =
            self.bytecode()[self.site(ip).bci.into()..].first_chunk().expect("it was translated");
        (Opcode::of(opcode), u16::from_be_bytes([high, low]))
    }

    /// The method's bytecode, which is empty for a native method.
    pub fn bytecode(&self) -> &[u8] {
        self.method
            .class_file()
            .bytes()
            .get(self.bytecode.start as usize..self.bytecode.end as usize)
            .unwrap_or_default()
    }
}
