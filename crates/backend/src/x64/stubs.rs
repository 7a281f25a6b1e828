//! Code that all compiled methods share. A stub takes its operand in `rax`, leaves any result there, preserves all other
//! registers, and never lets a collection happen.

use serde::{Deserialize, Serialize};

/// A shared piece of code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stub {
    /// Adds the slot at an address to the remembered set.
    Remember,
    /// Whether the class whose id is the low half is a subtype of that in the high half.
    IsSubtype,
    /// Enters an object's monitor and gives 0, if that is free or was entered last. Otherwise it gives the object.
    Lock,
    /// Leaves an object's monitor.
    Unlock,
    /// Counts a class id in the type profile at `rcx`.
    CountClass,
}

impl Stub {
    /// Where its code is.
    pub fn address(self) -> usize {
        #[cfg(target_arch = "x86_64")]
        return match self {
            Self::Remember => code::remember as *const (),
            Self::IsSubtype => code::is_subtype as *const (),
            Self::Lock => code::lock as *const (),
            Self::Unlock => code::unlock as *const (),
            Self::CountClass => code::count_class as *const (),
        } as usize;
        #[cfg(not(target_arch = "x86_64"))]
        unreachable!("only x86-64 has compiled code")
    }
}

/// Compiled code passes only ids of live classes and references that are current, which each `unsafe` here rests on.
#[cfg(target_arch = "x86_64")]
mod code {
    use std::arch::naked_asm;

    use ijen_codecache::convention::PROFILED_CLASSES;
    use ijen_runtime::{ClassEntry, ClassId, Context, LockLayout, RawRef};

    /// Defines a stub that calls a Rust function. It saves 8 bytes of each floating-point register; callers save vectors.
    macro_rules! preserving {
        ($name:ident, |$context:ident, $operand:ident| $body:expr) => {
            // SAFETY: the pushes and the return address keep the stack aligned, and all that is pushed is popped.
            #[unsafe(naked)]
            pub(super) unsafe extern "C" fn $name() {
                extern "C" fn body($context: &Context, $operand: u64) -> u64 {
                    $body
                }
                naked_asm!(
                    ".irp r, rcx, rdx, rsi, rdi, r8, r9, r10, r11; push \\r; .endr",
                    "sub rsp, 120",
                    ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14; movsd [rsp + 8 * \\n], xmm\\n; .endr",
                    "mov rdi, r15",
                    "mov rsi, rax",
                    "call {body}",
                    ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14; movsd xmm\\n, [rsp + 8 * \\n]; .endr",
                    "add rsp, 120",
                    ".irp r, r11, r10, r9, r8, rdi, rsi, rdx, rcx; pop \\r; .endr",
                    "ret",
                    body = sym body,
                )
            }
        };
    }

    preserving!(remember_anew, |context, slot| {
        // SAFETY: compiled code has just stored a reference in this slot of an old object.
        unsafe { context.heap().remember(slot as *mut u32) };
        0
    });

    preserving!(is_deep_subtype, |context, ids| {
        // SAFETY: see the module.
        unsafe { context.entries().is_subtype(ClassId(ids as u32), ClassId((ids >> 32) as u32)) }.into()
    });

    preserving!(wake_entrant, |context, object| {
        // SAFETY: see the module.
        if let Some(object) = unsafe { context.obj_at(RawRef(object as u32)) } {
            context.wake_entrant(object);
        }
        0
    });

    preserving!(unlock_below_native_entries, |context, object| {
        // SAFETY: see the module.
        let object = unsafe { context.obj_at(RawRef(object as u32)) };
        object.is_some_and(|object| context.unlock(object, context.compiled_owner.get())).into()
    });

    // SAFETY: it reads the bit of a slot in the heap.
    #[unsafe(naked)]
    pub(super) unsafe extern "C" fn remember() {
        naked_asm!(
            "push rcx; push rdx",
            "mov rcx, rax",
            "sub rcx, r14",
            "mov rdx, rcx",
            "shr rcx, 2",
            "shr rdx, 8",
            "shl rdx, 3",
            "add rdx, [r15 + {bits}]",
            "mov rdx, [rdx]",
            "bt rdx, rcx",
            "pop rdx; pop rcx",
            "jnc {anew}",
            "ret",
            bits = const Context::REMEMBERED_BITS,
            anew = sym remember_anew,
        )
    }

    // SAFETY: it reads the two entries as `ClassEntries::quick_subtype` does.
    #[unsafe(naked)]
    pub(super) unsafe extern "C" fn is_subtype() {
        naked_asm!(
            "push rcx; push rdx; push rsi",
            "mov rdx, rax",
            "shr rdx, 32",
            "mov ecx, eax",
            "imul esi, edx, {size}",
            "shl ecx, {shift}",
            "add rsi, [r15 + {entries}]",
            "add rcx, [r15 + {entries}]",
            "movzx esi, byte ptr [rsi + {depth}]",
            "cmp esi, {length}",
            "jae 3f",
            "cmp edx, [rcx + 4 * rsi + {display}]",
            "2:",
            "sete al",
            "movzx eax, al",
            "pop rsi; pop rdx; pop rcx; ret",
            "3:",
            "cmp esi, {interface}",
            "jne 5f",
            "mov rsi, [rcx + {slots}]",
            "lea eax, [rdx - 1]",
            "4:",
            "inc eax",
            "and eax, [rcx + {mask}]",
            "cmp edx, [rsi + 8 * rax]",
            "je 2b",
            "cmp dword ptr [rsi + 8 * rax], 0",
            "jne 4b",
            "xor eax, eax",
            "pop rsi; pop rdx; pop rcx; ret",
            "5:",
            "pop rsi; pop rdx; pop rcx; jmp {deep}",
            size = const size_of::<ClassEntry>(),
            shift = const size_of::<ClassEntry>().ilog2(),
            entries = const Context::CLASS_ENTRIES,
            depth = const ClassEntry::DEPTH,
            length = const ClassEntry::DISPLAY_LENGTH,
            display = const ClassEntry::DISPLAY,
            interface = const ClassEntry::INTERFACE_DEPTH,
            slots = const ClassEntry::INTERFACE_SLOTS,
            mask = const ClassEntry::INTERFACE_MASK,
            deep = sym is_deep_subtype,
        )
    }

    // SAFETY: it does what `Context::try_lock` does, in the cases that it takes on.
    #[unsafe(naked)]
    pub(super) unsafe extern "C" fn lock() {
        naked_asm!(
            "push rcx; push rdx; push rsi",
            "mov esi, eax",
            "mov rdx, [r15 + {top}]",
            "cmp rdx, [r15 + {end}]",
            "je 3f",
            "cmp esi, [rdx - {size} + {object}]",
            "sete byte ptr [rdx + {recursive}]",
            "je 2f",
            "mov eax, [r14 + 8 * rsi]",
            "and eax, ~{held}",
            "lea ecx, [rax + {held}]",
            "lock cmpxchg [r14 + 8 * rsi], ecx",
            "jne 3f",
            "2:",
            "mov [rdx + {object}], esi",
            "mov rax, [r15 + {compiled_owner}]",
            "mov [rdx + {owner}], rax",
            "add rdx, {size}",
            "mov [r15 + {top}], rdx",
            "xor esi, esi",
            "3:",
            "mov eax, esi",
            "pop rsi; pop rdx; pop rcx",
            "ret",
            top = const Context::LOCKS_TOP,
            end = const Context::LOCKS_END,
            compiled_owner = const Context::COMPILED_OWNER,
            size = const LockLayout::ENTRY_SIZE,
            object = const LockLayout::OBJECT,
            recursive = const LockLayout::RECURSIVE,
            owner = const LockLayout::OWNER,
            held = const LockLayout::HELD,
        )
    }

    // SAFETY: it does what `Context::unlock` does. The last entry that is not native code's is the one for the object.
    #[unsafe(naked)]
    pub(super) unsafe extern "C" fn unlock() {
        naked_asm!(
            "push rdx",
            "mov rdx, [r15 + {top}]",
            "sub rdx, {size}",
            "cmp qword ptr [rdx + {owner}], 0",
            "je 3f",
            "mov [r15 + {top}], rdx",
            "cmp byte ptr [rdx + {recursive}], 0",
            "jne 2f",
            "mov edx, -{held}",
            "lock xadd [r14 + 8 * rax], edx",
            "test edx, {has_entrants}",
            "jnz 4f",
            "2:",
            "pop rdx; ret",
            "3:",
            "pop rdx; jmp {slow}",
            "4:",
            "pop rdx; jmp {wake}",
            top = const Context::LOCKS_TOP,
            size = const LockLayout::ENTRY_SIZE,
            recursive = const LockLayout::RECURSIVE,
            owner = const LockLayout::OWNER,
            held = const LockLayout::HELD,
            has_entrants = const LockLayout::HAS_ENTRANTS,
            slow = sym unlock_below_native_entries,
            wake = sym wake_entrant,
        )
    }

    /// Threads may race here and lose counts. The last row gives way to a newcomer while it is rare beside the others.
    // SAFETY: it writes only the profile, and `rax`.
    #[unsafe(naked)]
    pub(super) unsafe extern "C" fn count_class() {
        naked_asm!(
            ".set row, 0",
            ".rept {rows}",
            "cmp eax, [rcx + row]; je 2f",
            "cmp dword ptr [rcx + row], 0; jne 3f",
            "mov [rcx + row], eax",
            "2: inc dword ptr [rcx + row + 4]; ret",
            "3:",
            ".set row, row + 8",
            ".endr",
            "inc dword ptr [rcx + {others}]",
            "test byte ptr [rcx + {others}], 63",
            "jnz 4f",
            "push rdx",
            "mov edx, [rcx + {others} - 4]",
            "shl edx, 4",
            "cmp edx, [rcx + {others}]",
            "pop rdx",
            "jae 4f",
            "mov [rcx + {others} - 8], eax",
            "4: ret",
            rows = const PROFILED_CLASSES,
            others = const 8 * PROFILED_CLASSES,
        )
    }
}
