//! The frames of compiled code on a native stack, or in a copy of one.

use ijen_runtime::{MethodRef, RawRef};

use crate::{CompiledCode, FrameRecord, Location, Site};

/// The registers of code that has called the runtime, as [`Location::Register`] numbers them.
pub type SavedRegisters = [u64; 32];

/// A frame of compiled code that waits at a site.
#[derive(Clone, Copy)]
pub struct CompiledFrame<'a> {
    /// The code that runs in it.
    pub code: &'a CompiledCode,
    /// Where that waits.
    pub site: Site,
    /// The word with the site's address, which the frame's slots follow.
    top: *mut u64,
    /// Null if the frame is in a call of Java code.
    registers: *mut SavedRegisters,
}

impl<'a> CompiledFrame<'a> {
    /// The frame that the return address at `top` leads to; `None` if that is not in compiled code.
    ///
    /// # Safety
    /// `top` points to the return address of a call that has not ended, and if compiled code has made that, its frame
    /// and those of its compiled callers follow. `registers` are those that the runtime has saved, unless the call is of
    /// Java code. Nothing else uses any of this, and it outlives the result.
    #[inline]
    pub unsafe fn at(top: *mut u64, registers: *mut SavedRegisters) -> Option<Self> {
        // SAFETY: the caller's promise; code is not freed while it has frames.
        let (code, offset) = unsafe { CompiledCode::at(top.read() as usize) }?;
        let site = code.site_at(offset).expect("compiled code waits only at its sites");
        Some(Self { code, site, top, registers })
    }

    /// The word with the address at which this frame goes on.
    #[inline]
    pub fn top(self) -> *mut u64 {
        self.top
    }

    /// The word with the address that this frame returns to.
    #[inline]
    pub fn bottom(self) -> *mut u64 {
        self.top.wrapping_add(1).wrapping_byte_add(self.code.metadata.tables.frame_size as usize)
    }

    /// The frame that has called this one, if it is compiled.
    #[inline]
    pub fn caller(self) -> Option<Self> {
        // SAFETY: the promise of `at` covers the callers.
        unsafe { Self::at(self.bottom(), std::ptr::null_mut()) }
    }

    /// The interpreter's frames that this one stands for, innermost first, each with its method.
    #[inline]
    pub fn inlined(self) -> impl Iterator<Item = (MethodRef, FrameRecord<'a>)> + Clone {
        let metadata = &self.code.metadata;
        metadata.tables.frames(self.site).map(|record| (metadata.methods[usize::from(record.method())], record))
    }

    #[inline]
    fn slot(self, number: u16) -> *mut u64 {
        assert!(u32::from(number) < self.code.metadata.tables.frame_size / 8);
        self.top.wrapping_add(1 + usize::from(number))
    }

    fn register(self, number: u16) -> *mut u64 {
        assert!(!self.registers.is_null() && number < 32);
        self.registers.cast::<u64>().wrapping_add(number.into())
    }

    /// The bits of a value, and whether it is a reference; `None` for a virtual object.
    pub fn read(self, location: Location) -> Option<(u64, bool)> {
        let metadata = &self.code.metadata;
        // SAFETY: the promise of `at`.
        let read = |word: *mut u64| unsafe { word.read() };
        Some(match location {
            Location::Register { number, is_reference } => (read(self.register(number)), is_reference),
            Location::Slot { number, is_reference } => (read(self.slot(number)), is_reference),
            Location::Float { number, is_in_slot } => {
                let word = if is_in_slot { self.slot(number) } else { self.register(number) };
                ((read(word) as u32).into(), false)
            }
            Location::Constant(index) => (metadata.tables.constant(index), false),
            Location::Object(index) => (metadata.objects[usize::from(index)].raw().0.into(), true),
            Location::Virtual(_) => return None,
        })
    }

    /// Visits each reference that the frame holds, always in the same order.
    ///
    /// # Safety
    /// `visit` leaves a reference to the same object.
    #[inline]
    pub unsafe fn visit_references(self, mut visit: impl FnMut(&mut RawRef)) {
        let (mask, slots) = self.code.metadata.tables.references(self.site);
        let registers = (0..u16::BITS - mask.leading_zeros()).filter(|number| mask >> number & 1 != 0);
        for word in registers.map(|number| self.register(number as u16)).chain(slots.iter().map(|&it| self.slot(it))) {
            // SAFETY: the promise of `at`. A reference is the low half of its word.
            visit(unsafe { &mut *word.cast::<RawRef>() });
        }
    }
}
