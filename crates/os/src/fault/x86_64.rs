//! Stepping over an instruction of x86-64.

use libc::{REG_EFL, REG_RCX, REG_RIP, mcontext_t};
use yaxpeax_x86::long_mode::{InstDecoder, Opcode, Operand, RegSpec, register_class};

use super::MAX_INSTRUCTION;

const ZERO_FLAG: i64 = 1 << 6;

/// The indexes of the general registers in a context, in the order of their encoding.
const REGISTERS: [i32; 16] = {
    use libc::*;
    [
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9, REG_R10, REG_R11,
        REG_R12, REG_R13, REG_R14, REG_R15,
    ]
};

/// Resumes the thread after the instruction that failed to access `address`. Returns false if it cannot.
///
/// # Safety
/// The context is that of the current thread at that fault.
pub(super) unsafe fn step_over(context: &mut mcontext_t, address: usize) -> bool {
    let registers = &mut context.gregs;
    let start = registers[REG_RIP as usize] as usize;
    // The missing page may be the code's own.
    if address.wrapping_sub(start) < MAX_INSTRUCTION {
        return false;
    }
    // The instruction may end with its mapping, so no byte is read before the decoder has asked for it.
    let decode = |length| {
        // SAFETY: the processor has fetched the instruction, and all shorter prefixes have proved incomplete.
        let code = unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(start), length) };
        Some((InstDecoder::default().decode_slice(code).ok()?, length))
    };
    let Some((instruction, length)) = (1..=MAX_INSTRUCTION).find_map(decode) else { return false };
    match instruction.opcode() {
        Opcode::CALL | Opcode::JMP | Opcode::RETURN | Opcode::PUSH | Opcode::POP => return false,
        // A loop that waits for the exchange to succeed must end.
        Opcode::CMPXCHG | Opcode::CMPXCHG8B | Opcode::CMPXCHG16B => registers[REG_EFL as usize] |= ZERO_FLAG,
        Opcode::MOVS | Opcode::STOS if instruction.prefixes.rep_any() => registers[REG_RCX as usize] = 0,
        // Compilers rely on the range of a narrow value, which may serve as an index.
        Opcode::MOV | Opcode::MOVZX | Opcode::MOVSX | Opcode::MOVSXD | Opcode::MOVBE | Opcode::AND => {
            if let Operand::Register { reg } = instruction.operand(0)
                && let Some((number, bits)) = written_bits(reg)
            {
                registers[REGISTERS[usize::from(number)] as usize] &= !bits;
            }
        }
        // The destination keeps its value, as if the operand had been neutral.
        _ => {}
    }
    registers[REG_RIP as usize] += length as i64;
    true
}

/// The general register that a write to `register` changes, and which of its bits.
fn written_bits(register: RegSpec) -> Option<(u8, i64)> {
    let number = register.num();
    match register.class() {
        register_class::Q | register_class::D => Some((number, !0)),
        register_class::W => Some((number, 0xffff)),
        register_class::B if number >= 4 => Some((number - 4, 0xff00)),
        register_class::B | register_class::RB => Some((number, 0xff)),
        _ => None,
    }
}
