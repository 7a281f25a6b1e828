//! The table through which `libmanagement` would reach the VM. Its natives are bound by name instead, but it asks for
//! the table as it loads.

use ijen_binding::jdk;

use super::unused::report;

/// The length of the table, which is more than any release needs.
const FUNCTIONS: usize = 64;
const GET_VERSION: usize = 2;

static TABLE: [extern "C" fn() -> usize; FUNCTIONS] = {
    let mut table: [extern "C" fn() -> usize; FUNCTIONS] = [missing; FUNCTIONS];
    table[GET_VERSION] = version;
    table
};

/// The version of the management interface, with the major version in bits 16 to 27.
extern "C" fn version() -> usize {
    if jdk().release < 21 { 0x2003_0000 } else { 0x2004_0000 }
}

extern "C" fn missing() -> usize {
    report("the management function")
}

#[unsafe(no_mangle)]
extern "C" fn JVM_GetManagement() -> &'static [extern "C" fn() -> usize; FUNCTIONS] {
    &TABLE
}
