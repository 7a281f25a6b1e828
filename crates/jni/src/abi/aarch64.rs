//! The calling convention of AArch64 Linux (AAPCS64), where variadic arguments are passed like any others.

use std::arch::naked_asm;
use std::mem::offset_of;

use super::{Incoming, Registers, Results, STUB_SIZE};

/// The encodings of the registers for integer arguments.
pub(super) const INTEGER_NUMBERS: [usize; 8] = [0, 1, 2, 3, 4, 5, 6, 7];
/// `x8`: the address for a result that is returned in memory.
pub(super) const EXTRA_NUMBER: usize = 8;
/// The `VMStorage` types of a stack slot and of a placeholder.
pub(super) const STACK_STORAGE: i8 = 2;
pub(super) const PLACEHOLDER_STORAGE: i8 = 3;

#[unsafe(naked)]
pub(super) unsafe extern "C" fn trampoline(
    function: usize,
    registers: &mut Registers,
    stack: *const u64,
    words: usize,
) -> Results {
    naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, #-32]!",
        "mov x29, sp",
        ".cfi_def_cfa x29, 32",
        ".cfi_offset x29, -32",
        ".cfi_offset x30, -24",
        "str x1, [x29, #16]",
        "cbz x3, 3f",
        // The stack is always aligned to 16 bytes.
        "sub x9, sp, x3, lsl #3",
        "and sp, x9, #-16",
        "2: subs x3, x3, #1",
        "ldr x9, [x2, x3, lsl #3]",
        "str x9, [sp, x3, lsl #3]",
        "b.ne 2b",
        "3: mov x16, x0",
        "mov x9, x1",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        r"ldr x\n, [x9, #8 * \n]",
        r"ldr d\n, [x9, #{floats} + 8 * \n]",
        ".endr",
        "ldr x8, [x9, #{extra}]",
        "blr x16",
        "ldr x9, [x29, #16]",
        "stp x0, x1, [x9]",
        "stp d0, d1, [x9, #{floats}]",
        "stp d2, d3, [x9, #{floats} + 16]",
        // `Results` is returned in two integer registers.
        "fmov x1, d0",
        "mov sp, x29",
        "ldp x29, x30, [sp], #32",
        ".cfi_def_cfa sp, 0",
        "ret",
        ".cfi_endproc",
        floats = const offset_of!(Registers, floats),
        extra = const offset_of!(Registers, extra),
    )
}

/// The code of a C function that runs at any address, and calls `receiver` with that address.
pub(crate) fn stub_code(receiver: extern "C" fn(usize, &mut Incoming)) -> [u8; STUB_SIZE] {
    let instructions: [u32; _] = [
        0x1000_0009, // adr x9, .
        0x5800_006a, // ldr x10, . + 12
        0x5800_0090, // ldr x16, . + 16
        0xd61f_0200, // br x16
    ];
    let addresses = [receiver as usize, stub_entry as *const () as usize].map(usize::to_le_bytes);
    let parts = [instructions.map(u32::to_le_bytes).concat(), addresses.concat()];
    parts.concat().try_into().expect("the parts fill a stub")
}

/// Calls the function in `x10` with `x9` and an [`Incoming`], and returns the results that it leaves there.
#[unsafe(naked)]
unsafe extern "C" fn stub_entry() {
    naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, #-16]!",
        "mov x29, sp",
        ".cfi_def_cfa x29, 16",
        ".cfi_offset x29, -16",
        ".cfi_offset x30, -8",
        "sub sp, sp, #{frame}",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        r"str x\n, [sp, #8 * \n]",
        r"str d\n, [sp, #{floats} + 8 * \n]",
        ".endr",
        "str x8, [sp, #{extra}]",
        "add x0, x29, #16",
        "str x0, [sp, #{stack}]",
        "mov x0, x9",
        "mov x1, sp",
        "blr x10",
        "ldp x0, x1, [sp]",
        "ldp d0, d1, [sp, #{floats}]",
        "ldp d2, d3, [sp, #{floats} + 16]",
        "mov sp, x29",
        "ldp x29, x30, [sp], #16",
        ".cfi_def_cfa sp, 0",
        "ret",
        ".cfi_endproc",
        frame = const size_of::<Incoming>().next_multiple_of(16),
        floats = const offset_of!(Incoming, registers.floats),
        extra = const offset_of!(Incoming, registers.extra),
        stack = const offset_of!(Incoming, stack),
    )
}

/// A C `va_list`. As a parameter it is too large for registers, so it arrives as a pointer.
#[derive(Clone)]
#[repr(C)]
pub(crate) struct VaList {
    overflow: *const u64,
    integers_end: *const u8,
    floats_end: *const u8,
    /// Each offset is negative while saved registers are left.
    integer_offset: i32,
    float_offset: i32,
}

impl VaList {
    /// The bits of the next argument: a `double` if `is_float`, else an integer or a pointer.
    ///
    /// # Safety
    /// There is such an argument.
    #[inline]
    pub unsafe fn next(&mut self, is_float: bool) -> u64 {
        let (offset, step, end) = match is_float {
            true => (&mut self.float_offset, 16, self.floats_end),
            false => (&mut self.integer_offset, 8, self.integers_end),
        };
        let address = if *offset < 0 {
            *offset += step;
            end.wrapping_offset((*offset - step) as isize).cast()
        } else {
            self.overflow = self.overflow.wrapping_add(1);
            self.overflow.wrapping_sub(1)
        };
        // SAFETY: the argument is among the saved registers or on the caller's stack.
        unsafe { address.read() }
    }
}

/// The body of a naked, variadic C function with 2 to 4 fixed parameters, all integers or pointers. It calls `$target`
/// with those and a [`VaList`] of the rest.
macro_rules! forward_variadic {
    ($fixed:literal, $target:path) => {
        std::arch::naked_asm!(
            ".cfi_startproc",
            // 16 bytes of frame record, 32 of list, 64 of integer registers and 128 of vector registers.
            "stp x29, x30, [sp, #-240]!",
            ".cfi_def_cfa_offset 240",
            ".cfi_offset x29, -240",
            ".cfi_offset x30, -232",
            "mov x29, sp",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
            r"str x\n, [sp, #48 + 8 * \n]",
            r"str q\n, [sp, #112 + 16 * \n]",
            ".endr",
            "add x9, sp, #240",
            "add x10, sp, #112",
            "stp x9, x10, [sp, #16]",
            "str x9, [sp, #32]",
            "mov w9, #8 * {fixed} - 64",
            "mov w10, #-128",
            "stp w9, w10, [sp, #40]",
            // The list goes in the first register after the fixed parameters.
            "add x{fixed}, sp, #16",
            "bl {target}",
            "ldp x29, x30, [sp], #240",
            ".cfi_def_cfa_offset 0",
            "ret",
            ".cfi_endproc",
            fixed = const $fixed,
            target = sym $target,
        )
    };
}
pub(crate) use forward_variadic;
