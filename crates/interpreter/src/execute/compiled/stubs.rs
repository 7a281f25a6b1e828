//! The passages between Rust's calling convention and [that of compiled code](ijen_codecache::convention).

use ijen_runtime::{Context, Slot};

/// How an activation has ended.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Outcome {
    /// The result if it has returned, and else a [`Departure`].
    pub value: u64,
    /// Zero if it has returned.
    pub has_departed: u64,
}

/// Why an activation has ended without a result.
#[derive(Clone, Copy)]
#[repr(u64)]
pub(super) enum Departure {
    /// The native stack is too full for it to start.
    Refused,
    /// The interpreter is to run the published instruction.
    Resume,
    /// The published instruction has thrown.
    Catch,
    /// The base's method has thrown to its caller.
    Unwind,
}

/// Where compiled code goes on after a call of Rust.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Resumption {
    /// For `rax`.
    pub value: u64,
    /// The word with the address to return to, above which the stack stays. Null restores the caller as it was.
    pub top: *mut u64,
}

/// What a departure adds to the address that an activation returns to, to skip the instruction that says it has returned.
pub(super) const DEPARTURE_OFFSET: u64 = 2;

/// The bytes from [`runtime_entry`]'s saved registers to its return address.
pub(super) const SAVE_AREA: usize = size_of::<ijen_codecache::SavedRegisters>() + 8;

/// Defines a function in assembly for x86-64. Other processors have no compiled code to call it.
macro_rules! stub {
    ($(#[$doc:meta])* $visibility:vis fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)? { $($body:tt)+ }) => {
        $(#[$doc])*
        // SAFETY: the body keeps both conventions, as its comments and those of its callers say.
        #[cfg(target_arch = "x86_64")]
        #[unsafe(naked)]
        $visibility unsafe extern "C" fn $name($($parameter: $type),*) $(-> $result)? {
            std::arch::naked_asm!($($body)+)
        }

        $(#[$doc])*
        #[cfg(not(target_arch = "x86_64"))]
        $visibility unsafe extern "C" fn $name($(_: $type),*) $(-> $result)? {
            unreachable!("only x86-64 has compiled code")
        }
    };
}

/// Saves what Rust expects to be preserved, and sets the two fixed registers from `rsi` and `rcx`.
#[cfg(target_arch = "x86_64")]
macro_rules! begin_activation {
    () => {
        ".irp r, rbx, rbp, r12, r13, r14, r15, rax; push \\r; .endr; mov r15, rsi; mov r14, rcx"
    };
}

/// Follows the call that makes an activation. Its first instruction has the length [`DEPARTURE_OFFSET`].
#[cfg(target_arch = "x86_64")]
macro_rules! end_activation {
    () => {
        "xor edx, edx; .irp r, rcx, r15, r14, r13, r12, rbp, rbx; pop \\r; .endr; ret"
    };
}

stub! {
    /// Runs compiled code in place of the frame at `base`.
    ///
    /// # Safety
    /// The code has been installed for the instruction that the frame is at, and the Java stack has room for all that it
    /// may deoptimize to.
    pub(super) fn enter(base: *mut Slot, context: &Context, code: usize, heap: *mut u8) -> Outcome {
        // With this much to spare, the code's own first check passes.
        "lea rax, [rsp - 4096]",
        "cmp rax, [rsi + {limit}]",
        "jb 2f",
        begin_activation!(),
        "lea rax, [rdi + 1]",
        "mov [r15 + {owner}], rax",
        "mov rax, rdx",
        "mov r11, rdi",
        ".set slot, 0; .irp r, rsi, rdx, rcx, rdi, r8, r9, r10, rbx; mov \\r, [r11 + slot]; .set slot, slot + 8; .endr",
        "call rax",
        end_activation!(),
        "2:",
        "mov eax, {refused}",
        "mov edx, 1",
        "ret",
        limit = const Context::COMPILED_STACK_LIMIT,
        owner = const Context::COMPILED_OWNER,
        refused = const Departure::Refused as u64,
    }
}

stub! {
    /// Copies frames to the native stack, and returns `value` to the innermost.
    ///
    /// # Safety
    /// The words are the current activation's, from its top up to the outermost frame's return address, and fit the stack.
    pub(super) fn reenter(top: *const u64, context: &Context, words: usize, heap: *mut u8, value: u64) -> Outcome {
        begin_activation!(),
        "call 2f",
        end_activation!(),
        "2:",
        "push qword ptr [rdi + 8 * rdx - 8]",
        "dec rdx",
        "jnz 2b",
        "mov rax, r8",
        "ret",
    }
}

stub! {
    /// What compiled code calls for a method that has no code of its own.
    ///
    /// # Safety
    /// Only compiled code may call it.
    pub fn interpreted_entry() {
        "mov r12, [r15 + {owner}]",
        ".set slot, {callee} - 1; .irp r, rsi, rdx, rcx, rdi, r8, r9, r10, rbx; mov [r12 + slot], \\r; .set slot, slot + 8; .endr",
        "mov rdi, r15",
        "mov rsi, rax",
        "mov rdx, r11",
        "mov rcx, rsp",
        "push rax",
        "call {function}",
        "mov rsp, rdx",
        "ret",
        owner = const Context::COMPILED_OWNER,
        callee = const 8 * super::Activation::CALLEE_DISTANCE,
        function = sym super::runtime::call_interpreted,
    }
}

stub! {
    /// What compiled code calls at any site but a call of Java code, and after such a call once it is invalid.
    ///
    /// # Safety
    /// Only compiled code may call it.
    pub fn runtime_entry() {
        "sub rsp, {area}",
        ".set slot, 0; .irp r, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13; mov [rsp + slot], \\r; .set slot, slot + 8; .endr",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14; movsd [rsp + 128 + 8 * \\n], xmm\\n; .endr",
        "mov rdi, r15",
        "mov rsi, rsp",
        "call {function}",
        "test rdx, rdx",
        "jnz 2f",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14; movsd xmm\\n, [rsp + 128 + 8 * \\n]; .endr",
        ".set slot, 0; .irp r, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13; mov \\r, [rsp + slot]; .set slot, slot + 8; .endr",
        "add rsp, {area}",
        "ret",
        "2:",
        "mov rsp, rdx",
        "ret",
        area = const SAVE_AREA,
        function = sym super::runtime::serve_site,
    }
}

stub! {
    /// What compiled code calls to run a C function. Its arguments are [those of that call](super::foreign::Arguments).
    ///
    /// # Safety
    /// Only compiled code may call it.
    pub fn downcall_entry() {
        "mov rbp, rsp",
        ".irp r, rax, rbx, r10, r9, r8, rdi, rcx, rdx, rsi; push \\r; .endr",
        "mov rdi, r15",
        "mov rsi, rsp",
        "mov rdx, r11",
        "mov rcx, rbp",
        "call {function}",
        "mov rsp, rbp",
        "ret",
        function = sym super::foreign::call,
    }
}
