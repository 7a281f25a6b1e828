//! The calling convention of x86-64 System V.

use std::arch::naked_asm;
use std::mem::offset_of;

use super::{FLOAT_REGISTERS, INTEGER_REGISTERS, Incoming, Registers, Results, STUB_SIZE};

/// The encodings of the registers for integer arguments.
pub(super) const INTEGER_NUMBERS: [usize; 6] = [7, 6, 2, 1, 8, 9];
/// `rax`: for a variadic function, the number of vector registers in use; afterwards, the first integer result.
pub(super) const EXTRA_NUMBER: usize = 0;
/// The `VMStorage` types of a stack slot and of a placeholder.
pub(super) const STACK_STORAGE: i8 = 3;
pub(super) const PLACEHOLDER_STORAGE: i8 = 4;

const RDX: usize = 2;

#[unsafe(naked)]
pub(super) unsafe extern "C" fn trampoline(
    function: usize,
    registers: &mut Registers,
    stack: *const u64,
    words: usize,
) -> Results {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "push rsi",
        "push rax",
        "test rcx, rcx",
        "jz 3f",
        // The stack must be aligned to 16 bytes at the call.
        "test cl, 1",
        "jz 2f",
        "push rax",
        "2: push qword ptr [rdx + 8 * rcx - 8]",
        "dec rcx",
        "jnz 2b",
        "3: mov r11, rdi",
        "mov rax, rsi",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        r"movsd xmm\n, qword ptr [rax + {floats} + 8 * \n]",
        ".endr",
        "mov rdi, [rax]",
        "mov rsi, [rax + 8]",
        "mov rdx, [rax + 16]",
        "mov rcx, [rax + 24]",
        "mov r8, [rax + 32]",
        "mov r9, [rax + 40]",
        "mov rax, [rax + {extra}]",
        "call r11",
        "mov rcx, [rbp - 8]",
        "mov [rcx + 8 * {rdx_position}], rdx",
        "movsd qword ptr [rcx + {floats} + 8], xmm1",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
        floats = const offset_of!(Registers, floats),
        extra = const offset_of!(Registers, extra),
        rdx_position = const RDX,
    )
}

/// The code of a C function that runs at any address, and calls `receiver` with that address.
pub(crate) fn stub_code(receiver: extern "C" fn(usize, &mut Incoming)) -> [u8; STUB_SIZE] {
    let parts: [&[u8]; _] = [
        // lea r10, [rip - 7]
        &[0x4c, 0x8d, 0x15, 0xf9, 0xff, 0xff, 0xff],
        // mov rax, receiver
        &[0x48, 0xb8],
        &(receiver as usize).to_le_bytes(),
        // mov r11, stub_entry
        &[0x49, 0xbb],
        &(stub_entry as *const () as usize).to_le_bytes(),
        // jmp r11
        &[0x41, 0xff, 0xe3],
        // int3
        &[0xcc; 2],
    ];
    parts.concat().try_into().expect("the parts fill a stub")
}

/// Calls the function in `rax` with `r10` and an [`Incoming`], and returns the results that it leaves there.
#[unsafe(naked)]
unsafe extern "C" fn stub_entry() {
    naked_asm!(
        ".cfi_startproc",
        "sub rsp, {frame}",
        ".cfi_def_cfa_offset {frame} + 8",
        "mov [rsp], rdi",
        "mov [rsp + 8], rsi",
        "mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx",
        "mov [rsp + 32], r8",
        "mov [rsp + 40], r9",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        r"movsd qword ptr [rsp + {floats} + 8 * \n], xmm\n",
        ".endr",
        "mov [rsp + {extra}], rax",
        "lea rdi, [rsp + {frame} + 8]",
        "mov [rsp + {stack}], rdi",
        "mov rdi, r10",
        "mov rsi, rsp",
        "call rax",
        "mov rax, [rsp + {extra}]",
        "mov rdx, [rsp + 8 * {rdx_position}]",
        "movsd xmm0, qword ptr [rsp + {floats}]",
        "movsd xmm1, qword ptr [rsp + {floats} + 8]",
        "add rsp, {frame}",
        ".cfi_def_cfa_offset 8",
        "ret",
        ".cfi_endproc",
        // With the return address, a multiple of 16.
        frame = const size_of::<Incoming>().next_multiple_of(16) + 8,
        floats = const offset_of!(Incoming, registers.floats),
        extra = const offset_of!(Incoming, registers.extra),
        stack = const offset_of!(Incoming, stack),
        rdx_position = const RDX,
    )
}

/// What a C `va_list` parameter points to.
#[derive(Clone)]
#[repr(C)]
pub(crate) struct VaList {
    integer_offset: u32,
    float_offset: u32,
    overflow: *const u64,
    saved: *const u8,
}

impl VaList {
    const INTEGERS_END: u32 = 8 * INTEGER_REGISTERS as u32;
    const FLOATS_END: u32 = Self::INTEGERS_END + 16 * FLOAT_REGISTERS as u32;

    /// The bits of the next argument: a `double` if `is_float`, else an integer or a pointer.
    ///
    /// # Safety
    /// There is such an argument.
    #[inline]
    pub unsafe fn next(&mut self, is_float: bool) -> u64 {
        let (offset, step, end) = match is_float {
            true => (&mut self.float_offset, 16, Self::FLOATS_END),
            false => (&mut self.integer_offset, 8, Self::INTEGERS_END),
        };
        let address = if *offset < end {
            *offset += step;
            self.saved.wrapping_add((*offset - step) as usize).cast()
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
            // 24 bytes of list, 8 of padding, 176 of saved registers, and 8 to align the stack.
            "sub rsp, 216",
            ".cfi_def_cfa_offset 224",
            "mov [rsp + 48], rdx",
            "mov [rsp + 56], rcx",
            "mov [rsp + 64], r8",
            "mov [rsp + 72], r9",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
            r"movups [rsp + 80 + 16 * \n], xmm\n",
            ".endr",
            "mov dword ptr [rsp], 8 * {fixed}",
            "mov dword ptr [rsp + 4], 48",
            "lea rax, [rsp + 224]",
            "mov [rsp + 8], rax",
            "lea rax, [rsp + 32]",
            "mov [rsp + 16], rax",
            // The list goes in the first register after the fixed parameters.
            ".if {fixed} <= 2",
            "mov rdx, rsp",
            ".elseif {fixed} <= 3",
            "mov rcx, rsp",
            ".else",
            "mov r8, rsp",
            ".endif",
            "call {target}",
            "add rsp, 216",
            ".cfi_def_cfa_offset 8",
            "ret",
            ".cfi_endproc",
            fixed = const $fixed,
            target = sym $target,
        )
    };
}
pub(crate) use forward_variadic;
