//! The calling convention of x86-64 System V. Another processor needs a module with the same items.

use std::arch::naked_asm;
use std::mem::offset_of;

use smallvec::SmallVec;

const INTEGER_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;

#[derive(Default)]
#[repr(C)]
struct Registers {
    integers: [u64; INTEGER_REGISTERS],
    floats: [u64; FLOAT_REGISTERS],
}

/// The arguments of a call of a C function, each where the convention wants it.
#[derive(Default)]
pub(super) struct Call {
    registers: Registers,
    integers: usize,
    floats: usize,
    stack: SmallVec<[u64; 16]>,
}

/// Both registers in which a C function may leave its result. A narrow value has junk above it.
#[repr(C)]
pub(super) struct Results {
    pub integer: u64,
    pub float: f64,
}

impl Call {
    /// Adds a pointer, or an integer that has been extended to at least 32 bits.
    #[inline]
    pub fn push_integer(&mut self, bits: u64) {
        match self.registers.integers.get_mut(self.integers) {
            Some(register) => *register = bits,
            None => self.stack.push(bits),
        }
        self.integers += 1;
    }

    /// Adds a `float` or a `double`.
    #[inline]
    pub fn push_float(&mut self, bits: u64) {
        match self.registers.floats.get_mut(self.floats) {
            Some(register) => *register = bits,
            None => self.stack.push(bits),
        }
        self.floats += 1;
    }

    /// # Safety
    /// `function` is the address of a C function that takes these arguments.
    #[inline]
    pub unsafe fn run(&self, function: usize) -> Results {
        // SAFETY: the caller vouches for the function, and the stack words are a slice.
        unsafe { trampoline(function, &self.registers, self.stack.as_ptr(), self.stack.len()) }
    }
}

#[unsafe(naked)]
unsafe extern "C" fn trampoline(function: usize, registers: &Registers, stack: *const u64, words: usize) -> Results {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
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
        "call r11",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
        floats = const offset_of!(Registers, floats),
    )
}

/// What a C `va_list` parameter points to.
#[derive(Clone)]
#[repr(C)]
pub(super) struct VaList {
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
        let place = if *offset < end {
            *offset += step;
            self.saved.wrapping_add((*offset - step) as usize).cast()
        } else {
            self.overflow = self.overflow.wrapping_add(1);
            self.overflow.wrapping_sub(1)
        };
        // SAFETY: the argument is among the saved registers or on the caller's stack.
        unsafe { place.read() }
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
pub(super) use forward_variadic;
