//! Stepping over an instruction of AArch64.

/// Resumes the thread after the instruction that failed to access `address`. Returns false if it cannot.
///
/// # Safety
/// The context is that of the current thread at that fault.
#[cfg(target_arch = "aarch64")]
pub(super) unsafe fn step_over(context: &mut libc::mcontext_t, address: usize) -> bool {
    // The missing page may be the code's own.
    if address.wrapping_sub(context.pc as usize) < super::MAX_INSTRUCTION {
        return false;
    }
    // SAFETY: the processor has fetched the instruction.
    let instruction = unsafe { std::ptr::with_exposed_provenance::<u32>(context.pc as usize).read() };
    emulate(instruction, &mut context.regs);
    context.pc += 4;
    true
}

/// Does to the general registers what a load or store would do if memory were zero and took every write.
fn emulate(instruction: u32, registers: &mut [u64; 31]) {
    let field = |low: u32, width: u32| instruction >> low & ((1 << width) - 1);
    let signed = |low: u32, width: u32| i64::from((instruction << (32 - low - width)).cast_signed() >> (32 - width));
    let first = field(0, 5);
    let base = field(5, 5);
    let second = field(10, 5);
    let status = field(16, 5);
    let is_vector = field(26, 1) == 1;
    let is_load = field(22, 1) == 1;
    // The registers that get zero, and what is added to the base.
    let (cleared, step): (&[u32], i64) = match field(27, 3) {
        // Exclusive accesses. A store reports success, so that its loop ends.
        0b001 if !is_vector && field(23, 2) == 0 => (&[if is_load { first } else { status }], 0),
        // Loads that acquire. A compare-and-swap that leaves its register alone has succeeded.
        0b001 if !is_vector && is_load && field(21, 1) == 0 => (&[first], 0),
        // Pairs.
        0b101 => {
            let scale = if is_vector { 2 + field(30, 2) } else { 2 + field(31, 1) };
            let step = if field(23, 1) == 1 { signed(15, 7) << scale } else { 0 };
            (if is_load && !is_vector { &[first, second] } else { &[] }, step)
        }
        // Single registers, and atomic updates.
        0b111 => {
            let has_short_offset = field(24, 1) == 0;
            let is_atomic = has_short_offset && field(21, 1) == 1 && field(10, 2) == 0;
            let writes_back = has_short_offset && field(21, 1) == 0 && field(10, 1) == 1;
            let reads = !is_vector && (is_atomic || field(22, 2) != 0);
            (if reads { &[first] } else { &[] }, if writes_back { signed(12, 9) } else { 0 })
        }
        _ => (&[], 0),
    };
    // Register 31 is the zero register or the stack pointer, which points into no file.
    if let Some(base) = registers.get_mut(base as usize) {
        *base = base.wrapping_add_signed(step);
    }
    for &number in cleared {
        if let Some(register) = registers.get_mut(number as usize) {
            *register = 0;
        }
    }
}

#[test]
fn loads_give_zero_and_bases_advance() {
    for (text, instruction, expected) in [
        ("ldr x0, [x1]", 0xf940_0020, [0, 100, 100]),
        ("str x0, [x1]", 0xf900_0020, [100, 100, 100]),
        ("ldrb w0, [x1], #1", 0x3840_1420, [0, 101, 100]),
        ("str x0, [x1, #-8]!", 0xf81f_8c20, [100, 92, 100]),
        ("ldp x0, x2, [x1], #16", 0xa8c1_0820, [0, 116, 0]),
        ("stp q0, q2, [x1], #32", 0xac81_0820, [100, 132, 100]),
        ("ldaxr x0, [x1]", 0xc85f_fc20, [0, 100, 100]),
        ("stlxr w2, x0, [x1]", 0xc802_fc20, [100, 100, 0]),
        ("ldar x0, [x1]", 0xc8df_fc20, [0, 100, 100]),
        ("casal x2, x0, [x1]", 0xc8e2_fc20, [100, 100, 100]),
        ("ldaddal x2, x0, [x1]", 0xf8e2_0020, [0, 100, 100]),
    ] {
        let mut registers = [100; 31];
        emulate(instruction, &mut registers);
        assert_eq!(registers[..3], expected, "{text}");
    }
}
