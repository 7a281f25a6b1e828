//! The floating-point modes of a thread: rounding, flushing to zero, and traps.
//!
//! Java and Rust both need the defaults of IEEE 754. C code may set others, as a library that was linked with
//! `-ffast-math` does when it is loaded.

/// Gives the thread the default modes, whatever C code has set.
#[inline]
pub fn reset() {
    if register::read() & register::MODES != register::DEFAULT {
        // SAFETY: these are the modes that Rust assumes.
        unsafe { register::write(register::DEFAULT) };
    }
}

/// Runs `work` in the default modes, and then restores those that a caller in C had set.
#[inline]
pub fn with_defaults<T>(work: impl FnOnce() -> T) -> T {
    let saved = register::read();
    let differ = saved & register::MODES != register::DEFAULT;
    if differ {
        reset();
    }
    let result = work();
    if differ {
        // SAFETY: the thread was in these modes when it got here.
        unsafe { register::write(saved) };
    }
    result
}

/// The control and status register of SSE, MXCSR.
#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    /// The bits that hold modes. The low bits only record exceptions.
    pub const MODES: u32 = !0x3f;
    pub const DEFAULT: u32 = 0x1f80;

    #[inline]
    pub fn read() -> u32 {
        let mut bits = 0;
        // SAFETY: it writes only the local.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack, preserves_flags)) };
        bits
    }

    /// # Safety
    /// No Rust code computes with floating-point numbers in other modes than the default.
    #[inline]
    pub unsafe fn write(bits: u32) {
        // SAFETY: the caller's promise.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const bits, options(nostack)) };
    }
}

/// The floating-point control register, FPCR.
#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    /// The bits that hold modes. The high half is reserved.
    pub const MODES: u64 = 0xffff_ffff;
    pub const DEFAULT: u64 = 0;

    #[inline]
    pub fn read() -> u64 {
        let bits;
        // SAFETY: it only reads the register.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nostack, preserves_flags)) };
        bits
    }

    /// # Safety
    /// No Rust code computes with floating-point numbers in other modes than the default.
    #[inline]
    pub unsafe fn write(bits: u64) {
        // SAFETY: the caller's promise.
        unsafe { asm!("msr fpcr, {}", in(reg) bits, options(nostack)) };
    }
}
